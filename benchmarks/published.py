"""Time support vector clustering against all-pairs labelling, and the published method's full search."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import rbf_kernel

import sloper
from benchmarks.harness import Baseline, Cost, Result, measure_seconds
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.published.designers import SvcGaDesigner
from sloper.sizing.published.svc import SupportVectorClustering

MEASURES = ("sleeve_length", "neck_girth", "chest_girth", "across_back", "back_length")
CLUSTERING_PERSON_COUNT = 1500
MAX_SEARCH_SECONDS = {1000: 5, 4082: 8, 1_000_000: 15}  # by number of people
PAIR_BATCH_SIZE = 4096


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    yield _measure_clustering(CLUSTERING_PERSON_COUNT)
    problem = SizingProblem(MEASURES, fit=None, loss="distance", resolution=1)
    for row_count, max_seconds in MAX_SEARCH_SECONDS.items():
        sample = DesignSample(
            _sample_bodies(row_count), np.ones(row_count), np.zeros(row_count, int), np.zeros(row_count, int)
        )
        cost = Cost(measure_seconds(partial(_run_search, sample, problem)))
        yield Result("one `svc-ga` search, 20 sizes", f"{row_count:,} people", cost, max_seconds=max_seconds)


def _sample_bodies(person_count: int) -> np.ndarray:
    return sloper.sample_people(people=person_count, sex="male", measures=MEASURES).matrix(MEASURES)


def _run_search(sample: DesignSample, problem: SizingProblem) -> None:
    SvcGaDesigner(sample, problem).design_sizes(20)


def _measure_clustering(person_count: int) -> Result:
    """Time both labellings and check that they agree. Only Sloper's time includes fitting the sphere."""
    keys = _sample_bodies(person_count)[:, :2]
    points = (keys - keys.min(axis=0)) / np.ptp(keys, axis=0)
    model = SupportVectorClustering(q=163, C=0.7)
    seconds = measure_seconds(lambda: model.fit(points))
    expected_labels: list[int] = []
    baseline_seconds = measure_seconds(lambda: expected_labels.extend(_label_all_pairs(points, model)), repeats=1)
    label_pairs = set(zip(expected_labels, model.labels_, strict=True))
    if not len(label_pairs) == len(set(expected_labels)) == len(set(model.labels_)):
        raise AssertionError("model.labels_ is not the partition that all-pairs labelling gives")
    baseline = Baseline("vectorised all-pairs", Cost(baseline_seconds))
    operation = "`SupportVectorClustering(q=163, C=0.7)`"
    return Result(operation, f"{person_count:,} people", Cost(seconds), baseline, min_speedup=20)


def _label_all_pairs(points: np.ndarray, model: SupportVectorClustering) -> np.ndarray:
    """Return cluster labels from every pair's segment. A pair is dropped at its first sample outside the sphere."""
    is_support = model.betas_ > 0
    support_vectors = points[is_support]
    betas = model.betas_[is_support]
    threshold = (1 + betas @ rbf_kernel(support_vectors, gamma=model.q) @ betas - model.radius_**2) / 2
    all_pairs = np.column_stack(np.triu_indices(len(points), 1))
    adjacency = np.zeros((len(points),) * 2, bool)
    for pairs in np.array_split(all_pairs, len(all_pairs) // PAIR_BATCH_SIZE):
        for t in np.arange(1, model.segment_samples + 1) / (model.segment_samples + 1):
            if len(pairs):
                samples = (1 - t) * points[pairs[:, 0]] + t * points[pairs[:, 1]]
                pairs = pairs[rbf_kernel(samples, support_vectors, gamma=model.q) @ betas >= threshold]
        adjacency[tuple(pairs.T)] = True
    return connected_components(adjacency, directed=False)[1]
