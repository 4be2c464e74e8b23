"""The codebook of waves with one row for each respondent: which column is which title's screen or cover."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.labels import refuse_first, refuse_repeats
from audiencekit.record import Record
from audiencekit.stats.arrays import IntArray
from audiencekit.tables import Source, TableLike, each_file, level_key, read_table
from audiencekit.tables.grids import Coding, variable_labels
from audiencekit.tables.roles import header_key
from audiencekit.tables.values.dates import date_readings

_WORD, _DAY = r"[^\W\d_]{3,9}\.?", r"\d{1,2}(?:st|nd|rd|th|\.)?"
_DATES = [
    re.compile(rf"(?<![^\W_])(?=({form})(?![^\W_]))")
    for form in (
        r"\d{4}[-/. ]\d{1,2}[-/. ]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)|20\d{6}",
        rf"{_DAY}[- ]?{_WORD},?[- ]?\d{{4}}|{_WORD} {_DAY},? \d{{4}}|{_DAY}-{_WORD}-\d\d",
        rf"{_WORD}[- ]?\d{{4}}",
    )
]
_SCREEN = re.compile(r"(?i)\bscr(een\w*)?\b|\bfilter\b|\b(past|last) \w+ (months|weeks)\b|\b(past|last) year\b")
_NUMBERING = re.compile(r"^[A-Za-z]{1,3} ?\d[\w.]*( \d+)*[.:)]? +")
_TITLE, _ISSUE = "title", "issue_date"


@dataclass(frozen=True)
class Questions:
    """One file's columns, by title, with each title's screen before its covers."""

    columns: list[str]
    codings: list[Coding]
    days: IntArray  # on which each cover went on sale
    titles: list[tuple[str, int | None, slice]]  # each with the places of its screen and its covers


@dataclass(frozen=True)
class Codebook:
    name: str
    rows: pl.DataFrame
    record: Record

    @classmethod
    def read(cls, source: TableLike) -> "Codebook":
        table = read_table(source, "codebook", ["column", _TITLE, _ISSUE], ["file", "yes", "no", "note"])
        blank = pl.lit(None, pl.String)
        rows = pl.DataFrame([table.text("column", required=True), table.text(_TITLE), table.dates(_ISSUE)])
        rows = rows.with_columns(
            table.text(name) if table.has(name) else blank.alias(name) for name in ("file", "yes", "no")
        )
        refuse_first(table, _TITLE, rows[_TITLE].is_null() & rows[_ISSUE].is_not_null(), "Name the cover's title.")
        if table.has("note"):
            unchecked = table.text("note").str.starts_with("Check:") & rows[_TITLE].is_not_null()
            refuse_first(table, "note", unchecked, "Put the row right, and then clear its note.")
        table.refuse_strays(_TITLE)
        refuse_repeats(table, rows, ["file", "column"])
        if rows[_TITLE].null_count() == len(rows):
            raise InputError(f"{table.name} names no title. Give each screen's and each cover's column its title.")
        _require_screens_with_covers(table.name, rows.drop_nulls(_TITLE))
        keys = {name: header_key(name) for name in rows["column"].unique()}
        return cls(table.name, rows.with_columns(key=pl.col("column").replace(keys)), table.record)

    def questions(self, file: str, name: str, headings: Sequence[str]) -> Questions:
        """Those among these headings. A row for this `file` takes the place of one for any."""
        own = self.rows.filter(pl.col("file").is_null() | (pl.col("file") == file)).sort("file", nulls_last=True)
        loose = pl.col("column")
        if not own["column"].is_in(headings).all():
            keys = {header_key(heading): heading for heading in headings}
            loose = pl.col("key").replace_strict(keys, default=None, return_dtype=pl.String)
        heading = pl.when(pl.col("column").is_in(headings)).then("column").otherwise(loose)
        own = own.with_columns(heading=heading).drop_nulls("heading").unique("heading", keep="first")
        rows = own.drop_nulls(_TITLE).sort(_TITLE, _ISSUE, "heading")
        if rows[_ISSUE].null_count() == len(rows):
            raise InputError(
                f"{self.name} names no cover among the columns of {name}. Add its columns, each with title and "
                'issue_date, and check the names under "file" if the codebook has them.'
            )
        for _, twins in rows.filter(pl.struct(_TITLE, _ISSUE).is_duplicated()).head(2).group_by(_TITLE):
            first, second = twins.rows(named=True)
            what = f"the cover of {first[_ISSUE]}" if first[_ISSUE] else "the screen"
            raise InputError(
                f'{self.name} makes both "{first["heading"]}" and "{second["heading"]}" {what} of "{first[_TITLE]}" in '
                f"{name}. Give each cover its own issue_date, and leave it blank only for the screen."
            )
        spans = rows.with_row_index().group_by(_TITLE, maintain_order=True)
        titles = [
            (title, first if screened else None, slice(first + screened, first + count))
            for title, first, count, screened in spans.agg(
                pl.first("index"), pl.len(), pl.col(_ISSUE).null_count()
            ).rows()
        ]
        codings = {codes: Coding(*map(_codes, codes)) for codes in rows.select("yes", "no").unique().iter_rows()}
        days = rows[_ISSUE].cast(pl.Int64).fill_null(np.iinfo(np.int32).min).to_numpy()
        return Questions(rows["heading"].to_list(), [codings[each] for each in rows["yes", "no"].rows()], days, titles)


def _require_screens_with_covers(source: str, rows: pl.DataFrame) -> None:
    """A screen under another name than its covers would leave out everyone who failed it."""
    screened, covered = ({*rows.filter(pl.col(_ISSUE).is_null() == screen)[_TITLE]} for screen in (True, False))
    if (spare := screened - covered) and (bare := covered - screened):
        raise InputError(
            f'{source} has a screen but no cover of "{min(spare)}", and covers but no screen of "{min(bare)}". If they '
            "are one title, give it one name. If not, leave the title of the screen with no covers blank."
        )


def _codes(text: str | None) -> frozenset[str]:
    keys = (level_key(code) for code in text.split("|")) if text else ()
    return frozenset("" if key == "blank" else key for key in keys)


def draft_codebook(waves: TableLike, titles: TableLike | Sequence[str] | None = None) -> pl.DataFrame:
    """Draft the codebook that `Waves` needs for files with one row for each respondent. Check it before you use it.

    A column is a cover if its variable label, or else its heading, holds a date, and a screen if it names a title
    and no date. A row whose `note` starts with "Check:" must be put right by hand.

    Args:
        waves: One file or several.
        titles: The titles' names, or a table with a `title` column, such as the currency. Without them, a title is
            what is left of a cover's label without its date and the words that the others have too.

    Example:
        >>> ak.draft_codebook("respondents.csv", titles="currency.csv").columns
        ['column', 'title', 'issue_date', 'label', 'note']
    """
    files = each_file(waves)
    labels = [(source.path.name if source.path else "", _labels(source)) for source in files]
    texts = list(dict.fromkeys(text for _, own in labels for text in own.values()))
    dated = _dated(texts, files[0].dates)
    if not dated:
        raise InputError(
            "No label or heading of the waves holds a date, so no cover can be found. Write the codebook by hand: "
            "column, title and issue_date, which is blank for a title's screen."
        )
    if titles is None:
        names = _guessed_titles([rest for rest, _, _ in dated.values()])
    elif isinstance(titles, Sequence) and not isinstance(titles, str):
        names = [str(name) for name in titles]
    else:
        names = read_table(titles, "titles", [_TITLE]).text(_TITLE).drop_nulls().unique().to_list()
    spellings = {_words(name): name for name in sorted(names, key=lambda name: (-len(name), name))}
    named = re.compile(rf"\b({'|'.join(map(re.escape, spellings))})\b" if spellings else "(?!)")

    meanings = {}
    for text in texts:
        rest, day, note = dated.get(text, (text, None, None))
        title = spellings.get(max(named.findall(_words(rest)), key=len, default=""))
        if title or text in dated:
            meanings[text] = title, day if title else None, text, note if title else "No title was found: left out."
    rows = pl.DataFrame(
        [(file, column, *meanings[text]) for file, own in labels for column, text in own.items() if text in meanings],
        {
            "file": pl.String,
            "column": pl.String,
            _TITLE: pl.String,
            _ISSUE: pl.Date,
            "label": pl.String,
            "note": pl.String,
        },
        orient="row",
    )
    return _with_one_screen(rows)


def _labels(source: Source) -> Mapping[str, str]:
    table = read_table(source, "waves", [], others=True)
    return {name: variable_labels(table).get(name, name) for name in table.columns}


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold().replace("&", " and ")
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", spaced)))


def _dated(texts: Sequence[str], order: str | None) -> dict[str, tuple[str, date | None, str | None]]:
    """For each text that holds a date: the rest of it, the date, and any doubt about it."""
    found = {}
    for text in texts:
        plain = text.replace("_", " ")
        matches = ((form, match) for form in _DATES for match in form.finditer(plain))
        for form, match in matches:
            if days := date_readings(match[1]):
                found[text] = f"{plain[: match.start(1)]}\0{plain[match.end(1) :]}", days, form is _DATES[-1]
                break
    proved = {order} if order else {next(iter(days)) for _, days, _ in found.values() if len(days) == 1}
    dated: dict[str, tuple[str, date | None, str | None]] = {}
    for text, (rest, days, month) in found.items():
        readings = sorted({day for name, day in days.items() if name in proved or len(proved) != 1} or days.values())
        note = "Check: the label gives only a month. Give the day that the issue went on sale." if month else None
        dated[text] = rest, readings[0], f"Check: it could also be {readings[1]}." if readings[1:] else note
    return dated


def _guessed_titles(rests: Sequence[str]) -> list[str]:
    """What differs between covers' labels. With one title nothing does, and it is the phrase nearest to the date."""
    rests = sorted({_NUMBERING.sub("", rest) for rest in rests})
    words = [re.findall(r"\0|[^\s\0]+", rest) for rest in rests]
    if len(rests) > 1:
        lead, tail = (_shared([each[::step] for each in words]) for step in (1, -1))
        # A shared word with a capital, as in "The Economist" and "The Week", belongs to the titles.
        while lead > 1 and re.fullmatch(r"[A-Z][a-z]+", words[0][lead - 1]):
            lead -= 1
        while tail and re.fullmatch(r"[A-Z][a-z]+", words[0][-tail]):
            tail -= 1
        rests = [" ".join(each[lead : len(each) - tail]) for each in words]
    titles = Counter[str]()
    for rest in rests:
        before, _, after = re.sub(r"(?i)\b(issue( of| dated)?|cover|dated|on sale)\b", "", rest).partition("\0")
        phrases = [*re.split(r"[?:|\[(]| [-–] ", before)[::-1], *re.split(r"[?:|\])]| [-–] ", after)]
        titles.update([name for phrase in phrases if (name := phrase.strip(' ,.-–"“”()[]'))][:1])
    return list(titles)


