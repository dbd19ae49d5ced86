"""Sizing everyone in a roster."""

from collections.abc import Iterator

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.fit import FitClass
from sloper.sizing.assignment.choices import SizeChoices, compute_class_matrix, rank_sizes_in_batches
from sloper.sizing.assignment.fit_probability import FitProbabilityEstimator
from sloper.sizing.assignment.imputed_roster import ImputedRoster
from sloper.sizing.assignment.results import AssignmentStatus
from sloper.sizing.matching import SizeBounds

_MAX_BATCH_PAIRS = 2**22  # person-size pairs


def match_roster(
    roster: ImputedRoster, bounds: SizeBounds, all_probabilities: Floats | None = None
) -> tuple[SizeChoices, Ints]:
    """Return everyone's choices and `AssignmentStatus`.

    The class probabilities of each valid row are written to `all_probabilities`, shape (2, people, sizes), if given.
    """
    choices = SizeChoices.create_empty(len(roster.bodies))
    for rows, probabilities in _iter_probabilities(roster, bounds):
        bodies = roster.bodies[rows]
        choices.set_rows(rows, rank_sizes_in_batches(bodies, bounds, probabilities))
        if all_probabilities is not None:
            all_probabilities[:, rows] = (
                compute_class_matrix(bodies, bounds) if probabilities is None else probabilities
            )
    statuses = roster.is_incomplete.astype(np.int8)
    statuses[choices.fit_classes[0] == FitClass.POOR.value] = AssignmentStatus.SPECIAL_ORDER
    statuses[list(roster.problems)] = AssignmentStatus.PROBLEM
    return choices, statuses


def _iter_probabilities(roster: ImputedRoster, bounds: SizeBounds) -> Iterator[tuple[Ints | slice, Floats | None]]:
    """Yield the valid rows with their class probabilities, shape (2, rows, sizes), or None if fit is certain."""
    is_uncertain = roster.is_incomplete & (len(bounds.bounded_columns) > 0)
    if len(rows := roster.find_valid_rows(~is_uncertain)):
        yield slice(None) if len(rows) == len(is_uncertain) else rows, None
    if is_uncertain.any():
        for batch in roster.iter_posteriors(_MAX_BATCH_PAIRS // len(bounds.sizes)):
            estimator = FitProbabilityEstimator(batch.inferences, roster.names, batch.is_missing, bounds)
            yield batch.rows, estimator.compute_probabilities(roster.bodies[batch.rows], batch.posteriors)
