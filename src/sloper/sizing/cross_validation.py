"""K-fold cross-validation of a sizing method, and the search for a number of sizes that meets a coverage target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.assignment import Assignment
from sloper.core.errors import DesignError, quote
from sloper.core.messages import Option, Text
from sloper.core.metrics import FitMetrics
from sloper.sizing.pipeline import Pipeline
from sloper.sizing.problem import DesignSample, SizeSet, SizingProblem
from sloper.sizing.statistics import evaluate_assignment

FOLD_COUNT = 4
MAX_TEST_ROWS = 50_000  # gives a confidence interval of about a third of a percentage point
_INITIAL_SIZE_COUNT = 12
_MAX_GROWTH_FACTOR = 3
_MAX_RETRIES = 3
_COVERAGE_MARGIN = 0.005


class Folds:
    """Interleaved train/test splits of `sample`, which is sorted by body size. A large survey has a single split."""

    def __init__(self, sample: DesignSample) -> None:
        row_count = len(sample)
        if row_count >= FOLD_COUNT * MAX_TEST_ROWS:
            test_splits = [np.arange(0, row_count, row_count // MAX_TEST_ROWS)]
        else:
            test_splits = [np.arange(index, row_count, FOLD_COUNT) for index in range(FOLD_COUNT)]
        self.train_samples = [sample.take(np.delete(np.arange(row_count), rows)) for rows in test_splits]
        self.test_samples = [sample.take(rows) for rows in test_splits]
        self.test_rows: Ints = np.concatenate(test_splits)
        self.test_sample = sample.take(self.test_rows)

    def __len__(self) -> int:
        return len(self.train_samples)


@dataclass(frozen=True)
class CrossValidationResult:
    """The result of running `validator` with at most `size_count` sizes."""

    validator: "CrossValidator"
    size_count: int
    size_sets: Sequence[SizeSet]  # one per fold
    assignment: Assignment  # out-of-fold, of `Folds.test_sample`
    metrics: FitMetrics

    @property
    def coverage(self) -> float:
        """The held-out coverage, or 0 if there are no tolerances."""
        return self.metrics.fitted.value if self.metrics.fitted else 0

    @cached_property
    def worst_group(self) -> tuple[float, int]:
        """The lowest held-out coverage of any group, and that group's index."""
        sample = self.validator.folds.test_sample
        return min(
            (float(np.average(self.assignment.fits, weights=sample.weights * (sample.groups == index))), index)
            for index in np.unique(sample.groups).tolist()
        )

    @property
    def max_size_count(self) -> int:
        """The largest number of sizes in any fold."""
        return max(len(size_set.sizes) for size_set in self.size_sets)


@dataclass(frozen=True)
class CrossValidator:
    """Cross-validates the whole design pipeline. Folds share no state. `on_fold` is called after each design."""

    create_pipeline: Callable[[DesignSample, SizingProblem], Pipeline]
    folds: Folds
    problem: SizingProblem
    on_fold: Callable[[], None]

    @cached_property
    def _pipelines(self) -> list[Pipeline]:
        """One design pipeline for each fold's training sample."""
        return [self.create_pipeline(sample, self.problem) for sample in self.folds.train_samples]

    @property
    def has_ranges(self) -> bool:
        """Whether any tolerance or explicit range applies."""
        return self._pipelines[0].has_ranges

    def compute_max_coverage(self) -> float:
        """Return an estimate of the coverage that no number of sizes exceeds."""
        return self._pipelines[0].compute_max_coverage()

    def run_folds(self, size_count: int, warm_start: CrossValidationResult | None = None) -> CrossValidationResult:
        """Design at most `size_count` sizes in each fold, also starting from that fold's size set in `warm_start`."""
        size_sets = []
        for index, pipeline in enumerate(self._pipelines):
            size_sets.append(pipeline.design_sizes(size_count, [warm_start.size_sets[index]] if warm_start else ()))
            self.on_fold()
        return self.evaluate_folds(size_count, size_sets)

    def adapt_sizes(self, result: CrossValidationResult, size_count: int) -> CrossValidationResult:
        """Resize each fold's size set in `result` to `size_count` sizes, and evaluate the result."""
        folds = zip(self._pipelines, result.size_sets, strict=True)
        size_sets = [pipeline.adapt_sizes(size_set, size_count) for pipeline, size_set in folds]
        return self.evaluate_folds(size_count, size_sets)

    def evaluate_folds(self, size_count: int, size_sets: Sequence[SizeSet]) -> CrossValidationResult:
        """Assign each fold's held-out people to that fold's item of `size_sets`, and return the pooled metrics."""
        assignments = map(Pipeline.assign_sample, self._pipelines, size_sets, self.folds.test_samples)
        assignment = Assignment.concatenate(list(assignments))
        metrics = evaluate_assignment(assignment, self.folds.test_sample.weights, self.has_ranges)
        return CrossValidationResult(self, size_count, size_sets, assignment, metrics)


