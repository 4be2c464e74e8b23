"""What `issue_audiences` returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Literal

import polars as pl

from audiencekit.errors import InputError, require_choice
from audiencekit.readership.analyses import course, drivers, pace, persistence, seasons, working
from audiencekit.readership.frames import Cells, gather, headline_series
from audiencekit.readership.labels import ISSUE, SERIES
from audiencekit.readership.market import Market
from audiencekit.readership.methods.breaks import Break
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.methods.weighting import read_curves
from audiencekit.readership.release import carrying
from audiencekit.readership.release.break_records import break_table
from audiencekit.readership.release.stored import IS_FINAL
from audiencekit.readership.release.table import without_empty_columns
from audiencekit.readership.schedules import gross, net_tables
from audiencekit.readership.schedules.cover_dates import Covers
from audiencekit.readership.schedules.guarantees import require_guarantee
from audiencekit.readership.schedules.insertions import TARGET
from audiencekit.readership.schedules.insertions import insertions as read_insertions
from audiencekit.readership.schedules.net import GROSS_ONLY, Net
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.tables import TableLike

MOST_FREQUENCY = 100


def _direction(figure: str) -> pl.Expr:
    above, below = pl.col(f"{figure}_low") > 100, pl.col(f"{figure}_high") < 100
    return pl.when(above).then(pl.lit("above")).when(below).then(pl.lit("below"))


def _without_blank_audiences(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop(column.name for column in table if "audience" in column.name and column.is_null().all())


@dataclass(frozen=True, eq=False, repr=False)
class IssueAudiences(Result):
    """Audiences by issue. Every method returns a Polars frame; a null `breakdown` marks a title's total."""

    method: str
    record: Record
    _table: pl.DataFrame = field(repr=False)
    _fresh: pl.DataFrame = field(repr=False)  # before final figures were carried forward
    _previous: pl.DataFrame = field(repr=False)
    _skipped: pl.DataFrame = field(repr=False)
    _estimates: tuple[TitleEstimate, ...] = field(repr=False)
    _seed: int = field(repr=False)
    _breaks: tuple[Break, ...] = field(repr=False)
    _closed: frozenset[str] = field(repr=False)
    _market: Market = field(repr=False)
    _net: Net | None = field(default=None, repr=False)  # only respondents' rows give it
    _covers: Covers = field(default_factory=dict, repr=False)
    presented_by = "audiencekit.readership.present.audiences:AudiencesPresenter"

    @property
    def fitted(self) -> bool:
        """Whether a model is behind the figures. A stored release has none, so its tests and forecasts are empty."""
        return bool(self._estimates)

    def table(self) -> pl.DataFrame:
        """One row for each series and issue, with 100 for an average issue. It is also what `previous` takes."""
        return without_empty_columns(self._table)

    def titles(self, *, groups: bool = True) -> pl.DataFrame:
        """One row for each series: its issues, base, volatility and tests.

        `volatility` is the standard deviation of the final issues' true indices, net of sampling error, in
        index points, and `course_volatility` the same about the title's course. `above` and `below` count the
        issues whose interval excludes 100, and `above_course` and `below_course` those that stand out from the
        course. `trend` is in percent a year. Without `groups` there is only each title's total, which is quicker.
        """
        rows = self._table if groups else headline_series(self._table)
        counts = rows.group_by(SERIES, maintain_order=True).agg(
            pl.col("average_audience", "final_week", "base_start", "base_end", "base_issues").last(),
            issues=pl.len().cast(pl.Int64),
            provisional=(~IS_FINAL).sum().cast(pl.Int64),
            above=(_direction("index") == "above").sum().cast(pl.Int64),
            below=(_direction("index") == "below").sum().cast(pl.Int64),
            flagged=(pl.col("flag") != "").sum().cast(pl.Int64),
        )
        tested = self._persistence if groups else self._test_persistence(groups=False)
        for part in (
            self._gather(working.summary, "Fitting titles"),
            tested.select(*SERIES, persistence_p="p_value"),
            self._pace_test.select(*SERIES, pace_p="p_value", size_pace_p="size_p_value"),
        ):
            counts = counts.join(part, on=SERIES, how="left", nulls_equal=True, maintain_order="left")
        return counts

    def standouts(self, against: Literal["average", "course"] = "average") -> pl.DataFrame:
        """The issues whose 95% interval excludes the average issue, or else their title's course.

        Either way, `direction` says where an issue lies against the first and `course_direction` against the second.
        """
        require_choice("against", against, ("average", "course"))
        fitted = self._course.select(*ISSUE, "^against_course.*$")
        rows = self.table().join(fitted, on=ISSUE, how="left", nulls_equal=True, maintain_order="left")
        return rows.select(
            *ISSUE,
            _direction("index").alias("direction"),
            pl.col("^(index|audience)(_low|_high)?$"),
            _direction("against_course").alias("course_direction"),
            pl.col("^against_course.*$"),
            "status",
            "flag",
        ).drop_nulls("direction" if against == "average" else "course_direction")

    def course(self) -> pl.DataFrame:
        """The index that each issue's date led one to expect, and how it did `against_course` (100 is as expected)."""
        return _without_blank_audiences(self._course)

    def forecast(self, weeks: int = 13) -> pl.DataFrame:
        """The issues due within this many weeks of each title's latest, and at least its next, with 95% intervals."""
        if not isinstance(weeks, Integral) or not 1 <= weeks <= course.MOST_WEEKS_AHEAD:
            raise InputError(f"weeks is {weeks!r}. Give a whole number from 1 to {course.MOST_WEEKS_AHEAD}.")
        found = self._gather(partial(course.next_issues, weeks=weeks), "Forecasting")
        return _without_blank_audiences(found.filter(~pl.col("title").is_in(self._closed)).drop("shared"))

    def breaks(self) -> pl.DataFrame:
        """The changes of supplier and freak weeks that were taken out, with what each multiplied the readings by."""
        return break_table(self._breaks)

    def skipped(self) -> pl.DataFrame:
        """The titles and groups that could not be estimated, each with its `reason`."""
        return self._skipped.clone()

    def changes(self) -> pl.DataFrame:
        """What differs from the previous release, named in `change`. With none, every row is new."""
        return carrying.changes(self._table, self._fresh, self._previous)

    def readings(self) -> pl.DataFrame:
        """The readings as used, with the gaps that were filled marked in `filled`."""
        return self._gather(working.readings, "Listing readings")

    def persistence(self) -> pl.DataFrame:
        """Whether issues really differ: the test of staying above or below each week's median.

        `p_value` is the larger of `permutation_p` and `survey_week_p`. Where `p_is_bound`, no random draw was as
        extreme and the true value is smaller. `chi_square_p` is the paper's, and overstates the evidence.
        """
        return self._persistence.clone()

    def above_median(self) -> pl.DataFrame:
        """The paper's Table II: `above` is 1 over the week's median, 0 under it, and null on it."""
        cells = self._gather(persistence.above_median_cells, "Comparing with medians")
        return cells.cast({"above": pl.Int64})

    def persistence_counts(self) -> pl.DataFrame:
        """The paper's Table III: how many issues were above the median in each number of weeks."""
        return self._gather(persistence.persistence_counts, "Counting weeks")

    def mri_working(self) -> pl.DataFrame:
        """The paper's Table V by week, with each series' mean and exponent `r`."""
        return self._gather(working.mri_working, "Applying the paper's rule")

    def pace(self) -> pl.DataFrame:
        """How fast each issue builds. At +5 its index is 5% higher at any age than at twice that age."""
        return self._gather(pace.issue_paces, "Fitting titles")

    def pace_test(self) -> pl.DataFrame:
        """Whether issues build at different speeds (`p_value`), and large ones unlike small (`size_p_value`).

        `size_effect` is the pace that goes with a 10% larger audience.
        """
        return self._pace_test.clone()

    def accumulation(self) -> pl.DataFrame:
        """The average issue's readings by week, and the `share` of its final audience built by then."""
        return self._gather(pace.accumulation, "Averaging weeks")

    def seasonality(self) -> pl.DataFrame:
        """The index of each calendar month, net of trend, for series with two years of final issues."""
        return seasons.seasonality(self._on_one_base)

    def year_on_year(self) -> pl.DataFrame:
        """Each issue against the one nearest to a year before. `change` is in index points."""
        return seasons.year_on_year(self._on_one_base)

    def drivers(self) -> pl.DataFrame:
        """Each attribute's `effect` on an issue's audience, in percent, net of trend, season and the others.

        A level, such as a topic, is compared with the title's average issue. A number's `level` is a step, as "+10%".
        """
        return self._drivers.clone()

    def competitive_sets(self) -> pl.DataFrame:
        """By month, each title's `share` of its set's audience, and its index `against_set`, where 100 keeps pace."""
        return _without_blank_audiences(self._market.competition)

    def only(self, titles: str | Sequence[str] = (), *, publisher: str | None = None) -> "IssueAudiences":
        """The same figures for some titles, or for one publisher's. Others appear only in their competitive sets."""
        market = self._market.of(titles, publisher)
        own = pl.col("title").is_in(market.shown)
        return replace(
            self,
            record=market.discreet(self.record),
            _table=self._table.filter(own),
            _fresh=self._fresh.filter(own),
            _previous=self._previous.filter(own),
            _skipped=self._skipped.filter(own),
            _estimates=tuple(estimate for estimate in self._estimates if estimate.title.name in market.shown),
            _market=market,
        )

    def by_publisher(self) -> dict[str, "IssueAudiences"]:
        """Each publisher's own view."""
        return {name: self.only(publisher=name) for name in self._market.publisher_names()}

    def schedule(
        self,
        insertions: TableLike,
        *,
        by: str = "insertion",
        curve: TableLike | Sequence[float] | None = None,
        guarantee: float | None = None,
        up_to: int = 10,
    ) -> pl.DataFrame:
        """Delivered against planned gross audience and, given respondents' rows, net reach and frequency.

        Args:
            insertions: `title` and `issue_date`, and optionally the row's `cost`, `planned` gross audience (by
                default the currency), `guaranteed` gross audience, number of `insertions`, and the `breakdown` and
                `group` aimed at.
            by: "insertion", "title", "total", "week" or "frequency".
            curve: For "week", the share of an audience reached by each week. By default it is the title's
                observed curve, bent by each issue's pace.
            guarantee: For "total", the gross audience guaranteed for the whole schedule.
            up_to: For "frequency", the most insertions seen.
        """
        require_choice("by", by, gross.VIEWS)
        curves = None if curve is None else read_curves(curve)[0]
        rows = self._insertions(insertions)
        if guarantee is not None:
            require_guarantee(guarantee, rows, by)
        if by == "week":
            return gross.by_week(rows, self._estimates, curves)
        if by == "frequency":
            if self._net is None:
                raise InputError(GROSS_ONLY)
            if not isinstance(up_to, Integral) or not 1 <= up_to <= MOST_FREQUENCY:
                raise InputError(f"up_to is {up_to!r}. Give a whole number from 1 to {MOST_FREQUENCY}.")
            return net_tables.by_frequency(rows, self._net, up_to)
        if by == "insertion":
            listing = gross.by_insertion(rows)
            return listing.hstack(net_tables.of_each(rows)) if self._net else listing
        keys = SERIES if by == "title" else TARGET
        sums = gross.totals(rows, keys, guarantee)
        return net_tables.with_net(sums, rows, keys, self._net) if self._net else sums

    def schedule_notes(self, insertions: TableLike) -> list[str]:
        """What a schedule's net reach rests on, such as gaps longer than the survey asks about, or why it has none."""
        return self._net.notes(self._insertions(insertions)) if self._net else [GROSS_ONLY]

    def _insertions(self, source: TableLike) -> pl.DataFrame:
        return read_insertions(source, self._table, self._estimates, self._closed, self._covers, self._market.hidden)

    @cached_property
    def _drivers(self) -> pl.DataFrame:
        return drivers.drivers(self._estimates)

    def _gather(self, cells: Callable[[TitleEstimate], Cells], task: str) -> pl.DataFrame:
        return gather(self._estimates, cells, task)

    @cached_property
    def _course(self) -> pl.DataFrame:
        return self._gather(course.course, "Fitting titles")

    @cached_property
    def _on_one_base(self) -> pl.DataFrame:
        """The table, with this week's fit in place of figures that were frozen on an earlier base."""
        rebased = self._fresh.join(self._table, on=[*ISSUE, "base_start", "base_end"], how="anti", nulls_equal=True)
        return pl.concat([self._table.join(rebased, on=ISSUE, how="anti", nulls_equal=True), rebased], how="diagonal")

    @cached_property
    def _persistence(self) -> pl.DataFrame:
        return self._test_persistence(groups=True)

    def _test_persistence(self, *, groups: bool) -> pl.DataFrame:
        return self._gather(partial(persistence.persistence, seed=self._seed, groups=groups), "Testing persistence")

    @cached_property
    def _pace_test(self) -> pl.DataFrame:
        return self._gather(pace.pace_tests, "Testing pace").cast({"df": pl.Int64, "residual_df": pl.Int64})
