"""Running a designer, pruning redundant and rare sizes, and adding the secondary measurements."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.body import Sex
from sloper.core.fit import FIT_CLASS_COSTS
from sloper.sizing.charting import NamedSizes, build_named_sizes, sort_sizes
from sloper.sizing.matching import SizeBounds
from sloper.sizing.methods import METHODS
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.pipeline import Pipeline
from sloper.sizing.problem import DesignSample, SizeSet, SizingProblem

_MAX_SUBSAMPLE_ROWS = 50_000
_RESTART_COUNT = 3


class MethodPipeline(Pipeline):
    """One method applied to one sample. Its size sets omit the secondary measurements."""

    def __init__(self, method: str, sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        self.designer = METHODS[method].designer(self.design_sample, problem)
        self._subsample = sample.take(slice(None, None, len(sample) // _MAX_SUBSAMPLE_ROWS + 1))

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return at most `size_count` sizes, none of them redundant or under `problem.min_size_share`."""
        size_set = self._drop_redundant_sizes(self.designer.design_sizes(size_count, warm_starts))
        size_set = self._drop_rare_sizes(size_set)
        kept_count = len(size_set.sizes)
        if not self.problem.min_size_share or kept_count == size_count:
            return sort_sizes(size_set)
        # A pruned large chart is seldom the best small one, so restart with slightly more sizes than remain.
        restarts = map(
            self.designer.design_sizes, range(kept_count + 1, min(size_count, kept_count + _RESTART_COUNT) + 1)
        )
        return sort_sizes(max([size_set, *map(self._drop_rare_sizes, restarts)], key=self._score_size_set))

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return `size_set` resized to at most `size_count` sizes, without a full search."""
        return self._drop_rare_sizes(self.designer.adapt_sizes(size_set, size_count))

    def build_bounds(self, size_set: SizeSet) -> SizeBounds:
        """Return the bounds that the tolerances put around the sizes."""
        sizes = self._add_secondary_measures(size_set).sizes
        return SizeBounds.from_tolerances(sizes, self.problem.measures, self.problem.fit)

    def name_sizes(self, size_set: SizeSet, shares: Floats, sex: Sex | None, naming: NamingRequest) -> NamedSizes:
        """Return the sizes with all their measurements, their names and their grade."""
        return build_named_sizes(self._add_secondary_measures(size_set), shares, self.problem, sex, naming)

    def _add_secondary_measures(self, size_set: SizeSet) -> SizeSet:
        """Add the measurements that have no tolerance, by regression at each size's centre, rounded on the grade."""
        primary_count = size_set.sizes.shape[1]
        if primary_count == len(self.problem.measures):
            return size_set
        resolution = self.problem.resolution
        bounds = SizeBounds.from_tolerances(size_set.sizes, self.problem.optimised_measures, self.problem.fit)
        means, slopes = self._regression
        predictions = means[primary_count:] + ((bounds.low + bounds.high) / 2 - means[:primary_count]) @ slopes
        if (grading := size_set.grading) is None or grading.steps is None:
            return replace(size_set, sizes=np.hstack([size_set.sizes, resolution * np.rint(predictions / resolution)]))
        steps = resolution * np.maximum(np.rint(grading.steps @ slopes / resolution), int(self.problem.single_run))
        secondary_grading = replace(grading, steps=steps)
        offsets = sum(secondary_grading.compute_offsets(*item, resolution) for item in enumerate(grading.cells.T))
        base = resolution * np.rint((predictions - offsets).mean(axis=0) / resolution)
        sizes = np.hstack([size_set.sizes, base + offsets])
        return replace(size_set, sizes=sizes, grading=replace(grading, steps=np.hstack([grading.steps, steps])))

    @cached_property
    def _regression(self) -> tuple[Floats, Floats]:
        """The mean of every measurement, and the least-squares slopes of the secondary ones on the optimised ones."""
        split_index = len(self.problem.optimised_measures)
        covariance = np.cov(self.sample.bodies.T, aweights=self.sample.weights)
        primary_rows = covariance[:split_index]
        slopes = np.linalg.lstsq(primary_rows[:, :split_index], primary_rows[:, split_index:])[0]
        return np.average(self.sample.bodies, axis=0, weights=self.sample.weights), slopes

    def _score_size_set(self, size_set: SizeSet) -> float:
        """Return the negated weighted total of `problem.loss`. Higher is better."""
        assignment = self.assign_sample(size_set, self._subsample)
        losses = {
            "cost": np.take(FIT_CLASS_COSTS, assignment.fit_class),
            "fit": ~assignment.fits,
            "distance": assignment.loss,
        }
        return -float(losses[self.problem.loss] @ self._subsample.weights)

    def _drop_redundant_sizes(self, size_set: SizeSet) -> SizeSet:
        """While everyone fits or some size is unused, remove one size, provided that the score does not fall."""
        while (size_count := len(size_set.sizes)) > 1:
            assignment = self.assign_sample(size_set, self._subsample)
            all_fit = self.problem.loss != "distance" and assignment.fits.all()
            if not all_fit and assignment.compute_shares(self._subsample.weights, size_count).all():
                break
            smaller_set = self.designer.adapt_sizes(size_set, size_count - 1)
            if self._score_size_set(smaller_set) < self._score_size_set(size_set):
                break
            size_set = smaller_set
        return size_set

    def _drop_rare_sizes(self, size_set: SizeSet) -> SizeSet:
        """Remove one size at a time, re-optimising the others, until each has `problem.min_size_share`."""
        while self.problem.min_size_share and (size_count := len(size_set.sizes)) > 1:
            assignment = self.assign_sample(size_set, self._subsample)
            shares = assignment.compute_shares(self._subsample.weights, size_count)
            if shares.min() >= self.problem.min_size_share:
                break
            size_set = self.designer.adapt_sizes(size_set, size_count - 1)
        return size_set
