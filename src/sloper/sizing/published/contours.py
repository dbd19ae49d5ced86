"""Histograms of the clusters and outliers, with bins coarse enough to disclose no individual."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sloper.core.arrays import Floats, Mask
from sloper.core.metrics import MIN_REPORTED_COUNT

_BINS_PER_SIDE = 12
_REGION_WIDTHS = (2, 3, 4, 6, 12)  # in bins; divisors of _BINS_PER_SIDE
_MIN_OUTLIER_SHARE = 0.7  # the share of the outliers that the regions should contain


@dataclass(frozen=True)
class OutlierRegion:
    """A box that contains `person_count` outliers."""

    low: tuple[float, ...]  # mm
    high: tuple[float, ...]
    person_count: int


@dataclass(frozen=True)
class Contours:
    """Binned data over the first two key measurements, or the only one."""

    edges: tuple[Floats, ...]  # mm; depend only on means and standard deviations
    shares: Floats  # of the whole sample; NaN for a bin under MIN_REPORTED_COUNT
    inside_mask: Mask  # bins inside the sphere that have enough people in or adjacent to them
    outlier_regions: tuple[OutlierRegion, ...]


def compute_contours(keys: Floats, weights: Floats, inliers: Mask, is_inside: Callable[[Floats], Mask]) -> Contours:
    """Return the histogram of `keys`, shape (people, keys), with `is_inside` evaluated at the bin centres.

    The exact contour passes through support vectors and encircles isolated people, so only a boolean per bin is kept.
    """
    width = max(2.5 * len(keys) ** -0.25, 1 / 3) * np.maximum(keys.std(axis=0), 1)
    edges = keys.mean(axis=0)[:, None] + width[:, None] * np.arange(-_BINS_PER_SIDE, _BINS_PER_SIDE + 1)
    centres = np.stack(np.meshgrid(*((edges[:, 1:] + edges[:, :-1]) / 2), indexing="ij"), axis=-1)
    is_centre_inside = is_inside(centres.reshape(-1, len(edges))).reshape(centres.shape[:-1])
    inside_mask = is_centre_inside.any(axis=tuple(range(2, len(edges))))  # projects along a third key
    keys = keys[:, :2]
    edges = edges[:2]
    bin_counts = np.histogramdd(keys, list(edges))[0]
    shares = np.histogramdd(keys, list(edges), weights=weights)[0] / weights.sum()
    shares[bin_counts < MIN_REPORTED_COUNT] = np.nan
    neighbourhoods = sliding_window_view(np.pad(bin_counts, 1), (3,) * bin_counts.ndim).reshape(*bin_counts.shape, -1)
    inside_mask &= neighbourhoods.sum(axis=-1) >= MIN_REPORTED_COUNT
    return Contours(tuple(edges), shares, inside_mask, _find_outlier_regions(keys[~inliers], edges))


def _find_outlier_regions(outliers: Floats, edges: Floats) -> tuple[OutlierRegion, ...]:
    """Return the smallest reportable regions that together contain `_MIN_OUTLIER_SHARE` of `outliers`."""
    for width in _REGION_WIDTHS:
        limits = edges[:, ::width]
        bin_counts = np.histogramdd(outliers, list(limits))[0]
        if bin_counts[bin_counts >= MIN_REPORTED_COUNT].sum() >= _MIN_OUTLIER_SHARE * len(outliers):
            break
    axes = np.arange(len(limits))
    return tuple(
        OutlierRegion(
            tuple(limits[axes, cell].tolist()), tuple(limits[axes, cell + 1].tolist()), int(bin_counts[*cell])
        )
        for cell in np.argwhere(bin_counts >= MIN_REPORTED_COUNT)
    )
