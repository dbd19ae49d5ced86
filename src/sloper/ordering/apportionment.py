"""Apportioning a total among sizes, in whole items and whole packs."""

from collections.abc import Callable

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.errors import OptionError
from sloper.core.messages import Text

MAX_DISTINCT_PACK_SIZES = 3
_BISECTION_STEPS = 120
_MAX_LEVEL = 1e15  # in items or standard deviations


def round_largest_remainder(targets: Floats, total: int) -> Ints:
    """Round `targets`, which must sum to `total`, to integers with that sum by the largest remainder method."""
    quantities = np.floor(targets).astype(np.int64)
    quantities[np.argsort(quantities - targets, kind="stable")[: total - quantities.sum()]] += 1
    return quantities


def round_up_to_packs(items: Ints, pack_sizes: Ints | int) -> Ints:
    """Round `items` up to multiples of `pack_sizes`."""
    return -(-items // pack_sizes) * pack_sizes


def bisect_level(compute_requirements: Callable[[float], Floats], minimums: Ints, total: int) -> float:
    """Return the highest level at which the requirements, raised to `minimums`, sum to at most `total`.

    The level is any scalar, such as total demand or a z-score, that `compute_requirements` maps to the items required
    of each size. The requirements must not decrease as it increases.
    """
    low, high = -_MAX_LEVEL, _MAX_LEVEL
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        is_feasible = np.maximum(compute_requirements(middle), minimums).sum() <= total
        low, high = (middle, high) if is_feasible else (low, middle)
    return low


def apportion_packs(targets: Floats, minimums: Ints, pack_sizes: Ints, total: int) -> Ints:
    """Return each size's quantity in whole packs, close to `targets` and summing to `total`.

    `targets` must sum to `total` and be at least `minimums`, which must be whole packs.
    """
    distinct_packs = np.unique(pack_sizes)
    if len(distinct_packs) > MAX_DISTINCT_PACK_SIZES:
        message = Text(
            "{@pack_of} allows {} distinct pack sizes, got {}.", MAX_DISTINCT_PACK_SIZES, len(distinct_packs)
        )
        raise OptionError(message, code="limit_exceeded", value=len(distinct_packs))
    excess = targets - minimums
    pack_targets = np.array([excess[pack_sizes == pack].sum() for pack in distinct_packs])
    pack_counts = _solve_pack_counts(distinct_packs, pack_targets, total - int(minimums.sum()))
    if pack_counts is None:
        lower_total = total - total % distinct_packs[0]
        alternatives = " or ".join(f"{n:,}" for n in (lower_total, lower_total + distinct_packs[0]) if n)
        hint = Text("Order {}, or change {@pack}.", alternatives if len(distinct_packs) == 1 else "another quantity")
        text = f"Packs of {' and '.join(map(str, distinct_packs))} cannot total {total:,} items."
        raise OptionError(text, code="indivisible_quantity", hint=hint, option="pack", value=total)
    items = minimums.copy()
    for pack, pack_count in zip(distinct_packs, pack_counts, strict=True):
        weights = excess[pack_sizes == pack] + np.finfo(float).eps  # equal weights if every excess is 0
        items[pack_sizes == pack] += pack * round_largest_remainder(pack_count * weights / weights.sum(), pack_count)
    return items


def _solve_pack_counts(pack_sizes: Ints, targets: Floats, total: int) -> Ints | None:
    """Return the count of each ascending pack size that gives `total` items nearest to `targets`, or None.

    The counts of the larger packs are enumerated near their targets, and the smallest pack takes the remainder.
    Exchanging p packs of q for q packs of p preserves the total, so if a solution exists, one is within `radius`.
    """
    radius = int(pack_sizes.max() // np.gcd.reduce(pack_sizes))
    ranges = [
        np.arange(max(0, int(items / pack) - radius), min(int(items / pack) + radius + 1, total // pack) + 1)
        for pack, items in zip(pack_sizes[1:], targets[1:], strict=True)
    ]
    larger_counts = np.array([grid.ravel() for grid in np.meshgrid(*ranges)]) if ranges else np.zeros((0, 1), np.int64)
    remainder = total - pack_sizes[1:] @ larger_counts
    is_feasible = (remainder >= 0) & (remainder % pack_sizes[0] == 0)
    solutions = np.vstack([remainder[is_feasible] // pack_sizes[0], larger_counts[:, is_feasible]]).T
    return solutions[np.square(solutions * pack_sizes - targets).sum(axis=1).argmin()] if len(solutions) else None
