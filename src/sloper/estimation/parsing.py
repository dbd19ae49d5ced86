"""Parsing one person's measurements from user input."""

from collections.abc import Collection, Mapping
from typing import Any

from sloper.core.errors import OptionError, quote, suggest_name
from sloper.core.measurements import MEASUREMENTS, NON_ESTIMABLE_MEASURES, get_measurement
from sloper.core.messages import Message, Option, Text, add_prefix
from sloper.core.units import get_display_unit, parse_quantity, to_base_units
from sloper.estimation.estimator import Estimator

_ALWAYS_ACCEPTED = ("age", *NON_ESTIMABLE_MEASURES)


def parse_measurements(
    raw_values: Mapping[str, Any], model: Estimator, length_unit: str, options: Collection[str], extra: Collection[str]
) -> dict[str, float]:
    """Return the values in mm, kg and years, by canonical name.

    Args:
        raw_values: Numbers or text, by any alias of the measurement. None is skipped.
        model: The estimator, whose measurements are accepted.
        length_unit: The unit of unitless lengths.
        options: The caller's option names, to suggest for a misspelt name.
        extra: Further measurements to accept.
    """
    values: dict[str, float] = {}
    model_names = model.names
    for alias, raw_value in raw_values.items():
        if raw_value is None:
            continue
        measurement = get_measurement(alias)
        name = measurement.name
        try:
            if not (name in model_names or name in extra or name in _ALWAYS_ACCEPTED):
                raise OptionError(describe_unknown_measurement(model, name, [*extra, *options]))
            if name in values:
                raise OptionError(f"{name} is given twice.", code="duplicate_value")
            unit = get_display_unit(measurement.kind, length_unit)
            values[name] = value = to_base_units(raw_value, unit)
            if measurement.kind == "mass" and length_unit == "in" and not _has_unit(raw_value):
                text = f"{raw_value} could be in lb or kg, since lengths are in inches."
                hint = f'State the unit, as in "{raw_value} lb".'
                raise OptionError(text, code="ambiguous_unit", hint=hint)
            if not measurement.minimum <= value <= measurement.maximum:
                raise OptionError(measurement.format_range_error(value, unit), code="out_of_range", value=raw_value)
        except OptionError as error:
            message = add_prefix(Text("{}: ", Option(alias)), error.message)
            raise OptionError(message, option=alias, measurement=name) from None
    return values


def describe_unknown_measurement(model: Estimator, name: str, other_names: Collection[str] = ()) -> Message:
    """Return the error message for a `name` that `model` lacks. A suggestion may also be one of `other_names`."""
    if name not in MEASUREMENTS:
        hint = suggest_name(name, [*model.names, *other_names]).strip()
    elif model.names == model.trained_names:
        hint = f"It was trained on {', '.join(model.trained_names)}."
    else:
        hint = "Train a model on a survey that has it."
    return Message(f"the model has no measurement {quote(name)}.", code="unknown_measurement", hint=hint, value=name)


def _has_unit(raw_value: object) -> bool:
    """Return whether `raw_value` is a quantity with an explicit unit, such as "150 lb"."""
    quantity = parse_quantity(str(raw_value))
    return quantity is not None and quantity[1] is not None
