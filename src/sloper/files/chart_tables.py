"""A size chart's tables, shared by the workbook, the HTML report and the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from sloper.core.chart import GradeAxis, SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import UNITS, Unit, get_display_unit
from sloper.files.chart_sentences import describe_shares, format_measure_title
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.sizing.naming.formatting import get_measure_label
from sloper.sizing.naming.interpretation import describe_naming


def build_sizes_table(chart: SizeChart, *, with_ranges: bool = True) -> ReportTable:
    """Return each size's labels, body measurements and share, and any ranges if `with_ranges`."""
    unit = UNITS[chart.unit]
    range_names = chart.sizes[0].ranges if with_ranges else {}
    note = f"The body that each size is cut for, in {unit.plural}, and the share of surveyed people who "
    note = f"{note}{describe_shares(chart)}. {describe_naming(chart)}".strip()
    label_headers = chart.label_headers
    titles = [format_measure_title(name, chart.sex) for name in chart.measures]
    titles += [format_measure_title(name, chart.sex, suffix) for name in range_names for suffix in (" from", " to")]
    columns = [ReportColumn(title, "text") for title in ("Size", *label_headers)]
    columns += [*map(ReportColumn, titles), ReportColumn("Share", "share")]
    rows: list[list[Cell]] = []
    for size in chart.sizes:
        values = [_to_display_unit(size.body[name], unit, name) for name in chart.measures]
        bounds = [bound and _to_display_unit(bound, unit, name) for name in range_names for bound in size.ranges[name]]
        rows.append([size.name, *map(size.labels.get, label_headers), *values, *bounds, size.share])
    return ReportTable("Sizes", note, columns, rows, chart.names.index(chart.grade.base) if chart.grade else None)


def build_grade_table(chart: SizeChart) -> ReportTable | None:
    """Return the base size and the increments along each grade axis, or None if `chart` has no grade."""
    if chart.grade is None:
        return None
    unit = UNITS[chart.unit]
    base = chart[chart.grade.base]
    base_values = [_to_display_unit(base.body[name], unit) for name in chart.measures]
    rows: list[list[Cell]] = [[f"Base size, {base.name}", *base_values, None]]
    for index, axis in enumerate(chart.grade.axes):
        steps = [size.steps[index] for size in chart.sizes]
        label = get_measure_label(axis.key, chart.sex)
        for title, increments, low, high in _iter_grade_steps(axis, label, base.body[axis.key], steps, unit):
            step_range = f"{low:+} to {high:+}".replace("+0", "0").replace("-", "−")
            rows.append([title, *(_to_display_unit(increments[name], unit) for name in chart.measures), step_range])
    note = f"Every size is the base size plus whole steps. Each row says what one step up adds, in {unit.plural}."
    titles = [*(format_measure_title(name, chart.sex) for name in chart.measures), "Steps stocked"]
    return ReportTable("Grade", note, [ReportColumn("", "text"), *map(ReportColumn, titles)], rows, highlight_index=0)


def _iter_grade_steps(
    axis: GradeAxis, label: str, base_value: float, steps: Sequence[int], unit: Unit
) -> Iterator[tuple[str, Mapping[str, float], int, int]]:
    """Yield a title, the increments in mm and the first and last step: once for an even axis, or else for each step."""
    min_step, max_step = min(steps), max(steps)
    if not axis.levels:
        yield f"One step of {label}", axis.step, min_step, max_step
    for low, high in pairwise(level for level in axis.levels if min_step <= level.steps <= max_step):
        start, end = (unit.format_number(base_value + level.offset[axis.key]) for level in (low, high))
        increments = {name: high.offset[name] - low.offset[name] for name in axis.step}
        yield f"{label.capitalize()} {start} to {end}", increments, low.steps, high.steps


def build_tolerances_table(chart: SizeChart) -> ReportTable | None:
    """Return the tolerances and limits of each measurement, or None if `chart` has none."""
    if chart.fit is None:
        return None
    unit = UNITS[chart.unit]
    note = (
        f"How much larger or smaller a body may be than the one that its size is cut for, in {unit.plural}. "
        "The worst measurement decides, and a fit that is not acceptable is poor."
    )
    groups = ("Good fit", "Acceptable fit")
    columns = [ReportColumn(title, group=group) for group in groups for title in ("larger by", "smaller by")]
    rows: list[list[Cell]] = []
    for name, tolerance in chart.fit.tolerances.items():
        values = (tolerance.tight, tolerance.loose, tolerance.tight_limit, tolerance.loose_limit)
        rows.append([format_measure_title(name, chart.sex), *(_to_display_unit(value, unit, name) for value in values)])
    return ReportTable("Tolerances", note, [ReportColumn("Measurement", "text"), *columns], rows)


def _to_display_unit(value: float, unit: Unit, name: str = "") -> float:
    """Convert `value` from base units. It is a length unless measurement `name` is of another kind."""
    return round(value / get_display_unit(get_measurement(name).kind, unit.name).factor, 3)
