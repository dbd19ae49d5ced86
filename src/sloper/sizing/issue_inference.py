"""Inferring the measurements that are taken at issue from the columns of a roster."""

from collections.abc import Collection, Sequence

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.fit import Fit
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text
from sloper.core.survey import Survey
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.criteria import FitCriteria

_MIN_RELATIVE_COMPLETENESS = 0.9  # a sparser column is not taken at issue, and requiring it would exclude people
_MAX_LISTED_MEASURES = 5


def find_estimable_measures(
    survey: Survey, charts: Collection[SizeChart], fit: Fit | None, *, prefer_measured: bool = False
) -> list[str]:
    """Return the measurements that decide a size in `charts`, that `survey` lacks, and that can be estimated.

    `fit` replaces the charts' tolerances. With `prefer_measured`, there are none if `survey` has at least one
    measurement of every chart, since each can then be scored on those.
    """
    if prefer_measured and all(any(count_values(survey, name) for name in chart.measures) for chart in charts):
        return []
    names: list[str] = []
    for chart in charts:
        decisive_names = FitCriteria([chart], chart.measures, fit).get_checked_measures(chart)
        missing_names = [name for name in decisive_names or chart.measures if not count_values(survey, name)]
        names += (name for name in missing_names if name in build_estimator(chart.surveyed).names)
    return list(dict.fromkeys(names))


def resolve_issue_by(
    survey: Survey,
    charts: Collection[SizeChart],
    issue_by: tuple[str, ...],
    measures: Sequence[str],
    fit: Fit | None,
    *,
    prefer_measured: bool = False,
) -> tuple[tuple[str, ...], list[Message]]:
    """Return `issue_by` or, if `find_estimable_measures` finds any, the columns of `survey` and a warning.

    Nothing is inferred if `issue_by`, `measures` or a chart's own issue measurements are set.
    """
    if issue_by or measures or any(chart.issue_by for chart in charts):
        return issue_by, []
    missing_names = find_estimable_measures(survey, charts, fit, prefer_measured=prefer_measured)
    if not (missing_names and (names := _infer_issue_measures(survey, charts))):
        return (), []
    text = f"The survey has no {format_labels(missing_names)}, so sizes are assumed to be issued from what it has: "
    text += f"{format_issue_measures(names)}."
    hint = Text("If other measurements are taken at issue, set {@issue_by}.")
    return names, [Message(text, code="issue_by_inferred", hint=hint, measurements=list(names))]


def format_issue_measures(names: Sequence[str]) -> str:
    """Return a noun phrase for a chart's issue measurements, where () means all. A long list is given as a count."""
    if len(names) > _MAX_LISTED_MEASURES:
        return f"{len(names)} measurements"
    return format_labels(names) if names else "all its measurements"


def count_values(survey: Survey, name: str) -> int:
    """Return the number of people in `survey` who have measurement `name`."""
    return int(np.isfinite(survey.columns.get(name, np.nan)).sum())


def _infer_issue_measures(survey: Survey, charts: Collection[SizeChart]) -> tuple[str, ...]:
    """Return the nearly complete columns of `survey` that every chart has or can estimate from, or () if none."""
    usable_names = [{*chart.measures, *build_estimator(chart.surveyed).names} - {"age"} for chart in charts]
    counts = {name: count_values(survey, name) for name in survey.columns if name in set.intersection(*usable_names)}
    min_count = max(_MIN_RELATIVE_COMPLETENESS * max(counts.values(), default=0), 1)
    return tuple(name for name, count in counts.items() if count >= min_count)
