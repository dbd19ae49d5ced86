"""The dimensions of the draft. Widths are measured from the centre line, and depths from the nape."""

from collections.abc import Mapping
from dataclasses import dataclass

from sloper.blocks.shirt.style import CUTS, EASE_BY_FIT, ShirtCut, ShirtStyle
from sloper.core.body import Body
from sloper.core.errors import DraftError
from sloper.drafting.truing import smooth_max, within

COLLAR_EASE = 15  # mm: space for one finger
MIN_GIRTH_RATIO = 0.9  # of the body's girth: an alteration that leaves less is an error
BACK_WIDTH_RATIO_RANGE = (0.68, 0.8)  # of a quarter chest, at the arm folds; the remainder goes under the arm
SHOULDER_BLEND = 8  # mm over which the back width takes over from the shoulder breadth, for a smooth grade
MIN_BACK_HOLLOW, MAX_BACK_HOLLOW = 12, 24  # mm that the back armhole curves in from the shoulder tip
MIN_UNDERARM_WIDTH = 30  # mm from the back width to the side seam
MAX_WAIST_FLARE = 60  # mm by which the waist may exceed the chest; for a fuller abdomen, the chest is let out too
MIN_ARMHOLE_RATIO = 1.18  # of the sleeve's width, or the cap would be almost flat
YOKE_DEPTH_RATIO = 0.047  # of stature
HIP_DROP_RATIO = 0.125  # of stature, below the waist
HIP_SHAPING_RATIO = 0.5  # of the maximum waist shaping: narrow hips are followed only partly
TAIL_RISE_RATIO = 0.034  # of stature: how far a curved hem rises to the side seam
NECK_LENGTH_RATIO = 0.18  # of the neck girth, added to the length: a thicker neck lowers the front neckline
UNTUCKED_REDUCTION = 0.025  # of stature: a straight hem is worn untucked, so it is shorter
BACK_DART_RANGE = (8, 26)  # mm, in a slim fit: the smallest intake worth sewing, and the largest that lies flat
FRONT_SHIFT_RATIO = 0.01  # of the bust girth, since more of it lies in front of the side seam
BUST_DART_RATE, BUST_DART_BASE = 0.06, 450  # intake per mm of bust over the base: a larger size has a fuller cup
BUST_DART_RANGE = (15, 50)  # mm
BUST_POINT_RATIO = 0.1  # of the bust girth, from the centre front
SHORT_SLEEVE_RATIO = 0.14  # of stature: about two thirds of the distance to the elbow


@dataclass(frozen=True)
class ShirtDimensions:
    """The dimensions of the draft, in mm. `chest`, `waist` and `hip` have the pleat closed and the darts open."""

    cut: ShirtCut
    collar: float  # from button to buttonhole
    chest: float
    waist: float
    hip: float
    front_shift: float  # added to each front quarter and subtracted from each back quarter
    shoulder_width: float
    back_width: float
    front_width: float | None  # None unless across_chest is known
    yoke_depth: float
    min_scye_depth: float
    min_armhole: float
    back_length: float
    hip_drop: float  # below the waist
    length: float
    tail_rise: float
    back_pleat: float
    back_dart: float
    bust_dart: float
    bust_point_x: float
    min_biceps: float
    biceps_alteration: float
    wrist: float
    sleeve_length: float  # from the shoulder tip, including any cuff


