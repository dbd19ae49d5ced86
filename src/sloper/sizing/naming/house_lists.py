"""House lists: a user's own names, such as 6, 8 and 10, for the levels of the first key measurement."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from sloper.core.errors import OptionError, format_names, quote
from sloper.core.messages import Text
from sloper.core.size_naming import SizeNaming, normalise_size_name
from sloper.sizing.naming.formatting import SizeValues
from sloper.sizing.naming.sequences import list_next_names, recognise_sequence
from sloper.sizing.problem import SizingProblem

HOUSE_SCHEME = "house"
_MAX_NAME_LENGTH = 40  # characters
_VALUE_TOLERANCE = 0.01  # mm
_ELLIPSIS = re.compile(r"\.{2,}|…")
_MAX_CONTINUED_COUNT = 150  # as many as a chart can have sizes


def expand_ellipsis(names: Sequence[str]) -> tuple[str, ...]:
    """Return `names`, with a trailing "..." replaced by the next names of their sequence.

    Raise an `OptionError` if an ellipsis is anywhere else, or does not follow a sequence.
    """
    if not any(map(_ELLIPSIS.search, names)):
        return tuple(names)
    last_name = re.sub(rf"\s*(?:{_ELLIPSIS.pattern})$", "", names[-1])
    listed_names = (*names[:-1], last_name) if last_name else tuple(names[:-1])
    _validate_order(listed_names)
    next_names = list_next_names(listed_names, _MAX_CONTINUED_COUNT)
    if not next_names or any(map(_ELLIPSIS.search, listed_names)):
        text = Text('{@names} can have "..." only at its end, after at least two numbers or letter sizes, got ')
        hint = "Write 6,8,10... or S,M,L..., or list every name."
        raise OptionError(text + f"{quote(','.join(names))}.", code="invalid_size_name", value=tuple(names), hint=hint)
    return (*listed_names, *next_names)


def validate_house_names(names: Sequence[str]) -> None:
    """Raise an `OptionError` unless `names` are short, printable, distinct in a stock table, and ascending."""
    first_names: dict[str, str] = {}
    for name in names:
        key = normalise_size_name(name)
        if not key or not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
            text = Text("{@names} must each be 1 to {} printable characters, got {}.", _MAX_NAME_LENGTH, quote(name))
            raise OptionError(text, code="invalid_size_name", value=name)
        if key in first_names:
            text = Text("{@names} must differ in more than case and spacing, but {} repeats ", quote(name))
            hint = "Give each size its own name."
            raise OptionError(text + f"{quote(first_names[key])}.", code="duplicate_value", value=name, hint=hint)
        first_names[key] = name
    _validate_order(names)


def _validate_order(names: Sequence[str]) -> None:
    """Raise an `OptionError` if any of `names` is a smaller number or letter size than the one before it."""
    for previous, name in pairwise(names):
        sequence = recognise_sequence((previous, name))
        if sequence and (sequence.parse_rank(name) or 0) < (sequence.parse_rank(previous) or 0):
            text = Text("{@names} must be in ascending order, but {} follows {}.", quote(name), quote(previous))
            hint = "The first name goes to the smallest size, so list them from smallest to largest."
            raise OptionError(text, code="values_out_of_order", value=name, hint=hint)


def require_name_count(names: Sequence[str], required_count: int, subject: str, hint: str) -> None:
    """Raise an `OptionError` if there are fewer `names` than `required_count`, which is a number of `subject`."""
    if len(names) < required_count:
        text = Text("{@names} has {} ({}), but needs one for each of ", len(names), format_names(names))
        text += Text("{} {}.", required_count, subject)
        raise OptionError(text, code="too_few_names", value=len(names), required_count=required_count, hint=hint)


def find_house_key(problem: SizingProblem) -> str | None:
    """Return the key that a house list names, or None if the search chooses it."""
    return next(iter(problem.keys or problem.values), None)


def validate_name_count(names: Sequence[str], problem: SizingProblem, has_grid: bool, size_count: int | None) -> None:
    """Raise an `OptionError` if it is certain before the search that `names` are too few."""
    key = find_house_key(problem)
    if key and key in problem.values:
        hint = Text("Add names, or remove some {@values}.")
        require_name_count(names, len(problem.values[key]), f"values of {key}", hint)
    elif size_count and (not has_grid or problem.single_run or len(problem.keys or problem.optimised_measures) == 1):
        require_name_count(names, size_count, "sizes", Text("Add names, or set {@sizes} to {}.", len(names)))


def name_graded_sizes(
    names: Sequence[str], keys: Sequence[str], sizes: Sequence[SizeValues], problem: SizingProblem
) -> tuple[list[str], SizeNaming]:
    """Pair `names` by index with the first key's exact values, or else with its levels. Other keys follow by value."""
    key = find_house_key(problem) or keys[0]
    levels = problem.values.get(key) or sorted({round(size.body[key], 6) for size in sizes})
    hint = Text("Add names, reduce {@sizes}, or give one value of {} for each name in {@values}.", key)
    require_name_count(names, len(levels), f"levels of {key} in the best chart", hint)
    naming = SizeNaming(
        scheme=HOUSE_SCHEME,
        coded_measures=(key,),
        appended_measures=tuple(name for name in keys if name != key),
        house_names=dict(zip(names, levels, strict=False)),
    )
    return [str(format_house_name(size, naming)) for size in sizes], naming


def name_ungraded_sizes(names: Sequence[str], sizes: Sequence[SizeValues]) -> tuple[list[str], SizeNaming]:
    """Give one of `names` to each of `sizes`, in order."""
    require_name_count(names, len(sizes), "sizes", Text("Add names, or set {@sizes} to {}.", len(names)))
    return list(names[: len(sizes)]), SizeNaming(scheme=HOUSE_SCHEME)


def format_house_name(size: SizeValues, naming: SizeNaming) -> str | None:
    """Return the name of `size` under a stored house list, or None if the list has none for its level."""
    name = find_house_name(naming.house_names, size.body[naming.coded_measures[0]])
    return size.append_values(name, naming.appended_measures) if name else None


def find_house_name(house_names: Mapping[str, float], value: float) -> str | None:
    """Return the first of `house_names` that is paired with `value`, or None."""
    return next((name for name, level in house_names.items() if abs(level - value) < _VALUE_TOLERANCE), None)
