"""Assembling a complete `Pattern` from a registered block and its alterations."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from sloper.blocks.catalogue import BLOCKS
from sloper.core.body import Body
from sloper.core.errors import DraftError, OptionError, format_names, quote, suggest_name
from sloper.core.messages import Message
from sloper.core.pattern import Pattern
from sloper.core.units import UNITS, Unit, to_base_units
from sloper.drafting.block import CHECK_INPUTS_HINT, AnyBlock, Drawing, Style, has_valid_outline
from sloper.drafting.proportions import validate_proportions
from sloper.drafting.seams import add_seam_notches
from sloper.estimation.results import EstimatedBody

MAX_ALTERATION = 150  # mm
_RELATIVE_TOLERANCE = 0.25  # of the requested amount
_ABSOLUTE_TOLERANCE = 5  # mm
_SIDE_EFFECT_RATIO = 1.3  # of the requested amount


def get_block(garment: str) -> AnyBlock:
    """Return the block (drafting rules) registered as `garment`, ignoring case, or raise an `OptionError`."""
    if str(garment).lower() not in BLOCKS:
        text = f"Sloper cannot draft {quote(str(garment))}. It can draft {format_names(BLOCKS)}."
        raise OptionError(text, code="invalid_choice", option="garment", value=garment)
    return BLOCKS[garment.lower()]


def parse_alterations(quantities: Mapping[str, str], block: AnyBlock, unit: Unit) -> dict[str, float]:
    """Return `quantities` in mm, keyed by the names in `block.alterations`. A bare number is in `unit`."""
    amounts = {}
    for key, quantity in quantities.items():
        name = key.lower().replace("-", "_").replace(" ", "_").removesuffix("_girth")
        if name not in block.alterations:
            hint = suggest_name(name, block.alterations).strip() or f"Choose from {', '.join(block.alterations)}."
            text = f"There is no {quote(key)} to alter."
            raise OptionError(text, code="unknown_alteration", hint=hint, option="alter", value=key)
        amounts[name] = to_base_units(quantity, unit, "alter")
        if abs(amounts[name]) > MAX_ALTERATION:
            text = f"An alteration must be at most {unit.format(MAX_ALTERATION, 1)} in either direction, "
            text += f"got {unit.format(amounts[name])} for {name}."
            raise OptionError(text, code="out_of_range", option="alter", value=quantity)
    return amounts


def build_pattern(garment: str, body: Body, style: Style, name: str, alterations: Mapping[str, float]) -> Pattern:
    """Draft `garment` for the wearer `name`. `body` must have all the block's measurements; `alterations` are in mm."""
    block = BLOCKS[garment]
    unit = UNITS[style.unit]
    validate_proportions(body, block.proportions, unit)
    draw = partial(block.draw, body, style)
    drawing = draw(alterations)
    for piece_name, piece in drawing.pieces.items():
        if not has_valid_outline(piece):
            text = f"The outline of the {piece_name} crosses itself or runs clockwise."
            raise DraftError(text, code="invalid_outline", hint=CHECK_INPUTS_HINT, piece=piece_name)
    intervals, warnings = (body.intervals, body.warnings) if isinstance(body, EstimatedBody) else ({}, ())
    measurements = {key: body[key] for key in body.measurements if key in block.measures or key not in body.estimated}
    intervals = {key: bounds for key, bounds in intervals.items() if key in measurements}
    # Each interval's relative half-width, as a multiple of the error that the garment tolerates.
    half_widths = {key: (high - low) / 2 / body[key] for key, (low, high) in intervals.items()}
    uncertainty = {key: width / block.leeway[key] for key, width in half_widths.items() if key in block.leeway}
    estimated_names = [key for key in body.estimated if key in measurements]
    return Pattern(
        garment=garment,
        name=name,
        unit=style.unit,
        pieces=add_seam_notches(drawing.pieces, drawing.joins),
        seams=[join.seam for join in drawing.joins],
        body=Body(measurements=measurements, estimated=estimated_names, sex=body.sex),
        intervals=intervals,
        measure_first=sorted((key for key in uncertainty if uncertainty[key] > 1), key=lambda key: -uncertainty[key]),
        options=style.model_dump(mode="json", exclude={"unit", "fabric"}, exclude_none=True),
        alterations=alterations,
        fabric=drawing.fabric,
        ease=drawing.ease,
        finished=drawing.finished,
        checks=drawing.checks,
        notions=drawing.notions,
        sewing=drawing.sewing,
        notes=[*warnings, *drawing.notes, *_find_alteration_warnings(draw, alterations, unit)],
    )


def _find_alteration_warnings(
    draw: Callable[[Mapping[str, float]], Drawing], alterations: Mapping[str, float], unit: Unit
) -> Iterator[Message]:
    """Draw each of `alterations` (mm) alone, and yield a warning if it has no effect or an unexpected one."""
    amounts = {name: amount for name, amount in alterations.items() if amount}
    if not amounts:
        return
    base_drawing = draw({})
    for name, amount in amounts.items():
        drawing = draw({name: amount})
        changes = {key: drawing.finished.get(key, value) - value for key, value in base_drawing.finished.items()}
        subject = f"The alteration {_format_change(name, amount, unit)}"
        if all(piece.edges == base_drawing.pieces[key].edges for key, piece in drawing.pieces.items()):
            yield Message(f"{subject} has no effect on this garment.", code="alteration_ignored", alteration=name)
        elif abs(changes.get(name, amount) - amount) > max(_RELATIVE_TOLERANCE * abs(amount), _ABSOLUTE_TOLERANCE):
            text = f"{subject} results in {_format_change(name, changes[name], unit)} on the finished garment."
            yield Message(text, code="alteration_inexact", alteration=name)
        elif affected_names := [key for key, change in changes.items() if _is_side_effect(change, amount)]:
            effects = ", ".join(_format_change(key, changes[key], unit) for key in affected_names)
            yield Message(f"{subject} also changes: {effects}.", code="alteration_side_effect", alteration=name)


def _is_side_effect(change: float, amount: float) -> bool:
    """Return whether a finished measurement's `change` is disproportionate to an alteration of `amount` (both mm).

    Twice `amount` is not: it is the left and right sides summed.
    """
    limit = _SIDE_EFFECT_RATIO * abs(amount) + _ABSOLUTE_TOLERANCE
    return abs(change) > limit and abs(change - 2 * amount) > _ABSOLUTE_TOLERANCE


def _format_change(name: str, amount: float, unit: Unit) -> str:
    """Return the location `name` and a signed `amount` (mm) in `unit`, as in "front rise +1.5 cm"."""
    return f"{name.replace('_', ' ')} {amount / unit.factor:+.1f} {unit.name}"
