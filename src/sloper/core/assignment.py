"""The assignment of people to sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.fit import FitClass


@dataclass(frozen=True, eq=False)
class Assignment:
    """The best size for each person. Every array has shape (person_count,)."""

    size_index: Ints  # the best size, whether or not it fits
    fit_class: Ints  # the `FitClass` of that size; all good where there are no tolerances
    is_special_order: Mask  # the fit is poor or, if sizes are issued by other measurements, is predicted to be
    loss: Floats  # mm to the nearest size or, if sizes are issued by other measurements, to the issued one
    worst_measure_index: Ints  # the measurement farthest outside the best size's range, unless the fit is good
    is_over: Mask  # whether the body is over that range, rather than under

    @property
    def fits(self) -> Mask:
        """Whether each person's fit is good."""
        return np.equal(self.fit_class, FitClass.GOOD.value)

    @property
    def is_poor(self) -> Mask:
        """Whether each person's fit is poor."""
        return np.equal(self.fit_class, FitClass.POOR.value)

    @staticmethod
    def concatenate(assignments: Sequence["Assignment"]) -> "Assignment":
        """Return the rows of all `assignments`, in order."""
        return Assignment(*map(np.concatenate, zip(*(vars(item).values() for item in assignments), strict=True)))

    def take(self, rows: Mask | slice) -> "Assignment":
        """Return the assignment of the people in `rows`."""
        return Assignment(*(values[rows] for values in vars(self).values()))

    def get_tariff_indices(self, size_count: int) -> Ints:
        """Return each person's size index, or `size_count` for a special order."""
        return np.where(self.is_special_order, size_count, self.size_index)

    def compute_shares(self, weights: Floats, size_count: int) -> Floats:
        """Return, for each size, the weighted share of all people who are issued it. Special orders are not."""
        return np.bincount(self.size_index, weights * ~self.is_special_order, size_count) / weights.sum()
