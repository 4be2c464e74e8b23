import datetime as dt
import itertools

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import audiencekit as ak
from audiencekit.stats.habits import CHANCES, Spells, class_shares, unseen_growth
from benchmarks.net_reach import baselines
from benchmarks.readers import ADULTS, Readers

SURVEY = Readers(titles=3, survey_weeks=36, interviews=1200, population=60_000).draw(1)
WAVES, CURRENCY = ak.Waves(SURVEY.waves, ["gender"], codebook=SURVEY.codebook), SURVEY.currency()
YOUNG = "young women"
TARGETS = [f"{YOUNG}: gender=female, age=18-34", "women: gender=female"]
IS_YOUNG = (SURVEY.gender == "female") & (SURVEY.age <= 34)
SCHEDULE = SURVEY.schedule(14, 3, np.random.default_rng(0))


@pytest.fixture(scope="module")
def result():
    return ak.issue_audiences(WAVES, CURRENCY, targets=TARGETS)


def total(result, schedule):
    return result.schedule(schedule, by="total").row(0, named=True)


def test_counts_equal_a_sum_over_every_path_of_spells_and_answers():
    spells, times, steps = Spells(0.3, 4), np.array([0.0, 1, 5]), np.array([1, 2, 1])
    expected = np.zeros((5, len(CHANCES)))
    for path, answers in itertools.product(*[list(itertools.product((0, 1), repeat=3))] * 2):
        chance = np.ones(len(CHANCES))
        for place, (state, answer) in enumerate(zip(path, answers, strict=True)):
            kept = np.exp(-(times[place] - times[place - 1]) / 4) if place else 0
            chance *= kept * (state == path[place - 1]) + (1 - kept) * (CHANCES if state else 1 - CHANCES)
            chance *= spells.chances[:, state] if answer else 1 - spells.chances[:, state]
        expected[steps @ answers] += chance
    assert spells.counts(np.array([spells.chances] * 3), times, steps, 5) == pytest.approx(expected)


def test_net_reach_is_near_the_truth_and_beats_the_usual_models(result):
    rng, errors = np.random.default_rng(2), []
    for insertions in range(2, 21, 2):
        schedule = SURVEY.schedule(insertions, 3, rng)
        found = total(result, schedule)["delivered_net"], *baselines(SURVEY, result.schedule(schedule))
        errors.append(np.array(found) / SURVEY.reach(schedule) - 1)
    ours, random, beta_binomial = np.sqrt(np.mean(np.square(errors), 0))
    assert ours < min(0.05, random, beta_binomial)


def test_the_classes_shares_reach_the_likelihood_of_the_true_ones():
    true = np.array([0.5, 0, 0, 0, 0.4, 0, 0, 0, 0, 0, 0, 0.1, 0])
    likelihoods = binom.pmf(np.arange(9)[:, None], 8, CHANCES)
    counts = 40_000 * likelihoods @ true
    found = class_shares(likelihoods, counts[None], np.full(len(CHANCES), 1 / len(CHANCES)))[0]
    assert counts @ np.log((likelihoods @ true) / (likelihoods @ found)) < 2


def test_doubt_about_unseen_readers_grows_with_the_issues_beyond_those_asked():
    shares = np.full(len(CHANCES), 1 / len(CHANCES))
    assert 0 == unseen_growth(shares, 8, 8) < unseen_growth(shares, 8, 20) < unseen_growth(shares, 4, 20)


def test_intervals_cover_with_a_keen_panel_and_narrow_once_the_population_is_given():
    survey = Readers(titles=3, survey_weeks=36, population=60_000, keen=0.3).draw(3)
    waves, rng = ak.Waves(survey.waves, codebook=survey.codebook), np.random.default_rng(3)
    currency = survey.currency().filter(pl.col("group").is_null())
    implied, stated = (ak.issue_audiences(waves, currency, population=people) for people in (None, ADULTS))
    for insertions in (5, 10, 20):
        schedule = survey.schedule(insertions, 3, rng)
        wide, narrow = total(implied, schedule), total(stated, schedule)
        assert wide["delivered_net_low"] < survey.reach(schedule) < wide["delivered_net_high"]
        room = [row["delivered_net_high"] / row["delivered_net"] for row in (narrow, wide)]
        assert room[0] < room[1] < 1.2


