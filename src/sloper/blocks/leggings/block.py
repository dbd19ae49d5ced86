"""The leggings block: pieces, seams, finished measurements and sewing instructions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sloper.blocks.leggings import GARMENT, parts
from sloper.blocks.leggings.dimensions import LeggingsDimensions, compute_dimensions
from sloper.blocks.leggings.panels import LegPanel, draw_panels
from sloper.blocks.leggings.style import LeggingsStyle
from sloper.core.body import Body
from sloper.core.geometry import Point
from sloper.core.messages import Message
from sloper.core.pattern import EdgeRef, Notch, Notion, OpeningCheck, Piece
from sloper.drafting.block import Block, Drawing
from sloper.drafting.proportions import Proportion
from sloper.drafting.seams import Join
from sloper.drafting.shapes import Shape

PANEL_NAMES = ("front", "back")
CASING_ELASTIC_WIDTH, BAND_ELASTIC_WIDTH = 25, 10  # mm
CASING_DEPTH = CASING_ELASTIC_WIDTH + 2.0  # mm: the extra is for the turn of the cloth
MAX_ELASTIC_RATIO = 0.92  # of the body's girth at the top edge, so that the elastic grips at any ease
ELASTIC_OVERLAP = 20  # mm, to join it in a ring
ABDOMEN_SHORTFALL_TOLERANCE = 0.03  # of the required girth; a larger shortfall gives a warning
RISE_RATIO_RANGE = (0.85, 1.1)  # of the rise that crotch_length requires; a ratio outside it gives a warning


def draw_leggings(body: Body, style: LeggingsStyle, alterations: Mapping[str, float]) -> Drawing:
    """Draft the panels to the natural waist, lower them to the top edge, and cut the waistband off them."""
    dimensions = compute_dimensions(body, style, alterations)
    full_panels = dict(zip(PANEL_NAMES, draw_panels(dimensions, style.one_piece), strict=True))
    panels = {name: parts.lower_waistline(panel, dimensions.waist_drop) for name, panel in full_panels.items()}
    legs = {name: parts.lower_waistline(panel, dimensions.waistband_depth) for name, panel in panels.items()}
    shapes = _build_shapes(dimensions, style, panels, legs)
    if dimensions.waistband_depth:
        waist_girth = 2 * shapes["waistband"].edges["top"].length
    else:
        waist_girth = 2 * sum(panel.waist.length for panel in panels.values())
    fabric = style.resolved_fabric
    ease, ease_along = style.ease_ratios
    shrink_factor = 1 - fabric.round.shrinkage
    elastic_length = waist_girth * shrink_factor * min(1, MAX_ELASTIC_RATIO / (1 + ease)) + ELASTIC_OVERLAP
    elastic_width = BAND_ELASTIC_WIDTH if dimensions.waistband_depth else CASING_ELASTIC_WIDTH

    def check_opening(opening: str, length: float, body_part: str, girth: float) -> OpeningCheck:
        """Return the strain that an opening of `length` mm needs, after shrinkage, to pass a `girth` in mm."""
        strain = girth / (shrink_factor * length) - 1
        return OpeningCheck(opening=opening, passes_over=body_part, strain=strain, most_strain=fabric.round.most_strain)

    widest_body_part = "heel" if dimensions.pull_on_girth == body["heel_girth"] else "leg"
    seat_girth = max(body["hip_girth"], body["abdomen_girth"]) if style.rise == "high" else body["hip_girth"]
    hem_check = check_opening("hem", dimensions.leg_levels["hem"].girth, widest_body_part, dimensions.pull_on_girth)
    return Drawing(
        pieces={name: _build_piece(shape, style) for name, shape in shapes.items()},
        joins=list(_generate_joins(style, legs["front"], shapes)),
        finished={"waist": waist_girth, **_measure_finished(dimensions, style, panels, shapes)},
        sewing=list(_generate_sewing_steps(style)),
        fabric=fabric,
        ease={"round": ease, "along": ease_along},
        checks=[hem_check, check_opening("waist", waist_girth, "hip", seat_girth)],
        notions=[Notion(name="elastic", length=elastic_length, width=elastic_width)],
        notes=[*dimensions.warnings, *_find_warnings(dimensions, full_panels)],
    )


def _build_shapes(
    dimensions: LeggingsDimensions, style: LeggingsStyle, panels: Mapping[str, LegPanel], legs: Mapping[str, LegPanel]
) -> dict[str, Shape]:
    """Return the shapes by piece name. `panels` end at the top edge, and `legs` at the waistband seam."""
    front, back = (parts.build_panel_shape(leg) for leg in legs.values())
    small_parts = {}
    if dimensions.waistband_depth:
        bottom, top = (sum(panel.waist.length for panel in pair.values()) for pair in (legs, panels))
        small_parts["waistband"] = parts.draw_waistband(bottom, top, dimensions.waistband_depth)
    if style.gusset:
        half_width = parts.compute_gusset_half_width(legs, dimensions.hip.girth)
        front, back = parts.trim_fork(front, half_width), parts.trim_fork(back, half_width)
        small_parts["gusset"] = parts.draw_gusset(front.edges["gusset"].length, back.edges["gusset"].length, half_width)
    if style.one_piece:
        return {"leg": parts.merge_panels(front, back.mirrored()), **small_parts}
    return {"front": front, "back": back.mirrored(), **small_parts}


def _build_piece(shape: Shape, style: LeggingsStyle) -> Piece:
    """Return `shape` as a piece with seam and hem allowances, and a notch on each gusset edge."""
    hem_depths = {"hem": style.hem} if style.waistband_depth else {"hem": style.hem, "waist": CASING_DEPTH}
    hems = {edge: depth for edge, depth in hem_depths.items() if edge in shape.edges}
    notches = [_make_gusset_notch(edge, shape) for edge in shape.edges if edge.endswith("gusset")]
    return replace(shape, hems=hems, notches=notches).piece(style.seam)


def _make_gusset_notch(edge: str, shape: Shape) -> Notch:
    """Return a notch where the gusset `edge` meets the rise, since no corner marks that point."""
    follows_rise = abs(shape.edges[edge].start - shape.edges[edge.replace("gusset", "rise")].end) < 1
    return Notch(edge=edge, at=0 if follows_rise else shape.edges[edge].length)


def _get_edge_ref(style: LeggingsStyle, panel: str, edge: str) -> EdgeRef:
    """Return the piece and edge names of a panel's edge, which differ in a one-piece leg."""
    return ("leg", f"{panel}_{edge}") if style.one_piece else (panel, edge)


