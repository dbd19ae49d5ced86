"""The cuff, and the two strips that finish the slit above it."""

from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.blocks.shirt.style import BUTTON_DIAMETER
from sloper.core.geometry import LEFT, ORIGIN, RIGHT, UP, Curve, Point
from sloper.core.pattern import Notch
from sloper.drafting.curves import line, scoop
from sloper.drafting.marks import button, buttonhole
from sloper.drafting.shapes import Shape, grain_between, polygon, rectangle

BUTTON_INSET = 12  # mm from each end of the cuff
CORNER_RADIUS = 14  # mm: rounded, since a square corner wears through first
SLIT_POSITION = 0.25  # of the sleeve's hem, from the back seam
SLIT_ALLOWANCE = 6  # mm that each strip takes from its side of the slit
PLACKET_WIDTH, BINDING_WIDTH = 24, 12  # mm wide, when folded
PLACKET_EXTENSION = PLACKET_WIDTH + BINDING_WIDTH - 2 * SLIT_ALLOWANCE  # mm that both add to the sleeve's hem
TOWER_HEIGHT, GABLE_HEIGHT = 22, 12  # mm of placket above the slit, and of its point above that


def compute_cuff_length(dimensions: ShirtDimensions) -> float:
    """Return the cuff's length from end to end, including the overlap."""
    return dimensions.wrist + 2 * BUTTON_INSET


def draw_cuff(dimensions: ShirtDimensions, sleeve_hem_length: float) -> Shape:
    """Return the cuff, notched at the sleeve's underarm seam. Its right end laps over its left."""
    length = compute_cuff_length(dimensions)
    depth = dimensions.cut.cuff_depth
    start, end = RIGHT * CORNER_RADIUS, RIGHT * (length - CORNER_RADIUS)
    left_arc = scoop(UP * CORNER_RADIUS, -UP, start, RIGHT)
    right_arc = scoop(end, RIGHT, Point(length, CORNER_RADIUS), UP)
    edges = {
        "outer": Curve.concatenate([left_arc, line(start, end), right_arc]),
        "over": line(right_arc.end, Point(length, depth)),
        "sleeve": line(Point(length, depth), UP * depth),
        "under": line(UP * depth, left_arc.start),
    }
    button_point, hole_point = (Point(x, depth / 2) for x in (BUTTON_INSET, length - BUTTON_INSET))
    seam_distance = SLIT_POSITION * sleeve_hem_length - SLIT_ALLOWANCE + BINDING_WIDTH
    marks = [button(button_point), buttonhole(hole_point, LEFT, BUTTON_DIAMETER, under_tension=True)]
    notches = [Notch(edge="sleeve", at=length - seam_distance)]
    return Shape(edges, grain_between(button_point, hole_point), marks=marks, notches=notches, plies=2)


def draw_sleeve_placket(dimensions: ShirtDimensions) -> Shape:
    """Return the tower placket, which folds lengthwise. Its pointed outer half covers the top of the slit."""
    slit = dimensions.cut.slit_length
    tower_top = slit + TOWER_HEIGHT
    edges = polygon(
        cuff=ORIGIN,
        slit=RIGHT * (2 * PLACKET_WIDTH),
        top=Point(2 * PLACKET_WIDTH, slit),
        tower=Point(PLACKET_WIDTH, slit),
        inner_gable=Point(PLACKET_WIDTH, tower_top),
        outer_gable=Point(PLACKET_WIDTH / 2, tower_top + GABLE_HEIGHT),
        turned=UP * tower_top,
    )
    grain = grain_between(RIGHT * (1.5 * PLACKET_WIDTH), Point(1.5 * PLACKET_WIDTH, slit))
    lines = {"fold": line(RIGHT * PLACKET_WIDTH, Point(PLACKET_WIDTH, slit))}
    marks = [buttonhole(Point(PLACKET_WIDTH / 2, slit / 2), UP, BUTTON_DIAMETER)]
    return Shape(edges, grain, lines=lines, marks=marks, notches=[Notch(edge="cuff", at=PLACKET_WIDTH)])


def draw_binding(dimensions: ShirtDimensions) -> Shape:
    """Return the binding for the underlap of the slit."""
    slit = dimensions.cut.slit_length
    edges = rectangle(2 * BINDING_WIDTH, slit)
    grain = grain_between(RIGHT * (BINDING_WIDTH / 2), Point(BINDING_WIDTH / 2, slit))
    lines = {"fold": line(RIGHT * BINDING_WIDTH, Point(BINDING_WIDTH, slit))}
    marks = [button(Point(1.5 * BINDING_WIDTH, slit / 2))]
    return Shape(edges, grain, lines=lines, marks=marks, notches=[Notch(edge="bottom", at=BINDING_WIDTH)])
