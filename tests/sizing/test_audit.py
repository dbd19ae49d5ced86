import csv
from dataclasses import replace

import numpy as np
import pytest
from chart_checks import compute_coverage, compute_fit_matrix
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import sloper
from sloper.blocks.catalogue import GARMENTS
from sloper.core.survey import Labels
from sloper.sizing.audit.significance import run_mcnemar_test, run_paired_t_test
from sloper.sizing.statistics import estimate_mean, find_reportable_groups

LETTER_CHART = {"size": ["S", "M", "L", "Tiny"], "chest_cm": ["86-94", "94-102", "110-118", "50-58"]}


@pytest.fixture(scope="module")
def old_chart():
    rows = [
        (f"{neck_cm} {sleeve_cm}", neck_cm, 2.6 * neck_cm, sleeve_cm)
        for neck_cm in (38, 40, 42, 44)
        for sleeve_cm in (85, 90)
    ]
    return sloper.read_chart(
        dict(zip(("size", "neck_cm", "chest_cm", "sleeve_cm"), zip(*rows, strict=True), strict=True))
    )


@pytest.fixture(scope="module")
def people():
    return sloper.sample_people(people=3000, sex="male", seed=5)


def test_scores_match_reference_definitions(people, old_chart, shirt_study):
    weighted_survey = replace(people, weights=np.random.default_rng(0).uniform(0.2, 3, len(people)))
    charts = {"old": old_chart.model_copy(update={"fit": GARMENTS["shirt"].fit}), "new": shirt_study.chart}
    audit = sloper.audit_charts(weighted_survey, {"old": old_chart, "new": shirt_study.chart})
    for name, chart in charts.items():
        score = audit.scores[name]
        loss = cdist(people.matrix(chart.measures), chart.to_matrix()).min(axis=1)
        assert (
            score.fitted.value == score.common_coverage.value == pytest.approx(compute_coverage(chart, weighted_survey))
        )
        assert score.total_loss == pytest.approx(3000 * np.average(loss, weights=weighted_survey.weights))
        for tolerance_scale, share in score.coverage_by_widening.items():
            scaled_tolerances = {
                key: {"tight": tolerance.tight * tolerance_scale, "loose": tolerance.loose * tolerance_scale}
                for key, tolerance in chart.fit.tolerances.items()
            }
            assert share == pytest.approx(
                compute_coverage(
                    chart.model_copy(update={"fit": sloper.Fit(tolerances=scaled_tolerances)}), weighted_survey
                )
            )
    transitions = audit.comparisons["old", "new"].transitions
    assert transitions.sum(axis=1)[:-1] == pytest.approx(list(audit.scores["old"].shares.values()))
    assert transitions.sum(axis=0)[-1] == pytest.approx(audit.scores["new"].poor.value)
    fits_old, fits_new = (compute_fit_matrix(charts[name], people).any(axis=1) for name in ("old", "new"))
    is_gained = fits_new & ~fits_old
    assert audit.comparisons["old", "new"].own_coverage.gained_count == is_gained.sum()
    assert (audit.warnings, audit.criteria_differ) == ((), False)


@given(st.integers(0, 999))
def test_significance_tests_match_scipy(seed):
    rng = np.random.default_rng(seed)
    weights = np.full(40, 2.0)
    old_values, new_values = rng.random((2, 40))
    actual = run_paired_t_test(old_values, new_values, weights)
    expected = stats.ttest_rel(new_values, old_values)
    assert (actual.statistic, actual.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-5, abs=1e-7)
    assert (actual.change.low, actual.change.high) == pytest.approx(expected.confidence_interval(), abs=1e-7)
    fit = run_mcnemar_test(old_values > 0.5, new_values > 0.4, weights)
    assert fit.p == pytest.approx(stats.binomtest(fit.gained_count, fit.gained_count + fit.lost_count).pvalue)
    assert fit.statistic == pytest.approx(
        (fit.gained_count - fit.lost_count) ** 2 / (fit.gained_count + fit.lost_count)
    )


def test_weighted_tests_have_five_percent_false_positive_rate():
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(5000):
        old_values, new_values = rng.random((2, 300))
        weights = rng.lognormal(0, 0.7, 300)
        p_values.append(
            [
                run_paired_t_test(old_values, new_values, weights).p,
                run_mcnemar_test(old_values > 0.5, new_values > 0.5, weights).p,
            ]
        )
    assert (np.array(p_values) < 0.05).mean(axis=0) == pytest.approx([0.05, 0.05], abs=0.01)


