"""Dividing a measurement into the round bands that head a look-up table."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.measurements import get_measurement
from sloper.core.units import POUND, Unit, get_display_unit

# By unit. The first is the precision of a measurement, and every band edge is a multiple of it.
_ROUND_WIDTHS: dict[str, tuple[float, ...]] = {
    "mm": (5, 10, 20, 30, 40, 50, 100, 200, 500, 1000),
    "cm": (0.5, 1, 2, 3, 4, 5, 10, 20, 50, 100),
    "in": (0.25, 0.5, 1, 2, 3, 4, 6, 12, 24, 48),
    "kg": (1, 2, 3, 4, 5, 10, 20, 50, 100),
    "lb": (5, 10, 20, 50, 100, 200),
    "years": (1, 2, 5, 10, 20, 50),
}


@dataclass(frozen=True)
class Bands:
    """Consecutive intervals of `measure`. Each includes its lower edge and excludes its upper one."""

    measure: str
    unit: Unit
    edges: tuple[float, ...]  # in mm, kg or years

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def centres(self) -> Floats:
        """The midpoint of each band."""
        return np.add(self.edges[:-1], self.edges[1:]) / 2

    def find_indices(self, values: Floats) -> Ints:
        """Return the band index of each of `values`, or -1 if it is in no band."""
        indices = np.searchsorted(self.edges, values + 1e-6, "right") - 1
        return np.where(indices < len(self), indices, -1)


def build_bands(
    measure: str, length_unit: str, span: tuple[float, float], max_count: int, breakpoints: Collection[float] = ()
) -> Bands:
    """Return the narrowest round bands that cover `span` and number at most `max_count`.

    Each of `breakpoints` is an edge, unless they are too many. `span` and `breakpoints` are in mm, kg or years.
    """
    unit = _get_unit(measure, length_unit)
    widths = _ROUND_WIDTHS[unit.name]
    low, high = np.divide(span, unit.factor)
    points = _round_edges([point / unit.factor for point in breakpoints if span[0] < point < span[1]], widths[0])
    for width in widths:
        edges = _compute_even_edges(low, high, width)
        if 0 < len(points) < max_count:
            gaps = pairwise([edges[0], *points, edges[-1]])
            parts = [np.linspace(start, end, int(np.ceil((end - start) / width)) + 1) for start, end in gaps]
            edges = _round_edges(np.concatenate(parts), widths[0])
        if len(edges) - 1 <= max_count:
            break
    return Bands(measure, unit, tuple((edges * unit.factor).tolist()))


def build_adaptive_bands(
    measure: str, length_unit: str, span: tuple[float, float], max_count: int, sample: Floats
) -> Bands:
    """Return at most `max_count` round bands that cover `span`, and are narrowest where `sample` is densest.

    It starts from wide bands, and repeatedly halves the one with the largest total squared rounding error.
    """
    unit = _get_unit(measure, length_unit)
    precision = width = _ROUND_WIDTHS[unit.name][0]
    low, high = np.divide(span, unit.factor)
    while len(edges := _compute_even_edges(low, high, width)) - 1 > max(max_count // 2, 1):
        width *= 2
    values = np.sort(sample) / unit.factor
    while len(edges) - 1 < max_count:
        widths = np.diff(edges)
        errors = np.diff(np.searchsorted(values, edges)) * np.square(widths) * (widths > precision)
        if not errors[index := errors.argmax()]:
            break
        edges = np.insert(edges, index + 1, edges[index] + widths[index] / 2)
    return Bands(measure, unit, tuple((edges * unit.factor).tolist()))


def _get_unit(measure: str, length_unit: str) -> Unit:
    """Return the unit of the bands of `measure`. Pounds go with inches."""
    kind = get_measurement(measure).kind
    return POUND if (kind, length_unit) == ("mass", "in") else get_display_unit(kind, length_unit)


def _compute_even_edges(low: float, high: float, width: float) -> Floats:
    """Return the multiples of `width` that enclose `low` to `high`."""
    return width * np.arange(np.floor(low / width), np.floor(high / width) + 2)


def _round_edges(edges: Floats | list[float], precision: float) -> Floats:
    """Return the distinct multiples of `precision` that are nearest to `edges`, in ascending order."""
    return precision * np.unique(np.rint(np.divide(edges, precision)))
