"""The pages, workbooks and decks. Each is timed from a fresh result, so that it pays for its own tests and refits."""

import io
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import matplotlib
import matplotlib.figure
import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, command_line
from benchmarks.magazines import Survey, currency_for
from benchmarks.panels import EIGHT, Market, as_log

FORMATS = ("html", "xlsx", "pptx")


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    yield from titles(folder)
    yield from one_campaign(folder)
    yield from many_cells(folder)
    yield from campaigns(folder)
    yield from study(folder)


def _saving(result: Callable[[], object], path: Path) -> float:
    fresh, start = result(), time.perf_counter()
    ak.save(fresh, path)
    return time.perf_counter() - start


def bare_matplotlib(charts: int) -> float:
    """Seconds to draw that many charts of one line and a title, as SVG with its text left as text."""
    points, start = np.random.default_rng(0).normal(100, 15, 52), time.perf_counter()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for number in range(charts):
            figure = matplotlib.figure.Figure()
            axes = figure.subplots()
            axes.plot(points)
            axes.set_title(f"Title {number}")
            figure.savefig(io.StringIO(), format="svg")
    return time.perf_counter() - start


def _survey(count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A year of weeklies, each with a total and 12 groups."""
    groups = Survey(titles=count, groups=12, issues=52, in_field=True).draw(0)
    totals = groups.group_by("title", "issue_date", "week").agg(pl.mean("read"), pl.sum("sample_size"))
    currency = currency_for(groups)
    currency = pl.concat([currency, currency.group_by("title").agg(pl.sum("audience"))], how="diagonal")
    return pl.concat([groups.drop("truth"), totals], how="diagonal_relaxed"), currency


def titles(folder: Path) -> Iterator[Figure]:
    few, many = (partial(ak.issue_audiences, *_survey(count)) for count in (20, 200))
    page = folder / "titles.html"
    _saving(partial(ak.issue_audiences, *_survey(1)), page)  # loads the libraries and fonts
    for extension in FORMATS:
        path = page.with_suffix(f".{extension}")
        small, large = _saving(few, path), _saving(many, path)
        yield Figure(f"200 titles of 12 groups, .{extension}", large, "s")
        yield Figure(f".{extension}, 200 titles over 20", large / small, "x", at_most=11)
        yield Figure(f".{extension} size", path.stat().st_size / 1e6, "MB", at_most=15 if path == page else None)
        if path == page:
            charts = page.read_text("utf-8").count("<svg ")
            yield Figure(
                f".html over bare Matplotlib's {charts} charts", large / bare_matplotlib(charts), "x", at_most=1
            )
    files = folder / "readings.parquet", folder / "currency.parquet"
    for frame, file in zip(many.args, files, strict=True):
        frame.write_parquet(file)
    yield from _commands("200 titles", folder, "issues", files[0], "--currency", files[1], aims={"xlsx": 2.5})


def _commands(name: str, folder: Path, *words: object, aims: Mapping[str, float] = {}) -> Iterator[Figure]:
    """`aims` are the most that a format may take, in times the command that saves the table."""
    table, _ = command_line(*words, "--output", folder / "table.csv")
    for extension in FORMATS:
        taken, memory = command_line(*words, "--output", folder / f"report.{extension}")
        yield Figure(f"audiencekit {words[0]}, {name}, .{extension}", taken, "s")
        yield Figure(f"{name}, .{extension} over .csv", taken / table, "x", at_most=aims.get(extension))
        yield Figure(f"audiencekit {words[0]}, {name}, .{extension}, peak memory", memory, "MB")


def _tenfold(name: str, more: str, folder: Path, usual: Callable, larger: Callable) -> Iterator[Figure]:
    for extension in FORMATS:
        path = folder / f"report.{extension}"
        _, small, large = (_saving(result, path) for result in (usual, usual, larger))
        yield Figure(f"{name}, .{extension}", small, "s")
        yield Figure(f"{name}, .{extension}, ten times the {more}", large / small, "x", at_most=11)


def one_campaign(folder: Path) -> Iterator[Figure]:
    market, fits = Market.of(), []
    for scale in (10, 1):
        frames = [*as_log(market.sample(6_000 * scale, 3), ("tv", "online")), market.panels(scale)[1]]
        fits.append(partial(ak.incremental_reach, ak.Logged(*frames[:2]), frames[2], tv_spend=9e6, **market.options))
    yield from _tenfold("one campaign", "people", folder, fits[1], fits[0])
    roster, log, online = files = [folder / f"{name}.csv" for name in ("roster", "log", "online")]
    for frame, file in zip(frames, files, strict=True):
        frame.write_csv(file)
    yield from _commands(
        "one campaign", folder, "reach", roster, online, "--log", log, *market.flags(folder), aims={"html": 4}
    )


def many_cells(folder: Path) -> Iterator[Figure]:
    files, compared = [folder / "panel.csv", folder / "online.csv"], []
    for scale, levels in ((1, EIGHT), (10, EIGHT | {"area": 10})):
        market = Market.of(levels, 4_900 * scale)
        for frame, file in zip(market.panels(scale), files, strict=True):
            frame.write_csv(file)
        name, words = f"{4_900 * scale:,} cells", ["reach", *files, *market.flags(folder)]
        yield from _commands(name, folder, *words, aims={"html": 4})
        # Intervals would repeat each tree method 200 times, at either size.
        compared.append(command_line(*words, "--compare", "--no-intervals", "--output", folder / "report.html")[0])
        yield Figure(f"{name}, .html with the methods compared, no intervals", compared[-1], "s")
    yield Figure("methods compared, ten times the cells", compared[1] / compared[0], "x", at_most=11)


def campaigns(folder: Path) -> Iterator[Figure]:
    market, runs = Market.of(), []
    for count in (10, 100):
        files = [folder / f"panel_{count}.csv", folder / f"online_{count}.csv"]
        market.sample(6_000, 1, count).write_csv(files[0])
        market.sample(13_000, 2, count).drop(pl.selectors.starts_with("tv_")).write_csv(files[1])
        runs.append(partial(ak.campaign_reach, *files, tv="tv_*", online="online_*", **market.options))
    yield from _tenfold("10 campaigns", "campaigns", folder, *runs)
    yield from _commands(
        "100 campaigns", folder, "reach", *files, "--tv=tv_*", "--online=online_*", *market.flags(folder)
    )


def study(folder: Path) -> Iterator[Figure]:
    market = Market.of()
    simulate = partial(ak.reach_study, *market.panels(), intervals=False, **market.options)
    small, large = simulate(replicates=20), simulate(replicates=200)
    yield from _tenfold("a study of 20 replicates", "replicates", folder, lambda: small, lambda: large)
