"""Choosing the key measurements by factor analysis, and the key that each other measurement is graded with."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.errors import OptionError
from sloper.core.messages import Option, Text, join_text
from sloper.core.survey import compute_effective_size
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.published.settings import MAX_KEYS, PublishedSettings

_EPSILON = 1e-9  # a smaller eigenvalue is rounding error
_MAX_SWEEPS = 100
KeyCountReason = Literal["eigenvalues", "floor", "ceiling", "asked"]


@dataclass(frozen=True)
class SamplingAdequacy:
    """The Kaiser-Meyer-Olkin measure, and Bartlett's test of sphericity."""

    kmo: float
    chi_square: float
    degrees_of_freedom: int
    p_value: float


def compute_correlation(bodies: Floats, weights: Floats) -> Floats:
    """Return the weighted correlation matrix. A constant column has zero correlation with every other."""
    offsets = (bodies - np.average(bodies, axis=0, weights=weights)) * (np.ptp(bodies, axis=0) > 0)
    covariance = (offsets.T * weights) @ offsets
    std_devs = np.sqrt(np.diag(covariance))
    std_devs[std_devs == 0] = 1
    correlation = covariance / np.outer(std_devs, std_devs)
    np.fill_diagonal(correlation, 1)
    return correlation


def compute_principal_components(correlation: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues in descending order, and the loadings, shape (measurements, components)."""
    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    eigenvalues = np.maximum(eigenvalues[::-1], 0)
    return eigenvalues, eigenvectors[:, ::-1] * np.sqrt(eigenvalues)


def rotate_varimax(loadings: Floats) -> Floats:
    """Return `loadings` after pairwise varimax rotations, with the factors in descending order of variance.

    The paper does not name its rotation. Varimax is our reading: it reproduces the paper's printed loadings, provided
    that the rows are not Kaiser-normalised.
    """
    factors = loadings.copy()
    for _ in range(_MAX_SWEEPS):
        max_angle = 0.0
        for i, j in combinations(range(factors.shape[1]), 2):
            pair = factors[:, i] + 1j * factors[:, j]
            angle = np.angle(np.sum(pair**4) - np.sum(pair**2) ** 2 / len(pair)) / 4
            pair *= np.exp(-1j * angle)
            factors[:, i], factors[:, j] = pair.real, pair.imag
            max_angle = max(max_angle, abs(angle))
        if max_angle < _EPSILON:
            break
    factors *= np.where(factors.max(axis=0) >= -factors.min(axis=0), 1, -1)
    return factors[:, np.argsort(-np.square(factors).sum(axis=0).round(9), kind="stable")]


def compute_adequacy(correlation: Floats, sample_size: float) -> SamplingAdequacy | None:
    """Return the adequacy statistics, or None for a single measurement or a singular matrix, which have none."""
    from scipy.special import chdtrc

    p = len(correlation)
    eigenvalues = np.linalg.eigvalsh(correlation)
    if p < 2 or eigenvalues[0] < _EPSILON:
        return None
    precision = np.linalg.inv(correlation)
    partials = precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    simple_sum, partial_sum = (np.square(matrix[np.triu_indices(p, 1)]).sum() for matrix in (correlation, partials))
    kmo = simple_sum / (simple_sum + partial_sum) if simple_sum else 0.5  # the limit as correlations tend to 0
    chi_square = max(0, -(sample_size - 1 - (2 * p + 5) / 6) * np.log(eigenvalues).sum())
    degrees = p * (p - 1) // 2
    return SamplingAdequacy(float(kmo), float(chi_square), degrees, float(chdtrc(degrees, chi_square)))


@dataclass(frozen=True)
class KeySelection:
    """The key measurements, and the factor analysis that selected them."""

    eigenvalues: Floats
    loadings: Floats  # rotated, shape (measurements, factors), with the factors in the order of `keys`
    adequacy: SamplingAdequacy | None
    keys: tuple[int, ...]
    axis_by_measure: tuple[int, ...]  # the axis that each measurement is graded along
    reason: KeyCountReason  # what determined the number of keys
    is_pinned: bool  # whether the user specified any key


def choose_keys(sample: DesignSample, problem: SizingProblem, settings: PublishedSettings) -> KeySelection:
    """Return the keys that `problem` pins, followed by the highest-loading measurement of each remaining factor."""
    pinned_keys = [problem.measures.index(name) for name in problem.keys or problem.steps]
    correlation = compute_correlation(sample.bodies, sample.weights)
    eigenvalues, components = compute_principal_components(correlation)
    factor_count, reason = choose_factor_count(eigenvalues, settings.least_factors)
    requested_count = _get_requested_count(problem, settings)
    if requested_count or len(pinned_keys) > factor_count:
        factor_count = requested_count or len(pinned_keys)
        reason = "asked"
    loadings = rotate_varimax(components[:, :factor_count])
    factor_by_key = pair_keys_with_factors(loadings, pinned_keys)
    keys = (*pinned_keys, *sorted(factor_by_key.keys() - pinned_keys, key=factor_by_key.__getitem__))
    loadings = loadings[:, [factor_by_key[key] for key in keys]]
    # A pinned key need not represent any factor, so use its correlations instead of the loadings.
    axes = np.abs(correlation[:, keys] if pinned_keys else loadings).argmax(axis=1)
    axes[list(keys)] = range(factor_count)
    adequacy = compute_adequacy(correlation, compute_effective_size(sample.weights))
    return KeySelection(eigenvalues, loadings, adequacy, keys, tuple(axes.tolist()), reason, bool(pinned_keys))


def choose_factor_count(eigenvalues: Floats, min_count: int) -> tuple[int, KeyCountReason]:
    """Count the eigenvalues above 1 (Kaiser's rule), clamped to `min_count` and `MAX_KEYS` but never above the rank."""
    factor_count = int(np.sum(eigenvalues > 1 + _EPSILON))
    min_count = min(min_count, int(np.sum(eigenvalues > _EPSILON)))
    if factor_count < min_count:
        return min_count, "floor"
    return (MAX_KEYS, "ceiling") if factor_count > MAX_KEYS else (factor_count, "eigenvalues")


def pair_keys_with_factors(loadings: Floats, pinned_keys: Sequence[int] = ()) -> dict[int, int]:
    """Return each key's factor, by greedy one-to-one matching on absolute loading, with `pinned_keys` keys first."""
    priorities = np.abs(loadings).round(9)
    priorities[list(pinned_keys)] += 2  # exceeds any loading
    factor_by_key = {}
    for _ in range(loadings.shape[1]):
        key, factor = divmod(int(priorities.argmax()), loadings.shape[1])
        factor_by_key[key] = factor
        priorities[key] = priorities[:, factor] = -1
    return factor_by_key


def _get_requested_count(problem: SizingProblem, settings: PublishedSettings) -> int | None:
    """Return the number of keys that the options imply, or None. Raise `OptionError` if they are inconsistent."""
    count_by_option = {"keys": len(problem.keys), "factors": settings.factors or 0, "levels": len(settings.levels)}
    requests = [(Option(name), key_count) for name, key_count in count_by_option.items() if key_count]
    if not requests:
        return None
    if len({key_count for _, key_count in requests}) > 1:
        details = join_text(", ", (Text("{} implies {}", *request) for request in requests))
        text = Text("The options disagree on the number of key measurements: {}.", details)
        raise OptionError(text, code="conflicting_options")
    option, key_count = requests[0]
    if key_count > len(problem.measures):
        text = Text("{} requires {} key measurements, but the chart has {}.", option, key_count, len(problem.measures))
        raise OptionError(text, code="out_of_range", value=key_count)
    if key_count < len(problem.steps):
        text = Text("{@steps} names {} key measurements, but {} allows {}.", len(problem.steps), option, key_count)
        raise OptionError(text, code="conflicting_options")
    return key_count
