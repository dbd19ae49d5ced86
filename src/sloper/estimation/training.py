"""Training an estimator, and calibrating its intervals by cross-validation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.body import find_sex
from sloper.core.errors import TooFewPeopleError
from sloper.core.messages import Text
from sloper.core.survey import compute_effective_size, scale_to_effective_size
from sloper.estimation.adaptation import MIN_ROWS_PER_PARAMETER, adapt_reference, subsample_rows
from sloper.estimation.estimator import (
    INTERVAL_LEVEL,
    INTERVAL_Z_SCORE,
    Accuracy,
    EstimationMethod,
    Estimator,
    Submodel,
)
from sloper.estimation.inference import predict_outputs
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.reference import Population

FOLD_COUNT = 5
MAX_VALIDATION_ROWS = 20_000  # people of each sex
_PRIOR_COUNT = 40  # the prior sample size for the Gaussian quantile
_MIN_NETWORK_ROWS = 12
_MIN_WIDENING = 1e-4


@dataclass(frozen=True)
class TrainingSet:
    """The people of one sex, sorted by body size. The columns are the inputs, then the outputs, NaN where missing."""

    values: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints | Mask | slice) -> "TrainingSet":
        """Return the people in `rows`."""
        return TrainingSet(self.values[rows], self.weights[rows])

    def select_complete(self) -> "TrainingSet":
        """Return the people with no missing value."""
        return self.take(~np.isnan(self.values.sum(axis=1)))


@dataclass(frozen=True)
class OutOfFoldPredictions:
    """Held-out predictions, shape (row_count, output_count). NaN where an output or its inputs are missing."""

    targets: Floats
    estimates: Floats
    in_interval: Mask
    weights: Floats

    @property
    def scored_mask(self) -> Mask:
        """The mask of entries that have both a measurement and an estimate."""
        return ~np.isnan(self.targets - self.estimates)

    def compute_accuracy(self, output_index: int, rows: Mask) -> Accuracy:
        """Return the weighted RMS error and interval coverage of the output at `output_index` over `rows`."""
        errors = (self.targets - self.estimates)[rows, output_index]
        weights = self.weights[rows]
        error = np.sqrt(np.average(errors**2, weights=weights))
        coverage = np.average(self.in_interval[rows, output_index], weights=weights)
        return Accuracy(people=len(weights), error=error, coverage=coverage)


@dataclass(frozen=True)
class Trainer:
    """Trains and cross-validates one estimation method."""

    method: EstimationMethod
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    settings: NetworkSettings
    seed: int
    on_fit: Callable[[], None]  # called after each fit
    population_cache: dict[tuple[str, int | None], Population]  # by sex and fold, shared by every method's trainer

    def train_estimator(self, data_by_sex: Mapping[str, TrainingSet]) -> tuple[Estimator, OutOfFoldPredictions]:
        """Return the calibrated estimator and its out-of-fold predictions."""
        widenings, predictions = self.cross_validate(data_by_sex)
        submodels = {sex: self._fit_calibrated(sex, data, widenings[sex]) for sex, data in data_by_sex.items()}
        accuracy = {}
        for output_index, rows in enumerate(predictions.scored_mask.T):
            if rows.any():
                accuracy[self.outputs[output_index]] = predictions.compute_accuracy(output_index, rows)
        return self._build_model(submodels, accuracy), predictions

    def cross_validate(self, data_by_sex: Mapping[str, TrainingSet]) -> tuple[dict[str, Floats], OutOfFoldPredictions]:
        """Return each sex's factors on the outputs' standard deviations, and the predictions for all rows."""
        widenings = {}
        prediction_arrays = []
        for sex, data in data_by_sex.items():
            self._check_row_count(data)
            rows, multiplicities = subsample_rows(data.values, MAX_VALIDATION_ROWS)
            subsample = TrainingSet(data.values[rows], multiplicities * data.weights[rows])
            widenings[sex], predictions = self._cross_validate_sex(sex, subsample)
            prediction_arrays.append(vars(predictions).values())
        return widenings, OutOfFoldPredictions(*map(np.concatenate, zip(*prediction_arrays, strict=True)))

    def _check_row_count(self, data: TrainingSet) -> None:
        """Reject too few rows for a network, whose fit would be close enough to disclose individuals."""
        minimum = max(_MIN_NETWORK_ROWS, MIN_ROWS_PER_PARAMETER * (len(self.inputs) + 1))
        if self.method != "adapted" and (row_count := len(data.select_complete())) < minimum:
            text = f"The {self.method} method needs {minimum} complete rows for each sex, got {row_count}."
            hint = Text("Measure more people, or omit {@method}.")
            raise TooFewPeopleError(text, value=row_count, minimum=minimum, hint=hint)

    def _cross_validate_sex(self, sex: str, data: TrainingSet) -> tuple[Floats, OutOfFoldPredictions]:
        """Return one sex's factor on each output's standard deviation, and its out-of-fold predictions."""
        inputs, outputs = np.hsplit(data.values, [len(self.inputs)])
        is_usable = ~(np.isnan(inputs).all(axis=1) if self.method == "adapted" else np.isnan(inputs).any(axis=1))
        folds = _assign_folds(data)
        log_means, deviations = np.full((2, *outputs.shape), np.nan)
        for fold_index in range(FOLD_COUNT):
            submodel = self._fit_submodel(sex, data.take(folds != fold_index), fold_index)
            rows = is_usable & (folds == fold_index)
            model = self._build_model({sex: submodel}, {})
            log_means[rows], deviations[rows] = predict_outputs(model, submodel, inputs[rows])
        z_scores = np.abs(np.log(outputs) - log_means) / deviations
        in_interval = np.zeros(outputs.shape, bool)
        for fold_index in range(FOLD_COUNT):  # so that no interval is calibrated on its own error
            rows = folds == fold_index
            widening = self._compute_widening(z_scores[~rows], data.weights[~rows])
            in_interval[rows] = z_scores[rows] <= INTERVAL_Z_SCORE * widening
        predictions = OutOfFoldPredictions(outputs, np.exp(log_means), in_interval, data.weights)
        return self._compute_widening(z_scores, data.weights), predictions

    def _compute_widening(self, z_scores: Floats, weights: Floats) -> Floats:
        """Return the multiplier on each output's standard deviation that calibrates its 90% prediction interval.

        It is the conformal quantile of `z_scores` over the Gaussian quantile, shrunk towards a prior. `z_scores` holds
        absolute out-of-fold errors in standard deviations, shape (row_count, output_count), NaN where missing.
        `weights` are the rows' sampling weights.
        """
        widening = np.ones(z_scores.shape[1])
        for output_index, is_scored in enumerate(~np.isnan(z_scores.T)):
            if is_scored.any():
                z, w = z_scores[is_scored, output_index], weights[is_scored]
                n = compute_effective_size(w)
                prior = 1.0
                if self.method != "adapted":  # a network predicts no deviation; the factor approximates Student's t
                    prior = np.sqrt(np.average(z**2, weights=w)) * (1 + 1.1 / n)
                level = min(1, INTERVAL_LEVEL * (1 + 1 / n))
                empirical_factor = np.quantile(z, level, weights=w, method="inverted_cdf") / INTERVAL_Z_SCORE
                widening[output_index] = (n * empirical_factor + _PRIOR_COUNT * prior) / (n + _PRIOR_COUNT)
        return np.clip(widening, _MIN_WIDENING, 100)

    def _build_model(self, submodels: Mapping[str, Submodel], accuracy: Mapping[str, Accuracy]) -> Estimator:
        """Return an estimator for this method and columns, from `submodels` by sex and `accuracy` by output."""
        return Estimator(
            method=self.method, inputs=self.inputs, outputs=self.outputs, parts=submodels, accuracy=accuracy
        )

    def _fit_calibrated(self, sex: str, data: TrainingSet, widening: Floats) -> Submodel:
        """Fit one sex's submodel to all of `data`. `widening` multiplies each output's standard deviation."""
        submodel = self._fit_submodel(sex, data)
        if submodel.network:
            return Submodel(**dict(submodel) | {"network_deviations": widening.tolist()})
        return Submodel(**dict(submodel) | {"widening": dict(zip(self.outputs, widening.tolist(), strict=True))})

    def _fit_submodel(self, sex: str, data: TrainingSet, fold_index: int | None = None) -> Submodel:
        """Fit one sex's submodel. A network also gets a population, to detect outliers and to weight the sexes.

        `fold_index` is the fold held out of `data`, or None for the final fit. It is only a cache key.
        """
        if (sex, fold_index) not in self.population_cache:
            weights = scale_to_effective_size(data.weights)
            gaussian = adapt_reference(
                data.values, weights, self.inputs + self.outputs, len(self.inputs), find_sex(sex)
            )
            self.population_cache[sex, fold_index] = Population.from_distribution(gaussian)
        submodel = Submodel(population=self.population_cache[sex, fold_index], people=len(data))
        if self.method != "adapted":
            from sloper.estimation.networks.fitting import fit_network

            subset = data.select_complete()
            inputs, outputs = np.hsplit(subset.values, [len(self.inputs)])
            with threadpool_limits(1):  # on a busy machine, threads made these small fits 30 times slower
                network = fit_network(self.method, inputs, outputs, subset.weights, self.settings, self.seed)
            ones = (1.0,) * len(self.outputs)
            fields = {"network": network, "network_deviations": ones, "people": len(subset)}
            submodel = submodel.model_copy(update=fields)
        self.on_fit()
        return submodel


def _assign_folds(data: TrainingSet) -> Ints:
    """Return each row's fold, assigned round-robin and stratified by missingness, sparsest columns first."""
    is_missing = np.isnan(data.values).T
    return np.argsort(np.lexsort(is_missing[np.argsort(is_missing.sum(axis=1), kind="stable")])) % FOLD_COUNT
