"""Breaks in the survey: a new supplier, or one freak week, that moves every title's readings at once.

This is the one place where a title's data can change another's result.
"""

import datetime as dt
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from audiencekit.errors import InputError, iso_day
from audiencekit.readership.methods.weighting import log_age
from audiencekit.readership.title import Title
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.staggered.jumps import LEAST_JUMP, Jump, Periods, Residuals
from audiencekit.stats.staggered.linear import Normal
from audiencekit.stats.staggered.proportions import Panel

Declared = dt.date | str | Sequence[dt.date | str] | Mapping[dt.date | str, float | None]

MOST_ERROR = 0.25  # of a declared break's measured size, on the log scale
MOST_FACTOR = 5
FEWEST_WEEKS = 4  # of readings before a step, for them to show what kind of break it is
_EPOCH = dt.date(1970, 1, 1)


@dataclass(frozen=True)
class Break:
    start: dt.date
    lasting: bool = True
    source: str = "found"  # or "declared", or "stated" when the user gave its size too
    gradual: bool = False  # whether a reading that spans the date is affected in proportion to its days
    size: float = 0.0  # what it adds to a log reading
    error: float = np.inf
    spread: float = 0.0  # of the size between titles

    @classmethod
    def at(cls, jump: Jump) -> "Break":
        return cls(_EPOCH + dt.timedelta(int(7 * jump.period) - 3), jump.lasting)

    @property
    def jump(self) -> Jump:
        return Jump(round(((self.start - _EPOCH).days + 3) / 3.5) / 2, self.lasting)

    def share(self, title: Title) -> FloatArray:
        """Issues × weeks: how much of each reading it affects."""
        since = _first_days(title) - (self.start - _EPOCH).days

        def after(days: IntArray) -> FloatArray:
            return (days / 7 + 1).clip(0, 1) if self.gradual else (days >= 0).astype(float)

        return after(since) if self.lasting else after(since) - after(since - 7)

    def among(self, others: Iterable["Break"]) -> bool:
        """Whether one of the others is close enough to be the same event."""
        return any(abs(self.start - each.start).days <= (14 if self.lasting and each.lasting else 6) for each in others)

    def describe(self) -> str:
        when = f"from {self.start}" if self.lasting else f"in the week of {self.start}"
        return f"{abs(np.expm1(self.size)):.1%} {'higher' if self.size > 0 else 'lower'} {when}"


def declared_breaks(declared: Declared | None) -> list[Break]:
    given = [declared] if isinstance(declared, dt.date | str) else declared or ()
    breaks = []
    for day, factor in (given if isinstance(given, Mapping) else dict.fromkeys(given)).items():
        try:
            found = Break(iso_day(day), source="declared", gradual=True)
        except ValueError:
            raise InputError(f'breaks has "{day}". Give the new supplier\'s first day, such as 2026-03-02.') from None
        if factor is not None and not (isinstance(factor, Real) and 1 / MOST_FACTOR <= float(factor) <= MOST_FACTOR):
            raise InputError(
                f"The break of {found.start} has the size {factor!r}. Give what the new supplier multiplies readings "
                f"by, such as 1.2, from {1 / MOST_FACTOR} to {MOST_FACTOR}."
            )
        breaks.append(found if factor is None else replace(found, source="stated", size=math.log(factor), error=0.0))
    return breaks


