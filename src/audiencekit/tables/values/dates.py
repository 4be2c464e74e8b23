"""Dates written as text or as a spreadsheet's serial numbers."""

import re
from datetime import date, timedelta
from functools import lru_cache

from audiencekit.tables.source import DAY_ZERO
from audiencekit.tables.values.clocks import CLOCK
from audiencekit.tables.values.numbers import plain_digits

_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
# 1982 to 2119. Below that lie today's dates as Stata, SAS and R count them, from 1960 and 1970.
_SERIAL_DAYS = range(30_000, 80_000)
ORDERS = ("day-first", "month-first")


def _month(word: str) -> int | None:
    found = [n for n, names in enumerate(_NAMES, 1) if any(name.startswith(word) for name in names.split())]
    return found[0] if len(found) == 1 and len(word) >= 3 else None


def _date(year: str, month: str | int, day: str | int) -> date | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _with_month_name(parts: list[str]) -> date | None:
    words = [part for part in parts if not part.isdigit()]
    numbers = [part for part in parts if part.isdigit()]
    if len(words) != 1 or not (month := _month(words[0])):
        return None
    if len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _date(year, month, day)
    # "Jan 2024" is a monthly issue. "Jan-24" could also be a day, with no year.
    return _date(numbers[0], month, 1) if len(numbers) == 1 and len(numbers[0]) == 4 else None


def _in_any_order(text: str, parts: list[str], day_zero: date) -> date | None:
    if (serial := re.fullmatch(r"([0-9]{5})(?:[.,][0-9]+)?", text)) and int(serial[1]) in _SERIAL_DAYS:
        return day_zero + timedelta(int(serial[1]))
    if re.fullmatch(r"(19|20)[0-9]{6}", text):
        return _date(text[:4], text[4:6], text[6:])
    if any(len(part) > 4 for part in parts if part.isdigit()):
        return None
    if not all(part.isdigit() for part in parts):
        return _with_month_name(parts)
    if len(parts) == 3 and len(parts[0]) == 4:
        return _date(*parts)
    if re.fullmatch(r"[0-9]{4}[-/][0-9]{1,2}|[0-9]{1,2}[-/][0-9]{4}", text):
        year, month = sorted(parts, key=len, reverse=True)
        return _date(year, month, 1)
    return None


def date_readings(written: str, day_zero: date = DAY_ZERO) -> dict[str, date]:
    """The date under each order of day and month with which the text is one."""
    text = _WEEKDAY.sub("", re.sub(CLOCK, "", plain_digits(written[:80]).casefold()))
    parts = re.findall(r"[0-9]+|[^\W\d_²³¹]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|de)\b|[年月日]", " ", text))
    if re.fullmatch(r"[0-9]{1,2}([-/.]) ?[0-9]{1,2}\1 ?([0-9]{2}|[0-9]{4})", text):
        first, second, year = parts
        found = {"day-first": _date(year, second, first), "month-first": _date(year, first, second)}
        if "." in text and found["day-first"]:
            del found["month-first"]  # no country puts the month first between points
        return {order: day for order, day in found.items() if day}
    day = _in_any_order(text, parts, day_zero) if all(part.isascii() or part.isalpha() for part in parts) else None
    return dict.fromkeys(ORDERS, day) if day else {}


def could_be_year_first(text: str) -> bool:
    """Whether the text is like 24-01-15, which many write for 15 January 2024."""
    return bool(re.fullmatch(r"\d\d-\d\d-\d\d", text.strip()) and _date(*text.strip().split("-")))


@lru_cache(maxsize=4096)
def looks_like_date(text: str) -> bool:
    """Whether a spreadsheet could have made this of a band: 11-20 becomes Nov-20, 20-Nov or a whole date."""
    short = re.fullmatch(r"\d{1,2}[-. ] ?([^\W\d]{3,4})\.?|([^\W\d]{3,4})[-. ] ?\d{2}", text.casefold())
    return bool(_month(short[1] or short[2])) if short else bool(date_readings(text))
