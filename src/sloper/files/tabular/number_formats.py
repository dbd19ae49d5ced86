"""Cell formats other than a number and a unit: missing values, thousands separators, dual units and feet."""

import re

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.core.messages import Text
from sloper.core.units import CM, INCH, Unit, parse_quantity

ParsedQuantity = tuple[float, Unit | None]

MISSING_VALUE_STRINGS = (
    *("", "na", "n/a", "n.a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "k.a.", "none", "nil"),
    *("missing", "unknown", "not measured", "not known", "tbc", "tbd", "-", "--", "---", "–", "—", ".", "?"),
)
MISSING_VALUE_CODES = (-9, -99, -999, -9999)
AMBIGUOUS_FEET_MESSAGE = "could be feet and inches, or a decimal. Write it like 5 ft 10."
CONVERSION_TOLERANCE = 0.03  # the relative error allowed in a rounded unit conversion
DATE_PATTERN = r"(?i)^\d{4}-\d\d-\d\d\b|^\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
DATE_CONVERSION_HINT = "A spreadsheet may have converted it to a date: format the column as text and retype it."

_PARSE_HINTS = {
    DATE_PATTERN: DATE_CONVERSION_HINT,
    r"^[3-7][- ](\d|1[01])$": "If it is feet and inches, write it like 5 ft 10.",
    r"^#[A-Z/0]+[!?]$": "The cell's formula has failed.",
    r"\d ?[«¬]$": Text('If it should end in a fraction, set {@encoding} to "cp850".'),
}
_MIN_DECIMAL_FEET_SHARE = 1 / 3  # 80% of decimal feet cannot be read as inches; an isolated one is a typing error
_MAX_CELL_LENGTH = 80


def is_missing_value(text: str) -> bool:
    """Return whether `text` denotes a missing value, such as "NA" or "-999"."""
    return text.lower() in MISSING_VALUE_STRINGS or (parse_quantity(text) or (0,))[0] in MISSING_VALUE_CODES


def strip_thousands_separators(text: str) -> str:
    """Remove thousands separators from lengths in mm: "1.750" is 1750, because no body is measured to 0.001 mm."""
    return re.sub(r"(?<![\d.,])([12])[.,'’\s](\d{3})(?!\d|\s*m\b)", r"\1\2", text)


def parse_cell_quantity(text: str) -> ParsedQuantity | None:
    """Return `parse_quantity(text)`, allowing a thousands separator before "mm"."""
    return parse_quantity(strip_thousands_separators(text) if text.lower().endswith("mm") else text)


def split_dual_value(text: str) -> tuple[str, str] | None:
    """Return the two values in "36 (91)" or "36 / 91", or None for any other format."""
    if len(text) > _MAX_CELL_LENGTH or not ("(" in text or "/" in text):
        return None
    match = re.fullmatch(r"(.+?)\s*\((.+)\)", text) or re.fullmatch(r"(.+?)\s*/\s*(.+)", text)
    return (match[1], match[2]) if match else None


def resolve_dual_units(left: ParsedQuantity, right: ParsedQuantity) -> ParsedQuantity | None:
    """Return `left` with its unit if `right` is the same quantity in another unit. Unstated units are in or cm."""
    for left_default, right_default in ((INCH, CM), (CM, INCH)):
        unit, right_unit = left[1] or left_default, right[1] or right_default
        difference = abs(left[0] * unit.factor - right[0] * right_unit.factor)
        is_same = difference < CONVERSION_TOLERANCE * left[0] * unit.factor
        if is_same and unit is not right_unit and unit.kind == right_unit.kind:
            return left[0], unit
    return None


def find_ambiguous_feet(feet: Floats) -> Mask:
    """Return the values that may be feet and inches, as 5.10 for 5 ft 10. None is, if enough are like 5.75."""
    hundredths = np.rint(np.nan_to_num(feet) * 100) % 100
    is_decimal = (hundredths % 10 > 0) & (hundredths > 11)
    return (hundredths > 0) & (is_decimal.sum() < _MIN_DECIMAL_FEET_SHARE * np.count_nonzero(hundredths))


def get_parse_hint(text: str) -> str:
    """Return a space and a sentence on why `text` is not a number, or "". It may be a `Text`: append it with `+`."""
    text = text.strip()[:_MAX_CELL_LENGTH]
    return next((" " + hint for pattern, hint in _PARSE_HINTS.items() if re.search(pattern, text)), "")
