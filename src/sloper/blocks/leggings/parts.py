"""From panels to pieces: lowering the waistline, adding the gusset and waistband, and merging the sides."""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt

from sloper.blocks.leggings.panels import LegPanel, draw_waistline
from sloper.core.errors import DraftError
from sloper.core.geometry import DOWN, ORIGIN, RIGHT, UP, Curve, Point
from sloper.core.messages import Text
from sloper.drafting.curves import arc, line, scoop
from sloper.drafting.shapes import Shape, polygon
from sloper.drafting.truing import within

MIN_HIP_CLEARANCE = 10  # mm of seam between the waistline and a level line
GRAIN_MARGIN = 20  # mm between the grain line and the hip line or its ends
GUSSET_HALF_WIDTH_RATIO = 0.032  # of the hip girth
GUSSET_FULLNESS = 0.45  # a shallow curve is easier to sew a straight edge to
MAX_WAISTBAND_ANGLE = 1.3  # radians in each half; the elastic takes up any remaining shaping


def lower_waistline(panel: LegPanel, distance: float) -> LegPanel:
    """Return `panel` with `distance` mm removed from the top of both seams, and the abdomen line if it is too near."""
    if not distance:
        return panel
    side_length, rise_length = panel.side.length - distance, panel.rise.length - distance

    def measure_clearance(level: str) -> float:
        """Return the least distance in mm, along either seam, from the line `level` up to the new waistline."""
        outer, inner = panel.levels[level]
        return min(side_length - panel.side.project_point(outer), rise_length - panel.rise.project_point(inner))

    if (clearance := measure_clearance("hip")) < MIN_HIP_CLEARANCE:
        text = f"The waist seam must be at least {MIN_HIP_CLEARANCE} mm above the hip line, got {clearance:.0f} mm."
        hint = Text("Choose a higher {@rise} or a smaller {@waistband}.")
        raise DraftError(text, code="waistband_too_low", hint=hint)
    keep_abdomen = "abdomen" in panel.levels and measure_clearance("abdomen") >= MIN_HIP_CLEARANCE
    levels = {name: ends for name, ends in panel.levels.items() if name != "abdomen" or keep_abdomen}
    side, rise = panel.side.between(0, side_length), panel.rise.between(0, rise_length)
    return replace(panel, side=side, rise=rise, waist=draw_waistline(side, rise), levels=levels)


def build_panel_shape(panel: LegPanel) -> Shape:
    """Return `panel` as an anticlockwise shape. The grain is centred on the hem, as far as the hip's width allows."""
    outer_hem, inner_hem = panel.levels["hem"]
    outer_hip, inner_hip = panel.levels["hip"]
    inner_edges = {"rise": panel.rise.reversed(), "inseam": panel.inseam.reversed()}
    edges = {"waist": panel.waist, **inner_edges, "hem": line(inner_hem, outer_hem), "side": panel.side}
    x = within((outer_hem.x + inner_hem.x) / 2, inner_hip.x + GRAIN_MARGIN, outer_hip.x - GRAIN_MARGIN)
    grain = line(Point(x, outer_hem.y + 0.15 * (outer_hip.y - outer_hem.y)), Point(x, outer_hip.y - GRAIN_MARGIN))
    return Shape(edges, grain, {name: line(*ends) for name, ends in panel.levels.items() if name != "hem"})


def compute_gusset_half_width(panels: Mapping[str, LegPanel], hip_girth: float) -> float:
    """Return half the gusset's width, limited so that it does not cross the thigh line."""
    limits = (panel.inseam.length - panel.inseam.project_point(panel.levels["thigh"][1]) for panel in panels.values())
    return min(GUSSET_HALF_WIDTH_RATIO * hip_girth, *limits)


def trim_fork(shape: Shape, half_width: float) -> Shape:
    """Return `shape` with its crotch curve replaced by a gusset edge that ends `half_width` mm down the inseam."""
    edges = shape.edges
    inseam = edges["inseam"].between(half_width, edges["inseam"].length)
    rise = edges["rise"].between(0, edges["rise"].project_point(shape.levels["hip"].end))
    gusset = scoop(rise.end, rise.end_direction, inseam.start, -inseam.start_direction.left, GUSSET_FULLNESS)
    new_edges = {"rise": rise, "gusset": gusset, "inseam": inseam}
    return replace(shape, edges={"waist": edges["waist"], **new_edges, "hem": edges["hem"], "side": edges["side"]})


def draw_gusset(front_length: float, back_length: float, half_width: float) -> Shape:
    """Return half of a diamond gusset with these side lengths. Its front points up."""
    front_tip, back_tip = UP * sqrt(front_length**2 - half_width**2), DOWN * sqrt(back_length**2 - half_width**2)
    edges = polygon(centre=front_tip, back=back_tip, front=RIGHT * half_width)
    return Shape(edges, line(back_tip * 0.6, front_tip * 0.6), fold="centre")


def draw_waistband(bottom_length: float, top_length: float, depth: float) -> Shape:
    """Return half of a contoured waistband, from the centre front, curved to give these two edge lengths."""
    angle = within((bottom_length - top_length) / depth, -MAX_WAISTBAND_ANGLE, MAX_WAISTBAND_ANGLE)
    bottom = arc(ORIGIN, RIGHT, bottom_length, angle)
    top = arc(UP * depth, RIGHT, bottom_length - angle * depth, angle).reversed()
    edges = {"bottom": bottom, "back": line(bottom.end, top.start), "top": top, "front": line(top.end, ORIGIN)}
    return Shape(edges, line(UP * (0.1 * depth), UP * (0.9 * depth)), fold="front", plies=2)


def merge_panels(front: Shape, back: Shape) -> Shape:
    """Return a one-piece leg: `front` and the mirrored `back`, joined along their straight side seams."""
    edges = {"waist": Curve.concatenate([back.edges["waist"], front.edges["waist"]])}
    edges |= {f"front_{name}": edge for name, edge in front.edges.items() if name not in ("waist", "hem", "side")}
    edges["hem"] = line(front.edges["hem"].start, back.edges["hem"].end)
    edges |= {f"back_{name}": edge for name, edge in back.edges.items() if name not in ("waist", "hem", "side")}
    shared_levels = [name for name in front.levels if name in back.levels]
    levels = {name: Curve.concatenate([front.levels[name].reversed(), back.levels[name]]) for name in shared_levels}
    return Shape(edges, front.grain.translated(Point(-front.grain.start.x, 0)), levels)