def _generate_joins(style: LeggingsStyle, front: LegPanel, shapes: Mapping[str, Shape]) -> Iterator[Join]:
    """Yield the seams between `shapes`. The levels of the `front` panel locate the side and inseam notches."""
    levels = [front.levels[name] for name in ("calf", "knee") if name in front.levels] or [front.levels["thigh"]]
    if not style.one_piece:
        yield Join([("front", "side")], [("back", "side")], [outer for outer, _ in (*levels, front.levels["hip"])])
    front_inseam, back_inseam = (_get_edge_ref(style, panel, "inseam") for panel in PANEL_NAMES)
    yield Join([front_inseam], [back_inseam], [inner for _, inner in levels])
    for panel in PANEL_NAMES:
        piece, edge = _get_edge_ref(style, panel, "rise")
        rise = shapes[piece].edges[edge]
        hip = shapes[piece].levels["hip"]
        if style.gusset:  # the gusset's notch is already on the hip line
            notch = rise.point_at(rise.length / 2)
        else:
            notch = hip.start if style.one_piece and panel == "front" else hip.end
        side = [(piece, edge)]
        yield Join(side, notches=[notch]) if panel == "front" else Join(side, double_notches=[notch])
    if style.gusset:
        yield from (Join([_get_edge_ref(style, panel, "gusset")], [("gusset", panel)]) for panel in PANEL_NAMES)
    if style.waistband_depth:
        if style.one_piece:
            side_waist = min(map(Point, shapes["leg"].edges["waist"].z), key=lambda point: abs(point.x))
            yield Join([("leg", "waist")], [("waistband", "bottom")], [side_waist])
        else:
            yield Join([("back", "waist"), ("front", "waist")], [("waistband", "bottom")])
        yield Join([("waistband", "back")])


def _measure_finished(
    dimensions: LeggingsDimensions, style: LeggingsStyle, panels: Mapping[str, LegPanel], shapes: Mapping[str, Shape]
) -> dict[str, float]:
    """Return the finished measurements below the waist. With a gusset, each rise is measured to its centre."""
    girths = {name: level.girth for name, level in reversed(list(dimensions.leg_levels.items()))}
    rises = {f"{name}_rise": panel.rise.length for name, panel in panels.items()}
    if style.gusset:
        centre = shapes["gusset"].edges["centre"]
        for name, gusset_length in (("front", centre.start.y), ("back", -centre.end.y)):
            piece, edge = _get_edge_ref(style, name, "rise")
            rises[f"{name}_rise"] = dimensions.waistband_depth + shapes[piece].edges[edge].length + gusset_length
    front = panels["front"]
    return {"hip": dimensions.hip.girth, **girths, **rises, "inseam": front.inseam.length, "side": front.side.length}