def _shared(texts: Sequence[Sequence[str]]) -> int:
    """How many words they all start with."""
    return len(list(takewhile(lambda words: len({*words}) == 1, zip(*texts, strict=False))))


def _with_one_screen(rows: pl.DataFrame) -> pl.DataFrame:
    """Of several undated questions about a title, the screen is the one that reads like one."""
    undated = pl.col(_TITLE).is_not_null() & pl.col(_ISSUE).is_null()
    likely = undated & pl.col("label").str.replace_all("_", " ").str.contains(_SCREEN.pattern)
    other = undated & ~likely & (likely.sum().over("file", _TITLE) == 1)
    rows = rows.with_columns(
        pl.when(~other).then(_TITLE), note=pl.when(other).then(pl.lit("Not the screen: left out.")).otherwise("note")
    )
    doubt = pl.lit("Check: only one column can be this title's screen. Blank the title of the others.")
    rows = rows.with_columns(
        note=pl.when(undated & (undated.sum().over("file", _TITLE) > 1)).then(doubt).otherwise("note")
    )
    varies = pl.col("label").n_unique().over("column") > 1
    rows = rows.with_columns(pl.when(varies).then("file")).unique(maintain_order=True)
    return rows if rows["file"].is_not_null().any() else rows.drop("file")
