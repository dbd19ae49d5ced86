from dataclasses import replace

import numpy as np
import pytest
from chart_checks import assert_graded, compute_coverage, compute_fit_matrix
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import sloper
from sloper.core.errors import ColumnError, DesignError, InputError, OptionError, TooFewPeopleError
from sloper.core.messages import Option
from sloper.sizing import cross_validation
from sloper.sizing.pipeline import Pipeline

SHIRT_MEASURES = ["neck_girth", "chest_girth", "sleeve_length"]


def compute_poor_share(chart, survey):
    limits = {
        name: sloper.Tolerance(tight=tolerance.tight_limit, loose=tolerance.loose_limit)
        for name, tolerance in chart.fit.tolerances.items()
    }
    return 1 - compute_coverage(chart.model_copy(update={"fit": sloper.Fit(tolerances=limits)}), survey)


def test_default_is_plain_grid_with_fewer_poor_fits_than_maximum_fit(shirt_study, men, male_test_survey):
    chart = shirt_study.chart
    staggered = sloper.design_chart(men, garment="shirt", sizes=12, loss="fit", plain=False)
    assert (chart.objective, chart.grade.plain, staggered.objective) == ("cost", True, "fit")
    assert compute_poor_share(chart, male_test_survey) < compute_poor_share(staggered, male_test_survey)
    assert compute_coverage(chart, male_test_survey) < compute_coverage(staggered, male_test_survey)
    assert shirt_study.alternatives["graded"].objective == "fit"
    assert shirt_study.alternatives["graded"].metrics.fitted == staggered.evidence.fitted


def test_chart_for_issue_fits_more_people_than_ordinary_chart_issued_alike(men, male_test_survey):
    study = sloper.study_chart(men, garment="shirt", sizes=8, issue_by="height,weight")
    roster = male_test_survey.take(np.arange(4000)).select_complete(["stature", "weight"])
    size_indices = sloper.assign_sizes(study.chart, roster).choices.size_indices[0]
    coverage = compute_fit_matrix(study.chart, male_test_survey)[np.arange(4000), size_indices].mean()
    assert study.chart.issue_by == ("stature", "weight")
    assert study.evidence.fitted.value == pytest.approx(coverage, abs=0.03)
    assert study.evidence.fitted.value > study.alternatives["full"].metrics.fitted.value


@pytest.mark.parametrize("issue_by", ["all", "neck,chest,sleeve,weight"])
def test_issue_by_every_measurement_is_ordinary_design(men, issue_by):
    assert sloper.design_chart(men, garment="shirt", sizes=2, issue_by=issue_by).issue_by == ()


def test_coverage_target_above_what_issue_measurements_allow_is_rejected(men):
    with pytest.raises(DesignError) as raised:
        sloper.design_chart(men, garment="shirt", accommodate=0.9, issue_by="stature,weight")
    assert (raised.value.code, raised.value.option, raised.value.value) == ("coverage_not_met", "accommodate", 0.9)
    chart = sloper.design_chart(men, garment="shirt", accommodate=0.1, issue_by="stature,weight")
    assert chart.evidence.fitted.value >= 0.1


def test_issue_measurement_missing_from_survey_is_rejected(men):
    with pytest.raises(ColumnError) as raised:
        sloper.design_chart(men.select_complete(SHIRT_MEASURES), garment="shirt", sizes=4, issue_by="stature")
    assert (raised.value.code, raised.value.measurement) == ("missing_column", "stature")


def test_exact_values_give_uneven_grade_that_round_trips(men, tmp_path):
    values = [880, 960, 1040, 1140, 1260]
    measures = [*SHIRT_MEASURES, "hip_girth"]
    chart = sloper.design_chart(
        men, garment="shirt", measures=measures, sizes=5, single_run=True, values="chest=88,96,104,114,126"
    )
    assert [size.body["chest_girth"] for size in chart.sizes] == values
    assert (np.diff(chart.to_matrix(), axis=0) > 0).all()
    sloper.save(chart, tmp_path / "chart.json")
    assert sloper.read_chart(tmp_path / "chart.json") == chart


def test_coverage_interval_contains_test_set_coverage(shirt_study, male_test_survey):
    poor = shirt_study.evidence.poor
    assert poor.low < compute_poor_share(shirt_study.chart, male_test_survey) < poor.high
    coverage = shirt_study.evidence.fitted
    assert coverage.low < compute_coverage(shirt_study.chart, male_test_survey) < coverage.high