def _find_warnings(dimensions: LeggingsDimensions, panels: Mapping[str, LegPanel]) -> Iterator[Message]:
    """Yield a warning if the full-height `panels` miss the required rise or abdomen girth."""
    rise = sum(panel.rise.length - dimensions.rise_alterations[name] for name, panel in panels.items())
    ratio = rise / sum(dimensions.rises.values())
    if not RISE_RATIO_RANGE[0] <= ratio <= RISE_RATIO_RANGE[1]:
        text = f"The rise is {ratio:.0%} of the length that crotch_length requires, the closest these heights allow."
        yield Message(text, code="rise_mismatch", hint="Check crotch_length, waist_height and crotch_height.")
    girth = 2 * sum(abs(outer - inner) for outer, inner in (panel.levels["abdomen"] for panel in panels.values()))
    shortfall = 1 - girth / dimensions.abdomen.girth
    if shortfall > ABDOMEN_SHORTFALL_TOLERANCE:
        text = f"The abdomen is cut {shortfall:.0%} tighter than the other girths, to keep the seams smooth."
        yield Message(text, code="abdomen_reduced")


def _generate_sewing_steps(style: LeggingsStyle) -> Iterator[str]:
    """Yield the instructions for `style` in sewing order, one sentence or two per step."""
    yield "Use a stretch stitch or an overlocker, right sides together and notches matched. Two notches mean back."
    if not style.one_piece:
        yield "Sew each front to its back along the side."
    yield "Sew each leg's inseam."
    if style.gusset:
        yield "Put one leg inside the other. Sew the front rise and the back rise, each down to the gusset's notch."
        yield "Sew in the gusset, with its shorter end to the front and its side corners at the inseams."
    else:
        yield "Put one leg inside the other, and sew the rise from the front waist round to the back."
    if style.waistband_depth:
        yield "Close both waistbands at the back, and sew them together along the top."
        yield "Join the elastic in a ring, sew it to that seam's allowance, and turn the band right side out."
        yield "Sew the band to the legs, with its seam at the centre back."
    else:
        yield "Join the elastic in a ring, sew it to the wrong side of the waist's edge, turn it in and topstitch."
    yield "Turn up the hems, and finish them with a twin needle or a coverstitch."


LEGGINGS = Block(
    summary="Draft leggings, ready to cut.",
    style=LeggingsStyle,
    measures=(*GARMENT.measures, "heel_girth"),
    leeway={
        **dict.fromkeys(("hip_girth", "waist_girth", "thigh_girth", "crotch_length"), 0.08),
        "crotch_height": 0.06,
        "calf_girth": 0.12,
    },
    proportions=[
        Proportion("waist_girth", "hip_girth", 0.5, 1.4),
        Proportion("abdomen_girth", "hip_girth", 0.55, 1.5),
        Proportion("abdomen_girth", "waist_girth", 0.8, 1.5),
        Proportion("thigh_girth", "hip_girth", 0.4, 0.78),
        Proportion("knee_girth", "thigh_girth", 0.42, 0.95),
        Proportion("calf_girth", "knee_girth", 0.7, 1.35),
        Proportion("ankle_girth", "calf_girth", 0.38, 0.9),
        Proportion("ankle_girth", "heel_girth", 0.48, 1),
        Proportion("crotch_height", "waist_height", 0.6, 0.86),
        Proportion("knee_height", "crotch_height", 0.48, 0.75),
        Proportion("calf_height", "knee_height", 0.55, 0.86),
        Proportion("hip_height", "crotch_height", 0.85, 1.35),
        Proportion("hip_girth", "waist_height", 0.55, 2.1),
        Proportion("crotch_length", "waist_height", 0.45, 1.2),
        Proportion("crotch_length_back", "crotch_length", 0.38, 0.75),
    ],
    alterations=("waist", "abdomen", "hip", "thigh", "knee", "calf", "ankle", "front_rise", "back_rise", "length"),
    draw=draw_leggings,
)
