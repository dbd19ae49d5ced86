"""The inventory simulation and its reordering policies."""

import numpy as np
import pytest

import sloper
from sloper.ordering.inventory import (
    LAST_YEAR_POLICY,
    REORDER_POLICIES,
    SERVICE_LEVEL_POLICY,
    _build_guide_table_search,
    simulate_inventory,
)
from sloper.ordering.settings import SimulationSettings
from sloper.ordering.tariff import SizeTariff
from sloper.tasks.population import build_population

FAST_OPTIONS = {"runs": 40, "years": 2, "people": 1000}


@pytest.mark.parametrize("policy", REORDER_POLICIES)
@pytest.mark.parametrize(("review_weeks", "lead_weeks", "pack"), [(13, 12, 1), (4, 30, 5), (52, 52, 1), (1, 0, 12)])
def test_vectorised_simulation_matches_weekly_loop(policy, review_weeks, lead_weeks, pack):
    settings = SimulationSettings(
        people=200, years=3, order_every=review_weeks, lead_time=lead_weeks, pack=pack, per_person=2
    )
    tariff = SizeTariff(np.array([0.02, 0.78, 0.2]), np.full(3, 100.0))
    demand = np.random.default_rng(0).poisson([0.3, 3, 0.7], (5 * 52, 3))
    history = np.vstack([[0, 0, 0], demand.cumsum(axis=0)])
    net_stock = np.zeros(2)
    on_order = {}
    on_hand_total = 0
    backorders = 0
    for week in range(52, len(demand)):
        if (week - 52) % review_weeks == 0:
            level = 2 * REORDER_POLICIES[policy](history, np.array([week]), tariff, settings)[0, :2]
            on_order[week + lead_weeks] = pack * np.ceil(
                np.maximum(level - net_stock - sum(on_order.values()), 0) / pack
            )
        net_stock += on_order.pop(week, 0)
        on_hand = np.maximum(net_stock, 0)
        stock_demand = 2 * demand[week, :2]
        net_stock -= stock_demand
        if week >= 104:
            on_hand_total += (on_hand + np.maximum(net_stock, 0)).sum() / 2
            backorders += np.maximum(stock_demand - on_hand, 0).sum()
    metrics = simulate_inventory(demand, tariff, REORDER_POLICIES[policy], settings)
    assert (metrics.mean_on_hand, metrics.backorders) == pytest.approx((on_hand_total / 156, backorders / 3))
    assert metrics.special_orders == pytest.approx(2 * demand[104:, 2].sum() / 3)


def test_last_year_policy_adds_margin_to_previous_demand():
    history = np.arange(105)[:, None] * [2, 0]
    settings = SimulationSettings(order_every=52, lead_time=0, margin=0.25)
    assert REORDER_POLICIES[LAST_YEAR_POLICY](history, np.array([104]), None, settings).tolist() == [[130, 0]]


@pytest.mark.parametrize(
    "options",
    [
        {"service_level": 0.8, "swing": 0},
        {"service_level": 0.95, "people": 300},
        {"service_level": 0.99, "people": 10_000, "swing": 0.2, "order_every": 26},
    ],
)
def test_service_level_is_calibrated_for_small_survey(shirt_study, male_test_survey, options):
    simulation = sloper.simulate_stock(shirt_study.chart, male_test_survey.take(np.arange(150)), runs=60, **options)
    level = options["service_level"]
    assert (
        level - 0.005
        <= simulation.outcomes["chart 1", SERVICE_LEVEL_POLICY]["service_level"].value
        < 1 - (1 - level) / 5
    )


def test_charts_share_same_arrivals(letter_chart, chest_survey):
    wide = sloper.read_chart({"size": ["A", "B"], "chest_cm": ["80-100", "100-130"]})
    simulation = sloper.simulate_stock({"a": letter_chart, "b": wide, "c": letter_chart}, chest_survey, **FAST_OPTIONS)
    a, b, c = (simulation.outcomes[name, SERVICE_LEVEL_POLICY] for name in "abc")
    assert a.compute_difference(c).low == a.compute_difference(c).high == 0
    people = [
        outcome.runs["purchase_cost"] / 20 + outcome.runs["special_cost"] / 60
        for outcome in simulation.outcomes.values()
    ]
    assert np.ptp(people, axis=0).max() < 1e-9
    assert (a["special_share"].value, b["special_share"].value) == pytest.approx((0.1, 0), abs=0.015)
    assert a["special_share"].high - a["special_share"].low > 0.07  # the sampling error of 100 people
    assert (simulation.cheapest, simulation.cheapest_sizes) == ("b", 2)
    same_seed_run, other_seed_run = (
        sloper.simulate_stock(letter_chart, chest_survey, **FAST_OPTIONS, seed=seed) for seed in (0, 1)
    )
    assert same_seed_run.outcomes["chart 1", SERVICE_LEVEL_POLICY]["total_cost"] == a["total_cost"]
    assert other_seed_run.outcomes["chart 1", SERVICE_LEVEL_POLICY]["total_cost"] != a["total_cost"]


