import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sloper.core.body import SEXES
from sloper.core.measurements import MEASUREMENTS
from sloper.estimation.reference import compute_arithmetic_mean, reference, shift_means

sexes = st.sampled_from(SEXES)


@pytest.mark.parametrize("sex", SEXES)
def test_reference_is_valid_gaussian_over_surveyed_measurements(sex):
    population = reference(sex)
    assert MEASUREMENTS.keys() - set(population.names) == {"across_chest", "shirt_length"}
    assert np.array_equal(population.covariance, population.covariance.T)
    assert np.linalg.eigvalsh(population.covariance).min() > 1e-5
    assert (np.diff(population.age_scores) > 0).all()


def test_reference_is_cached_and_read_only():
    assert reference("male") is reference("male")
    with pytest.raises(ValueError, match="read-only"):
        reference("male").mean[0] = 0


@given(sexes, st.floats(18, 100), st.floats(600, 2000))
def test_score_transform_round_trips(sex, age, girth):
    population = reference(sex)
    names = ["hip_girth", "age"]
    scores = population.to_gaussian(np.array([girth, age]), names)
    assert scores[0] == pytest.approx(np.log(girth))
    assert population.from_gaussian(scores, names) == pytest.approx([girth, age])


def test_age_score_is_clamped_to_youngest_adult():
    scores = reference("female").to_gaussian(np.array([[0], [10], [18], [19]]), ["age"]).ravel()
    assert scores[0] == scores[1] == scores[2] < scores[3]


@given(sexes, st.floats(1500, 1850), st.floats(60, 85))
def test_shift_means_sets_means_and_preserves_age(sex, stature, weight):
    population = reference(sex)
    shifted_population = shift_means(population, {"stature": stature, "weight": weight})
    age = population.names.index("age")
    assert compute_arithmetic_mean(shifted_population, "stature") == pytest.approx(stature)
    assert compute_arithmetic_mean(shifted_population, "weight") == pytest.approx(weight)
    assert shifted_population.mean[age] == pytest.approx(population.mean[age])
    assert shifted_population.covariance[age, age] == pytest.approx(population.covariance[age, age])
    assert np.linalg.eigvalsh(shifted_population.covariance).min() > 0


def test_sampling_does_not_import_slow_libraries():
    code = (
        "import sys; from sloper.estimation.sampling import sample_reference; sample_reference(1, 'male');"
        "print(*{'scipy', 'sklearn', 'polars'} & sys.modules.keys())"
    )
    assert not subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()
