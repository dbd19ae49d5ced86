"""Grids of sizes over the key measurements, and the search for the grid with the lowest distance loss."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.sizing.problem import DesignSample
from sloper.sizing.published.keys import KeySelection
from sloper.sizing.published.levels import EvenLevels, KMeansLevels
from sloper.sizing.published.settings import SizeRule

_MAX_BATCH_PAIRS = 2**17  # person-size pairs
LevelCounts = tuple[int, ...]  # a grid's shape: the number of levels on each axis
_BEAM_WIDTH = 3


class DistanceLoss:
    """The paper's loss, for any chart on one sample: the Euclidean distance from each person to their size.

    `rule` assigns the size nearest on all measurements, or on `keys` only.
    """

    def __init__(self, sample: DesignSample, keys: Sequence[int], rule: SizeRule) -> None:
        self._weights = sample.weights
        self._centre = sample.bodies.mean(axis=0)
        self._columns = np.ascontiguousarray((sample.bodies - self._centre).T)
        self._squared_norms = np.square(self._columns).sum(axis=0)
        self._keys = list(keys) if rule == "cell" else None

    def compute_total(self, sizes: Floats) -> float:
        """Return the weighted sum of the distances."""
        return float(self.compute_per_person(sizes) @ self._weights)

    def compute_per_person(self, sizes: Floats) -> Floats:
        """Return each person's distance to their size, in mm."""
        sizes = sizes - self._centre
        batch_size = _MAX_BATCH_PAIRS // len(sizes)
        batches = (self._columns[:, start : start + batch_size] for start in range(0, len(self._weights), batch_size))
        excess = np.concatenate([self._compute_assigned_excess(sizes, columns) for columns in batches])
        return np.sqrt(np.maximum(self._squared_norms + excess, 0))

    def _compute_assigned_excess(self, sizes: Floats, columns: Floats) -> Floats:
        """Return `_compute_excess` for each person's assigned size. `columns` has shape (measurements, people)."""
        excess = _compute_excess(sizes, columns)
        if self._keys is None:
            return excess.min(axis=0)
        # On a grid, the size nearest on the keys is that of the person's cell, if the cell has a size.
        size_indices = _compute_excess(sizes[:, self._keys], columns[self._keys]).argmin(axis=0)
        return excess[size_indices, np.arange(len(size_indices))]


def _compute_excess(sizes: Floats, columns: Floats) -> Floats:
    """Return |x - s|² - |x|² for each size s and person x, shape (sizes, people)."""
    excess = -2 * sizes @ columns
    excess += np.square(sizes).sum(axis=1, keepdims=True)
    return excess


@dataclass(frozen=True)
class SizeGrid:
    """The occupied cells of a grid, their sizes in mm, and the total loss."""

    level_counts: LevelCounts
    sizes: Floats
    cells: Ints
    omitted_cell_count: int  # occupied cells omitted to stay within the size limit
    loss: float


@dataclass(frozen=True)
class _Axis:
    """One axis of a grid: each person's level on it, and each level's measurement values in mm."""

    level_indices: Ints  # one per person
    values: Floats  # shape (levels, measurements); 0 for the measurements of other axes


