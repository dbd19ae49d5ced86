"""Conversion of one measurement's cells in a chart to body values and ranges, in mm or kg."""

from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.errors import format_names, quote
from sloper.core.measurements import Measurement
from sloper.core.messages import Text, join_text
from sloper.core.units import FOOT, MM, Unit
from sloper.files.charts.layout import ChartLayout
from sloper.files.charts.ranges import parse_range
from sloper.files.surveys.columns import UNIT_FROM_CELLS
from sloper.files.tabular import number_formats
from sloper.files.tabular.number_formats import ParsedQuantity

_ROUNDING_STEPS = (1, 0.5, 0.25, 0.1, 0.01)


@dataclass(frozen=True)
class MeasurementValues:
    """One measurement's values for every size.

    Attributes:
        body: The value that each size is cut for, shape (size_count,).
        ranges: Low and high bounds, shape (size_count, 2), infinite if open. None if the chart has single values.
        has_closed_gaps: Whether gaps due to rounding were closed.
    """

    body: Floats
    ranges: Floats | None
    has_closed_gaps: bool = False


@dataclass(frozen=True)
class MeasurementCells:
    """One measurement's cells. A body value is `cell * unit.factor * scale - ease`.

    `columns` maps "low" and "high" to the index of a column of bounds, and None to that of a column of values or
    ranges. `rows` are the indices of the sizes, and `unit_source` says how `unit` was determined.
    """

    layout: ChartLayout
    measurement: Measurement
    columns: dict[str | None, int]
    rows: list[int]
    unit: Unit
    unit_source: str
    scale: float
    ease: float

    def parse_values(self) -> MeasurementValues:
        """Return the values, or raise a `CellError` for the first invalid cell."""
        self._check_feet()
        cells = {key: self._parse_column(key) for key in (None, "low", "high") if key in self.columns}
        bounds = np.column_stack([cells["low"][:, 0], cells["high"][:, 1]]) if "high" in cells else cells[None]
        j = self.columns["high" if "high" in cells else None]
        for i, (low, high) in zip(self.rows, bounds, strict=True):
            if low > high:
                start, end = (self.unit.format_number((bound + self.ease) / self.scale) for bound in (low, high))
                text = f"the range {start} to {end} is reversed."
                raise self.layout.make_error(i, j, text, code="reversed_range", hint="Put the lower end first.")
            if np.isinf([low, high]).all():
                text = f"this size has no {self.measurement.label}."
                raise self.layout.make_error(i, j, text, code="missing_value")
        if (bounds[:, 0] == bounds[:, 1]).all():
            return MeasurementValues(bounds[:, 0], None)
        return self._complete_ranges(bounds, cells[None][:, 0] if len(cells) == 3 else None, j)

    def format_note(self, values: MeasurementValues) -> str:
        """Return a sentence that says how `values` were read."""
        headers = format_names(self.layout.headers[index] for index in self.columns.values())
        label = self.measurement.label.capitalize()
        note = f"{label} is {headers}, {'ranges ' if values.ranges is not None else ''}in "
        unit = Text("{} (from {})", self.unit.plural, self.unit_source)
        clauses = [
            note + ("each cell's unit" if self.unit_source == UNIT_FROM_CELLS else unit),
            "doubled" if self.scale == 2 else "",
            f"less {self.unit.format(self.ease)} of ease" if self.ease else "",
            "with the gaps that rounding leaves between ranges closed" if values.has_closed_gaps else "",
        ]
        return join_text(", ", filter(None, clauses)) + "."

    def _check_feet(self) -> None:
        """Raise an error if a value such as 5.10 could be either decimal feet, or feet and inches."""
        cells = [(i, j, self.layout.rows[i][j]) for j in self.columns.values() for i in self.rows]
        bounds = ((cell, bound) for cell in cells for bound in parse_range(cell[2]) or ())
        feet = [(cell, bound[0]) for cell, bound in bounds if bound and (bound[1] or self.unit) is FOOT]
        if (is_ambiguous := number_formats.find_ambiguous_feet(np.array([value for _, value in feet]))).any():
            i, j, content = feet[is_ambiguous.argmax()][0]
            text = f"{quote(content)} {number_formats.AMBIGUOUS_FEET_MESSAGE}"
            raise self.layout.make_error(i, j, text, code="ambiguous_feet")

    def _parse_column(self, bound: str | None) -> Floats:
        """Return the low and high body values in column `columns[bound]`, in base units, shape (size_count, 2)."""
        return np.array([self._parse_cell(i, self.columns[bound], bound is not None) for i in self.rows])

    def _parse_cell(self, row_index: int, column_index: int, may_be_open: bool) -> tuple[float, float]:
        """Return a cell's low and high body values in base units. An open bound is infinite."""
        cell = self.layout.rows[row_index][column_index]
        if may_be_open and cell.strip("+").lower() in number_formats.MISSING_VALUE_STRINGS:
            return -np.inf, np.inf
        if not (bounds := parse_range(number_formats.strip_thousands_separators(cell) if self.unit is MM else cell)):
            text = f"{quote(cell)} is not a value or a range." if cell else "the cell is empty."
            text += number_formats.get_parse_hint(cell) or " Every size needs one, such as 96, 94-100, 101+ or <86."
            code = "invalid_number" if cell else "missing_value"
            raise self.layout.make_error(row_index, column_index, text, code=code)
        # A lower bound of 0 is open.
        low = self._to_body_value(bounds.low, row_index, column_index) if bounds.low and bounds.low[0] else -np.inf
        return low, self._to_body_value(bounds.high, row_index, column_index) if bounds.high else np.inf

    def _to_body_value(self, quantity: ParsedQuantity, row_index: int, column_index: int) -> float:
        """Convert one bound of a cell to a body measurement in base units, applying the scale and subtracting the ease.

        Raise a `CellError` at `row_index` and `column_index` if its unit or its value is invalid.
        """
        unit = quantity[1] or self.unit
        if unit.kind != self.measurement.kind:
            text = f"{unit.name} is not a unit of {self.measurement.kind}."
            raise self.layout.make_error(row_index, column_index, text, code="invalid_unit")
        value = quantity[0] * unit.factor * self.scale - self.ease
        if not self.measurement.minimum - 0.01 <= value <= self.measurement.maximum + 0.01:
            text = ("after subtracting ease, " if self.ease else "") + self.measurement.format_range_error(value, unit)
            hint = "Correct it, or add its unit."
            raise self.layout.make_error(row_index, column_index, text, code="out_of_range", hint=hint)
        return value

    def _complete_ranges(self, bounds: Floats, body: Floats | None, column_index: int) -> MeasurementValues:
        """Return the values for `bounds`, shape (size_count, 2), widening single values to the median range width.

        If `body` (the value each size is cut for) is None, use the midpoints, assuming that width for an open range.
        """
        widths = bounds[:, 1] - bounds[:, 0]
        is_closed = np.isfinite(widths) & (widths > 0)
        finite_bounds = np.unique(bounds[np.isfinite(bounds)])
        if not is_closed.any() and len(finite_bounds) < 2:
            text = "every range is open-ended, so no size's body measurement can be derived."
            raise self.layout.make_error(self.rows[0], column_index, text, code="unbounded_range")
        width = np.median(widths[is_closed] if is_closed.any() else np.diff(finite_bounds))
        low, high = bounds.T + np.outer([-width / 2, width / 2], widths == 0)
        if body is None:
            body = (np.where(np.isinf(low), high - width, low) + np.where(np.isinf(high), low + width, high)) / 2
        ranges = np.column_stack([low, high])
        contiguous_ranges = self._close_gaps(ranges, finite_bounds)
        return MeasurementValues(body, contiguous_ranges, bool((contiguous_ranges != ranges).any()))

    def _close_gaps(self, ranges: Floats, finite_bounds: Floats) -> Floats:
        """Extend ranges that are one rounding step apart to meet, so that "86-93, 94-101" covers 93.4."""
        gaps = ranges[:, 0] - ranges[:, 1, None]  # gaps[i, j] is from the top of size i to the bottom of size j
        if np.isclose(gaps, 0).any():  # some ranges touch, so any gap is intended
            return ranges
        cell_values = (finite_bounds + self.ease) / self.scale / self.unit.factor
        steps = (step for step in _ROUNDING_STEPS if np.allclose(cell_values / step, np.rint(cell_values / step)))
        step = next(steps, 0) * (self.unit.factor * self.scale)
        midpoints = (ranges[:, 1] + step / 2)[:, None]
        is_covered = ((ranges[:, 0] < midpoints) & (midpoints < ranges[:, 1])).any(axis=1, keepdims=True)
        is_adjacent = np.isclose(gaps, step) & (step > 0) & ~is_covered
        return ranges + np.column_stack([-1 * is_adjacent.any(axis=0), is_adjacent.any(axis=1)]) * step / 2
