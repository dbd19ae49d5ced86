"""A garment's block: its style options, its required measurements and its drafting function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import shapely
from pydantic import Field, model_validator

from sloper.core.body import Body
from sloper.core.errors import OptionError
from sloper.core.fabric import Fabric
from sloper.core.messages import Option, Text, add_prefix
from sloper.core.pattern import Notion, OpeningCheck, Piece
from sloper.core.spec import Quantity, UnitSpec
from sloper.core.units import INCH, UNITS, find_unit, to_base_units
from sloper.drafting.proportions import Proportion
from sloper.drafting.seams import Join

# The negative form lets a user override a house style that sets the option.
NegatableFlag = Annotated[bool, Field(json_schema_extra={"undoable": True})]
CHECK_INPUTS_HINT = "Check the measurements, the ease and any alterations."


class Style(UnitSpec):
    """The options of every block. `inch_defaults` replaces the metric defaults when `unit` is inches."""

    seam_allowance: Quantity = "10 mm"
    """The allowance added to every seam. The default is 3/8 when the unit is inches."""

    hem_allowance: Quantity = "20 mm"
    """The allowance added to every hem. The default is 3/4 when the unit is inches."""

    inch_defaults: ClassVar[Mapping[str, str]] = {"seam_allowance": "3/8 in", "hem_allowance": "3/4 in"}

    @model_validator(mode="before")
    @classmethod
    def _apply_inch_defaults(cls, options: Any) -> Any:
        """Return the raw `options`, with `inch_defaults` for any that are unset if their `unit` is inches."""
        if isinstance(options, dict) and find_unit(str(options.get("unit"))) is INCH:
            return {**cls.inch_defaults, **options}
        return options

    def parse_length(self, option: str, minimum: float, maximum: float) -> float:
        """Return the field named `option` in mm. Raise an `OptionError` unless it is `minimum` to `maximum` mm."""
        unit = UNITS[self.unit]
        try:
            value = to_base_units(getattr(self, option), unit)
        except OptionError as error:
            raise OptionError(add_prefix(Text("{}: ", Option(option)), error.message, option=option)) from None
        if not minimum <= value <= maximum:
            limits = f"{unit.format_number(minimum, 2)} to {unit.format(maximum, 2)}"
            text = Text("{} must be from {}, got {}.", Option(option), limits, unit.format(value))
            raise OptionError(text, code="out_of_range", value=getattr(self, option))
        return value

    @property
    def seam(self) -> float:
        """The seam allowance in mm."""
        return self.parse_length("seam_allowance", 0, 30)

    @property
    def hem(self) -> float:
        """The hem allowance in mm."""
        return self.parse_length("hem_allowance", 0, 60)


@dataclass(frozen=True)
class Drawing:
    """The result of a block's drafting function.

    Attributes:
        pieces: The pattern pieces by name, without the notches that `joins` adds.
        joins: The seams.
        finished: The finished garment measurements in mm.
        sewing: The sewing instructions, in order.
        fabric: The fabric that the ease was computed for, if any.
        ease: Ease as a fraction of the body measurement, by direction or location.
        checks: Whether each opening passes over the body.
        notions: Elastic, buttons and other trims.
        notes: Warnings about this draft.
    """

    pieces: Mapping[str, Piece]
    joins: Sequence[Join]
    finished: Mapping[str, float]
    sewing: Sequence[str]
    fabric: Fabric | None = None
    ease: Mapping[str, float] = field(default_factory=dict)
    checks: Sequence[OpeningCheck] = ()
    notions: Sequence[Notion] = ()
    notes: Sequence[str] = ()


StyleT = TypeVar("StyleT", bound=Style)


@dataclass(frozen=True)
class Block(Generic[StyleT]):
    """The definition of a garment that can be drafted.

    Attributes:
        summary: One sentence of help text.
        style: The model of its options.
        measures: The body measurements that `draw` reads.
        leeway: The relative error in a measurement at which the garment still fits.
        proportions: The bounds that a body must satisfy.
        alterations: The locations at which a pattern can be let out or taken in.
        draw: Drafts the garment from a body, a style and alterations in mm.
    """

    summary: str
    style: type[StyleT]
    measures: tuple[str, ...]
    leeway: Mapping[str, float]
    proportions: Sequence[Proportion]
    alterations: tuple[str, ...]
    draw: Callable[[Body, StyleT, Mapping[str, float]], Drawing]


AnyBlock = Block[Any]


def has_valid_outline(piece: Piece) -> bool:
    """Return whether the outline of `piece` is anticlockwise and does not self-intersect."""
    ring = shapely.linearrings(piece.outline.xy[:-1])
    return bool(shapely.is_simple(ring) and shapely.is_ccw(ring))
