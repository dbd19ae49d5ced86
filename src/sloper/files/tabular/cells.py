"""Parsing a column of cells as text or as numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sloper.core.arrays import Floats, Mask
from sloper.core.units import FOOT, MM, Dimension, Unit
from sloper.files.tabular import number_formats

_MAX_MAGNITUDE = 1e100  # so that no unit conversion overflows
_THOUSANDS_PATTERN = r"^[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?$|^[1-9]\d{0,2}([.'’\s]\d{3})+,\d+$"


@dataclass(frozen=True)
class ParsedNumbers:
    """The result of `parse_numbers`. Every array has shape (row_count,)."""

    values: Floats  # NaN where missing or unparsable
    unparsable_mask: Mask
    has_unit_mask: Mask  # cells that state a unit, whose values are already in mm, kg or years
    ambiguous_thousands_mask: Mask  # cells such as "1,750", stored as 1.75
    feet_mask: Mask  # cells such as "5.10 ft"

    def to_base_units(self, unit: Unit) -> Floats:
        """Return the values in mm, kg or years, with unitless cells read in `unit`.

        If `unit` is mm, "1,750" is 1750, because no body is measured to 0.001 mm.
        """
        scale = np.where(self.ambiguous_thousands_mask & (unit is MM), 1000, unit.factor)
        return np.where(self.has_unit_mask, self.values, self.values * scale)

    @property
    def unitless_mask(self) -> Mask:
        """The cells that hold a number without a unit."""
        return ~self.has_unit_mask & ~np.isnan(self.values)


def normalize_text(cells: pl.Series) -> pl.Series:
    """Return `cells` as stripped strings, null where empty. An integer gives the same string for any dtype."""
    text = cells.cast(pl.String)
    if cells.dtype.is_float():
        text = text.str.strip_suffix(".0").replace("NaN", None)
    return text.str.strip_chars().replace("", None)


def parse_numbers(cells: pl.Series, kind: Dimension | None = None) -> ParsedNumbers:
    """Parse `cells` as numbers, each optionally followed by a unit of dimension `kind`."""
    values = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    unparsable, has_unit, ambiguous_thousands, in_feet = np.zeros((4, len(values)), bool)
    if cells.dtype == pl.String:
        # For speed, Python parses only the distinct strings that polars could not cast.
        is_uncast = np.isnan(values) & cells.is_not_null().to_numpy()
        if is_uncast.any():
            texts = cells.filter(is_uncast)
            unique_texts = texts.unique()
            inverse = texts.replace_strict(unique_texts, pl.Series(np.arange(len(unique_texts)))).to_numpy()
            results = np.array([_parse_cell(text, kind) for text in _strip_formatting(unique_texts)])
            values[is_uncast], unparsable[is_uncast], has_unit[is_uncast], in_feet[is_uncast] = results[inverse].T
        candidates = ~has_unit & (values >= 1) & (values < 1000) & ((values < 3) if kind else is_uncast)
        ambiguous_thousands[candidates] = cells.filter(candidates).str.contains(r"^\s*\d{1,3}[.,]\d{3}\s*$").to_numpy()
    unparsable |= np.abs(values) > _MAX_MAGNITUDE
    values[unparsable | np.isin(values, number_formats.MISSING_VALUE_CODES)] = np.nan
    return ParsedNumbers(values, unparsable, has_unit, ambiguous_thousands, in_feet)


def _strip_formatting(texts: pl.Series) -> pl.Series:
    """Remove a spreadsheet's text escapes ('96 and ="96") and unambiguous thousands separators."""
    text = pl.first().str.strip_chars().str.replace(r"""^'(.*)|^="(.*)"$""", "$1$2")
    is_grouped = text.str.contains(_THOUSANDS_PATTERN) & ~text.str.contains(r"^\d+,\d{3}$")
    # "d" stands in for the decimal separator while the others are removed.
    digits = text.str.replace(r"[.,](\d{1,2}|\d{4,})$", "d$1").str.replace(r"([,'’\s]\d{3})[.](\d{3})$", "${1}d$2")
    digits = digits.str.replace_all(r"[.,'’\s]", "").str.replace("d", ".")
    return texts.to_frame().select(pl.when(is_grouped).then(digits).otherwise(text)).to_series()


def _parse_cell(text: str, kind: Dimension | None) -> tuple[float, bool, bool, bool]:
    """Return (value, is_unparsable, has_unit, is_in_feet)."""
    if text.lower() in number_formats.MISSING_VALUE_STRINGS:
        return np.nan, False, False, False
    match _parse_dual_value(text) or number_formats.parse_cell_quantity(text):
        case (number, None):
            return number, False, False, False
        case (number, Unit() as unit) if unit.kind == kind:
            value = np.nan if number in number_formats.MISSING_VALUE_CODES else number * unit.factor
            return value, False, True, unit is FOOT
    return np.nan, True, False, False


def _parse_dual_value(text: str) -> number_formats.ParsedQuantity | None:
    """Parse a value stated in two units, such as "36 (91)". Return None for any other `text`."""
    halves = number_formats.split_dual_value(text)
    left, right = map(number_formats.parse_cell_quantity, halves) if halves else (None, None)
    return number_formats.resolve_dual_units(left, right) if left and right else None
