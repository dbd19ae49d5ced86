"""An audit, an order and a simulation agree on the same people and charts."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from issue_helpers import ISSUE_BY, list_codes, select_columns

import sloper
from sloper.core.metrics import GroupMetrics, IntervalEstimate, find_worst_group
from sloper.sizing.statistics import compare_classes
from sloper.tasks.audit.overview import iter_tiles
from sloper.tasks.audit.summary import build_audit_summary
from sloper.tasks.order.summary import build_order_summary
from sloper.tasks.simulate.summary import build_simulation_summary

FAST_OPTIONS = {"runs": 40, "years": 1, "people": 500}


@pytest.fixture(scope="module")
def chart(shirt_study):
    return shirt_study.chart


@pytest.fixture(scope="module")
def issued_chart(chart):
    return chart.model_copy(update={"issue_by": ISSUE_BY})


def test_audit_costs_people_who_come_back(issued_chart, men):
    audit = sloper.audit_charts(men, issued_chart, people=1000, unit_cost=20, special_cost=60)
    fit = sloper.plan_order(issued_chart, men, people=1000).fit
    assert fit.poor_in_stock_size.value > 0.02
    expected = 1000 * (20 + 40 * (fit.special.value + fit.poor_in_stock_size.value))
    assert audit.compute_cost("chart") == pytest.approx(expected)


def test_like_for_like_cost_follows_the_like_for_like_poor_fits(chart, range_chart, men):
    audit = sloper.audit_charts(men, [range_chart, chart], issue_by=ISSUE_BY, people=100, unit_cost=20, special_cost=60)
    for name, score in audit.scores.items():
        assert audit.compute_cost(name, like_for_like=True) == pytest.approx(100 * (20 + 40 * score.common_poor.value))


def test_simulate_command_reads_issue_columns_with_no_chart(men, run_command, tmp_path):
    sloper.save(men, tmp_path / "men.csv")
    options = ("--garment", "shirt", "--sizes", "2", "--issue-by", "stature,weight", "--runs", "40", "--years", "1")
    status, output, *_ = run_command("simulate", tmp_path / "men.csv", *options, "--out", tmp_path / "out")
    assert (status, "issued by stature and weight" in " ".join(output.split())) == (0, True)


def test_simulation_recommends_only_among_charts_issued_alike(chart, issued_chart, men):
    charts = {"old": issued_chart, "full": chart}
    simulation = sloper.simulate_stock(charts, men, **FAST_OPTIONS)
    assert (simulation.cheapest, simulation.recommended) == ("full", None)
    audit_headline = build_audit_summary(sloper.audit_charts(men, charts)).messages[0]
    assert build_simulation_summary(simulation).messages[0] == audit_headline
    assert sloper.simulate_stock(charts | {"same": issued_chart}, men, **FAST_OPTIONS).recommended == "old"


def test_designing_charts_keeps_the_simulated_bodies(issued_chart, men):
    roster = select_columns(men, ISSUE_BY)
    chart = issued_chart.model_copy(update={"surveyed": {}})
    alone, with_designs = (
        sloper.simulate_stock([chart], roster, **FAST_OPTIONS, **options).chart_fits["chart 1"]
        for options in ({}, {"sizes": 2, "held_out": 0.9})
    )
    assert with_designs.classes.misfit_cost == pytest.approx(alone.classes.misfit_cost, rel=0.04)


def test_published_method_is_issued_like_the_given_chart(issued_chart, men):
    simulation = sloper.simulate_stock([issued_chart], men, sizes=4, method="kmeans-grid", **FAST_OPTIONS)
    assert list(simulation.issue_by.values()) == [ISSUE_BY, ISSUE_BY]


def test_audit_infers_issue_measurements_only_if_it_has_nothing_to_score(chart, men, run_command, tmp_path):
    roster = select_columns(men, ISSUE_BY)
    audit = sloper.audit_charts(roster, chart)
    assert list_codes(audit)[:2] == ["issue_by_inferred", "estimated_fit"]
    assert audit.scores["chart"].poor == sloper.plan_order(chart, roster, people=10).fit.poor
    partial = sloper.audit_charts(select_columns(men, [*ISSUE_BY, "chest_girth"]), chart)
    assert (partial.issue_by["chart"], "unchecked_measurements" in list_codes(partial)) == ((), True)
    sloper.save(roster, tmp_path / "roster.csv")
    sloper.save(chart, tmp_path / "chart.json")
    assert run_command("audit", tmp_path / "roster.csv", tmp_path / "chart.json", "--out", tmp_path)[0] == 0
    [row] = csv.DictReader((tmp_path / "audit.csv").read_text().splitlines())
    assert row["issue_by"] == "stature weight"


def test_issue_measurements_that_cover_a_chart_are_full_measurement(chart, range_chart, men):
    audit = sloper.audit_charts(men, [chart, chart.model_copy(update={"issue_by": chart.measures})])
    assert (set(audit.issue_by.values()), audit.recommendations[0].verdict) == ({()}, "no_difference")
    audit = sloper.audit_charts(men, [range_chart, chart], issue_by="chest")
    assert list(audit.issue_by.values()) == [(), ("chest_girth",)]
    assert "issue_differs" not in [audit.recommendations[0].verdict, *list_codes(audit)]


def test_audit_and_order_count_the_same_weighted_gains(chart, both_sexes):
    old_chart = sloper.design_chart(both_sexes, garment="shirt", sizes=3)
    options = {"mix": "female=80%", "people": 2000}
    order = sloper.plan_order(chart, both_sexes, old_chart=old_chart, old_stock={}, **options)
    audit = sloper.audit_charts(both_sexes, [old_chart, chart], **options)
    gained, lost = (f"{2000 * share:,.0f}" for share in (order.fit_change.gained, order.fit_change.lost))
    assert [value for value, _ in iter_tiles(audit)][1:3] == [gained, lost]
    assert f"{gained} get a better fit class and {lost} a worse" in " ".join(build_audit_summary(audit).messages)
    assert "like for like" in order.criteria_note


def test_ranges_do_not_take_margins_from_another_chart(chart, range_chart, men):
    expected = sloper.plan_order(range_chart, men, people=10).fit.poor
    order = sloper.plan_order(chart, men, people=10, old_chart=range_chart, old_stock={})
    simulation = sloper.simulate_stock([range_chart, chart], men, **FAST_OPTIONS)
    assert sloper.audit_charts(men, [range_chart, chart]).scores["chart 1"].poor == expected
    assert order.old_fit.poor == simulation.chart_fits["chart 1"].poor == expected
    assert sloper.audit_charts(men, range_chart, garment="shirt").scores["chart"].poor != expected
    for summary in (build_order_summary(order), build_simulation_summary(simulation)):
        assert "each chart's own criteria" in " ".join(summary.messages)


def test_order_combines_rare_causes_of_poor_fit(letter_chart, make_chest_survey):
    order = sloper.plan_order(letter_chart, make_chest_survey({70: 1, 98: 89, 125: 10}), people=100)
    table = next(table for table in build_order_summary(order).tables if table.title == "Special orders")
    assert [(row[0], row[2]) for row in table.rows] == [("Chest girth over", 10), ("Other", 1), ("Total", 11)]
    assert "default_costs" not in list_codes(order)


def test_unisex_chart_warns_of_a_roster_with_no_sex(issued_chart, men):
    roster = sloper.Survey({name: men[name] for name in ISSUE_BY}, men.weights)
    for sex, survey, expected in ((None, roster, True), ("male", roster, False), (None, men, False)):
        order = sloper.plan_order(issued_chart.model_copy(update={"sex": sex}), survey, people=10)
        assert ("sex_not_stated" in list_codes(order)) == expected


@pytest.mark.parametrize("command", ["audit", "compare", "simulate"])
@pytest.mark.parametrize(("names", "remedy"), [("stature,waist", "list abdomen_girth"), ("height,wieght", '"weight"?')])
def test_missing_issue_measurement_has_a_remedy(chart, men, run_command, tmp_path, command, names, remedy):
    columns = {name: men[name] for name in (*ISSUE_BY, *chart.measures)} | {"abdomen_girth": 0.9 * men["chest_girth"]}
    sloper.save(replace(men, columns=columns), tmp_path / "men.csv")
    sloper.save(chart, tmp_path / "chart.json")
    inputs = ["--garment", "shirt"] if command == "compare" else [tmp_path / "chart.json"]
    status, *streams = run_command(command, tmp_path / "men.csv", *inputs, "--issue-by", names, "--out", tmp_path / "a")
    assert status
    assert all(text in " ".join("".join(streams).split()) for text in ("--issue-by is", remedy))


def test_worst_group_has_the_highest_cost_and_not_the_fewest_good_fits():
    def make_group(name, *values):
        fitted, poor, loss = (IntervalEstimate(value=value, low=value, high=value) for value in (*values, 1))
        return GroupMetrics(name=name, share=0.5, people=50, fitted=fitted, poor=poor, mean_loss=loss)

    assert find_worst_group([make_group("a", 0.4, 0), make_group("b", 0.6, 0.2)]).name == "b"


@pytest.mark.parametrize("seed", range(5))
def test_fit_change_is_symmetric_and_balances_the_poor_share(seed):
    rng = np.random.default_rng(seed)
    before, after = rng.integers(3, size=(2, 200))
    weights = rng.random(200)
    change, reverse = compare_classes(before, after, weights), compare_classes(after, before, weights)
    assert (change.gained, change.newly_served) == (reverse.lost, reverse.newly_poor)
    expected = np.average(after == 2, weights=weights) - np.average(before == 2, weights=weights)
    assert change.newly_poor - change.newly_served == pytest.approx(expected)
