"""The inputs of a task that evaluates the fit of charts: tolerances, a survey and the charts' notes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from sloper.core.chart import SizeChart
from sloper.core.fit import Fit
from sloper.core.messages import add_prefix
from sloper.core.survey import Survey
from sloper.files.fit_toml import FitFile, parse_fit
from sloper.sizing.issue_evaluation import ALL_MEASURES, list_issue_measures
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import SurveySource
from sloper.tasks.base.task import parse_settings
from sloper.tasks.fit_spec import EvaluationSpec, FitSpec

_parse_fit_input = partial(parse_settings, result_type=Fit, parse=lambda fields: parse_fit(fields, ""))

FitInput = Annotated[
    Annotated[Fit, BeforeValidator(_parse_fit_input, FitFile)] | None,
    Field(description="Your own tolerances in the format of fit.toml, in place of the garment's."),
]


def read_evaluation_survey(
    context: TaskContext, source: SurveySource, spec: FitSpec, charts: Collection[SizeChart], extra: Iterable[str] = ()
) -> Survey:
    """Read `spec.measures`, or else whichever of the charts' and the `extra` measurements the survey has.

    Also read the issue measurements. If there are any, no column is required here: `complete_survey` checks them.
    """
    issue_by = spec.issue_by if isinstance(spec, EvaluationSpec) else ()
    issue_names = list_issue_measures(charts, issue_by) or [name for name in issue_by if name != ALL_MEASURES]
    names = spec.measures or [*(name for chart in charts for name in chart.measures), *extra]
    required_names = () if issue_names else spec.measures
    optional_names = [name for name in dict.fromkeys([*names, *issue_names]) if name not in required_names]
    read_survey = partial(
        context.read_survey, source, measures=required_names, labels=spec.label_columns, unit=spec.unit
    )
    return read_with_issue_columns(read_survey, optional_names, issue_names)


def read_with_issue_columns(
    read_survey: Callable[..., Survey], optional_names: Sequence[str], issue_names: Collection[str]
) -> Survey:
    """Call `read_survey` for `optional_names`, and any that `require_issue_columns` can suggest for `issue_names`."""
    survey = read_survey(optional=optional_names)
    if "waist_girth" in issue_names and "waist_girth" not in survey.columns:
        return read_survey(optional=[*optional_names, "abdomen_girth"])
    return survey


def format_chart_notes(charts: Mapping[str, SizeChart]) -> list[str]:
    """Return each chart's notes on how it was read, prefixed with its name."""
    return [add_prefix(f"{name}: ", note) for name, chart in charts.items() for note in chart.notes]
