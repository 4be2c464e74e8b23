"""What the user asked to have read, checked before any file is opened."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Required, TypedDict

import polars as pl

from audiencekit.errors import InputError, date_range, listed, near_match
from audiencekit.reach.inputs.demographics.labels import has_bands
from audiencekit.reach.inputs.shapes import Logged, Margins, several
from audiencekit.reach.model.outcomes import MOST_MEDIA
from audiencekit.record import Record
from audiencekit.tables import Source, TableLike, level_key, sort_levels
from audiencekit.tables.source import answered
from audiencekit.tables.values.spelling import as_text

MOST_DEMOGRAPHICS = 10
STACKED = "Campaign"  # under this very heading, since among exposures many others look like a log's campaign column

Names = str | Sequence[str]
Ordered = Names | Mapping[str, Sequence[str] | None]
Days = tuple[dt.date | str | None, dt.date | str | None]
Recodes = Mapping[str, Mapping[Any, str | None]]
RoleColumn = str | Literal[False] | None  # named, declined, or found by its heading


class PanelOptions(TypedDict, total=False):
    """The options of every function that reads panels. `incremental_reach` describes them."""

    demographics: Required[Names]
    ordered: Ordered | None
    census: TableLike | Margins | None
    weight: RoleColumn
    household: RoleColumn
    window: Days | None
    bands: Mapping[str, Sequence[str]] | None
    recode: Recodes | None
    census_rows: Mapping[str, object] | None
    unsampled: Mapping[str, Names] | None


@dataclass(frozen=True)
class Media:
    """Each medium's columns, or its values in a log. In a column's name, * stands for any campaign."""

    parts: Mapping[str, tuple[str, ...]]
    borrowed: tuple[str, ...]  # those that a further source may measure
    options: Mapping[str, object]  # as the user gave them
    by_campaign: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)  # if listed one by one

    @classmethod
    def named(cls, media: Names | Mapping[str, Names]) -> "Media":
        """From a list of columns or log values, or from a name for each group of them."""
        groups = media.items() if isinstance(media, Mapping) else [(name, name) for name in several(media)]
        parts = [(without_star(name), tuple(several(own))) for name, own in groups]
        if not 1 <= len(parts) <= MOST_MEDIA:
            raise InputError(f"Give from 1 to {MOST_MEDIA} media, not {len(parts)}. One medium may merge several.")
        if len({level_key(name) for name, _ in parts} - {""}) < len(parts):
            raise InputError(f"The media are {listed(name for name, _ in parts)}. Give each a name of its own.")
        return cls(dict(parts), tuple(dict(parts)), {"media": media})

    def __post_init__(self) -> None:
        for parts in self.by_campaign.values() or [self.parts]:
            owners: dict[str, str] = {}
            for medium, own in parts.items():
                if not own:
                    raise InputError(f'The medium "{medium}" has no column. Name one, or a value of the log.')
                for part in own:
                    if level_key(part) in owners:
                        both = f"{owners[level_key(part)]} and {medium}"
                        raise InputError(f'{both} are both column or log value "{part}". Name each one once.')
                    owners[level_key(part)] = medium

    @property
    def names(self) -> list[str]:
        """Every column, pattern or log value that is named."""
        layouts = self.by_campaign.values() or [self.parts]
        return list(dict.fromkeys(part for parts in layouts for own in parts.values() for part in own))


@dataclass(frozen=True)
class Request:
    media: Media
    campaigns: Sequence[str]  # none for all
    many: bool
    demographics: tuple[str, ...]
    orders: Mapping[str, Sequence[str] | None]  # the ordered demographics, with their levels where the user gave them
    census: TableLike | Margins | None
    roles: Mapping[str, str | None]  # those in use, each with its column if the user named it
    start: dt.date | None
    end: dt.date | None
    bands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    recodes: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)  # by each old label's key
    census_rows: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unsampled: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def checked(
        cls,
        media: Media,
        campaigns: Names | None,
        many: bool,
        /,
        *,
        demographics: Names,
        ordered: Ordered | None = None,
        census: TableLike | Margins | None = None,
        weight: RoleColumn = None,
        household: RoleColumn = None,
        window: Days | None = None,
        bands: Mapping[str, Sequence[str]] | None = None,
        recode: Recodes | None = None,
        census_rows: Mapping[str, object] | None = None,
        unsampled: Mapping[str, Names] | None = None,
    ) -> "Request":
        names = tuple(several(demographics))
        if not 1 <= len(names) <= MOST_DEMOGRAPHICS:
            raise InputError(f"Give from 1 to {MOST_DEMOGRAPHICS} demographics, not {len(names)}.")
        used = [name.casefold() for name in (*names, weight, household) if name]
        if repeated := [name for name in used if used.count(name) > 1]:
            raise InputError(f'The column "{repeated[0]}" is named twice among demographics, weight and household.')
        by_folded = {name.casefold(): name for name in names}
        stated = ordered if isinstance(ordered, Mapping) else dict.fromkeys(several(ordered or ()))
        orders = _by_demographic("ordered", stated, names)
        roles: dict[str, str | None] = {}
        taken = {*by_folded, *map(str.casefold, media.names)}
        for role, column in {
            "weight": weight,
            "household": household,
            "person": None,
            "id": None,
            STACKED: None,
        }.items():
            if role in taken and column:
                raise InputError(f'The column "{role}" is in use beside "{column}", the {role} column. Rename it.')
            if role.casefold() not in taken and column is not False:
                roles[role] = column
        chosen = several(campaigns or ())
        if (census_rows and census is None) or (unsampled and (census is None or isinstance(census, Margins))):
            option = "census_rows (--census-rows)" if census_rows else "unsampled (--unsampled)"
            raise InputError(f"{option} applies only with a census. Leave it out.")
        start, end = date_range("window", window or (None, None))
        return cls(
            *(media, chosen, many, names, orders, census, roles, start, end),
            {name: _bands(name, own) for name, own in _by_demographic("bands", bands, names).items()},
            {name: _recodes(name, own) for name, own in _by_demographic("recode", recode, names).items()},
            {name: _texts(own) for name, own in _mapping("census_rows", census_rows).items()},
            {name: _texts(own) for name, own in _by_demographic("unsampled", unsampled, names).items()},
        )

    @property
    def has_window(self) -> bool:
        return bool(self.start or self.end)

    def in_window(self, dates: pl.Series) -> pl.Series:
        return dates.is_between(self.start or dt.date.min, self.end or dt.date.max)

    def optional(self, *roles: str) -> list[str]:
        """Those of these roles that the user has not declined."""
        return [role for role in roles if role in self.roles]

    @property
    def row_keys(self) -> list[str]:
        """The columns that show whether a table has one row for each person."""
        return self.optional("person", "id", STACKED)

    def panel_source(self, panel: TableLike | Logged) -> Source:
        """The single-source panel or its roster, which must have the columns that the options name."""
        return answered(_people(panel), {role: column for role, column in self.roles.items() if column})

    def further_source(self, source: TableLike | Logged) -> Source:
        """Another source or its roster, which need not have the panel's column of weights."""
        weight = self.roles.get("weight")
        return answered(_people(source), {}, [("weight", weight)] if weight else [])

    @property
    def record(self) -> Record:
        orders = [
            name if levels is None else f"{name} ({' < '.join(map(str, levels))})"
            for name, levels in self.orders.items()
        ]
        return Record.of_options(
            **self.media.options,
            demographics=list(self.demographics),
            ordered=orders or None,
            bands=_stated(self.bands),
            recode=[f"{name}: {old}={new or ''}" for name, own in self.recodes.items() for old, new in own.items()]
            or None,
            census_rows=_stated(self.census_rows),
            unsampled=_stated(self.unsampled),
            start=self.start,
            end=self.end,
            weight_cap=self.census.cap if isinstance(self.census, Margins) else None,
        )


