"""Converting one table's requested columns to canonical names and base units, and marking invalid cells."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce

import numpy as np
import polars as pl

from sloper.core.arrays import Mask
from sloper.core.body import Sex
from sloper.core.errors import CellError, ColumnError, InputError, format_names, quote
from sloper.core.measurements import MEASUREMENTS, get_measurement, normalise_name
from sloper.core.messages import Message, Text
from sloper.core.provenance import ColumnProvenance, SourceProvenance
from sloper.core.survey import compute_digest
from sloper.core.units import MM
from sloper.files.surveys import validation
from sloper.files.surveys.column_units import UnitResolver
from sloper.files.surveys.columns import UNIT_FROM_CELLS, UNIT_FROM_HEADER, ColumnMapping, SourceColumn
from sloper.files.surveys.previous_estimates import find_unedited_estimates
from sloper.files.surveys.sex_codes import decode_sexes, describe_unknown_codes
from sloper.files.surveys.spec import ColumnSelection, SurveySpec
from sloper.files.tabular.cells import normalize_text, parse_numbers
from sloper.files.tabular.headers import ID, SEX

# Internal keys contain a colon, which no measurement name can.
WEIGHT_KEY = "weight:"
LABEL_PREFIX = "label:"
_MAX_LABEL_COUNT = 24
_MAX_LISTED_ROWS = 10


def get_label_key(header: str) -> str:
    """Return the key in `NormalizedTable.series` of the label column `header`."""
    return LABEL_PREFIX + normalise_name(header)


class NormalizedTable:
    """The columns in `selection`, parsed and validated.

    Attributes:
        series: The parsed columns by key. In a measurement's column, null is a missing value and NaN an invalid one.
        label_names: The header of each label column, by key.
        used_columns: The key and source of each column that was read, by column index.
        cell_errors: The invalid cells of each column.
        column_errors: The key, candidate columns and error of each unreadable column. Unless `selection.lenient`, the
            first such error is raised instead.
    """

    def __init__(
        self, columns: ColumnMapping, selection: ColumnSelection, spec: SurveySpec, id_column: SourceColumn | None
    ) -> None:
        self.columns = columns
        self.table = columns.table
        self.series: dict[str, pl.Series] = {}
        self.label_names: dict[str, str] = {}
        self.notes = list(self._describe_skipped_input())
        self.used_columns: dict[int, tuple[str, SourceColumn]] = {}
        self.cell_errors = validation.validate_row_widths(self.table)
        self.column_errors: list[tuple[str, Sequence[SourceColumn], InputError]] = []
        self.unknown_sex_codes: list[str] = []
        self._column_provenance: list[ColumnProvenance] = []
        self._lenient = selection.lenient
        if id_column:
            ids = normalize_text(self.table.get_column(id_column.index))
            self._add_series(ID, ids, ID, id_column)
            self.cell_errors += validation.validate_unique_ids(columns, id_column, ids)
        with self._capture_error(SEX, columns.find_candidates(SEX)):
            self._read_sex(spec, selection.requires_sex)
        self._read_measurements(selection, UnitResolver(columns, spec.input_unit))
        with self._capture_error(WEIGHT_KEY, columns.find_candidates(spec.weight_by) if spec.weight_by else ()):
            self._read_weights(spec.weight_by)
        with self._capture_error(LABEL_PREFIX, ()):
            self._read_labels(selection)

    @property
    def invalid_mask(self) -> Mask:
        """The rows with at least one invalid cell."""
        return reduce(np.logical_or, (error.row_mask for error in self.cell_errors), np.zeros(len(self.table), bool))

    @property
    def provenance(self) -> SourceProvenance:
        """The table's name, row count and format, and the columns that were read."""
        format_name = self.columns.published_format.name if self.columns.published_format else ""
        columns = tuple(self._column_provenance)
        return SourceProvenance(name=self.table.name, row_count=len(self.table), format=format_name, columns=columns)

    def make_cell_error(self, row_index: int, other_row_count: int) -> CellError:
        """Return the error for the first invalid cell at `row_index`, mentioning `other_row_count` further rows."""
        error = next(error for error in self.cell_errors if error.row_mask[row_index])
        cause = error.format_message(row_index)
        text = cause + error.format_hint(row_index)
        if other_row_count:
            text += f" {other_row_count:,} more {'row is' if other_row_count == 1 else 'rows are'} invalid."
        message = Message(text, code=cause.code, hint=error.remedy, **cause.fields)
        row_number = int(self.table.row_numbers[row_index])
        return CellError.from_location(self.table.name, row_number, error.column.header, message)

    def set_sex(self, sex: Sex, source: str) -> None:
        """Set every row to `sex`, and note that it comes from `source`."""
        self.series[SEX] = pl.repeat(sex, len(self.table), eager=True)
        self.notes.append(Text("Everyone in {} is {}, from {}.", self.table.name, sex, source))

    @contextmanager
    def _capture_error(self, key: str, columns: Sequence[SourceColumn]) -> Iterator[None]:
        """In lenient mode, record an `InputError` in `column_errors` with `key` and `columns`; else raise it."""
        try:
            yield
        except InputError as error:
            if not self._lenient:
                raise
            self.column_errors.append((key, columns, error))

    def _describe_skipped_input(self) -> Iterator[str]:
        """Yield notes on the rows (totals, notes, repeated headers) and the worksheets that were not read."""
        name = self.table.name
        if rows := self.table.skipped_row_numbers:
            row_list = ", ".join(map(str, rows[:_MAX_LISTED_ROWS])) + (" and more" if rows[_MAX_LISTED_ROWS:] else "")
            yield f"Rows of totals, notes or repeated headers skipped in {name}: {len(rows):,} (row {row_list})."
        if sheets := self.columns.skipped_sheets:
            text = Text("Only {} is read. Set {@sheet} to read another sheet: {}.", name, format_names(sheets))
            yield Message(text, code="skipped_sheets", file=name, value=sheets)

    def _add_series(self, key: str, cells: pl.Series, name: str, column: SourceColumn, digest: str = "") -> None:
        """Store the parsed `cells` of `column` under `key`, and record its provenance under the display `name`.

        `digest` is the hash of a measurement's valid values.
        """
        self.series[key] = cells
        self.used_columns.setdefault(column.index, (key, column))
        unit, unit_source = (column.unit.name, column.unit_source) if column.unit else ("", "")
        if unit_source == UNIT_FROM_CELLS:
            unit = "as stated"
        provenance = ColumnProvenance(name=name, header=column.header, unit=unit, unit_from=unit_source, digest=digest)
        self._column_provenance.append(provenance)

    def _read_sex(self, spec: SurveySpec, is_required: bool) -> None:
        """Add the decoded sex column, if there is one, to `series`.

        An unknown code is read as null with a warning. If `is_required`, a column of undefined codes such as 1 and 2
        raises an error instead.
        """
        column = self.columns.find_by_name(SEX) if is_required else self.columns.find_first(SEX)
        if not column:
            return
        cells = normalize_text(self.table.get_column(column.index))
        survey_format = self.columns.published_format
        codes = {**(survey_format.sex_codes if survey_format else {}), **spec.sex_codes}
        sexes = decode_sexes(cells.drop_nulls().unique().sort(), column.header, codes)
        self.unknown_sex_codes = bad_codes = [value for value, sex in sexes.items() if sex is None]
        if bad_codes:
            cause = describe_unknown_codes(bad_codes)
            error = self.columns.make_error(column, cause.text, cause.code, hint=cause.hint, **cause.fields)
            is_coded = len(bad_codes) == len(sexes) or any(value.isdigit() and value != "0" for value in bad_codes)
            if is_required and is_coded and not codes and "=" not in column.header:
                raise error
            text = error.message.text + " The sex in those rows is treated as not stated."
            self.notes.append(Message(text, code=cause.code, hint=cause.hint, **error.message.fields))
        self._add_series(SEX, cells.replace_strict(sexes, default=None, return_dtype=pl.String), SEX, column)

    def _read_measurements(self, selection: ColumnSelection, units: UnitResolver) -> None:
        """Add the measurements in `selection` to `series`.

        Invalid cells are recorded in `cell_errors`, except for those of `selection.incidental`.
        """

        def is_measurement(name: str) -> bool:
            """Return whether column `name` is built in, is declared by an option, or holds plausible body lengths."""
            column = self.columns.find_candidates(name)[0]
            is_declared = name in MEASUREMENTS or column.unit_source != UNIT_FROM_HEADER
            return is_declared or units.has_plausible_lengths(name, column)

        names = list(selection.measures)
        if selection.all_measurements:
            names += filter(is_measurement, self.columns.measurement_names)
        for name in dict.fromkeys(names):
            with self._capture_error(name, self.columns.find_candidates(name)):
                if column := self.columns.find_by_name(name):
                    self.cell_errors.append(self._read_measurement(name, units.resolve_unit(name, column)))
        for name in selection.incidental:
            with suppress(ColumnError):
                if name not in self.series and (column := self.columns.find_by_name(name)):
                    self._read_measurement(name, units.resolve_unit(name, column))

    def _read_measurement(self, name: str, column: SourceColumn) -> validation.ColumnValidationError:
        """Add measurement `name` to `series`, and return its invalid cells."""
        measurement = get_measurement(name)
        unit = column.unit or MM
        if unit.kind != measurement.kind:
            text = f"{unit.name} is not a unit of {measurement.kind}."
            raise self.columns.make_error(column, text, "wrong_unit", measurement=name, value=unit.name)
        numbers = parse_numbers(self.columns.get_cells(column), measurement.kind)
        validation.check_single_header(self.table, name, column, numbers.unparsable_mask)
        values = numbers.to_base_units(unit)
        if measurement.minimum > 0 and (is_zero := values == 0).any():
            values[is_zero] = np.nan
            self.notes.append(f"In {self.table.name}, 0 in column {quote(column.header)} is treated as missing.")
        if (is_estimate := find_unedited_estimates(self.table, name, values)).any():
            values[is_estimate] = np.nan
            self.notes.append(f"{self.table.name} contains earlier estimates. Unedited ones are treated as missing.")
        error = validation.validate_values(self.columns, name, column, numbers, values)
        cells = pl.Series(values, nan_to_null=True).scatter(np.flatnonzero(error.row_mask), np.nan)
        self._add_series(name, cells, name, column, compute_digest(name, values[~error.row_mask]))
        if self.columns.published_format and name in self.columns.published_format.caveats:
            self.notes.append(self.columns.published_format.caveats[name])
        if partner := column.paired_column:
            header = self.table.headers[partner.index]
            self.notes.append(f"In {self.table.name}, {quote(header)} is read with {quote(column.header)}.")
            if partner.role != "unit":
                self.used_columns[partner.index] = name, SourceColumn(partner.index, header, partner.unit)
        return error

    def _read_weights(self, selector: str | None) -> None:
        """Add the sampling weights in the column `selector` (a header or a position) to `series`.

        If it is None, only add a note if the survey's published format has a weight column.
        """
        if selector is None:
            prefix = self.columns.published_format and self.columns.published_format.weight_prefix
            if headers := [header for header in self.table.headers if prefix and header.startswith(prefix)]:
                note = Text("This survey is representative only when weighted: set {@weight_by} to {}.", headers[0])
                self.notes.append(note)
        elif column := self.columns.find_by_header(selector):
            weights, error = validation.parse_sampling_weights(self.columns, column)
            self.cell_errors.append(error)
            self._add_series(WEIGHT_KEY, weights, "sampling weight", column)

    def _read_labels(self, selection: ColumnSelection) -> None:
        """Add the categorical columns in `selection` to `series`.

        They are those that it names and, with `all_labels`, every unused column with at most `_MAX_LABEL_COUNT`
        distinct values.
        """
        for header in selection.label_headers:
            if column := self.columns.find_by_header(header) or self.columns.find_by_name(header):
                cells = normalize_text(self.table.get_column(column.index))
                self._add_series(get_label_key(header), cells, header, column)
                self.label_names[get_label_key(header)] = header
        if selection.all_labels:
            reserved_indices = self.used_columns.keys() | self.columns.ignored_indices
            for index, header in enumerate(self.table.headers):
                cells = self.table.get_column(index)
                is_unused = header and index not in reserved_indices
                # Testing the head first rejects most columns without a full scan.
                if is_unused and all(sample.n_unique() <= _MAX_LABEL_COUNT for sample in (cells.head(2000), cells)):
                    self.series[get_label_key(header)] = normalize_text(cells)
                    self.label_names[get_label_key(header)] = header
