"""The stand and the collar, each drawn from the centre back with its front to the right."""

from math import radians

from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.blocks.shirt.style import BUTTON_DIAMETER
from sloper.core.geometry import LEFT, ORIGIN, RIGHT, UP, Curve, Point
from sloper.drafting.curves import arc, line, scoop, sweep
from sloper.drafting.marks import button, buttonhole
from sloper.drafting.shapes import Shape, grain_between

STRAIGHT_FRACTION = 0.4  # the straight part of each neck edge, which ends near the shoulder
STAND_ANGLE = radians(20)  # upwards, so that the top edge is shorter and leans towards the neck
STAND_END_FULLNESS = 0.7  # squarer than an ellipse, to leave fabric around the buttonhole
COLLAR_ANGLE = radians(-15)  # downwards, so that the outer edge is long enough to lie on the shoulders
COLLAR_EXTRA_DEPTH = 13  # mm deeper than the stand, to roll over and cover the neck seam
POINT_SPREAD = radians(-3)  # from square to the neck edge
TIE_SPACE = 3  # mm from the centre front to each end of the collar


def compute_neckline(dimensions: ShirtDimensions) -> float:
    """Return the neckline's length. It exceeds the collar size, which is measured halfway up the curved stand."""
    return dimensions.collar + STAND_ANGLE * dimensions.cut.stand_depth


def draw_stand(dimensions: ShirtDimensions) -> Shape:
    """Return half of the collar stand, with its button extension."""
    half_neckline = compute_neckline(dimensions) / 2
    depth = dimensions.cut.stand_depth
    straight_length, arc_length = STRAIGHT_FRACTION * half_neckline, (1 - STRAIGHT_FRACTION) * half_neckline
    neck = _draw_band_edge(0, straight_length, arc_length, STAND_ANGLE)
    top = _draw_band_edge(depth, straight_length, arc_length - STAND_ANGLE * depth - TIE_SPACE, STAND_ANGLE)
    forward = RIGHT.rotated(STAND_ANGLE)
    extension_end = neck.end + forward * (dimensions.cut.placket_width / 2)
    button_point = neck.end + forward.left * (depth / 2)
    edges = {
        "neck": Curve.concatenate([neck, line(neck.end, extension_end)]),
        "end": scoop(extension_end, forward.left, top.end, -forward, STAND_END_FULLNESS),
        "top": top.reversed(),
        "centre": line(top.start, ORIGIN),
    }
    marks = [buttonhole(button_point, -forward, BUTTON_DIAMETER, under_tension=True), button(button_point)]
    return Shape(edges, _draw_grain(straight_length, depth), marks=marks, fold="centre", plies=2)


def draw_collar(dimensions: ShirtDimensions, neck_length: float) -> Shape:
    """Return half of the collar, with a neck edge of `neck_length` mm."""
    depth = dimensions.cut.stand_depth + COLLAR_EXTRA_DEPTH
    straight_length = STRAIGHT_FRACTION * neck_length
    neck = _draw_band_edge(0, straight_length, neck_length - straight_length, COLLAR_ANGLE)
    point = neck.end + UP.rotated(COLLAR_ANGLE + POINT_SPREAD) * dimensions.cut.collar_point
    shoulder = Point(straight_length, depth)
    point_direction = (shoulder - point + UP * (shoulder.y - point.y)).unit_vector
    outer = Curve.concatenate([sweep(point, point_direction, shoulder, LEFT), line(shoulder, UP * depth)])
    edges = {"neck": neck, "end": line(neck.end, point), "outer": outer, "centre": line(UP * depth, ORIGIN)}
    return Shape(edges, _draw_grain(straight_length, depth), fold="centre", plies=2)


def _draw_band_edge(y: float, straight_length: float, arc_length: float, angle: float) -> Curve:
    """Return a horizontal line from the centre back at `y`, followed by an arc that turns by `angle` radians."""
    arc_start = Point(straight_length, y)
    return Curve.concatenate([line(UP * y, arc_start), arc(arc_start, RIGHT, arc_length, angle)])


def _draw_grain(straight_length: float, depth: float) -> Curve:
    """Return a grain line that runs around the neck, the direction in which the fabric must not stretch."""
    return grain_between(UP * (depth / 2), Point(straight_length, depth / 2))
