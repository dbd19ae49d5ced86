"""Orders for a chart whose sizes may be issued by its look-up table."""

import numpy as np
import pytest

import sloper
from sloper.ordering.tariff import DemandDistribution, SizeTariff
from sloper.sizing.lookup import BLANK, build_lookup_tables

PERSON_COUNT = 5000


@pytest.fixture(scope="module")
def chart(men):
    return sloper.design_chart(men, garment="shirt", sizes=10, issue_by="stature,weight")


@pytest.fixture(scope="module")
def demands(chart, male_test_survey):
    """The distributions of demand under `assign_sizes`, and under the table."""
    survey = male_test_survey
    roster = sloper.Survey({name: survey[name] for name in chart.issue_by}, survey.weights, labels=survey.labels)
    exact, measured = (
        np.where(issue.statuses > 1, len(chart), issue.choices.size_indices[0])
        for issue in (sloper.assign_sizes(chart, people) for people in (roster, survey))
    )
    [table] = build_lookup_tables(chart)
    looked_up = np.where(table.find_special_orders(survey), len(chart), table.find_sizes(survey))
    tariffs = (
        SizeTariff.from_survey(indices, survey.weights, len(chart))
        for indices in (exact, np.where(looked_up == BLANK, measured, looked_up))
    )
    return [DemandDistribution(tariff, PERSON_COUNT) for tariff in tariffs]


def test_each_size_gets_the_larger_requirement(chart, male_test_survey, demands):
    order = sloper.plan_order(chart, male_test_survey, people=PERSON_COUNT, service_level=0.95)
    exact, looked_up = (demand.compute_quantiles(0.95)[:-1] for demand in demands)
    assert (looked_up > exact).any()
    assert list(order.quantities.values()) == np.maximum(exact, looked_up).tolist()
    assert all(abs(line.expected_demand + line.safety_stock - line.quantity) < 1.5 for line in order.lines)
    assert min(line.service_level for line in order.lines) >= 0.95


@pytest.mark.parametrize("options", [{}, {"service_level": 0.9, "pack": 12}, {"quantity": 5400}])
def test_stated_service_level_is_the_lower_one(chart, male_test_survey, demands, options):
    order = sloper.plan_order(chart, male_test_survey, people=PERSON_COUNT, **options)
    stock = np.array([*order.quantities.values(), 0])
    expected = np.minimum(*(demand.evaluate_stock(stock)[0][:-1] for demand in demands))
    assert order.covers_lookup_table
    assert [line.service_level for line in order.lines] == pytest.approx(expected)


@pytest.mark.parametrize(("issue_by", "expected"), [("all", False), ("weight", False), ("weight,stature", True)])
def test_table_applies_only_to_the_charts_own_issue_measurements(chart, men, issue_by, expected):
    assert sloper.plan_order(chart, men, people=100, issue_by=issue_by).covers_lookup_table == expected
