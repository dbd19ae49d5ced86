"""The left half of a sewn garment: one triangle mesh with its flat rest shape, and the openings in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sloper.cloth.meshing import compute_signed_areas, get_half_edges, scatter_add
from sloper.core.arrays import Floats, Ints

MIN_BOUNDARY_ANGLE = np.radians(115)  # a sharper corner in the top edge or the hem indicates an unsewn seam


@dataclass(frozen=True, eq=False)
class GarmentMesh:
    """A mesh in which a point belongs to one flat piece, and a vertex is a set of points that are sewn together.

    Attributes:
        flat_points: The points as drafted, with the grain along +y, shape (point count, 2).
        flat_faces: The point indices of each face.
        point_to_vertex: The vertex index of each point.
        piece_slices: The range of faces of each piece.
        rest_corners: Each face's corners after shrinkage, across and along the grain, shape (face count, 3, 2).
        plies: The ply count of each face.
        seams: A path of vertices for each sewn edge.
        centre_vertices: The vertices on the wearer's plane of symmetry.
    """

    flat_points: Floats
    flat_faces: Ints
    point_to_vertex: Ints
    piece_slices: Mapping[str, slice]
    rest_corners: Floats
    plies: Floats
    seams: tuple[Ints, ...]
    centre_vertices: Ints

    @property
    def vertex_count(self) -> int:
        """The number of vertices after sewing."""
        return int(self.point_to_vertex.max()) + 1

    @cached_property
    def faces(self) -> Ints:
        """The vertex indices of each face."""
        return self.point_to_vertex[self.flat_faces]

    @cached_property
    def areas(self) -> Floats:
        """The rest area of each face."""
        return compute_signed_areas(self.rest_corners)

    @cached_property
    def shape_gradients(self) -> Floats:
        """The gradient of each corner's linear shape function, shape (face count, 3, 2)."""
        opposite_edges = np.roll(self.rest_corners, 1, axis=1) - np.roll(self.rest_corners, -1, axis=1)
        return opposite_edges[..., ::-1] * (-1, 1) / (2 * self.areas[:, None, None])

    @cached_property
    def half_edge_lengths(self) -> Floats:
        """The rest lengths, in the order of `get_half_edges`."""
        return np.linalg.norm(np.roll(self.rest_corners, -1, axis=1) - self.rest_corners, axis=2).ravel()

    @cached_property
    def _half_edge_indices(self) -> dict[tuple[int, int], int]:
        """The index in `get_half_edges` of each directed edge, keyed by its start and end vertex indices."""
        return {(a, b): index for index, (a, b) in enumerate(get_half_edges(self.faces).tolist())}

    @cached_property
    def boundary_edges(self) -> list[tuple[int, int]]:
        """The half-edges that have no twin. The cloth is on their left."""
        return [(a, b) for a, b in self._half_edge_indices if (b, a) not in self._half_edge_indices]

    def compute_rest_distances(self, path: Ints) -> Floats:
        """Return the cumulative rest length at each vertex of a boundary `path`."""
        indices = [self._half_edge_indices[edge] for edge in pairwise(path.tolist())]
        return np.r_[0, self.half_edge_lengths[indices].cumsum()]

    def compute_deformation(self, x: Floats) -> Floats:
        """Return the transposed deformation gradients, shape (face count, 2, 3): across, then along the grain."""
        return self.shape_gradients.transpose(0, 2, 1) @ x[self.faces]

    def distribute_to_vertices(self, face_values: Floats) -> Floats:
        """Return, for each vertex, one third of the sum of `face_values` over its faces."""
        return scatter_add(self.faces, np.repeat(face_values / 3, 3), self.vertex_count)


@dataclass(frozen=True, eq=False)
class Openings:
    """Paths of boundary vertices with the cloth on their left, identified by topology and not by edge names."""

    top: Ints  # from the centre back to the centre front
    rise: Ints  # from the centre front, through the crotch, to the centre back
    hem: Ints  # a closed loop, whose first vertex is repeated


def find_openings(garment: GarmentMesh) -> Openings | None:
    """Return the openings, or None unless the mesh is a tube whose upper boundary includes the centre seam."""
    successors = dict(garment.boundary_edges)
    centre = set(garment.centre_vertices.tolist())
    edges = get_half_edges(garment.faces)
    # A twisted seam repeats a half-edge. The edge count follows from Euler's formula for an annulus.
    is_oriented = len(np.unique(edges, axis=0)) == len(edges)
    is_tube = is_oriented and len(edges) == 2 * (garment.vertex_count + len(garment.faces)) - len(successors)
    centre_fronts = [end for start, end in garment.boundary_edges if start not in centre and end in centre]
    if not is_tube or len(successors) != len(garment.boundary_edges) or len(centre_fronts) != 1 or len(centre) < 2:
        return None
    upper_loop = _trace_loop(successors, centre_fronts[0])
    hem_vertices = successors.keys() - set(upper_loop.tolist())
    if not hem_vertices or hem_vertices & centre:
        return None
    top = upper_loop[len(centre) - 1 :]
    rise = upper_loop[: len(centre)]
    hem = _trace_loop(successors, min(hem_vertices))
    is_smooth = _sum_vertex_angles(garment)[np.r_[top[1:-1], hem]].min() > MIN_BOUNDARY_ANGLE
    return Openings(top, rise, hem) if is_smooth and len(hem) == len(hem_vertices) + 1 else None


def _sum_vertex_angles(garment: GarmentMesh) -> Floats:
    """Return the sum of the rest angles of the faces at each vertex, in radians."""
    corners = garment.rest_corners @ (1, 1j)
    angles = np.angle((np.roll(corners, 1, axis=1) - corners) / (np.roll(corners, -1, axis=1) - corners))
    return scatter_add(garment.faces, angles, garment.vertex_count)


def _trace_loop(successors: dict[int, int], start: int) -> Ints:
    """Return the vertex indices of the boundary loop through `start`, with `start` repeated at the end."""
    path = [start, successors[start]]
    while path[-1] != start:
        path.append(successors[path[-1]])
    return np.array(path)
