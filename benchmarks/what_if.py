"""What-ifs, curves and the best split, beside the fit that they start from."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, command_line, seconds
from benchmarks.viewing import Viewers, viewers

SPEND = {"tv": 6e6, "video": 2e6, "social": 1e6, "audio": 1e6}
FACTORS = {"tv": 0.85, "video": 1.5, "social": 2, "audio": 0.5}


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    rng, people = np.random.default_rng(0), viewers("lognormal").people
    extra = {"audio": rng.gamma(0.3, 2, len(people)), "region": rng.integers(4, size=len(people))}
    population = Viewers(people.with_columns(**extra, income=rng.integers(3, size=len(people))), tuple(SPEND))
    times = {}
    for size in (6_000, 60_000):
        panel = population.panel(rng, size)
        fit = partial(population.fit, panel, spend=SPEND)
        alone = seconds(lambda fit=fit: fit().table(), 3)
        # Each is timed on a fresh fit, so that it pays for the model of frequencies.
        tasks = {
            "a what-if": (lambda fit=fit: fit().what_if(FACTORS).table(), 5),
            "a best split": (lambda fit=fit: fit().best_split(), 50),
            "the curves": (lambda fit=fit: fit().curves(), None),
            "official GRPs and reach": (lambda fit=fit: fit(grps={"video": 100}, reach={"tv": 0.7}).table(), None),
        }
        for name, (task, most) in tasks.items():
            taken = seconds(task, 3)
            if name in times:
                yield Figure(f"{name}, ten times the people", taken / times[name], "x", at_most=10)
                continue
            times[name] = taken
            yield Figure(f"{name} in four media and 96 cells, with its fit", taken, "s")
            yield Figure(f"{name} with intervals, over the fit", (taken - alone) / alone, "x", at_most=most)
    population.panel(rng).write_csv(folder / "panel.csv")
    spend = ",".join(f"{name}={amount}" for name, amount in SPEND.items())
    options = f"--media={','.join(SPEND)}", "--demographics=age,gender,region,income", f"--spend={spend}"
    taken, memory = command_line("reach", folder / "panel.csv", *options, "--what-if=tv=0.85,video=2", "--best-split")
    yield Figure("audiencekit reach --what-if --best-split", taken, "s")
    yield Figure("audiencekit reach --what-if --best-split, peak memory", memory, "MB")
