"""Selecting a revised chart's sizes from the candidates, by greedy search and swaps on a matrix of losses."""

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask, is_connected
from sloper.core.fit import FIT_CLASS_COSTS
from sloper.sizing.matching import SizeBounds
from sloper.sizing.problem import WORD_BITS, DesignSample, SizingProblem
from sloper.sizing.revision.candidates import CandidateSizes

_BOOTSTRAP_ROWS = 12_288
_MAX_PAIRS = 2**24  # people times candidates
_MIN_SWAP_GAIN = 1e-7  # a smaller one is rounding error
_MIN_REPLACEMENT_GAIN = 0.02  # relative to the loss; replacing a size in service strands its pattern and stock
_MIN_ERROR = 1e-3  # mm; makes a measurement that is taken at issue a step function


def compute_losses(sample: DesignSample, bounds: SizeBounds, problem: SizingProblem) -> Floats:
    """Return the expected `problem.loss`, shape (sizes, people), on a bootstrap of `sample`."""
    row_count = max(WORD_BITS, min(_BOOTSTRAP_ROWS, _MAX_PAIRS // len(bounds.sizes)))
    bodies = sample.draw_bootstrap(row_count, np.random.default_rng(problem.seed)).bodies.astype(np.float32)
    if problem.loss == "distance":
        differences = (bodies[:, index] - bounds.sizes[:, index, None] for index in np.flatnonzero(bounds.loss_mask))
        return np.sqrt(sum(map(np.square, differences))).astype(np.float32)
    losses = 1 - _compute_probabilities(bodies, bounds.low, bounds.high, sample.error_std_devs)
    if problem.loss == "cost":
        _, acceptable_cost, poor_cost = FIT_CLASS_COSTS
        is_poor = 1 - _compute_probabilities(bodies, bounds.low_limit, bounds.high_limit, sample.error_std_devs)
        losses = acceptable_cost * losses + (poor_cost - acceptable_cost) * is_poor
    return losses


def _compute_probabilities(bodies: Floats, low: Floats, high: Floats, error_std_devs: Floats | None) -> Floats:
    """Return the probability that each body is within each size's ranges, with independent errors if there are any."""
    probabilities = np.ones((len(low), len(bodies)), np.float32)
    for index, values in enumerate(bodies.T):
        ranges, inverse = np.unique(np.column_stack([low[:, index], high[:, index]]), axis=0, return_inverse=True)
        below, above = ranges.T[..., None] - values
        if error_std_devs is None:
            factors = (below <= 0) & (above >= 0)
        else:
            from scipy.special import ndtr

            std_dev = max(error_std_devs[index], _MIN_ERROR)
            factors = ndtr(above / std_dev) - ndtr(below / std_dev)
        probabilities *= factors.astype(np.float32)[inverse]
    return probabilities


class SizeSelector:
    """Selects from `candidates` to minimise the mean over people of their least loss among the selected sizes.

    A selection is a mask over the candidates. A larger chart contains the whole chart in service, and a smaller one is
    a subset of it. `losses` has shape (candidates, people), and `survey_size` is the number of people surveyed.
    """

    def __init__(self, candidates: CandidateSizes, losses: Floats, survey_size: int) -> None:
        chart = candidates.chart
        self._adjacency = candidates.adjacency
        self._losses = losses
        self._weights = np.full(losses.shape[1], 1 / losses.shape[1], np.float32)  # a dot product is faster than mean()
        self._min_gain = 1 / survey_size  # that of one surveyed person whose fit improves
        self._is_original = np.arange(len(losses)) < len(chart)
        self._base_index = chart.names.index(chart.grade.base) if chart.grade else None

    def select_sizes(self, size_count: int, *, refine: bool) -> Ints:
        """Return the indices of at most `size_count` sizes. With `refine`, swap sizes until no swap helps."""
        is_selected = self._is_original.copy()
        change = size_count - is_selected.sum()
        is_optional = np.where(self._is_original, change <= 0, change >= 0)
        min_gain = _MIN_SWAP_GAIN if change else _MIN_REPLACEMENT_GAIN * self._compute_loss(is_selected)
        if self._base_index is not None:  # the patterns are graded from it
            is_optional[self._base_index] = False
        while is_selected.sum() > size_count:
            is_selected[self._find_removal(is_selected, is_optional)] = False
        while is_selected.sum() < size_count and (index := self._find_addition(is_selected, is_optional)) is not None:
            is_selected[index] = True
        while refine and self._swap_size(is_selected, is_optional, min_gain):
            pass
        return np.flatnonzero(is_selected)

    def _compute_loss(self, is_selected: Mask) -> float:
        """Return the mean loss of a selection."""
        return float(self._losses[is_selected].min(axis=0) @ self._weights)

    def _is_valid(self, is_selected: Mask) -> bool:
        """Return whether a selection is non-empty and connected."""
        return bool(is_selected.any()) and is_connected(self._adjacency[np.ix_(is_selected, is_selected)])

    def _find_removal(self, is_selected: Mask, is_optional: Mask) -> int:
        """Return the index of the optional size whose removal costs least, and keeps the rest connected."""
        indices = np.flatnonzero(is_selected)
        losses = self._losses[indices]
        best, second_best = np.partition(losses, 1, axis=0)[:2]
        costs = np.bincount(losses.argmin(axis=0), (second_best - best) * self._weights, len(indices))
        ranked_indices = (int(index) for index in indices[np.argsort(costs, kind="stable")] if is_optional[index])
        return next(index for index in ranked_indices if self._is_valid(_clear_index(is_selected, index)))

    def _find_addition(self, is_selected: Mask, is_optional: Mask) -> int | None:
        """Return the index of the adjacent optional size that lowers the loss most, or None if none does enough."""
        indices = np.flatnonzero(self._adjacency[is_selected].any(axis=0) & is_optional & ~is_selected)
        gains = np.maximum(self._losses[is_selected].min(axis=0) - self._losses[indices], 0) @ self._weights
        return int(indices[gains.argmax()]) if gains.max(initial=0) > self._min_gain else None

    def _swap_size(self, is_selected: Mask, is_optional: Mask, min_gain: float) -> bool:
        """Make, in place, the swap of optional sizes that gains most. Return False if none gains `min_gain`."""
        trials = []
        for index in np.flatnonzero(is_selected & is_optional).tolist():
            trial = _clear_index(is_selected, index)
            if trial.any() and (replacement := self._find_addition(trial, is_optional)) not in (None, index):
                trial[replacement] = True
                trials.append(trial)
        best_trial = min(filter(self._is_valid, trials), key=self._compute_loss, default=is_selected)
        if self._compute_loss(best_trial) >= self._compute_loss(is_selected) - min_gain:
            return False
        is_selected[:] = best_trial
        return True


def _clear_index(mask: Mask, index: int) -> Mask:
    """Return a copy of `mask` that is false at `index`."""
    return np.logical_and(mask, np.arange(len(mask)) != index)
