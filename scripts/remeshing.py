"""Isotropic remeshing and fairing of the left half of several shapes that share one triangulation.

Each row of `vertices` holds a vertex's x, y and z in each shape, then any attributes to interpolate.
"""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sloper.avatar.measuring import get_unique_edges
from sloper.core.mesh import compute_vertex_normals

SHAPE_COUNT = 4
# Ratios to the target edge length, chosen so that splits and collapses do not undo each other.
SPLIT_RATIO = 4 / 3
COLLAPSE_RATIO = 4 / 5


def get_shapes(vertices):
    """Return a writable view of the coordinates, shape (SHAPE_COUNT, vertex_count, 3)."""
    return vertices[:, : 3 * SHAPE_COUNT].reshape(len(vertices), SHAPE_COUNT, 3).transpose(1, 0, 2)


def remesh(vertices, faces, compute_target_lengths, iterations):
    """Return the vertices and faces after `iterations` of edge splits, collapses, flips and tangential relaxation.

    `compute_target_lengths(vertices)` returns the edge length at each vertex, or NaN where the mesh must not change.
    """
    for _ in range(iterations):
        vertices, faces = _split_edges(vertices, faces, compute_target_lengths(vertices))
        for _ in range(3):
            vertices, faces = _collapse_edges(vertices, faces, compute_target_lengths(vertices))
        free = np.isfinite(compute_target_lengths(vertices))
        faces = _flip_edges(vertices, faces, free)
        for _ in range(4):
            _relax_vertices(vertices, faces, free)
    return vertices, faces


def fair_surface(shape, faces, stiffness, is_pinned=None):
    """Return `shape` with its bending energy minimised, under a penalty of 1 / `stiffness` on squared displacement.

    A vertex with zero `stiffness` does not move. One in the mask `is_pinned` keeps its y and z.
    """
    is_free = stiffness > 0
    on_midline = shape[:, 0] == 0
    faired_shape = shape.copy()
    for axis in range(3):
        is_fixed = on_midline if axis == 0 else is_pinned
        is_movable = is_free if is_fixed is None else is_free & ~is_fixed
        laplacian = _build_laplacian(faces, on_midline)
        laplacian = sparse.diags(np.where(on_midline, 0 if axis == 0 else 0.5**0.5, 1.0)) @ laplacian
        energy = (laplacian.T @ laplacian).tocsr()
        penalty = 1 / stiffness[is_movable]
        system = splu((energy[is_movable][:, is_movable] + sparse.diags(penalty)).tocsc())
        faired_shape[is_movable, axis] = system.solve(
            penalty * shape[is_movable, axis] - energy[is_movable][:, ~is_movable] @ shape[~is_movable, axis]
        )
    return faired_shape


def _build_laplacian(faces, on_midline):
    """Return the uniform Laplacian matrix, counting the neighbours in the mirrored half."""
    sources, targets = np.vstack([get_unique_edges(faces), get_unique_edges(faces)[:, ::-1]]).T
    adjacency = sparse.csr_matrix((1.0 + (on_midline[sources] & ~on_midline[targets]), (sources, targets)))
    return sparse.diags(1 / adjacency.sum(axis=1).A1) @ adjacency - sparse.identity(len(on_midline))


def _relax_vertices(vertices, faces, free):
    """Move each `free` vertex towards its neighbours' centroid, within its tangent plane."""
    on_midline = vertices[:, 0] == 0
    laplacian = _build_laplacian(faces, on_midline)
    for shape in get_shapes(vertices):
        normals = compute_vertex_normals(shape, faces)
        step = laplacian @ shape
        normals[on_midline, 0] = step[on_midline, 0] = 0
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        shape[free] += 0.6 * (step - normals * (step * normals).sum(axis=1, keepdims=True))[free]


def _compute_length_ratios(vertices, faces, target_lengths):
    """Return the edges, and the ratio of each one's mean length over the shapes to its target."""
    edges = get_unique_edges(faces)
    lengths = np.linalg.norm(get_shapes(vertices)[:, edges[:, 0]] - get_shapes(vertices)[:, edges[:, 1]], axis=2).mean(
        axis=0
    )
    return edges, lengths / target_lengths[edges].mean(axis=1)


def _group_faces_by_vertex(faces):
    faces_by_vertex = defaultdict(set)
    for index, face in enumerate(faces):
        for vertex in face:
            faces_by_vertex[vertex].add(index)
    return faces_by_vertex


