"""One campaign's fit, against the paper's method on R's rpart."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import audiencekit as ak
from audiencekit.reach.paper.threads import single_threaded
from benchmarks.harness import Figure, command_line, has_r, rscript, seconds
from benchmarks.panels import EIGHT, Market


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    usual, wide = Market.of(), Market.of(EIGHT, cells=5_400)
    pairs = [usual.panels(seed=seed) for seed in range(3)]

    def per_fit(market: Market, panels: list, repeats: int = 21, **options: object) -> float:
        calls = [partial(ak.incremental_reach, *pair, **market.options, **options) for pair in panels]
        if options.get("intervals", True):
            calls = [lambda call=call: call().table() for call in calls]
        return statistics.median(seconds(call, repeats) for call in calls)

    deir, default = per_fit(usual, pairs, method="deir", intervals=False), per_fit(usual, pairs)
    with single_threaded():
        one_thread = per_fit(usual, pairs, method="deir", intervals=False)
    wide_pair = [wide.panels(scale=1)]
    wide_default = per_fit(wide, wide_pair, 3)
    yield Figure("deir fit without intervals, 96 cells", deir, "s")
    yield Figure("default fit with table and intervals, 96 cells", default, "s")
    yield Figure("default fit with table and intervals, 8 demographics, 5,400 cells", wide_default, "s")
    tenfold = [usual.panels(scale=10)]
    yield Figure(
        "deir, ten times the people", per_fit(usual, tenfold, 7, method="deir", intervals=False) / deir, "x", at_most=10
    )
    yield Figure("default, ten times the people", per_fit(usual, tenfold, 7) / default, "x", at_most=10)
    tenth = Market.of(EIGHT, cells=540)
    yield Figure("default, ten times the cells", wide_default / per_fit(tenth, [tenth.panels()], 3), "x", at_most=10)
    cpu, start = time.process_time(), time.perf_counter()
    yield Figure("deir with its bootstrap, 96 cells", per_fit(usual, pairs[:1], 3, method="deir"), "s")
    yield Figure("cores busy in the bootstrap", (time.process_time() - cpu) / (time.perf_counter() - start), "x")

    commands = {}
    for name, market, panels in (("usual", usual, pairs[:1]), ("tenfold", usual, tenfold), ("wide", wide, wide_pair)):
        files = _write(folder / name, panels)
        commands[name] = ["reach", *files, *market.flags(folder / name), "--by", "age"]
    whole = {name: _median_run(command) for name, command in commands.items()}
    whole["deir"] = _median_run([*commands["usual"], "--method=deir", "--no-intervals"])
    yield Figure("audiencekit reach, CSV to table", whole["usual"][0], "s")
    yield Figure("audiencekit reach, peak memory", whole["usual"][1], "MB")
    yield Figure("audiencekit reach --method deir --no-intervals", whole["deir"][0], "s")
    yield Figure("audiencekit reach, ten times the people", whole["tenfold"][0] / whole["usual"][0], "x", at_most=10)
    yield Figure("audiencekit reach, ten times the people, peak memory", whole["tenfold"][1], "MB")
    yield Figure("audiencekit reach, 8 demographics, peak memory", whole["wide"][1], "MB", at_most=1024)
    yield Figure("audiencekit --help", _median_run(["--help"])[0], "s")
    if not has_r("rpart"):
        return

    _write(folder / "three", pairs)
    usual.flags(folder / "three")
    in_r, _ = _in_r(folder / "three", usual)
    r_process = statistics.median(_in_r(folder / "usual", usual)[1] for _ in range(3))
    yield Figure("R's DEIR fit, 96 cells", in_r, "s")
    yield Figure("deir without intervals, times faster than R", in_r / deir, "x", at_least=300)
    yield Figure("the same with its folds in one thread", in_r / one_thread, "x")
    yield Figure("default with table and intervals, times faster than R", in_r / default, "x", at_least=150)
    wide_in_r, _ = _in_r(folder / "wide", wide)
    yield Figure("default on 8 demographics, times faster than R", wide_in_r / wide_default, "x", at_least=10)
    yield Figure("whole process, times faster than R's", r_process / whole["usual"][0], "x", at_least=2)
    yield Figure("whole process with deir, times faster than R's", r_process / whole["deir"][0], "x")


def _write(folder: Path, pairs: list) -> list[Path]:
    """The files as the R script expects them. Returns the first pair's."""
    folder.mkdir()
    for number, (panel, online) in enumerate(pairs):
        panel.write_csv(folder / f"panel_{number}.csv")
        online.write_csv(folder / f"online_{number}.csv")
    return [folder / "panel_0.csv", folder / "online_0.csv"]


def _median_run(command: list) -> tuple[float, float]:
    return sorted(command_line(*command) for _ in range(5))[2]


def _in_r(folder: Path, market: Market) -> tuple[float, float]:
    """The median seconds of a DEIR fit, and the seconds of the whole process."""
    start = time.perf_counter()
    fits = rscript("deir.R", folder, ",".join(market.levels))
    return statistics.median(fits), time.perf_counter() - start
