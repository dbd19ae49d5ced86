"""Tape measurements on an avatar. Each reading carries its gradient, so fitting and verification share this code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from sloper.avatar.model import Avatar, Region
from sloper.core.arrays import Floats, Ints

MIRROR_X = np.array([-1.0, 1.0, 1.0])
_EPSILON = 1e-9  # mm; avoids division by zero for a zero-length segment
LEG_GIRTHS = ("thigh_girth", "knee_girth", "calf_girth", "ankle_girth")
POSTERIOR_DIRECTION = (0.0, 0.0, -1.0)
PEAK_TOLERANCE_MM = 1.0  # a measurer cannot distinguish levels whose fullness is this near the maximum
SEARCH_RADIUS_MM, SEARCH_STEP_MM = 60.0, 4.0  # of the search for the fullest level, above and below the nominal one


@dataclass(frozen=True)
class TapeReading:
    """A length in mm, and its gradient, shape (n, 3), at `vertex_indices`, which may contain duplicates."""

    value: float
    vertex_indices: Ints
    gradient: Floats

    def __add__(self, other: "TapeReading") -> "TapeReading":
        indices = np.r_[self.vertex_indices, other.vertex_indices]
        return TapeReading(self.value + other.value, indices, np.vstack([self.gradient, other.gradient]))

    def __sub__(self, other: "TapeReading") -> "TapeReading":
        return self + TapeReading(-other.value, other.vertex_indices, -other.gradient)


@dataclass(frozen=True)
class CrossSection:
    """The `points` at which a horizontal plane cuts `edges` of the left half, at `edge_fractions` along them."""

    points: Floats
    edges: Ints
    edge_fractions: Floats

    def measure_girth(self, *, both_sides: bool) -> TapeReading:
        """Return the convex hull's perimeter, as a tape bridges hollows. `both_sides` includes the mirror image."""
        xz = self.points[:, ::2]
        if both_sides:
            xz = np.vstack([xz, xz * MIRROR_X[::2]])
        hull = ConvexHull(xz).vertices
        segments = xz[np.roll(hull, -1)] - xz[hull]
        lengths = np.linalg.norm(segments, axis=1, keepdims=True)
        tangents = segments / (lengths + _EPSILON)
        gradient = np.insert(np.roll(tangents, 1, axis=0) - tangents, 1, 0, axis=1)
        gradient[hull >= len(self.points)] *= MIRROR_X
        return self._build_reading(lengths.sum(), hull % len(self.points), gradient)

    def measure_extent(self, direction: tuple[float, float, float]) -> TapeReading:
        """Return the maximum projection of the section onto the unit vector `direction`."""
        distances = self.points @ direction
        return self._build_reading(distances.max(), np.array([distances.argmax()]), np.array([direction]))

    def _build_reading(self, value: float, point_indices: Ints, gradient: Floats) -> TapeReading:
        """Return a reading with the `gradient` at each point distributed to the two vertices of its edge."""
        t = self.edge_fractions[point_indices, None]
        vertex_gradient = np.vstack([(1 - t) * gradient, t * gradient])
        return TapeReading(float(value), self.edges[point_indices].T.ravel(), vertex_gradient)


class TapeMeasure:
    """Measures the left half of a symmetric body. `edges` are the mesh edges that the tape may touch."""

    def __init__(self, vertices: Floats, edges: Ints) -> None:
        self._vertices = vertices
        self._edges = edges
        heights = vertices[:, 1][edges.T]
        self._min_y, self._max_y = np.minimum(*heights), np.maximum(*heights)

    def compute_section(self, height: float) -> CrossSection:
        """Return the horizontal section at `height`."""
        edges = self._edges[(self._min_y <= height) & (height < self._max_y)]
        start, end = self._vertices[edges.T]
        fractions = (height - start[:, 1]) / (end[:, 1] - start[:, 1])
        return CrossSection(start + fractions[:, None] * (end - start), edges, fractions)

    def measure_rise(self, path: Ints, height: float) -> TapeReading:
        """Return the length of the vertex `path` from its start at the crotch until it first reaches `height`."""
        path = path[: np.argmax(self._vertices[path, 1] >= height) + 1]
        segments = np.diff(self._vertices[path], axis=0)
        segments[-1] *= (height - self._vertices[path[-2], 1]) / segments[-1, 1]
        lengths = np.linalg.norm(segments, axis=1, keepdims=True)
        gradient = -np.diff(segments / (lengths + _EPSILON), axis=0, prepend=0, append=0)
        return TapeReading(float(lengths.sum()), path, gradient)


