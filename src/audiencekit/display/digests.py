"""The finding and the main table of each kind of result, worked out from its frames alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Finding, Table, Text, column, label
from audiencekit.display.styles import Style, counted, day, in_words, share_decimals
from audiencekit.display.vocabulary import FIGURES, METHODS

Row = Mapping[str, Any]


def shortened(blocks: Sequence[Block], most: int) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table) and len(block.frame) > most:
            yield replace(block, frame=block.frame.head(most))
            yield Text(f"The first {most} of {len(block.frame):,} rows.")
        else:
            yield block


def without_people(frame: pl.DataFrame) -> pl.DataFrame:
    """For a population that gives only the mix, where numbers of people would mean nothing."""
    figures = "^(population|.*_people|impressions|per_thousand)(_low|_high)?$"
    return frame.drop(pl.selectors.matches(figures) & pl.selectors.numeric())


def in_points(row: Row, figure: str = "incremental") -> str:
    """A figure of a reach row, with the decimals that its incremental reach needs."""
    return f"{100 * row[figure]:.{share_decimals([row['incremental']])}f}"


def reach_finding(row: Row) -> Finding:
    parts = [f"Online added {in_points(row)} points of reach"]
    if "incremental_people" in row:
        parts.append(f"about {in_words(row['incremental_people'])} people")
    if row["incremental_low"] is not None:
        parts.append(f"95% interval {in_points(row, 'incremental_low')} to {in_points(row, 'incremental_high')}")
    return Finding(", ".join(parts) + ".")


def reach_context(row: Row) -> Text:
    text = f"TV reached {in_points(row, 'tv')}%, and online took that to {in_points(row, 'net')}%."
    if row["share_of_online"] is not None:
        text += f" Of the {in_points(row, 'online')}% reached online, {row['share_of_online']:.0%} were missed by TV."
    text += f" The panel has {row['panelists']:,} people."
    return Text(text + (f" Treat this with care ({row['flag']})." if row["flag"] else ""))


def reach_figures(everyone: pl.DataFrame) -> Table:
    """One row of the reach table, turned on its side."""
    row = everyone.row(0, named=True)
    figures: dict[str, list[Any]] = {"figure": list(FIGURES)}
    for name, source in (("share", ""), ("people", "_people")):
        figures |= {name + end: [row.get(f + source + end) for f in FIGURES] for end in ("", "_low", "_high")}
    return Table(
        pl.DataFrame(figures),
        [column("figure", "Reach"), column("share", interval=True), column("people", interval=True)],
        "Figures in brackets are 95% intervals." if row["incremental_low"] is not None else "",
    )


def reach_digest(everyone: pl.DataFrame, in_people: bool) -> list[Block]:
    everyone = everyone if in_people else without_people(everyone)
    row = everyone.row(0, named=True)
    return [reach_finding(row), reach_context(row), reach_figures(everyone)]


def campaigns_digest(table: pl.DataFrame, in_people: bool) -> list[Block]:
    """The layout of the reach paper's Table 2.1."""
    fitted = table.drop_nulls("incremental").sort("incremental", "campaign")
    least, most = fitted.row(0, named=True), fitted.row(-1, named=True)
    low, high = in_points(least), in_points(most)
    text = f'Online added {high} points of reach to "{most["campaign"]}".'
    if len(fitted) > 1:
        text = (
            f'Across {len(fitted):,} campaigns, online added from {low} points of reach ("{least["campaign"]}")'
            f' to {high} ("{most["campaign"]}").'
        )
    if failed := len(table) - len(fitted):
        text += f" {counted(failed, 'campaign')} could not be estimated."
    columns = [
        label("campaign", "Campaign"),
        column("incremental", interval=True),
        column("incremental_people"),
        *(column(name) for name in ("tv", "online")),
        *(column(name, spare=True) for name in ("online_panel_reach", "share_of_online", "net", "panelists")),
        column("flag"),
    ]
    caption = "Figures in brackets are 95% intervals." if fitted["incremental_low"].is_not_null().any() else ""
    return [Finding(text), Table(table if in_people else without_people(table), columns, caption)]


def headline_series(table: pl.DataFrame) -> pl.DataFrame:
    """Each title's total, or its first group where it has no total."""
    return table.filter(pl.col(name).eq_missing(pl.col(name).first().over("title")) for name in ("breakdown", "group"))


def issue_in_words(row: Row) -> str:
    """Such as "7.1 million readers, index 112, 95% interval 105 to 120"."""
    parts = [f"{in_words(row['audience'], 3)} readers"] if row.get("audience") is not None else []
    parts.append(f"index {row['index']:.0f}")
    if row["index_low"] is not None:
        parts.append(f"95% interval {row['index_low']:.0f} to {row['index_high']:.0f}")
    return ", ".join(parts)


def title_overview(totals: pl.DataFrame) -> pl.DataFrame:
    """One row for each title. Its range is that of final issues."""
    final = pl.col("status") == "final"
    return totals.group_by("title", maintain_order=True).agg(
        pl.col("^(group|average_audience)$").last(),
        issues=pl.len(),
        provisional=(~final).sum(),
        lowest=pl.col("index").filter(final).min(),
        highest=pl.col("index").filter(final).max(),
        above=(pl.col("index_low") > 100).sum(),
        below=(pl.col("index_high") < 100).sum(),
        flag=pl.col("flag").filter(pl.col("flag") != "").unique().sort().str.join(", "),
    )


