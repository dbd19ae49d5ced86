"""Reading a Seamly2D or Valentina measurement file."""

from contextlib import suppress
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from sloper.core.body import Body, find_sex
from sloper.core.errors import InputError, format_names, quote, to_printable
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.files.limits import NESTING, SEAMLY_SIZE
from sloper.files.patterns.formatting import clean_text
from sloper.files.seamly.formulas import FormulaEvaluator
from sloper.files.seamly.names import FILE_UNITS, from_seamly_name, get_file_unit
from sloper.files.seamly.write import FILE_VERSIONS
from sloper.files.stored_formats import make_file_error
from sloper.files.text import read_bytes

_MULTISIZE_TAGS = ("smms", "vst")
_MIN_AGE = 2  # years; a more recent birth date is just the file's creation date


class SeamlyPerson(NamedTuple):
    """A measurement file's body and name, with notes on which measurements were used."""

    body: Body
    name: str
    notes: tuple[str, ...]


def read_body(path: str | PathLike[str]) -> Body:
    """Read the body in the Seamly2D `.smis` or Valentina `.vit` file `path`."""
    return read_person(path).body


def read_person(path: str | PathLike[str]) -> SeamlyPerson:
    """Read the body and the name in the Seamly2D `.smis` or Valentina `.vit` file `path`."""
    file = Path(path).name
    root = _parse_xml(read_bytes(Path(path), SEAMLY_SIZE), file)
    if (unit_name := _get_text(root, "unit").lower()) not in FILE_UNITS:
        text = f"the unit must be cm, mm or inch, got {quote(unit_name)}."
        raise make_file_error(file, text, code="invalid_unit", value=unit_name)
    entries = [entry for entry in root.iterfind("body-measurements/m") if entry.get("type") != "separator"]
    evaluator = FormulaEvaluator(file, entries)
    values = {}
    estimated_names, unused_names = [], []
    for seamly_name in evaluator.entries:
        if (name := from_seamly_name(seamly_name)) is None:
            if _has_value(evaluator, seamly_name):
                unused_names.append(seamly_name)
        elif (result := evaluator.evaluate_measurement(seamly_name)) and result.magnitude:
            measurement = get_measurement(name)
            unit = get_file_unit(name, FILE_UNITS[unit_name])
            values[name] = result.magnitude * unit.factor
            if not measurement.minimum <= values[name] <= measurement.maximum:
                hint = "Correct the value or the file's unit, or set the value to 0."
                text = measurement.format_range_error(values[name], unit)
                raise evaluator.make_error(seamly_name, text, "out_of_range", hint)
            if result.is_estimated:
                estimated_names.append(name)
    if not values:
        hint = f"It has only {format_names(unused_names)}." if unused_names else ""
        raise make_file_error(file, "no measurement that Sloper uses has a value.", code="no_measurements", hint=hint)
    notes = [f"Read from {file}: {', '.join(values)}."]
    if estimated_names:
        notes.append(f"Marked as estimated in the file: {', '.join(estimated_names)}.")
    if unused_names:
        notes.append(
            f"Not used, as Sloper has no measurement that is taken the same way: {format_names(unused_names)}."
        )
    if age := _compute_age(_get_text(root, "personal/birth-date")):
        values["age"] = age
    body = Body(measurements=values, estimated=tuple(estimated_names), sex=find_sex(_get_text(root, "personal/gender")))
    full_name = " ".join(_get_text(root, f"personal/{tag}") for tag in ("given-name", "family-name", "customer"))
    return SeamlyPerson(body, clean_text(full_name), tuple(notes))


class _RestrictedTreeBuilder(TreeBuilder):
    """A tree builder that rejects a DOCTYPE and deep nesting, which only a malicious file would need."""

    depth = 0

    def doctype(self, *_: Any) -> NoReturn:
        """Reject the declaration, which could define entities."""
        raise ValueError("it has a DOCTYPE")

    def start(self, tag: str, attributes: dict[str, str]) -> Element:
        """Open an element, within the nesting limit."""
        self.depth += 1
        if self.depth > NESTING.maximum:
            raise ValueError(f"its elements are nested more than {NESTING} deep")
        return super().start(tag, attributes)

    def end(self, tag: str) -> Element:
        """Close an element."""
        self.depth -= 1
        return super().end(tag)


def _parse_xml(content: bytes, file: str) -> Element:
    """Return the root element of `content`, or raise an error naming `file` unless it is .smis or .vit XML."""
    try:
        root = fromstring(content, XMLParser(target=_RestrictedTreeBuilder()))
    except (ParseError, ValueError, LookupError) as error:
        text = f"this is not a valid measurement file ({to_printable(str(error))})."
        raise make_file_error(file, text, code="invalid_xml", hint="Save it again from SeamlyMe or Tape.") from None
    if root.tag not in FILE_VERSIONS:
        kind = "a multisize table" if root.tag in _MULTISIZE_TAGS else f"a {quote(root.tag)} document"
        text = f"this is {kind}, not one person's measurements."
        raise make_file_error(file, text, code="wrong_format", hint="Use a .smis or .vit file.", value=root.tag)
    return root


def _get_text(root: Element, path: str) -> str:
    """Return the stripped text of the element at XPath `path` under `root`, or "" if there is none."""
    return root.findtext(path, "").strip()


def _has_value(evaluator: FormulaEvaluator, seamly_name: str) -> bool:
    """Return whether the measurement is non-zero or has an invalid formula."""
    try:
        return bool((value := evaluator.evaluate_measurement(seamly_name)) and value.magnitude)
    except InputError:
        return True


def _compute_age(birth_date: str) -> int | None:
    """Return the age in years, or None for an invalid or implausible date such as the placeholder 1800-01-01."""
    with suppress(ValueError):
        birth, today = date.fromisoformat(birth_date), date.today()
        age = today.year - birth.year - ((today.month, today.day) < (birth.month, birth.day))
        if _MIN_AGE <= age <= MEASUREMENTS["age"].maximum:
            return age
    return None
