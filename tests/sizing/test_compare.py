import csv

import numpy as np
import pytest
from chart_checks import compute_coverage
from scipy import stats
from scipy.spatial.distance import cdist

import sloper
from sloper.sizing import method_comparison
from sloper.sizing.method_comparison import compute_axis_levels

OPTIONS = {"garment": "shirt", "sizes": 6, "methods": "graded,kmeans-grid"}


@pytest.fixture(scope="module")
def comparison_and_samples(men):
    """Return a comparison, its training set and its test set."""
    samples = []
    run_audit = method_comparison.run_audit

    def record_audit(survey, *arguments):
        samples.append(survey)
        return run_audit(survey, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(method_comparison, "run_audit", record_audit)
        return sloper.compare_methods(men, **OPTIONS), *samples


def test_all_charts_are_scored_on_the_same_test_set(comparison_and_samples, men):
    comparison, train, test = comparison_and_samples
    assert sorted([*train["chest_girth"], *test["chest_girth"]]) == sorted(men["chest_girth"])
    assert len(test) == 495
    losses = [cdist(test.matrix(chart.measures), chart.to_matrix()).min(axis=1) for chart in comparison.charts.values()]
    for (name, chart), loss in zip(comparison.charts.items(), losses, strict=True):
        assert comparison.test_audit.scores[name].total_loss == pytest.approx(loss.sum())
        assert comparison.test_audit.scores[name].fitted.value == pytest.approx(compute_coverage(chart, test))
    t_test = comparison.test_audit.comparisons["graded", "kmeans-grid"].loss
    assert t_test.statistic == pytest.approx(stats.ttest_rel(losses[1], losses[0]).statistic)


def test_design_uses_only_training_set(comparison_and_samples):
    comparison, train, _ = comparison_and_samples
    expected = sloper.design_chart(train, garment="shirt", sizes=6, method="kmeans-grid")
    assert np.array_equal(expected.to_matrix(), comparison.charts["kmeans-grid"].to_matrix())


def test_chart_evidence_comes_from_test_set(comparison_and_samples):
    comparison, train, _ = comparison_and_samples
    chart = comparison.charts["graded"]
    assert chart.evidence.fitted == comparison.test_audit.scores["graded"].fitted
    assert sloper.audit_charts(sloper.Survey(train.columns, train.weights), chart).warnings[0].code == "same_people"


def test_axis_has_expected_levels_and_steps(comparison_and_samples):
    chart = comparison_and_samples[0].charts["graded"]
    assert [(axis.key, axis.step) for axis in compute_axis_levels(chart)] == [
        (axis.key, axis.step[axis.key]) for axis in chart.grade.axes
    ]
    sizes = [{"name": str(n), "body": {"measurements": {"chest": n, "neck": 400}}} for n in (900, 950, 1000, 1100)]
    grid = sloper.SizeChart(sizes=sizes, keys=["chest_girth", "neck_girth"])
    assert [(axis.count, axis.step) for axis in compute_axis_levels(grid)] == [(4, 50), (1, None)]


def test_command_writes_every_chart_and_escapes_names(run_command, survey_files, write_file, tmp_path, open_page):
    old_chart = write_file("Size,Neck cm,Chest cm,Sleeve cm\nM,39,98,87\nL,42,108,90\n", "<b>old.csv")
    options = ["--garment", "shirt", "--sizes", 6, "--generations", 2, "--current", old_chart, "--out", tmp_path]
    status, stdout, _ = run_command("compare", survey_files[1], *options)
    rows = list(csv.DictReader((tmp_path / "compare.csv").read_text().splitlines()))
    names = ["<b>old.csv", "graded", "plain", "free", "svc-ga-92", "svc-ga-100", "kmeans-grid"]
    assert (status, [row["chart"] for row in rows]) == (0, 2 * names)
    assert "On 198 held-out people, no single measure ranks" in stdout
    assert [row["objective"] for row in rows[:7]] == ["", *3 * ["cost"], *3 * ["distance"]]
    assert all(
        sum(float(row[key]) for key in ("fitted", "acceptable", "poor")) == pytest.approx(1, abs=1e-5) for row in rows
    )
    assert [sloper.read_chart(tmp_path / f"{name}.json").grade.plain for name in ("graded", "plain")] == [False, True]
    assert len(sloper.read_chart(tmp_path / "svc-ga-92.json")) == int(rows[4]["sizes"])
    assert "<b>old.csv" in open_page(tmp_path / "compare.html").inner_text("table")


def test_issue_by_selects_supporting_methods_and_lowers_good_share(run_command, survey_files, tmp_path):
    options = ["--garment", "shirt", "--sizes", 3, "--issue-by", "stature,weight", "--out", tmp_path]
    assert run_command("compare", survey_files[1], *options)[0] == 0
    assert sorted(path.stem for path in tmp_path.glob("*.json")) == ["free", "graded", "plain"]
    chart = sloper.read_chart(tmp_path / "plain.json")
    assert (chart.issue_by, list(chart.surveyed)) == (("stature", "weight"), ["female"])
    women = sloper.sample_people(people=2000, sex="female", seed=8)
    issued, measured = (sloper.audit_charts(women, chart, issue_by=value).scores["chart"] for value in (None, "all"))
    assert chart.evidence.fitted.value == pytest.approx(issued.fitted.value, abs=0.1)
    assert issued.fitted.value < measured.fitted.value


def test_empty_pairs_table_has_comparison_header(men, tmp_path):
    sloper.save(sloper.compare_methods(men, **OPTIONS | {"methods": "kmeans-grid"}), tmp_path)
    assert (tmp_path / "compare_pairs.csv").read_text() == "scored_on,from_chart,to_chart\n"


@pytest.mark.parametrize(
    ("options", "code", "fields"),
    [
        ({"coverage": 0.8}, "inapplicable_option", {"option": "coverage"}),
        ({"issue_by": "stature"}, "inapplicable_option", {"option": "issue_by", "value": "kmeans-grid"}),
        ({"methods": "magic"}, "invalid_choice", {"option": "methods", "value": "magic"}),
        ({"held_out": 0.9, "sizes": 40}, "too_few_people", {"value": 150, "minimum": 200}),
        ({"garment": None}, "missing_option", {"option": "garment"}),
        (
            {"in_service": sloper.read_chart({"size": ["M"], "chest_cm": [98]})},
            "missing_column",
            {"chart": "in service", "measurements": ["neck_girth", "sleeve_length"]},
        ),
    ],
)
def test_invalid_options_are_rejected(men, options, code, fields):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.compare_methods(men, **OPTIONS | options)
    assert (raised.value.code, raised.value.message.fields) == (code, fields)
