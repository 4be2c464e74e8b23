"""Results to report on, with awkward text wherever users can put it."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from panels import CENSUS, DEMOGRAPHICS, ONLINE, PANEL, fit, log_of, roster_of

import audiencekit as ak

AWKWARD = ["<script>alert(1)</script>", "=1+1", "$x^$", "Élle 日本", "[bold]x[/]", "<r>x</r>", "_a & b"]


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(scope="session")
def logged():
    """A campaign with everything: a census, counts, dates and spend."""
    return fit(ak.Logged(roster_of(PANEL), log_of(PANEL)), ordered=["age"], tv_spend=9e5, online_spend=5e4, seed=7)


@pytest.fixture(scope="session")
def bare():
    """A DEIR fit with yes/no exposures, no census and no intervals, whose levels are awkward."""
    names = pl.Series(AWKWARD).gather(np.arange(len(PANEL)) % len(AWKWARD))
    panel = PANEL.with_columns(pl.col("tv", "online").clip(0, 1), names.alias("<b>$kind$"))
    return ak.incremental_reach(panel, demographics=["age", "<b>$kind$"], method="deir", intervals=False)


@pytest.fixture(scope="session")
def campaigns():
    """Two campaigns, of which one is rare, and a third that fails."""
    rare = pl.col("online") * (pl.int_range(pl.len()) % 12 == 0)
    panel = PANEL.with_columns(tv_a="tv", online_a="online", tv_b="tv", online_b=rare, tv_c=-1, online_c="online")
    online = ONLINE.with_columns(online_a="online", online_b=rare, online_c="online")
    return ak.campaign_reach(panel, online, tv="tv_*", online="online_*", demographics=DEMOGRAPHICS, census=CENSUS)


@pytest.fixture(scope="session")
def study():
    return ak.reach_study(PANEL, ONLINE, demographics="age", replicates=4, intervals=False, workers=1)


@pytest.fixture(scope="session")
def readings():
    """Twelve weekly issues of each awkward title, the last three still in the field, in total and by gender."""
    rng, rows = np.random.default_rng(0), []
    for title in AWKWARD:
        for issue, size in enumerate(rng.lognormal(0, 0.2, 12)):
            day = dt.date(2026, 1, 5) + dt.timedelta(weeks=issue)
            for week in range(1, min(4, 12 - issue) + 1):
                men, women = rng.binomial(1000, 0.1 * size * week / (week + 1), 2) / 1000
                rows += [(title, None, None, day, week, (men + women) / 2, 2000)]
                rows += [
                    (title, "gender", *each, 1000) for each in (("men", day, week, men), ("women", day, week, women))
                ]
    return pl.DataFrame(
        rows, ["title", "breakdown", "group", "issue_date", "week", "read", "sample_size"], orient="row"
    )


@pytest.fixture(scope="session")
def currency(readings):
    series = readings.select("title", "breakdown", "group").unique()
    return series.with_columns(audience=pl.when(pl.col("group").is_null()).then(800_000).otherwise(400_000))


@pytest.fixture(scope="session")
def issues(readings, currency):
    return ak.issue_audiences(readings, currency)
