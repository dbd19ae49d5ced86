"""The sizes that a revision may add: those that continue the chart's own grade, stated or inferred."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask, is_connected
from sloper.core.body import Body
from sloper.core.chart import Grade, Size, SizeChart
from sloper.core.measurements import get_measurement

_MIN_CANDIDATE_COUNT = 400  # the search stops growing at the first ring of cells that reaches this
_MAX_LATTICE_STEPS = 4  # distinct differences between neighbouring sizes; an irregular table has more
_MAX_TABLE_STEPS = 6
_UNITS_PER_MM = 100  # makes values in inches integers

Cell = tuple[int, ...]
Range = tuple[float | None, float | None]


@dataclass(frozen=True)
class CandidateSizes:
    """The sizes of `chart`, followed by those that could be added, whose names are only placeholders."""

    chart: SizeChart
    sizes: tuple[Size, ...]
    grade: Grade | None  # the chart's, extended
    adjacency: Mask  # shape (sizes, sizes); a revised chart must be connected by it


@dataclass(frozen=True)
class _Grid:
    """Integer coordinates for a chart's sizes, the `steps` between neighbours, and the size at any other cell."""

    cells: list[Cell]
    steps: list[Cell]
    build_size: Callable[[Cell], Size | None]


def list_candidates(chart: SizeChart, grade: Grade | None) -> CandidateSizes:
    """Return the chart's sizes and the cells around them, ring by ring. `grade` is from `extend_grade`."""
    own_sizes = chart.sizes
    if grade:  # they are at step 0 of any added axis
        padding = (0,) * (len(grade.axes) - len(own_sizes[0].steps))
        own_sizes = tuple(size.model_copy(update={"steps": size.steps + padding}) for size in own_sizes)
    grid = _build_graded_grid(chart, grade, own_sizes) if grade else _infer_grid(chart)
    sizes = dict(zip(grid.cells, own_sizes, strict=True)) if len(set(grid.cells)) == len(chart) else {}
    ring = list(sizes)
    while ring and len(sizes) < len(chart) + _MIN_CANDIDATE_COUNT:
        cells = sorted({neighbour for cell in ring for neighbour in _iter_neighbours(cell, grid.steps)} - sizes.keys())
        new_sizes = {cell: size for cell in cells if (size := grid.build_size(cell))}
        sizes |= new_sizes
        ring = list(new_sizes)
    all_cells = [*grid.cells, *list(sizes)[len(chart) :]]
    indices = {cell: index for index, cell in enumerate(all_cells)}
    adjacency = np.eye(len(all_cells), dtype=bool)
    for index, cell in enumerate(all_cells):
        adjacency[index, [indices[other] for other in _iter_neighbours(cell, grid.steps) if other in indices]] = True
    if not is_connected(adjacency[: len(chart), : len(chart)]):
        adjacency[: len(chart), : len(chart)] = True  # any of its sizes may be dropped
    return CandidateSizes(chart, (*own_sizes, *list(sizes.values())[len(chart) :]), grade, adjacency)


def _iter_neighbours(cell: Cell, steps: list[Cell]) -> Iterator[Cell]:
    """Yield the cells that are one of `steps` above or below `cell`."""
    for step in steps:
        for sign in (1, -1):
            yield tuple(level + sign * increment for level, increment in zip(cell, step, strict=True))


def _build_size(chart: SizeChart, values: Floats, ranges: dict[str, Range], steps: Cell = ()) -> Size | None:
    """Return a size with these `values` of `chart.measures`, or None if no body has them."""
    measurements = dict(zip(chart.measures, np.round(values, 6).tolist(), strict=True))
    for name, value in measurements.items():
        measurement = get_measurement(name)
        if not measurement.minimum < value <= measurement.maximum:
            return None
    body = Body(measurements=measurements, sex=chart.sizes[0].body.sex)
    return Size(name="candidate", body=body, steps=steps, ranges=ranges)


