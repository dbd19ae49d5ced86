"""Matching bodies to their best size.

A *range position* locates a measurement in a size's range: -1 at the low end, 0 at the centre and 1 at the high end.
A *bounded* measurement is one that has a finite limit in some size, and so decides who fits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.assignment import Assignment
from sloper.core.fit import Fit, FitClass

_EPSILON = 1e-6  # mm; keeps range ends inclusive despite rounding in unit conversions
_MAX_BATCH_PAIRS = 2**16  # person-size pairs; small enough for the CPU cache
_MAX_BATCH_ELEMENTS = 2**18  # pairs times bounded measurements
_CHUNK_ROWS = 2**14  # for the steps that compare a body with only one size
_MIN_OPEN_HALF_WIDTH = 10  # mm
_ACCEPTABLE_COST = 1e3  # exceeds the cost of any good fit
_POOR_COST = 1e9  # exceeds the cost of any acceptable fit
_CLASS_COST_LIMITS = np.array([_ACCEPTABLE_COST, _POOR_COST])[:, None, None]


@dataclass(frozen=True)
class SizeBounds:
    """The body that each size is cut for, and the ranges of its fit classes: shape (sizes, measurements), in mm.

    The fit is good from `low` to `high`, and otherwise acceptable from `low_limit` to `high_limit`.
    """

    sizes: Floats
    low: Floats  # infinite for a measurement with no tolerance, and at an open end
    high: Floats
    low_limit: Floats
    high_limit: Floats
    loss_mask: Mask  # the measurements that the distance loss includes

    @staticmethod
    def from_tolerances(sizes: Floats, measures: Sequence[str], fit: Fit | None) -> "SizeBounds":
        """Return the bounds that the tolerances in `fit` put around `sizes`, whose columns are `measures`."""
        tolerances = [fit.tolerances.get(name) if fit else None for name in measures]
        offsets = [
            (-item.loose, item.tight, -item.loose_limit, item.tight_limit) if item else (-np.inf, np.inf) * 2
            for item in tolerances
        ]
        low, high, low_limit, high_limit = sizes + np.array(offsets).T[:, None]
        return SizeBounds(sizes, low, high, low_limit, high_limit, np.ones(len(measures), bool))

    def select_measures(self, columns: Ints | list[int]) -> "SizeBounds":
        """Return the bounds restricted to these column indices."""
        return SizeBounds(*(getattr(self, field.name)[..., columns] for field in fields(self)))

    @cached_property
    def bounded_columns(self) -> Ints:
        """The column indices of the bounded measurements."""
        return np.flatnonzero((np.isfinite(self.low) | np.isfinite(self.high)).any(axis=0))

    @cached_property
    def centres_and_half_widths(self) -> tuple[Floats, Floats]:
        """The centre and half-width of each bounded range. An open-ended range is treated as centred on its size."""
        low, sizes, high = (array[:, self.bounded_columns] for array in (self.low, self.sizes, self.high))
        open_width = 2 * np.maximum(np.minimum(sizes - low, high - sizes), _MIN_OPEN_HALF_WIDTH)
        low, high = np.where(np.isinf(low), high - open_width, low), np.where(np.isinf(high), low + open_width, high)
        return (low + high) / 2, (high - low) / 2

    @cached_property
    def position_limits(self) -> tuple[Floats, Floats]:
        """The limits that range positions are clipped to: -1 or 1 at an open end, and otherwise infinite."""
        low, high = self.low[:, self.bounded_columns], self.high[:, self.bounded_columns]
        return np.where(np.isinf(low), -1, -np.inf), np.where(np.isinf(high), 1, np.inf)

    @cached_property
    def normalisation(self) -> tuple[Floats, Floats, list[Floats]]:
        """The centres, inverse half-widths and, if any end is open, position limits: shape (bounded, sizes, 1)."""
        arrays = (*self.centres_and_half_widths, *self.position_limits)
        centres, half_widths, *limits = (array.T[..., None].copy() for array in arrays)
        return centres, 1 / (half_widths + _EPSILON), limits if np.isfinite(limits).any() else []

    @cached_property
    def acceptable_ranges(self) -> tuple[Floats, Floats]:
        """The ends of each acceptable range in mm, widened to be inclusive: shape (bounded, sizes, 1)."""
        low, high = (array[:, self.bounded_columns].T[..., None] for array in (self.low_limit, self.high_limit))
        return np.ascontiguousarray(low - _EPSILON), np.ascontiguousarray(high + _EPSILON)

    @cached_property
    def widening_coefficients(self) -> Floats:
        """The affine map from a body to the widening factor that each range end needs, with the intercept last."""
        low, sizes, high = (array[:, self.bounded_columns].T for array in (self.low, self.sizes, self.high))
        slopes = 1 / np.array([high - sizes + _EPSILON, low - sizes - _EPSILON])[..., None]
        diagonal = slopes * np.eye(len(sizes))[:, None]
        return np.concatenate([diagonal, -slopes * sizes[..., None]], axis=-1).reshape(-1, len(sizes) + 1)


def match_sizes(bodies: Floats, bounds: SizeBounds) -> Assignment:
    """Assign each body a size of the best fit class: the good one that centres it best, or the one it exceeds least.

    With no bounded measurement, assign the nearest size.
    """
    return Assignment.concatenate([_match_chunk(bodies[rows], bounds) for rows in _iter_slices(bodies, _CHUNK_ROWS)])


def evaluate_sizes(bodies: Floats, bounds: SizeBounds, size_indices: Ints, is_special_order: Mask) -> Assignment:
    """Return how well each body fits its size in `size_indices`, which was chosen by other measurements."""
    loss = np.linalg.norm((bodies - bounds.sizes[size_indices])[:, bounds.loss_mask], axis=1)
    return _build_assignment(bodies, bounds, size_indices, loss, is_special_order)


def compute_min_widening(bodies: Floats, bounds: SizeBounds) -> Floats:
    """Return, per body, the smallest factor on every range, about its size's value, at which some size fits."""
    batches = []
    for rows in iter_row_batches(bodies, bounds):
        batch = bodies[rows]
        factors = bounds.widening_coefficients @ np.vstack([batch.T[bounds.bounded_columns], np.ones(len(batch))])
        batches.append(factors.reshape(-1, len(bounds.sizes), len(batch)).max(axis=0).min(axis=0).clip(min=0))
    return np.concatenate(batches)


