"""The heights and girths of the draft: the body's, with ease, shrinkage and alterations applied."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sloper.blocks.leggings.style import LeggingsStyle
from sloper.core.body import Body
from sloper.core.errors import DraftError
from sloper.core.messages import Message
from sloper.drafting.truing import within

ANKLE_HEIGHT_RATIO = 0.2  # of the knee height: just above the ankle bone
THIGH_DROP_RATIO = 0.11  # of the distance from crotch to knee: the gluteal fold
SHORTS_HEM_RATIO = 0.5  # of the same distance: mid-thigh
HIP_POSITION_RANGE = (0.26, 0.45)  # from crotch to waist; a lower hip line leaves no depth for the crotch curve
ABDOMEN_POSITION_RANGE = (0.4, 0.75)  # from the hip line to the waist
MIN_FORK_RATIO = 0.08  # of the hip girth: even a slim thigh needs fabric to pass between the legs
THIGH_WARNING_RATIO = 1.03  # a thigh that is widened by less is not reported
ONE_PIECE_DROP_RATIO = 0.02  # of the hip girth: with a straight side the inseam slants further, and would ride up
MAX_HEM_RATIO = 1.2  # of the ankle girth: the limit on widening the hem to pass the heel
RISE_LENGTH_RATIO = 0.95  # of the crotch length: the tape is pulled into the seat, and the fabric need not be
RISE_CROSSGRAIN_FRACTION = 0.25  # the part of the rise that runs across the grain, and so takes the girth ease
WAIST_DROP_RATIOS = {"high": 0, "mid": 0.16, "low": 0.28}  # of the distance from waist to crotch
HEM_CLEARANCE = 45  # mm: a girth line nearer to the hem would put a kink in the seam


@dataclass(frozen=True)
class GirthLevel:
    """A horizontal construction line: its height above the floor and the garment's girth there, in mm."""

    y: float
    girth: float


@dataclass(frozen=True)
class LeggingsDimensions:
    """The dimensions of the draft, in mm."""

    leg_levels: Mapping[str, GirthLevel]  # from the hem up to the thigh
    crotch_y: float
    hip: GirthLevel
    abdomen: GirthLevel
    waist: GirthLevel
    rises: Mapping[str, float]  # the front and back lengths that the crotch length requires
    rise_alterations: Mapping[str, float]
    waist_drop: float  # from the natural waist to the top edge
    waistband_depth: float
    pull_on_girth: float  # the largest body girth that the hem passes over: heel, calf or knee
    warnings: tuple[Message, ...]


