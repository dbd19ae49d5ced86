"""Reading CSV, TSV, Excel and Parquet files and data frames into uninterpreted cells."""

import csv
import io
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sloper.core.errors import InputError, OptionError, format_names, quote
from sloper.files.limits import CELLS, COLUMNS, LINE, ROWS, SHEETS, TABLE_SIZE, WORKBOOK_CELLS
from sloper.files.tabular.parquet_limits import check_decoded_text_size, check_parquet_limits, translate_parquet_errors
from sloper.files.tabular.workbook_limits import check_workbook_limits, make_corrupt_workbook_error
from sloper.files.text import decode_text, read_bytes

_SEPARATORS = "\t;|,"  # in order of priority: the comma is last because it is also a decimal separator
_SAMPLE_LINE_COUNT = 200


@dataclass(frozen=True)
class RawTable:
    """The cells of a file, sheet or chunk, in columns named "0", "1" and so on."""

    name: str  # for messages: the file's base name, and any `sheet_name`
    cells: pl.DataFrame
    headers: tuple[str, ...] | None = None  # only for Parquet and data frames, which have a schema
    separator: str = ""  # only for delimited text, where an extra one shifts cells beyond the header
    source_frame: pl.DataFrame | None = None  # the columns of a source with a schema, with their original dtypes
    row_offset: int = 0  # the number of rows in earlier chunks
    sheet_name: str = ""  # only in a workbook of several sheets


def read_raw_tables(source: object, sheet: str | None = None, encoding: str | None = None) -> list[RawTable]:
    """Return one table, or one for each sheet of a workbook. The format is detected from the content, not the name."""
    if not isinstance(source, str | os.PathLike):
        return [convert_frame("the data frame", _to_polars_frame(source))]
    path = Path(source)
    data = read_bytes(path, TABLE_SIZE)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_sheets(data, path.name, sheet)
    if data.startswith(b"PAR1"):
        with translate_parquet_errors(path.name):
            check_parquet_limits(io.BytesIO(data), path.name)
            return [convert_parquet_frame(path.name, pl.read_parquet(data))]
    text = decode_text(data, path.name, encoding)
    del data  # otherwise three copies of a large file would be in memory
    return [parse_delimited(text, path.name)]