@dataclass
class SizeGridSearch:
    """Builds grids over `inliers` and scores them with `loss`, which includes the outliers.

    `levels` generates each axis's levels. `pinned_counts` fixes the grid's shape, unless it is empty.
    """

    inliers: DesignSample
    selection: KeySelection
    levels: Sequence[EvenLevels | KMeansLevels]
    pinned_counts: Sequence[int | None]
    loss: DistanceLoss

    def __post_init__(self) -> None:
        self.pinned_counts = self.pinned_counts or [axis.required_count for axis in self.levels]
        self._axes: dict[tuple[int, int], _Axis] = {}

    def rank_grids(self, max_sizes: int) -> list[SizeGrid]:
        """Return grids by ascending loss. A beam search adds levels to the maximal shapes while empty cells allow."""
        shapes = _list_maximal_shapes(self.pinned_counts, max_sizes)
        grids = [self._build_truncated_grid(shape, max_sizes) for shape in shapes]
        visited_shapes = set(shapes)
        while True:
            grids.sort(key=lambda grid: grid.loss)
            frontier = {shape for grid in grids[:_BEAM_WIDTH] for shape in self._grow_shape(grid.level_counts)}
            frontier -= visited_shapes
            if not frontier:
                return grids
            visited_shapes |= frontier
            grids += self._build_feasible_grids(sorted(frontier), max_sizes)

    def select_best(self, shortlist: Iterable[LevelCounts], max_sizes: int) -> SizeGrid:
        """Return the best grid with a shape in `shortlist`, or of any shape if all of those exceed `max_sizes`."""
        shapes = [tuple(pin or n for pin, n in zip(self.pinned_counts, shape, strict=True)) for shape in shortlist]
        grids = self._build_feasible_grids(shapes, max_sizes) or self.rank_grids(max_sizes)
        return min(grids, key=lambda grid: grid.loss)

    def _grow_shape(self, shape: LevelCounts) -> Iterator[LevelCounts]:
        """Yield `shape` with one or two more levels on each axis that is not pinned."""
        for axis, pinned_count in enumerate(self.pinned_counts):
            if not pinned_count:
                yield from ((*shape[:axis], shape[axis] + increment, *shape[axis + 1 :]) for increment in (1, 2))

    def _build_feasible_grids(self, shapes: Iterable[LevelCounts], max_sizes: int) -> list[SizeGrid]:
        """Return a grid for each of `shapes` (level counts by axis) that has at most `max_sizes` occupied cells."""
        shape_cells = ((shape, self._find_occupied_cells(shape)[0]) for shape in shapes)
        return [self._build_grid(shape, cells, 0) for shape, cells in shape_cells if len(cells) <= max_sizes]

    def _build_truncated_grid(self, shape: LevelCounts, max_sizes: int) -> SizeGrid:
        """Return the grid of the `max_sizes` most populated cells. A pinned shape may have more."""
        cells, weights = self._find_occupied_cells(shape)
        kept_indices = np.sort(np.argsort(-weights, kind="stable")[:max_sizes])
        return self._build_grid(shape, cells[kept_indices], len(cells) - len(kept_indices))

    def _find_occupied_cells(self, shape: LevelCounts) -> tuple[Ints, Floats]:
        """Return the cells that contain inliers, and the total weight in each."""
        codes = np.ravel_multi_index([self._get_axis(axis, n).level_indices for axis, n in enumerate(shape)], shape)
        if prod(shape) > len(codes):
            cell_ids, codes = np.unique(codes, return_inverse=True)
        else:
            cell_ids = np.arange(codes.max() + 1)
        weights = np.bincount(codes, self.inliers.weights).astype(float)
        return np.column_stack(np.unravel_index(cell_ids[weights > 0], shape)), weights[weights > 0]

    def _build_grid(self, shape: LevelCounts, cells: Ints, omitted_count: int) -> SizeGrid:
        """Return the grid with a size at each of `cells`, level indices of shape (sizes, axes), and its loss.

        `shape` has each axis's level count, and `omitted_count` is the number of occupied cells left without a size.
        """
        sizes = np.sum([self._get_axis(axis, n).values[cells[:, axis]] for axis, n in enumerate(shape)], axis=0)
        return SizeGrid(shape, sizes, cells, omitted_count, self.loss.compute_total(sizes))

    def _get_axis(self, axis: int, level_count: int) -> _Axis:
        """Return each inlier's level and each level's values in mm, for `level_count` levels on `axis`."""
        if (axis, level_count) not in self._axes:
            key_index = self.selection.keys[axis]
            levels = self.levels[axis](level_count)
            bins = np.searchsorted((levels[1:] + levels[:-1]) / 2, self.inliers.bodies[:, key_index])
            values = np.zeros((len(levels), self.inliers.bodies.shape[1]))
            for index, measure_axis in enumerate(self.selection.axis_by_measure):
                if measure_axis == axis:
                    values[:, index] = levels if index == key_index else self._compute_means(index, axis, levels, bins)
            self._axes[axis, level_count] = _Axis(bins, values)
        return self._axes[axis, level_count]

    def _compute_means(self, index: int, axis: int, levels: Floats, level_indices: Ints) -> Floats:
        """Return the rounded mean of measurement `index` at each level of `axis`.

        The mean of a level under `MIN_REPORTED_COUNT` would disclose individuals, so a regression replaces it.
        """
        bodies, weights = self.inliers.bodies, self.inliers.weights
        person_counts, level_weights, moments = (
            np.bincount(level_indices, terms, len(levels)) for terms in (None, weights, weights * bodies[:, index])
        )
        means = moments / np.where(person_counts > 0, level_weights, 1)
        if (is_sparse := person_counts < MIN_REPORTED_COUNT).any():
            key = self.selection.keys[axis]
            centre = weights @ bodies / weights.sum()
            offsets = bodies[:, key] - centre[key]
            slope = (weights * offsets) @ (bodies[:, index] - centre[index]) / (weights @ offsets**2 + 1e-9)
            means[is_sparse] = centre[index] + slope * (levels[is_sparse] - centre[key])
        return self.levels[axis].resolution * np.rint(means / self.levels[axis].resolution)


def _list_maximal_shapes(pinned_counts: Sequence[int | None], max_sizes: int) -> list[LevelCounts]:
    """Return the shapes with at most `max_sizes` cells that would exceed it with one more level on any free axis."""

    def list_shapes(axis_count: int, capacity: int) -> list[LevelCounts]:
        """Return the level counts of `axis_count` axes with a product up to `capacity`, maximal on the last axis."""
        if axis_count <= 1:
            return [(capacity,) * axis_count]
        return [(n, *rest) for n in range(1, capacity + 1) for rest in list_shapes(axis_count - 1, capacity // n)]

    capacity = max(1, max_sizes // prod(pin or 1 for pin in pinned_counts))
    shapes = list_shapes(pinned_counts.count(None), capacity)
    maximal_shapes = (iter(shape) for shape in shapes if all(prod(shape) // n * (n + 1) > capacity for n in shape))
    return [tuple(pin or next(free_counts) for pin in pinned_counts) for free_counts in maximal_shapes]
