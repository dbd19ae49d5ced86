"""Two-dimensional histograms of a survey, with bins coarse enough to disclose no individual."""

from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.survey import Survey
from sloper.core.units import UNITS

_BIN_WIDTHS = np.array([0.05, 0.1, 0.25, 0.5, 1, 2, 2.5, 4, 5, 10, 20, 25, 50, 100, 200, 500])  # in the display unit
_EXTENT_SD = 4.5  # standard deviations on each side of the mean
_MAX_VIEWS = 3
_MAX_SLICES = 8


@dataclass(frozen=True)
class DensityHistogram:
    """A weighted histogram over two measurements."""

    measures: tuple[str, str]
    edges: tuple[Floats, Floats]  # mm
    shares: Floats  # of the whole survey, shape (x bins, y bins); NaN for a bin under MIN_REPORTED_COUNT
    slice_level: tuple[str, float] | None = None  # (measurement, mm): only people and sizes at this level


def compute_chart_densities(chart: SizeChart, survey: Survey) -> tuple[DensityHistogram, ...]:
    """Return histograms that separate the chart's sizes. A three-axis grade gets a slice per level of its first key."""
    keys = [axis.key for axis in chart.grade.axes] if chart.grade else []
    x_name, *y_names = dict.fromkeys([*keys, *chart.measures])
    unit_size = UNITS[chart.unit].factor
    levels = np.unique([size.body[x_name] for size in chart.sizes])
    if len(keys) < 3 or len(levels) > _MAX_SLICES:
        return tuple(compute_density(survey, x_name, name, unit_size) for name in y_names[:_MAX_VIEWS] or [x_name])
    tolerance = chart.fit and chart.fit.tolerances.get(x_name)
    centre_offset = (tolerance.tight - tolerance.loose) / 2 if tolerance else 0
    gaps = np.diff(levels) if len(levels) > 1 else [np.inf]  # uneven if the key has exact values
    edges = np.r_[levels[0] - gaps[0] / 2, (levels[:-1] + levels[1:]) / 2, levels[-1] + gaps[-1] / 2]
    level_indices = np.searchsorted(edges, survey[x_name] - centre_offset) - 1
    slices = (
        replace(
            compute_density(survey, keys[1], keys[2], unit_size, level_indices == index),
            slice_level=(x_name, float(level)),
        )
        for index, level in enumerate(levels)
    )
    return compute_density(survey, x_name, keys[1], unit_size), *slices


def compute_density(
    survey: Survey, x_name: str, y_name: str, unit_size: float, rows: Mask | slice = slice(None)
) -> DensityHistogram:
    """Return the histogram of `rows` over two measurements. `unit_size` is the display unit in mm."""
    x_edges, x = _bin_values(survey[x_name], _get_unit_size(x_name, unit_size), rows)
    y_edges, y = _bin_values(survey[y_name], _get_unit_size(y_name, unit_size), rows)
    x_count, y_count = len(x_edges) - 1, len(y_edges) - 1
    is_inside = (x >= 0) & (x < x_count) & (y >= 0) & (y < y_count)
    bins = (x * y_count + y)[is_inside].astype(int)
    person_counts = np.bincount(bins, minlength=x_count * y_count)
    weights = np.bincount(bins, survey.weights[rows][is_inside], len(person_counts))
    shares = np.where(person_counts >= MIN_REPORTED_COUNT, weights / survey.weights.sum(), np.nan)
    return DensityHistogram((x_name, y_name), (x_edges, y_edges), shares.reshape(x_count, y_count))


def _get_unit_size(name: str, length_unit_size: float) -> float:
    """Return the size of the display unit of measurement `name`: `length_unit_size` in mm, or else 1 kg or year."""
    return length_unit_size if get_measurement(name).kind == "length" else 1


def _bin_values(values: Floats, unit_size: float, rows: Mask | slice) -> tuple[Floats, Floats]:
    """Return bin edges for all `values`, and the bin index of each of `rows`.

    The edges depend only on the mean and standard deviation, so they do not disclose the minimum or maximum.
    """
    mean, sd = values.mean(), values.std()
    ideal_width = max(3 * sd * len(values) ** -0.25, sd / 8) / unit_size
    width = unit_size * _BIN_WIDTHS[np.abs(np.log(_BIN_WIDTHS / max(ideal_width, 1e-9))).argmin()]
    edges = width * np.arange(np.floor((mean - _EXTENT_SD * sd) / width), np.ceil((mean + _EXTENT_SD * sd) / width) + 2)
    return edges, np.floor((values[rows] - edges[0]) / (edges[1] - edges[0]) + 1e-9)
