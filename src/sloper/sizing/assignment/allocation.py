"""Allocating limited stock to minimise the expected cost of the fit classes."""

import numpy as np
from scipy import optimize, sparse

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.errors import DesignError
from sloper.sizing.assignment.choices import NO_SIZE

_QUANTISATION_STEPS = (0.04, 0.1, 0.2, 0.5, 1)  # of a gain; the finest that gives at most _MAX_CLASSES is used
_MAX_CLASSES = 5000


def allocate_stock(gains: Floats, choices: Ints, stock: Ints, is_priority: Mask) -> Ints:
    """Return each person's size index, or `NO_SIZE`, to maximise the total of `gains`, shape (people, sizes).

    Before that, it maximises the items issued in the sizes that `is_priority` marks. A size with no gain is never
    issued. Ties are broken in favour of the first and second `choices`, shape (2, people), then by row order. People
    with the same choices and quantised gains form a class. Allocating `stock` to classes is a transportation problem,
    so the linear program has an integer optimum.
    """
    gains = gains * (stock > 0)
    for step in _QUANTISATION_STEPS:
        levels = np.maximum(np.rint(gains / step), gains > 0)
        rows = np.hstack([levels, choices.T], dtype=np.int16, casting="unsafe")
        keys = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
        _, first_rows, row_classes, class_counts = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        if len(class_counts) <= _MAX_CLASSES:
            break
    classes, sizes = np.nonzero(rows[first_rows, :-2])  # one variable per class and size that may fit it
    allocation = np.full(len(gains), NO_SIZE)
    if not len(classes):
        return allocation
    # An augmenting path visits each size once, so the bonuses sum to less than one quantisation step.
    bonuses = np.array([1, 0.5]) @ (choices[:, first_rows[classes]] == sizes) / (len(stock) + 1)
    scores = rows[first_rows[classes], sizes] + bonuses
    scores += is_priority[sizes] * scores.max() * (len(stock) + 1)  # more than any augmenting path can lose
    limits = np.append(class_counts, stock)
    entries = (np.append(classes, len(class_counts) + sizes), np.tile(np.arange(len(scores)), 2))
    constraints = sparse.coo_array((np.ones(2 * len(scores)), entries), shape=(len(limits), len(scores)))
    solution = optimize.linprog(-scores, A_ub=constraints, b_ub=limits, method="highs-ds")
    if not solution.success:
        raise DesignError(f"The stock allocation failed: {solution.message}", code="allocation_failed")
    flows = np.rint(solution.x).astype(int)
    rows_by_class = np.argsort(row_classes, kind="stable")
    offsets = np.cumsum(class_counts) - class_counts
    for edge in sorted(np.flatnonzero(flows), key=lambda edge: -scores[edge]):
        start = offsets[classes[edge]]
        allocation[rows_by_class[start : start + flows[edge]]] = sizes[edge]
        offsets[classes[edge]] += flows[edge]
    return allocation
