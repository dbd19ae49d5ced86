"""Quasi-Monte Carlo estimates of each size's class probabilities for a person with imputed measurements."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.estimation.error_distribution import build_quasi_random_errors, widen_for_rounding
from sloper.estimation.inference import Inference
from sloper.estimation.posterior import SubmodelPosterior, compute_responsibility
from sloper.sizing.assignment.choices import compute_class_matrix
from sloper.sizing.matching import SizeBounds

_DRAW_COUNT = 2048  # gives an error of under one percentage point
_CELL_WIDTH_SD = 0.04  # people whose means round to the same cell share one result
_MAX_BATCH_PAIRS = 2**11  # cell-box pairs; small enough for the CPU cache
_BITSET_CACHE_SIZE = 128  # entries of 0.5 MB, shared by all charts
_BIT_WEIGHTS = np.full(_DRAW_COUNT // 64, 1 / _DRAW_COUNT, np.float32)


class FitProbabilityEstimator:
    """Estimates class probabilities in `bounds`, whose columns are `names`, for people who lack those in `is_missing`.

    `inferences` has one item for each of the one or two mixture components.
    """

    def __init__(
        self, inferences: Sequence[Inference], names: Sequence[str], is_missing: Mask, bounds: SizeBounds
    ) -> None:
        missing_names = np.array(names)[is_missing].tolist()
        low = np.vstack([bounds.low, bounds.low_limit])[:, is_missing]
        high = np.vstack([bounds.high, bounds.high_limit])[:, is_missing]
        with np.errstate(divide="ignore"):
            limits = np.log(np.maximum(widen_for_rounding(low, high, missing_names), 0))
        self._columns = np.array([inferences[0].target_names.index(name) for name in missing_names])
        self._integrators = [BoxIntegrator(item.compute_error_covariance(missing_names), limits) for item in inferences]
        self._measured_columns = np.flatnonzero(~is_missing)
        self._measured_bounds = bounds.select_measures(self._measured_columns)

    def compute_probabilities(self, bodies: Floats, posteriors: Sequence[SubmodelPosterior]) -> Floats:
        """Return the class probabilities of every size for each row of `bodies`, shape (2, people, sizes).

        `posteriors` has each mixture component's posterior, for rows with every known measurement.
        """
        result = self._integrators[0].integrate_boxes(posteriors[0].log_means.take(self._columns, axis=1))
        if len(posteriors) > 1:
            second_result = self._integrators[1].integrate_boxes(posteriors[1].log_means.take(self._columns, axis=1))
            result = second_result + compute_responsibility(*posteriors).astype(np.float32) * (result - second_result)
        result = result.reshape(len(bodies), 2, -1).transpose(1, 0, 2)
        if len(self._measured_columns):
            result *= compute_class_matrix(bodies.take(self._measured_columns, axis=1), self._measured_bounds)
        return result


class BoxIntegrator:
    """Integrates the error distribution with this `covariance` over boxes. `limits` has shape (2, boxes, measurements).

    The draws are fixed. Those within an interval are contiguous in sorted order, so they are the XOR of two prefix
    bitsets, and those within a box are the AND of its intervals.
    """

    def __init__(self, covariance: Floats, limits: Floats) -> None:
        self._cell_widths = _CELL_WIDTH_SD * np.sqrt(covariance.diagonal())[None]
        self._cholesky_rows = [row.tobytes() for row in np.linalg.cholesky(covariance)]
        # The sizes of a graded chart share few distinct intervals. As complex numbers, pairs are quick to deduplicate.
        pairs = np.ascontiguousarray(limits.T).view(complex)[..., 0]
        distinct_pairs = [np.unique(row, return_inverse=True) for row in pairs]
        self._intervals = [np.array([row.real, row.imag])[:, None] for row, _ in distinct_pairs]
        self._interval_indices = [indices for _, indices in distinct_pairs]  # by measurement, then by box

    def integrate_boxes(self, means: Floats) -> Floats:
        """Return the probability of each box for each row of `means`, shape (people, boxes)."""
        cells = np.rint(means / self._cell_widths)
        if len(cells) == 1:
            box_bits = (
                self._compute_interval_bits(index, cells[:, index]).take(interval_indices, axis=0)
                for index, interval_indices in enumerate(self._interval_indices)
            )
            return _compute_intersection_shares(box_bits)[None]
        # Hashing the rows is much faster than np.unique(axis=0).
        hashes = cells.astype(np.int64) @ np.random.default_rng(0).integers(2**62, size=cells.shape[1])
        _, first_rows, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        return self._integrate_cells(cells[first_rows]).take(inverse, axis=0)

    def _integrate_cells(self, cells: Floats) -> Floats:
        """Return probabilities, shape (cells, boxes), for means in cell widths, shape (cells, measurements)."""
        tables = []  # by measurement: the bitsets of every distinct mean and interval, and the index of each cell's
        for index, column in enumerate(cells.T):
            means, mean_indices = np.unique(column, return_inverse=True)
            bitsets = self._compute_interval_bits(index, means)
            tables.append((bitsets, mean_indices[:, None] * (len(bitsets) // len(means))))
        result = np.empty((len(cells), len(self._interval_indices[0])), np.float32)
        batch_size = _MAX_BATCH_PAIRS // result.shape[1] + 1
        for start in range(0, len(cells), batch_size):
            rows = slice(start, start + batch_size)
            result[rows].ravel()[:] = _compute_intersection_shares(
                bitsets.take((offsets[rows] + interval_indices).ravel(), axis=0)
                for (bitsets, offsets), interval_indices in zip(tables, self._interval_indices, strict=True)
            )
        return result

    def _compute_interval_bits(self, index: int, means: Floats) -> Ints:
        """Return the bitset of the draws in each interval of measurement `index`, for each of `means` in turn.

        `means` are in cell widths, and the result has shape (means * intervals, words).
        """
        errors, prefix_bitsets = _build_prefix_bitsets(self._cholesky_rows[index])
        limits = self._intervals[index] - means[:, None] * self._cell_widths.item(index)
        bitsets = prefix_bitsets.take(errors.searchsorted(limits.reshape(2, -1)), axis=0)
        return bitsets[0] ^ bitsets[1]


def _compute_intersection_shares(bitsets: Iterator[Ints]) -> Floats:
    """Return, for each row, the share of the draws that are in all `bitsets`. The first of them is modified."""
    intersection = next(bitsets)
    for bitset in bitsets:
        intersection &= bitset
    return np.bitwise_count(intersection).astype(np.float32).dot(_BIT_WEIGHTS)


@lru_cache(_BITSET_CACHE_SIZE)
def _build_prefix_bitsets(cholesky_row: bytes) -> tuple[Floats, Ints]:
    """Return one measurement's sorted errors and, for each n, the bitset of the draws with the n smallest."""
    coefficients = np.frombuffer(cholesky_row)
    errors = build_quasi_random_errors(_DRAW_COUNT, len(coefficients)) @ coefficients
    order = np.argsort(errors)
    bitsets = np.zeros((_DRAW_COUNT + 1, _DRAW_COUNT // 64), np.uint64)
    bitsets[np.arange(_DRAW_COUNT) + 1, order // 64] = np.uint64(1) << (order % 64).astype(np.uint64)
    return errors[order], np.bitwise_or.accumulate(bitsets)
