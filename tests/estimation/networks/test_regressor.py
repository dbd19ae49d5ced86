import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from sloper.core.errors import OptionError
from sloper.estimation.networks.regressor import RBFRegressor


def get_expected_failures(regressor):
    reason = "the check sets alpha=0.01 as a penalty, but here alpha multiplies the weights in each epoch"
    return {"check_regressors_train": reason} if regressor.solver == "published" else {}


@parametrize_with_checks(
    [RBFRegressor(), RBFRegressor(solver="published", epochs=30)], expected_failed_checks=get_expected_failures
)
def test_passes_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or its check is skipped
    check(estimator)


def test_default_has_72_centres_for_180_rows(train_data, test_data):
    inputs, outputs = train_data[0][:180], train_data[1][:180]
    direct_model, published_model = (
        RBFRegressor(solver=solver).fit(inputs, outputs) for solver in ("direct", "published")
    )
    assert direct_model.centres_.shape == (72, 4)
    assert np.abs(direct_model.centres_[:, None] - inputs).max(axis=2).min() < 1e-6  # some centres equal a training row
    assert (direct_model.epochs_, published_model.ridge_) == (None, None)
    assert direct_model.score(*test_data) > published_model.score(*test_data) > 0.6


def test_sigma_is_smaller_for_higher_frequency():
    inputs = np.linspace(0, 1, 200)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.1, 200)
    smooth, oscillating = (
        RBFRegressor().fit(inputs, np.sin(frequency * inputs[:, 0]) + noise) for frequency in (1, 25)
    )
    assert oscillating.sigma_ < smooth.sigma_


def test_invalid_parameter_is_identified(train_data):
    with pytest.raises(OptionError) as raised:
        RBFRegressor(sigma=0).fit(*train_data)
    assert (raised.value.code, raised.value.option) == ("out_of_range", "sigma")
