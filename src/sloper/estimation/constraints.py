"""Enforcing anatomical constraints on estimates. Measured values are never changed."""

from functools import cache
from itertools import combinations

import numpy as np

from sloper.core.anatomy import MIN_BMI, ORDER_CONSTRAINTS
from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.core.units import METRE

_MIN_GAP = 3  # mm, so that the order survives rounding
_MIN_KG_PER_SQUARE_MM = 1.001 * MIN_BMI / METRE.factor**2
_BMI_MEASURES = ("weight", "stature")
_RISE_MEASURES = ("crotch_length", "waist_height", "crotch_height")
_RISE_COEFFICIENTS = np.array([-0.5, 1, -1])  # the rise minus half the crotch length, which must be negative


@cache
def _compute_transitive_closure(chains: tuple[tuple[str, ...], ...]) -> list[tuple[str, str]]:
    """Return every (smaller, larger) pair that `chains` imply, in ascending order of typical value."""
    pairs = {pair for chain in chains for pair in combinations(chain, 2)}
    while implied_pairs := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= implied_pairs
    return sorted(pairs, key=lambda pair: (MEASUREMENTS[pair[0]].typical, pair))


def find_ordered_pairs(chains: tuple[tuple[str, ...], ...], names: tuple[str, ...]) -> tuple[Ints, Ints]:
    """Return the column indices (smaller, larger) of each pair in `names` that `chains` order, smallest first."""
    indices = {name: index for index, name in enumerate(names)}
    pairs = _compute_transitive_closure(chains)
    columns = [(indices[low], indices[high]) for low, high in pairs if low in indices and high in indices]
    smaller, larger = np.array(columns, int).reshape(-1, 2).T.copy()
    return smaller, larger


class AnatomyConstraints:
    """The constraints that apply to the columns `names`. The minimum BMI applies only if `is_adult` is true."""

    def __init__(self, names: tuple[str, ...], is_adult: bool) -> None:
        self._minima = np.array([get_measurement(name).minimum for name in names], float)
        self._maxima = np.array([get_measurement(name).maximum for name in names], float)
        self._smaller, self._larger = find_ordered_pairs(ORDER_CONSTRAINTS, names)
        self._rise_columns = [names.index(name) for name in _RISE_MEASURES] if set(_RISE_MEASURES) <= set(names) else []
        checks_bmi = is_adult and set(_BMI_MEASURES) <= set(names)
        self._bmi_columns = [names.index(name) for name in _BMI_MEASURES] if checks_bmi else []
        # The constraints on lengths are linear, so one matrix product finds the few rows that violate any.
        identity = np.eye(len(names))
        differences = list(identity[self._smaller] - identity[self._larger])
        if self._rise_columns:
            differences.append(_RISE_COEFFICIENTS @ identity[self._rise_columns])
        self._coefficients = np.array([*identity, *-identity, *differences]).T.copy()
        self._bounds = np.concatenate([self._maxima, -self._minima, np.full(len(differences), -_MIN_GAP)])[None]

    def enforce_in_place(self, values: Floats, is_measured: Mask) -> None:
        """Adjust the entries of `values` that are not `is_measured` to satisfy the constraints."""
        is_satisfied = values.dot(self._coefficients) <= self._bounds
        if np.count_nonzero(is_satisfied) < is_satisfied.size:
            rows = np.flatnonzero(~is_satisfied.all(axis=1))
            values[rows] = self._repair_rows(values[rows], is_measured[rows])
        if self._bmi_columns:
            weight_index, stature_index = self._bmi_columns
            min_weights = np.square(values[:, stature_index]) * _MIN_KG_PER_SQUARE_MM
            if np.count_nonzero(is_underweight := values[:, weight_index] < min_weights):
                np.copyto(values[:, weight_index], min_weights, where=is_underweight & ~is_measured[:, weight_index])

    def _repair_rows(self, values: Floats, is_measured: Mask) -> Floats:
        """Return `values` with its estimates adjusted to the range, order and rise constraints. It may modify `values`.

        Both arrays have shape (row_count, column_count), and `values` is in mm and kg.
        """
        np.clip(values, self._minima, self._maxima, out=values, where=~is_measured)
        if not self._rise_columns:
            return self._enforce_order(values, is_measured)
        length_index, waist_index, crotch_index = self._rise_columns
        values = self._enforce_order(values, _limit_rise(values, is_measured, *self._rise_columns))
        min_lengths = 2 * (values[:, waist_index] - values[:, crotch_index]) + _MIN_GAP
        lengths = values[:, length_index]
        np.maximum(lengths, min_lengths, out=lengths, where=~is_measured[:, length_index])
        return values

    def _enforce_order(self, values: Floats, is_fixed: Mask) -> Floats:
        """Return `values` in order. The larger of a pair is raised, unless a fixed value forces the smaller down."""
        smaller, larger = self._smaller, self._larger
        if not (values[:, smaller] + _MIN_GAP > values[:, larger]).any():
            return values
        upper_bounds = np.where(is_fixed, values, self._maxima)
        for low, high in zip(smaller[::-1], larger[::-1], strict=True):
            upper_bounds[:, low] = np.minimum(upper_bounds[:, low], upper_bounds[:, high] - _MIN_GAP)
        ordered_values = np.where(is_fixed, values, np.minimum(values, upper_bounds))
        for low, high in zip(smaller, larger, strict=True):
            raised_values = np.maximum(ordered_values[:, high], ordered_values[:, low] + _MIN_GAP)
            ordered_values[:, high] = np.where(is_fixed[:, high], ordered_values[:, high], raised_values)
        return ordered_values


def _limit_rise(values: Floats, is_measured: Mask, length_index: int, waist_index: int, crotch_index: int) -> Mask:
    """Adjust estimated heights in place so that the rise (waist minus crotch height) is under half the crotch length.

    It applies where the crotch length is measured. The indices are the columns of `_RISE_MEASURES` in `values`, which
    is in mm. Returns the mask of values that are now fixed.
    """
    rise_values = values[:, [length_index, waist_index, crotch_index]]
    excess = is_measured[:, length_index] * (rise_values @ _RISE_COEFFICIENTS + _MIN_GAP)
    if not (rows := excess > 0).any():
        return is_measured
    is_fixed = is_measured.copy()
    lower_waist = rows & ~is_measured[:, waist_index]
    raise_crotch = rows & is_measured[:, waist_index] & ~is_measured[:, crotch_index]
    values[lower_waist, waist_index] -= excess[lower_waist]
    values[raise_crotch, crotch_index] += excess[raise_crotch]
    is_fixed[lower_waist, waist_index] = is_fixed[raise_crotch, crotch_index] = True
    return is_fixed
