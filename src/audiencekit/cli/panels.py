"""The options that describe the panels and the census, for the commands that read them."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

from audiencekit.cli.options import Reading, names, share
from audiencekit.errors import InputError

if TYPE_CHECKING:
    from audiencekit.reach.inputs import request
    from audiencekit.reach.inputs.shapes import Log, PanelLike, SourceLike


@Parameter(name="*", group="Panels")
@dataclass(frozen=True, kw_only=True)
class PanelOptions:
    demographics: list[str]
    """Columns such as age,gender."""
    tv: list[str] | None = None
    """The TV exposure column, or its media in a log (default: tv). For many campaigns, a list or a pattern: 'tv_*'."""
    online: list[str] | None = None
    """The online exposure column, or its media in a log (default: online). For many campaigns, as --tv."""
    ordered: list[str] | None = None
    """The demographics whose levels have an order."""
    order: list[str] | None = None
    """An order that cannot be inferred: income=low,middle,high. Use | between levels that hold commas."""
    weight: str | None = None
    """The column of panel weights (default: one called weight). "none" counts everyone equally."""
    household: str | None = None
    """The panel's column of household IDs (default: one called household), or "none"."""
    census: Path | None = None
    """Demographics and population. Without a census or margins, the panel's own mix is used."""
    margins: list[Path] | None = None
    """A census given as one-way and two-way margins. Repeat it for more files."""
    weight_cap: float | None = None
    """When raking to margins, the largest weight as a multiple of the mean."""
    census_rows: list[str] | None = None
    """The rows of the census to use: year=2025, or area=Wales,Scotland. Repeat it for more columns."""
    bands: list[str] | None = None
    """The bands that every file is converted to: age=18-34,35-54,55+. People outside them do not count."""
    recode: list[str] | None = None
    """What labels mean in every file: gender:1=male,2=female,9= (where nothing after = is no answer)."""
    unsampled: list[str] | None = None
    """Levels of the census that the panel lacks by design, whose reach the model is to guess: region=islands."""

    def media(self) -> tuple[str | list[str], str | list[str]]:
        tv, online = names(self.tv) or ["tv"], names(self.online) or ["online"]
        return tv if len(tv) > 1 else tv[0], online if len(online) > 1 else online[0]

    def options(self, reading: Reading, logs: "LogOptions") -> "request.PanelOptions":
        """As the library's functions take them."""
        from audiencekit.reach.inputs.shapes import Margins

        if self.census and self.margins:
            raise InputError("Give either --census or --margins, not both.")
        if self.weight_cap is not None and not self.margins:
            raise InputError("--weight-cap applies only when raking to --margins. Leave it out.")
        margins = self.margins and Margins([reading.source(path) for path in self.margins], cap=self.weight_cap)
        return {
            "demographics": names(self.demographics),
            "ordered": dict.fromkeys(names(self.ordered)) | _lists("--order", self.order, "income=low,middle,high"),
            "census": margins or reading.source(self.census),
            "weight": False if self.weight == "none" else self.weight,
            "household": False if self.household == "none" else self.household,
            "window": (logs.start, logs.end),
            "bands": _lists("--bands", self.bands, "age=18-34,35-54,55+"),
            "recode": _recodes(self.recode),
            "census_rows": _lists("--census-rows", self.census_rows, "year=2025"),
            "unsampled": _lists("--unsampled", self.unsampled, "region=islands"),
        }


