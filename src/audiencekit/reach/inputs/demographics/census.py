"""What a panel shows to be wrong with a census, and the adjustment of a panel's weights to a population."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.labels import has_bands, is_age, overlap, spans
from audiencekit.reach.inputs.demographics.levels import Spelt, how_to_band, how_to_recode
from audiencekit.reach.inputs.demographics.published import Census, Rows
from audiencekit.reach.inputs.demographics.scales import Cover, Scale
from audiencekit.reach.inputs.repeats import how_to_choose, parts_of
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.roster import numbered_households
from audiencekit.reach.model.counts import Cells, Counts, Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.raking import Margin, rake
from audiencekit.tables import SMALLEST_PLAIN_POPULATION, Table, band_span, level_key, sort_levels, stray_spellings

# A census that adds up to no more than this holds shares, percentages or parts per thousand.
LARGEST_SHARES_TOTAL = 1010
# In a tiny panel the margins may be unattainable, and raking would then drive some weights to zero.
WIDEST_ADJUSTMENT = 50.0
# A level with no panelist is chance if it should have had so few, and harmless if it is so small a share.
MOST_MISSED_BY_CHANCE, NEGLIGIBLE, MOST_UNOBSERVED = 7, 0.02, 0.45
WIDEST_MISMATCH = 0.06  # of the population, in part of a band that the panel does not cover
CHILDHOOD, OLD_AGE = 15, 75  # ages that run to the second are taken to have no end
# A sparse census may lack cells that hold a panelist or two. Those that hold this many must be few.
CROWD, MOST_IN_MISSING_CELLS = 5, 0.005


@dataclass(frozen=True)
class Observed:
    """The panel, as evidence on a census."""

    spelt: Spelt
    codes: IntArray
    covers: Sequence[Cover]
    weight: FloatArray
    household: IntArray | None

    def should_have(self, share: float) -> bool:
        """Whether, with its weights and households, the panel could not miss this share of people by chance."""
        households = numbered_households(self.household, np.arange(len(self.weight)))
        weight = sum_by(households, self.weight, int(households.max()) + 1)
        expected = share * weight.sum() ** 2 / (weight @ weight)
        return bool(share > MOST_UNOBSERVED or (share > NEGLIGIBLE and expected > MOST_MISSED_BY_CHANCE))


def require_units(table: Table, total: float, column: str = "population") -> None:
    if table.units(column) is None and LARGEST_SHARES_TOTAL < total < SMALLEST_PLAIN_POPULATION:
        table.ask_units(column, f"adds up to {total:,.0f}")


def check_against_panel(census: Census, scales: Sequence[Scale], rows: Rows, panel: Observed, request: Request) -> None:
    """The panel shows which of a census's levels are not groups of their own, and which cells it should have."""
    demographics, codes = [scale.demographic for scale in scales], rows.codes
    for place, (scale, demographic) in enumerate(zip(scales, demographics, strict=True)):
        level, name = codes[:, place], demographic.name
        share = panel.covers[place].share[:-1]
        seen = np.bincount(panel.codes[:, place] + 1, minlength=len(share) + 1)[1:] @ share > 0
        if seen.all() and name not in request.unsampled:
            continue
        share = sum_by(level, rows.people, len(seen)) / rows.people.sum()
        meant = scale.read(request.unsampled.get(name, ()))[0]
        if (meant < 0).any() or seen[meant[meant < len(seen)]].any():
            raise InputError(f"unsampled must name levels of {name} that the census has and no panelist does.")
        unseen, excused = ~seen & (share > 0), np.isin(np.arange(len(seen)), meant)
        # Neighbouring ages that are all missing are one gap.
        run = np.cumsum(seen) if sort_levels(demographic.levels) else np.arange(len(seen))
        for code in np.flatnonzero(unseen).tolist():
            context = unique_rows(np.delete(codes, place, 1))[1]
            problem = _doubt(demographic.levels, seen, code, level, context, rows.people)
            gap = share @ (unseen & ~excused & (run == run[code]))
            if not problem and not excused[code] and panel.should_have(gap):
                label = demographic.levels[code]
                problem = (
                    f"though {gap:.0%} of the census and about {gap * len(panel.codes):,.0f} panelists should. Leave "
                    f"it out with {how_to_choose(name, 'LEVEL,LEVEL')}; merge it with {how_to_recode(name, label)}; or "
                    f'let the model guess its reach with --unsampled "{name}={label}" (unsampled= in Python).'
                )
            if problem:
                entry = rows.origin[np.argmax(level == code)]
                census.refuse(name, int(entry), f"No panelist has that level, {problem}")
    for scale in scales:
        if scale.demographic.name in census.spelt.levels.keys() - request.bands.keys():
            _refuse_other_range(scale, census.spelt.table.name, panel, request)
    if len(unique_rows(codes)[0]) < math.prod(len(demographic.levels) for demographic in demographics):
        whole = (panel.codes >= 0) & (panel.codes < [len(demographic.levels) for demographic in demographics])
        _refuse_missing_cells(census.spelt.table.name, demographics, codes, panel.codes[whole.all(1)])
    require_units(census.spelt.table, census.people.sum(), census.column)


