import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import sloper
from sloper.core.errors import OptionError
from sloper.core.messages import Option
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.published.designers import KMeansGridDesigner, SvcGaDesigner
from sloper.sizing.published.levels import EvenLevels, KMeansLevels
from sloper.sizing.published.settings import PublishedSettings
from sloper.sizing.published.trimming import OutlierTrimmer, select_outliers

MEASURES = ("sleeve_length", "neck_girth", "chest_girth", "across_back", "back_length")
KEYS = MEASURES[:2]
BODIES = sloper.sample_people(people=400, sex="male", measures=MEASURES).matrix(MEASURES).round()
BOTH_DESIGNERS = pytest.mark.parametrize("method", [SvcGaDesigner, KMeansGridDesigner])


def make_designer(
    method=SvcGaDesigner, bodies=BODIES, weights=None, keys=KEYS, steps=None, resolution=1, seed=0, **options
):
    zeros = np.zeros(len(bodies), int)
    people = DesignSample(bodies, np.ones(len(bodies)) if weights is None else weights, zeros, zeros)
    settings = PublishedSettings.from_options(**{"population": 6, "generations": 3} | options)
    measures = MEASURES[: bodies.shape[1]]
    return method(
        people,
        SizingProblem(
            measures, None, "distance", resolution, keys=keys, steps=steps or {}, seed=seed, settings=settings
        ),
    )


@BOTH_DESIGNERS
@given(
    row_count=st.sampled_from([22, 120]),
    column_count=st.integers(1, 5),
    factors=st.integers(1, 3),
    max_sizes=st.integers(1, 40),
    resolution=st.sampled_from([1, 2.54, 50]),
    coverage=st.sampled_from([0, 0.5, 0.92, 1]),
    seed=st.integers(0, 99),
)
def test_design_is_a_rounded_grid(method, row_count, column_count, factors, max_sizes, resolution, coverage, seed):
    bodies = BODIES[seed : seed + row_count, :column_count]
    weights = np.random.default_rng(seed).integers(0, 9, row_count) / 4
    options = {"factors": min(factors, column_count), "coverage": coverage, "generations": 1, "population": 3}
    size_set = make_designer(
        method, bodies, weights, keys=(), resolution=resolution, seed=seed, **options
    ).design_sizes(max_sizes)
    sizes = size_set.sizes
    grading = size_set.grading
    diagnostics = size_set.diagnostics
    assert 1 <= len(np.unique(sizes[:, grading.keys], axis=0)) == len(sizes) <= max_sizes
    assert sizes / resolution == pytest.approx(np.rint(sizes / resolution))
    assert len(set(grading.keys)) == options["factors"]
    for key, levels in zip(grading.keys, grading.cells.T, strict=True):
        assert np.array_equal(np.sign(sizes[:, key] - sizes[:, key, None]), np.sign(levels - levels[:, None]))
    assert diagnostics.loss.mean == pytest.approx(
        np.average(cdist(bodies, sizes).min(axis=1), weights=weights), abs=1e-4
    )
    assert method is KMeansGridDesigner or diagnostics.clustering.coverage >= coverage - 1e-9


def test_search_loss_includes_outliers_and_inlier_loss_excludes_them():
    size_set = make_designer(population=20, generations=5).design_sizes(20)
    loss = size_set.diagnostics.loss
    clustering = size_set.diagnostics.clustering
    assert loss.total == pytest.approx(cdist(BODIES, size_set.sizes).min(axis=1).sum())
    assert loss.total - 1e-6 <= clustering.search.history[-1].best_loss < 1.02 * loss.total
    assert clustering.inlier_loss.person_count == round(400 * clustering.coverage) < 400
    assert clustering.inlier_loss.total < loss.total < make_designer(coverage=1).design_sizes(20).diagnostics.loss.total


def test_seed_determines_search():
    first_run, same_seed_run, other_seed_run = (
        make_designer(seed=seed).design_sizes(12).diagnostics.clustering.search for seed in (1, 1, 2)
    )
    assert first_run == same_seed_run != other_seed_run


