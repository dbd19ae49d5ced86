"""Array type aliases and helpers."""

from math import e
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Array = NDArray[Any]


def compute_sort_key(bodies: Floats) -> Floats:
    """Return a scalar sort key for each row of `bodies`, shape (person_count, measure_count).

    Sorting by it makes results independent of the input order. It is a weighted sum whose weights have irrational
    ratios, so different rows do not tie.
    """
    return bodies @ np.sqrt(np.arange(bodies.shape[1]) / e + 1)


def make_read_only(values: Floats) -> Floats:
    """Return a read-only float64 view of `values`."""
    view = np.asarray(values, float).view()
    view.flags.writeable = False
    return view


def is_connected(adjacency: Mask) -> bool:
    """Return whether the graph with this reflexive `adjacency` matrix is connected."""
    is_reached = adjacency[0]
    while ((next_reached := adjacency[is_reached].any(axis=0)) != is_reached).any():
        is_reached = next_reached
    return bool(is_reached.all())
