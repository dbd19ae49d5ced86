"""The fit and cost losses of bodies that are measured. An encoding has one uint64 per 64 people and fit class."""

import numpy as np

from sloper.core.arrays import Array, Floats, Ints
from sloper.core.fit import FIT_CLASS_COSTS
from sloper.sizing.problem import WORD_BITS, BootstrapSample, SizingProblem
from sloper.sizing.scoring.base import Scorer

_SHORTFALL_PENALTY = 20  # score traded for one unit of coverage in a group under `min_group_coverage`


class ToleranceScorer(Scorer):
    """Scores 1 minus the mean cost of the fit classes. The fit loss costs 1 for any misfit, so it scores coverage.

    The loss depends on nested ranges around each size: that of a good fit, and for the cost loss that of an acceptable
    one. `bodies` are shifted to the sizes whose good ranges would centre them.
    """

    def __init__(self, sample: BootstrapSample, problem: SizingProblem) -> None:
        assert problem.fit is not None
        tolerances = [problem.fit.tolerances[name] for name in problem.optimised_measures]
        costs = FIT_CLASS_COSTS if problem.loss == "cost" else (0, 1)
        self._range_gains = np.diff(costs).astype(float)  # the cost saved by being within each range
        self._min_score = 1 - costs[-1]
        ranges = np.array([[(item.tight, item.loose), (item.tight_limit, item.loose_limit)] for item in tolerances])
        # Both are in ticks, with shape (ranges, measurements).
        self._tight, self._loose = ranges.T[:, : len(self._range_gains)] / problem.resolution
        self.bodies = sample.bodies / problem.resolution + (self._loose[0] - self._tight[0]) / 2
        self.scales = self._tight[0] + self._loose[0]
        self._min_coverage = problem.min_group_coverage
        groups, self._group_starts, word_counts = np.unique(sample.word_groups, return_index=True, return_counts=True)
        self._person_counts = WORD_BITS * word_counts
        self._group_shares = sample.group_shares[groups]

    def _score_groups(self, gains: Floats, coverages: Floats) -> Floats:
        """Return the score of each group's mean gain, less a penalty for the largest shortfall in coverage.

        `gains` and `coverages` have shape (..., groups).
        """
        shortfall = np.maximum(self._min_coverage - coverages, 0).max(axis=-1)
        return gains @ self._group_shares + self._min_score - _SHORTFALL_PENALTY * shortfall


class FitScorer(ToleranceScorer):
    """Has a bitset of who is within each range, side by side in one encoding."""

    combine_measures = np.bitwise_and
    combine_sizes = np.bitwise_or

    def __init__(self, sample: BootstrapSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        bodies = sample.bodies / problem.resolution
        min_sizes = np.concatenate(np.ceil(bodies - self._tight[:, None]).astype(np.int32))
        max_sizes = np.concatenate(np.floor(bodies + self._loose[:, None]).astype(np.int32))
        self._offsets = min_sizes.min(axis=0) - 1  # a table's end rows are empty, for values clipped to them
        self._bitset_tables = list(map(_build_bitsets, (min_sizes - self._offsets).T, (max_sizes - self._offsets).T))
        self.tolerance_widths = self.scales
        self.chart_identity = np.zeros(len(min_sizes) // WORD_BITS, np.uint64)
        self.size_identity = ~self.chart_identity
        self._word_gains = np.repeat(self._range_gains, len(sample.word_groups)).astype(np.float32)

    def encode_values(self, measure_index: int, values: Ints) -> Array:
        """Return the bitsets of who is within each range of `values` of one measurement, which are in ticks."""
        return self._bitset_tables[measure_index].take(values - self._offsets[measure_index], axis=0, mode="clip")

    def compute_coverage(self, sizes: Ints) -> float:
        """Return the share of people who have a good fit in one of `sizes`, shape (sizes, measurements), in ticks."""
        bit_counts = np.bitwise_count(self.combine_sizes.reduce(self.encode_sizes(sizes)))
        return float(self._compute_shares(bit_counts)[0] @ self._group_shares)

    def score_charts(self, encodings: Array) -> Floats:
        """Return 1 minus the mean cost, less a penalty for the largest shortfall in any group's coverage."""
        bit_counts = np.bitwise_count(encodings)
        if len(self._group_starts) == 1:
            # The totals are integers below 2**24, so float32 is exact.
            return (bit_counts.astype(np.float32) @ self._word_gains) / self._person_counts[0] + self._min_score
        shares = self._compute_shares(bit_counts)
        return self._score_groups(self._range_gains @ shares, shares[..., 0, :])

    def _compute_shares(self, bit_counts: Array) -> Floats:
        """Return each group's share within each range, shape (..., ranges, groups), from each word's `bit_counts`."""
        bit_counts = bit_counts.reshape(*bit_counts.shape[:-1], len(self._range_gains), -1)
        return np.add.reduceat(bit_counts, self._group_starts, axis=-1, dtype=np.uint16) / self._person_counts


def _build_bitsets(first_rows: Ints, last_rows: Ints) -> Array:
    """Return a table of bitsets, with each person's bit set from their `first_rows` to their `last_rows` inclusive."""
    word_count = len(first_rows) // WORD_BITS
    word_indices = np.repeat(np.arange(word_count), WORD_BITS)
    bits = np.tile(np.uint64(1) << np.arange(WORD_BITS, dtype=np.uint64), word_count)
    differences = np.zeros((last_rows.max() + 2) * word_count, np.uint64)  # between consecutive rows, modulo 2**64
    np.add.at(differences, first_rows * word_count + word_indices, bits)
    np.subtract.at(differences, (last_rows + 1) * word_count + word_indices, bits)
    return differences.reshape(-1, word_count).cumsum(axis=0)
