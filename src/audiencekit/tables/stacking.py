"""Several files as one table, whose rows still know their own file and line."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.record import Dropped
from audiencekit.tables.headers import Wanted
from audiencekit.tables.source import LINE, LINES_A_FILE, Origin, Source
from audiencekit.tables.units import units_named
from audiencekit.tables.values.spelling import as_text


def stacked(
    parts: Sequence[tuple[pl.LazyFrame, Origin]], source: Source, wanted: Wanted
) -> tuple[pl.LazyFrame, Origin]:
    """Columns are matched by role, so the files may differ in format, order of columns and spelling of headings."""
    origins, schemas = [origin for _, origin in parts], [frame.collect_schema() for frame, _ in parts]
    _require_alike(origins, schemas, wanted)
    frames = [frame if LINE in schemas[k] else frame.with_row_index(LINE, 1) for k, (frame, _) in enumerate(parts)]
    changes = [[pl.col(LINE).cast(pl.Int64) + place * LINES_A_FILE] for place in range(len(parts))]
    labels = {}
    for column in dict.fromkeys(name for schema in schemas for name in schema if name != LINE):
        having = [place for place, schema in enumerate(schemas) if column in schema]
        kinds = {schemas[place][column] for place in having} - {pl.Null()}
        own = [origins[place].labels.get(column, {}) for place in having]
        merged = {code: label for each in own for code, label in each.items()}
        codes_agree = not merged or all(each and each.items() <= merged.items() for each in own)
        # A float cannot hold a long ID, so whole numbers beside fractions go as text too.
        if codes_agree and (len(kinds) <= 1 or all(kind.is_integer() for kind in kinds)):
            labels[column] = merged
            continue
        for place, its in zip(having, own, strict=True):
            changes[place].append(_as_text(column, schemas[place][column], its))
    frame = pl.concat((f.with_columns(c) for f, c in zip(frames, changes, strict=True)), how="diagonal_relaxed")
    name = f"{source.path.name} ({len(parts):,} files)" if source.path else listed((each.name for each in origins), 3)
    separators = {each.separator for each in origins}
    return frame, replace(
        origins[0],
        name=name,
        parts=tuple((each.name, each.unit) for each in origins),
        labels={column: own for column, own in labels.items() if own},
        separator=separators.pop() if len(separators) == 1 else None,
        dropped=dropped_in(origins, name),
        headings={role: heading for each in reversed(origins) for role, heading in each.headings.items()},
        merged={c: n + k * LINES_A_FILE for k, each in enumerate(origins) for c, n in each.merged.items()},
    )


def dropped_in(origins: Sequence[Origin], name: str) -> tuple[Dropped, ...]:
    rows: Counter[str] = Counter()
    for dropped in (dropped for each in origins for dropped in each.dropped):
        rows[dropped.reason] += dropped.rows
    return tuple(Dropped(name, count, reason) for reason, count in rows.items())


def _as_text(column: str, kind: pl.DataType, labels: Mapping[Any, str]) -> pl.Expr:
    text = pl.col(column).cast(pl.String)
    if kind.is_float():
        # 1.234 as 1234e-3, which has no decimal mark to disagree with another file's.
        text = text.str.strip_suffix(".0")
        digits = text.str.extract(r"^-?\d+\.(\d+)$").str.len_bytes()
        text = pl.coalesce(pl.format("{}e-{}", text.str.replace(".", "", literal=True), digits), text).alias(column)
    return text.replace({as_text(code): label for code, label in labels.items()}) if labels else text


def _require_alike(origins: Sequence[Origin], schemas: Sequence[pl.Schema], wanted: Wanted) -> None:
    def scale(origin: Origin) -> object:
        words = [*filter(None, origin.headings.values()), *origin.captions.values()]
        return units_named([*words, *(dropped.reason for dropped in origin.dropped)]), origin.day_zero

    first = origins[0]
    for origin, schema in zip(origins, schemas, strict=True):
        for name in (name for name in wanted.names if (name in schema) != (name in schemas[0])):
            having, lacking = (origin, first) if name in schema else (first, origin)
            raise InputError(
                f'{having.name} has the column "{having.headings[name]}" and {lacking.name} has not, though they are '
                "parts of one table. Give it in all of them, or in none."
            )
        if scale(origin) != scale(first):
            raise InputError(
                f"{origin.name} and {first.name} are parts of one table, but differ in their units or in the day from "
                "which they count dates. Save them alike."
            )
