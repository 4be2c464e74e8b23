"""audiencekit check"""

import io
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from audiencekit.errors import InputError

JOBS = ("reach", "issues")


def check() -> None:
    """List what is understood of each file, and the problems together: audiencekit check reach ..., or check issues ...

    It takes the same files and options as that command, and writes nothing.
    """
    raise InputError("Give check the command to try, as in: audiencekit check reach panel.csv --demographics age")


def check_command(command: Callable[..., None], arguments: Mapping[str, Any]) -> None:
    from audiencekit.report import check as checking

    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        output = arguments.get("output")
        found = checking.check(command, **{**arguments, "output": output and Path(scratch, output.name)})
    encoding = sys.stdout.encoding or "utf-8"
    print(str(found).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if not found.ok:
        sys.exit(2)
