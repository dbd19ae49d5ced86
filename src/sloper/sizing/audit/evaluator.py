"""Computing an audit's metrics for a whole survey, or any subset of its rows."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.fit import FitClass
from sloper.core.measurements import get_measurement
from sloper.core.metrics import IntervalEstimate
from sloper.core.survey import Survey
from sloper.sizing.audit.chart_match import ChartMatch, RowSelection, match_best_sizes, match_issued_sizes
from sloper.sizing.audit.gaps import find_gaps
from sloper.sizing.audit.movements import compute_movement, compute_size_impacts
from sloper.sizing.audit.scores import WIDENING_FACTORS, AuditResults, ChartComparison, ChartScore
from sloper.sizing.audit.significance import run_class_tests, run_paired_t_test
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.issue_evaluation import get_issue_measures, match_chart
from sloper.sizing.statistics import (
    compute_misfits,
    compute_poor_misfits,
    compute_transitions,
    estimate_mean,
    estimate_proportion,
)

_THREAD_COUNT = 2  # numpy releases the GIL


@dataclass
class ChartEvaluator:
    """Evaluates charts on one survey, and caches their matches.

    Gaps are rounded to `resolution` mm. A size with a share under `rare_share` is reported as rare.
    """

    survey: Survey
    charts: Mapping[str, SizeChart]
    criteria: FitCriteria
    resolution: float
    rare_share: float
    issue_by: tuple[str, ...]  # as `get_issue_measures` takes it

    def __post_init__(self) -> None:
        self._bodies = self.survey.matrix(self.criteria.measures)
        is_length = [get_measurement(name).kind == "length" for name in self.criteria.measures]
        self._resolutions = np.where(is_length, self.resolution, 1)
        self._matches: dict[tuple[str, frozenset[str]], ChartMatch] = {}
        self._issued: dict[str, Assignment] = {}

    def evaluate_charts(self, rows: RowSelection = slice(None)) -> AuditResults:
        """Return the score of each chart and the comparison of each pair, on `rows` of the survey."""
        with ThreadPoolExecutor(_THREAD_COUNT) as pool:
            results = pool.map(lambda name: self._score_chart(name, rows), self.charts)
        scores = dict(zip(self.charts, results, strict=True))
        return AuditResults(scores, {pair: self._compare_pair(pair, rows) for pair in combinations(self.charts, 2)})

    def _match_chart(self, name: str, criteria: FitCriteria) -> ChartMatch:
        """Return everyone's size in chart `name`, and their fit class under its own and the common tolerances.

        The result is cached for each set of measurements that `criteria` has in common between the charts.
        """
        if (key := (name, frozenset(criteria.common_measures))) not in self._matches:
            chart = self.charts[name]
            if get_issue_measures(chart, self.issue_by, self.criteria):
                if name not in self._issued:
                    self._issued[name] = match_chart(self.survey, chart, self.criteria, self.issue_by)
                self._matches[key] = match_issued_sizes(self._bodies, chart, criteria, self._issued[name])
            else:
                self._matches[key] = match_best_sizes(self._bodies, chart, criteria)
        return self._matches[key]

    def _score_chart(self, name: str, rows: RowSelection) -> ChartScore:
        """Return the fit classes, distance loss, size shares and gaps of chart `name`, on `rows` of the survey."""
        match = self._match_chart(name, self.criteria).take(rows)
        assignment = match.assignment
        weights = self.survey.weights[rows]
        total_weight = weights.sum()
        measures = self.criteria.measures
        shares, good_shares = (
            dict(zip(match.chart.names, item.compute_shares(weights, len(match.chart)).tolist(), strict=True))
            for item in (
                assignment,
                replace(assignment, is_special_order=assignment.is_special_order | ~assignment.fits),
            )
        )
        coverages = {}
        if match.widening is not None:
            coverages = {
                factor: float(weights @ (match.widening <= factor) / total_weight) for factor in WIDENING_FACTORS
            }
        is_poor = assignment.is_poor
        final_special_share = float(np.average(is_poor | assignment.is_special_order, weights=weights))
        return ChartScore(
            person_count=len(weights),
            population_share=float(total_weight / self.survey.weights.sum()),
            fitted=_estimate_share(match.own_classes, FitClass.GOOD, weights),
            poor=_estimate_share(match.own_classes, FitClass.POOR, weights),
            common_coverage=_estimate_share(match.common_classes, FitClass.GOOD, weights),
            common_poor=_estimate_share(match.common_classes, FitClass.POOR, weights),
            final_special_share=None if match.own_classes is None else final_special_share,
            mean_loss=estimate_mean(assignment.loss, weights),
            loss_sd=float(np.sqrt(np.cov(assignment.loss, aweights=weights))),
            shares=shares,
            good_shares=good_shares,
            rare_sizes=tuple(size for size, share in shares.items() if share < self.rare_share),
            gaps=find_gaps(self._bodies[rows], weights, is_poor, match.bounds, measures, self._resolutions),
            misfits=compute_misfits(assignment, weights, measures),
            poor_misfits=compute_poor_misfits(assignment, weights, measures),
            coverage_by_widening=coverages,
        )

    def _compare_pair(self, pair: tuple[str, str], rows: RowSelection) -> ChartComparison:
        """Return paired tests of loss and fit classes between the two charts named in `pair`, on `rows` of the survey.

        The classes are tested under each chart's own criteria, and under the tolerances common to both.
        """
        criteria = self.criteria.restrict_to_pair(*(self.charts[name] for name in pair))
        old, new = (self._match_chart(name, criteria).take(rows) for name in pair)
        weights = self.survey.weights[rows]
        criteria_differ = not all(criteria.has_common_criteria(match.chart) for match in (old, new))
        own_tests = run_class_tests(old.own_classes, new.own_classes, weights)
        common_tests = (
            run_class_tests(old.common_classes, new.common_classes, weights) if criteria_differ else own_tests
        )
        return ChartComparison(
            loss=run_paired_t_test(old.assignment.loss, new.assignment.loss, weights),
            own_coverage=own_tests[0],
            own_poor=own_tests[1],
            common_coverage=common_tests[0],
            common_poor=common_tests[1],
            own_movement=compute_movement(old.own_classes, new.own_classes, weights),
            common_movement=compute_movement(old.common_classes, new.common_classes, weights),
            transitions=compute_transitions(old.assignment, new.assignment, len(old.chart), len(new.chart), weights),
            size_impacts=compute_size_impacts(old, new, weights),
            measures=criteria.common_measures,
            criteria_differ=criteria_differ,
        )


def _estimate_share(classes: Ints | None, fit_class: FitClass, weights: Floats) -> IntervalEstimate | None:
    """Return the weighted share of `classes` that equal `fit_class`, or None if there are no classes."""
    return None if classes is None else estimate_proportion(np.equal(classes, fit_class.value), weights)
