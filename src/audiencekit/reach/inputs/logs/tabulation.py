"""Who was in tabulation on which days, and what they probably saw on the others."""

import datetime as dt
from dataclasses import dataclass, field, replace

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.logs.checks import collected, outsiders
from audiencekit.reach.inputs.request import Request, with_person
from audiencekit.reach.inputs.shapes import Logged
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, sum_by
from audiencekit.stats.donors import filled_from_donors
from audiencekit.tables import Table, read_table

LEAST_SHARE = 0.5  # of the days, by default; the rest of a record cannot be told from less
_STILL_MEASURED = 0.75  # of its usual rate, which a medium with a meter of its own keeps on the days out


@dataclass(frozen=True)
class Tabulation:
    """Arrays follow the roster's rows."""

    source: str
    order: IntArray  # of the rows by ID, so that the file's order cannot change a draw
    alike: IntArray  # a number for each combination of demographics
    least: float
    share: FloatArray  # of the period
    period: int
    dates: list[dt.date] | None = None  # where the days themselves are known
    in_tab: BoolArray | None = None  # people × dates
    weight: FloatArray | None = None
    record: Record = field(default_factory=Record)

    def completed(self, entries: pl.DataFrame) -> tuple[pl.DataFrame, BoolArray, Record]:
        """One campaign's entries with the missing days filled in, and who reported on too few to be used."""
        rng, people = np.random.default_rng(0), len(self.order)
        entries = entries.with_columns(row=pl.Series(np.argsort(self.order)).gather(entries["row"]))
        entries = entries.sort("row", "medium", "date", "count")
        if undated := entries["date"].null_count() > 0:
            if self.in_tab is not None:
                raise InputError(f"{self.source} says who reported on each day, so every log needs a date column.")
            entries = self._on_any_days(entries, rng)
        dates, media = entries["date"].unique().sort(), entries["medium"].unique().sort()
        counts = np.zeros((len(media), people, len(dates)), np.float32)
        places = [entries[name].rank("dense").to_numpy() - 1 for name in ("medium", "date")]
        np.add.at(counts, (places[0], entries["row"].to_numpy(), places[1]), entries["count"].to_numpy())
        out = self._days_out(dates.to_list(), counts.sum(0) > 0, rng)
        share = self.share[self.order] if self.in_tab is None else 1 - out.mean(1)
        used = (share >= self.least - 1e-9) & (share > 0)
        if not used.any():
            raise InputError(
                f"Nobody in {self.source} reported on {self.least:.0%} of the campaign's days. Choose a shorter "
                "window, or a lower --minimum-days."
            )
        out, own = out[used], counts[:, used]
        moves = []
        for place in range(len(media) if out.any() else 0):
            if own[place][out].mean() < _STILL_MEASURED * own[place][~out].mean():
                elsewhere = np.delete(own, place, 0).any((0, 2))
                alike = elsewhere * (self.alike.max() + 1) + self.alike[self.order][used]
                before, own[place] = own[place].any(1).mean(), filled_from_donors(own[place], out, alike, rng)
                moves.append(f"{media[place]} from {before:.1%} to {own[place].any(1).mean():.1%}")
        medium, row, day = own.nonzero()
        date = pl.repeat(None, len(row), dtype=pl.Date, eager=True) if undated else dates.gather(day)
        columns = {"medium": media.gather(medium), "row": self.order[used][row], "date": date}
        note = (
            f"{out.any(1).sum():,} panelists were out of tabulation on some days ({out.mean():.1%} of all), by "
            f"{self.source}. Each such day was filled from a similar panelist, which took the panel's reach in "
            f"{listed(moves)}."
        )
        notes = [note] if moves else []
        unused = ~used[np.argsort(self.order)]
        return (
            pl.DataFrame(columns | {"count": own[medium, row, day].astype(float)}),
            unused,
            Record(adjustments=(*notes,)),
        )

    def _on_any_days(self, entries: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
        """Exposures with no date, spread at random over as many days as each person reported."""
        row, count = entries["row"].to_numpy(), entries["count"].to_numpy()
        pieces = np.minimum(count, self.period).astype(int)
        own = np.repeat(np.arange(len(row)), pieces)
        first = np.r_[True, own[1:] != own[:-1]]
        days = np.maximum(np.rint(self.share[self.order] * self.period), 1).astype(int)[row[own]]
        day = (rng.integers(days) + rng.integers(self.period, size=len(self.order))[row[own]]) % self.period
        return entries[own].with_columns(date=pl.Series(day).cast(pl.Date), count=1.0 + first * (count - pieces)[own])

    def _days_out(self, dates: list[dt.date], exposed: BoolArray, rng: np.random.Generator) -> BoolArray:
        if self.in_tab is not None and self.dates is not None:
            places = {date: place for place, date in enumerate(self.dates)}
            if missing := [date for date in dates if date not in places]:
                raise InputError(
                    f"Nobody in {self.source} reported on {listed(missing, 5)}, when there were exposures. Add those "
                    "days, or leave them out with --start and --end."
                )
            return ~self.in_tab[self.order][:, [places[date] for date in dates]]
        # Only their number is known. They are among those with no exposure, and likelier where most people had one.
        period, share = max(self.period, len(dates)), self.share[self.order]
        odds = rng.gumbel(size=(len(share), period))
        usual = np.minimum(exposed.sum(0) / share.sum(), 0.99)
        odds[:, : len(dates)] += np.where(exposed, -np.inf, -np.log1p(-usual))
        rank = np.argsort(np.argsort(-odds, 1), 1)[:, : len(dates)]
        return (rank < np.rint((1 - share) * period)[:, None]) & ~exposed


def read_tabulation(roster: Table, people: pl.DataFrame, logged: Logged, request: Request) -> Tabulation | None:
    """From daily weights or the roster's `days`. None if there is neither, or everyone reported throughout."""
    if logged.daily_weights is None and (not roster.has("days") or "days" in request.demographics):
        return None
    levels = [roster.levels(name)[1] for name in request.demographics if roster.has(name)]
    alike = np.unique(np.column_stack([np.zeros(len(people)), *levels]), axis=0, return_inverse=True)[1].ravel()
    least = LEAST_SHARE if logged.minimum_days is None else logged.minimum_days
    known = Tabulation(roster.name, people["person"].arg_sort().to_numpy(), alike, least, np.ones(len(people)), 1)
    if logged.daily_weights is not None:
        return _by_day(known, people, logged, request)
    days = roster.numbers("days", minimum=0, required=True).to_numpy()
    period = logged.period_days or days.max()
    if days.max() > min(period, 1000):
        problem = f"That is more than the period of {min(period, 1000):g} days. Correct one of them."
        roster.refuse("days", int(days.argmax()), problem)
    if days.min() == period:
        return None
    # A share of the period serves as well as a number of days.
    return replace(known, share=days / period, period=round(period) if period > 1 else 28)


def _by_day(known: Tabulation, people: pl.DataFrame, logged: Logged, request: Request) -> Tabulation:
    assert logged.daily_weights is not None
    source = with_person(logged.daily_weights, logged)
    table = read_table(source, "the daily weights", ["person", "date"], [*request.optional("weight"), "in_tab"])
    rows = pl.DataFrame([table.identifiers("person", required=True), table.dates("date", required=True)])
    weight = table.numbers("weight", minimum=0).fill_null(0).to_numpy() if table.has("weight") else np.ones(len(table))
    if table.has("in_tab"):
        weight = weight * (table.exposures("in_tab", required=True).to_numpy() > 0)
    if (again := ~rows.to_struct().is_first_distinct()).any():
        table.refuse("person", again.arg_true()[0], "That person has another row for the same date. Keep one.")
    # For its refusal of IDs that have lost their zeros.
    outsiders(nw.from_native(people.lazy()), nw.from_native(rows.lazy()), (), collected, known.source, table.name)
    rows = rows.with_columns(weight=weight).join(people.with_row_index("row"), on="person", how="left")
    dropped = Dropped.some(table.name, rows["row"].null_count(), f"a person who is not in {known.source}")
    rows = rows.drop_nulls("row").filter(pl.col("weight") > 0)
    if not len(rows := rows.filter(request.in_window(rows["date"])).sort("date")):
        raise InputError(f"{table.name} has no day in use for anyone in {known.source}. Check its IDs and dates.")
    dates, row = rows["date"].unique().sort().to_list(), rows["row"].to_numpy().astype(np.int64)
    in_tab = np.zeros((len(people), len(dates)), bool)
    in_tab[row, rows["date"].rank("dense").to_numpy() - 1] = True
    mean, notes = None, []
    if table.has("weight"):
        mean = sum_by(row, rows["weight"].to_numpy(), len(people)) / np.maximum(in_tab.sum(1), 1)
        notes = [f"Each panelist's weight is the mean of their daily weights in {table.name}."]
    record = table.record + Record(dropped=dropped, adjustments=(*notes,))
    return replace(known, source=table.name, dates=dates, in_tab=in_tab, weight=mean, record=record)
