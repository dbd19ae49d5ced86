import json
import re
from dataclasses import replace

import numpy as np
import pytest

import sloper
from sloper.core.errors import InputError, SloperError
from sloper.core.survey import Labels

INPUTS = ["stature", "waist_girth", "hip_girth"]
OUTPUTS = ["crotch_height", "thigh_girth", "knee_girth"]
METHODS = ["adapted", "rbf", "bp", "linear"]


def train_model(people, **options):
    return sloper.train_model(people, **{"inputs": INPUTS, "outputs": OUTPUTS} | options)


def take_rows(people, row_count, start=0):
    return people.take(np.arange(start, start + row_count))


def replace_columns(people, **columns):
    return replace(people, columns={**people.columns, **columns})


def score_model(model, people, inputs=INPUTS, outputs=OUTPUTS):
    """Return the RMS error and the interval coverage of `model` on `people`."""
    result = sloper.estimate_people(replace(people, columns={name: people[name] for name in inputs}), model=model)
    estimates = (result.values, result.low, result.high)
    value, low, high = (np.array([columns[name] for name in outputs]).T for columns in estimates)
    targets = people.matrix(outputs)
    return np.sqrt(np.nanmean((value - targets) ** 2)), np.mean((low <= targets) & (targets <= high))


def compute_linear_error(train, test):
    """Return the test RMS error of ordinary least squares."""
    train_x, test_x = (np.insert(people.matrix(INPUTS), 0, 1, axis=1) for people in (train, test))
    coefficients = np.linalg.lstsq(train_x, train.matrix(OUTPUTS))[0]
    return np.sqrt(np.mean((test_x @ coefficients - test.matrix(OUTPUTS)) ** 2))


@pytest.fixture(scope="module")
def shifted_men(male_test_survey):
    """Return people whose measuring protocol and proportions differ from the reference population's."""
    thighs = male_test_survey["thigh_girth"] * 0.94 * (male_test_survey["stature"] / 1750) ** 0.5
    return replace_columns(male_test_survey, thigh_girth=thighs, crotch_height=male_test_survey["crotch_height"] - 40)


@pytest.mark.parametrize("method", METHODS)
def test_method_is_accurate_calibrated_and_round_trips(method, shifted_men, tmp_path):
    train, test = take_rows(shifted_men, 600), take_rows(shifted_men, 4000, 600)
    model = train_model(train, method=method)
    error, coverage = score_model(model, test)
    assert error < 1.03 * compute_linear_error(train, test)
    assert coverage == pytest.approx(0.9, abs=0.025)
    assert np.sqrt(np.mean([output.error**2 for output in model.accuracy.values()])) == pytest.approx(error, rel=0.08)
    sloper.save(model, tmp_path / "model.json")
    assert score_model(sloper.read_model(tmp_path / "model.json"), test) == (error, coverage)


@pytest.mark.parametrize(("method", "row_count"), [("adapted", 5), ("adapted", 10), ("linear", 15), ("rbf", 15)])
def test_intervals_are_calibrated_with_few_rows(method, row_count, shifted_men):
    test = take_rows(shifted_men, 500, 5000)
    errors, coverages = np.array(
        [score_model(train_model(take_rows(shifted_men, row_count, 20 * n), method=method), test) for n in range(25)]
    ).T
    assert 0.86 < coverages.mean() < 0.96
    if method == "adapted":
        assert errors.mean() < 0.8 * score_model(None, test)[0]
        assert errors.mean() < np.mean(
            [compute_linear_error(take_rows(shifted_men, 2 * row_count, 40 * n), test) for n in range(25)]
        )


def test_incomplete_rows_are_used_without_bias(shifted_men):
    train, test = take_rows(shifted_men, 3000), take_rows(shifted_men, 3000, 3000)
    rng = np.random.default_rng(0)
    sparse_columns = {name: np.where(rng.random(3000) < 0.5, np.nan, train[name]) for name in INPUTS[1:] + OUTPUTS}
    sparse_columns["thigh_girth"][train["stature"] > 1780] = np.nan  # missingness depends on stature
    error, coverage = score_model(train_model(replace_columns(train, **sparse_columns)), test)
    assert (error, coverage) == (
        pytest.approx(compute_linear_error(train, test), rel=0.015),
        pytest.approx(0.9, abs=0.03),
    )


def test_intervals_are_calibrated_with_many_sparse_columns(men):
    rng = np.random.default_rng(0)
    names = [name for name in men.columns if name != "age"][:14]
    train = take_rows(men, 400)
    sparse_columns = {name: np.where(rng.random(400) < 0.6, np.nan, train[name]) for name in names[1:]}
    model = sloper.train_model(replace_columns(train, **sparse_columns), inputs=names[:3], outputs=names[3:])
    assert score_model(model, take_rows(men, 1000, 400), names[:3], names[3:])[1] == pytest.approx(0.9, abs=0.035)


