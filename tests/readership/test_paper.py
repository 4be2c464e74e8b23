"""Expected values are those printed by Frankel, Baim, Galin and Agresti."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import audiencekit as ak
from benchmarks.magazines import TABLE_1, table_1

TABLE_2 = """
    11111111 00000001 00000000 11111111 01011000 11111111 10100000 10001000 00101111 00000000
    00000000 11111111 00000000 11111111 11110111 01111111 11111111 00011000 00000000 11111111
    11111110 11111111 00000000 11010111 11111111 00000000 00000000 00000011 11100100 00000000"""
RAW = "134 89 82 128 97 127 93 95 106 86 75 117 69 121 110 108 122 92 77 115 108 121 76 105 128 87 64 95 93 81"
FINAL = "128 91 84 124 97 123 94 95 105 88 78 114 72 118 109 107 119 93 80 113 107 118 79 104 124 88 68 96 94 83"
MATRIX = pl.read_csv(TABLE_1).drop("issue_date").to_numpy()


@pytest.fixture(scope="module")
def paper():
    return ak.issue_audiences(TABLE_1, sample_size=1400, method="mri")


def test_table_2(paper):
    assert "".join(map(str, paper.above_median()["above"])) == "".join(TABLE_2.split())


def test_table_3(paper):
    counts, test = paper.persistence_counts(), paper.persistence().row(0, named=True)
    assert counts["actual"].to_list() == [9, 1, 4, 1, 1, 1, 1, 3, 9]
    assert_allclose(counts["expected"], [0.12, 0.94, 3.28, 6.56, 8.20, 6.56, 3.28, 0.94, 0.12], atol=0.005)
    assert_allclose(test["chi_square_p"], 3.3552e-290, rtol=1e-4)
    assert (test["p_value"], test["p_is_bound"]) == (0.001, True)


def test_table_4():
    hits = np.array([18, 17, 16, 15, 14, 14, 13, 12, 11, 11, 10, 10, 10, 10, 10, 9, 8, 7])
    printed = [290, 286, 282, 277, 273, 273, 268, 264, 259, 259, 254, 254, 254, 254, 254, 249, 244, 239]
    assert_allclose(1000 * ak.james_stein(hits / 45, 45), printed, atol=1)


def test_james_stein_never_shrinks_past_the_mean():
    assert np.ptp(ak.james_stein([0.30, 0.31, 0.29, 0.30, 0.30], 45)) == 0
    assert_allclose(ak.james_stein([0.2] * 4, 10), 0.2)


@pytest.mark.parametrize(("shares", "size"), [([0.1, 0.2, 0.3], 45), ([10, 20, 30, 40], 45), ([0.1] * 4, 0), ("a", 1)])
def test_james_stein_refuses_what_it_cannot_shrink(shares, size):
    with pytest.raises(ak.InputError):
        ak.james_stein(shares, size)


def test_table_5_and_r(paper):
    working = paper.mri_working()
    printed = {
        "cv": [19006, 19609, 19078, 19822, 21127, 23381, 22607, 23230],
        "sampling_cv": [7728, 6509, 6144, 6029, 5808, 5681, 5654, 5577],
        "true_cv": [13794, 15218, 14934, 15755, 17210, 19549, 18793, 19468],
        "mean_true_cv": [16840] * 8,
    }
    for column, figures in printed.items():
        assert_allclose(1e5 * working[column], figures, atol=2)
    assert working["r"][0] == pytest.approx(0.85885, abs=1e-4)


def test_table_6(paper):
    assert paper.table()["raw_index"].round().to_list() == list(map(int, RAW.split()))
    assert paper.table()["index"].round().to_list() == list(map(int, FINAL.split()))


def test_the_papers_index_is_rescaled_only_to_make_an_audience(paper):
    table = ak.issue_audiences(table_1(), pl.DataFrame({"title": "Weekly", "audience": 5e6}), method="mri").table()
    assert_allclose(table["index"], paper.table()["index"])
    assert table["audience"].mean() == pytest.approx(5e6)


def test_r_hardly_depends_on_the_base_period(paper):
    small_issues = ak.issue_audiences(table_1(), base=("2006-12-11", "2007-01-15"))
    assert small_issues.mri_working()["r"][0] == pytest.approx(paper.mri_working()["r"][0], abs=0.01)


@pytest.mark.parametrize(("sample_size", "r"), [(20, 0), (10**8, 1)])
def test_r_stays_within_0_and_1(sample_size, r):
    assert ak.issue_audiences(TABLE_1, sample_size=sample_size).mri_working()["r"][0] == r


@pytest.mark.parametrize("weighting", ["simple", "time-compensated", "indexed"])
def test_each_weighting_is_section_3s_sum(weighting):
    curve = [0.5, 0.75, 0.85, 0.9, 0.94, 0.97, 0.99, 1.0]
    k = {"simple": np.ones(8), "time-compensated": 1 / np.array(curve), "indexed": 1 / MATRIX.mean(0)}[weighting]
    options = {"curve": curve} if weighting == "time-compensated" else {}
    table = ak.issue_audiences(table_1(), method="raw", weighting=weighting, **options).table()
    assert_allclose(table["index"], 100 * (MATRIX @ k) / (MATRIX @ k).mean())


def test_filled_cells_are_the_least_squares_fit_and_are_marked():
    gaps = np.zeros(MATRIX.shape, bool)
    gaps[[0, 3, 3, 10, 17, 25], [0, 2, 3, 7, 4, 0]] = True
    issue, week = np.indices(MATRIX.shape)
    design = np.dstack([np.eye(30)[issue], np.eye(8)[week]])
    expected = design[gaps] @ np.linalg.lstsq(design[~gaps], MATRIX[~gaps])[0]

    readings = ak.issue_audiences(table_1().sort("issue_date", "week").filter(~gaps.ravel())).readings()
    assert readings["filled"].to_list() == gaps.ravel().tolist()
    assert_allclose(readings.filter("filled")["read"], expected, atol=1e-9)


def test_a_filled_share_is_never_negative():
    dates = [dt.date(2025, 1, day) for day in (6, 13, 20)]
    wide = pl.DataFrame({"issue_date": dates, "1": [0.1, None, 0.1], "2": [0.5, 0.01, 0.5], "3": [0.6, 0.02, 0.6]})
    assert ak.issue_audiences(wide, sample_size=500).readings().filter("filled")["read"].to_list() == [0]


def test_weeks_still_to_come_are_not_filled():
    first_week = table_1().filter((pl.col("issue_date") != dt.date(2006, 12, 18)) | (pl.col("week") == 1))
    result = ak.issue_audiences(first_week, method="raw")
    assert not result.readings()["filled"].any()
    assert result.table()["index"][26] == pytest.approx(100 * MATRIX[26, 0] / np.delete(MATRIX[:, 0], 26).mean())


def test_note_i_and_the_annual_sample():
    size = ak.survey_size(0.005, sample_size=20_000)
    assert size.relative_error == pytest.approx(0.09975, abs=1e-5)
    assert (size.annual_sample, size.weekly_sample) == (130_000, 2_500)
    assert ak.survey_size(0.005, relative_error=size.relative_error).sample_size == 20_000


@pytest.mark.parametrize("options", [{}, {"relative_error": 0.1, "sample_size": 100}, {"relative_error": 10}])
def test_survey_size_needs_one_sensible_question(options):
    with pytest.raises(ak.InputError, match="relative_error"):
        ak.survey_size(0.1, **options)
