from dataclasses import replace

import numpy as np
import pytest
from chart_checks import assert_graded
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import sloper
from sloper.blocks.catalogue import GARMENTS
from sloper.core.fit import FIT_CLASS_COSTS
from sloper.sizing.free import FreeDesigner
from sloper.sizing.graded.search import GradedDesigner
from sloper.sizing.matching import SizeBounds, match_sizes
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.resolution import choose_inch_resolution

FIT = GARMENTS["shirt"].fit
MEASURES = tuple(FIT.tolerances)  # neck, chest, sleeve
PROBLEM = SizingProblem(MEASURES, FIT, "cost", 5, plain=True)
CHEST_VALUES = (500, 600, 880, 960, 1040, 1140, 1260, 1700)


def make_designer(survey, designer_type=GradedDesigner, error_std_devs=None, **options):
    zeros = np.zeros(len(survey), int)
    sample = DesignSample(survey.matrix(MEASURES), survey.weights, zeros, zeros, error_std_devs=error_std_devs)
    return designer_type(sample, replace(PROBLEM, **options))


def match_survey(size_set, survey):
    return match_sizes(survey.matrix(MEASURES), SizeBounds.from_tolerances(size_set.sizes, MEASURES, FIT))


def compute_cost(size_set, survey):
    return np.take(FIT_CLASS_COSTS, match_survey(size_set, survey).fit_class).mean()


def assert_satisfies_problem(size_set, problem, size_count):
    sizes, grading = size_set.sizes, size_set.grading
    offsets = sum(grading.compute_offsets(*item, problem.resolution) for item in enumerate(grading.cells.T))
    assert np.ptp(sizes - offsets, axis=0) == pytest.approx(0, abs=1e-6)
    assert sizes / problem.resolution == pytest.approx(np.rint(sizes / problem.resolution))
    assert len(np.unique(grading.cells, axis=0)) == len(sizes) <= size_count
    assert connected_components(cdist(grading.cells, grading.cells, "cityblock") == 1)[0] == 1
    base = (sizes - offsets)[0]
    for name, values in problem.values.items():
        key = MEASURES.index(name)
        axis = grading.keys.index(key)
        assert np.flatnonzero(grading.steps[:, key]).tolist() == [axis]
        level_offsets = grading.compute_offsets(axis, sorted(grading.positions[axis]), problem.resolution)
        assert base[key] + level_offsets[:, key] == pytest.approx(values)
    if problem.base:
        columns = [MEASURES.index(name) for name in problem.base]
        assert np.isclose(sizes[:, columns], list(problem.base.values())).all(axis=1).any()
    if problem.single_run:
        assert len(grading.keys) == 1
        assert (np.diff(sizes[grading.cells[:, 0].argsort()], axis=0) > problem.resolution / 2).all()


@pytest.mark.parametrize(
    ("designer_type", "is_plain"), [(GradedDesigner, True), (GradedDesigner, False), (FreeDesigner, False)]
)
def test_cost_loss_has_fewer_poor_fits_than_fit_loss(men, male_test_survey, designer_type, is_plain):
    cost_set, fit_set = (
        make_designer(men, designer_type, loss=loss, plain=is_plain).design_sizes(10) for loss in ("cost", "fit")
    )
    assert compute_cost(cost_set, male_test_survey) < compute_cost(fit_set, male_test_survey)
    cost_match, fit_match = (match_survey(size_set, male_test_survey) for size_set in (cost_set, fit_set))
    assert cost_match.is_poor.mean() < 0.85 * fit_match.is_poor.mean()


def test_seed_barely_changes_cost(men, male_test_survey):
    costs = [compute_cost(make_designer(men, seed=seed).design_sizes(20), male_test_survey) for seed in range(3)]
    assert np.ptp(costs) < 0.01


def test_cost_loss_steps_beyond_narrow_tolerance(men):
    fit = sloper.Fit.from_cm(chest_girth=(1, 1, 4, 4))
    chart = sloper.design_chart(men, fit=fit, sizes=4)
    assert chart.grade.axes[0].step["chest_girth"] > 2 * fit.tolerances["chest_girth"].width


def test_design_for_issue_fits_more_with_half_the_sizes(men, male_test_survey):
    issue_chart = sloper.design_chart(men, garment="shirt", sizes=10, issue_by="stature,weight")
    ordinary_chart = sloper.design_chart(men, garment="shirt", sizes=20)
    people = male_test_survey.take(np.arange(2500))
    roster = replace(people, columns={name: people[name] for name in ("stature", "weight")})
    coverages = []
    for chart in (issue_chart, ordinary_chart):
        issued_sizes = chart.to_matrix()[[chart.names.index(name) for name in sloper.assign_sizes(chart, roster).sizes]]
        differences = people.matrix(MEASURES) - issued_sizes
        coverages.append(((differences <= [10, 40, 20]) & (-differences <= [20, 60, 30])).all(axis=1).mean())
    assert coverages[0] > coverages[1]
    assert_graded(issue_chart)


