"""A smooth signed distance field of the body, negative inside."""

import numpy as np
from scipy.spatial import KDTree

from sloper.core.arrays import Floats

CELL_SIZE = 6.0  # mm: half of an avatar's edge length. The spline's error at the ankle is then 0.15 mm.
MARGIN = 200.0  # mm of grid around the body's bounding box
NEIGHBOUR_COUNT = 8  # a vertex and its one-ring
RIDGE_COSINE = 0.85  # a vertex is on a ridge if a neighbour's normal has a smaller cosine with its normal
_RIDGE_ITERATIONS = 4
_RIDGE_OVERRELAXATION = 1.6  # the surface moves by only a fraction of a vertex's displacement
_STENCIL = np.indices((3, 3, 3)).reshape(3, -1)


class SignedDistanceField:
    """The signed distance, as a triquadratic B-spline on a grid whose nodes are evaluated lazily.

    Its zero set curves through the mesh's vertices. The mesh's flat facets would stall Newton's method.
    """

    def __init__(self, vertices: Floats, normals: Floats) -> None:
        self._vertices, self._normals = vertices, normals
        self._tree = KDTree(vertices)
        self._origin = vertices.min(axis=0) - MARGIN
        self._shape = np.ceil((np.ptp(vertices, axis=0) + 2 * MARGIN) / CELL_SIZE).astype(int)
        self._strides = np.array([self._shape[1] * self._shape[2], self._shape[2], 1])
        self._nodes = np.full(self._shape.prod(), np.nan, np.float32)
        self._restore_ridges()

    def compute_distances(self, points: Floats) -> Floats:
        """Return the signed distance in mm of each of `points`, shape (n, 3)."""
        nodes, t = self._gather_nodes(points)
        x, y, z = _compute_spline_weights(t)
        return np.einsum("ip,ip->p", np.einsum("ijp,jp->ip", np.einsum("ijkp,kp->ijp", nodes, z), y), x)

    def compute_derivatives(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the gradients (outward normals), shape (n, 3), and the Hessians (curvatures), shape (n, 3, 3)."""
        nodes, t = self._gather_nodes(points)
        slopes = np.stack([t - 0.5, -2 * t, t + 0.5], axis=1)
        curvatures = np.ones_like(t)[:, None] * [[1], [-2], [1]]
        x, y, z = np.stack([_compute_spline_weights(t), slopes / CELL_SIZE, curvatures / CELL_SIZE**2], axis=1)
        partials = np.einsum("ibcp,aip->abcp", np.einsum("ijcp,bjp->ibcp", np.einsum("ijkp,ckp->ijcp", nodes, z), y), x)
        orders = np.eye(3, dtype=int)  # `partials` is indexed by the order of the derivative in x, y and z
        return partials[tuple(orders)].T, partials[tuple(orders[:, :, None] + orders[:, None, :])].T

    def _restore_ridges(self) -> None:
        """Move the vertices of sharp ridges, such as the Achilles tendon, outwards to compensate for smoothing."""
        _, neighbours = self._tree.query(self._vertices, NEIGHBOUR_COUNT)
        cosines = np.einsum("pkx,px->pk", self._normals[neighbours], self._normals)
        ridge_indices = np.flatnonzero(cosines.min(axis=1) < RIDGE_COSINE)
        ridge_points = self._vertices[ridge_indices]
        for _ in range(_RIDGE_ITERATIONS):
            offsets = np.zeros(len(self._vertices))
            offsets[ridge_indices] = _RIDGE_OVERRELAXATION * self.compute_distances(ridge_points).clip(min=0)
            self._vertices = self._vertices + offsets[:, None] * self._normals
            self._nodes.fill(np.nan)

    def _gather_nodes(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the nodes around each point, shape (3, 3, 3, n), and its offset from the central one, in cells."""
        coordinates = np.clip((points - self._origin) / CELL_SIZE, 1, self._shape - 2)
        centres = np.rint(coordinates).astype(np.intp)
        indices = (self._strides @ _STENCIL)[:, None] + (centres - 1) @ self._strides
        nodes = self._nodes.take(indices)
        if (is_missing := np.isnan(nodes)).any():
            new_indices = np.unique(indices[is_missing])
            positions = self._origin + CELL_SIZE * np.array(np.unravel_index(new_indices, self._shape)).T
            self._nodes[new_indices] = self._evaluate_nodes(positions)
            nodes = self._nodes.take(indices)
        return nodes.astype(float).reshape(3, 3, 3, len(points)), np.ascontiguousarray((coordinates - centres).T)

    def _evaluate_nodes(self, points: Floats) -> Floats:
        """Return a weighted mean of the distances from the nearest vertices to each point.

        Each is measured along the bisector of the vertex's normal and the mean normal, which is exact for a circle.
        """
        radii, neighbours = self._tree.query(points, NEIGHBOUR_COUNT + 1)
        weights = (radii[:, -1:] ** 2 - radii[:, :-1] ** 2 + 1e-6) ** 2  # zero at the first excluded vertex
        offsets = points[:, None] - self._vertices[neighbours[:, :-1]]
        normals = self._normals[neighbours[:, :-1]]
        mean_normals = np.einsum("pk,pkx->px", weights, normals)
        mean_normals /= np.linalg.norm(mean_normals, axis=1, keepdims=True)
        heights = np.einsum("pkx,pkx->pk", offsets, normals + mean_normals[:, None])
        cosines = np.einsum("pkx,px->pk", normals, mean_normals)
        return (weights * heights).sum(axis=1) / (weights * (1 + cosines)).sum(axis=1)


def _compute_spline_weights(t: Floats) -> Floats:
    """Return the quadratic B-spline weights, shape (axis, node, n), for offsets `t` in cells, shape (axis, n)."""
    return np.stack([(0.5 - t) ** 2 / 2, 0.75 - t**2, (0.5 + t) ** 2 / 2], axis=1)
