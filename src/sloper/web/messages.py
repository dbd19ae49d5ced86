"""Formatting messages for the API: options are named in backticks, and files by their base name only."""

from collections.abc import Mapping
from typing import Any

from sloper.core.errors import quote
from sloper.core.messages import Message, Option, Text, get_parts, render_text
from sloper.core.spec import Spec

_MAX_OPTION_LENGTH = 100  # an option's name can come from the request


class OptionReference(Spec):
    """A reference to an option within a message."""

    option: str


class MessageDetails(Spec):
    """A message as data."""

    message: str
    """What happened, and what to do. Options are named in backticks."""

    code: str | None = None
    """The kind of message. Unlike the wording, it is stable."""

    option: str | None = None
    file: str | None = None

    row: int | None = None
    """The row of a file, as a spreadsheet numbers it."""

    column: str | None = None
    measurement: str | None = None

    measurements: list[str] = []
    """For a message about several measurements."""

    key: str | None = None
    """The invalid key of a settings file or object, such as "measures.neck_girth"."""

    location: str | None = None
    """The first of `text_parts`, if it only names the file and column, and perhaps the row."""

    text_parts: list[str | OptionReference] = []
    """What happened, for a client that labels options its own way."""

    hint_parts: list[str | OptionReference] = []
    """What to do, in the same form."""


def format_message(text: str) -> str:
    """Return `text` as a plain string that UTF-8 can encode, with no server path."""
    plain_text = render_text(text, lambda option: f"`{option.name[:_MAX_OPTION_LENGTH]}`", lambda path: path.name)
    return plain_text.encode(errors="replace").decode()


def describe_message(text: str) -> MessageDetails:
    """Return the message `text` as data: its plain wording and, if it is a `Message`, its code and fields."""
    if not isinstance(text, Message):
        return MessageDetails(message=format_message(text), text_parts=_split_at_options(text))
    fields = {name: text.fields.get(name) for name in ("option", "file", "column", "measurement", "key")}
    return MessageDetails(
        message=format_message(text),
        code=text.code,
        row=text.fields.get("row"),
        measurements=list(map(format_message, text.fields.get("measurements", ()))),
        location=_find_location(text),
        text_parts=_split_at_options(text.text),
        hint_parts=_split_at_options(text.hint),
        **{name: format_message(str(value))[:_MAX_OPTION_LENGTH] for name, value in fields.items() if value},
    )


def format_messages(value: Any, details: dict[str, MessageDetails]) -> Any:
    """Return JSON-like `value` with each `Text` (a message that can name options) replaced by a plain string.

    Each message's code and fields are added to `details`, keyed by that string.
    """
    if isinstance(value, Text):
        message_details = describe_message(value)
        details[message_details.message] = message_details
        return message_details.message
    if isinstance(value, Mapping):
        return {key: format_messages(item, details) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [format_messages(item, details) for item in value]
    return format_message(value) if isinstance(value, str) else value


def _find_location(message: Message) -> str | None:
    """Return the prefix of `message` that repeats its `file`, `row` and `column` fields, or None if it has none."""
    file, row, column = (message.fields.get(name) for name in ("file", "row", "column"))
    if not file or column is None:
        return None
    location = f"{file}{f', row {row}' if row else ''}, column {quote(str(column))}: "
    return format_message(location) if get_parts(message.text)[0] == location else None


def _split_at_options(text: str) -> list[str | OptionReference]:
    """Return the message `text` as a list of plain strings, with an `OptionReference` wherever it names an option.

    A client can then replace each reference with the label of its own form control.
    """
    return [
        OptionReference(option=format_message(part.name)[:_MAX_OPTION_LENGTH])
        if isinstance(part, Option)
        else format_message(Text.from_parts([part]))
        for part in get_parts(text)
        if part
    ]