def test_sparse_column_survives_subsampling():
    people = sloper.sample_people(people=45_000, sex="male", measures=[*INPUTS, "wrist_girth"])
    hands = np.where(np.arange(45_000) % 9000 == 1, 1.2 * people["wrist_girth"], np.nan)
    assert (
        train_model(replace_columns(people, hand_girth=hands), outputs="hand_girth").accuracy["hand_girth"].people == 5
    )


def test_small_sample_does_not_disclose_correlations(men):
    """Permuting one column between people leaves the covariance of the inputs unchanged."""
    people = take_rows(men, 6)
    permuted_survey = replace_columns(people, hip_girth=people["hip_girth"][::-1])
    original_gaussian, permuted_gaussian = (
        train_model(survey).parts["male"].population.gaussian for survey in (people, permuted_survey)
    )
    block = np.ix_(*2 * [original_gaussian.get_indices(INPUTS)])
    assert original_gaussian.covariance[block] == pytest.approx(permuted_gaussian.covariance[block], rel=1e-3)


def test_custom_measurement_intervals_hold_with_missing_input(male_test_survey):
    noise = np.random.default_rng(0).normal(0, 5, len(male_test_survey))
    people = replace_columns(male_test_survey, custom=0.82 * male_test_survey["stature"] + noise)
    model = train_model(take_rows(people, 100), inputs="stature,weight", outputs="custom")
    assert score_model(model, take_rows(people, 2000, 100), ["weight"], ["custom"])[1] > 0.85


def test_weights_shift_estimates(shifted_men):
    train = take_rows(shifted_men, 1000)
    long_legs = np.arange(1000) % 2 == 0
    train = replace_columns(train, crotch_height=train["crotch_height"] + 100 * long_legs)
    unweighted_estimate, weighted_estimate = (
        sloper.estimate_body(stature=176, model=train_model(replace(train, weights=weights)))["crotch_height"]
        for weights in (np.ones(1000), 1 + 8 * long_legs)
    )
    assert weighted_estimate - unweighted_estimate == pytest.approx(40, abs=4)


def test_row_order_does_not_change_model(men):
    people = take_rows(men, 60)
    assert train_model(people) == train_model(people.take(np.arange(60)[::-1]))


def test_custom_measurement_works_as_output_and_input(shifted_men):
    people = replace_columns(shifted_men, hand_girth=1.2 * shifted_men["wrist_girth"])
    model = train_model(take_rows(people, 300), outputs="hand_girth")
    error, coverage = score_model(model, take_rows(people, 2000, 300), outputs=["hand_girth"])
    assert (error < 0.8 * people["hand_girth"].std(), coverage) == (True, pytest.approx(0.9, abs=0.04))
    small, large = (sloper.estimate_body(hand_girth=hand, model=model)["stature"] for hand in (19, 24))
    assert small < large


def test_model_has_a_part_for_each_sex(both_sexes):
    assert {sex: part.people for sex, part in train_model(both_sexes).parts.items()} == {"female": 600, "male": 1500}
    male_model = train_model(take_rows(both_sexes, 1503))
    with pytest.raises(InputError, check=lambda error: error.code == "untrained_sex"):
        sloper.estimate_body(sex="female", stature=160, model=male_model)
    assert sloper.estimate_body(stature=170, model=male_model).warnings[0].code == "assumed_sex"
    unlabelled_model = train_model(replace(both_sexes, labels={}))
    assert list(unlabelled_model.parts) == ["any"]
    assert score_model(unlabelled_model, both_sexes)[1] == pytest.approx(0.9, abs=0.02)
    mostly_male = Labels(("male", "not stated"), (np.arange(2100) > 2000).astype(int))
    assert train_model(replace(both_sexes, labels={"sex": mostly_male})).parts["male"].people == 2001


def test_missing_and_unknown_inputs_are_reported(men):
    network = train_model(take_rows(men, 50), method="linear")
    adapted_model = train_model(take_rows(men, 50))
    with pytest.raises(SloperError) as raised:
        sloper.estimate_body(stature=170, waist=80, model=network)
    assert (raised.value.code, raised.value.measurement) == ("missing_measurement", "hip_girth")
    with pytest.raises(SloperError) as raised:
        sloper.estimate_body(stature=170, waist=80, hip=95, neck=38, model=network)
    assert (raised.value.code, raised.value.measurement) == ("unknown_measurement", "neck_girth")
    assert sloper.estimate_body(sex="m", neck=38, model=adapted_model).warnings[0].code == "untrained_measurements"
    assert sloper.estimate_body(stature=170, age=20, model=adapted_model)["waist_girth"] == pytest.approx(
        sloper.estimate_body(stature=170, model=adapted_model)["waist_girth"]
    )


def test_extrapolation_warns(men):
    model = train_model(men.take(men["stature"] < 1700), method="rbf")
    warning = sloper.estimate_body(stature=190, waist=90, hip=104, model=model).warnings[0]
    assert (warning.code, warning.fields["measurement"]) == ("improbable_value", "stature")
    assert "far outside the range" in warning  # no field distinguishes extrapolation


