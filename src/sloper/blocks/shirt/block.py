"""The shirt block: pieces, seams, finished measurements and sewing instructions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sloper.blocks.shirt import GARMENT, cuff
from sloper.blocks.shirt.bodice import draw_bodice
from sloper.blocks.shirt.collar import compute_neckline, draw_collar, draw_stand
from sloper.blocks.shirt.dimensions import ShirtDimensions, compute_dimensions
from sloper.blocks.shirt.front_parts import add_pocket, draw_front_placket
from sloper.blocks.shirt.shoulders import Shoulders, draw_shoulders
from sloper.blocks.shirt.sleeve import CAP_EASE, Sleeve, draw_sleeve
from sloper.blocks.shirt.style import BUTTON_DIAMETER, ShirtStyle
from sloper.core.body import Body
from sloper.core.geometry import Point
from sloper.core.messages import Message, Text
from sloper.core.pattern import Notion, OpeningCheck, Piece
from sloper.drafting.block import Block, Drawing
from sloper.drafting.proportions import Proportion
from sloper.drafting.seams import Join
from sloper.drafting.shapes import Shape, interfacing

FUSED_PIECES = ("collar", "stand", "placket", "cuff")
SLEEVE_BUTTON_COUNT = 4  # one on each cuff and one on each sleeve placket
FRONT_WIDTH_TOLERANCE = 5  # mm; a larger difference from across_chest gives a warning


def draw_shirt(body: Body, style: ShirtStyle, alterations: Mapping[str, float]) -> Drawing:
    """Draft the shoulders and armholes, then the sleeve, bodice and small parts to fit them."""
    dimensions = compute_dimensions(body, style, alterations)
    shoulders = draw_shoulders(dimensions, compute_neckline(dimensions))
    sleeve = draw_sleeve(dimensions, shoulders, is_long=style.sleeves == "long")
    allowance = style.seam
    shapes = _build_shapes(dimensions, style, shoulders, sleeve)
    pieces = {name: shape.piece(allowance) for name, shape in shapes.items()}
    button_count = sum(mark.kind == "button" for name in ("placket", "stand") for mark in pieces[name].marks)
    if "cuff" in pieces:
        pieces["sleeve_placket"] = cuff.draw_sleeve_placket(dimensions).piece(min(allowance, cuff.SLIT_ALLOWANCE))
        pieces["sleeve_binding"] = cuff.draw_binding(dimensions).piece(min(allowance, cuff.SLIT_ALLOWANCE))
        button_count += SLEEVE_BUTTON_COUNT
    lengths = _measure_finished(dimensions, shoulders, sleeve, has_cuff="cuff" in pieces)
    checks = [
        OpeningCheck(opening=name, passes_over=part, strain=body[f"{part}_girth"] / lengths[name] - 1, most_strain=0)
        for name, part in (("collar", "neck"), ("cuff", "wrist"), ("hem", "hip"))
        if name in lengths
    ]
    return Drawing(
        pieces=pieces | {f"{name}_interfacing": interfacing(pieces[name]) for name in FUSED_PIECES if name in pieces},
        joins=list(_generate_joins(pieces, sleeve)),
        finished=lengths,
        sewing=list(_generate_sewing_steps(dimensions, style)),
        ease={"chest": dimensions.chest / body["chest_girth"] - 1},
        checks=checks,
        notions=[Notion(name="buttons", count=button_count, width=BUTTON_DIAMETER)],
        notes=list(_find_warnings(body, style, dimensions, shoulders, lengths)),
    )


def _build_shapes(
    dimensions: ShirtDimensions, style: ShirtStyle, shoulders: Shoulders, sleeve: Sleeve
) -> dict[str, Shape]:
    """Return the shapes by piece name, except the sleeve placket, the sleeve binding and the interfacings."""
    hems = {"hem": style.hem}
    front, back = draw_bodice(dimensions, shoulders)
    stand = draw_stand(dimensions)
    shapes = {
        "front": replace(front, hems=hems),
        "back": replace(back, hems=hems).mirrored(),
        "yoke": shoulders.yoke.mirrored(),
        "sleeve": sleeve.shape,
        "collar": draw_collar(dimensions, stand.edges["top"].length).mirrored(),
        "stand": stand.mirrored(),
        "placket": replace(draw_front_placket(dimensions, shoulders, front), hems=hems).mirrored(),
    }
    if style.sleeves == "long":
        shapes["cuff"] = cuff.draw_cuff(dimensions, sleeve.shape.edges["hem"].length)
    if style.pocket:
        shapes["front"], shapes["pocket"] = add_pocket(dimensions, shoulders, shapes["front"])
    return shapes


def _generate_joins(pieces: Mapping[str, Piece], sleeve: Sleeve) -> Iterator[Join]:
    """Yield the seams between `pieces`, with their notch points."""

    def get_point(piece: str, edge: str, index: int) -> Point:
        """Return the point at `index` in the polyline of the named `edge` of `piece`."""
        return Point(pieces[piece].edges[edge].z[index])

    front = pieces["front"]
    side = [("front", edge) for edge in ("lower_side", "side") if edge in front.edges]
    yield Join(side, [("back", "side")], [front.levels["waist"].end])
    yield Join([("back", "yoke")], [("yoke", "back")], double_notches=[get_point("back", "yoke", 1)])
    yield Join([("front", "yoke")], [("yoke", "front")])
    yield Join([("front", "opening")], [("placket", "opening")])
    centre_front, shoulder = get_point("stand", "neck", 1), get_point("collar", "neck", -2)
    yield Join([("stand", "neck")], [("front", "neck"), ("yoke", "neck")], [centre_front])
    yield Join([("collar", "neck")], [("stand", "top")], [shoulder])
    armhole = [(name, "armhole") for name in ("back", "yoke", "front")]
    yield Join([("sleeve", "cap")], armhole, [sleeve.crown, sleeve.front_notch], [sleeve.back_notch], CAP_EASE)
    yield Join([("sleeve", "back_seam")], [("sleeve", "front_seam")])
    if "cuff" in pieces:
        pleat_intake = pieces["sleeve"].edges["hem"].length - pieces["cuff"].edges["sleeve"].length
        yield Join([("sleeve", "hem")], [("cuff", "sleeve")], ease=round(pleat_intake, 3))


def _measure_finished(
    dimensions: ShirtDimensions, shoulders: Shoulders, sleeve: Sleeve, has_cuff: bool
) -> dict[str, float]:
    """Return the finished garment's measurements in mm, by name."""
    hem = sleeve.shape.edges["hem"]
    cuff_depth = dimensions.cut.cuff_depth if has_cuff else 0
    return {
        "collar": dimensions.collar,
        "chest": dimensions.chest,
        "waist": dimensions.waist - 2 * dimensions.back_dart,
        "hem": dimensions.hip + 2 * dimensions.back_pleat,
        "length": dimensions.length,
        "across_shoulders": 2 * dimensions.shoulder_width,
        "across_back": 2 * dimensions.back_width,
        "across_chest": 2 * shoulders.front_width,
        "armhole": shoulders.back_scye_length + shoulders.front_scye_length,
        "sleeve_length": dimensions.shoulder_width + sleeve.crown.y - hem.start.y + cuff_depth,
        "biceps": sleeve.shape.levels["biceps"].length,
    } | ({"cuff": dimensions.wrist} if has_cuff else {"sleeve_hem": hem.length})


