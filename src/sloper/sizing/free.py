"""The free method: sizes with no grade constraint, which show how much coverage a grade costs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sloper.core.arrays import Ints
from sloper.sizing.graded.search import GradedDesigner
from sloper.sizing.problem import Designer, DesignSample, SizeSet, SizingProblem
from sloper.sizing.scoring import Scorer, build_scorers

_RESTART_COUNT = 3
_CANDIDATE_COUNT = 256
_MAX_SWEEPS = 40


class FreeDesigner(Designer):
    """Positions each size independently, by greedy selection and coordinate descent."""

    def __init__(self, sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        self._screening_scorer, self._search_scorer, self._final_scorer = build_scorers(sample, problem)

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return the best chart of at most `size_count` sizes, by coordinate descent from several initial charts.

        One is evenly graded, or from `warm_starts`, so the training score is never below a graded chart's.
        """
        graded_sets = warm_starts or [
            GradedDesigner(self.sample, replace(self.problem, plain=False)).design_sizes(size_count)
        ]
        rng = np.random.default_rng(self.problem.seed)
        empty = SizeSet(np.empty((0, len(self.problem.optimised_measures))))
        cold_sizes = [
            _refine_sizes(self._resize_chart(empty, size_count, rng), self._search_scorer)
            for _ in range(_RESTART_COUNT)
        ]
        warm_sizes = [self._resize_chart(size_set, size_count, rng) for size_set in graded_sets]
        starts = [max(candidates, key=self._final_scorer.score_sizes) for candidates in (cold_sizes, warm_sizes)]
        finalists = (_refine_sizes(start, self._final_scorer) for start in starts)
        best_sizes = max(finalists, key=self._final_scorer.score_sizes)
        return SizeSet(np.unique(best_sizes, axis=0) * self.problem.resolution)

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return `size_set` resized greedily to `size_count` sizes and refined."""
        start = self._resize_chart(size_set, size_count, np.random.default_rng(self.problem.seed))
        return SizeSet(np.unique(_refine_sizes(start, self._search_scorer), axis=0) * self.problem.resolution)

    def _resize_chart(self, size_set: SizeSet, size_count: int, rng: np.random.Generator) -> Ints:
        """Return `size_count` sizes in ticks, by greedily removing sizes or adding randomly sampled bodies.

        The result has shape (sizes, measurements). A tick is one multiple of the chart's resolution.
        """
        scorer = self._screening_scorer
        sizes = np.rint(size_set.sizes / self.problem.resolution).astype(int)
        while len(sizes) > size_count:
            scores = scorer.score_charts(scorer.leave_one_out(scorer.encode_sizes(sizes)))
            sizes = np.delete(sizes, scores.argmax(), axis=0)
        candidates = np.rint(rng.choice(scorer.bodies, _CANDIDATE_COUNT)).astype(int)
        encodings = scorer.encode_sizes(candidates)
        chart_encoding = scorer.combine_sizes.reduce([scorer.chart_identity, *scorer.encode_sizes(sizes)])
        while len(sizes) < size_count:
            extended_charts = scorer.combine_sizes(encodings, chart_encoding)
            best_index = scorer.score_charts(extended_charts).argmax()
            sizes = np.vstack([sizes, candidates[best_index]])
            chart_encoding = extended_charts[best_index]
        return sizes


def _refine_sizes(sizes: Ints, scorer: Scorer) -> Ints:
    """Return a local optimum by coordinate descent: each move changes one measurement of one size.

    `sizes` and the result have shape (sizes, measurements), in multiples of the chart's resolution.
    """
    identity = np.eye(sizes.shape[1], dtype=int)
    moves = np.vstack([0 * identity[0], *(stride * identity for stride in (1, -1, 3, -3))])
    sizes = sizes.copy()
    encodings = scorer.encode_sizes(sizes)
    for _ in range(_MAX_SWEEPS):
        previous_sizes = sizes.copy()
        for index in range(len(sizes)):
            encodings[index] = scorer.chart_identity
            candidates = scorer.encode_sizes(sizes[index] + moves)
            charts = scorer.combine_sizes(candidates, scorer.combine_sizes.reduce(encodings))
            best_index = scorer.score_charts(charts).argmax()
            sizes[index] += moves[best_index]
            encodings[index] = candidates[best_index]
        if (sizes == previous_sizes).all():
            break
    return sizes
