"""How well a chart fits the people that it is stocked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from sloper.core.arrays import Floats
from sloper.core.assignment import Assignment
from sloper.core.metrics import ClassShares, GroupMetrics, IntervalEstimate, Misfit, find_worst_group
from sloper.core.survey import Labels
from sloper.sizing.statistics import compute_poor_misfits, estimate_proportion, evaluate_groups


@dataclass(frozen=True)
class ChartFit:
    """Shares of all people. The fit classes are those of the size chosen at issue, on the true body.

    Attributes:
        fitted: The share with a good fit.
        poor: The share with a poor fit.
        special: The share who are special orders at issue.
        poor_in_stock_size: The share who are issued a stock size that fits poorly, and so will come back.
        groups: The metrics of each group that is large enough to report.
        grouped_by: The column that holds the groups.
        misfits: The poor fits by main cause. A cause of under `MIN_REPORTED_COUNT` people is left out.
    """

    fitted: IntervalEstimate
    poor: IntervalEstimate
    special: IntervalEstimate
    poor_in_stock_size: IntervalEstimate
    groups: tuple[GroupMetrics, ...]
    grouped_by: str
    misfits: tuple[Misfit, ...]

    @staticmethod
    def from_assignment(
        assignment: Assignment, weights: Floats, groups: Labels, grouped_by: str, measures: Sequence[str]
    ) -> "ChartFit":
        """Return the fit of `assignment`, whose measurement indices refer to `measures`."""
        is_poor = assignment.is_poor
        return ChartFit(
            fitted=estimate_proportion(assignment.fits, weights),
            poor=estimate_proportion(is_poor, weights),
            special=estimate_proportion(assignment.is_special_order, weights),
            poor_in_stock_size=estimate_proportion(is_poor & ~assignment.is_special_order, weights),
            groups=tuple(evaluate_groups(assignment, weights, True, groups)),
            grouped_by=grouped_by,
            misfits=compute_poor_misfits(assignment, weights, measures),
        )

    @property
    def classes(self) -> ClassShares:
        """The share of each fit class."""
        return ClassShares(self.fitted.value, self.poor.value)

    @property
    def acceptable(self) -> float:
        """The share with an acceptable fit."""
        return self.classes.acceptable

    @property
    def worst_group(self) -> GroupMetrics | None:
        """The group with the highest misfit cost, or None if no groups are reported."""
        return find_worst_group(self.groups)
