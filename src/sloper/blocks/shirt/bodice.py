"""The front and the back, from the armholes down. Both are drawn with the side seam on the right."""

from dataclasses import dataclass, replace

from sloper.blocks.shirt.dimensions import ShirtDimensions
from sloper.blocks.shirt.shoulders import Shoulders
from sloper.core.errors import DraftError
from sloper.core.geometry import DOWN, LEFT, RIGHT, Curve, Point
from sloper.core.pattern import Notch
from sloper.drafting.curves import line, sweep, upright
from sloper.drafting.darts import PLEAT_LINE_LENGTH, Dart, waist_dart
from sloper.drafting.shapes import Shape, grain_between
from sloper.drafting.truing import trued, within

MIN_SEAM_ABOVE_WAIST, MIN_SEAM_BELOW_WAIST = 130, 60  # mm of side seam needed for a smooth curve
MAX_HIP_DROP_RATIO = 0.8  # of the distance from the waist to the bottom of the side seam
LEVEL_HEM_FRACTION = 0.3  # the part of a curved hem, from the centre, that is horizontal
BUST_DROP = 25  # mm from the chest line down to the bust point
BUST_DART_DROP = 45  # mm below the underarm: lower than the bust point, so that the dart slants up
UNDERARM_SLOPE_RANGE = (-0.25, 0)  # dx/dy above the dart; more would put a corner in the armhole
DART_APEX_SETBACK = 25  # mm from the bust point, or the apex would show
BACK_DART_POSITION = 0.5  # of the distance from the centre back to the side seam
BACK_DART_LENGTH_RATIO = 0.8  # of the distance from the waist to the chest line, and to the hip line


@dataclass(frozen=True)
class _SidePoints:
    """The construction points of a side seam, from the bottom up."""

    hem: Point
    hip: Point
    waist: Point

    def translate_by(self, offset: Point) -> "_SidePoints":
        """Return the points moved by `offset`."""
        return _SidePoints(self.hem + offset, self.hip + offset, self.waist + offset)

    def draw_seam(self, top: Point, top_slope: float = 0) -> Curve:
        """Return the side seam from the hem to `top`, where its dx/dy is `top_slope`."""
        return upright([self.hem, self.hip, self.waist, top], first_lean=0, last_lean=top_slope)

    def draw_levels(self, underarm: Point) -> dict[str, Curve]:
        """Return the chest, waist and hip lines, each from the centre line to the side seam."""
        ends = {"chest": underarm, "waist": self.waist, "hip": self.hip}
        return {name: line(Point(0, end.y), end) for name, end in ends.items()}


def draw_bodice(dimensions: ShirtDimensions, shoulders: Shoulders) -> tuple[Shape, Shape]:
    """Return the front and the back, with side seams of equal length."""
    waist_y = min(-dimensions.back_length, shoulders.chest_y - MIN_SEAM_ABOVE_WAIST)
    hem_y = dimensions.tail_rise - dimensions.length
    if (drop := waist_y - hem_y) < MIN_SEAM_BELOW_WAIST:
        text = f"The side seam must end at least {MIN_SEAM_BELOW_WAIST} mm below the waist, got {drop:.0f} mm."
        hint = "Check shirt_length and any length alteration."
        raise DraftError(text, code="shirt_too_short", hint=hint, measurement="shirt_length")
    hip = Point(dimensions.hip / 4, waist_y - min(dimensions.hip_drop, MAX_HIP_DROP_RATIO * drop))
    side = _SidePoints(Point(hip.x, hem_y), hip, Point(dimensions.waist / 4, waist_y))
    back = _draw_back(dimensions, shoulders, side.translate_by(LEFT * dimensions.front_shift))
    side = side.translate_by(RIGHT * dimensions.front_shift)
    if dimensions.bust_dart:
        return _draw_darted_front(dimensions, shoulders, side, back.edges["side"].length), back
    return _draw_front(dimensions, shoulders, side, {"side": side.draw_seam(shoulders.front_armhole.start)}), back


def compute_bust_y(shoulders: Shoulders) -> float:
    """Return the y coordinate of the bust point."""
    return shoulders.chest_y - BUST_DROP


