"""Finding the regions where an additional size would remove the most poor fits."""

from collections.abc import Sequence

import numpy as np

from sloper.core.arrays import Floats, Mask, compute_sort_key
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.sizing.audit.scores import CoverageGap
from sloper.sizing.matching import SizeBounds

_MAX_GAPS = 5
_MAX_SEEDS = 300
_MAX_SUBSAMPLE_ROWS = 3_000


def find_gaps(
    bodies: Floats, weights: Floats, is_poor: Mask, bounds: SizeBounds, measures: Sequence[str], resolutions: Floats
) -> tuple[CoverageGap, ...]:
    """Return the boxes that greedily cover the most people in `is_poor`, largest share first, counting nobody twice.

    A box has the chart's median acceptable widths. Its limits are multiples of `resolutions`, one per measurement.
    """
    columns = bounds.bounded_columns
    total_weight = weights.sum()
    resolutions = resolutions[columns]
    median_widths = np.quantile(_compute_acceptable_widths(bounds), 0.5, axis=0, method="lower")
    widths = np.maximum(np.rint(median_widths / resolutions), 1) * resolutions
    misfits = bodies.compress(is_poor, axis=0)[:, columns]
    order = np.argsort(compute_sort_key(misfits))
    misfits = misfits.take(order, axis=0)
    weights = weights[is_poor][order]
    gaps: list[CoverageGap] = []
    while len(misfits) >= MIN_REPORTED_COUNT and len(gaps) < _MAX_GAPS:
        stride = len(misfits) // _MAX_SUBSAMPLE_ROWS + 1
        sample, sample_weights = misfits[::stride], weights[::stride]
        is_near_seed = _compute_membership(sample, sample[:: len(sample) // _MAX_SEEDS + 1] - widths / 2, widths)
        # One mean-shift step, so that no box is centred on an individual.
        sums = is_near_seed.astype(float) @ np.column_stack([sample * sample_weights[:, None], sample_weights])
        lows = np.rint((sums[:, :-1] / sums[:, -1:] - widths / 2) / resolutions) * resolutions
        lows = np.array(list(dict.fromkeys(map(tuple, lows.tolist()))))  # many seeds give the same box
        in_box = _compute_membership(sample, lows, widths)
        low = lows[np.where(in_box.sum(axis=1) * stride >= MIN_REPORTED_COUNT, in_box @ sample_weights, 0).argmax()]
        members = _compute_membership(misfits, low[None], widths)[0]
        if members.sum() < MIN_REPORTED_COUNT:
            break
        ranges = {measures[column]: (float(low[i]), float(low[i] + widths[i])) for i, column in enumerate(columns)}
        gaps.append(CoverageGap(ranges, float(weights[members].sum() / total_weight)))
        misfits = misfits.compress(~members, axis=0)
        weights = weights[~members]
    return tuple(sorted(gaps, key=lambda gap: -gap.share))


def _compute_acceptable_widths(bounds: SizeBounds) -> Floats:
    """Return the width of each good range plus its finite margins, shape (sizes, bounded measurements)."""
    with np.errstate(invalid="ignore"):
        margins = np.nansum([bounds.low - bounds.low_limit, bounds.high_limit - bounds.high], axis=0)
    return 2 * bounds.centres_and_half_widths[1] + margins[:, bounds.bounded_columns]


def _compute_membership(bodies: Floats, lows: Floats, widths: Floats) -> Mask:
    """Return whether each box, from a row of `lows` to that plus `widths`, contains each body: (boxes, people)."""
    in_box = np.ones((len(lows), len(bodies)), bool)
    for values, low, width in zip(np.ascontiguousarray(bodies.T), lows.T, widths, strict=True):
        in_box &= low[:, None] <= values
        in_box &= values <= low[:, None] + width
    return in_box
