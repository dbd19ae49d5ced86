"""Issuing sizes from a few measurements, and completing bodies by posterior draws."""

from dataclasses import replace

import numpy as np
import pytest

import sloper
from sloper.core.errors import OptionError
from sloper.estimation.error_distribution import draw_errors, round_lengths, widen_for_rounding
from sloper.estimation.survey_distributions import build_estimator, fit_distributions
from sloper.sizing.issuing import IssueRule, complete_bodies
from sloper.sizing.matching import SizeBounds

NAMES = ["neck_girth", "chest_girth", "sleeve_length"]


def select_measures(people, *names):
    return replace(people, columns={name: people[name] for name in names})


@pytest.mark.parametrize("has_sex", [True, False])
def test_completed_bodies_have_the_true_distribution(both_sexes, has_sex):
    model = build_estimator(fit_distributions(both_sexes, NAMES))
    people = both_sexes.take(slice(900, None))  # 600 of each, since an unknown sex has equal priors
    roster = replace(select_measures(people, "stature", "weight"), labels=people.labels if has_sex else {})
    drawn = complete_bodies(roster, NAMES, model, None, seed=0).matrix(NAMES)
    drawn, expected = drawn[np.isfinite(drawn).all(axis=1)], people.matrix(NAMES)
    assert len(drawn) > 0.99 * len(expected)
    assert drawn.mean(axis=0) == pytest.approx(expected.mean(axis=0), rel=0.01)
    assert drawn.std(axis=0) == pytest.approx(expected.std(axis=0), rel=0.04)
    assert np.corrcoef(drawn.T) == pytest.approx(np.corrcoef(expected.T), abs=0.04)


def test_completion_is_seeded_and_keeps_measured_values(men):
    model = build_estimator(fit_distributions(men, NAMES))
    people = men.take(slice(4))
    columns = {"stature": np.array([1800, 1750, np.nan, 1100]), "neck_girth": np.array([400, np.nan, np.nan, np.nan])}
    first, repeated, reseeded = (
        complete_bodies(replace(people, columns=columns), [*NAMES, "custom"], model, "male", seed) for seed in (0, 0, 1)
    )
    assert np.array_equal(first.matrix(NAMES), repeated.matrix(NAMES), equal_nan=True)
    assert first["chest_girth"][0] != reseeded["chest_girth"][0]
    assert first["neck_girth"][0] == 400
    assert np.isnan(first["chest_girth"]).tolist() == [False, False, True, True]  # no measurement, and a child
    assert np.isnan(first["custom"]).all()


def test_rule_issues_the_sizes_that_assign_does(shirt_study, men):
    chart = shirt_study.chart
    rule = IssueRule(("stature", "chest_girth"), build_estimator(chart.surveyed), chart.sex)
    bounds = SizeBounds.from_tolerances(chart.to_matrix(), chart.measures, chart.fit)
    assignment = rule.match_sizes(men, chart.measures, bounds)
    issue = sloper.assign_sizes(chart, select_measures(men, *rule.measures))
    assert [chart.names[index] for index in assignment.size_index] == issue.sizes
    assert np.array_equal(np.flatnonzero(assignment.is_special_order), issue.special_orders)


@pytest.mark.parametrize("measures", [("span", "weight"), ("age", "weight")])
def test_custom_measurement_and_age_predict_as_well_as_least_squares(male_test_survey, measures):
    people = male_test_survey.take(slice(6000))
    rng = np.random.default_rng(0)
    columns = {name: people[name] for name in ("stature", "weight", "age", *NAMES)}
    columns["span"] = 2 * people["sleeve_length"] + rng.normal(0, 15, len(people))
    ages = rng.uniform(20, 28, len(people))  # recruits, much younger than the reference population
    columns["neck_girth"] = people["neck_girth"] + 3 * (ages - 24)
    columns["age"] = np.where(np.arange(len(people)) < 30, 15, ages)  # a few children among those trained on
    train, test = (replace(people, columns=columns).take(rows) for rows in (slice(3000), slice(3000, None)))
    rule = IssueRule(measures, build_estimator(fit_distributions(train, [*NAMES, *measures])), "male")
    errors = rule.predict_bodies(test, NAMES) - test.matrix(NAMES)
    design_matrix = np.column_stack([np.ones(len(test)), test.matrix(measures)])
    residuals = test.matrix(NAMES) - design_matrix @ np.linalg.lstsq(design_matrix, test.matrix(NAMES))[0]
    assert (np.sqrt(np.square(errors).mean(axis=0)) < 1.03 * residuals.std(axis=0)).all()


def test_issue_by_age_alone_is_rejected(men):
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(men, garment="shirt", sizes=4, issue_by="age")
    assert (raised.value.code, raised.value.option) == ("no_measurements", "issue_by")


def test_continuity_correction_selects_the_values_that_round_into_a_range():
    names = ["neck_girth", "chest_girth", "weight"]
    values = 100 + 3 * draw_errors(np.random.default_rng(0), 2000, len(names))
    low, high = np.array([98, 97.35, 98]), np.array([102, 103.7, 102])
    rounded_values = round_lengths(values, names)
    wide_low, wide_high = widen_for_rounding(low, high, names)
    expected = (rounded_values >= low) & (rounded_values <= high)
    assert np.array_equal((values >= wide_low) & (values <= wide_high), expected)
    assert np.array_equal(rounded_values[:, 2], values[:, 2])
