"""Sixty weekly releases of one synthetic survey, with what befalls a real service."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from surveys import Magazine, Market, day, readings_of

import audiencekit as ak

FIRST, LAST = 20, 80  # the weeks after which the first and the last release are made
MAGAZINES = [
    Magazine("Fading", range(LAST), 3, -1.0, 0.012),
    Magazine("Old Name", range(0, LAST, 2), 0, -1.3, 0.004),
    Magazine("Closing", range(45), 5, -1.5, 0.015),
    Magazine("Launch", range(34, LAST), 1, -2.0, -0.008),
]
CURRENCIES = {0: (0, 15), 42: (12, 37), 66: (36, 61)}  # the week of publication, and the weeks described
MISTAKEN, CORRECTED, RESTATED, RENAMED, NEW_SUPPLIER = day(24, 3), 33, 35, 50, 56
SUPPLIER_LOSES = 0.2  # the share of claims that the new supplier's questionnaire misses
WINDOW = 40  # weeks of issues that the readings keep
KEYS, FIGURES = ["title", "issue_date"], ["index", "index_low", "index_high", "audience", "average_audience", "weeks"]


def new_name(table):
    return table.with_columns(pl.col("title").replace("Old Name", "New Name"))


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    market = Market(MAGAZINES, LAST, 2500)
    missed = pl.Series(np.random.default_rng(1).random(len(market.answers)) < SUPPLIER_LOSES)
    answers = market.answers.with_columns(pl.col("read") & ~(missed & (pl.col("date") >= day(NEW_SUPPLIER))))
    releases, path = {}, None
    for week in range(FIRST, LAST):
        readings = readings_of(
            answers.filter(pl.col("date") < day(week + 1), pl.col("issue_date") >= day(week - WINDOW))
        )
        if week < CORRECTED:
            readings = readings.with_columns(pl.col("read") * (1 + 0.5 * (pl.col("issue_date") == MISTAKEN)))
        currency = pl.concat(market.currency(*weeks) for published, weeks in CURRENCIES.items() if published <= week)
        if week >= RENAMED:
            readings = new_name(readings)
        result = ak.issue_audiences(
            readings, currency, previous=path, restate=[("Fading", MISTAKEN)] if week == RESTATED else False
        )
        ak.save(result, path := tmp_path_factory.getbasetemp() / f"week-{week}.csv")
        releases[week] = result
    return new_name(market.truth), releases


def test_no_frozen_figure_moves(service):
    _, releases = service
    assert len(releases) == 60
    for week in range(FIRST + 1, LAST):
        before, now = (new_name(releases[each].table()) for each in (week - 1, week))
        frozen = before.filter((pl.col("issue_date") != MISTAKEN) | (week != RESTATED), status="final")
        kept = frozen.select(KEYS).join(now.filter(status="final"), on=KEYS, maintain_order="left")
        sold = frozen["audience"].is_not_null()
        assert_frame_equal(kept.filter(sold)[FIGURES], frozen.filter(sold)[FIGURES], check_exact=True)
        assert kept["index"].equals(frozen["index"])


def test_every_issue_is_published_once_and_frozen_when_its_run_is_over(service):
    truth, releases = service
    last = releases[LAST - 1].table()
    assert sorted(last[KEYS].rows()) == sorted(truth.filter(pl.col("issue_date") <= day(LAST - 1))[KEYS].rows())
    assert last.filter(status="provisional")["issue_date"].min() > day(LAST - 4)
    for week, result in releases.items():
        assert result.table().filter(status="final")["issue_date"].max() <= day(week - 3)


def test_a_correction_is_listed_until_it_is_restated(service):
    _, releases = service
    listed = {week: result.changes().filter(change="readings corrected") for week, result in releases.items()}
    assert {week: rows[KEYS].rows() for week, rows in listed.items() if len(rows)} == {
        week: [("Fading", MISTAKEN)] for week in range(CORRECTED, RESTATED)
    }
    assert releases[RESTATED].changes().filter(change="restated")[KEYS].rows() == [("Fading", MISTAKEN)]


def test_the_new_supplier_is_found_and_remembered(service):
    _, releases = service
    assert all(releases[week].breaks().is_empty() for week in range(FIRST, NEW_SUPPLIER))
    for week in range(NEW_SUPPLIER + 2, LAST):
        (found,) = releases[week].breaks().rows(named=True)
        assert found["kind"] == "step"
        assert found["factor_low"] < 1 - SUPPLIER_LOSES < found["factor_high"] < 0.95
        assert abs(found["date"] - day(NEW_SUPPLIER)).days < 7


def test_figures_track_the_truth(service):
    truth, releases = service
    error = (pl.col("audience") / pl.col("truth")).log()
    frozen = releases[LAST - 1].table().join(truth, on=KEYS)
    tables = (new_name(result.table()).filter(status="provisional") for result in releases.values())
    provisional = pl.concat(tables).join(truth, on=KEYS).drop_nulls("audience")
    provisional = provisional.filter(pl.col("issue_date") != MISTAKEN)
    assert frozen["audience"].null_count() == 0
    for rows, spread in ((frozen, 0.04), (provisional, 0.07)):
        eras = rows.group_by("title", era=(pl.col("issue_date") - day(0)).dt.total_days() // 190).agg(
            bias=error.mean(), spread=error.std()
        )
        assert eras["spread"].max() < spread
        # The last era also has the error in the supplier's factor, about 4%. Left in, the supplier would cost 22%.
        assert (eras["bias"].abs() < 0.03 + 0.04 * (eras["era"] == 2)).all()
        assert rows.select(pl.col("truth").is_between("audience_low", "audience_high").mean()).item() > 0.85
