"""The RBF network, as a scikit-learn regressor."""

# ruff: noqa: N803  (scikit-learn's name: X)

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, check_random_state, validate_data

from sloper.core.arrays import Floats
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.rbf import HiddenLayer
from sloper.estimation.networks.settings import Kernel, NetworkSettings, Solver

_DEFAULT = NetworkSettings()


class RBFRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A radial basis function network on k-means centres, for one output or many. It scales its own inputs.

    The centres are as published, so a centre may equal a single training row.

    Parameters
    ----------
    centres : the maximum number of units, further limited by the number of distinct rows.
    sigma : their width, where 1 is six standard deviations of an input. None chooses it by cross-validation.
    solver : "direct" is ridge regression; "published" is a sigmoid output, trained by gradient descent.
    kernel : "gaussian" is exp(-d² / 2 sigma²), and "published" leaves d unsquared. None follows the solver.
    ridge : the direct solver's penalty. None chooses it by cross-validation.
    alpha, learning_rate, epochs, patience : the published solver's weight decay, initial rate and stopping criteria.
    network_people : train on a sample of this many rows, if there are more.
    random_state : seeds k-means, the sample and the folds.

    Attributes
    ----------
    centres_ : the centres, in the units of X.
    sigma_, ridge_ : the values used. There is no ridge with the published solver.
    epochs_ : the number of epochs that the published solver ran.
    """

    def __init__(
        self,
        centres: int = _DEFAULT.centres,
        sigma: float | None = None,
        *,
        solver: Solver = _DEFAULT.solver,
        kernel: Kernel | None = None,
        ridge: float | None = None,
        alpha: float = _DEFAULT.alpha,
        learning_rate: float = _DEFAULT.learning_rate,
        epochs: int = _DEFAULT.epochs,
        patience: int = _DEFAULT.patience,
        network_people: int = _DEFAULT.network_people,
        random_state: Any = 0,
    ) -> None:
        self.centres = centres
        self.sigma = sigma
        self.solver = solver
        self.kernel = kernel
        self.ridge = ridge
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.network_people = network_people
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the network. A row of weight w counts as w rows."""
        options = self.get_params()
        rng = np.random.default_rng(check_random_state(options.pop("random_state")).randint(2**31 - 1))
        settings = NetworkSettings.from_options(**options)
        inputs, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        outputs = np.asarray(targets, float).reshape(len(inputs), -1)
        weights = _check_sample_weight(sample_weight, inputs, dtype=np.float64, ensure_non_negative=True)
        rows = Dataset(inputs, outputs, weights).sample_rows(settings.network_people, rng)
        hidden_layer = HiddenLayer.from_dataset(rows, settings.centres, rng, private=False)
        result = hidden_layer.fit_output(settings, rng)

        self._network = result.network
        self._target_shape = targets.shape[1:]
        self.centres_ = hidden_layer.input_scale.inverse_transform(hidden_layer.centres)
        self.sigma_ = result.network.sigma
        self.ridge_ = result.ridge
        self.epochs_ = result.epochs
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the predicted targets for `X`."""
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return self._network.predict(inputs).reshape(len(inputs), *self._target_shape)
