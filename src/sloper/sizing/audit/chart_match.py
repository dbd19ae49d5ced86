"""Matching one chart to a survey, under its own fit criteria and under those common to several charts."""

from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.fit import FitClass
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.matching import SizeBounds, compute_min_widening, evaluate_sizes, match_sizes

RowSelection = Mask | slice

_EPSILON = 1e-6  # mm; keeps range ends inclusive, and a tolerance of 0 from dividing by zero


@dataclass(frozen=True)
class ChartMatch:
    """One chart matched to people. A field is None if the criteria that it needs do not exist."""

    chart: SizeChart
    bounds: SizeBounds  # the chart's own
    assignment: Assignment
    common_classes: Ints | None  # each person's `FitClass` under the tolerances common to the charts
    widening: Floats | None  # the factor on the common tolerances, or else on `bounds`, that gives a good fit

    @property
    def own_classes(self) -> Ints | None:
        """Each person's `FitClass` under the chart's own criteria."""
        return self.assignment.fit_class if len(self.bounds.bounded_columns) else None

    def take(self, rows: RowSelection) -> "ChartMatch":
        """Return the match of the people in `rows`."""
        return replace(
            self,
            assignment=self.assignment.take(rows),
            common_classes=None if self.common_classes is None else self.common_classes[rows],
            widening=None if self.widening is None else self.widening[rows],
        )


def match_best_sizes(bodies: Floats, chart: SizeChart, criteria: FitCriteria) -> ChartMatch:
    """Match each of `bodies`, whose columns are `criteria.measures`, to its best size under either set of criteria."""
    bounds = criteria.build_own_bounds(chart)
    assignment = match_sizes(bodies, bounds)
    if (common_bounds := criteria.build_common_bounds(chart)) is None:
        widening = compute_min_widening(bodies, bounds) if len(bounds.bounded_columns) else None
        return ChartMatch(chart, bounds, assignment, None, widening)
    widening = compute_min_widening(bodies, common_bounds)
    if criteria.has_common_criteria(chart):
        return ChartMatch(chart, bounds, assignment, assignment.fit_class, widening)
    classes = np.full(len(bodies), FitClass.GOOD.value, np.int8)
    if len(rows := np.flatnonzero(widening > 1)):
        limits = replace(common_bounds, low=common_bounds.low_limit, high=common_bounds.high_limit)
        classes[rows] = np.where(compute_min_widening(bodies[rows], limits) > 1, FitClass.POOR, FitClass.ACCEPTABLE)
    return ChartMatch(chart, bounds, assignment, classes, widening)


def match_issued_sizes(bodies: Floats, chart: SizeChart, criteria: FitCriteria, issued: Assignment) -> ChartMatch:
    """Classify the fit of the sizes in `issued`. Neither the common criteria nor widening changes anyone's size."""
    bounds = criteria.build_own_bounds(chart)
    assignment = evaluate_sizes(bodies, bounds, issued.size_index, issued.is_special_order)
    classes = None
    if common_bounds := criteria.build_common_bounds(chart):
        classes = evaluate_sizes(bodies, common_bounds, issued.size_index, issued.is_special_order).fit_class
    widening = _compute_widening(bodies, common_bounds or bounds, issued.size_index)
    return ChartMatch(chart, bounds, assignment, classes, widening)


def _compute_widening(bodies: Floats, bounds: SizeBounds, size_indices: Ints) -> Floats | None:
    """Return, per body, the smallest factor on the ranges at which its size fits, or None if there are no ranges."""
    if not len(bounds.bounded_columns):
        return None
    offsets = bodies - bounds.sizes[size_indices]
    extents = np.where(offsets > 0, *((end - bounds.sizes)[size_indices] for end in (bounds.high, bounds.low)))
    return (np.abs(offsets) / (np.abs(extents) + _EPSILON)).max(axis=1)
