"""How people change fit class from one chart to another, and which sizes' wearers are worse off."""

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.sizing.audit.chart_match import ChartMatch
from sloper.sizing.audit.scores import ClassMovement, SizeImpact
from sloper.sizing.statistics import compare_classes, find_class_changes


def compute_movement(old_classes: Ints | None, new_classes: Ints | None, weights: Floats) -> ClassMovement | None:
    """Return the people whose `FitClass` changes, or None unless both charts have classes."""
    if old_classes is None or new_classes is None:
        return None
    counts = {name: int(mask.sum()) for name, mask in find_class_changes(old_classes, new_classes).items()}
    return ClassMovement(compare_classes(old_classes, new_classes, weights), counts)


def compute_size_impacts(old: ChartMatch, new: ChartMatch, weights: Floats) -> tuple[SizeImpact, ...]:
    """Return the old sizes that have a reportable number of wearers who fit worse in `new`, worst first."""
    size_count = len(old.chart)
    indices = old.assignment.get_tariff_indices(size_count)
    wearer_weights = np.bincount(indices, weights, size_count + 1)

    def compute_rates(mask: Mask) -> list[float | None]:
        """Return the share of each size's wearers who are in `mask`, or None if they are too few to report."""
        counts, totals = (np.bincount(indices[mask], values, size_count + 1) for values in (None, weights[mask]))
        return [
            float(total / wearer_weight) if count >= MIN_REPORTED_COUNT else None if count else 0.0
            for count, total, wearer_weight in zip(counts, totals, wearer_weights, strict=True)
        ]

    changes = [
        find_class_changes(before, after)
        for before, after in ((old.common_classes, new.common_classes), (old.own_classes, new.own_classes))
        if before is not None and after is not None
    ]
    if not changes:
        return ()
    rates = map(compute_rates, (changes[0]["lost"], changes[0]["newly_poor"], changes[-1]["newly_poor"]))
    impacts = map(SizeImpact, old.chart.names, (wearer_weights / weights.sum()).tolist(), *rates)
    reportable_impacts = (impact for impact in impacts if impact.lost_share or impact.max_newly_poor_share)
    return tuple(
        sorted(reportable_impacts, key=lambda impact: (-impact.max_newly_poor_share, -(impact.lost_share or 0)))
    )
