"""Building result columns and appending them to a roster's input columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sloper.core.arrays import Ints, Mask
from sloper.core.roster import Roster
from sloper.files.surveys.write import build_survey_frame


def append_to_roster(
    roster: Roster, results: Mapping[str, pl.Series], length_unit: str, replaced_measures: Collection[str] = ()
) -> pl.DataFrame:
    """Return the roster's columns, except those of `replaced_measures`, followed by `results`.

    An input header that collides with a result gets the suffix " (yours)". `length_unit` applies only to a roster that
    was not read from a table.
    """
    if roster.raw_columns is None:
        columns = {name: values for name, values in roster.people.columns.items() if name not in replaced_measures}
        inputs = build_survey_frame(replace(roster.people, columns=columns), length_unit).to_dict()
    else:
        inputs = roster.get_columns_except(replaced_measures)
    renamed_inputs = {}
    for header, cells in inputs.items():
        name = header
        while name in results or (name != header and name in inputs):
            name += " (yours)"
        renamed_inputs[name] = cells
    return pl.DataFrame(renamed_inputs | dict(results))


def build_sparse_series(cells: Mapping[int, object], row_count: int, dtype: type[pl.DataType] = pl.String) -> pl.Series:
    """Return a series of `row_count` nulls, with `cells` set by row index."""
    nulls = pl.repeat(None, row_count, dtype=dtype, eager=True)
    return nulls.scatter(list(cells), pl.Series(list(cells.values()), dtype=dtype)) if cells else nulls


def join_flagged_names(masks: Mapping[str, Mask], row_count: int) -> pl.Series:
    """Return for each row the space-separated names whose mask is true. Each distinct string is built only once."""
    if not masks:
        return build_sparse_series({}, row_count)
    bitsets = np.zeros(row_count, np.uint64)
    for i, mask in enumerate(masks.values()):
        bitsets |= mask.astype(np.uint64) << np.uint64(i)
    unique_sets = np.sort(pl.Series(bitsets).unique().to_numpy())
    texts = [" ".join(name for i, name in enumerate(masks) if bits >> i & 1) or None for bits in unique_sets.tolist()]
    return build_enum_series(texts, np.searchsorted(unique_sets, bitsets))


def build_enum_series(categories: Sequence[str | None], codes: Ints) -> pl.Series:
    """Return `categories[codes]` as a series of dtype `Enum`."""
    return pl.Series(categories, dtype=pl.Enum([category for category in categories if category])).gather(codes)
