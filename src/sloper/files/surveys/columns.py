"""Mapping a table's columns to measurements, ids and sexes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from sloper.core.errors import ColumnError, OptionError, format_names, quote
from sloper.core.measurements import MEASUREMENTS, find_measurement, get_measurement, normalise_name, split_words
from sloper.core.messages import Text, add_prefix
from sloper.core.units import UNITS, Dimension, Unit
from sloper.files.surveys import paired_columns
from sloper.files.surveys.previous_estimates import find_interval_headers
from sloper.files.surveys.published_formats import detect_published_format
from sloper.files.surveys.spec import TableSpec
from sloper.files.tabular.data_table import DataTable
from sloper.files.tabular.headers import ID, SEX, parse_header, parse_header_leniently, split_unit

UNIT_FROM_HEADER = "the header"
UNIT_FROM_CELLS = "each cell"


@dataclass(frozen=True)
class SourceColumn:
    """A column of an input table. `unit_source` is stored as `unit_from`, and is a `Text` if it names an option."""

    index: int
    header: str
    unit: Unit | None = None
    unit_source: str = UNIT_FROM_HEADER
    paired_column: paired_columns.PairedColumn | None = None


class ColumnMapping:
    """A table's columns by canonical name. A column named in `spec.map` overrides one recognized by its header.

    Attributes:
        resolved_columns: The columns whose units were resolved in an earlier chunk of the same file, by name.
        skipped_sheets: Other sheets, which are not read because they have fewer of the requested measurements.
        matched_selectors: The members of `spec.column_selectors` that this table has.
        ignored_indices: The columns named in `spec.ignore`.
        mapped_names: The name of each column in `spec.map`, by index.
        shadowed_names: The name of each recognized column that a mapped column overrides, by index.
    """

    def __init__(self, table: DataTable, spec: TableSpec) -> None:
        self.table = table
        self.published_format = detect_published_format(table.headers)
        self.resolved_columns: dict[str, SourceColumn] = {}
        self.skipped_sheets: list[str] = []
        self.matched_selectors: set[str] = set()
        self.ignored_indices = {column.index for selector in spec.ignore for column in self._use_selector(selector)}
        self._strict_names = {parse_header(header)[0] for header in table.headers}
        overrides = spec.column_unit.items()
        self._unit_overrides = {
            match.index: UNITS[unit] for key, unit in overrides for match in self._use_selector(key)
        }
        mapped_columns = self._apply_map(spec.map)
        self.mapped_names = {column.index: name for name, columns in mapped_columns.items() for column in columns}
        reserved_indices = self.mapped_names.keys() | self.ignored_indices
        interval_headers = find_interval_headers(table)
        self._by_name: dict[str, list[SourceColumn]] = defaultdict(list)
        for index, header in enumerate(table.headers):
            if header and index not in reserved_indices and header not in interval_headers:
                name, unit = self._interpret_header(header)
                self._by_name[name].append(self._override_unit(SourceColumn(index, header, unit)))
        self.shadowed_names = {column.index: name for name in mapped_columns for column in self._by_name.get(name, ())}
        self._by_name.update(mapped_columns)
        unit_columns = paired_columns.detect_unit_columns(table, reserved_indices)
        for name in self._by_name.keys() & MEASUREMENTS.keys():
            self._by_name[name] = self._pair_columns(name, self._by_name[name], unit_columns)

    @property
    def measurement_names(self) -> list[str]:
        """The built-in measurements in the table, and the custom ones that state a unit of length."""
        units = {name: columns[0].unit for name, columns in self._by_name.items()}
        return [name for name, unit in units.items() if name in MEASUREMENTS or (unit and unit.kind == "length")]

    def get_cells(self, column: SourceColumn, row_index: int | None = None) -> pl.Series:
        """Return all cells of `column`, or only the one at `row_index`, merged with any paired column."""
        table = self.table if row_index is None else self.table.slice_rows(row_index, row_index + 1)
        cells = table.get_column(column.index)
        return column.paired_column.merge_cells(table, cells, column.unit) if column.paired_column else cells

    def get_cell_text(self, column: SourceColumn, row_index: int) -> str:
        """Return one cell of `column` as text, merged with any paired column."""
        if column.paired_column:
            return str(self.get_cells(column, row_index)[0])
        return str(self.table.get_column(column.index)[row_index])

    def find_candidates(self, name: str) -> list[SourceColumn]:
        """Return every column that could be `name`. A custom name may also be a header or a position."""
        if name in (ID, SEX) or name in MEASUREMENTS:
            return self._by_name.get(name, [])
        key = normalise_name(name)
        matches = [column for label in self._by_name if normalise_name(label) == key for column in self._by_name[label]]
        return matches or [column for column in self._match_selector(name) if column.index not in self.ignored_indices]

    def find_by_name(self, name: str) -> SourceColumn | None:
        """Return the column for `name`, if any. Raise a `ColumnError` if there are several."""
        return self._get_unique_column(self.find_candidates(name), name)

    def find_first(self, name: str) -> SourceColumn | None:
        """Return the first column for `name`, if any. Use it for an optional column, where any will do."""
        return next(iter(self._by_name.get(name, [])), None)

    def find_by_header(self, selector: str) -> SourceColumn | None:
        """Return the column with this header or position, if any. Raise a `ColumnError` if there are several."""
        return self._get_unique_column(self._match_selector(selector), selector)

    def get_selector(self, index: int) -> str:
        """Return how options refer to column `index`: by its header if that is unambiguous, or else as "#3"."""
        header = self.table.headers[index]
        is_unique = self._match_selector(header) == [SourceColumn(index, header)]
        return header if header and is_unique and not re.search("[=,]", header) else f"#{index + 1}"

    def make_error(self, column: SourceColumn, text: str, code: str, **fields: Any) -> ColumnError:
        """Return an error with `text` prefixed by the location of `column`.

        The location is the message's first part, which the column editor omits.
        """
        message = add_prefix(f"{self.table.name}, column {quote(column.header)}: ", text)
        return ColumnError(message, code=code, file=self.table.name, column=column.header, **fields)

    def _match_selector(self, selector: str) -> list[SourceColumn]:
        """Return the columns that match a position ("#3"), or else an exact header, or else a normalized header."""
        columns = [SourceColumn(index, header) for index, header in enumerate(self.table.headers)]
        if re.fullmatch(r"#[1-9]\d{0,5}", selector):
            return columns[int(selector[1:]) - 1 :][:1]
        key = normalise_name(selector)
        exact_matches = [column for column in columns if column.header == selector]
        return exact_matches or [column for column in columns if key and normalise_name(column.header) == key]

    def _use_selector(self, selector: str) -> list[SourceColumn]:
        """Return the columns that match `selector`, and record a match in `matched_selectors`."""
        if columns := self._match_selector(selector):
            self.matched_selectors.add(selector)
        return columns

    def _override_unit(self, column: SourceColumn) -> SourceColumn:
        """Return `column` with the unit that the `column_unit` option gives it, or unchanged if it gives none."""
        unit = self._unit_overrides.get(column.index)
        return replace(column, unit=unit, unit_source=Text("{@column_unit}")) if unit else column

    def _get_unique_column(self, columns: Sequence[SourceColumn], name: str) -> SourceColumn | None:
        """Return the only one of `columns`, or None if it is empty. Raise a `ColumnError` if several match `name`."""
        if len(columns) > 1:
            headers = [column.header for column in columns]
            file = self.table.name
            text = f"{file}: the columns {format_names(headers)} could each be {name}."
            hint = Text("Rename one, or set {@map} to {}.", quote(f"{self.get_selector(columns[0].index)}={name}"))
            raise ColumnError(text, code="ambiguous_column", hint=hint, file=file, column=name, value=headers)
        return columns[0] if columns else None

    def _interpret_header(self, header: str) -> tuple[str, Unit | None]:
        """Return the canonical or custom name for `header`, and its unit.

        A header with the wrong kind of unit, such as "Chest (kg)", or a published survey's extra column gets the suffix
        "_column", so that it is not mistaken for a built-in measurement.
        """
        format_columns = self.published_format.columns if self.published_format else {}
        if header in format_columns:
            return format_columns[header], None
        name, unit = parse_header(header)
        if not name and not format_columns and (guess := parse_header_leniently(header))[0] not in self._strict_names:
            name, unit = guess
        if name and not any(format_columns[key] == name for key in format_columns if key in self.table.headers):
            return name, unit
        name = "_".join(split_words(split_unit(header)[0]))
        return (f"{name}_column" if find_measurement(name) or name in (ID, SEX) else name), unit

    def _apply_map(self, pairs: Mapping[str, str]) -> dict[str, list[SourceColumn]]:
        """Return the columns for each name in `pairs`, which may be COLUMN=NAME or NAME=COLUMN."""
        mapped_columns: dict[str, list[SourceColumn]] = defaultdict(list)
        for left, right in pairs.items():
            selector, target = (left, right) if self._match_selector(left) else (right, left)
            name, unit = parse_header(target)
            name = name or get_measurement(split_unit(target)[0]).name
            for column in self._match_selector(selector):
                if not name:
                    text = Text("{@map}: {} is not a measurement name.", quote(target))
                    hint = Text("To skip a column, use {@ignore}.")
                    raise OptionError(text, code="unknown_measurement", hint=hint, value=target)
                self.matched_selectors.add(left)
                if column.index not in self.ignored_indices:
                    origin = Text("{@map}") if unit else UNIT_FROM_HEADER
                    column = replace(column, unit=unit or self._interpret_header(column.header)[1], unit_source=origin)
                    mapped_columns[name].append(self._override_unit(column))
        return mapped_columns

    def _pair_columns(self, name: str, columns: list[SourceColumn], units: dict[int, Dimension]) -> list[SourceColumn]:
        """Return the `columns` for `name`, with the first joined to its subunit, equivalent or unit column."""
        primary, *other_columns = columns
        partner = paired_columns.find_subunit_column(self.table, name, primary.index, primary.unit)
        if not partner and other_columns:
            candidates = [(column.index, column.unit) for column in columns]
            partner = paired_columns.find_equivalent_column(self.table, MEASUREMENTS[name].kind, candidates)
        if not partner and not primary.unit:
            partner = paired_columns.select_unit_column(self.table, name, primary.index, units)
        if not partner or partner.index in self.ignored_indices:
            return columns
        other_columns = [column for column in other_columns if column.index != partner.index]
        return [replace(primary, paired_column=partner), *other_columns]