OVERVIEW = (
    label("title", "Title"),
    label("group", "Group shown"),
    column("average_audience"),
    column("issues", spare=True),
    column("provisional", spare=True),
    column("lowest", "Lowest final index", spare=True),
    column("highest", "Highest final index", spare=True),
    column("volatility"),
    column("above", "Above average"),
    column("below", "Below average"),
    column("flag", "Flags"),
)


def issues_finding(totals: pl.DataFrame) -> Finding:
    titles = totals["title"].n_unique()
    subject = totals["title"][0] if titles == 1 else f"{titles:,} titles"
    above, below = (totals["index_low"] > 100).sum(), (totals["index_high"] < 100).sum()
    whose = "its" if titles == 1 else "their title's"
    return Finding(
        f"Of {counted(len(totals), 'issue')} of {subject}, {above:,} had credibly more readers than"
        f" {whose} average issue and {below:,} had fewer."
    )


def strongest_issue(totals: pl.DataFrame) -> list[Text]:
    final = totals.filter(pl.col("index").is_not_null(), status="final")
    return [
        Text(
            f"The strongest final issue was {row['title']} of {day(row['issue_date'])}:"
            f" {issue_in_words(row)}. An average issue has index 100."
        )
        for row in final.sort("index", "issue_date").tail(1).iter_rows(named=True)
    ]


def issues_digest(table: pl.DataFrame) -> list[Block]:
    totals = headline_series(table)
    return [issues_finding(totals), *strongest_issue(totals), Table(title_overview(totals), OVERVIEW)]


def study_digest(table: pl.DataFrame) -> list[Block]:
    noise = (pl.col("relative_rmse_error") ** 2).sum().sqrt() / pl.len()
    means = table.group_by("method").agg(pl.mean("relative_rmse", "group_relative_rmse"), noise=noise)
    ranked = means.sort("relative_rmse", "method").with_columns(name=pl.col("method").replace(METHODS)).rows(named=True)
    (best, *others), campaigns = ranked, table["campaign"].n_unique()
    claim = "had the least error by demographic cell:" if others else "had an error by demographic cell of"
    text = f"{best['name']} {claim} {best['relative_rmse']:.0%} of the true incremental reach"
    text += f" on average over {campaigns:,} campaigns" if campaigns > 1 else ""
    text += f", against {others[0]['relative_rmse']:.0%} for the next, {others[0]['name']}." if others else "."
    columns = [
        label("campaign", "Campaign"),
        column("method"),
        column("truth", spare=True),
        column("relative_rmse"),
        column("relative_rmse_error", "Its standard error", spare=True),
        *(column(name) for name in ("group_relative_rmse", "total_relative_rmse", "bias_share")),
        column("group_coverage", "Coverage by group"),
        column("total_coverage", "Coverage in total"),
    ]
    shown = Table(table, columns, "Errors are relative to the true incremental reach.")
    return [Finding(text), *_study_doubts(ranked), shown]


def _study_doubts(ranked: Sequence[Row]) -> list[Text]:
    """What keeps the least error by cell from settling which method is best."""
    best, *others = ranked
    doubts = []
    if others and others[0]["relative_rmse"] - best["relative_rmse"] < 2 * max(best["noise"], others[0]["noise"]):
        doubts.append("With this many replicates, that gap could be chance.")
    if (by_group := min(ranked, key=lambda row: (row["group_relative_rmse"], row["method"]))) is not best:
        doubts.append(f"By group, {by_group['name']} had the least error.")
    return [Text(" ".join(doubts))] if doubts else []


def plan_digest(table: pl.DataFrame) -> list[Block]:
    columns = [
        column("estimator"),
        column("panel_size", "Panel"),
        column("online_panel_size", "Online panel"),
        column("margin", "95% margin"),
        column("standard_error", spare=True),
        column("equivalent_panelists"),
        column("gain", style=Style.WHOLE, spare=True),
        column("cost"),
        column("bias", "Bias in points", spare=True),
        column("assumes", style=Style.NOTE),
        column("note"),
    ]
    assumes = pl.when(pl.col("assumption") != "none").then("Assumes that " + pl.col("assumption") + ".")
    return [Table(table.with_columns(assumes=assumes), columns)]


def regression_digest(table: pl.DataFrame, penalty: float, borrowed: float) -> list[Block]:
    return [
        Finding(f"The large sample has {borrowed:.0%} of the weight, at a penalty of {penalty:.3g}."),
        Table.whole(table),
    ]


def survey_size_digest(table: pl.DataFrame) -> list[Block]:
    row = table.row(0, named=True)
    text = (
        f"For a title read by {100 * row['share']:.3g}% of people, {row['sample_size']:,} interviews about each issue"
        f" give its audience a relative standard error of {row['relative_error']:.1%}. That takes"
        f" {row['annual_sample']:,} interviews a year, or {row['weekly_sample']:,} a week."
    )
    return [Finding(text)]
