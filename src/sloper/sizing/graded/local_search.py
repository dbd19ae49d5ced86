"""Refining one lattice to a local optimum."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, product

import numpy as np

from sloper.core.arrays import Ints
from sloper.sizing.graded.constraints import UNPINNED, LatticeConstraints
from sloper.sizing.graded.lattice import Lattice, ScoredLattice, sum_offsets
from sloper.sizing.scoring import Scorer

_MIN_RELATIVE_GAIN = 1e-6  # a smaller gain is rounding error
_MAX_ROUNDS = 60
_STRIDES_PER_SD = 16
_SWAP_CANDIDATE_COUNT = 8
_MISSING_LEVEL_PENALTY = 100  # exceeds the gain from any one size


@dataclass(frozen=True)
class LocalSearch:
    """Maximises `scorer` within `constraints`, by alternately improving a lattice's grade and swapping its cells."""

    scorer: Scorer
    constraints: LatticeConstraints

    def refine_lattice(self, lattice: Lattice, size_count: int) -> ScoredLattice:
        """Return the score and lattice of a local optimum near `lattice`, with `size_count` sizes.

        It has fewer only if the lattice has no more cells.
        """
        stocked_axes = self.constraints.list_stocked_axes(lattice, size_count)
        lattice = self._resize_lattice(lattice, size_count, stocked_axes)
        score = self.scorer.score_sizes(lattice.sizes)
        # With a fine resolution, the first moves are several ticks long.
        strides = np.maximum(self.scorer.std_devs // _STRIDES_PER_SD, 1).astype(int)
        round_length = len(strides) + 1
        failure_count = 0
        for iteration in range(_MAX_ROUNDS * round_length):
            threshold = score + _MIN_RELATIVE_GAIN * abs(score)
            if (measure_index := iteration % round_length) < len(strides):
                improvement = self._improve_grade(lattice, measure_index, strides[measure_index], threshold)
            else:
                improvement = self._swap_cell(lattice, threshold, stocked_axes)
            score, lattice = improvement or (score, lattice)
            failure_count = 0 if improvement else failure_count + 1
            if failure_count >= round_length:
                if strides.max() == 1:
                    break
                strides = np.maximum(strides // 2, 1)
                failure_count = 0
        return score - _MISSING_LEVEL_PENALTY * _count_missing_levels(lattice, stocked_axes), lattice

    def drop_unused_cells(self, lattice: Lattice, size_count: int, min_gain: float) -> Lattice:
        """Return `lattice`, refined for `size_count` sizes, without cells that add under `min_gain` to its score."""
        stocked_axes = self.constraints.list_stocked_axes(lattice, size_count)
        while len(lattice.cells) > 1:
            smaller = self._remove_cell(lattice, stocked_axes)
            gain = self.scorer.score_sizes(lattice.sizes) - self.scorer.score_sizes(smaller.sizes)
            if gain >= min_gain or not _keeps_levels(lattice, smaller.cells, stocked_axes):
                break
            lattice = smaller
        return lattice

    def _improve_grade(self, lattice: Lattice, index: int, stride: int, threshold: float) -> ScoredLattice | None:
        """Return the best change to the base and steps of measurement `index`, or None unless it beats `threshold`.

        Each value changes by 0 or ±`stride` multiples of the chart's resolution. The result is (score, lattice).
        """
        scorer = self.scorer
        constraints = self.constraints
        if index in lattice.values:
            return None
        is_key = np.array(lattice.keys) == index
        is_pinned = is_key & (constraints.steps[index] != UNPINNED)
        is_free = constraints.build_step_mask(lattice.keys)[:, index] & (np.ptp(lattice.cells, axis=0) > 0)
        is_base_free = bool(constraints.base[index] == UNPINNED)
        moves = stride * _list_moves((is_base_free, *(is_free & ~is_pinned).tolist()))
        if is_base_free:  # change each step about the chart's centroid, wherever the base is
            moves[:, 0] -= np.rint(moves[:, 1:] @ lattice.positions.mean(axis=0)).astype(int)
        grades = np.array([lattice.base[index], *lattice.steps[:, index]]) + moves
        grades = grades[(grades[:, 1:] >= np.maximum(is_key, constraints.min_step)).all(axis=1)]
        encodings = scorer.encode_values(index, grades[:, 0] + sum_offsets(lattice.positions, grades[:, 1:].T))
        scorer.combine_measures(encodings, scorer.encode_measures(lattice.sizes, index)[:, None], out=encodings)
        scores = scorer.score_charts(scorer.combine_sizes.reduce(scorer.finish_encodings(encodings)))
        best_index = scores.argmax()
        if scores[best_index] <= threshold:
            return None
        base, steps = lattice.base.copy(), lattice.steps.copy()
        base[index], steps[:, index] = grades[best_index, 0], grades[best_index, 1:]
        return float(scores[best_index]), replace(lattice, base=base, steps=steps)

    def _swap_cell(self, lattice: Lattice, threshold: float, stocked_axes: list[int]) -> ScoredLattice | None:
        """Return the best swap of a low-value cell for a neighbour, or None unless it scores above `threshold`."""
        scorer = self.scorer
        neighbours = lattice.find_neighbours()
        if not len(neighbours.cells):
            return None
        encodings = scorer.encode_sizes(lattice.sizes)
        candidates = scorer.encode_sizes(neighbours.sizes)
        reduced_charts = scorer.leave_one_out(encodings)
        extended_charts = scorer.combine_sizes(candidates, scorer.combine_sizes(reduced_charts[0], encodings[0]))
        removals = np.argsort(-scorer.score_charts(reduced_charts), kind="stable")[:_SWAP_CANDIDATE_COUNT]
        additions = np.argsort(-scorer.score_charts(extended_charts), kind="stable")[:_SWAP_CANDIDATE_COUNT]
        scores = scorer.score_charts(scorer.combine_sizes(reduced_charts[removals, None], candidates[additions]))
        for swap_index in np.argsort(-scores, axis=None, kind="stable")[: np.count_nonzero(scores > threshold)]:
            removal_index, addition_index = divmod(swap_index, len(additions))
            cells = lattice.cells.copy()
            cells[removals[removal_index]] = neighbours.cells[additions[addition_index]]
            if self.constraints.allows_cells(cells) and _keeps_levels(lattice, cells, stocked_axes):
                return float(scores[removal_index, addition_index]), lattice.with_cells(cells)
        return None

    def _resize_lattice(self, lattice: Lattice, size_count: int, stocked_axes: list[int]) -> Lattice:
        """Greedily extend `stocked_axes` to all their levels, then add or remove cells until there are `size_count`."""
        scorer = self.scorer
        chart_encoding = scorer.combine_sizes.reduce(scorer.encode_sizes(lattice.sizes))
        while (missing_count := _count_missing_levels(lattice, stocked_axes)) or len(lattice.cells) < size_count:
            neighbours = lattice.find_neighbours()
            if missing_count:
                is_new = (neighbours.cells < lattice.cells.min(axis=0)) | (neighbours.cells > lattice.cells.max(axis=0))
                neighbours = lattice.with_cells(neighbours.cells[is_new[:, stocked_axes].any(axis=1)])
            if not len(neighbours.cells):
                break
            extended_charts = scorer.combine_sizes(scorer.encode_sizes(neighbours.sizes), chart_encoding)
            # Break ties towards the median body: a pinned base may be so far from it that no neighbour fits anyone.
            distances = np.abs(neighbours.sizes - scorer.median).sum(axis=1)
            best_index = np.lexsort((distances, -scorer.score_charts(extended_charts)))[0]
            lattice = lattice.with_cells(np.vstack([lattice.cells, neighbours.cells[best_index]]))
            chart_encoding = extended_charts[best_index]
        while len(lattice.cells) > size_count:
            lattice = self._remove_cell(lattice, stocked_axes)
        if _count_missing_levels(lattice, stocked_axes):
            # The path through the levels was too long. The one that grows from the origin is the shortest.
            return self._resize_lattice(lattice.with_cells(0 * lattice.cells[:1]), size_count, stocked_axes)
        return lattice

    def _remove_cell(self, lattice: Lattice, stocked_axes: list[int]) -> Lattice:
        """Return `lattice` without its least useful removable cell, keeping the levels of `stocked_axes` if it can."""
        scorer = self.scorer
        scores = scorer.score_charts(scorer.leave_one_out(scorer.encode_sizes(lattice.sizes)))
        subsets = [np.delete(lattice.cells, index, axis=0) for index in np.argsort(-scores, kind="stable")]
        preferred_subsets = (cells for cells in subsets if _keeps_levels(lattice, cells, stocked_axes))
        return lattice.with_cells(next(filter(self.constraints.allows_cells, chain(preferred_subsets, subsets))))


def _count_missing_levels(lattice: Lattice, axes: list[int]) -> int:
    """Return the number of levels of the uneven `axes` at which `lattice` has no size."""
    return sum(len(lattice.level_ranges[axis]) - len(set(lattice.cells[:, axis].tolist())) for axis in axes)


def _keeps_levels(lattice: Lattice, cells: Ints, axes: list[int]) -> bool:
    """Return whether `cells` have at least as many levels of the uneven `axes` as those of `lattice`."""
    return not axes or _count_missing_levels(lattice.with_cells(cells), axes) <= _count_missing_levels(lattice, axes)


@cache
def _list_moves(free_mask: tuple[bool, ...]) -> Ints:
    """Return the unit changes to (base, *steps) that alter only the entries in `free_mask`, and at most two steps."""
    moves = product(*((-1, 0, 1) if is_free else (0,) for is_free in free_mask))
    return np.array([move for move in moves if sum(map(abs, move[1:])) <= 2])
