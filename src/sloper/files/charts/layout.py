"""Locating a chart in a raw table, in either orientation, and transposing it so that each size is a row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl

from sloper.core.errors import CellError, InputError, quote
from sloper.core.measurements import split_words
from sloper.core.messages import Message
from sloper.core.units import Unit, find_unit
from sloper.files.charts.ranges import parse_range
from sloper.files.limits import CHART_ROWS
from sloper.files.tabular.data_table import make_extra_cells_error
from sloper.files.tabular.headers import find_unit_in_captions, is_unit_row, merge_unit_row
from sloper.files.tabular.raw_table import RawTable

BOUND_KEYWORDS = {
    **dict.fromkeys(("from", "min", "minimum", "low", "lower"), "low"),
    **dict.fromkeys(("to", "max", "maximum", "high", "upper"), "high"),
}
_MAX_HEADER_SEARCH_LINES = 30
_GARMENT_CAPTION = re.compile(r"\b(finished|garment) (garment|measure|dimension)", re.I)


@dataclass(frozen=True)
class ChartLayout:
    """A chart's cells as text, with one row for each size.

    Attributes:
        name: The file and sheet, for messages.
        headers: The header of each column.
        rows: The cells below the headers.
        line_numbers: The one-based row in the file of each of `rows`, or its column if `is_transposed`.
        is_transposed: Whether the file has a column for each size.
        caption_unit: The unit stated by a title, a footnote or the corner cell.
        is_garment: Whether such a caption says that the values are of the finished garment.
        sheet_name: The worksheet's name, if the file is a workbook.
    """

    name: str
    headers: list[str]
    rows: list[list[str]]
    line_numbers: list[int]
    is_transposed: bool
    caption_unit: Unit | None
    is_garment: bool
    sheet_name: str

    def get_column(self, column_index: int) -> list[str]:
        """Return the cells of the column at `column_index`."""
        return [row[column_index] for row in self.rows]

    def make_error(self, row_index: int, column_index: int, text: str, *, code: str, **fields: Any) -> CellError:
        """Return an error for the cell at `row_index` and `column_index`, located in the file's own orientation."""
        message = Message(text, code=code, value=self.rows[row_index][column_index], **fields)
        if self.is_transposed:
            size_name = self.rows[row_index][0] or str(self.line_numbers[row_index])
            return CellError.from_location(self.name, column_index + 1, size_name, message)
        return CellError.from_location(self.name, self.line_numbers[row_index], self.headers[column_index], message)


def find_layout(table: RawTable, is_measure: Callable[[str], bool]) -> ChartLayout | None:
    """Return the layout whose header line names the most measurements, or None if no row or column names one.

    Ties go to a header row over a header column, then to the earliest line.
    """
    non_empty_rows = table.cells.with_row_index("line").filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    if not non_empty_rows.height:
        return None
    height = non_empty_rows["line"][-1] + 1
    name = table.name
    CHART_ROWS.check_quantity(height, name)
    cells = [list(map(_format_cell, row)) for row in table.cells.head(height).rows()]
    if table.headers is not None:
        cells.insert(0, list(table.headers))
    orientations = {False: cells, True: [list(column) for column in zip(*cells, strict=True)]}
    scores = {
        (is_transposed, index): _count_measure_headers(lines, index, is_measure)
        for is_transposed, lines in orientations.items()
        for index in range(min(len(lines), _MAX_HEADER_SEARCH_LINES))
    }
    if not any(scores.values()):
        return None
    is_transposed, header_index = max(scores, key=scores.__getitem__)
    phrases = (cell for row in cells for cell in row if len(split_words(cell)) > 1)
    captions = {phrase for phrase in phrases if not parse_range(phrase) and not is_measure(phrase)}
    caption_text = " | ".join(captions)
    is_garment = bool(_GARMENT_CAPTION.search(caption_text)) and "body" not in caption_text.lower()
    _check_single_chart(name, orientations[is_transposed][header_index:])
    headers, rows = _split_headers(orientations[is_transposed], header_index)
    if table.separator and not is_transposed:
        width = max(index + 1 for index, header in enumerate(headers) if header)
        for row_number, row in rows.items():
            if any(map(parse_range, row[width:])):
                raise make_extra_cells_error(name, row_number)
    unit = find_unit_in_captions(captions)
    return ChartLayout(name, headers, [*rows.values()], [*rows], is_transposed, unit, is_garment, table.sheet_name)


def _check_single_chart(name: str, lines: list[list[str]]) -> None:
    """Raise an error if the header `lines[0]` recurs under a title. With no title, it only marks a page break."""
    for previous, line in pairwise(filter(any, lines)):
        if line == lines[0] and sum(map(bool, previous)) == 1 and not parse_range(title := "".join(previous)):
            text = f"{name} has a second chart, under {quote(title)}."
            hint = "Put each chart in its own file or sheet."
            raise InputError(text, code="multiple_charts", hint=hint, file=name, value=title)


def _format_cell(cell: object) -> str:
    """Return a raw `cell` as stripped text: "" for None, and at most 10 significant digits for a fraction."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell.is_integer() else f"{cell:.10g}"  # a barcode has 13 digits
    return str(cell if cell is not None else "").strip()


def _count_measure_headers(lines: Sequence[Sequence[str]], index: int, is_measure: Callable[[str], bool]) -> int:
    """Count the cells of `lines[index]` that name a measurement and have a value in the next five lines."""
    next_lines = lines[index + 1 : index + 6]
    headers = (i for i, cell in enumerate(lines[index]) if cell and is_measure(cell))
    return sum(any(parse_range(line[i]) for line in next_lines) for i in headers)


def _split_headers(lines: list[list[str]], header_index: int) -> tuple[list[str], dict[int, list[str]]]:
    """Return the merged headers, and the data rows by one-based line number. A lone text cell is a title or note."""
    headers = list(lines[header_index])
    start = header_index + 1
    while start < len(lines) and (merged_headers := _merge_subheader(headers, lines[start])):
        headers = merged_headers
        start += 1
    rows = ((row_number, row) for row_number, row in enumerate(lines[start:], start + 1) if row != lines[header_index])
    data_rows = {row_number: row for row_number, row in rows if sum(map(bool, row)) > 1 or parse_range("".join(row))}
    return headers, data_rows


def _merge_subheader(headers: list[str], line: list[str]) -> list[str] | None:
    """Return `headers` merged with a `line` of units, or of "from" and "to" under spanning headers; otherwise None."""
    if sum(cell.lower().strip(".") in BOUND_KEYWORDS for cell in line) < 2:
        return merge_unit_row(headers, line) if is_unit_row(line) else None
    merged_headers = []
    spanning_header = ""
    for header, cell in zip(headers, line, strict=True):
        is_subheader = cell.lower().strip(".") in BOUND_KEYWORDS or find_unit(cell.strip("()[]"))
        spanning_header = header or (spanning_header if is_subheader else "")
        merged_headers.append(f"{spanning_header} {cell}".strip())
    return merged_headers
