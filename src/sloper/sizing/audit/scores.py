"""An audit's scores and paired comparisons: aggregate statistics, and no individual's record. Lengths are in mm."""

from collections.abc import Mapping
from dataclasses import dataclass

from sloper.core.arrays import Floats
from sloper.core.chart import Objective
from sloper.core.metrics import CONFIDENCE_LEVEL, MIN_REPORTED_COUNT, ClassShares, IntervalEstimate, Misfit
from sloper.sizing.statistics import FitChange

WIDENING_FACTORS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0)


@dataclass(frozen=True)
class CoverageGap:
    """Ranges as wide as a size's acceptable ones, and the share of people within them whose fit is poor."""

    ranges: Mapping[str, tuple[float, float]]
    share: float


@dataclass(frozen=True)
class ChartScore:
    """The metrics of one chart on one sample. A share is None if the criteria that it needs do not exist."""

    person_count: int
    population_share: float  # of the whole survey, by weight
    fitted: IntervalEstimate | None  # the share with a good fit, under the chart's own criteria
    poor: IntervalEstimate | None  # the share with a poor fit, under the same
    common_coverage: IntervalEstimate | None  # `fitted` under the measurements and tolerances common to all charts
    common_poor: IntervalEstimate | None  # `poor` under those
    final_special_share: float | None  # the special orders at issue, and the poor fits exchanged for one later
    mean_loss: IntervalEstimate
    loss_sd: float  # standard deviation
    shares: Mapping[str, float]  # of all people, by size name: those who are issued the size
    good_shares: Mapping[str, float]  # those who also have a good fit in it
    rare_sizes: tuple[str, ...]
    gaps: tuple[CoverageGap, ...]
    misfits: tuple[Misfit, ...]  # the causes of every fit that is not good
    poor_misfits: tuple[Misfit, ...]  # the causes of the poor fits
    coverage_by_widening: Mapping[float, float]  # keyed by the factor that scales the tolerances

    @property
    def total_loss(self) -> float:
        """The mean loss times the number of people."""
        return self.mean_loss.value * self.person_count

    @property
    def own_classes(self) -> ClassShares | None:
        """The class shares under the chart's own criteria."""
        return ClassShares.from_estimates(self.fitted, self.poor)

    @property
    def common_classes(self) -> ClassShares | None:
        """The class shares under the criteria common to all charts."""
        return ClassShares.from_estimates(self.common_coverage, self.common_poor)

    @property
    def special_order_share(self) -> float:
        """The share of people who are issued no stock size, under the chart's own criteria."""
        return max(1 - sum(self.shares.values()), 0)


@dataclass(frozen=True)
class PairedDifference:
    """The second chart's metric minus the first's, with a paired significance test."""

    change: IntervalEstimate
    statistic: float  # t for loss, and McNemar's chi-squared for a share
    p: float
    first_value: float  # the first chart's metric

    @property
    def second_value(self) -> float:
        """The second chart's metric."""
        return max(self.first_value + self.change.value, 0)

    @property
    def is_significant(self) -> bool:
        """Whether the test rejects equality at `CONFIDENCE_LEVEL`."""
        return bool(self.p < 1 - CONFIDENCE_LEVEL)


@dataclass(frozen=True)
class CoverageDifference(PairedDifference):
    """A difference in the share of good or of poor fits, with the discordant pairs.

    Only the people who cross the tested boundary are counted: that of a good fit, or that of a poor one.
    """

    gained_count: int
    lost_count: int
    gained_share: float  # of all people, by weight
    lost_share: float


@dataclass(frozen=True)
class SizeImpact:
    """What a second chart does to the wearers of one size of the first.

    The last three fields are shares of those wearers, or None if there are some but under `MIN_REPORTED_COUNT`.
    """

    size: str
    wearer_share: float  # of all people
    lost_share: float | None  # in a worse fit class, under the common criteria or else the charts' own
    newly_poor_share: float | None  # with a poor fit only in the second chart, under the same criteria
    own_newly_poor_share: float | None  # `newly_poor_share` under each chart's own criteria

    @property
    def max_newly_poor_share(self) -> float:
        """The larger reportable share whose fit becomes poor, or 0."""
        return max(self.newly_poor_share or 0, self.own_newly_poor_share or 0)


@dataclass(frozen=True)
class ClassMovement:
    """The weighted `shares` of people who change fit class, and the surveyed `counts` by field of `FitChange`."""

    shares: FitChange
    counts: Mapping[str, int]

    def get_share(self, name: str) -> float | None:
        """Return the field `name` of `shares`, or None if it covers some people but under `MIN_REPORTED_COUNT`."""
        return None if 0 < self.counts[name] < MIN_REPORTED_COUNT else getattr(self.shares, name)


@dataclass(frozen=True)
class ChartComparison:
    """The paired comparison of two charts."""

    loss: PairedDifference
    own_coverage: CoverageDifference | None  # good fits, under each chart's own criteria
    own_poor: CoverageDifference | None  # poor fits, under the same
    common_coverage: CoverageDifference | None  # good fits, under the tolerances common to both
    common_poor: CoverageDifference | None  # poor fits, under those
    own_movement: ClassMovement | None
    common_movement: ClassMovement | None
    transitions: Floats  # shares by (first chart's size, second's); the last row and column are special orders
    size_impacts: tuple[SizeImpact, ...]  # worst first
    measures: tuple[str, ...]  # those in both charts, which `loss` and the common criteria use
    criteria_differ: bool


@dataclass(frozen=True)
class AuditResults:
    """The scores and pairwise comparisons on one sample, keyed by chart name."""

    scores: Mapping[str, ChartScore]
    comparisons: Mapping[tuple[str, str], ChartComparison]

    def rename_charts(self, names: Mapping[str, str]) -> "AuditResults":
        """Return these results with each chart name replaced by its value in `names`, which must have all of them."""
        scores = {names[name]: score for name, score in self.scores.items()}
        return AuditResults(scores, {(names[old], names[new]): item for (old, new), item in self.comparisons.items()})

    def are_distinct(self, first_name: str, second_name: str, objective: Objective) -> bool:
        """Return whether two charts differ significantly, like for like, in what `objective` depends on.

        With no common tolerances, that is the mean loss.
        """
        comparison = self.comparisons.get((first_name, second_name)) or self.comparisons[second_name, first_name]
        good, poor = comparison.common_coverage, comparison.common_poor
        if objective == "distance" or not (good and poor):
            return comparison.loss.is_significant
        return good.is_significant or (objective == "cost" and poor.is_significant)
