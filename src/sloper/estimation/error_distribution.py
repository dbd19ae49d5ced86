"""The distribution of a recorded measurement about its estimate: Student's t in logs, then rounding to the mm.

A Gaussian without rounding understates the probability of a good fit by 2 to 4 points on the ANSUR surveys.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count, islice
from math import isqrt
from statistics import NormalDist

import numpy as np

from sloper.core.arrays import Floats, Mask, make_read_only
from sloper.core.measurements import get_measurement
from sloper.estimation.posterior import TAIL_DOF

_EPSILON = 1e-6  # mm; keeps range ends inclusive despite rounding in unit conversions


def draw_errors(rng: np.random.Generator, row_count: int, dimension_count: int) -> Floats:
    """Return random errors with identity covariance, shape (row_count, dimension_count)."""
    return _convert_to_student_t(rng.standard_normal((row_count, dimension_count + 1)))


@lru_cache(16)
def build_quasi_random_errors(row_count: int, dimension_count: int) -> Floats:
    """Return an even `row_count` of fixed, antithetic errors, whitened so that their covariance is the identity.

    Every person is scored with the same draws, so their error is a bias. A Richtmyer sequence, the multiples of the
    square roots of primes modulo 1, makes it much smaller than pseudorandom draws would.
    """
    primes = (number for number in count(2) if all(number % factor for factor in range(2, isqrt(number) + 1)))
    steps = np.sqrt(list(islice(primes, dimension_count + 1)))
    uniforms = np.outer(np.arange(row_count // 2) + 0.5, steps) % 1
    errors = _convert_to_student_t(np.vectorize(NormalDist().inv_cdf)(uniforms))
    errors = errors @ np.linalg.inv(np.linalg.cholesky(errors.T @ errors / len(errors))).T
    return make_read_only(np.vstack([errors, -errors]))


def _convert_to_student_t(normals: Floats) -> Floats:
    """Return multivariate t variates of unit variance. The last column of the standard `normals` sets their scale."""
    variance = 2 / (9 * TAIL_DOF)
    chi_squares = TAIL_DOF * (1 - variance + np.sqrt(variance) * normals[:, -1:]) ** 3  # Wilson-Hilferty
    return normals[:, :-1] * np.sqrt((TAIL_DOF - 2) / chi_squares)


def round_lengths(values: Floats, names: Sequence[str]) -> Floats:
    """Return `values`, whose columns are `names`, with lengths in whole mm, as a survey records them."""
    return np.where(_find_lengths(names), np.rint(values), values)


def widen_for_rounding(low: Floats, high: Floats, names: Sequence[str]) -> Floats:
    """Return the stacked ends of the intervals that `round_lengths` maps into [`low`, `high`].

    This is a continuity correction: an inclusive range of 30 mm contains 31 recorded values.
    """
    return np.where(_find_lengths(names), [np.ceil(low - _EPSILON) - 0.5, np.floor(high + _EPSILON) + 0.5], [low, high])


def _find_lengths(names: Sequence[str]) -> Mask:
    """Return the mask of the lengths in `names`."""
    return np.array([get_measurement(name).kind == "length" for name in names])
