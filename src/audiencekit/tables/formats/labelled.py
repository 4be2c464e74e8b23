"""SPSS and Stata files. Missing codes become blanks, and value labels travel beside the codes."""

import re
from datetime import datetime
from pathlib import Path

import polars as pl
import pyreadstat

from audiencekit.errors import InputError
from audiencekit.tables.headers import Wanted
from audiencekit.tables.source import MOST_ROWS, Origin, require_within, unreadable

_SPSS_DATE = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[0-9.]*")
_STATA_DATE = re.compile(r"%-?(?:t([cCdwmqhyb])|d)")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def _with_dates(stored: pl.Series, display: str, file: str) -> pl.Series:
    """Dates are numbers that only their display format marks, and pyreadstat knows few of its spellings."""
    count, zero = pl.first().cast(pl.Float64).floor().cast(pl.Int64), pl.lit(datetime(1960, 1, 1))
    if _SPSS_DATE.fullmatch(display):
        moment = pl.lit(datetime(1582, 10, 14)) + pl.duration(seconds=count)
    elif not (stata := _STATA_DATE.match(display)) or stata[1] == "y":
        return stored
    elif (unit := stata[1] or "d") == "b":
        raise InputError(f'{file}: column "{stored.name}" counts days on a business calendar. Convert it with dofb().')
    elif unit in "dcC":
        moment = zero + (pl.duration(days=count) if unit == "d" else pl.duration(milliseconds=count))
    elif unit == "w":  # every year has 52, from 1 January
        moment = pl.datetime(1960 + count // 52, 1, 1) + pl.duration(weeks=count % 52)
    else:
        months = count * _STATA_MONTHS[unit]
        moment = pl.datetime(1960 + months // 12, months % 12 + 1, 1)
    return stored.to_frame().select(moment.alias(stored.name)).to_series()


def read_labelled(path: Path, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    stata = path.suffix.lower() == ".dta"
    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    try:
        _, about = read(path, metadataonly=True, output_format="polars")
        require_within(path.name, about.number_rows or 0, MOST_ROWS, "rows")
        places = wanted.places(path.name, about.column_names)
        stored = {column: about.column_names[place] for column, place in places.items()}
        frame, _ = read(path, usecols=list(stored.values()), output_format="polars", disable_datetime_conversion=True)
        frame = frame.select(
            _with_dates(each, about.original_variable_types[each.name] or "", path.name) for each in frame
        )
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        OverflowError,
        pl.exceptions.PolarsError,
    ) as error:
        raise unreadable(path.name, "a Stata file" if stata else "an SPSS file", error) from None
    labels = {column: found for column, name in stored.items() if (found := about.variable_value_labels.get(name))}
    questions = {column: text for column, name in stored.items() if (text := about.column_names_to_labels.get(name))}
    origin = Origin(path.name, labels=labels, questions=questions, headings=wanted.headings)
    return pl.DataFrame({column: frame[name] for column, name in stored.items()}), origin
