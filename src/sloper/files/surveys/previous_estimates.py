"""Recognizing estimates in a table that Sloper wrote, so that they are not read back as measurements."""

import re

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.core.units import UNITS, Unit
from sloper.files.surveys.write import DECIMAL_PLACES
from sloper.files.tabular.cells import parse_numbers
from sloper.files.tabular.data_table import DataTable

ANNOTATION_COLUMNS = ("measured", "measure_next", "measure_next_gain", "warning", "problem")
_INTERVAL_HEADER = re.compile(rf"(\w+)_(low|high)_({'|'.join(DECIMAL_PLACES)})")


def compute_upper_bound(value: Floats, lower_bound: Floats, unit: Unit) -> Floats:
    """Return the upper bound of the log-symmetric interval about `value` that starts at `lower_bound`.

    The result is rounded for `unit`. A stored upper bound that equals it identifies `value` as an unedited estimate.
    """
    decimals = DECIMAL_PLACES[unit.name]
    return np.round(np.round(value, 6) ** 2 / np.maximum(lower_bound, 10.0**-decimals) + 1e-9, decimals)


def find_interval_headers(table: DataTable) -> dict[str, str]:
    """Return the measurement for each header such as "stature_low_cm", or {} unless `table` is an estimates table."""
    matches = map(_INTERVAL_HEADER.fullmatch, table.headers if "measured" in table.headers else ())
    return {match[0]: match[1] for match in matches if match}


def find_unedited_estimates(table: DataTable, name: str, values: Floats) -> Mask:
    """Return which `values` of measurement `name`, in base units, still agree with their interval columns."""
    headers = [header for header, measure in find_interval_headers(table).items() if measure == name]
    if len(headers) != 2:
        return np.zeros(len(values), bool)
    unit = UNITS[headers[0].rpartition("_")[2]]
    high, low = (parse_numbers(table.get_column(table.headers.index(header))).values for header in sorted(headers))
    with np.errstate(all="ignore"):
        return (low < high) & np.isclose(high, compute_upper_bound(values / unit.factor, low, unit), rtol=0, atol=1e-6)
