"""Which parts of some norms hold for a campaign, and the priors that they give it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from audiencekit.display.styles import counted
from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.bayes.priors import ReachPriors
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.norms import quantities
from audiencekit.reach.norms.pools import FEWEST_IN_CATEGORY, Pool, Pools
from audiencekit.reach.norms.quantities import Quantity, fingerprint
from audiencekit.record import Record
from audiencekit.stats.joint.experience import Experience
from audiencekit.tables import level_key

# A population is taken to be the norms' own while this much of it is in their levels, and it has this many of them.
LEAST_PEOPLE, LEAST_LEVELS = 0.95, 0.8


@dataclass(frozen=True)
class Match:
    pools: Pools
    campaign: Campaign
    category: str | None

    def pool(self, quantity: Quantity, source: int | None = None) -> Pool | None:
        """Without the campaign itself, whose data would otherwise count twice."""
        mark = fingerprint(self.campaign.data, quantity, source)
        return self.pools.pool(quantity, self.category, self._itself, mark)

    def require_media(self) -> None:
        media, theirs = self.campaign.data.media, self.pools.history.media
        biases = (quantity for _, quantity in self._biases())
        if set(media) != set(theirs) and not self.pools.evidence.keys() & {*biases, *quantities.figures(media)}:
            raise InputError(
                f"The norms are for the media {listed(theirs)}, and say nothing of {listed(media)} from these sources. "
                "Give the media the same names, or use other norms."
            )

    def priors(self) -> tuple[ReachPriors, Record]:
        data, history = self.campaign.data, self.pools.history
        levels, warnings = self._levels()
        biases = {(place, quantity.media[0]): self.pool(quantity, place) for place, quantity in self._biases()}
        # A pair's dependence is with the other media held fixed, so it changes with them.
        pairs = combinations(data.media, 2) if set(data.media) == set(history.media) else ()
        dependences = {frozenset(pair): self.pool(quantities.dependence(pair)) for pair in pairs}
        if set(data.media) != set(history.media):
            warnings.append(
                f"The norms are for the media {listed(history.media)}, so they say nothing of how "
                f"{listed(data.media)} depend on each other."
            )
        for place, source in enumerate(data.sources):
            if lacking := [medium for medium in source.media if not biases.get((place, medium))]:
                warnings.append(
                    f"The norms say nothing of the bias of {source.name} in {listed(lacking)}. "
                    f"Their sources are: {listed(history.sources) or 'none'}."
                )
            if len(lacking) < len(source.media) and self._sources[place] != source.name:
                warnings.append(
                    f"{source.name} is taken to come from the same supplier as the norms' {self._sources[place]}, "
                    "since it measures the same media. If it does not, leave the norms out."
                )

        # A site of heavy users both draws volunteers and overlaps with TV. With x and y so related, the variance of
        # ax + by is at most what it would be if they were independent and each had the covariance added to its own.
        added: dict[object, float] = defaultdict(float)
        for (key, bias), (pair, dependence) in product(biases.items(), dependences.items()):
            if bias and dependence and key[1] in pair:
                covariance = bias.covariance(dependence)
                added |= {each: max(added[each], covariance) for each in (key, pair)}

        def experience(key: object, pool: Pool) -> Experience:
            patterns = {
                place: pool.patterns[name].reordered(order) for place, name, order in levels if name in pool.patterns
            }
            return Experience(pool.constant, pool.correlation, patterns, added[key])

        priors = ReachPriors(
            {key: experience(key, pool) for key, pool in biases.items() if pool},
            {key: experience(key, pool) for key, pool in dependences.items() if pool},
        )
        used = [pool for pool in (*biases.values(), *dependences.values()) if pool]
        return priors, Record(warnings=tuple(warnings)) + self._use(used)

    def _use(self, used: Sequence[Pool]) -> Record:
        if not used:
            return Record(warnings=("The norms have too few other campaigns like this to inform its estimate.",))
        most = max(used, key=len)
        among = f' in the category "{most.category}"' if most.category else ""
        note = f"The norms of {counted(len(most), 'past campaign')}{among} informed the estimate."
        if self._itself:
            note += " They hold this campaign too, which was left out of them so as not to count twice."
        record, categories = Record(adjustments=(note,)), self.pools.categories
        if self.category and categories and level_key(self.category) not in categories:
            hint = near_match(self.category, categories.values())
            return record + Record(warnings=(f'The norms have no category "{self.category}", so all were used.{hint}',))
        if self.category and not most.category:
            note = f'Fewer than {FEWEST_IN_CATEGORY} of them are in the category "{self.category}", so all were used.'
            return replace(record, adjustments=(f"{record.adjustments[0]} {note}",))
        return record

    @cached_property
    def _itself(self) -> frozenset[int]:
        data = self.campaign.data
        pairs = map(quantities.dependence, combinations(data.media, 2))
        return self.pools.same_campaigns(self.campaign.name, {pair: fingerprint(data, pair) for pair in pairs})

    def _biases(self) -> Iterator[tuple[int, Quantity]]:
        for place, name in self._sources.items():
            yield from ((place, quantities.bias(name, medium)) for medium in self.campaign.data.sources[place].media)

    @cached_property
    def _sources(self) -> dict[int, str]:
        """The norms' name for each source. Files are renamed with each delivery, so its media may have to tell."""
        ours = [(source.name, set(source.media)) for source in self.campaign.data.sources]
        theirs = {name: set(media) for name, media in self.pools.history.sources.items()}
        names = [name for name, _ in ours]
        found = {
            place: name
            for place, (name, media) in enumerate(ours)
            if media & theirs.get(name, set()) and names.count(name) == 1
        }
        for place, (_, media) in enumerate(ours):
            alike = [name for name, own in theirs.items() if own == media]
            if place not in found and len(alike) == [own for _, own in ours].count(media) == 1:
                found |= {} if alike[0] in found.values() else {place: alike[0]}
        return found

    def _levels(self) -> tuple[list[tuple[int, str, list[int]]], list[str]]:
        """For each demographic whose levels match: its place, the norms' name for it, and its levels' places there."""
        cells, theirs = self.campaign.data.cells, self.pools.history.demographics
        names, ours = {level_key(name): name for name in theirs}, [each.name for each in cells.demographics]
        if set(map(level_key, ours)) != set(names):
            raise InputError(
                f"The norms were made with the demographics {listed(theirs)}, and this run has {listed(ours)}. "
                "Bias and dependence are measured among people alike in those. Use the same, or make the norms again."
            )
        matched, warnings = [], []
        for place, each in enumerate(cells.demographics):
            name = names[level_key(each.name)]
            order = _places(each.levels, theirs[name])
            if len(order) == len(each.levels) == len(theirs[name]):
                matched.append((place, name, list(order.values())))
                continue
            only_here = [level for code, level in enumerate(each.levels) if code not in order]
            only_there = [level for code, level in enumerate(theirs[name]) if code not in order.values()]
            differ = (
                f"The levels of {each.name} differ from the norms' (only here: {listed(only_here) or 'none'}; "
                f"only there: {listed(only_there) or 'none'})"
            )
            covered = np.average(np.isin(cells.codes[:, place], list(order)), weights=cells.population)
            if covered < LEAST_PEOPLE or len(order) < LEAST_LEVELS * len(theirs[name]):
                raise InputError(f"{differ}. Use the same levels, or make the norms again.")
            warnings.append(f"{differ}, so their patterns by {each.name} were not used.")
        return matched, warnings


def _places(ours: Sequence[str], theirs: Sequence[str]) -> Mapping[int, int]:
    if list(ours) == list(theirs):
        return {code: code for code in range(len(ours))}
    places = {level_key(level): code for code, level in enumerate(theirs)}
    return {code: places[key] for code, key in enumerate(map(level_key, ours)) if key in places}
