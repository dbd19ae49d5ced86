"""fit.toml: user-defined fit tolerances."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sloper.core.errors import quote
from sloper.core.fit import Fit, Tolerance
from sloper.core.measurements import get_measurement
from sloper.core.records import Record
from sloper.core.spec import Quantity, UnitOption
from sloper.core.units import CM
from sloper.files.stored_formats import make_file_error, parse_file_length, read_toml, validate_record
from sloper.files.tabular.headers import parse_header

VERSION = 1
_SYNTAX_HINT = 'Under [measures], give each measurement a line such as: neck_girth = { tight = "1 cm", loose = "2 cm" }'


class FitLimits(Record):
    """In a good fit, a body may be larger than its size by `tight`, and smaller by `loose`.

    In an acceptable one it may be so by `tight_limit` and `loose_limit`, which default to twice the tolerances.
    """

    tight: Quantity
    loose: Quantity
    tight_limit: Quantity | None = None
    loose_limit: Quantity | None = None
    unit: UnitOption | None = None


class FitFile(Record):
    """Fit tolerances by measurement. `unit` applies to numbers that state none."""

    unit: UnitOption | None = None
    measures: Annotated[dict[str, FitLimits], Field(min_length=1)]


_KNOWN_KEYS = {*FitFile.model_fields, *FitLimits.model_fields}


def read_fit(path: str | PathLike[str]) -> Fit:
    """Read fit tolerances from the TOML file `path`."""
    file = Path(path).name
    fields = _lower_known_keys(read_toml(Path(path), VERSION))
    measures = fields.get("measures")
    if not fields.keys() - {"unit"} or (measures is None and any(parse_header(key)[0] for key in fields)):
        raise make_file_error(file, "the [measures] table is missing.", code="missing_option", hint=_SYNTAX_HINT)
    if isinstance(measures, dict):
        for name, limits in measures.items():
            key = f"measures.{name}"
            if name == "unit":
                raise make_file_error(file, "this line must be above [measures].", key, code="misplaced_key")
            if not isinstance(limits, dict):
                text = f"expected a table with the keys tight and loose, got {quote(str(limits))}."
                raise make_file_error(file, text, key, code="invalid_type", hint=_SYNTAX_HINT)
    return parse_fit(fields, file)


def parse_fit(fields: Mapping[str, Any], file: str) -> Fit:
    """Return the fit for the keys of fit.toml. Errors name `file`, which may be ""."""
    settings = validate_record(FitFile, fields, file)
    tolerances: dict[str, Tolerance] = {}
    for header, limits in settings.measures.items():
        key = f"measures.{header}"
        known_name, header_unit = parse_header(header)  # as in a table, "neck_girth_in" is in inches
        measurement = get_measurement(known_name or header)
        unit = limits.unit or (header_unit.name if known_name and header_unit else settings.unit)
        if measurement.name in tolerances:
            raise make_file_error(file, f"{measurement.name} is given twice.", key, code="duplicate_value")
        if measurement.kind != "length" or not measurement.name:
            raise make_file_error(file, "only a length or a girth can have a tolerance.", key, code="not_a_length")
        tolerances[measurement.name] = _parse_tolerance(limits, unit, file, key)
        if (width := tolerances[measurement.name].width) > measurement.maximum:
            text = f"tight + loose must be at most {CM.format(measurement.maximum)}, got {CM.format(width)}."
            raise make_file_error(file, text, key, code="out_of_range", hint="Check its unit.")
    return Fit(tolerances=tolerances)


def _parse_tolerance(limits: FitLimits, unit: str | None, file: str, key: str) -> Tolerance:
    """Return `limits` in mm. Its errors show the values as they were written, which those of `Tolerance` cannot."""
    texts = limits.model_dump(exclude={"unit"}, exclude_none=True)
    lengths = {side: parse_file_length(text, unit, file, key) for side, text in texts.items()}
    for side, length in lengths.items():
        value = texts[side]
        if length < 0:
            text = f"{side} must be at least 0, got {quote(value)}."
            raise make_file_error(file, text, f"{key}.{side}", code="out_of_range", value=value)
        if length < lengths[tolerance_side := side.removesuffix("_limit")]:
            text = f"{side} must be at least {tolerance_side}, {quote(texts[tolerance_side])}, got {quote(value)}."
            hint = "A limit is measured from the size, like its tolerance, and bounds the wider range."
            raise make_file_error(file, text, f"{key}.{side}", code="limit_inside_tolerance", hint=hint, value=value)
    return validate_record(Tolerance, lengths, file, f"{key}.")


def _lower_known_keys(value: Any) -> Any:
    """Recursively convert the format's own keys to lower case, except where that would overwrite another key."""
    if not isinstance(value, dict):
        return value
    renames = {key: key.lower() for key in value if key.lower() in _KNOWN_KEYS and key.lower() not in value}
    return {renames.get(key, key): _lower_known_keys(item) for key, item in value.items()}
