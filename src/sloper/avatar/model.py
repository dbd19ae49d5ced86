"""The avatar: a body as a triangle mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from sloper.core.arrays import Floats, Ints, make_read_only
from sloper.core.body import Sex
from sloper.core.mesh import Colour, ColouredMesh, compute_vertex_normals

AVATAR_COLOUR: Colour = (216, 204, 192)  # a mannequin's colour, not a skin tone

# The maximum error of each measurement in mm, which is about the inter-observer error.
TOLERANCES = {
    "stature": 3.0,
    **{f"{name}_girth": 3.0 for name in ("neck", "chest", "waist", "abdomen", "hip", "thigh", "knee", "calf", "ankle")},
    **{f"{name}_height": 3.0 for name in ("waist", "abdomen", "hip", "crotch", "knee", "calf")},
    "crotch_length": 10.0,
    "crotch_length_back": 10.0,
}


class Region(IntEnum):
    """A body part. Legs span the crotch to the ankle girth. Arms include the hands, and the head the neck."""

    TRUNK = 0
    LEFT_LEG = 1
    RIGHT_LEG = 2
    FEET = 3
    ARMS = 4
    HEAD = 5


@dataclass(frozen=True, eq=False)
class Avatar:
    """A closed surface in mm, symmetric about x = 0: x to the wearer's left, y up from the floor, z forward.

    Attributes:
        vertices: Positions, shape (vertex count, 3).
        faces: Vertex indices, anticlockwise from outside, shape (face count, 3).
        regions: The `Region` of each vertex.
        levels: The height at which each girth is measured, by the girth's name.
        sex: The body's sex, if known.
        misses: The mesh's measurement minus the body's, where the difference exceeds `TOLERANCES`.
    """

    vertices: Floats
    faces: Ints
    regions: Ints
    levels: Mapping[str, float]
    sex: Sex | None
    misses: Mapping[str, float]

    @cached_property
    def normals(self) -> Floats:
        """The outward unit normal at each vertex."""
        return make_read_only(compute_vertex_normals(self.vertices, self.faces))

    def mesh(self, colour: Colour = AVATAR_COLOUR) -> ColouredMesh:
        """Return the surface in `colour`, for rendering or export."""
        return ColouredMesh("body", self.vertices, self.faces, colour)
