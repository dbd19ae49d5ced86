"""Issuing limited stock, in a chart's own sizes and in those of the chart that it replaces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.chart import SizeChart
from sloper.core.messages import Message
from sloper.sizing.assignment.choices import MIN_CLASS_PROBABILITY, NO_SIZE, SizeChoices, compute_expected_gains
from sloper.sizing.assignment.results import AssignmentStatus

# Scales the gain from an old item of someone who can have a special order, to below that of anyone who cannot.
_SPECIAL_ORDER_GAIN_FACTOR = 0.25


@dataclass(frozen=True, eq=False)
class IssuableStock:
    """The items that can be issued, by size index.

    Attributes:
        counts: The items in the chart's sizes, or None if they are unlimited.
        old_chart: The chart that it replaces, or None.
        old_counts: The items in the sizes of `old_chart`. It is empty without one.
        warnings: How the stock tables were matched to the charts.
    """

    counts: Ints | None
    old_chart: SizeChart | None
    old_counts: Ints
    warnings: tuple[Message, ...]


def issue_stock(choices: SizeChoices, statuses: Ints, probabilities: Sequence[Floats], stock: IssuableStock) -> None:
    """Allocate `stock`, updating `choices` and `statuses` in place. A displaced first choice becomes the second.

    `probabilities` has the class probabilities, shape (2, people, sizes), of the chart and then of any old chart, whose
    size indices follow the chart's. A special order who is issued an old item gets the status `MEASURED`.
    """
    from sloper.sizing.assignment.allocation import allocate_stock  # imports scipy

    size_count = probabilities[0].shape[-1]
    class_probabilities = np.concatenate(probabilities, axis=-1) if stock.old_chart else probabilities[0]
    is_special = statuses == AssignmentStatus.SPECIAL_ORDER
    gains = compute_expected_gains(class_probabilities)  # so going without costs as much as a poor fit
    gains *= class_probabilities[1] >= MIN_CLASS_PROBABILITY
    gains[is_special, :size_count] = 0
    gains[is_special] *= _SPECIAL_ORDER_GAIN_FACTOR
    rows = np.flatnonzero((statuses <= AssignmentStatus.ESTIMATED) | (is_special & gains.any(axis=1)))
    if not len(rows):
        return
    counts = np.append(np.full(size_count, len(rows)) if stock.counts is None else stock.counts, stock.old_counts)
    sizes = allocate_stock(gains[rows], choices.size_indices[:, rows], counts, np.arange(len(counts)) >= size_count)
    is_changed = np.where(is_special[rows], sizes != NO_SIZE, sizes != choices.size_indices[0, rows])
    rows, sizes = rows[is_changed], sizes[is_changed]
    statuses[rows[is_special[rows]]] = AssignmentStatus.MEASURED
    statuses[rows[sizes == NO_SIZE]] = AssignmentStatus.OUT_OF_STOCK
    for array in (choices.size_indices, choices.class_probabilities):
        array[..., 1, rows] = array[..., 0, rows]
    choices.size_indices[0, rows] = sizes
    choices.class_probabilities[:, 0, rows] = np.where(sizes == NO_SIZE, np.nan, class_probabilities[:, rows, sizes])
