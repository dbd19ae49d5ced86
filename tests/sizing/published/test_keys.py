import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from sloper.core.errors import OptionError
from sloper.core.messages import Option
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.published.keys import (
    choose_factor_count,
    choose_keys,
    compute_adequacy,
    compute_correlation,
    compute_principal_components,
    pair_keys_with_factors,
    rotate_varimax,
)
from sloper.sizing.published.settings import PublishedSettings

# Sleeve, shirt length, collar, chest and chest front, as the paper prints them.
EIGENVALUES = np.array([1.967832, 1.157967, 0.786851, 0.715835, 0.371514])
LOADINGS = np.array(
    [[0.895248, -0.014347], [0.867594, -0.087954], [0.020411, 0.755204], [-0.075174, 0.717556], [-0.435369, 0.531822]]
)


def select_keys(bodies, problem=None, **settings):
    zeros = np.zeros(len(bodies), int)
    sizing_problem = SizingProblem(tuple("abcdefgh"[: bodies.shape[1]]), None, "distance", 1, **problem or {})
    return choose_keys(
        DesignSample(bodies, np.ones(len(bodies)), zeros, zeros), sizing_problem, PublishedSettings(**settings)
    )


def make_two_factor_bodies():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(2000, 2))[:, [0, 0, 0, 1, 1, 1]]
    return signal + rng.normal(size=(2000, 6)) * [1, 0.2, 1, 1.3, 1.3, 0.3]


def test_varimax_reproduces_published_loadings_and_eigenvalues():
    eigenvalues, unrotated_loadings = compute_principal_components(LOADINGS @ LOADINGS.T)
    assert eigenvalues[:2] == pytest.approx(EIGENVALUES[:2], abs=1e-5)
    assert np.abs(np.abs(unrotated_loadings[:, :2]) - np.abs(LOADINGS)).max() > 0.2
    assert rotate_varimax(unrotated_loadings[:, :2]) == pytest.approx(LOADINGS, abs=1e-4)


def test_published_loadings_select_sleeve_and_collar():
    assert choose_factor_count(EIGENVALUES, min_count=1) == (2, "eigenvalues")
    assert pair_keys_with_factors(LOADINGS) == {0: 0, 2: 1}


@pytest.mark.parametrize(
    ("eigenvalues", "min_count", "expected"),
    [
        ([3.06, 0.79, 0.15], 1, (1, "eigenvalues")),
        ([3.06, 0.79, 0.15], 2, (2, "floor")),
        ([2, 0], 2, (1, "eigenvalues")),
        ([1], 2, (1, "floor")),
        ([1.3, 1.2, 1.2, 1.1, 0.2], 2, (3, "ceiling")),
    ],
)
def test_factor_count_is_clamped(eigenvalues, min_count, expected):
    assert choose_factor_count(np.array(eigenvalues), min_count) == expected


def test_factors_get_distinct_keys():
    assert pair_keys_with_factors(np.array([[0.7, -0.71], [0.6, 0.1], [0.1, 0.5]])) == {0: 1, 1: 0}


@given(st.integers(0, 999), st.integers(1, 3))
def test_varimax_is_orthogonal_and_locally_optimal(seed, factors):
    def compute_criterion(loadings):
        return np.var(np.square(loadings), axis=0).sum()

    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(6, factors))
    rotated_loadings = rotate_varimax(loadings)
    assert rotated_loadings @ rotated_loadings.T == pytest.approx(loadings @ loadings.T)
    perturbation = np.linalg.qr(np.eye(factors) + 0.05 * rng.normal(size=(factors, factors)))[0]
    assert (
        compute_criterion(rotated_loadings)
        >= max(compute_criterion(loadings), compute_criterion(rotated_loadings @ perturbation)) - 1e-9
    )


def test_integer_weights_equal_repeated_rows():
    bodies = make_two_factor_bodies()[:50]
    repeats = np.arange(50) % 4
    assert compute_correlation(bodies, repeats) == pytest.approx(np.corrcoef(np.repeat(bodies, repeats, axis=0).T))


def test_adequacy_matches_closed_form_for_equal_correlations():
    # The partial correlations are 1/3, and the determinant is 1/2.
    adequacy = compute_adequacy(0.5 + 0.5 * np.eye(3), sample_size=20)
    assert adequacy.kmo == pytest.approx(9 / 13)
    assert adequacy.chi_square == pytest.approx((19 - 11 / 6) * np.log(2))
    assert adequacy.p_value == pytest.approx(chi2.sf(adequacy.chi_square, 3))


def test_highest_loading_measurement_is_the_key():
    selection = select_keys(make_two_factor_bodies())
    assert (selection.keys, selection.axis_by_measure) == ((1, 5), (0, 0, 0, 1, 1, 1))
    assert len(select_keys(make_two_factor_bodies(), factors=3).keys) == 3


def test_pinned_keys_come_first():
    assert select_keys(make_two_factor_bodies(), {"keys": ("d", "a")}).axis_by_measure == (1, 1, 1, 0, 0, 0)
    assert select_keys(make_two_factor_bodies(), {"steps": {"d": 10}}).keys == (3, 1)


@pytest.mark.parametrize("factors", [None, 3])
def test_duplicate_column_gives_keys_but_no_adequacy(factors):
    selection = select_keys(make_two_factor_bodies()[:, [1, 1, 5]], factors=factors)
    assert selection.adequacy is None
    assert np.isfinite(selection.loadings).all()
    assert set(selection.keys) == ({0, 1, 2} if factors else {0, 2})


@pytest.mark.parametrize(
    ("problem", "settings", "code", "options"),
    [
        ({}, {"factors": 3}, "out_of_range", ["factors"]),
        ({"keys": ("a",)}, {"levels": (5, 4)}, "conflicting_options", ["keys", "levels"]),
        ({"steps": {"a": 1, "b": 1}}, {"factors": 1}, "conflicting_options", ["steps", "factors"]),
    ],
)
def test_invalid_key_count_raises_option_error(problem, settings, code, options):
    with pytest.raises(OptionError) as caught:
        select_keys(make_two_factor_bodies()[:, :2], problem, **settings)
    assert (caught.value.code, caught.value.option) == (code, options[0])
    assert [part.name for part in caught.value.message.parts if isinstance(part, Option)] == options
