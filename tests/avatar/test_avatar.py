from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import trimesh

import sloper
from sloper.avatar.making import make_avatar
from sloper.avatar.measuring import measure_avatar
from sloper.avatar.model import TOLERANCES, Region
from sloper.core.errors import InputError

PEOPLE = {
    "small woman": {"sex": "female", "stature": 145, "weight": 38},
    "very heavy woman": {"sex": "female", "stature": 160, "weight": 160},
    "tall thin man": {"sex": "male", "stature": 203, "weight": 72},
    "navel girth over the seat": {"sex": "male", "stature": 172, "abdomen_girth": 135, "hip_girth": 115},
    "seat at the crotch": {"sex": "male", "stature": 178, "weight": 75, "crotch_height": 85, "hip_height": 85},
    "no sex": {"stature": 170, "weight": 70},
}


def replace_measurements(body, **measurements):
    return sloper.Body(measurements={**body.measurements, **measurements}, sex=body.sex)


def assert_surface_quality(avatar, benchmark):
    leg_gap, arm_gap, angle, shortest, median, longest, intersections = benchmark.inspect_surface(avatar).values()
    assert leg_gap > 15
    assert arm_gap > 40
    assert angle < 65
    assert 2 < shortest < 10 < median < 21
    assert longest < 45
    assert intersections == 0


def find_misses(avatar, body, benchmark):
    errors = {name: value - body[name] for name, value in benchmark.measure_avatar(avatar).items()}
    return {name: error for name, error in errors.items() if abs(error) > TOLERANCES[name]}


@pytest.mark.parametrize("measurements", PEOPLE.values(), ids=PEOPLE)
def test_avatar_matches_measurements_and_has_valid_surface(measurements, benchmark):
    body = sloper.estimate_body(**measurements)
    avatar = make_avatar(body)
    assert find_misses(avatar, body, benchmark).keys() == avatar.misses.keys() <= {"crotch_length_back"}
    for name in ("waist", "abdomen", "hip", "knee", "calf"):
        assert avatar.levels[f"{name}_girth"] == body[f"{name}_height"]
    assert avatar.sex == body.sex
    assert_surface_quality(avatar, benchmark)


@pytest.mark.parametrize("sex", ["female", "male"])
def test_extreme_survey_bodies_match_measurements(sex, data_directory, benchmark):
    people = sloper.estimate_people(sloper.read_survey(data_directory / "surveys" / f"ansur1_{sex}.csv"))
    for row in benchmark.find_extreme_rows(people.values):
        avatar = make_avatar(people.body(row))
        assert find_misses(avatar, people.body(row), benchmark).keys() <= avatar.misses.keys() <= {"crotch_length_back"}


def test_measure_avatar_agrees_with_independent_implementation(female_avatar, benchmark):
    measurements = measure_avatar(female_avatar)
    expected = benchmark.measure_avatar(female_avatar)
    assert measurements.keys() == TOLERANCES.keys()
    assert expected == pytest.approx({name: measurements[name] for name in expected}, abs=0.05)


def test_mesh_is_closed_outward_facing_and_symmetric(female_avatar):
    vertices = female_avatar.vertices
    mesh = trimesh.Trimesh(vertices, female_avatar.faces, process=False)
    assert mesh.is_volume
    assert (mesh.body_count, mesh.euler_number) == (1, 2)
    assert mesh.volume / 1e6 == pytest.approx(62, rel=0.1)  # a person is about as dense as water
    assert vertices[:, 1].min() == 0
    assert mesh.kdtree.query(vertices * (-1, 1, 1))[0].max() == 0
    assert np.linalg.norm(female_avatar.normals, axis=1) == pytest.approx(1)
    assert female_avatar.normals[vertices[:, 1].argmax(), 1] > 0.99


def test_region_extents_match_anatomy(female_avatar, woman):
    x, y, z = (
        {region: coordinate[female_avatar.regions == region] for region in Region}
        for coordinate in female_avatar.vertices.T
    )
    assert x[Region.RIGHT_LEG].max() < 0 < x[Region.LEFT_LEG].min()
    assert y[Region.FEET].max() <= y[Region.LEFT_LEG].min() < y[Region.LEFT_LEG].max() < woman["crotch_height"]
    assert y[Region.TRUNK].min() == pytest.approx(woman["crotch_height"], abs=1)
    assert y[Region.TRUNK].max() <= y[Region.HEAD].min()
    assert x[Region.ARMS].max() > 2 * x[Region.TRUNK].max()
    assert z[Region.FEET].max() > z[Region.LEFT_LEG].max()  # toes point forward


def test_avatar_is_deterministic_and_immutable(female_avatar, woman):
    assert np.array_equal(make_avatar(woman).vertices, female_avatar.vertices)
    with pytest.raises(FrozenInstanceError):
        female_avatar.sex = None
    with pytest.raises(ValueError, match="read-only"):
        female_avatar.vertices[0] = 0


@pytest.mark.parametrize("change", [-40, 40])
def test_crotch_length_varies_independently(change, woman, benchmark):
    lengths = {"crotch_length": change, "crotch_length_back": change / 2}
    body = replace_measurements(woman, **{name: woman[name] + delta for name, delta in lengths.items()})
    assert find_misses(make_avatar(body), body, benchmark) == {}


@pytest.mark.parametrize(("name", "value"), [("crotch_length", 1300), ("crotch_length", 450), ("waist_girth", 1900)])
def test_infeasible_measurement_is_listed_in_misses(name, value, woman, benchmark):
    body = replace_measurements(woman, **{name: value})
    avatar = make_avatar(body)
    misses = find_misses(avatar, body, benchmark)
    assert name in misses
    assert misses.keys() <= avatar.misses.keys()
    assert avatar.misses[name] == pytest.approx(misses[name], abs=0.1)
    assert benchmark.inspect_surface(avatar)["edges that pierce a face"] == 0


def test_benchmark_detects_self_intersection(benchmark):
    corners = [(0, 0, 0), (9, 0, 0), (0, 9, 0), (1, 1, -3), (1, 2, 3), (2, 1, 3)]
    assert benchmark.count_self_intersections(trimesh.Trimesh(corners, [(0, 1, 2), (3, 4, 5)], process=False)) == 2


def test_incomplete_body_is_rejected():
    with pytest.raises(InputError) as raised:
        make_avatar(sloper.Body(measurements={"stature": 1700}))
    assert (raised.value.code, raised.value.measurement) == ("missing_measurement", "neck_girth")


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("hip_girth", 96, "out_of_range"),
        ("calf_height", 500, "measurements_out_of_order"),
        ("knee_height", 700, "impossible_proportion"),
    ],
)
def test_impossible_body_is_rejected(name, value, code, woman):
    with pytest.raises(InputError) as raised:
        make_avatar(replace_measurements(woman, **{name: value}))
    assert (raised.value.code, raised.value.measurement, raised.value.value) == (code, name, value)
