"""Evaluating charts whose sizes are issued from a few measurements, on a survey that may have no others.

Each function's `issue_by` is the option: measurement names, `ALL_MEASURES` alone, or () for each chart's own.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from sloper.core.assignment import Assignment
from sloper.core.body import SEXES
from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels
from sloper.core.messages import Message
from sloper.core.survey import Survey
from sloper.estimation.estimator import Estimator, Submodel
from sloper.estimation.reference import Population, reference
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.issue_validation import require_issue_columns, require_issue_model
from sloper.sizing.issuing import IssueRule, complete_bodies, iter_exclusion_warnings
from sloper.sizing.matching import evaluate_sizes, match_sizes

ALL_MEASURES = "all"


def get_taken_measures(chart: SizeChart, issue_by: Sequence[str]) -> tuple[str, ...]:
    """Return the measurements that `issue_by` or else `chart` lists as taken at issue, or () if there is no list."""
    return () if ALL_MEASURES in issue_by else tuple(issue_by) or chart.issue_by


def get_issue_measures(chart: SizeChart, issue_by: Sequence[str], criteria: FitCriteria) -> tuple[str, ...]:
    """Return the measurements that `chart` is issued from, or () if they include all that it is scored on."""
    names = get_taken_measures(chart, issue_by)
    return () if set(criteria.measures).intersection(chart.measures) <= set(names) else names


def list_issue_measures(charts: Iterable[SizeChart], issue_by: Sequence[str]) -> tuple[str, ...]:
    """Return every measurement that is taken to issue one of `charts`."""
    return tuple(dict.fromkeys(name for chart in charts for name in get_taken_measures(chart, issue_by)))


def list_comparable_charts(
    charts: Mapping[str, SizeChart], issue_by: Sequence[str], criteria: FitCriteria
) -> tuple[str, ...]:
    """Return the names of the first chart and of those issued like it: from the same measurements, or in full."""
    first_chart = next(iter(charts.values()))
    first_measures = set(get_taken_measures(first_chart, issue_by))
    return tuple(
        name
        for name, chart in charts.items()
        if set(get_taken_measures(chart, issue_by)) == first_measures
        or not any(get_issue_measures(item, issue_by, criteria) for item in (first_chart, chart))
    )


def match_chart(survey: Survey, chart: SizeChart, criteria: FitCriteria, issue_by: Sequence[str]) -> Assignment:
    """Give each person a size of `chart`, and classify its fit under the chart's own criteria.

    The size is the one that `assign` would choose from the issue measurements, or else the best one. Everyone in
    `survey` must have those and `criteria.measures`.
    """
    bodies = survey.matrix(criteria.measures)
    bounds = criteria.build_own_bounds(chart)
    if not (issue_measures := get_issue_measures(chart, issue_by, criteria)):
        return match_sizes(bodies, bounds)
    rule = IssueRule(issue_measures, build_estimator(chart.surveyed), chart.sex)
    columns = [index for index, name in enumerate(criteria.measures) if name in chart.measures]
    names = [criteria.measures[index] for index in columns]
    return evaluate_sizes(bodies, bounds, *rule.choose_sizes(survey, names, bounds.select_measures(columns)))


def complete_survey(
    survey: Survey, charts: Mapping[str, SizeChart], issue_by: Sequence[str], measures: Collection[str] = ()
) -> tuple[Survey, list[Message]]:
    """Return `survey` with the charts' missing measurements simulated from the issue measurements, and the warnings.

    All charts share one draw, so that their comparisons stay paired. If `measures` is not empty, only those are
    simulated. People whom a chart cannot be issued to are excluded. With no issue measurement, `survey` is returned as
    it is.

    Raises:
        ColumnError: The survey lacks an issue measurement.
        OptionError: A chart cannot be issued from its issue measurements.
    """
    if not (issue_measures := list_issue_measures(charts.values(), issue_by)):
        return survey, []
    for name, chart in charts.items():
        require_issue_columns(survey, get_taken_measures(chart, issue_by), None if issue_by else name)
    chart_measures = dict.fromkeys(name for chart in charts.values() for name in chart.measures)
    names = [name for name in chart_measures if name not in issue_measures and (name in measures or not measures)]
    for name, chart in charts.items():
        require_issue_model(name, chart, get_taken_measures(chart, issue_by), set(names) & set(survey.columns))
    for chart in charts.values():
        survey = _select_estimable(survey, chart, get_taken_measures(chart, issue_by), measures)
    survey, warnings = simulate_measures(survey, charts.values(), issue_measures, names)
    return survey, [*iter_exclusion_warnings(survey.provenance), *warnings]


def simulate_measures(
    survey: Survey, charts: Collection[SizeChart], issue_measures: Sequence[str], names: Sequence[str], seed: int = 0
) -> tuple[Survey, list[Message]]:
    """Return `survey` with its missing values of `names` drawn from a model, and a warning if there are any.

    The model is that of one of `charts`, or the reference population if there are none.
    """
    # The earliest chart wins a tie, so that a proposed chart is not scored on its own model of the wearers.
    models = [(_build_body_model(chart), chart.sex, bool(chart.surveyed)) for chart in charts]
    model, sex, is_surveyed = max(
        models or [(_build_body_model(None), None, False)],
        key=lambda item: (len(set(names) & set(item[0].names)), item[2]),
    )
    is_issued = ~np.isnan(survey.matrix(issue_measures)).any(axis=1)
    missing_masks = {
        name: is_issued & np.isnan(survey.columns.get(name, np.nan)) for name in names if name in model.names
    }
    if not (missing_names := [name for name, mask in missing_masks.items() if mask.any()]):
        return survey, []
    person_count = int(np.logical_or.reduce(list(missing_masks.values())).sum())
    source = "the survey that the chart was designed from" if is_surveyed else "the built-in reference population"
    text = f"The fit figures are estimates: {person_count:,} of {is_issued.sum():,} people lack some of "
    text += f"{format_labels(missing_names)}, which were simulated from their other measurements and {source}."
    warning = Message(text, code="estimated_fit", measurements=missing_names, value=person_count)
    return complete_bodies(survey, missing_names, model, sex, seed), [warning]


def _select_estimable(
    survey: Survey, chart: SizeChart, issue_measures: tuple[str, ...], measures: Collection[str]
) -> Survey:
    """Return the people whose `measures` of `chart`, or all of them if it is empty, can be estimated at issue."""
    if not issue_measures:
        return survey
    model = build_estimator(chart.surveyed)
    names = [name for name in chart.measures if name in model.names and (name in measures or not measures)]
    return IssueRule(issue_measures, model, chart.sex).select_estimable(survey, names) if names else survey


def _build_body_model(chart: SizeChart | None) -> Estimator:
    """Return the model to draw bodies from: that of the chart's survey, or else the reference population.

    The built-in estimator also has inter-observer variance, which would be counted as poor fits.
    """
    if chart and chart.surveyed:
        return build_estimator(chart.surveyed)
    submodels = {sex: Submodel(population=Population.from_distribution(reference(sex))) for sex in SEXES}
    return Estimator(method="adapted", parts=submodels)
