"""fabric.toml: the stretch of a swatch under a stated load."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sloper.core.errors import quote
from sloper.core.fabric import DEFAULT_LOAD_G, DEFAULT_STRIP_WIDTH, FABRICS, WIDTH_RANGE, Fabric, compute_stiffness
from sloper.core.records import Record
from sloper.core.spec import Fraction, Quantity, UnitOption
from sloper.core.units import UNITS, parse_quantity
from sloper.files.stored_formats import make_file_error, parse_file_length, read_toml, validate_record

VERSION = 1


class SwatchTest(Record):
    """A fabric's stretch under the test load, its maximum strain and its shrinkage, in one direction."""

    stretch: Annotated[Fraction, Field(ge=0.0005, le=10)]
    most_strain: Annotated[Fraction, Field(gt=0, le=5)]
    shrinkage: Annotated[Fraction, Field(ge=0, le=0.3)] = 0


class FabricFile(Record):
    """A fabric's swatch tests round and along the body, with `load_g` grams on a strip `strip` wide."""

    name: str | None = None
    unit: UnitOption | None = None
    width: Quantity = "150 cm"
    load_g: float = Field(gt=0, le=1e5)
    strip: Quantity
    round: SwatchTest
    along: SwatchTest


def read_fabric(path: str | PathLike[str]) -> Fabric:
    """Read a fabric's stretch and shrinkage from the TOML file `path`."""
    return parse_fabric(read_toml(Path(path), VERSION), Path(path).name, Path(path).stem)


def resolve_fabric(name: str) -> Fabric | str:
    """Read the file `name`, or return `name` if it is a preset or does not look like a path."""
    return read_fabric(name) if name.lower() not in FABRICS and (Path(name).suffix or Path(name).is_file()) else name


def parse_fabric(fields: Mapping[str, Any], file: str, default_name: str, key_prefix: str = "") -> Fabric:
    """Return the fabric for the keys of fabric.toml. Errors name `file`, which may be "", and `key_prefix` + key."""
    settings = validate_record(FabricFile, fields, file, key_prefix)
    strip_width = max(parse_file_length(settings.strip, settings.unit, file, f"{key_prefix}strip"), 1e-6)
    width = parse_file_length(settings.width, settings.unit, file, f"{key_prefix}width")
    if not WIDTH_RANGE[0] <= width <= WIDTH_RANGE[1]:  # `Fabric` would report the value in mm
        unit = (parse_quantity(settings.width) or (0, None))[1] or UNITS[settings.unit or "cm"]
        text = f"the width must be from {' to '.join(map(unit.format, WIDTH_RANGE))}, got {quote(settings.width)}."
        raise make_file_error(file, text, f"{key_prefix}width", code="out_of_range", value=settings.width)
    values: dict[str, Any] = {"name": settings.name or default_name[:100], "width": width}
    for direction, swatch in (("round", settings.round), ("along", settings.along)):
        stiffness = compute_stiffness(swatch.stretch, settings.load_g, strip_width)
        values[direction] = {"stiffness": stiffness, **swatch.model_dump(exclude={"stretch"})}
    return validate_record(Fabric, values, file, key_prefix)


def dump_fabric(fabric: Fabric) -> dict[str, Any]:
    """Return the keys of fabric.toml for `fabric`, at the default load and strip width."""
    swatches = {
        direction: {"stretch": compute_stiffness(1) / material.stiffness, **material.model_dump(exclude={"stiffness"})}
        for direction, material in (("round", fabric.round), ("along", fabric.along))
    }
    conditions = {"load_g": DEFAULT_LOAD_G, "strip": f"{DEFAULT_STRIP_WIDTH} mm"}
    return {"name": fabric.name, "width": f"{fabric.width:g} mm", **conditions, **swatches}