def _split_edges(vertices, faces, target_lengths):
    """Split each edge longer than `SPLIT_RATIO` of its target, longest first."""
    edges, length_ratios = _compute_length_ratios(vertices, faces, target_lengths)
    vertices = list(vertices)
    faces = faces.tolist()
    faces_by_vertex = _group_faces_by_vertex(faces)
    for a, b in edges[np.argsort(-length_ratios)[: np.sum(length_ratios > SPLIT_RATIO)]].tolist():
        midpoint = len(vertices)
        vertices.append((vertices[a] + vertices[b]) / 2)
        for index in sorted(faces_by_vertex[a] & faces_by_vertex[b]):
            faces.append([midpoint if vertex == a else vertex for vertex in faces[index]])
            faces[index] = [midpoint if vertex == b else vertex for vertex in faces[index]]
            faces_by_vertex[b].remove(index)
            faces_by_vertex[midpoint].add(index)
            for vertex in faces[-1]:
                faces_by_vertex[vertex].add(len(faces) - 1)
    return np.array(vertices), np.array(faces)


def _collapse_edges(vertices, faces, target_lengths):
    """Collapse edges under `COLLAPSE_RATIO` of their target, keeping the mesh manifold and the midline intact."""
    edges, length_ratios = _compute_length_ratios(vertices, faces, target_lengths)
    faces_by_vertex = _group_faces_by_vertex(faces.tolist())
    on_midline = vertices[:, 0] == 0
    mean_shape = get_shapes(vertices).mean(axis=0)
    vertex_map = np.arange(len(vertices))
    touched_vertices = set()
    for a, b in edges[np.argsort(length_ratios)[: np.sum(length_ratios < COLLAPSE_RATIO)]].tolist():
        if a in touched_vertices or b in touched_vertices:
            continue
        if on_midline[b]:
            a, b = b, a
        ring_a, ring_b = (set(faces[list(faces_by_vertex[end])].ravel().tolist()) - {a, b} for end in (a, b))
        keeps_position = on_midline[a] and not on_midline[b]
        merged_position = mean_shape[a] if keeps_position else (mean_shape[a] + mean_shape[b]) / 2
        breaks_manifold = len(ring_a & ring_b) != len(faces_by_vertex[a] & faces_by_vertex[b])
        bridges_midline = keeps_position and any(on_midline[vertex] for vertex in ring_b - ring_a)
        if (
            breaks_manifold
            or bridges_midline
            or np.linalg.norm(mean_shape[list(ring_a | ring_b)] - merged_position, axis=1).max()
            > SPLIT_RATIO * target_lengths[a]
        ):
            continue
        vertices[a] = vertices[a] if keeps_position else (vertices[a] + vertices[b]) / 2
        vertex_map[b] = a
        touched_vertices |= ring_a | ring_b | {a, b}
    faces = vertex_map[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    vertex_indices, faces = np.unique(faces, return_inverse=True)
    return vertices[vertex_indices], faces.reshape(-1, 3)


def _flip_edges(vertices, faces, is_free):
    """Flip edges where that brings valences nearer to six, or to four on the midline."""
    edges = get_unique_edges(faces)
    faces = faces.tolist()
    on_midline = vertices[:, 0] == 0
    faces_by_vertex = _group_faces_by_vertex(faces)
    mean_shape = get_shapes(vertices).mean(axis=0)
    excess_valence = np.bincount(edges.ravel()) - np.where(on_midline, 4, 6)
    for a, b in edges[is_free[edges].all(axis=1)].tolist():
        if len(pair := sorted(faces_by_vertex[a] & faces_by_vertex[b])) != 2:
            continue
        if faces[pair[0]][faces[pair[0]].index(b) - 1] != a:
            pair.reverse()
        c, d = (sum(faces[index]) - a - b for index in pair)
        if (
            excess_valence[a] + excess_valence[b] - excess_valence[c] - excess_valence[d] <= 2
            or faces_by_vertex[c] & faces_by_vertex[d]
            or (on_midline[c] and on_midline[d])
        ):
            continue
        if (
            np.cross(mean_shape[d] - mean_shape[a], mean_shape[c] - mean_shape[a])
            @ np.cross(mean_shape[c] - mean_shape[b], mean_shape[d] - mean_shape[b])
            <= 0
        ):
            continue
        faces[pair[0]], faces[pair[1]] = [a, d, c], [b, c, d]
        faces_by_vertex[b].remove(pair[0])
        faces_by_vertex[a].remove(pair[1])
        faces_by_vertex[d].add(pair[0])
        faces_by_vertex[c].add(pair[1])
        excess_valence[[a, b, c, d]] += (-1, -1, 1, 1)
    return np.array(faces)
