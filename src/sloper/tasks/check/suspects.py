"""Finding a table's invalid cells and outliers, each with a plausible correction if there is one."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from sloper.core.measurements import get_measurement
from sloper.core.units import CM, INCH, KG, METRE, MM, POUND, STONE
from sloper.estimation.outliers import Outlier, OutlierDetector
from sloper.estimation.screening import format_measure_value
from sloper.files.surveys.inspection import SurveyInspection
from sloper.files.surveys.normalized_table import NormalizedTable
from sloper.files.surveys.summary import SuspectCell
from sloper.files.surveys.validation import ColumnValidationError
from sloper.files.tabular.cells import parse_numbers

_Correction = tuple[str, dict[str, float]]  # a description, and the new values by measurement

MAX_LISTED_SUSPECTS = 200
_UNITS_BY_KIND = {"length": (CM, INCH, MM, METRE), "mass": (KG, POUND, STONE), "time": ()}


class SuspectFinder:
    """Finds the suspect cells among the selected rows of an inspection. A `row_index` refers to `normalized_table`.

    Attributes:
        invalid_indices: The rows that have an invalid cell.
        suspect_count: The number of invalid cells, plus the outliers in the other rows.
    """

    def __init__(
        self, inspection: SurveyInspection, normalized_table: NormalizedTable, unit: str, skip_invalid: bool
    ) -> None:
        self._normalized_table = normalized_table
        self._format_value = partial(format_measure_value, unit=unit)
        self._skip_invalid = skip_invalid
        survey = inspection.selected_survey
        self._row_indices = np.arange(len(normalized_table.table)) if survey is None else inspection.selected_indices
        self._detector = OutlierDetector(survey) if survey and survey.columns else None
        # A main column overrides its subunit column.
        self._columns = dict(reversed(normalized_table.used_columns.values()))
        is_invalid = normalized_table.invalid_mask[self._row_indices]
        outliers = self._detector.find_outliers() if self._detector else []
        self._outliers = [outlier for outlier in outliers if not is_invalid[outlier.row_index]]
        self.invalid_indices = self._row_indices[is_invalid]
        invalid_count = sum(int(error.row_mask[self.invalid_indices].sum()) for error in normalized_table.cell_errors)
        self.suspect_count = invalid_count + len(self._outliers)

    def list_suspects(self) -> list[SuspectCell]:
        """Return up to `MAX_LISTED_SUSPECTS` cells, with invalid ones before outliers."""
        errors = self._normalized_table.cell_errors
        row_indices = map(int, self.invalid_indices)
        invalid_cells = (self._describe_error(error, i) for i in row_indices for error in errors if error.row_mask[i])
        return list(islice(chain(invalid_cells, map(self._describe_outlier, self._outliers)), MAX_LISTED_SUSPECTS))

    def _describe_error(self, error: ColumnValidationError, row_index: int) -> SuspectCell:
        """Return the record of the cell in `row_index` that failed validation, with a correction or a hint."""
        correction = self._suggest_correction(error.name, row_index) if error.name else ""
        reason = error.format_message(row_index) + (correction or error.format_hint(row_index))
        return self._build_suspect(row_index, error.column.index, reason, is_invalid=True)

    def _describe_outlier(self, outlier: Outlier) -> SuspectCell:
        """Return the record of a valid but improbable cell, with its expected value and any correction."""
        assert self._detector
        name = outlier.name
        row_index = int(self._row_indices[outlier.row_index])
        value = self._format_value(name, self._detector.values[outlier.row_index, self._detector.names.index(name)])
        basis = "this person's other measurements suggest" if outlier.is_conditional else "it is usually"
        expected_value = self._format_value(name, outlier.expected_value)
        reason = f"{value} is an unlikely {get_measurement(name).label}: {basis} about {expected_value}."
        reason += self._suggest_correction(name, row_index)
        return self._build_suspect(row_index, self._columns[name].index, reason, is_invalid=False)

    def _build_suspect(self, row_index: int, column_index: int, reason: str, is_invalid: bool) -> SuspectCell:
        """Return the record of an invalid or outlying cell, located by its row number and header in the file."""
        table = self._normalized_table.table
        return SuspectCell(
            row=int(table.row_numbers[row_index]),
            column=table.headers[column_index],
            cell=table.get_cell_text(column_index, row_index),
            reason=reason,
            invalid=is_invalid,
            stops=is_invalid and not self._skip_invalid,
        )

    def _suggest_correction(self, name: str, row_index: int) -> str:
        """Return a sentence, with a leading space, that names the most plausible correction, or ""."""
        if not self._detector:
            return ""
        candidates = dict(self._iter_corrections(name, row_index, self._detector.names))
        correction = self._detector.select_correction(int(np.searchsorted(self._row_indices, row_index)), candidates)
        return f" It would be plausible {correction}." if correction else ""

    def _iter_corrections(self, name: str, row_index: int, names: tuple[str, ...]) -> Iterator[_Correction]:
        """Yield each candidate correction: another unit, a power of ten, or another column."""
        columns = self._normalized_table.columns

        def parse_cell(cell_measure: str, column_measure: str) -> float:
            """Return this row's `cell_measure` in base units, parsed as if it were in the `column_measure` column."""
            cells = columns.get_cells(self._columns[cell_measure], row_index)
            numbers = parse_numbers(cells, get_measurement(column_measure).kind)
            return float(numbers.to_base_units(self._columns[column_measure].unit or MM)[0])

        if np.isnan(value := parse_cell(name, name)):
            return
        kind = get_measurement(name).kind
        numbers = parse_numbers(columns.get_cells(self._columns[name], row_index), kind)
        for unit in _UNITS_BY_KIND[kind]:
            if numbers.unitless_mask[0] and unit is not self._columns[name].unit:
                new_value = float(numbers.to_base_units(unit)[0])
                yield f"in {unit.plural}, which makes it {self._format_value(name, new_value)}", {name: new_value}
        for shifted_value in (value * 0.1, value * 10):
            yield f"as {self._format_value(name, shifted_value)}, with its decimal point moved", {name: shifted_value}
        for other_name in names:
            if other_name != name and "age" not in (name, other_name):
                header = self._columns[other_name].header
                swap = {other_name: parse_cell(name, other_name), name: parse_cell(other_name, name)}
                is_empty = np.isnan(swap[name])
                yield (f'under "{header}", which has no value' if is_empty else f'if swapped with "{header}"', swap)
