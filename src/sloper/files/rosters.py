"""Reading a `Roster` from a file or a data frame.

The `problem` column of an estimates table is a file format. An invalid cell is written as a blank, so when the table
is read again, only that column shows that the row is invalid. Files from every released version must give the same
result, so these two forms must not change, although the text after them may:

- `Column "HEADER" (MEASUREMENT): ...`, once for each invalid cell, applies while that measurement is blank.
- `This row has more cells ...` applies until the user clears it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sloper.core.errors import quote
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.core.messages import Message, join_text
from sloper.core.provenance import Provenance
from sloper.core.roster import Roster
from sloper.core.survey import Survey
from sloper.files.surveys.columns import ColumnMapping
from sloper.files.surveys.loading import apply_default_sex, check_column_selectors, encode_labels, load_table
from sloper.files.surveys.normalized_table import NormalizedTable
from sloper.files.surveys.previous_estimates import ANNOTATION_COLUMNS, find_interval_headers
from sloper.files.surveys.spec import ColumnSelection, SurveySpec, TableSpec
from sloper.files.tabular.cells import normalize_text
from sloper.files.tabular.chunks import ROWS_PER_CHUNK, read_chunks
from sloper.files.tabular.data_table import EXTRA_CELLS_MESSAGE, DataTable, parse_next_chunk
from sloper.files.tabular.headers import ID, SEX


def read_roster(
    source: object,
    *,
    measures: Sequence[str] | None = None,
    map: Mapping[str, str] | Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    column_unit: Mapping[str, str] | Sequence[str] | None = None,
    input_unit: Sequence[str] | None = None,
    sex: Sequence[str] | None = None,
    sex_codes: Mapping[str, str] | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Roster:
    """Read every row of a table of people, including invalid rows. Other columns are kept unchanged for the output.

    Args:
        source: A path or a data frame, in any format that `read_survey` accepts.
        measures: The measurements to read where present. The default is every built-in measurement.
        map: What each column holds, as in "Brust=chest_girth", "Brust=chest_girth_cm", "Nr=id" or "M/W=sex". Here and
            in `ignore` and `column_unit`, a column is named by its header or its position: "#3" is the third.
        ignore: The columns not to read.
        column_unit: Units that override the headers, as in "Chest=in". A unit in a cell still takes precedence.
        input_unit: The units of columns that state none, as in "in" or "in,lb".
        sex: The sex of everyone, if the file has no sex column.
        sex_codes: The meaning of the codes in the sex column, as in "1=male,2=female".
        sheet: The sheet of a workbook to read.
        encoding: The code page of text that is not UTF-8, UTF-16 or Windows-1252.
    """
    spec = TableSpec.from_arguments(locals())
    selection = _select_columns(measures)
    return _build_roster(_load_columns(source, selection, spec), selection, spec, is_only_chunk=True)


def read_roster_chunks(source: object, *, measures: Sequence[str] | None = None, **options: Any) -> Iterator[Roster]:
    """Yield the result of `read_roster` in chunks. Units that are inferred from values use the first chunk."""
    spec = TableSpec.from_options(**options)
    selection = _select_columns(measures)
    chunks = read_chunks(source, spec.encoding)
    mapping = _load_columns(next(chunks) if chunks else source, selection, spec)
    is_only_chunk = not chunks and len(mapping.table) <= ROWS_PER_CHUNK
    for table in chain([mapping.table], (parse_next_chunk(mapping.table, chunk) for chunk in chunks or ())):
        for start in range(0, len(table), ROWS_PER_CHUNK):
            columns = copy(mapping)
            columns.table = table.slice_rows(start, start + ROWS_PER_CHUNK)
            yield _build_roster(columns, selection, spec, is_only_chunk, is_first=table is mapping.table and not start)


def _select_columns(measures: Sequence[str] | None) -> ColumnSelection:
    """Return a selection of every row and of `measures`, each optional. None selects every built-in measurement."""
    names = MEASUREMENTS if measures is None else (get_measurement(name).name for name in measures)
    return ColumnSelection(optional=tuple(names), keep_all_rows=True)


def _load_columns(source: object, selection: ColumnSelection, spec: TableSpec) -> ColumnMapping:
    """Load the table in `source` (a path, data frame or first chunk), and check that the columns in `spec` exist."""
    columns = load_table(source, selection, spec)
    check_column_selectors([columns], spec)
    return columns


def _build_roster(
    columns: ColumnMapping, selection: ColumnSelection, spec: TableSpec, is_only_chunk: bool, is_first: bool = True
) -> Roster:
    """Return one chunk. An empty unnamed column is dropped only if `is_only_chunk`, since a later chunk may use it."""
    table = columns.table
    selection = replace(selection, requires_sex=is_first and columns.find_first(SEX) is not None)
    parsed_table = NormalizedTable(columns, selection, SurveySpec(**dict(spec)), id_column=None)
    apply_default_sex([parsed_table], spec)
    measure_by_header = {column.header: name for name, column in parsed_table.used_columns.values() if name != SEX}
    people = Survey(
        columns={name: parsed_table.series[name].to_numpy() for name in measure_by_header.values()},
        weights=np.ones(len(table)),
        labels={SEX: encode_labels(parsed_table.series[SEX])} if SEX in parsed_table.series else {},
        provenance=Provenance(sources=(parsed_table.provenance,), notes=tuple(parsed_table.notes)),
    )
    interval_headers = find_interval_headers(table)
    stale_headers = ANNOTATION_COLUMNS if interval_headers else ()
    if table.source_frame is not None:
        raw_columns = {cells.name: cells for cells in table.source_frame if cells.name not in stale_headers}
    else:
        raw_columns = {}
        for index, header in enumerate(table.headers):
            cells = table.get_column(index)
            is_blank = is_only_chunk and not header and cells.null_count() == len(table)
            if not is_blank and header not in stale_headers:
                raw_columns[f"{header} {index + 1}".strip() if header in raw_columns or not header else header] = cells
    errors = (_parse_problem_column(table, people) if interval_headers else {}) | _format_row_errors(parsed_table)
    errors |= dict.fromkeys(table.overflow_indices, EXTRA_CELLS_MESSAGE)
    id_column = columns.find_first(ID)
    ids = normalize_text(table.get_column(id_column.index)) if id_column else None
    id_header = id_column.header if id_column else ""
    measure_by_header |= interval_headers
    return Roster(people, table.name, table.row_numbers, ids, errors, raw_columns, measure_by_header, id_header)


def _format_row_errors(parsed_table: NormalizedTable) -> dict[int, str]:
    """Return the `problem` text for each invalid row index, in the format given in the module docstring."""
    texts = defaultdict(list)
    for error in parsed_table.cell_errors:
        prefix = f"Column {quote(error.column.header)} ({error.name}): "
        for row_index in np.flatnonzero(error.row_mask).tolist():
            texts[row_index].append(prefix + error.format_message(row_index) + error.format_hint(row_index))
    return {index: Message(join_text(" ", items), code="invalid_cell") for index, items in texts.items()}


def _parse_problem_column(table: DataTable, people: Survey) -> dict[int, str]:
    """Return the stored problems that still apply, by row index. The module docstring gives their format."""
    if "problem" not in table.headers:
        return {}
    cells = normalize_text(table.get_column(table.headers.index("problem")))
    problems: dict[int, str] = {}
    for row_index, text in zip(cells.is_not_null().arg_true(), cells.drop_nulls(), strict=True):
        names = people.columns.keys() & re.findall(r'" \((\w+)\): ', text)
        if text.startswith("This row has more cells"):
            problems[row_index] = Message(text, code="extra_cells")
        elif any(np.isnan(people[name][row_index]) for name in names):
            problems[row_index] = Message(text, code="invalid_cell")
    return problems
