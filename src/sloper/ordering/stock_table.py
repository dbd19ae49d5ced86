"""Quantities by size name, with whatever the table states about the body of each size."""

from collections.abc import Mapping
from dataclasses import dataclass

from sloper.core.chart import Size, SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import CM, INCH, KG, MM, POUND, Unit, get_display_unit

SizeCounts = Mapping[str, int]

_ROUNDING_ERROR = 1  # mm
_CONVERSION_ERROR = 5  # mm, between metric units and inches: a whole cm or a quarter inch hides this much
_MASS_ERROR = 0.5  # kg

Range = tuple[float | None, float | None]


@dataclass(frozen=True)
class StatedValue:
    """A size's measurement as a table states it, in `unit`, which is None if the table gives none.

    `low` equals `high` for a single value, and an open end is None.
    """

    low: float | None
    high: float | None
    unit: Unit | None

    def __str__(self) -> str:
        return format_range((self.low, self.high), self.unit)

    def matches(self, size: Size, name: str, chart_unit: str) -> bool:
        """Return whether this agrees with measurement `name` of `size`. Without `unit`, any usual unit may agree."""
        is_length = get_measurement(name).kind == "length"
        for unit in [self.unit] if self.unit else [CM, INCH, MM] if is_length else [KG, POUND]:
            length_error = _ROUNDING_ERROR if (unit == INCH) == (chart_unit == INCH.name) else _CONVERSION_ERROR
            if self._matches_in_unit(size, name, unit, length_error if is_length else _MASS_ERROR):
                return True
        return False

    def format_chart_value(self, size: Size, name: str, chart_unit: str) -> str:
        """Return the value or range of measurement `name` in `size` that this is compared with."""
        unit = self.unit or get_display_unit(get_measurement(name).kind, chart_unit)
        low, high = self._get_chart_range(size, name)
        return format_range((low and low / unit.factor, high and high / unit.factor), unit)

    def _get_chart_range(self, size: Size, name: str) -> Range:
        """Return the size's own range if both it and this are ranges, and otherwise its body value twice."""
        return size.ranges[name] if self.low != self.high and name in size.ranges else (size.body[name],) * 2

    def _matches_in_unit(self, size: Size, name: str, unit: Unit, max_error: float) -> bool:
        """Return whether this, read in `unit`, is within `max_error` mm or kg of `size`, or else contains its body."""
        low, high = (None if end is None else end * unit.factor for end in (self.low, self.high))
        if low != high and name not in size.ranges:
            return (low is None or low <= size.body[name]) and (high is None or size.body[name] <= high)
        return all(
            end is chart_end if end is None or chart_end is None else abs(end - chart_end) < max_error
            for end, chart_end in zip((low, high), self._get_chart_range(size, name), strict=True)
        )


class StockTable(dict[str, int]):
    """A dictionary of quantities by size name that also records which bodies those names stand for.

    Attributes:
        bodies: The measurements that the table states, by size name and then by measurement name.
        size_header: The header of the column of size names, which may be that of a chart's label column, such as "UK".
    """

    def __init__(
        self,
        quantities: SizeCounts,
        bodies: Mapping[str, Mapping[str, StatedValue]] | None = None,
        size_header: str = "",
    ) -> None:
        super().__init__(quantities)
        self.bodies = bodies or {}
        self.size_header = size_header

    def copy(self) -> "StockTable":
        """Return a shallow copy that keeps `bodies` and `size_header`."""
        return StockTable(self, self.bodies, self.size_header)

    @staticmethod
    def from_chart(chart: SizeChart, quantities: SizeCounts) -> "StockTable":
        """Return `quantities`, which are by the size names of `chart`, with the chart's bodies."""
        units = {name: get_display_unit(get_measurement(name).kind, chart.unit) for name in chart.measures}
        bodies: dict[str, dict[str, StatedValue]] = {size.name: {} for size in chart.sizes}
        for size in chart.sizes:
            for name, unit in units.items():
                value = size.body[name] / unit.factor
                bodies[size.name][name] = StatedValue(value, value, unit)
        return StockTable(quantities, bodies)


def format_range(ends: Range, unit: Unit | None) -> str:
    """Return `ends`, which are in `unit`, as in "92 cm", "86 to 94 cm" or "from 110 cm"."""
    low, high = (None if end is None else f"{round(end, 3):g}" for end in ends)
    suffix = f" {unit.name}" if unit else ""
    if low and high:
        return f"{low}{suffix}" if low == high else f"{low} to {high}{suffix}"
    return f"from {low}{suffix}" if low else f"up to {high}{suffix}"
