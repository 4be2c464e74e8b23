"""How each table of a reach result is shown, alike in a terminal and on a page."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from audiencekit.display.blocks import Block, Column, Facts, Section, Table, Text, Verdict, Verdicts, column, label
from audiencekit.display.styles import Style, in_words
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.report import wording
from audiencekit.report.reach_tables import TABLES, WHOLE, Reach, can_give, fits_of, for_readers, grouped_table
from audiencekit.report.view import Breakdown, View

BEST_OF_SEARCH = 15


def _intervals(*names: str) -> list[Column]:
    return [column(name, interval=True) for name in names]


COLUMNS: dict[str, Sequence[Column]] = {
    "reach": [
        column("incremental", interval=True),
        *map(column, ("incremental_people", "index")),
        *(column(name, spare=True) for name in ("tv", "online", "net", "share_of_online")),
        *map(column, ("panelists", "flag")),
    ],
    "compare": [column("method"), *_intervals("incremental"), column("assumption")],
    "frequency": [column("exposures", "At least"), *_intervals("tv", "online", "net", "gain"), column("flag")],
    "delivery": [
        column("medium"),
        *_intervals("impressions", "grps", "average_frequency", "on_target_share"),
        column("flag"),
    ],
    "build-up": [column("week_ending"), *_intervals("tv", "online", "net", "incremental"), column("flag")],
    "cost": [column("reach"), column("spend"), *_intervals("per_point", "per_thousand"), column("note")],
    "gain": [
        label("breakdown", "Breakdown"),
        *map(column, ("effective_panelists", "equivalent_panelists")),
        column("gain", "Times as many", Style.HUNDREDTHS),
    ],
    "segments": [label("segment", "Segment"), *map(column, ("incremental", "population", "panelists"))],
    "cross-validation": [
        *map(column, ("leaves", "D0", "D1", "D2", "D3")),
        *(column(name, style=Style.NUMBER) for name in ("complexity", "error")),
        column("excess", "Above the least, per million", Style.WHOLE),
    ],
    "difference": [column("figure"), *_intervals("difference")],
}
TITLES = {
    "compare": "Methods side by side",
    "checks": "Assumptions",
    "gain": "Precision gained",
    "segments": "DEIR's weights and segments",
}
INTRODUCTIONS = {
    "compare": wording.COMPARE,
    "build-up": wording.BUILD_UP,
    "cost": wording.COST,
    "gain": wording.GAIN,
    "cross-validation": wording.CROSS_VALIDATION,
    "difference": wording.DIFFERENCE,
}


def title_of(table: str) -> str:
    return TITLES.get(table, table.capitalize())


def label_names(result: Reach, view: View, by: Breakdown) -> list[str]:
    """The columns that say which group a row is, spelt as the data spell them."""
    return list(fits_of(result)[0].groups(by, view.targets).labels)


def shown_table(result: Reach, view: View, by: Breakdown = ()) -> Table:
    name = view.choice(TABLES)
    frame = for_readers(result, grouped_table(result, view, by))
    groups = [] if name in WHOLE else label_names(result, view, by)
    labels = [label("campaign", "Campaign")] * isinstance(result, CampaignReach)
    labels += [label(group, "Target" if group == "target" else None) for group in groups]
    columns = [each for each in COLUMNS[name] if groups or each.name != "on_target_share"]
    if name == "difference":
        return Table(frame, labels + columns, "{} less {}".format(*frame.select("first", "second").row(0)))
    return Table(frame, labels + columns)


def groups_title(result: Reach, view: View, by: Breakdown) -> str:
    if not by:
        return "Targets" if view.targets else "Everyone"
    return ("Targets by " if view.targets else "By ") + " and ".join(label_names(result, View(), by))


def table_section(result: Reach, view: View) -> Section:
    """The view's table for each of its breakdowns, with what a reader needs to know."""
    name = view.choice(TABLES)
    blocks: list[Block] = [Text(INTRODUCTIONS[name])] if name in INTRODUCTIONS else []
    blocks += map(Text, caveats(result, name))
    if name == "checks":
        blocks.append(_grades(result) if isinstance(result, CampaignReach) else verdicts(result))
        blocks.append(Text(wording.CHECKS_MATTER[fits_of(result)[0].method.name]))
    elif name == "segments":
        blocks += [_weights(result), replace(shown_table(result, view), caption=wording.SEGMENTS)]
    elif name == "cross-validation":
        blocks.append(_best_of_search(result, view))
    else:
        blocks += [shown_table(result, view, by) for by in (name not in WHOLE and view.breakdowns) or [()]]
    if name == "cost" and isinstance(result, ReachFit) and not (view.breakdowns or view.targets):
        blocks += _same_on_tv(result)
    if name in ("frequency", "delivery"):
        blocks.append(definitions(name))
    return Section(title_of(name), blocks)


