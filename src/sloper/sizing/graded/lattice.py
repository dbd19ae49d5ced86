"""A graded chart as an integer lattice, in ticks of the resolution.

An axis is *uneven* if its key has a list of allowed values. Its levels are then consecutive items of that list, counted
from the base size's, and a level's *position* is its distance from the base size as a multiple of the axis's step.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sloper.core.arrays import Array, Ints
from sloper.sizing.problem import GradeStructure, SizeSet, round_half_up

MAX_AXES = 3
KeyValues = Mapping[int, Ints]  # the allowed values in ticks, ascending, by measurement index


@dataclass(frozen=True)
class Lattice:
    """A base size, the grade steps, and the lattice cells that are sizes."""

    keys: tuple[int, ...]  # the index of each axis's key measurement
    base: Ints
    steps: Ints  # shape (axes, measurements)
    cells: Ints  # shape (sizes, axes)
    values: KeyValues

    @cached_property
    def positions(self) -> Array:
        """The position of each cell along each axis, shape (sizes, axes)."""
        return compute_positions(self.keys, self.base, self.steps, self.cells, self.values)

    @cached_property
    def sizes(self) -> Ints:
        """The sizes in ticks, shape (sizes, measurements)."""
        return self.base + sum_offsets(self.positions, self.steps)

    @cached_property
    def level_ranges(self) -> dict[int, range]:
        """The allowed levels of each uneven axis, by axis index."""
        ranges = {}
        for key, values in self.values.items():
            base_index = int(values.searchsorted(self.base[key]))
            ranges[self.keys.index(key)] = range(-base_index, len(values) - base_index)
        return ranges

    def with_cells(self, cells: Ints) -> "Lattice":
        """Return a lattice with the same base and steps, and these `cells`."""
        return replace(self, cells=cells)

    def find_neighbours(self) -> "Lattice":
        """Return the lattice of the allowed cells that are one step from one of `cells` and not among them, sorted."""
        identity = np.eye(len(self.keys), dtype=int)
        adjacent_cells = (self.cells[:, None] + np.concatenate([identity, -identity])).reshape(-1, len(identity))
        cells = np.array(sorted(set(map(tuple, adjacent_cells.tolist())) - set(map(tuple, self.cells.tolist()))))
        for axis, levels in self.level_ranges.items():
            cells = cells[(levels.start <= cells[:, axis]) & (cells[:, axis] < levels.stop)]
        return self.with_cells(cells)

    def to_size_set(self, resolution: float) -> SizeSet:
        """Convert to mm, at `resolution` mm per tick."""
        positions = {}
        for axis, levels in self.level_ranges.items():
            key = self.keys[axis]
            axis_positions = (self.values[key] - self.base[key]) / self.steps[axis, key]
            positions[axis] = dict(zip(levels, axis_positions.tolist(), strict=True))
        grading = GradeStructure(self.keys, self.steps * float(resolution), self.cells, positions)
        return SizeSet(self.sizes * float(resolution), grading)

    @staticmethod
    def from_size_set(size_set: SizeSet, resolution: float, values: KeyValues) -> "Lattice":
        """Convert a graded `size_set`, whose uneven axes have `values`, to ticks of `resolution` mm."""
        grading = size_set.grading
        assert grading is not None
        assert grading.steps is not None
        offsets = [grading.compute_offsets(axis, [level], resolution) for axis, level in enumerate(grading.cells[0])]
        base = np.rint((size_set.sizes[0] - np.vstack(offsets).sum(axis=0)) / resolution).astype(int)
        return Lattice(grading.keys, base, np.rint(grading.steps / resolution).astype(int), grading.cells, values)


ScoredLattice = tuple[float, Lattice]


def compute_positions(keys: tuple[int, ...], base: Ints, steps: Ints, cells: Ints, values: KeyValues) -> Array:
    """Return the positions of `cells`, which are `cells` themselves if no axis is uneven.

    The arguments are as in `Lattice`, and the arrays may have a leading axis of lattices.
    """
    if not values:
        return cells
    positions = cells.astype(float)
    for key, key_values in values.items():
        axis = keys.index(key)
        indices = key_values.searchsorted(base[..., key, None]) + cells[..., axis]
        positions[..., axis] = (key_values[indices] - base[..., key, None]) / steps[..., axis, key, None]
    return positions


def sum_offsets(positions: Array, steps: Ints) -> Ints:
    """Return the matrix product of `positions` and `steps`, with each axis's term rounded to a tick."""
    if positions.dtype.kind == "i":
        return positions @ steps
    return round_half_up(positions[..., None] * steps[..., None, :, :]).sum(axis=-2).astype(int)


def find_nearest_indices(values: Ints, targets: Array) -> Ints:
    """Return the index of the nearest of the ascending `values` to each of `targets`."""
    return ((values[:-1] + values[1:]) / 2).searchsorted(targets)
