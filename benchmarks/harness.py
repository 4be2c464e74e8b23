"""What the benchmarks share: timers, peak memory and the form of a result.

A benchmark module has `run(folder, data)`, which yields `Figure`s. `folder` is scratch space, and `data` is a folder of
further surveys, or None.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BASELINES = Path(__file__).parent / "baselines"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str  # "x", "s" or "MB"
    at_least: float | None = None
    at_most: float | None = None

    @property
    def verdict(self) -> str:
        if self.at_least is not None:
            return f"{'met' if self.value >= self.at_least else 'MISSED'} (at least {self.at_least:g})"
        if self.at_most is not None:
            return f"{'met' if self.value <= self.at_most else 'MISSED'} (at most {self.at_most:g})"
        return ""

    def __str__(self) -> str:
        return f"{self.name:72}{self.value:10.4g} {self.unit:3}{self.verdict}"


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The median time of a call, after one call to warm it up."""
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


# A child inherits its parent's peak memory, so a small process stands between the benchmark and the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*command: object) -> tuple[float, float]:
    """A whole process's seconds and peak megabytes."""
    done = subprocess.run([sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken, memory = map(float, done.stdout.split())
    return taken, memory


def has_r(package: str) -> bool:
    """Whether R and a package of it are installed. If not, says which figures will be missing."""
    command = ["Rscript", "-e", f"library({package})"]
    if shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode:
        return True
    print(f"  The ratios against R are left out, since they need Rscript with {package}.")
    return False


def rscript(script: str, *arguments: object) -> list[float]:
    """The numbers that a baseline prints."""
    command = ["Rscript", BASELINES / script, *map(str, arguments)]
    return list(map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()))


def command_line(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one `audiencekit` command."""
    return process(sys.executable, "-m", "audiencekit", *arguments)


def score_sets(
    about: str, report: Callable[[list], bool], built_in: Callable[[], list], further: Callable[[Path], list]
) -> None:
    """A scorecard's command: its own scenarios, then any that need --data. It exits with 1 if an aim is missed."""
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder of further surveys")
    folder = parser.parse_args().data
    met = [report(cases) for cases in (built_in(), *([further(folder)] if folder else []))]
    sys.exit(not all(met))
