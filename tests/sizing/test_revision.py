import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from chart_checks import assert_graded, compute_coverage
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import OptionError

RETAIL_TABLE = "Size,UK,Chest (cm),Hip (cm)\nS,36,90-96,92-98\nM,38,96-102,98-104\nL,40,102-110,104-112\n"
GRID_TABLE = """Size,Length,Chest (in),Height (in)
S,Short,33-37,63-67
S,Regular,33-37,67-71
M,Short,37-41,63-67
M,Regular,37-41,67-71
M,Long,37-41,71-75
"""


def get_bodies(chart):
    return {size.name: size.body.measurements for size in chart.sizes}


@settings(max_examples=8)
@given(size_count=st.integers(1, 20))
def test_revision_keeps_names_bodies_and_grade(shirt_study, men, size_count):
    chart = shirt_study.chart
    revised = sloper.design_chart(men, revise=chart, sizes=size_count)
    smaller, larger = sorted([chart, revised], key=len)
    assert len(revised) == size_count
    assert get_bodies(smaller).items() <= get_bodies(larger).items()
    assert [name for name in larger.names if name in smaller.names] == list(smaller.names)
    assert revised.grade.axes[: len(chart.grade.axes)] == chart.grade.axes
    assert (revised.fit, revised.garment) == (chart.fit, "shirt")
    assert_graded(revised)


def test_two_axes_gain_third_unless_plain(men, tmp_path):
    chart = sloper.design_chart(men, garment="shirt", sizes=10, keys="neck,sleeve")
    revised, plain = (sloper.design_chart(men, revise=chart, sizes=16, plain=is_plain) for is_plain in (None, True))
    assert (plain.grade, revised.keys) == (chart.grade, ("neck_girth", "sleeve_length", "chest_girth"))
    assert revised.evidence.fitted.value > plain.evidence.fitted.value
    assert all(("chest" in name) != (name in chart.names) for name in revised.names)
    sloper.save(revised, tmp_path / "chart.json")
    extended = sloper.design_chart(men, revise=sloper.read_chart(tmp_path / "chart.json"), sizes=18)
    assert all("chest" in name for name in set(extended.names) - set(chart.names))


def test_dropped_size_is_least_useful(shirt_study, men, male_test_survey):
    chart = shirt_study.chart
    revised = sloper.design_chart(men, revise=chart, sizes=11, loss="fit")
    subsets = [chart.model_copy(update={"sizes": chart.sizes[:i] + chart.sizes[i + 1 :]}) for i in range(12)]
    coverages = sorted(compute_coverage(subset, male_test_survey) for subset in subsets)
    assert compute_coverage(revised, male_test_survey) >= coverages[-3]


@pytest.mark.parametrize("size_count", [1, 9, 15])
def test_study_reports_people_gained_and_lost(shirt_study, male_test_survey, size_count, tmp_path):
    people = male_test_survey.take(np.arange(2000))
    study = sloper.study_chart(people, revise=shirt_study.chart, sizes=size_count)
    revision = study.revision
    assert (len(revision.added), len(revision.dropped)) == (max(size_count - 12, 0), max(12 - size_count, 0))
    assert revision.previous_metrics.fitted.value == pytest.approx(compute_coverage(shirt_study.chart, people))
    assert (revision.gained > 0, revision.lost > 0) == (size_count > 12, size_count < 12)
    poor_change = study.evidence.poor.value - revision.previous_metrics.poor.value
    assert poor_change == pytest.approx(revision.newly_poor - revision.newly_served)
    assert study.warnings == ()
    sloper.save(study, tmp_path)
    assert sloper.read_chart(tmp_path / "chart.json") == study.chart


def test_revision_on_training_survey_warns(shirt_study, men):
    assert [warning.code for warning in sloper.study_chart(men, revise=shirt_study.chart, sizes=13).warnings] == [
        "same_people"
    ]


def test_csv_of_graded_chart_is_extended_like_its_json(shirt_study, men, tmp_path):
    sloper.save(shirt_study.chart, tmp_path / "chart.csv")
    from_table = sloper.design_chart(men, revise=sloper.read_chart(tmp_path / "chart.csv"), garment="shirt", sizes=14)
    assert get_bodies(from_table) == get_bodies(
        sloper.design_chart(men, revise=shirt_study.chart, sizes=14, plain=True)
    )


