import datetime as dt

import polars as pl
import pytest
from panels import FIRST_DAY, ONLINE, PANEL, assert_same, dropped, fit, log_of, roster_of, shuffled

import audiencekit as ak

LOGS = {"panel": log_of(PANEL), "online_panel": log_of(ONLINE, ["online"])}
WIDE = {"panel": PANEL, "online_panel": ONLINE}
EXPECTED = fit(weight="weight").table("age")
either_panel = pytest.mark.parametrize("source", LOGS)


def logged_fit(source, log=None, roster=None, **options):
    roster = roster_of(WIDE[source]) if roster is None else roster
    return fit(**{source: ak.Logged(roster, LOGS[source] if log is None else log, **options)}, weight="weight")


@either_panel
def test_a_log_equals_the_wide_file_however_it_is_laid_out(source):
    log = LOGS[source]
    counted = log.group_by("person", "medium").len("count")
    unexposed = WIDE[source].filter(online=0).select("person", medium=pl.lit("Online"), count=pl.lit(0, pl.UInt32))
    for form in (shuffled(log), pl.concat([counted, unexposed]), [log[:100], log[100:]]):
        assert_same(logged_fit(source, form).table("age"), EXPECTED)


@either_panel
def test_rows_that_do_not_count_are_reported(source):
    log = LOGS[source]
    extra = [log.head(3).with_columns(person=pl.lit("stranger")), log.head(2).with_columns(medium=pl.lit("radio"))]
    result = logged_fit(source, pl.concat([log, *extra]), ignore="Radio")
    assert_same(result.table("age"), EXPECTED)
    assert sorted(dropped(result).values()) == [2, 3]


@either_panel
def test_people_who_reported_too_few_days_are_left_out(source):
    roster = roster_of(WIDE[source]).with_columns(days=pl.int_range(pl.len()) % 10 + 19)
    result = logged_fit(source, roster=roster, minimum_days=0.75)
    unfilled = fit(**{source: WIDE[source].filter(roster["days"] >= 21)}, weight="weight").table()
    if source == "panel":  # whose other missing days are filled in
        assert unfilled["tv"][0] < result.table()["tv"][0] < unfilled["tv"][0] * 28 / 21
    else:
        assert_same(result.table(), unfilled)
    assert dropped(result) == {"reporting on under 75% of 28 days": len(roster) // 5}


@either_panel
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("person") + "x", "cannot belong together"),
        (pl.col("person").cast(pl.Int64), "leading zeros"),
        (pl.col("medium").str.replace("online", "web"), 'medium "online"'),
    ],
)
def test_a_log_that_does_not_fit_the_roster_is_refused(source, change, message):
    with pytest.raises(ak.InputError, match=message):
        logged_fit(source, LOGS[source].with_columns(change))


@either_panel
def test_a_person_may_be_on_the_roster_once(source):
    roster = roster_of(WIDE[source])
    with pytest.raises(ak.InputError, match='has "000004" 2 times'):
        logged_fit(source, roster=pl.concat([roster, roster[4]]))


def test_a_window_equals_cutting_the_logs():
    start, end = FIRST_DAY + dt.timedelta(7), FIRST_DAY + dt.timedelta(20)

    def panels(change):
        return {source: ak.Logged(roster_of(WIDE[source]), change(log)) for source, log in LOGS.items()}

    stamped = panels(lambda log: log.with_columns(pl.col("date").dt.strftime("%d.%m.%Y 23:59")))
    windowed = fit(**stamped, window=(str(start), end))
    cut = fit(**panels(lambda log: log.filter(pl.col("date").is_between(start, end))))
    assert_same(windowed.table("age"), cut.table("age"))
    assert windowed.build_up()["week_ending"].to_list() == [end - dt.timedelta(7), end]
