"""Preparing a survey for an order or a simulation."""

from collections.abc import Mapping

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, check_type, format_names
from sloper.core.messages import Text
from sloper.core.spec import MeasureList
from sloper.core.survey import Survey, require_survey
from sloper.ordering.population import WearerPopulation
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.evaluation import find_available_measures, select_evaluation_people
from sloper.sizing.groups import get_groups
from sloper.sizing.issue_evaluation import complete_survey, list_issue_measures
from sloper.sizing.issue_inference import resolve_issue_by
from sloper.sizing.issue_warnings import iter_issue_warnings
from sloper.tasks.fit_spec import EvaluationSpec


class PopulationSpec(EvaluationSpec):
    """The options that decide which size each person is issued, and how well it fits."""

    measures: MeasureList = ()
    """Check fit on these measurements only. By default, all of the chart's that are surveyed or can be estimated."""


def check_input_types(charts: Mapping[str, SizeChart], survey: Survey) -> None:
    """Raise an `OptionError` if a chart or `survey` has the wrong type."""
    for chart in charts.values():
        check_type(chart, SizeChart, "a SizeChart, from read_chart or design_chart")
    require_survey(survey)


def build_population(survey: Survey, charts: Mapping[str, SizeChart], spec: PopulationSpec) -> WearerPopulation:
    """Return the people who have every measurement that `charts` are issued by and checked on, reweighted to `mix`."""
    issue_by, warnings = resolve_issue_by(survey, charts.values(), spec.issue_by, spec.measures, spec.effective_fit)
    survey, completion_warnings = complete_survey(survey, charts, issue_by, spec.measures)
    available_measures = find_available_measures(survey, charts, spec.measures)
    criteria = FitCriteria(list(charts.values()), available_measures, spec.effective_fit)
    for name, chart in charts.items():
        if not (criteria.get_checked_measures(chart) or criteria.loss_measures):
            text = f"{name} has {format_names(chart.measures)}, and the survey has none of these measurements."
            hint = Text("If a column has another name, set {@map} or {@chart.map}.")
            raise ColumnError(text, code="missing_column", hint=hint)
    reason = "a size tariff cannot be estimated from fewer."
    issue_measures = list_issue_measures(charts.values(), issue_by)
    people = select_evaluation_people(survey, criteria, spec.group_by, spec.mix, reason, issue_measures)
    groups = get_groups(people, spec.group_by)
    warnings += [*completion_warnings, *iter_issue_warnings(people, charts, issue_by, criteria)]
    return WearerPopulation(people, criteria, groups, spec.group_by or "sex", issue_by, tuple(warnings))
