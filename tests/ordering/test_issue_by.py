"""Orders and simulations for sizes that are issued from a few measurements."""

from collections import Counter

import numpy as np
import pytest
from issue_helpers import ISSUE_BY, list_codes, select_columns

import sloper
from sloper.ordering.inventory import SERVICE_LEVEL_POLICY

FAST_OPTIONS = {"runs": 40, "years": 1, "people": 1000}


@pytest.fixture(scope="module")
def chart(shirt_study):
    return shirt_study.chart


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("names", [ISSUE_BY, ("stature", "chest_girth")])
def test_demand_equals_assignment_of_a_roster_with_only_those_measurements(chart, both_sexes, names, has_model):
    chart = chart if has_model else chart.model_copy(update={"surveyed": {}})
    roster = select_columns(both_sexes, names)
    issue = sloper.assign_sizes(chart, roster)
    expected = Counter(np.array(chart.names)[np.delete(issue.choices.size_indices[0], issue.special_orders)].tolist())
    for survey, options in ((both_sexes, {"issue_by": names}), (roster, {"issue_by": names}), (roster, {})):
        order = sloper.plan_order(chart, survey, people=len(roster), **options)
        assert Counter(order.quantities) == expected
        assert order.special.quantity == len(issue.special_orders)
        assert order.issue_by == names
        assert ("estimated_fit" in list_codes(order)) == (survey is roster)
        assert ("issue_by_inferred" in list_codes(order)) == (not options)


def test_chart_supplies_the_default_and_all_overrides_it(chart, men):
    issued_chart = chart.model_copy(update={"issue_by": ISSUE_BY})
    full, partial = (sloper.plan_order(chart, men, people=1000, issue_by=names) for names in ("all", ISSUE_BY))
    assert full.quantities != partial.quantities
    assert sloper.plan_order(issued_chart, men, people=1000).quantities == partial.quantities
    assert sloper.plan_order(issued_chart, men, people=1000, issue_by="all").quantities == full.quantities
    assert full.fit.poor_in_stock_size.value == 0
    assert partial.fit.poor_in_stock_size.value > full.fit.poor.value


def test_full_measurement_is_a_warning_until_confirmed(chart, men):
    warning = sloper.plan_order(chart, men, people=10).warnings[0]
    assert (warning.code, warning.fields["option"]) == ("full_measurement_assumed", "issue_by")
    for names in ("all", ISSUE_BY, chart.measures):
        assert warning.code not in list_codes(sloper.plan_order(chart, men, people=10, issue_by=names))


def test_old_stock_is_issued_from_the_same_measurements(chart, men):
    new_chart = chart.model_copy(update={"issue_by": ISSUE_BY})
    order = sloper.plan_order(new_chart, men, people=1000, old_chart=chart, old_stock=dict.fromkeys(chart.names, 999))
    assert (order.total_quantity, order.fit_change.gained, order.fit_change.lost) == (0, 0, 0)
    assert all(line.replaces.keys() <= {line.size} for line in order.old_stock_lines)


def test_survey_without_an_issue_measurement_is_rejected(chart, men):
    survey = select_columns(men, ["stature", *chart.measures])
    for run in (
        lambda: sloper.plan_order(chart, survey, people=10, issue_by=ISSUE_BY),
        lambda: sloper.simulate_stock(chart.model_copy(update={"issue_by": ISSUE_BY}), survey),
        lambda: sloper.simulate_stock([], survey, garment="shirt", sizes=3, issue_by=ISSUE_BY),
    ):
        with pytest.raises(sloper.SloperError) as raised:
            run()
        error = raised.value
        assert (error.code, error.option, error.measurement) == ("missing_column", "issue_by", "weight")


def test_simulation_costs_people_who_come_back(chart, male_test_survey):
    charts = {"full": chart, "partial": chart.model_copy(update={"issue_by": ISSUE_BY})}
    simulation = sloper.simulate_stock(charts, male_test_survey, **FAST_OPTIONS)
    runs = simulation.outcomes["partial", SERVICE_LEVEL_POLICY].runs
    people = runs["purchase_cost"] / 20 + runs["special_cost"] / 60
    assert runs["return_cost"] == pytest.approx((60 - 20 + 10) * runs["return_share"] * people)
    assert runs["return_share"].mean() == pytest.approx(
        simulation.chart_fits["partial"].poor_in_stock_size.value, abs=0.01
    )
    assert simulation.get_outcome("full")["return_cost"].value == 0
    assert (simulation.cheapest, "issue_differs" in list_codes(simulation)) == ("full", True)


@pytest.mark.parametrize("is_roster", [False, True])
@pytest.mark.parametrize("is_chart_given", [False, True])
def test_designs_use_the_same_issue_measurements(chart, men, is_roster, is_chart_given):
    survey = select_columns(men, ISSUE_BY) if is_roster else men
    charts = [chart.model_copy(update={"issue_by": ISSUE_BY})] if is_chart_given else []
    options = {} if is_chart_given else {"issue_by": ISSUE_BY, "garment": "shirt"}
    simulation = sloper.simulate_stock(charts, survey, sizes=3, **options, **FAST_OPTIONS)
    assert simulation.charts["graded 3"].issue_by == ISSUE_BY
    assert set(simulation.issue_by.values()) == {ISSUE_BY}
    assert list_codes(simulation).count("estimated_fit") == is_roster
