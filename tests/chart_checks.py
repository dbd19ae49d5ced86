"""Unoptimised reference implementations of coverage and grade invariants."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def compute_fit_matrix(chart, survey):
    """Return whether each size fits each person, shape (people, sizes)."""
    fit_matrix = np.ones((len(survey), len(chart)), bool)
    for name, tolerance in chart.fit.tolerances.items():
        difference = survey[name][:, None] - [size.body[name] for size in chart.sizes]
        fit_matrix &= (-tolerance.loose - 1e-6 <= difference) & (difference <= tolerance.tight + 1e-6)
    return fit_matrix


def compute_coverage(chart, survey):
    """Return the weighted share of `survey` that some size fits."""
    return np.average(compute_fit_matrix(chart, survey).any(axis=1), weights=survey.weights)


def assert_graded(chart, resolution=5):
    """Assert that the sizes are distinct, connected cells of the grade, in multiples of `resolution` mm."""
    cells = np.array([size.steps for size in chart.sizes])
    steps = np.array([[axis.step[name] for name in chart.measures] for axis in chart.grade.axes])
    base = [chart[chart.grade.base].body[name] for name in chart.measures]
    for size, values in zip(chart.sizes, chart.to_matrix(), strict=True):
        offsets = [axis.get_offset(count) for axis, count in zip(chart.grade.axes, size.steps, strict=True)]
        assert np.allclose(base + np.sum([[row[name] for name in chart.measures] for row in offsets], axis=0), values)
    assert np.allclose(chart.to_matrix() / resolution, np.rint(chart.to_matrix() / resolution))
    assert (steps >= 0).all()
    assert 1 <= len(steps) <= 3
    for index, axis in enumerate(chart.grade.axes):
        checked_axes = chart.grade.axes if chart.grade.plain else chart.grade.axes[index:]
        assert [other_axis for other_axis in checked_axes if other_axis.step[axis.key]] == [axis]
    assert len(np.unique(cells, axis=0)) == len(chart)
    assert connected_components(cdist(cells, cells, "cityblock") == 1)[0] == 1
