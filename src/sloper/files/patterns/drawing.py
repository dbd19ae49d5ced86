"""A laid-out pattern as strokes and texts, in mm with y up: the input of the SVG, HP-GL and PDF writers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import radians
from typing import Literal, NamedTuple

import numpy as np

from sloper.core.geometry import RIGHT, UP, Curve, Point
from sloper.core.pattern import Mark, Pattern
from sloper.drafting.cutouts import CutPiece, cache_last_pattern
from sloper.drafting.layout import PieceLayout, Placement
from sloper.files.patterns.labels import place_labels
from sloper.files.patterns.text_layout import PlacedText

StrokeKind = Literal["cut", "sew", "notch", "grain", "level", "line", "mark"]

_ARROWHEAD_LENGTH = 9  # mm
_ARROWHEAD_ANGLE = radians(22)
_MARK_RADIUS = {"drill": 2, "button": 5, "buttonhole": 2}  # mm; for a buttonhole, half the length of each end bar
_LABEL_OBSTACLES = ("grain", "mark", "notch")


class Pen(NamedTuple):
    """A line style. The width and the dash lengths are in mm."""

    width: float
    dashes: tuple[float, ...] = ()
    colour: str = "#000000"


# The styles are distinguishable without colour, because most patterns are printed in black.
PENS: dict[StrokeKind, Pen] = {
    "cut": Pen(0.5),
    "sew": Pen(0.25, (3, 1.5), "#444444"),
    "notch": Pen(0.5),
    "grain": Pen(0.35),
    "level": Pen(0.18, (), "#777777"),
    "line": Pen(0.25, (6, 1.5, 1, 1.5), "#444444"),
    "mark": Pen(0.3),
}


@dataclass(frozen=True)
class Stroke:
    """A curve, and the kind of line that it is drawn as."""

    kind: StrokeKind
    curve: Curve

    @property
    def is_closed(self) -> bool:
        """Whether the curve is an outline, whose last point repeats its first."""
        return self.kind in ("cut", "sew")


@dataclass(frozen=True)
class PieceDrawing:
    """One placed piece. The cut line is the last stroke, so that it is drawn on top and a cutter cuts it last."""

    name: str
    strokes: tuple[Stroke, ...]
    texts: tuple[PlacedText, ...]

    @property
    def cut_line(self) -> Curve:
        """The outline, including allowances."""
        return self.strokes[-1].curve


@dataclass(frozen=True)
class LayoutDrawing:
    """The placed pieces, and the size of the rectangle that contains them."""

    pieces: tuple[PieceDrawing, ...]
    size: Point


def build_drawing(pattern: Pattern, layout: PieceLayout, *, with_labels: bool = True) -> LayoutDrawing:
    """Return the drawing of the pattern's pieces at their placements in `layout`."""
    pieces = []
    for placement in layout.placements:
        strokes = build_strokes(placement.cut_piece)
        texts = _get_labels(pattern, placement, strokes) if with_labels else []
        pieces.append(build_piece_drawing(placement, strokes, texts))
    return LayoutDrawing(tuple(pieces), layout.size)


def build_strokes(cut_piece: CutPiece) -> list[Stroke]:
    """Return the strokes of `cut_piece` in its local coordinates, in drawing order."""
    curves_by_kind: dict[StrokeKind, Sequence[Curve]] = {
        "level": [*cut_piece.levels.values()],
        "line": [*cut_piece.lines.values()],
        "sew": [cut_piece.sew_line],
        "grain": [cut_piece.grain, _build_arrowhead(cut_piece.grain), _build_arrowhead(cut_piece.grain.reversed())],
        "mark": [curve for mark in cut_piece.marks for curve in _build_mark_symbol(mark)],
        "notch": cut_piece.notches,
        "cut": [cut_piece.cut_line],
    }
    return [Stroke(kind, curve) for kind, curves in curves_by_kind.items() for curve in curves]


def build_piece_drawing(placement: Placement, strokes: Sequence[Stroke], texts: Sequence[PlacedText]) -> PieceDrawing:
    """Transform `strokes` and `texts` to `placement`.

    `texts` are positioned on the unrotated, already mirrored piece at the origin. They rotate with the piece, to show
    which way is up.
    """
    anchors = Curve.from_points(*(text.position for text in texts))
    positions = replace(placement, is_mirrored=False).transform_curve(anchors).z.tolist()
    placed_texts = tuple(
        PlacedText(text.kind, text.text, Point(position), text.font_size, text.angle + 180 * placement.is_rotated)
        for text, position in zip(texts, positions, strict=True)
    )
    placed_strokes = tuple(Stroke(stroke.kind, placement.transform_curve(stroke.curve)) for stroke in strokes)
    return PieceDrawing(placement.cut_piece.name, placed_strokes, placed_texts)


def _get_labels(pattern: Pattern, placement: Placement, strokes: Sequence[Stroke]) -> list[PlacedText]:
    """Return a piece's cached labels. A mirrored copy has separate labels, because text must not be mirrored."""
    labels = _get_label_cache(pattern)
    key = (placement.cut_piece.name, placement.is_mirrored)
    if key not in labels:
        upright = Placement(placement.cut_piece, is_mirrored=placement.is_mirrored)
        obstacles = [upright.transform_curve(stroke.curve) for stroke in strokes if stroke.kind in _LABEL_OBSTACLES]
        labels[key] = place_labels(pattern, upright, obstacles)
    return labels[key]


@cache_last_pattern
def _get_label_cache(_: Pattern) -> dict[tuple[str, bool], list[PlacedText]]:
    """Return the sewing pattern's mutable cache of placed labels, keyed by (piece name, is_mirrored)."""
    return {}


def _build_arrowhead(line: Curve) -> Curve:
    """Return a V-shaped polyline whose tip is at the end of `line`."""
    barb = line.end_direction * -min(_ARROWHEAD_LENGTH, line.length / 6)
    tip = line.end
    return Curve.from_points(tip + barb.rotated(_ARROWHEAD_ANGLE), tip, tip + barb.rotated(-_ARROWHEAD_ANGLE))


def _build_mark_symbol(mark: Mark) -> list[Curve]:
    """Return a line with two end bars for a buttonhole, or a circle with a cross for any other `mark`."""
    line = mark.line
    radius = _MARK_RADIUS[mark.kind]

    def build_bar(centre: Point, direction: Point) -> Curve:
        """Return a line segment that extends `radius` mm each way from `centre`, along the unit vector `direction`."""
        return Curve.from_points(centre - direction * radius, centre + direction * radius)

    if mark.kind == "buttonhole":
        return [line, build_bar(line.start, line.start_direction.left), build_bar(line.end, line.end_direction.left)]
    circle = Curve(complex(line.start) + radius * np.exp(2j * np.pi * np.linspace(0, 1, 25)))
    return [circle, build_bar(line.start, RIGHT), build_bar(line.start, UP)]