@dataclass(frozen=True)
class BreakSearch:
    declared: Sequence[Break]
    stored: Sequence[Break]  # by the previous release
    search: bool
    remove: bool  # without it, a break that is newly found is named and left in

    def settle(self, titles: Sequence[Title]) -> tuple[list[Break], Record]:
        """The breaks to take out."""
        remembered = [each for each in self.stored if each.source != "found" and not each.among(self.declared)]
        breaks = [each for each in (*self.declared, *remembered) if each.source == "stated"]
        unsized = [each for each in (*self.declared, *remembered) if each.source == "declared"]
        warnings = []
        if titles and (self.search or unsized):
            periods = Periods([_linearised(title, breaks) for title in titles])
            if self.search:
                jumps, suspected = periods.search([each.jump for each in unsized])
                unsized += self._found(periods, jumps, unsized, breaks)
                warnings += [
                    f"Readings may be {_roughly(periods, each, unsized).describe()}, in issues of every age. That "
                    "could be chance, so it was left in. If the survey changed about then, declare it as a break."
                    for each in map(Break.at, suspected)
                    if not each.among([*breaks, *unsized])
                ]
            rough = [_roughly(periods, each, unsized) for each in unsized]
            for place, each in enumerate(unsized):
                # The later ones are taken out at their rough sizes while this one is measured.
                others = [*breaks, *rough[place + 1 :]]
                timed = rough[place] if each in self.stored else _timed(titles, rough[place], others)
                if isinstance(verdict := self._judged(*_measured(titles, timed, others)), Break):
                    breaks.append(verdict)
                elif verdict:
                    warnings.append(verdict)
        breaks.sort(key=lambda each: each.start)
        notes = (f"The survey's readings are {each.describe()} ({each.source}). This was taken out." for each in breaks)
        return breaks, Record(adjustments=tuple(notes), warnings=tuple(warnings))

    def _found(
        self, periods: Periods, jumps: Sequence[Jump], declared: Sequence[Break], stated: Sequence[Break]
    ) -> list[Break]:
        """What this week's search finds, and what earlier ones did."""
        found = [each for each in map(Break.at, jumps) if not (each.lasting and each.among([*declared, *stated]))]
        earlier = [each for each in self.stored if each.source == "found"]
        # What is left of a known step, at the very start of the readings, looks like a freak week.
        fading = [
            each for each in earlier if each.lasting and (periods.periods < each.jump.period).sum() < FEWEST_WEEKS
        ]
        found = [each for each in found if not each.among(fading)]
        return found + [each for each in earlier if not each.among([*found, *declared, *stated])]

    def _judged(self, fresh: Break, shared: bool) -> Break | str | None:
        """The break to take out, or a warning, or nothing."""
        earlier = next((each for each in self.stored if each.among([fresh]) and each.lasting == fresh.lasting), None)
        sized = earlier and earlier.source != "stated" and abs(fresh.size - earlier.size) < 4 * fresh.error
        if earlier and sized and fresh.error > earlier.error:
            # The issues that revealed it have left the readings.
            return replace(earlier, source=fresh.source)
        if fresh.source == "declared":
            return _measurable(fresh)
        if abs(fresh.size) < max(2 * fresh.error, LEAST_JUMP):
            return None
        if earlier or (shared and self.remove):
            return fresh
        why = "Only the default method takes that out" if shared else "Too few titles show it for it to be taken out"
        return f"Readings are {fresh.describe()}, in issues of every age. {why}, unless it is declared as a break."


def without_breaks(title: Title, breaks: Sequence[Break]) -> Title:
    """The readings as the first supplier would have measured them."""
    if not breaks:
        return title
    shares = np.array([each.share(title) for each in breaks])
    factor = np.exp(np.tensordot([each.size for each in breaks], shares, 1))
    measured = title.sizes.sum(0)
    doubt = np.array([[np.hypot(each.error, each.spread)] for each in breaks]).clip(max=1)
    errors = doubt * ratio((shares * measured).sum(2), measured.sum(1))
    return replace(title, shares=np.minimum(title.shares / factor, 1), sizes=title.sizes * factor, break_errors=errors)


def _first_days(title: Title) -> IntArray:
    return title.dates.astype(np.int64)[:, None] + 7 * np.arange(title.final_week)


def _calendar_week(first_days: IntArray) -> IntArray:
    """The week from Monday that holds most of the seven days. Day 0 was a Thursday."""
    return (first_days + 6) // 7