def test_table_of_ranges_is_extended_contiguously(men, write_file):
    chart = sloper.read_chart(write_file(RETAIL_TABLE))
    revised = sloper.design_chart(men, revise=chart, sizes=6)
    assert revised.names == ("XS", "S", "M", "L", "XL", "2XL")
    edges = [840, 900, 960, 1020, 1100, 1180, 1260]
    assert [size.ranges["chest_girth"] for size in revised.sizes] == list(itertools.pairwise(edges))
    assert revised["M"].labels == {"UK": "38"}
    assert revised.evidence.poor.value < 0.5


def test_table_with_lengths_keeps_its_order(men, write_file):
    revised = sloper.design_chart(men, revise=sloper.read_chart(write_file(GRID_TABLE)), sizes=8)
    rows = revised.to_matrix()[:, [revised.measures.index(name) for name in ("chest_girth", "stature")]].tolist()
    assert rows == sorted(rows)
    assert "L Regular" in revised.names


def test_open_ranges_are_not_extended(men, write_file):
    chart = sloper.read_chart(write_file("Size,Chest (cm)\nS,<96\nM,96-104\nL,104+\n"))
    study = sloper.study_chart(men, revise=chart, sizes=5)
    assert study.chart.names == chart.names
    assert [(warning.code, warning.fields["value"]) for warning in study.warnings] == [("fewer_sizes", 3)]


def test_uneven_grade_continues_by_its_outermost_steps(men, tmp_path):
    chart = sloper.design_chart(men, garment="shirt", sizes=3, single_run=True, values="chest=102,110,120")
    revised = sloper.design_chart(men, revise=chart, sizes=5)
    assert [size.body["chest_girth"] for size in revised.sizes] == [940, 1020, 1100, 1200, 1300]
    assert len(revised.grade.axes[0].levels) == 5
    sloper.save(revised, tmp_path / "chart.json")
    assert sloper.read_chart(tmp_path / "chart.json") == revised


def test_unchanged_size_count_swaps_only_for_material_gain(men, write_file):
    chart = sloper.read_chart(write_file("Size,Chest (cm)\nXS,72-80\nS,80-88\nM,88-96\nL,96-104\n"))
    revised = sloper.design_chart(men, revise=chart, sizes=4)
    assert revised.names == ("L", "XL", "2XL", "3XL")
    assert sloper.design_chart(men, revise=revised, sizes=4).names == revised.names


def test_revision_keeps_sex_and_unscored_tolerances(shirt_study, both_sexes):
    study = sloper.study_chart(both_sexes, revise=shirt_study.chart, sizes=13, measures="chest")
    assert (study.chart.sex, study.chart.fit) == ("male", shirt_study.chart.fit)
    assert [warning.code for warning in study.warnings] == ["sex_mismatch", "unchecked_measurements"]


def test_revision_inherits_unit_and_issue_measurements(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, unit="in", issue_by="stature,weight")
    revised = sloper.design_chart(men, revise=chart, sizes=6)
    assert (revised.unit, revised.issue_by) == ("in", ("stature", "weight"))
    assert set(chart.names) < set(revised.names)
    assert sloper.design_chart(men, revise=chart, sizes=6, issue_by="all").issue_by == ()


def test_command_revises_version_1_chart(run_command, survey_files, tmp_path):
    stored_path = Path(__file__).parents[1] / "files/stored/chart-v1.json"
    status, _, _ = run_command("sizes", survey_files[1], "--revise", stored_path, "--sizes", 6, "--out", tmp_path)
    assert status == 0
    stored, revised = (json.loads(path.read_text())["sizes"] for path in (stored_path, tmp_path / "chart.json"))
    assert len(revised) == 6
    assert {size["name"]: size["body"] for size in stored}.items() < {
        size["name"]: size["body"] for size in revised
    }.items()


@pytest.mark.parametrize(
    ("options", "code", "option"),
    [
        ({"steps": "chest=8"}, "inapplicable_option", "steps"),
        ({"method": "free"}, "inapplicable_option", "method"),
        ({"unit": "in"}, "conflicting_options", "unit"),
        ({"measures": "hip"}, "unknown_measurement", "measures"),
        ({"revise": "chart.json"}, "invalid_value", "revise"),
    ],
)
def test_invalid_revision_options_are_rejected(shirt_study, men, options, code, option):
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(men, **{"revise": shirt_study.chart, "sizes": 5} | options)
    assert (raised.value.code, raised.value.option) == (code, option)
