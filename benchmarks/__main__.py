"""python -m benchmarks [NAME ...] [--data FOLDER]"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

SPEED = (
    "reach",
    "norms",
    "media",
    "planner",
    "what_if",
    "large_sources",
    "tv_panels",
    "reading",
    "readership",
    "waves",
    "study",
    "reports",
)
ACCURACY = ("coverage", "descriptions", "readership_validity", "readership_courses", "net_reach", "attributes")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time every feature, on a quiet machine.")
parser.add_argument("names", nargs="*", help=f"by default {', '.join(SPEED)}; also {', '.join(ACCURACY)}")
parser.add_argument("--data", type=Path, help="a folder of further surveys")
arguments = parser.parse_args()
if unknown := set(arguments.names) - {*SPEED, *ACCURACY}:
    parser.error(f"there is no benchmark called {unknown.pop()}")

for name in arguments.names or SPEED:
    print(f"\n{name}")
    with tempfile.TemporaryDirectory() as folder:
        for figure in import_module(f"benchmarks.{name}").run(Path(folder), arguments.data):
            print(f"  {figure}", flush=True)
