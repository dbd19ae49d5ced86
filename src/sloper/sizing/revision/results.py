"""What a revision changes."""

from dataclasses import dataclass

from sloper.core.arrays import Floats
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.metrics import FitMetrics
from sloper.sizing.statistics import FitChange, compare_assignments, evaluate_assignment


@dataclass(frozen=True)
class Revision(FitChange):
    """A revised chart's differences from the `previous` one. The shares are of all held-out people."""

    previous: SizeChart
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    previous_metrics: FitMetrics  # on the people that the revised chart was tested on


def compare_revision(
    previous: SizeChart, revised: SizeChart, before: Assignment, after: Assignment, weights: Floats, has_ranges: bool
) -> Revision:
    """Return the changes between the same people's assignments in the `previous` and the `revised` chart."""
    return Revision(
        previous=previous,
        added=tuple(name for name in revised.names if name not in previous.names),
        dropped=tuple(name for name in previous.names if name not in revised.names),
        previous_metrics=evaluate_assignment(before, weights, has_ranges),
        **vars(compare_assignments(before, after, weights)),
    )
