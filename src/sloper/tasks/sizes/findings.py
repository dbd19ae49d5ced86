"""The findings that lead a chart's summary and report, for the person who approves the chart."""

from collections.abc import Iterator

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels, get_measurement
from sloper.core.messages import Message, Text, join_text, join_words
from sloper.core.metrics import find_worst_group, format_group_name
from sloper.core.units import CM, INCH, UNITS, get_display_unit
from sloper.files.chart_sentences import format_fit_classes, format_per_thousand
from sloper.reports.summary import format_count
from sloper.sizing.methods import METHODS
from sloper.sizing.naming.formatting import are_multiples, get_measure_label
from sloper.sizing.resolution import list_fine_measures
from sloper.sizing.revision.results import Revision
from sloper.sizing.study import ChartStudy

# A group this far behind everyone, in its share of good or of poor fits, gets a warning.
_LARGE_GOOD_GAP, _LARGE_POOR_GAP = 0.10, 0.03
_MAX_SPAN_MEASURES = 3


def format_findings(study: ChartStudy) -> list[str]:
    """Return the recommendation, then sentences on any revision, the worst-served group and the sizes' values."""
    findings = [_format_recommendation(study)]
    if study.revision:
        findings += _format_revision(study.revision, study.chart)
    findings += [_format_worst_group(study), _format_span(study.chart)]
    return list(filter(None, [*findings, "" if study.revision else _explain_eighths(study.chart)]))


def iter_group_warnings(study: ChartStudy) -> Iterator[Message]:
    """Yield a warning if the worst-served group is far behind everyone, and by more than its sampling error."""
    evidence = study.evidence
    group = find_worst_group(evidence.groups)
    if not (group and group.fitted and group.poor and evidence.fitted and evidence.poor):
        return
    good_gap = evidence.fitted.value - group.fitted.value
    has_fewer_good = good_gap >= _LARGE_GOOD_GAP and group.fitted.high < evidence.fitted.value
    has_more_poor = group.poor.value - evidence.poor.value >= _LARGE_POOR_GAP and group.poor.low > evidence.poor.value
    if not (has_fewer_good or has_more_poor):
        return
    remedies = []
    if not study.revision and evidence.grouped_by == "sex":
        remedies.append(Text("design a chart for each sex with {@by_sex}"))
    method = METHODS.get(study.chart.method or "")
    if not study.revision and study.chart.objective != "distance" and method and "least_group_share" in method.options:
        remedies.append(Text("set a minimum for every group with {@least_group_share}"))
    remedies.append(Text("give the group more weight with {@mix}"))
    text = f"This chart serves {format_group_name(group.name, evidence.grouped_by)} much worse than people overall."
    hint = Text("To narrow the gap, {}.", join_text("; or ", remedies))
    yield Message(text, code="group_gap", hint=hint, group=group.name, value=good_gap)


def _format_recommendation(study: ChartStudy) -> str:
    """Return one sentence on what to stock and what it achieves."""
    chart = study.chart
    evidence = study.evidence
    action = _format_revision_action(study.revision) if study.revision else f"Stock {format_count(len(chart), 'size')}"
    if chart.issue_by:
        action += f", issued by {format_labels(chart.issue_by)}"
    if evidence.classes:
        return f"{action}: {format_fit_classes(chart, evidence.classes)}."
    return f"{action}: a person is on average {UNITS[chart.unit].format(evidence.mean_loss.value, 2)} from their size."


def _format_revision_action(revision: Revision) -> str:
    """Return an imperative clause with the numbers of sizes that `revision` adds and drops."""
    previous_count = len(revision.previous)
    added_count, dropped_count = len(revision.added), len(revision.dropped)
    if added_count == dropped_count:
        sizes = f"the {format_count(previous_count, 'size')} in service"
        if not added_count:
            return f"Keep {sizes}"
        return f"Replace {added_count} of {sizes}" if added_count < previous_count else f"Replace {sizes}"
    changes = (("add", added_count), ("drop", dropped_count))
    action = " and ".join(f"{verb} {format_count(count, 'size')}" for verb, count in changes if count).capitalize()
    return f"{action}, going from {previous_count} to {previous_count + added_count - dropped_count}"