class SizeCountSearch:
    """Cross-validates numbers of sizes against the coverage targets, and raises `DesignError` if one is infeasible."""

    def __init__(self, validator: CrossValidator, group_names: Sequence[str]) -> None:
        self._validator = validator
        self._group_target = validator.problem.min_group_coverage
        self._group_names = group_names

    def validate_size_count(self, size_count: int) -> CrossValidationResult:
        """Return the candidate with `size_count` sizes, which must meet the coverage target of every group."""
        candidate = self._evaluate_count(size_count)
        if candidate.worst_group[0] < self._group_target:
            text = self._describe_worst_group(candidate, size_count)
            hint = Text("Raise {@sizes}, lower {@least_group_share}, or set {@accommodate} to find the size count.")
            raise DesignError(text + ".", code="group_coverage_not_met", hint=hint, option="least_group_share")
        return candidate

    def find_min_size_count(self, target: float, max_count: int) -> CrossValidationResult:
        """Return a candidate that meets the overall `target` and the group target, where one size fewer does not."""
        if target > (max_coverage := self._validator.compute_max_coverage()):
            text = Text("{@accommodate} is {:.1%}, but with {@issue_by} even a garment cut for each ", target)
            text += f"person's estimate would fit only about {max_coverage:.0%} well."
            hint = Text("Lower {@accommodate}, set {@sizes}, or take more measurements at issue.")
            raise DesignError(text, code="coverage_not_met", hint=hint, option="accommodate", value=target)
        failing_count = 0  # the largest count known to fail
        best_result = None  # the smallest candidate known to pass
        size_count = min(_INITIAL_SIZE_COUNT, max_count)
        while True:
            candidate = self._evaluate_count(size_count)
            group_progress = _compute_progress(candidate.worst_group[0], self._group_target)
            progress = min(_compute_progress(candidate.coverage, target), group_progress)
            if progress >= 1:
                best_result = candidate
            # In the second case `min_size_share` limits the chart, so allowing more sizes cannot help.
            elif size_count >= max_count or candidate.max_size_count <= failing_count < size_count - 1:
                raise self._make_infeasible_error(candidate, target)
            else:
                failing_count = size_count
            if best_result and best_result.size_count == failing_count + 1:
                return best_result
            # The uncovered share decays slightly slower than exponentially with the number of sizes.
            estimate = ceil(size_count * min(_MAX_GROWTH_FACTOR, max(progress, 1e-3) ** -1.3))
            size_count = min(max(estimate, failing_count + 1), best_result.size_count - 1 if best_result else max_count)

    def cap_size_count(self, candidate: CrossValidationResult, size_count: int, target: float) -> CrossValidationResult:
        """Validate again if any fold kept more than the chart's `size_count`, which would overstate its coverage."""
        if candidate.max_size_count <= size_count:
            return candidate
        candidate = self.validate_size_count(size_count)
        if candidate.coverage < target:
            raise self._make_infeasible_error(candidate, target)
        return candidate

    def _evaluate_count(self, size_count: int) -> CrossValidationResult:
        """Cross-validate, raising the group target in training while held-out coverage narrowly misses it."""
        best_result = self._validator.run_folds(size_count)
        train_target = self._group_target
        for _ in range(_MAX_RETRIES):
            shortfall = self._group_target - best_result.worst_group[0]
            if not 0 < shortfall <= 10 * _COVERAGE_MARGIN:
                break
            train_target += shortfall + _COVERAGE_MARGIN
            validator = replace(
                self._validator, problem=replace(self._validator.problem, min_group_coverage=train_target)
            )
            best_result = max(best_result, validator.run_folds(size_count), key=lambda result: result.worst_group[0])
        return best_result

    def _describe_worst_group(self, candidate: CrossValidationResult, size_count: int) -> Text:
        """Return an error clause that compares the least covered group's held-out coverage with its target."""
        coverage, group_index = candidate.worst_group
        prefix = f"With {size_count} sizes, held-out coverage of the group {quote(self._group_names[group_index])}"
        return Text("{} is {:.1%}, below {@least_group_share} {:.1%}", prefix, coverage, self._group_target)

    def _make_infeasible_error(self, candidate: CrossValidationResult, target: float) -> DesignError:
        """Return the error for a `candidate` that misses the coverage `target` or a group's, at the size limit."""
        size_count = candidate.max_size_count
        if candidate.coverage >= target:
            text = self._describe_worst_group(candidate, size_count)
        else:
            text = Text("With {} sizes, held-out coverage is {:.1%}, ", size_count, candidate.coverage)
            text += Text("below {@accommodate} {:.1%}", target)
        cause = Text("{@least_share} allows") if self._validator.problem.min_size_share else "this survey supports"
        option = Option("least_group_share" if candidate.coverage >= target else "accommodate")
        hint = Text("Lower {}, or widen the tolerances with {@fit}.", option)
        return DesignError(Text("{}, and {} no more sizes.", text, cause), code="coverage_not_met", hint=hint)


def _compute_progress(coverage: float, target: float) -> float:
    """Return log(1 - coverage) / log(1 - target), which is at least 1 exactly when `target` is met."""
    if coverage >= target:
        return max(1, log(max(1 - coverage, 1e-4)) / log(1 - target)) if target else np.inf
    return log(1 - coverage) / log(1 - target)
