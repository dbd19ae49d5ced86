"""Building an `Issue`, in which each person is described on the chart that their size is from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Array, Floats, Ints, Mask
from sloper.core.chart import SizeChart
from sloper.core.messages import Message, add_prefix
from sloper.core.roster import Roster
from sloper.sizing.assignment.choices import SizeChoices
from sloper.sizing.assignment.imputed_roster import ImputedRoster
from sloper.sizing.assignment.results import AssignmentStatus, Issue
from sloper.sizing.matching import SizeBounds, compute_range_positions


@dataclass(frozen=True, eq=False)
class RosterMatch:
    """A roster matched to one chart. `probabilities`, shape (2, people, sizes), is kept only to allocate stock."""

    chart: SizeChart
    imputed: ImputedRoster
    bounds: SizeBounds
    choices: SizeChoices
    statuses: Ints
    probabilities: Floats | None
    notes: list[Message]


def build_issue(roster: Roster, matches: Sequence[RosterMatch], unit: str) -> Issue:
    """Return the issue of the first of `matches`. A second is of the old chart, whose size indices follow."""
    first_match, *old_matches = matches
    size_indices, statuses = first_match.choices.size_indices[0], first_match.statuses
    has_criteria = len(first_match.bounds.bounded_columns) > 0
    offsets: dict[str, Floats] = {}
    positions: dict[str, Floats] = {}
    estimated: dict[str, Mask] = {}
    for match, first_index in zip(matches, (0, len(first_match.chart)), strict=False):
        imputed = match.imputed
        has_size = (size_indices >= first_index) & (size_indices < first_index + len(match.chart))
        sizes = np.where(has_size, size_indices - first_index, 0)
        _merge_columns(offsets, imputed.names, imputed.bodies - match.bounds.sizes[sizes], has_size, np.nan)
        if has_criteria:
            values = compute_range_positions(imputed.bodies, match.bounds, sizes)
            _merge_columns(positions, imputed.names, values, has_size, np.nan)
        if match is first_match:
            is_described = (statuses != AssignmentStatus.PROBLEM) & (size_indices < len(match.chart))
        else:
            is_described = has_size
            statuses = np.where(has_size, imputed.is_incomplete, statuses)  # `ESTIMATED` or `MEASURED`
        _merge_columns(estimated, imputed.names, imputed.missing_mask, is_described, False)
    old_notes = (add_prefix("The old chart: ", note) for match in old_matches for note in match.notes)
    return Issue(
        roster=roster,
        chart=first_match.chart,
        old_chart=old_matches[0].chart if old_matches else None,
        choices=first_match.choices,
        statuses=statuses,
        has_fit_criteria=has_criteria,
        offsets=offsets,
        range_positions=positions,
        estimated=estimated,
        problems=dict(sorted(first_match.imputed.problems.items())),
        warnings=first_match.imputed.warnings,
        notes=(*first_match.notes, *old_notes),
        unit=unit,
    )


def _merge_columns(columns: dict[str, Array], names: Sequence[str], values: Array, mask: Mask, default: float) -> None:
    """Set the rows in `mask` of `columns` from `values`, shape (people, names). A new column starts as `default`."""
    for name, column in zip(names, values.T, strict=False):
        columns[name] = np.where(mask, column, columns.get(name, default))
