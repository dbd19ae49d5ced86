import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sloper.sizing.published.genetic import (
    ParameterRange,
    apply_crossover,
    apply_mutation,
    decode_chromosome,
    run_genetic_search,
    select_by_roulette,
)
from sloper.sizing.published.settings import GeneticSettings

RANGES = (ParameterRange(0.001, 1, logarithmic=True), ParameterRange(1, 200))


def compute_quadratic_loss(c, q):
    return 1000 + np.log10(c / 0.01) ** 2 + ((q - 163) / 60) ** 2


def test_search_beats_random_search_with_equal_budget():
    rng = np.random.default_rng(0)
    win_count = 0
    for seed in range(10):
        result = run_genetic_search(compute_quadratic_loss, RANGES, GeneticSettings(patience=20), seed)
        random_losses = compute_quadratic_loss(
            10 ** rng.uniform(-3, 0, result.evaluation_count), rng.uniform(1, 200, result.evaluation_count)
        )
        win_count += compute_quadratic_loss(*result.best_values) < random_losses.min()
    assert win_count >= 8


@given(st.integers(0, 999), st.integers(2, 9), st.integers(1, 12))
def test_search_is_deterministic_elitist_and_memoised(seed, population, bits):
    settings = GeneticSettings(population=population, bits=bits)
    evaluations = []

    def record_loss(*values):
        evaluations.append(values)
        return compute_quadratic_loss(*values)

    result = run_genetic_search(record_loss, RANGES, settings, seed)
    assert result == run_genetic_search(compute_quadratic_loss, RANGES, settings, seed)
    assert len(evaluations) == len(set(evaluations)) == result.evaluation_count
    assert (
        compute_quadratic_loss(*result.best_values)
        == result.history[-1].best_loss
        == min(compute_quadratic_loss(*values) for values in evaluations)
    )


def test_search_stops_on_stall_or_generation_limit():
    assert len(run_genetic_search(lambda c, q: 1, RANGES, GeneticSettings(), 0).history) == 6
    assert len(run_genetic_search(compute_quadratic_loss, RANGES, GeneticSettings(generations=3), 0).history) == 3


def test_fixed_parameter_is_not_searched():
    fixed_c = ParameterRange(0.7, 0.7)
    result = run_genetic_search(compute_quadratic_loss, (fixed_c, RANGES[1]), GeneticSettings(), 0)
    assert result.best_values == (0.7, pytest.approx(163, abs=9))
    result = run_genetic_search(compute_quadratic_loss, (fixed_c, ParameterRange(5, 5)), GeneticSettings(), 0)
    assert result.evaluation_count == 1


def test_chromosome_decodes_on_linear_and_log_scales():
    assert decode_chromosome(np.array([0, 0, 1, 1], bool), RANGES, 2) == (0.001, 200)
    assert decode_chromosome(np.array([0, 1, 1, 0], bool), RANGES, 2) == pytest.approx((0.01, 1 + 199 * 2 / 3))


def test_roulette_favours_low_loss():
    selection_counts = np.bincount(
        np.array(select_by_roulette(np.tile([1700.0, 1710, 1720], 500), np.random.default_rng(0))) % 3
    )
    assert selection_counts[0] > 1.5 * selection_counts[1] > 3 * selection_counts[2] > 0


def test_crossover_is_single_point_at_requested_rate():
    children = apply_crossover(np.tile([[False], [True]], (1000, 20)), 0.5, np.random.default_rng(0))
    assert (children[::2] != children[1::2]).all()
    assert np.bincount(np.diff(children).sum(axis=1)) == pytest.approx([1000, 1000], rel=0.1)


@pytest.mark.parametrize("flip_rate", [0, 0.1])
def test_mutation_rate_applies_per_chromosome(flip_rate):
    mutants = apply_mutation(np.zeros((4000, 20), bool), 0.3, flip_rate, np.random.default_rng(0))
    assert mutants.any(axis=1).mean() == pytest.approx(0.3, abs=0.02)
