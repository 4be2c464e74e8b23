"""A chain of releases through new currencies, restatements, and titles that come, go and change."""

import datetime as dt
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from surveys import day

import audiencekit as ak

DATA = Path(__file__).parent / "data"
KEYS = ["title", "breakdown", "group", "issue_date"]
FIRST_HALF, SECOND_HALF = (day(0), day(25, 6)), (day(26), day(51, 6))
SURVEYED = pl.col("issue_date") + pl.duration(weeks=pl.col("week") - 1)


def exact(title="Alpha", weeks=range(70), run=4, weekday=0, size=None):
    """Readings with no sampling error. Unless `size` says otherwise, the title loses a fifth after 26 weeks."""
    size = size or (lambda week: 1.0 if week < 26 else 0.8)
    rows = [
        (title, day(week, weekday), age, 0.1 * size(week) * (1 - 0.5**age), 2000)
        for week in weeks
        for age in range(1, run + 1)
    ]
    return pl.DataFrame(rows, ["title", "issue_date", "week", "read", "sample_size"], orient="row")


def uneven(seed):
    sizes = np.random.default_rng(seed).uniform(0.7, 1.3, 100)
    return lambda week: sizes[week]


def currency(audience=1_000_000, period=None, title="Alpha"):
    dates = {"start": period[0], "end": period[1]} if period else {}
    return pl.DataFrame({"title": title, "audience": audience, **dates})


def release(readings, week, *currencies, **options):
    given = pl.concat(currencies, how="diagonal") if currencies else None
    return ak.issue_audiences(readings.filter(day(week, 6) >= SURVEYED), given, **{"method": "raw", **options})


def assert_frozen(now, before, columns=("index", "audience", "average_audience", "status")):
    frozen = before.filter(status="final")
    kept = frozen.select(KEYS).join(now, on=KEYS, nulls_equal=True, maintain_order="left")
    assert_frame_equal(kept.select(columns), frozen.select(columns), check_exact=True)


def assert_true_audiences(table, within=1e-4):
    assert_allclose(table["audience"], np.where(table["issue_date"] < day(26), 1e6, 8e5), rtol=within)


@pytest.fixture(scope="module")
def sold():
    return release(exact(), 55, currency(period=FIRST_HALF)).table()


@pytest.mark.parametrize("oldest", [0, 20, 40, 53])
@pytest.mark.parametrize("history", [True, False])
def test_a_fall_in_the_currency_is_counted_once_however_much_the_readings_keep(sold, oldest, history):
    editions = [currency(800_000, SECOND_HALF), *[currency(period=FIRST_HALF)] * history]
    table = release(exact(weeks=range(oldest, 70)), 60, *editions, previous=sold).table()
    assert_frozen(table, sold)
    assert_true_audiences(table)
    assert table["average_audience", "base_start", "base_end"].row(-1) == (800_000, day(26), day(51))


@pytest.mark.parametrize("oldest", [0, 45])
def test_periods_may_overlap_and_the_base_grows_as_their_issues_become_final(oldest):
    table = release(exact(), 48, currency(period=FIRST_HALF)).table()
    editions = currency(period=FIRST_HALF), currency(900_000, (day(0), day(51, 6)))
    for week in (50, 56):
        table = release(exact(weeks=range(oldest, 70)), week, *editions, previous=table).table()
    assert table["base_issues"][-1] == 52
    assert table["audience"][-1] == pytest.approx(800_000, rel=1e-4)


def test_a_currency_whose_issues_are_not_yet_final_waits(sold):
    result = release(exact(), 57, currency(500_000, (day(56), day(80))), previous=sold)
    assert_true_audiences(result.table())
    assert "previous release's stays" in result.record.warnings[0]


def test_a_currency_of_issues_that_were_never_measured_gives_no_audiences():
    result = release(exact(), 55, currency(period=(day(-30), day(-4))))
    assert "audience" not in result.table().columns
    assert "Blank its start and end" in result.record.warnings[0]


@pytest.mark.parametrize("options", [{}, {"base": FIRST_HALF}, {"restate": True}, {"restate": [("Alpha", day(3))]}])
def test_a_changed_currency_with_no_period_is_refused(sold, options):
    with pytest.raises(ak.InputError, match=r'1,000,000 to 800,000.*"start" and "end"'):
        release(exact(), 60, currency(800_000), previous=sold, **options)