def _find_warnings(
    body: Body, style: ShirtStyle, dimensions: ShirtDimensions, shoulders: Shoulders, lengths: Mapping[str, float]
) -> Iterator[Message]:
    """Yield warnings about the cut, the front width, and finished `lengths` (mm) that are less than the body's."""
    if not (body.sex or style.cut):
        hint = Text('For bust darts, set {@cut} to "women".')
        yield Message("The sex is not stated, so this is the men's cut.", code="default_cut", hint=hint, option="cut")
    if dimensions.front_width and abs(dimensions.front_width - shoulders.front_width) > FRONT_WIDTH_TOLERANCE:
        comparison = "narrower" if shoulders.front_width < dimensions.front_width else "wider"
        text = f"The front is cut {comparison} than across_chest requires, to keep the armhole smooth."
        yield Message(text, code=f"front_cut_{comparison}", measurement="across_chest")
    for name, girth_name in (("chest", "chest_girth"), ("waist", "abdomen_girth"), ("biceps", "biceps_girth")):
        if lengths[name] < body[girth_name]:
            text = f"After alteration, the finished {name} is smaller than the body's {girth_name}."
            yield Message(text, code="smaller_than_body", measurement=girth_name)


def _generate_sewing_steps(dimensions: ShirtDimensions, style: ShirtStyle) -> Iterator[str]:
    """Yield the instructions in sewing order."""
    has_cuff = style.sleeves == "long"
    top_side, under_side = ("right", "left") if dimensions.cut.has_bust else ("left", "right")
    yield "Fuse each interfacing to one layer of its piece. Match notches as you sew; two notches mean back."
    if dimensions.bust_dart:
        yield "Sew the bust darts, and press them down."
    if dimensions.back_pleat:
        yield "Fold the back down its centre, sew the short pleat line, and press the fold flat as a box pleat."
    else:
        yield "Sew the back darts, and press them towards the centre."
    yield (
        f"Sew a placket to each front's opening. Turn it to the outside of the {top_side} front and the inside of "
        f"the {under_side}, fold its free edge under and topstitch."
    )
    if style.pocket:
        yield "Hem the pocket, press its edges under, and topstitch it to the left front, on its outline."
    yield "Sew the back between the two yokes, and then the fronts. Topstitch."
    yield "Sew the collars together, turn and topstitch. Sew the collar between the stands, and the stand to the neck."
    if has_cuff:
        yield (
            f"Cut each sleeve's slit. With seams of {cuff.SLIT_ALLOWANCE} mm, sew the binding to the side nearer the "
            "underarm and the placket to the other. Fold each in half, and stitch the placket's point down over the "
            "top."
        )
    yield "Sew in the sleeves flat, and then each sleeve seam and side seam in one run."
    if has_cuff:
        yield "Fold the pleats towards the placket. Sew the cuffs in pairs, turn them, and set them on the sleeves."
        yield "Turn the hem twice and stitch it."
    else:
        yield "Turn the shirt's and the sleeves' hems twice and stitch."
    yield (
        f"Work the buttonholes on the {top_side} front and its end of the stand, "
        f"and put the buttons on the {under_side}."
    )
    if has_cuff:
        yield "Work a buttonhole in each cuff and sleeve placket, and sew on their buttons."


