"""One campaign's reach."""

from dataclasses import replace
from functools import partial

from audiencekit import charts
from audiencekit.charts.drawing.canvas import MANY_ROWS
from audiencekit.display.blocks import Block, Chart, Section, Text, Tile, Tiles
from audiencekit.display.digests import in_points
from audiencekit.display.styles import day, in_words
from audiencekit.display.vocabulary import METHODS
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.report import reach_parts, wording
from audiencekit.report.document import Report
from audiencekit.report.reach_blocks import groups_title, printed_sections, shown_table, table_section
from audiencekit.report.reach_parts import MOST_CHARTED, OPTIONS, available, groupings
from audiencekit.report.reach_tables import TABLES, can_give, for_readers
from audiencekit.report.reach_tables import reach_table as table
from audiencekit.report.view import View

__all__ = ["OPTIONS", "printed", "report", "table"]

EXTRAS = ("compare", "checks", "gain", "segments", "cross-validation", "frequency", "delivery", "build-up", "cost")


def printed(fit: ReachFit, view: View) -> list[Section]:
    return printed_sections(fit, view, fit.digest())


def report(fit: ReachFit, view: View) -> Report:
    asked = view.choice(TABLES)
    # A table that reports lack comes first if it was asked for. One with no data is refused on the way.
    extra = asked in ("difference", "cross-validation") or not can_give(fit, asked)
    sections = [table_section(fit, view)] if extra else []
    sections += [*_groups(fit, view), _methods(fit, view), *_evidence(fit), *_planning(fit, view)]
    finding, context, figures = fit.digest()
    return Report(
        "Incremental reach",
        " · ".join(filter(None, (_name(fit), _period(fit), METHODS[fit.method.name]))),
        [finding, context, *[Text(wording.OFFICIAL_TV)] * bool(fit.official.reach), _tiles(fit), figures],
        [*sections, reach_parts.sheets(fit, view, EXTRAS)],
        reach_parts.method(fit),
        reach_parts.record(fit, view),
    )


def _name(fit: ReachFit) -> str:
    """A campaign with no name goes by its columns, so that a client's reports can be told apart."""
    columns = (str(fit.record.options[medium]) for medium in ("tv", "online"))
    return fit.campaign.name or " and ".join(name for name in columns if name.lower() not in ("tv", "online"))


def _period(fit: ReachFit) -> str:
    return " to ".join(map(day, fit.campaign.period or ()))


def _tiles(fit: ReachFit) -> Tiles:
    row = for_readers(fit, fit.table()).row(0, named=True)
    names = {"incremental": "Online only", "both": "Both media", "tv_only": "TV only", "net": "Net reach"}
    people = {name: f"{in_words(row[f'{name}_people'], 3)} people" for name in names if "population" in row}
    return Tiles([Tile(words, f"{in_points(row, name)}%", people.get(name, "")) for name, words in names.items()])


def _groups(fit: ReachFit, view: View) -> list[Section]:
    sections = []
    for each, by in groupings(fit, view):
        shown, title = shown_table(fit, each, by), groups_title(fit, each, by)
        drawn = [
            Chart(partial(chart, fit, by, targets=each.targets), f"{name}: {title}")
            for name, chart in (("Incremental reach", charts.incremental), ("Reach", charts.reach))
        ]
        sections.append(Section(title, [*(drawn if len(shown.frame) <= MOST_CHARTED else ()), shown]))
    return sections


def _methods(fit: ReachFit, view: View) -> Section:
    section = table_section(fit, View("compare"))
    blocks: list[Block] = [*section.blocks, Chart(partial(charts.methods, fit), section.title)]
    sized = [(len(fit.groups(by, each.targets)), each, by) for each, by in groupings(fit, view)]
    # Tall charts come last, so that none leaves a gap between short ones.
    for size, each, by in sorted(sized, key=lambda grouping: grouping[0] > MANY_ROWS):
        if size <= MOST_CHARTED / 2:
            about = f"{section.title}: {groups_title(fit, each, by)}"
            blocks.append(Chart(partial(charts.methods, fit, by, targets=each.targets), about))
    return replace(section, blocks=[*blocks, Text(wording.COMPARE_BY)])


def _evidence(fit: ReachFit) -> list[Section]:
    checks = table_section(fit, View("checks"))
    gain = [replace(shown_table(fit, View("gain")), caption=wording.GAIN)] if fit.settings.intervals else []
    sections = [replace(checks, blocks=[Text(wording.CHECKS), *checks.blocks, *gain])]
    if can_give(fit, "segments"):
        deir = table_section(fit, View("segments"))
        simplex: list[Block] = [Chart(partial(charts.deir_weights, fit), "DEIR's weights"), Text(wording.SIMPLEX)]
        sections.insert(0, replace(deir, blocks=[*simplex, *deir.blocks]))
    return sections


def _planning(fit: ReachFit, view: View) -> list[Section]:
    drawn = {"frequency": partial(charts.frequency, fit, up_to=view.up_to), "build-up": partial(charts.build_up, fit)}
    sections = []
    for name in available(fit, ("frequency", "delivery", "build-up", "cost")):
        section = table_section(fit, View(name, up_to=view.up_to))
        both = name == "build-up" or (all(each.has_frequency for each in fit.campaign.exposures))
        scales = (True, False)[: 1 + both] if name in drawn else ()
        blocks = [*(Chart(partial(drawn[name], tv=tv), section.title) for tv in scales), *section.blocks]
        wanted = replace(view, table=name)
        for by in [()] * bool(view.targets) + list(view.breakdowns if view.table == name else ()):
            caption = groups_title(fit, wanted, by)
            blocks.append(replace(shown_table(fit, wanted, by), caption=caption, folded=name in drawn))
        sections.append(replace(section, blocks=blocks))
    return sections
