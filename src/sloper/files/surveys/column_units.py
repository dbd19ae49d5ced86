"""Resolving each column's unit. A unit is inferred from the values only if exactly one is plausible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.errors import ColumnError, quote
from sloper.core.measurements import MEASUREMENTS, Measurement, get_measurement
from sloper.core.messages import Text
from sloper.core.units import CM, FOOT, INCH, KG, METRE, MM, POUND, UNITS, YEAR, Unit
from sloper.files.surveys.columns import UNIT_FROM_CELLS, ColumnMapping, SourceColumn
from sloper.files.tabular.cells import ParsedNumbers, parse_numbers
from sloper.files.tabular.headers import find_unit_in_captions

_CANDIDATE_UNITS = {"length": (MM, CM, METRE, INCH), "mass": (KG, POUND), "time": (YEAR,)}  # the base unit is first
_SAMPLE_SIZE = 5_000
_MAX_PROPORTION_RATIO = 1.45  # below sqrt(2.54), so that cm and inches cannot both pass
_MIN_BMI, _MAX_BMI = 13, 45  # for the median person; reading pounds as kilograms multiplies it by 2.2
_MAX_METRIC_BMI = 60  # metric lengths make kilograms more likely


@dataclass(frozen=True)
class _ColumnSample:
    """Evenly spaced cells of one column."""

    measurement: Measurement
    column: SourceColumn
    numbers: ParsedNumbers

    def compute_median(self, unit: Unit) -> float:
        """Return the median in base units of the unitless cells read in `unit`, or of all cells if there are none."""
        values = self.numbers.to_base_units(unit)
        unitless_values = values[self.numbers.unitless_mask & (values > 0)]
        values = unitless_values if len(unitless_values) else values[values > 0]
        return float(np.median(values)) if len(values) else np.nan

    def is_in_range(self, unit: Unit) -> bool:
        """Return whether the median, read in `unit`, is within the measurement's limits."""
        return self.measurement.minimum <= self.compute_median(unit) <= self.measurement.maximum

    def find_plausible_units(self) -> list[Unit]:
        """Return the units in range. mm excludes m: "1,750" is the same length in both, and "980" can only be mm."""
        feet = [FOOT] if self.measurement.name == "stature" else []
        units = [unit for unit in (*_CANDIDATE_UNITS[self.measurement.kind], *feet) if self.is_in_range(unit)]
        return [unit for unit in units if unit is not METRE] if MM in units else units


