"""A line in every size as garment CAD stores it: polylines between corners and notches matched across sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil

import numpy as np
import shapely

from sloper.core.arrays import Floats, Mask
from sloper.core.geometry import Complexes, Curve

# Maps points of the size at an index to their approximate positions in every size.
PointTransfer = Callable[[Complexes, int], Sequence[Complexes]]

_MIN_CORNER_ANGLE = np.radians(12)
_MIN_SPACING = 0.1  # mm: a shorter segment forms no corner, and closer landmarks are merged
_MATCH_RADIUS = 30  # mm from a corner's predicted position
CURVE_TOLERANCE = 0.1  # mm between a line and the chords through its grade points
_MAX_POINT_SPACING = 50  # mm: a spline overshoots on a long interval next to short ones


class GradeLandmarks:
    """The landmarks of one line in every size. A landmark is an array of arc lengths, shape (sizes,)."""

    def __init__(self, lines: Sequence[Curve], is_closed: bool) -> None:
        self._lines = lines
        self._is_closed = is_closed
        self._lengths = np.array([line.length for line in lines])
        self._landmarks: list[Floats] = [] if is_closed else [np.zeros(len(lines))]
        self._is_corner = [True] * len(self._landmarks)

    def add_landmark(self, landmark: Floats, is_corner: bool) -> None:
        """Add `landmark`, unless it coincides with another or its order among them differs between sizes."""
        if self._landmarks:
            landmark_arcs = self._measure_from_first(np.array(self._landmarks))
            candidate = self._measure_from_first(landmark)
            precedes = landmark_arcs < candidate
            spacing = min(np.abs(landmark_arcs - candidate).min(), (self._lengths - candidate).min())
            if spacing < _MIN_SPACING or (precedes != precedes[:, :1]).any():
                return
        self._landmarks.append(landmark)
        self._is_corner.append(is_corner)

    def add_notches(self, notches: Complexes) -> None:
        """Add a landmark for each of `notches`, shape (sizes, notches)."""
        for landmark in np.array(list(map(locate_points, self._lines, notches))).T:
            self.add_landmark(landmark, is_corner=False)

    def add_corners(self, transfer: PointTransfer) -> None:
        """Add a landmark for each corner of every size.

        A size may lack a corner, as when an acute one is not truncated. Its landmark is then where `transfer` predicts.
        """
        corners_by_size = [_find_corners(line, self._is_closed) for line in self._lines]
        for size_index, corners in enumerate(corners_by_size):
            landmark_arcs = np.array([landmark[size_index] for landmark in self._landmarks])
            is_new = ~(np.abs(corners[:, None] - landmark_arcs) < _MIN_SPACING).any(axis=1)
            if is_new.any():
                predictions = transfer(interpolate_points(self._lines[size_index], corners), size_index)
                matches = np.array(list(map(_match_corners, self._lines, corners_by_size, predictions)))
                for landmark in matches.T[is_new]:
                    self.add_landmark(landmark, is_corner=True)

    def sort_landmarks(self) -> tuple[Sequence[Curve], Floats, Mask]:
        """Return the lines restarted at the first landmark, the landmarks in order, and which of them are corners.

        The landmarks have shape (landmarks, sizes), and include both ends of the line.
        """
        landmarks = np.array(self._landmarks or [np.zeros(len(self._lines))])
        lines = list(map(_restart_ring, self._lines, landmarks[0]))
        landmarks = self._measure_from_first(landmarks)
        order = np.argsort(landmarks[:, 0])
        is_corner = np.array([True, *self._is_corner[1:]])[order]
        return lines, np.vstack([landmarks[order], [line.length for line in lines]]), np.append(is_corner, True)

    def _measure_from_first(self, landmarks: Floats) -> Floats:
        """Return `landmarks`, shape (..., sizes), as arc lengths in mm from the first landmark, modulo the length."""
        return (landmarks - self._landmarks[0]) % self._lengths if self._landmarks else landmarks


def locate_points(line: Curve, points: Complexes) -> Floats:
    """Return the arc length along `line` of the projection of each of `points`."""
    return shapely.line_locate_point(shapely.linestrings(line.xy), shapely.points(points.real, points.imag))


def interpolate_points(line: Curve, distances: Floats) -> Complexes:
    """Return the points at the arc lengths `distances` along `line`."""
    return np.asarray(np.interp(distances, line.distances, line.z), complex)


def build_point_transfer(guides: Sequence[Curve], knots: Floats) -> PointTransfer:
    """Return a transfer that preserves a point's offset from its projection on each size's guide line.

    `knots` are corresponding arc lengths along `guides`, shape (sizes, knots).
    """

    def transfer_points(points: Complexes, size_index: int) -> list[Complexes]:
        """Return, for each size, the positions that correspond to `points` of the size at `size_index`."""
        distances = locate_points(guides[size_index], points)
        offsets = points - interpolate_points(guides[size_index], distances)
        return [
            interpolate_points(guide, np.interp(distances, knots[size_index], guide_knots)) + offsets
            for guide, guide_knots in zip(guides, knots, strict=True)
        ]

    return transfer_points


def _find_corners(line: Curve, is_closed: bool) -> Floats:
    """Return the arc length of each corner of `line`."""
    indices = np.flatnonzero(np.diff(line.distances, append=np.inf) > _MIN_SPACING)
    segments = np.diff(line.z[indices])
    is_sharp = np.abs(np.angle(segments * np.roll(segments, 1).conj())) > _MIN_CORNER_ANGLE
    is_sharp[:1] &= is_closed
    return line.distances[indices[:-1][is_sharp]]


def _match_corners(line: Curve, corners: Floats, predictions: Complexes) -> Floats:
    """Return the arc length of the mutually nearest corner to each `predictions` point, or else of its projection."""
    if not len(corners):
        return locate_points(line, predictions)
    distances = np.abs(predictions[:, None] - interpolate_points(line, corners))
    # A cyclic shift pairs equal counts correctly, even where two corners are closer than the prediction's error.
    if len(corners) == len(predictions):
        shifts = (np.arange(len(corners)) + np.arange(len(corners))[:, None]) % len(corners)
        errors = distances[shifts[0], shifts]
        best_shift = np.square(errors).sum(axis=1).argmin()
        if errors[best_shift].max() < _MATCH_RADIUS:
            return corners[shifts[best_shift]]
    nearest_indices = distances.argmin(axis=1)
    is_mutual = distances.argmin(axis=0)[nearest_indices] == np.arange(len(predictions))
    is_match = is_mutual & (distances.min(axis=1) < _MATCH_RADIUS)
    return np.where(is_match, corners[nearest_indices], locate_points(line, predictions))


def _restart_ring(ring: Curve, start: float) -> Curve:
    """Return the closed curve `ring`, starting at the arc length `start`."""
    if not 0 < start < ring.length:
        return ring
    return Curve.concatenate([ring.between(start, ring.length), ring.between(0, start)])


@dataclass(frozen=True, eq=False)
class GradedPolyline:
    """One polyline in every size.

    Attributes:
        points: The grade points, shape (sizes, points).
        turn_point_mask: Which points are ends or notches. The others are curve points.
        exact_points: All drafted points of each size.
    """

    points: Complexes
    turn_point_mask: Mask
    exact_points: Sequence[Complexes]


def build_polylines(landmarks: GradeLandmarks) -> list[GradedPolyline]:
    """Return the consecutive polylines between the corners of `landmarks`."""
    lines, distances, is_corner = landmarks.sort_landmarks()
    return [_build_polyline(lines, distances[start : end + 1]) for start, end in pairwise(np.flatnonzero(is_corner))]


def _build_polyline(lines: Sequence[Curve], distances: Floats) -> GradedPolyline:
    """Return the polyline with a turn point at each of the arc lengths `distances`, shape (landmarks, sizes)."""
    segments = [list(map(Curve.between, lines, starts, ends)) for starts, ends in pairwise(distances)]
    spans = [_simplify_curves(curves) for curves in segments]
    points = np.hstack([spans[0][:, :1], *(span[:, 1:] for span in spans)])
    mask = np.zeros(points.shape[1], bool)
    mask[[0, *accumulate(span.shape[1] - 1 for span in spans)]] = True
    return GradedPolyline(points, mask, [Curve.concatenate(curves).z for curves in zip(*segments, strict=True)])


def _simplify_curves(curves: Sequence[Curve]) -> Complexes:
    """Return points at equal length fractions of all `curves`, within `CURVE_TOLERANCE`, shape (curves, points)."""
    fractions = np.unique(np.concatenate([curve.distances / curve.length for curve in curves]))
    knots = fractions[[0, *_select_vertices(_sample_curves(curves, fractions), 0, len(fractions) - 1)]].tolist()
    if len(knots) <= 2:
        return _sample_curves(curves, np.array(knots))
    max_length = max(curve.length for curve in curves)
    point_fractions = [0]
    for start, end in pairwise(knots):
        step_count = ceil((end - start) * max_length / _MAX_POINT_SPACING)
        point_fractions += [*(start + (end - start) / step_count * step for step in range(1, step_count)), end]
    return _sample_curves(curves, np.array(point_fractions))


def _sample_curves(curves: Sequence[Curve], fractions: Floats) -> Complexes:
    """Return the points at these `fractions` of each curve's length, shape (curves, fractions)."""
    return np.array([interpolate_points(curve, fractions * curve.length) for curve in curves])


def _select_vertices(points: Complexes, start: int, end: int) -> list[int]:
    """Return the columns after `start` that Douglas-Peucker keeps, splitting at the largest deviation in any row.

    `points` has shape (sizes, points). `start` and `end` are column indices, as are the results.
    """
    if end - start < 2:
        return [end]
    offsets = points[:, start : end + 1] - points[:, start, None]
    deviations = np.abs((offsets * np.exp(-1j * np.arctan2(offsets.imag[:, -1:], offsets.real[:, -1:]))).imag)
    worst_index = int(deviations.argmax())
    if deviations.item(worst_index) <= CURVE_TOLERANCE:
        return [end]
    split = start + worst_index % offsets.shape[1]
    return _select_vertices(points, start, split) + _select_vertices(points, split, end)