def _build_graded_grid(chart: SizeChart, grade: Grade, sizes: tuple[Size, ...]) -> _Grid:
    """Return the lattice of `grade`, on which the chart has these `sizes`."""
    base = chart[grade.base].body

    def build_size(cell: Cell) -> Size | None:
        """Return the size at `cell`, or None if that is beyond an uneven axis's levels."""
        offsets = [offset for axis, level in zip(grade.axes, cell, strict=True) if (offset := axis.get_offset(level))]
        values = [base[name] + sum(offset[name] for offset in offsets) for name in chart.measures]
        return _build_size(chart, np.array(values), {}, cell) if len(offsets) == len(cell) else None

    steps = [tuple(row) for row in np.eye(len(grade.axes), dtype=int).tolist()]
    return _Grid([size.steps for size in sizes], [] if chart.sizes[0].ranges else steps, build_size)


def _infer_grid(chart: SizeChart) -> _Grid:
    """Return the lattice of a table's values if they are evenly graded, or else of each measurement's ranks."""
    cells = np.rint(chart.to_matrix() * _UNITS_PER_MM).astype(int)
    steps = _find_steps(cells)
    is_lattice = len(steps) <= min(_MAX_LATTICE_STEPS, np.linalg.matrix_rank(cells - cells[0]) + 1)
    is_lattice &= len(steps) < 2 or np.linalg.matrix_rank(np.array(steps)) > 1  # not one run with widening steps
    if is_lattice and not chart.sizes[0].ranges:
        return _Grid(_to_cells(cells), steps, lambda cell: _build_size(chart, np.divide(cell, _UNITS_PER_MM), {}))
    levels = [_list_levels(chart, name) for name in chart.measures]
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in chart.to_matrix().T])
    return _Grid(_to_cells(ranks), _find_steps(ranks)[:_MAX_TABLE_STEPS], partial(_build_ranked_size, chart, levels))


def _to_cells(rows: Ints) -> list[Cell]:
    """Return each of `rows` as a tuple."""
    return [tuple(row) for row in rows.tolist()]


def _find_steps(cells: Ints) -> list[Cell]:
    """Return the distinct edges, up to sign, of the minimum spanning tree of `cells`, the most frequent first."""
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial.distance import pdist, squareform

    tree = minimum_spanning_tree(squareform(pdist(cells / np.maximum(cells.std(axis=0), 1e-9)))).tocoo()
    edges = cells[tree.row] - cells[tree.col]
    return [step for step, _ in Counter(map(max, _to_cells(edges), _to_cells(-edges))).most_common()]


def _list_levels(chart: SizeChart, name: str) -> Floats:
    """Return the distinct values of measurement `name` in ascending order, each with its range: shape (levels, 3)."""
    rows = {size.body[name]: size.limits.get(name, (size.body[name],) * 2) for size in chart.sizes}
    return np.array([(value, *rows[value]) for value in sorted(rows)])


def _extend_levels(levels: Floats, rank: int) -> Floats | None:
    """Return the value and range at `rank`, repeating the outermost interval, or None beyond an open range."""
    if 0 <= rank < len(levels):
        return levels[rank]
    if len(levels) < 2:
        return None
    # Shifting by the distance between the outer ends keeps contiguous ranges contiguous.
    end, shift = (0, levels[0, 1] - levels[1, 1]) if rank < 0 else (len(levels) - 1, levels[-1, 2] - levels[-2, 2])
    return levels[end] + abs(rank - end) * shift if np.isfinite([shift, *levels[end]]).all() else None


def _build_ranked_size(chart: SizeChart, levels: list[Floats], ranks: Cell) -> Size | None:
    """Return the size at these `ranks` among each measurement's `levels`, or None if there is no such size."""
    rows = [row for item in zip(levels, ranks, strict=True) if (row := _extend_levels(*item)) is not None]
    if len(rows) < len(ranks):
        return None
    ranges: dict[str, Range] = {}
    for name, (_, low, high) in zip(chart.measures, np.round(rows, 6).tolist(), strict=True):
        if name in chart.sizes[0].ranges:
            ranges[name] = (low if np.isfinite(low) else None, high if np.isfinite(high) else None)
    return _build_size(chart, np.array(rows)[:, 0], ranges)
