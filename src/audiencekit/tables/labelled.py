"""SPSS and Stata files. Missing codes become blanks, and value labels travel beside the codes."""

from pathlib import Path

import polars as pl
import pyreadstat

from audiencekit.tables.headers import Wanted
from audiencekit.tables.source import MOST_ROWS, Origin, require_within, unreadable


def read_labelled(path: Path, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    stata = path.suffix.lower() == ".dta"
    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    try:
        _, about = read(path, metadataonly=True, output_format="polars")
        require_within(path.name, about.number_rows or 0, MOST_ROWS, "rows")
        places = wanted.places(path.name, about.column_names)
        stored = {column: about.column_names[place] for column, place in places.items()}
        frame, _ = read(path, usecols=list(stored.values()), output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise unreadable(path.name, "a Stata file" if stata else "an SPSS file", error) from None
    labels = {column: found for column, name in stored.items() if (found := about.variable_value_labels.get(name))}
    origin = Origin(path.name, labels=labels, headings=wanted.headings)
    return pl.DataFrame({column: frame[name] for column, name in stored.items()}), origin
