"""Training the RBF network: choosing its centres by k-means, and its output layer with either solver."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from sloper.core.arrays import Floats, Ints
from sloper.estimation.networks.activations import (
    apply_centred_sigmoid,
    compute_rbf_activations,
    compute_squared_distances,
)
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.models import RBFNetwork, Scaler
from sloper.estimation.networks.settings import MIN_ROWS_PER_CENTRE, NetworkSettings
from sloper.estimation.networks.solvers import RidgeSolver, run_gradient_descent

_INPUT_SPAN = 6  # standard deviations: about the range of 200 people
_OUTPUT_SPAN = 10  # a sigmoid's output is limited to this span, so it must include unusual bodies
_SIGMAS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.125)
_RIDGES = tuple(10.0**-power for power in range(11))
_SELECTION_MARGIN = 4  # with n people, a smaller sigma must reduce the error by the fraction 4 / n
_DESCENT_SIGMAS = (1.0, 0.7, 0.5, 0.35, 0.25)  # wider units are too collinear for gradient descent
_DESCENT_FOLDS = 3
_MAX_TUNING_ROWS = 450
_MAX_K_MEANS_ITERATIONS = 30
_MAX_K_MEANS_POINTS = 5000  # more would barely move the centres


@dataclass(frozen=True)
class RBFTrainingResult:
    """A trained network, with the direct solver's penalty or the published solver's epoch count."""

    network: RBFNetwork
    ridge: float | None = None
    epochs: int | None = None


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """A scaled dataset and its centres, which can be reused for any sigma and either solver."""

    dataset: Dataset
    input_scale: Scaler
    output_scale: Scaler
    centres: Floats

    @classmethod
    def from_dataset(cls, dataset: Dataset, max_count: int, rng: np.random.Generator, *, private: bool) -> Self:
        """Scale `dataset` and fit up to `max_count` centres. See `fit_centres` for `private`."""
        rows, input_scale, output_scale = dataset.standardise_columns(_INPUT_SPAN, _OUTPUT_SPAN)
        return cls(rows, input_scale, output_scale, fit_centres(rows, max_count, rng, private=private))

    def fit_output(self, settings: NetworkSettings, rng: np.random.Generator) -> RBFTrainingResult:
        """Train the output layer, choosing sigma and the ridge penalty by cross-validation unless they are set."""
        ridge = epochs = None
        if settings.solver == "direct":
            sigma, ridge = self._select_sigma_and_ridge(settings)
            layer = RidgeSolver(self._apply_kernel(self.dataset, settings, sigma)).solve_layer(ridge)
        else:
            sigma = settings.sigma or self._select_descent_sigma(settings, rng)
            layer, epochs = run_gradient_descent(self._apply_kernel(self.dataset, settings, sigma), settings)
        network = RBFNetwork(
            method="rbf",
            input_scale=self.input_scale,
            output_scale=self.output_scale,
            output_layer=layer,
            kernel=settings.effective_kernel,
            sigma=sigma,
            centres=self.centres.tolist(),
            sigmoid=settings.solver == "published",
        )
        return RBFTrainingResult(network, ridge, epochs)

    def _apply_kernel(self, rows: Dataset, settings: NetworkSettings, sigma: float) -> Dataset:
        """Return `rows` with the inputs replaced by the RBF activations, shape (row_count, centre_count)."""
        activations = compute_rbf_activations(rows.inputs, self.centres, settings.effective_kernel, sigma)
        return replace(rows, inputs=activations)

    def _select_sigma_and_ridge(self, settings: NetworkSettings) -> tuple[float, float]:
        """Return the largest sigma whose leave-one-out error is near the minimum, and its best ridge penalty."""
        sigmas = _SIGMAS if settings.sigma is None else (settings.sigma,)
        ridges = _RIDGES if settings.ridge is None else (settings.ridge,)
        solvers = (RidgeSolver(self._apply_kernel(self.dataset, settings, sigma)) for sigma in sigmas)
        errors = [solver.compute_loo_errors(ridges) for solver in solvers]
        min_errors = np.min(errors, axis=1)
        index = int(np.argmax(min_errors <= min_errors.min() * (1 + _SELECTION_MARGIN / self.dataset.effective_size)))
        return sigmas[index], ridges[int(np.argmin(errors[index]))]

    def _select_descent_sigma(self, settings: NetworkSettings, rng: np.random.Generator) -> float:
        """Return the sigma with the lowest cross-validated error under gradient descent."""
        rows = self.dataset.sample_rows(_MAX_TUNING_ROWS, rng)
        if len(rows) == 1:
            return _DESCENT_SIGMAS[0]
        folds = rng.permutation(len(rows)) % _DESCENT_FOLDS

        def compute_cv_error(sigma: float) -> float:
            """Return the cross-validated mean squared error of the scaled outputs, for RBF units of width `sigma`."""
            activations = self._apply_kernel(rows, settings, sigma)
            predictions = np.empty_like(rows.outputs)
            for fold_index in np.unique(folds):
                layer, _ = run_gradient_descent(activations.take(folds != fold_index), settings)
                predictions[folds == fold_index] = apply_centred_sigmoid(
                    layer.forward(activations.inputs[folds == fold_index])
                )
            return rows.compute_mse(predictions)

        return min(_DESCENT_SIGMAS, key=compute_cv_error)


def fit_centres(rows: Dataset, max_count: int, rng: np.random.Generator, *, private: bool) -> Floats:
    """Return up to `max_count` centres, by k-means.

    If `private` is true, each centre is the mean of a disjoint cluster of at least three distinct people. That mean is
    unweighted, or it could nearly equal one heavily weighted person.
    """
    points, inverse = np.unique(rows.inputs, axis=0, return_inverse=True)
    weights = np.bincount(inverse, rows.normalised_weights).astype(float)
    if len(points) > _MAX_K_MEANS_POINTS:
        indices = rng.choice(len(points), _MAX_K_MEANS_POINTS, replace=False)
        points, weights = points[indices], weights[indices]
    centre_count = min(max_count, len(points) // (MIN_ROWS_PER_CENTRE if private else 1))
    k_means = KMeans(centre_count, n_init=1, max_iter=_MAX_K_MEANS_ITERATIONS, random_state=int(rng.integers(2**32)))
    labels = k_means.fit_predict(points, sample_weight=weights)
    # Recompute the means, since the last digits of scikit-learn's depend on thread scheduling.
    centres = _compute_means(points, weights, labels)
    if private:
        return _compute_means(points, np.ones(len(points)), assign_min_size_clusters(points, centres))
    return centres


def assign_min_size_clusters(points: Floats, centres: Floats) -> Ints:
    """Return each point's nearest centre, with the minimum-cost changes that give every centre three points."""
    distances = compute_squared_distances(points, centres)
    labels = distances.argmin(axis=1)
    if np.bincount(labels, minlength=len(centres)).min() < MIN_ROWS_PER_CENTRE:
        extra_costs = distances.T - distances.min(axis=1)
        slots, point_indices = linear_sum_assignment(np.repeat(extra_costs, MIN_ROWS_PER_CENTRE, axis=0))
        labels[point_indices] = slots // MIN_ROWS_PER_CENTRE
    return labels


def _compute_means(points: Floats, weights: Floats, labels: Ints) -> Floats:
    """Return the weighted mean of `points` in each non-empty cluster, shape (cluster_count, input_count)."""
    members = (labels == np.unique(labels)[:, None]) * weights
    return members @ points / members.sum(axis=1, keepdims=True)