@Parameter(name="*", group="Logs and counts")
@dataclass(frozen=True, kw_only=True)
class LogOptions:
    log: list[Path] | None = None
    """The panel's exposure log, which makes PANEL a roster. Repeat it for more. For one medium's: meta=FILE."""
    sessions: Path | None = None
    """The panel's TV viewing (person, channel, start, end), which makes PANEL a roster. It needs --spots."""
    spots: Path | None = None
    """The spot list (campaign, channel, time)."""
    day_starts: str | None = None
    """When a broadcast day begins (default: 06:00)."""
    small_hours: Literal["calendar", "broadcast"] | None = None
    """Which day the date beside a time such as 01:30 is, in sessions or spots that do not write it as 25:30."""
    daily_weights: Path | None = None
    """Who was in tabulation on each day: person, date and optionally weight."""
    online_log: list[Path] | None = None
    """The online panel's exposure log, which makes ONLINE-PANEL a roster."""
    person: str | None = None
    """The ID column of rosters and logs (default: person)."""
    minimum_days: str | None = None
    """Leave out panelists who reported on under this share of the days (default: 50%)."""
    period_days: float | None = None
    """The days in the period (default: the most that anyone reported)."""
    start: dt.date | None = None
    """The first day of the logs to use, as 2026-03-31."""
    end: dt.date | None = None
    """The last day of the logs to use."""
    ignore: list[str] | None = None
    """Media of the logs that are no part of this analysis, such as radio."""
    allow: list[str] | None = None
    """What looks like a fault in a log but is meant: repeats, outsiders, no-rows, similar-names or unwatched."""
    counted: bool = False
    """ONLINE-PANEL is already counted: demographics, people and reached."""
    source_log: list[str] | None = None
    """A further source as a roster and its log: roster.csv=log.csv. Repeat it for more sources or more logs."""
    source_counts: list[str] | None = None
    """A further source of one medium that is already counted: meta=counts.csv. Repeat it for more."""

    def sources(self, panel: Path, paths: list[Path], reading: Reading) -> "tuple[PanelLike, list[SourceLike]]":
        from audiencekit.reach.inputs.shapes import Counted, Logged, Viewing

        rostered = self.log or self.sessions
        for faulty, problem in (
            (
                (self.person or self.ignore or self.allow) and not (rostered or self.online_log or self.source_log),
                "--person, --ignore and --allow apply only with --log, --online-log or --source-log.",
            ),
            (
                (self.minimum_days or self.period_days is not None or self.daily_weights) and not rostered,
                "--minimum-days, --period-days and --daily-weights apply only with --log or --sessions.",
            ),
            (bool(self.sessions) != bool(self.spots), "Give --sessions and --spots together."),
            (
                (self.day_starts or self.small_hours) and not self.sessions,
                "--day-starts and --small-hours apply only with --sessions.",
            ),
            ((self.online_log or self.counted) and not paths, "Give the online panel's file after the panel's."),
            (self.online_log and self.counted, "Give either --online-log or --counted, not both."),
            (
                (self.online_log or self.counted) and len(paths) > 1,
                "With several sources, use --source-log ROSTER=LOG or --source-counts MEDIUM=FILE.",
            ),
        ):
            if faulty:
                raise InputError(problem)

        def logged(roster: Path, logs: list[Path], *viewing: Viewing, **own: Any) -> Logged:
            own |= {"person": self.person or "person", "ignore": names(self.ignore), "allow": names(self.allow)}
            return Logged(reading.source(roster), [*viewing, *(_log(log, reading) for log in logs)], **own)

        logs = {paths[0]: [*self.online_log]} if self.online_log else {}
        for roster, log in _pairs("--source-log", self.source_log, "roster.csv=log.csv"):
            logs.setdefault(Path(roster), []).append(log)
        counts: list[tuple[str | None, Path]] = [(None, paths[0])] if self.counted else []
        counts += _pairs("--source-counts", self.source_counts, "meta=counts.csv")
        shaped = {*logs, *(path for _, path in counts)}
        further: list[SourceLike] = [reading.source(path) for path in paths if path not in shaped]
        further += [logged(*each) for each in logs.items()]
        further += [Counted(reading.source(path), medium=medium) for medium, path in counts]
        if not rostered:
            return reading.source(panel), further
        least = share("--minimum-days", self.minimum_days)
        own = {
            "minimum_days": least,
            "period_days": self.period_days,
            "daily_weights": reading.source(self.daily_weights),
        }
        viewing = []
        if self.sessions and self.spots:
            files = reading.source(self.sessions), reading.source(self.spots)
            viewing = [Viewing(*files, day_starts=self.day_starts or Viewing.day_starts, small_hours=self.small_hours)]
        return logged(panel, self.log or [], *viewing, **own), further

    def panels(self, panel: Path, online_panel: Path | None, reading: Reading) -> "tuple[PanelLike, SourceLike | None]":
        first, further = self.sources(panel, [online_panel] if online_panel else [], reading)
        return first, lone_source(further)


def _log(path: Path, reading: Reading) -> "Log":
    """MEDIUM=FILE, unless there is such a path: folders of Parquet have = in their names."""
    named = re.fullmatch(r"([^=/\\]+)=(.+)", str(path))
    if named is None or any(Path().glob(path.parts[0])):
        return reading.source(path)
    return {named[1].strip(): reading.source(Path(named[2].strip()))}


def lone_source(further: "list[SourceLike]") -> "SourceLike | None":
    if len(further) > 1:
        raise InputError("Several further sources need audiencekit reach with --media, as in --media tv,online.")
    return next(iter(further), None)


def _pairs(option: str, values: list[str] | None, example: str) -> list[tuple[str, Path]]:
    pairs = [value.partition("=")[::2] for value in values or ()]
    if not all(map(all, pairs)):
        raise InputError(f"{option} takes two things with = between them, as in {example}.")
    return [(name.strip(), Path(path.strip())) for name, path in pairs]


def _lists(option: str, values: list[str] | None, example: str) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for text in values or ():
        name, mark, levels = text.partition("=")
        if not mark:
            raise InputError(f'{option} is "{text}". Write a column and its levels, as in {example}.')
        parts = levels.split("|" if "|" in levels else ",")
        lists.setdefault(name.strip(), []).extend(part.strip() for part in parts if part.strip())
    return lists


def _recodes(values: list[str] | None) -> dict[str, dict[str, str]]:
    recodes: dict[str, dict[str, str]] = {}
    for text in values or ():
        name, _, pairs = text.partition(":")
        # A comma starts another pair only if one has ended, since labels can hold commas.
        for pair in (
            pairs.split("|") if "|" in pairs else re.findall(r"((?:[^=]+=[^=]*?)|.+)(?:,(?=[^,=]+=)|$)", pairs) or [""]
        ):
            old, mark, new = pair.rpartition("=")
            if not mark and not (pairs.endswith("|") and not pair):
                raise InputError(
                    f'--recode is "{text}". Write a demographic and its labels, as in gender:F=female,M=male.'
                )
            recodes.setdefault(name.strip(), {}).update({old.strip(): new.strip()} if mark else {})
    return recodes
