"""The inputs of a sizing method (a sample and a problem), its output, and its interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.chart import Objective
from sloper.core.fit import Fit
from sloper.core.survey import Survey, compute_effective_size

WORD_BITS = 64  # people per machine word of a bitset
_TIE_EPSILON = 1e-9  # ticks; keeps floating-point error from deciding a tie
_BANDWIDTH_FACTOR = 1.1  # multiplies Scott's rule; held-out coverage is flat from 0.8 to 2


@dataclass(frozen=True)
class BootstrapSample:
    """Equally weighted synthetic bodies. Each run of `WORD_BITS` rows belongs to one group in `word_groups`."""

    bodies: Floats
    word_groups: Ints
    group_shares: Floats
    error_std_devs: Floats | None = None  # as in `DesignSample`


@dataclass(frozen=True)
class DesignSample:
    """Weighted bodies, with a group code and a sex code for each.

    If sizes are issued by other measurements, a designer's `bodies` are the predictions from those, and each true body
    differs from its prediction by a normal error with `error_std_devs`.
    """

    bodies: Floats  # mm, shape (people, measurements)
    weights: Floats
    groups: Ints  # the groups that `min_group_coverage` applies to; all 0 if there are none
    sexes: Ints
    survey: Survey | None = None  # the same people with the measurements taken at issue, if those differ
    error_std_devs: Floats | None = None  # mm, by measurement; 0 for one that is taken at issue

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints | Mask | slice) -> "DesignSample":
        """Return the sample restricted to `rows`."""
        arrays = (self.bodies[rows], self.weights[rows], self.groups[rows], self.sexes[rows])
        return DesignSample(*arrays, None if self.survey is None else self.survey.take(rows), self.error_std_devs)

    def draw_bootstrap(self, row_count: int, rng: np.random.Generator) -> BootstrapSample:
        """Return a smoothed bootstrap sample of about `row_count` bodies, with the same mean and covariance.

        Smoothing stops a chart from overfitting individuals, and makes the search's cost independent of survey size.
        """
        shares = np.bincount(self.groups, self.weights) / self.weights.sum()
        # Oversample small groups to reduce the variance of their coverage.
        equal_shares = (shares > 0) / np.count_nonzero(shares)
        word_counts = np.ceil(row_count / WORD_BITS * (shares + equal_shares) / 2 - 1e-9).astype(int)
        draws = [self._resample_group(index, word_counts[index] * WORD_BITS, rng) for index in word_counts.nonzero()[0]]
        rows = np.concatenate(draws)
        means, cholesky = self._stratum_moments
        centres = means[self._strata[rows]]
        noise = rng.standard_normal((len(rows), len(cholesky))) @ cholesky.T
        bodies = centres + np.sqrt(1 - self._bandwidth**2) * (self.bodies[rows] - centres) + self._bandwidth * noise
        word_groups = np.repeat(np.arange(len(word_counts)), word_counts)
        return BootstrapSample(bodies, word_groups, shares, self.error_std_devs)

    def _resample_group(self, group_index: int, row_count: int, rng: np.random.Generator) -> Ints:
        """Return `row_count` row indices from `group_index` by weighted systematic resampling."""
        members = np.flatnonzero(self.groups == group_index)
        cumulative_weights = np.cumsum(self.weights[members])
        fractions = (np.arange(row_count) + rng.random()) / row_count
        return members[np.searchsorted(cumulative_weights, fractions * cumulative_weights[-1])]

    @cached_property
    def _strata(self) -> Ints:
        """The code of each person's combination of group and sex."""
        return self.groups * (self.sexes.max() + 1) + self.sexes

    @cached_property
    def _stratum_moments(self) -> tuple[Floats, Floats]:
        """Each stratum's mean, and the Cholesky factor of the pooled within-stratum covariance."""
        masses = np.maximum(np.bincount(self._strata, self.weights), np.finfo(float).tiny)
        means = np.array([np.bincount(self._strata, self.weights * column) / masses for column in self.bodies.T]).T
        residuals = self.bodies - means[self._strata]
        covariance = (residuals.T * self.weights) @ residuals / self.weights.sum()
        return means, np.linalg.cholesky(covariance + 1e-4 * np.eye(len(covariance)))

    @cached_property
    def _bandwidth(self) -> float:
        """The standard deviation of the smoothing noise, relative to that within a stratum."""
        scott_factor = float(compute_effective_size(self.weights) ** (-1 / (self.bodies.shape[1] + 4)))
        return min(0.9, _BANDWIDTH_FACTOR * scott_factor)