SHIRT = Block(
    summary="Draft a uniform shirt, ready to cut.",
    style=ShirtStyle,
    measures=GARMENT.measures,
    leeway={"neck_girth": 0.04, "chest_girth": 0.06, "sleeve_length": 0.035, "abdomen_girth": 0.12, "hip_girth": 0.09},
    proportions=[
        Proportion("neck_girth", "chest_girth", 0.22, 0.54),
        Proportion("chest_girth", "hip_girth", 0.62, 1.5),
        Proportion("abdomen_girth", "chest_girth", 0.55, 1.4),
        Proportion("chest_girth", "stature", 0.36, 1.1),
        Proportion("sleeve_length", "stature", 0.39, 0.62),
        Proportion("back_length", "stature", 0.16, 0.32),
        Proportion("shoulder_breadth", "stature", 0.16, 0.31),
        Proportion("shoulder_breadth", "chest_girth", 0.22, 0.6),
        Proportion("neck_girth", "shoulder_breadth", 0.6, 1.45),
        Proportion("across_back", "chest_girth", 0.24, 0.58),
        Proportion("armscye_depth", "back_length", 0.32, 0.78),
        Proportion("armscye_girth", "chest_girth", 0.29, 0.6),
        Proportion("biceps_girth", "chest_girth", 0.19, 0.5),
        Proportion("wrist_girth", "biceps_girth", 0.28, 0.85),
    ],
    alterations=("neck", "chest", "waist", "hip", "shoulder", "armhole", "biceps", "wrist", "sleeve_length", "length"),
    draw=draw_shirt,
)
