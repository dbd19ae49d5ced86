"""Running the stages of `read_survey` while recording errors instead of raising them, and summarizing the result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from sloper.core.arrays import Floats, Ints
from sloper.core.errors import SloperError, format_names, quote
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.core.messages import Message
from sloper.core.survey import Survey
from sloper.core.units import Unit, get_display_unit
from sloper.files.surveys import read
from sloper.files.surveys.columns import UNIT_FROM_CELLS
from sloper.files.surveys.conditions import parse_conditions
from sloper.files.surveys.loading import find_best_sheets, load_sheets, select_sheet
from sloper.files.surveys.normalized_table import LABEL_PREFIX, WEIGHT_KEY, NormalizedTable
from sloper.files.surveys.sex_codes import describe_unknown_codes
from sloper.files.surveys.spec import SurveySpec
from sloper.files.surveys.summary import ColumnSummary, Histogram
from sloper.files.surveys.write import DECIMAL_PLACES
from sloper.files.tabular.data_table import DataTable
from sloper.files.tabular.headers import ID, SEX

_ROW_INDEX_KEY = "row_index:"
_EXAMPLE_COUNT = 3
_MAX_LISTED_CODES = 12
_MAX_BIN_COUNT = 16
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


@dataclass
class SurveyInspection:
    """The result of each stage that was reached. Row indices refer to `normalized_table`."""

    error: SloperError | None = None  # the error that `read_survey` raises
    sheet_names: Sequence[str] = ()
    normalized_table: NormalizedTable | None = None
    selected_survey: Survey | None = None  # the rows that match the conditions, including invalid ones
    selected_indices: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    valid_survey: Survey | None = None
    valid_indices: Ints = field(default_factory=lambda: np.zeros(0, np.intp))

    @contextmanager
    def capture_errors(self) -> Iterator[None]:
        """Suppress a `SloperError`, and store it in `error` if it is the first."""
        try:
            yield
        except SloperError as error:
            self.error = self.error or error


def inspect_survey(source: object, query: read.SurveyQuery, spec: SurveySpec) -> SurveyInspection:
    """Read `source` as `read_survey` does, continuing after each error where possible."""
    conditions = parse_conditions(spec.where, query.unit)
    selection = replace(read.build_column_selection(query, conditions), lenient=True)
    result = SurveyInspection()
    with result.capture_errors():
        sheets = load_sheets(source, selection, spec)
        result.sheet_names = [sheet.table.sheet_name for sheet in sheets if sheet.table.sheet_name]
        best_sheets = find_best_sheets(sheets, selection)
        with result.capture_errors():
            read.check_tables([select_sheet(best_sheets)], spec)
        result.normalized_table = parsed_table = read.normalize_table(best_sheets[0], selection, spec)
        result.error = result.error or next((error for *_, error in parsed_table.column_errors), None)
        parsed_table.series[_ROW_INDEX_KEY] = pl.int_range(len(parsed_table.table), eager=True)
        frame, provenance = read.combine_and_filter([parsed_table], selection, spec, conditions)
        result.selected_survey = read.build_survey(frame, provenance, [parsed_table])
        result.selected_indices = frame[_ROW_INDEX_KEY].to_numpy()
        with result.capture_errors():
            read.select_valid_rows(frame, provenance, [parsed_table], spec.skip_invalid)
        frame, provenance = read.select_valid_rows(frame, provenance, [parsed_table], skip_invalid=True)
        result.valid_survey = read.build_survey(frame, provenance, [parsed_table])
        result.valid_indices = frame[_ROW_INDEX_KEY].to_numpy()
    return result


def describe_columns(
    parsed_table: NormalizedTable, valid_survey: Survey | None, length_unit: str
) -> Iterator[ColumnSummary]:
    """Yield a summary of each input column, with statistics over `valid_survey` and lengths in `length_unit`."""
    columns = parsed_table.columns
    table = parsed_table.table
    errors = {column.index: (key, error) for key, sources, error in parsed_table.column_errors for column in sources}
    readable_names = {*MEASUREMENTS, ID, SEX, *columns.measurement_names}
    for index, header in enumerate(table.headers):
        key = ""
        fields: dict[str, Any] = {}
        if index in errors:
            key, error = errors[index]
            fields = {"problem": error.message, "stops": True}
        elif index in parsed_table.used_columns:
            key, column = parsed_table.used_columns[index]
            if column.unit:
                unit = None if column.unit_source == UNIT_FROM_CELLS else column.unit.name
                fields = {"unit": unit, "unit_from": column.unit_source}
            if valid_survey is not None and key in valid_survey.columns:
                display_unit = get_display_unit(get_measurement(key).kind, length_unit)
                fields |= _compute_statistics(valid_survey[key], display_unit)
        elif name := columns.shadowed_names.get(index):
            fields["problem"] = Message(f"Another column is read as {name}.", code="shadowed_column", column=header)
        elif (name := columns.mapped_names.get(index)) and name not in readable_names:
            text = f"{name} is a custom measurement, so it is read only if its unit is stated."
            fields["problem"] = Message(text, code="unknown_unit", column=header, measurement=name)
        if key == SEX and (codes := parsed_table.unknown_sex_codes):
            fields = {"problem": describe_unknown_codes(codes), "unknown_codes": codes[:_MAX_LISTED_CODES]} | fields
        if key and not key.startswith(LABEL_PREFIX):
            fields["read_as"] = "sampling weight" if key == WEIGHT_KEY else key
        fields["examples"] = [table.get_cell_text(index, i) for i in range(min(_EXAMPLE_COUNT, len(table)))]
        is_ignored = index in columns.ignored_indices
        yield ColumnSummary(header=header, key=columns.get_selector(index), ignored=is_ignored, **fields)


def _compute_statistics(column: Floats, unit: Unit) -> dict[str, Any]:
    """Return the `ColumnSummary` statistics, in `unit`, of `column`: base units, NaN if missing, shape (row_count,)."""
    values = column[~np.isnan(column)] / unit.factor
    fields = {"count": len(values), "missing": len(column) - len(values), "shown_in": unit.name}
    if not len(values):
        return fields
    low, median, high = np.quantile(values, [0, 0.5, 1]).round(DECIMAL_PLACES[unit.name]).tolist()
    bin_counts, edges = np.histogram(values.round(6), min(_MAX_BIN_COUNT, int(np.ceil(np.sqrt(len(values))))))
    histogram = Histogram(edges=edges.round(3).tolist(), counts=bin_counts.tolist())
    return fields | {"low": low, "median": median, "high": high, "histogram": histogram}


def describe_layout(table: DataTable) -> Iterator[str]:
    """Yield notes on the sheet, separator and titles of `table`."""
    if table.sheet_name:
        yield f"The sheet is {quote(table.sheet_name)}."
    if table.separator and len(table.headers) > 1:
        yield f"Cells are separated by {_SEPARATOR_NAMES[table.separator]}."
    if table.titles:
        yield f"Skipped above the header: {format_names(table.titles, 3)}."
