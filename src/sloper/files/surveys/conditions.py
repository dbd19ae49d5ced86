"""Parsing and evaluating the row filters of the `where` option."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from sloper.core.body import find_sex
from sloper.core.errors import OptionError, format_names, quote
from sloper.core.measurements import MEASUREMENTS
from sloper.core.messages import Text
from sloper.core.units import Unit, get_display_unit, parse_quantity, to_base_units
from sloper.files.tabular.cells import parse_numbers
from sloper.files.tabular.headers import SEX, parse_header

_COMPARATOR_PATTERN = "<=|>=|!=|==|=|<|>"
_INEQUALITIES = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DECIMALS = 6  # so that floating-point error in a unit conversion cannot change a comparison


@dataclass(frozen=True)
class FilterCondition:
    """One comparison, such as "age>=18" or "Branch=Army|Navy"."""

    text: str
    column: str  # a canonical name, or else a header
    comparator: str
    values: tuple[str, ...]  # alternatives
    unit: Unit | None  # of unitless values, if the column is a measurement

    def match_cells(self, cells: pl.Series) -> pl.Series:
        """Return which `cells` match. Null does not. NaN does: it is an invalid value that must be reported."""
        numbers = cells if self.unit else pl.Series(parse_numbers(cells).values, nan_to_null=True)
        numbers = numbers.round(_DECIMALS)
        if self.comparator in _INEQUALITIES:
            if numbers.null_count() == len(numbers) > cells.null_count():
                raise _make_error(self.text, f"column {quote(self.column)} is not numeric.", "invalid_type")
            matches = _INEQUALITIES[self.comparator](numbers, self._parse_number(self.values[0]))
        else:
            alternatives = (self._match_value(cells, numbers, value) for value in self.values)
            matches = pl.select(pl.any_horizontal(alternatives)).to_series()
            matches = ~matches if self.comparator == "!=" else matches
        return ((matches & cells.is_not_null()) | numbers.is_nan()).fill_null(False)

    def make_no_match_error(self, cells: pl.Series) -> OptionError:
        """Return the error for a condition that matches none of `cells`, listing their values if there are few."""
        values = cells.drop_nulls().unique().sort()
        hint = f"The column's values are {format_names(values)}." if not self.unit and 0 < len(values) <= 12 else ""
        return _make_error(self.text, "no rows match.", "no_matching_rows", hint)

    def _match_value(self, cells: pl.Series, numbers: pl.Series, value: str) -> pl.Series:
        """Return a mask of the `cells` that equal `value`, ignoring case, or are in its inclusive range "LOW..HIGH".

        `numbers` are the same cells parsed as numbers.
        """
        if ".." in value:
            low, high = map(self._parse_number, value.split("..", 1))
            return numbers.is_between(low, high).fill_null(False)
        if self.unit:
            return numbers == self._parse_number(value)
        matches = cells.str.to_lowercase() == value.lower()
        operand_value = _parse_unitless_number(value)
        return matches if operand_value is None else matches | (numbers == operand_value).fill_null(False)

    def _parse_number(self, text: str) -> float:
        """Return the operand `text` as a number, in base units for a measurement.

        Raise an error if it is implausible.
        """
        if self.unit:
            value = to_base_units(text, self.unit)
            measurement = MEASUREMENTS[self.column]
            if value and not measurement.minimum / 2 <= value <= measurement.maximum * 2:
                raise _make_error(self.text, measurement.format_range_error(value, self.unit), "out_of_range")
            return round(value, _DECIMALS)
        if (operand_value := _parse_unitless_number(text)) is None:
            raise _make_error(self.text, f"{quote(text)} is not a number.", "not_a_number")
        return operand_value


def parse_conditions(texts: Iterable[str], length_unit: str) -> list[FilterCondition]:
    """Parse `texts`, with unitless lengths in `length_unit`.

    A comma or "and" starts a new condition only if a comparator follows, so "Branch=Supply and Transport" is one.
    """
    separator = rf"(?:,| and )(?=(?:(?! and )[^,])*(?:{_COMPARATOR_PATTERN}))"
    return [_parse_condition(item.strip(), length_unit) for text in texts for item in re.split(separator, text)]


def _parse_condition(text: str, length_unit: str) -> FilterCondition:
    """Parse one comparison, such as "age>=18". `length_unit` applies if it compares a length and states no unit."""
    match = re.fullmatch(rf"([^<>=!]+?)\s*({_COMPARATOR_PATTERN})\s*([^<>=]+)", text)
    if not match:
        raise _make_error(text, 'expected a condition such as "sex=female" or "age>=18".', "invalid_condition")
    header, comparator, operand = match.groups()
    values = tuple(value.strip() for value in re.sub(r"""^(["'])(.*)\1$""", r"\2", operand).split("|"))
    if comparator in _INEQUALITIES and len(values) > 1:
        raise _make_error(text, f"{comparator} takes one number, got {len(values)}.", "invalid_condition")
    name, unit = parse_header(header)
    if name == SEX:
        return FilterCondition(text, SEX, comparator, tuple(find_sex(value) or value for value in values), None)
    if name in MEASUREMENTS:
        unit = unit or get_display_unit(MEASUREMENTS[name].kind, length_unit)
        return FilterCondition(text, name, comparator, values, unit)
    return FilterCondition(text, header, comparator, values, None)


def _parse_unitless_number(text: str) -> float | None:
    """Return the number in `text`, rounded to `_DECIMALS` places, or None if it is not a number or has a unit."""
    quantity = parse_quantity(text)
    return round(quantity[0], _DECIMALS) if quantity and not quantity[1] else None


def _make_error(condition: str, text: str, code: str, hint: str = "") -> OptionError:
    """Return an error that quotes the `where` option's `condition`, followed by `text`."""
    return OptionError(Text("{@where} {}: {}", quote(condition), text), code=code, hint=hint, value=condition)
