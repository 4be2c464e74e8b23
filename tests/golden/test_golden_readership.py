"""Every readership table, by every method, on a synthetic survey made with the standard library's stable generator."""

import datetime as dt
import math
from random import Random

import polars as pl
import pytest
from golden.golden_files import assert_golden

import audiencekit as ak
from audiencekit.readership.present.tables import TABLES

START = dt.date(2023, 1, 2)
NEW_SUPPLIER = START + dt.timedelta(weeks=100)
SURVEYED = pl.col("issue_date") + pl.duration(weeks=pl.col("week") - 1)


def survey():
    """A declining title every eight weeks, by gender, and a fortnightly. A new supplier adds a fifth to both."""
    uniform, rows = Random(1).random, []
    for title, weeks, groups in (("Long", range(0, 113, 8), ("men", "women")), ("Short", range(94, 114, 2), (None,))):
        for week in weeks:
            appeal = math.exp(0.4 * uniform() - week / 400)
            for place, group in enumerate(groups):
                for age in range(1, min(5, 114 - week) + 1):
                    share = (0.1 + 0.05 * place) * appeal * (1 - 0.5**age) * (1.2 if week + age > 100 else 1)
                    read = sum(uniform() < share for _ in range(2000)) / 2000
                    rows.append((title, group and "gender", group, START + dt.timedelta(weeks=week), age, read, 2000))
    return pl.DataFrame(
        rows, ["title", "breakdown", "group", "issue_date", "week", "read", "sample_size"], orient="row"
    )


READINGS = survey()
CURRENCY = pl.DataFrame(
    [
        ("Long", "gender", "men", 900_000, 400_000),
        ("Long", "gender", "women", 1_400_000, None),
        ("Short", None, None, 2_000_000, None),
    ],
    ["title", "breakdown", "group", "audience", "circulation"],
    orient="row",
)
SCHEDULE = pl.DataFrame(
    {
        "title": ["Long", "Short", "Long"],
        "issue_date": [START + dt.timedelta(weeks=n) for n in (104, 112, 120)],
        "cost": 3e4,
    }
)


@pytest.mark.parametrize("method", ["bayes", "mri", "raw"])
def test_each_method(method):
    options = {"method": method, "breaks": {NEW_SUPPLIER: 1.2}, "final_week": 5}
    earlier = ak.issue_audiences(READINGS.filter(START + dt.timedelta(weeks=108) > SURVEYED), CURRENCY, **options)
    result = ak.issue_audiences(READINGS, CURRENCY, previous=earlier.table(), **options)
    tables = {
        name: table.compute(result) if table.compute else getattr(result, name.replace("-", "_"))()
        for name, table in TABLES.items()
        if "schedule" not in name
    }
    tables |= {f"schedule by {by}": result.schedule(SCHEDULE, by=by) for by in ("insertion", "title", "total", "week")}
    assert_golden(f"readership/{method}", tables)


def test_a_break_whose_size_is_measured():
    assert_golden("readership/breaks", {"breaks": ak.issue_audiences(READINGS, breaks=NEW_SUPPLIER).breaks()})
