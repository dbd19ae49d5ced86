"""A chart's look-up tables as printable pages, shared by the workbook, the HTML report and the API."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np

from sloper.core.arrays import Array
from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.messages import join_words
from sloper.core.units import INCH
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportGrid, ReportTable
from sloper.sizing.lookup import BLANK, LookupTable, build_lookup_tables, list_table_sexes
from sloper.sizing.lookup_bands import Bands

SPECIAL_ORDER_MARK = "*"
_MAX_CODE_LENGTH = 3  # characters; longer names are replaced by numbers
NUMBER_TITLE = "In look-up table"
_QUARTERS = ("", "¼", "½", "¾")
_WEARERS = {"female": "women", "male": "men"}


def build_lookup_pages(chart: SizeChart) -> list[ReportTable]:
    """Return the pages of each of the chart's look-up tables: a list for one measurement, and otherwise grids."""
    pages: list[ReportTable] = []
    for table in build_lookup_tables(chart):
        title = f"Look-up table, {_WEARERS[table.sex]}" if table.sex and not chart.sex else "Look-up table"
        pages += [_build_list(chart, table, title)] if len(table.axes) == 1 else _iter_grids(chart, table, title)
    return pages


def append_number_column(table: ReportTable, chart: SizeChart) -> ReportTable:
    """Return `table`, whose first rows are the sizes of `chart`, with the numbers that its look-up grids use if any."""
    if not (numbers := _list_size_numbers(chart)):
        return table
    rows = [[*row, number] for row, number in zip_longest(table.rows, numbers)]
    return replace(table, columns=[*table.columns, ReportColumn(NUMBER_TITLE)], rows=rows)


def _list_size_numbers(chart: SizeChart) -> tuple[str, ...]:
    """Return the number that stands for each size in a grid, or () if there is no grid or the names are short."""
    has_short_names = all(len(name) <= _MAX_CODE_LENGTH and SPECIAL_ORDER_MARK not in name for name in chart.names)
    if has_short_names or len(chart.issue_by) == 1 or not list_table_sexes(chart):
        return ()
    return tuple(str(index + 1) for index in range(len(chart)))


def _build_list(chart: SizeChart, table: LookupTable, title: str) -> ReportTable:
    """Return a row for each run of bands that have the same size."""
    [bands] = table.axes
    cells = _format_cells(table, chart.names).tolist()
    rows: list[list[Cell]] = []
    for cell, run in groupby(range(len(bands)), cells.__getitem__):
        indices = list(run)
        rows.append([_format_edge(bands, indices[0]), _format_edge(bands, indices[-1] + 1), cell])
    columns = [ReportColumn(heading, "text") for heading in (_format_axis_title(bands), "To under", "Size")]
    note = f"Issue the size in the row that holds the person's {get_measurement(bands.measure).label}."
    return ReportTable(title, f"{note} {_describe_exceptions(chart, table)}", columns, rows)


def _iter_grids(chart: SizeChart, table: LookupTable, title: str) -> Iterator[ReportGrid]:
    """Yield one grid, or a grid for each band of the third measurement."""
    row_bands, column_bands, *page_axes = table.axes
    numbers = _list_size_numbers(chart)
    codes = numbers or chart.names
    all_cells = np.atleast_3d(_format_cells(table, codes))
    issued_indices = np.atleast_3d(np.where(table.is_special_order, BLANK, table.size_indices))
    for page_index in range(all_cells.shape[2]):
        cells = all_cells[:, :, page_index]
        filled_rows, filled_columns = np.nonzero(cells)
        if not len(filled_rows):
            continue
        row_indices = range(filled_rows.min(), filled_rows.max() + 1)
        column_indices = range(filled_columns.min(), filled_columns.max() + 1)
        group = _format_axis_title(column_bands)
        columns = [ReportColumn(_format_axis_title(row_bands), "text")]
        columns += [ReportColumn(_format_edge(column_bands, index), group=group) for index in column_indices]
        rows = [[_format_edge(row_bands, index), *cells[index, column_indices].tolist()] for index in row_indices]
        ends = (_describe_end(row_bands, row_indices.stop), _describe_end(column_bands, column_indices.stop))
        note = (
            "Each heading is the start of a band: use the last row and column whose headings the person reaches. "
            f"They end at {join_words(ends)}. {_describe_exceptions(chart, table)}"
        )
        size_indices = np.unique(issued_indices[:, :, page_index])
        legend = [(codes[index], chart.names[index]) for index in size_indices if index != BLANK]
        yield ReportGrid(
            ", ".join([title, *(_describe_band(bands, page_index) for bands in page_axes)]),
            note,
            columns,
            rows,
            sheet_name=f"{title} {page_index + 1}" if page_axes else title,
            legend=legend if numbers else [],
        )


def _format_cells(table: LookupTable, codes: tuple[str, ...]) -> Array:
    """Return the text of every cell: its size's item of `codes`, the mark of a special order, or ""."""
    texts = np.array([*codes, ""], object)[table.size_indices]
    texts[table.is_special_order] = SPECIAL_ORDER_MARK
    return texts


def _describe_exceptions(chart: SizeChart, table: LookupTable) -> str:
    """Return the sentences on marked and blank cells, omitted measurements, and what banding costs."""
    sentences = []
    if table.is_special_order.any():
        sentences.append(f"In a cell marked {SPECIAL_ORDER_MARK}, no size is likely to fit: expect a special order.")
    sentences.append("If the table gives no size, check the measurements, and then measure the person in full.")
    used_names = {bands.measure for bands in table.axes}
    if omitted_labels := [get_measurement(name).label for name in chart.issue_by if name not in used_names]:
        sentences.append(f"A table holds three measurements, so this one omits {join_words(omitted_labels)}.")
    cost = f"{100 * table.fit_loss:.1f} points" if table.fit_loss >= 0.01 else "under a point"
    sentences.append(
        f"In simulation it gives {table.agreement:.0%} of people the size that Sloper assigns from their exact "
        + (f"measurements, and loses {cost} of good fit." if chart.get_ranges(chart.sizes[0]) else "measurements.")
    )
    return " ".join(sentences)


def _is_in_feet(bands: Bands) -> bool:
    """Return whether the edges of `bands` are written in feet and inches."""
    return bands.measure == "stature" and bands.unit is INCH


def _format_axis_title(bands: Bands) -> str:
    """Return a heading such as "Weight (kg) from"."""
    unit_text = "" if _is_in_feet(bands) else f" ({bands.unit.name})"
    return f"{get_measurement(bands.measure).label.capitalize()}{unit_text} from"


def _format_edge(bands: Bands, index: int) -> str:
    """Return the edge at `index` as a number in the unit of `bands`, or in feet and inches."""
    if not _is_in_feet(bands):
        return bands.unit.format_number(bands.edges[index])
    feet, inches = divmod(round(bands.edges[index] / INCH.factor, 2), 12)
    return f"{feet:g}′{int(inches)}{_QUARTERS[round(4 * inches) % 4]}″"


def _describe_end(bands: Bands, index: int) -> str:
    """Return the edge at `index` with its unit."""
    return _format_edge(bands, index) if _is_in_feet(bands) else bands.unit.format(bands.edges[index])


def _describe_band(bands: Bands, index: int) -> str:
    """Return a phrase such as "chest girth 94 to under 104 cm"."""
    label = get_measurement(bands.measure).label
    return f"{label} {_format_edge(bands, index)} to under {_describe_end(bands, index + 1)}"
