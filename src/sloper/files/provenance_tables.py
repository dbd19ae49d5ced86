"""Reporting which columns, units and rows of a survey were used."""

from sloper.core.messages import Message, Text
from sloper.core.provenance import Provenance
from sloper.files.report_table import ReportColumn, ReportTable


def build_columns_table(provenance: Provenance) -> ReportTable:
    """Return a table with a row for each column that was read. A "Unit" cell may be a `Text` that names an option."""
    rows = []
    for source in provenance.sources:
        for index, column in enumerate(source.columns):
            unit = Text("{}, from {}", column.unit, column.unit_from) if column.unit else ""
            rows.append(["" if index else source.name, column.header, column.name, unit])
    columns = [ReportColumn(title, "text") for title in ("File", "Column", "Read as", "Unit")]
    return ReportTable("Columns used", "", columns, rows)


def format_row_counts(provenance: Provenance, person_count: int) -> list[str]:
    """Return lines with the number of rows read, the notes, the rows excluded and the `person_count` used."""
    lines = [
        f"Read {source.row_count:,} rows from {source.name}{f' ({source.format})' if source.format else ''}."
        for source in provenance.sources
    ]
    exclusions = [
        Message(f"Left out {row_count:,}: {reason.replace('_', ' ')}.", code="rows_excluded")
        for reason, row_count in provenance.left_out.items()
    ]
    return [*lines, *provenance.notes, *exclusions, Message(f"Used {person_count:,} people.", code="people_used")]
