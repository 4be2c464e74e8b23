"""audiencekit issues, with codebook, readings and survey-size"""

import re
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from audiencekit.cli.look import LookOptions
from audiencekit.cli.numbers import typed_number
from audiencekit.cli.options import Output, Reading, Seed, deliver, names, share
from audiencekit.errors import InputError, listed
from audiencekit.readership.present.tables import TABLES

if TYPE_CHECKING:
    from audiencekit.readership.result import IssueAudiences
    from audiencekit.readership.waves.reduction import Waves
    from audiencekit.tables import Source

    TableName = str
else:
    TableName = Literal[tuple(TABLES)]


PUBLISHER = "{publisher}"


@Parameter(name="*", group="Waves")
@dataclass(frozen=True, kw_only=True)
class WaveOptions:
    codebook: Path | None = None
    """For waves with one row for each respondent: each screen's and cover's column, title and issue_date."""
    by: list[str] | None = None
    """The demographics to break down by, such as gender,age. To cross them, write gender+age."""
    weight: str | None = None
    """The column of weights (default: weight). "none" counts everyone equally."""

    def of(self, source: "Source", reading: Reading) -> "Waves":
        from audiencekit.readership.waves.reduction import Waves

        weight = None if self.weight == "none" else self.weight or Waves.weight
        return Waves(source, [name.split("+") for name in names(self.by)], weight, reading.source(self.codebook))


@Parameter(name="*", group="Readings")
@dataclass(frozen=True, kw_only=True)
class SurveyOptions:
    sample_size: float | None = None
    """The effective sample size of readings that have none of their own."""
    waves: bool = False
    """The readings are single respondents' answers. --codebook implies it."""
    target: list[str] | None = None
    """With waves, a custom group: "women 18-34: gender=female, age=18-34". Repeat it for several."""
    population: float | None = None
    """With waves, the people that the currency covers, for net reach. By default the data imply it."""
    attributes: Path | None = None
    """Issues' attributes (title, issue_date, and columns such as topic), for the table drivers."""
    sharpen: bool = False
    """Let the attributes inform the estimates and forecasts too."""

    def readings(self, source: "Source", waves: WaveOptions, reading: Reading) -> "Source | Waves":
        if self.waves or waves.codebook:
            return waves.of(source, reading)
        if waves.by or waves.weight:
            raise InputError("--by and --weight apply only with --waves. Readings bring their own breakdowns.")
        return source


@Parameter(name="*", group="Titles")
@dataclass(frozen=True, kw_only=True)
class TitleOptions:
    stored: bool = False
    """READINGS is a stored release, to be shown as it is."""
    sets: Path | None = None
    """Competitive sets (set, title), for the table competitive-sets."""
    publishers: Path | None = None
    """Each title's publisher (title, publisher). With {publisher} in --output, each gets a file of its own."""
    publisher: str | None = None
    """Show only this publisher's titles."""
    only: list[str] | None = None
    """Show only this title. Repeat it for several."""

    def views(self, result: "IssueAudiences", output: Path | None) -> "dict[Path | None, IssueAudiences]":
        if self.only or self.publisher:
            result = result.only(self.only or (), publisher=self.publisher)
        if output is None or PUBLISHER not in output.name:
            return {output: result}
        views = result.by_publisher()
        files = {name: output.name.replace(PUBLISHER, re.sub(r"[^\w&' -]+", "_", name)) for name in views}
        if len({file.casefold() for file in files.values()}) < len(files):
            raise InputError(f"Two publishers would share one file name. Make their names differ: {listed(files)}.")
        return {output.with_name(files[name]): view for name, view in views.items()}


@Parameter(name="*", group="Estimate")
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    method: Literal["bayes", "mri", "raw"] = "bayes"
    """A variance-components model, the paper's rule, or no shrinkage."""
    weighting: Literal["indexed", "simple", "time-compensated"] = "indexed"
    """How the weeks since publication count in an index."""
    curve: Path | None = None
    """Your accumulation curve (week, share), for time-compensated weighting or a schedule by week."""
    breaks: list[str] | None = None
    """The first day of a new panel supplier, as 2026-03-02, or as 2026-03-02=1.2 if its effect is known."""
    find_breaks: Annotated[bool, Parameter(negative="--no-find-breaks")] = True
    """Search for changes of supplier and freak weeks that were not declared."""

    def declared(self) -> "dict[date | str, float | None]":
        parts = (text.partition("=") for text in self.breaks or ())
        return {day: typed_number("--breaks", size) if size else None for day, _, size in parts}


