"""Estimating bodies with `estimate_body` and `estimate_people`."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.blocks.catalogue import GARMENTS
from sloper.core.anatomy import ORDER_CONSTRAINTS, is_valid_adult
from sloper.core.errors import InputError, OptionError
from sloper.estimation.conditioning import compute_explained_variance, condition_gaussian, iter_batches
from sloper.estimation.estimator import get_default_estimator

NAMES = [name for name in get_default_estimator().names if name != "age"]
HEIGHTS = ORDER_CONSTRAINTS[0]


def select_measures(people, *names, **changes):
    return replace(people, columns={name: people[name] for name in names}, **changes)


@given(st.integers(0, 999))
def test_conditioning_matches_gaussian_formula(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(6, 9))
    covariance = root @ root.T
    offsets = np.where(rng.random((30, 5)) < 0.4, np.nan, rng.normal(size=(30, 5)))
    (rows,) = iter_batches(~np.isnan(offsets), 1)
    pattern_indices, precisions, weighted_residuals = condition_gaussian(covariance[:5, :5], offsets[rows])
    variances = compute_explained_variance(precisions, covariance[:5, 5:])[pattern_indices]
    for row, row_residuals, variance in zip(rows, weighted_residuals, variances, strict=True):
        known_indices = np.flatnonzero(~np.isnan(offsets[row]))
        slopes = np.linalg.solve(covariance[np.ix_(known_indices, known_indices)], covariance[known_indices, 5])
        assert row_residuals @ covariance[:5, 5] == pytest.approx(slopes @ offsets[row, known_indices])
        assert variance == pytest.approx(slopes @ covariance[known_indices, 5])


@given(
    st.dictionaries(st.sampled_from(NAMES), st.floats(0, 1), min_size=1, max_size=4), st.sampled_from(["f", "m", None])
)
def test_in_range_values_give_valid_body(fractions, sex):
    limits = sloper.MEASUREMENTS
    known_values = {
        name: limits[name].minimum + fraction * (limits[name].maximum - limits[name].minimum)
        for name, fraction in fractions.items()
    }
    try:
        body = sloper.estimate_body(sloper.Body(measurements=known_values), sex=sex, age=30)
    except InputError as error:
        assert error.code == "impossible_body"  # noqa: PT017
        return
    assert body.known == known_values | {"age": 30}
    for name, (low, high) in body.intervals.items():
        assert 0 < low < body[name] < high
    if len(known_values.keys() & set(HEIGHTS)) < 2:
        assert np.diff([body[name] for name in HEIGHTS]).min() > 0


def test_estimated_heights_are_ordered_between_measured_ones():
    body = sloper.estimate_body(sex="female", knee_height=60, waist_height=75)
    assert np.diff([body[name] for name in HEIGHTS]).min() > 0
    assert body.warnings


@given(st.floats(150, 195), st.floats(0.41, 0.52), st.floats(52, 95), st.sampled_from(["f", "m"]))
def test_estimates_satisfy_anatomy_constraints(stature, leg_ratio, crotch_length, sex):
    body = sloper.estimate_body(
        sex=sex, stature=stature, crotch_height=leg_ratio * stature, crotch_length=crotch_length
    )
    assert is_valid_adult({name: np.array([value]) for name, value in body.measurements.items()}).all()


def test_roster_estimates_match_single_estimates(both_sexes):
    rng = np.random.default_rng(0)
    people = both_sexes.take(np.arange(0, 2100, 30))
    sparse_columns = {
        name: np.where(rng.random(70) < 0.6, np.nan, people[name]) for name in ("weight", "age", "hip_girth")
    }
    people = replace(people, columns={"stature": people["stature"], **sparse_columns})
    result = sloper.estimate_people(people, garment="shirt")
    matches = []
    for row in range(70):
        single = sloper.estimate_body(people.get_body(row), garment="shirt")
        from_roster = result.body(row)
        assert from_roster.measurements == pytest.approx(single.measurements)
        assert (from_roster.estimated, from_roster.sex) == (single.estimated, single.sex)
        assert from_roster.intervals["neck_girth"] == pytest.approx(single.intervals["neck_girth"])
        matches.append(from_roster.measure_next[0].measure == single.measure_next[0].measure)
    assert np.mean(matches) > 0.8  # a roster's recommendation is for the mean of each missingness pattern


def test_unknown_sex_is_weighted_by_likelihood():
    for known_values, sex in (
        ({"stature": 188, "neck": 43}, "male"),
        ({"stature": 155, "neck": 30, "hip": 104}, "female"),
    ):
        assert sloper.estimate_body(**known_values)["wrist_girth"] == pytest.approx(
            sloper.estimate_body(sex=sex, **known_values)["wrist_girth"], abs=0.2
        )
    women, mixture, men = (sloper.estimate_body(stature=169, sex=sex) for sex in ("female", None, "male"))
    assert women["neck_girth"] + 10 < mixture["neck_girth"] < men["neck_girth"] - 10
    assert np.ptp(mixture.intervals["neck_girth"]) > np.ptp(men.intervals["neck_girth"])


def test_estimated_values_are_not_reused_as_measurements():
    body = sloper.estimate_body(sex="male", stature="5 ft 10", weight="170 lb")
    assert sloper.estimate_body(body) == body
    assert sloper.estimate_body(body, hip=110).known.keys() == {"stature", "weight", "hip_girth"}


def test_recommended_measurement_minimises_error(male_test_survey):
    people = male_test_survey.take(np.arange(3000))
    required_names = GARMENTS["leggings"].measures
    first_choice, second_choice, _ = sloper.estimate_body(
        sex="male", stature=176, weight=88, garment="leggings"
    ).measure_next

    def compute_rms_error(*extra):
        result = sloper.estimate_people(select_measures(people, "stature", "weight", *extra), measures=required_names)
        return np.sqrt(np.nanmean([(result.values[name] - people[name]) ** 2 for name in required_names]))

    errors = {name: compute_rms_error(name) for name in required_names}
    assert errors[first_choice.measure] < 1.03 * min(errors.values())
    assert first_choice.gain == pytest.approx(1 - errors[first_choice.measure] / compute_rms_error(), abs=0.08)
    assert second_choice.error_before == pytest.approx(first_choice.error_after)
    complete = sloper.estimate_body(people.get_body(0), garment="leggings")
    assert (complete.measure_next, complete.estimated) == ((), ())


def test_outliers_get_warnings_and_valid_rows_do_not(men):
    people = select_measures(men, "stature", "weight", "chest_girth", "abdomen_girth", "hip_girth")
    assert len(sloper.estimate_people(people).warnings) <= 3
    result = sloper.estimate_people(replace(people, columns={**people.columns, "hip_girth": men["hip_girth"] + 400}))
    assert sum(warning.fields["measurement"] == "hip_girth" for warning in result.warnings.values()) > 0.98 * len(men)
    assert np.array_equal(result.values["hip_girth"], men["hip_girth"] + 400)


def test_extreme_value_gets_warning():
    (warning,) = sloper.estimate_body(sex="female", stature=205).warnings
    assert (warning.code, warning.fields["measurement"]) == ("extreme_value", "stature")
    assert sloper.estimate_body(sex="female", stature=141).warnings == ()
    assert sloper.estimate_body(stature=125, age=40).warnings[0].code == "extreme_value"


@pytest.mark.parametrize(
    ("known_values", "code", "fields"),
    [
        ({}, "no_measurements", {}),
        ({"sex": "f", "age": 30}, "no_measurements", {}),
        ({"height": 17}, "out_of_range", {"option": "height", "measurement": "stature", "value": 17}),
        ({"stature": "tall"}, "invalid_quantity", {"option": "stature"}),
        ({"stature": 160, "age": 12}, "child", {}),
        ({"stature": 135, "weight": 30}, "probable_child", {}),
        ({"crotch_height": 110, "waist_height": 100}, "impossible_body", {}),
        ({"stature": 160, "height": 161}, "duplicate_value", {"option": "height", "measurement": "stature"}),
        ({"statrue": 160}, "unknown_measurement", {"option": "statrue"}),
        ({"stature": 160, "measures": "shirt_length"}, "unknown_measurement", {"option": "measures"}),
        ({"stature": 160, "shirt_length": 7}, "out_of_range", {"option": "shirt_length"}),
        ({"stature": 66, "weight": 150, "unit": "in"}, "ambiguous_unit", {"option": "weight"}),
        ({"stature": 160, "model": "model.json"}, "invalid_type", {}),
    ],
)
def test_invalid_input_error_has_code_and_fields(known_values, code, fields):
    with pytest.raises((InputError, OptionError)) as raised:
        sloper.estimate_body(**known_values)
    assert raised.value.code == code
    assert fields.items() <= raised.value.message.fields.items()


@pytest.mark.parametrize("sex", ["female", "male"])
def test_default_intervals_cover_civilians_and_soldiers(data_directory, sex):
    nhanes = [data_directory / "surveys" / f"nhanes_P_{part}.csv" for part in ("BMX", "DEMO")]
    for people in (
        sloper.read_survey(*nhanes, where=["age>=18", f"sex={sex}"]),
        sloper.read_survey(data_directory / "surveys" / f"ansur2_{sex}.csv"),
    ):
        people = people.select_complete(["stature", "weight", "hip_girth"])
        result = sloper.estimate_people(select_measures(people, "stature", "weight"))
        assert (
            0.87
            < np.mean(
                (result.low["hip_girth"] < people["hip_girth"]) & (people["hip_girth"] < result.high["hip_girth"])
            )
            < 0.99
        )


def test_default_intervals_allow_for_landmark_differences(data_directory):
    people = sloper.read_survey(*sorted((data_directory / "papers").glob("leggings_*.csv")), sex="male")
    known_names = ("stature", "waist_girth", "abdomen_girth", "hip_girth")
    result = sloper.estimate_people(select_measures(people, *known_names))
    inside = [
        (result.low[n] <= people[n]) & (people[n] <= result.high[n]) for n in people.columns if n not in known_names
    ]
    assert np.mean(inside) > 0.65  # their landmarks are up to 8% from the reference's


def test_non_estimable_measurements_are_passed_through():
    default_body = sloper.estimate_body(stature=168)
    body = sloper.estimate_body(stature=168, shirt_length=70, cross_chest=33)
    assert body.measurements == {**default_body.measurements, "shirt_length": 700, "across_chest": 330}
    assert body.known == {"stature": 1680, "shirt_length": 700, "across_chest": 330}
    with pytest.raises(InputError) as raised:
        sloper.estimate_body(shirt_length=70)
    assert raised.value.code == "no_measurements"


def test_estimated_body_round_trips_and_is_immutable():
    body = sloper.estimate_body(stature=168, age=40, shirt_length=70, garment="shirt")
    assert sloper.EstimatedBody.model_validate_json(body.model_dump_json()) == body
    for mapping in (body.measurements, body.intervals):
        with pytest.raises(TypeError, match="immutable"):
            mapping["weight"] = 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [0, 1e300])
def test_zero_or_overflowing_value_is_rejected(value):
    with pytest.raises(InputError) as raised:
        sloper.estimate_body(sloper.Body(measurements={"stature": 1700, "thigh_girth": value}))
    assert raised.value.code == "impossible_body"


def test_model_copy_does_not_share_cached_imputer():
    swapped_model = get_default_estimator().model_copy(
        update={"parts": {"female": get_default_estimator().parts["male"]}}
    )
    woman, man = (sloper.estimate_body(stature=170, sex=sex) for sex in ("female", "male"))
    assert sloper.estimate_body(stature=170, sex="female", model=swapped_model).measurements == man.measurements
    assert woman.measurements != man.measurements


def test_estimate_arrays_are_read_only(men):
    result = sloper.estimate_people(select_measures(men, "stature"))
    for columns in (result.values, result.measured):
        with pytest.raises(ValueError, match="read-only"):
            columns["hip_girth"][0] = 0
