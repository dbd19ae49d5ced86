"""The reading stages that surveys and rosters share."""

import re
from collections.abc import Sequence
from itertools import cycle

import polars as pl

from sloper.core.errors import InputError, OptionError, TooFewPeopleError
from sloper.core.measurements import MEASUREMENTS, normalise_name
from sloper.core.messages import Text
from sloper.core.survey import NOT_STATED, Labels
from sloper.files.surveys.columns import ColumnMapping
from sloper.files.surveys.missing_columns import make_missing_column_error
from sloper.files.surveys.normalized_table import NormalizedTable
from sloper.files.surveys.published_formats import PUBLISHED_FORMATS
from sloper.files.surveys.spec import ColumnSelection, SurveySpec, TableSpec
from sloper.files.tabular.data_table import find_table
from sloper.files.tabular.headers import SEX, parse_header, parse_header_leniently, split_unit
from sloper.files.tabular.raw_table import RawTable, read_raw_tables

_TRANSPOSE_SEARCH_ROWS = 12


def load_table(source: object, selection: ColumnSelection, spec: TableSpec) -> ColumnMapping:
    """Return the one table of people in `source`: a path, a data frame, or the first chunk of a large file."""
    return select_sheet(find_best_sheets(load_sheets(source, selection, spec), selection))


def load_sheets(source: object, selection: ColumnSelection, spec: TableSpec) -> list[ColumnMapping]:
    """Return a mapping for each sheet of `source`. Any source other than a workbook has one."""
    names = (*selection.measures, *selection.label_headers, *spec.column_selectors, *spec.map.values())
    requested_names = {normalise_name(name) for name in names if not re.fullmatch(r"#\d+", name)} - {""}

    def is_known(header: str) -> bool:
        """Return whether `header` is a built-in name, a name that the caller requested, or a public survey's header."""
        return bool(
            parse_header_leniently(header)[0]
            or {normalise_name(header), normalise_name(split_unit(header)[0])} & requested_names
            or any(header in survey_format.columns for survey_format in PUBLISHED_FORMATS)
        )

    tables = [source] if isinstance(source, RawTable) else read_raw_tables(source, spec.sheet, spec.encoding)
    return [ColumnMapping(find_table(raw, is_known, selection.keep_all_rows), spec) for raw in tables]


def find_best_sheets(sheets: Sequence[ColumnMapping], selection: ColumnSelection) -> list[ColumnMapping]:
    """Return the sheets with the most requested measurements, or the longest sheet if none has any."""
    scores = {sheet: _score_sheet(sheet, selection) for sheet in sheets}
    max_score = max(scores.values())
    best_sheets = [sheet for sheet in sheets if scores[sheet] == max_score]
    best_sheets[0].skipped_sheets = [sheet.table.sheet_name for sheet in sheets if 0 < scores[sheet] < max_score]
    return best_sheets if max_score else [max(best_sheets, key=lambda sheet: len(sheet.table))]


def select_sheet(sheets: Sequence[ColumnMapping]) -> ColumnMapping:
    """Return the only one of `sheets`. Raise an `InputError` if there are several, or it is transposed or empty."""
    name = sheets[0].table.name
    if len(sheets) > 1:
        text = f"The table could be in {' or '.join(sheet.table.name for sheet in sheets)}."
        names = [sheet.table.sheet_name for sheet in sheets]
        raise InputError(text, code="ambiguous_sheet", option="sheet", value=names, hint=Text("Set {@sheet}."))
    if _is_transposed(sheets[0]):
        hint = Text('Use a row per person and a column per measurement. To check a size chart, set {@kind} to "chart".')
        raise InputError(f"{name} lists its measurements down a column.", code="transposed_table", file=name, hint=hint)
    if not len(sheets[0].table):
        raise TooFewPeopleError(f"{name} has no rows of people below its header.", code="too_few_people", file=name)
    return sheets[0]


def check_column_selectors(mappings: Sequence[ColumnMapping], spec: TableSpec) -> None:
    """Raise a `ColumnError` if `spec` refers to a column that none of the tables has."""
    for selector in spec.column_selectors:
        if not any(selector in columns.matched_selectors for columns in mappings):
            raise make_missing_column_error(selector, mappings, is_measurement=False)


def _score_sheet(columns: ColumnMapping, selection: ColumnSelection) -> int:
    """Return the number of requested measurements in the sheet, or 1 if it has only other body measurements."""
    if not len(columns.table) or _is_transposed(columns):
        return 0
    requested_count = sum(columns.find_first(name) is not None for name in selection.measures)
    return requested_count or int(any(name != "age" for name in columns.measurement_names))


def _is_transposed(columns: ColumnMapping) -> bool:
    """Return whether measurement names run down a column, as in a tailor's card or a data dictionary."""
    names = columns.measurement_names
    if len(names) > 1 or columns.matched_selectors:
        return False
    table = columns.table
    indices = [column.index for name in names for column in columns.find_candidates(name)]
    for index in indices or range(min(len(table.headers), 3)):
        cells = [table.get_cell_text(index, i) for i in range(min(len(table), _TRANSPOSE_SEARCH_ROWS))]
        if len({parse_header(cell)[0] for cell in (table.headers[index], *cells)} & MEASUREMENTS.keys()) > 1:
            return True
    return False


def apply_default_sex(tables: Sequence[NormalizedTable], spec: TableSpec) -> None:
    """Give each table without a sex column the sex implied by its published format, or else `spec.sex`.

    `spec.sex` must not contradict a table that it applies to. A single value applies only to the tables that have no
    sex column, if there are any.
    """
    if len(spec.sex) not in (0, 1, len(tables)):
        text = Text("{@sex} takes one value, or one for each file ({}), got {}.", len(tables), len(spec.sex))
        raise OptionError(text, code="invalid_length", value=spec.sex)
    for parsed_table in tables:
        survey_format = parsed_table.columns.published_format
        sex = survey_format.sex_by_row_count.get(len(parsed_table.table)) if survey_format else None
        if survey_format and sex and SEX not in parsed_table.series:
            parsed_table.set_sex(sex, f"the row count of {survey_format.name}'s file")
    all_have_sex = all(SEX in parsed_table.series for parsed_table in tables)
    for parsed_table, sex in zip(tables, cycle(spec.sex)):
        if SEX not in parsed_table.series:
            parsed_table.set_sex(sex, Text("{@sex}"))
        elif (len(spec.sex) > 1 or all_have_sex) and not (parsed_table.series[SEX] == sex).fill_null(False).all():
            name = parsed_table.table.name
            text = Text("{@sex} is {}, but the sex column of {} has other values.", sex, name)
            filter_hint = Text('To select people, set {@where} to "sex={}".', sex)
            hint = filter_hint if isinstance(spec, SurveySpec) else Text("Omit {@sex}.")
            raise OptionError(text, code="conflicting_sex", hint=hint, value=sex, file=name)


def encode_labels(cells: pl.Series) -> Labels:
    """Return `cells` as categories. Labels that differ only in case are merged under the most frequent spelling."""
    cells = cells.fill_null(NOT_STATED)
    labels = cells.alias("label").value_counts().sort("count", "label", descending=[True, False])["label"]
    spellings = {label.casefold(): label for label in labels.reverse()}
    code_by_key = {key: code for code, key in enumerate(sorted(spellings))}
    codes = cells.replace_strict({label: code_by_key[label.casefold()] for label in labels}, return_dtype=pl.Int64)
    return Labels(tuple(spellings[key] for key in code_by_key), codes.to_numpy())
