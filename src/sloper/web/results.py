"""A task's `Summary` as JSON."""

from typing import Any, Self

from sloper.core.spec import Spec
from sloper.files.report_table import ColumnStyle, ReportTable
from sloper.reports.summary import Summary
from sloper.web.messages import MessageDetails, format_message, format_messages

_MAX_WARNINGS = 50


class ResultColumn(Spec):
    """A column of a table."""

    title: str
    style: ColumnStyle

    group: str
    """A heading that spans adjacent columns, or empty."""


class ResultTable(Spec):
    """A table, with its cells formatted for display."""

    title: str
    note: str
    columns: list[ResultColumn]
    rows: list[list[str]]

    marked: int | None
    """The index of a row to highlight."""

    @classmethod
    def from_table(cls, table: ReportTable) -> Self:
        """Return `table` with each cell formatted as text."""
        columns = [ResultColumn(title=column.title, style=column.style, group=column.group) for column in table.columns]
        rows = [list(map(format_message, row)) for row in table.format_rows()]
        return cls(title=table.title, note=table.note, columns=columns, rows=rows, marked=table.highlight_index)


class Result(Spec):
    """The result of a task."""

    figures: dict[str, Any]
    """Machine-readable values. Each route's description lists them."""

    summary: list[str]
    """The findings, with the headline first."""

    warnings: list[str]
    """The first 50 warnings."""

    notes: list[str]
    """How the input files were read."""

    details: list[MessageDetails]
    """The code and fields of each warning, and of any other message above that has them."""

    tables: list[ResultTable]
    input_table: ResultTable | None

    drawings: dict[str, Any]
    """For pages: plotly.js figures, an SVG or a mesh."""

    @classmethod
    def from_summary(cls, summary: Summary) -> Self:
        """Render `summary`, including its drawings."""
        details: dict[str, MessageDetails] = {}
        texts = {
            "figures": summary.metrics,
            "summary": summary.messages,
            "warnings": [*summary.errors, *summary.warnings][:_MAX_WARNINGS],
            "notes": summary.notes,
        }
        return cls(
            **format_messages(texts, details),
            details=list(details.values()),
            tables=[ResultTable.from_table(table) for table in summary.tables],
            input_table=ResultTable.from_table(summary.input_table) if summary.input_table else None,
            drawings={name: draw() for name, draw in summary.drawings.items()},
        )
