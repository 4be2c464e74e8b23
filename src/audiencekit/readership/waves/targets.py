"""Custom targets, such as women 18-34. Each is a breakdown of two groups: the target and the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.inputs.currency import Currency
from audiencekit.readership.labels import TOTAL, Group
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Period, Title, within
from audiencekit.readership.waves.respondents import Respondents, group_column
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, unique_rows
from audiencekit.stats.raking import Margin, rake
from audiencekit.tables import level_key, names_everyone
from audiencekit.tables.targets import Conditions, levels_in

REST = "rest"
_FEW_READERS = 0.5  # of an average respondent, added to every cell so that raking can reach its margins


def with_targets(respondents: Respondents, targets: Mapping[str, Conditions]) -> Respondents:
    people = respondents.people
    for name, conditions in targets.items():
        taken = {REST, *(level_key(column.removeprefix(group_column(""))) for column in people.columns[2:])}
        if level_key(name) in taken or names_everyone(name):
            raise InputError(f'"{name}" is kept for a breakdown, a total or the rest. Give the target another name.')
        inside, known = pl.repeat(True, len(people), eager=True), pl.repeat(True, len(people), eager=True)
        for column, values in conditions:
            own = people[group_column(column)]
            levels = own.drop_nulls().unique().sort()
            chosen = np.any([levels_in(column, levels.to_list(), value) for value in values], 0)
            inside, known = inside & own.is_in(levels.filter(chosen).to_list()), known & own.is_not_null()
        if inside.filter(known).n_unique() < 2:
            who = "Everyone" if (inside & known).any() else "Nobody"
            raise InputError(f'{who} in {respondents.source} is in the target "{name}". Change it, or leave it out.')
        group = pl.when(known).then(pl.when(inside).then(pl.lit(name)).otherwise(pl.lit(REST)))
        people = people.with_columns(group.alias(group_column(name)))
    return replace(respondents, people=people, breakdowns=(*respondents.breakdowns, *targets), targets=tuple(targets))


@dataclass(frozen=True)
class Ties:
    """Gives a currency the audiences of the targets that it has no rows for."""

    respondents: Respondents

    @cached_property
    def _groups(self) -> dict[str, tuple[list[str | None], IntArray]]:
        return {name: self.respondents.groups(name) for name in self.respondents.breakdowns}

    def tied(self, currency: Currency, title: Title, period: Period | None, released: Released | None) -> Currency:
        """A target keeps its released audience for as long as the title keeps its currency."""
        targets = [name for name in self.respondents.targets if Group(name, name) not in currency.audiences]
        targets = [name for name in targets if any(group.breakdown == name for group in title.groups)]
        if not targets or TOTAL not in currency.audiences or title.name not in self.respondents.titles:
            return currency
        total, held = currency.audiences[TOTAL], released.currency if released else None
        same = held and held.period == period and np.isclose(held.audiences.get(TOTAL, 0), total, rtol=1e-4)
        answers = self.respondents.answers(title.name)
        dates = answers.issues.astype("datetime64[D]")
        span = period or (released and (released.start, released.end))
        base = within(dates, span) if span else np.isin(dates, title.dates[title.final])
        counted = answers.read & (base[answers.issue] if base[answers.issue].any() else True)
        readers = np.bincount(answers.person[counted], minlength=len(answers.screens)) * self.respondents.weights

        stated = {
            name: [currency.audiences[Group(name, group)] for group in groups]
            for name, (groups, _) in self._groups.items()
            if all(Group(name, group) in currency.audiences for group in groups)
        }
        audiences, errors, notes = dict(currency.audiences), {}, []
        for name in targets:
            share, error = self._share(name, readers, stated)
            if held and same and Group(name, name) in held.audiences:
                share = held.audiences[Group(name, name)] / total
            for group, part in ((name, share), (REST, 1 - share)):
                audiences[Group(name, group)], errors[Group(name, group)] = total * part, float(ratio(error, part))
            weighted = f", once those readers are weighted to the currency's {' and '.join(stated)}" if stated else ""
            notes.append(
                f'The currency has no rows for the target "{name}". Its average-issue audience is the title\'s, times '
                f"its share of the base period's readers in the web survey{weighted}."
            )
        return replace(
            currency, audiences=audiences, errors=errors, record=currency.record + Record(adjustments=(*notes,))
        )

    def _share(self, target: str, readers: FloatArray, stated: Mapping[str, list[float]]) -> tuple[float, float]:
        """The target's share of these readers once they are raked to the stated audiences, and its standard error."""
        groups = [self._groups[name] for name in (target, *stated)]
        known = np.all([codes < len(names) for names, codes in groups], 0)
        cells, cell = unique_rows(np.column_stack([codes[known] for _, codes in groups]))
        readers, weights = readers[known], self.respondents.weights[known]
        few = _FEW_READERS * weights.mean() * np.bincount(cell) / len(cell)
        sums, squares = np.bincount(cell, readers) + few, np.bincount(cell, readers**2) + few * weights.mean()
        margins = [
            Margin(codes, np.array(each) / sum(each)) for codes, each in zip(cells.T[1:], stated.values(), strict=True)
        ]
        raked = rake(sums / sums.sum(), margins).weights
        raked /= raked.sum()
        inside = cells[:, 0] == groups[0][0].index(target)
        # What the currency's own groups explain of the target has no sampling error.
        terms = np.column_stack([np.ones(len(cells)), *(np.eye(len(each.total))[each.level] for each in margins)])
        root = np.sqrt(raked)
        left = inside - terms @ np.linalg.lstsq(terms * root[:, None], inside * root)[0]
        return float(raked[inside].sum()), float(np.sqrt((left * raked / sums) ** 2 @ squares))
