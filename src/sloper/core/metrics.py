"""A chart's metrics on people held out of its design."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sloper.core.fit import FIT_CLASS_COSTS, FitClass
from sloper.core.records import ByName, Record

CONFIDENCE_LEVEL = 0.95
MIN_REPORTED_COUNT = 5  # no bin, gap or group is shown for fewer people than this

_SEX_GROUP_NAMES = {"female": "women", "male": "men"}


class IntervalEstimate(Record):
    """A measured value with its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class ClassShares:
    """The shares of people with a good and with a poor fit."""

    good: float
    poor: float

    @staticmethod
    def from_estimates(good: IntervalEstimate | None, poor: IntervalEstimate | None) -> "ClassShares | None":
        """Return the values of `good` and `poor`, or None if they are unknown."""
        return ClassShares(good.value, poor.value) if good and poor else None

    @property
    def acceptable(self) -> float:
        """The share with an acceptable fit."""
        return max(1 - self.good - self.poor, 0)

    @property
    def misfit_cost(self) -> float:
        """The mean of `FIT_CLASS_COSTS` over the people."""
        return FIT_CLASS_COSTS[FitClass.ACCEPTABLE] * self.acceptable + FIT_CLASS_COSTS[FitClass.POOR] * self.poor


class FitMetrics(Record):
    """The shares of each fit class, and the mean loss, of a chart over `people` people."""

    people: int
    fitted: IntervalEstimate | None  # the share with a good fit; None where there are no tolerances
    poor: IntervalEstimate | None = None  # the share with a poor fit; also None in a version 1 chart
    mean_loss: IntervalEstimate  # mm to the nearest size

    @property
    def classes(self) -> ClassShares | None:
        """The class shares, or None if they are unknown."""
        return ClassShares.from_estimates(self.fitted, self.poor)

    @property
    def acceptable(self) -> float | None:
        """The share with an acceptable fit, or None if it is unknown."""
        return self.classes.acceptable if self.classes else None


class GroupMetrics(FitMetrics):
    """The metrics of one group, such as a sex."""

    name: str
    share: float  # of everyone, by weight


class Misfit(Record):
    """The share of all people who have no good fit, mainly because `measure` is over or under their best size."""

    measure: str
    side: Literal["over", "under"]
    share: float


class ValidationMetrics(FitMetrics):
    """The metrics from cross-validation, or from one held-out sample."""

    designed_on: int
    folds: int  # 1 for a single held-out sample
    weighted: bool = False  # whether the sampling weights were unequal
    mix: ByName[float] = {}  # the shares that groups were reweighted to
    grouped_by: str | None = None
    groups: tuple[GroupMetrics, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    people_digests: tuple[str, ...] = ()  # of the training columns, so that an audit can detect the same people
    file_digests: tuple[str, ...] = ()  # of the same columns before any row was excluded


def find_worst_group(groups: Iterable[GroupMetrics]) -> GroupMetrics | None:
    """Return the one of `groups` with the highest misfit cost, or None if there are none.

    If poor fits are unknown, it is the one with the fewest good fits or, with no tolerances, the highest mean loss.
    """

    def compute_cost(group: GroupMetrics) -> float:
        """Return a value that is higher the worse `group` is served."""
        if group.classes:
            return group.classes.misfit_cost
        return 1 - group.fitted.value if group.fitted else group.mean_loss.value

    return max(groups, key=compute_cost, default=None)


def format_group_name(name: str, grouped_by: str | None) -> str:
    """Return "women" or "men" for a sex, and otherwise the column `grouped_by` (by default sex) with the value."""
    column = grouped_by or "sex"
    return _SEX_GROUP_NAMES[name] if column == "sex" and name in _SEX_GROUP_NAMES else f"{column} “{name}”"
