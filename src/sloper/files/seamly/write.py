"""Writing a body as a Seamly2D or Valentina measurement file."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sloper.core.body import Body
from sloper.core.pattern import Pattern
from sloper.core.units import UNITS, LengthUnit
from sloper.files.patterns.formatting import clean_text
from sloper.files.seamly.names import FILE_UNITS, format_estimate_note, get_file_unit, to_seamly_name

FILE_VERSIONS = {"smis": "0.3.4", "vit": "0.3.3"}  # old versions, which each program upgrades on opening
_NO_PATTERN_SYSTEM = "998"
_NO_BIRTH_DATE = "1800-01-01"


def render_pattern_smis(pattern: Pattern) -> bytes:
    """Return the pattern's body as a Seamly2D measurement file."""
    return render_body_xml(pattern.body, "smis", pattern.unit, pattern.name)


def render_pattern_vit(pattern: Pattern) -> bytes:
    """Return the pattern's body as a Valentina measurement file."""
    return render_body_xml(pattern.body, "vit", pattern.unit, pattern.name)


def render_body_xml(body: Body, kind: str, unit: LengthUnit = "cm", name: str = "") -> bytes:
    """Return `body` as a file of `kind` "smis" or "vit", with lengths in `unit`, for the person called `name`."""
    root = Element(kind)
    estimated_names = ", ".join(map(to_seamly_name, body.estimated))
    metadata = {
        "version": FILE_VERSIONS[kind],
        "read-only": "false",
        "notes": estimated_names and f"Sloper estimated these from the others: {estimated_names}.",
        "unit": next(unit_name for unit_name, file_unit in FILE_UNITS.items() if file_unit == UNITS[unit]),
        "pm_system": _NO_PATTERN_SYSTEM,
    }
    personal_fields = {
        "family-name": "",
        "given-name": clean_text(name),  # unsplit, because the family name cannot be identified
        "birth-date": _NO_BIRTH_DATE,
        "gender": body.sex or "unknown",
        "email": "",
    }
    _add_children(root, metadata)
    _add_children(SubElement(root, "personal"), personal_fields)
    container = SubElement(root, "body-measurements")
    for measurement, value in body.measurements.items():
        value_text = get_file_unit(measurement, UNITS[unit]).format_number(value)
        entry = SubElement(container, "m", name=to_seamly_name(measurement), value=value_text)
        if measurement in body.estimated:
            entry.set("description", format_estimate_note(value_text))
    indent(root, "    ")
    return tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"


def _add_children(parent: Element, texts: dict[str, str]) -> None:
    """Append a child element to `parent` for each item of `texts`, which maps a tag to its text."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
