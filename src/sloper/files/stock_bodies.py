"""Reading the body measurements that a stock table states beside each size."""

from collections.abc import Collection, Mapping, Sequence

from sloper.core.measurements import get_measurement
from sloper.core.units import Unit
from sloper.files.charts.headers import ChartHeader, parse_chart_header
from sloper.files.charts.ranges import parse_range
from sloper.files.tabular.number_formats import ParsedQuantity
from sloper.ordering.stock_table import StatedValue


def find_body_columns(headers: Sequence[str], excluded_indices: Collection[int]) -> dict[int, ChartHeader]:
    """Return the meaning of each of `headers` that is a body measurement, by index. A garment's is not comparable."""
    columns = {i: parse_chart_header(header, {}) for i, header in enumerate(headers) if i not in excluded_indices}
    return {index: column for index, column in columns.items() if column and not column.is_garment}


def parse_stated_body(row: Sequence[str], columns: Mapping[int, ChartHeader]) -> dict[str, StatedValue]:
    """Return the value or range of each measurement in `row`. A cell with no number, such as "Long", states nothing."""
    body: dict[str, StatedValue] = {}
    bounds: dict[str, dict[str, ParsedQuantity | None]] = {}
    for index, column in columns.items():
        if cell_range := parse_range(row[index]):
            low, high = (end and (end[0], end[1] or column.unit) for end in cell_range)
            if column.bound:
                bounds.setdefault(column.name, {})[column.bound] = low or high
            elif column.name not in body:
                body[column.name] = _build_stated_value(low, high)
    ranges = {name: _build_stated_value(ends.get("low"), ends.get("high")) for name, ends in bounds.items()}
    values = (ranges | body).items()
    return {name: value for name, value in values if not value.unit or value.unit.kind == get_measurement(name).kind}


def _build_stated_value(low: ParsedQuantity | None, high: ParsedQuantity | None) -> StatedValue:
    """Return the range from `low` to `high`, in the unit of the last end that has one."""
    unit: Unit | None = next((end[1] for end in (high, low) if end and end[1]), None)
    low_value, high_value = (
        end and (end[0] * end[1].factor / unit.factor if end[1] and unit else end[0]) for end in (low, high)
    )
    return StatedValue(low_value, high_value, unit)
