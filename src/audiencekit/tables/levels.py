"""A column's levels, each under one spelling."""

import numpy as np

from audiencekit.tables.column import Codes, Distinct
from audiencekit.tables.values.dates import looks_like_date
from audiencekit.tables.values.numbers import is_blank, is_number
from audiencekit.tables.values.spelling import as_text, is_band, level_key

_FEW_LEVELS = 200  # a column of bands has no more


def _texts(column: Distinct) -> list[str]:
    texts = [as_text(column.labels.get(value) or value) for value in column.values]
    # NA is a region among names, and a blank among numbers or bands.
    markers = {text for text in texts if text and text.lower() != "none" and is_blank(text)}
    rest = [text for text in texts if text and text not in markers] if markers else []
    if rest and all(is_number(text) or is_band(text) for text in rest):
        return ["" if text in markers else text for text in texts]
    return texts


def _refuse_dates_among_bands(column: Distinct, texts: list[str]) -> None:
    dates = [place for place, text in enumerate(texts) if looks_like_date(text) and not is_band(text)]
    bands = [text for place, text in enumerate(texts) if dates and place not in dates and is_band(text)]
    # Among bands of income, 45000 is an amount. Among ages it is a date's serial number.
    if bands and any(sum(map(str.isdigit, band)) > 6 or "k" in band.lower() for band in bands):
        dates = [place for place in dates if not is_number(texts[place])]
    if bands:
        problem = (
            f'It looks like a band that a spreadsheet turned into a date, since the column also has "{min(bands)}". '
            "Format the column as text and type the band again."
        )
        column.refuse(dict.fromkeys(dates, problem))


def read_levels(column: Distinct) -> tuple[list[str], Codes]:
    texts = _texts(column)
    if len(texts) <= _FEW_LEVELS:
        _refuse_dates_among_bands(column, texts)
    keys = [level_key(text) for text in texts]
    spelling = {key: text for key, text in zip(keys, texts, strict=True) if key}
    if len(spelling) < sum(map(bool, keys)):
        # The commonest spelling wins, and the alphabet breaks ties, so that row order cannot matter.
        uses = dict.fromkeys(texts, 0)
        for text, count in zip(texts, np.bincount(column.codes + 1)[1:].tolist(), strict=True):
            uses[text] += count
        ranked = sorted(uses, key=lambda text: (-uses[text], text), reverse=True)
        spelling = {key: text for text in ranked if (key := level_key(text))}
    levels = sorted(spelling.values())
    places = {level: place for place, level in enumerate(levels)}
    recoded = np.array([*(places[spelling[key]] if key else -1 for key in keys), -1], dtype=np.int64)
    return levels, recoded[column.codes]
