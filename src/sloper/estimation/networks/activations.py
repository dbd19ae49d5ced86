"""Activation functions."""

import numpy as np

from sloper.core.arrays import Floats
from sloper.estimation.networks.settings import Kernel

_MIN_EXPONENT = -100  # effectively zero; much smaller values produce subnormal products, which are slow


def compute_squared_distances(points: Floats, centres: Floats) -> Floats:
    """Return squared Euclidean distances, shape (point_count, centre_count)."""
    squares = points @ (-2 * centres.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def compute_rbf_activations(points: Floats, centres: Floats, kernel: Kernel, sigma: float) -> Floats:
    """Return the activations of RBF units of width `sigma`, shape (point_count, centre_count)."""
    squares = compute_squared_distances(points, centres)
    exponents = np.sqrt(squares, out=squares) if kernel == "published" else squares
    exponents /= -2 * sigma**2
    return np.exp(np.maximum(exponents, _MIN_EXPONENT, out=exponents), out=exponents)


def apply_centred_sigmoid(x: Floats) -> Floats:
    """Return 1 / (1 + exp(-x)) - ½, since scaled targets are centred on zero. The tanh form cannot overflow."""
    return np.tanh(x / 2) / 2