def test_folds_have_disjoint_train_and_test_rows(men, monkeypatch):
    overlap_counts = []
    assign = Pipeline.assign_sample

    def record_overlap(pipeline, size_set, sample):
        if len(sample) == 25:  # a fold's held-out people
            overlap_counts.append(len({*map(tuple, pipeline.sample.bodies)} & {*map(tuple, sample.bodies)}))
        return assign(pipeline, size_set, sample)

    monkeypatch.setattr(Pipeline, "assign_sample", record_overlap)
    sloper.study_chart(men.take(np.arange(100)), garment="shirt", sizes=3)
    assert len(overlap_counts) > 12
    assert set(overlap_counts) == {0}


def test_large_survey_uses_single_test_split(men, monkeypatch):
    monkeypatch.setattr(cross_validation, "MAX_TEST_ROWS", 300)
    evidence = sloper.design_chart(men, garment="shirt", sizes=4).evidence
    assert (evidence.folds, evidence.people, evidence.designed_on) == (1, 300, 1500)


def test_coverage_exceeds_tolerance_scaled_k_means(shirt_study, men, male_test_survey):
    """The k-means baseline is trained on `men`, with the shirt's tolerances in mm centred on each cluster."""
    widths = np.array([30, 100, 50])  # tight + loose
    size_offsets = np.array([5, 10, 5])  # (loose - tight) / 2
    centres = KMeans(12, n_init=10, random_state=0).fit(men.matrix(SHIRT_MEASURES) / widths).cluster_centers_ * widths
    sizes = [
        {"name": str(n), "body": {"measurements": dict(zip(SHIRT_MEASURES, row, strict=True))}}
        for n, row in enumerate(centres + size_offsets)
    ]
    k_means_chart = sloper.SizeChart(sizes=sizes, fit=shirt_study.chart.fit)
    assert (
        compute_coverage(shirt_study.chart, male_test_survey) > compute_coverage(k_means_chart, male_test_survey) + 0.02
    )


def test_distance_loss_is_near_unconstrained_k_means(men, male_test_survey):
    chart = sloper.design_chart(men, measures=SHIRT_MEASURES, sizes=8)
    centres = KMeans(8, n_init=10, random_state=0).fit(men.matrix(SHIRT_MEASURES)).cluster_centers_
    chart_loss, k_means_loss = (
        cdist(male_test_survey.matrix(SHIRT_MEASURES), sizes).min(axis=1).mean()
        for sizes in (chart.to_matrix(), centres)
    )
    assert chart_loss < 1.04 * k_means_loss
    assert chart.evidence.fitted is None
    assert chart.evidence.mean_loss.value == pytest.approx(chart_loss, rel=0.04)


def test_study_metrics_are_consistent(shirt_study, men):
    evidence = shirt_study.evidence
    total_share = sum(size.share for size in shirt_study.chart.sizes)
    assert total_share == pytest.approx(1 - compute_poor_share(shirt_study.chart, men))
    assert sum(misfit.share for misfit in evidence.misfits) == pytest.approx(1 - evidence.fitted.value)
    assert (
        shirt_study.size_count_curve[12].fitted == shirt_study.alternatives["plain"].metrics.fitted == evidence.fitted
    )
    assert (
        shirt_study.size_count_curve[3].fitted.high
        < shirt_study.size_count_curve[12].fitted.low
        < shirt_study.size_count_curve[18].fitted.low
    )


def test_row_order_does_not_change_chart(shirt_study, men):
    shuffled_survey = men.take(np.random.default_rng(0).permutation(len(men)))
    assert sloper.design_chart(shuffled_survey, garment="shirt", sizes=12) == shirt_study.chart


@settings(max_examples=10)
@given(
    measures=st.lists(st.sampled_from([*SHIRT_MEASURES, "stature", "hip_girth"]), min_size=1, max_size=5, unique=True),
    sizes=st.integers(1, 8),
    unit=st.sampled_from(["cm", "mm", "in"]),
    is_plain=st.booleans(),
    has_tolerances=st.booleans(),
    seed=st.integers(0, 99),
)
def test_every_chart_satisfies_grade_invariants(measures, sizes, unit, is_plain, has_tolerances, seed):
    people = sloper.sample_people(people=60, sex="female", seed=seed)
    garment = "shirt" if has_tolerances and set(measures) & set(SHIRT_MEASURES) else None
    chart = sloper.design_chart(people, garment=garment, measures=measures, sizes=sizes, unit=unit, plain=is_plain)
    assert_graded(chart, resolution=3.175 if unit == "in" else 5)
    assert len(chart) <= sizes
    assert set(chart.measures) == set(measures)


