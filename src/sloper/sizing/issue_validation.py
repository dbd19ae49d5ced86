"""The errors for measurements that a chart cannot be issued from."""

from collections.abc import Collection, Sequence

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, OptionError, format_names, suggest_name
from sloper.core.measurements import MEASUREMENTS
from sloper.core.messages import Text
from sloper.core.survey import Survey
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.issue_inference import count_values


def require_issue_columns(survey: Survey, issue_measures: Sequence[str], chart_name: str | None = None) -> None:
    """Raise a `ColumnError` if `survey` has no value of one of `issue_measures`.

    `chart_name` is the chart that they come from, or None if they are the option `issue_by`.
    """
    for name in issue_measures:
        if count_values(survey, name):
            continue
        cause = Text("{@issue_by} is") if chart_name is None else f"{chart_name} was designed for issue by"
        text = Text("{} {}, but the survey has no {}.", cause, format_names(issue_measures), name)
        hint = Text(
            "If its column has another name, set {@map}. Otherwise set {@issue_by} to measurements that the survey has"
        )
        hint += ', or to "all".' if chart_name else "."
        if name == "waist_girth" and count_values(survey, "abdomen_girth"):
            hint = Text(
                "Its abdomen_girth is taken at the navel, not the natural waist. If that is what is measured at "
                "issue, list abdomen_girth in {@issue_by}."
            )
        elif name not in MEASUREMENTS and (suggestion := suggest_name(name, [*MEASUREMENTS, "height"])):
            hint = Text("{} If so, correct {@issue_by}.", suggestion.strip())
        raise ColumnError(text, code="missing_column", hint=hint, option="issue_by", measurement=name)


def require_issue_model(
    chart_name: str, chart: SizeChart, issue_measures: Sequence[str], surveyed_names: Collection[str]
) -> None:
    """Raise an `OptionError` if the chart's model cannot use an issue measurement, or estimate a surveyed one."""
    if not issue_measures:
        return
    model = build_estimator(chart.surveyed)
    for name in issue_measures:
        if name not in chart.measures and not model.select_known([name]):
            text = Text("{@issue_by}: {} has no {}, and no model relates it to the chart's sizes.", chart_name, name)
            hint = Text("Use a built-in measurement, or design the chart with the same {@issue_by}.")
            raise OptionError(text, code="unknown_measurement", hint=hint, measurement=name, chart=chart_name)
    for name in chart.measures:
        if name in surveyed_names and name not in model.names:
            text = Text("{} needs {}, which is not in {@issue_by} and cannot be estimated.", chart_name, name)
            hint = Text("Add it to {@issue_by}, or leave it out of {@measures}.")
            raise OptionError(text, code="missing_measurement", hint=hint, measurement=name, chart=chart_name)
