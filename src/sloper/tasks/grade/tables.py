"""A nest's tables, in the unit of its patterns. The specification workbook contains no one's name or id."""

from collections.abc import Mapping, Sequence

from sloper.core.errors import quote
from sloper.core.measurements import get_measurement
from sloper.core.messages import add_prefix
from sloper.core.units import UNITS, Unit, get_display_unit
from sloper.files.csv_writer import Cell, render_csv
from sloper.files.patterns.formatting import format_nest_title, format_title
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.files.workbook import render_workbook
from sloper.grading.fit_models import FitModel
from sloper.grading.nest import Nest
from sloper.reports.pattern_summary import build_cutting_table, format_pattern_warnings
from sloper.tasks.grade.dxf import list_size_codes

_DECIMALS = {"mm": 0, "in": 2}  # any other unit has 1
_SIZE_COLUMN = ReportColumn("Size", "text")


def render_nest_workbook(nest: Nest, size_directories: Sequence[str]) -> bytes:
    """Return specification.xlsx. `size_directories` are the relative paths of the sizes' own files."""
    sheets = [
        build_graded_spec_table(nest),
        _build_limits_table(nest),
        _build_increments_table(nest),
        _build_bodies_table(nest),
        build_cutting_table(nest.sample),
        _build_size_names_table(nest, size_directories),
        _build_notes_table(nest),
    ]
    return render_workbook(format_nest_title(nest.sample.garment, len(nest.sizes)), sheets)


def collect_nest_warnings(nest: Nest) -> list[str]:
    """Return the nest's warnings, then each distinct warning of its patterns, prefixed with the sizes that have it."""
    sizes_by_warning: dict[str, list[str]] = {}
    for size, pattern in nest.patterns.items():
        for warning in format_pattern_warnings(pattern):
            sizes_by_warning.setdefault(warning, []).append(size)
    warnings = list(nest.warnings)
    for text, sizes in sizes_by_warning.items():
        subject = "Every size" if len(sizes) == len(nest.sizes) else ", ".join(map(quote, sizes))
        warnings.append(add_prefix(f"{subject}: ", text, sizes=tuple(sizes)))
    return warnings


def _build_notes_table(nest: Nest) -> ReportTable:
    """Return the worksheet that lists the sample size, the fabric, the style options and the warnings."""
    rows = [["Sample size", nest.sample_size]]
    if nest.sample.fabric:
        rows.append(["Fabric", nest.sample.fabric.name])
    rows += [[format_title(name), _format_option(value)] for name, value in nest.sample.options.items()]
    rows += [["Warning", warning] for warning in collect_nest_warnings(nest)]
    columns = [ReportColumn("What", "text"), ReportColumn("Is", "text")]
    return ReportTable("Style and notes", "The options as they were given.", columns, rows)


def _format_option(value: object) -> str:
    """Return a style option's value as text, with a boolean as "yes" or "no"."""
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def build_graded_spec_table(nest: Nest) -> ReportTable:
    """Return each size's finished measurements, below a row of tolerances."""
    unit = UNITS[nest.sample.unit]
    rows = _build_finished_rows(nest, [(name, 0) for name in nest.tolerances])
    rows.insert(0, ["Tolerance ±", *(round(tolerance / unit.factor, 2) for tolerance in nest.tolerances.values())])
    note = f"In {unit.plural}: sewn, unstretched and unwashed. Girths are full circumferences. "
    note += "The tolerances apply to every size, and the sample size is highlighted."
    return ReportTable("Finished measurements", note, _list_finished_columns(nest), rows, 1 + nest.sample_index)


def _build_increments_table(nest: Nest) -> ReportTable:
    """Return each size's finished measurements relative to the sample size's."""
    rows = _build_finished_rows(nest, [(name, -value) for name, value in nest.sample.finished.items()])
    note = f"Each finished measurement minus the sample size's, in {UNITS[nest.sample.unit].plural}."
    return ReportTable("Grade", note, _list_finished_columns(nest), rows, nest.sample_index)