def test_fixed_keys_steps_and_base_are_respected(men):
    constraints = {"keys": "chest,sleeve", "steps": "chest=8", "base": {"chest": "96 cm", "neck": 39}, "round_to": 1}
    chart = sloper.design_chart(men, garment="shirt", sizes=8, **constraints)
    assert_graded(chart, resolution=10)
    assert [axis.key for axis in chart.grade.axes] == ["chest_girth", "sleeve_length"]
    assert chart.grade.axes[0].step["chest_girth"] == 80
    base = chart[chart.grade.base].body
    assert (base["chest_girth"], base["neck_girth"]) == (960, 390)


def test_secondary_measurement_matches_wearers_mean(men):
    chart = sloper.design_chart(
        men, garment="shirt", measures=[*SHIRT_MEASURES, "stature"], sizes=6, loss="fit", plain=False
    )
    for size, wearers in zip(chart.sizes, compute_fit_matrix(chart, men).T, strict=True):
        assert size.body["stature"] == pytest.approx(men["stature"][wearers].mean(), abs=20)


def test_accommodate_finds_minimum_size_count(men):
    chart = sloper.design_chart(men, garment="shirt", accommodate="40%")
    fewer = sloper.design_chart(men, garment="shirt", sizes=len(chart) - 1)
    assert fewer.evidence.fitted.value < 0.4 <= chart.evidence.fitted.value


def test_every_size_meets_minimum_share(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=9, least_share=0.1)
    assert_graded(chart)
    assert 1 < len(chart) < 9
    assert min(size.share for size in chart.sizes) >= 0.1


def test_minimum_share_does_not_inflate_held_out_coverage(men, male_test_survey):
    for share in (0.04, 0.06, 0.08):
        study = sloper.study_chart(men, garment="shirt", sizes=14, least_share=share)
        assert max(study.size_count_curve) == len(study.chart)
        assert study.evidence.fitted.low < compute_coverage(study.chart, male_test_survey)


def test_base_below_minimum_share_is_rejected(men):
    with pytest.raises(sloper.SloperError, check=lambda error: error.code == "size_share_not_met") as raised:
        sloper.design_chart(men, garment="shirt", sizes=4, least_share=0.1, base="chest=135")
    assert Option("base") in raised.value.message.parts


def test_unused_sizes_are_removed(men):
    wide_fit = sloper.Fit(tolerances={"chest_girth": sloper.Tolerance(tight=150, loose=150)})
    chart = sloper.design_chart(men, fit=wide_fit, sizes=12)
    assert len(chart) < 6
    assert min(size.share for size in chart.sizes) > 0


def test_free_method_has_no_grade_and_no_lower_coverage(men, male_test_survey):
    free_chart, graded_chart = (
        sloper.design_chart(men, garment="shirt", sizes=6, method=method) for method in ("free", "graded")
    )
    assert free_chart.grade is None
    assert compute_coverage(free_chart, male_test_survey) > compute_coverage(graded_chart, male_test_survey) - 0.005


def test_weights_affect_chart_and_metrics(men):
    is_large = men["chest_girth"] > np.median(men["chest_girth"])
    weighted_survey = replace(men, weights=np.where(is_large, 20.0, 1))
    chart, unweighted_chart = (
        sloper.design_chart(survey, garment="shirt", sizes=4) for survey in (weighted_survey, men)
    )
    assert compute_coverage(chart, weighted_survey) > compute_coverage(unweighted_chart, weighted_survey) + 0.05
    assert sum(size.share for size in chart.sizes) == pytest.approx(1 - compute_poor_share(chart, weighted_survey))
    assert chart.evidence.fitted.value == pytest.approx(compute_coverage(chart, weighted_survey), abs=0.04)
    assert chart.evidence.fitted.high - chart.evidence.fitted.low > 1.2 * (
        unweighted_chart.evidence.fitted.high - unweighted_chart.evidence.fitted.low
    )


def test_mix_and_minimum_group_share_are_met(both_sexes):
    options = {"garment": "shirt", "sizes": 8, "mix": "women=10%"}
    women, _ = sloper.design_chart(both_sexes, **options).evidence.groups
    assert women.share == pytest.approx(0.1)
    assert women.fitted.value < 0.25
    groups = sloper.design_chart(both_sexes, least_group_share=0.28, **options).evidence.groups
    assert min(group.fitted.value for group in groups) >= 0.28
    with pytest.raises(DesignError, check=lambda error: error.code == "group_coverage_not_met"):
        sloper.design_chart(both_sexes, least_group_share=0.9, **options)


def test_infeasible_coverage_target_is_rejected(men):
    with pytest.raises(DesignError, check=lambda error: error.code == "coverage_not_met"):
        sloper.design_chart(men.take(np.arange(40)), garment="shirt", accommodate=0.99)


