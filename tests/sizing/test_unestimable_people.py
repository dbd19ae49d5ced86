"""People whose bodies cannot be estimated from the issue measurements are excluded, and never scored."""

from dataclasses import replace

import numpy as np
import pytest

import sloper
from sloper.core.fit import Fit

ISSUE_BY = ("stature", "weight")
DESIGN_OPTIONS = {"measures": ["chest_girth", "plate_span"], "fit": Fit.from_cm(chest_girth=(4, 4), plate_span=(2, 2))}


def find_warnings(result, code):
    return [warning.fields for warning in result.warnings if warning.code == code]


def build_custom_survey(both_sexes, female_count):
    is_female = both_sexes.sexes.codes == both_sexes.sexes.names.index("female")
    survey = both_sexes.take(np.r_[np.flatnonzero(~is_female)[:600], np.flatnonzero(is_female)[:female_count]])
    span = 0.3 * survey["chest_girth"] + np.random.default_rng(0).normal(0, 5, len(survey))
    return replace(survey, columns={**survey.columns, "plate_span": span})


def test_sex_without_a_model_is_excluded_everywhere(both_sexes):
    survey = build_custom_survey(both_sexes, 25)
    study = sloper.study_chart(survey, sizes=4, issue_by=ISSUE_BY, **DESIGN_OPTIONS)
    chart = study.chart
    issue = sloper.assign_sizes(chart, replace(survey, columns={name: survey[name] for name in ISSUE_BY}))
    order = sloper.plan_order(chart, survey, people=600)
    simulation = sloper.simulate_stock({"new": chart}, survey, runs=40, years=1, people=100)
    assert (len(issue.problems), chart.evidence.people, order.special.quantity) == (25, 600, len(issue.special_orders))
    for result in (study, order, simulation, sloper.audit_charts(survey, {"new": chart})):
        [fields] = find_warnings(result, "not_estimable")
        assert (fields["value"], result.provenance.left_out) == (25, {fields["reason"]: 25})


def test_sex_with_too_few_people_in_a_fold_is_still_sized(both_sexes):
    study = sloper.study_chart(build_custom_survey(both_sexes, 32), sizes=6, issue_by=ISSUE_BY, **DESIGN_OPTIONS)
    [women] = [group for group in study.evidence.groups if group.name == "female"]
    assert not find_warnings(study, "not_estimable")
    assert women.fitted.value > 0.2


@pytest.mark.parametrize("is_roster", [True, False])
def test_children_do_not_change_an_audit(shirt_study, men, is_roster):
    columns = {name: men[name].copy() for name in (ISSUE_BY if is_roster else men.columns)}
    columns["stature"][:70], columns["weight"][:70] = 1250, 25
    columns["weight"][70] = np.nan
    survey = replace(men, columns=columns)
    audit, expected = (
        sloper.audit_charts(people, {"new": shirt_study.chart}, issue_by=ISSUE_BY)
        for people in (survey, survey.take(slice(70, None)))
    )
    [fields] = find_warnings(audit, "not_estimable")
    assert audit.provenance.left_out == {fields["reason"]: 70, "no weight": 1}
    assert audit.overall.scores["new"].shares == expected.overall.scores["new"].shares
