"""Drafting a garment for one body."""

from collections.abc import Mapping, Sequence
from typing import Any

from sloper.blocks.assembly import build_pattern, get_block, parse_alterations
from sloper.core.body import Body
from sloper.core.errors import check_type
from sloper.core.pattern import Pattern
from sloper.core.spec import KeyValuePairs, Quantity, Spec
from sloper.core.units import UNITS
from sloper.estimation.estimator import Estimator
from sloper.estimation.results import EstimatedBody
from sloper.tasks.estimate.run import estimate_body

Quantities = Mapping[str, str | float] | Sequence[str]  # a mapping, or "NAME=VALUE" strings


class WearerSpec(Spec):
    """The options of `draft` that belong to the wearer, not to the style."""

    name: str = ""
    alter: KeyValuePairs[Quantity] = {}


def draft(
    garment: str,
    body: Body,
    *,
    model: Estimator | None = None,
    name: str | None = None,
    alter: Quantities | None = None,
    **style: Any,
) -> Pattern:
    """Draft a pattern for one body, estimating any measurements that it lacks.

    Args:
        garment: A registered garment, such as "shirt" or "leggings".
        body: The wearer's measurements.
        model: The estimator for missing measurements. By default, the built-in one.
        name: The wearer's name, to print on each piece.
        alter: Amounts to let the pattern out by, or to take it in by if negative, such as "calf=1,back_rise=2".
        **style: The garment's style options, such as the fields of `LeggingsStyle`. They include `unit`.
    """
    wearer = WearerSpec.from_arguments(locals())
    block = get_block(garment)
    style_spec = block.style.from_options(**style)
    check_type(body, Body, "a Body, from estimate_body or read_body")
    lacks_intervals = body.estimated and not isinstance(body, EstimatedBody)
    if lacks_intervals or not body.measurements.keys() >= set(block.measures):
        body = estimate_body(body, model=model, measures=block.measures, unit=style_spec.unit)
    alterations = parse_alterations(wearer.alter, block, UNITS[style_spec.unit])
    return build_pattern(garment.lower(), body, style_spec, wearer.name, alterations)
