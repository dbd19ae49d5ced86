"""The left sleeve, with its front to the left and its biceps line at y = 0."""

from dataclasses import dataclass, replace
from math import sqrt

from sloper.blocks.shirt import cuff
from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.blocks.shirt.shoulders import Shoulders
from sloper.core.errors import DraftError
from sloper.core.geometry import LEFT, RIGHT, UP, Curve, Point
from sloper.core.pattern import Notch
from sloper.drafting.curves import line, sweep, upright
from sloper.drafting.darts import pleat
from sloper.drafting.shapes import Shape, grain_between
from sloper.drafting.truing import trued

CAP_EASE = 8  # mm: small enough to sew in flat, without gathering
MIN_WIDTH_RATIO = 0.83  # of the armhole, which keeps the cap low enough for the arm to lift
MAX_WIDTH_RATIO = 0.94  # of the armhole; a wider sleeve has no cap height
CAP_CHORD_RATIO = 1.03  # the approximate length of a cap side over its chord, for the initial draft
# Each cap side's inflection point, as a fraction of the cap height, and its slope there relative to the chord's.
BACK_INFLECTION, FRONT_INFLECTION = (0.3, 1.45), (0.4, 1.7)
SEAM_HOLLOW = 0.5  # the fraction by which the underarm seam's slope exceeds its chord's at the top
MIN_SEAM_LENGTH = 60  # mm, under a short sleeve
SHORT_HEM_RATIO = 0.93  # of the sleeve's width
SHORT_HEM_ALLOWANCE = 30  # mm: deep, so that the hem holds its shape
PLEAT_GAP = 14  # mm between the pleats, and from the first pleat to the placket


@dataclass(frozen=True)
class Sleeve:
    """A sleeve and the notch points on its cap."""

    shape: Shape
    crown: Point  # meets the shoulder line
    back_notch: Point
    front_notch: Point


def draw_sleeve(dimensions: ShirtDimensions, shoulders: Shoulders, is_long: bool) -> Sleeve:
    """Return a sleeve whose cap is trued to the armhole's length plus `CAP_EASE`, on each side of the crown."""
    scye_length = shoulders.back_scye_length + shoulders.front_scye_length
    back_length = shoulders.back_scye_length * (1 + CAP_EASE / scye_length)
    front_length = shoulders.front_scye_length * (1 + CAP_EASE / scye_length)
    half_width = (max(dimensions.min_biceps, MIN_WIDTH_RATIO * scye_length) + dimensions.biceps_alteration) / 2
    if 2 * half_width > (max_width := MAX_WIDTH_RATIO * scye_length):
        text = f"The sleeve must be at most {max_width:.0f} mm wide for its armhole, got {2 * half_width:.0f} mm."
        raise DraftError(text, code="invalid_alteration", hint="Reduce the biceps alteration or let out the armhole.")
    chord = (back_length + front_length) / 2 / CAP_CHORD_RATIO
    initial_height = sqrt(chord**2 - half_width**2)
    hem = _locate_hem(dimensions, half_width, initial_height, is_long)
    slope = (half_width - hem.x) / -hem.y
    cap_tangent = Point((1 + SEAM_HOLLOW) * slope, 1).unit_vector.left  # square to the underarm seam

    def draw_cap(height: float, shift: float) -> tuple[tuple[Point, Curve, Curve], list[float]]:
        """Draw both sides. `height` lengthens both, and a forward `shift` moves length from the front to the back."""
        crown = Point(-shift, height)
        back = _draw_cap_side(half_width, cap_tangent, crown, *BACK_INFLECTION)
        front = _draw_cap_side(half_width, cap_tangent, Point(shift, height), *FRONT_INFLECTION)
        back_error, front_error = back_length - back.length, front_length - front.length
        return (crown, back, front), [(back_error + front_error) / 2 * chord / height, (back_error - front_error) / 2]

    crown, back, front = trued(draw_cap, [initial_height, (back_length - front_length) / 2], "sleeve cap")
    front = front.mirrored().reversed()
    hem = _locate_hem(dimensions, half_width, crown.y, is_long)
    hem_slope = (1 - SEAM_HOLLOW) * slope if is_long else 0  # a turned hem must be square to the seam
    seam = upright([hem, RIGHT * half_width], hem_slope, (1 + SEAM_HOLLOW) * slope)
    hem_edge = line(Point(-hem.x, hem.y), hem)
    cap = Curve.concatenate([back, front])
    edges = {"hem": hem_edge, "back_seam": seam, "cap": cap, "front_seam": seam.mirrored().reversed()}
    levels = {"biceps": line(LEFT * half_width, RIGHT * half_width)}
    shape = Shape(edges, grain_between(UP * hem.y, UP * crown.y), levels)
    shape = _add_slit_and_pleats(dimensions, shape) if is_long else replace(shape, hems={"hem": SHORT_HEM_ALLOWANCE})
    return Sleeve(shape, crown, *(Point(side.z[len(side.z) // 2]) for side in (back, front)))


def _locate_hem(dimensions: ShirtDimensions, half_width: float, cap_height: float, is_long: bool) -> Point:
    """Return the back end of the sleeve's hem."""
    if not is_long:
        return Point(SHORT_HEM_RATIO * half_width, min(cap_height - dimensions.sleeve_length, -MIN_SEAM_LENGTH))
    y = cap_height + dimensions.cut.cuff_depth - dimensions.sleeve_length
    if y > -dimensions.cut.slit_length:
        min_length = cap_height + dimensions.cut.cuff_depth + dimensions.cut.slit_length
        text = f"A cuffed sleeve must be at least {min_length:.0f} mm long, got {dimensions.sleeve_length:.0f} mm."
        hint = "Check sleeve_length and any alteration to it."
        raise DraftError(text, code="sleeve_too_short", hint=hint)
    return Point((cuff.compute_cuff_length(dimensions) - cuff.PLACKET_EXTENSION) / 2 + dimensions.cut.cuff_pleat, y)


def _draw_cap_side(half_width: float, start_tangent: Point, crown: Point, position: float, steepness: float) -> Curve:
    """Return an S-curve from the right underarm to `crown`. `position` and `steepness` define its inflection."""
    underarm = RIGHT * half_width
    chord = crown - underarm
    inflection = underarm + chord * position
    tangent = Point(chord.x, steepness * chord.y).unit_vector
    hollow = sweep(underarm, start_tangent, inflection, tangent)
    return Curve.concatenate([hollow, sweep(inflection, tangent, crown, LEFT)])


def _add_slit_and_pleats(dimensions: ShirtDimensions, sleeve: Shape) -> Shape:
    """Return `sleeve` with a slit in line with the little finger, and two pleats in front of the slit."""
    hem = sleeve.edges["hem"]
    intake = dimensions.cut.cuff_pleat
    slit_distance = (1 - cuff.SLIT_POSITION) * hem.length
    lines = {"slit": line(hem.point_at(slit_distance), hem.point_at(slit_distance) + UP * dimensions.cut.slit_length)}
    notches = [Notch(edge="hem", at=slit_distance)]
    for pleat_number, name in enumerate(("first pleat", "second pleat"), 1):
        distance = slit_distance - cuff.SLIT_ALLOWANCE - pleat_number * (PLEAT_GAP + intake)
        lines[name], pleat_notches = pleat("hem", hem, distance, intake)
        notches += pleat_notches
    return replace(sleeve, lines=lines, notches=notches)
