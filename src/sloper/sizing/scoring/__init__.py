"""Objective functions over a bootstrap sample, fast enough to evaluate a million charts."""

from dataclasses import replace

import numpy as np

from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.scoring.base import Scorer
from sloper.sizing.scoring.distance import DistanceScorer
from sloper.sizing.scoring.expected_fit import ExpectedFitScorer
from sloper.sizing.scoring.fit import FitScorer

__all__ = ["Scorer", "build_scorers"]


def build_scorers(sample: DesignSample, problem: SizingProblem) -> list[Scorer]:
    """Return scorers for screening, local search and final refinement, on ever larger bootstrap samples.

    Bitsets are cheap, so `FitScorer` has larger samples than the others.
    """
    measure_count = len(problem.optimised_measures)
    error_std_devs = None if sample.error_std_devs is None else sample.error_std_devs[:measure_count]
    sample = replace(sample, bodies=sample.bodies[:, :measure_count], error_std_devs=error_std_devs)
    rng = np.random.default_rng(problem.seed)
    if problem.loss == "distance":
        return [DistanceScorer(sample.draw_bootstrap(row_count, rng), problem) for row_count in (512, 1536, 8192)]
    if error_std_devs is not None and error_std_devs.any():
        return [ExpectedFitScorer(sample.draw_bootstrap(row_count, rng), problem) for row_count in (384, 1024, 4096)]
    return [FitScorer(sample.draw_bootstrap(row_count, rng), problem) for row_count in (2048, 8192, 49152)]
