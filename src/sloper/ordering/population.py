"""The surveyed people for whom an order or a simulation stocks sizes, and the old stock that fits them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text, join_words
from sloper.core.survey import Labels, Survey
from sloper.ordering.apportionment import round_largest_remainder
from sloper.ordering.chart_fit import ChartFit
from sloper.ordering.order import OldStockLine
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.evaluation import find_caveats
from sloper.sizing.issue_evaluation import get_issue_measures, get_taken_measures, match_chart
from sloper.sizing.lookup_issue import match_by_lookup

_MAX_POOR_SHARE = 0.5


@dataclass(frozen=True)
class Changeover:
    """The `stock` in each size of an old `chart`. An old item that fits acceptably or well replaces a new one.

    `transitions`, shape (old sizes, new sizes + 1), is the share of each new size's wearers who take each old size.
    Its last column is for special orders.
    """

    chart: SizeChart
    stock: Ints
    transitions: Floats

    @staticmethod
    def from_transitions(chart: SizeChart, stock: Ints, shares: Floats) -> "Changeover":
        """Return the changeover for `shares`, the result of `compute_transitions` from the old chart to the new."""
        return Changeover(chart, stock, (shares / np.maximum(shares.sum(axis=0), np.finfo(float).tiny))[:-1])

    def compute_used_items(self, demand: Floats) -> Floats:
        """Return the old items that meet `demand`, shape (old sizes, new sizes + 1). Surplus old stock is unused."""
        old_demand = self.transitions * demand
        fill_rates = np.minimum(self.stock / np.maximum(old_demand.sum(axis=1), 1e-9), 1)
        return old_demand * fill_rates[:, None]

    def build_lines(self, demand: Floats, names: Sequence[str]) -> tuple[OldStockLine, ...]:
        """Return how much of each old size meets `demand`, whose entries have these `names`."""
        used_items = self.compute_used_items(demand)
        used_counts = round_largest_remainder(used_items.sum(axis=1), round(used_items.sum()))
        replacements = [{names[i]: float(row[i]) for i in np.argsort(-row) if row[i]} for row in used_items]
        return tuple(map(OldStockLine, self.chart.names, self.stock.tolist(), used_counts.tolist(), replacements))


@dataclass(frozen=True)
class WearerPopulation:
    """The people that charts are matched to.

    Attributes:
        survey: The people, with no missing values in the measurements of `criteria` or in those taken at issue.
        criteria: What decides each chart's fit classes.
        groups: The labels that fit is reported by.
        grouped_by: The column that holds them.
        issue_by: The option of that name or, if it was inferred, the survey's measurements.
        warnings: How the charts are issued, and which measurements were simulated.
    """

    survey: Survey
    criteria: FitCriteria
    groups: Labels
    grouped_by: str
    issue_by: tuple[str, ...]
    warnings: tuple[Message, ...]

    def match_chart(self, chart: SizeChart) -> Assignment:
        """Return the size that each person is issued, and its fit on their true body."""
        return match_chart(self.survey, chart, self.criteria, self.issue_by)

    def match_by_lookup(self, chart: SizeChart, exact: Assignment) -> Assignment | None:
        """Return the sizes that the chart's look-up tables give, or None if none apply. `exact` is `match_chart`'s."""
        if set(get_taken_measures(chart, self.issue_by)) != set(chart.issue_by):
            return None
        return match_by_lookup(self.survey, chart, self.criteria, exact)

    def evaluate_fit(self, chart: SizeChart, assignment: Assignment) -> ChartFit | None:
        """Return the fit of `assignment` to `chart`, or None if no range or tolerance applies."""
        if not self.criteria.get_checked_measures(chart):
            return None
        return ChartFit.from_assignment(
            assignment, self.survey.weights, self.groups, self.grouped_by, self.criteria.measures
        )

    def get_issue_measures(self, chart: SizeChart) -> tuple[str, ...]:
        """Return the measurements that `chart` is issued from, or () if they include all that it is scored on."""
        return get_issue_measures(chart, self.issue_by, self.criteria)

    def format_criteria(self, charts: Mapping[str, SizeChart]) -> str:
        """Return a sentence on the criteria that `charts` are compared on, or "" if their fit cannot be compared."""
        criteria = self.criteria
        if len(charts) < 2 or not all(map(criteria.get_checked_measures, charts.values())):
            return ""
        if criteria.common_fit and all(map(criteria.has_common_criteria, charts.values())):
            labels = format_labels(criteria.common_fit.tolerances)
            return f"Fit is compared like for like, by the same tolerances on {labels}."
        names_by_criteria: dict[str, list[str]] = {}
        for name, chart in charts.items():
            tolerance_names = list(criteria.get_own_tolerances(chart))
            range_names = [key for key in criteria.get_checked_measures(chart) if key not in tolerance_names]
            kinds = {"ranges of": range_names, "tolerances on": tolerance_names}
            phrase = ", and ".join(f"{kind} {format_labels(keys)}" for kind, keys in kinds.items() if keys)
            names_by_criteria.setdefault(phrase, []).append(name)
        details = "; ".join(f"for {join_words(names)}, {phrase}" for phrase, names in names_by_criteria.items())
        text = "Fit is compared by each chart's own criteria, which may not be equally strict"
        return f"{text}: {details}. An audit compares like for like."

    def iter_warnings(self, charts: Mapping[str, SizeChart]) -> Iterator[Message]:
        """Yield the warnings for evaluating `charts` on these people."""
        yield from self.warnings
        checked_charts = {name: chart for name, chart in charts.items() if self.criteria.get_checked_measures(chart)}
        yield from find_caveats(checked_charts, [], self.survey, self.criteria)
        if unchecked_names := ", ".join(name for name in charts if name not in checked_charts):
            text = f"{unchecked_names}: no range or tolerance applies, so everyone is counted in the nearest size, "
            text += "at any distance, and special orders are unknown."
            yield Message(text, code="no_fit_criteria", hint=Text("Set {@garment} or {@fit}."))


def iter_coverage_warnings(fits: Mapping[str, ChartFit | None]) -> Iterator[Message]:
    """Yield a warning if most people have a poor fit. `fits` is by chart name."""
    if names := ", ".join(name for name, fit in fits.items() if fit and fit.poor.value > _MAX_POOR_SHARE):
        hint = "Check the units, the ease, and that the chart is for this population."
        text = f"{names}: more than {_MAX_POOR_SHARE:.0%} of these people have a poor fit."
        yield Message(text, code="low_coverage", hint=hint)
