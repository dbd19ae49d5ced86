"""Converting a `SizeSet` to a chart's sorted, named sizes and its grade."""

from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.body import Body, Sex
from sloper.core.chart import Grade, GradeAxis, GradeLevel, Size
from sloper.core.size_naming import SizeNaming
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.problem import GradeStructure, SizeSet, SizingProblem


@dataclass(frozen=True)
class NamedSizes:
    """The fields of a `SizeChart` that describe its sizes."""

    sizes: tuple[Size, ...]
    grade: Grade | None
    keys: tuple[str, ...]
    naming: SizeNaming | None


def sort_sizes(size_set: SizeSet) -> SizeSet:
    """Return `size_set` in chart order. Compute shares only afterwards, because a tie goes to the earlier size."""
    grading = size_set.grading
    order = np.lexsort((size_set.sizes if grading is None else grading.cells).T[::-1])
    grading = replace(grading, cells=grading.cells[order]) if grading else None
    return replace(size_set, sizes=size_set.sizes[order], grading=grading)


def build_named_sizes(
    size_set: SizeSet, shares: Floats, problem: SizingProblem, sex: Sex | None, request: NamingRequest
) -> NamedSizes:
    """Return the named sizes with their `shares`, and the grade if `size_set` has one."""
    grading = size_set.grading
    axes = (np.flatnonzero(np.ptp(grading.cells, axis=0)).tolist() or [0]) if grading else []
    keys = tuple(problem.measures[grading.keys[axis]] for axis in axes) if grading else ()
    names, naming = request.name_sizes(size_set.sizes, keys, problem, sex)
    grade = None
    steps = [()] * len(names)
    if grading and grading.steps is not None:
        base_index = _find_base_index(size_set.sizes, grading.cells, shares, problem)
        base_cell = grading.cells[base_index]
        grade_axes = tuple(_build_axis(grading, axis, int(base_cell[axis]), problem) for axis in axes)
        grade = Grade(base=names[base_index], axes=grade_axes, plain=problem.plain)
        steps = (grading.cells - base_cell)[:, axes].tolist()
    bodies = [Body(measurements=_label_values(values, problem), sex=sex) for values in size_set.sizes]
    rows = zip(names, bodies, steps, shares, strict=True)
    sizes = tuple(Size(name=name, body=body, steps=cell, share=share) for name, body, cell, share in rows)
    return NamedSizes(sizes, grade, keys, naming)


def _label_values(values: Floats, problem: SizingProblem) -> dict[str, float]:
    """Return one row of `values` by measurement name, rounded to remove floating-point noise."""
    return dict(zip(problem.measures, np.round(values, 6).tolist(), strict=True))


def _build_axis(grading: GradeStructure, axis: int, base_level: int, problem: SizingProblem) -> GradeAxis:
    """Return the grade along `axis`, with any uneven levels counted from `base_level`."""
    assert grading.steps is not None
    levels = sorted(grading.positions.get(axis, ()))
    offsets = grading.compute_offsets(axis, [base_level, *levels], problem.resolution)
    return GradeAxis(
        key=problem.measures[grading.keys[axis]],
        step=_label_values(grading.steps[axis], problem),
        levels=tuple(
            GradeLevel(steps=level - base_level, offset=_label_values(offset - offsets[0], problem))
            for level, offset in zip(levels, offsets[1:], strict=True)
        ),
    )


def _find_base_index(sizes: Floats, cells: Ints, shares: Floats, problem: SizingProblem) -> int:
    """Return the index of the size nearest the share-weighted centroid, among those that match `problem.base`."""
    distances = np.square(cells - np.average(cells, axis=0, weights=shares + 1e-9)).sum(axis=1)
    for name, value in problem.base.items():
        distances[np.abs(sizes[:, problem.measures.index(name)] - value) > problem.resolution / 2] = np.inf
    return int(distances.argmin())
