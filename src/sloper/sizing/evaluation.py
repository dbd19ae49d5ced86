"""The people and measurements that an audit, an order or a simulation evaluates charts on, and warnings of bias."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text
from sloper.core.survey import NOT_STATED, Survey, require_people, require_variance
from sloper.sizing.audit.scores import AuditResults
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.groups import reweight_groups

MIN_EVALUATION_PEOPLE = 10
_SHARE_EPSILON = 6e-5  # chart.csv rounds shares to four decimals


def find_available_measures(survey: Survey, charts: Mapping[str, SizeChart], names: Collection[str]) -> list[str]:
    """Return the `names` measurements, or else all of the survey's, that have at least one value."""
    for name in names:
        if name not in survey.columns or not any(name in chart.measures for chart in charts.values()):
            text = Text("{@measures}: {} must be in both the survey and a chart.", name)
            raise OptionError(text, code="missing_column", measurement=name)
    return [name for name in names or survey.columns if not np.isnan(survey[name]).all()]


def select_evaluation_people(
    survey: Survey,
    criteria: FitCriteria,
    group_by: str | None,
    mix: Mapping[str, float],
    reason: str,
    issue_measures: Sequence[str] = (),
) -> Survey:
    """Return the people who have all of `criteria.measures` and `issue_measures`, reweighted to `mix`.

    `reason` completes the error message if there are fewer than `MIN_EVALUATION_PEOPLE`.
    """
    survey = replace(survey, ids=None).select_complete([*issue_measures, *criteria.measures])
    require_people(survey, MIN_EVALUATION_PEOPLE, reason)
    require_variance(survey)
    return reweight_groups(survey, group_by, mix)


def find_caveats(
    charts: Mapping[str, SizeChart], results: Sequence[AuditResults], survey: Survey, criteria: FitCriteria
) -> Iterator[Message]:
    """Yield the warnings for auditing `charts` on `survey`. One about a single chart has its name in field `chart`."""
    for name, chart in charts.items():
        yield from _check_training_overlap(name, chart, results, survey)
        if chart.sex and set(survey.sexes.names) - {chart.sex, NOT_STATED}:
            text = f"{name} was designed for {chart.sex} wearers, but the survey includes people of another sex."
            yield Message(text, code="sex_mismatch", chart=name)
        checked_names = criteria.get_checked_measures(chart)
        if not checked_names:
            text = f"{name} has no ranges or tolerances, so it has a loss but no fit classes."
            yield Message(text, code="no_fit_criteria", hint=Text("Set {@garment} or {@fit}."), chart=name)
        elif unchecked_names := [key for key in criteria.get_requested_measures(chart) if key not in checked_names]:
            text = f"{name} is not checked on {format_labels(unchecked_names)}, so its scores ignore those misfits."
            yield Message(text, code="unchecked_measurements", chart=name, measurements=unchecked_names)
    if len({frozenset(criteria.get_checked_measures(chart)) for chart in charts.values()} - {frozenset()}) > 1:
        text = "These charts have different control dimensions, so their fit criteria are not equally strict. "
        text += f"All of them can be compared only on {format_labels(criteria.common_measures)}."
        yield Message(text, code="criteria_differ", measurements=criteria.common_measures)


def _check_training_overlap(
    name: str, chart: SizeChart, results: Sequence[AuditResults], survey: Survey
) -> Iterator[Message]:
    """Yield a warning if `chart` was designed from the people in `survey`, or from the same file.

    A chart read from a table has no digests, so it is detected by shares that equal those in one of `results`.
    """
    evidence = chart.evidence
    # A version 1 chart's shares count only good fits.
    tariffs = (shares for result in results for shares in (result.scores[name].shares, result.scores[name].good_shares))
    has_same_shares = len(chart) > 1 and any(_has_equal_shares(chart, shares) for shares in tariffs)
    digests = set(survey.compute_digests()) if evidence else set()
    suffix = f" Its held-out share of good fits is {evidence.fitted.value:.1%}." if evidence and evidence.fitted else ""
    if has_same_shares or (evidence and digests & set(evidence.people_digests)):
        text = f"{name} was designed from these same people, so its results are optimistic.{suffix}"
        yield Message(text, code="same_people", chart=name)
    elif evidence:
        digests.update(survey.provenance.get_digests(survey.columns))
        if digests & {*evidence.file_digests, *evidence.people_digests}:
            text = f"{name} was designed from the same survey. If the samples overlap, its results are optimistic."
            yield Message(text + suffix, code="same_survey", chart=name)


def _has_equal_shares(chart: SizeChart, shares: Mapping[str, float]) -> bool:
    """Return whether `shares`, the fraction of people by size name, equal those stored in `chart`, up to rounding."""
    return all(size.share is not None and abs(size.share - shares[size.name]) < _SHARE_EPSILON for size in chart.sizes)