def test_explicit_ranges_determine_coverage_and_gaps(people):
    score = sloper.audit_charts(people, sloper.read_chart(LETTER_CHART), garment="shirt").scores["chart"]
    chests = people["chest_girth"]

    def compute_share(*ranges):
        return np.any([(low <= chests) & (chests <= high) for low, high in ranges], axis=0).mean()

    assert score.fitted.value == pytest.approx(compute_share((860, 1020), (1100, 1180)))
    assert score.common_coverage.value == pytest.approx(
        compute_share((850, 1030), (1090, 1190))
    )  # centred on each range
    assert score.rare_sizes == ("Tiny",)
    assert score.poor.value == pytest.approx(1 - compute_share((800, 1220)))  # the shirt's margins are 6 and 4 cm
    low, high = score.gaps[0].ranges["chest_girth"]
    assert high - low == 180
    assert score.gaps[0].share == pytest.approx(compute_share((max(low, 1220.001), high)))


def test_all_charts_are_scored_on_the_same_rows(people, shirt_study):
    necks = np.where(np.arange(len(people)) < 500, np.nan, people["neck_girth"])
    survey = replace(people, columns={**people.columns, "neck_girth": necks})
    audit = sloper.audit_charts(survey, [sloper.read_chart(LETTER_CHART), shirt_study.chart])
    assert [score.person_count for score in audit.scores.values()] == [2500, 2500]
    assert (audit.provenance.left_out, audit.loss_measures) == ({"no neck_girth": 500}, ("chest_girth",))
    assert ("criteria_differ", {"measurements": ("chest_girth",)}) in [
        (warning.code, warning.fields) for warning in audit.warnings
    ]


def test_third_chart_does_not_change_pairwise_comparison(people, old_chart, shirt_study):
    pair = {"old": old_chart, "new": shirt_study.chart}
    without_third, with_third = (
        sloper.audit_charts(people, charts).comparisons["old", "new"]
        for charts in (pair, pair | {"letters": sloper.read_chart(LETTER_CHART)})
    )
    assert (without_third.loss, without_third.common_coverage) == (with_third.loss, with_third.common_coverage)


def test_open_ended_range_covers_only_values_beyond_its_limit(people):
    chart = sloper.read_chart({"size": ["M", "L"], "chest_cm": ["94-102", "110+"]})
    score = sloper.audit_charts(people, chart).scores["chart"]
    chests = people["chest_girth"]
    assert score.good_shares["L"] == pytest.approx((chests >= 1100).mean())
    assert score.shares["L"] == pytest.approx((chests > 1060).mean(), abs=0.005)
    over_share = next(misfit.share for misfit in score.misfits if misfit.side == "over")
    assert over_share == pytest.approx(((chests > 1020) & (chests < 1060)).mean())


def test_version_1_shares_identify_the_training_data(people, old_chart):
    score = sloper.audit_charts(people, old_chart, garment="shirt").scores["chart"]
    sizes = [size.model_copy(update={"share": round(score.good_shares[size.name], 4)}) for size in old_chart.sizes]
    audit = sloper.audit_charts(people, old_chart.model_copy(update={"sizes": tuple(sizes)}), garment="shirt")
    assert sum(score.good_shares.values()) == pytest.approx(score.fitted.value)
    assert [warning.code for warning in audit.warnings] == ["same_people"]


@given(st.integers(0, 999))
def test_fit_classes_match_reference_under_common_criteria(people, seed):
    rng = np.random.default_rng(seed)
    survey = replace(people.take(slice(300)), weights=rng.uniform(0.5, 2, 300))
    fit = sloper.Fit.from_cm(chest_girth=(2, 3, *rng.uniform(3, 7, 2)), neck_girth=(1, 1))
    chests = np.sort(rng.choice(np.arange(85, 125), (2, 3), replace=False))
    charts = [
        sloper.read_chart({"size": list("abc"), "chest_cm": chests[0], "neck_cm": [38, 40, 42]}),
        sloper.read_chart({"size": list("abc"), "chest_cm": chests[1]}),
    ]
    audit = sloper.audit_charts(survey, charts, fit=fit)
    tolerance = fit.tolerances["chest_girth"]
    offsets = survey["chest_girth"][:, None, None] - 10 * chests
    is_poor = ((offsets > tolerance.tight_limit) | (offsets < -tolerance.loose_limit)).all(axis=2)
    expected = np.average(is_poor, axis=0, weights=survey.weights)
    assert [score.common_poor.value for score in audit.scores.values()] == pytest.approx(expected)
    difference = audit.comparisons["chart 1", "chart 2"].common_poor
    assert (difference.first_value, difference.second_value) == pytest.approx(expected)
    assert difference.lost_count == (is_poor[:, 1] & ~is_poor[:, 0]).sum()
    assert difference.change.value == pytest.approx(difference.lost_share - difference.gained_share)
    for score in audit.scores.values():
        assert score.special_order_share == pytest.approx(score.poor.value)


@pytest.mark.parametrize(
    ("group_sizes", "expected"), [((50, 3), ""), ((50, 9, 3), "a"), ((50, 3, 3), "a"), ((9, 5), "ab")]
)
def test_suppressed_group_cannot_be_derived_by_subtraction(group_sizes, expected):
    assert (
        "".join(
            find_reportable_groups(
                Labels(tuple("abc"[: len(group_sizes)]), np.repeat(range(len(group_sizes)), group_sizes))
            )
        )
        == expected
    )