@pytest.mark.parametrize(
    ("options", "code", "option", "measurement"),
    [
        ({"sizes": None}, "missing_option", "sizes", None),
        ({"accommodate": 0.9}, "conflicting_options", "sizes", None),
        ({"sizes": None, "accommodate": 90}, "out_of_range", "accommodate", None),
        ({"sizes": None, "accommodate": 1}, "out_of_range", "accommodate", None),
        ({"sizes": 0}, "out_of_range", "sizes", None),
        ({"least_share": 7}, "out_of_range", "least_share", None),
        ({"garment": None}, "missing_option", "garment", None),
        ({"garment": "hat"}, "invalid_choice", "garment", None),
        ({"garment": None, "measures": "chest", "loss": "fit"}, "no_tolerances", "loss", None),
        ({"measures": "stature"}, "conflicting_options", "measures", None),
        ({"measures": "chest,bust"}, "duplicate_value", "measures", "chest_girth"),
        ({"measures": "chest,weight"}, "invalid_measurement", None, "weight"),
        ({"method": "free", "plain": True}, "inapplicable_option", "plain", None),
        ({"keys": "hip"}, "invalid_choice", "keys", "hip_girth"),
        ({"keys": "chest", "steps": "neck=1"}, "conflicting_options", "steps", "neck_girth"),
        ({"steps": "chest=4.2"}, "not_a_multiple", "steps", "chest_girth"),
        ({"steps": "chest=0"}, "out_of_range", "steps", "chest_girth"),
        ({"base": "chest=40"}, "out_of_range", "base", "chest_girth"),
        ({"base": "chest=50"}, "outside_survey_range", "base", "chest_girth"),
        ({"values": "chest=96,88,104"}, "values_out_of_order", "values", "chest_girth"),
        ({"values": "chest=96,96"}, "values_out_of_order", "values", "chest_girth"),
        ({"values": "chest=96"}, "invalid_length", "values", "chest_girth"),
        ({"values": "chest=96,104.2"}, "not_a_multiple", "values", "chest_girth"),
        ({"values": "chest=34,38,42"}, "out_of_range", "values", "chest_girth"),
        ({"values": "chest=50,55"}, "outside_survey_range", "values", "chest_girth"),
        ({"values": "chest=96,104", "steps": "chest=8"}, "conflicting_options", "values", "chest_girth"),
        ({"values": "chest=96,104", "base": "chest=100"}, "conflicting_options", "base", "chest_girth"),
        ({"values": "hip=96,104"}, "invalid_choice", "values", "hip_girth"),
        ({"single_run": True, "keys": "chest,neck"}, "conflicting_options", "keys", None),
        ({"issue_by": "stature,sex"}, "invalid_measurement", "issue_by", "sex"),
        ({"issue_by": "stature", "method": "svc-ga"}, "inapplicable_option", "issue_by", None),
        ({"loss": "cost", "method": "svc-ga"}, "conflicting_options", "loss", None),
        ({"mix": "female=0.15"}, "invalid_choice", "mix", None),
        ({"mix": "male=0.5"}, "out_of_range", "mix", None),
        ({"unit": "m"}, "invalid_choice", "unit", None),
    ],
)
def test_invalid_options_are_rejected(men, options, code, option, measurement):
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(men, **{"garment": "shirt", "sizes": 5} | options)
    assert (raised.value.code, raised.value.option, raised.value.measurement) == (code, option, measurement)
    assert "--" not in str(raised.value)


def test_unknown_keyword_is_rejected(men):
    with pytest.raises(TypeError, match="'size'"):
        sloper.design_chart(men, garment="shirt", size=3)


def test_small_survey_and_constant_column_are_rejected(men):
    with pytest.raises(TooFewPeopleError) as raised:
        sloper.design_chart(men.take(np.arange(60)), garment="shirt", sizes=20)
    assert raised.value.message.fields == {"value": 60, "minimum": 100}
    constant_neck = replace(men, columns={**men.columns, "neck_girth": np.full(len(men), 400)})
    with pytest.raises(InputError) as raised:
        sloper.design_chart(constant_neck, garment="shirt", sizes=5)
    assert (raised.value.code, raised.value.measurement) == ("constant_column", "neck_girth")


@pytest.mark.parametrize("method", ["graded", "free"])
def test_size_shares_match_order_shares_with_ties(men, method):
    """Measured to the nearest 5 mm, many people are exactly between two sizes."""
    people = replace(men, columns={name: 5 * np.rint(values / 5) for name, values in men.columns.items()})
    chart = sloper.design_chart(people, garment="shirt", sizes=12, method=method)
    lines = sloper.plan_order(chart, people, quantity=100).lines
    assert [size.share for size in chart.sizes] == pytest.approx([line.share for line in lines])
