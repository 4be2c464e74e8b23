"""A column of text or labelled codes as numbers, exposures or dates."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.tables.answers import is_unanswered, yes_or_no
from audiencekit.tables.column import Distinct
from audiencekit.tables.dates import ORDERS, could_be_year_first, date_readings
from audiencekit.tables.numbers import SPACES, either_mark, is_blank, number_expression, readings
from audiencekit.tables.source import settle_with
from audiencekit.tables.spelling import NO_NUMBER, as_text

NOT_AN_EXPOSURE = "Give yes or no, true or false, or a whole count from 0, and leave it blank if it was not measured."


def labelled_number(code: Any, labels: Mapping[Any, str]) -> Any:
    """A code labelled "Refused" is no number, and one labelled "250" is that number."""
    label = labels.get(code, "").strip()
    return None if is_unanswered(label) else float(label) if re.fullmatch("[0-9]+", label) else code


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
    return code if is_count else labelled_number(code, labels) if label.isdigit() else f"label {label}"


def ambiguous_number(text: str) -> str:
    point, comma = (readings(text.strip().removesuffix("%"))[mark] for mark in ("point", "comma"))
    return f"It could be {point:g} or {comma:g}. {settle_with('decimal', 'point', 'comma')}"


def read_numbers(
    stored: pl.Series,
    percentages: bool,
    stated: str | None,
    settle: Callable[[str], str | None],
    refuse_first: Callable[[pl.Series, str], None],
) -> pl.Series:
    """Numbers in any spelling. Weights may all differ, so this works on the whole column and not value by value."""
    text = stored.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_chars(SPACES).alias("text")
    marked = text.str.ends_with("%")
    if percentages:
        text = text.str.strip_suffix("%").str.strip_chars(SPACES)
    frame, digits = nw.from_native(text.to_frame(), eager_only=True), nw.col("text")
    doubtful = frame.select(either_mark(digits)).to_polars().to_series()
    example = text.filter(doubtful).first()
    mark = stated or (settle(str(example)) if example else None)
    if example and not mark:
        refuse_first(doubtful, ambiguous_number(str(example)))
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
    return found.zip_with(~marked, found / 100) if marked.any() else found


def read_exposures(column: Distinct, stated: str | None, settle: Callable[[str], str | None]) -> list[float | None]:
    exposures: list[float | None] = []
    problems = {}
    for place, code in enumerate(column.values):
        value = labelled_exposure(code, column.labels) if column.labels else code
        if isinstance(value, str):
            found = readings(value)
            if len(set(found.values())) > 1 and not (mark := stated or settle(value)):
                problems[place] = ambiguous_number(value)
            elif len(set(found.values())) > 1:
                found = {mark: found[mark]} if mark else {}
            number = next(iter(found.values())) if found else yes_or_no(value)
            if number is None and not is_blank(value):
                problems[place] = NOT_AN_EXPOSURE
            value = number
        exposures.append(None if value is None else float(value))
    column.refuse(problems)
    return exposures


def read_dates(column: Distinct, stated: str | None, elsewhere: Callable[[], set[str]]) -> list[date | None]:
    """`elsewhere` gives the orders of day and month that the table's other columns prove."""
    texts = [as_text(column.labels.get(value, value)) for value in column.values]
    found = [date_readings(text) for text in texts]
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
    orders = {stated} if stated else proven or (elsewhere() if doubtful else set())
    if len(orders) != 1:
        column.refuse({place: _ambiguous_date(each) for place, each in doubtful.items()})
    order = min(orders, default=ORDERS[0])
    return [each.get(order) for each in found]


def _ambiguous_date(found: Mapping[str, date]) -> str:
    first, second = (f"{found[order].day} {found[order]:%B %Y}" for order in ORDERS)
    return f"It could be {first} or {second}. {settle_with('dates', *ORDERS)}"
