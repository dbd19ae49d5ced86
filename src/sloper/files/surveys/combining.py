"""Combining several tables, by pooling their rows or by joining them on an id."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from sloper.core.errors import ColumnError, InputError
from sloper.files.surveys.columns import ColumnMapping
from sloper.files.surveys.normalized_table import LABEL_PREFIX, NormalizedTable
from sloper.files.tabular.headers import ID, SEX


def get_error_key(table_index: int) -> str:
    """Return the name of the column with a row's index in table `table_index` if it is invalid there, or else null."""
    return f"error:{table_index}"


def should_join(mappings: Sequence[ColumnMapping]) -> bool:
    """Return whether there are several tables that all have an id and have no measurement in common."""
    if len(mappings) < 2 or not all(columns.find_first(ID) for columns in mappings):
        return False
    names = [set(columns.measurement_names or columns.table.headers) for columns in mappings]
    return not any(left & right for left, right in combinations(names, 2))


def pool_tables(tables: Sequence[NormalizedTable]) -> pl.DataFrame:
    """Concatenate the rows of `tables`. Raise an `InputError` if two are identical."""
    for left, right in combinations((parsed_table.table for parsed_table in tables), 2):
        if left.cells.equals(right.cells):
            text = f"{left.name} and {right.name} contain the same people."
            raise InputError(text, code="duplicate_file", file=right.name, hint="Use only one of them.")
    return pl.concat([_build_frame(table, index) for index, table in enumerate(tables)], how="diagonal")


def join_tables(tables: Sequence[NormalizedTable]) -> tuple[pl.DataFrame, int]:
    """Return the inner join of `tables` on their ids, and the number of people that it drops."""
    for left, right in combinations(tables, 2):
        for key in left.series:
            if key in right.series and key not in (ID, SEX) and not key.startswith(LABEL_PREFIX):
                name = key.removesuffix(":")
                text = f"{left.table.name} and {right.table.name} cannot be joined, because both have {name}."
                raise ColumnError(text, code="duplicate_column", column=name, hint="Remove it from one file.")
    frames = [_build_frame(table, index) for index, table in enumerate(tables)]
    joined_frame = frames[0]
    for frame in frames[1:]:
        duplicates = (set(joined_frame.columns) & set(frame.columns)) - {ID}
        joined_frame = joined_frame.join(frame.drop(duplicates), on=ID, maintain_order="left_right")
    if joined_frame.is_empty():
        names = " and ".join(parsed_table.table.name for parsed_table in tables)
        raise InputError(f"{names} have no id in common.", code="no_common_id")
    ids = pl.concat([frame[ID] for frame in frames])
    return joined_frame, ids.drop_nulls().n_unique() + ids.null_count() - joined_frame[ID].n_unique()


def _build_frame(table: NormalizedTable, table_index: int) -> pl.DataFrame:
    """Return the parsed columns of `table`, and the column that `get_error_key` describes."""
    row_indices = pl.Series(np.where(table.invalid_mask, np.arange(len(table.table)), np.nan), nan_to_null=True)
    return pl.DataFrame({**table.series, get_error_key(table_index): row_indices})
