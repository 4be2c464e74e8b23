"""A column of text or labelled codes as numbers, exposures or dates."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache, partial
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.tables.column import Distinct
from audiencekit.tables.source import settle_with
from audiencekit.tables.values.answers import is_unanswered, yes_or_no
from audiencekit.tables.values.clocks import in_one_zone, spelt_out
from audiencekit.tables.values.conventions import Conventions
from audiencekit.tables.values.dates import ORDERS, could_be_year_first, date_readings
from audiencekit.tables.values.numbers import EITHER_MARK, SPACES, is_blank, marks_shown, number_expression, readings
from audiencekit.tables.values.spelling import NO_NUMBER, as_text

NOT_AN_EXPOSURE = "Give yes or no, true or false, or a whole count from 0, and leave it blank if it was not measured."


def labelled_numbers(labels: Mapping[Any, str]) -> dict[float, float | None]:
    """The codes that do not stand for themselves: one labelled "Refused" is no number, and "250" is 250."""
    return {
        float(code): None if is_unanswered(label) else float(label)
        for code, label in labels.items()
        if not isinstance(code, str) and (is_unanswered(label) or label.strip().isdecimal())
    }


def labelled_exposure(code: Any, labels: Mapping[Any, str]) -> Any:
    """A code's meaning as an exposure. Where its label leaves that in doubt, the label, which will be refused."""
    if code not in labels:
        # Beside 1 = Yes and 2 = No, an unlabelled 9 is not nine exposures.
        coded = any(yes_or_no(label) == 0 and other != 0 for other, label in labels.items())
        return "unlabelled" if coded and not isinstance(code, str) else code
    label = labels[code]
    if is_unanswered(label):
        return None
    if (answer := yes_or_no(label)) is not None:
        return answer
    answered = {other for other, text in labels.items() if not is_unanswered(text)}
    is_count = code == 0 or answered <= {0, 1} or as_text(code) in re.findall("[0-9]+", label)
    return code if is_count else label if label.isdecimal() else f"label {label}"


def ambiguous_number(text: str) -> str:
    point, comma = (readings(text.strip().removesuffix("%"))[mark] for mark in ("point", "comma"))
    return f"It could be {point:g} or {comma:g}. {settle_with('decimal', 'point', 'comma')}"


def _plain_numbers(stored: pl.Series, stated: str | None) -> pl.Series | None:
    """Most columns are digits and points, and one value that is not like 1.234 proves what the points are."""
    found = stored.cast(pl.Float64, strict=False)
    if stated == "comma" or found.null_count() > stored.null_count():
        return None
    pointed = stored.filter(stored.str.contains(".", literal=True))
    return found.fill_nan(None) if pointed.is_empty() or "point" in marks_shown(pointed.head(100)) else None


def decimal_mark(text: pl.Series, conventions: Conventions) -> tuple[str | None, pl.Series]:
    """The mark for a column of trimmed text, if anything settles it, and which of its rows need one."""
    doubtful = text.str.contains(EITHER_MARK)
    return conventions.decimal_mark(text, str(text.filter(doubtful).min())), doubtful


def _without_currency_sign(text: pl.Series, refuse_first: Callable[[pl.Series, str], None]) -> pl.Series:
    signs = text.str.extract(r"(\p{Sc})")
    if (first := signs.drop_nulls().first()) is None:
        return text
    refuse_first(signs != first, f"Other amounts in the column are in {first!s}. Give them all in one currency.")
    return text.str.replace(r"^\p{Sc}\s*|\s*\p{Sc}$", "")