@dataclass(frozen=True)
class SizingProblem:
    """The objective and constraints of a chart design. Lengths are in mm."""

    measures: tuple[str, ...]
    fit: Fit | None
    loss: Objective
    resolution: float  # one tick: every value in the chart is a multiple of it
    plain: bool = False
    keys: tuple[str, ...] = ()
    steps: Mapping[str, float] = field(default_factory=dict)
    base: Mapping[str, float] = field(default_factory=dict)
    values: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # a key's only allowed values, ascending
    fully_stocked_keys: tuple[str, ...] = ()  # keys with a size at each of their `values`, if there are enough sizes
    single_run: bool = False  # one axis, on which every measurement rises
    issue_by: tuple[str, ...] = ()  # the measurements taken when a size is issued, if not `measures`
    min_group_coverage: float = 0
    seed: int = 0
    min_size_share: float = 0
    settings: object = None  # method-specific options

    @property
    def survey_measures(self) -> tuple[str, ...]:
        """The measurements that each surveyed person must have."""
        return tuple(dict.fromkeys([*self.measures, *self.issue_by]))

    @property
    def optimised_measures(self) -> tuple[str, ...]:
        """The measurements that the loss depends on. They come first, and the others are regressed on them."""
        return tuple(self.fit.tolerances) if self.fit and self.loss != "distance" else self.measures


@dataclass(frozen=True)
class GradeStructure:
    """The grid that a size set lies on.

    An axis whose key has exact values is uneven. `positions` maps its index to the position of each allowed level, as a
    multiple of its row of `steps`. Level 0 is at position 0.
    """

    keys: tuple[int, ...]  # the index of each axis's key measurement
    steps: Floats | None  # shape (axes, measurements); None if the levels are unevenly spaced
    cells: Ints  # grid coordinates, shape (sizes, axes)
    positions: Mapping[int, Mapping[int, float]] = field(default_factory=dict)

    def compute_offsets(self, axis: int, levels: Iterable[int], resolution: float) -> Floats:
        """Return what each of `levels` of `axis` adds to level 0, in mm, shape (levels, measurements)."""
        assert self.steps is not None
        positions = [self.positions[axis][level] if axis in self.positions else level for level in levels]
        return resolution * round_half_up(np.outer(positions, self.steps[axis] / resolution))


def round_half_up(ticks: Floats) -> Floats:
    """Return the nearest integers. Unlike with `np.rint`, values that are a tick apart stay apart."""
    return np.floor(ticks + (0.5 + _TIE_EPSILON))


@dataclass(frozen=True)
class SizeSet:
    """Unnamed sizes in mm, shape (sizes, measurements)."""

    sizes: Floats
    grading: GradeStructure | None = None
    diagnostics: object = None  # method-specific details for the report


class Designer(ABC):
    """A sizing method bound to one sample. Its size sets have the columns `problem.optimised_measures`."""

    def __init__(self, sample: DesignSample, problem: SizingProblem) -> None:
        self.sample = sample
        self.problem = problem

    @abstractmethod
    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return at most `size_count` sizes. `warm_starts` are good solutions for subsets of the same sample."""

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return at most `size_count` sizes. Subclasses derive them from `size_set`, to avoid a full search."""
        return self.design_sizes(size_count)