def _format_revision(revision: Revision, chart: SizeChart) -> list[str]:
    """Return sentences on who gains and who loses in the revised `chart`, and on the added and dropped sizes."""
    before = revision.previous_metrics
    sentences = []
    if before.classes and (revision.added or revision.dropped):
        gained, lost, served, poor = map(
            format_per_thousand, (revision.gained, revision.lost, revision.newly_served, revision.newly_poor)
        )
        sentences.append(
            f"The chart in service gives {before.classes.good:.1%} a good fit, and "
            f"{format_per_thousand(before.classes.poor)} in 1,000 a poor one. In every 1,000 people, the class of fit "
            f"improves for {gained} and worsens for {lost}. "
            f"That takes {served} out of a poor fit, and puts {poor} into one."
        )
    if not before.fitted:
        distance = UNITS[chart.unit].format(before.mean_loss.value, 2)
        sentences.append(f"In the chart in service, that distance is {distance}.")
    changes = (("Added", revision.added), ("Dropped", revision.dropped))
    return [*sentences, *(f"{title}: {'; '.join(names)}." for title, names in changes if names)]


def _format_worst_group(study: ChartStudy) -> str:
    """Return a sentence that sets the worst-served group beside everyone, or "" if there are no groups."""
    evidence = study.evidence
    if not (group := find_worst_group(evidence.groups)):
        return ""
    subject = (
        f"The worst-served group is {format_group_name(group.name, evidence.grouped_by)}, {group.share:.0%} of people"
    )
    if not (group.classes and evidence.classes):
        losses = (UNITS[study.chart.unit].format(metrics.mean_loss.value, 2) for metrics in (group, evidence))
        return "{}: they are on average {} from their size, against {} overall.".format(subject, *losses)
    return (
        f"{subject}: {group.classes.good:.1%} get a good fit, against {evidence.classes.good:.1%} overall, and "
        f"{format_per_thousand(group.classes.poor)} in 1,000 a poor one, against "
        f"{format_per_thousand(evidence.classes.poor)}."
    )


def _format_span(chart: SizeChart) -> str:
    """Return a sentence with the extent of the sizes in each key measurement, including any range of a good fit."""
    keys = [axis.key for axis in chart.grade.axes] if chart.grade else chart.keys
    phrases = []
    for name in list(dict.fromkeys([*keys, *chart.measures]))[:_MAX_SPAN_MEASURES]:
        label = get_measure_label(name, chart.sex)
        unit = get_display_unit(get_measurement(name).kind, chart.unit)
        values = np.array([[size.body[name], *chart.get_ranges(size).get(name, ())] for size in chart.sizes])
        values = values[np.isfinite(values)]
        phrases.append(f"{label} {unit.format_number(values.min(), 1)} to {unit.format(values.max(), 1)}")
    return f"{'The sizes span' if len(chart) > 1 else 'The size spans'} {join_words(phrases)}."


def _explain_eighths(chart: SizeChart) -> str:
    """Return why `chart` is in eighths of an inch, with the remedies, or "" unless its tolerances are the cause."""
    names = list_fine_measures(chart.fit)
    values = chart.to_matrix().ravel() / INCH.factor
    is_in_eighths = chart.unit == "in" and are_multiples(values, 1 / 8) and not are_multiples(values, 1 / 4)
    if not (is_in_eighths and chart.fit and names):
        return ""
    width = chart.fit.tolerances[names[0]].width
    text = (
        f"Values are in eighths of an inch because a good fit spans {CM.format(width, 1)} ({INCH.format(width, 2)}) of "
        f"{get_measure_label(names[0], chart.sex)}, which a step in quarter inches cannot match."
    )
    hint = Text("For round numbers at no cost in fit, give {@fit} tolerances in quarter inches. ")
    hint += Text("Or set {@round_to} to 0.5, which costs a few points of good fit.")
    return Message(text, code="fine_resolution", hint=hint, measurement=names[0])
