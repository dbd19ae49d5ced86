"""Writing a size chart as chart.csv and chart.xlsx."""

from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import get_display_unit
from sloper.files import chart_sentences
from sloper.files.chart_tables import build_grade_table, build_sizes_table, build_tolerances_table
from sloper.files.csv_writer import Cell, render_csv
from sloper.files.lookup_pages import append_number_column, build_lookup_pages
from sloper.files.size_roll import build_issuing_table
from sloper.files.workbook import render_workbook


def render_chart_csv(chart: SizeChart) -> bytes:
    """Return each size's name, labels, grade steps, body measurements, ranges and share, in the chart's unit."""
    units = {name: get_display_unit(get_measurement(name).kind, chart.unit) for name in chart.measures}
    label_headers = chart.label_headers
    header: list[Cell] = [
        "size",
        *label_headers,
        *(f"{axis.key}_step" for axis in (chart.grade.axes if chart.grade else ())),
        *(f"{name}_{unit.name}" for name, unit in units.items()),
        *(f"{name}_{bound}_{units[name].name}" for name in chart.sizes[0].ranges for bound in ("from", "to")),
        "share",
    ]
    rows = [header]
    for size in chart.sizes:
        values: list[tuple[str, float | None]] = [(name, size.body[name]) for name in units]
        values += [(name, bound) for name in chart.sizes[0].ranges for bound in size.ranges[name]]
        numbers = (value and round(value / units[name].factor, 4) for name, value in values)
        labels = map(size.labels.get, label_headers)
        rows.append([size.name, *labels, *size.steps, *numbers, size.share and round(size.share, 4)])
    return render_csv(rows)


def render_chart_xlsx(chart: SizeChart) -> bytes:
    """Return a workbook with a worksheet for each table that applies to `chart`."""
    builders = build_issuing_table, build_grade_table, build_tolerances_table
    tables = [append_number_column(build_sizes_table(chart), chart), *build_lookup_pages(chart)]
    tables += [table for build_table in builders if (table := build_table(chart))]
    summary = chart_sentences.format_chart_headline(chart, chart.evidence) if chart.evidence else ""
    return render_workbook(chart_sentences.format_chart_title(chart), tables, summary)