def test_net_rises_with_each_insertion_by_no_more_than_its_audience(result):
    rows = [total(result, SCHEDULE.head(count)) for count in range(1, len(SCHEDULE) + 1)]
    net, gross = (np.array([0, *(row[f"delivered_{name}"] for row in rows)]) for name in ("net", "gross"))
    assert net[1] == pytest.approx(gross[1], rel=1e-9)
    assert (np.diff(net) > 0).all()
    assert (np.diff(net) <= np.diff(gross) * (1 + 1e-9)).all()
    assert all(row["delivered_net_low"] < row["delivered_net"] < row["delivered_net_high"] for row in rows)


def test_a_second_insertion_in_one_issue_adds_frequency_and_no_reach(result):
    once, twice = total(result, SCHEDULE), total(result, SCHEDULE.with_columns(insertions=2))
    assert (twice["delivered_net"], twice["frequency"]) == pytest.approx((once["delivered_net"], 2 * once["frequency"]))


def test_reach_at_each_frequency_adds_up_to_the_gross_audience(result):
    table, sums = result.schedule(SCHEDULE, by="frequency", up_to=20), total(result, SCHEDULE)
    assert (table["net"].sum(), table["net"][0]) == pytest.approx((sums["delivered_gross"], sums["delivered_net"]))
    assert table["net"][2] == pytest.approx(SURVEY.reach(SCHEDULE, at_least=3), rel=0.12)


def test_a_frequency_that_needs_several_titles_has_a_sensible_interval(result):
    row = result.schedule(SCHEDULE.unique("title", keep="first"), by="frequency").row(1, named=True)
    assert 0.6 * row["net"] < row["net_low"] < row["net_high"] < 1.5 * row["net"]


def test_insertions_to_come_are_in_the_projected_reach_only(result):
    later = pl.DataFrame({"title": "Synthetic 0", "issue_date": dt.date(2024, 10, 7)})
    both = total(result, pl.concat([SCHEDULE, later]))
    assert both["delivered_net"] == pytest.approx(total(result, SCHEDULE)["delivered_net"])
    assert both["projected_net"] > both["delivered_net"]


def test_long_gaps_are_named_and_readings_say_why_they_have_no_net_reach(result):
    ends = pl.DataFrame({"title": "Synthetic 0", "issue_date": SURVEY.issues("Synthetic 0")})
    assert "Synthetic 0 (10 weeks against 7)" in result.schedule_notes(ends[[0, 10]])[1]
    assert len(result.schedule_notes(ends[[0, 7]])) == 1
    gross = ak.issue_audiences(WAVES.readings(), CURRENCY)
    assert "delivered_net" not in gross.schedule(SCHEDULE, by="total")
    with pytest.raises(ak.InputError, match="respondents' own rows"):
        gross.schedule(SCHEDULE, by="frequency")


def test_a_target_takes_its_level_from_the_currency_and_its_share_from_the_survey(result):
    levels = result.table().filter(title="Synthetic 0").group_by("group").agg(pl.first("average_audience"))
    levels = dict(levels.rows())
    truth = ADULTS * np.mean([SURVEY.truth["Synthetic 0", day] & IS_YOUNG for day in SURVEY.issues("Synthetic 0")])
    assert levels[YOUNG] == pytest.approx(truth, rel=0.08)
    assert levels["women"] == pytest.approx(levels["female"])
    assert any(f'target "{YOUNG}"' in note and "currency's gender" in note for note in result.record.adjustments)
    aimed = total(result, SCHEDULE.with_columns(group=pl.lit(YOUNG)))
    assert aimed["delivered_net"] == pytest.approx(SURVEY.reach(SCHEDULE, IS_YOUNG), rel=0.1)


def test_a_target_keeps_its_level_from_one_release_to_the_next():
    early = ak.Waves(SURVEY.waves.head(30_000), ["gender"], codebook=SURVEY.codebook)
    first = ak.issue_audiences(early, CURRENCY, targets=TARGETS[0]).table()
    second = ak.issue_audiences(WAVES, CURRENCY, targets=TARGETS[0], previous=first).table()
    spread = pl.col("average_audience").std() / pl.col("average_audience").mean()
    assert second.filter(group=YOUNG).group_by("title").agg(spread)["average_audience"].max() < 1e-9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"targets": "all of them: age=18+"}, "Everyone"),
        ({"targets": "girls: gender=femal"}, "Did you mean"),
        ({"targets": "gender: age=18-34"}, "another name"),
        ({"population": 50_000}, "in people"),
    ],
)
def test_a_faulty_target_or_population_is_refused(options, words):
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(WAVES, CURRENCY, **options)
