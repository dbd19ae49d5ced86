"""The style options of a shirt, and the ease and detail dimensions that they select."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sloper.core.spec import Fraction, Quantity
from sloper.drafting.block import NegatableFlag, Style

BUTTON_DIAMETER = 11  # mm across: 18 ligne, the usual shirt button


@dataclass(frozen=True)
class ShirtEase:
    """Wearing ease in mm, for the men's cut."""

    chest: float
    abdomen: float
    hip: float
    biceps: float  # over the flexed arm
    armhole: float  # over the armscye girth
    scye_depth: float
    across_width: float  # on each side, between the arm folds
    shoulder: float  # beyond each shoulder tip
    max_shaping: float  # the limit on chest minus waist, at the side seams
    back_pleat: float  # on each side of the centre back


EASE_BY_FIT = {
    "slim": ShirtEase(110, 90, 70, 60, 55, 25, 8, 4, max_shaping=80, back_pleat=0),
    "regular": ShirtEase(170, 140, 110, 90, 75, 35, 15, 12, max_shaping=50, back_pleat=20),
    "loose": ShirtEase(240, 200, 160, 125, 110, 50, 25, 25, max_shaping=0, back_pleat=30),
}


@dataclass(frozen=True)
class ShirtCut:
    """The dimensions that differ between the men's and the women's cut. Lengths are in mm."""

    has_bust: bool
    ease_scale: float
    extra_shaping: float
    shoulder_arc_ratio: float  # the yoke's width over the shoulder breadth, since it curves around the back
    hem_drop_ratio: float  # of stature, below the waist: enough to stay tucked in
    placket_width: float
    stand_depth: float
    collar_point: float
    cuff_depth: float
    cuff_ease: float
    cuff_pleat: float
    slit_length: float
    pocket_width_ratio: float  # of the finished chest
    pocket_rise_ratio: float  # the fraction of the pocket's depth above the chest line


CUTS = {
    "men": ShirtCut(
        has_bust=False,
        ease_scale=1,
        extra_shaping=0,
        shoulder_arc_ratio=1.08,
        hem_drop_ratio=0.17,
        placket_width=32,
        stand_depth=30,
        collar_point=72,
        cuff_depth=62,
        cuff_ease=50,
        cuff_pleat=28,
        slit_length=130,
        pocket_width_ratio=0.103,
        pocket_rise_ratio=0.42,
    ),
    "women": ShirtCut(
        has_bust=True,
        ease_scale=0.7,
        extra_shaping=40,
        shoulder_arc_ratio=1.03,
        hem_drop_ratio=0.15,
        placket_width=26,
        stand_depth=26,
        collar_point=62,
        cuff_depth=52,
        cuff_ease=42,
        cuff_pleat=22,
        slit_length=105,
        pocket_width_ratio=0.086,
        pocket_rise_ratio=0.98,  # clear of the dart
    ),
}


class ShirtStyle(Style):
    """The style options of a shirt."""

    fit: Literal["slim", "regular", "loose"] = "regular"
    """The amount of ease. Slim has back darts, and the other fits have a box pleat."""

    sleeves: Literal["long", "short"] = "long"
    """Long sleeves have a placket and a cuff. Short ones end above the elbow."""

    hem_shape: Literal["curved", "straight"] = "curved"
    """Curved tails to tuck in, or a shorter, level hem to wear out."""

    cut: Literal["men", "women"] | None = None
    """The women's cut has bust darts and smaller details. The default follows the wearer's sex."""

    pocket: NegatableFlag = True
    """Add a patch pocket on the left chest."""

    ease: Annotated[Fraction, Field(ge=0.02, le=0.5)] | None = None
    """The chest ease as a fraction of the chest girth, which also scales waist and hip ease. It overrides the fit."""

    hem_allowance: Quantity = "15 mm"
    """The allowance for the shirt's double-turned hem. The default is 5/8 when the unit is inches."""

    inch_defaults = {**Style.inch_defaults, "hem_allowance": "5/8 in"}

    @model_validator(mode="after")
    def _validate_allowances(self) -> Self:
        """Raise an `OptionError` if the seam or hem allowance is not a length or is out of range."""
        _ = self.seam, self.hem  # parsing validates them
        return self
