"""Computing the posterior of target measurements from known ones."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.body import ANY_SEX, SEXES
from sloper.estimation import conditioning
from sloper.estimation.estimator import Estimator, Submodel
from sloper.estimation.posterior import MissingnessPatterns, SubmodelPosterior

_SINGLE_PATTERN = slice(None)


class Inference:
    """One sex's submodel, prepared to estimate `targets` from `columns`. It holds no person's data, so is cacheable."""

    def __init__(self, model: Estimator, submodel: Submodel, columns: Sequence[str], targets: Sequence[str]) -> None:
        self.known_names = columns
        self.target_names = targets
        self.gaussian = gaussian = submodel.population.gaussian
        self._model = model
        self._submodel = submodel
        x, y = gaussian.get_indices(columns), gaussian.get_indices(targets)
        self._covariance = gaussian.covariance[x][:, x]
        self._cross_covariance = np.ascontiguousarray(gaussian.covariance[x][:, y])
        self._known_means, self._target_means = gaussian.mean[None, x], gaussian.mean[None, y]
        self._target_variances = gaussian.covariance.diagonal()[y]
        # If the model was trained without age, its mean already reflects the survey's ages.
        ignores_age = bool(model.trained_names) and "age" not in model.trained_names
        self._is_used = np.array([not (ignores_age and name == "age") for name in columns], bool)
        network_names = [name for name in model.outputs if submodel.network and name in targets]
        self._network_inputs = [columns.index(name) for name in model.required_inputs if name in columns]
        self._network_outputs = [model.outputs.index(name) for name in network_names]
        self._network_targets = [targets.index(name) for name in network_names]

    def compute_posterior(self, values: Floats) -> SubmodelPosterior:
        """Return the posterior for one batch of `iter_batches`. `values` is in mm, kg and years, NaN where missing."""
        residuals = self.gaussian.to_gaussian(values, self.known_names) - self._known_means
        indices: Ints | slice
        if np.count_nonzero(is_missing := np.isnan(residuals)):
            known_mask, indices = conditioning.find_missingness_patterns(~is_missing)
            missingness = self._build_missingness(known_mask & self._is_used)
            residuals = np.where(is_missing, 0, residuals)
        else:
            missingness = self._fully_observed_pattern
            indices = _SINGLE_PATTERN
        products = conditioning.apply_precision(residuals, missingness.precisions, indices)
        log_means = products.dot(self._cross_covariance) + self._target_means
        if network := self._submodel.network:
            predictions = network.predict(values[:, self._network_inputs])[:, self._network_outputs]
            log_means[:, self._network_targets] = np.log(np.maximum(predictions, 1))
        squared_distances = np.vecdot(products, residuals)
        return SubmodelPosterior(log_means, squared_distances, values, residuals, products, missingness, indices)

    def compute_error_covariance(self, names: Sequence[str]) -> Floats:
        """Return the covariance of the log errors of the targets `names`, for rows with no missing value."""
        covariance = self.gaussian.condition_covariance(self.known_names, names)
        variances = self._fully_observed_pattern.variances[0, [self.target_names.index(name) for name in names]]
        scale = np.sqrt(variances / covariance.diagonal())
        return covariance * np.outer(scale, scale)

    @cached_property
    def _fully_observed_pattern(self) -> MissingnessPatterns:
        """The precision matrix and target variances for rows with no missing value."""
        return self._build_missingness(self._is_used[None])

    def _build_missingness(self, known_mask: Mask) -> MissingnessPatterns:
        """Return the precisions and target variances for `known_mask`, shape (pattern_count, len(known_names))."""
        inputs = self._model.inputs
        submodel = self._submodel
        precisions = conditioning.compute_precisions(self._covariance, known_mask)
        explained_variances = conditioning.compute_explained_variance(precisions, self._cross_covariance)
        variances = np.maximum(self._target_variances - explained_variances, 0)
        if submodel.widening:  # calibrated with all inputs known, so it may narrow an interval only in that case
            widening = np.array([submodel.widening.get(name, 1) for name in self.target_names])
            has_inputs = known_mask[:, [name in inputs for name in self.known_names]].sum(axis=1) == len(inputs)
            variances *= np.where(has_inputs[:, None], widening, np.maximum(widening, 1)) ** 2
        if submodel.network:
            variances[:, self._network_targets] = np.square(submodel.network_deviations)[self._network_outputs]
        return MissingnessPatterns(known_mask, self._covariance, precisions, variances)


def build_inferences(model: Estimator, sex: str, known_names: Sequence[str], targets: Sequence[str]) -> list[Inference]:
    """Return an inference for each submodel that applies to `sex`: all if it is unknown, none if it is untrained."""
    keys = [key for key in model.parts if key in (sex, ANY_SEX) or sex not in SEXES]
    return [Inference(model, model.parts[key], known_names, targets) for key in keys]


def predict_outputs(model: Estimator, submodel: Submodel, inputs: Floats) -> tuple[Floats, Floats]:
    """Return the means and standard deviations of the logs of a trained model's outputs, given rows of `inputs`."""
    log_means, variances = np.empty((2, len(inputs), len(model.outputs)))
    inference = Inference(model, submodel, model.inputs, model.outputs)
    for rows in conditioning.iter_batches(~np.isnan(inputs), len(model.outputs)):
        posterior = inference.compute_posterior(inputs[rows])
        log_means[rows], variances[rows] = posterior.log_means, posterior.variances
    return log_means, np.sqrt(variances)
