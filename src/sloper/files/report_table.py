"""Tables for display, which the workbook, HTML, PDF and terminal renderers each lay out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from sloper.files.csv_writer import Cell

ColumnStyle = Literal["text", "prose", "number", "share", "mean"]

_SIDES = {"top": (-1, 0), "right": (0, 1), "bottom": (1, 0), "left": (0, -1)}  # row and column offsets


@dataclass(frozen=True)
class ReportColumn:
    """A column's title and style. `group` is a spanning heading that adjacent columns share."""

    title: str
    style: ColumnStyle = "number"
    group: str = ""

    def format_cell(self, cell: Cell, decimals: int) -> str:
        """Return `cell` as text: a share as a percentage, and any other number with `decimals` places."""
        if cell is None or isinstance(cell, str):
            return cell or ""
        return f"{cell:.1%}" if self.style == "share" else f"{round(cell, decimals) + 0:,.{decimals}f}"


@dataclass(frozen=True)
class ReportTable:
    """A titled table with an explanatory `note`. `highlight_index` is the index of a row to emphasise."""

    title: str
    note: str
    columns: Sequence[ReportColumn]
    rows: Sequence[Sequence[Cell]]
    highlight_index: int | None = None

    @staticmethod
    def from_columns(
        title: str, note: str, columns: Mapping[ReportColumn, Sequence[Cell]], highlight_index: int | None = None
    ) -> "ReportTable":
        """Return the table that has these `columns` of cells."""
        return ReportTable(title, note, list(columns), list(zip(*columns.values(), strict=True)), highlight_index)

    def compute_decimal_places(self) -> list[int]:
        """Return for each column the most decimal places that any of its numbers needs, so that they align."""
        return [
            2 if column.style == "mean" else max((_count_decimals(row[index]) for row in self.rows), default=0)
            for index, column in enumerate(self.columns)
        ]

    def format_rows(self) -> list[list[str]]:
        """Return every cell as text."""
        decimals = self.compute_decimal_places()
        return [list(map(ReportColumn.format_cell, self.columns, row, decimals)) for row in self.rows]

    def get_column_groups(self) -> list[tuple[str, int]]:
        """Return each spanning heading with its column count, or [] if no column is in a group."""
        spans = [(group, len(list(run))) for group, run in groupby(column.group for column in self.columns)]
        return spans if any(group for group, _ in spans) else []


@dataclass(frozen=True, kw_only=True)
class ReportGrid(ReportTable):
    """A cross-table of short codes that is printed on one page. Its first column holds the row headings.

    Attributes:
        sheet_name: The name of its worksheet, since `title` may be too long for one.
        legend: What each code stands for.
    """

    sheet_name: str
    legend: Sequence[tuple[str, str]] = ()

    def outline_rows(self) -> Iterator[tuple[str, list[tuple[str, list[str]]]]]:
        """Yield each row's heading and cells. A cell is its text, and the sides on which its neighbour differs."""
        rows = self.format_rows()
        texts = {(row, column): text for row, cells in enumerate(rows) for column, text in enumerate(cells[1:])}

        def find_sides(row: int, column: int) -> list[str]:
            """Return the sides of the cell at these indices that bound a region."""
            neighbours = {side: texts.get((row + down, column + right), "") for side, (down, right) in _SIDES.items()}
            return [side for side, text in neighbours.items() if text != texts[row, column]]

        for row, (heading, *cells) in enumerate(rows):
            yield heading, [(text, find_sides(row, column)) for column, text in enumerate(cells)]


def _count_decimals(cell: Cell) -> int:
    """Return the number of decimal places, at most 3, that a float `cell` needs, or 0 for any other type."""
    return len(f"{cell:.3f}".rstrip("0").partition(".")[2]) if isinstance(cell, float) else 0
