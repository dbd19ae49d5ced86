"""The summary of one estimated body."""

from collections.abc import Iterator

from sloper.core.measurements import get_measurement
from sloper.core.units import UNITS, get_display_unit
from sloper.estimation.results import EstimatedBody
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary


def build_body_summary(body: EstimatedBody, garment: str | None, length_unit: str) -> Summary:
    """Return a table of the body's measurements, with the ones to take next if there is a `garment`."""
    rows = []
    for name, value in body.measurements.items():
        unit = get_display_unit(get_measurement(name).kind, length_unit)
        decimals = 0 if unit.name == "mm" else 1
        if name in body.intervals:
            interval = " to ".join(f"{bound / unit.factor:.{decimals}f}" for bound in body.intervals[name])
            rows.append([name, f"{value / unit.factor:.{decimals}f} {unit.name}", interval])
        else:
            rows.append([name, unit.format(value), "measured"])
    columns = [ReportColumn("Measurement", "text"), ReportColumn("Value"), ReportColumn("90% interval")]
    messages = list(_iter_recommendations(body, garment, length_unit)) if garment else []
    return Summary(messages=messages, warnings=body.warnings, tables=[ReportTable("", "", columns, rows)])


def _iter_recommendations(body: EstimatedBody, garment: str, length_unit: str) -> Iterator[str]:
    """Yield a sentence for each measurement to take next, with the resulting error in `length_unit`."""
    if not body.measure_next:
        yield f"Everything that the pattern for {garment} needs is measured."
        return
    unit_factor = UNITS[length_unit].factor
    next_step, *later_steps = body.measure_next
    yield (
        f"Measure {next_step.measure} next. It reduces the typical error in the {garment} measurements by "
        f"{next_step.gain:.0%}, from {next_step.error_before / unit_factor:.2f} "
        f"to {next_step.error_after / unit_factor:.2f} {length_unit}."
    )
    yield from (f"Then {step.measure}: to {step.error_after / unit_factor:.2f} {length_unit}." for step in later_steps)
