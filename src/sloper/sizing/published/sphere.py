"""The minimal enclosing sphere of points, in the feature space of the kernel K(x, y) = exp(-q |x - y|²).

Segments are tested with the identity, at x = (1 - t) a + t b:
K(x, s) = K(a, s)^(1 - t) K(b, s)^t exp(q t (1 - t) |a - b|²).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.svm import OneClassSVM

from sloper.core.arrays import Floats, Mask

KERNEL_BATCH_SIZE = 2**16  # small enough for the CPU cache
MIN_EXPONENT = -300  # exp() of this is negligible, yet its square is still a normal float
_RELATIVE_TOLERANCE = 1e-9  # for rounding error at the sphere's surface and at the bounds
_MAX_BOUND = 2  # never active, because no β exceeds 1
_MAX_SHORT_EXPONENT = 50  # if q |a - b|² is below this, a kernel clipped at one end is negligible along the segment


@dataclass(frozen=True)
class Sphere:
    """R²(x) = 1 - 2 Σ βj K(xj, x) + Σ βi βj K(xi, xj), so x is inside if its kernel sum is at least `threshold`."""

    q: float
    support_vectors: Floats  # the points with β > 0
    betas: Floats
    threshold: float

    def compute_log_kernel(self, points: Floats) -> Floats:
        """Return log K, shape (points, support vectors)."""
        exponents = cdist(points, self.support_vectors, "sqeuclidean")
        exponents *= -self.q
        return exponents

    def compute_kernel_sums(self, points: Floats) -> Floats:
        """Return Σ βj K(xj, x) for each x in `points`."""
        sums = np.empty(len(points))
        batch_size = KERNEL_BATCH_SIZE // len(self.betas) + 1
        for start in range(0, len(points), batch_size):
            rows = slice(start, start + batch_size)
            sums[rows] = compute_clipped_exp(self.compute_log_kernel(points[rows])) @ self.betas
        return sums

    def contains_points(self, points: Floats) -> Mask:
        """Return whether each point is inside or on the sphere."""
        return self.compute_kernel_sums(points) >= self.threshold

    def compute_distance(self, kernel_sums: Floats) -> Floats:
        """Return the feature-space distance from the centre of points with these `kernel_sums`."""
        return np.sqrt(np.maximum(1 - 2 * kernel_sums + self._centre_squared_norm, 0))

    @cached_property
    def _centre_squared_norm(self) -> float:
        """Σ βi βj K(xi, xj): the squared norm of the sphere's centre in feature space."""
        return float(self.betas @ self.compute_kernel_sums(self.support_vectors))


@dataclass(frozen=True)
class SphereFit:
    """A sphere, with arrays that describe each point that it was fitted to."""

    sphere: Sphere
    betas: Floats
    bounded_mask: Mask  # β is at its upper bound
    kernel_sums: Floats
    inside_mask: Mask


def compute_clipped_exp(exponents: Floats) -> Floats:
    """Return an upper bound on exp(`exponents`), clipped to avoid slow subnormal arithmetic."""
    return np.exp(np.maximum(exponents, MIN_EXPONENT))


def fit_sphere(points: Floats, bounds: Floats, q: float, tolerance: float) -> SphereFit:
    """Minimise Σ βi βj K(xi, xj) subject to Σ β = 1 and 0 ≤ β ≤ `bounds`, which are positive and sum to more than 1."""
    bounds = np.minimum(bounds, _MAX_BOUND)
    centred_points = points - points.mean(axis=0)
    # The solver initially puts all weight on the first points, and the outermost are the likeliest support vectors.
    order = np.argsort(-np.square(centred_points).sum(axis=1), kind="stable")
    with config_context(assume_finite=True, skip_parameter_validation=True):
        solver = OneClassSVM(gamma=q, nu=1 / bounds.sum(), tol=tolerance)
        solver.fit(centred_points[order], sample_weight=bounds[order])
    betas = np.zeros(len(points))
    betas[order[solver.support_]] = solver.dual_coef_[0]
    sphere = Sphere(q, points[betas > 0], betas[betas > 0], float(solver.offset_[0]))
    sums = sphere.compute_kernel_sums(points)
    is_bounded = betas >= bounds * (1 - _RELATIVE_TOLERANCE)
    # Only a bounded point may be outside, but the solver leaves support vectors on both sides of its threshold.
    threshold = float(sums[~is_bounded].min(initial=sphere.threshold) * (1 - _RELATIVE_TOLERANCE))
    return SphereFit(replace(sphere, threshold=threshold), betas, is_bounded, sums, sums >= threshold)


def are_segments_inside(starts: Floats, ends: Floats, fractions: Floats, sphere: Sphere) -> Mask:
    """Return whether all m samples of each segment are inside. `fractions` are their t, 1/(m + 1) to m/(m + 1)."""
    is_inside = np.empty(len(starts), bool)
    is_short = sphere.q * np.square(ends - starts).sum(axis=1) < _MAX_SHORT_EXPONENT
    batch_size = KERNEL_BATCH_SIZE // len(sphere.betas) + 1
    for mask, sum_kernels in ((is_short, _sum_kernels_by_recurrence), (~is_short, _sum_kernels_directly)):
        rows = np.flatnonzero(mask)
        for offset in range(0, len(rows), batch_size):
            batch = rows[offset : offset + batch_size]
            is_inside[batch] = (
                sum_kernels(starts[batch], ends[batch], fractions, sphere).min(axis=0) >= sphere.threshold
            )
    return is_inside


def _sum_kernels_directly(starts: Floats, ends: Floats, fractions: Floats, sphere: Sphere) -> Floats:
    """Return the kernel sums at `fractions` of each segment, shape (fractions, segments)."""
    return np.array([sphere.compute_kernel_sums(starts + t * (ends - starts)) for t in fractions])


def _sum_kernels_by_recurrence(starts: Floats, ends: Floats, fractions: Floats, sphere: Sphere) -> Floats:
    """Return the kernel sums, using the constant ratio of K(a, s)^(1 - t) K(b, s)^t between consecutive samples."""
    start_logs, end_logs = (np.maximum(sphere.compute_log_kernel(points), MIN_EXPONENT) for points in (starts, ends))
    terms = np.exp(start_logs)
    ratios = np.exp((end_logs - start_logs) * fractions[0])
    sums = np.array([np.multiply(terms, ratios, out=terms) @ sphere.betas for _ in fractions])
    return sums * np.exp(sphere.q * np.outer(fractions * (1 - fractions), np.square(ends - starts).sum(axis=1)))