def test_full_coverage_maps_every_row_to_a_uniform_grid_cell():
    size_set = make_designer(coverage=1).design_sizes(20)
    assert size_set.diagnostics.clustering.search is None
    steps = [np.polyfit(size_set.grading.cells[:, key], size_set.sizes[:, key], 1, full=True) for key in (0, 1)]
    assert [residual[0] for _, residual, *_ in steps] == pytest.approx([0, 0], abs=1e-9)
    half_widths = np.array([line[0] / 2 + 0.501 for line, *_ in steps])
    assert (np.abs(BODIES[:, None, :2] - size_set.sizes[:, :2]) <= half_widths).all(axis=2).any(axis=1).all()


@BOTH_DESIGNERS
def test_secondary_measurements_are_weighted_level_means(method):
    weights = 1 + (BODIES[:, 2] > 1050) * 3.0
    size_set = make_designer(method, weights=weights, coverage=1, levels="4,3").design_sizes(12)
    necks, first_indices = np.unique(size_set.sizes[:, 1], return_index=True)
    level_indices = np.abs(BODIES[:, 1, None] - necks).argmin(axis=1)
    means = [
        np.average(BODIES[level_indices == level, 2], weights=weights[level_indices == level]) for level in range(3)
    ]
    assert size_set.sizes[first_indices, 2] == pytest.approx(means, abs=0.5)


@BOTH_DESIGNERS
def test_size_never_discloses_an_isolated_body(method):
    outlier = np.array([1150, 560, 1777, 666, 640])
    sizes = make_designer(method, np.vstack([BODIES, outlier]), coverage=1).design_sizes(40).sizes
    assert not (sizes[:, 2:] == outlier[2:]).any()


@BOTH_DESIGNERS
def test_cell_rule_assigns_by_key_measurements(method):
    size_set = make_designer(method, size_rule="cell").design_sizes(12)
    distances = cdist(BODIES, size_set.sizes)
    key_distances = cdist(BODIES[:, :2], size_set.sizes[:, :2])
    cell_distances = np.ma.array(distances, mask=key_distances > key_distances.min(axis=1, keepdims=True) + 1e-9)
    assert distances.min(axis=1).mean() < cell_distances.min(axis=1).mean() - 1e-6 <= size_set.diagnostics.loss.mean
    assert size_set.diagnostics.loss.mean <= cell_distances.max(axis=1).mean() + 1e-6