def parse_delimited(text: str, name: str, template: RawTable | None = None) -> RawTable:
    """Split `text` into cells, using the separator and width of `template` (a file's first chunk) if there is one."""
    if not template and (not text or text.isspace()):
        raise _make_empty_file_error(name)
    _check_line_lengths(text, name)
    if template:
        separator = template.separator
        width = template.cells.width
    else:
        lines = text[: 2**20].split("\n")[:_SAMPLE_LINE_COUNT]
        separator = max(_SEPARATORS, key=lambda candidate: _count_consistent_lines(lines, candidate))
        width = max(line.count(separator) for line in lines) + 2  # one spare column, to detect extra cells
    row_count = text.count("\n") + (not text.endswith("\n"))
    COLUMNS.check_quantity(width - 1, name)
    ROWS.check_quantity(row_count, name)
    CELLS.check_quantity(row_count * (width - 1), name)
    cells = pl.read_csv(
        _replace_unpaired_quotes(text, separator).encode(),
        has_header=False,
        separator=separator,
        schema={str(index): pl.String for index in range(width)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    return RawTable(name, cells, separator=separator)


def _make_empty_file_error(name: str) -> InputError:
    """Return the error for the file or data frame `name` when it has no cells."""
    return InputError(f"{name} is empty.", code="empty_file", file=name)


def _check_line_lengths(text: str, name: str) -> None:
    """Enforce `LINE` without visiting every line, by advancing to the last newline within the limit."""
    start = 0
    while len(text) - start > LINE.maximum:
        start = text.rfind("\n", start, start + LINE.maximum + 1) + 1
        if not start:
            raise LINE.make_error(name, "has a line longer")


def _count_consistent_lines(lines: list[str], separator: str) -> int:
    """Return how many of `lines` have the most frequent field count above 1."""
    widths = Counter(len(next(csv.reader([line[:100_000]], delimiter=separator), [])) for line in lines)
    return max((line_count for width, line_count in widths.items() if width > 1), default=0)


def _replace_unpaired_quotes(text: str, separator: str) -> str:
    """Replace each quote that encloses no field, as in 5'7", with an inch mark, so that it opens no quoted field."""
    if '"' not in text:
        return text
    delimiters = re.escape(separator) + r"\n"
    if f'{separator} "' in text or f'" {separator}' in text:
        text = re.sub(rf'(?<![^{delimiters}]) *("[^"\n]*") *(?![^{delimiters}])', r"\1", text)
    well_formed = rf'(?:[^"]++|(?<![^{delimiters}])"(?:[^"]++|"")*+"(?![^{delimiters}]))*+'
    return re.sub(rf'({well_formed})("?)', lambda match: match[1] + ("″" if match[2] else ""), text)


def _read_sheets(data: bytes, name: str, selector: str | None) -> list[RawTable]:
    """Return the sheet named `selector`, or else every visible sheet that has cells."""
    import fastexcel

    tables = []
    cell_count = 0
    try:
        if data.startswith(b"PK"):
            check_workbook_limits(data, name)
        workbook = fastexcel.read_excel(data)
        all_titles = workbook.sheet_names
        SHEETS.check_quantity(len(all_titles), name)
        titles = [title for title in all_titles if selector is None or title.casefold() == selector.casefold()]
        if not titles:
            text = f"{name} has no sheet {quote(selector or '')}. Its sheets are {format_names(all_titles)}."
            raise OptionError(text, code="invalid_choice", option="sheet", value=selector, file=name)
        for title in titles:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            cell_count += sheet.width * sheet.height
            WORKBOOK_CELLS.check_quantity(cell_count, name, "spans")
            if sheet.width and (selector or sheet.visible == "visible"):
                COLUMNS.check_quantity(sheet.width, name)
                sheet_name = title if len(all_titles) > 1 else ""
                table_name = f"{name}, sheet {quote(title)}" if sheet_name else name
                tables.append(RawTable(table_name, _rename_by_index(pl.DataFrame(sheet)), sheet_name=sheet_name))
    except fastexcel.FastExcelError:
        raise make_corrupt_workbook_error(name) from None
    if not tables:
        raise _make_empty_file_error(name)
    return tables


def _to_polars_frame(source: Any) -> pl.DataFrame:
    """Convert a polars or pandas frame, a dict of columns or a list of rows to a polars `DataFrame`.

    A named pandas index becomes a column.
    """
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "reset_index") and any(source.index.names):
        source = source.reset_index()
    try:
        if hasattr(source, "items"):  # converting pandas column by column does not need pyarrow
            return pl.DataFrame([_to_polars_series(str(header), cells) for header, cells in source.items()])
        return pl.DataFrame(source)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        text = f"Expected a path or a data frame, got {type(source).__name__}: {error}"
        raise InputError(text, code="invalid_type") from None


def _to_polars_series(header: str, cells: Any) -> pl.Series:
    """Convert the array-like `cells` to a series named `header`: numeric if they are, else text. Missing is null."""
    array = np.asarray(cells)
    if array.dtype.kind in "iuf":
        return pl.Series(header, array, nan_to_null=True)
    return pl.Series(header, list(map(str, array.tolist())), pl.String).replace(["None", "nan", "<NA>", "NaT"], None)


def convert_parquet_frame(name: str, frame: pl.DataFrame) -> RawTable:
    """Return `convert_frame(name, frame)`, after checking the decoded size of its strings."""
    check_decoded_text_size(frame, name)
    return convert_frame(name, frame)


def convert_frame(name: str, frame: pl.DataFrame) -> RawTable:
    """Return the scalar columns of `frame` as a table of numbers and strings."""
    COLUMNS.check_quantity(frame.width, name)
    scalars = frame.drop(pl.selectors.nested(), pl.selectors.binary(), pl.selectors.object(), pl.selectors.duration())
    if not scalars.width:
        raise _make_empty_file_error(name)
    cells = _rename_by_index(scalars.cast({~pl.selectors.numeric(): pl.String}))
    return RawTable(name, cells, tuple(scalars.columns), source_frame=frame)


def _rename_by_index(frame: pl.DataFrame) -> pl.DataFrame:
    """Return `frame` with its columns renamed "0", "1" and so on."""
    return frame.rename({header: str(index) for index, header in enumerate(frame.columns)})
