"""Solving for a network's weights: by ridge regression, the published gradient descent, or back-propagation."""

import numpy as np
from scipy.optimize import minimize

from sloper.core.arrays import Floats
from sloper.estimation.networks.activations import apply_centred_sigmoid
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.models import BPNetwork, DenseLayer
from sloper.estimation.networks.settings import NetworkSettings

_RELATIVE_TOLERANCE = 1e-13  # an eigenvalue below this fraction of the largest is rounding error
_ABSOLUTE_TOLERANCE = 1e-20
_RATE_GROWTH, _RATE_DECAY = 1.05, 0.7
_MIN_RATE, _MAX_RATE = 1e-12, 1e12
_MIN_IMPROVEMENT = 1e-4  # relative to the loss
_BP_PRIOR_COUNT = 3  # the default ridge penalty is this divided by the effective sample size
_LBFGS_TOLERANCE = 1e-6


class RidgeSolver:
    """Minimises the weighted mean of squared errors + ridge × the sum of squared weights, for any ridge.

    The biases are not penalised.
    """

    def __init__(self, rows: Dataset) -> None:
        self._rows = rows
        self._input_means = rows.normalised_weights @ rows.inputs
        self._output_means = rows.normalised_weights @ rows.outputs
        centred_inputs = rows.inputs - self._input_means
        weighted_inputs = centred_inputs.T * rows.normalised_weights
        variances, axes = np.linalg.eigh(weighted_inputs @ centred_inputs)
        is_nonzero = variances > max(_RELATIVE_TOLERANCE * variances[-1], _ABSOLUTE_TOLERANCE)
        self._variances, self._axes = variances[is_nonzero], axes[:, is_nonzero]
        self._covariances = self._axes.T @ (weighted_inputs @ (rows.outputs - self._output_means))

    def solve_layer(self, ridge: float) -> DenseLayer:
        """Return the layer that is optimal for the penalty `ridge`."""
        weights = self._axes / (self._variances + ridge) @ self._covariances
        return DenseLayer.from_augmented(np.vstack([weights, self._output_means - self._input_means @ weights]))

    def compute_loo_errors(self, ridges: tuple[float, ...]) -> list[float]:
        """Return the leave-one-out mean squared error for each of `ridges`, in closed form from the leverages."""
        rows = self._rows
        errors = []
        projections = (rows.inputs - self._input_means) @ self._axes
        squares = np.square(projections)
        for ridge in ridges:
            inverse_variances = 1 / (self._variances + ridge)
            residuals = (
                projections @ (inverse_variances[:, None] * self._covariances) + self._output_means - rows.outputs
            )
            leverages = rows.normalised_weights * (1 + squares @ inverse_variances)
            loo_residuals = residuals / np.maximum(1 - leverages, _RELATIVE_TOLERANCE)[:, None]
            errors.append(rows.compute_mse(rows.outputs + loo_residuals))
        return errors


def run_gradient_descent(rows: Dataset, settings: NetworkSettings) -> tuple[DenseLayer, int]:
    """Return the published output layer and the number of epochs run.

    Its sigmoid units are trained by w ← alpha·w - rate·∂E/∂w, with an adaptive rate.
    """
    rows = Dataset(np.column_stack([rows.inputs, np.ones(len(rows))]), rows.outputs, rows.weights)
    weights = np.zeros((rows.inputs.shape[1], rows.outputs.shape[1]))
    loss, gradient = compute_sigmoid_objective(weights, rows)
    rate = settings.learning_rate
    best_loss = loss
    epoch = best_epoch = 0
    while epoch < min(settings.epochs, best_epoch + settings.patience):
        epoch += 1
        trial = settings.alpha * weights - rate * gradient
        trial_loss, trial_gradient = compute_sigmoid_objective(trial, rows)
        # The step minimises the loss plus this penalty. Comparing the loss alone would let decay drive the rate to 0.
        penalty = (1 - settings.alpha) / (2 * rate)
        if trial_loss + penalty * np.vdot(trial, trial) <= loss + penalty * np.vdot(weights, weights):
            weights, loss, gradient = trial, trial_loss, trial_gradient
            rate = min(rate * _RATE_GROWTH, _MAX_RATE)
        else:
            rate = max(rate * _RATE_DECAY, _MIN_RATE)
        if loss < (1 - _MIN_IMPROVEMENT) * best_loss:
            best_loss, best_epoch = loss, epoch
    return DenseLayer.from_augmented(weights), epoch


