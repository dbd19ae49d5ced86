"""Writing a size's measurements in its name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sloper.core.arrays import Floats
from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import INCH, UNITS, LengthUnit, Unit

_INCH_DIVISIONS = 16
_SHORT_LABELS = {"sleeve_length": "sleeve", "crotch_height": "leg"}


@dataclass(frozen=True)
class SizeValues:
    """Everything that a size's name may depend on: its measurements in mm, and the chart's unit and sex."""

    body: Mapping[str, float]
    unit: Unit
    sex: Sex | None

    def format_value(self, measure: str) -> str:
        """Return "41.5" or, in inches, "15 1/2". A size that is not in sixteenths of an inch has decimals."""
        if self.unit != INCH or not are_multiples(self.body.values(), INCH.factor / _INCH_DIVISIONS):
            return self.unit.format_number(self.body[measure])
        return format_mixed_number(self.body[measure] / INCH.factor)

    def append_values(self, prefix: str, measures: Iterable[str]) -> str:
        """Return `prefix`, which may be empty, followed by the label and value of each of `measures`."""
        parts = (f"{_get_short_label(measure, self.sex)} {self.format_value(measure)}" for measure in measures)
        return " ".join(filter(None, (prefix, *parts)))


def are_multiples(values: Iterable[float], interval: float) -> bool:
    """Return whether each of `values` is a multiple of `interval`."""
    return all(abs(value / interval - round(value / interval)) <= 1e-3 for value in values)


def format_mixed_number(inches: float) -> str:
    """Return `inches`, which must not be negative, to the nearest sixteenth: "15 1/2", "34" or "3/4"."""
    whole, remainder = divmod(round(inches * _INCH_DIVISIONS), _INCH_DIVISIONS)
    return f"{whole or ''} {Fraction(remainder, _INCH_DIVISIONS)}".strip() if remainder else str(whole)


def get_measure_label(measure: str, sex: Sex | None) -> str:
    """Return the label of `measure` in a chart for this `sex`. A woman's chest girth is her bust girth."""
    return "bust girth" if (measure, sex) == ("chest_girth", "female") else get_measurement(measure).label


def _get_short_label(measure: str, sex: Sex | None) -> str:
    """Return the word for `measure` in a size name for this `sex`, such as "chest", "bust" or "sleeve"."""
    return _SHORT_LABELS.get(measure) or get_measure_label(measure, sex).removesuffix(" girth")


def build_size_values(sizes: Floats, measures: Sequence[str], unit: LengthUnit, sex: Sex | None) -> list[SizeValues]:
    """Return the rows of `sizes`, whose columns are `measures` in mm."""
    return [SizeValues(dict(zip(measures, row, strict=True)), UNITS[unit], sex) for row in sizes.tolist()]


def get_chart_values(chart: SizeChart) -> list[SizeValues]:
    """Return the values of each size of `chart`."""
    return [SizeValues(size.body.measurements, UNITS[chart.unit], chart.sex) for size in chart.sizes]
