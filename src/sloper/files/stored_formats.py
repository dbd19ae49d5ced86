"""Versioned JSON and TOML files, which every later release can read, and validation of their records."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from sloper.core.errors import InputError, OptionError, quote, to_printable
from sloper.core.messages import add_prefix
from sloper.core.records import Record
from sloper.core.units import UNITS, parse_quantity, to_base_units
from sloper.core.validation import describe_validation_error
from sloper.files.limits import NESTING, SETTINGS_SIZE, STORED_SIZE, check_nesting, make_nesting_error
from sloper.files.text import decode_text, read_bytes

_MAX_KEY_LENGTH = 100  # in a message

RecordT = TypeVar("RecordT", bound=Record)
Migration = Callable[[dict[str, Any]], dict[str, Any]]

_NUMBER_OR_POINT_LIST = re.compile(r"\[\n(?:[-+.,e\d\s]++|(?:\s*+\[\s*+[-+.e\d]++,\s*+[-+.e\d]++\s*+\],?)++\s*+)\]")
_TOML_KEY = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# tomllib takes quadratic time in the number of parts of a dotted key, so deep keys are rejected before parsing.
_DEEP_KEY = re.compile(rf"(?m)(?:^[ \t\[]*+|[{{,]){_TOML_KEY}(?:\.{_TOML_KEY}){{{NESTING.maximum + 1}}}")


@dataclass(frozen=True)
class StoredFormat(Generic[RecordT]):
    """The JSON format `name`, which stores a `model`. `migrations[i]` converts version i + 1 to version i + 2."""

    name: str
    model: type[RecordT]
    migrations: Sequence[Migration] = ()

    @property
    def version(self) -> int:
        """The current version, which `dump` writes."""
        return len(self.migrations) + 1

    def dump(self, record: RecordT) -> bytes:
        """Return `record` as indented JSON, with each list of numbers or points on one line."""
        fields = {"format": self.name, "version": self.version, **record.model_dump(mode="json")}
        text = json.dumps(fields, indent=2, ensure_ascii=False)
        text = _NUMBER_OR_POINT_LIST.sub(lambda match: "".join(match[0].split()).replace(",", ", "), text)
        return f"{text}\n".encode(errors="replace")

    def load(self, path: Path) -> RecordT:
        """Read, migrate and validate the file `path`."""
        fields = _read_json(path)
        if not isinstance(fields, dict) or fields.pop("format", None) != self.name:
            raise InputError(f"{path.name} is not a {self.name} file.", code="wrong_format", file=path.name)
        check_nesting(fields, path.name)
        for migrate in self.migrations[validate_version(fields.pop("version", None), self.version, path.name) - 1 :]:
            fields = migrate(fields)
        return validate_record(self.model, fields, path.name)


def _read_json(path: Path) -> Any:
    """Return the parsed JSON file `path`. Raise an `InputError` if it is invalid, too large or nested too deeply."""
    text = decode_text(read_bytes(path, STORED_SIZE), path.name)
    try:
        value = json.loads(text)
        if "\\u" in text:
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except RecursionError:
        raise make_nesting_error(path.name) from None
    except UnicodeEncodeError:
        problem = "a \\u escape is an unpaired surrogate"
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}, column {error.colno}: {error.msg}"
    except ValueError:
        problem = "a number has too many digits"
    raise make_file_error(path.name, f"this is not valid JSON ({problem}).", code="invalid_json")


def make_file_error(file: str, text: str, key: str = "", **fields: Any) -> InputError:
    """Return an error with `text` prefixed by `file` and the dotted `key`, either of which may be "".

    `fields` are keyword arguments of `InputError`.
    """
    location = {name: to_printable(value) for name, value in (("file", file), ("key", key[:_MAX_KEY_LENGTH])) if value}
    return InputError(add_prefix(", ".join(location.values()) + ": " if location else "", text), **location, **fields)


def validate_version(version: object, max_version: int, file: str) -> int:
    """Return `version` if it is an integer from 1 to `max_version`, or raise an `InputError`."""
    if type(version) is not int or version < 1:
        text = f"version must be a whole number such as {max_version}, got {quote(str(version))}."
        raise make_file_error(file, text, code="invalid_version")
    if version > max_version:
        text = f"the format version is {version}, but this release reads up to {max_version}."
        raise make_file_error(file, text, code="unsupported_version", hint="Upgrade Sloper.", value=version)
    return version


def validate_record(model: type[RecordT], fields: Mapping[str, Any], file: str, key_prefix: str = "") -> RecordT:
    """Return `fields` as a `model`, or raise an `InputError` that names `file` and `key_prefix` + the invalid key."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # An unknown key is reported first, because a misspelling also explains the missing key.
        details = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = to_printable(key_prefix + ".".join(map(str, details["loc"]))).removesuffix(".")[:_MAX_KEY_LENGTH]
    raise make_file_error(file, describe_validation_error(details, key, key=key))


def read_toml(path: Path, max_version: int) -> dict[str, Any]:
    """Return the file's keys except `version`, which defaults to 1 and must not exceed `max_version`."""
    text = decode_text(read_bytes(path, SETTINGS_SIZE), path.name)
    if _DEEP_KEY.search(text):
        raise make_nesting_error(path.name)
    try:
        fields = tomllib.loads(text)
    except RecursionError:
        raise make_nesting_error(path.name) from None
    except ValueError as error:
        hint = 'Write name = value, with any value but a number such as 1.5 in straight quotes, as in "1 1/2 in".'
        raise make_file_error(path.name, f"this is not valid TOML: {error}.", code="invalid_toml", hint=hint) from None
    check_nesting(fields, path.name)
    validate_version(fields.pop("version", 1), max_version, path.name)
    return fields


def parse_file_length(text: str, unit: str | None, file: str, key: str) -> float:
    """Return the length `text`, the value of `key` in `file`, in mm.

    A number with no unit is in the file's `unit`, so that its meaning does not depend on the command's.
    """
    if unit is None and (quantity := parse_quantity(text)) and quantity[0] and not quantity[1]:
        hint = 'Add one, or set unit to "cm", "in" or "mm" at the top level.'
        raise make_file_error(file, f"{text} has no unit.", key, code="missing_unit", hint=hint, value=text)
    try:
        return to_base_units(text, UNITS[unit or "mm"])
    except OptionError as error:
        raise make_file_error(file, error.message, key) from None
