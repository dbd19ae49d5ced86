"""Option models and their field types. Flags, forms and validation are derived from a spec's fields."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from sloper.core.body import Sex, find_sex
from sloper.core.errors import OptionError, quote
from sloper.core.measurements import get_measurement
from sloper.core.records import ByName, Record
from sloper.core.units import LengthUnit, parse_unit
from sloper.core.validation import make_option_error

Value = TypeVar("Value")


class Spec(Record):
    """A task's options. File paths are not options: they belong to the interface that calls the task."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Return the spec for those of `arguments` that are its fields. None means that one was not passed."""
        options = {name: arguments[name] for name in cls.model_fields if arguments.get(name) is not None}
        return cls.from_options(**options)

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        """Return the validated spec, or raise an `OptionError` for the first invalid option."""
        try:
            return cls(**options)
        except ValidationError as error:
            raise make_option_error(error, cls.model_fields) from None

    def get_options(self, spec_type: type["Spec"]) -> dict[str, Any]:
        """Return the options that were set explicitly and that are fields of `spec_type`."""
        return {name: getattr(self, name) for name in spec_type.model_fields if name in self.model_fields_set}


def get_literal_choices(annotation: Any) -> tuple[str, ...]:
    """Return the values of every `Literal` in `annotation`."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for argument in get_args(annotation) for choice in get_literal_choices(argument))


def make_choice_validator(choices: Collection[str]) -> Callable[[str], str]:
    """Return a validator that lower-cases a name and requires it to be in `choices`."""

    def validate_choice(name: str) -> str:
        """Return `name` in lower case, or raise an `OptionError` if that is not in `choices`."""
        if name.lower() not in choices:
            raise OptionError(f"{quote(name)} is not one of {', '.join(choices)}.", code="invalid_choice", value=name)
        return name.lower()

    return validate_choice


class OneOf(AfterValidator):
    """A `make_choice_validator` annotation that also lists the choices in the field's JSON schema."""

    def __init__(self, choices: Collection[str]) -> None:
        super().__init__(make_choice_validator(choices))
        object.__setattr__(self, "choices", choices)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        return handler(schema) | {"enum": list(vars(self)["choices"])}


def _wrap_string(value: Any) -> Any:
    """Return a string as a one-item list, and any other `value` unchanged."""
    return [value] if isinstance(value, str) else value


def split_commas(value: Any) -> Any:
    """Split a string, or a sequence of strings, at commas. Return any other `value` unchanged."""
    items = _wrap_string(value)
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [part.strip() for item in items for part in item.split(",") if part.strip()]


def _parse_pairs(value: Any) -> Any:
    """Parse "NAME=VALUE" strings into a dict. Return any other `value` unchanged."""
    items = _wrap_string(value)
    if not isinstance(items, list | tuple):
        return value
    pairs = {}
    # A comma starts a new pair only where a name and "=" follow, so "chest=96,5" is one pair.
    for pair in (pair for item in items for pair in re.split(r",(?=[^,=]*=)", str(item))):
        name, equals, pair_value = (token.strip() for token in pair.partition("="))
        if not (name and equals and pair_value):
            raise OptionError(f"{quote(pair)} must have the form NAME=VALUE.", code="invalid_syntax", value=pair)
        if name in pairs:
            raise OptionError(f"{quote(name)} is given twice.", code="duplicate_value", value=name)
        pairs[name] = pair_value
    return pairs


def _canonicalise_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the canonical measurement name for each alias in `names`. Reject a blank or repeated one."""
    canonical_names = tuple(get_measurement(name).name for name in names)
    name_counts = Counter(canonical_names)
    for raw_name, name in zip(names, canonical_names, strict=True):
        if not name:
            raise OptionError(f"{quote(raw_name)} is not a measurement.", code="unknown_measurement", value=raw_name)
        if name_counts[name] > 1:
            raise OptionError(f"{name} is given twice.", code="duplicate_value", measurement=name)
    return canonical_names


def _parse_measure_pairs(value: Any) -> Any:
    """Parse "NAME=VALUE" strings or a mapping into a dict keyed by canonical measurement name."""
    pairs = _parse_pairs(value)
    if not isinstance(pairs, Mapping):
        return pairs
    return dict(zip(_canonicalise_names(tuple(pairs)), pairs.values(), strict=True))


def _parse_measure_lists(value: Any) -> Any:
    """Parse "NAME=A,B,C" strings or a mapping into a dict of lists, keyed by canonical measurement name."""
    pairs = _parse_measure_pairs(value)
    return {name: split_commas(items) for name, items in pairs.items()} if isinstance(pairs, Mapping) else pairs


def _parse_fraction(value: Any) -> float:
    """Parse a number or a percentage, such as 0.9, "0,9" or "90%", into a float of any magnitude."""
    text = str(value).strip().replace(",", ".").replace("−", "-")
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        message = f"{quote(str(value))} must be a number or a percentage, such as 0.9 or 90%."
        raise OptionError(message, code="invalid_type", value=value) from None


def _parse_share(value: Any) -> float:
    """Parse a proportion, such as 0.9 or "90%", and require it to be from 0 to 1."""
    if not 0 <= (share := _parse_fraction(value)) <= 1:
        raise OptionError(f"{quote(str(value))} must be from 0 to 1, or 0% to 100%.", code="out_of_range", value=value)
    return share


def _stringify_number(value: Any) -> Any:
    """Return an int or a float as a string, and any other `value` unchanged."""
    return str(value) if isinstance(value, int | float) else value


StringList = Annotated[tuple[str, ...], BeforeValidator(_wrap_string)]
CommaList = Annotated[tuple[str, ...], BeforeValidator(split_commas)]
MeasureList = Annotated[CommaList, AfterValidator(_canonicalise_names)]
KeyValuePairs = Annotated[ByName[Value], BeforeValidator(_parse_pairs)]
Fraction = Annotated[float, BeforeValidator(_parse_fraction)]
Share = Annotated[float, BeforeValidator(_parse_share)]
Quantity = Annotated[str, BeforeValidator(_stringify_number, str | float)]  # "39 in", or a number in the spec's unit
MeasureQuantities = Annotated[ByName[Quantity], BeforeValidator(_parse_measure_pairs)]
MeasureQuantityLists = Annotated[ByName[tuple[Quantity, ...]], BeforeValidator(_parse_measure_lists)]
UnitOption = Annotated[LengthUnit, BeforeValidator(lambda word: parse_unit(str(word)).name)]
SexOption = Annotated[Sex, BeforeValidator(lambda word: find_sex(str(word)) or word)]
Seed = Annotated[int, Field(ge=0)]


class UnitSpec(Spec):
    """The options of a task that has a length unit."""

    unit: UnitOption = "cm"
    """The unit of the output, and of bare numbers."""
