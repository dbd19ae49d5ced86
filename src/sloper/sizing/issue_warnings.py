"""The warnings about how charts are issued."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sloper.core.body import SEXES
from sloper.core.chart import SizeChart
from sloper.core.messages import Message, Text
from sloper.core.survey import Survey
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.issue_evaluation import get_issue_measures, list_comparable_charts
from sloper.sizing.issue_inference import format_issue_measures

_MAX_UNSTATED_SEX_SHARE = 0.1


def iter_issue_warnings(
    survey: Survey, charts: Mapping[str, SizeChart], issue_by: Sequence[str], criteria: FitCriteria
) -> Iterator[Message]:
    """Yield a warning if `charts` are issued from different measurements, and one if sizes depend on unstated sexes."""
    measures = {name: get_issue_measures(chart, issue_by, criteria) for name, chart in charts.items()}
    if len(list_comparable_charts(charts, issue_by, criteria)) < len(charts):
        details = "; ".join(f"{name} from {format_issue_measures(names)}" for name, names in measures.items())
        text = f"These charts are issued from different measurements ({details}), which favours the better measured."
        yield Message(text, code="issue_differs", hint=Text("Set {@issue_by} to issue them all alike."))
    unisex_measures = next((names for name, names in measures.items() if names and not charts[name].sex), ())
    unstated_count = int(np.isin(survey.sexes.names, SEXES, invert=True)[survey.sexes.codes].sum())
    if unisex_measures and unstated_count > _MAX_UNSTATED_SEX_SHARE * len(survey):
        text = f"No sex is stated for {unstated_count:,} of {len(survey):,} people. A woman and a man with the same "
        text += f"{format_issue_measures(unisex_measures)} often take different sizes, so the demand for each size "
        text += "may be far from that of an issue at which sex is known."
        hint = Text("Add a sex column, or set {@sex} if everyone has the same.")
        yield Message(text, code="sex_not_stated", hint=hint, value=unstated_count)


def format_issue_mismatch(measures_by_chart: Mapping[str, Sequence[str]], first_name: str, second_name: str) -> Text:
    """Return the sentence that replaces a recommendation between two charts that are issued differently."""
    first, second = (format_issue_measures(measures_by_chart[name]) for name in (first_name, second_name))
    text = Text("No recommendation: {} is issued from {}, but {} from {}", first_name, first, second_name, second)
    return text + Text(", so set {@issue_by} to compare them alike.")