def test_a_new_base_says_what_period_a_changed_currency_has(sold):
    assert_true_audiences(release(exact(), 60, currency(800_000), previous=sold, base=SECOND_HALF).table())


@pytest.mark.parametrize("oldest", [0, 10])
@pytest.mark.parametrize("first_format", [False, True])
def test_restating_keeps_the_stated_base(oldest, first_format):
    before = release(exact(), 55, currency(), base=FIRST_HALF).table()
    if first_format:
        before = before.select(before.columns[: before.columns.index("base_curve") + 1]).with_columns(format_version=1)
    for _ in range(2):
        before = release(exact(weeks=range(oldest, 70)), 60, currency(), previous=before, restate=True).table()
        assert_true_audiences(before)


@pytest.mark.parametrize("first_format", [False, True])
def test_corrections_are_listed_and_restated_one_title_or_issue_at_a_time(first_format):
    readings = pl.concat([exact(), exact("Beta")])
    currencies = currency(period=FIRST_HALF, title=["Alpha", "Beta"])
    mistaken = readings.with_columns(pl.col("read") * (1 + 0.2 * pl.col("issue_date").is_in([day(30), day(40)])))
    before = release(mistaken, 55, currencies).table()
    if first_format:
        before = before.select(before.columns[: before.columns.index("base_curve") + 1]).with_columns(format_version=1)

    def changed(kind, **options):
        return release(readings, 56, currencies, previous=before, **options).changes().filter(change=kind)

    listed = changed("readings corrected")
    assert listed["title", "issue_date"].rows() == [(name, day(n)) for name in ("Alpha", "Beta") for n in (30, 40)]
    assert_allclose(listed["audience", "corrected_audience"], [[960_000, 800_000]] * 4)
    assert changed("restated", restate="beta")["title", "issue_date"].rows() == [("Beta", day(30)), ("Beta", day(40))]
    one = [("Beta", str(day(40)))]
    assert changed("restated", restate=one)["title", "issue_date", "audience"].rows() == [
        ("Beta", day(40), pytest.approx(800_000))
    ]
    assert len(changed("readings corrected", restate=one)) == 3


