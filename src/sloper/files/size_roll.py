"""A chart's size roll: the body ranges from which a storekeeper issues each size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import INCH, MM, UNITS, get_display_unit
from sloper.files.chart_sentences import format_measure_title, has_special_orders
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.sizing.naming.formatting import are_multiples, format_mixed_number, get_measure_label

_DECIMAL_DIVISIONS = 10  # readings per cm, kg or year
_EPSILON = 1e-6  # readings


@dataclass(frozen=True)
class InchTable(ReportTable):
    """A table whose numbers are shown as a tape reads, such as "13 7/8". A workbook keeps them as numbers."""

    def format_rows(self) -> list[list[str]]:
        """Return every cell as text."""
        return [list(map(_format_reading, row)) for row in self.rows]


def _format_reading(cell: Cell) -> str:
    """Return `cell` as text, with a fraction if it is a number in sixteenths."""
    if isinstance(cell, float) and are_multiples([cell], 1 / 16):
        return format_mixed_number(cell)
    return "" if cell is None else str(cell)


def build_issuing_table(chart: SizeChart) -> ReportTable | None:
    """Return each size's labels and the tape readings that it fits well, or None if those are undefined."""
    size_ranges = [chart.get_ranges(size) for size in chart.sizes]
    if not size_ranges[0] and len(chart.measures) == 1:
        size_ranges = _compute_midpoint_ranges(chart)
    if not (names := list(size_ranges[0])):
        return None
    units = [get_display_unit(get_measurement(name).kind, chart.unit) for name in names]
    bounds = [
        np.array([ranges[name] for ranges in size_ranges]) / unit.factor
        for name, unit in zip(names, units, strict=True)
    ]
    inch_divisions = _choose_inch_divisions(np.vstack(bounds))
    divisions = [{INCH: inch_divisions, MM: 1}.get(unit, _DECIMAL_DIVISIONS) for unit in units]
    readings = np.hstack(
        [_round_to_readings(item * count) / count for item, count in zip(bounds, divisions, strict=True)]
    )
    rows: list[list[Cell]] = [
        [
            size.name,
            *map(size.labels.get, chart.label_headers),
            *(value if np.isfinite(value) else None for value in row),
        ]
        for size, row in zip(chart.sizes, readings.tolist(), strict=True)
    ]
    columns = [ReportColumn(title, "text") for title in ("Size", *chart.label_headers)]
    groups = [format_measure_title(name, chart.sex) for name in names]
    columns += [ReportColumn(title, group=group) for group in groups for title in ("from", "to")]
    table_type = InchTable if chart.unit == "in" else ReportTable
    return table_type("Issuing table", _format_note(chart, names, inch_divisions), columns, rows)


def _choose_inch_divisions(bounds: Floats) -> int:
    """Return 8, or 16 if `bounds`, which are in inches, are stated in sixteenths or some range is under an eighth."""
    values = bounds[np.isfinite(bounds)]
    is_in_sixteenths = are_multiples(values, 1 / 16) and not are_multiples(values, 1 / 8)
    return 16 if is_in_sixteenths or (np.diff(bounds) < 1 / 8).any() else 8


def _round_to_readings(bounds: Floats) -> Floats:
    """Round `bounds`, shape (size_count, 2) in tape divisions, inwards to integers.

    A gap between two ranges that is narrower than a division may still contain a reading. The nearer range gets it.
    """
    lows, highs = bounds.T
    readings = np.column_stack([np.ceil(lows - _EPSILON), np.floor(highs + _EPSILON)])
    for high in np.unique(highs[np.isfinite(highs)]):
        low = lows[lows > high - _EPSILON].min(initial=np.inf)
        reading = np.floor(high + _EPSILON) + 1
        if low - high < 1 and reading < low - _EPSILON:
            if reading - high <= low - reading:
                readings[highs == high, 1] = reading
            else:
                readings[lows == low, 0] = reading
    return np.maximum(readings, 0, where=np.isfinite(readings), out=readings)


def _format_note(chart: SizeChart, names: Sequence[str], divisions: int) -> str:
    """Return the instructions for a table of the measurements `names`, with `divisions` readings per inch."""
    precision = f" to the nearest 1/{divisions}" if chart.unit == "in" else ""
    note = (
        f"Body measurements in {UNITS[chart.unit].plural}{precision}, ends included. Issue a size whose row holds all "
        "of the person's measurements; of two, the one where they lie nearer the middle."
    )
    if chart.issue_by:
        note = f"For a person who is measured in full; otherwise use the look-up table. {note}"
    if chart.get_ranges(chart.sizes[0]):
        outcome = "is a special order" if has_special_orders(chart) else "has a poor fit, even in the nearest size"
        note += (
            " That is a good fit. If no row holds them all, issue the row that they miss by least within these margins,"
            f" which is an acceptable fit: {_describe_margins(chart, names, divisions)}. Anyone else {outcome}."
        )
    return note


def _describe_margins(chart: SizeChart, names: Sequence[str], divisions: int) -> str:
    """Return how far outside its range each of the measurements `names` may lie in an acceptable fit."""
    phrases = []
    for name in names:
        label = get_measure_label(name, chart.sex)
        if tolerance := chart.fit and chart.fit.tolerances.get(name):
            unit = get_display_unit(get_measurement(name).kind, chart.unit)
            under, over = (
                format_mixed_number(round(side / unit.factor * divisions) / divisions)
                if unit == INCH
                else unit.format_number(side, 2)
                for side in (tolerance.loose_margin, tolerance.tight_margin)
            )
            phrases.append(f"{label} {under} under or {over} over")
        else:
            phrases.append(f"{label} half the width of its range")
    return "; ".join(phrases)


def _compute_midpoint_ranges(chart: SizeChart) -> list[dict[str, tuple[float, float]]]:
    """For a chart with one measurement and no tolerances, return ranges that end midway between adjacent sizes."""
    values = chart.to_matrix()[:, 0]
    lows = [(value + max(values[values < value], default=-np.inf)) / 2 for value in values]
    highs = [(value + min(values[values > value], default=np.inf)) / 2 for value in values]
    return [{chart.measures[0]: bounds} for bounds in zip(lows, highs, strict=True)]
