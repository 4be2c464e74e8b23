"""Tables kept as files, to show that a change left the figures alone. They say nothing of whether those are right.

After a change that is meant to move figures: AUDIENCEKIT_REWRITE_GOLDEN=1 pytest tests/golden
"""

import io
import os
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

FOLDER = Path(__file__).parent
# Draws are in single precision, and their last bits differ between processors.
TOLERANCE = 1e-4


def assert_golden(name, tables):
    """Compare a mapping of titles to tables with the file `name`.txt, which holds each as CSV under its title."""
    path = FOLDER / f"{name}.txt"
    if os.environ.get("AUDIENCEKIT_REWRITE_GOLDEN") == "1":
        path.parent.mkdir(exist_ok=True)
        text = "".join(f"\n# {title}\n{_rounded(table).write_csv()}" for title, table in tables.items())
        path.write_text(text, encoding="utf-8")
    stored = dict(part.split("\n", 1) for part in path.read_text(encoding="utf-8").split("\n# ")[1:])
    assert list(tables) == list(stored)
    for title, table in tables.items():
        assert ",".join(table.columns) == stored[title].partition("\n")[0], title
        expected = pl.read_csv(io.StringIO(stored[title]), schema=table.schema)
        try:
            assert_frame_equal(table, expected, rel_tol=TOLERANCE, abs_tol=1e-7)
        except AssertionError as error:
            error.add_note(f'In "{title}" of {path.name}')
            raise


def _rounded(table):
    return table.with_columns(pl.col(pl.Float64).round(12).round_sig_figs(6))