def _mapping(option: str, given: object) -> Mapping[Any, Any]:
    if not isinstance(given := given or {}, Mapping):
        raise InputError(f"{option} is {given!r}. Give a mapping, such as a dict.")
    return given


def _by_demographic(option: str, given: object, names: Sequence[str]) -> dict[str, Any]:
    by_folded, stated = {name.casefold(): name for name in names}, _mapping(option, given)
    if unknown := [str(name) for name in stated if str(name).casefold() not in by_folded]:
        raise InputError(
            f'"{unknown[0]}" is given {"as" if option == "ordered" else "in"} {option} but is not among the '
            f"demographics: {listed(names)}.{near_match(unknown[0], names)}"
        )
    return {by_folded[name.casefold()]: value for name, value in stated.items()}


def _texts(values: Any) -> list[str]:
    return [as_text(value) for value in several(values)]


def _bands(name: str, given: Any) -> list[str]:
    if not has_bands(bands := _texts(given)) or sort_levels(bands) is None:
        raise InputError(
            f"The bands of {name} are {listed(bands)}. Give a list of ranges that do not overlap, such as 18-34, 35-54 "
            "and 55+. To merge levels that are not numbers, use recode."
        )
    return bands


def _recodes(name: str, given: object) -> dict[str, str | None]:
    pairs = _mapping(f"recode for {name}", given).items()
    if any(isinstance(new, list | tuple | set) for _, new in pairs):
        raise InputError(f'Give the recodes of {name} as each old label and its new one, such as {{"F": "female"}}.')
    return {level_key(as_text(old)): as_text(new) or None for old, new in pairs}


def _stated(lists: Mapping[str, Sequence[str]]) -> list[str] | None:
    return [f"{name} ({', '.join(values)})" for name, values in lists.items()] or None


def without_star(pattern: str) -> str:
    return pattern.replace("*", "").strip("_ ") if "*" in pattern else pattern


def with_person(table: TableLike, logged: Logged) -> Source:
    return answered(table, {} if logged.person == "person" else {"person": logged.person})


def _people(panel: TableLike | Logged) -> TableLike:
    return with_person(panel.roster, panel) if isinstance(panel, Logged) else panel
