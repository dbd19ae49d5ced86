"""Grading a chart: monotonic estimates and piece areas, subsets of sizes, and fit models."""

from itertools import permutations

import numpy as np
import pytest
import shapely

import sloper
from sloper.core.errors import OptionError
from sloper.estimation.survey_distributions import build_estimator
from sloper.grading import sizes as grading_sizes


def list_dominance_pairs(chart):
    rows = dict(zip(chart.names, chart.to_matrix(), strict=True))
    return [(small, large) for small, large in permutations(rows, 2) if (rows[large] >= rows[small]).all()]


def find_shrinking_pieces(nest):
    areas = {
        size: {name: shapely.Polygon(piece.outline.xy).area for name, piece in pattern.pieces.items()}
        for size, pattern in nest.patterns.items()
    }
    pairs = list_dominance_pairs(nest.chart)
    assert pairs
    return {name for small, large in pairs for name in areas[small] if areas[large][name] < 0.999 * areas[small][name]}


def make_chart(write_file, text):
    return sloper.read_chart(write_file(text, "chart.csv"))


@pytest.mark.parametrize("garment", ["shirt", "leggings"])
@pytest.mark.parametrize("population", ["male", "female", "both", "ranges"])
def test_measurements_and_piece_areas_are_monotonic_in_size(garment, population, both_sexes, range_chart):
    chart = range_chart
    if population != "ranges":
        wearers = both_sexes if population == "both" else sloper.split_by_sex(both_sexes)[population]
        chart = sloper.design_chart(wearers.take(np.arange(0, len(wearers), 4)), garment=garment, sizes=6)
    nest = sloper.grade_chart(garment, chart)
    assert nest.sizes == chart.names
    assert find_shrinking_pieces(nest) == set()
    for small, large in list_dominance_pairs(chart):
        bodies = nest.patterns[small].body, nest.patterns[large].body
        assert [name for name in bodies[0].measurements if bodies[1][name] < bodies[0][name] - 1e-6] == []
    for size in chart.sizes:
        assert nest.patterns[size.name].body.known == size.body.measurements


def test_decreasing_estimate_is_held_constant(write_file):
    text = "size,waist_girth_cm,hip_girth_cm,thigh_girth_cm\nA,70,100,58\nB,80,100,58\nC,90,100,58\n"
    chart = make_chart(write_file, text)
    independent = [sloper.estimate_body(sex="female", unit="mm", **size.body.known) for size in chart.sizes]
    names = ("calf_girth", "knee_girth", "ankle_girth")
    decreasing = [name for name in names if independent[2][name] < independent[0][name] - 0.5]
    assert decreasing
    bodies = [pattern.body for pattern in sloper.grade_chart("leggings", chart, sex="female").patterns.values()]
    for name in decreasing:
        assert [body[name] for body in bodies] == pytest.approx([independent[1][name]] * 3, abs=1)


def test_estimates_are_linear_in_grade_steps_and_close_to_the_model(shirt_nest):
    chart = shirt_nest.chart
    model = build_estimator(chart.surveyed)
    steps = np.array([[1, *size.steps] for size in chart.sizes])
    for name in shirt_nest.sample.body.estimated:
        graded_values = np.array([pattern.body[name] for pattern in shirt_nest.patterns.values()])
        assert steps @ np.linalg.lstsq(steps, graded_values)[0] == pytest.approx(graded_values, abs=0.01)
        independent = [sloper.estimate_body(size.body, model=model)[name] for size in chart.sizes]
        assert graded_values == pytest.approx(independent, rel=0.03)


NECK_CHART_TEMPLATE = "size,neck_girth_cm,chest_girth_cm,sleeve_length_cm{}\nA,36,100,86{}\nB,43,100,86{}\n"