def get_unique_edges(faces: Ints) -> Ints:
    """Return each undirected edge once, with its lower vertex index first: shape (edge count, 2)."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    vertex_count = int(faces.max()) + 1
    keys = np.unique(np.minimum(starts, ends) * vertex_count + np.maximum(starts, ends))
    return np.column_stack(np.divmod(keys, vertex_count))


def trace_midline(vertices: Floats, edges: Ints) -> tuple[Ints, Ints]:
    """Return the front and back paths of vertices on x = 0, each from the crotch to the crown."""
    neighbours: dict[int, list[int]] = {}
    for start, end in edges[(vertices[:, 0] == 0)[edges].all(axis=1)].tolist():
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    crotch, *_, crown = sorted(neighbours, key=lambda vertex: vertices[vertex, 1])
    back, front = ([crotch, index] for index in sorted(neighbours[crotch], key=lambda vertex: vertices[vertex, 2]))
    for path in (front, back):
        while path[-1] != crown:
            (next_vertex,) = (vertex for vertex in neighbours[path[-1]] if vertex != path[-2])
            path.append(next_vertex)
    return np.array(front), np.array(back)


def measure_avatar(avatar: Avatar) -> dict[str, float]:
    """Return each measurement in `TOLERANCES`, in mm.

    The mesh has no landmark at the waist, navel or kneecap, so their heights are its `levels`. The hip and calf
    heights are the nearest to their levels at which the seat and calf are fullest.
    """
    levels = avatar.levels
    tape, midlines = build_tape_and_midlines(avatar)
    return {
        "stature": float(np.ptp(avatar.vertices[:, 1])),
        **{name: reading.value for name, reading in measure_girths_and_rises(tape, levels, midlines).items()},
        **{f"{name}_height": levels[f"{name}_girth"] for name in ("waist", "abdomen", "knee")},
        "hip_height": _find_peak_height(lambda height: measure_seat_depth(tape, height), levels["hip_girth"]),
        "calf_height": _find_peak_height(lambda height: measure_leg_girth(tape, height), levels["calf_girth"]),
        "crotch_height": float(avatar.vertices[midlines[0][0], 1]),
    }


def build_tape_and_midlines(avatar: Avatar) -> tuple[TapeMeasure, tuple[Ints, Ints]]:
    """Return a tape measure for the left half of `avatar` without its arm, and the front and back midlines."""
    edges = get_unique_edges(avatar.faces[(avatar.vertices[:, 0] >= 0)[avatar.faces].all(axis=1)])
    tape = TapeMeasure(avatar.vertices, edges[(avatar.regions[edges] != Region.ARMS).all(axis=1)])
    return tape, trace_midline(avatar.vertices, edges)


def measure_girths_and_rises(
    tape: TapeMeasure, levels: Mapping[str, float], midlines: tuple[Ints, Ints]
) -> dict[str, TapeReading]:
    """Return the girth at each of `levels`, and the crotch lengths along the front and back `midlines`."""
    sections = {name: tape.compute_section(level) for name, level in levels.items()}
    girths = {name: section.measure_girth(both_sides=name not in LEG_GIRTHS) for name, section in sections.items()}
    front, back = (tape.measure_rise(path, levels["waist_girth"]) for path in midlines)
    return {**girths, "crotch_length": front + back, "crotch_length_back": back}


def measure_seat_depth(tape: TapeMeasure, height: float) -> TapeReading:
    """Return how far the body extends behind z = 0 at `height`."""
    return tape.compute_section(height).measure_extent(POSTERIOR_DIRECTION)


def measure_leg_girth(tape: TapeMeasure, height: float) -> TapeReading:
    """Return the girth of the left leg at `height`."""
    return tape.compute_section(height).measure_girth(both_sides=False)


def _find_peak_height(measure: Callable[[float], TapeReading], level: float) -> float:
    """Return the height nearest to `level` at which `measure` is within `PEAK_TOLERANCE_MM` of its maximum."""
    offsets = np.arange(-SEARCH_RADIUS_MM, SEARCH_RADIUS_MM + 1, SEARCH_STEP_MM)
    values = np.array([measure(level + offset).value for offset in offsets])
    fine_offsets = np.linspace(-SEARCH_RADIUS_MM, SEARCH_RADIUS_MM, int(4 * SEARCH_RADIUS_MM) + 1)
    peak_offsets = fine_offsets[np.interp(fine_offsets, offsets, values) >= values.max() - PEAK_TOLERANCE_MM]
    return level + float(peak_offsets[np.abs(peak_offsets).argmin()])
