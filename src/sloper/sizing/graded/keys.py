"""Choosing key measurements, and regressing the other measurements on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.measurements import get_measurement
from sloper.sizing.graded.constraints import UNPINNED, LatticeConstraints
from sloper.sizing.graded.lattice import MAX_AXES, Lattice
from sloper.sizing.scoring import Scorer

_MAX_KEY_CANDIDATES = 24


def list_key_candidates(scorer: Scorer, constraints: LatticeConstraints) -> list[tuple[int, ...]]:
    """Return the tuples of key measurements that `constraints` allow, up to a limit, by lowest residual variance.

    Keys are ordered as in size names: girths, then the neck, then lengths. That costs no measurable coverage.
    """
    if constraints.keys:
        return [constraints.keys]
    covariance = scorer.covariance / np.outer(scorer.scales, scorer.scales)
    required_keys = set(np.flatnonzero(constraints.steps != UNPINNED).tolist())
    ranks = [(get_key_rank(name), index if constraints.plain else 0) for index, name in enumerate(constraints.names)]
    if constraints.single_run:  # every measurement rises along the axis, so the choice of key only affects names
        return [(min(required_keys or range(len(ranks)), key=ranks.__getitem__),)]
    candidates = [
        keys
        for axis_count in range(1 if constraints.plain else min(len(ranks), MAX_AXES), MAX_AXES + 1)
        for keys in permutations(range(len(ranks)), axis_count)
        if required_keys <= set(keys) and list(keys) == sorted(keys, key=ranks.__getitem__)
    ]

    def compute_residual_variance(keys: tuple[int, ...]) -> float:
        """Return the total variance left after regressing every measurement on those at the indices `keys`."""
        slopes = np.linalg.solve(covariance[np.ix_(keys, keys)], covariance[keys, :])
        return round(float(np.trace(covariance - covariance[:, keys] @ slopes)), 6)

    return sorted(candidates, key=compute_residual_variance)[:_MAX_KEY_CANDIDATES]


def normalise_keys(lattice: Lattice, constraints: LatticeConstraints) -> Lattice:
    """Return `lattice` with each free key of a plain grid replaced by the first measurement that could be that key.

    Any measurement that changes along one axis only could be its key, and the choice should not depend on the seed.
    """
    if not constraints.plain or constraints.keys:
        return lattice
    ranks = [(get_key_rank(name), index) for index, name in enumerate(constraints.names)]
    has_one_axis = np.count_nonzero(lattice.steps, axis=0) == 1
    keys = []
    for key, step in zip(lattice.keys, lattice.steps, strict=True):
        choices = np.flatnonzero(has_one_axis & (step > 0)).tolist() if constraints.steps[key] == UNPINNED else [key]
        keys.append(min(choices, key=ranks.__getitem__))
    return replace(lattice, keys=tuple(keys)) if keys == sorted(keys, key=ranks.__getitem__) else lattice


def get_key_rank(name: str) -> int:
    """Return the sort order of measurement `name` in a size name: 0 for a girth, 1 for the neck, otherwise 2."""
    if name.startswith("neck"):
        return 1
    return 0 if get_measurement(name).is_girth else 2


def compute_skews(lattices: Sequence[Lattice], scorer: Scorer, is_plain: bool) -> Iterator[float]:
    """Yield the total deviation of each lattice's steps from the regression slopes, in standard deviations."""
    slopes = {keys: compute_slopes(scorer.covariance, keys, is_plain)[0] for keys in {item.keys for item in lattices}}
    for lattice in lattices:
        key_steps = lattice.steps[range(len(lattice.keys)), lattice.keys]
        yield float((np.abs(lattice.steps - key_steps[:, None] * slopes[lattice.keys]) / scorer.std_devs).sum())


def compute_slopes(covariance: Floats, keys: tuple[int, ...], is_plain: bool) -> tuple[Floats, Floats]:
    """Return the regression slope of every measurement on each key, and each key's standard deviation.

    With `is_plain`, the regression is on all keys jointly. Otherwise each key is conditioned on the earlier ones.
    """
    if is_plain:
        slopes = np.linalg.solve(covariance[np.ix_(keys, keys)], covariance[keys, :])
        return slopes, np.sqrt(covariance[keys, keys])
    axes = np.empty((len(keys), len(covariance)))
    for axis, key in enumerate(keys):
        axes[axis] = covariance[key] / np.sqrt(covariance[key, key])
        covariance = covariance - np.outer(axes[axis], axes[axis])
    std_devs = axes[range(len(keys)), keys]
    return axes / std_devs[:, None], std_devs
