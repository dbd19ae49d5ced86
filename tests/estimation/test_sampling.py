import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.core.body import SEXES
from sloper.core.errors import OptionError
from sloper.core.measurements import MEASUREMENTS
from sloper.estimation.reference import reference
from sloper.estimation.sampling import MEAN_BMI_RANGE, MEAN_STATURE_RANGES, sample_reference
from sloper.files.surveys.read import read_survey

sexes = st.sampled_from(SEXES)
seeds = st.integers(0, 2**70)
HEIGHTS = ("calf_height", "knee_height", "crotch_height", "abdomen_height", "waist_height", "stature")


def compute_weight(stature, bmi):
    return round(bmi * (stature / 1000) ** 2)


@st.composite
def draw_population(draw):
    sex = draw(sexes)
    stature = draw(st.integers(*MEAN_STATURE_RANGES[sex]))
    return sex, stature, compute_weight(stature, draw(st.integers(*MEAN_BMI_RANGE)))


@given(draw_population(), seeds)
def test_samples_satisfy_anatomy_constraints(population, seed):
    sex, stature, weight = population
    people = sample_reference(5000, sex, seed=seed, mean_stature=stature, mean_weight=weight)
    for name, values in people.columns.items():
        # The inequalities are strict, so that clipping to a limit would fail.
        assert MEASUREMENTS[name].minimum < values.min() < values.max() < MEASUREMENTS[name].maximum
    for lower, upper in (*pairwise(HEIGHTS), ("crotch_length_back", "crotch_length"), ("thigh_girth", "hip_girth")):
        assert (people[lower] < people[upper]).all()
    assert people["age"].min() >= 18


@given(sexes, seeds, st.integers(1, 9000), st.lists(st.sampled_from(reference("male").names), min_size=1, unique=True))
def test_sample_is_independent_of_count_and_measures(sex, seed, row_count, measures):
    subset = sample_reference(row_count, sex, seed=seed, measures=measures)
    full_sample = sample_reference(9000, sex, seed=seed)
    assert list(subset.columns) == measures
    assert np.array_equal(subset.matrix(measures), full_sample.matrix(measures)[:row_count])


def test_seeds_and_sexes_are_uncorrelated():
    first_sample, *other_samples = (
        sample_reference(100, sex, seed=seed) for sex, seed in [("male", 0), ("male", 1), ("female", 0)]
    )
    for other_sample in other_samples:
        assert abs(np.corrcoef(first_sample["stature"], other_sample["stature"])[0, 1]) < 0.35


def test_sample_has_sex_weights_canonical_names_and_note():
    people = sample_reference(3, "female", measures=["Bust", "inseam"])
    assert (people.sex, people.ids, people.weights.tolist()) == ("female", None, [1, 1, 1])
    assert list(people.columns) == ["chest_girth", "crotch_height"]
    assert "synthetic" in people.provenance.notes[0]


@pytest.mark.parametrize("sex", SEXES)
def test_ages_are_integers_across_adult_range(sex):
    ages = sample_reference(50_000, sex, measures=["age"])["age"]
    assert np.array_equal(ages, ages.round())
    decades = np.histogram(ages, [20, 30, 40, 50, 60, 70])[0] / len(ages)
    assert ((decades > 0.13) & (decades < 0.21)).all()
    assert 0.005 < (ages == 18).mean() < 0.03


@pytest.mark.parametrize("sex", SEXES)
@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("bmi", MEAN_BMI_RANGE)
def test_sample_means_match_targets_at_bounds(sex, end, bmi):
    stature = MEAN_STATURE_RANGES[sex][end]
    weight = compute_weight(stature, bmi)
    people = sample_reference(100_000, sex, mean_stature=stature, mean_weight=weight, measures=["stature", "weight"])
    assert people["stature"].mean() == pytest.approx(stature, abs=1)
    assert people["weight"].mean() == pytest.approx(weight, rel=0.003)


def test_mean_stature_shifts_weight_but_not_age():
    baseline = sample_reference(50_000, "male")
    short_sample = sample_reference(50_000, "male", mean_stature=1650)
    assert short_sample["stature"].mean() == pytest.approx(1650, abs=1)
    assert short_sample["weight"].mean() == pytest.approx(baseline["weight"].mean() * (1650 / 1750) ** 2, rel=0.03)
    assert short_sample["age"].mean() == pytest.approx(baseline["age"].mean(), abs=0.4)


def test_lower_mean_weight_reduces_girth_and_variance():
    baseline = sample_reference(50_000, "female")
    lean_sample = sample_reference(50_000, "female", mean_weight=55)
    assert lean_sample["weight"].mean() == pytest.approx(55, abs=0.2)
    assert lean_sample["hip_girth"].mean() < baseline["hip_girth"].mean() - 100
    assert np.log(lean_sample["weight"]).std() < 0.8 * np.log(baseline["weight"]).std()


@pytest.mark.parametrize(
    ("options", "code", "fields"),
    [
        ({"mean_stature": 166}, "out_of_range", {"value": 166, "minimum": 1450, "maximum": 1950}),
        ({"mean_stature": 2100}, "out_of_range", {}),
        ({"mean_stature": np.nan}, "out_of_range", {}),
        ({"mean_weight": 0}, "out_of_range", {}),
        ({"mean_weight": np.inf}, "out_of_range", {}),
        ({"mean_weight": 55, "mean_stature": 1900}, "out_of_range", {"value": 55, "minimum": 65, "maximum": 137}),
        ({"measures": []}, "missing_option", {}),
    ],
)
def test_invalid_option_is_identified(options, code, fields):
    with pytest.raises(OptionError) as raised:
        sample_reference(10, "male", **options)
    assert (raised.value.code, raised.value.option) == (code, next(iter(options)))
    assert fields.items() <= raised.value.message.fields.items()


@pytest.mark.parametrize(("name", "suggestion"), [("chest_grth", "chest_girth"), ("shirt_length", "stature")])
def test_unknown_measure_has_suggestion(name, suggestion):
    with pytest.raises(OptionError) as raised:
        sample_reference(10, "male", measures=[name])
    assert (raised.value.code, raised.value.option, raised.value.value) == ("unknown_measurement", "measures", name)
    assert suggestion in raised.value.message.hint


@pytest.mark.parametrize(
    ("option", "value", "code"),
    [("people", 0, "out_of_range"), ("seed", -1, "out_of_range"), ("sex", "both", "invalid_choice")],
)
def test_sample_people_validates_count_seed_and_sex(option, value, code):
    with pytest.raises(OptionError) as raised:
        sloper.sample_people(**{"people": 10, "sex": "male", option: value})
    assert (raised.value.code, raised.value.option) == (code, option)


def test_sample_round_trips_through_csv(tmp_path):
    people = sample_reference(3000, "female", mean_weight=95)
    path = tmp_path / "synthetic.csv"
    names = list(people.columns)
    header = ",".join(f"{name} (mm)" if MEASUREMENTS[name].kind == "length" else name for name in names)
    np.savetxt(path, people.matrix(names), "%.1f", ",", header=header.replace("weight", "weight (kg)"), comments="")
    assert np.abs(read_survey(path).matrix(names) - people.matrix(names)).max() < 0.051


def test_peak_memory_scales_with_requested_columns():
    tracemalloc.start()
    sample_reference(200_000, "male", measures=["stature"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6  # all the columns would take 51 MB
