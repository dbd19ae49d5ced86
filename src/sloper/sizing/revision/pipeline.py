"""The design pipeline of a revision, and the chart that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.records import FrozenDict
from sloper.sizing.charting import NamedSizes
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.matching import SizeBounds
from sloper.sizing.naming.labels import continue_labels
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.pipeline import Pipeline
from sloper.sizing.problem import DesignSample, SizeSet, SizingProblem
from sloper.sizing.revision.candidates import CandidateSizes
from sloper.sizing.revision.grades import trim_grade
from sloper.sizing.revision.selection import SizeSelector, compute_losses


@dataclass(frozen=True, kw_only=True)
class CandidateSubset(SizeSet):
    """The candidates at `indices`, in chart order."""

    indices: Ints


class RevisionPipeline(Pipeline):
    """Selects sizes from `candidates` for one sample."""

    def __init__(self, candidates: CandidateSizes, sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        self._candidates = candidates
        pool = candidates.chart.model_copy(update={"sizes": candidates.sizes})
        criteria = FitCriteria([pool], problem.measures, problem.fit)
        columns = [criteria.measures.index(name) for name in problem.measures]
        self._bounds = criteria.build_own_bounds(pool).select_measures(columns)
        self._bodies = pool.to_matrix()
        self._ranks = _rank_candidates(candidates, self._bodies)
        self._selector = SizeSelector(
            candidates, compute_losses(self.design_sample, self._bounds, problem), len(sample)
        )

    @property
    def has_ranges(self) -> bool:
        """Whether any tolerance or explicit range applies."""
        return len(self._bounds.bounded_columns) > 0

    def compute_max_coverage(self) -> float:
        """Return the bound for the tolerances, or 1 if the chart has explicit ranges, which may be wider."""
        return 1 if self._candidates.chart.sizes[0].ranges else super().compute_max_coverage()

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return the chart in service with at most `size_count` sizes, by adding, dropping or swapping some."""
        return self._build_subset(self._selector.select_sizes(size_count, refine=True))

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return `design_sizes` by greedy search alone, which leaves the chart as it is if it has `size_count`."""
        return self._build_subset(self._selector.select_sizes(size_count, refine=False))

    def build_bounds(self, size_set: SizeSet) -> SizeBounds:
        """Return the bounds of a result of `design_sizes`."""
        assert isinstance(size_set, CandidateSubset)
        bounds = self._bounds
        arrays = ("sizes", "low", "high", "low_limit", "high_limit")
        return replace(bounds, **{name: getattr(bounds, name)[size_set.indices] for name in arrays})

    def name_sizes(self, size_set: SizeSet, shares: Floats, sex: Sex | None, naming: NamingRequest) -> NamedSizes:
        """Return the kept sizes under their own names, and the added ones under new names."""
        assert isinstance(size_set, CandidateSubset)
        chart = self._candidates.chart
        sizes = [self._candidates.sizes[index] for index in size_set.indices.tolist()]
        grade = None
        if chart.grade and self._candidates.grade:
            grade, sizes = trim_grade(self._candidates.grade, chart.grade, sizes)
        keys = tuple(axis.key for axis in grade.axes) if grade else chart.keys
        updates: list[dict[str, Any]] = [{"share": share} for share in shares.tolist()]
        size_naming = chart.naming
        if len(positions := np.flatnonzero(size_set.indices >= len(chart))):
            bodies = self._bodies[size_set.indices[positions]]
            names, size_naming = naming.name_added_sizes(_add_key_to_naming(chart, keys), bodies)
            for position, name, labels in zip(positions, names, continue_labels(chart, bodies), strict=True):
                updates[position] |= {"name": name, "labels": FrozenDict(labels)}
        named_sizes = tuple(size.model_copy(update=update) for size, update in zip(sizes, updates, strict=True))
        return NamedSizes(named_sizes, grade, keys, size_naming)

    def _build_subset(self, indices: Ints) -> CandidateSubset:
        """Return the candidates at `indices`, in chart order."""
        indices = indices[np.argsort(self._ranks[indices])]
        return CandidateSubset(self._bounds.sizes[indices], indices=indices)


def _add_key_to_naming(chart: SizeChart, keys: tuple[str, ...]) -> SizeChart:
    """Return `chart` with a naming that also states the value of any of `keys` that is new."""
    if not (naming := chart.naming):
        return chart
    known_names = {*chart.keys, *naming.coded_measures, *naming.appended_measures}
    appended_names = (*naming.appended_measures, *(key for key in keys if key not in known_names))
    return chart.model_copy(update={"naming": naming.model_copy(update={"appended_measures": appended_names})})


def _rank_candidates(candidates: CandidateSizes, bodies: Floats) -> Ints:
    """Return each candidate's rank in the order that the chart's own sizes follow, or else with added sizes last."""
    size_count = len(candidates.chart)
    columns = np.array([size.steps for size in candidates.sizes]) if candidates.chart.grade else bodies
    # A table is sorted first by the measurement that falls least often from one row to the next.
    priorities = np.argsort((np.diff(columns[:size_count], axis=0) < 0).sum(axis=0), kind="stable")
    ranks = np.argsort(np.lexsort(columns.T[priorities[::-1]]))
    return ranks if (np.diff(ranks[:size_count]) > 0).all() else np.arange(len(ranks))
