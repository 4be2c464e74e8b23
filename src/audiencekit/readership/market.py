"""All the titles of a run: who publishes them, which compete, and which of them one view shows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.readership.analyses.sets import competitive_sets, require_rivals
from audiencekit.readership.discretion import discreet
from audiencekit.readership.frames import gather, shared_errors
from audiencekit.readership.inputs.memberships import Members, read_members
from audiencekit.readership.labels import ISSUE, known_title
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key


@dataclass(frozen=True)
class Market:
    shown: list[str]
    hidden: list[str]  # with their former names
    estimated: Collection[str]
    former: Mapping[str, str]
    publishers: Members
    competition: pl.DataFrame

    @classmethod
    def read(
        cls,
        issues: pl.DataFrame,
        estimates: Sequence[TitleEstimate],
        titles: Sequence[str],
        former: Mapping[str, str],
        sets: TableLike | Members | None,
        publishers: TableLike | Members | None,
    ) -> tuple["Market", Record]:
        rivals, record = read_members(sets, "set", titles, former)
        owners, owners_record = read_members(publishers, "publisher", titles, former)
        require_rivals(rivals)
        competition, competing = (
            pl.DataFrame(schema={"set": pl.String, "title": pl.String}),
            set().union(*rivals.values()),
        )
        if rivals:
            parts = gather(
                [each for each in estimates if each.title.name in competing], shared_errors, "Fitting titles"
            )
            rows = issues.join(parts, on=ISSUE, how="left", nulls_equal=True)
            competition = competitive_sets(rows.with_columns(pl.col("shared").fill_null(1)), rivals)
        if owners and (unowned := sorted({*titles}.difference(*owners.values()))):
            record += Record(warnings=(f"No publisher's view has these titles: {listed(unowned)}.",))
        return cls(list(titles), [], set(issues["title"].unique()), former, owners, competition), record + owners_record

    def publisher_names(self) -> list[str]:
        if not self.publishers:
            raise InputError("No publishers are known. Give the publishers option: a table of title and publisher.")
        return [name for name, own in self.publishers.items() if {*own} & {*self.shown} & {*self.estimated}]

    def of(self, titles: str | Sequence[str], publisher: str | None) -> "Market":
        names = [titles] if isinstance(titles, str) else titles
        chosen = {
            self.former.get(name := known_title("titles", each, [*self.shown, *self.former]), name) for each in names
        }
        if publisher is not None:
            known = {level_key(name): name for name in self.publisher_names()}
            if level_key(str(publisher)) not in known:
                hint = near_match(str(publisher), known.values())
                raise InputError(f'There is no publisher "{publisher}".{hint} Use one of: {listed(known.values())}.')
            chosen.update(self.publishers[known[level_key(str(publisher))]])
        shown = [title for title in self.shown if title in chosen]
        if not {*shown} & {*self.estimated}:
            raise InputError(f"{listed(shown)} has no estimate." if shown else "Name the titles, or a publisher.")
        others = [*self.shown, *self.hidden, *self.former]
        hidden = sorted({title for title in others if self.former.get(title, title) not in shown})
        competition = self.competition.filter(pl.col("title").is_in(shown).any().over("set"))
        return replace(self, shown=shown, hidden=hidden, competition=competition)

    def discreet(self, record: Record) -> Record:
        return discreet(
            record, [*self.shown, *(old for old, new in self.former.items() if new in self.shown)], self.hidden
        )