@pytest.mark.parametrize("method", METHODS)
def test_model_and_report_contain_no_individual_values(method, men, tmp_path):
    people = take_rows(men, 13)
    study = sloper.study_model(people, inputs=INPUTS, outputs=OUTPUTS, method=method, beside=method)
    sloper.save(study, tmp_path / "model.json")
    stored_values = [float(token) for token in re.findall(r"-?\d+\.\d+", (tmp_path / "model.json").read_text())]
    plotted_values = [value for curve in study.calibration_curves.values() for value in curve.measured]
    values = people.matrix(INPUTS + OUTPUTS).round(3).ravel()
    assert np.abs(np.subtract.outer([*stored_values, *plotted_values], [*values, *np.log(values)])).min() > 1e-6
    assert [len(curve.measured) for curve in study.calibration_curves.values()] == [2, 2, 2]


@pytest.mark.parametrize(
    ("row_count", "options", "code", "fields"),
    [
        (4, {}, "too_few_people", {"value": 4, "minimum": 5}),
        (30, {"outputs": "stature"}, "conflicting_options", {"measurement": "stature"}),
        (30, {"outputs": "age"}, "invalid_measurement", {"option": "outputs", "measurement": "age"}),
        (30, {"outputs": "hand_girth"}, "missing_column", {"measurement": "hand_girth"}),
        (30, {"centres": 5}, "inapplicable_option", {"option": "centres"}),
        (30, {"method": "rbf", "alpha": 0.9}, "inapplicable_option", {"option": "alpha"}),
        (11, {"method": "linear"}, "too_few_people", {"value": 11, "minimum": 12}),
    ],
)
def test_invalid_options_are_rejected(men, row_count, options, code, fields):
    with pytest.raises(SloperError) as raised:
        train_model(take_rows(men, row_count), **options)
    assert raised.value.code == code
    assert fields.items() <= raised.value.message.fields.items()


@pytest.mark.parametrize(
    ("corrupt", "code", "reason"),
    [
        (lambda model: model.update(version=2), "unsupported_version", ""),
        (lambda model: model.update(format="sloper-chart"), "wrong_format", ""),
        (lambda model: model.update(method="bp"), "invalid_value", "must use the method"),
        (lambda model: model["outputs"].pop(), "invalid_value", "each network must have"),
        (
            lambda model: model["parts"]["male"]["population"]["covariance"][0].__setitem__(0, -1),
            "invalid_value",
            "covariance",
        ),
        (lambda model: model["parts"]["male"]["population"]["mean"].pop(), "invalid_value", "covariance of length"),
    ],
)
def test_corrupt_model_is_rejected(men, tmp_path, corrupt, code, reason):
    path = tmp_path / "model.json"
    sloper.save(train_model(take_rows(men, 20), method="linear"), path)
    document = json.loads(path.read_text())
    corrupt(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError) as raised:
        sloper.read_model(path)
    assert raised.value.code == code
    assert reason in str(raised.value)  # the validators of a stored model share one code


def test_ten_local_rows_correct_distribution_shift(data_directory):
    names = {"inputs": ["stature", "weight"], "outputs": ["abdomen_girth", "hip_girth"]}
    files = [data_directory / "surveys" / f"nhanes_P_{part}.csv" for part in ("BMX", "DEMO")]
    civilians = sloper.read_survey(*files, where=["age>=18", "sex=male"]).select_complete(
        [*names["inputs"], *names["outputs"]]
    )
    soldiers = train_model(sloper.read_survey(data_directory / "surveys" / "ansur1_male.csv"), **names)
    test = take_rows(civilians, 2000, 200)
    error, coverage = np.mean(
        [score_model(train_model(take_rows(civilians, 10, 10 * n), **names), test, **names) for n in range(20)], axis=0
    )
    assert error < 0.8 * score_model(soldiers, test, **names)[0]
    assert coverage == pytest.approx(0.9, abs=0.04)


def test_model_trained_on_children_estimates_children(data_directory):
    names = {"inputs": ["stature", "weight"], "outputs": ["abdomen_girth"]}
    files = [data_directory / "surveys" / f"nhanes_P_{part}.csv" for part in ("BMX", "DEMO")]
    children = sloper.read_survey(*files, where="age=5..11").select_complete(
        ["stature", "weight", "abdomen_girth", "age"]
    )
    model = train_model(take_rows(children, 500), **names)
    error, coverage = score_model(model, take_rows(children, 1000, 500), **names)
    assert (model.children, error < 35, coverage) == (True, True, pytest.approx(0.9, abs=0.035))
    assert sloper.estimate_body(stature=120, weight=23, age=7, model=model).estimated == ("abdomen_girth",)
    age_model = train_model(children, inputs="age,weight", outputs="stature")
    stature_at_6, stature_at_10 = (
        sloper.estimate_body(weight=30, age=age, model=age_model)["stature"] for age in (6, 10)
    )
    assert stature_at_10 - stature_at_6 > 60
