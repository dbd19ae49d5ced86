"""The criteria that decide who fits: each chart's own, and those common to all charts."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from itertools import combinations

import numpy as np

from sloper.core.chart import Size, SizeChart
from sloper.core.fit import Fit, Tolerance
from sloper.core.measurements import get_measurement
from sloper.sizing.matching import SizeBounds

Ranges = tuple[float, float, float, float]  # the low and high ends of a good fit, then of an acceptable one, in mm

_UNBOUNDED = (-np.inf, np.inf, -np.inf, np.inf)


class FitCriteria:
    """Builds the `SizeBounds` of several charts.

    Args:
        charts: The charts to evaluate together.
        available: The measurements that the survey has.
        override: Tolerances that replace those of every chart, or None.

    Attributes:
        measures: The columns of all bounds, so that every chart is matched against the same matrix of bodies.
        common_measures: The available measurements that every chart has.
        loss_measures: The common measurements that are lengths, over which the distance loss is computed.
        common_fit: The tolerances on common measurements that apply to every chart, or None.
    """

    def __init__(self, charts: Sequence[SizeChart], available: Collection[str], override: Fit | None) -> None:
        self._override = override
        self._available = available
        self._default_fit = override or next((chart.fit for chart in charts if chart.fit), None)
        self._set_common_criteria(charts)
        pair_names = (name for pair in combinations(charts, 2) for name in self.restrict_to_pair(*pair).loss_measures)
        checked_names = (name for chart in charts for name in self.get_checked_measures(chart))
        self.measures = tuple(dict.fromkeys([*self.loss_measures, *pair_names, *checked_names]))

    def restrict_to_pair(self, first_chart: SizeChart, second_chart: SizeChart) -> "FitCriteria":
        """Return the criteria common to these two charts, so that a third cannot change which of them is better."""
        criteria = copy(self)
        criteria._set_common_criteria([first_chart, second_chart])
        return criteria

    def _set_common_criteria(self, charts: Sequence[SizeChart]) -> None:
        """Set the measurements that the survey and all `charts` have, the lengths among them, and their tolerances."""
        common_names = [name for name in charts[0].measures if all(name in chart.measures for chart in charts)]
        self.common_measures = tuple(name for name in common_names if name in self._available)
        self.loss_measures = tuple(name for name in self.common_measures if get_measurement(name).kind == "length")
        tolerances = self._select_tolerances(self._default_fit, common_names)
        self.common_fit = Fit(tolerances=tolerances) if tolerances else None

    def get_own_tolerances(self, chart: SizeChart) -> dict[str, Tolerance]:
        """Return the tolerances for those available measurements of `chart` that have no explicit range."""
        names = set(chart.measures).difference(chart.sizes[0].ranges)
        return self._select_tolerances(self._override or chart.fit or self._default_fit, names)

    def get_checked_measures(self, chart: SizeChart) -> list[str]:
        """Return the available measurements for which `chart` has a range or a tolerance."""
        return [*(name for name in chart.sizes[0].ranges if name in self._available), *self.get_own_tolerances(chart)]

    def get_requested_measures(self, chart: SizeChart) -> list[str]:
        """Return the measurements that would be checked if `chart` and the survey had all of them."""
        fit = self._override or chart.fit or self._default_fit
        return list(dict.fromkeys([*chart.sizes[0].ranges, *(fit.tolerances if fit else ())]))

    def build_own_bounds(self, chart: SizeChart) -> SizeBounds:
        """Return bounds from the chart's explicit ranges, and from tolerances for its other measurements.

        Another chart's tolerances never set the margins of a range, so its score does not depend on the other charts.
        """
        tolerances = self.get_own_tolerances(chart)
        margins = _compute_margins(chart, self._override or chart.fit)
        ranges = [_compute_ranges(size, tolerances) | _add_margins(size, margins) for size in chart.sizes]
        return self._build_bounds(chart, ranges)

    def build_common_bounds(self, chart: SizeChart) -> SizeBounds | None:
        """Return the chart's bounds under `common_fit`, the tolerances for all charts alike, or None if unset."""
        if self.common_fit is None:
            return None
        return self._build_bounds(chart, [_compute_ranges(size, self.common_fit.tolerances) for size in chart.sizes])

    def has_common_criteria(self, chart: SizeChart) -> bool:
        """Return whether the chart's own ranges and tolerances equal those applied to all charts alike."""
        tolerances = self.common_fit.tolerances if self.common_fit else {}
        checked_count = len(self.get_checked_measures(chart))
        return self.get_own_tolerances(chart) == tolerances and checked_count == len(tolerances)

    def _select_tolerances(self, fit: Fit | None, names: Collection[str]) -> dict[str, Tolerance]:
        """Return the tolerances in `fit`, by measurement, for those of `names` that the survey has."""
        tolerances = fit.tolerances if fit else {}
        return {name: tolerances[name] for name in tolerances if name in names and name in self._available}

    def _build_bounds(self, chart: SizeChart, ranges: list[dict[str, Ranges]]) -> SizeBounds:
        """Return bounds from `ranges`, which has each size's `Ranges` by measurement name."""
        sizes = np.array([[size.body.measurements.get(name, 0) for name in self.measures] for size in chart.sizes])
        ends = np.array([[row.get(name, _UNBOUNDED) for name in self.measures] for row in ranges])
        low, high, low_limit, high_limit = ends.transpose(2, 0, 1)
        return SizeBounds(sizes, low, high, low_limit, high_limit, np.isin(self.measures, self.loss_measures))


def _compute_ranges(size: Size, tolerances: Mapping[str, Tolerance]) -> dict[str, Ranges]:
    """Return the ranges that each tolerance gives `size`.

    An explicit range does not state which body the size is cut for, so the tolerance is centred, where it fits most.
    """
    ranges = {}
    for name, tolerance in tolerances.items():
        below, above = (tolerance.width / 2,) * 2 if name in size.ranges else (tolerance.loose, tolerance.tight)
        low = size.body[name] - below
        high = size.body[name] + above
        ranges[name] = (low, high, low - tolerance.loose_margin, high + tolerance.tight_margin)
    return ranges


def _compute_margins(chart: SizeChart, fit: Fit | None) -> dict[str, tuple[float, float]]:
    """Return how far below and above an explicit range the fit stays acceptable, for the measurements in `fit`."""
    tolerances = fit.tolerances.items() if fit else ()
    return {name: (item.loose_margin, item.tight_margin) for name, item in tolerances if name in chart.sizes[0].ranges}


def _add_margins(size: Size, margins: Mapping[str, tuple[float, float]]) -> dict[str, Ranges]:
    """Return the explicit ranges of `size`, with acceptable ends from `margins` or else at half a range's width."""
    ranges = {}
    for name, (low, high) in size.limits.items():
        # An open range is cut as if it were centred on its size.
        half_width = (high - low) / 2 if high - low < np.inf else min(size.body[name] - low, high - size.body[name])
        below, above = margins.get(name, (max(half_width, 0),) * 2)
        ranges[name] = (low, high, low - below, high + above)
    return ranges