def iter_row_batches(bodies: Floats | Ints, bounds: SizeBounds) -> Iterator[slice]:
    """Yield slices of `bodies` that are small enough to compare with every size within the CPU cache."""
    pair_count = min(_MAX_BATCH_PAIRS, _MAX_BATCH_ELEMENTS // max(1, len(bounds.bounded_columns)))
    return _iter_slices(bodies, max(1, pair_count // len(bounds.sizes)))


def _iter_slices(bodies: Floats | Ints, row_count: int) -> Iterator[slice]:
    """Yield consecutive slices of `bodies`, each of at most `row_count` rows."""
    return (slice(start, start + row_count) for start in range(0, len(bodies), row_count))


def _match_chunk(bodies: Floats, bounds: SizeBounds) -> Assignment:
    """Return `match_sizes` for `bodies`. The size exceeded least is usually best, so most skip the test of limits."""
    batches = [_match_batch(bodies[rows], bounds) for rows in iter_row_batches(bodies, bounds)]
    size_indices, distances = map(np.concatenate, zip(*batches, strict=True))
    assignment = _build_assignment(bodies, bounds, size_indices, np.sqrt(distances), None)
    poor_rows = np.flatnonzero(assignment.is_special_order)
    for batch in iter_row_batches(poor_rows, bounds):
        rows = poor_rows[batch]
        best_indices = compute_match_costs(bodies[rows], bounds).argmin(axis=0)
        if np.count_nonzero(best_indices != size_indices[rows]):
            correction = _build_assignment(bodies[rows], bounds, best_indices, assignment.loss[rows], None)
            for name, values in vars(correction).items():
                getattr(assignment, name)[rows] = values
    return assignment


def _match_batch(bodies: Floats, bounds: SizeBounds) -> tuple[Ints, Floats]:
    """Return the best size of one batch of `bodies` if no fit were poor, and the squared distance to the nearest."""
    columns = np.ascontiguousarray(bodies.T)[:, None]
    distances = _compute_squared_distances(columns, bounds)
    costs = _compute_range_costs(columns, bounds) if len(bounds.bounded_columns) else distances
    return costs.argmin(axis=0), distances.min(axis=0)


def _build_assignment(
    bodies: Floats, bounds: SizeBounds, size_indices: Ints, loss: Floats, is_special_order: Mask | None
) -> Assignment:
    """Classify each body's fit in its size. `is_special_order` defaults to whether that fit is poor."""
    fit_class = np.full(len(bodies), FitClass.GOOD.value, np.int8)
    worst_columns = np.zeros(len(bodies), int)
    is_over = np.zeros(len(bodies), bool)
    if len(bounds.bounded_columns):
        positions = compute_range_positions(bodies, bounds, size_indices)
        worst_indices = np.abs(positions).argmax(axis=1)
        worst_positions = positions[np.arange(len(bodies)), worst_indices]
        rows = np.flatnonzero(np.abs(worst_positions) > 1)
        values = bodies.take(rows, axis=0).T[bounds.bounded_columns]
        low, high = (array[..., 0].take(size_indices[rows], axis=1) for array in bounds.acceptable_ranges)
        fit_class[rows] = FitClass.ACCEPTABLE.value + np.logical_or.reduce((values < low) | (values > high))
        worst_columns = bounds.bounded_columns[worst_indices]
        is_over = worst_positions > 0
    if is_special_order is None:
        is_special_order = np.equal(fit_class, FitClass.POOR.value)
    return Assignment(size_indices, fit_class, is_special_order, loss, worst_columns, is_over)


def compute_range_positions(bodies: Floats, bounds: SizeBounds, size_indices: Ints | int) -> Floats:
    """Return each body's range positions in its size from `size_indices`, shape (people, bounded measurements)."""
    centres, scales, limits = bounds.normalisation
    positions = bodies.take(bounds.bounded_columns, axis=1) - centres[..., 0].T.take(size_indices, axis=0)
    positions *= scales[..., 0].T.take(size_indices, axis=0)
    return positions.clip(*(array[..., 0].T.take(size_indices, axis=0) for array in limits)) if limits else positions


def compute_match_costs(bodies: Floats, bounds: SizeBounds) -> Floats:
    """Return the cost of each size for one batch of a few thousand `bodies`, shape (sizes, people). Lower is better.

    A good fit costs the sum of the squared range positions, and any other its class's cost plus their excess over 1.
    With no bounded measurement, the cost is the squared distance.
    """
    columns = np.ascontiguousarray(bodies.T)[:, None]
    if not len(bounds.bounded_columns):
        return _compute_squared_distances(columns, bounds)
    costs = _compute_range_costs(columns, bounds)
    values = columns.take(bounds.bounded_columns, axis=0)
    low, high = bounds.acceptable_ranges
    costs += np.logical_or.reduce((values < low) | (values > high)) * _POOR_COST
    return costs


def is_within_classes(costs: Floats, bounds: SizeBounds) -> Mask:
    """Return whether each of the 2-D match `costs` is a good fit, and whether it is at least acceptable, stacked."""
    return costs < _CLASS_COST_LIMITS if len(bounds.bounded_columns) else np.ones((2, *costs.shape), bool)


def _compute_range_costs(columns: Floats, bounds: SizeBounds) -> Floats:
    """Return match costs as if no fit were poor, for `columns` in mm, shape (measurements, 1, people)."""
    centres, scales, limits = bounds.normalisation
    buffer = columns.take(bounds.bounded_columns, axis=0) - centres
    buffer *= scales
    if limits:
        np.minimum(np.maximum(buffer, limits[0], out=buffer), limits[1], out=buffer)
    off_centre = np.add.reduce(np.square(buffer, out=buffer))
    excess = np.add.reduce(np.maximum(buffer, 1.0, out=buffer))
    excess -= float(len(buffer))
    return np.where(excess, excess + _ACCEPTABLE_COST, off_centre)


def _compute_squared_distances(columns: Floats, bounds: SizeBounds) -> Floats:
    """Return distances in mm², shape (sizes, people), from `columns` in mm, shape (measurements, 1, people)."""
    distances, buffer = np.zeros((2, len(bounds.sizes), columns.shape[-1]))
    for body_values, size_values in zip(columns[bounds.loss_mask], bounds.sizes.T[bounds.loss_mask], strict=True):
        distances += np.square(np.subtract(body_values, size_values[:, None], out=buffer), out=buffer)
    return distances
