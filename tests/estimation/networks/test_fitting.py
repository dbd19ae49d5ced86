import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import sloper
from sloper.core.errors import OptionError, TooFewPeopleError
from sloper.estimation.networks.fitting import fit_network
from sloper.estimation.networks.rbf import assign_min_size_clusters
from sloper.estimation.networks.settings import OPTIONS_BY_METHOD, NetworkSettings, get_min_row_count

VARIANTS = {
    "linear": ("linear", {}),
    "bp": ("bp", {}),
    "direct": ("rbf", {}),
    "published": ("rbf", {"solver": "published", "epochs": 300}),
}
parametrize_variant = pytest.mark.parametrize("variant", VARIANTS)


def fit_variant(variant, inputs, outputs, weights=None, seed=0, **options):
    method, defaults = VARIANTS[variant]
    weights = np.ones(len(inputs)) if weights is None else weights
    return fit_network(method, inputs, outputs, weights, NetworkSettings(**defaults | options), seed)


def compute_rmse(predictor, inputs, outputs):
    return np.sqrt(np.mean(np.square(predictor.predict(inputs) - outputs)))


@pytest.mark.parametrize(("variant", "max_ratio"), [("bp", 1.1), ("direct", 1.05), ("published", 1.35)])
def test_held_out_error_is_close_to_linear_regression(variant, max_ratio, train_data, test_data):
    network = fit_variant(variant, *train_data, epochs=1000)
    assert compute_rmse(network, *test_data) < max_ratio * compute_rmse(LinearRegression().fit(*train_data), *test_data)


def test_linear_is_weighted_least_squares(train_data, test_data):
    weights = np.random.default_rng(0).uniform(0, 5, 200)
    expected = LinearRegression().fit(*train_data, weights)
    assert fit_variant("linear", *train_data, weights, network_people=30).predict(test_data[0]) == pytest.approx(
        expected.predict(test_data[0])
    )


@pytest.mark.parametrize("variant", ["bp", "direct", "published"])
def test_networks_fit_nonlinear_function(variant):
    inputs = np.linspace(-2, 2, 150)[:, None]
    test_inputs = np.linspace(-1.9, 1.9, 41)[:, None]
    assert compute_rmse(fit_variant(variant, inputs, inputs**2), test_inputs, test_inputs**2) < 0.3 * np.std(
        test_inputs**2
    )


@parametrize_variant
def test_fit_is_deterministic_given_seed(variant, train_data):
    assert fit_variant(variant, *train_data, seed=2**70) == fit_variant(variant, *train_data, seed=2**70)
    assert (fit_variant(variant, *train_data, seed=1) == fit_variant(variant, *train_data, seed=2)) == (
        variant == "linear"
    )


@parametrize_variant
@pytest.mark.parametrize("max_rows", [10_000, 150], ids=["all_rows", "sampled"])
def test_prediction_follows_sample_weights(variant, max_rows, train_data):
    inputs, outputs = train_data
    heavy = np.arange(200) % 2 == 0
    network = fit_variant(
        variant, inputs, outputs + 100 * heavy[:, None], np.where(heavy, 9.0, 1), network_people=max_rows
    )
    assert np.mean(network.predict(inputs) - outputs) == pytest.approx(90, abs=6)


@parametrize_variant
def test_fit_ignores_zero_weight_rows_and_weight_scale(variant, train_data):
    inputs, outputs = train_data
    network = fit_variant(variant, inputs, outputs, np.where(np.arange(200) < 120, 1024.0, 0))
    assert network.predict(inputs) == pytest.approx(fit_variant(variant, inputs[:120], outputs[:120]).predict(inputs))


@parametrize_variant
def test_minimum_row_count_excludes_duplicates(variant, train_data):
    minimum = get_min_row_count(VARIANTS[variant][0], 4)
    inputs, outputs = train_data[0][:minimum], train_data[1][:minimum]
    assert np.isfinite(fit_variant(variant, inputs, outputs).predict(train_data[0])).all()
    with pytest.raises(TooFewPeopleError) as raised:
        fit_variant(variant, inputs[[*range(minimum - 1), 0]], outputs)
    assert raised.value.message.fields == {"value": minimum - 1, "minimum": minimum}