def compute_sigmoid_objective(weights: Floats, rows: Dataset) -> tuple[float, Floats]:
    """Return E, half the weighted mean over rows of the summed squared errors, and its gradient."""
    predictions = apply_centred_sigmoid(rows.inputs @ weights)
    errors = predictions - rows.outputs
    weighted_errors = rows.normalised_weights[:, None] * errors
    gradient = rows.inputs.T @ (weighted_errors * (0.25 - np.square(predictions)))
    return float(np.vdot(weighted_errors, errors)) / 2, gradient


def train_bp(dataset: Dataset, settings: NetworkSettings, rng: np.random.Generator) -> BPNetwork:
    """Return a network with one tanh hidden layer and linear outputs, trained by back-propagation and L-BFGS."""
    rows, input_scale, output_scale = dataset.standardise_columns()
    input_count, output_count = rows.inputs.shape[1], rows.outputs.shape[1]
    unit_count = settings.hidden_units
    ridge = _BP_PRIOR_COUNT / rows.effective_size if settings.ridge is None else settings.ridge
    parameter_count = (input_count + 1) * unit_count + (unit_count + 1) * output_count
    x0 = rng.normal(0, 0.5 / np.sqrt(input_count + unit_count), parameter_count)
    limits = {"maxiter": settings.epochs, "maxfun": 20 * settings.epochs, "ftol": _LBFGS_TOLERANCE}
    result = minimize(compute_bp_objective, x0, (rows, unit_count, ridge), "L-BFGS-B", jac=True, options=limits)
    hidden, output = map(DenseLayer.from_augmented, _unpack_layers(result.x, input_count, unit_count))
    return BPNetwork(
        method="bp", input_scale=input_scale, output_scale=output_scale, hidden_layer=hidden, output_layer=output
    )


def compute_bp_objective(params: Floats, rows: Dataset, unit_count: int, ridge: float) -> tuple[float, Floats]:
    """Return the loss, (weighted mean of summed squared errors + `ridge` × squared weights) / 2, and its gradient."""
    hidden_layer, output_layer = _unpack_layers(params, rows.inputs.shape[1], unit_count)
    activations = np.tanh(rows.inputs @ hidden_layer[:-1] + hidden_layer[-1])
    errors = activations @ output_layer[:-1] + output_layer[-1] - rows.outputs
    deltas = rows.normalised_weights[:, None] * errors
    hidden_deltas = deltas @ output_layer[:-1].T * (1 - np.square(activations))
    loss = np.vdot(deltas, errors) + ridge * (np.square(hidden_layer[:-1]).sum() + np.square(output_layer[:-1]).sum())
    gradients = (
        rows.inputs.T @ hidden_deltas + ridge * hidden_layer[:-1],
        hidden_deltas.sum(axis=0),
        activations.T @ deltas + ridge * output_layer[:-1],
        deltas.sum(axis=0),
    )
    return float(loss) / 2, np.concatenate(gradients, axis=None)


def _unpack_layers(params: Floats, input_count: int, unit_count: int) -> tuple[Floats, Floats]:
    """Return each layer's weight matrix, with the biases as its last row."""
    hidden_layer, output_layer = np.split(params, [(input_count + 1) * unit_count])
    return hidden_layer.reshape(input_count + 1, unit_count), output_layer.reshape(unit_count + 1, -1)
