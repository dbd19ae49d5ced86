"""Conditioning a Gaussian on each row's known values. Rows with the same missingness pattern share one inverse."""

from collections.abc import Iterator

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask

_MAX_BATCH_ELEMENTS = 2**19


def condition_gaussian(covariance: Floats, residuals: Floats) -> tuple[Ints, Floats, Floats]:
    """Condition on `residuals`, which are differences from the mean, NaN where unknown.

    Returns each row's pattern index, each pattern's precision matrix, and each row's precision times its residuals.
    """
    known_mask = ~np.isnan(residuals)
    patterns, indices = find_missingness_patterns(known_mask)
    precisions = compute_precisions(covariance, patterns)
    return indices, precisions, apply_precision(np.where(known_mask, residuals, 0), precisions, indices)


def find_missingness_patterns(known_mask: Mask) -> tuple[Mask, Ints]:
    """Return the missingness patterns (one row for each run of equal rows of `known_mask`), and each row's index.

    `known_mask` has shape (row_count, column_count). `iter_batches` makes equal rows adjacent.
    """
    starts = np.ones(len(known_mask), bool)
    starts[1:] = (known_mask[1:] != known_mask[:-1]).any(axis=1)
    return known_mask[starts], starts.cumsum() - 1


def compute_precisions(covariance: Floats, patterns: Mask) -> Floats:
    """Return, for each missingness pattern, the inverse covariance of its known columns, padded with zeros."""
    blocks, pair_mask = _mask_covariance(covariance, patterns)
    return np.linalg.inv(blocks) * pair_mask


def compute_log_determinants(covariance: Floats, patterns: Mask) -> Floats:
    """Return, for each missingness pattern, the log determinant of the covariance of its known columns."""
    return np.linalg.slogdet(_mask_covariance(covariance, patterns)[0])[1]


def _mask_covariance(covariance: Floats, patterns: Mask) -> tuple[Floats, Mask]:
    """Return `covariance` with the identity in unknown entries, and the mask of known entries, for each of `patterns`.

    A missingness pattern is a mask of the known columns. Both results have shape (pattern_count, column_count,
    column_count).
    """
    pair_mask = patterns[:, :, None] & patterns[:, None, :]
    return np.where(pair_mask, covariance, np.eye(len(covariance))), pair_mask


def apply_precision(residuals: Floats, precisions: Floats, pattern_indices: Ints | slice) -> Floats:
    """Return each row's precision matrix times its residuals, shape (row_count, column_count) like `residuals`.

    `precisions` has shape (pattern_count, column_count, column_count), and `pattern_indices` selects one for each row.
    """
    if len(precisions) == 1:
        return residuals.dot(precisions[0])
    return np.einsum("nij,nj->ni", precisions[pattern_indices], residuals)


def compute_explained_variance(precisions: Floats, covariances: Floats) -> Floats:
    """Return the variance that each pattern explains in each target, shape (pattern_count, target_count).

    `covariances` is between the columns and the targets, shape (column_count, target_count).
    """
    return ((precisions @ covariances) * covariances).sum(axis=1)


def iter_batches(mask: Mask, width: int) -> Iterator[Ints]:
    """Yield row indices in batches, sorted by the missingness pattern in `mask`, shape (row_count, column_count).

    A batch is small enough to allocate a (column_count, `width`) matrix for each row.
    """
    order = np.lexsort(np.packbits(mask, axis=1).T) if mask.size > mask.shape[1] else np.arange(len(mask))
    batch_size = max(64, _MAX_BATCH_ELEMENTS // max(1, mask.shape[1] * width))
    return (order[start : start + batch_size] for start in range(0, len(order), batch_size))