@parametrize_variant
def test_constant_and_duplicate_columns_preserve_accuracy(variant, train_data, test_data):
    def add_degenerate_columns(inputs):
        return np.column_stack([inputs, inputs[:, 0], np.full(len(inputs), 20.1)])

    outputs = np.column_stack([train_data[1], np.full(200, 333.3)])
    predictions = fit_variant(variant, add_degenerate_columns(train_data[0]), outputs).predict(
        add_degenerate_columns(test_data[0])
    )
    assert predictions[:, -1] == pytest.approx(333.3, abs=0.05)
    assert np.std(predictions[:, :-1] - test_data[1]) < 1.15 * compute_rmse(
        fit_variant(variant, *train_data), *test_data
    )


def test_explicit_settings_are_used(train_data):
    network = fit_variant("direct", *train_data, centres=9, sigma=0.3, kernel="published")
    assert (network.unit_count, network.sigma, network.kernel, network.sigmoid) == (9, 0.3, "published", False)
    assert (fit_variant("direct", *train_data).kernel, fit_variant("published", *train_data).kernel) == (
        "gaussian",
        "published",
    )
    assert fit_variant("bp", *train_data, hidden_units=3).unit_count == 3
    for variant in ("bp", "direct"):
        assert np.ptp(fit_variant(variant, *train_data, ridge=1e6).predict(train_data[0]), axis=0).max() < 0.1


@pytest.mark.parametrize("variant", ["direct", "published"])
def test_published_sigma_predicts_training_mean(variant, train_data, test_data):
    predictions = fit_variant(variant, *train_data, sigma=0.012, kernel="published").predict(test_data[0])
    assert np.abs(predictions - train_data[1].mean(axis=0)).max() < 0.01


@given(st.integers(3, 60), st.integers(1, 80), st.integers(0, 10**6))
def test_network_stores_no_training_row(row_count, centres, seed):
    """The data include one heavily weighted outlier and some duplicate rows."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(1000, 50, (row_count, 3))
    weights = rng.uniform(1, 2, row_count)
    inputs[0] = inputs[0] + 900
    weights[0] = 100
    rows = np.concatenate([np.arange(row_count), rng.integers(0, 3, 8)])
    network = fit_variant("direct", inputs[rows], rng.normal(size=(len(rows), 1)), weights[rows], seed, centres=centres)
    stored_centres = network.input_scale.inverse_transform(np.array(network.centres))
    assert len(stored_centres) == min(centres, row_count // 3)
    assert np.abs(stored_centres[:, None] - inputs).max(axis=2).min() > 0.01
    assert np.abs(stored_centres - inputs[0]).min() > 300
    assert not np.isin([inputs.min(axis=0), inputs.max(axis=0)], network.input_scale.means).any()


@given(st.integers(1, 20), st.integers(0, 30), st.integers(0, 10**6))
def test_every_cluster_has_at_least_three_points(centre_count, extra_count, seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_cauchy((3 * centre_count + extra_count, 2))
    centres = rng.normal(size=(centre_count, 2))
    assert np.bincount(assign_min_size_clusters(points, centres), minlength=centre_count).min() >= 3


def test_every_option_is_documented_and_belongs_to_a_method():
    assert set().union(*OPTIONS_BY_METHOD.values()) == set(NetworkSettings.model_fields)
    assert all(field.description for field in NetworkSettings.model_fields.values())
    with pytest.raises(OptionError) as raised:
        NetworkSettings.from_options(alpha=1.5)
    assert (raised.value.code, raised.value.option) == ("out_of_range", "alpha")


def test_unused_options_depend_on_the_solver():
    assert NetworkSettings(alpha=0.9, ridge=1).find_unused_options("rbf") == ["alpha"]
    assert NetworkSettings(alpha=0.9, ridge=1, solver="published").find_unused_options("rbf") == ["ridge"]
    assert NetworkSettings(centres=9, epochs=5).find_unused_options("bp") == ["centres"]


def test_direct_solver_matches_linear_regression_on_ansur(data_directory):
    names = ("waist_girth", "abdomen_girth", "hip_girth", "stature", "crotch_height", "crotch_length", "thigh_girth")
    inputs, outputs = np.hsplit(
        sloper.read_survey(data_directory / "surveys/ansur1_male.csv").select_complete(names).matrix(names), [4]
    )
    errors = {
        variant: compute_rmse(fit_variant(variant, inputs[:180], outputs[:180]), inputs[180:], outputs[180:])
        for variant in VARIANTS
    }
    assert errors["direct"] == pytest.approx(errors["linear"], rel=0.02)
    assert errors["direct"] < errors["published"]
