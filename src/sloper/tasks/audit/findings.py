"""The sentences that an audit leads with, for the person who approves a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sloper.core.measurements import format_labels
from sloper.core.metrics import MIN_REPORTED_COUNT, format_group_name
from sloper.core.units import UNITS
from sloper.files.chart_sentences import format_misfit_cause
from sloper.files.fit_classes import format_class_shares
from sloper.reports.summary import format_count
from sloper.sizing.audit.recommendation import Recommendation
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import ChartComparison, ChartScore, SizeImpact
from sloper.sizing.issue_inference import format_issue_measures
from sloper.tasks.audit.overview import select_movement
from sloper.tasks.audit.verdicts import (
    MAX_LISTED_COUNT,
    format_common_evidence,
    format_own_changes,
    format_recommendation,
    format_wearers,
)

_OWN_CRITERIA, _COMMON_CRITERIA = "by each chart's own criteria", "like for like"


@dataclass(frozen=True)
class Findings:
    """An audit's conclusions. The page shows `overview` as tiles and bars, and not as text."""

    headline: str
    overview: Sequence[str]
    details: Sequence[str]


def build_findings(audit: Audit) -> Findings:
    """Return the findings on the only chart, or on replacing the first chart with the best of the others."""
    if not (recommendations := audit.recommendations):
        [(name, score)] = audit.scores.items()
        people = f"these {audit.person_count:,} people"
        headline = (
            f"On {people}, {name} has {format_count(len(score.shares), 'size')} and {_format_score(audit, score)}."
        )
        details = [format_poor_fits(score), _format_worst_group(audit, [name]), _format_cost(audit, [name])]
        return Findings(headline, [], list(filter(None, [*details, *_iter_issue_notes(audit)])))
    best, *others = recommendations
    comparison = audit.comparisons[best.pair]
    criteria = ""
    if audit.criteria_differ and audit.get_classes(audit.scores[best.chart]):
        criteria = (
            f" like for like on {format_labels(audit.common_fit.tolerances)}"
            if audit.common_fit
            else " by its own ranges"
        )
    overview = [
        f"{label}: {name}, with {format_count(len(audit.charts[name]), 'size')} and "
        f"{_format_score(audit, audit.scores[name])}{criteria}."
        for label, name in zip(("Before", "After"), best.pair, strict=True)
    ]
    details = [
        _format_gains(audit, best),
        _format_size_impacts(best, comparison.size_impacts),
        _format_worst_group(audit, best.pair),
        _format_cost(audit, best.pair, best.leads_with_own_criteria),
        _format_own_criteria(best, comparison),
        *_iter_issue_notes(audit),
        *(_format_alternative(audit, best, item) for item in others),
    ]
    return Findings(format_recommendation(audit, best), overview, list(filter(None, details)))


def format_poor_fits(score: ChartScore) -> str:
    """Return a sentence on the main causes of poor fits, or "" if none is reportable."""
    causes = (f"{format_misfit_cause(item)} {item.share:.1%}" for item in score.poor_misfits[:MAX_LISTED_COUNT])
    return f"Main causes of a poor fit: {', '.join(causes)}." if score.poor_misfits else ""


def _format_score(audit: Audit, score: ChartScore) -> str:
    """Return the class shares that the report leads with, or else the mean loss."""
    if classes := audit.get_classes(score):
        return format_class_shares(classes)
    return f"a mean distance to a size of {UNITS[audit.unit].format(score.mean_loss.value, 2)}"


def _format_gains(audit: Audit, item: Recommendation) -> str:
    """Return who changes fit class under the criteria that the report leads with, or "" if there are no criteria."""
    movement, is_own = select_movement(audit, item)
    if not movement:
        return ""
    gained, lost, served, poor = (
        _format_moved_people(audit, movement.get_share(name))
        for name in ("gained", "lost", "newly_served", "newly_poor")
    )
    subject = f"of {audit.intake.person_count:,} people" if audit.intake else "of all people"
    if audit.comparisons[item.pair].criteria_differ:
        subject = f"{_OWN_CRITERIA if is_own else _COMMON_CRITERIA}, {subject}"
    return (
        f"{subject.capitalize()}, {gained} get a better fit class and {lost} a worse one; "
        f"{served} no longer have a poor fit, and {poor} newly have one."
    )


def _format_moved_people(audit: Audit, share: float | None) -> str:
    """Return a weighted `share`, as a number of `audit.intake` if there is one. None is a suppressed share."""
    if share is None:
        return f"very few (under {MIN_REPORTED_COUNT} surveyed)"
    return f"{share * audit.intake.person_count:,.0f}" if audit.intake else f"{share:.1%}"


