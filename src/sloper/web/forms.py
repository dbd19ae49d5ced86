"""Form fields and script configuration for the pages, derived from the specs and the garment registry."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any, get_args

from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.core.fit import DEFAULT_LIMIT_RATIO
from sloper.core.measurements import MEASUREMENTS
from sloper.core.spec import Quantity, Spec, get_literal_choices
from sloper.core.units import CM, MM, UNITS, parse_quantity
from sloper.sizing.methods import METHODS
from sloper.web.limits import Limits

_MEASUREMENT_LABELS = {"stature": "Height", "crotch_height": "Crotch height (inside leg)"}
_INPUT_MODES = {
    **dict.fromkeys(("people", "per_person", "pack"), "numeric"),
    **dict.fromkeys(("unit_cost", "special_cost"), "decimal"),
}


@dataclass(frozen=True)
class FormField:
    """One option of a `Spec` (a pydantic model of a task's options), as an HTML form control."""

    name: str
    label: str
    help: str
    choices: tuple[str, ...]
    default: Any
    is_length: bool
    placeholder: str
    input_mode: str  # selects a phone's keyboard, and how the script parses "1.000"


def build_form_fields(spec: type[Spec], *names: str) -> list[FormField]:
    """Return a form field for each of `names`. By default, for every option of `spec` except `unit`."""
    fields = {name: spec.model_fields[name] for name in names or spec.model_fields if name != "unit"}
    return [
        FormField(
            name=name,
            label=name.replace("_", " ").capitalize(),
            help=field.description or "",
            choices=get_literal_choices(field.annotation),
            default=field.default,
            is_length=get_args(Quantity)[1] in field.metadata or Quantity in get_args(field.annotation),
            placeholder=_format_placeholder(field.default),
            input_mode=_INPUT_MODES.get(name, "text"),
        )
        for name, field in fields.items()
    ]


def build_script_config(limits: Limits) -> dict[str, Any]:
    """Return the data that the scripts import as `config`. Quantities are in mm, kg and years."""
    return {
        "measurements": {
            name: {
                "label": _MEASUREMENT_LABELS.get(name, measurement.label.capitalize()),
                "kind": measurement.kind,
                "minimum": measurement.minimum,
                "maximum": measurement.maximum,
            }
            for name, measurement in MEASUREMENTS.items()
        },
        "unitFactors": {name: unit.factor for name, unit in UNITS.items()},
        "garments": {
            name: {
                "measures": BLOCKS.get(name, garment).measures,
                "tolerances": garment.fit and garment.fit.model_dump()["tolerances"],
                "supportsTryOn": garment.supports_try_on,
                "hasExampleChart": (files("sloper.web") / f"static/examples/{name}.csv").is_file(),
            }
            for name, garment in GARMENTS.items()
        },
        "defaultLimitRatio": DEFAULT_LIMIT_RATIO,
        "methodOptions": {name: sorted(method.options) for name, method in METHODS.items()},
        "maxUploadBytes": limits.max_upload_bytes,
    }


def _format_placeholder(default: object) -> str:
    """Return `default` as text. Millimetres become cm, because a page reads a number with no unit as cm or inches."""
    text = str(default or "")
    length_mm, unit = parse_quantity(text) or (0, None)
    return f"{length_mm / CM.factor:g} cm" if unit is MM else text
