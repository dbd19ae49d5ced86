"""Ranking sizes to get each wearer's first and second choice.

*Class probabilities* have a leading axis of length 2: the probability of a good fit, then of an acceptable or better
one. For a fully measured body each is 0 or 1.
"""

from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.fit import FIT_CLASS_COSTS, FitClass
from sloper.sizing.matching import SizeBounds, compute_match_costs, is_within_classes, iter_row_batches

NO_SIZE = -1
NO_CLASS = len(FitClass)  # of `NO_SIZE`
MIN_CLASS_PROBABILITY = 0.5  # so an estimated body's class is the median one

_GOOD_GAIN, _ACCEPTABLE_GAIN = np.diff(FIT_CLASS_COSTS).tolist()  # the cost saved over the next class


@dataclass(frozen=True, eq=False)
class SizeChoices:
    """Each person's first and second choice. Properties have shape (2, people), with the first choice in row 0."""

    size_indices: Ints  # shape (choices, people)
    class_probabilities: Floats  # shape (2, choices, people); NaN for `NO_SIZE`

    @staticmethod
    def create_empty(person_count: int) -> "SizeChoices":
        """Return choices in which nobody has a size."""
        return SizeChoices(np.full((2, person_count), NO_SIZE), np.full((2, 2, person_count), np.nan, np.float32))

    def set_rows(self, rows: Ints | slice, choices: "SizeChoices") -> None:
        """Overwrite the choices of the people at `rows` with `choices`."""
        self.size_indices[:, rows] = choices.size_indices
        self.class_probabilities[..., rows] = choices.class_probabilities

    @property
    def probabilities(self) -> Floats:
        """The probability of a good fit."""
        return self.class_probabilities[0]

    @property
    def acceptable_probabilities(self) -> Floats:
        """The probability of an acceptable or better fit."""
        return self.class_probabilities[1]

    @property
    def fits(self) -> Mask:
        """Whether the fit class is good."""
        return self.probabilities >= MIN_CLASS_PROBABILITY

    @property
    def fit_classes(self) -> Ints:
        """The median `FitClass`, or `NO_CLASS`."""
        is_worse = self.class_probabilities < MIN_CLASS_PROBABILITY
        classes = np.add(is_worse[0], is_worse[1], dtype=np.int8)
        classes[self.size_indices == NO_SIZE] = NO_CLASS
        return classes


def compute_expected_gains(class_probabilities: Floats) -> Floats:
    """Return the cost of a poor fit minus the expected cost, by `FIT_CLASS_COSTS`."""
    return _GOOD_GAIN * class_probabilities[0] + _ACCEPTABLE_GAIN * class_probabilities[1]


def compute_class_matrix(bodies: Floats, bounds: SizeBounds) -> Mask:
    """Return the class probabilities of measured `bodies` as a mask, shape (2, people, sizes)."""
    batches = [compute_match_costs(bodies[rows], bounds).T for rows in iter_row_batches(bodies, bounds)]
    return np.concatenate([is_within_classes(costs, bounds) for costs in batches], axis=1)


def rank_sizes_in_batches(bodies: Floats, bounds: SizeBounds, class_probabilities: Floats | None) -> SizeChoices:
    """Apply `rank_sizes` to any number of `bodies`, in batches."""
    choices = SizeChoices.create_empty(len(bodies))
    for rows in iter_row_batches(bodies, bounds):
        batch_probabilities = None if class_probabilities is None else class_probabilities[:, rows]
        choices.set_rows(rows, rank_sizes(bodies[rows], bounds, batch_probabilities))
    return choices


def rank_sizes(bodies: Floats, bounds: SizeBounds, class_probabilities: Floats | None) -> SizeChoices:
    """Return the two sizes of least expected cost for one batch of `bodies`. Ties are broken by match cost.

    `class_probabilities` has shape (2, people, sizes), or is None if the fit of `bodies` is not uncertain.
    """
    if class_probabilities is None:
        size_indices, costs = _pop_minima(compute_match_costs(bodies, bounds).T, 2)
        choices = SizeChoices(size_indices, is_within_classes(costs, bounds).astype(np.float32))
    else:
        gains = compute_expected_gains(class_probabilities)
        size_indices, costs = _pop_minima(-gains, 3)
        if np.count_nonzero(is_tied := costs[:2] == costs[1:]):
            rows = np.flatnonzero(is_tied.any(axis=0))
            order = np.lexsort([compute_match_costs(bodies[rows], bounds).T, -gains[rows]])
            size_indices[:2, rows] = order[:, :2].T
        choices = SizeChoices(size_indices[:2], class_probabilities[:, np.arange(len(bodies)), size_indices[:2]])
    if len(bounds.sizes) == 1:
        choices.size_indices[1] = NO_SIZE
        choices.class_probabilities[:, 1] = np.nan
    return choices


def _pop_minima(costs: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the indices and values of the `count` least of each row of `costs`, shape (count, rows). May modify it."""
    costs = np.ascontiguousarray(costs)
    flat_costs = costs.ravel()
    offsets = np.arange(0, costs.size, costs.shape[1])
    indices = np.empty((count, len(costs)), np.intp)
    minima = np.empty((count, len(costs)))
    for rank in range(count):
        cells = offsets + costs.argmin(axis=1, out=indices[rank])
        minima[rank] = flat_costs[cells]
        flat_costs[cells] = np.inf
    return indices, minima