def _format_size_impacts(item: Recommendation, impacts: Sequence[SizeImpact]) -> str:
    """Return the current sizes with the largest shares of wearers whose fit becomes poor, or else worse."""
    if entries := [_format_newly_poor_share(impact) for impact in impacts if impact.max_newly_poor_share]:
        outcome = "move to a poor fit"
    else:
        entries = [format_wearers(impact.lost_share or 0, impact) for impact in impacts]
        outcome = "move to a worse fit class"
    text = f"Wearers of {item.baseline} who {outcome}: {'; '.join(entries[:MAX_LISTED_COUNT])}."
    return text if entries else ""


def _format_newly_poor_share(impact: SizeImpact) -> str:
    """Return the larger share of a size's wearers whose fit becomes poor, and the criteria if they matter."""
    text = format_wearers(impact.max_newly_poor_share, impact)
    return text if impact.max_newly_poor_share == impact.newly_poor_share else f"{text} (own criteria)"


def _format_worst_group(audit: Audit, names: Sequence[str]) -> str:
    """Return the group that the last chart of `names` fits worst, with its score in each, or "" if there is none."""
    if not (group := audit.find_worst_group(names[-1])):
        return ""
    scores = audit.groups[group].scores
    group_name = format_group_name(group, audit.grouped_by)
    text = f"The worst-served group is {group_name}, with {_format_score(audit, scores[names[-1]])}"
    if len(names) > 1:
        text += f" in the new chart, against {_format_score(audit, scores[names[0]])} in the current one"
    return text + "."


def _format_cost(audit: Audit, names: Sequence[str], leads_with_own_criteria: bool = False) -> str:
    """Return the cost of `audit.intake` with each chart of `names`, or "" if no prices were given."""
    if not audit.intake or audit.intake.unit_cost is None:
        return ""
    costs = {
        criteria: [audit.compute_cost(name, like_for_like=criteria == _COMMON_CRITERIA) for name in names]
        for criteria in (_COMMON_CRITERIA, _OWN_CRITERIA)
    }
    if None in costs[_OWN_CRITERIA]:
        return "The cost is unknown: with no ranges or tolerances, special orders cannot be counted."
    labels = ("",) if len(names) == 1 else (" before", " after")
    texts = {
        criteria: " and ".join(f"{cost:,.0f}{label}" for label, cost in zip(labels, values, strict=True))
        for criteria, values in costs.items()
    }
    text = f"One item each for {audit.intake.person_count:,} people, with a special order for every poor fit, costs "
    first, second = reversed(texts) if leads_with_own_criteria else texts
    text += texts[first] if texts[first] == texts[second] else f"{texts[first]}, {first}; {second}, {texts[second]}"
    return f"{text}. That excludes alterations and safety stock."


def _format_own_criteria(item: Recommendation, comparison: ChartComparison) -> str:
    """Return the changes under the charts' own criteria, or "" if those are the common ones or are in the headline."""
    if not (comparison.criteria_differ and comparison.own_coverage) or item.is_own_worse:
        return ""
    return f"By each chart's own criteria, which are not equally strict, {format_own_changes(comparison)}."


def _iter_issue_notes(audit: Audit) -> Iterator[str]:
    """Yield a sentence for each set of issue measurements, with the special orders of the charts that use it."""
    for measures in filter(None, dict.fromkeys(audit.issue_by.values())):
        scores = {name: score for name, score in audit.scores.items() if audit.issue_by[name] == measures}
        text = f"Sizes are issued from {format_issue_measures(measures)} alone"
        if shares := [f"{item.special_order_share:.1%} with {name}" for name, item in scores.items() if item.poor]:
            yield f"{text}. Special orders at issue are {', '.join(shares)}; other poor fits show only when worn."
        else:
            yield f"{text} with {', '.join(scores)}."


def _format_alternative(audit: Audit, best: Recommendation, item: Recommendation) -> str:
    """Return the verdict on another candidate. One that also beats the current chart is ranked against `best`."""
    if item.verdict != "adopt":
        return format_recommendation(audit, item)
    is_distinct = audit.overall.are_distinct(best.chart, item.chart, "cost")
    rank = f"ranks below {best.chart}" if is_distinct else f"does not differ significantly from {best.chart}"
    text = f"{item.chart} ({format_count(len(audit.charts[item.chart]), 'size')}) {rank}, but also beats "
    return f"{text}{item.baseline}: {format_common_evidence(audit, item.pair)}."