def _linearised(title: Title, breaks: Sequence[Break]) -> Residuals:
    """Of the breakdown with most readers, as one series. The others have the same respondents."""
    title = without_breaks(title, breaks)
    readers = np.nan_to_num(title.shares) * title.sizes
    part = max(title.breakdowns, key=lambda part: round(readers[part].sum()))
    # Groups whose share of the sample changes must not pass for a change in reading.
    usual = ratio(readers[part].sum(1, keepdims=True), title.sizes[part].sum(1, keepdims=True))
    expected, sizes = (usual * title.sizes[part]).sum(0, keepdims=True), title.sizes[part].sum(0, keepdims=True)
    curve = ratio(expected.sum(1, keepdims=True), sizes.sum(1, keepdims=True))
    shares = ratio(readers[part].sum(0) * curve, expected, np.nan).clip(max=1)
    ages = log_age(np.full((1, title.final_week), 1 / title.final_week))
    return Residuals.of(Panel(shares, ratio(expected, curve), title.starts, ages), _calendar_week(_first_days(title)))


def _roughly(periods: Periods, wanted: Break, among: Sequence[Break]) -> Break:
    size, error = periods.sizes([wanted.jump], [each.jump for each in among if each is not wanted])[:2, 0]
    return replace(wanted, size=float(np.log1p(max(size, -0.8))) if error < 1 else 0.0, error=float(error))


def _measured(titles: Sequence[Title], rough: Break, others: Sequence[Break]) -> tuple[Break, bool]:
    """The break with its size, and whether the titles agree on it."""
    best = rough
    for _ in range(3):
        found = [_linearised(title, [*others, best]).evidence(best.share(title)[None]) for title in titles]
        precision, shift = np.array([(each.precision[0], each.shift[0]) for each in found]).T
        precision = np.maximum(precision, 1e-9)
        sizes = best.size + shift / precision
        best = replace(best, size=best.size + float(np.log1p(np.clip(shift.sum() / (precision.sum() + 1), -0.5, 1))))
    # DerSimonian and Laird's estimate of the variance between titles.
    excess = precision @ (sizes - best.size) ** 2 - (np.count_nonzero(precision > 1) - 1)
    between = ratio(max(excess, 0), precision.sum() - precision @ precision / precision.sum())
    best = replace(best, error=max(rough.error, precision.sum() ** -0.5), spread=float(np.sqrt(between.clip(0))))
    return best, len(titles) == 1 or _shared(Normal(precision, precision * sizes * np.sign(best.size)), abs(best.size))


def _shared(titles: Normal, size: float) -> bool:
    """Whether the middle title has at least half of a rise, and it shows without the title that shows it most."""
    sizes, rest = titles.shift / titles.precision, np.arange(len(titles.shift)) != titles.shift.argmax()
    middle = np.quantile(sizes, 0.5, weights=np.sqrt(titles.precision), method="inverted_cdf")
    precision = titles.precision[rest].sum()
    return bool(middle > size / 2 and titles.shift[rest].sum() > max(2 * np.sqrt(precision), precision * size / 2))


def _timed(titles: Sequence[Title], rough: Break, others: Sequence[Break]) -> Break:
    """Readings carry no interview dates, so the data choose which of those near the date were affected."""
    days = range(7, -8, -1) if rough.source == "found" else range(0, -7, -1)
    timings = [replace(rough, start=rough.start + dt.timedelta(day), gradual=False) for day in days]
    timings += [replace(each, gradual=True) for each in (timings if rough.source == "found" else [rough])]
    totals = np.zeros((2, len(timings)))
    for title in titles:
        shares = {(share := each.share(title)).tobytes(): share for each in timings}
        found = _linearised(title, others).evidence(np.array(list(shares.values())))
        places = [list(shares).index(each.share(title).tobytes()) for each in timings]
        totals += found.precision[places], found.shift[places]
    # Suppliers mostly start on a Monday, so another day has to fit clearly better.
    odd_day = [each.source == "found" and each.start.weekday() > 0 for each in timings]
    fit = totals[1] ** 2 / (totals[0] + 1) - 5 * np.array(odd_day)
    return timings[int(np.round(fit, 6).argmax())]


def _measurable(declared: Break) -> Break:
    if declared.error > MOST_ERROR:
        raise InputError(
            f"The break of {declared.start} cannot be measured: too few issues have readings both before and after it. "
            f'Check its date, or give its size too, as "{declared.start}=1.2" for readings 20% higher.'
        )
    return declared
