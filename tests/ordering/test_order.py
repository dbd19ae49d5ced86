"""Order quantities: apportionment, stock, past issues and service levels."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sloper
from sloper.core.errors import InputError, OptionError
from sloper.ordering.apportionment import apportion_packs
from sloper.ordering.tariff import DemandDistribution, SizeTariff


def plan_quantities(*arguments, **options):
    return list(sloper.plan_order(*arguments, **options).quantities.values())


def test_special_orders_are_additional_and_costed(letter_chart, chest_survey):
    order = sloper.plan_order(letter_chart, chest_survey, quantity=900, unit_cost=10, special_cost=50, issue_by="all")
    assert order.quantities == {"S": 100, "M": 400, "L": 300, "XL": 100}
    assert (order.person_count, order.cost, order.special.quantity, order.special.cost) == (1000, 9000, 100, 5000)
    assert [(misfit.measure, misfit.side) for misfit in order.misfits] == [("chest_girth", "over")]
    assert order.warnings == ()


@given(quantity=st.integers(1, 10**8))
def test_quantities_sum_to_total_and_are_within_one_of_tariff(letter_chart, chest_survey, quantity):
    items = plan_quantities(letter_chart, chest_survey, quantity=quantity)
    assert sum(items) == quantity
    assert np.abs(items - quantity * np.array([1, 4, 3, 1]) / 9).max() < 1


@given(people=st.integers(1, 3000), per_person=st.integers(1, 5))
def test_stock_and_special_orders_sum_to_intake(letter_chart, chest_survey, people, per_person):
    order = sloper.plan_order(letter_chart, chest_survey, people=people, per_person=per_person)
    assert order.total_quantity + order.special.quantity == people * per_person


@given(
    packs=st.integers(10, 500),
    pack=st.integers(1, 24),
    min_packs=st.integers(0, 2),
    stock=st.lists(st.integers(0, 3000), min_size=4, max_size=4),
    people=st.none() | st.integers(1, 5000),
)
def test_packs_minimums_and_stock_preserve_total(letter_chart, chest_survey, packs, pack, min_packs, stock, people):
    on_hand = dict(zip(letter_chart.names, stock, strict=True))
    items = plan_quantities(
        letter_chart,
        chest_survey,
        quantity=packs * pack,
        pack=pack,
        least=min_packs * pack,
        stock=on_hand,
        people=people,
    )
    assert sum(items) == packs * pack
    assert all(quantity % pack == 0 for quantity in items)
    assert all(
        quantity >= min_packs * pack or (stock_count and not quantity)
        for quantity, stock_count in zip(items, stock, strict=True)
    )


@given(total=st.integers(1, 90), packs=st.lists(st.sampled_from([4, 6, 7, 10]), min_size=3, max_size=3))
def test_mixed_packs_are_rejected_only_if_infeasible(total, packs):
    packs = np.array(packs)
    targets = total * np.array([0.7, 0.3, 0])
    if any(packs @ pack_counts == total for pack_counts in product(*(range(total // pack + 1) for pack in packs))):
        items = apportion_packs(targets, 0 * packs, packs, total)
        assert items.sum() == total
        assert not (items % packs).any()
    else:
        with pytest.raises(OptionError) as raised:
            apportion_packs(targets, 0 * packs, packs, total)
        assert (raised.value.code, raised.value.value) == ("indivisible_quantity", total)


def test_purchases_allow_for_stock_packs_and_minimums(letter_chart, chest_survey):
    assert plan_quantities(letter_chart, chest_survey, quantity=400, stock={"m": 5000, "S": 100}) == [0, 0, 300, 100]
    assert plan_quantities(letter_chart, chest_survey, people=1000, stock={"m": 5000, "S": 30}, pack=12) == [
        72,
        0,
        300,
        108,
    ]
    assert plan_quantities(letter_chart, chest_survey, quantity=900, least=150) == [150, 343, 257, 150]
    assert plan_quantities(letter_chart, chest_survey, quantity=900, pack=100, pack_of="xl=25") == [100, 400, 300, 100]


def test_old_stock_substitutes_for_overlapping_sizes(letter_chart, chest_survey):
    old_chart = sloper.read_chart({"size": ["1", "2"], "chest_cm": ["86-102", "110-130"]})
    old_chart = old_chart.model_copy(update={"fit": letter_chart.fit})
    order = sloper.plan_order(
        letter_chart, chest_survey, people=1000, old_chart=old_chart, old_stock={"1": 250, "2": 900}
    )
    assert list(order.quantities.values()) == [50, 200, 300, 0]
    assert order.special.quantity == 0
    assert [(line.used, line.replaces) for line in order.old_stock_lines] == [
        (250, pytest.approx({"M": 200, "S": 50})),
        (200, pytest.approx({"XL": 100, "(special order)": 100})),
    ]
    assert plan_quantities(
        letter_chart, chest_survey, quantity=550, old_chart=old_chart, old_stock={"1": 250, "2": 900}
    ) == [
        50,
        200,
        300,
        0,
    ]


def test_past_issues_are_weighted_by_wearer_count(letter_chart, chest_survey):
    issued_counts = {"S": 180}  # 90 people, as many as the survey fits
    assert plan_quantities(letter_chart, chest_survey, quantity=1800, issued=issued_counts, per_person=2) == [
        1000,
        400,
        300,
        100,
    ]
    assert plan_quantities(letter_chart, chest_survey, quantity=900, issued=issued_counts, issued_weight=0) == [
        100,
        400,
        300,
        100,
    ]
    assert plan_quantities(letter_chart, chest_survey, quantity=900, issued=issued_counts, issued_weight=1) == [
        900,
        0,
        0,
        0,
    ]
    history = {"S": 1000, "M": 4000, "L": 3000, "XL": 1000}
    survey_result, blended_result = (
        sloper.plan_order(letter_chart, chest_survey, people=1000, service_level=0.95, issued=past)
        for past in (None, history)
    )
    assert 900 < blended_result.total_quantity < survey_result.total_quantity
    assert blended_result.special == survey_result.special


def test_tariff_uses_weights_and_mix(letter_chart, make_chest_survey, both_sexes):
    assert plan_quantities(letter_chart, make_chest_survey({90: 10, 98: 10}, [3, 1]), quantity=100) == [75, 25, 0, 0]
    women = sloper.split_by_sex(both_sexes)["female"]
    only_women = plan_quantities(letter_chart, women, quantity=1000)
    assert plan_quantities(letter_chart, both_sexes, quantity=1000, mix="female=100%") == only_women
    assert plan_quantities(letter_chart, both_sexes, quantity=1000) != only_women


def test_surplus_quantity_equalises_service_levels(letter_chart, chest_survey):
    order = sloper.plan_order(letter_chart, chest_survey, quantity=1080, people=1000)
    assert order.total_quantity == 1080
    assert order.quantities["S"] > 120
    assert np.ptp([line.service_level for line in order.lines]) < 0.1


def test_insufficient_quantity_is_proportional_and_warns(letter_chart, chest_survey):
    order = sloper.plan_order(letter_chart, chest_survey, quantity=90, people=1000)
    assert list(order.quantities.values()) == [10, 40, 30, 10]
    assert [warning.fields["value"] for warning in order.warnings if warning.code == "order_shortfall"] == [810]


def test_acceptable_fit_is_demand_for_best_size(letter_chart, make_chest_survey):
    order = sloper.plan_order(letter_chart, make_chest_survey({85: 10, 98: 60, 119: 20, 125: 10}), people=100)
    assert (list(order.quantities.values()), order.special.quantity) == ([10, 60, 0, 20], 10)
    assert (order.fit.fitted.value, order.fit.acceptable, order.fit.poor.value) == pytest.approx((0.6, 0.3, 0.1))
    assert [(misfit.side, misfit.share) for misfit in order.misfits] == [("over", pytest.approx(0.1))]


def test_table_of_ranges_counts_everyone_unless_tolerances_are_given(range_chart, chest_survey):
    order = sloper.plan_order(range_chart, chest_survey, people=100)
    assert (list(order.quantities.values()), order.special.quantity) == ([10, 40, 30, 20], 0)
    assert order.fit.poor.value == order.fit.poor_in_stock_size.value == pytest.approx(0.1)
    assert sloper.plan_order(range_chart, chest_survey, people=100, garment="shirt").special.quantity == 10


def test_old_stock_replaces_only_acceptable_or_good_fits(letter_chart, make_chest_survey):
    old_chart = sloper.read_chart({"size": ["1"], "chest_cm": ["91-99"]})
    survey = make_chest_survey({90: 20, 98: 30, 106: 40, 125: 10})
    order = sloper.plan_order(letter_chart, survey, people=100, old_chart=old_chart, old_stock={"1": 500})
    assert order.old_stock_lines[0].replaces == pytest.approx({"M": 30, "S": 20})
    assert (order.fit_change.gained, order.fit_change.lost) == pytest.approx((0.6, 0))


def test_worst_group_is_reported(shirt_study, both_sexes):
    fit = sloper.plan_order(shirt_study.chart, both_sexes, people=100).fit
    assert fit.worst_group.name == "female"
    assert fit.worst_group.fitted.value < fit.fitted.value


def test_special_orders_are_unknown_without_tolerances(chest_survey):
    order = sloper.plan_order(sloper.read_chart({"size": ["A", "B"], "chest_cm": [92, 112]}), chest_survey, quantity=10)
    assert (order.quantities, order.special_share) == ({"A": 5, "B": 5}, None)
    assert "no_fit_criteria" in [warning.code for warning in order.warnings]


def test_demand_is_beta_binomial():
    shares = SizeTariff(np.array([0, 0.002, 0.3, 0.698]), np.full(4, 500.0))
    for people in (1, 40, 20_000):
        demand = DemandDistribution(shares, people)
        reference = stats.betabinom(people, *shares.beta_parameters)
        levels = demand.compute_quantiles(0.97)
        assert (reference.cdf(levels) >= 0.97).all()
        assert (reference.cdf(levels - 1) < 0.97).all()
        assert demand.evaluate_stock(levels)[0] == pytest.approx(reference.cdf(levels))


@pytest.mark.parametrize(
    ("survey_size", "people", "level", "extra"),
    [(200, 5000, 0.95, ""), (2000, 300, 0.8, ""), (400, 2000, 0.9, "weights"), (300, 2000, 0.9, "issued")],
)
def test_service_level_is_calibrated(letter_chart, survey_size, people, level, extra):
    """Each trial takes a new survey and a new intake from a known population."""
    true_shares = np.array([0.01, 0.5, 0.3, 0.09, 0.1])
    girths = np.array([900.0, 980, 1060, 1140, 1250])
    rng = np.random.default_rng(1)
    trial_count = 400
    in_stock = []
    binomial_in_stock = []
    sampling_rates = true_shares * ([4, 1, 0.3, 1, 1] if extra == "weights" else 1)
    for _ in range(trial_count):
        size_indices = rng.choice(5, survey_size, p=sampling_rates / sampling_rates.sum())
        survey = sloper.Survey({"chest_girth": girths[size_indices]}, (true_shares / sampling_rates)[size_indices])
        issued_counts = (
            dict(zip(letter_chart.names, rng.multinomial(3000, true_shares), strict=False))
            if extra == "issued"
            else None
        )
        order = sloper.plan_order(letter_chart, survey, people=people, service_level=level, issued=issued_counts)
        demand = rng.multinomial(people, true_shares)[:-1]
        in_stock.append(demand <= list(order.quantities.values()))
        binomial_in_stock.append(demand <= stats.binom.ppf(level, people, [line.share for line in order.lines]))
    assert (np.mean(in_stock, axis=0) >= level - 2.5 * np.sqrt(level * (1 - level) / trial_count)).all()
    assert np.mean(in_stock) < 1 - (1 - level) / 4  # rules out gross overbuying
    if people > survey_size:
        assert np.mean(binomial_in_stock) < level - 0.05


def test_service_level_holds_with_old_stock(letter_chart):
    old_chart = sloper.read_chart({"size": ["1"], "chest_cm": ["94-110"]}).model_copy(update={"fit": letter_chart.fit})
    true_shares = np.array([0.1, 0.4, 0.3, 0.2])
    girths = np.array([900.0, 980, 1060, 1140])
    rng = np.random.default_rng(2)
    in_stock = []
    for _ in range(300):
        survey = sloper.Survey({"chest_girth": rng.choice(girths, 500, p=true_shares)}, np.ones(500))
        items = plan_quantities(
            letter_chart, survey, people=1000, service_level=0.9, old_chart=old_chart, old_stock={"1": 400}
        )
        arrivals = rng.choice(4, 1000, p=true_shares)
        remaining = np.delete(arrivals, np.flatnonzero(np.isin(arrivals, (1, 2)))[:400])
        in_stock.append(np.bincount(remaining, minlength=4) <= items)
    assert np.mean(in_stock, axis=0).min() >= 0.87


@pytest.mark.parametrize(
    ("options", "code", "option", "hint"),
    [
        ({}, "missing_option", "quantity", ""),
        ({"service_level": 0.9}, "missing_option", "people", ""),
        ({"quantity": -5}, "out_of_range", "quantity", ""),
        ({"quantity": 100, "pack": 12}, "indivisible_quantity", "pack", "96 or 108"),
        ({"quantity": 100, "least": 30}, "conflicting_options", "least", ""),
        ({"quantity": 100, "service_level": 0.9}, "conflicting_options", "service_level", ""),
        ({"people": 100, "service_level": 1}, "out_of_range", "service_level", ""),
        ({"quantity": 100, "stock": {"XXL": 1}}, "unknown_size", "stock", '"XL"'),
        ({"quantity": 100, "issued": {"S": 0}}, "no_quantities", "issued", ""),
        ({"quantity": 100, "issued_weight": 0.5}, "missing_option", "issued_weight", ""),
        ({"quantity": 100, "old_stock": {"S": 1}}, "missing_option", "old_chart", ""),
        ({"quantity": 100, "pack_of": "S=2,M=3,L=4"}, "limit_exceeded", "pack_of", ""),
    ],
)
def test_invalid_option_error_has_code_and_option(letter_chart, chest_survey, options, code, option, hint):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.plan_order(letter_chart, chest_survey, **options)
    assert (raised.value.code, raised.value.option) == (code, option)
    assert hint in raised.value.message.hint


def test_chart_with_no_coverage_is_rejected(letter_chart, make_chest_survey):
    with pytest.raises(InputError) as raised:
        sloper.plan_order(letter_chart, make_chest_survey({130: 9, 140: 9}), quantity=5)
    assert raised.value.code == "no_coverage"


def test_ambiguous_thousands_separator_is_rejected(shirt_study, men):
    with pytest.raises(OptionError) as raised:
        sloper.plan_order(shirt_study.chart, men, quantity="1.000")
    assert (raised.value.code, raised.value.option, raised.value.value) == ("ambiguous_number", "quantity", "1.000")
