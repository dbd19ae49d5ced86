"""Reading the survey or roster of an audit, an order or a simulation."""

from collections.abc import Collection, Sequence

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError
from sloper.core.survey import Survey
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.issue_inference import find_estimable_measures
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import SurveySource
from sloper.tasks.evaluation import read_evaluation_survey
from sloper.tasks.fit_spec import EvaluationSpec


def read_population_survey(
    context: TaskContext,
    source: SurveySource,
    spec: EvaluationSpec,
    charts: Collection[SizeChart],
    extra: Sequence[str] = (),
    *,
    prefer_measured: bool = False,
) -> Survey:
    """Read the charts' and the `extra` measurements and, if some are missing, any that they can be estimated from.

    Those other columns are read only then, so that an invalid cell in an unused column is not an error.
    `prefer_measured` is passed to `find_estimable_measures`.
    """
    if spec.issue_by or spec.measures or all(chart.issue_by for chart in charts):
        return read_evaluation_survey(context, source, spec, charts, extra)
    try:
        survey = read_evaluation_survey(context, source, spec, charts, extra)
        if not find_estimable_measures(survey, charts, spec.effective_fit, prefer_measured=prefer_measured):
            return survey
    except ColumnError as error:
        if error.code != "missing_column":
            raise
    predictor_names = [name for chart in charts for name in build_estimator(chart.surveyed).names if name != "age"]
    return read_evaluation_survey(context, source, spec, charts, [*extra, *predictor_names])