def test_adjustment_prevents_a_piece_from_shrinking(write_file, monkeypatch):
    chart = make_chart(write_file, NECK_CHART_TEMPLATE.format(",back_length_cm,weight_kg", ",44,78", ",44,78"))
    assert find_shrinking_pieces(sloper.grade_chart("shirt", chart, sex="male")) == set()
    monkeypatch.setattr(grading_sizes, "_MAX_ADJUSTMENT_PASSES", 0)
    assert find_shrinking_pieces(sloper.grade_chart("shirt", chart, sex="male"))


def test_unavoidable_shrinking_piece_produces_a_warning(write_file):
    chart = make_chart(write_file, NECK_CHART_TEMPLATE.format(",shirt_length_cm", ",76", ",76"))
    nest = sloper.grade_chart("shirt", chart, sex="male")
    assert "placket" in find_shrinking_pieces(nest)
    expected = ("piece_shrinks", {"piece": "placket", "size": "B", "smaller_size": "A"})
    assert expected in [(warning.code, warning.fields) for warning in nest.warnings]


def test_subset_of_sizes_matches_the_full_nest(shirt_nest):
    names = shirt_nest.sizes[-2:]
    subset = sloper.grade_chart("shirt", shirt_nest.chart, sizes=names[::-1], sample_size=names[1])
    assert (subset.sizes, subset.sample_size, shirt_nest.sample_size) == (names, names[1], shirt_nest.chart.grade.base)
    assert all(subset.patterns[name] == shirt_nest.patterns[name] for name in names)


def test_fit_models_are_the_closest_and_most_extreme_wearers(shirt_nest, both_sexes):
    chart = shirt_nest.chart
    nest = sloper.grade_chart("shirt", chart, survey=both_sexes, closest=2)
    men = sloper.split_by_sex(both_sexes)["male"]
    issue = sloper.assign_sizes(chart, men)
    bodies = men.matrix(chart.measures)
    assert shirt_nest.fit_models is None
    for size_index, size in enumerate(chart.names):
        wearers = (issue.choices.size_indices[0] == size_index) & (issue.choices.probabilities[0] == 1)
        models = [model for model in nest.fit_models if model.size == size]
        distances = np.sort(np.linalg.norm(bodies[wearers] - chart.to_matrix()[size_index], axis=1))
        assert [model.distance for model in models if "closest" in model.roles] == pytest.approx(distances[:2])
        (widest,) = (model for model in models if "largest chest_girth" in model.roles)
        assert widest.measurements["chest_girth"] == men["chest_girth"][wearers].max()
        assert {model.person for model in models} <= set(men.ids[wearers])


@pytest.mark.parametrize(
    ("options", "code", "fields"),
    [
        ({"sizes": "XXL"}, "unknown_size", {"value": "XXL"}),
        ({"sizes": "S,M", "sample_size": "L"}, "conflicting_options", {"option": "sample_size", "value": "L"}),
        ({"tolerance": "hips=1"}, "unknown_measurement", {"option": "tolerance", "value": "hips"}),
        ({"tolerance": "hip=-1"}, "out_of_range", {"option": "tolerance", "measurement": "hip"}),
        ({"sleeves": "long"}, "unknown_option", {"option": "sleeves"}),
    ],
)
def test_invalid_option_is_rejected(range_chart, options, code, fields):
    with pytest.raises(OptionError) as raised:
        sloper.grade_chart("leggings", range_chart, **options)
    assert raised.value.code == code
    assert fields.items() <= raised.value.message.fields.items()


def test_misspelled_tolerance_suggests_the_closest_name(range_chart):
    with pytest.raises(OptionError) as raised:
        sloper.grade_chart("leggings", range_chart, tolerance="hips=1")
    assert '"hip"' in raised.value.message.hint


def test_sex_that_conflicts_with_the_chart_is_rejected(shirt_nest):
    with pytest.raises(OptionError) as raised:
        sloper.grade_chart("shirt", shirt_nest.chart, sex="female")
    assert (raised.value.code, raised.value.option) == ("conflicting_options", "sex")
