"""Validation of the reference population against real surveys. Run with -s to print the documented figures."""

import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sloper.core.anatomy import compute_bmi, is_valid_adult
from sloper.core.body import SEXES
from sloper.estimation.sampling import sample_reference

script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "fit_reference.py")))

QUANTILES = (0.01, 0.05, 0.5, 0.95, 0.99)
Z_SCORE_90 = 1.645
NON_HISPANIC_ASIAN = "6"
# Mean and standard deviation, in cm, of the 200 men in "Estimating Human Body Dimensions Using RBF Artificial Neural
# Networks Technology and Its Application in Activewear Pattern Making"; then the tolerance on the simulated mean.
CHINESE_MEN = {
    "waist_girth": (79.82, 8.87, 1.5),
    "abdomen_girth": (82.42, 7.47, 1.5),
    "hip_girth": (90.65, 5.08, 1.5),
    "thigh_girth": (51.62, 3.98, 1.5),
    "knee_girth": (36.18, 2.08, 1.5),
    "knee_height": (44.42, 2.35, 1.5),
    "waist_height": (102.89, 4.31, 3),
    "hip_height": (80.15, 3.85, 4),
    "crotch_height": (74.62, 4.10, 5),
    "abdomen_height": (92.32, 4.46, 7.5),
    "crotch_length": (77.40, 4.73, 7.5),
}


@pytest.fixture(scope="module", params=SEXES)
def sex(request):
    return request.param


@pytest.fixture(scope="module")
def surveys(data_directory, sex):
    return script.read_surveys(data_directory / "surveys", sex)


@pytest.fixture(scope="module")
def model_and_test_set(surveys):
    """Return the model fitted to the even rows, and the odd rows as a test set."""
    even, odd = (
        script.Surveys(*(survey.take(np.arange(start, len(survey), 2)) for survey in vars(surveys).values()))
        for start in (0, 1)
    )
    return script.fit_population(even), odd


def compute_quantiles(survey, name):
    return np.quantile(survey[name], QUANTILES, weights=survey.weights, method="inverted_cdf")


def compute_residuals(model, survey, known_names, name):
    """Return the log residuals of `name` given `known_names`, and the model's residual standard deviation."""
    rows = model.get_indices(known_names)
    row = model.names.index(name)
    slopes = model.compute_slopes(known_names)[row]
    expected = (
        model.mean[row] + (model.to_gaussian(survey.matrix(known_names), known_names) - model.mean[rows]) @ slopes
    )
    return np.log(survey[name]) - expected, np.sqrt(model.covariance[row, row] - slopes @ model.covariance[rows, row])


def test_script_reproduces_stored_reference(data_directory):
    assert json.loads(script.render_reference_json(data_directory / "surveys")) == json.loads(
        script.REFERENCE_PATH.read_text()
    )


def test_all_surveyed_people_satisfy_anatomy_constraints(surveys):
    assert all(is_valid_adult(survey.columns).all() for survey in vars(surveys).values())


@pytest.mark.parametrize("name", script.NHANES_MEASURES)
def test_quantiles_match_held_out_civilians(model_and_test_set, sex, name):
    model, held_out = model_and_test_set
    row = model.names.index(name)
    scores = model.mean[row] + np.sqrt(model.covariance[row, row]) * np.array([[-2.326, -1.645, 0, 1.645, 2.326]]).T
    model_quantiles, survey_quantiles = (
        model.from_gaussian(scores, [name]).ravel(),
        compute_quantiles(held_out.nhanes, name),
    )
    print(f"\n{sex} {name}: model {model_quantiles.round(1)}, unseen {survey_quantiles}")
    assert model_quantiles[1:4] == pytest.approx(survey_quantiles[1:4], rel=0.01 if name == "stature" else 0.06)
    assert model_quantiles == pytest.approx(survey_quantiles, rel=0.12)


