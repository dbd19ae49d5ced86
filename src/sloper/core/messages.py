"""Messages as data, so that each interface formats option and file names its own way and nothing parses text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from string import Formatter
from typing import Any, Self, TypeVar, cast

_OPTION_PREFIX = "@"


@dataclass(frozen=True)
class Option:
    """A reference to an option, by its keyword name."""

    name: str

    def __str__(self) -> str:
        return f"`{self.name}`"


Part = str | Option | PathLike[str]
AnyText = TypeVar("AnyText", bound=str)


class Text(str):
    """A string that keeps its references to options and files. Its own value names options in backticks.

    `Text("Increase {@iterations} above {:,}.", count)` follows `str.format`, where `{@name}` is a reference to an
    option. An argument that is an `Option`, a path or another `Text` keeps its references, and so does `+`. An
    f-string discards them. The template must be a literal: pass users' text as an argument.
    """

    parts: tuple[Part, ...]

    def __new__(cls, template: str, /, *arguments: object) -> Self:
        return cls.from_parts(_expand_template(template, iter(arguments)))

    @classmethod
    def from_parts(cls, parts: Iterable[Part]) -> Self:
        """Concatenate strings, options and paths."""
        flat_parts = tuple(inner for part in parts for inner in get_parts(part))
        text = str.__new__(cls, _render_parts(flat_parts, str, fspath))
        text.parts = flat_parts
        return text

    def __add__(self, other: str) -> "Text":
        return Text.from_parts((self, other))

    def __radd__(self, other: str) -> "Text":
        return Text.from_parts((other, self))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, (self.parts,), vars(self)


class Message(Text):
    """A warning or an error: a string with a stable `code`, and `fields` that identify its subject.

    Args:
        text: What happened. A plain string is used verbatim; use a `Text` to refer to an option.
        code: The kind of message, in snake case.
        hint: The remedy, appended to `text`.
        **fields: Whichever of `option`, `value`, `file`, `row`, `column` and `measurement` apply, and any others.
    """

    code: str
    text: str
    hint: str
    fields: Mapping[str, Any]

    def __new__(cls, text: str, /, *, code: str, hint: str = "", **fields: Any) -> Self:
        message = cls.from_parts((text, " ", hint) if hint else (text,))
        message.__dict__.update(code=code, text=text, hint=hint, fields=fields)
        return message


def add_prefix(prefix: str, message: AnyText, **fields: Any) -> AnyText:
    """Return `message` preceded by `prefix`. A `Message` keeps its code and hint, and gains `fields`."""
    if not isinstance(message, Message):
        return cast(AnyText, Text.from_parts((prefix, message)))
    text = Text.from_parts((prefix, message.text))
    return cast(AnyText, Message(text, code=message.code, hint=message.hint, **{**message.fields, **fields}))


def join_text(separator: str, items: Iterable[Part]) -> Text:
    """Return `separator.join(items)` with the items' references kept."""
    return Text.from_parts([part for item in items for part in (separator, item)][1:])


def join_words(words: Sequence[str]) -> str:
    """Return a phrase such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def get_parts(text: Part) -> tuple[Part, ...]:
    """Return the strings, options and paths that make up `text`."""
    return text.parts if isinstance(text, Text) else (text,)


def render_text(
    text: str, format_option: Callable[[Option], str] = str, format_path: Callable[[Any], str] = fspath
) -> str:
    """Return `text` as a plain string, with its references formatted for one interface."""
    return _render_parts(get_parts(text), format_option, format_path)


def rename_options(message: Message, names: Mapping[str, str]) -> Message:
    """Return `message` with each option in `names` replaced, for a caller that exposes it under another name."""

    def rename_parts(text: str) -> str:
        """Return `text` with its option references renamed according to `names`."""
        return text and Text.from_parts(
            Option(names.get(part.name, part.name)) if isinstance(part, Option) else part for part in get_parts(text)
        )

    fields = {key: names.get(value, value) if key == "option" else value for key, value in message.fields.items()}
    return Message(rename_parts(message.text), code=message.code, hint=rename_parts(message.hint), **fields)


def _render_parts(
    parts: Iterable[Part], format_option: Callable[[Option], str], format_path: Callable[[Any], str]
) -> str:
    """Concatenate the strings, options and paths in `parts`, formatting the last two with the given functions."""
    return "".join(
        part if isinstance(part, str) else format_option(part) if isinstance(part, Option) else format_path(part)
        for part in parts
    )


def _expand_template(template: str, arguments: Iterator[object]) -> Iterator[Part]:
    """Yield the parts of a `Text` template, consuming one of `arguments` for each unnamed field."""
    for literal, field, format_spec, _ in Formatter().parse(template):
        yield literal
        if field:
            yield Option(field.removeprefix(_OPTION_PREFIX))
        elif field is not None:
            argument = next(arguments)
            yield argument if isinstance(argument, Text | Option | PathLike) else format(argument, format_spec or "")
