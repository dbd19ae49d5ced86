"""A memetic search: sample lattices, refine the best, mutate those, and finish on the largest bootstrap sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sloper.sizing.graded.constraints import LatticeConstraints
from sloper.sizing.graded.initialization import LatticeSampler
from sloper.sizing.graded.keys import compute_skews, list_key_candidates, normalise_keys
from sloper.sizing.graded.lattice import Lattice, ScoredLattice
from sloper.sizing.graded.local_search import LocalSearch
from sloper.sizing.problem import Designer, DesignSample, SizeSet, SizingProblem
from sloper.sizing.scoring import build_scorers
from sloper.sizing.scoring.fit import FitScorer

_SKEW_PENALTY = 0.001  # relative to the score; among equal charts, prefers steps that follow the regression slopes
_FULL_BUDGET_SIZE_COUNT = 24  # with more sizes, each evaluation costs more and gains less
_SCREENING_SHARE = 0.3  # of a plain grid's samples, to rank the key candidates by
_SHORTLIST_LENGTH = 3  # key candidates
_GROUP_SHORTLIST_LENGTH = 5  # with `min_group_coverage`, whose penalty makes the ranking noisy
_MAX_SCORE_DEFICIT = 0.025  # mutation gains less, so a population this far behind the best is dropped
_MIN_PEOPLE_SERVED = 0.5  # by a size on an uneven axis, as its gain in score times the number surveyed


@dataclass(frozen=True)
class _Budget:
    """The number of lattices at each stage of the search. `starts` is how many of the `samples` are refined."""

    samples: int
    starts: int
    generations: int
    parents: int
    children: int
    finalists: int


_BUDGETS = {
    ("bitset", False): _Budget(samples=420, starts=18, generations=2, parents=4, children=30, finalists=6),
    ("bitset", True): _Budget(samples=210, starts=12, generations=2, parents=4, children=20, finalists=4),
    ("float", False): _Budget(samples=240, starts=10, generations=2, parents=2, children=16, finalists=2),
    ("float", True): _Budget(samples=120, starts=6, generations=1, parents=3, children=16, finalists=2),
}  # keyed by (encoding, plain); a plain grid has a much smaller search space


class GradedDesigner(Designer):
    """Designs a chart whose sizes are connected cells of a lattice."""

    def __init__(self, sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(sample, problem)
        self._constraints = LatticeConstraints(problem)
        self._screening_scorer, search_scorer, final_scorer = build_scorers(sample, problem)
        self._refine_candidate = LocalSearch(search_scorer, self._constraints).refine_lattice
        self._final_search = LocalSearch(final_scorer, self._constraints)
        self._budget = _BUDGETS["bitset" if isinstance(final_scorer, FitScorer) else "float", self._constraints.plain]

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return the best lattice found. `warm_starts` compete in the final refinement."""
        rng = np.random.default_rng(self.problem.seed)
        allows_gaps = self.problem.loss == "cost"
        sampler = LatticeSampler(self._screening_scorer, self._constraints, size_count, rng, allows_gaps)
        scale = min(1, _FULL_BUDGET_SIZE_COUNT / size_count)
        populations = self._sample_populations(sampler, scale)
        # The penalty for a group's shortfall makes early scores unreliable, so then every population has a full budget.
        is_budget_shared = not self.problem.min_group_coverage
        share = scale / len(populations) if is_budget_shared else scale
        pools = [self._refine_best(samples, self._budget.starts * share, size_count) for samples in populations]
        if is_budget_shared:
            min_score = max(map(_get_best_score, pools)) - _MAX_SCORE_DEFICIT
            pools = [pool for pool in pools if _get_best_score(pool) >= min_score]
            share = scale / len(pools)
        finalists = [lattice for pool in pools for lattice in self._evolve_pool(sampler, pool, scale, share)]
        finalists += map(self._build_lattice, warm_starts)
        pool = [self._final_search.refine_lattice(lattice, size_count) for lattice in finalists]
        return self._build_size_set(normalise_keys(self._select_winner(pool), self._constraints), size_count)

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return `size_set` resized to at most `size_count` sizes and refined by local search."""
        _, lattice = self._refine_candidate(self._build_lattice(size_set), size_count)
        return self._build_size_set(lattice, size_count)

    def _build_lattice(self, size_set: SizeSet) -> Lattice:
        """Return the lattice of a `size_set` that satisfies the constraints."""
        return Lattice.from_size_set(size_set, self.problem.resolution, self._constraints.values)

    def _build_size_set(self, lattice: Lattice, size_count: int) -> SizeSet:
        """Return `lattice` in mm. Uneven axes cannot contract onto the people, so their unused sizes are dropped."""
        if lattice.values:
            lattice = self._final_search.drop_unused_cells(lattice, size_count, _MIN_PEOPLE_SERVED / len(self.sample))
        return lattice.to_size_set(self.problem.resolution)

    def _sample_populations(self, sampler: LatticeSampler, scale: float) -> list[list[ScoredLattice]]:
        """Return populations of random lattices that evolve separately, within the budget reduced by `scale`."""
        key_candidates = list_key_candidates(self._screening_scorer, self._constraints)
        sample_count = max(2, int(self._budget.samples / len(key_candidates) * scale**2))
        if not self._constraints.plain:
            return [[sample for keys in key_candidates for sample in sampler.sample_lattices(keys, sample_count)]]
        # Most keys make a poor plain grid, so the budget goes to a shortlist. Each of those is a population, because
        # a score before refinement understates a grid with few keys and many free steps.
        screening_count = max(2, int(_SCREENING_SHARE * sample_count))
        populations = [sampler.sample_lattices(keys, screening_count) for keys in key_candidates]
        length = _GROUP_SHORTLIST_LENGTH if self.problem.min_group_coverage else _SHORTLIST_LENGTH
        shortlist = sorted(populations, key=_get_best_score, reverse=True)[:length]
        extra_count = max(1, (sample_count - screening_count) * len(populations) // len(shortlist))
        return [samples + sampler.sample_lattices(samples[0][1].keys, extra_count) for samples in shortlist]

    def _evolve_pool(
        self, sampler: LatticeSampler, pool: list[ScoredLattice], scale: float, share: float
    ) -> list[Lattice]:
        """Add refined mutations of its best lattices to `pool`, and return the finalists.

        `scale` reduces the budget's number of children, and `share` its numbers of parents and finalists.
        """
        child_count = max(2, int(self._budget.children * scale**2))
        for _ in range(self._budget.generations):
            for parent in self._select_best(pool, self._budget.parents * share):
                children = sampler.mutate_lattice(parent, child_count)
                pool += self._refine_best(children, child_count / 10, sampler.size_count)
        return self._select_best(pool, self._budget.finalists * share)

    def _refine_best(self, samples: list[ScoredLattice], lattice_count: float, size_count: int) -> list[ScoredLattice]:
        """Return the best `lattice_count` of `samples`, each refined with `size_count` sizes."""
        return [self._refine_candidate(lattice, size_count) for lattice in self._select_best(samples, lattice_count)]

    def _select_winner(self, pool: list[ScoredLattice]) -> Lattice:
        """Return the best lattice in `pool`, which has the final scorer's scores.

        The cheapest plain grids on different keys often cost the same to within sampling error, yet differ by several
        points of coverage. Of those, one is preferred if it gains more in coverage than it adds in cost.
        """
        scorer = self._final_search.scorer
        if not (self._constraints.plain and self.problem.loss == "cost" and isinstance(scorer, FitScorer)):
            return self._select_best(pool, 1)[0]
        scores = {id(lattice): score for score, lattice in pool}
        all_keys = dict.fromkeys(lattice.keys for _, lattice in pool)
        winners = (self._select_best([entry for entry in pool if entry[1].keys == keys], 1)[0] for keys in all_keys)
        return max(winners, key=lambda lattice: scores[id(lattice)] + scorer.compute_coverage(lattice.sizes))

    def _select_best(self, pool: list[ScoredLattice], lattice_count: float) -> list[Lattice]:
        """Return the best `lattice_count` distinct lattices, and at least one, by score less the skew penalty.

        Skew is the deviation of a lattice's grade steps from the sample's regression slopes.
        """
        lattice_count = max(1, round(lattice_count))
        scores, lattices = zip(*sorted(pool, key=lambda entry: -entry[0])[: 4 * lattice_count + 8], strict=True)
        skews = list(compute_skews(lattices, self._screening_scorer, self._constraints.plain))
        lattices_by_sizes: dict[frozenset[bytes], Lattice] = {}
        for index in np.argsort(_SKEW_PENALTY * np.abs(scores) * skews - scores, kind="stable"):
            lattices_by_sizes.setdefault(frozenset(size.tobytes() for size in lattices[index].sizes), lattices[index])
        return list(lattices_by_sizes.values())[:lattice_count]


def _get_best_score(pool: list[ScoredLattice]) -> float:
    """Return the highest score in `pool`."""
    return max(score for score, _ in pool)
