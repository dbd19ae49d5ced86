"""Comparing sizing methods: designing with each on one training set, and scoring the charts on one test set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.chart import Objective, SizeChart
from sloper.core.messages import Message, Text
from sloper.core.metrics import ValidationMetrics
from sloper.core.progress import Progress
from sloper.core.survey import Survey, require_people
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.runner import AuditSettings, run_audit
from sloper.sizing.design import DesignSettings, design_from_survey, prepare_survey, require_design_sample_size
from sloper.sizing.evaluation import MIN_EVALUATION_PEOPLE
from sloper.sizing.issue_evaluation import ALL_MEASURES
from sloper.sizing.issuing import fit_subset_distributions


@dataclass(frozen=True)
class MethodComparison:
    """The chart that each method designed, and audits of those charts and of any charts in service."""

    charts: Mapping[str, SizeChart]  # by method; excludes the charts in service
    train_audit: Audit
    test_audit: Audit

    @property
    def warnings(self) -> list[Message]:
        """The test audit's warnings, except those about a chart that the comparison designed."""
        return [warning for warning in self.test_audit.warnings if warning.fields.get("chart") not in self.charts]

    @property
    def names_by_objective(self) -> dict[Objective, list[str]]:
        """The names of the designed charts, by what their methods optimised."""
        objectives = dict.fromkeys(chart.objective for chart in self.charts.values() if chart.objective)
        return {key: [name for name, chart in self.charts.items() if chart.objective == key] for key in objectives}

    def rank_charts(self, objective: Objective, names: Iterable[str]) -> list[str]:
        """Return `names` sorted by their score on `objective` in the test set, best first."""

        def compute_loss(name: str) -> float:
            """Return the value of `objective` for chart `name`. Lower is better."""
            score = self.test_audit.scores[name]
            if objective == "distance" or not (classes := score.common_classes):
                return score.mean_loss.value
            return classes.misfit_cost if objective == "cost" else -classes.good

        return sorted(names, key=compute_loss)


@dataclass(frozen=True)
class AxisLevels:
    """The number and spacing of the levels of one key measurement."""

    key: str
    count: int
    step: float | None  # mm; None if the spacing is uneven, or there is one level


def compute_axis_levels(chart: SizeChart) -> list[AxisLevels]:
    """Return the levels of each grade axis, or of each key measurement if `chart` has no grade."""
    if chart.grade:
        return [
            AxisLevels(axis.key, len({size.steps[index] for size in chart.sizes}), axis.step[axis.key])
            for index, axis in enumerate(chart.grade.axes)
        ]
    intervals_by_key = {key: np.diff(np.unique([size.body[key] for size in chart.sizes])) for key in chart.keys}
    return [AxisLevels(key, len(intervals) + 1, _find_step(intervals)) for key, intervals in intervals_by_key.items()]


def _find_step(intervals: Floats) -> float | None:
    """Return the step of an even grid, which may skip empty levels, or None if `intervals` are uneven."""
    step = float(intervals.min(initial=np.inf))
    ratios = intervals / step
    return step if len(ratios) and np.allclose(ratios, np.rint(ratios)) and np.median(ratios) < 1.01 else None


def run_comparison(
    survey: Survey,
    designs: Mapping[str, DesignSettings],
    in_service: Mapping[str, SizeChart],
    test_share: float,
    progress: Progress,
) -> MethodComparison:
    """Design a chart for each of `designs`, and audit them with the charts `in_service`.

    The designs must agree on the measurements, issue measurements, tolerances, groups, unit, size count and seed.
    """
    common_settings = next(iter(designs.values()))
    problem = common_settings.problem
    train, test = _split_survey(prepare_survey(survey, common_settings), test_share, problem.seed)
    require_design_sample_size(train, common_settings)
    require_people(test, MIN_EVALUATION_PEOPLE, Text("a smaller test set cannot evaluate a chart. Raise {@held_out}."))
    progress.start_stage("Designing with each method", len(designs))
    charts = {}
    for name, settings in designs.items():
        assert settings.size_count is not None
        charts[name], _ = design_from_survey(train, settings.constrain_by_naming(train), settings.size_count)
        progress.advance_step()
    if problem.issue_by:
        surveyed = fit_subset_distributions(train, problem.survey_measures)
        charts = {name: chart.model_copy(update={"surveyed": surveyed}) for name, chart in charts.items()}
    progress.start_stage("Scoring")
    audit_settings = AuditSettings(
        fit=problem.fit,
        measures=problem.measures,
        group_by=common_settings.group_by,
        unit=common_settings.unit,
        issue_by=problem.issue_by or (ALL_MEASURES,),  # a chart in service is issued like the designed ones
    )
    train_audit = run_audit(train, {**in_service, **charts}, audit_settings, Progress(None))
    test_audit = run_audit(test, {**in_service, **charts}, audit_settings, Progress(None))
    for name, chart in charts.items():
        score = test_audit.scores[name]
        metrics = ValidationMetrics(
            people=score.person_count,
            fitted=score.fitted,
            poor=score.poor,
            mean_loss=score.mean_loss,
            misfits=score.misfits,
            designed_on=len(train),
            folds=1,
            weighted=bool(np.ptp(train.weights)),
            mix=common_settings.mix,
            people_digests=train.compute_digests(),
            file_digests=train.provenance.get_digests(train.columns),
        )
        charts[name] = chart.model_copy(update={"evidence": metrics})
    return MethodComparison(charts, train_audit, test_audit)


def _split_survey(survey: Survey, test_share: float, seed: int) -> tuple[Survey, Survey]:
    """Return a random (train, test) split."""
    is_test = np.random.default_rng(seed).permutation(len(survey)) < round(test_share * len(survey))
    return survey.filter_rows(~is_test, "held out"), survey.take(is_test)
