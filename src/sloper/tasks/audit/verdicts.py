"""An audit's recommendation as one sentence, and the clauses that describe a pair of charts."""

from collections.abc import Iterator

from sloper.core.measurements import format_labels
from sloper.core.messages import join_words
from sloper.core.metrics import MIN_REPORTED_COUNT, format_group_name
from sloper.core.units import UNITS
from sloper.reports.summary import format_count
from sloper.sizing.audit.recommendation import Recommendation
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import ChartComparison, PairedDifference, SizeImpact
from sloper.sizing.issue_warnings import format_issue_mismatch

MAX_LISTED_COUNT = 3  # sizes or causes in one sentence
_MIN_HEADLINE_POOR_SHARE = 0.25  # of one size's wearers


def format_recommendation(audit: Audit, item: Recommendation) -> str:
    """Return the verdict with its evidence. Own criteria that count against the new chart are part of it."""
    old, new = item.pair
    comparison = audit.comparisons[item.pair]
    if item.verdict == "issue_differs":
        return format_issue_mismatch(audit.issue_by, old, new)
    evidence = format_common_evidence(audit, item.pair)
    if item.is_own_worse:
        clauses = [evidence, f"by each chart's own criteria, {format_own_changes(comparison)}"]
        evidence = "; ".join(clauses[::-1] if item.leads_with_own_criteria else clauses)
    reservations = list(_iter_reservations(audit, item))
    saving = f"saves {format_count(-item.added_size_count, 'size')}" if item.added_size_count < 0 else ""
    opening = {
        "adopt": f"Adopt {new}{', with reservations' if reservations else ''}",
        "criteria_disagree": f"Whether {new} beats {old} depends on the criteria",
        "trade_off": f"{new} is a trade-off against {old}",
        "no_difference": f"The evidence shows no difference in fit between {old} and {new}",
        "keep": f"Keep {old} rather than {new}",
    }[item.verdict]
    if saving:
        opening += f", and the latter {saving}" if item.verdict == "no_difference" else ""
        opening += f", and {saving}" if item.verdict == "trade_off" else ""
    if item.verdict == "keep" or not reservations:
        return f"{opening}: {evidence}."
    return f"{opening}: {evidence}; {'but' if item.verdict == 'adopt' else 'also,'} {', and '.join(reservations)}."


def format_common_evidence(audit: Audit, pair: tuple[str, str]) -> str:
    """Return the like-for-like changes between the charts of `pair`, with the measurements that they cover."""
    return f"like for like{format_scope(audit, pair)}, {_format_common_changes(audit, audit.comparisons[pair])}"


def format_own_changes(comparison: ChartComparison) -> str:
    """Return the changes in good and poor fits under each chart's own criteria, which must exist."""
    assert comparison.own_coverage
    assert comparison.own_poor
    return _format_class_changes(comparison.own_coverage, comparison.own_poor)


def format_scope(audit: Audit, pair: tuple[str, str]) -> str:
    """Return " on" and the pair's shared measurements, or "" if no chart of the audit has other measurements."""
    measures = audit.comparisons[pair].measures
    is_partial = any(set(chart.measures) != set(measures) for chart in audit.charts.values())
    return f" on {format_labels(measures)}" if is_partial else ""


def format_person_count(count: int) -> str:
    """Return `count`, or only its bound if it is above 0 and below `MIN_REPORTED_COUNT`."""
    return f"under {MIN_REPORTED_COUNT}" if 0 < count < MIN_REPORTED_COUNT else f"{count:,}"


def format_wearers(share: float, impact: SizeImpact) -> str:
    """Return `share` of a size's wearers, with a decimal place only where rounding would make it 0% or 100%."""
    return f"{share:.{int(share < 0.01 or 0.99 < share < 1 - 1e-9)}%} of size {impact.size}"


def _format_common_changes(audit: Audit, comparison: ChartComparison) -> str:
    """Return the changes in the fit classes under the common criteria, or else the change in mean loss."""
    if comparison.common_coverage and comparison.common_poor:
        return _format_class_changes(comparison.common_coverage, comparison.common_poor)
    loss = comparison.loss
    unit = UNITS[audit.unit]
    before, after = (f"{value / unit.factor:.2f} {unit.name}" for value in (loss.first_value, loss.second_value))
    return f"the mean distance to a size {_format_change(loss, before, after, verb_suffix='s')}"


def _format_class_changes(good: PairedDifference, poor: PairedDifference) -> str:
    """Return the shares of good and of poor fits, before and after."""
    return " and ".join(
        f"{name} fits {_format_change(item, f'{item.first_value:.1%}', f'{item.second_value:.1%}')}"
        for name, item in (("good", good), ("poor", poor))
    )


def _format_change(difference: PairedDifference, before: str, after: str, verb_suffix: str = "") -> str:
    """Return a predicate such as "rise from 3% to 5%", which notes a change that is not significant."""
    if before == after:
        return f"stay{verb_suffix} at {before}"
    text = f"{'rise' if difference.change.value > 0 else 'fall'}{verb_suffix} from {before} to {after}"
    return text if difference.is_significant else f"{text} (not significant)"


def _iter_reservations(audit: Audit, item: Recommendation) -> Iterator[str]:
    """Yield a clause for each drawback of the new chart that the overall shares hide."""
    impacts = audit.comparisons[item.pair].size_impacts
    if major_impacts := [impact for impact in impacts if impact.max_newly_poor_share >= _MIN_HEADLINE_POOR_SHARE]:
        entries = [format_wearers(impact.max_newly_poor_share, impact) for impact in major_impacts[:MAX_LISTED_COUNT]]
        yield f"{' and '.join(entries)} wearers move to a poor fit"
    if item.verdict == "adopt" and item.worse_groups:
        group_names = [format_group_name(name, audit.grouped_by) for name in item.worse_groups]
        yield f"it is worse for {join_words(group_names)}"
    if item.added_size_count > 0:
        yield f"the new chart needs {format_count(item.added_size_count, 'more size')}"
    if any(warning.code == "same_people" and warning.fields["chart"] == item.chart for warning in audit.warnings):
        yield "the people scored are those that the new chart was designed from"
