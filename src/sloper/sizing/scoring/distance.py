"""The distance loss. An encoding has one float32 per person: their squared distance in ticks."""

import numpy as np

from sloper.core.arrays import Array, Floats, Ints
from sloper.sizing.problem import BootstrapSample, SizingProblem
from sloper.sizing.scoring.base import Scorer


class DistanceScorer(Scorer):
    """Scores the distance to the nearest size, with squared distances as encodings."""

    combine_measures = np.add
    combine_sizes = np.minimum

    def __init__(self, sample: BootstrapSample, problem: SizingProblem) -> None:
        self.bodies = sample.bodies / problem.resolution
        self._columns = np.ascontiguousarray(self.bodies.T, np.float32)
        self.scales = np.ones(len(self._columns))
        # Prediction errors add their variance to every expected squared distance.
        variance = 0 if sample.error_std_devs is None else np.square(sample.error_std_devs / problem.resolution).sum()
        self.size_identity = np.full(len(self.bodies), variance, np.float32)
        self._weights = np.full(len(self.bodies), 1 / len(self.bodies), np.float32)  # faster than mean()
        self.chart_identity = self.size_identity + np.float32(1e12)

    def encode_values(self, measure_index: int, values: Ints) -> Array:
        """Return each person's squared difference from `values` of one measurement, shape (*values.shape, people).

        `values` are in multiples of the chart's resolution.
        """
        differences: Array = self._columns[measure_index] - values[..., None].astype(np.float32)
        return np.square(differences, out=differences)

    def score_charts(self, encodings: Array) -> Floats:
        """Return the negated mean distance."""
        return -(np.sqrt(encodings) @ self._weights).astype(float)