@BOTH_DESIGNERS
def test_searched_shape_is_no_worse_than_any_full_grid(method):
    def compute_loss(**levels):
        return make_designer(method, coverage=1, **levels).design_sizes(12).diagnostics.loss.total

    assert compute_loss() <= min(
        compute_loss(levels=(level_count, 12 // level_count)) for level_count in (1, 2, 3, 4, 6, 12)
    )


def test_pinned_steps_are_preserved_and_sparsest_cells_are_omitted():
    size_set = make_designer(steps={"sleeve_length": 30, "neck_girth": 10}, svc_c=0.02, svc_q=9).design_sizes(8)
    assert len(size_set.sizes) == 8
    assert size_set.diagnostics.omitted_cell_count > 0
    assert not np.ptp(size_set.sizes[:, :2] - size_set.grading.cells * [30, 10], axis=0).any()
    assert cdist([BODIES[:, :2].mean(axis=0)], size_set.sizes[:, :2]).min() < 3  # the inlier mean is a size
    assert (size_set.diagnostics.clustering.c, size_set.diagnostics.clustering.q) == (0.02, 9)


def test_adapt_reuses_clustering(monkeypatch):
    method = make_designer()
    size_set = method.design_sizes(12)
    monkeypatch.delattr("sloper.sizing.published.trimming.fit_sphere")
    smaller_set = method.adapt_sizes(size_set, 5)
    larger_set = method.adapt_sizes(size_set, 24)
    assert len(smaller_set.sizes) <= 5 < 12 < len(larger_set.sizes) <= 24
    assert smaller_set.diagnostics.loss.total > size_set.diagnostics.loss.total > larger_set.diagnostics.loss.total


def test_large_survey_is_subsampled():
    diagnostics = make_designer(sphere_people=100).design_sizes(6).diagnostics
    assert (diagnostics.survey_size, diagnostics.loss.person_count) == (400, 100)


def test_outliers_are_selected_by_distance_then_cluster_weight():
    labels = np.array([0, 1, 1, 2, -1, -1])
    kernel_sums = np.array([9, 9, 9, 9, 2, 1])
    weights = np.array([80, 5, 5, 4, 3, 3])
    outlier_rows = [
        np.flatnonzero(select_outliers(labels, kernel_sums, weights, coverage)).tolist()
        for coverage in (1, 0.97, 0.9, 0.81, 0)
    ]
    assert outlier_rows == [[], [5], [3, 4, 5], [3, 4, 5], [1, 2, 3, 4, 5]]


@pytest.mark.parametrize(("c", "q"), [(0.7, 163), (0.01, 30), (0.05, 100)])
def test_find_inliers_matches_trim_outliers(c, q):
    trimmer = OutlierTrimmer(BODIES[:, :2], np.ones(400), PublishedSettings())
    assert np.array_equal(trimmer.find_inliers(c, q), trimmer.trim_outliers(c, q).inlier_mask)


def test_even_levels_align_on_mean_and_span_values():
    levels = EvenLevels(np.array([85.0, 100, 135]), np.array([7.0, 90, 3]), resolution=1)
    assert levels(1).tolist() == [100]
    assert levels(2).tolist() == pytest.approx([82.5, 117.5], abs=0.5)
    assert levels(5).tolist() == [90, 100, 110, 120, 130]


@given(st.integers(0, 999))
def test_kmeans_levels_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.normal(900, 40, 22))
    weights = rng.uniform(1, 3, 22)

    def compute_means_and_error(cuts):
        parts = np.split(np.arange(22), cuts)
        means = [np.average(values[part], weights=weights[part]) for part in parts]
        return means, weights @ np.square(values - np.repeat(means, list(map(len, parts))))

    splits = (compute_means_and_error(cuts) for cuts in combinations(range(5, 18), 2) if cuts[1] - cuts[0] >= 5)
    assert KMeansLevels(values, weights, 1e-6)(3) == pytest.approx(min(splits, key=lambda split: split[1])[0])


@pytest.mark.parametrize(
    ("options", "code", "expected_fields"),
    [
        ({"svc_c": 0.0025}, "out_of_range", {"option": "svc_c", "value": 0.0025, "sample_size": 400}),
        ({"least_c": 0.001}, "out_of_range", {"option": "least_c", "value": 0.001}),
        ({"most_c": 0.01, "sphere_people": 100}, "out_of_range", {"option": "most_c", "sample_size": 100}),
        ({"least_q": 300}, "conflicting_options", {"option": "least_q", "value": 300}),
        ({"svc_q": 5, "most_q": 9}, "conflicting_options", {"option": "svc_q"}),
        ({"levels": "5,4", "factors": 3}, "conflicting_options", {"option": "levels", "value": (5, 4)}),
        ({"levels": "5,0"}, "out_of_range", {"option": "levels"}),
    ],
)
def test_invalid_options_raise_option_error(options, code, expected_fields):
    with pytest.raises(OptionError) as caught:
        make_designer(**options)
    assert caught.value.code == code
    assert {name: caught.value.message.fields[name] for name in expected_fields} == expected_fields


def test_fixed_value_conflict_refers_to_both_options():
    with pytest.raises(OptionError) as caught:
        make_designer(svc_q=5, most_q=9)
    assert {Option("svc_q"), Option("most_q")} <= set(caught.value.message.parts)


def test_import_does_not_load_scipy_or_sklearn():
    code = "import sys, sloper.sizing.published.designers; assert not {'scipy', 'sklearn'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_minimum_factor_count_applies_on_ansur(data_directory):
    bodies = (
        sloper.read_survey(data_directory / "surveys" / "ansur1_male.csv").select_complete(MEASURES).matrix(MEASURES)
    )
    selection = make_designer(KMeansGridDesigner, bodies, keys=()).design_sizes(20).diagnostics.key_selection
    assert (len(selection.keys), selection.reason) == (2, "floor")
