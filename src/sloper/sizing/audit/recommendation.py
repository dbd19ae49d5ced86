"""Deciding from the paired tests whether a chart should replace the current one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from sloper.sizing.audit.scores import AuditResults, ChartComparison, PairedDifference

# In order of preference, for choosing among several candidates.
Verdict = Literal["adopt", "criteria_disagree", "trade_off", "no_difference", "keep", "issue_differs"]

_BETTER, _WORSE = 1, -1


@dataclass(frozen=True)
class Recommendation:
    """The verdict on replacing the chart `baseline` with `chart`."""

    baseline: str
    chart: str
    verdict: Verdict
    added_size_count: int  # negative if `chart` has fewer sizes
    worse_groups: tuple[str, ...]  # those with significantly fewer good fits or more poor ones, like for like
    is_own_worse: bool  # the charts' own criteria differ from the common ones, and count against `chart`

    @property
    def pair(self) -> tuple[str, str]:
        """The key of the two charts' comparison."""
        return self.baseline, self.chart

    @property
    def leads_with_own_criteria(self) -> bool:
        """Whether the like-for-like figures alone would flatter `chart`, so a report starts with the others."""
        return self.is_own_worse and self.verdict != "keep"

    @property
    def priority(self) -> int:
        """The rank of `verdict`. Lower is more favourable to `chart`."""
        return get_args(Verdict).index(self.verdict)


def recommend_chart(
    pair: tuple[str, str],
    overall: AuditResults,
    groups: Mapping[str, AuditResults],
    added_size_count: int,
    has_same_issue_measures: bool,
) -> Recommendation:
    """Return the verdict on the second chart of `pair`. The charts' own criteria can count against it, never for it."""
    comparison = overall.comparisons[pair]
    directions = _find_common_directions(comparison)
    own_directions = _find_directions(comparison.own_coverage, comparison.own_poor)
    is_own_worse = comparison.criteria_differ and _WORSE in own_directions
    verdict: Verdict
    if not has_same_issue_measures:
        verdict = "issue_differs"
    elif directions == {_BETTER}:
        verdict = "criteria_disagree" if is_own_worse else "adopt"
    elif _BETTER in directions or ((directions or is_own_worse) and added_size_count < 0):
        verdict = "trade_off"
    else:
        verdict = "keep" if directions or is_own_worse else "no_difference"
    worse_groups = (name for name, item in groups.items() if _WORSE in _find_common_directions(item.comparisons[pair]))
    return Recommendation(*pair, verdict, added_size_count, tuple(worse_groups), is_own_worse)


def _find_common_directions(comparison: ChartComparison) -> set[int]:
    """Return the directions of the significant like-for-like changes: in the fit classes, or else in mean loss."""
    if comparison.common_coverage:
        return _find_directions(comparison.common_coverage, comparison.common_poor)
    return _find_directions(None, comparison.loss)


def _find_directions(benefit: PairedDifference | None, harm: PairedDifference | None) -> set[int]:
    """Return `_BETTER` or `_WORSE` for each significant change. A rise in `benefit` or a fall in `harm` is better."""
    return {
        _BETTER if sign * difference.change.value > 0 else _WORSE
        for sign, difference in ((1, benefit), (-1, harm))
        if difference and difference.is_significant
    }
