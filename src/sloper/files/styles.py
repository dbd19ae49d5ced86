"""TOML files for a house style and for customers' alterations."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from sloper.blocks.catalogue import BLOCKS
from sloper.core.errors import OptionError, format_names, quote
from sloper.core.fabric import FABRICS, Fabric
from sloper.core.messages import render_text
from sloper.core.records import Record
from sloper.core.spec import Quantity, UnitOption
from sloper.core.units import UNITS, to_base_units
from sloper.drafting.block import Style
from sloper.files.fabric_toml import dump_fabric, parse_fabric
from sloper.files.stored_formats import make_file_error, parse_file_length, read_toml, validate_record

STYLE_VERSION = ALTERATIONS_VERSION = 1


class _UnitSetting(Record):
    """The unit of a file's numbers that state none."""

    unit: UnitOption | None = None


class _AlterationsFile(_UnitSetting):
    """The keys of an alterations file."""

    everyone: dict[str, Quantity] = {}
    people: dict[str, dict[str, Quantity]] = {}


@dataclass(frozen=True)
class Alterations:
    """Alteration amounts, as text with units: defaults for `everyone`, and overrides for `people` by id or name."""

    everyone: Mapping[str, str]
    people: Mapping[str, Mapping[str, str]]

    def get_amounts(self, *identifiers: str) -> dict[str, str]:
        """Return the default amounts, overridden by those of the first of `identifiers` that is in `people`."""
        return {**self.everyone, **next((self.people[key] for key in identifiers if key in self.people), {})}


def read_alterations(path: str | PathLike[str]) -> Alterations:
    """Read customers' alterations from the TOML file `path`."""
    file = Path(path).name
    settings = validate_record(_AlterationsFile, read_toml(Path(path), ALTERATIONS_VERSION), file)

    def convert_to_mm(table: Mapping[str, str], name: str) -> dict[str, str]:
        """Return the lengths in the TOML `table` as text such as "15.0 mm". `name` is its dotted key, for errors."""
        lengths = {key: parse_file_length(text, settings.unit, file, f"{name}.{key}") for key, text in table.items()}
        return {key: f"{length} mm" for key, length in lengths.items()}

    people = {person: convert_to_mm(amounts, f"people.{person}") for person, amounts in settings.people.items()}
    return Alterations(convert_to_mm(settings.everyone, "everyone"), people)


def read_style(path: str | PathLike[str], garment: str | None = None) -> dict[str, Any]:
    """Read a house style, and return options for `draft` in which every length states its unit.

    Args:
        path: A TOML file.
        garment: The garment that the style must be for. It is required if the file names none.
    """
    file = Path(path).name
    options = read_toml(Path(path), STYLE_VERSION)
    file_garment = str(options.pop("garment", garment or "")).lower()
    if file_garment not in BLOCKS:
        text = f"garment must be one of {format_names(BLOCKS)}, got {quote(file_garment)}."
        raise make_file_error(file, text, code="invalid_choice", hint='Add a line such as garment = "leggings".')
    if garment not in (None, file_garment):
        raise make_file_error(file, f"this is a style for {file_garment}, not for {garment}.", code="wrong_garment")
    style_type = BLOCKS[file_garment].style
    unit = validate_record(_UnitSetting, {"unit": options.pop("unit", None)}, file).unit
    for key in options.keys() & _get_length_fields(style_type):
        options[key] = f"{parse_file_length(str(options[key]), unit, file, key):.10g} mm"
    if isinstance(options.get("fabric"), dict):
        options["fabric"] = parse_fabric(options["fabric"], file, "house fabric", "fabric.")
    try:
        style_type.from_options(**options)
    except OptionError as error:  # these options are keys of the file, so no interface may show them as its own
        text = render_text(error.message, lambda option: option.name)
        raise make_file_error(file, text, code=error.code, value=error.value) from None
    return options


def render_style_toml(garment: str, style: Style) -> bytes:
    """Return `style` as TOML. Every option is written, so that a change to Sloper's defaults cannot alter it."""
    options = {name: value for name, value in style if value is not None}
    if "fabric" in type(style).model_fields and "stretch" not in options and hasattr(style, "resolved_fabric"):
        options["fabric"] = style.resolved_fabric
    for name in options.keys() & _get_length_fields(type(style)):
        options[name] = round(to_base_units(options[name], UNITS[style.unit]) / UNITS[style.unit].factor, 6)
    if isinstance(fabric := options.get("fabric"), Fabric):
        options["fabric"] = next((name for name, preset in FABRICS.items() if preset == fabric), dump_fabric(fabric))
    fields = {"version": STYLE_VERSION, "garment": garment, **options}
    return "".join(f"{name} = {_format_toml_value(value)}\n" for name, value in fields.items()).encode()


def _get_length_fields(style_type: type[Style]) -> set[str]:
    """Return the names of the style options that are lengths. They are the `str` fields, as they may state a unit."""
    return {name for name, field in style_type.model_fields.items() if field.annotation is str}


def _format_toml_value(value: object) -> str:
    """Return a string, number, boolean or dict as a TOML value. A dict becomes an inline table."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_format_toml_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")  # JSON allows a raw DEL, but TOML does not
