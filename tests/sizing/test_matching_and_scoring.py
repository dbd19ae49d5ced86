from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import norm

from sloper.blocks.catalogue import GARMENTS
from sloper.core.fit import FIT_CLASS_COSTS
from sloper.sizing.matching import SizeBounds, match_sizes
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.scoring.distance import DistanceScorer
from sloper.sizing.scoring.expected_fit import ExpectedFitScorer
from sloper.sizing.scoring.fit import FitScorer

FIT = GARMENTS["shirt"].fit
SHIRT_MEASURES = tuple(FIT.tolerances)


def make_design_sample(survey):
    zeros = np.zeros(len(survey), int)
    return DesignSample(survey.matrix(SHIRT_MEASURES), survey.weights, zeros, zeros)


@given(st.integers(0, 999), st.integers(1, 12))
def test_matching_and_scorers_match_reference_definitions(men, seed, size_count):
    rng = np.random.default_rng(seed)
    bootstrap = make_design_sample(men).draw_bootstrap(256, rng)
    ticks = draw_sizes(rng, size_count)
    differences = bootstrap.bodies[:, None] - 5 * ticks
    fit_matrix = ((differences <= [10, 40, 20]) & (-differences <= [20, 60, 30])).all(axis=2)
    nearest_distances = cdist(bootstrap.bodies, 5 * ticks).min(axis=1)
    assignment = match_sizes(bootstrap.bodies, SizeBounds.from_tolerances(5.0 * ticks, SHIRT_MEASURES, FIT))
    problem = SizingProblem(SHIRT_MEASURES, FIT, "fit", 5)
    assert (assignment.fits == fit_matrix.any(axis=1)).all()
    assert (fit_matrix[np.arange(256), assignment.size_index] == assignment.fits).all()
    assert assignment.loss == pytest.approx(nearest_distances)
    assert FitScorer(bootstrap, problem).score_sizes(ticks) == fit_matrix.any(axis=1).mean()
    assert DistanceScorer(bootstrap, problem).score_sizes(ticks) == pytest.approx(
        -nearest_distances.mean() / 5, rel=1e-4
    )


def draw_sizes(rng, size_count):
    return np.rint(rng.normal([400, 1050, 880], [40, 150, 60], (size_count, 3)) / 5).astype(int)


def draw_grouped_bootstrap(survey, group_count, rng, error_std_devs=None):
    """Return a bootstrap sample, each person's weight, and each group's mask. Group 1 has the largest chests."""
    groups = (survey["chest_girth"] > 1100).astype(int) * (group_count - 1)
    sample = replace(make_design_sample(survey), groups=groups, error_std_devs=error_std_devs)
    bootstrap = sample.draw_bootstrap(256, rng)
    codes = np.repeat(bootstrap.word_groups, 64)
    return bootstrap, (bootstrap.group_shares / np.bincount(codes))[codes], codes == np.arange(group_count)[:, None]


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([1, 2]))
def test_cost_scorer_matches_assigned_fit_classes(men, seed, size_count, group_count):
    rng = np.random.default_rng(seed)
    bootstrap, weights, masks = draw_grouped_bootstrap(men, group_count, rng)
    ticks = draw_sizes(rng, size_count)
    min_coverage = 0.2 * (group_count - 1)
    scorer = FitScorer(bootstrap, SizingProblem(SHIRT_MEASURES, FIT, "cost", 5, min_group_coverage=min_coverage))
    assignment = match_sizes(bootstrap.bodies, SizeBounds.from_tolerances(5.0 * ticks, SHIRT_MEASURES, FIT))
    cost = np.take(FIT_CLASS_COSTS, assignment.fit_class) @ weights
    shortfall = max(0, min_coverage - min(assignment.fits[mask].mean() for mask in masks))
    assert scorer.score_sizes(ticks) == pytest.approx(1 - cost - 20 * shortfall)
    assert scorer.compute_coverage(ticks) == pytest.approx(assignment.fits @ weights)


@given(st.integers(0, 999), st.sampled_from(["fit", "cost"]), st.sampled_from([1, 2]), st.sampled_from([0, 30]))
def test_expected_fit_scorer_matches_normal_probabilities(men, seed, loss, group_count, chest_std_dev):
    rng = np.random.default_rng(seed)
    std_devs = np.array([15.0, chest_std_dev, 20])
    bootstrap, weights, masks = draw_grouped_bootstrap(men, group_count, rng, std_devs)
    ticks = draw_sizes(rng, 6)
    errors = norm(bootstrap.bodies[:, None] - 5 * ticks, std_devs + 1e-9)
    tight, loose = np.array([[10, 40, 20], [20, 60, 30]])
    good, acceptable = ((errors.cdf(ratio * tight) - errors.cdf(-ratio * loose)).prod(axis=2) for ratio in (1, 2))
    costs = 1 - good if loss == "fit" else acceptable - good + 4 * (1 - acceptable)
    min_coverage = 0.2 * (group_count - 1)
    shortfall = max(0, min_coverage - min(good.max(axis=1)[mask].mean() for mask in masks))
    scorer = ExpectedFitScorer(bootstrap, SizingProblem(SHIRT_MEASURES, FIT, loss, 5, min_group_coverage=min_coverage))
    assert scorer.score_sizes(ticks) == pytest.approx(1 - costs.min(axis=1) @ weights - 20 * shortfall, abs=1e-4)


def test_range_ends_are_inclusive_and_misfit_cause_is_reported():
    bodies = np.array([[410, 1040, 850], [380, 940, 900], [400, 1041, 880], [400, 1000, 840]], float)
    assignment = match_sizes(bodies, SizeBounds.from_tolerances(np.array([[400.0, 1000, 880]]), SHIRT_MEASURES, FIT))
    assert assignment.fits.tolist() == [True, True, False, False]
    assert (assignment.worst_measure_index[2:].tolist(), assignment.is_over[2:].tolist()) == ([1, 2], [True, False])


def test_bootstrap_preserves_moments_and_copies_no_row(men):
    sample = make_design_sample(men)
    bootstrap = sample.draw_bootstrap(32768, np.random.default_rng(0)).bodies
    assert bootstrap.mean(axis=0) == pytest.approx(sample.bodies.mean(axis=0), abs=0.5)
    assert np.cov(bootstrap.T) == pytest.approx(np.cov(sample.bodies.T), rel=0.03)
    assert not {*map(tuple, bootstrap)} & {*map(tuple, sample.bodies)}