def compute_dimensions(body: Body, style: LeggingsStyle, alterations: Mapping[str, float]) -> LeggingsDimensions:
    """Return the dimensions of the draft for `body`, with `alterations` in mm."""
    fabric = style.resolved_fabric
    ease, ease_along = style.ease_ratios
    girth_scale = (1 + ease) / (1 - fabric.round.shrinkage)
    length_scale = (1 + ease_along) / (1 - fabric.along.shrinkage)
    warnings = []

    def make_level(name: str, height: float) -> GirthLevel:
        """Return the draft's line for the body girth `name` at `height` mm, with ease and alteration applied."""
        return GirthLevel(length_scale * height, girth_scale * body[f"{name}_girth"] + alterations.get(name, 0))

    # Heights on the body.
    waist_y, crotch_y, knee_y = body["waist_height"], body["crotch_height"], body["knee_height"]
    hip_y = within(body["hip_height"], *(crotch_y + t * (waist_y - crotch_y) for t in HIP_POSITION_RANGE))
    abdomen_y = within(body["abdomen_height"], *(hip_y + t * (waist_y - hip_y) for t in ABDOMEN_POSITION_RANGE))
    if body["hip_height"] <= crotch_y:
        text = "The fullest seat is at or below the crotch, so the hip line is drawn above it, at the full girth."
        warnings.append(Message(text, code="hip_line_raised"))

    # A waist alteration applies in full at the top edge, and decreases linearly to zero at the hip.
    top_position = 1 - WAIST_DROP_RATIOS[style.rise] * (waist_y - crotch_y) / (waist_y - hip_y)
    waist_alteration = alterations.get("waist", 0) / top_position
    abdomen_alteration = alterations.get("abdomen", 0) + waist_alteration * (abdomen_y - hip_y) / (waist_y - hip_y)
    alterations = {**alterations, "waist": waist_alteration, "abdomen": abdomen_alteration}

    # The leg.
    crotch_drop = ONE_PIECE_DROP_RATIO * body["hip_girth"] if style.one_piece else 0
    hip_level = make_level("hip", hip_y)
    thigh_level = make_level("thigh", crotch_y - crotch_drop - THIGH_DROP_RATIO * (crotch_y - knee_y))
    min_thigh_girth = (0.5 + MIN_FORK_RATIO) * hip_level.girth
    if thigh_level.girth < min_thigh_girth:
        if alterations.get("thigh") or min_thigh_girth > THIGH_WARNING_RATIO * thigh_level.girth:
            text = "The thigh is cut wider than requested, to leave enough crotch extension for this hip."
            warnings.append(Message(text, code="thigh_widened"))
        thigh_level = GirthLevel(thigh_level.y, min_thigh_girth)
    heights = {"ankle": ANKLE_HEIGHT_RATIO * knee_y, "calf": body["calf_height"], "knee": knee_y}
    leg_levels = {name: make_level(name, height) for name, height in heights.items()} | {"thigh": thigh_level}

    # The hem.
    mid_thigh_y = crotch_y - SHORTS_HEM_RATIO * (crotch_y - knee_y)
    hem_height = {"ankle": heights["ankle"], "capri": heights["calf"], "short": mid_thigh_y}[style.length]
    hem_y = length_scale * hem_height - alterations.get("length", 0)
    max_hem_y = thigh_level.y - HEM_CLEARANCE
    if not 0 <= hem_y < max_hem_y:
        text = f"After the length alteration, the hem's height must be 0 to {max_hem_y:.0f} mm, got {hem_y:.0f} mm."
        raise DraftError(text, code="invalid_alteration", alteration="length")
    leg_girths = [level.girth for level in leg_levels.values()]
    hem_girth = float(np.interp(hem_y, [level.y for level in leg_levels.values()], leg_girths))
    girths_below_hem = [body[f"{name}_girth"] for name, level in leg_levels.items() if level.y < hem_y]
    pull_on_girth = max([body["heel_girth"], *girths_below_hem])
    min_hem_girth = pull_on_girth / (1 + fabric.round.most_strain) / (1 - fabric.round.shrinkage)
    if hem_girth < min_hem_girth <= MAX_HEM_RATIO * body["ankle_girth"] and "ankle" not in alterations:
        hem_girth = min_hem_girth
        warnings.append(Message("The hem is widened just enough to pass over the heel.", code="hem_widened"))
    levels_above_hem = {name: level for name, level in leg_levels.items() if level.y > hem_y + HEM_CLEARANCE}

    rise_scale = (1 - RISE_CROSSGRAIN_FRACTION) * length_scale + RISE_CROSSGRAIN_FRACTION * girth_scale
    body_rises = {"front": body["crotch_length"] - body["crotch_length_back"], "back": body["crotch_length_back"]}
    return LeggingsDimensions(
        leg_levels={"hem": GirthLevel(hem_y, hem_girth), **levels_above_hem},
        crotch_y=length_scale * (crotch_y - crotch_drop),
        hip=hip_level,
        abdomen=make_level("abdomen", abdomen_y),
        waist=make_level("waist", waist_y),
        rises={name: RISE_LENGTH_RATIO * rise_scale * rise + crotch_drop / 2 for name, rise in body_rises.items()},
        rise_alterations={name: alterations.get(f"{name}_rise", 0) for name in body_rises},
        waist_drop=length_scale * WAIST_DROP_RATIOS[style.rise] * (waist_y - crotch_y),
        waistband_depth=style.waistband_depth,
        pull_on_girth=pull_on_girth,
        warnings=tuple(warnings),
    )
