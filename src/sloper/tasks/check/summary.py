"""The summaries of checked files."""

from math import ceil

from sloper.core.chart import SizeChart
from sloper.core.errors import format_names, quote
from sloper.core.fit import Fit
from sloper.core.measurements import MEASUREMENTS
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.units import UNITS, Unit
from sloper.files.chart_tables import build_sizes_table
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.files.size_roll import build_issuing_table
from sloper.files.surveys.summary import ColumnSummary, FileSummary, Histogram
from sloper.ordering.stock import SizeCounts
from sloper.reports.summary import Summary

_SPARKLINE_LEVELS = " .:-=+*#"  # ASCII, so that any terminal shows them
_SEX_LABELS = {"unknown": "with no sex stated"}


def build_checkup_summary(file: FileSummary) -> Summary:
    """Return the summary of a checked table of people."""
    errors = [file.error] if file.error else []
    if not file.columns:
        return Summary(metrics=file.model_dump(), errors=errors)
    notes = list(file.notes)
    if unread_headers := [column.header for column in file.columns if column.header and not column.read_as]:
        notes.insert(0, f"Not read: {format_names(unread_headers)}.")
    if len(file.sheets) > 1:
        notes.append(f"The workbook has the sheets {format_names(file.sheets)}.")
    warnings = [
        column.problem if column.stops else add_prefix(f"Column {quote(column.header)}: ", column.problem)
        for column in file.columns
        if column.problem and column.problem != file.error and (column.stops or not column.unknown_codes)
    ]
    if file.columns[0].header.lower() in ("size", "sizes"):
        hint = Text("If each row is a size, set {@kind} to chart or stock.")
        warnings.append(Message("Each row is read as a person.", code="possible_chart", hint=hint))
    sexes = ", ".join(f"{count:,} {_SEX_LABELS.get(sex, sex)}" for sex, count in file.sexes.items() if count)
    truncation = f" (the first {len(file.suspects)} are shown)" if file.suspect_count > len(file.suspects) else ""
    usable_text = f"Usable: {file.people:,} of {file.rows:,} rows" + (f" ({sexes})." if sexes else ".")
    input_table = _build_columns_table(file)
    return Summary(
        metrics=file.model_dump(),
        messages=[f"{usable_text} Suspect cells: {file.suspect_count:,}{truncation}."],
        warnings=list(dict.fromkeys(warnings)),
        errors=errors,
        tables=[_build_suspects_table(file)] if file.suspects else [],
        notes=notes,
        input_table=input_table if input_table.rows else None,
    )


def build_chart_summary(chart: SizeChart) -> Summary:
    """Return the summary of a checked chart."""
    headline = f"Sizes: {len(chart):,}. Lengths are body measurements, in {UNITS[chart.unit].plural}."
    return Summary(
        metrics={
            "sizes": chart.names,
            "measures": chart.measures,
            "issue_by": chart.issue_by,
            "garment": chart.garment,
            "sex": chart.sex,
        },
        messages=[headline, *chart.notes],
        tables=[*filter(None, [build_issuing_table(chart)]), build_sizes_table(chart)],
    )


def build_stock_summary(stock: SizeCounts) -> Summary:
    """Return the summary of a checked table of quantities."""
    table = ReportTable("Quantities", "", [ReportColumn("Size", "text"), ReportColumn("Quantity")], list(stock.items()))
    return Summary(messages=[f"Sizes: {len(stock):,}. Items: {sum(stock.values()):,}."], tables=[table])


def build_fit_summary(fit: Fit, unit: Unit) -> Summary:
    """Return the summary of a checked fit file, with lengths in `unit`."""
    columns = [ReportColumn("Measurement", "text")]
    columns += map(ReportColumn, ("Body may be larger by", "Body may be smaller by"))
    rows = [[name, unit.format(limits.tight), unit.format(limits.loose)] for name, limits in fit.tolerances.items()]
    custom_names = format_names(name for name in fit.tolerances if name not in MEASUREMENTS)
    messages = [f"Not built in, so read as custom lengths: {custom_names}."] if custom_names else []
    return Summary(messages=messages, tables=[ReportTable("Tolerances", "", columns, rows)])


def _build_text_columns(*titles: str) -> list[ReportColumn]:
    return [ReportColumn(title, "text") for title in titles]


def _build_columns_table(file: FileSummary) -> ReportTable:
    """Return a row for each column of `file` that was read: its meaning, unit, statistics and histogram."""
    rows: list[list[Cell]] = []
    for column in file.columns:
        if column.read_as:
            statistics = [column.count, column.missing, column.low, column.median, column.high, column.shown_in]
            sparkline = _format_sparkline(column.histogram) if column.histogram else ""
            rows.append([column.header or column.key, column.read_as, _format_unit(column), *statistics, sparkline])
    numeric_columns = map(ReportColumn, ("People", "Missing", "Low", "Median", "High"))
    columns = [*_build_text_columns("Column", "Read as", "Unit"), *numeric_columns]
    return ReportTable("Columns", "", [*columns, *_build_text_columns("In", "Spread")], rows)


def _format_unit(column: ColumnSummary) -> str:
    """Return a column's unit and how it was determined, "?" if it has none and has a fatal error, or else ""."""
    if column.unit:
        return Text("{}, from {}", column.unit, column.unit_from)
    if column.unit_from:
        return "as in each cell"
    return "?" if column.stops else ""


def _format_sparkline(histogram: Histogram) -> str:
    """Return a character for each bin. Levels are rounded up, so that every non-empty bin is visible."""
    max_count = max(histogram.counts)
    max_level = len(_SPARKLINE_LEVELS) - 1
    return "".join(_SPARKLINE_LEVELS[ceil(bin_count * max_level / max_count)] for bin_count in histogram.counts)


def _build_suspects_table(file: FileSummary) -> ReportTable:
    """Return a row for each invalid or outlying cell of `file`, with its location, text and reason."""
    columns = [ReportColumn("Row"), *_build_text_columns("Column", "Cell", "Is", "Why")]
    rows = [
        [str(suspect.row), suspect.column, suspect.cell, "invalid" if suspect.invalid else "unlikely", suspect.reason]
        for suspect in file.suspects
    ]
    return ReportTable("Suspect cells", "", columns, rows)