def _refuse_other_range(scale: Scale, census: str, panel: Observed, request: Request) -> None:
    """Bands that are converted must describe the same people: 55-64 does not stand for 55+, either way round."""
    name = scale.demographic.name
    labels = panel.spelt.levels[name][0]
    if {*map(level_key, labels)} <= {*map(level_key, scale.counted)} or not has_bands([*labels, *scale.counted]):
        return
    own, theirs = (each[~np.isnan(each[:, 0])] for each in (spans(labels), spans(scale.counted)))
    if not len(own) or not len(theirs):
        return
    if is_age(name):
        if np.isinf(own.min()) and 0 <= theirs[:, 1].min() <= CHILDHOOD:
            raise InputError(
                f"{census} has children, and the youngest band of {panel.spelt.table.name} does not say where it "
                f"starts. {how_to_band(name)}"
            )
        own, theirs = (np.where(each >= OLD_AGE, np.inf, each) for each in (own, theirs))
        own[:, 0], theirs[:, 0] = own[:, 0].clip(max=OLD_AGE), theirs[:, 0].clip(max=OLD_AGE)
    if np.sum(own[:, 1] - own[:, 0] > 1) <= 2 < len(own) / 4:  # exact values have gaps by chance
        own = np.array([[own.min(), own.max()]])
    edges = np.unique(np.concatenate([own, theirs]).clip(min=max(0, min(own.min(), theirs.min()))))
    if np.isinf(own.min()) or np.isinf(theirs.min()):
        edges = edges[edges >= max(own.min(), theirs.min(), 0)]
    stretches = np.column_stack([edges[:-1], edges[1:]])
    in_panel, in_census = (np.less(*overlap(stretches, each)).sum(1) > 0 for each in (own, theirs))
    share = scale.between(*stretches.T) / scale.people.sum()
    unsampled = np.less(*overlap(stretches, spans(request.unsampled.get(name, ())))).any(1)
    for (low, high), sampled, counted, part in zip(stretches, in_panel | unsampled, in_census, share, strict=True):
        if (sampled and not counted) or (not sampled and part > WIDEST_MISMATCH and panel.should_have(part)):
            has, lacks = (panel.spelt.table.name, census)[:: 1 if sampled else -1]
            stretch = f"{low:g} and over" if np.isinf(high) else f"{low:g} to {high - 1:g}"
            raise InputError(
                f"{has} covers {name} {stretch}, and {lacks} does not. Add what is missing, or say who is to count. "
                + how_to_band(name)
            )


def _refuse_missing_cells(census: str, demographics: Sequence[Demographic], codes: IntArray, whole: IntArray) -> None:
    cells, cell = unique_rows(np.concatenate([codes, whole]))
    missing = np.bincount(cell[len(codes) :], minlength=len(cells))
    missing[cell[: len(codes)]] = 0
    if missing[missing >= min(CROWD, max(2, len(whole) / 100))].sum() > MOST_IN_MISSING_CELLS * len(whole):
        named = zip(demographics, cells[missing.argmax()], strict=True)
        group = " with ".join(f'{demographic.name} "{demographic.levels[code]}"' for demographic, code in named)
        raise InputError(
            f"{census} has no row for {group}, which {missing.max():,} panelists have. "
            "Add the row, with a population of 0 if they are not to count."
        )


def _doubt(
    levels: Sequence[str], sampled: BoolArray, unseen: int, level: IntArray, context: IntArray, people: FloatArray
) -> str | None:
    """Why a level that the panel lacks is not just a rare one."""
    name, seen = levels[unseen], list(compress(levels, sampled))
    for other in seen:
        if (one := band_span(name)) and (two := band_span(other)) and one[0] < two[1] and two[0] < one[1]:
            return f'and it overlaps "{other}", so people would count twice. Keep bands that do not overlap.'
        alike = name in stray_spellings({other: 1, name: 0}) or (context.any() and level_key(other) in level_key(name))
        if alike and not np.isin(context[level == unseen], context[level == levels.index(other)]).any():
            return f'and the same row for "{other}" is missing. Use one spelling.'
    if parts := parts_of(level, context, people, unseen):
        return f"and it is the sum of {listed(levels[part] for part in parts)}. Delete a total's rows."
    return None


def to_population_mix(cells: Cells, counts: Counts, name: str) -> tuple[FloatArray, Record]:
    """A factor for each cell that gives a source the population's margins, and weights that average 1.

    Margins are matched, not cells, since a cell of a few people would get a wild weight.
    """
    weight, people = counts.weight.sum(1), counts.people.sum()
    margins = []
    for demographic, level in zip(cells.demographics, cells.codes.T, strict=True):
        size = len(demographic.levels)
        wanted = sum_by(level, cells.population, size) * (sum_by(level, weight, size) > 0)
        if wanted.any():
            margins.append(Margin(level, wanted * (weight.sum() / wanted.sum())))
    raked = rake(weight, margins, tolerance=1e-4, rounds=25).weights
    factor = ratio(raked, weight, empty=1.0).clip(1 / WIDEST_ADJUSTMENT, WIDEST_ADJUSTMENT)
    scaled = factor * (people / (factor @ weight))
    if np.ptp(factor) < 0.005:
        return scaled, Record()
    note = (
        f"Weights in {name} were adjusted to the population's margins by factors from {factor.min():.2f} to "
        f"{factor.max():.2f}. The design effect is then {scaled**2 @ counts.weight_squared.sum(1) / people:.2f}."
    )
    return scaled, Record(adjustments=(note,))
