"""Pieces as they are cut: unfolded, with a cut line, and with the grain along +y. Every output format draws these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, wraps
from typing import TypeVar

import numpy as np
import shapely

from sloper.core.geometry import Curve, Point
from sloper.core.pattern import Mark, Pattern, Piece
from sloper.core.records import IdentityKey
from sloper.drafting.allowances import AllowanceEdge, compute_cut_line

ResultT = TypeVar("ResultT")

NOTCH_DEPTH = 4  # mm, limited to half the allowance
_DOUBLE_NOTCH_GAP = 6  # mm
_CUT_LINE_TOLERANCE = 1  # mm


def cache_last_pattern(function: Callable[[Pattern], ResultT]) -> Callable[[Pattern], ResultT]:
    """Cache the latest result of `function`. The key is identity, since a pattern is immutable but unhashable."""

    @lru_cache(1)
    def call_cached(key: IdentityKey[Pattern]) -> ResultT:
        """Call `function` on the pattern that the hashable `key` wraps."""
        return function(key.value)

    return wraps(function)(lambda pattern: call_cached(IdentityKey(pattern)))


@dataclass(frozen=True)
class CutPiece:
    """A piece whose bounding box starts at the origin. Both outlines are closed and anticlockwise."""

    name: str
    piece: Piece
    cut_line: Curve
    sew_line: Curve
    notches: tuple[Curve, ...]  # directed inwards from the cut line; a double notch is two curves
    grain: Curve
    levels: Mapping[str, Curve]
    lines: Mapping[str, Curve]  # the piece's internal lines, plus "centre" if it was unfolded
    marks: tuple[Mark, ...]

    @cached_property
    def size(self) -> Point:
        """The width and height of the cut line's bounding box."""
        return Point(*self.cut_line.xy.max(axis=0).tolist())


@cache_last_pattern
def build_cut_pieces(pattern: Pattern) -> Sequence[CutPiece]:
    """Return a `CutPiece` for each piece of `pattern`, in order."""
    return tuple(build_cut_piece(name, piece) for name, piece in pattern.pieces.items())


def build_cut_piece(name: str, piece: Piece) -> CutPiece:
    """Return `piece` unfolded, with its allowances added and its grain aligned with +y."""
    edges = [AllowanceEdge(edge, piece.allowances.get(key, 0), key in piece.hems) for key, edge in piece.edges.items()]
    notches = list(_draw_notches(piece))
    lines = dict(piece.lines)
    marks = list(piece.marks)
    if piece.fold:
        fold = piece.edges[piece.fold]
        fold_index = list(piece.edges).index(piece.fold)

        def reflect_curve(curve: Curve) -> Curve:
            """Return the mirror image of `curve` in the piece's fold line."""
            return curve.mirrored(fold.start, fold.end - fold.start)

        half = edges[fold_index + 1 :] + edges[:fold_index]
        edges = half + [replace(original, edge=reflect_curve(original.edge).reversed()) for original in reversed(half)]
        notches += [reflect_curve(notch) for notch in notches]
        lines |= {f"{key}, right": reflect_curve(curve) for key, curve in lines.items()} | {"centre": fold}
        marks += [Mark(kind=mark.kind, line=reflect_curve(mark.line)) for mark in marks]
    cut_line = compute_cut_line(edges)
    if piece.fold:
        notches += _draw_centre_notches(fold, cut_line, (half[-1].allowance, half[0].allowance))
    rotation = 1j / complex((piece.grain.end - piece.grain.start).unit_vector)
    origin = complex(*Curve(cut_line.z * rotation).xy.min(axis=0))

    def align_curve(curve: Curve) -> Curve:
        """Return `curve` rotated so that the grain is along +y, and moved so that the piece's box starts at 0."""
        return Curve(curve.z * rotation - origin)

    return CutPiece(
        name=name,
        piece=piece,
        cut_line=align_curve(cut_line),
        sew_line=align_curve(Curve.concatenate(allowance_edge.edge for allowance_edge in edges)),
        notches=tuple(map(align_curve, _snap_notches(cut_line, notches))),
        grain=align_curve(piece.grain),
        levels={key: align_curve(curve) for key, curve in piece.levels.items()},
        lines={key: align_curve(curve) for key, curve in lines.items()},
        marks=tuple(Mark(kind=mark.kind, line=align_curve(mark.line)) for mark in marks),
    )


def _draw_notches(piece: Piece) -> Iterator[Curve]:
    """Yield a line for each notch of `piece`, or two for a double notch."""
    for notch in piece.notches:
        edge = piece.edges[notch.edge]
        allowance = piece.allowances.get(notch.edge, 0)
        offsets = (-_DOUBLE_NOTCH_GAP / 2, _DOUBLE_NOTCH_GAP / 2) if notch.double else (0,)
        for offset in offsets:
            distance = min(max(notch.at + offset, 0), edge.length)
            yield _draw_notch(edge.point_at(distance), edge.direction_at(distance).left, allowance)


def _draw_centre_notches(fold: Curve, cut_line: Curve, allowances: tuple[float, float]) -> Iterator[Curve]:
    """Yield a notch at each end of `fold`, except at a sharp tip, which already marks the centre."""
    direction = (fold.end - fold.start).unit_vector
    for end, inwards, allowance in zip((fold.start, fold.end), (direction, -direction), allowances, strict=True):
        start = end - inwards * allowance
        if shapely.distance(shapely.linestrings(cut_line.xy), shapely.points(start.x, start.y)) < _CUT_LINE_TOLERANCE:
            yield _draw_notch(end, inwards, allowance)


def _draw_notch(sew_point: Point, inwards: Point, allowance: float) -> Curve:
    """Return the notch for `sew_point`. It starts `allowance` mm outside, and runs along the unit vector `inwards`."""
    start = sew_point - inwards * allowance
    return Curve.from_points(start, start + inwards * min(NOTCH_DEPTH, allowance / 2 or NOTCH_DEPTH / 2))


def _snap_notches(cut_line: Curve, notches: Sequence[Curve]) -> list[Curve]:
    """Return `notches` translated to start exactly on `cut_line`, where cutting machines expect them."""
    outline = shapely.linestrings(cut_line.xy)
    starts = np.array([notch.start for notch in notches], complex)
    distances = shapely.line_locate_point(outline, shapely.points(starts.real, starts.imag))
    nearest_points = shapely.get_coordinates(shapely.line_interpolate_point(outline, distances)).tolist()
    return [notch.translated(Point(*xy) - notch.start) for notch, xy in zip(notches, nearest_points, strict=True)]