def test_costs_are_prices_times_counts(letter_chart, make_chest_survey):
    survey = make_chest_survey({98: 600, 119: 300, 125: 100})
    prices = {"unit_cost": 8, "special_cost": 11, "holding_cost": 0.5, "shortage_cost": 3, "size_cost": 7}
    simulation = sloper.simulate_stock(letter_chart, survey, **FAST_OPTIONS, **prices, alteration_cost=2)
    runs = simulation.outcomes["chart 1", LAST_YEAR_POLICY].runs
    stock_demand = runs["purchase_cost"] / 8
    special = runs["special_cost"] / 11
    assert special / (special + stock_demand) == pytest.approx(runs["special_share"])
    assert runs["stock_cost"] == pytest.approx(4 * runs["stock_held"] + 3 * (1 - runs["fill_rate"]) * stock_demand + 28)
    assert runs["alteration_cost"] == pytest.approx(2 * runs["acceptable_share"] * (special + stock_demand))
    assert runs["acceptable_share"].mean() == pytest.approx(0.3, abs=0.01)
    item_cost = 8 * stock_demand + 11 * special + runs["alteration_cost"]
    assert runs["total_cost"] == pytest.approx(runs["stock_cost"] + item_cost)
    assert (simulation.warnings, simulation.has_known_costs) == ((), True)


def test_default_alteration_cost_follows_the_fit_class_costs():
    assert SimulationSettings().effective_alteration_cost == 10
    assert SimulationSettings(unit_cost=2000, special_cost=10_000).effective_alteration_cost == 2000
    assert SimulationSettings(unit_cost=70).effective_alteration_cost == 0


def test_arrivals_use_weights_and_mix(letter_chart, make_chest_survey, both_sexes):
    def simulate_special_share(survey, **options):
        return sloper.simulate_stock(letter_chart, survey, **FAST_OPTIONS, **options).get_outcome("chart 1")[
            "special_share"
        ]

    assert simulate_special_share(make_chest_survey({98: 200, 130: 200}, [1, 3])).value == pytest.approx(0.75, abs=0.02)
    women = sloper.split_by_sex(both_sexes)["female"]
    assert simulate_special_share(both_sexes, mix="female=100%") == simulate_special_share(women)


def test_designed_charts_are_simulated_on_held_out_people(men, monkeypatch):
    train = set()
    test = set()

    def record_design(survey, **options):
        train.update(map(tuple, survey.matrix(list(men.columns))))
        return sloper.design_chart(survey, **options)

    def record_population(survey, *arguments):
        test.update(map(tuple, survey.matrix(list(men.columns))))
        return build_population(survey, *arguments)

    monkeypatch.setattr("sloper.tasks.simulate.candidates.design_chart", record_design)
    monkeypatch.setattr("sloper.tasks.simulate.run.build_population", record_population)
    simulation = sloper.simulate_stock([], men, garment="shirt", sizes="1,4,9", size_cost=2000, **FAST_OPTIONS)
    assert (len(train), len(test), len(train & test), simulation.survey_size) == (750, 750, 0, 750)
    assert simulation.cheapest_sizes == 4


@pytest.mark.parametrize(
    ("options", "code", "fields"),
    [
        ({"people": 10**6, "runs": 5000}, "limit_exceeded", {"option": "runs"}),
        ({"sizes": "5,10"}, "no_tolerances", {"option": "sizes"}),
        ({"sizes": "5,ten"}, "invalid_type", {"option": "sizes"}),
        ({"sizes": 50, "garment": "shirt", "measures": "chest"}, "too_few_people", {"minimum": 500}),
        ({"sizes": 5, "garment": "shirt"}, "missing_column", {"measurement": "neck_girth"}),
        ({"method": "free"}, "inapplicable_option", {"option": "method"}),
        ({"lead_time": -1}, "out_of_range", {"option": "lead_time"}),
        ({"unit_cost": "nan"}, "invalid_type", {"option": "unit_cost"}),
    ],
)
def test_invalid_option_error_has_code_and_option(range_chart, chest_survey, options, code, fields):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.simulate_stock(range_chart, chest_survey, **options)
    assert raised.value.code == code
    assert fields.items() <= raised.value.message.fields.items()


def test_chart_without_tolerances_cannot_be_compared_with_others(range_chart, chest_survey):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.simulate_stock([range_chart, sloper.read_chart({"size": ["A"], "chest_cm": [100]})], chest_survey)
    assert (raised.value.code, raised.value.value) == ("no_tolerances", "chart 2")


@pytest.mark.parametrize("exponent", [0, 1, 30])
def test_guide_table_search_matches_searchsorted(exponent):
    rng = np.random.default_rng(0)
    cumulative_weights = np.cumsum(rng.random(500) ** exponent)
    draws = np.concatenate([[0], cumulative_weights, rng.random(5000) * cumulative_weights[-1]])
    assert np.array_equal(
        _build_guide_table_search(cumulative_weights)(draws), np.searchsorted(cumulative_weights, draws)
    )
