"""The constraints that a `SizingProblem` puts on a lattice."""

import numpy as np

from sloper.core.arrays import Ints, Mask, is_connected
from sloper.sizing.graded.lattice import Lattice
from sloper.sizing.problem import SizingProblem

UNPINNED = -1


class LatticeConstraints:
    """The pinned values of a `SizingProblem`, in ticks.

    Attributes:
        keys: The indices in `names` of the required key measurements, or () if the search chooses them.
        values: The allowed values of each key that has a list of them, by index in `names`.
        steps: Each measurement's step as a key, or `UNPINNED`. A key with `values` has a typical interval of them.
        base: Each measurement's value in the base size, or `UNPINNED`.
        is_base_pinned: Whether any base value is pinned, in which case the origin must be a size.
        min_step: The minimum step of every measurement along every axis.
    """

    def __init__(self, problem: SizingProblem) -> None:
        self.names = problem.optimised_measures
        self.single_run = problem.single_run
        self.plain = problem.plain or problem.single_run
        self.min_step = int(problem.single_run)
        self.keys = tuple(map(self.names.index, problem.keys))
        self.steps, self.base = (
            np.array([round(pins[name] / problem.resolution) if name in pins else UNPINNED for name in self.names])
            for pins in (problem.steps, problem.base)
        )
        self.is_base_pinned = bool((self.base != UNPINNED).any())
        self.values = {
            self.names.index(name): np.rint(np.divide(values, problem.resolution)).astype(int)
            for name, values in problem.values.items()
        }
        for key, values in self.values.items():
            intervals = np.sort(np.diff(values)) if len(values) > 1 else np.ones(1, int)
            # In a single run no interval is under one step, so a measurement that steps by a tick always rises.
            self.steps[key] = intervals[0 if problem.single_run else len(intervals) // 2]
        # A minimum share takes precedence, since it must be able to remove a rare value.
        stocked_names = () if problem.min_size_share else problem.fully_stocked_keys
        self._fully_stocked_keys = [key for key in self.values if self.names[key] in stocked_names]

    def build_step_mask(self, keys: tuple[int, ...]) -> Mask:
        """Return which axis may change which measurement.

        No axis changes an earlier axis's key, nor another key that has `values`, nor any other key if `plain`.
        """
        is_allowed = np.ones((len(keys), len(self.base)), bool)
        for axis, key in enumerate(keys):
            is_allowed[0 if self.plain or key in self.values else axis :, key] = False
            is_allowed[axis, key] = True
        return is_allowed

    def allows_cells(self, cells: Ints) -> bool:
        """Return whether `cells` are connected by single steps, and include the origin if the base is pinned."""
        if self.is_base_pinned and cells.any(axis=1).all():
            return False
        return is_connected(np.abs(cells[:, None] - cells).sum(axis=2) <= 1)

    def list_stocked_axes(self, lattice: Lattice, size_count: int) -> list[int]:
        """Return the axes that should have a size at every level: none if `size_count` connected sizes are too few."""
        min_size_count = 1 + sum(len(self.values[key]) - 1 for key in self._fully_stocked_keys)
        return [lattice.keys.index(key) for key in self._fully_stocked_keys if size_count >= min_size_count]
