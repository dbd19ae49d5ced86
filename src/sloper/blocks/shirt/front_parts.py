"""The parts sewn to the front: the placket with its buttons, and the pocket."""

from dataclasses import replace

import numpy as np

from sloper.blocks.shirt.bodice import compute_bust_y
from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.blocks.shirt.shoulders import Shoulders
from sloper.blocks.shirt.style import BUTTON_DIAMETER
from sloper.core.geometry import DOWN, ORIGIN, UP, Curve, Point
from sloper.drafting.curves import line
from sloper.drafting.marks import button, buttonhole
from sloper.drafting.shapes import Shape, grain_between, polygon

BUTTON_COUNT, BUST_BUTTON_COUNT = 6, 7  # buttons must be closer together over a bust
BUTTONS_ABOVE_BUST = 2
FIRST_BUTTON_OFFSET = 55  # mm below the neckline
LAST_BUTTON_POSITION = 0.78  # of the opening's length; a lower button would be under a belt
POCKET_DEPTH_RATIO = 1.12  # of the pocket's width, at its sides
POCKET_POINT_RATIO = 0.13  # of the pocket's width: the extra depth at its centre
POCKET_POSITION = 0.57  # of the distance from the centre front to the armhole
MAX_POCKET_RATIO = 0.64  # of the same distance
MAX_POCKET_WIDTH = 140  # mm: a wider pocket would sag open
POCKET_HEM = 30  # mm


def draw_front_placket(dimensions: ShirtDimensions, shoulders: Shoulders, front: Shape) -> Shape:
    """Return the placket: a copy of the opening edge of `front`, centred on the centre front line."""
    opening = front.edges["opening"]
    half_width = dimensions.cut.placket_width / 2
    x = np.array([1, 0.75, 0.5, 0.25, 0, -1]) * half_width
    neck = Curve(x + 1j * np.interp(x, *shoulders.front_neck.reversed().xy.T))
    corner = Point(half_width, opening.end.y)
    edges = {"hem": line(opening.end, corner), "inner": line(corner, neck.start), "neck": neck, "opening": opening}
    positions = [UP * y for y in _compute_button_heights(dimensions, shoulders, opening)]
    marks = [mark for point in positions for mark in (buttonhole(point, DOWN, BUTTON_DIAMETER), button(point))]
    grain = grain_between(Point(0.7 * half_width, corner.y), Point(0.7 * half_width, positions[0].y))
    return Shape(edges, grain, marks=marks)


def _compute_button_heights(dimensions: ShirtDimensions, shoulders: Shoulders, opening: Curve) -> list[float]:
    """Return evenly spaced y coordinates. The women's cut has one at bust level, where the front would gape."""
    top_y = opening.start.y - FIRST_BUTTON_OFFSET
    bottom_y = opening.point_at(LAST_BUTTON_POSITION * opening.length).y
    button_count = BUST_BUTTON_COUNT if dimensions.cut.has_bust else BUTTON_COUNT
    spacing = (top_y - bottom_y) / (button_count - 1)
    if dimensions.cut.has_bust:
        spacing = min((top_y - compute_bust_y(shoulders)) / BUTTONS_ABOVE_BUST, spacing)
        top_y = compute_bust_y(shoulders) + BUTTONS_ABOVE_BUST * spacing
    return [top_y - index * spacing for index in range(button_count)]


def add_pocket(dimensions: ShirtDimensions, shoulders: Shoulders, front: Shape) -> tuple[Shape, Shape]:
    """Return `front` with the pocket's placement line, and half of the pocket.

    The placement has no drill holes, because they would pierce the right front too.
    """
    cut = dimensions.cut
    width = min(cut.pocket_width_ratio * dimensions.chest, MAX_POCKET_RATIO * shoulders.front_width, MAX_POCKET_WIDTH)
    depth = POCKET_DEPTH_RATIO * width
    point = DOWN * (depth + POCKET_POINT_RATIO * width)
    corner = Point(width / 2, -depth)
    mouth = Point(width / 2, 0)
    edges = polygon(bottom=point, side=corner, top=mouth, centre=ORIGIN)
    grain = grain_between(Point(width / 4, -depth), Point(width / 4, 0))
    pocket = Shape(edges, grain, hems={"top": POCKET_HEM}, fold="centre")
    position = Point(POCKET_POSITION * shoulders.front_width, shoulders.chest_y + cut.pocket_rise_ratio * depth)
    outline = Curve.from_points(mouth, corner, point, Point(-width / 2, -depth), -mouth, mouth).translated(position)
    return replace(front, lines={**front.lines, "pocket": outline}), pocket
