"""Joining a pattern's pieces along their seams into one mesh."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sloper.cloth.garment import GarmentMesh, Openings, find_openings
from sloper.cloth.meshing import PieceMesher, to_xy
from sloper.core.arrays import Floats, Ints
from sloper.core.errors import InputError, quote
from sloper.core.fabric import Fabric
from sloper.core.geometry import Complexes, Curve
from sloper.core.messages import Text
from sloper.core.pattern import EdgeRef, Pattern, SeamSide

MAX_VERTEX_COUNT = 20_000  # estimated from each piece's bounding box; this bounds time and memory
_JUNCTION_TOLERANCE = 3  # mm: junctions this close on opposite sides of a seam share one stitch
_SAMPLES = np.linspace(0, 1, 101)  # fractions of a seam's length


def stitch_leg_garment(pattern: Pattern, fabric: Fabric, spacing: float) -> tuple[GarmentMesh, Openings]:
    """Return the mesh of `pattern` and its openings. Raise an `InputError` unless it has one waist and two legs."""
    garment = stitch_pattern(pattern, fabric, spacing)
    if openings := find_openings(garment):
        return garment, openings
    text = "The seams do not form a garment with one waist and two legs."
    raise InputError(text, code="invalid_topology", hint="Check for a seam that is missing or on the wrong edge.")


def stitch_pattern(pattern: Pattern, fabric: Fabric, spacing: float) -> GarmentMesh:
    """Return the sewn mesh. Both sides of a seam share stitches at most `spacing` mm apart, so ease is uniform."""
    _validate_pattern(pattern, spacing)
    meshers = {name: PieceMesher(piece, spacing) for name, piece in pattern.pieces.items()}
    seams = [(seam.a, seam.b) for seam in pattern.seams if not seam.mirrored]
    single_edges = [(((name, edge),),) for name, piece in pattern.pieces.items() for edge in piece.edges]
    stitches = {}
    for sides in (*single_edges, *seams):  # a seam overwrites the stitches of its edges
        stitches.update(_compute_stitches(pattern, sides, meshers))

    points: list[Floats] = []
    faces: list[Ints] = []
    piece_slices, paths = {}, {}
    for name, piece in pattern.pieces.items():
        point_offset, face_offset = sum(map(len, points)), sum(map(len, faces))
        segments = [stitches[name, edge][:-1] for edge in piece.edges]
        outline = np.concatenate(segments)
        if (mesh := meshers[name].triangulate_outline(outline)) is None:
            text = f"The piece {quote(name)} crosses itself, runs clockwise or is too narrow to mesh."
            raise InputError(text, code="invalid_outline", piece=name)
        piece_points, piece_faces = mesh
        for edge, (start, end) in zip(piece.edges, pairwise(np.cumsum([0, *map(len, segments)])), strict=True):
            paths[name, edge] = point_offset + np.arange(start, end + 1) % len(outline)
        points.append(to_xy(meshers[name].align_to_grain(piece_points)))
        faces.append(point_offset + piece_faces)
        piece_slices[name] = slice(face_offset, face_offset + len(piece_faces))

    def get_segment_ends(side: SeamSide, direction: int) -> Ints:
        """Return the start and end point index of each segment on `side`. A `direction` of -1 reverses each edge."""
        return np.concatenate([np.repeat(paths[edge_ref][::direction], 2)[1:-1] for edge_ref in side])

    flat_points, flat_faces = np.vstack(points), np.vstack(faces)
    pairs = np.hstack([np.zeros((2, 0), int), *([get_segment_ends(a, 1), get_segment_ends(b, -1)] for a, b in seams)])
    _, labels = connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(flat_points),) * 2))
    centre_edges = [edge_ref for seam in pattern.seams if seam.mirrored for edge_ref in seam.a] + _get_folds(pattern)
    centre_vertices = np.unique([vertex for edge_ref in centre_edges for vertex in labels[paths[edge_ref]]])
    return GarmentMesh(
        flat_points=flat_points,
        flat_faces=flat_faces,
        point_to_vertex=labels.astype(np.intp),
        piece_slices=piece_slices,
        rest_corners=flat_points[flat_faces] * (1 - fabric.round.shrinkage, 1 - fabric.along.shrinkage),
        plies=np.repeat([float(piece.plies) for piece in pattern.pieces.values()], list(map(len, faces))),
        seams=tuple(labels[paths[edge_ref]] for seam in pattern.seams for edge_ref in seam.a),
        centre_vertices=centre_vertices.astype(np.intp),
    )


def _validate_pattern(pattern: Pattern, spacing: float) -> None:
    """Raise an `InputError` if an edge is sewn twice, a seam is asymmetric, or `spacing` gives too many vertices."""
    sewn_edges = [edge_ref for seam in pattern.seams for edge_ref in (seam.a if seam.mirrored else seam.a + seam.b)]
    for (piece, edge), use_count in Counter(sewn_edges + _get_folds(pattern)).items():
        if use_count > 1:
            text = f"The edge {quote(edge)} of {quote(piece)} must be in at most one seam or fold, got {use_count}."
            raise InputError(text, code="duplicate_seam", piece=piece, value=use_count)
    if any(seam.mirrored and seam.a != seam.b for seam in pattern.seams):
        text = "Try-on requires a symmetric garment, but a seam joins a left edge to a different right edge."
        raise InputError(text, code="asymmetric_seam")
    outlines = [piece.outline for piece in pattern.pieces.values()]
    vertex_count = sum(np.ptp(curve.xy, axis=0).prod() / spacing**2 + curve.length / spacing for curve in outlines)
    if vertex_count > MAX_VERTEX_COUNT:
        text = f"A {spacing:g} mm mesh needs about {vertex_count:,.0f} vertices; the limit is {MAX_VERTEX_COUNT:,}."
        raise InputError(text, code="limit_exceeded", hint=Text("Increase {@mesh}."), option="mesh", value=spacing)


def _get_folds(pattern: Pattern) -> list[EdgeRef]:
    """Return the (piece name, edge name) of the fold edge of each piece that is drafted as a half."""
    return [(name, piece.fold) for name, piece in pattern.pieces.items() if piece.fold]


def _compute_stitches(
    pattern: Pattern, sides: tuple[SeamSide, ...], meshers: Mapping[str, PieceMesher]
) -> dict[EdgeRef, Complexes]:
    """Return the stitch points on each edge of `sides`: the two sides of a seam, or one side with a single edge.

    Positions are fractions of the seam's length. Every junction between edges, on either side, gets a stitch.
    """
    length = pattern.get_side_length(sides[0])
    curves = {(piece, edge): pattern.pieces[piece].edges[edge] for side in sides for piece, edge in side}
    lengths = [[curves[ref].length for ref in side] for side in sides]
    junctions = [np.cumsum([0, *edge_lengths]) / sum(edge_lengths) for edge_lengths in lengths]
    curves |= {ref: curves[ref].reversed() for side in sides[1:] for ref in side}
    spacings = []
    for side, side_junctions in zip(sides, junctions, strict=True):
        positions = np.concatenate([start + _SAMPLES * (end - start) for start, end in pairwise(side_junctions)])
        edge_spacings = [meshers[ref[0]].compute_spacing(_sample_curve(curves[ref], _SAMPLES)) for ref in side]
        spacings.append(np.interp(_SAMPLES, positions, np.concatenate(edge_spacings)))
    # Stitches are evenly spaced in the cumulative stitch count, between consecutive junctions.
    stitch_counts = np.r_[0, np.cumsum(length * np.diff(_SAMPLES) / np.min(spacings, axis=0)[1:])]
    extra_ends = (end for end in junctions[-1] if np.abs(junctions[0] - end).min() * length > _JUNCTION_TOLERANCE)
    junction_counts = np.interp(np.sort([*junctions[0], *extra_ends]), _SAMPLES, stitch_counts)
    spans = (np.linspace(start, end, int(end - start) + 2)[1:] for start, end in pairwise(junction_counts))
    positions = np.interp(np.concatenate([[0], *spans]), stitch_counts, _SAMPLES)
    stitches = {}
    for side, side_junctions, direction in zip(sides, junctions, (1, -1), strict=False):
        junction_indices = np.abs(positions - side_junctions[:, None]).argmin(axis=1)
        for (piece, edge), (start_index, end_index) in zip(side, pairwise(junction_indices), strict=True):
            if start_index == end_index:
                text = f"The edge {quote(edge)} of {quote(piece)} is too short to sew: it is "
                text += f"{curves[piece, edge].length:.1f} mm long, and its ends are within {_JUNCTION_TOLERANCE} mm"
                raise InputError(f"{text} of the same stitch.", code="short_edge")
            offsets = positions[start_index : end_index + 1] - positions[start_index]
            stitches[piece, edge] = _sample_curve(curves[piece, edge], offsets / offsets[-1])[::direction]
    return stitches


def _sample_curve(curve: Curve, fractions: Floats) -> Complexes:
    """Return the points of `curve` at `fractions` of its length."""
    return np.interp(fractions * curve.length, curve.distances, curve.z)
