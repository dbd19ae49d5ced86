"""Initial solutions: random lattices that follow the sample's covariance, with cells selected greedily."""

from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.sizing.graded.constraints import UNPINNED, LatticeConstraints
from sloper.sizing.graded.keys import compute_slopes
from sloper.sizing.graded.lattice import (
    KeyValues,
    Lattice,
    ScoredLattice,
    compute_positions,
    find_nearest_indices,
    sum_offsets,
)
from sloper.sizing.scoring import Scorer

_CHART_SPAN_SD = 3.2  # the approximate extent of a chart along each axis, in standard deviations
_WIDE_STEP_SHARE = 0.3  # of the steps drawn longer than the tolerance's width, those that are not cut to it
_MIN_SUBSAMPLE_ROWS = 512
_MAX_LEVEL = 100
_MAX_BATCH_BYTES = 2**19  # of encodings; small enough for the CPU cache


@dataclass(frozen=True)
class LatticeSampler:
    """Generates random lattices of at most `size_count` sizes that satisfy `constraints`, with their scores."""

    scorer: Scorer
    constraints: LatticeConstraints
    size_count: int
    rng: np.random.Generator
    allows_gaps: bool  # whether people between two good ranges count for something, so that a longer step may pay

    def sample_lattices(self, keys: tuple[int, ...], lattice_count: int) -> list[ScoredLattice]:
        """Return `lattice_count` lattices on `keys`, each based within half a step of the median body.

        `keys` has the index of each axis's key measurement, which defines the levels along that axis.
        """
        steps = self._draw_steps(keys, lattice_count)
        shifts = np.einsum("la,lam->lm", self.rng.uniform(-0.5, 0.5, steps.shape[:2]), steps)
        return self._build_lattices(keys, np.rint(self.scorer.median + shifts).astype(int), steps)

    def mutate_lattice(self, parent: Lattice, lattice_count: int) -> list[ScoredLattice]:
        """Return `lattice_count` copies of `parent`, shifted and sheared beyond local search, with new cells."""
        rng = self.rng
        keys = parent.keys
        axes = range(len(parent.keys))
        shape = (lattice_count, len(keys))
        scale = np.maximum(parent.steps.max(axis=0), 1)
        is_mutated = rng.random((lattice_count, *parent.steps.shape)) < 0.4
        is_mutated[:, axes, keys] &= (self.constraints.steps[list(keys)] == UNPINNED) & (rng.random(shape) < 0.5)
        steps = parent.steps + np.rint(is_mutated * rng.normal(0, 0.15 * scale, is_mutated.shape)).astype(int)
        steps = np.maximum(steps, self.constraints.min_step) * self.constraints.build_step_mask(keys)
        steps[:, axes, keys] = np.where(steps[:, axes, keys] > 0, steps[:, axes, keys], parent.steps[axes, keys])
        shifts = rng.uniform(-0.5, 0.5, shape) * (rng.random(shape) < 0.5)
        centre = parent.sizes[np.abs(parent.cells - parent.cells.mean(axis=0)).sum(axis=1).argmin()]
        bases = centre + np.rint(np.einsum("la,lam->lm", shifts, steps)).astype(int)
        return self._build_lattices(keys, bases, steps)

    def _build_lattices(self, keys: tuple[int, ...], bases: Ints, steps: Ints) -> list[ScoredLattice]:
        """Return a scored lattice for each row of `bases` and `steps`, in ticks, with greedily selected cells.

        `bases` has shape (lattices, measurements), and `steps` (lattices, axes, measurements).
        """
        values = self.constraints.values
        bases = self._constrain_bases(keys, bases, steps)
        cells = _find_densest_cells(self.scorer, keys, bases, steps, values, 2 * self.size_count + 4)
        sizes = bases[:, None] + sum_offsets(compute_positions(keys, bases, steps, cells, values), steps)
        batch_size = max(1, _MAX_BATCH_BYTES // (cells.shape[1] * self.scorer.chart_identity.nbytes))
        batches = (slice(start, start + batch_size) for start in range(0, len(bases), batch_size))
        results = [self._select_cells(sizes[rows], cells[rows]) for rows in batches]
        scores, is_selected = map(np.concatenate, zip(*results, strict=True))
        rows = zip(scores, bases, steps, cells, is_selected, strict=True)
        return [(score, Lattice(keys, base, grade, row[mask], values)) for score, base, grade, row, mask in rows]

    def _constrain_bases(self, keys: tuple[int, ...], bases: Ints, steps: Ints) -> Ints:
        """Return `bases` moved along each uneven axis to an allowed value, and with the pinned values."""
        pins = self.constraints.base
        for key, values in self.constraints.values.items():
            targets = bases[:, key] if pins[key] == UNPINNED else pins[key]
            if self.constraints.is_base_pinned and pins[key] == UNPINNED:  # local search cannot change this choice
                targets = self.rng.normal(targets, self.scorer.std_devs[key])
            distances = (values[find_nearest_indices(values, targets)] - bases[:, key]) / self.constraints.steps[key]
            bases = bases + np.rint(distances[:, None] * steps[:, keys.index(key)]).astype(int)
        is_pinned = pins != UNPINNED
        is_pinned[list(self.constraints.values)] = False
        return np.where(is_pinned, pins, bases)

    def _draw_steps(self, keys: tuple[int, ...], lattice_count: int) -> Ints:
        """Return random grade steps, shape (lattice_count, axes, measurements)."""
        scorer = self.scorer
        slopes, key_std_devs = compute_slopes(scorer.covariance, keys, self.constraints.plain)
        shape = (lattice_count, len(keys))
        if scorer.tolerance_widths is not None and not self.constraints.single_run:
            ratios = self.rng.uniform(0.65, 1.35, shape)
            # A step equal to the tolerance's width leaves no gap or overlap.
            max_ratios = np.where(self.rng.random(shape) < _WIDE_STEP_SHARE, np.inf, 1) if self.allows_gaps else 1
            key_steps = scorer.tolerance_widths[list(keys)] * np.minimum(ratios, max_ratios)
        else:
            axis_lengths = np.linalg.norm(slopes / scorer.scales, axis=1)  # per tick of the key
            cell_width = _compute_cell_width(key_std_devs * axis_lengths, self.size_count)
            key_steps = cell_width * self.rng.lognormal(0, 0.2, shape) / axis_lengths
        pinned_steps = self.constraints.steps[list(keys)]
        steps = np.where(pinned_steps == UNPINNED, np.maximum(np.rint(key_steps), 1), pinned_steps)[..., None] * slopes
        # Sheared rows cover an elliptical distribution better than aligned rows.
        shear = np.triu(self.rng.normal(0, 0.25, (*shape, len(keys))), 1)
        steps = (steps + shear @ steps) * self.constraints.build_step_mask(keys)
        return np.rint(np.maximum(steps, self.constraints.min_step)).astype(int)

    def _select_cells(self, sizes: Ints, cells: Ints) -> tuple[Floats, Mask]:
        """Greedily add the best cell adjacent to those selected, in all lattices at once.

        `sizes` has shape (lattices, cells, measurements), in ticks, and `cells` (lattices, cells, axes). Return each
        lattice's score, and the mask of selected cells, shape (lattices, cells).
        """
        scorer = self.scorer
        encodings = scorer.encode_sizes(sizes)
        chart_encodings = np.tile(scorer.chart_identity, (len(cells), 1))
        scores = np.full(len(cells), -np.inf)
        is_selected, is_adjacent = np.zeros((2, *cells.shape[:2]), bool)
        is_allowed = np.arange(cells.shape[1]) < (1 if self.constraints.is_base_pinned else cells.shape[1])
        is_padding = (cells == 0).all(axis=2) & (np.arange(cells.shape[1]) > 0)
        by_axis = np.ascontiguousarray(cells.transpose(2, 0, 1))
        for _ in range(self.size_count):
            new_scores = scorer.score_charts(scorer.combine_sizes(encodings, chart_encodings[:, None]))
            new_scores = np.where(is_allowed & ~is_padding, new_scores, -np.inf)
            rows = np.flatnonzero(new_scores.max(axis=1) > -np.inf)
            argmax = new_scores.argmax(axis=1)[rows]
            chart_encodings[rows] = scorer.combine_sizes(chart_encodings[rows], encodings[rows, argmax])
            scores[rows] = new_scores[rows, argmax]
            is_selected[rows, argmax] = True
            is_adjacent[rows] |= np.abs(by_axis.take(rows, axis=1) - by_axis[:, rows, argmax, None]).sum(axis=0) == 1
            is_allowed = is_adjacent & ~is_selected
        return scores, is_selected


def _compute_cell_width(std_devs: Floats, size_count: int) -> float:
    """Return the side of `size_count` cubes that tile the sample. A narrower axis has one level, and is ignored."""
    spans = np.sort(_CHART_SPAN_SD * std_devs)[::-1]
    return float(((np.cumprod(spans) / size_count) ** (1 / np.arange(1, len(spans) + 1))).max())


def _find_densest_cells(
    scorer: Scorer, keys: tuple[int, ...], bases: Ints, steps: Ints, values: KeyValues, cell_count: int
) -> Ints:
    """Return each lattice's origin and then its most populated cells, shape (lattices, cell_count, axes).

    The origin also pads a lattice with too few cells. `bases` has shape (lattices, measurements), and `steps`
    (lattices, axes, measurements), in ticks.
    """
    key_values = scorer.bodies[:: max(1, len(scorer.bodies) // max(_MIN_SUBSAMPLE_ROWS, 16 * cell_count)), keys]
    coordinates = np.ascontiguousarray(key_values.T) - bases[:, keys, None]
    for axis, key in enumerate(keys):
        if key in values:
            indices = find_nearest_indices(values[key], key_values[:, axis])
            levels = indices - values[key].searchsorted(bases[:, key, None])
            positions = (values[key][indices] - bases[:, key, None]) / steps[:, axis, key, None]
        else:
            levels = positions = np.rint(coordinates[:, axis] / steps[:, axis, key, None]).clip(-_MAX_LEVEL, _MAX_LEVEL)
        coordinates[:, axis + 1 :] -= positions[:, None] * steps[:, axis, keys[axis + 1 :], None]
        coordinates[:, axis] = levels.clip(-_MAX_LEVEL, _MAX_LEVEL)
    shape = (2 * _MAX_LEVEL + 1,) * len(keys)
    cell_ids = np.ravel_multi_index(tuple(coordinates.transpose(1, 0, 2).astype(int) + _MAX_LEVEL), shape)
    grid_size = np.prod(shape)
    origin = grid_size // 2
    # Each lattice gets a disjoint range of ids, so that one call counts the cells of all of them.
    ids = cell_ids + grid_size * np.arange(len(bases))[:, None]
    ids, person_counts = np.unique(ids[cell_ids != origin], return_counts=True)
    order = np.argsort(ids // grid_size * len(key_values) - person_counts, kind="stable")
    lattices, cell_ids = np.divmod(ids[order], grid_size)
    ranks = 1 + np.arange(len(lattices)) - lattices.searchsorted(np.arange(len(bases)))[lattices]
    densest_ids = np.full((len(bases), cell_count), origin)
    is_kept = ranks < cell_count
    densest_ids[lattices[is_kept], ranks[is_kept]] = cell_ids[is_kept]
    return np.stack(np.unravel_index(densest_ids, shape), axis=-1) - _MAX_LEVEL
