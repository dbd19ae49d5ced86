"""Cluster labelling by the complete-graph rule, without testing every pair.

Two points are adjacent if every sample on the segment between them is inside the sphere. Nearest neighbours supply
almost every edge that merges components. Matrix products then reject most of the other pairs in bulk, and the rest are
tested individually, so the connected components are exactly those of the complete-graph rule.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sloper.core.arrays import Floats, Ints, Mask
from sloper.sizing.published.sphere import Sphere, are_segments_inside, compute_clipped_exp

OUTSIDE_LABEL = -1
_NEIGHBOUR_COUNT = 12
_BLOCK_SIZE = 384  # points on each side of a matrix product
_INITIAL_BATCH_SIZE = 64  # pairs
_ROUNDING_MARGIN = 1 - 1e-9


class ClusterLabeller:
    """Labels one set of distinct `points` for any number of spheres, with `sample_count` samples per segment."""

    def __init__(self, points: Floats, sample_count: int) -> None:
        self._points = points
        self._fractions = np.arange(1, sample_count + 1) / (sample_count + 1)
        # Test first the samples most likely to be outside: the midpoint, and then inwards from the ends.
        off_centre = np.abs(self._fractions - 0.5)
        self._screening_fractions = self._fractions[np.lexsort((-off_centre, off_centre > off_centre.min()))]
        self._neighbour_pairs = _find_neighbour_pairs(points)

    def compute_labels(self, sphere: Sphere, is_inside: Mask) -> Ints:
        """Return each point's cluster, numbered from 0 in arbitrary order, or `OUTSIDE_LABEL` if not `is_inside`."""
        roots: Ints = np.arange(len(self._points))
        for pairs in self._neighbour_pairs:
            roots = self._merge_adjacent(roots, pairs[is_inside[pairs].all(axis=1)], sphere)
        for starts, ends in _iter_pair_blocks(roots, is_inside):
            pairs = self._screen_pairs(starts, ends, roots, sphere)
            batch_size = _INITIAL_BATCH_SIZE
            while len(pairs):
                roots = self._merge_adjacent(roots, pairs[:batch_size], sphere)
                pairs = _filter_unmerged(pairs[batch_size:], roots)
                batch_size *= 4
        labels = np.full(len(roots), OUTSIDE_LABEL)
        labels[is_inside] = np.unique(roots[is_inside], return_inverse=True)[1]
        return labels

    def _merge_adjacent(self, roots: Ints, pairs: Ints, sphere: Sphere) -> Ints:
        """Return `roots` after a vectorised union-find over the adjacent `pairs`. A root is its lowest point index."""
        pairs = _filter_unmerged(pairs, roots)
        starts, ends = self._points[pairs.T]
        edges = pairs[are_segments_inside(starts, ends, self._fractions, sphere)]
        roots = roots.copy()
        while len(edges := _filter_unmerged(edges, roots)):
            start_roots, end_roots = roots[edges.T]
            np.minimum.at(roots, np.maximum(start_roots, end_roots), np.minimum(start_roots, end_roots))
            while (roots != (parent_roots := roots[roots])).any():
                roots = parent_roots
        return roots

    def _screen_pairs(self, starts: Ints, ends: Ints, roots: Ints, sphere: Sphere) -> Ints:
        """Return the pairs in different components that may be adjacent, shortest first.

        By the identity in the `sphere` module, the kernel sums at one fraction t of every segment are a matrix product.
        """
        start_logs = sphere.compute_log_kernel(self._points[starts])
        end_logs = sphere.compute_log_kernel(self._points[ends])
        squared_lengths = cdist(self._points[starts], self._points[ends], "sqeuclidean")
        candidates = roots[starts, None] != roots[ends]
        for t in self._screening_fractions:
            if np.count_nonzero(candidates) <= _INITIAL_BATCH_SIZE:
                break
            start_terms = compute_clipped_exp((1 - t) * start_logs) * sphere.betas
            log_sums = np.log(start_terms @ compute_clipped_exp(t * end_logs).T)
            log_sums += sphere.q * t * (1 - t) * squared_lengths
            candidates &= log_sums >= np.log(sphere.threshold * _ROUNDING_MARGIN)
            rows, columns = np.flatnonzero(candidates.any(axis=1)), np.flatnonzero(candidates.any(axis=0))
            starts, start_logs = starts[rows], start_logs[rows]
            ends, end_logs = ends[columns], end_logs[columns]
            candidates, squared_lengths = (array[rows].take(columns, axis=1) for array in (candidates, squared_lengths))
        rows, columns = np.nonzero(candidates)
        return np.column_stack([starts[rows], ends[columns]])[squared_lengths[rows, columns].argsort()]


def _find_neighbour_pairs(points: Floats) -> list[Ints]:
    """Return the edges of the k-nearest-neighbour graph's minimum spanning forest, and then all of its edges."""
    neighbour_count = min(_NEIGHBOUR_COUNT, len(points) - 1)
    if not neighbour_count:
        return []
    distances, neighbours = KDTree(points).query(points, k=range(2, neighbour_count + 2))
    pairs = np.column_stack([np.repeat(np.arange(len(points)), neighbour_count), neighbours.ravel()])
    graph = csr_array((distances.ravel(), tuple(pairs.T.astype(np.int32))), shape=(len(points),) * 2)
    return [np.column_stack(edges.nonzero()) for edges in (minimum_spanning_tree(graph), triu(graph + graph.T))]


def _iter_pair_blocks(roots: Ints, is_inside: Mask) -> Iterator[tuple[Ints, Ints]]:
    """Yield (starts, ends) blocks that cover every pair of `is_inside` points not both in the largest component."""
    in_largest = roots == np.bincount(roots[is_inside], minlength=1).argmax()
    starts = np.flatnonzero(is_inside & ~in_largest)
    ends = np.concatenate([starts, np.flatnonzero(is_inside & in_largest)])
    for i in range(0, len(starts), _BLOCK_SIZE):
        for j in range(i, len(ends), _BLOCK_SIZE):
            yield starts[i : i + _BLOCK_SIZE], ends[j : j + _BLOCK_SIZE]


def _filter_unmerged(pairs: Ints, roots: Ints) -> Ints:
    """Return the rows of `pairs`, point indices of shape (pairs, 2), whose points have different `roots`."""
    return pairs[roots[pairs[:, 0]] != roots[pairs[:, 1]]]