def test_intervals_have_nominal_coverage_in_small_groups():
    rng = np.random.default_rng(0)
    weights = np.ones(8)
    is_covered = []
    for _ in range(2000):
        mean = estimate_mean(rng.normal(size=8), weights)
        change = run_mcnemar_test(weights < 0, rng.random(8) < 0.1, weights).change
        is_covered.append([mean.low <= 0 <= mean.high, change.low <= 0.1 <= change.high])
    assert np.mean(is_covered, axis=0).min() > 0.935


def test_group_results_equal_audit_of_that_group(both_sexes, old_chart):
    women = sloper.audit_charts(sloper.split_by_sex(both_sexes)["female"], old_chart, garment="shirt").scores["chart"]
    score = sloper.audit_charts(both_sexes, old_chart, garment="shirt").groups["female"].scores["chart"]
    assert score == replace(women, population_share=women.person_count / len(both_sexes))


def test_audit_on_design_survey_warns(survey_files, people, tmp_path):
    survey = sloper.read_survey(survey_files[0])
    study = sloper.study_chart(survey, garment="shirt", sizes=3)
    sloper.save(study, tmp_path)

    def get_warnings(survey, file):
        return sloper.audit_charts(survey, sloper.read_chart(tmp_path / file), garment="shirt").warnings

    assert f"{study.evidence.fitted.value:.1%}" in get_warnings(survey, "chart.json")[0]
    assert get_warnings(survey, "chart.csv")[0].code == "same_people"
    assert get_warnings(sloper.read_survey(survey_files[0], where="age<40"), "chart.json")[0].code == "same_survey"
    assert get_warnings(people, "chart.json") == get_warnings(people, "chart.csv") == ()


def test_chart_without_tolerances_has_loss_but_no_coverage(people, old_chart):
    audit = sloper.audit_charts(people, [old_chart, old_chart])
    assert audit.scores["chart 1"].fitted is audit.comparisons["chart 1", "chart 2"].own_coverage is None
    assert audit.comparisons["chart 1", "chart 2"].loss.p == 1


def test_incompatible_survey_and_charts_are_rejected(people, old_chart):
    with pytest.raises(sloper.SloperError, check=lambda error: error.code == "no_shared_measurement"):
        sloper.audit_charts(people, sloper.read_chart({"size": ["S"], "hand_girth_cm": [20]}))
    with pytest.raises(sloper.SloperError, check=lambda error: error.code == "no_common_length"):
        sloper.audit_charts(people, [old_chart, sloper.read_chart({"size": ["S"], "hip_cm": [96]})])
    with pytest.raises(sloper.SloperError) as raised:
        sloper.audit_charts(replace(people, columns={**people.columns, "neck_girth": np.full(3000, 400)}), old_chart)
    assert (raised.value.code, raised.value.measurement) == ("constant_column", "neck_girth")


def test_garment_without_tolerances_is_rejected(people, old_chart, monkeypatch):
    monkeypatch.setitem(GARMENTS, "cape", replace(GARMENTS["shirt"], fit=None))
    with pytest.raises(sloper.SloperError) as audit_error:
        sloper.audit_charts(people, old_chart, garment="cape")
    with pytest.raises(sloper.SloperError) as design_error:
        sloper.design_chart(people, garment="cape", sizes=3)
    for error in (audit_error.value, design_error.value):
        assert (error.code, error.value) == ("no_tolerances", "cape")


def test_published_charts_match_reference_losses(run_command, data_directory, tmp_path):
    charts = [
        next((data_directory / "papers").glob(f"shirt_table{table_number}_*.csv")) for table_number in (1, 5, 7, 13)
    ]
    survey = data_directory / "surveys" / "ansur1_male.csv"
    assert run_command("audit", survey, *charts, "--garment", "shirt", "--unit", "in", "--out", tmp_path)[0] == 0
    rows = list(csv.DictReader((tmp_path / "audit.csv").read_text().splitlines()))
    assert [(row["chart"], int(row["sizes"])) for row in rows] == [
        (chart.name, size_count) for chart, size_count in zip(charts, (30, 20, 15, 20), strict=True)
    ]
    bodies = sloper.read_survey(survey).matrix(["neck_girth", "chest_girth", "sleeve_length"]) / 25.4
    for chart, row in zip(charts, rows, strict=True):
        sizes = np.loadtxt(chart, delimiter=",", skiprows=1, usecols=(1, 2, 4))
        assert float(row["mean_loss_in"]) == pytest.approx(cdist(bodies, sizes).min(axis=1).mean(), abs=1e-5)
    assert len((tmp_path / "audit_comparisons.csv").read_text().splitlines()) == 1 + 6
