"""The neckline, the yoke and the armholes. The nape is the origin, and the arm is to the right."""

from dataclasses import dataclass
from functools import cache
from math import radians

from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.core.errors import DraftError
from sloper.core.geometry import DOWN, LEFT, ORIGIN, RIGHT, UP, Curve, Point
from sloper.drafting.curves import line, scoop, sweep
from sloper.drafting.shapes import Shape, grain_between
from sloper.drafting.truing import within

# Along each shoulder, from the neck outwards. Their mean is slightly squarer than the body, to let the arm lift.
BACK_SLOPE, FRONT_SLOPE = RIGHT.rotated(radians(-17)), RIGHT.rotated(radians(-20))

# The neckline has a fixed shape, given in fractions of its length.
BACK_NECK_POINT, FRONT_NECK_POINT = Point(0.18, 0.058), Point(0.172, 0.04)
CENTRE_FRONT_NECK = Point(0, -0.17)
FRONT_NECK_TANGENT = DOWN.rotated(radians(-7))
YOKE_FORWARD = 0.065  # the yoke extends over the shoulder, so that no seam lies under a strap

BLADE_DART = 7  # mm taken out of the yoke seam at the armhole, for the shoulder blade
FRONT_WIDTH_REDUCTION = 14  # mm narrower than the back at the arm folds, since arms reach forward
MIN_FRONT_HOLLOW, MAX_FRONT_HOLLOW = 20, 42  # mm that the front armhole curves in from the shoulder tip
BACK_PITCH, FRONT_PITCH = 0.46, 0.38  # of the armhole's height: its hollowest point
HOLLOW_LENGTH_RATIO = 0.42  # the approximate armhole length gained per mm of underarm width
UNDERARM_FULLNESS = 0.62  # slightly squarer than an ellipse
MIN_SHOULDER_LENGTH = 50  # mm


@dataclass(frozen=True)
class Shoulders:
    """The yoke, and the upper edges of the front and back. Each curve runs anticlockwise around its piece."""

    yoke: Shape
    back_armhole: Curve
    back_top: Curve
    front_armhole: Curve
    front_top: Curve
    front_neck: Curve  # to the edge of the placket
    front_width: float
    back_scye_length: float  # the armhole's length behind the shoulder line
    front_scye_length: float

    @property
    def chest_y(self) -> float:
        """The y coordinate of the chest line, at the underarm."""
        return self.back_armhole.start.y


