"""Units, and parsing of quantities. Internal values are in the base units: millimetres, kilograms and years."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sloper.core.errors import OptionError, quote

Dimension = Literal["length", "mass", "time"]
LengthUnit = Literal["cm", "mm", "in"]


@dataclass(frozen=True)
class Unit:
    """A unit of length, mass or time."""

    name: str
    kind: Dimension
    factor: float  # in mm, kg or years
    spellings: tuple[str, ...] = ()

    @property
    def plural(self) -> str:
        """The name to use after the word "in"."""
        return "inches" if self.name == "in" else self.name

    def format_number(self, value: float, decimals: int = 3) -> str:
        """Convert `value` from base units to this unit, and format it without the unit's name."""
        return f"{round(value / self.factor, decimals) + 0.0:.10g}"

    def format(self, value: float, decimals: int = 3) -> str:
        """Convert `value` from base units to this unit, and format it with the unit's name."""
        return f"{self.format_number(value, decimals)} {self.name}"


MM = Unit("mm", "length", 1, ("millimetre", "millimeter"))
CM = Unit("cm", "length", 10, ("centimetre", "centimeter"))
METRE = Unit("m", "length", 1000, ("metre", "meter"))
INCH = Unit("in", "length", 25.4, ("inch", "inches", '"', "''"))
FOOT = Unit("ft", "length", 304.8, ("foot", "feet", "'"))
KG = Unit("kg", "mass", 1, ("kilo", "kilogram"))
POUND = Unit("lb", "mass", 0.45359237, ("pound",))
STONE = Unit("st", "mass", 14 * POUND.factor, ("stone",))
YEAR = Unit("years", "time", 1, ("year", "yr", "y"))
MONTH = Unit("months", "time", 1 / 12, ("month",))

YARD = Unit("yd", "length", 36 * INCH.factor)  # for displaying cloth lengths only, so not in UNITS
UNITS = {unit.name: unit for unit in (MM, CM, METRE, INCH, FOOT, KG, POUND, STONE, YEAR, MONTH)}
_BY_SPELLING = {
    spelling + plural: unit
    for unit in UNITS.values()
    for spelling in (unit.name, *unit.spellings)
    for plural in ("", "s")
    if spelling + plural != "ms"
}
SUBUNITS = {FOOT: INCH, STONE: POUND, METRE: CM}
_TO_ASCII_MARKS = str.maketrans("’\u2018′\u00b4”“″⁄−", "''''\"\"\"/-", "\u200b\u200e\u200f\ufeff")
_NUMBER = r"(?:\d+[ -]+)?\d+/[1-9]\d*|[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_WORD = r"[a-z]+|''|['\"]"
_QUANTITY = re.compile(rf"({_NUMBER})\s*(?:({_WORD})\.?(?:[\s,-]*({_NUMBER})\s*({_WORD})?\.?)?)?")
_MAX_QUANTITY_LENGTH = 40  # characters
_MAX_FAST_PATH_VALUE = 1e15  # larger numbers and NaN are parsed as text


def find_unit(word: str) -> Unit | None:
    """Return the unit that `word` spells, or None."""
    return _BY_SPELLING.get(word.strip().lower().translate(_TO_ASCII_MARKS).removesuffix("."))


def parse_unit(word: str) -> Unit:
    """Return the unit that `word` spells, or raise an `OptionError`."""
    if unit := find_unit(word):
        return unit
    hint = "Use mm, cm, m or in, and kg or lb for weight."
    raise OptionError(f"{quote(word)} is not a unit.", code="unknown_unit", value=word, hint=hint)


def get_display_unit(kind: Dimension, length_unit: str) -> Unit:
    """Return the display unit for `kind`: `length_unit` for a length, and otherwise kg or years."""
    return UNITS[length_unit] if kind == "length" else KG if kind == "mass" else YEAR


@lru_cache(maxsize=256)
def parse_quantity(text: str) -> tuple[float, Unit | None] | None:
    """Parse `96`, `96,5 cm`, `15½"` or `5 ft 7` into a number and its unit, if any. Return None if invalid."""
    if len(text) > _MAX_QUANTITY_LENGTH:
        return None
    if not text.isascii():
        spaced_text = re.sub(r"([¼-¾⅐-⅞])", r" \1", text.translate(_TO_ASCII_MARKS))
        text = unicodedata.normalize("NFKC", spaced_text).translate(_TO_ASCII_MARKS)
    if not (match := _QUANTITY.fullmatch(text.strip().lower())):
        return None
    number_text, word, remainder, subunit_word = match.groups()
    if not all(map(_has_no_improper_fraction, (number_text, remainder or ""))):
        return None
    if word is None:
        return _parse_number(number_text), None
    if not (unit := find_unit(word)):
        return None
    if remainder is None:
        return _parse_number(number_text), unit
    subunit = SUBUNITS.get(unit)
    has_other_unit = subunit_word and subunit_word != "'" and find_unit(subunit_word) != subunit
    if subunit is None or not number_text.isdigit() or has_other_unit:
        return None
    ratio = round(unit.factor / subunit.factor)
    is_ambiguous = unit is METRE and not subunit_word and len(remainder) < 2  # 1m8 may be 1.08 or 1.80
    if is_ambiguous or not 0 <= _parse_number(remainder) < ratio:
        return None
    return _parse_number(number_text) * ratio + _parse_number(remainder), subunit


def to_base_units(value: str | float, default_unit: Unit, option: str | None = None) -> float:
    """Convert `value` to mm, kg or years. A number without a unit is in `default_unit`. An error names `option`."""
    if (type(value) is float or type(value) is int) and abs(value) < _MAX_FAST_PATH_VALUE:
        return float(value) * default_unit.factor
    quantity = parse_quantity(str(value))
    if quantity is None or (quantity[1] or default_unit).kind != default_unit.kind:
        text = f"{quote(str(value))} is not a {default_unit.kind}."
        hint = "Give a number, with or without its unit."
        fields = {"option": option} if option else {}  # otherwise a caller's prefix supplies it
        raise OptionError(text, code="invalid_quantity", value=value, hint=hint, **fields)
    return quantity[0] * (quantity[1] or default_unit).factor


def _has_no_improper_fraction(text: str) -> bool:
    """Return whether any fraction in `text` is below 1. "151/2" fails: it is probably 15 1/2 without its space."""
    return not (match := re.search(r"(\d+)/(\d+)", text)) or int(match[1]) < int(match[2])


def _parse_number(text: str) -> float:
    """Parse a decimal with a point or a comma, a fraction, or a mixed number such as "15 1/2"."""
    if "/" not in text:
        return float(text.replace(",", "."))
    *integer_parts, numerator, denominator = map(int, re.findall(r"\d+", text))
    return sum(integer_parts) + numerator / denominator
