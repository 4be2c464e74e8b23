"""Respondent-level survey waves, reduced to readings with effective sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from audiencekit.readership.waves.interviews import read_interviews
from audiencekit.readership.waves.respondents import Respondents, breakdown_columns, group_column, require_few
from audiencekit.readership.waves.tallies import READING, added, as_readings, tally
from audiencekit.readership.waves.targets import with_targets
from audiencekit.readership.waves.wide import read_wide_waves
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.tables import TableLike
from audiencekit.tables.targets import Targets, parse_targets


@dataclass(frozen=True, eq=False, repr=False)
class Readings(Result):
    """Waves reduced to the share who have read each issue in each week."""

    record: Record
    _table: pl.DataFrame
    presented_by = "audiencekit.readership.present.readings:ReadingsPresenter"

    def table(self) -> pl.DataFrame:
        """What `issue_audiences` takes as readings, with the sums of weights that a later wave adds to."""
        return self._table.clone()


@dataclass(frozen=True, eq=False)
class Waves:
    """A web survey's own rows: one for each respondent, given a codebook, or else for each title and cover too.

    Args:
        data: One file or several, with `date` (of the interview). Without a codebook, also `respondent`, `title`,
            `screened_in`, `issue_date` (or `issue`) and `read`. Someone who failed a title's screen needs only one
            row for it, with no issue.
        by: Columns of demographics. Each becomes a breakdown, beside the title's total. A list among them, as in
            [["gender", "age"]], is one breakdown by all its columns together.
        weight: The column of respondents' weights, or None to count everyone equally.
        codebook: The `column`, `title` and `issue_date` of each cover, and of each screen with the date blank.
            `draft_codebook` drafts it.

    Example:
        >>> waves = ak.Waves("respondents.csv", by=["gender"], codebook="codebook.csv")
        >>> ak.save(waves.readings(), "readings-so-far.csv")
    """

    data: TableLike
    by: Sequence[str | Sequence[str]] = ()
    weight: str | None = "weight"
    codebook: TableLike | None = None

    def readings(self, earlier: TableLike | Readings | None = None) -> Readings:
        """The waves as readings, added to the `earlier` ones that this gave for the weeks before."""
        respondents, record = read_waves(self)
        sums, counting = tally(respondents)
        if earlier is not None:
            sums, adding = added(earlier.table() if isinstance(earlier, Readings) else earlier, sums, respondents)
            counting += adding
        return Readings(record + counting, as_readings(sums))


def read_waves(waves: Waves, targets: Targets = ()) -> tuple[Respondents, Record]:
    breakdowns, wanted = breakdown_columns(waves.by), parse_targets(targets)
    named = [
        *(name for each in breakdowns.values() for name in each),
        *(c for each in wanted.values() for c, _ in each),
    ]
    columns = list(dict.fromkeys(named))
    if waves.codebook is None:
        found, record = read_interviews(waves.data, columns, waves.weight)
    else:
        found, record = read_wide_waves(waves.data, waves.codebook, columns, waves.weight)
    people = found.people.with_columns(
        pl.concat_str(map(group_column, parts), separator=", ").alias(group_column(name))
        for name, parts in breakdowns.items()
    )
    for name in breakdowns:
        require_few(found.source, name, people[group_column(name)])
    found = with_targets(replace(found, people=people, breakdowns=tuple(breakdowns)), wanted)
    notes = (
        f'{blank:,} of the {len(people):,} interviews in {found.source} have no "{name}". '
        "They count in each title's total, and in no group of that breakdown."
        for name in dict.fromkeys([*breakdowns, *columns])
        if (blank := people[group_column(name)].null_count())
    )
    return found, record + Record(adjustments=tuple(notes))


def readings_of(respondents: Respondents) -> tuple[pl.DataFrame, Record]:
    """The share who have read each issue in each week since publication, for each title's total and groups."""
    sums, record = tally(respondents)
    readings = as_readings(sums).select(*READING, "read", "sample_size", "surveyed_to")
    totals = readings.filter(pl.col("breakdown").is_null()).drop_nulls("read")
    asked = readings.join(totals, on=["title", "issue_date", "week"], how="semi", maintain_order="left")
    note = "{:,} readings of groups are missing from {}: nobody in the group was shown the cover."
    notes = (note.format(missing, respondents.source),) if (missing := asked["read"].null_count()) else ()
    return asked.drop_nulls("read"), record + Record(adjustments=notes)
