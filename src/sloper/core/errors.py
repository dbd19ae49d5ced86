"""The errors that input can cause, and helpers that format users' text for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from types import UnionType
from typing import Any, ClassVar, Self

from sloper.core.messages import Message, Option, add_prefix, get_parts


def _make_field_property(name: str) -> Any:
    """Return a read-only property for the field `name` of an error's message, or None if it is absent."""
    return property(lambda error: error.message.fields.get(name), doc=f"The {name} concerned, or None.")


class SloperError(Exception):
    """The base class of every error that input can cause.

    The arguments are those of `Message`. If `text` is a `Message`, its code, hint and fields are the defaults.
    """

    default_code: ClassVar[str] = "error"

    option = _make_field_property("option")
    value = _make_field_property("value")
    file = _make_field_property("file")
    row = _make_field_property("row")
    column = _make_field_property("column")
    measurement = _make_field_property("measurement")

    def __init__(self, text: str, /, *, code: str = "", hint: str = "", **fields: Any) -> None:
        cause = text if isinstance(text, Message) else Message(text, code=self.default_code)
        fields = {**cause.fields, **fields}
        self.message = Message(cause.text, code=code or cause.code, hint=hint or cause.hint, **fields)
        super().__init__(self.message)

    @property
    def code(self) -> str:
        """The kind of error, in snake case. Unlike the wording, it is stable."""
        return self.message.code


class OptionError(SloperError, ValueError):
    """An option is unknown, out of range or in conflict. `option` defaults to the first one that `text` refers to."""

    default_code = "invalid_value"

    def __init__(self, text: str, /, **fields: Any) -> None:
        options = [part.name for part in get_parts(getattr(text, "text", text)) if isinstance(part, Option)]
        inherited_fields = getattr(text, "fields", {})
        super().__init__(text, **{"option": options[0], **inherited_fields, **fields} if options else fields)


class InputError(SloperError):
    """A file or table is invalid."""

    default_code = "invalid_input"


class ColumnError(InputError):
    """A column is missing, duplicated or of unknown unit."""

    default_code = "invalid_column"


class CellError(InputError):
    """One cell has an invalid value."""

    default_code = "invalid_cell"

    @classmethod
    def from_location(cls, file: str, row: int, column: str, message: str) -> Self:
        """Return an error with `message` prefixed by the cell's location."""
        location = f"{file}, row {row}, column {quote(column)}: "
        return cls(add_prefix(location, message), file=file, row=row, column=column)


class TooFewPeopleError(InputError):
    """The survey is too small for the request."""

    default_code = "too_few_people"


class DesignError(SloperError):
    """No chart meets all the requirements."""

    default_code = "infeasible_design"


class DraftError(SloperError):
    """No valid pattern exists for this body with these options."""

    default_code = "draft_failed"


class WorkerError(SloperError):
    """The workers of a batch are unreachable or have stopped."""

    default_code = "worker_failed"


class OutputError(SloperError):
    """A result could not be written."""

    default_code = "write_failed"


def check_type(value: object, expected_type: type | UnionType, description: str) -> None:
    """Raise an `OptionError` unless `value` is an `expected_type`, which the message calls `description`."""
    if not isinstance(value, expected_type):
        raise OptionError(f"Expected {description}, got {type(value).__name__}.", code="invalid_type")


def to_printable(text: str) -> str:
    """Return `text` with each control character replaced by a space."""
    return "".join(character if character.isprintable() else " " for character in text)


def quote(text: str, max_length: int = 60) -> str:
    """Return a user's text in double quotes, truncated to `max_length` and safe to print in a terminal."""
    printable_text = to_printable(text[:max_length])
    return f'"{printable_text}…"' if len(text) > max_length else f'"{printable_text}"'


def format_names(names: Iterable[str], max_count: int = 12) -> str:
    """Return the first `max_count` names, quoted and comma-separated, and the number omitted."""
    names = list(names)
    overflow_suffix = f" and {len(names) - max_count} more" if len(names) > max_count else ""
    return ", ".join(map(quote, names[:max_count])) + overflow_suffix


def suggest_name(name: str, choices: Iterable[str]) -> str:
    """Return ' Did you mean "choice"?' for the choice most similar to `name`, or "" if none is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return f" Did you mean {quote(by_lower_case[matches[0]])}?" if matches else ""
