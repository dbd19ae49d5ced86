"""Extracting a table from raw cells: detecting its header and dropping titles, blank rows and totals."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sloper.core.arrays import Ints
from sloper.core.errors import InputError
from sloper.core.messages import Message, add_prefix
from sloper.core.units import parse_quantity
from sloper.files.tabular.cells import normalize_text
from sloper.files.tabular.headers import has_only_units, is_data_row, is_subheader_row, is_unit_row, merge_unit_row
from sloper.files.tabular.raw_table import RawTable
from sloper.files.tabular.summary_rows import find_summary_rows

_HEADER_SEARCH_ROWS = 50
_MAX_CELL_TEXT_LENGTH = 80
_COMMENT_PATTERN = r"^#\D|^[-=_*`~]{3,}\w*$|^\x1a$"  # a comment, a horizontal rule or the DOS end-of-file character
_NOTE_PATTERN = _COMMENT_PATTERN + r"|\p{L}{2}.* .*\p{L}{2}"  # also prose, such as "Measured in May"
EXTRA_CELLS_MESSAGE = Message(
    "This row has more cells than the header has names.",  # part of a file format: see `sloper.files.rosters`
    code="extra_cells",
    hint="Look for a decimal comma or other separator that is not in quotes, or a column with no header.",
)


@dataclass(frozen=True)
class DataTable:
    """A header and its data rows. A row index is a position in `cells`; a row number is what a spreadsheet shows."""

    name: str
    headers: tuple[str, ...]
    cells: pl.DataFrame
    row_numbers: Ints
    skipped_row_numbers: tuple[int, ...] = ()  # totals, notes and repeated headers
    overflow_indices: tuple[int, ...] = ()  # rows with more cells than headers
    header_row: tuple[str, ...] = ()  # before merging with unit rows and subheaders
    source_frame: pl.DataFrame | None = None
    separator: str = ""
    titles: tuple[str, ...] = ()  # the rows above the header
    sheet_name: str = ""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def slice_rows(self, start: int, stop: int) -> "DataTable":
        """Return the rows with indices in [start, stop). Only the first slice reports the skipped rows."""
        return replace(
            self,
            cells=self.cells[start:stop],
            row_numbers=self.row_numbers[start:stop],
            source_frame=None if self.source_frame is None else self.source_frame[start:stop],
            skipped_row_numbers=() if start else self.skipped_row_numbers,
            overflow_indices=tuple(index - start for index in self.overflow_indices if start <= index < stop),
        )

    def check_row_widths(self) -> None:
        """Raise an `InputError` for the first row with more cells than headers."""
        if self.overflow_indices:
            raise make_extra_cells_error(self.name, int(self.row_numbers[self.overflow_indices[0]]))

    def get_column(self, index: int) -> pl.Series:
        """Return the cells of column `index`."""
        return self.cells.to_series(index)

    def get_cell_text(self, column_index: int, row_index: int) -> str:
        """Return one cell's normalized text, truncated for display."""
        return (normalize_text(self.get_column(column_index).slice(row_index, 1))[0] or "")[:_MAX_CELL_TEXT_LENGTH]


def make_extra_cells_error(name: str, row_number: int) -> InputError:
    """Return the error for row `row_number` of table `name` having more cells than headers."""
    return InputError(add_prefix(f"{name}, row {row_number}: ", EXTRA_CELLS_MESSAGE), file=name, row=row_number)


def find_table(raw: RawTable, is_known: Callable[[str], bool], keep_all_rows: bool = False) -> DataTable:
    """Return the table in `raw`.

    Args:
        raw: The cells of a file or sheet.
        is_known: Whether a cell is a recognized header. The header row is the one with the most of these, with ties
            broken by the number of non-numeric cells. Without a header row, columns are named "#1", "#2" and so on.
        keep_all_rows: Whether to keep rows that may be either data or notes, as a roster must.
    """
    if raw.headers is not None:
        return _wrap_frame(raw, raw.headers)
    rows = [[(cell or "").strip() for cell in row] for row in raw.cells.head(_HEADER_SEARCH_ROWS).rows()]
    words = [[cell for cell in row if cell and parse_quantity(cell) is None] for row in rows]
    index = max(range(len(rows)), key=lambda i: (sum(map(is_known, words[i])), len(words[i])))
    if not any(map(is_known, rows[index])) and is_data_row(rows, index):
        start = next(i for i, row in enumerate(rows) if any(map(parse_quantity, row)))
        width = max(i + 1 for row in rows[start:] for i, cell in enumerate(row) if cell)
        selectors = tuple(f"#{i + 1}" for i in range(width))
        return _extract_data_rows(raw, start, selectors, selectors, keep_all_rows)
    if index + 1 < len(rows) and any(map(is_known, words[index + 1])) and is_subheader_row(*rows[index : index + 2]):
        index += 1
    header_start = index - 1 if index and is_subheader_row(rows[index - 1], rows[index]) else index
    headers = [lower or upper for upper, lower in zip(rows[header_start], rows[index], strict=True)]
    data_start = index + 1
    next_index = next((i for i in range(data_start, len(rows)) if any(rows[i])), index)
    if next_index > index and is_unit_row(rows[next_index]):
        headers = merge_unit_row(headers, rows[next_index])
        data_start = next_index + 1
    elif header_start and has_only_units(rows[header_start - 1]):
        header_start -= 1
        headers = merge_unit_row(headers, rows[header_start])
    width = max((i + 1 for i, header in enumerate(headers) if header), default=1)
    raw = _rejoin_decimal_commas(raw, data_start, width)
    table = _extract_data_rows(raw, data_start, tuple(headers[:width]), tuple(rows[index]), keep_all_rows)
    return replace(table, titles=tuple(" ".join(filter(None, row)) for row in rows[:header_start] if any(row)))


