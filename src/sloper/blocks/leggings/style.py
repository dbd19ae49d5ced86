"""The style options of leggings, and the ease derived from the fabric."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sloper.core.errors import OptionError
from sloper.core.fabric import FABRICS, Fabric, Stretch, compute_stiffness
from sloper.core.messages import Text
from sloper.core.spec import Fraction, Quantity, make_choice_validator
from sloper.drafting.block import NegatableFlag, Style

WEARING_TENSION = 24  # N/m around the leg, or about 0.4 kPa at the calf: snug, and far below compression wear
MAX_STRETCH_FRACTION = 0.3  # of the fabric's maximum strain, when standing; the remainder is for movement
LENGTH_EASE_RATIO = 0.25  # of the girth ease: leggings are shortened far less than they are narrowed
MAX_STRAIN_FACTOR = 1.8  # the assumed maximum strain, as a multiple of the measured `stretch`
GRAIN_STRETCH_RATIO = 0.8  # the assumed stretch along the grain, as a multiple of the measured `stretch`
MIN_WAISTBAND_DEPTH = 15  # mm: a narrower band cannot be sewn


def _resolve_fabric_name(value: Any) -> Any:
    """Return the built-in `Fabric` that a string `value` names. Any other type is returned unchanged."""
    return FABRICS[make_choice_validator(FABRICS)(value)] if isinstance(value, str) else value


class LeggingsStyle(Style):
    """The style options of leggings."""

    fabric: Annotated[Fabric, BeforeValidator(_resolve_fabric_name)] | None = None
    """The knit: light, medium or firm, or a TOML fabric file. The default is medium."""

    stretch: Annotated[Fraction, Field(ge=0.01, le=3)] | None = None
    """Instead of a fabric: the crossgrain stretch of a 5 cm strip under 500 g, such as 50%."""

    ease: Annotated[Fraction, Field(ge=-0.4, le=0.3)] | None = None
    """The ease on every girth, as a fraction: -0.1 is 10% smaller than the body. The default depends on the fabric."""

    ease_along: Annotated[Fraction, Field(ge=-0.2, le=0.1)] | None = None
    """The ease on every length, as a fraction. The default is 1/4 of a negative ease, or less for a stiff grain."""

    rise: Literal["high", "mid", "low"] = "high"
    """The height of the top edge. High is the natural waist."""

    length: Literal["ankle", "capri", "short"] = "ankle"
    """The height of the hem: above the ankle bone, at the calf, or at mid-thigh."""

    waistband: Quantity = "5 cm"
    """The depth of a contoured, faced waistband. With 0, the top edge is turned over elastic."""

    gusset: NegatableFlag = False
    """Add a diamond gusset at the crotch."""

    one_piece: NegatableFlag = False
    """Cut each leg in one piece, with no side seam."""

    inch_defaults = {**Style.inch_defaults, "waistband": "2 in"}

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        """Reject `fabric` together with `stretch`, and a waistband depth or allowance that is out of range."""
        if self.fabric and self.stretch:
            raise OptionError(Text("Set {@fabric} or {@stretch}, not both."), code="conflicting_options")
        if 0 < (depth := self.waistband_depth) < MIN_WAISTBAND_DEPTH:
            text = Text("{@waistband} must be 0 or at least {} mm, got {:g} mm.", MIN_WAISTBAND_DEPTH, depth)
            raise OptionError(text, code="out_of_range", value=self.waistband)
        _ = self.seam, self.hem  # parsing validates them
        return self

    @property
    def waistband_depth(self) -> float:
        """`waistband` in mm."""
        return self.parse_length("waistband", 0, 120)

    @property
    def resolved_fabric(self) -> Fabric:
        """The fabric derived from `stretch` if that is set, and otherwise `fabric` or the default."""
        if not self.stretch:
            return self.fabric or FABRICS["medium"]
        across, along = (
            Stretch(stiffness=compute_stiffness(stretch), most_strain=min(5, MAX_STRAIN_FACTOR * stretch))
            for stretch in (self.stretch, GRAIN_STRETCH_RATIO * self.stretch)
        )
        return Fabric(name=f"knit of {self.stretch:.0%} stretch", round=across, along=along)

    @property
    def ease_ratios(self) -> tuple[float, float]:
        """The ease on girths and the ease on lengths, as fractions of the body's."""
        fabric = self.resolved_fabric
        strain = min(WEARING_TENSION / fabric.round.stiffness, MAX_STRETCH_FRACTION * fabric.round.most_strain, 0.5)
        ease = -strain / (1 + strain) if self.ease is None else self.ease
        default_along = LENGTH_EASE_RATIO * min(ease, 0) * min(1, fabric.round.stiffness / fabric.along.stiffness)
        return ease, default_along if self.ease_along is None else self.ease_along
