"""Validation of the options that fix parts of a chart's grid: `keys`, `steps`, `base`, `values` and `single_run`."""

from collections.abc import Iterator
from itertools import pairwise

from sloper.core.errors import OptionError, format_names, quote
from sloper.core.measurements import get_measurement
from sloper.core.messages import Option, Text
from sloper.core.units import Unit
from sloper.sizing.graded.lattice import MAX_AXES
from sloper.sizing.problem import SizingProblem

_MIN_RESOLUTION = 1  # mm
_MAX_RESOLUTION = 100  # mm
_MAX_VALUE_COUNT = 50


def validate_grid(problem: SizingProblem, unit: Unit) -> None:
    """Raise an `OptionError` unless some grid satisfies `problem`. Messages show lengths in `unit`."""
    _validate_axes(problem)
    if not _MIN_RESOLUTION <= problem.resolution <= _MAX_RESOLUTION:
        lengths = map(unit.format, (_MIN_RESOLUTION, _MAX_RESOLUTION, problem.resolution))
        raise OptionError(Text("{@round_to} must be from {} to {}, got {}.", *lengths), code="out_of_range")
    for option, name, value in _iter_lengths(problem):
        _validate_length(option, name, value, problem.resolution, unit)
    for name, values in problem.values.items():
        _validate_values(name, values, problem, unit)


def _validate_axes(problem: SizingProblem) -> None:
    """Check that the options name optimised measurements, and agree on the grid's axes."""
    for option in ("keys", "steps", "base", "values"):
        for name in getattr(problem, option):
            if name not in problem.optimised_measures:
                text = Text(
                    "{}: {} is not one of {}.", Option(option), quote(name), ", ".join(problem.optimised_measures)
                )
                raise OptionError(text, code="invalid_choice", measurement=name)
    key_names: dict[str, None] = {}
    for option in ("keys", "steps", "values"):
        for name in getattr(problem, option):
            if problem.keys and name not in problem.keys:
                text = Text("{}: {} is not one of {@keys}, and only a key can be fixed.", Option(option), name)
                raise OptionError(text, code="conflicting_options", measurement=name)
        key_names |= dict.fromkeys(getattr(problem, option))
        if problem.single_run and len(key_names) > 1:
            text = Text("{}: a {@single_run} has one key, got {}.", Option(option), format_names(key_names))
            raise OptionError(text, code="conflicting_options")
        if len(key_names) > MAX_AXES:
            text = Text("{}: a chart has at most {} keys, got {}.", Option(option), MAX_AXES, format_names(key_names))
            raise OptionError(text, code="limit_exceeded", value=len(key_names))


def _iter_lengths(problem: SizingProblem) -> Iterator[tuple[str, str, float]]:
    """Yield the option, the measurement and the value in mm of every fixed length."""
    for option in ("steps", "base"):
        yield from ((option, name, value) for name, value in getattr(problem, option).items())
    yield from (("values", name, value) for name, values in problem.values.items() for value in values)


def _validate_length(option: str, name: str, value: float, resolution: float, unit: Unit) -> None:
    """Check that `value`, which `option` gives measurement `name`, is in range and a multiple of `resolution`."""
    measurement = get_measurement(name)
    if option == "steps" and not resolution / 1000 < value < measurement.maximum / 2:
        lengths = map(unit.format, (measurement.maximum / 2, value))
        text = Text("{@steps}: {} must be above 0 and below {}, got {}.", name, *lengths)
        raise OptionError(text, code="out_of_range", measurement=name)
    if option != "steps" and not measurement.minimum <= value <= measurement.maximum:
        text = Text("{}: {}", Option(option), measurement.format_range_error(value, unit))
        raise OptionError(text, code="out_of_range", measurement=name)
    if abs(value / resolution - round(value / resolution)) > 1e-6:
        lengths = map(unit.format, (resolution, value))
        text = Text("{}: {} must be a multiple of {}, got {}.", Option(option), name, *lengths)
        hint = Text("Round it, or change {@round_to} or {@unit}.")
        raise OptionError(text, code="not_a_multiple", hint=hint, measurement=name)


def _validate_values(name: str, values: tuple[float, ...], problem: SizingProblem, unit: Unit) -> None:
    """Check the number and order of the exact `values` of the key `name`, and that no other option contradicts them."""
    if not 2 <= len(values) <= _MAX_VALUE_COUNT:
        text = Text("{@values}: {} must have 2 to {} values, got {}.", name, _MAX_VALUE_COUNT, len(values))
        raise OptionError(text, code="invalid_length", measurement=name, hint="Separate the values with commas.")
    for previous, value in pairwise(values):
        if value <= previous:
            lengths = map(unit.format, (value, previous))
            text = Text("{@values}: {} must be in ascending order, but {} follows {}.", name, *lengths)
            raise OptionError(text, code="values_out_of_order", measurement=name)
    if name in problem.steps:
        text = Text("{@values} and {@steps} cannot both be set for {}.", name)
        raise OptionError(text, code="conflicting_options", measurement=name)
    if name in problem.base and min(abs(problem.base[name] - value) for value in values) > problem.resolution / 2:
        text = Text("{@base}: {} must be one of its {@values}, got {}.", name, unit.format(problem.base[name]))
        raise OptionError(text, code="conflicting_options", measurement=name)