def test_intervals_cover_held_out_soldiers(model_and_test_set, sex):
    model, held_out = model_and_test_set
    coverage = {}
    for survey in (held_out.ansur2, held_out.ansur1):
        known_names = [name for name in script.NHANES_MEASURES if name in survey.columns]
        for name in sorted(survey.columns.keys() - {*known_names, *coverage}):
            error, deviation = compute_residuals(model, survey, known_names, name)
            coverage[name] = float(np.mean(abs(error) < Z_SCORE_90 * deviation))
    print(f"\n{sex}: 90% intervals hold", {name: round(share, 2) for name, share in coverage.items()})
    assert min(coverage.values()) > 0.8
    assert np.mean(list(coverage.values())) == pytest.approx(0.9, abs=0.02)


def test_model_extrapolates_from_low_to_high_bmi(surveys, sex):
    """This is the closest available test of extrapolating from soldiers to heavy civilians."""

    def split_by_bmi(survey):
        bmi = compute_bmi(survey["stature"], survey["weight"])
        return survey.take(bmi < np.median(bmi)), survey.take(bmi > np.quantile(bmi, 0.95))

    light2, heavy2 = split_by_bmi(surveys.ansur2)
    light1, heavy1 = split_by_bmi(surveys.ansur1)
    model = script.fit_population(replace(surveys, ansur2=light2, ansur1=light1))
    bias = {}
    for heavy, names in (
        (heavy2, ["chest_girth", "neck_girth", "thigh_girth", "biceps_girth"]),
        (heavy1, ["waist_girth"]),
    ):
        known_names = [name for name in script.NHANES_MEASURES if name in heavy.columns]
        bias |= {name: -compute_residuals(model, heavy, known_names, name)[0].mean() for name in names}
    print(f"\n{sex}: overestimates", {name: f"{share:.1%}" for name, share in bias.items()})
    assert max(map(abs, bias.values())) < 0.04


def test_high_bmi_samples_have_plausible_ratios(sex):
    people = sample_reference(100_000, sex)
    heavy = people.take(compute_bmi(people["stature"], people["weight"]) > 40)
    mean = {name: values.mean() for name, values in heavy.columns.items()}
    print(f"\n{sex}, BMI over 40:", {name: round(value) for name, value in mean.items()})
    assert 0.82 < mean["waist_girth"] / mean["abdomen_girth"] < 0.98
    assert 0.88 < mean["chest_girth"] / mean["hip_girth"] < 1.1
    assert 0.55 < mean["thigh_girth"] / mean["hip_girth"] < 0.67
    assert 0.28 < mean["neck_girth"] / mean["chest_girth"] < 0.38


def test_shifted_reference_approximates_asian_americans(surveys, sex):
    origin = surveys.nhanes.get_labels("RIDRETH3")
    subgroup = surveys.nhanes.take(origin.codes == origin.names.index(NON_HISPANIC_ASIAN))
    stature, weight = (np.average(subgroup[name], weights=subgroup.weights) for name in ("stature", "weight"))
    sample = sample_reference(100_000, sex, mean_stature=stature, mean_weight=weight)
    for name in ("weight", "abdomen_girth", "hip_girth"):
        mean = np.average(subgroup[name], weights=subgroup.weights)
        deviation = np.cov(subgroup[name], aweights=subgroup.weights) ** 0.5
        print(f"\n{sex} {name}: {sample[name].mean():.1f} ({sample[name].std():.1f})", end="")
        print(f", observed {mean:.1f} ({deviation:.1f})")
        assert sample[name].mean() == pytest.approx(mean, rel=0.025)
        assert sample[name].std() == pytest.approx(deviation, rel=0.3)


def test_shifted_reference_approximates_published_chinese_men():
    sample = sample_reference(100_000, "male", mean_stature=1660, mean_weight=62)
    for name, (mean, deviation, tolerance) in CHINESE_MEN.items():
        cm = sample[name] / 10
        print(f"\n{name}: {cm.mean():.1f} ({cm.std():.1f}), published {mean} ({deviation})", end="")
        assert cm.mean() == pytest.approx(mean, abs=tolerance)
        assert 0.9 < cm.std() / deviation < 1.6