def draw_shoulders(dimensions: ShirtDimensions, neckline_length: float) -> Shoulders:
    """Return the upper part of the draft, for a whole neckline of `neckline_length` mm."""
    # The neckline and the shoulder lines.
    back_neck, front_neck, scale = _draw_unit_neckline()
    scale *= neckline_length
    back_neck, front_neck = Curve(back_neck.z * scale), Curve(front_neck.z * scale)
    back_point, front_point = back_neck.end, FRONT_NECK_POINT * scale
    shoulder_length = (dimensions.shoulder_width - back_point.x) / BACK_SLOPE.x
    if shoulder_length < MIN_SHOULDER_LENGTH:
        text = f"The shoulder must be at least {MIN_SHOULDER_LENGTH} mm long, got {shoulder_length:.0f} mm."
        hint = "Check neck_girth, shoulder_breadth and any alterations."
        raise DraftError(text, code="shoulder_too_short", hint=hint)
    back_tip, front_tip = back_point + BACK_SLOPE * shoulder_length, front_point + FRONT_SLOPE * shoulder_length
    front_top = line(front_tip - FRONT_SLOPE.left * (YOKE_FORWARD * scale), front_neck.start)
    placket_edge = front_neck.end + LEFT * (dimensions.cut.placket_width / 2)

    # The chest line, low enough for both the scye depth and the armhole's length.
    front_width = dimensions.front_width or dimensions.back_width - FRONT_WIDTH_REDUCTION
    front_width = within(front_width, front_tip.x - MAX_FRONT_HOLLOW, front_tip.x - MIN_FRONT_HOLLOW)
    underarm_width = dimensions.chest / 2 - dimensions.back_width - front_width
    vertical_length = dimensions.min_armhole + BLADE_DART - HOLLOW_LENGTH_RATIO * underarm_width
    chest_y = min(-dimensions.min_scye_depth, (back_tip.y + front_tip.y - vertical_length) / 2)

    # The back's yoke seam, which curves down by the blade dart over its outer half, and the armholes.
    back_pitch = Point(dimensions.back_width, chest_y + BACK_PITCH * (-dimensions.yoke_depth - chest_y))
    yoke_end = Point(back_pitch.x + (dimensions.shoulder_width - back_pitch.x) / 3, -dimensions.yoke_depth)
    armhole_tangent = Point(2 * (yoke_end.x - back_pitch.x), yoke_end.y - back_pitch.y).unit_vector
    back_end = yoke_end + DOWN * BLADE_DART
    midpoint = Point(yoke_end.x / 2, yoke_end.y)
    blade_curve = sweep(back_end, (midpoint - back_end + UP * BLADE_DART).unit_vector, midpoint, LEFT)
    back_top = Curve.concatenate([blade_curve, line(midpoint, Point(0, yoke_end.y))])
    back_underarm = Point(dimensions.chest / 4 - dimensions.front_shift, chest_y)
    back_armhole = _draw_armhole(back_underarm, back_pitch, back_end, armhole_tangent)
    front_pitch = Point(front_width, chest_y + FRONT_PITCH * (front_tip.y - chest_y))
    front_underarm = Point(dimensions.chest / 4 + dimensions.front_shift, chest_y)
    front_armhole = _draw_armhole(front_underarm, front_pitch, front_top.start, FRONT_SLOPE.left)

    # The yoke, with the strip from the front joined on at the shoulder line.
    yoke_armhole = sweep(yoke_end, armhole_tangent, back_tip, BACK_SLOPE.left)
    outer, inner = (back_point + _transfer_to_back(end - front_point) for end in (front_top.start, front_top.end))
    edges = {
        "back": line(back_top.end, yoke_end),
        "armhole": Curve.concatenate([yoke_armhole, line(back_tip, outer)]),
        "front": line(outer, inner),
        "neck": Curve.concatenate([line(inner, back_point), back_neck.reversed()]),
        "centre": line(ORIGIN, back_top.end),
    }
    grain = grain_between(Point(0, 0.6 * yoke_end.y), Point(yoke_end.x, 0.6 * yoke_end.y))
    return Shoulders(
        yoke=Shape(edges, grain, lines={"shoulder": line(back_point, back_tip)}, fold="centre", plies=2),
        back_armhole=back_armhole,
        back_top=back_top,
        front_armhole=front_armhole,
        front_top=front_top,
        front_neck=Curve.concatenate([front_neck, line(front_neck.end, placket_edge)]),
        front_width=front_width,
        back_scye_length=back_armhole.length + yoke_armhole.length,
        front_scye_length=front_armhole.length + abs(outer - back_tip),
    )


def _transfer_to_back(vector: Point) -> Point:
    """Return a `vector` on the front in the back's coordinates, with the two shoulder lines laid together."""
    return BACK_SLOPE * vector.dot(FRONT_SLOPE) - BACK_SLOPE.left * vector.dot(FRONT_SLOPE.left)


@cache
def _draw_unit_neckline() -> tuple[Curve, Curve, float]:
    """Return the back neck from the nape, the front neck from the yoke seam, and the scale for a total length of 1."""
    back = scoop(ORIGIN, RIGHT, BACK_NECK_POINT, _transfer_to_back(FRONT_NECK_TANGENT), fullness=0.7)
    front = scoop(FRONT_NECK_POINT + FRONT_NECK_TANGENT * YOKE_FORWARD, FRONT_NECK_TANGENT, CENTRE_FRONT_NECK, LEFT)
    return back, front, 0.5 / (back.length + YOKE_FORWARD + front.length)


def _draw_armhole(underarm: Point, pitch: Point, top: Point, top_tangent: Point) -> Curve:
    """Return the curve from `underarm`, through the hollowest point `pitch`, to `top`."""
    return Curve.concatenate([scoop(underarm, LEFT, pitch, UP, UNDERARM_FULLNESS), sweep(pitch, UP, top, top_tangent)])