def _draw_back(dimensions: ShirtDimensions, shoulders: Shoulders, side: _SidePoints) -> Shape:
    """Return the back, with either a box pleat or a waist dart."""
    underarm = shoulders.back_armhole.start
    centre = shoulders.back_top.end
    fold = centre + LEFT * dimensions.back_pleat
    hem = _draw_hem(-dimensions.back_pleat, side.hem, dimensions.tail_rise)
    seam = side.draw_seam(underarm)
    edges = {"hem": hem, "side": seam, "armhole": shoulders.back_armhole, "yoke": shoulders.back_top}
    if dimensions.back_pleat:
        edges["pleat"] = line(centre, fold)
    grain = grain_between(Point(underarm.x / 4, hem.start.y), Point(underarm.x / 4, centre.y))
    back = Shape(edges | {"centre": line(fold, hem.start)}, grain, side.draw_levels(underarm), fold="centre")
    if dimensions.back_pleat:
        stitching = line(centre, centre + DOWN * PLEAT_LINE_LENGTH)
        return replace(back, lines={"pleat": stitching}, notches=[Notch(edge="pleat", at=0)])
    lengths = (BACK_DART_LENGTH_RATIO * abs(point.y - side.waist.y) for point in (underarm, side.hip))
    dart, holes = waist_dart(Point(BACK_DART_POSITION * side.waist.x, side.waist.y), dimensions.back_dart, *lengths)
    return replace(back, lines={"dart": dart}, marks=holes)


def _draw_darted_front(dimensions: ShirtDimensions, shoulders: Shoulders, side: _SidePoints, length: float) -> Shape:
    """Return a front with a bust dart, whose side seam is `length` mm long once the dart is closed.

    The front is lengthened by the dart's intake, which gives the length for the bust. The seam's slope changes by the
    dart's angle across the dart, so that it is straight when the dart is closed.
    """
    underarm = shoulders.front_armhole.start
    apex = Point(dimensions.bust_point_x + DART_APEX_SETBACK, compute_bust_y(shoulders))
    angle = dimensions.bust_dart / (underarm.x - apex.x)
    height = underarm.y - side.waist.y
    slope = within((underarm.x - side.waist.x) / height - angle * (1 - BUST_DART_DROP / height), *UNDERARM_SLOPE_RANGE)
    dart = Dart.before(underarm - Point(slope, 1).unit_vector * BUST_DART_DROP, apex, dimensions.bust_dart)

    def draw_lower_side(drop: float) -> tuple[tuple[_SidePoints, Curve], list[float]]:
        """Return the side points lowered by `drop` mm, the seam up to the dart, and its length shortfall."""
        lowered_side = side.translate_by(DOWN * drop)
        seam = lowered_side.draw_seam(dart.first, slope + angle)
        return (lowered_side, seam), [length - BUST_DART_DROP - seam.length]

    side, seam = trued(draw_lower_side, [dimensions.bust_dart], "side seams")
    edges = {"lower_side": seam, "dart": dart.mouth(seam.end_direction), "side": line(dart.second, underarm)}
    notches = [Notch(edge="lower_side", at=seam.length), Notch(edge="side", at=0)]
    front = _draw_front(dimensions, shoulders, side, edges)
    return replace(front, lines={"dart": dart.legs}, marks=[dart.drill], notches=notches)


def _draw_front(
    dimensions: ShirtDimensions, shoulders: Shoulders, side: _SidePoints, side_edges: dict[str, Curve]
) -> Shape:
    """Return the front, with `side_edges` running from the hem up to the armhole."""
    neck = shoulders.front_neck
    armhole = shoulders.front_armhole
    hem = _draw_hem(neck.end.x, side.hem, dimensions.tail_rise)
    edges = {"hem": hem, **side_edges, "armhole": armhole, "yoke": shoulders.front_top, "neck": neck}
    grain = grain_between(Point(side.waist.x / 2, hem.start.y), Point(side.waist.x / 2, shoulders.chest_y - 80))
    return Shape(edges | {"opening": line(neck.end, hem.start)}, grain, side.draw_levels(armhole.start))


def _draw_hem(start_x: float, end: Point, tail_rise: float) -> Curve:
    """Return a hem that rises by `tail_rise` mm to `end`, square to the centre line and to the side seam."""
    start = Point(start_x, end.y - tail_rise)
    if not tail_rise:
        return line(start, end)
    curve_start = Point(LEVEL_HEM_FRACTION * end.x, start.y)
    return Curve.concatenate([line(start, curve_start), sweep(curve_start, RIGHT, end, RIGHT)])
