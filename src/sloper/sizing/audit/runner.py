"""Auditing charts on a survey, overall and by group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, format_names
from sloper.core.fit import Fit
from sloper.core.messages import Option, Text
from sloper.core.progress import Progress
from sloper.core.survey import Survey, require_survey
from sloper.core.threads import limit_blas_threads
from sloper.core.units import UNITS, Unit
from sloper.sizing.audit.evaluator import ChartEvaluator
from sloper.sizing.audit.results import Audit, Intake
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.evaluation import find_available_measures, find_caveats, select_evaluation_people
from sloper.sizing.groups import get_groups
from sloper.sizing.issue_evaluation import (
    complete_survey,
    get_issue_measures,
    list_comparable_charts,
    list_issue_measures,
)
from sloper.sizing.issue_inference import resolve_issue_by
from sloper.sizing.issue_warnings import iter_issue_warnings
from sloper.sizing.statistics import find_reportable_groups

DEFAULT_RARE_SHARE = 0.01
_GAP_RESOLUTIONS = {"cm": 10, "mm": 10, "in": 12.7}  # mm, by display unit


@dataclass(frozen=True)
class AuditSettings:
    """The options of `audit_charts`, with the garment resolved to `fit`."""

    fit: Fit | None
    measures: tuple[str, ...]
    group_by: str | None
    unit: str
    mix: Mapping[str, float] = field(default_factory=dict)
    rare_share: float = DEFAULT_RARE_SHARE
    issue_by: tuple[str, ...] = ()
    intake: Intake | None = None


@limit_blas_threads()
def run_audit(survey: Survey, charts: Mapping[str, SizeChart], settings: AuditSettings, progress: Progress) -> Audit:
    """Score every chart on the same people, and compare each pair."""
    require_survey(survey)
    issue_by, warnings = resolve_issue_by(
        survey, charts.values(), settings.issue_by, settings.measures, settings.fit, prefer_measured=True
    )
    survey, completion_warnings = complete_survey(survey, charts, issue_by, settings.measures)
    criteria = _build_criteria(survey, charts, settings)
    reason = "a smaller sample cannot evaluate a chart."
    issue_measures = list_issue_measures(charts.values(), issue_by)
    survey = select_evaluation_people(survey, criteria, settings.group_by, settings.mix, reason, issue_measures)
    groups = find_reportable_groups(get_groups(survey, settings.group_by))
    progress.start_stage("Scoring", 2 + len(groups))
    resolution = _GAP_RESOLUTIONS[settings.unit]
    evaluator = ChartEvaluator(survey, charts, criteria, resolution, settings.rare_share, issue_by)
    progress.advance_step()
    overall_results = evaluator.evaluate_charts()
    results_by_group = {}
    for group, rows in groups.items():
        progress.advance_step()
        results_by_group[group] = evaluator.evaluate_charts(rows)
    unit = UNITS[settings.unit]
    descriptions = {name: tuple(_describe_criteria(chart, criteria, unit)) for name, chart in charts.items()}
    warnings += [*completion_warnings, *iter_issue_warnings(survey, charts, issue_by, criteria)]
    warnings += find_caveats(charts, [overall_results, *results_by_group.values()], survey, criteria)
    return Audit(
        charts=charts,
        overall=overall_results,
        groups=results_by_group,
        grouped_by=settings.group_by or "sex",
        criteria_descriptions=descriptions,
        loss_measures=criteria.loss_measures,
        common_fit=criteria.common_fit,
        criteria_differ=not all(map(criteria.has_common_criteria, charts.values())),
        warnings=tuple(warnings),
        provenance=survey.provenance,
        unit=settings.unit,
        rare_share=settings.rare_share,
        issue_by={name: get_issue_measures(chart, issue_by, criteria) for name, chart in charts.items()},
        comparable_charts=list_comparable_charts(charts, issue_by, criteria),
        intake=settings.intake,
    )


def _build_criteria(survey: Survey, charts: Mapping[str, SizeChart], settings: AuditSettings) -> FitCriteria:
    """Return the fit criteria for auditing `charts` together.

    Raise a `ColumnError` if a chart has none of the survey's measurements, or no length is common to all of them.
    """
    available_names = find_available_measures(survey, charts, settings.measures)
    for name, chart in charts.items():
        if set(chart.measures).isdisjoint(available_names):
            source = Option("measures") if settings.measures else "the survey"
            chart_measures = format_names(chart.measures)
            text = Text("{} has no measurement in common with {}. The chart has {}.", name, source, chart_measures)
            hint = Text("If a measurement has another name, set {@map} for the survey or {@chart.map} for the chart.")
            hint += Text(" For a roster of other measurements, such as stature and weight, set {@issue_by}.")
            raise ColumnError(text, code="no_shared_measurement", hint=hint, chart=name)
    criteria = FitCriteria(list(charts.values()), available_names, settings.fit)
    if not criteria.loss_measures:
        reason = f"No length or girth is in the survey and in all of {format_names(charts)}."
        raise ColumnError(reason, code="no_common_length", hint="Audit the charts one at a time.")
    return criteria


def _describe_criteria(chart: SizeChart, criteria: FitCriteria, unit: Unit) -> Iterator[str]:
    """Yield a phrase for each measurement that decides who fits `chart`: its tolerance in `unit`, or its ranges."""
    tolerances = criteria.get_own_tolerances(chart)
    for name in criteria.get_checked_measures(chart):
        if tolerance := tolerances.get(name):
            yield f"{name} up to {unit.format(tolerance.tight, 2)} over or {unit.format(tolerance.loose, 2)} under"
        else:
            yield f"its own ranges of {name}"
