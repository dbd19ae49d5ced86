"""Finding the invalid cells of a column, with an explanation for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sloper.core.arrays import Floats, Mask
from sloper.core.errors import CellError, InputError, quote
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.core.messages import Message, Text
from sloper.core.units import CM, FOOT, INCH, METRE, MM
from sloper.files.surveys.columns import ColumnMapping, SourceColumn
from sloper.files.tabular import number_formats
from sloper.files.tabular.cells import ParsedNumbers, normalize_text, parse_numbers
from sloper.files.tabular.data_table import EXTRA_CELLS_MESSAGE, DataTable
from sloper.files.tabular.headers import parse_header

_MAX_HEADER_CANDIDATES = 200


@dataclass(frozen=True)
class ColumnValidationError:
    """The invalid cells of one column. It is not an exception, and its messages are built only on demand.

    Attributes:
        row_mask: The invalid rows. It may be all false.
        format_message: Returns why the cell at a row index is invalid.
        name: The column's measurement, if any.
        format_hint: Returns a space and a suggestion for the cell at a row index, or "".
        remedy: The hint of the error that is raised unless invalid rows are skipped.
    """

    column: SourceColumn
    row_mask: Mask
    format_message: Callable[[int], Message]
    name: str = ""
    format_hint: Callable[[int], str] = lambda _: ""
    remedy: str = Text("Correct the cell, or exclude invalid rows with {@skip_invalid}.")


def validate_values(
    columns: ColumnMapping, name: str, column: SourceColumn, numbers: ParsedNumbers, values: Floats
) -> ColumnValidationError:
    """Return the unparsable, ambiguous and out-of-range cells of measurement `name`. `values` are in base units."""
    measurement = get_measurement(name)
    unit = column.unit or MM
    is_ambiguous = numbers.feet_mask | numbers.unitless_mask if unit is FOOT else numbers.feet_mask.copy()
    is_ambiguous[is_ambiguous] = number_formats.find_ambiguous_feet(values[is_ambiguous] / FOOT.factor)
    is_out_of_range = (values < measurement.minimum) | (values > measurement.maximum)
    is_invalid = numbers.unparsable_mask | is_ambiguous | is_out_of_range

    def format_message(row_index: int) -> Message:
        """Return why the cell at `row_index` is invalid: not a number, ambiguous feet, or out of range."""
        cell = columns.get_cell_text(column, row_index)
        if numbers.unparsable_mask[row_index]:
            code, text = "not_a_number", f"{quote(cell)} is not a number." + number_formats.get_parse_hint(cell)
        elif is_ambiguous[row_index]:
            code, text = "ambiguous_feet", f"{quote(cell)} {number_formats.AMBIGUOUS_FEET_MESSAGE}"
        else:
            display_unit = CM if numbers.has_unit_mask[row_index] and measurement.kind == "length" else unit
            code, text = "out_of_range", measurement.format_range_error(values[row_index], display_unit)
        return Message(text, code=code, measurement=name, value=cell)

    def format_hint(row_index: int) -> str:
        """Return a space and a sentence with the units in which the length at `row_index` would be in range, or ""."""
        raw_value = numbers.values[row_index]
        if name not in MEASUREMENTS or measurement.kind != "length" or numbers.has_unit_mask[row_index]:
            return ""
        low, high = measurement.minimum, measurement.maximum
        units = [option.plural for option in (CM, INCH, MM, METRE) if low <= raw_value * option.factor <= high]
        return f" It would be in range in {' or '.join(units)}." if units else ""

    error = ColumnValidationError(column, is_invalid, format_message, name, format_hint)
    if is_invalid.any() and 2 * np.count_nonzero(is_out_of_range) > np.count_nonzero(~np.isnan(values)) > 1:
        example = quote(f"{columns.get_selector(column.index)}=UNIT")
        remedy = Text("Most of the column is out of range. If its unit is wrong, set {@column_unit} to {}.", example)
        return replace(error, remedy=remedy)
    return error


def validate_row_widths(table: DataTable) -> list[ColumnValidationError]:
    """Return an error in the last column for the rows with extra cells, or an empty list."""
    if not table.overflow_indices:
        return []
    column = SourceColumn(len(table.headers) - 1, table.headers[-1])
    row_mask = np.isin(np.arange(len(table)), table.overflow_indices)
    return [ColumnValidationError(column, row_mask, lambda _: EXTRA_CELLS_MESSAGE)]


def validate_unique_ids(columns: ColumnMapping, column: SourceColumn, ids: pl.Series) -> list[ColumnValidationError]:
    """Return an error for the rows that repeat an earlier id, or an empty list. Ids such as "NA" may repeat."""

    def format_message(row_index: int) -> Message:
        """Return the message for the duplicate id at `row_index`, with the row number of its first occurrence."""
        first_row = columns.table.row_numbers[(ids == ids[row_index]).arg_true()[0]]
        cell = columns.get_cell_text(column, row_index)
        text = f"{quote(cell)} is also the id in row {first_row}. Ids must be unique."
        return Message(text, code="duplicate_id", value=cell)

    if np.diff(ids.hash().sort().to_numpy()).all():  # proving uniqueness is faster than locating duplicates
        return []
    is_missing = ids.is_null() | ids.str.to_lowercase().is_in(number_formats.MISSING_VALUE_STRINGS)
    return [ColumnValidationError(column, (~ids.is_first_distinct() & ~is_missing).to_numpy(), format_message)]


def parse_sampling_weights(columns: ColumnMapping, column: SourceColumn) -> tuple[pl.Series, ColumnValidationError]:
    """Return the weights in `column`, and the cells that are unparsable or negative.

    A cell such as "1,250" raises a `CellError`, unless another, such as "12,5", shows that commas are decimal.
    """
    table = columns.table
    cells = table.get_column(column.index)
    numbers = parse_numbers(cells)
    is_ambiguous = numbers.ambiguous_thousands_mask
    if is_ambiguous.any() and not normalize_text(cells).str.contains(r",(\d{1,2}|\d{4,})$|^0,").any():
        row_index = int(is_ambiguous.argmax())
        cell = columns.get_cell_text(column, row_index)
        text = f"the comma in {quote(cell)} could separate decimals or thousands."
        message = Message(text, code="ambiguous_separator", hint="Remove the comma.", value=cell)
        raise CellError.from_location(table.name, int(table.row_numbers[row_index]), column.header, message)

    def format_message(row_index: int) -> Message:
        """Return the message for the unparsable or negative sampling weight at `row_index`."""
        cell = columns.get_cell_text(column, row_index)
        text = f"A sampling weight must be a number, 0 or more, got {quote(cell)}."
        return Message(text, code="invalid_weight", value=cell)

    error = ColumnValidationError(column, numbers.unparsable_mask | (numbers.values < 0), format_message)
    return pl.Series(numbers.values, nan_to_null=True), error


def check_single_header(table: DataTable, name: str, column: SourceColumn, unparsable_mask: Mask) -> None:
    """Raise an `InputError` if an unparsable cell of measurement `name` is in the header row of a second table.

    Skipping that row would be unsafe, because the rows below it may have other columns or units.
    """
    for row_index in np.flatnonzero(unparsable_mask)[:_MAX_HEADER_CANDIDATES].tolist():
        if parsed_name := parse_header(table.get_cell_text(column.index, row_index))[0]:
            cells = (table.get_cell_text(index, row_index) for index in range(len(table.headers)))
            if parsed_name == name or sum(parse_header(cell)[0] in MEASUREMENTS for cell in cells) > 1:
                row = int(table.row_numbers[row_index])
                text = f"{table.name}, row {row}: another table starts here, with different headers."
                hint = "Put each table in a separate file or sheet."
                raise InputError(text, code="multiple_tables", hint=hint, file=table.name, row=row)