def parse_next_chunk(first_chunk: DataTable, raw: RawTable) -> DataTable:
    """Return the table in a later chunk of a roster, using the headers of `first_chunk`."""
    if raw.headers is not None:
        return _wrap_frame(raw, raw.headers)
    raw = _rejoin_decimal_commas(raw, 0, len(first_chunk.headers))
    return _extract_data_rows(raw, 0, first_chunk.headers, first_chunk.header_row, keep_all_rows=True)


def _rejoin_decimal_commas(raw: RawTable, data_start: int, header_count: int) -> RawTable:
    """Undo the split of 1,72 or 96,5 in a one-column file, which has no semicolon to imply decimal commas."""
    if header_count != 1 or raw.separator != ",":
        return raw
    row_text = pl.concat_str(pl.all(), separator=",", ignore_nulls=True)
    split_rows = raw.cells.slice(data_start).filter(pl.any_horizontal(False, pl.exclude("0").is_not_null()))
    if split_rows.is_empty() or not split_rows.select(row_text.str.contains(r"^(\d+,\d|[12],\d\d)$").all()).item():
        return raw
    null_columns = (pl.lit(None, pl.String).alias(name) for name in raw.cells.columns[1:])
    return replace(raw, cells=raw.cells.with_columns(row_text.replace("", None).alias("0"), *null_columns))


def _wrap_frame(raw: RawTable, headers: tuple[str, ...]) -> DataTable:
    """Return every row of `raw` as data. It is from Parquet or a data frame, whose schema supplies `headers`."""
    row_numbers = np.arange(raw.cells.height) + raw.row_offset + 1
    return DataTable(raw.name, headers, raw.cells, row_numbers, source_frame=raw.source_frame)


def _extract_data_rows(
    raw: RawTable, start: int, headers: tuple[str, ...], header_row: tuple[str, ...], keep_all_rows: bool
) -> DataTable:
    """Return the rows from index `start`, without blank rows, notes, repeated headers and summary rows."""
    rows = raw.cells.slice(start)
    width = len(headers)
    key_indices = [i for i, header in enumerate(headers) if header][:3] or [0]
    features = rows.select(
        cell_count=pl.sum_horizontal(pl.all().is_not_null()),
        label=pl.coalesce(rows.columns[: key_indices[0] + 2]).str.strip_chars(),
        overflows=pl.any_horizontal(False, *(pl.col(name).str.strip_chars() != "" for name in rows.columns[width:])),
        is_header=pl.all_horizontal(pl.nth(i).str.strip_chars() == header_row[i] for i in key_indices),
    )
    has_one_cell = pl.col("cell_count") == 1
    note_pattern = _COMMENT_PATTERN if keep_all_rows else _NOTE_PATTERN
    flags = features.select(
        "overflows",
        "is_header",
        is_blank=(pl.col("cell_count") == 0) | (has_one_cell & (pl.col("label") == "")),
        is_note=has_one_cell & pl.col("label").str.contains(note_pattern) & (width > 1),
    )
    overflows, is_header, is_blank, is_note = (flag.fill_null(False).to_numpy(writable=True) for flag in flags)
    if is_header.any():  # a header that differs in a later column starts another table, which must be reported
        matches = (pl.nth(i).fill_null("").str.strip_chars() == header_row[i] for i in range(width))
        is_header[is_header] = rows.filter(is_header).select(pl.all_horizontal(matches)).to_series().to_numpy()
    is_skipped = is_note | is_header
    is_skipped |= find_summary_rows(rows, features["label"], is_blank | is_skipped, keep_all_rows)
    is_data = ~(is_blank | is_skipped)
    row_numbers = np.arange(rows.height) + raw.row_offset + start + 1
    cells = rows.select(rows.columns[:width])
    return DataTable(
        raw.name,
        headers,
        cells if is_data.all() else cells.filter(is_data),
        row_numbers[is_data],
        skipped_row_numbers=tuple(row_numbers[is_skipped].tolist()),
        overflow_indices=tuple(np.flatnonzero(overflows[is_data]).tolist()) if raw.separator else (),
        header_row=header_row,
        separator=raw.separator,
        sheet_name=raw.sheet_name,
    )
