"""The library function that reports how a table of people is read, and which cells are suspect."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from sloper.core.arrays import Ints
from sloper.core.body import SEXES
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.files.surveys.inspection import describe_columns, describe_layout, inspect_survey
from sloper.files.surveys.normalized_table import LABEL_PREFIX, NormalizedTable
from sloper.files.surveys.read import SurveyQuery
from sloper.files.surveys.spec import SurveySpec
from sloper.files.surveys.summary import FileSummary
from sloper.files.tabular.headers import SEX, parse_header
from sloper.tasks.check.suspects import SuspectFinder


@dataclass(frozen=True, eq=False, repr=False)
class Checkup:
    """The result of `check_file`."""

    summary: FileSummary
    unit: str
    survey: Survey | None = None  # what `read_survey` returns, or None if it raises
    other_columns: Mapping[str, pl.Series] = field(default_factory=dict)  # for the tidy copy, with the rows of `survey`

    def __repr__(self) -> str:
        summary = self.summary
        return f"<Checkup of {summary.name}: {summary.people:,} people, {summary.suspect_count:,} suspect cells>"


@limit_blas_threads()
def check_file(
    source: object,
    *,
    measures: Sequence[str] | None = None,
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
) -> Checkup:
    """Read a table as `read_survey` does, but report its errors in the result. Only a malformed option raises one.

    Args:
        source: A path or a data frame.
        measures: The measurements to read. The default is all that are recognised.
        unit: The length unit of the summary, of the tidy copy, and of unitless lengths in `where`.
        map: What each column holds, as in "Brust=chest_girth".
        ignore: The columns not to read.
        column_unit: Units that override the headers, as in "Chest=in".
        input_unit: The units of columns that state none, as in "in" or "in,lb".
        sex: The sex of everyone in a file with no sex column.
        sex_codes: The meaning of the codes in the sex column, as in "1=male,2=female".
        sheet: The sheet of a workbook to read.
        encoding: The code page of text that is not UTF-8, UTF-16 or Windows-1252.
        where: Conditions that people must meet, such as "age>=18".
        weight_by: The column of sampling weights.
        join_on: As in `read_survey`, where it joins several files.
        skip_invalid: Whether invalid rows are excluded. By default, the first one is the summary's `error`.
    """
    query = SurveyQuery.from_arguments(locals())
    spec = SurveySpec.from_arguments(locals())
    inspection = inspect_survey(source, query, spec)
    name = Path(source).name if isinstance(source, str | os.PathLike) else "the data frame"
    error = inspection.error.message if inspection.error else None
    normalized_table = inspection.normalized_table
    if normalized_table is None:
        return Checkup(FileSummary(name=name, sheets=inspection.sheet_names, error=error), query.unit)
    finder = SuspectFinder(inspection, normalized_table, query.unit, spec.skip_invalid)
    summary = FileSummary(
        name=name,
        rows=len(normalized_table.table),
        people=len(inspection.valid_survey or ()),
        sexes=_count_sexes(inspection.valid_survey),
        columns=list(describe_columns(normalized_table, inspection.valid_survey, query.unit)),
        suspects=finder.list_suspects(),
        suspect_count=finder.suspect_count,
        invalid_rows=len(finder.invalid_indices),
        sheet=normalized_table.table.sheet_name or None,
        sheets=inspection.sheet_names,
        notes=_list_notes(normalized_table, inspection.valid_survey),
        error=error,
    )
    if error:
        return Checkup(summary, query.unit)
    other_columns = _select_passthrough_columns(normalized_table, inspection.valid_indices)
    return Checkup(summary, query.unit, inspection.valid_survey, other_columns)


def _count_sexes(survey: Survey | None) -> dict[str, int]:
    """Return the number of people of each sex, and of "unknown" sex. All are 0 if `survey` is None."""
    sex_counts = dict(zip(survey.sexes.names, np.bincount(survey.sexes.codes).tolist(), strict=True)) if survey else {}
    stated_counts: dict[str, int] = {sex: sex_counts.get(sex, 0) for sex in SEXES}
    return stated_counts | {"unknown": len(survey or ()) - sum(stated_counts.values())}


def _list_notes(normalized_table: NormalizedTable, survey: Survey | None) -> list[str]:
    """Return distinct sentences on how the table was read, and on the rows that `survey` excludes."""
    notes = list(describe_layout(normalized_table.table))
    if published_format := normalized_table.columns.published_format:
        notes.append(f"It has the headers of {published_format.name}.")
    notes += normalized_table.notes
    if survey is not None:
        exclusions = survey.provenance.left_out
        notes += [f"Unusable rows: {row_count:,} ({reason})." for reason, row_count in exclusions.items()]
    return list(dict.fromkeys(notes))


def _select_passthrough_columns(normalized_table: NormalizedTable, row_indices: Ints) -> dict[str, pl.Series]:
    """Return the columns to copy unchanged, except any whose header would be recognised when the copy is read."""
    used_columns = normalized_table.used_columns
    used_indices = {index for index, (key, _) in used_columns.items() if not key.startswith(LABEL_PREFIX)}
    excluded_indices = used_indices | normalized_table.columns.ignored_indices
    headers = normalized_table.table.headers
    indices = {
        header if headers.count(header) == 1 else f"{header} {index + 1}": index
        for index, header in enumerate(headers)
        if header and index not in excluded_indices and not parse_header(header)[0]
    }
    if normalized_table.unknown_sex_codes and (sex_column := normalized_table.columns.find_first(SEX)):
        indices["sex_as_given"] = sex_column.index
    return {header: normalized_table.table.get_column(index).gather(row_indices) for header, index in indices.items()}