@settings(max_examples=15)
@given(data=st.data(), size_count=st.integers(1, 9), resolution=st.sampled_from([5, 6.35]))
def test_search_satisfies_every_combination_of_constraints(men, data, size_count, resolution):
    is_single_run = data.draw(st.booleans())
    keys = data.draw(st.lists(st.sampled_from(MEASURES), unique=True, max_size=1 if is_single_run else 3))
    medians = {name: round(np.median(men[name]) / resolution) for name in MEASURES}
    offsets = st.lists(st.integers(-20, 20), min_size=1, max_size=6, unique=True).map(sorted)
    values = {name: tuple(resolution * (medians[name] + offset) for offset in data.draw(offsets)) for name in keys}
    base = {
        name: values[name][-1] if name in values else resolution * (medians[name] + 3)
        for name in data.draw(st.lists(st.sampled_from(MEASURES), unique=True, max_size=2))
    }
    designer = make_designer(
        men,
        error_std_devs=data.draw(st.sampled_from([None, np.array([15.0, 0, 20])])),
        loss=data.draw(st.sampled_from(["cost", "fit", "distance"])),
        plain=data.draw(st.booleans()),
        fully_stocked_keys=tuple(keys[: data.draw(st.integers(0, 2))]),
        resolution=resolution,
        single_run=is_single_run,
        values=values,
        base=base,
    )
    size_set = designer.design_sizes(size_count)
    assert_satisfies_problem(size_set, designer.problem, size_count)
    assert_satisfies_problem(designer.design_sizes(size_count, [size_set]), designer.problem, size_count)
    for new_count in (max(1, size_count - 2), size_count + 3):
        assert_satisfies_problem(designer.adapt_sizes(size_set, new_count), designer.problem, new_count)


def test_unpopulated_values_are_not_stocked(men):
    designer = make_designer(men, keys=("chest_girth",), values={"chest_girth": CHEST_VALUES})
    assert sorted(designer.design_sizes(12).sizes[:, 1]) == [880, 960, 1040, 1140, 1260]


@pytest.mark.parametrize(("size_count", "expected_count"), [(12, 8), (8, 8), (3, 3)])
def test_fully_stocked_key_has_every_value_that_size_count_allows(men, size_count, expected_count):
    designer = make_designer(men, values={"chest_girth": CHEST_VALUES}, fully_stocked_keys=("chest_girth",))
    size_set = designer.design_sizes(size_count)
    assert (len(size_set.sizes), len(set(size_set.sizes[:, 1]))) == (size_count, expected_count)


def test_followers_of_uneven_axis_move_in_proportion(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, single_run=True, values="chest=92,98,106,118")
    assert_graded(chart)
    neck_steps, chest_steps, _ = np.diff(chart.to_matrix(), axis=0).T
    assert chest_steps.tolist() == [60, 80, 120]
    assert neck_steps == pytest.approx(chest_steps * neck_steps.sum() / chest_steps.sum(), abs=5)


def test_single_run_step_shrinks_with_size_count(men):
    short_run, long_run = (make_designer(men, single_run=True).design_sizes(size_count) for size_count in (4, 12))
    assert long_run.grading.steps[0, 1] < 0.7 * short_run.grading.steps[0, 1]


def test_plain_keys_are_first_measurements_of_their_axes():
    women = sloper.sample_people(people=600, sex="female", seed=3)
    problem = replace(PROBLEM, measures=tuple(GARMENTS["leggings"].fit.tolerances), fit=GARMENTS["leggings"].fit)
    zeros = np.zeros(len(women), int)
    sample = DesignSample(women.matrix(problem.measures), women.weights, zeros, zeros)
    for seed in range(3):
        grading = GradedDesigner(sample, replace(problem, seed=seed)).design_sizes(5).grading
        is_exclusive = np.count_nonzero(grading.steps, axis=0) == 1
        assert grading.keys[0] == np.flatnonzero(is_exclusive & (grading.steps[0] > 0))[0]


@pytest.mark.parametrize(
    ("fit", "expected"),
    [
        (None, 0.25),
        (FIT, 0.125),
        (GARMENTS["leggings"].fit, 0.25),
        (sloper.Fit.from_cm(neck_girth=(1.27, 1.905)), 0.25),
        (sloper.Fit.from_cm(neck_girth=(0.1, 0.1)), 0.125),
    ],
)
def test_inch_resolution_divides_tolerance_widths(fit, expected):
    assert choose_inch_resolution(fit) == expected
