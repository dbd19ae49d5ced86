"""Rendering of report tables as a formatted Excel workbook, set up for printing."""

import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import ceil
from typing import Any

import xlsxwriter

from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportGrid, ReportTable

_ACCENT_COLOUR, _HIGHLIGHT_COLOUR, _BORDER_COLOUR = "#1f3a5f", "#e9eff6", "#d5dbe3"
_CREATION_DATE = datetime(2000, 1, 1)  # fixed, so that the same tables give the same bytes
_HEADER_ROW = 3
_HEADER_STYLE = {"bold": True, "font_color": "white", "bg_color": _ACCENT_COLOUR}
_MAX_COLUMN_WIDTH = 60  # characters
_GRID_CELL_WIDTH, _GRID_ROW_HEIGHT = 4.5, 20  # characters, points
_PORTRAIT_WIDTH, _LANDSCAPE_WIDTH = 120, 170  # characters per page at 75% scale


def render_workbook(title: str, tables: Iterable[ReportTable], summary: str = "") -> bytes:
    """Return an XLSX file with a worksheet for each of `tables`. `summary` precedes the first one's note."""
    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        workbook.set_properties({"title": _replace_surrogates(title), "created": _CREATION_DATE})
        for index, table in enumerate(tables):
            if isinstance(table, ReportGrid):
                _add_grid_worksheet(workbook, title, table)
            else:
                _add_worksheet(workbook, title, table, f"{summary} {table.note}".strip() if index == 0 else table.note)
    return buffer.getvalue()


def _add_worksheet(workbook: Any, title: str, table: ReportTable, note: str) -> None:
    """Add a formatted worksheet to the xlsxwriter `workbook`: `title`, `note`, any group headings, then `table`."""
    sheet = workbook.add_worksheet(table.title)
    text_rows = table.format_rows()
    widths = [
        min(_MAX_COLUMN_WIDTH, max(10, len(column.title) + 3, *(len(row[index]) + 3 for row in text_rows)))
        for index, column in enumerate(table.columns)
    ]
    _write_headings(workbook, sheet, title, table, note, widths)
    for index, (column, decimals) in enumerate(zip(table.columns, table.compute_decimal_places(), strict=True)):
        is_text = column.style in ("text", "prose")
        alignment = {"align": "left" if is_text else "right", "valign": "top"}
        sheet.set_column(index, index, widths[index])
        _write_cell(sheet, _HEADER_ROW, index, column.title, workbook.add_format(_HEADER_STYLE | alignment))
        number_format = "0.0%" if column.style == "share" else f"#,##0.{'0' * decimals}".removesuffix(".")
        style = {"num_format": "@" if is_text else number_format, "text_wrap": widths[index] == _MAX_COLUMN_WIDTH}
        style |= {"bottom": 1, "bottom_color": _BORDER_COLOUR, **alignment}
        highlight_style = {**style, "bold": True, "bg_color": _HIGHLIGHT_COLOUR}
        formats = workbook.add_format(style), workbook.add_format(highlight_style)
        for row_index, cells in enumerate(table.rows):
            cell_format = formats[row_index == table.highlight_index]
            _write_cell(sheet, _HEADER_ROW + 1 + row_index, index, cells[index], cell_format)
    _configure_printing(sheet, sum(widths))


def _add_grid_worksheet(workbook: Any, title: str, grid: ReportGrid) -> None:
    """Add a worksheet that prints `grid` on one page, with a line around each region of one code, then its legend."""
    sheet = workbook.add_worksheet(grid.sheet_name)
    widths = [len(grid.columns[0].title) + 3, *[_GRID_CELL_WIDTH] * (len(grid.columns) - 1)]
    _write_headings(workbook, sheet, title, grid, grid.note, widths)
    centred = {"align": "center", "valign": "vcenter", "num_format": "@"}
    header_format = workbook.add_format(_HEADER_STYLE | centred)
    for index, column in enumerate(grid.columns):
        sheet.set_column(index, index, widths[index])
        _write_cell(sheet, _HEADER_ROW, index, column.title, header_format)
    for row_index, (heading, cells) in enumerate(grid.outline_rows(), _HEADER_ROW + 1):
        sheet.set_row(row_index, _GRID_ROW_HEIGHT)
        _write_cell(sheet, row_index, 0, heading, header_format)
        for index, (text, sides) in enumerate(cells, 1):
            borders = {"border": 1, "border_color": _BORDER_COLOUR} | {f"{side}_color": "black" for side in sides}
            _write_cell(sheet, row_index, index, text, workbook.add_format(centred | borders))
    legend_width = max((len(f"{code} = {meaning}") for code, meaning in grid.legend), default=0)
    span = ceil((legend_width + 2) / _GRID_CELL_WIDTH)
    legend_row_count = ceil(len(grid.legend) / max((len(widths) - 1) // span, 1))
    for index, (code, meaning) in enumerate(grid.legend):
        column_index, row_index = divmod(index, legend_row_count)
        row_index += _HEADER_ROW + len(grid.rows) + 2
        _write_cell(sheet, row_index, 1 + span * column_index, f"{code} = {meaning}", None)
    sheet.fit_to_pages(1, 1)


def _write_headings(
    workbook: Any, sheet: Any, title: str, table: ReportTable, note: str, widths: Sequence[float]
) -> None:
    """Write `title`, `note` and the group headings of `table`, whose columns are `widths` characters wide."""
    title_format = workbook.add_format({"bold": True, "font_size": 14, "font_color": _ACCENT_COLOUR})
    _write_cell(sheet, 0, 0, f"{title}: {table.title.lower()}", title_format)
    note_format = workbook.add_format({"text_wrap": True, "valign": "top", "font_color": "#555555"})
    sheet.merge_range(1, 0, 1, len(widths) - 1, "", note_format)
    _write_cell(sheet, 1, 0, note, note_format)
    sheet.set_row(1, 15 * (len(note) // sum(widths) + 2))
    start = 0
    for group, span in table.get_column_groups():
        group_format = workbook.add_format({**_HEADER_STYLE, "align": "center"})
        if span > 1:
            sheet.merge_range(_HEADER_ROW - 1, start, _HEADER_ROW - 1, start + span - 1, "", group_format)
        _write_cell(sheet, _HEADER_ROW - 1, start, group, group_format)
        start += span
    sheet.freeze_panes(_HEADER_ROW + 1, 1)
    sheet.hide_gridlines(2)


def _write_cell(sheet: Any, row_index: int, column_index: int, cell: Cell, cell_format: Any) -> None:
    """Write `cell` at zero-based indices. A string is always written as text, never as a formula."""
    if isinstance(cell, str):
        sheet.write_string(row_index, column_index, _replace_surrogates(cell), cell_format)
    else:
        sheet.write(row_index, column_index, cell, cell_format)


def _configure_printing(sheet: Any, width: int) -> None:
    """Print a table `width` characters wide in landscape, then across several pages, before it becomes illegible."""
    sheet.repeat_rows(_HEADER_ROW - 1, _HEADER_ROW)
    sheet.repeat_columns(0)
    sheet.set_footer("&C&A, page &P")  # &A is the sheet's name
    if width > _PORTRAIT_WIDTH:
        sheet.set_landscape()
    sheet.fit_to_pages(ceil(width / _LANDSCAPE_WIDTH), 0)


def _replace_surrogates(text: str) -> str:
    """Replace the lone surrogates that come from a file name in another encoding."""
    return text.encode(errors="replace").decode()
