import numpy as np
import pytest

from sloper.core.errors import TooFewPeopleError
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.networks.study import run_study

FAST_SETTINGS = NetworkSettings(epochs=20)


def get_trial_values(experiment, name):
    return [getattr(trial, name) for trial in experiment.trials]


def test_200_rows_use_published_hyperparameter_grid(study):
    assert get_trial_values(study.training_size, "training_size") == [100, 120, 140, 160, 180]
    assert set(get_trial_values(study.training_size, "centre_count")) == {20}
    assert get_trial_values(study.centres, "centre_count") == [60, 65, 70, 71, 72, 73, 75, 80, 85, 90, 95, 100]
    assert {0.001, 0.012, 1.67, 5} < set(get_trial_values(study.sigma, "sigma"))
    assert get_trial_values(study.alpha, "alpha") == pytest.approx(np.linspace(0.1, 1, 10))
    assert set(get_trial_values(study.sigma, "centre_count") + get_trial_values(study.alpha, "centre_count")) == {72}
    assert (study.sigma.solver, study.alpha.solver, study.sigma.test_size) == ("direct", "published", 200)


def test_small_sigma_and_alpha_give_baseline_error(study):
    for experiment in (study.sigma, study.alpha):
        assert experiment.trials[0].rmse == pytest.approx(experiment.baseline_rmse, rel=0.02)
        assert experiment.best_trial.rmse < 0.8 * experiment.baseline_rmse
    assert study.alpha.best_trial.alpha == 1
    assert min(get_trial_values(study.alpha, "epochs")) > 0


def test_errors_are_computed_on_held_out_rows(train_data):
    """Noise cannot be predicted, though 30 centres could nearly memorise it."""
    noise = np.random.default_rng(0).normal(size=(60, 4))
    study = run_study(train_data[0][:60], noise, np.ones(60), NetworkSettings(epochs=20, ridge=1e-9, sigma=0.2), 0)
    assert study.centres.best_trial.rmse > study.centres.baseline_rmse > 0.9


def test_errors_are_weighted(train_data):
    inputs, outputs = train_data[0][:30], train_data[1][:30]
    with_outliers = outputs + 1000 * (np.arange(30) < 3)[:, None]
    study = run_study(inputs, with_outliers, np.where(np.arange(30) < 3, 1e-9, 1), FAST_SETTINGS, 0)
    assert study.sigma.best_trial.rmse < study.sigma.baseline_rmse < 1.2 * np.sqrt(outputs.var(axis=0).mean())


def test_small_survey_scales_grid_and_is_deterministic(train_data):
    first_study, second_study = (
        run_study(train_data[0][:10], train_data[1][:10], np.ones(10), FAST_SETTINGS, 0) for _ in range(2)
    )
    assert first_study == second_study
    assert get_trial_values(first_study.training_size, "training_size") == [5, 6, 7, 8, 9]
    assert get_trial_values(first_study.centres, "centre_count") == [3, 4, 5]
    with pytest.raises(TooFewPeopleError) as raised:
        run_study(train_data[0][:9], train_data[1][:9], np.ones(9), FAST_SETTINGS, 0)
    assert raised.value.message.fields == {"value": 9, "minimum": 10}


def test_large_survey_is_subsampled(test_data):
    settings = NetworkSettings(solver="published", epochs=2, network_people=3000)
    study = run_study(*test_data, np.ones(20_000), settings, 0)
    assert get_trial_values(study.training_size, "training_size") == [1000, 1200, 1400, 1600, 1800]
    assert study.centres.test_size == 300