class UnitResolver:
    """Finds the units of one table's columns.

    In order of precedence, a unit comes from the column, a published format, `input_units`, the table's title, or the
    values.
    """

    def __init__(self, columns: ColumnMapping, input_units: Sequence[str]) -> None:
        self._columns = columns
        self._input_units = {UNITS[name].kind: UNITS[name] for name in input_units}
        self._body_scale: float | None = None
        self._is_metric = False

    def resolve_unit(self, name: str, column: SourceColumn) -> SourceColumn:
        """Return `column`, which holds measurement `name`, with `unit` and `unit_source` set, or raise an error."""
        resolved_column = self._columns.resolved_columns.get(name) or self._infer_unit(name, column)
        if resolved_column.unit_source != UNIT_FROM_CELLS:
            self._columns.resolved_columns[name] = resolved_column
        return resolved_column

    def has_plausible_lengths(self, name: str, column: SourceColumn) -> bool:
        """Return whether `column` holds body lengths, unlike "Check in" or "Distance (m)", which also end in a unit."""
        return column.unit is not None and self._sample_column(name, column).is_in_range(column.unit)

    def _infer_unit(self, name: str, column: SourceColumn) -> SourceColumn:
        """Return `column`, which holds measurement `name`, with its unit: the declared one, or the only plausible one.

        Raise a `ColumnError` if the values do not determine it.
        """
        if column.unit:
            return column
        sample = self._sample_column(name, column)
        if unit_column := self._apply_declared_unit(sample):
            return unit_column
        if not (sample.numbers.unitless_mask & (sample.numbers.values > 0)).any():
            return replace(column, unit=_CANDIDATE_UNITS[sample.measurement.kind][0], unit_source=UNIT_FROM_CELLS)
        units = sample.find_plausible_units()
        title_unit = find_unit_in_captions(self._columns.table.titles)
        if title_unit and title_unit in units and self._is_proportional(sample, title_unit):
            return replace(column, unit=title_unit, unit_source="its title")
        if len(units) > 1:
            units = [unit for unit in units if self._is_proportional(sample, unit)] or units
        if len(units) == 1 and name in MEASUREMENTS:
            return replace(column, unit=units[0], unit_source="the values")
        raise self._make_unit_error(sample, units)

    def _sample_column(self, name: str, column: SourceColumn) -> _ColumnSample:
        """Parse at most `_SAMPLE_SIZE` evenly spaced cells of `column`, which holds measurement `name`."""
        measurement = get_measurement(name)
        cells = self._columns.get_cells(column)
        cells = cells.drop_nulls() if cells.null_count() > len(cells) // 2 else cells
        numbers = parse_numbers(cells.gather_every(len(cells) // _SAMPLE_SIZE + 1), measurement.kind)
        return _ColumnSample(measurement, column, numbers)

    def _apply_declared_unit(self, sample: _ColumnSample) -> SourceColumn | None:
        """Return the column with the unit from its header, its published format or `input_units`, if any."""
        kind = sample.measurement.kind
        if sample.column.unit:
            return sample.column
        if survey_format := self._columns.published_format:
            unit = survey_format.get_unit(sample.column.header, kind)
            # The values may have been converted to another unit under the original headers.
            is_plausible = sample.is_in_range(unit) and (kind != "mass" or self._is_proportional(sample, unit))
            if is_plausible or np.isnan(sample.compute_median(unit)):
                return replace(sample.column, unit=unit, unit_source=survey_format.name)
        if kind in self._input_units:
            return replace(sample.column, unit=self._input_units[kind], unit_source=Text("{@input_unit}"))
        return None

    def _is_proportional(self, sample: _ColumnSample, unit: Unit) -> bool:
        """Return whether the median, read in `unit`, fits the body size implied by the columns of known unit."""
        if self._body_scale is None:
            self._body_scale = self._estimate_body_scale()
        if np.isnan(self._body_scale):
            return True
        if sample.measurement.kind == "mass":
            stature_metres = self._body_scale * MEASUREMENTS["stature"].typical / METRE.factor
            max_bmi = _MAX_METRIC_BMI if unit is KG and self._is_metric else _MAX_BMI
            return _MIN_BMI <= sample.compute_median(unit) / stature_metres**2 <= max_bmi
        expected_mm = self._body_scale * sample.measurement.typical
        return expected_mm / _MAX_PROPORTION_RATIO <= sample.compute_median(unit) <= expected_mm * _MAX_PROPORTION_RATIO

    def _estimate_body_scale(self) -> float:
        """Return the ratio of median to typical length over columns of known unit, or NaN. Also set `_is_metric`.

        Stature takes precedence for both, because height and weight are measured together.
        """
        scales = {}
        is_metric = {}
        for name, measurement in MEASUREMENTS.items():
            if measurement.kind == "length" and (column := self._columns.find_first(name)):
                sample = self._sample_column(name, column)
                unit_column = self._apply_declared_unit(sample)
                units = [unit_column.unit] if unit_column and unit_column.unit else sample.find_plausible_units()
                if len(units) == 1 and sample.is_in_range(units[0]):
                    scales[name] = sample.compute_median(units[0]) / measurement.typical
                    is_metric[name] = units[0] in (MM, CM, METRE)
        self._is_metric = is_metric.get("stature", any(is_metric.values()))
        return scales.get("stature") or (float(np.median(list(scales.values()))) if scales else np.nan)

    def _make_unit_error(self, sample: _ColumnSample, units: list[Unit]) -> ColumnError:
        """Return the error for a column whose unit cannot be inferred. `units` are the plausible ones, if any."""
        measurement = sample.measurement
        header = sample.column.header
        names = [unit.name for unit in units]
        values = f"values around {sample.compute_median(_CANDIDATE_UNITS[measurement.kind][0]):.4g}"
        if measurement.name not in MEASUREMENTS:
            text = "the unit is not stated."
        elif units:
            text = f"the unit is not stated, and {values} could be in {' or '.join(names)}."
        else:
            text = f"{values} are out of range for {measurement.label} in every common unit."
        example = quote(f"{header} ({'kg' if measurement.kind == 'mass' else 'cm'})")
        hint = Text("Set {@input_unit}, or add the unit to the header, as in {}.", example)
        return self._columns.make_error(sample.column, text, "unknown_unit", hint=hint, candidates=names)
