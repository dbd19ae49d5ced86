"""Trimming outliers: the people outside the sphere, and those in small clusters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.sizing.published.labelling import OUTSIDE_LABEL, ClusterLabeller
from sloper.sizing.published.settings import PublishedSettings
from sloper.sizing.published.sphere import fit_sphere

_DEFAULT_BIN_COUNTS = {1: 40, 2: 40, 3: 20}  # by number of keys; at q = 200 the kernel's standard deviation is 1/20
_SOLVER_TOLERANCE = 1e-4  # the sphere's threshold ranges from about 0.02 to 1


@dataclass(frozen=True)
class TrimResult:
    """The outcome of trimming with one C and q."""

    is_inside: Callable[[Floats], Mask]  # whether the sphere contains each row of key measurements, in mm
    inlier_mask: Mask  # one per person
    outside_count: int  # people
    cluster_count: int
    dropped_cluster_count: int


class OutlierTrimmer:
    """Trims one sample for any C and q. `keys` has shape (people, keys), and `weights` has a mean of 1.

    Keys are min-max scaled, and the people in each bin are merged into one weighted point.
    """

    def __init__(self, keys: Floats, weights: Floats, settings: PublishedSettings) -> None:
        self._minimum = keys.min(axis=0)
        self._range = np.where(np.ptp(keys, axis=0) > 0, np.ptp(keys, axis=0), 1)
        points = (keys - self._minimum) / self._range
        bin_count = _DEFAULT_BIN_COUNTS[keys.shape[1]] if settings.sphere_bins is None else settings.sphere_bins
        self._bins = np.unique(np.rint(points * bin_count) if bin_count else points, axis=0, return_inverse=True)[1]
        self._weights = np.bincount(self._bins, weights).astype(float)
        self._points = np.column_stack([np.bincount(self._bins, weights * key) / self._weights for key in points.T])
        self._labeller = ClusterLabeller(self._points, settings.segment_samples)
        self._coverage = settings.coverage

    def find_inliers(self, c: float, q: float) -> Mask:
        """Return whether each person is kept by `trim_outliers(c, q)`, but faster.

        Clusters are not labelled if more people are outside the sphere than may be trimmed.
        """
        solution = fit_sphere(self._points, c * self._weights, q, _SOLVER_TOLERANCE)
        if np.average(solution.inside_mask, weights=self._weights) < self._coverage:
            labels = np.where(solution.inside_mask, 0, OUTSIDE_LABEL)
        else:
            labels = self._labeller.compute_labels(solution.sphere, solution.inside_mask)
        return ~select_outliers(labels, solution.kernel_sums, self._weights, self._coverage)[self._bins]

    def trim_outliers(self, c: float, q: float) -> TrimResult:
        """Cluster with `c` and `q`, and trim outliers down to the requested coverage."""
        solution = fit_sphere(self._points, c * self._weights, q, _SOLVER_TOLERANCE)
        labels = self._labeller.compute_labels(solution.sphere, solution.inside_mask)
        outliers = select_outliers(labels, solution.kernel_sums, self._weights, self._coverage)
        return TrimResult(
            is_inside=lambda keys: solution.sphere.contains_points((keys - self._minimum) / self._range),
            inlier_mask=~outliers[self._bins],
            outside_count=int(np.sum(labels[self._bins] == OUTSIDE_LABEL)),
            cluster_count=int(labels.max()) + 1,
            dropped_cluster_count=len(np.unique(labels[outliers & (labels != OUTSIDE_LABEL)])),
        )


def select_outliers(labels: Ints, kernel_sums: Floats, weights: Floats, coverage: float) -> Mask:
    """Select points outside the sphere, farthest first, then whole clusters, smallest first, while `coverage` remains.

    The largest cluster is never selected.
    """
    outside_rows = np.flatnonzero(labels == OUTSIDE_LABEL)
    cluster_weights = np.bincount(labels - OUTSIDE_LABEL, weights)[1:]
    ranks = np.append(len(outside_rows) + np.argsort(np.argsort(cluster_weights, kind="stable")), 0)[labels]
    ranks[outside_rows[kernel_sums[outside_rows].argsort()]] = np.arange(len(outside_rows))
    trimmed_shares = np.cumsum(np.bincount(ranks, weights))[:-1] / weights.sum()
    return ranks < np.sum(trimmed_shares <= (1 - coverage) * (1 + 1e-9))
