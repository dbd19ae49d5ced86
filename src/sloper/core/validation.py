"""Converting pydantic's validation errors to messages, for options, requests and stored files alike."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from sloper.core.errors import OptionError, SloperError, quote, suggest_name
from sloper.core.messages import Message, Option, Text, add_prefix

# The code and the constraint for each of pydantic's error types. Placeholders are keys of the error's context.
_CONSTRAINTS = {
    "greater_than": ("out_of_range", "must be greater than {gt:,}"),
    "greater_than_equal": ("out_of_range", "must be at least {ge:,}"),
    "less_than": ("out_of_range", "must be less than {lt:,}"),
    "less_than_equal": ("out_of_range", "must be at most {le:,}"),
    "too_short": ("invalid_length", "must contain {min_length:,} or more items"),
    "too_long": ("invalid_length", "must contain at most {max_length:,} items"),
    "string_too_short": ("invalid_length", "must contain {min_length:,} or more characters"),
    "string_too_long": ("invalid_length", "must contain at most {max_length:,} characters"),
    "literal_error": ("invalid_choice", "must be {expected}"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), ("invalid_type", "must be a whole number")),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), ("invalid_type", "must be a number")),
    **dict.fromkeys(("bool_type", "bool_parsing"), ("invalid_type", "must be true or false")),
    **dict.fromkeys(("tuple_type", "list_type"), ("invalid_type", "must be a list")),
    "string_unicode": ("invalid_type", "must be valid UTF-8 text"),
    "string_type": ("invalid_type", "must be text"),
}


def describe_validation_error(details: Mapping[str, Any], subject: str, **fields: Any) -> Message:
    """Return the message for one item of `ValidationError.errors()`.

    Args:
        details: The item.
        subject: How the message names the invalid value, or "" if the error is about the whole model.
        **fields: The message's fields.
    """
    error_type = details["type"]
    context = details.get("ctx", {})
    if error_type == "missing":
        return Message(subject + " is required.", code="missing_option", **fields)
    if error_type == "extra_forbidden":
        return Message(subject + " is not a known option.", code="unknown_option", **fields)
    if error_type not in _CONSTRAINTS:
        cause = context.get("error") if error_type == "value_error" else details["msg"]
        if not isinstance(cause, SloperError):
            cause = OptionError(f"{cause}".removesuffix(".") + ".", code="invalid_value")
        return add_prefix(subject and subject + ": ", cause.message, **fields)
    code, constraint = _CONSTRAINTS[error_type]
    # pydantic converts the bounds of a float field to floats, which would print as "0.0".
    context = {key: int(bound) if type(bound) is float and bound % 1 == 0 else bound for key, bound in context.items()}
    value = context.get("actual_length", details["input"])
    value_text = f"{value:,}" if "actual_length" in context and value is not None else quote(str(value))
    return Message(subject + f" {constraint.format_map(context)}, got {value_text}.", code=code, value=value, **fields)


def make_option_error(error: ValidationError, option_names: Iterable[str]) -> OptionError:
    """Return the error for the first invalid option of a spec that has these `option_names`."""
    details = error.errors()[0]
    if not details["loc"]:
        return OptionError(describe_validation_error(details, ""))
    name = str(details["loc"][0])
    if details["type"] == "extra_forbidden":
        text = f"Unknown option {quote(name)}.{suggest_name(name, option_names)}"
        return OptionError(text, code="unknown_option", option=name)
    return OptionError(describe_validation_error(details, Text("{}", Option(name)), option=name))
