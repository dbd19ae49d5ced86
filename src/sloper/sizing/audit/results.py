"""The result of an audit, with its recommendation and costs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sloper.core.chart import SizeChart
from sloper.core.fit import Fit
from sloper.core.messages import Message
from sloper.core.metrics import ClassShares, GroupMetrics, IntervalEstimate, find_worst_group
from sloper.core.provenance import Provenance
from sloper.sizing.audit.recommendation import Recommendation, recommend_chart
from sloper.sizing.audit.scores import AuditResults, ChartComparison, ChartScore


@dataclass(frozen=True)
class Intake:
    """A number of people who each receive one item, and the prices of a stock item and a special order if known."""

    person_count: int
    unit_cost: float | None = None
    special_cost: float | None = None

    def compute_cost(self, special_order_share: float) -> float | None:
        """Return the purchase cost with no safety stock, or None if a price is unknown."""
        if self.unit_cost is None or self.special_cost is None:
            return None
        return self.person_count * (self.unit_cost + special_order_share * (self.special_cost - self.unit_cost))


@dataclass(frozen=True)
class Audit:
    """The result of `audit_charts`, for the whole survey and for each reportable group."""

    charts: Mapping[str, SizeChart]
    overall: AuditResults
    groups: Mapping[str, AuditResults]
    grouped_by: str
    criteria_descriptions: Mapping[str, tuple[str, ...]]  # each chart's own criteria, as text
    loss_measures: tuple[str, ...]
    common_fit: Fit | None  # the tolerances applied to all charts alike
    criteria_differ: bool  # whether any chart's own criteria differ from the common ones
    warnings: tuple[Message, ...]
    provenance: Provenance
    unit: str
    rare_share: float
    issue_by: Mapping[str, tuple[str, ...]]  # by chart: the measurements taken at issue, or () for all of the chart's
    comparable_charts: tuple[str, ...]  # the first chart, and those with the same issue measurements
    intake: Intake | None

    @property
    def person_count(self) -> int:
        """The number of people evaluated."""
        return next(iter(self.scores.values())).person_count

    @property
    def scores(self) -> Mapping[str, ChartScore]:
        """Each chart's score on the whole survey."""
        return self.overall.scores

    @property
    def comparisons(self) -> Mapping[tuple[str, str], ChartComparison]:
        """Each pair's comparison on the whole survey."""
        return self.overall.comparisons

    @property
    def recommendations(self) -> list[Recommendation]:
        """The verdict on replacing the first chart with each later one, best candidate first."""
        baseline, *candidates = self.charts
        items = [
            recommend_chart(
                (baseline, name),
                self.overall,
                self.groups,
                len(self.charts[name]) - len(self.charts[baseline]),
                name in self.comparable_charts,
            )
            for name in candidates
        ]
        return sorted(items, key=lambda item: (item.priority, self._compute_rank_loss(self.scores[item.chart])))

    def get_classes(self, score: ChartScore) -> ClassShares | None:
        """Return the class shares that a report leads with, or None unless every chart has them."""
        return ClassShares.from_estimates(*self._get_estimates(score))

    def list_group_metrics(self, chart_name: str) -> list[GroupMetrics]:
        """Return the chart's metrics in each reportable group, under the criteria of `get_classes`."""
        metrics = []
        for name, results in self.groups.items():
            score = results.scores[chart_name]
            fitted, poor = self._get_estimates(score)
            metrics.append(
                GroupMetrics(
                    name=name,
                    share=score.population_share,
                    people=score.person_count,
                    fitted=fitted,
                    poor=poor,
                    mean_loss=score.mean_loss,
                )
            )
        return metrics

    def find_worst_group(self, chart_name: str) -> str | None:
        """Return the group that the chart fits worst, or None if fewer than two groups are reportable."""
        group = find_worst_group(self.list_group_metrics(chart_name))
        return group.name if group and len(self.groups) > 1 else None

    def compute_cost(self, chart_name: str, *, like_for_like: bool = False) -> float | None:
        """Return the cost of `intake` with the chart, or None if there are no prices or fit criteria.

        Every poor fit costs a special order, whether it is predicted at issue or the wearer comes back. If
        `like_for_like` and the charts' criteria differ, only the poor fits under the common criteria do, because the
        prediction at issue depends on each chart's own.
        """
        score = self.scores[chart_name]
        common_classes = score.common_classes if like_for_like and self.comparisons and self.criteria_differ else None
        share = common_classes.poor if common_classes else score.final_special_share
        return self.intake.compute_cost(share) if self.intake and share is not None else None

    def rename_charts(self, new_names: Mapping[str, str]) -> "Audit":
        """Return this audit with the charts in `new_names` renamed, except in its warnings."""
        names = {name: new_names.get(name, name) for name in self.charts}
        return replace(
            self,
            charts={names[name]: chart for name, chart in self.charts.items()},
            overall=self.overall.rename_charts(names),
            groups={group: results.rename_charts(names) for group, results in self.groups.items()},
            criteria_descriptions={names[name]: items for name, items in self.criteria_descriptions.items()},
            issue_by={names[name]: measures for name, measures in self.issue_by.items()},
            comparable_charts=tuple(names[name] for name in self.comparable_charts),
        )

    def _get_estimates(self, score: ChartScore) -> tuple[IntervalEstimate | None, IntervalEstimate | None]:
        """Return the good and the poor share: the common ones if there are charts to compare, or else the own."""
        if self.comparisons and score.common_classes:
            return score.common_coverage, score.common_poor
        return (score.fitted, score.poor) if all(item.poor for item in self.scores.values()) else (None, None)

    @staticmethod
    def _compute_rank_loss(score: ChartScore) -> float:
        """Return the misfit cost under the common criteria, or else the mean loss. Both compare all charts alike."""
        return score.common_classes.misfit_cost if score.common_classes else score.mean_loss.value
