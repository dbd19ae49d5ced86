"""Triangulation of flat pieces. Triangles are smaller where a piece is narrow, since it wraps a smaller radius."""

import numpy as np
import shapely
from scipy.spatial import Delaunay

from sloper.core.arrays import Floats, Ints
from sloper.core.geometry import Complexes
from sloper.core.pattern import Piece

MIN_SPACING_RATIO = 0.4  # of the nominal spacing
OUTLINE_CLEARANCE = 0.6  # of the local spacing: above 0.5, so that every outline segment is a Delaunay edge
_WIDTH_WINDOW = 40.0  # mm each way along the grain, so that a slanted end does not count as narrow
_MIN_AREA_RATIO = 1e-3  # of the spacing squared: removes the degenerate triangles between collinear points


class PieceMesher:
    """Triangulates one piece. `spacing` is the edge length in mm at its widest part."""

    def __init__(self, piece: Piece, spacing: float) -> None:
        self._spacing = spacing
        self._rotation = 1j / complex(piece.grain.start_direction)
        outline = piece.outline
        ring = self.align_to_grain(np.interp(np.linspace(0, outline.length, 600), outline.distances, outline.z))
        self._heights = np.linspace(ring.imag.min(), ring.imag.max(), 40)
        widths = np.array([np.ptp(ring.real[np.abs(ring.imag - y) < _WIDTH_WINDOW]) for y in self._heights])
        # A chord's sagitta is proportional to its length squared over the radius.
        self._spacings = spacing * np.sqrt(widths / (widths.max() or 1)).clip(min=MIN_SPACING_RATIO)

    def align_to_grain(self, points: Complexes) -> Complexes:
        """Return `points` rotated so that the grain runs along +y."""
        return points * self._rotation

    def compute_spacing(self, points: Complexes) -> Floats:
        """Return the target edge length at each of `points`."""
        return np.interp(self.align_to_grain(points).imag, self._heights, self._spacings)

    def triangulate_outline(self, outline: Complexes) -> tuple[Complexes, Ints] | None:
        """Return the points, starting with `outline`, and anticlockwise faces, or None if triangulation fails."""
        polygon = shapely.Polygon(to_xy(outline))
        if not (polygon.is_valid and polygon.exterior.is_ccw):
            return None
        interior = self._build_lattice(self.align_to_grain(outline).real) / self._rotation
        interior = interior[shapely.contains_xy(polygon, interior.real, interior.imag)]
        clearances = shapely.distance(polygon.exterior, shapely.points(to_xy(interior)))
        points = np.concatenate([outline, interior[clearances > OUTLINE_CLEARANCE * self.compute_spacing(interior)]])
        faces = Delaunay(to_xy(points)).simplices.astype(np.intp)
        centroids = points[faces].mean(axis=1)
        has_area = compute_signed_areas(to_xy(points)[faces]) > _MIN_AREA_RATIO * self._spacing**2
        faces = faces[shapely.contains_xy(polygon, centroids.real, centroids.imag) & has_area]
        return (points, faces) if len(faces) == 2 * len(points) - len(outline) - 2 else None  # Euler's formula

    def _build_lattice(self, outline_x: Floats) -> Complexes:
        """Return a triangular lattice that covers the piece, in grain-aligned coordinates."""
        rows: list[Complexes] = []
        centre = outline_x.mean()
        width = np.ptp(outline_x)
        y = self._heights[0]
        while y < self._heights[-1]:
            step = np.interp(y, self._heights, self._spacings)
            rows.append(centre + step * (np.arange(-(width // step), width // step + 1) + len(rows) % 2 / 2) + 1j * y)
            y += step * np.sqrt(3) / 2
        return np.concatenate(rows)


def to_xy(points: Complexes) -> Floats:
    """Return complex `points` as an array of shape (n, 2)."""
    return np.column_stack([points.real, points.imag])


def compute_signed_areas(corners: Floats) -> Floats:
    """Return the areas of triangles with `corners` of shape (n, 3, 2). Clockwise triangles are negative."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


def get_half_edges(faces: Ints) -> Ints:
    """Return the three directed edges of each face, shape (3 * face count, 2)."""
    return np.column_stack([faces.ravel(), np.roll(faces, -1, axis=1).ravel()])


def scatter_add(indices: Ints, values: Floats, length: int) -> Floats:
    """Return an array of `length` sums, in which each of `values` is added at its index."""
    return np.bincount(indices.ravel(), values.ravel(), length).astype(float)
