"""The fit and cost losses of bodies that are predicted at issue. An encoding has float32 probabilities."""

from functools import cached_property

import numpy as np

from sloper.core.arrays import Array, Floats, Ints
from sloper.sizing.problem import BootstrapSample, SizingProblem
from sloper.sizing.scoring.fit import ToleranceScorer

_MIN_STD_DEV = 1e-6  # ticks; for a measurement that is taken at issue
_MAX_Z_SCORE = 5  # a probability beyond it is 0, which also keeps products out of the slow subnormal range
_RIDGE_RATIO = 0.01  # of the errors' variance


class ExpectedFitScorer(ToleranceScorer):
    """Scores each person's best size by its expected gain, given independent normal errors of the predictions.

    A value's encoding has each person's probability of being within each range, side by side. A size's encoding has
    their expected gain, preceded by their probability of a good fit if a group's coverage needs it.
    """

    combine_measures = np.multiply
    combine_sizes = np.maximum

    def __init__(self, sample: BootstrapSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        assert sample.error_std_devs is not None
        self._error_std_devs = np.maximum(sample.error_std_devs / problem.resolution, _MIN_STD_DEV)
        self._columns = np.ascontiguousarray(sample.bodies.T / problem.resolution)
        # The width of the uniform distribution that has the variance of the good range plus that of the error.
        self.scales = np.sqrt(self.scales**2 + 12 * self._error_std_devs**2)
        self._person_count = len(self.bodies)
        self.size_identity = np.ones(len(self._range_gains) * self._person_count, np.float32)
        self.chart_identity = np.zeros_like(self.finish_encodings(self.size_identity.copy()))
        margins = _MAX_Z_SCORE * self._error_std_devs + 1  # a table's end rows are 0, for values clipped to them
        self._offsets = np.floor(self._columns.min(axis=1) - self._tight[-1] - margins).astype(int)
        row_counts = np.ceil(self._columns.max(axis=1) + self._loose[-1] + margins).astype(int) - self._offsets + 1
        # Rows are computed on first use, because a local search visits few of them.
        self._tables = [np.empty((row_count, len(self.size_identity)), np.float32) for row_count in row_counts]
        self._is_computed = [np.zeros(row_count, bool) for row_count in row_counts]
        person_groups = np.repeat(np.arange(len(self._person_counts)), self._person_counts)
        self._group_weights = (np.eye(len(self._person_counts)) / self._person_counts)[person_groups].astype(np.float32)

    @cached_property
    def covariance(self) -> Floats:
        """The covariance matrix of the predictions, with a ridge, because they span fewer dimensions than they have."""
        return super().covariance + np.diag(_RIDGE_RATIO * self._error_std_devs**2)

    def encode_values(self, measure_index: int, values: Ints) -> Array:
        """Return the probabilities of being within each range of `values` of one measurement, which are in ticks."""
        table = self._tables[measure_index]
        is_computed = self._is_computed[measure_index]
        rows = np.minimum(np.maximum(values - self._offsets[measure_index], 0), len(table) - 1)
        if not is_computed[rows].all():
            new_rows = np.unique(rows[~is_computed[rows]])
            table[new_rows] = self._compute_probabilities(measure_index, new_rows + self._offsets[measure_index])
            is_computed[new_rows] = True
        return table.take(rows, axis=0)

    def finish_encodings(self, encodings: Array) -> Array:
        """Return each person's expected gain from the probabilities in `encodings`, which are modified."""
        if len(self._range_gains) == 1:
            return encodings
        good, gains = encodings[..., : self._person_count], encodings[..., self._person_count :]
        good_gain, acceptable_gain = self._range_gains.tolist()
        gains *= acceptable_gain
        gains += good_gain * good
        return encodings if self._min_coverage else gains

    def score_charts(self, encodings: Array) -> Floats:
        """Return 1 minus the expected cost, less a penalty for the largest shortfall in any group's coverage."""
        gains = (encodings[..., -self._person_count :] @ self._group_weights).astype(float)
        if not self._min_coverage:
            return gains @ self._group_shares + self._min_score
        return self._score_groups(gains, encodings[..., : self._person_count] @ self._group_weights)

    def _compute_probabilities(self, measure_index: int, values: Ints) -> Floats:
        """Return the rows of one measurement's table for `values` in ticks, shape (values, ranges * people)."""
        from scipy.special import ndtr

        differences = values[:, None, None] - self._columns[measure_index]
        std_dev = self._error_std_devs[measure_index]
        high = (differences + self._tight[:, measure_index, None]) / std_dev
        low = (differences - self._loose[:, measure_index, None]) / std_dev
        is_possible = (low < _MAX_Z_SCORE) & (high > -_MAX_Z_SCORE)
        probabilities = np.zeros(high.shape)
        probabilities[is_possible] = ndtr(high[is_possible]) - ndtr(low[is_possible])
        return probabilities.reshape(len(values), -1)