def read_numbers(
    stored: pl.Series, percentages: bool, conventions: Conventions, refuse_first: Callable[[pl.Series, str], None]
) -> pl.Series:
    """Numbers in any spelling. Weights may all differ, so this works on the whole column and not value by value."""
    stored, stated = stored.cast(pl.String), conventions.source.decimal
    if (plain := _plain_numbers(stored, stated)) is not None:
        return plain
    text = stored.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_chars(SPACES).alias("text")
    text = _without_currency_sign(text, refuse_first)
    marked = text.str.ends_with("%")
    if percentages:
        text = text.str.strip_suffix("%").str.strip_chars(SPACES)
    frame, digits = nw.from_native(text.to_frame(), eager_only=True), nw.col("text")
    mark, doubtful = decimal_mark(text, conventions)
    if not mark and doubtful.any():
        refuse_first(doubtful, ambiguous_number(text.filter(doubtful)[0]))
    found = frame.select(number_expression(digits, mark, stated=bool(stated))).to_polars().to_series()
    unread = found.is_null() & ~text.str.to_lowercase().is_in(sorted(NO_NUMBER))
    if unread.any():
        other_mark = stated and readings(str(text.filter(unread).first()))
        refuse_first(
            unread,
            f"It is not a number with a decimal {stated}. Correct it, or change the decimal option."
            if other_mark
            else "It is not a number. Give digits alone, or leave it blank.",
        )
    if marked.sum() > found.count() / 2:
        # Beside 1.2%, a bare 0.8 is likelier to be 0.8% than 80%.
        bare = ~marked & (found <= 1) & (found * 10 > found.filter(marked).median())
        refuse_first(bare, "Most of the column is in percentages. Write this one with % too.")
    return found.zip_with(~marked, found / 100) if marked.any() else found


def read_exposures(column: Distinct, conventions: Conventions) -> list[float | None]:
    meant = [labelled_exposure(code, column.labels) for code in column.values] if column.labels else column.values
    exposures: list[float | None] = []
    problems = {}
    settled = cache(partial(conventions.decimal_mark, pl.Series([str(value).strip() for value in meant])))
    for place, value in enumerate(meant):
        if value is None or isinstance(value, int | float):
            exposures.append(None if value is None or math.isnan(value) else float(value))
            continue
        text = str(value)
        found = readings(text)
        if len(set(found.values())) > 1:
            if mark := settled("," if "," in text else "."):
                found = {mark: found[mark]}
            else:
                problems[place] = ambiguous_number(text)
        exposures.append(next(iter(found.values())) if found else yes_or_no(text))
        if exposures[-1] is None and not is_blank(text):
            problems[place] = NOT_AN_EXPOSURE
    column.refuse(problems)
    return exposures


def read_dates(column: Distinct, conventions: Conventions) -> list[date | None]:
    stated = conventions.source.dates
    texts = [spelt_out(as_text(column.labels.get(value, value))) for value in column.values]
    found = [date_readings(text, conventions.origin.day_zero) for text in texts]
    problem = "It is not a date. Write dates like 2024-01-31."
    column.refuse({place: problem for place, text in enumerate(texts) if not found[place] and not is_blank(text)})
    if stated is None:
        problem = f"The year could come first or last. Write it in full. If it is last: {settle_with('dates', *ORDERS)}"
        short = [place for place, text in enumerate(texts) if re.fullmatch(r"\d\d-\d\d-\d\d", text)]
        if all(could_be_year_first(texts[place]) for place in short):
            column.refuse(dict.fromkeys(short, problem))
    proven = {order for each in found if len(each) == 1 for order in each}
    if len(proven) > 1 or (stated and proven - {stated}):
        expected = stated or "day-first"
        other = "as the dates option says" if stated else "like other dates in the column"
        problem = f"It is not {expected}, {other}. Write every date the same way, such as 2024-01-31."
        column.refuse({place: problem for place, each in enumerate(found) if each and expected not in each})
    doubtful = {place: each for place, each in enumerate(found) if len(set(each.values())) > 1}
    if proven and not doubtful:
        _refuse_half_converted(column, texts, found)
    orders = {stated} if stated else proven or (conventions.date_orders() if doubtful else set())
    if len(orders) != 1:
        column.refuse({place: _ambiguous_date(each) for place, each in doubtful.items()})
    order = min(orders, default=ORDERS[0])
    return in_one_zone([each.get(order) for each in found], texts, conventions.source.time_zone)


def _refuse_half_converted(column: Distinct, texts: list[str], found: list[dict[str, date]]) -> None:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    days = {
        place: each[ORDERS[0]] for place, each in enumerate(found) if each and re.match(r"\d{4}-\d\d-", texts[place])
    }
    if all(day.day <= 12 for day in days.values()):
        problem = (
            "A spreadsheet may have swapped its day and month, since the column's dates after the 12th were left as "
            "text. Import the column again as text, or write every date like 2024-01-31."
        )
        column.refuse({place: problem for place, day in days.items() if day.day != day.month})


def _ambiguous_date(found: Mapping[str, date]) -> str:
    first, second = (f"{found[order].day} {found[order]:%B %Y}" for order in ORDERS)
    return f"It could be {first} or {second}. {settle_with('dates', *ORDERS)}"
