import csv
from dataclasses import replace

import numpy as np
import pytest
from chart_checks import compute_fit_matrix

import sloper

ISSUE_BY = ("stature", "weight")


@pytest.fixture(scope="module")
def people(male_test_survey):
    return male_test_survey.take(slice(4000))


@pytest.fixture(scope="module")
def roster(people):
    return replace(people, columns={name: people[name] for name in ISSUE_BY})


@pytest.fixture(scope="module")
def chart(shirt_study):
    return shirt_study.chart.model_copy(update={"issue_by": ISSUE_BY})


def test_sizes_are_those_of_assign_and_fit_is_that_of_true_bodies(people, roster, chart, run_command, tmp_path):
    sloper.save(roster, tmp_path / "roster.csv")
    sloper.save(chart, tmp_path / "chart.json")
    assert run_command("assign", tmp_path / "chart.json", tmp_path / "roster.csv", "--out", tmp_path / "a.csv")[0] == 0
    rows = csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines())
    fits = compute_fit_matrix(chart, people)[np.arange(len(people)), [chart.names.index(row["size"]) for row in rows]]
    score = sloper.audit_charts(people, chart).scores["chart"]
    assert score.fitted.value == score.common_coverage.value == pytest.approx(fits.mean(), abs=0.003)
    assert score.coverage_by_widening[1] == pytest.approx(score.fitted.value)
    assert 1 - score.coverage_by_widening[2] == pytest.approx(score.poor.value)


def test_option_overrides_the_issue_measurements_of_the_chart(people, chart, shirt_study):
    def compute_score(chart, issue_by=None):
        return sloper.audit_charts(people, chart, issue_by=issue_by).scores["chart"]

    assert compute_score(chart) == compute_score(shirt_study.chart, "height,weight")
    assert compute_score(chart, "all") == compute_score(shirt_study.chart)


def test_roster_of_issue_measurements_gives_paired_estimates(people, roster, chart):
    audit = sloper.audit_charts(roster, [chart, chart])
    expected = sloper.audit_charts(people, chart).scores["chart"]
    score = audit.scores["chart 1"]
    assert [(warning.code, warning.fields["value"]) for warning in audit.warnings] == [("estimated_fit", 4000)]
    assert (score.fitted.value, score.poor.value) == pytest.approx(
        (expected.fitted.value, expected.poor.value), abs=0.05
    )
    assert score.shares == expected.shares
    assert audit.comparisons["chart 1", "chart 2"].own_poor.lost_count == 0


def test_roster_estimate_from_reference_population_is_unbiased(people, roster, chart):
    chart = chart.model_copy(update={"surveyed": {}})
    expected, score = (sloper.audit_charts(survey, chart).scores["chart"] for survey in (people, roster))
    assert score.poor.value == pytest.approx(expected.poor.value, abs=0.04)


@pytest.mark.parametrize("options", [(), ("--measures", "chest_girth")])
def test_command_accepts_a_roster_and_a_table(roster, run_command, write_file, tmp_path, options):
    sloper.save(roster, tmp_path / "roster.csv")
    table = write_file("Size,Chest cm,Neck cm\nM,94-102,38-40\nL,102-110,40-42\n", "table.csv")
    arguments = ("audit", tmp_path / "roster.csv", table, "--issue-by", "stature,weight", *options, "--out", tmp_path)
    assert run_command(*arguments)[0] == 0
    [row] = csv.DictReader((tmp_path / "audit.csv").read_text().splitlines())
    assert (row["people"], row["issue_by"]) == ("4000", "stature weight")
    assert 0 < float(row["special_orders"]) < 1 - float(row["fitted"])


def test_charts_issued_differently_get_no_recommendation(people, chart, shirt_study):
    audit = sloper.audit_charts(people, [chart, shirt_study.chart])
    assert [audit.recommendations[0].verdict, *(warning.code for warning in audit.warnings)] == 2 * ["issue_differs"]


@pytest.mark.parametrize(
    ("columns", "issue_by", "code", "measurement"),
    [
        (("stature", "chest_girth"), None, "missing_column", "weight"),
        (ISSUE_BY, "stature,chest", "missing_column", "chest_girth"),
        (("stature", "reach"), "reach", "unknown_measurement", "reach"),
        (ISSUE_BY, "all,stature", "conflicting_options", None),
    ],
)
def test_unusable_issue_measurement_is_rejected(people, chart, columns, issue_by, code, measurement):
    survey = replace(people, columns={name: people.columns.get(name, people["stature"]) for name in columns})
    with pytest.raises(sloper.SloperError) as raised:
        sloper.audit_charts(survey, chart, issue_by=issue_by)
    assert (raised.value.code, raised.value.message.fields.get("measurement")) == (code, measurement)
