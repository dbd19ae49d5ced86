"""The output table of estimates: the roster's columns, then each measurement with its interval."""

import numpy as np
import polars as pl

from sloper.core.measurements import get_measurement
from sloper.core.units import get_display_unit
from sloper.estimation.results import Estimates
from sloper.files.roster_columns import append_to_roster, build_sparse_series, join_flagged_names
from sloper.files.surveys.previous_estimates import compute_upper_bound
from sloper.files.surveys.write import DECIMAL_PLACES

_MEASURED_DECIMAL_PLACES = 6


def build_estimates_frame(estimates: Estimates, length_unit: str) -> pl.DataFrame:
    """Return the table with lengths in `length_unit`. A measured value keeps its precision and equals its bounds."""
    imputation = estimates.table
    columns = {}
    for index, name in enumerate(imputation.names):
        unit = get_display_unit(get_measurement(name).kind, length_unit)
        decimals = DECIMAL_PLACES[unit.name]
        exact_values = imputation.values[:, index] / unit.factor
        value = np.round(exact_values, decimals)
        exact_low = exact_values / imputation.interval_factors[:, index]
        low = np.round(np.minimum(exact_low, value - 10.0**-decimals), decimals)
        is_measured = imputation.measured_mask[:, index].copy()
        measured_values = np.round(exact_values[is_measured], _MEASURED_DECIMAL_PLACES)
        for suffix, cells in (("", value), ("_low", low), ("_high", compute_upper_bound(value, low, unit))):
            cells[is_measured] = measured_values
            columns[f"{name}{suffix}_{unit.name}"] = pl.Series(cells, nan_to_null=True)
    return append_to_roster(estimates.roster, columns | _build_annotations(estimates), length_unit, imputation.names)


def _build_annotations(estimates: Estimates) -> dict[str, pl.Series]:
    """Return the columns that follow the estimates: measured names, next measurement, warning and error."""
    row_count = len(estimates)
    masks = {name: mask for name, mask in estimates.measured.items() if name in estimates.roster.people.columns}
    columns = {"measured": join_flagged_names(masks, row_count)}
    if estimates.measure_next is not None:
        names = {index: suggestion.measure for index, suggestion in estimates.measure_next.items()}
        gains = {index: suggestion.gain for index, suggestion in estimates.measure_next.items()}
        columns["measure_next"] = build_sparse_series(names, row_count)
        columns["measure_next_gain"] = build_sparse_series(gains, row_count, pl.Float64).round(2)
    columns["warning"] = build_sparse_series(estimates.warnings, row_count)
    columns["problem"] = build_sparse_series(estimates.problems, row_count)
    return columns