def caveats(result: Reach, table: str) -> list[str]:
    """Why a table disagrees with the main one, or lacks a medium."""
    if table in wording.BEFORE_OFFICIAL_TV and any(fit.official.reach for fit in fits_of(result)):
        return [wording.BEFORE_OFFICIAL_TV[table]]
    if table in ("frequency", "delivery") and isinstance(result, ReachFit):
        media = dict(zip(("TV", "Online"), result.campaign.exposures, strict=True))
        return [wording.YES_OR_NO.format(name) for name, exposure in media.items() if not exposure.has_frequency]
    return []


def _best_of_search(result: Reach, view: View) -> Table:
    table, each = shown_table(result, view), max(BEST_OF_SEARCH // len(fits_of(result)), 1)
    parts = table.frame.partition_by("campaign") if isinstance(result, CampaignReach) else [table.frame]
    excess = (1e6 * (pl.col("error") / pl.min("error") - 1)).fill_nan(None)
    best = (part.sort("error", maintain_order=True).head(each).with_columns(excess=excess) for part in parts)
    return replace(table, frame=pl.concat(best))


def _same_on_tv(fit: ReachFit) -> list[Text]:
    found = []
    for row in fit.cost().filter(reach="incremental on tv").drop_nulls("spend").iter_rows(named=True):
        text = f"By extrapolation, the same extra reach would have cost about {in_words(row['spend'])} on TV"
        if row["spend_low"] is not None:
            high = "or more" if row["spend_high"] is None else f"to {in_words(row['spend_high'])}"
            text += f", 95% interval {in_words(row['spend_low'])} {high}"
        found.append(Text(f"{text}."))
    return found


def definitions(table: str | None = None) -> Facts:
    """Those of the frequency table, of the delivery table, or of both."""
    from audiencekit.reach.planner.delivery import DEFINITIONS

    wanted = [term for term in DEFINITIONS if not table or term.endswith("k+") == (table == "frequency")]
    return Facts([(_sentence(term), f"{_sentence(DEFINITIONS[term])}.") for term in wanted])


def verdicts(fit: ReachFit) -> Verdicts:
    found = []
    for number, row in enumerate(fit.diagnostics.checks.iter_rows(named=True), 1):
        text = row["verdict"]
        if row["estimate"] is not None:
            text += f" {_sentence(row['measure'])} is {row['estimate']:.2f},"
            text += f" 95% interval {row['low']:.2f} to {row['high']:.2f}."
        found.append(Verdict(f"Assumption {number}: {row['check']}", row["grade"], text))
    return Verdicts(found)


def _grades(result: CampaignReach) -> Table:
    checks = grouped_table(result, View("checks"))
    wide, columns = pl.DataFrame({"campaign": list(result.fits)}), [label("campaign", "Campaign")]
    for place, rows in enumerate(checks.partition_by("check")):
        ratio, grade = f"ratio{place}", f"grade{place}"
        names = {"grade": grade, "estimate": ratio, "low": f"{ratio}_low", "high": f"{ratio}_high"}
        wide = wide.hstack(rows.select(list(names)).rename(names))
        columns += [
            column(ratio, ("Panels' ratio", "Odds ratio")[place], Style.HUNDREDTHS, interval=True),
            column(grade, _sentence(rows["check"][0]), Style.GRADE),
        ]
    return Table(wide, columns, wording.RATIOS)


def _weights(result: Reach) -> Table:
    if isinstance(result, CampaignReach):
        frame = result.each(lambda fit: pl.DataFrame([fit.weights]))
        return Table(
            frame, [label("campaign", "Campaign"), *map(column, frame.columns[1:])], "Weights of the data sets."
        )
    rows = [{"set": f"{name}: {wording.DATA_SETS[name]}", "weight": weight} for name, weight in result.weights.items()]
    return Table(pl.DataFrame(rows), [label("set", "Data set"), column("weight")])


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def printed_sections(result: Reach, view: View, summary: Sequence[Block]) -> list[Section]:
    """The summary and each group's reach, or else the finding and the one table that was asked for."""
    if view.choice(TABLES) != "reach":
        return [Section("", summary[:1]), table_section(result, view)]
    sections = [Section("", summary)]
    for by in [()] * bool(view.targets) + list(view.breakdowns):
        sections.append(Section(groups_title(result, view, by), [shown_table(result, view, by)]))
    extras = (name for name in ("checks", "segments", "cost") if any(can_give(fit, name) for fit in fits_of(result)))
    return sections + [table_section(result, View(name)) for name in extras]