@Parameter(name="*", group="Release")
@dataclass(frozen=True, kw_only=True)
class ReleaseOptions:
    final_week: list[str] | None = None
    """The week after which an issue is final, as 8 or "Title=16". Repeat it for several titles."""
    base: list[str] | None = None
    """The period whose final issues average to the currency, as 2025-01-01,2025-06-30."""
    previous: Path | None = None
    """Last week's output. Its final figures carry forward unchanged."""
    restate: bool = False
    """Refit the final figures of --previous too."""
    restate_only: list[str] | None = None
    """Refit just one title's final figures, or one issue's as "Title=2025-06-02". Repeat it for several."""
    renamed: list[str] | None = None
    """A title's change of name, as "Old=New". The release remembers it."""
    closed: list[str] | None = None
    """A title whose readings have ended, so that all its issues are final. Repeat it for several."""

    def restated(self) -> bool | list[str | tuple[str, str]]:
        if self.restate and self.restate_only:
            raise InputError("--restate refits every title, and --restate-only just those named. Use one of them.")
        parts = ((text, *text.rpartition("=")[::2]) for text in self.restate_only or ())
        return self.restate or [(title, day) if title else text for text, title, day in parts]

    def new_names(self) -> dict[str, str] | None:
        for text in self.renamed or ():
            if text.count("=") != 1:
                raise InputError(f'--renamed is "{text}". Give the old name and the new one, as "Old=New".')
        return dict(text.split("=") for text in self.renamed) if self.renamed else None

    def final_weeks(self) -> int | dict[str, int] | None:
        weeks = {}
        for text in self.final_week or ():
            title, _, week = text.rpartition("=")
            if not week.strip().isdecimal():
                raise InputError(f'--final-week is "{text}". Give a number of weeks, such as 8 or "Title=16".')
            weeks[title] = int(week)
        if "" in weeks and len(self.final_week or ()) > 1:
            raise InputError('Give --final-week once for all titles, or as "Title=16" for each title.')
        return weeks.get("", weeks or None)


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    table: TableName = "issues"
    """Which table to print or save."""
    schedule: Path | None = None
    """Insertions (title, issue_date, cost) whose delivery is given in place of the table."""
    schedule_by: Literal["insertion", "title", "total", "week", "frequency"] = "insertion"
    """How to sum up the schedule."""
    guarantee: float | None = None
    """The gross audience guaranteed for the whole schedule."""
    up_to: int = 10
    """The most insertions in a schedule's frequency table."""


def issues(
    readings: Annotated[Path, Parameter(help="The share who read each issue, by week since publication.")],
    *,
    currency: Annotated[
        Path | None, Parameter(help="Each title's average-issue audience, in people.", group="Readings")
    ] = None,
    survey: SurveyOptions = SurveyOptions(),
    waves: WaveOptions = WaveOptions(),
    method: MethodOptions = MethodOptions(),
    seed: Seed = 0,
    release: ReleaseOptions = ReleaseOptions(),
    titles: TitleOptions = TitleOptions(),
    view: ViewOptions = ViewOptions(),
    output: Output = None,
    look: LookOptions = LookOptions(),
    reading: Reading = Reading(),
) -> None:
    """The audience of each issue of a magazine."""
    from audiencekit.readership.api import issue_audiences, open_release
    from audiencekit.report.terminal import each_note_once
    from audiencekit.report.view import View

    if view.schedule is None and view.schedule_by != "insertion":
        raise InputError("--schedule-by applies only with --schedule.")
    if view.schedule is not None and view.table != "issues":
        raise InputError("--schedule and --table each choose what to give. Use one at a time.")
    curve, weekly = reading.source(method.curve), view.schedule_by == "week"
    dressed = look.chosen()
    sets, publishers = reading.source(titles.sets), reading.source(titles.publishers)
    if publishers is None and (titles.publisher or PUBLISHER in (output.name if output else "")):
        raise InputError("Say whose each title is with --publishers: a table of title and publisher.")
    if titles.stored:
        fitting = currency, survey, waves, replace(method, curve=None), release
        if fitting != (None, SurveyOptions(), WaveOptions(), MethodOptions(), ReleaseOptions()):
            raise InputError("A --stored release is not refitted. Leave out the options for readings and estimates.")
        result = open_release(reading.source(readings), sets=sets, publishers=publishers)
    else:
        result = issue_audiences(
            survey.readings(reading.source(readings), waves, reading),
            reading.source(currency),
            method=method.method,
            sample_size=survey.sample_size,
            weighting=method.weighting,
            curve=None if weekly and method.weighting != "time-compensated" else curve,
            final_week=release.final_weeks(),
            base=names(release.base) or None,
            previous=reading.source(release.previous),
            restate=release.restated(),
            renamed=release.new_names(),
            closed=release.closed or (),
            breaks=method.declared(),
            find_breaks=method.find_breaks,
            targets=survey.target,
            population=survey.population,
            attributes=reading.source(survey.attributes),
            sharpen=survey.sharpen,
            sets=sets,
            publishers=publishers,
            seed=seed,
        )
    schedule = reading.source(view.schedule)
    if schedule is None:  # which is read later, and may be what an answer is for
        reading.require_used(result.record)
    shown = View(view.table, up_to=view.up_to, schedule=schedule, schedule_by=view.schedule_by)
    shown = replace(shown, guarantee=view.guarantee, curve=curve if weekly else None, look=dressed)
    views = titles.views(result, output)
    if schedule is not None and len(views) > 1:
        for own in views.values():
            own.schedule(schedule)  # so that a faulty row is refused before any publisher's file is written
    with each_note_once() if len(views) > 1 else nullcontext():
        for path, own in views.items():
            deliver(own, path, shown)