def _build_limits_table(nest: Nest) -> ReportTable:
    """Return the lower and upper inspection limit of each finished measurement."""
    columns = [ReportColumn(title, group=format_title(name)) for name in nest.tolerances for title in ("From", "To")]
    offsets = [(name, sign * tolerance) for name, tolerance in nest.tolerances.items() for sign in (-1, 1)]
    rows = _build_finished_rows(nest, offsets)
    note = f"The range in which a finished garment passes inspection, in {UNITS[nest.sample.unit].plural}."
    return ReportTable("Inspection limits", note, [_SIZE_COLUMN, *columns], rows, nest.sample_index)


def _build_bodies_table(nest: Nest) -> ReportTable:
    """Return the body that each size is drafted for, with the chart's measurements first."""
    body = nest.sample.body
    units = _get_display_units([*body.known, *body.estimated], nest.sample.unit)
    groups = dict.fromkeys(body.known, "From the chart") | dict.fromkeys(body.estimated, "Estimated")
    columns = [ReportColumn(f"{format_title(name)}, {unit.name}", group=groups[name]) for name, unit in units.items()]
    rows = [[size, *_convert_values(pattern.body.measurements, units)] for size, pattern in nest.patterns.items()]
    note = "The body that each size is cut for. No estimate decreases where the chart's measurements increase."
    return ReportTable("Bodies", note, [_SIZE_COLUMN, *columns], rows, nest.sample_index)


def _build_size_names_table(nest: Nest, directories: Sequence[str]) -> ReportTable:
    """Return each size's name, its CAD code and its item of `directories`."""
    columns = [ReportColumn(title, "text") for title in ("Size", "In CAD", "Folder")]
    rows = list(map(list, zip(nest.sizes, list_size_codes(nest), directories, strict=True)))
    return ReportTable("Size names", "Each size's name in the DXF and the rule table, and on disk.", columns, rows)


def render_fit_models_csv(models: Sequence[FitModel], length_unit: str) -> bytes:
    """Return a CSV file with a row for each of `models`."""
    units = _get_display_units(list(models[0].measurements) if models else [], length_unit)
    headers = [f"{name}_{unit.name}" for name, unit in units.items()]
    rows: list[list[Cell]] = [["size", "id", "role", *headers, f"distance_{length_unit}"]]
    for model in models:
        values = [*_convert_values(model.measurements, units), _convert_value(model.distance, UNITS[length_unit])]
        rows.append([model.size, model.person, "; ".join(model.roles), *values])
    return render_csv(rows)


def _build_finished_rows(nest: Nest, offsets: Sequence[tuple[str, float]]) -> list[list[Cell]]:
    """Return a row for each size, with a cell for each (finished measurement, mm to add) that the size has."""
    unit = UNITS[nest.sample.unit]
    rows: list[list[Cell]] = []
    for size, pattern in nest.patterns.items():
        values = pattern.finished
        cells = [_convert_value(values[name] + offset, unit) if name in values else None for name, offset in offsets]
        rows.append([size, *cells])
    return rows


def _list_finished_columns(nest: Nest) -> list[ReportColumn]:
    """Return the size name's column, then one for each measurement of the finished garment."""
    return [_SIZE_COLUMN, *(ReportColumn(format_title(name)) for name in nest.sample.finished)]


def _get_display_units(names: Sequence[str], length_unit: str) -> dict[str, Unit]:
    """Return the unit to show each measurement of `names` in: `length_unit` for a length."""
    return {name: get_display_unit(get_measurement(name).kind, length_unit) for name in names}


def _convert_values(values: Mapping[str, float], units: Mapping[str, Unit]) -> list[Cell]:
    """Return a rounded cell for each measurement in `units`, converted from `values` in mm, kg or years."""
    return [_convert_value(values[name], unit) for name, unit in units.items()]


def _convert_value(value: float, unit: Unit) -> float:
    """Return `value` in `unit`, rounded for display, and never -0.0."""
    return round(value / unit.factor, _DECIMALS.get(unit.name, 1)) + 0.0
