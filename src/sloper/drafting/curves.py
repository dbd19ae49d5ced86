"""Fair curves. Each has a fixed number of points at any size, so that grading can match points between sizes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.geometry import Curve, Point


def _compute_bernstein_basis(step_count: int) -> Floats:
    """Return the cubic basis, shape (4, step_count + 1), sampled more densely at the ends to preserve corner angles."""
    uniform_t = np.linspace(0, 1, step_count + 1)
    t = uniform_t - 0.7 * np.sin(2 * np.pi * uniform_t) / (2 * np.pi)
    return np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])


_SPLINE_BASIS = _compute_bernstein_basis(16)[:, 1:].astype(complex)
_BEZIER_BASIS = _compute_bernstein_basis(24).astype(complex)
_ARC_MIDPOINTS = (np.arange(24) + 0.5) / 24  # of each segment, as a fraction of the arc


def line(start: Point, end: Point) -> Curve:
    """Return the straight line from `start` to `end`."""
    return Curve.from_points(start, end)


def sweep(start: Point, start_direction: Point, end: Point, end_direction: Point) -> Curve:
    """Return the cubic Bézier curve from `start` to `end` with these unit tangents."""
    handle_length = abs(end - start) / 3
    return _sample_bezier(start, start + start_direction * handle_length, end - end_direction * handle_length, end)


def scoop(start: Point, start_direction: Point, end: Point, end_direction: Point, fullness: float = 0.58) -> Curve:
    """Return a curve into the corner where the two unit tangents intersect, as drawn with a French curve.

    `fullness` is each Bézier handle's length as a fraction of the distance to that corner: 0.55 gives an ellipse.
    If the tangents form no corner between the ends, the result is a `sweep`.
    """
    chord = end - start
    turn = start_direction.cross(end_direction)
    if abs(turn) > 1e-6:
        start_distance, end_distance = chord.cross(end_direction) / turn, start_direction.cross(chord) / turn
        if min(start_distance, end_distance) > 0:
            start_handle = start + start_direction * (fullness * start_distance)
            return _sample_bezier(start, start_handle, end - end_direction * (fullness * end_distance), end)
    return sweep(start, start_direction, end, end_direction)


def upright(
    points: Sequence[Point], first_lean: float | None = None, last_lean: float | None = None, handle: float = 1 / 3
) -> Curve:
    """Return a monotone cubic spline x(y), which stays within the x range of each pair of neighbouring points.

    Args:
        points: The points to interpolate, from the bottom up.
        first_lean: The slope dx/dy at the first point. By default, the slope that gives zero curvature there.
        last_lean: The same, at the last point.
        handle: The length of the first Bézier handle, as a fraction of the first span's height.
    """
    spans = [(b.y - a.y, (b.x - a.x) / (b.y - a.y)) for a, b in pairwise(points)]  # height and slope
    slopes = [0.0, *(_compute_knot_slope(*lower, *upper) for lower, upper in pairwise(spans)), 0.0]
    for end, inner, slope in ((0, 1, first_lean), (-1, -2, last_lean)):
        natural_slope = spans[end][1] if len(spans) == 1 else 1.5 * spans[end][1] - 0.5 * slopes[inner]
        slopes[end] = natural_slope if slope is None else slope
    controls = []
    for (a, b), (lower, upper) in zip(pairwise(map(complex, points)), pairwise(slopes), strict=True):
        height = b.imag - a.imag
        controls.append((a, a + complex(lower, 1) * height * handle, b - complex(upper, 1) * height / 3, b))
        handle = 1 / 3
    return Curve(np.concatenate((controls[0][:1], (np.array(controls) @ _SPLINE_BASIS).ravel())))


def arc(start: Point, start_direction: Point, length: float, angle: float) -> Curve:
    """Return a circular arc that turns anticlockwise by `angle` radians. An angle of 0 gives a straight line."""
    steps = complex(start_direction) * length / len(_ARC_MIDPOINTS) * np.exp(1j * angle * _ARC_MIDPOINTS)
    return Curve(np.add.accumulate(np.concatenate(((complex(start),), steps))))


def bend_curve(curve: Curve, angle: float, start: float, end: float) -> Curve:
    """Return `curve` bent anticlockwise by `angle` radians, spread evenly between arc lengths `start` and `end`.

    This is slashing and spreading, so the length is preserved.
    """
    angles = np.interp(curve.distances[1:], (start, end), (0, angle))
    return Curve(np.add.accumulate(np.concatenate((curve.z[:1], (curve.z[1:] - curve.z[:-1]) * np.exp(1j * angles)))))


def _sample_bezier(*controls: Point) -> Curve:
    """Return the cubic Bézier curve with these four control points."""
    return Curve(np.array(controls, complex) @ _BEZIER_BASIS)


def _compute_knot_slope(lower_height: float, lower_slope: float, upper_height: float, upper_slope: float) -> float:
    """Return the Fritsch-Butland weighted harmonic mean of two spans' slopes, which cannot overshoot."""
    if lower_slope * upper_slope <= 0:
        return 0
    lower_weight, upper_weight = 2 * upper_height + lower_height, upper_height + 2 * lower_height
    return (lower_weight + upper_weight) / (lower_weight / lower_slope + upper_weight / upper_slope)