def codebook(
    waves: Annotated[Path, Parameter(help="Waves with one row for each respondent: a file, a pattern or a folder.")],
    *,
    titles: Annotated[Path | None, Parameter(help="A table with the titles' names, such as the currency.")] = None,
    output: Annotated[Path, Parameter(help="Where to write it, as .csv, .tsv or .parquet.")],
    reading: Reading = Reading(),
) -> None:
    """Draft the codebook of magazine waves from their variable labels or headings, for you to check."""
    from audiencekit.readership.waves.codebook import draft_codebook
    from audiencekit.tables import write_table

    if output.exists():
        raise InputError(f"{output} exists, and may hold your corrections. Choose another name.")
    write_table(draft := draft_codebook(reading.source(waves), reading.source(titles)), output)
    named, doubts = draft.drop_nulls("title"), draft["note"].count()
    covers = named["issue_date"].count()
    print(f"Found {covers:,} covers and {len(named) - covers:,} screens of: {listed(named['title'].unique().sort())}.")
    print(f"Check {output} before you use it" + (f", above all its {doubts:,} rows with a note." if doubts else "."))


def readings(
    waves: Annotated[Path, Parameter(help="Single respondents' answers: a file, a pattern or a folder.")],
    *,
    earlier: Annotated[Path | None, Parameter(help="The readings that this wrote for the weeks before.")] = None,
    options: WaveOptions = WaveOptions(),
    output: Output = None,
    reading: Reading = Reading(),
) -> None:
    """Reduce magazine waves to readings, and add them to the earlier weeks'."""
    result = options.of(reading.source(waves), reading).readings(reading.source(earlier))
    reading.require_used(result.record)
    deliver(result, output)


def survey_size(
    *,
    reach: Annotated[str, Parameter(name="--share", help="Who reads an average issue, as 0.005 or 0.5%.")],
    relative_error: Annotated[str | None, Parameter(help="The wanted standard error, as 10% of the audience.")] = None,
    sample_size: Annotated[int | None, Parameter(help="Or the interviews that ask about each issue.")] = None,
    issues_per_year: Annotated[int, Parameter(help="How often the title appears.")] = 52,
    issues_per_interview: Annotated[int, Parameter(help="How many issues one respondent is asked about.")] = 8,
    design_effect: Annotated[float, Parameter(help="How many times weighting enlarges the variance.")] = 1.0,
    output: Output = None,
) -> None:
    """The interviews that measuring single issues needs."""
    from audiencekit.readership.analyses import sizing

    size = sizing.survey_size(
        share("--share", reach) or 0,
        relative_error=share("--relative-error", relative_error),
        sample_size=sample_size,
        issues_per_year=issues_per_year,
        issues_per_interview=issues_per_interview,
        design_effect=design_effect,
    )
    deliver(size, output)
