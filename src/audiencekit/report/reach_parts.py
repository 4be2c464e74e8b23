"""The parts that reports of one campaign and of many have in common."""

from collections.abc import Sequence
from dataclasses import replace

from audiencekit.display.blocks import Block, Facts, Section, Sheet, Text
from audiencekit.display.styles import Style
from audiencekit.record import Record
from audiencekit.report import wording
from audiencekit.report.method import whole_record
from audiencekit.report.reach_blocks import caveats, groups_title
from audiencekit.report.reach_tables import BY_GROUP, TABLES, Reach, can_give, fits_of, for_readers, reach_table
from audiencekit.report.view import Breakdown, View

OPTIONS = ("table", "breakdowns", "targets", "up_to")
MOST_CHARTED = 120  # groups; more are left to the table


def groupings(result: Reach, view: View) -> list[tuple[View, Breakdown]]:
    """The targets, then each breakdown asked for within them, or else each demographic of everyone."""
    plain, aimed = View(up_to=view.up_to), View(targets=view.targets, up_to=view.up_to)
    demographics = fits_of(result)[0].campaign.data.cells.demographics
    breakdowns = [(aimed, by) for by in view.breakdowns] or [(plain, (each.name,)) for each in demographics]
    return [(aimed, ()), *breakdowns] if view.targets else breakdowns


def available(result: Reach, tables: Sequence[str]) -> list[str]:
    return [name for name in tables if any(can_give(fit, name) for fit in fits_of(result))]


def sheets(result: Reach, view: View, tables: Sequence[str]) -> Section:
    """The reach table for each grouping, then each of these tables, and the one asked for, where there is data."""

    def sheet(name: str, wanted: View) -> Sheet:
        table = wanted.choice(TABLES)
        styles = {"gain": Style.HUNDREDTHS} if table == "gain" else {}
        about = ". ".join([wording.SHEETS[table], *caveats(result, table)])
        return Sheet(name, about, lambda: for_readers(result, reach_table(result, wanted)), styles)

    found = [sheet("Everyone", View())]
    found += [
        sheet(groups_title(result, each, by), replace(each, breakdowns=(by,))) for each, by in groupings(result, view)
    ]
    for table in dict.fromkeys([*available(result, tables), view.choice(TABLES)]):
        name, wanted = table.capitalize(), replace(view, table=table)
        if table == "difference":
            found.append(sheet(name, wanted))
        elif table != "reach":
            found.append(sheet(name, replace(wanted, breakdowns=(), targets=None)))
            if table == "compare" and not (view.breakdowns or view.targets):
                wanted = replace(wanted, breakdowns=tuple(by for _, by in groupings(result, view)))
            if table in BY_GROUP and (wanted.breakdowns or wanted.targets):
                found.append(sheet(f"{name} by group", wanted))
    return Section("", found)


def method(result: Reach) -> list[Block]:
    fit = fits_of(result)[0]
    name, intervals = fit.method.name, fit.settings.intervals
    text = [wording.REACH_METHODS[name], *[wording.BOOTSTRAP] * (intervals and name != "bayes")]
    text += [wording.ONE_PANEL] * (not fit.campaign.data.sources)
    text += [wording.NO_PEOPLE] * (not fit.campaign.data.cells.in_people) + [wording.ROUNDING]
    terms = [*wording.REACH_TERMS, wording.INTERVALS]
    if name == "deir":
        terms += [(data_set, f"The data set that is {wording.DATA_SETS[data_set]}.") for data_set in fit.weights]
    return [Text(" ".join(text)), Facts(terms)]


def record(result: Reach, view: View) -> Record:
    return whole_record(result) + Record(options=view.options)
