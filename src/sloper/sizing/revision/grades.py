"""Extending a grade for a revision, and trimming it to what the revised sizes use."""

from collections.abc import Sequence

import numpy as np

from sloper.core.chart import Grade, GradeAxis, GradeLevel, Size, SizeChart
from sloper.sizing.problem import SizingProblem

_MAX_ADDED_LEVELS = 8  # at each end of an uneven axis


def extend_grade(chart: SizeChart, problem: SizingProblem, *, allows_new_axis: bool) -> Grade | None:
    """Return the chart's grade, with each uneven axis continued and, if it has two axes, perhaps a third.

    Two axes soon serve everyone whose other measurements are typical, so the best further size often varies one of
    those, as a fuller chest does for a given collar and sleeve. A single run stays one.
    """
    if not (grade := chart.grade):
        return None
    axes = list(map(_extend_axis, grade.axes))
    if allows_new_axis and len(axes) == 2 and (axis := _build_third_axis(chart, [item.key for item in axes], problem)):
        axes.append(axis)
    return grade.model_copy(update={"axes": tuple(axes)})


def trim_grade(extended: Grade, original: Grade, sizes: Sequence[Size]) -> tuple[Grade, list[Size]]:
    """Return the `extended` grade and its `sizes` without any added level or axis that none of them uses."""
    axes = []
    for index, axis in enumerate(extended.axes):
        steps = {size.steps[index] for size in sizes}
        if index < len(original.axes):
            steps |= {level.steps for level in original.axes[index].levels}
        elif steps == {0}:
            break
        axes.append(axis.model_copy(update={"levels": tuple(level for level in axis.levels if level.steps in steps)}))
    is_plain = original.plain and len(axes) == len(original.axes)  # the first two axes also move a third's key
    grade = original.model_copy(update={"axes": tuple(axes), "plain": is_plain})
    return grade, [size.model_copy(update={"steps": size.steps[: len(axes)]}) for size in sizes]


def _extend_axis(axis: GradeAxis) -> GradeAxis:
    """Return `axis` with further levels at both ends, if it is uneven, by repeating its outermost steps."""
    levels = list(axis.levels)
    for _ in range(_MAX_ADDED_LEVELS if len(levels) > 1 else 0):
        levels = [_reflect_level(levels[1], levels[0]), *levels, _reflect_level(levels[-2], levels[-1])]
    return axis.model_copy(update={"levels": tuple(levels)})


def _reflect_level(inner: GradeLevel, outer: GradeLevel) -> GradeLevel:
    """Return the level as far beyond `outer` as `outer` is beyond `inner`."""
    offset = {name: round(2 * value - inner.offset[name], 6) for name, value in outer.offset.items()}
    return GradeLevel(steps=2 * outer.steps - inner.steps, offset=offset)


def _build_third_axis(chart: SizeChart, keys: Sequence[str], problem: SizingProblem) -> GradeAxis | None:
    """Return an axis for the measurement that `keys` predict worst for its tolerance, stepped by the tolerance's width.

    Return None if no other measurement has a tolerance, or if the chart has no survey statistics to choose by.
    """
    tolerances = problem.fit.tolerances if problem.fit else {}
    parameters = next(iter(chart.surveyed.values()), None)
    if not parameters or not {*keys, *tolerances} <= set(parameters.names):
        return None
    covariance = np.array(parameters.covariance)
    key_indices = [parameters.names.index(key) for key in keys]
    slopes = np.linalg.solve(covariance[np.ix_(key_indices, key_indices)], covariance[key_indices])
    log_variances = np.maximum((covariance - covariance[:, key_indices] @ slopes).diagonal(), 0)
    std_devs = dict(zip(parameters.names, np.exp(parameters.mean) * np.sqrt(log_variances), strict=True))
    if not (names := [name for name in tolerances if name not in keys]):
        return None
    key = max(names, key=lambda name: std_devs[name] / tolerances[name].width)
    increment = round(max(round(tolerances[key].width / problem.resolution), 1) * problem.resolution, 6)
    return GradeAxis(key=key, step=dict.fromkeys(chart.measures, 0.0) | {key: increment})