def test_a_restated_issues_groups_add_up_and_raking_is_reported_only_where_it_moved_something():
    def grouped(frame):
        return pl.concat(
            frame.with_columns(breakdown=pl.lit(name and "gender", pl.String), group=pl.lit(name, pl.String))
            for name in (None, "men", "women")
        )

    def split(total, period):
        return grouped(currency(total, period)).with_columns(pl.col("audience") * pl.Series([1.0, 0.4, 0.6]))

    first = release(grouped(exact()), 55, split(1e6, FIRST_HALF))
    result = release(
        grouped(exact()), 60, split(7e5, SECOND_HALF), previous=first.table(), restate=[("Alpha", day(30))]
    )
    assert first.record.adjustments == result.record.adjustments == ()
    assert_allclose(result.table().filter(issue_date=day(30))["audience"], [7e5, 2.8e5, 4.2e5])

    apart = grouped(exact()).with_columns(
        pl.col("read") * (1 + 0.5 * pl.col("group").eq_missing("men") * (pl.col("issue_date") == day(30)))
    )
    result = release(apart, 55, split(1e6, FIRST_HALF))
    moved = (result.table()["index"] - result.table()["raw_index"]).abs().max()
    assert f"at most {moved:.1f} points" in result.record.adjustments[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"restate": ["Alpah"]}, 'Did you mean "Alpha"'),
        ({"restate": [("Alpha", day(3, 1))]}, f"nearest is {day(3)}"),
        ({"restate": [("Alpha", "soon")]}, "Give a title"),
        ({"renamed": {"Gamma": "Alpha"}}, "renamed names"),
        ({"renamed": "Alpha"}, "old name"),
        ({"closed": ["Gamma"]}, "closed names"),
        ({"base": SECOND_HALF}, "its own start and end"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_refused(sold, options, words):
    with pytest.raises(ak.InputError, match=words):
        release(exact(), 60, currency(period=FIRST_HALF), previous=sold, **options)


@pytest.mark.parametrize(
    ("new", "renamed"),
    [
        (pl.lit(True), None),
        (pl.lit(True), {"alpha": "Omega"}),
        (day(55) < SURVEYED, {"Alpha": "Omega"}),
        (pl.col("issue_date") > day(55), {"Alpha": "Omega"}),
    ],
)
def test_a_renamed_title_goes_on_as_one_and_the_release_remembers(tmp_path, new, renamed):
    readings, dated = exact(size=uneven(0)), currency(period=FIRST_HALF)
    before = release(readings, 55, dated).table()
    expected = release(readings, 62, dated, previous=release(readings, 60, dated, previous=before).table()).table()
    readings = readings.with_columns(title=pl.when(new).then(pl.lit("Omega")).otherwise("title"))
    ak.save(release(readings, 60, dated, previous=before, renamed=renamed), tmp_path / "last.csv")
    table = release(readings, 62, dated, previous=tmp_path / "last.csv").table()
    assert set(table["title"]) == {"Omega"}
    booked = pl.DataFrame({"title": "Alpha", "issue_date": day(3)})
    assert release(readings, 62, dated, previous=table).schedule(booked)["delivered_gross"][0] == table["audience"][3]
    assert_frame_equal(*(each.drop("title", "former_titles") for each in (table, expected)))


@pytest.mark.parametrize("since", [day(55) < SURVEYED, pl.col("issue_date") > day(52)])
def test_a_title_that_may_have_been_renamed_is_asked_about(sold, since):
    readings = exact().with_columns(title=pl.when(since).then(pl.lit("Omega")).otherwise("title"))
    for given in (readings, readings.filter(title="Omega")):
        with pytest.raises(ak.InputError, match='--renamed "Alpha=Omega"'):
            release(given, 60, currency(title=["Alpha", "Omega"]), previous=sold)


def test_a_closed_title_becomes_final_and_may_leave_the_files():
    readings = pl.concat([exact(), exact("Beta").filter(day(40) >= SURVEYED)])
    both, table = currency(period=FIRST_HALF, title=["Alpha", "Beta"]), None
    for week, provisional in ((40, 3), (42, 3), (45, 0)):
        table = release(readings, week, both, previous=table).table()
        assert len(table.filter(title="Beta", status="provisional")) == provisional
    assert_true_audiences(table, within=0.02)  # the raw index fills a missing last week additively
    result = release(exact(), 50, currency(period=FIRST_HALF), previous=table)
    assert_frozen(result.table(), table)
    assert not result.record.warnings


@pytest.mark.parametrize("has_readings", [True, False])
def test_a_title_named_as_closed_is_final_at_once(has_readings):
    readings = pl.concat([exact(), exact("Beta").filter(day(40) >= SURVEYED)])
    both = currency(period=FIRST_HALF, title=["Alpha", "Beta"])
    before = release(readings, 40, both).table()
    table = release(readings if has_readings else exact(), 41, both, previous=before, closed="Beta").table()
    assert table.filter(title="Beta")["status"].to_list() == ["final"] * 41
    assert_true_audiences(table, within=0.02)


def test_a_launch_after_the_base_period_has_its_own_base_and_gets_its_currency_late():
    readings = pl.concat([exact(), exact("Beta", range(30, 70), size=lambda week: week / 40)])
    table = None
    for week in (29, 33, 36, 50):
        table = release(readings, week, currency(), base=FIRST_HALF, previous=table).table()
    assert table.filter(title="Beta")["audience"].to_list() == [None] * 21
    first = currency(400_000, (day(35), day(45)), "Beta")
    result = release(readings, 52, currency(), first, base=FIRST_HALF, previous=table)
    assert_frozen(result.table(), table, ["index", "status"])
    assert_true_audiences(result.table().filter(title="Alpha"))
    assert_allclose(result.table().filter(title="Beta")["audience"], 10_000 * np.arange(30, 53))
    assert len(result.changes().filter(change="first audience")) == 18


@pytest.mark.parametrize(
    ("old", "new", "stated"), [((1, 4), (4, 12), True), ((4, 12), (1, 4), True), ((4, 12), (1, 4), False)]
)
def test_a_title_may_change_its_frequency_and_final_week(old, new, stated):
    readings = pl.concat(
        [exact(weeks=range(0, 40, old[0]), run=old[1]), exact(weeks=range(40, 90, new[0]), run=new[1])]
    )
    table = None
    for week in (39, 48, 60, 75):
        weeks = {"Alpha": new[1]} if stated and week == 48 else None
        now = release(readings, week, currency(period=FIRST_HALF), previous=table, final_week=weeks).table()
        assert_frozen(now, now if table is None else table)
        table = now
    assert_true_audiences(table)
    assert table.filter(status="provisional")["issue_date"].min() > day(75 - (new[1] if stated else 12))


@pytest.mark.parametrize("weekday", range(7))
@pytest.mark.parametrize("as_waves", [False, True])
def test_an_issue_is_final_only_once_its_last_week_is_over(weekday, as_waves):
    asked = pl.DataFrame({"date": [day(0, n // 10) for n in range(840)]}).with_row_index("respondent")
    covers = asked.join(pl.DataFrame({"issue_date": [day(week, weekday) for week in range(12)]}), how="cross")
    week = (pl.col("date") - pl.col("issue_date")).dt.total_days() // 7 + 1
    rows = covers.filter(week.is_between(1, 3)).with_columns(
        title=pl.lit("Alpha"), screened_in=1, read=pl.col("respondent") % 2
    )
    counted = rows.group_by("title", "issue_date", week=week).agg(pl.mean("read"), sample_size=pl.len())
    table = ak.issue_audiences(ak.Waves(rows, weight=None) if as_waves else counted, method="raw").table()
    over = table["issue_date"] + dt.timedelta(21) <= day(12)
    assert (table["status"] == "final").to_list() == over.to_list()


def test_a_later_weekday_in_the_same_week_is_not_made_final_by_an_earlier_one():
    readings = pl.concat([exact(weeks=range(0, 20, 2), weekday=6), exact(weeks=range(1, 20, 2))])
    table = ak.issue_audiences(readings.filter(SURVEYED + dt.timedelta(7) <= day(16)), method="raw").table()
    assert table.filter(status="final")["issue_date"].max() == day(11)


@pytest.mark.parametrize("days", [1, -3, 7, -14])
def test_issue_dates_that_moved_are_refused_until_restated(days):
    readings = exact(size=uneven(1))
    before = release(readings, 55, currency()).table()
    moved = readings.filter(day(55) >= SURVEYED).with_columns(pl.col("issue_date") + dt.timedelta(days))
    with pytest.raises(ak.InputError, match="which the readings now date"):
        release(moved, 70, currency(), previous=before)
    table = release(moved, 70, currency(), previous=before, restate="Alpha").table()
    assert_allclose(table["audience"], before["audience"])


@pytest.mark.parametrize("rows", [1, 20, 50, 55, 56, 57, 100, 111])
def test_a_release_cut_short_is_refused(rows):
    readings, table = pl.concat([exact(), exact("Beta")]), None
    for week in (10, 50, 55):
        table = release(readings, week, previous=table).table()
    with pytest.raises(ak.InputError, match="cut short"):
        release(readings, 56, previous=table.head(rows))


def test_a_title_may_join_with_its_history(sold):
    readings, both = pl.concat([exact(), exact("Beta")]), currency(period=FIRST_HALF, title=["Alpha", "Beta"])
    assert_true_audiences(release(readings, 56, both, previous=sold, restate="Beta").table())


def test_an_issue_that_lost_most_of_its_readings_is_not_frozen_on_the_rest(sold):
    table = release(exact().filter(day(56) == SURVEYED), 56, currency(period=FIRST_HALF), previous=sold).table()
    assert_frame_equal(*(each.filter(issue_date=day(53)) for each in (table, sold)))


@pytest.mark.parametrize("oldest", [0, 12])
def test_a_stored_format_2_file_carries_its_final_rows_whole(oldest):
    stored = pl.read_csv(DATA / "release_format_2.csv", try_parse_dates=True).with_columns(pl.col("flag").fill_null(""))
    readings = exact("Old Alpha", range(oldest, 20), size=lambda week: 1 - week / 50)
    dated = currency(850_000, (day(5), day(10)), "Old Alpha")
    table = release(readings, 18, dated, previous=DATA / "release_format_2.csv").table()
    assert_frozen(table, stored, stored.drop("format_version").columns)
    assert set(table["title"]) == {"Alpha"}
    assert_allclose(table["audience"], 1e6 * (1 - np.arange(19) / 50), rtol=1e-5)
