"""Reading a `Survey` from files or data frames."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from sloper.core.errors import ColumnError, OptionError, quote
from sloper.core.messages import Text
from sloper.core.provenance import Provenance
from sloper.core.spec import MeasureList, Spec, StringList, UnitOption
from sloper.core.survey import Survey
from sloper.files.surveys.columns import ColumnMapping
from sloper.files.surveys.combining import get_error_key, join_tables, pool_tables, should_join
from sloper.files.surveys.conditions import FilterCondition, parse_conditions
from sloper.files.surveys.loading import apply_default_sex, check_column_selectors, encode_labels, load_table
from sloper.files.surveys.missing_columns import make_missing_column_error
from sloper.files.surveys.normalized_table import WEIGHT_KEY, NormalizedTable, get_label_key
from sloper.files.surveys.published_formats import INCOMPARABLE_MEASUREMENTS
from sloper.files.surveys.spec import ColumnSelection, SurveySpec
from sloper.files.tabular.headers import ID, SEX, parse_header


class SurveyQuery(Spec):
    """The arguments of `read_survey` that depend on the task. Those that depend on the files are in `SurveySpec`."""

    measures: MeasureList | None = None
    optional: MeasureList = ()
    incidental: MeasureList = ()
    labels: StringList | None = None
    unit: UnitOption = "cm"


def read_survey(
    *sources: object,
    measures: Sequence[str] | None = None,
    optional: Sequence[str] = (),
    incidental: Sequence[str] = (),
    labels: Sequence[str] | None = None,
    unit: str = "cm",
    map: Mapping[str, str] | Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    column_unit: Mapping[str, str] | Sequence[str] | None = None,
    input_unit: Sequence[str] | None = None,
    sex: Sequence[str] | None = None,
    sex_codes: Mapping[str, str] | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    where: Sequence[str] | None = None,
    weight_by: str | None = None,
    join_on: str | None = None,
    skip_invalid: bool | None = None,
) -> Survey:
    """Read people from CSV, TSV, Excel or Parquet files, or from data frames.

    Args:
        *sources: One or more paths or data frames.
        measures: The measurements that the files must have. The default is to read all that are recognized.
        optional: Further measurements to read where present.
        incidental: Further measurements to read where present. An error in them neither raises nor excludes a row.
        labels: The columns to group people by. The default is every column with at most 24 distinct values.
        unit: The unit of unitless lengths in `where`.
        map: What each column holds, as in "Brust=chest_girth", "Brust=chest_girth_cm", "Nr=id" or "M/W=sex". Here and
            in `ignore` and `column_unit`, a column is named by its header or its position: "#3" is the third.
        ignore: The columns not to read.
        column_unit: Units that override the headers, as in "Chest=in". A unit in a cell still takes precedence.
        input_unit: The units of columns that state none, as in "in" or "in,lb".
        sex: The sex of everyone in a file with no sex column: one value, or one for each file.
        sex_codes: The meaning of the codes in the sex column, as in "1=male,2=female".
        sheet: The sheet of a workbook to read.
        encoding: The code page of text that is not UTF-8, UTF-16 or Windows-1252.
        where: Conditions that people must meet, such as "sex=female", "age>=18", "age=18..40" or "Branch=Army|Navy".
        weight_by: The column of sampling weights.
        join_on: The column to join the files on. By default they are pooled, or joined if they share only an id.
        skip_invalid: Whether to exclude and count rows with an invalid value. By default they raise a `CellError`.
    """
    query = SurveyQuery.from_arguments(locals())
    spec = SurveySpec.from_arguments(locals())
    if not sources:
        raise OptionError("At least one survey file is required.", code="missing_option")
    conditions = parse_conditions(spec.where, query.unit)
    selection = build_column_selection(query, conditions)
    mappings = [load_table(source, selection, spec) for source in sources]
    check_tables(mappings, spec)
    tables = [normalize_table(columns, selection, spec) for columns in mappings]
    frame, provenance = combine_and_filter(tables, selection, spec, conditions)
    return build_survey(*select_valid_rows(frame, provenance, tables, spec.skip_invalid), tables)


def build_column_selection(query: SurveyQuery, conditions: Sequence[FilterCondition]) -> ColumnSelection:
    """Return the columns that `query` and `conditions` need.

    An optional measurement may be absent, but must be valid if present. An incidental one is skipped if it is invalid.
    """
    labels = [*(query.labels or ()), *(condition.column for condition in conditions if not condition.unit)]
    return ColumnSelection(
        required=(*(query.measures or ()), *(condition.column for condition in conditions if condition.unit)),
        optional=query.optional,
        incidental=query.incidental,
        label_headers=tuple(dict.fromkeys(header for header in labels if parse_header(header)[0] != SEX)),
        requires_sex=any(parse_header(header)[0] == SEX for header in labels),
        all_measurements=query.measures is None,
        all_labels=query.labels is None,
    )


def check_tables(mappings: Sequence[ColumnMapping], spec: SurveySpec) -> None:
    """Check the row widths, then the column selectors. Widths are first because shifted cells cause other errors."""
    if not spec.skip_invalid:
        for columns in mappings:
            columns.table.check_row_widths()
    check_column_selectors(mappings, spec)


def normalize_table(columns: ColumnMapping, selection: ColumnSelection, spec: SurveySpec) -> NormalizedTable:
    """Return the parsed table, with `spec.join_on` as its id column if that is set."""
    if spec.join_on is None:
        return NormalizedTable(columns, selection, spec, columns.find_first(ID))
    if id_column := columns.find_by_header(spec.join_on) or columns.find_by_name(spec.join_on):
        return NormalizedTable(columns, selection, spec, id_column)
    raise make_missing_column_error(spec.join_on, [columns], is_measurement=False)


def combine_and_filter(
    tables: Sequence[NormalizedTable], selection: ColumnSelection, spec: SurveySpec, conditions: list[FilterCondition]
) -> tuple[pl.DataFrame, Provenance]:
    """Join or pool `tables`, and return the rows that match `conditions`, including invalid rows."""
    apply_default_sex(tables, spec)
    if len(tables) > 1 and (spec.join_on is not None or should_join([table.columns for table in tables])):
        for name in set(selection.incidental) - set(selection.measures):
            for table in [table for table in tables if name in table.series][1:]:
                del table.series[name]  # a duplicate would prevent the join
        _check_required_columns(tables, selection, spec)
        frame, unmatched_count = join_tables(tables)
        notes = ["The files are joined on their ids."]
    else:
        for table in tables:
            _check_required_columns([table], selection, spec)
        frame = pool_tables(tables)
        unmatched_count = 0
        notes = ["The files are pooled."] if len(tables) > 1 else []
    notes += [note for table in tables for note in table.notes]
    for name in INCOMPARABLE_MEASUREMENTS:
        formats = sorted({table.provenance.format for table in tables if name in table.series} - {""})
        if len(formats) > 1:
            text = f"{' and '.join(formats)} measure {name} between different landmarks, so it cannot be pooled."
            if name in selection.required:
                raise ColumnError(text, code="incomparable_measurement", measurement=name)
            frame = frame.drop(name)
            notes.append(text)
    provenance = Provenance(sources=tuple(table.provenance for table in tables), notes=tuple(dict.fromkeys(notes)))
    provenance = provenance.with_exclusion("not in every file", unmatched_count)
    for condition in conditions:
        is_label = not condition.unit and condition.column != SEX
        cells = frame[get_label_key(condition.column) if is_label else condition.column]
        frame = frame.filter(condition.match_cells(cells))
        if frame.is_empty():
            raise condition.make_no_match_error(cells)
        provenance = provenance.with_exclusion(f"not {quote(condition.text)}", len(cells) - frame.height)
    return frame, provenance


def _check_required_columns(tables: Sequence[NormalizedTable], selection: ColumnSelection, spec: SurveySpec) -> None:
    """Raise a `ColumnError` unless `tables` together have every required column."""
    keys = {key for table in tables for key in table.series}
    mappings = [table.columns for table in tables]
    for name in selection.required:
        if name not in keys:
            raise make_missing_column_error(name, mappings)
    for header in selection.label_headers:
        if get_label_key(header) not in keys:
            raise make_missing_column_error(header, mappings, is_measurement=False)
    if spec.weight_by is not None and WEIGHT_KEY not in keys:
        raise make_missing_column_error(spec.weight_by, mappings, is_measurement=False)
    if selection.requires_sex and SEX not in keys:
        files = " and ".join(columns.table.name for columns in mappings)
        hint = Text('Set {@sex}, or set {@map} to "COLUMN=sex".')
        raise ColumnError(f"{files} has no sex column.", code="missing_column", hint=hint, file=files, column=SEX)
    if selection.all_measurements and not any(map(_is_measurement_key, keys)):
        raise make_missing_column_error("", mappings)


def _is_measurement_key(key: str) -> bool:
    """Return whether the frame column `key` is a measurement. Label, weight and other internal keys contain ":"."""
    return key not in (ID, SEX) and ":" not in key


def select_valid_rows(
    frame: pl.DataFrame, provenance: Provenance, tables: Sequence[NormalizedTable], skip_invalid: bool
) -> tuple[pl.DataFrame, Provenance]:
    """Drop the rows that are invalid or have no sampling weight. Unless `skip_invalid`, an invalid row raises."""
    for table_index, table in enumerate(tables):
        error_key = get_error_key(table_index)
        row_indices = frame[error_key].drop_nulls().unique().sort()
        if len(row_indices):
            if not skip_invalid:
                raise table.make_cell_error(int(row_indices[0]), other_row_count=len(row_indices) - 1)
            frame = frame.filter(pl.col(error_key).is_null())
            provenance = provenance.with_exclusion("an invalid value", len(row_indices))
    if WEIGHT_KEY not in frame:
        return frame, provenance
    weighted_rows = frame.filter(pl.col(WEIGHT_KEY) > 0)
    return weighted_rows, provenance.with_exclusion("no sampling weight", frame.height - weighted_rows.height)


def build_survey(frame: pl.DataFrame, provenance: Provenance, tables: Sequence[NormalizedTable]) -> Survey:
    """Convert the combined `frame` to a `Survey`. `tables` supply the headers of the label columns."""
    label_names = {SEX: SEX} | {key: header for table in tables for key, header in table.label_names.items()}
    return Survey(
        columns={key: frame[key].to_numpy() for key in frame.columns if _is_measurement_key(key)},
        weights=frame[WEIGHT_KEY].to_numpy() if WEIGHT_KEY in frame else np.ones(frame.height),
        ids=frame[ID].fill_null("").to_numpy() if ID in frame else None,
        labels={header: encode_labels(frame[key]) for key, header in label_names.items() if key in frame},
        provenance=provenance,
    )
