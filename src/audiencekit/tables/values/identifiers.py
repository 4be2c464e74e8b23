"""IDs as text, by one expression, so that a roster in memory and a log in an engine agree."""

import narwhals as nw
from narwhals.dtypes import DType

from audiencekit.tables.values.numbers import SPACES
from audiencekit.tables.values.spelling import NO_VALUE

LARGEST_EXACT = 2.0**53
ROUNDED = r"^[0-9]([.,][0-9]+)?[eE]\+(1[1-9]|[2-9][0-9])$"  # how a spreadsheet saves a long ID


def identifier_expression(column: str, kind: DType) -> nw.Expr:
    value = nw.col(column)
    if kind.is_integer():
        return value.cast(nw.String)
    if kind.is_decimal():
        text = value.cast(nw.String)
        return nw.when(text.str.contains("[.]")).then(text.str.replace_all("[.]?0*$", "")).otherwise(text).alias(column)
    if kind.is_numeric():
        # An ID that has lost its last digits must not join the person whose ID it was rounded to.
        value, exact = value.cast(nw.Float64), 2.0**24 if kind == nw.Float32 else LARGEST_EXACT
        whole = nw.when((value.abs() <= exact) & (value == value.floor())).then(value).cast(nw.Int64)
        return nw.coalesce(whole.cast(nw.String), nw.when(value.is_finite()).then(value).cast(nw.String)).alias(column)
    text = value.cast(nw.String).str.strip_chars(SPACES)
    text = nw.when(text.str.contains(r"^[0-9]+[.,]00?$")).then(text.str.replace_all("[.,]00?$", "")).otherwise(text)
    return nw.when(~text.is_in(sorted(NO_VALUE))).then(text).alias(column)
