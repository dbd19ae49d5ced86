"""The paper's four experiments on the RBF network, evaluated by cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.errors import TooFewPeopleError
from sloper.core.messages import Text
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.rbf import HiddenLayer
from sloper.estimation.networks.settings import Kernel, NetworkSettings, Solver

MIN_STUDY_ROWS = 10
_FOLD_COUNT = 10  # the paper trains on 180 of its 200
_PAPER_TRAINING_SIZE = 180
_TRAINING_SIZES = (100, 120, 140, 160, 180)
_CENTRE_COUNTS = (*range(60, 101, 5), 71, 72, 73)
_SIZE_EXPERIMENT_CENTRES = 20
_PAPER_SIGMAS = (0.001, 0.005, 0.008, 0.01, 0.011, 0.012, 0.013, 0.015, 1, 1.25, 1.67, 2.5, 5)
_EXTRA_SIGMAS = (0.03, 0.06, 0.125, 0.25, 0.5)  # the paper skips the range in which the error changes most
_DEFAULT_SIGMA = 1.0
_ALPHAS = tuple(tenths / 10 for tenths in range(1, 11))
_MAX_TRIAL_ROWS: dict[Solver, int] = {"direct": 18_000, "published": 1800}  # training rows, summed over folds


@dataclass(frozen=True)
class NetworkTrial:
    """The result of one configuration. `epochs` and `seconds` are fold means. The direct solver has 0 epochs."""

    training_size: int
    centre_count: int
    sigma: float
    alpha: float
    rmse: float  # the root mean square over held-out people and outputs, in the outputs' unit
    epochs: float
    seconds: float = field(compare=False)


@dataclass(frozen=True)
class Experiment:
    """Trials that vary one hyperparameter."""

    trials: tuple[NetworkTrial, ...]
    solver: Solver
    kernel: Kernel
    test_size: int
    baseline_rmse: float  # of predicting the training mean

    @property
    def best_trial(self) -> NetworkTrial:
        """The trial with the lowest error."""
        return min(self.trials, key=lambda trial: trial.rmse)


@dataclass(frozen=True)
class NetworkStudy:
    """The four experiments, named by the hyperparameter that each varies."""

    training_size: Experiment
    centres: Experiment
    sigma: Experiment
    alpha: Experiment


def run_study(inputs: Floats, outputs: Floats, weights: Floats, settings: NetworkSettings, seed: int) -> NetworkStudy:
    """Run the four experiments. Errors are pooled over `outputs`, which should therefore share a unit.

    The centres are as published, and are not stored. Training sizes scale with the survey, and centre counts scale down
    with it. Sigma is 1 unless `settings` sets it. The alpha experiment always uses the published solver, since the
    direct solver has no alpha.
    """
    rng = np.random.default_rng(seed)
    rows = Dataset(inputs, outputs, weights).sample_rows(settings.network_people, rng)
    if len(rows) < MIN_STUDY_ROWS:
        text = f"The study needs at least {MIN_STUDY_ROWS} distinct complete rows, got {len(rows)}."
        hint = Text("Measure more people, or omit {@study}.")
        raise TooFewPeopleError(text, value=len(rows), minimum=MIN_STUDY_ROWS, hint=hint)
    rows = rows.take(rng.permutation(len(rows)))
    base_sigma = settings.sigma or _DEFAULT_SIGMA
    runner = _TrialRunner(rows, settings.model_copy(update={"sigma": base_sigma}), seed)
    descent = _TrialRunner(rows, settings.model_copy(update={"sigma": base_sigma, "solver": "published"}), seed)
    row_counts = sorted({round(n * runner.training_size / _PAPER_TRAINING_SIZE) for n in _TRAINING_SIZES})
    centre_counts = sorted({runner.scale_centre_count(n) for n in (*_CENTRE_COUNTS, settings.centres)})
    sigmas = sorted({*_PAPER_SIGMAS, *_EXTRA_SIGMAS, base_sigma})
    fixed_centre_count = min(_SIZE_EXPERIMENT_CENTRES, row_counts[0] // 2)
    return NetworkStudy(
        training_size=runner.build_experiment(runner.run_trial(n, fixed_centre_count) for n in row_counts),
        centres=runner.build_experiment(runner.run_trial(centre_count=n) for n in centre_counts),
        sigma=runner.build_experiment(runner.run_trial(sigma=sigma) for sigma in sigmas),
        alpha=descent.build_experiment(descent.run_trial(alpha=alpha) for alpha in sorted({*_ALPHAS, settings.alpha})),
    )


class _TrialRunner:
    """Runs trials on as many of ten folds as `_MAX_TRIAL_ROWS` allows. All use the same folds, to be comparable."""

    def __init__(self, rows: Dataset, settings: NetworkSettings, seed: int) -> None:
        max_rows = _MAX_TRIAL_ROWS[settings.solver]
        folds = np.arange(len(rows)) % _FOLD_COUNT
        self.training_size = min(max_rows, int(np.count_nonzero(folds)))
        used_folds = range(min(_FOLD_COUNT, max_rows // self.training_size))
        self._training = [rows.take(folds != fold_index).take(slice(self.training_size)) for fold_index in used_folds]
        self._tests = [rows.take(folds == fold_index) for fold_index in used_folds]
        self._settings = settings
        self._seed = seed
        self._layers: dict[tuple[int, int], list[HiddenLayer]] = {}

    def scale_centre_count(self, centre_count: int) -> int:
        """Return `centre_count` reduced in proportion if the training set is smaller than the paper's."""
        return max(1, min(self.training_size, round(centre_count * min(1, self.training_size / _PAPER_TRAINING_SIZE))))

    def build_experiment(self, trials: Iterable[NetworkTrial]) -> Experiment:
        """Return the experiment made of `trials`."""
        baseline = self._compute_rmse([rows.normalised_weights @ rows.outputs for rows in self._training])
        test_size = sum(map(len, self._tests))
        return Experiment(tuple(trials), self._settings.solver, self._settings.effective_kernel, test_size, baseline)

    def run_trial(self, row_count: int = 0, centre_count: int = 0, **overrides: float) -> NetworkTrial:
        """Train on `row_count` rows of each fold with `overrides` to the settings. A count of 0 is the default."""
        row_count = row_count or self.training_size
        centre_count = centre_count or self.scale_centre_count(self._settings.centres)
        settings = self._settings.model_copy(update=overrides)
        rng = np.random.default_rng(self._seed)
        if (row_count, centre_count) not in self._layers:
            self._layers[row_count, centre_count] = [
                HiddenLayer.from_dataset(rows.take(slice(row_count)), centre_count, rng, private=False)
                for rows in self._training
            ]
        start = perf_counter()
        results = [layer.fit_output(settings, rng) for layer in self._layers[row_count, centre_count]]
        seconds = (perf_counter() - start) / len(results)
        predictions = [result.network.predict(test.inputs) for result, test in zip(results, self._tests, strict=True)]
        rmse = self._compute_rmse(predictions)
        epochs = sum(result.epochs or 0 for result in results) / len(results)
        return NetworkTrial(row_count, centre_count, results[0].network.sigma, settings.alpha, rmse, epochs, seconds)

    def _compute_rmse(self, predictions: list[Floats]) -> float:
        """Return the weighted RMS error over all test folds, given one array of `predictions` for each fold."""
        errors = [test.compute_mse(prediction) for test, prediction in zip(self._tests, predictions, strict=True)]
        return float(np.sqrt(np.average(errors, weights=[test.weights.sum() for test in self._tests])))
