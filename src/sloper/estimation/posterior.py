"""Posterior distributions for a batch of people, over the logs of measurements in mm and kg."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.estimation.conditioning import compute_log_determinants

# Student's t degrees of freedom: a person with unusual known values also has less predictable unknown ones.
TAIL_DOF = 40.0


class MissingnessPatterns:
    """Quantities that depend only on which columns are known, with a row for each missingness pattern."""

    def __init__(self, known_mask: Mask, covariance: Floats, precisions: Floats, variances: Floats) -> None:
        self._known_mask = known_mask
        self._covariance = covariance
        self.precisions = precisions
        self.variances = variances  # of the targets' logs, at an average Mahalanobis distance
        self.variances_per_dof = variances / (TAIL_DOF + known_mask.sum(axis=1, keepdims=True))
        self.precision_diagonals = np.einsum("pkk->pk", precisions) + np.finfo(float).tiny
        self.inverse_deviations = known_mask / np.sqrt(covariance.diagonal())

    @cached_property
    def log_determinants(self) -> Floats:
        """The log determinant of the covariance of each missingness pattern's known columns."""
        return compute_log_determinants(self._covariance, self._known_mask)


@dataclass(slots=True, eq=False)
class SubmodelPosterior:
    """The posterior from one sex's submodel. Properties are computed on each access: most are never read."""

    log_means: Floats  # by target
    squared_distances: Floats  # squared Mahalanobis distances, which bound every squared z-score
    values: Floats
    residuals: Floats  # from the mean; 0 where missing
    weighted_residuals: Floats  # the precision matrix times `residuals`
    missingness: MissingnessPatterns
    pattern_indices: Ints | slice  # by row; a slice if all rows share one missingness pattern

    @property
    def variances(self) -> Floats:
        """The variance of each target's log."""
        return self.missingness.variances_per_dof[self.pattern_indices] * (self.squared_distances[:, None] + TAIL_DOF)

    @property
    def log_likelihoods(self) -> Floats:
        """The log likelihood of each row's known values, up to a constant."""
        return (self.squared_distances + self.missingness.log_determinants[self.pattern_indices]) * -0.5

    @property
    def conditional_z_scores(self) -> Floats:
        """The z-score of each known value given the row's other values, or 0 where it is missing."""
        return self.weighted_residuals / np.sqrt(self.missingness.precision_diagonals)[self.pattern_indices]

    @property
    def expected_values(self) -> Floats:
        """The expectation of each known value given the row's other values, in mm or kg."""
        precisions = self.missingness.precision_diagonals[self.pattern_indices]
        return self.values * np.exp(-self.weighted_residuals / precisions)

    @property
    def marginal_z_scores(self) -> Floats:
        """The z-score of each known value, ignoring the row's other values."""
        return self.residuals * self.missingness.inverse_deviations[self.pattern_indices]


def compute_responsibility(first: SubmodelPosterior, second: SubmodelPosterior) -> Floats:
    """Return the posterior probability of mixture component `first` under equal priors, shape (row_count, 1)."""
    log_likelihood_ratio = first.log_likelihoods - second.log_likelihoods
    # The logistic function, written with tanh to avoid overflow.
    return np.tanh(log_likelihood_ratio[:, None] * 0.5) * 0.5 + 0.5


class MixturePosterior:
    """The mixture of the two sexes' posteriors `a` and `b`, with the interface of a `SubmodelPosterior`."""

    def __init__(self, a: SubmodelPosterior, b: SubmodelPosterior) -> None:
        self._a, self._b = a, b
        self._responsibility = compute_responsibility(a, b)
        self._mean_difference = a.log_means - b.log_means
        self._prefers_a = self._responsibility > 0.5
        self.log_means: Floats = b.log_means + self._responsibility * self._mean_difference
        is_a_likelier = self._prefers_a[:, 0]
        self.squared_distances: Floats = np.where(is_a_likelier, a.squared_distances, b.squared_distances)

    @property
    def variances(self) -> Floats:
        """The variance of each target's log, by the law of total variance over the two components."""
        p = self._responsibility
        return p * self._a.variances + (1.0 - p) * (self._b.variances + p * np.square(self._mean_difference))

    @property
    def conditional_z_scores(self) -> Floats:
        """The z-score of each known value given the row's other values, under the row's likelier component."""
        return np.where(self._prefers_a, self._a.conditional_z_scores, self._b.conditional_z_scores)

    @property
    def expected_values(self) -> Floats:
        """The expectation of each known value given the row's others, in mm or kg, under its likelier component."""
        return np.where(self._prefers_a, self._a.expected_values, self._b.expected_values)

    @property
    def marginal_z_scores(self) -> Floats:
        """The z-score of each known value, ignoring the row's other values, under the row's likelier component."""
        return np.where(self._prefers_a, self._a.marginal_z_scores, self._b.marginal_z_scores)


Posterior = SubmodelPosterior | MixturePosterior


def combine_posteriors(posteriors: Sequence[SubmodelPosterior]) -> Posterior:
    """Return the mixture of the two sexes' `posteriors`, or the only one if the sex is known."""
    return posteriors[0] if len(posteriors) == 1 else MixturePosterior(*posteriors)
