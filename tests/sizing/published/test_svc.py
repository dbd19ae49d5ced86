import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from sloper.core.errors import OptionError
from sloper.sizing.published import labelling
from sloper.sizing.published.svc import SupportVectorClustering


def assert_complete_graph_labels(model, points):
    inside = model.radius_function(points) <= model.radius_
    assert np.array_equal(model.labels_ >= 0, inside)
    members = points[inside]
    first_indices, second_indices = np.triu_indices(len(members))
    for t in np.linspace(0, 1, model.segment_samples + 2)[1:-1]:
        is_inside = (
            model.radius_function((1 - t) * members[first_indices] + t * members[second_indices]) <= model.radius_
        )
        first_indices, second_indices = first_indices[is_inside], second_indices[is_inside]
    adjacency = np.zeros((len(members),) * 2, bool)
    adjacency[first_indices, second_indices] = True
    assert adjusted_rand_score(connected_components(adjacency, directed=False)[1], model.labels_[inside]) == 1


@parametrize_with_checks([SupportVectorClustering()])
def test_passes_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # otherwise the array API check is skipped
    check(estimator)


@pytest.mark.parametrize(("q", "bound", "is_weighted"), [(0.5, 1, False), (2, 0.05, False), (0.3, 0.06, True)])
def test_sphere_solves_dual_problem(q, bound, is_weighted):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(40, 2))
    weights = rng.uniform(0.3, 2, 40) if is_weighted else np.ones(40)
    kernel = rbf_kernel(points, gamma=q)
    bounds = bound * weights
    betas = minimize(
        lambda betas: (betas @ kernel @ betas, 2 * kernel @ betas),
        weights / weights.sum(),
        jac=True,
        method="SLSQP",
        bounds=[(0, upper_bound) for upper_bound in bounds],
        constraints={"type": "eq", "fun": lambda betas: betas.sum() - 1},
        options={"ftol": 1e-15, "maxiter": 1000},
    ).x
    radii = np.sqrt(1 - 2 * kernel @ betas + betas @ kernel @ betas)
    model = SupportVectorClustering(q=q, C=bound).fit(points, sample_weight=weights)
    assert model.betas_ == pytest.approx(betas, abs=1e-4)
    assert model.radius_function(points) == pytest.approx(radii, abs=1e-5)
    assert np.array_equal(model.bounded_support_, np.flatnonzero(betas > bounds - 1e-6))
    assert np.array_equal(model.support_vectors_, points[(betas > 1e-6) & (betas < bounds - 1e-6)])
    assert radii[model.support_] == pytest.approx(model.radius_, abs=1e-5)
    assert np.array_equal(points[model.labels_ == -1], model.bounded_support_vectors_)


SHAPES = {
    "rings": (*make_circles(160, noise=0.03, factor=0.4, random_state=0), 10),
    "moons": (*make_moons(160, noise=0.04, random_state=0), 12),
    "blobs": (*make_blobs(150, centers=[[0, 0], [8, 0], [0, 9]], random_state=0), 0.15),
    "one dimension": (*make_blobs(120, centers=[[0], [12], [25]], random_state=0), 0.1),
    "five dimensions": (*make_blobs(120, centers=9 * np.eye(5)[:3], random_state=0), 0.05),
}
SHAPES["duplicates"] = (SHAPES["blobs"][0].round(), *SHAPES["blobs"][1:])
SHAPES["collinear"] = (SHAPES["one dimension"][0] * [0.6, 0.8, 0], *SHAPES["one dimension"][1:])


@pytest.mark.parametrize("shape", SHAPES)
def test_clusters_match_ground_truth_and_complete_graph_rule(shape):
    points, true_labels, q = SHAPES[shape]
    assert adjusted_rand_score(true_labels, SupportVectorClustering(q=q).fit_predict(points)) > 0.9
    for q_factor, bound in ((1, 1), (1, 0.02), (8, 0.03)):
        assert_complete_graph_labels(SupportVectorClustering(q=q_factor * q, C=bound).fit(points), points)


@given(
    seed=st.integers(0, 9999),
    dimensions=st.integers(1, 4),
    q=st.sampled_from([0.01, 0.3, 2, 10, 1e4]),
    bound=st.sampled_from([0.021, 0.1, 1]),
    samples=st.sampled_from([1, 2, 15]),
    neighbours=st.sampled_from([0, 1, 12]),
)
def test_labels_are_exact_for_any_neighbour_count(seed, dimensions, q, bound, samples, neighbours):
    points = np.random.default_rng(seed).standard_t(4, (50, dimensions)).round(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labelling, "_NEIGHBOUR_COUNT", neighbours)
        patch.setattr(labelling, "_BLOCK_SIZE", 17)
        patch.setattr(labelling, "_INITIAL_BATCH_SIZE", 3)
        model = SupportVectorClustering(q=q, C=bound, segment_samples=samples).fit(points)
    assert_complete_graph_labels(model, points)
    assert model.betas_.sum() == pytest.approx(1)
    assert np.sum(model.labels_ == -1) <= 1 / bound
    assert (np.diff(np.bincount(model.labels_ + 1)[1:]) <= 0).all()
    assert np.array_equal(model.predict(points), model.labels_)


def test_predict_returns_cluster_or_outside_label():
    points, true_labels, q = SHAPES["blobs"]
    model = SupportVectorClustering(q=q).fit(points)
    assert model.predict([[8, 0], [50, 50]]).tolist() == [np.median(model.labels_[true_labels == 1]), -1]


def test_labels_are_translation_invariant():
    points, _, q = SHAPES["moons"]
    model = SupportVectorClustering(q=q, C=0.03)
    assert adjusted_rand_score(model.fit_predict(points), model.fit_predict(points + 1e6)) == 1


def test_identical_points_form_one_cluster():
    assert SupportVectorClustering().fit_predict(np.ones((4, 3))).tolist() == [0] * 4


@pytest.mark.parametrize(
    ("options", "expected_fields"),
    [
        ({"C": 0.05}, {"option": "C", "sample_size": 20}),
        ({"C": 0.01}, {"option": "C", "value": 0.01}),
        ({"q": 0}, {"option": "q"}),
        ({"q": float("nan")}, {"option": "q"}),
        ({"segment_samples": 1.5}, {"option": "segment_samples", "value": 1.5}),
    ],
)
def test_invalid_parameters_raise_option_error(options, expected_fields):
    with pytest.raises(OptionError) as caught:
        SupportVectorClustering(**options).fit(np.arange(20.0)[:, None])
    assert caught.value.code == "out_of_range"
    assert {name: caught.value.message.fields[name] for name in expected_fields} == expected_fields
