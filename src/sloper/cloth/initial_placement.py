"""The solver's initial positions: each vertex gets a height and an azimuth, and is placed on the body there."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse import csr_array
from scipy.sparse.linalg import spsolve

from sloper.avatar.measuring import build_tape_and_midlines
from sloper.avatar.model import Avatar, Region
from sloper.cloth.distance_field import SignedDistanceField
from sloper.cloth.garment import GarmentMesh, Openings
from sloper.cloth.meshing import get_half_edges, scatter_add
from sloper.core.arrays import Array, Floats, Ints

_SECTION_COUNT, _AZIMUTH_COUNT = 80, 73


class LowerBody:
    """An avatar's left leg and the left half of its trunk."""

    def __init__(self, avatar: Avatar) -> None:
        vertices = avatar.vertices
        self._tape, (front, back) = build_tape_and_midlines(avatar)
        self._front, self._back = vertices[front], vertices[back]
        self.crotch = self._front[0]
        mask = (vertices[:, 0] >= 0) & (avatar.regions != Region.ARMS) & (vertices[:, 1] < avatar.levels["chest_girth"])
        self.distance_field = SignedDistanceField(vertices[mask], avatar.normals[mask])

    def compute_section(self, height: float) -> Floats:
        """Return the section's points as z + ix, so that their argument increases from the front to the left."""
        points = self._tape.compute_section(height).points
        return points[:, 2] + 1j * points[:, 0]

    def trace_rise(self, height: float) -> Floats:
        """Return the midline's points from `height` at the front, through the crotch, to `height` at the back."""
        halves = []
        for path in (self._front, self._back):
            *below, above = path[: np.argmax(path[:, 1] >= height) + 1]
            fraction = (height - below[-1][1]) / (above[1] - below[-1][1])
            halves.append([*below, below[-1] + fraction * (above - below[-1])])
        return np.array(halves[0][::-1] + halves[1][1:])


def compute_arc_lengths(path: Floats) -> Floats:
    """Return the cumulative length at each point of `path`."""
    return np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]


def compute_initial_positions(
    garment: GarmentMesh, openings: Openings, body: LowerBody, top_y: float, hem_y: float
) -> Floats:
    """Return vertex positions on the body, with the top edge at height `top_y` and the hem at `hem_y`, in mm."""
    midline = body.trace_rise(top_y)
    seam_lengths, body_lengths = garment.compute_rest_distances(openings.rise), compute_arc_lengths(midline)
    seam_fractions, body_fractions = seam_lengths / seam_lengths[-1], body_lengths / body_lengths[-1]
    rise = np.column_stack([np.interp(seam_fractions, body_fractions, coordinate) for coordinate in midline.T])

    levels = np.linspace(hem_y, top_y, _SECTION_COUNT)
    sections = [body.compute_section(level) for level in levels]
    centres = np.array([complex(*((part.min() + part.max()) / 2 for part in (z.real, z.imag))) for z in sections])
    angles = np.linspace(-np.pi, np.pi, _AZIMUTH_COUNT)
    offsets = [section - centre for section, centre in zip(sections, centres, strict=True)]
    radii = [np.interp(angles, np.angle(offset), np.abs(offset), period=2 * np.pi) for offset in offsets]

    laplacian = _build_laplacian(garment)
    heights = _solve_heights(garment, laplacian, openings, rise[:, 1], top_y, hem_y).clip(hem_y, top_y)
    axis = np.interp(heights, levels, centres)
    azimuths = _solve_azimuths(garment, laplacian, openings, np.angle(rise[:, 2] - axis[openings.rise]))
    points = axis + RegularGridInterpolator((levels, angles), radii)((heights, azimuths)) * np.exp(1j * azimuths)
    positions = np.column_stack([points.imag.clip(min=0), heights, points.real])
    positions[openings.rise] = rise
    return positions


def _solve_heights(
    garment: GarmentMesh, laplacian: csr_array, openings: Openings, rise_heights: Floats, top: float, hem: float
) -> Floats:
    """Return vertex heights by the heat method: normalise a harmonic function's gradient, then integrate it.

    They are fixed at `top` on the top edge, `hem` on the hem and `rise_heights` on the centre seam, all in mm.
    """
    gradient = _compute_gradient(garment, _solve_dirichlet(laplacian, [(openings.top, 1.0), (openings.hem, 0.0)]))
    directions = gradient / (np.linalg.norm(gradient, axis=1, keepdims=True) + 1e-12)
    corner_loads = np.einsum("f,fcx,fx->fc", garment.areas, garment.shape_gradients, directions)
    loads = scatter_add(garment.faces, corner_loads, garment.vertex_count)
    return _solve_dirichlet(laplacian, [(openings.top, top), (openings.hem, hem), (openings.rise, rise_heights)], loads)


def _solve_azimuths(garment: GarmentMesh, laplacian: csr_array, openings: Openings, rise_azimuths: Floats) -> Floats:
    """Return vertex azimuths: the harmonic conjugate of a top-to-hem potential, scaled to 2π around the leg."""
    potential = _solve_dirichlet(laplacian, [(openings.top, 1.0), (openings.rise, 1.0), (openings.hem, 0.0)])
    flux = potential @ laplacian @ potential
    gradient = _compute_gradient(garment, potential)[:, ::-1] * (1, -1) * 2 * np.pi / flux
    edge_vectors = np.roll(garment.rest_corners, -1, axis=1) - garment.rest_corners
    rotations = np.exp(1j * np.einsum("fcx,fx->fc", edge_vectors, gradient).ravel())
    edges = get_half_edges(garment.faces)
    rows = np.repeat(np.arange(len(edges)), 2)
    # Least squares on unit complex numbers avoids the branch cut of the angle.
    differences = csr_array((np.column_stack([rotations, -np.ones(len(edges))]).ravel(), (rows, edges.ravel())))
    return np.angle(_solve_dirichlet(differences.conj().T @ differences, [(openings.rise, np.exp(1j * rise_azimuths))]))


def _compute_gradient(garment: GarmentMesh, values: Floats) -> Floats:
    """Return the rest-space gradient on each face, shape (face count, 2), of per-vertex `values`."""
    return np.einsum("fcx,fc->fx", garment.shape_gradients, values[garment.faces])


def _build_laplacian(garment: GarmentMesh) -> csr_array:
    """Return the finite-element (cotangent) Laplacian of the rest shape, shape (vertex count, vertex count)."""
    entries = np.einsum("f,fax,fbx->fab", garment.areas, garment.shape_gradients, garment.shape_gradients)
    return csr_array((entries.ravel(), (np.repeat(garment.faces, 3), np.tile(garment.faces, 3).ravel())))


def _solve_dirichlet(matrix: csr_array, boundary: list[tuple[Ints, Array | float]], loads: Floats | float = 0) -> Array:
    """Solve matrix @ values = loads, with the values fixed by each (vertex indices, value) pair in `boundary`."""
    values = np.zeros(matrix.shape[0], matrix.dtype)
    is_free = np.ones(matrix.shape[0], bool)
    for indices, value in boundary:
        values[indices] = value
        is_free[indices] = False
    values[is_free] = spsolve(matrix.tocsr()[is_free][:, is_free].tocsc(), (loads - matrix @ values)[is_free])
    return values
