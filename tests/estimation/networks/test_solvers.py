import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import Ridge

from sloper.estimation.networks import solvers
from sloper.estimation.networks.activations import apply_centred_sigmoid, compute_rbf_activations
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.networks.solvers import RidgeSolver


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(30, 3))
    outputs = apply_centred_sigmoid(inputs @ rng.normal(size=(3, 2)) + 0.3) + rng.normal(0, 0.01, (30, 2))
    return Dataset(inputs, outputs, rng.uniform(0.2, 3, 30))


def test_only_gaussian_kernel_squares_distance():
    point = np.array([[1.0, 1.0]])
    centre = np.array([[4.0, 5.0]])
    assert compute_rbf_activations(point, centre, "published", 2).item() == pytest.approx(np.exp(-5 / 8))
    assert compute_rbf_activations(point, centre, "gaussian", 2).item() == pytest.approx(np.exp(-25 / 8))


def test_centred_sigmoid_is_logistic_minus_half():
    sums = np.array([-1e4, -2, 0, 0.5, 1e4])
    assert apply_centred_sigmoid(sums) + 0.5 == pytest.approx(expit(sums))


def test_published_solver_gradient_matches_finite_differences(rows):
    weights = np.random.default_rng(1).normal(size=(3, 2))
    expected = approx_fprime(
        weights.ravel(), lambda params: solvers.compute_sigmoid_objective(params.reshape(3, 2), rows)[0]
    )
    assert solvers.compute_sigmoid_objective(weights, rows)[1].ravel() == pytest.approx(expected, abs=1e-7)


def test_backpropagation_gradient_matches_finite_differences(rows):
    params = np.random.default_rng(1).normal(size=4 * 5 + 6 * 2)
    expected = approx_fprime(params, lambda params: solvers.compute_bp_objective(params, rows, 5, 0.1)[0])
    assert solvers.compute_bp_objective(params, rows, 5, 0.1)[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("ridge", [0, 1e-3, 2])
def test_ridge_matches_a_direct_solve(rows, ridge):
    design = np.column_stack([rows.inputs, np.ones(len(rows))])
    weighted_design = design.T * rows.normalised_weights
    expected = np.linalg.solve(weighted_design @ design + np.diag([ridge] * 3 + [0]), weighted_design @ rows.outputs)
    layer = RidgeSolver(rows).solve_layer(ridge)
    assert np.array([*layer.weights, layer.biases]) == pytest.approx(expected)


def test_leave_one_out_error_matches_refitting(rows):
    predictions = []
    for row in range(len(rows)):
        train_mask = np.arange(len(rows)) != row
        model = Ridge(0.05).fit(rows.inputs[train_mask], rows.outputs[train_mask], rows.normalised_weights[train_mask])
        predictions.append(model.predict(rows.inputs[[row]])[0])
    assert RidgeSolver(rows).compute_loo_errors((0.05,)) == pytest.approx([rows.compute_mse(np.array(predictions))])


def test_epoch_applies_published_update_rule(rows):
    rows_with_bias = Dataset(np.column_stack([rows.inputs, np.ones(len(rows))]), rows.outputs, rows.weights)
    weights = np.zeros((4, 2))
    for rate in (0.2, 0.2 * 1.05):
        weights = 0.9 * weights - rate * solvers.compute_sigmoid_objective(weights, rows_with_bias)[1]
    layer, epochs = solvers.run_gradient_descent(rows, NetworkSettings(alpha=0.9, learning_rate=0.2, epochs=2))
    assert epochs == 2
    assert np.array([*layer.weights, layer.biases]) == pytest.approx(weights)


@pytest.mark.parametrize("rate", [1e-3, 0.5, 1e6])
def test_descent_converges_from_any_learning_rate(rows, rate):
    layer, epochs = solvers.run_gradient_descent(rows, NetworkSettings(learning_rate=rate))
    assert rows.compute_mse(apply_centred_sigmoid(layer.forward(rows.inputs))) < 0.012**2
    assert epochs < 1000


def test_alpha_decays_the_weights(rows):
    norms = [
        np.linalg.norm(solvers.run_gradient_descent(rows, NetworkSettings(alpha=alpha))[0].weights)
        for alpha in (0.3, 0.9, 1)
    ]
    assert 0 < norms[0] < norms[1] < norms[2]