def compute_dimensions(body: Body, style: ShirtStyle, alterations: Mapping[str, float]) -> ShirtDimensions:
    """Return the dimensions of the draft for `body`, with `alterations` in mm."""
    ease = EASE_BY_FIT[style.fit]
    cut = CUTS[style.cut or ("women" if body.sex == "female" else "men")]
    scale = cut.ease_scale
    trunk_scale = scale if style.ease is None else style.ease * body["chest_girth"] / ease.chest
    stature = body["stature"]
    bust_girth = body["chest_girth"] if cut.has_bust else 0

    def alter_girth(name: str, girth: float, measurement: str) -> float:
        """Return `girth` (mm) plus the alteration `name`. Raise if that is far below the body's `measurement`."""
        girth += alterations.get(name, 0)
        if girth < (min_girth := MIN_GIRTH_RATIO * body[measurement]):
            limit = f"{min_girth:.0f} mm ({MIN_GIRTH_RATIO:.0%} of {measurement})"
            text = f"After alteration, the shirt's {name} must be at least {limit}, got {girth:.0f} mm."
            raise DraftError(text, code="invalid_alteration", alteration=name, measurement=measurement)
        return girth

    # The shoulder and back widths, which limit each other so that the armhole keeps its curve.
    shoulder_width = cut.shoulder_arc_ratio * body["shoulder_breadth"] / 2 + scale * ease.shoulder
    chest_girth = body["chest_girth"] + trunk_scale * ease.chest
    width_ease = scale * ease.across_width
    back_width_range = [ratio * chest_girth / 4 for ratio in BACK_WIDTH_RATIO_RANGE]
    back_width = within(body["across_back"] / 2 + width_ease, *back_width_range)
    shoulder_width = smooth_max(shoulder_width, back_width + MIN_BACK_HOLLOW, SHOULDER_BLEND)
    shoulder_width += alterations.get("shoulder", 0)
    back_width = within(back_width, shoulder_width - MAX_BACK_HOLLOW, shoulder_width - MIN_BACK_HOLLOW)
    front_shift = FRONT_SHIFT_RATIO * bust_girth

    # The girths of the trunk.
    shaping = ease.max_shaping + cut.extra_shaping
    abdomen_girth = body["abdomen_girth"] + trunk_scale * ease.abdomen
    chest_girth = max(chest_girth, 4 * (back_width + MIN_UNDERARM_WIDTH + front_shift), abdomen_girth - MAX_WAIST_FLARE)
    back_dart = 0 if ease.back_pleat else within((chest_girth - shaping - abdomen_girth) / 2, *BACK_DART_RANGE)
    waist_girth = max(chest_girth - shaping, abdomen_girth + 2 * back_dart)
    hip_girth = max(body["hip_girth"] + trunk_scale * ease.hip, chest_girth - HIP_SHAPING_RATIO * shaping, waist_girth)

    # The length and the sleeve.
    is_curved = style.hem_shape == "curved"
    hem_drop_ratio = cut.hem_drop_ratio if is_curved else cut.hem_drop_ratio - UNTUCKED_REDUCTION
    length = body["back_length"] + (hem_drop_ratio * stature + NECK_LENGTH_RATIO * body["neck_girth"])
    biceps_girth = body["biceps_girth"] + scale * ease.biceps
    armhole_length = max(body["armscye_girth"] + scale * ease.armhole, MIN_ARMHOLE_RATIO * biceps_girth)
    sleeve_length = body["sleeve_length"] - shoulder_width if style.sleeves == "long" else SHORT_SLEEVE_RATIO * stature
    return ShirtDimensions(
        cut=cut,
        collar=alter_girth("neck", body["neck_girth"] + COLLAR_EASE, "neck_girth"),
        chest=alter_girth("chest", chest_girth, "chest_girth"),
        waist=alter_girth("waist", waist_girth, "abdomen_girth"),
        hip=alter_girth("hip", hip_girth, "hip_girth"),
        front_shift=front_shift,
        shoulder_width=shoulder_width,
        back_width=back_width,
        front_width=body["across_chest"] / 2 + width_ease if "across_chest" in body else None,
        yoke_depth=YOKE_DEPTH_RATIO * stature,
        min_scye_depth=body["armscye_depth"] + scale * ease.scye_depth + alterations.get("armhole", 0) / 2,
        min_armhole=alter_girth("armhole", armhole_length, "armscye_girth"),
        back_length=body["back_length"],
        hip_drop=HIP_DROP_RATIO * stature,
        length=body.measurements.get("shirt_length", length) + alterations.get("length", 0),
        tail_rise=TAIL_RISE_RATIO * stature if is_curved else 0,
        back_pleat=scale * ease.back_pleat,
        back_dart=back_dart,
        bust_dart=within(BUST_DART_RATE * (bust_girth - BUST_DART_BASE), *BUST_DART_RANGE) if cut.has_bust else 0,
        bust_point_x=BUST_POINT_RATIO * bust_girth,
        min_biceps=biceps_girth,
        biceps_alteration=alter_girth("biceps", biceps_girth, "biceps_girth") - biceps_girth,
        wrist=alter_girth("wrist", body["wrist_girth"] + cut.cuff_ease, "wrist_girth"),
        sleeve_length=sleeve_length + alterations.get("sleeve_length", 0),
    )
