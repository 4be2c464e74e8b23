import numpy as np
import polars as pl
import pytest
from panels import PANEL, assert_same, fit

import audiencekit as ak

FIT = fit()


@pytest.mark.parametrize(
    "targets",
    [
        "women: gender=female, age=25-54",
        ["women: Gender=Female, age=25-34|35-54"],
        {"women": {"gender": "female", "age": ["25-34", "35-54"]}},
    ],
)
def test_a_target_is_the_sum_of_its_cells(targets):
    cells = FIT.table(["age", "gender"]).filter(pl.col("age").is_in(["25-34", "35-54"]), gender="female")
    found = FIT.table(targets=targets)
    assert found["target"].to_list() == ["women"]
    assert found["incremental_people"][0] == pytest.approx(cells["incremental_people"].sum())


def test_overlapping_targets_each_get_their_own_row():
    both = FIT.table(targets=["age=55+", "gender=male"])
    # Draws are single precision.
    assert_same(both[0].drop("target"), FIT.table("age")[3].drop("age"), 1e-5)
    assert_same(both[1].drop("target"), FIT.table("gender")[1].drop("gender"), 1e-5)


@pytest.mark.parametrize(("text", "least", "most"), [("25-54", 25, 54), ("under 35", 0, 34), ("over 60", 61, 99)])
def test_a_range_picks_exact_ages(text, least, most):
    panel = PANEL.with_columns(age=np.random.default_rng(0).integers(18, 90, len(PANEL)))
    result = fit(panel, None, census=None, demographics="age", ordered="age", intervals=False)
    assert result.table(targets=f"age={text}")["panelists"][0] == panel["age"].is_between(least, most).sum()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("age=30-54", 'cuts through the band "25-34"'),
        ("age=25-35", 'cuts through the band "35-54"'),
        ("gender=femal", 'Did you mean "female"'),
        ("gendre=female", 'Did you mean "gender"'),
        ("women", "names no demographic"),
        ("gender=male, gender=female", "Nobody"),
        ("region=east,west", r"Put \| between levels"),
        ("gender=male age=25-54", "a comma between demographics"),
        ("age>=35", r"age=35\+"),
    ],
)
def test_a_faulty_target_is_refused(target, message):
    with pytest.raises(ak.InputError, match=message):
        FIT.table(targets=target)


@pytest.mark.parametrize("method", ["bayes", "panel_only"])
def test_a_difference_between_targets_has_an_honest_interval(method):
    result = fit(method=method, weight=False, household=False)

    def incremental(first, second):
        return result.difference(first, second).row(0, named=True)

    by_age = result.table("age")["incremental"]
    real, none = incremental("age=under 25", "age=over 54"), incremental("gender=male", "gender=female")
    assert real["difference"] == pytest.approx(by_age[0] - by_age[3])
    assert real["difference_low"] > 0
    assert none["difference_low"] < 0 < none["difference_high"]
    same = incremental("a: gender=male", "b: gender=male")
    assert (same["difference"], same["difference_high"]) == pytest.approx((0, 0), abs=0.01)


def test_a_range_does_not_pass_over_a_band_that_it_cannot_read():
    panel = PANEL.with_columns(pl.col("age").replace("over 54", "55-99 (born by 1971)"))
    with pytest.raises(ak.InputError, match="not clear whether"):
        fit(panel, None, census=None).table(targets="age=35+")
