import numpy as np
import pytest

from audiencekit.reach.model.counts import Cells, Counts, Demographic, Panel
from audiencekit.reach.model.pair import Pair
from audiencekit.reach.paper.closed_forms import ASSUMPTIONS, closed_forms


def reach_data(cell, outcome, online_cell, reached, *, weight=None, household=None, online_weight=None):
    cells = int(max(cell.max(), online_cell.max(initial=0))) + 1
    weight = np.ones(len(cell)) if weight is None else weight
    household = np.arange(len(cell)) if household is None else household
    online_weight = np.ones(len(online_cell)) if online_weight is None else online_weight
    sums = (np.bincount(online_cell * 2 + reached, online_weight**k, cells * 2).reshape(-1, 2) for k in range(3))
    levels = Demographic("cell", tuple(map(str, range(cells))), False, np.arange(cells, dtype=float))
    return Pair.of(
        Cells((levels,), np.arange(cells)[:, None], np.ones(cells)),
        Panel(cells, cell, outcome, weight, household),
        Counts(*sums),
    )


def one_cell(outcomes, online):
    outcome, reached = np.repeat(np.arange(4), outcomes), np.repeat(np.arange(2), online)
    found = closed_forms(reach_data(outcome * 0, outcome, reached * 0, reached), np.array([0]), 1)
    return {name: (value[0], error[0]) for name, (value, error) in found.items()}


def test_estimates_are_those_of_section_3():
    found = one_cell([300, 600, 40, 60], [1760, 240])
    pooled = (100 + 240) / 3000
    expected = {"direct": 0.04, "ida": pooled * 0.4, "random_duplication": 0.1 * 0.34, "ida_and_cia": pooled * 0.34}
    assert {name: value for name, (value, _) in found.items()} == pytest.approx(expected)
    assert list(found) == list(ASSUMPTIONS)


def test_section_3_3_example_gives_0_3465():
    found = one_cell([990, 1980, 10, 20], [5940, 60])
    assert round((found["ida_and_cia"][1] / found["random_duplication"][1]) ** 2, 4) == 0.3465


@pytest.mark.parametrize("clustered", [False, True])
def test_standard_errors_match_simulation(clustered):
    # Each cell is one replicate. Neither assumption holds, so the covariance terms count too.
    rng = np.random.default_rng(1)
    replicates, size, online_size = 2000, 400, 600
    together = 2 if clustered else 1
    outcome = rng.choice(4, replicates * size // together, p=[0.35, 0.3, 0.1, 0.25]).repeat(together)
    spread = 0.5 if clustered else 0.0
    data = reach_data(
        np.arange(replicates).repeat(size),
        outcome,
        np.arange(replicates).repeat(online_size),
        rng.binomial(1, 0.45, replicates * online_size),
        weight=rng.lognormal(0, spread, len(outcome)),
        household=np.arange(len(outcome)) // together,
        online_weight=rng.lognormal(0, spread, replicates * online_size),
    )
    for name, (value, error) in closed_forms(data, np.arange(replicates), replicates).items():
        assert np.mean(error**2) / value.var() == pytest.approx(1, abs=3 * np.sqrt(2 / replicates)), name


def test_cells_in_no_group_are_left_out_and_an_empty_group_has_no_figure():
    cell, outcome = np.array([0, 0, 0, 1, 1, 2]), np.array([2, 1, 3, 2, 0, 2])
    data = reach_data(cell, outcome, np.array([0, 3]), np.array([1, 0]))
    value, error = closed_forms(data, np.array([0, 0, -1, 1]), 2)["direct"]
    np.testing.assert_allclose(value, [0.4, np.nan])
    np.testing.assert_allclose(error, [np.sqrt(0.4 * 0.6 / 5), np.nan])


def test_without_an_online_panel_the_ida_adds_nothing():
    found = one_cell([300, 600, 40, 60], [0, 0])
    assert found["ida"] == pytest.approx(found["direct"])
    assert found["ida_and_cia"] == pytest.approx(found["random_duplication"])


def test_a_group_with_no_events_is_not_reported_as_certain():
    value, error = one_cell([40, 60, 0, 0], [100, 0])["direct"]
    wilson_upper_limit = 1.96**2 / (100 + 1.96**2)
    assert value == 0
    assert 1.96 * error == pytest.approx(wilson_upper_limit, rel=1e-3)


@pytest.mark.parametrize("outcomes", [[0, 0, 7, 0], [0, 0, 0, 7], [3, 0, 0, 4], [0, 3, 0, 4], [0, 0, 3, 4]])
def test_no_standard_error_is_zero(outcomes):
    assert all(error > 0.01 for _, error in one_cell(outcomes, [5, 2]).values())
