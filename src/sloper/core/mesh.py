"""Triangle meshes and polylines for display and export, in mm.

x is to the wearer's left, y is up from the floor, and z is forward.
"""

from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Array, Floats, Ints

Colour = tuple[int, int, int]  # sRGB, each from 0 to 255


@dataclass(frozen=True, eq=False)
class ColouredMesh:
    """A mesh whose faces wind anticlockwise seen from outside. `colours` is one colour, or one per vertex."""

    name: str
    vertices_mm: Floats
    faces: Ints
    colours: Colour | Array

    def __post_init__(self) -> None:
        if self.vertices_mm.shape[1:] != (3,) or not np.isfinite(self.vertices_mm).all():
            raise ValueError(f"{self.name}: each vertex must be three finite numbers")
        if self.faces.shape[1:] != (3,) or not len(self.faces):
            raise ValueError(f"{self.name}: faces must have shape (n, 3) with n > 0, got {self.faces.shape}")
        if self.faces.min() < 0 or self.faces.max() >= len(self.vertices_mm):
            raise ValueError(f"{self.name}: a vertex index in faces is out of range (0 to {len(self.vertices_mm) - 1})")
        colours = np.asarray(self.colours)
        if colours.shape not in ((3,), self.vertices_mm.shape) or not ((colours >= 0) & (colours <= 255)).all():
            raise ValueError(f"{self.name}: colours must be one RGB triple from 0 to 255, or one per vertex")

    @property
    def vertex_colours(self) -> Array:
        """The colours as bytes, shape (vertex_count, 3)."""
        return np.broadcast_to(np.round(self.colours), self.vertices_mm.shape).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Polyline:
    """A line on a surface, such as a seam."""

    points_mm: Floats
    colour: Colour
    width_mm: float = 3.0


def compute_vertex_normals(vertices: Floats, faces: Ints) -> Floats:
    """Return area-weighted unit normals, shape (vertex_count, 3). A vertex with no face gets a zero vector."""
    a, b, c = vertices[faces.T]
    face_normals = np.cross(b - a, c - a)
    sums = np.column_stack([np.bincount(faces.ravel(), np.repeat(axis, 3), len(vertices)) for axis in face_normals.T])
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return sums / np.where(lengths > 0, lengths, 1)
