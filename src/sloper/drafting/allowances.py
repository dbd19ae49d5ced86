"""The cut line: each edge offset by its allowance, and the corners between the offsets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from sloper.core.geometry import Curve, Point

_MITRE_LIMIT = 1.8  # times the allowance; a sharper corner is cut off square
_HEM_FOLD_CLEARANCE = 0.5  # mm
_CLEANUP_OFFSET = 0.03  # mm
_COLLINEAR_TOLERANCE = 0.05  # radians


@dataclass(frozen=True)
class AllowanceEdge:
    """An edge of the sew line, with its allowance in mm."""

    edge: Curve
    allowance: float
    is_hem: bool


def compute_cut_line(edges: Sequence[AllowanceEdge]) -> Curve:
    """Return the cut line around `edges`. Both are closed and anticlockwise."""
    segments = []
    for previous, current, following in zip([edges[-1], *edges], edges, [*edges[1:], edges[0]], strict=False):
        offset = current.edge.z - current.allowance * current.edge.compute_normals()
        for neighbour, corner, direction in (
            (previous, current.edge.start, previous.edge.end_direction),
            (following, current.edge.end, following.edge.start_direction),
        ):
            if neighbour.is_hem and not current.is_hem:  # stop at the hem's fold, where its turnback begins
                local_points = (offset - complex(corner)) / complex(direction)
                is_distant = np.abs(local_points) > 2 * current.allowance + 1
                offset = offset[(local_points.imag > _HEM_FOLD_CLEARANCE) | is_distant]
        segments += [offset, np.array(_compute_corner(current, following), complex)]
    ring = Curve(np.concatenate([*segments, segments[0][:1]]))
    # An offset self-intersects at a concave corner or a tight curve.
    polygon = shapely.make_valid(shapely.polygons(ring.xy), method="structure")
    for distance in (_CLEANUP_OFFSET, -2 * _CLEANUP_OFFSET, _CLEANUP_OFFSET):  # morphological closing, then opening
        polygon = polygon.buffer(distance, join_style="mitre")
    largest_part = max(shapely.get_parts(polygon), key=lambda part: part.area)
    exterior = shapely.orient_polygons(shapely.simplify(largest_part, 0.005)).exterior
    return Curve(shapely.get_coordinates(exterior).view(complex).ravel())


def _compute_corner(before: AllowanceEdge, after: AllowanceEdge) -> list[Point]:
    """Return the points that join the end of the offset of `before` to the start of the offset of `after`."""
    corner = before.edge.end
    incoming, outgoing = before.edge.end_direction, after.edge.start_direction
    turn = incoming.cross(outgoing)
    if turn < _COLLINEAR_TOLERANCE and (incoming.dot(outgoing) > 0 or turn < 0):
        return [corner] if turn < -_COLLINEAR_TOLERANCE else []
    before_offset, after_offset = -incoming.left * before.allowance, -outgoing.left * after.allowance
    if after.is_hem and not before.is_hem:
        return _compute_turnback(corner, incoming, before_offset, -outgoing.left, after.allowance)
    if before.is_hem and not after.is_hem:
        return _compute_turnback(corner, -outgoing, after_offset, -incoming.left, before.allowance)[::-1]
    entry_point, exit_point = corner + before_offset, corner + after_offset
    mitre = entry_point + incoming * ((exit_point - entry_point).cross(outgoing) / max(turn, 1e-9))
    max_length = _MITRE_LIMIT * max(before.allowance, after.allowance)
    bisector = (incoming - outgoing).unit_vector
    if (mitre - corner).dot(bisector) <= max_length:
        min_extension = min((mitre - entry_point).dot(incoming), (exit_point - mitre).dot(outgoing))
        return [mitre] if min_extension > -max_length else []
    return [
        start + direction * ((max_length - (start - corner).dot(bisector)) / direction.dot(bisector))
        for start, direction in ((entry_point, incoming), (exit_point, -outgoing))
    ]


def _compute_turnback(corner: Point, direction: Point, offset: Point, hem_normal: Point, depth: float) -> list[Point]:
    """Return the end of a hem allowance: the seam reflected in the fold, so that the hem lies flat when turned up.

    Args:
        corner: Where the seam meets the hem.
        direction: The seam's unit direction, towards the hem.
        offset: The vector from the seam's sew line to its cut line.
        hem_normal: The hem's outward unit normal.
        depth: The hem allowance.
    """
    cosine = max(direction.dot(hem_normal), 0.5)
    fold_point = corner + offset - direction * (offset.dot(hem_normal) / cosine)
    reflection = hem_normal * (2 * direction.dot(hem_normal)) - direction
    return [fold_point, fold_point + reflection * (depth / cosine)]
