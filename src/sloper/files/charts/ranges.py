"""Parsing of a chart's cell as a single value, a range or an open-ended range."""

import re
from typing import NamedTuple

from sloper.core.units import FOOT, INCH
from sloper.files.tabular import number_formats
from sloper.files.tabular.number_formats import ParsedQuantity

_RANGE_SEPARATOR = re.compile(r"\s*(?:[-\u2010-\u2014−~\u301c\uff5e]|\.\.+|…|\bto\b)\s*")
_LOWER_BOUND = re.compile(
    r"(?:>=?|≥|over|above|from|more than|min(?:imum|\.)?)\s*(.+)"
    r"|(.+?)\s*(?:[+\uff0b]|plus|(?:and|or|&) (?:up|over|above|more|larger|taller))\s*(\D*)"
)
_UPPER_BOUND = re.compile(
    r"(?:<=?|≤|under|below|up to|less than|max(?:imum|\.)?)\s*(.+)"
    r"|(.+?)\s*(?:and|or|&) (?:under|below|less|smaller|shorter)\s*(\D*)"
)
_PLUS_MINUS = re.compile(r"(.+?)\s*(?:±|\+/?-)\s*(.+)")
_DUAL_SIZE = re.compile(r"\s*[/\uff0f]\s*".join([r"(\d\d+(?:[.,]\d+|[¼-¾])?)"] * 2))  # 32/34 is not a fraction
_MAX_CELL_LENGTH = 80


class CellRange(NamedTuple):
    """A cell's bounds. They are equal for a single value, and an open bound is None."""

    low: ParsedQuantity | None
    high: ParsedQuantity | None


def parse_range(cell: str) -> CellRange | None:
    """Return the range in `cell`, or None if it holds no value or range."""
    text = cell.strip().lower().removeprefix("'")
    if len(text) > _MAX_CELL_LENGTH:
        return None
    return _parse_dual_unit_range(text) or _parse_single_range(text)


def _parse_dual_unit_range(text: str) -> CellRange | None:
    """Parse a range stated in two units, such as "34-36 (86-91)"."""
    left_range, right_range = map(_parse_single_range, number_formats.split_dual_value(text) or ("", ""))
    if not (left_range and right_range):
        return None
    pairs = list(zip(left_range, right_range, strict=True))
    bounds = [number_formats.resolve_dual_units(a, b) if a and b else None for a, b in pairs]
    is_consistent = all(bound or pair == (None, None) for bound, pair in zip(bounds, pairs, strict=True))
    return CellRange(*bounds) if is_consistent else None


def _parse_single_range(text: str) -> CellRange | None:
    """Parse a range in one unit: "96", "94-100", "96 ± 2", "32/34", "101+" or "<86"."""
    if match := _PLUS_MINUS.fullmatch(text):
        centre, radius = map(_parse_bound, match.groups())
        if centre and radius:
            unit = centre[1] or radius[1]
            bounds = (centre[0] - radius[0], unit), (centre[0] + radius[0], unit)
            return CellRange(*bounds) if radius[1] in (None, unit) else None
    if match := _DUAL_SIZE.fullmatch(text):
        text = f"{match[1]} to {match[2]}"
    if (value := _parse_bound(text)) and value[0] >= 0:
        return CellRange(value, value)
    for regex in (_LOWER_BOUND, _UPPER_BOUND):
        match = regex.fullmatch(text)
        if match and (value := _parse_bound(match[1] or match[2] + match[3])):
            return CellRange(value, None) if regex is _LOWER_BOUND else CellRange(None, value)
    for separator in _RANGE_SEPARATOR.finditer(text):
        low, high = _parse_bound(text[: separator.start()]), _parse_bound(text[separator.end() :])
        if low and high:  # in "37-41 in" one unit applies to both bounds, but in "5'-5'3" each has its own
            return CellRange((low[0], low[1] or high[1]), (high[0], high[1] or (INCH if low[1] is FOOT else low[1])))
    return None


def _parse_bound(text: str) -> ParsedQuantity | None:
    """Parse a quantity, accepting a space as the thousands separator, as in "1 680"."""
    return number_formats.parse_cell_quantity(re.sub(r"^([12])\s(\d{3})\b", r"\1\2", text))
