"""Runs the manual's examples: each page's python and sh blocks, in order, in a fresh copy of the demo's folder."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(command: list[str], folder: Path) -> bool:
    done = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        print(command[-1], done.stderr, sep="\n")
    return not done.returncode


def run_page(page: Path, folder: Path) -> bool:
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    # A page's Python blocks are one program, so its shell blocks run from within it.
    program = ["import subprocess"]
    for language, run_of_blocks in groupby(blocks, key=lambda block: block[0]):
        code = "".join(code for _, code in run_of_blocks)
        program.append(code if language == "python" else f"subprocess.run(['bash', '-e', '-c', {code!r}], check=True)")
    passed = run([sys.executable, "-c", "\n".join(program)], folder)
    print(f"{page.relative_to(ROOT)}: {len(blocks)} examples {'ran' if passed else 'FAILED'}", flush=True)
    return passed


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    pages = [Path(path).resolve() for path in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    results = [run([sys.executable, "-m", "audiencekit", "demo", "demo"], scratch)]
    results += [run_page(page, Path(shutil.copytree(scratch / "demo", scratch / page.name))) for page in pages]
sys.exit(not all(results))
