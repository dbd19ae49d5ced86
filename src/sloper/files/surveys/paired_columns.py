"""Measurements that span two columns: feet and inches, a number and its unit, or one value in two units."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from sloper.core.arrays import Floats
from sloper.core.measurements import get_measurement, split_words
from sloper.core.units import FOOT, STONE, SUBUNITS, Dimension, Unit, find_unit
from sloper.files.tabular.cells import normalize_text, parse_numbers
from sloper.files.tabular.data_table import DataTable
from sloper.files.tabular.headers import parse_header
from sloper.files.tabular.number_formats import CONVERSION_TOLERANCE, MISSING_VALUE_STRINGS

_UNIT_WORDS = {"unit", "units", "uom"}
_SAMPLE_SIZE = 5_000


@dataclass(frozen=True)
class PairedColumn:
    """The secondary column of a measurement."""

    index: int
    role: Literal["subunit", "unit", "equivalent"]
    unit: Unit | None = None

    def merge_cells(self, table: DataTable, primary_cells: pl.Series, primary_unit: Unit | None) -> pl.Series:
        """Return each pair of cells as one string that `parse_numbers` accepts, such as "5 ft 7"."""
        frame = pl.DataFrame({"0": normalize_text(primary_cells), "1": normalize_text(table.get_column(self.index))})
        primary, secondary = pl.col("0"), pl.col("1")
        if self.role == "unit":
            merged_text = pl.when(_is_unitless(primary)).then(primary + " " + secondary)
        elif self.role == "subunit":
            assert primary_unit
            has_both = _is_unitless(primary) & ~_is_missing(secondary)
            merged_text = pl.when(has_both).then(primary + f" {primary_unit.name} " + secondary)
        else:
            assert self.unit
            fallback = pl.when(_is_unitless(secondary)).then(secondary + f" {self.unit.name}").otherwise(secondary)
            merged_text = pl.when(_is_missing(primary)).then(fallback)
        return frame.select(pl.coalesce(merged_text, primary)).to_series()


def _is_unitless(cell: pl.Expr) -> pl.Expr:
    """Return an expression that is true where the text `cell` is a number with no unit, and not a missing value."""
    return cell.str.contains(r"^\d[\d.,/ ]*[¼-¾⅐-⅞]?$") & ~_is_missing(cell)


def _is_missing(cell: pl.Expr) -> pl.Expr:
    """Return an expression that is true where the text `cell` is null, a word such as "NA", 0, or a code like -99."""
    is_missing_code = cell.str.contains(r"^(0|-9+)([.,]0*)?$")
    return cell.is_null() | cell.str.to_lowercase().is_in(MISSING_VALUE_STRINGS) | is_missing_code


def find_subunit_column(table: DataTable, name: str, index: int, unit: Unit | None) -> PairedColumn | None:
    """Return the column after `index` if it holds the inches that follow feet, or the pounds that follow stones."""
    if unit is None or unit not in (FOOT, STONE) or index + 1 == len(table.headers):
        return None
    header = table.headers[index + 1]
    subunit = SUBUNITS[unit]
    if parse_header(header) != (name, subunit) and find_unit(" ".join(split_words(header))) is not subunit:
        return None
    values = _sample_values(table, index + 1, unit.kind, subunit)
    is_remainder = np.count_nonzero(values < unit.factor) >= np.count_nonzero(values >= unit.factor)
    return PairedColumn(index + 1, "subunit", subunit) if is_remainder else None


def detect_unit_columns(table: DataTable, excluded_indices: Container[int]) -> dict[int, Dimension]:
    """Return the dimension of each column such as "Weight unit", by index. Its cells must all be units."""
    dimensions = {}
    for index, header in enumerate(table.headers):
        if index not in excluded_indices and _UNIT_WORDS & set(split_words(header)):
            words = normalize_text(table.get_column(index).head(_SAMPLE_SIZE)).drop_nulls().unique()
            units = (find_unit(word) for word in words if word.lower() not in MISSING_VALUE_STRINGS)
            kinds = {unit.kind if unit else None for unit in units}
            if len(kinds) == 1 and (kind := kinds.pop()):
                dimensions[index] = kind
    return dimensions


def select_unit_column(table: DataTable, name: str, index: int, kinds: dict[int, Dimension]) -> PairedColumn | None:
    """Return the unit column among `kinds` for measurement `name` in column `index`.

    The first choice is one whose header names the measurement, then the next generic one, then the last generic one.
    """
    measure_by_index = {
        i: parse_header(" ".join(word for word in split_words(table.headers[i]) if word not in _UNIT_WORDS))[0]
        for i, kind in kinds.items()
        if kind == get_measurement(name).kind
    }
    specific_indices = [i for i, measure in measure_by_index.items() if measure == name]
    generic_indices = [i for i, measure in measure_by_index.items() if measure is None]
    candidates = specific_indices or [i for i in generic_indices if i > index] or generic_indices[-1:]
    return PairedColumn(candidates[0], "unit") if candidates else None


def find_equivalent_column(
    table: DataTable, kind: Dimension, columns: Sequence[tuple[int, Unit | None]]
) -> PairedColumn | None:
    """Return the second of two (index, unit) `columns` if their units differ and their non-missing values agree."""
    (first_index, first_unit), (second_index, second_unit) = columns[:2]
    if len(columns) > 2 or first_unit is None or second_unit is None or first_unit is second_unit:
        return None
    left = _sample_values(table, first_index, kind, first_unit)
    right = _sample_values(table, second_index, kind, second_unit)
    differs = (left > 0) & (right > 0) & (np.abs(left - right) > CONVERSION_TOLERANCE * left)
    return None if differs.any() else PairedColumn(second_index, "equivalent", second_unit)


def _sample_values(table: DataTable, index: int, kind: Dimension, unit: Unit) -> Floats:
    """Return the first `_SAMPLE_SIZE` values of column `index` in base units, reading unitless cells in `unit`."""
    return parse_numbers(table.get_column(index).head(_SAMPLE_SIZE), kind).to_base_units(unit)
