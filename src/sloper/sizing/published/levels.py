"""Generating the levels of one key measurement: evenly spaced, or by k-means. Values are in mm."""

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.metrics import MIN_REPORTED_COUNT

_MAX_CUTS = 300  # candidate boundaries between k-means clusters


class EvenLevels:
    """Evenly spaced levels, aligned on the mean of `values`, whose cells span all of them. `step` pins the spacing."""

    def __init__(self, values: Floats, weights: Floats, resolution: float, step: float | None = None) -> None:
        self.resolution = resolution
        self._step = step
        self._mean = float(values @ weights / weights.sum())
        self._range_below = max(self._mean - values.min(), 0)
        self._range_above = max(values.max() - self._mean, 0)
        self.required_count = round(self._range_below / step) + 1 + round(self._range_above / step) if step else None

    def __call__(self, level_count: int) -> Floats:
        """Return `level_count` ascending levels. The mean is on one if that is odd, and otherwise midway."""
        if self._step and level_count == self.required_count:
            step = self._step
            first_level = self._mean - round(self._range_below / step) * step
        else:
            # Candidate distances from the lower edge to the mean.
            cells_below = np.arange(level_count % 2 / 2 or 1, level_count)
            steps = np.maximum(self._range_below / cells_below, self._range_above / (level_count - cells_below))
            step = self._step or self.resolution * max(1, np.ceil(steps.min() / self.resolution - 1e-9))
            first_level = self._mean - (cells_below[steps.argmin()] - 0.5) * step
        return self.resolution * np.rint(first_level / self.resolution) + step * np.arange(level_count)


class KMeansLevels:
    """Optimal one-dimensional k-means by dynamic programming, with at least `MIN_REPORTED_COUNT` people per cluster."""

    required_count = None

    def __init__(self, values: Floats, weights: Floats, resolution: float) -> None:
        self.resolution = resolution
        self._mean = np.average(values, weights=weights)
        order = values.argsort()
        offsets = values[order] - self._mean
        weights = weights[order]
        cuts = np.concatenate([[0], np.flatnonzero(np.diff(offsets)) + 1, [len(values)]])
        if len(cuts) > _MAX_CUTS:
            cuts = np.unique(cuts[np.searchsorted(cuts, np.linspace(0, len(values), _MAX_CUTS))])
        prefix_sums = (np.append(0, terms.cumsum())[cuts] for terms in (weights, weights * offsets))
        # Entry (i, j) describes the cluster from cut i to cut j.
        person_counts, cluster_weights, moments = (prefix - prefix[:, None] for prefix in (cuts, *prefix_sums))
        is_allowed = (person_counts >= min(MIN_REPORTED_COUNT, len(values))) & (cluster_weights > 0)
        self._centres = moments / np.where(is_allowed, cluster_weights, 1)
        # Maximising the between-cluster sum of squares minimises the within-cluster sum.
        self._gains = np.where(is_allowed, moments * self._centres, -np.inf)
        self._best_gains = [self._gains[0]]  # entry (k, j) is the optimum for k + 1 clusters up to cut j

    def __call__(self, level_count: int) -> Floats:
        """Return `level_count` ascending levels, or fewer if there are too few people or distinct values."""
        while len(self._best_gains) < level_count:
            self._best_gains.append((self._best_gains[-1][:, None] + self._gains).max(axis=0))
        level_count = int(np.argmax([gains[-1] for gains in self._best_gains[:level_count]])) + 1
        cuts = [len(self._gains) - 1]
        for gains in reversed(self._best_gains[: level_count - 1]):
            cuts.append(int((gains + self._gains[:, cuts[-1]]).argmax()))
        centres = self._mean + self._centres[[*cuts[1:], 0], cuts]
        return self.resolution * np.unique(np.rint(centres / self.resolution))
