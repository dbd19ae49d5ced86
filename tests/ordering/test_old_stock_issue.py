"""Issuing the old stock that an order counts on."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sloper
from sloper.core.errors import SloperError
from sloper.core.fit import Fit
from sloper.sizing.assignment.results import AssignmentStatus


@pytest.fixture(scope="module")
def old_chart():
    """M is good from 96 to 104 cm, and XXL from 122 to 130 cm. Both are acceptable for 1 cm more."""
    chart = sloper.read_chart({"size": ["M", "XXL"], "NSN": ["a-1", "a-2"], "chest_cm": ["96-104", "122-130"]})
    return chart.model_copy(update={"fit": Fit.from_cm(chest_girth=(1, 1))})


def test_old_item_is_issued_first_if_it_fits_on_its_own_chart(letter_chart, old_chart, make_chest_survey):
    people = make_chest_survey({94.5: 1, 95.5: 1, 125: 2})
    issue = sloper.assign_sizes(letter_chart, people, old_chart=old_chart, old_stock={"M": 5, "XXL": 1})
    assert issue.sizes == ["M", "M", "XXL", "XL"]
    assert issue.is_old_stock.tolist() == [False, True, True, False]
    assert issue.fit_classes == ["good", "acceptable", "good", "poor"]
    assert issue.special_orders.tolist() == [3]
    assert issue.offsets["chest_girth"][:3].tolist() == [-35, -45, -10]


@pytest.mark.parametrize("seed", range(8))
def test_no_stock_is_exceeded_and_no_usable_old_item_is_left(letter_chart, old_chart, seed):
    rng = np.random.default_rng(seed)
    girths = rng.uniform(850, 1320, 60)
    counts = rng.integers(0, 14, 6)
    issue = sloper.assign_sizes(
        letter_chart,
        sloper.Survey({"chest_girth": girths}, np.ones(60)),
        stock=sloper.read_stock({"size": list(letter_chart.names), "qty": counts[:4], "chest_cm": [90, 98, 106, 114]}),
        old_chart=old_chart,
        old_stock=dict(zip(old_chart.names, counts[4:].tolist(), strict=True)),
    )
    wearer_counts = [np.sum(np.abs(girths - centre) <= 50) for centre in (1000, 1260)]
    assert (issue.size_counts <= counts).all()
    assert issue.size_counts[4:].tolist() == np.minimum(wearer_counts, counts[4:]).tolist()


def test_special_order_does_not_take_the_only_item_that_fits_another(letter_chart, make_chest_survey):
    old_chart = sloper.read_chart({"size": ["Big"], "chest_cm": ["119-130"]})
    people = make_chest_survey({125: 1, 118: 1})
    issue = sloper.assign_sizes(letter_chart, people, stock={}, old_chart=old_chart, old_stock={"Big": 1})
    assert issue.statuses.tolist() == [AssignmentStatus.SPECIAL_ORDER, AssignmentStatus.MEASURED]


def test_order_with_old_stock_covers_other_people(men, male_test_survey):
    chart = sloper.design_chart(men, garment="shirt", sizes=8, issue_by="stature,weight")
    table = {"size": ["M", "L"], "neck_cm": ["38-40", "40-42"], "chest_cm": ["96-104", "104-112"]}
    old = {"old_chart": sloper.read_chart(table), "old_stock": {"M": 150, "L": 100}}
    order = sloper.plan_order(chart, men, people=1000, service_level=0.95, **old)
    roster = replace(male_test_survey, columns={name: male_test_survey[name] for name in chart.issue_by})
    for start in range(0, 4000, 1000):
        intake = roster.take(slice(start, start + 1000))
        issues = (sloper.assign_sizes(chart, intake, stock=order.quantities, **options) for options in (old, {}))
        with_old, without_old = (np.sum(issue.statuses == AssignmentStatus.OUT_OF_STOCK) for issue in issues)
        assert with_old == 0 < without_old


def test_invalid_old_stock_is_rejected(letter_chart, old_chart, chest_survey):
    for options, code in (
        ({"old_stock": {"M": 1}}, "missing_option"),
        ({"old_chart": old_chart}, "missing_option"),
        ({"old_chart": old_chart, "old_stock": {"S": 1}}, "unknown_size"),
        ({"old_chart": old_chart, "old_stock": {"M": 1}, "stock": {"M": 1}}, "ambiguous_size"),
    ):
        with pytest.raises(SloperError) as raised:
            sloper.assign_sizes(letter_chart, chest_survey, **options)
        assert raised.value.code == code


def test_unverified_sizes_ask_for_old_chart_only_if_it_is_unset(letter_chart, old_chart, chest_survey):
    for options, expected in (
        ({}, {"stock": True}),
        ({"old_chart": old_chart, "old_stock": {"M": 1}}, {"stock": False, "old_stock": False}),
    ):
        notes = sloper.assign_sizes(letter_chart, chest_survey, stock={"S": 1}, **options).notes
        assert {note.fields["option"]: "`old_chart`" in note.hint for note in notes} == expected


def test_command_names_each_sizes_chart(letter_chart, old_chart, run_command, write_file, tmp_path):
    sloper.save(letter_chart, tmp_path / "new.json")
    sloper.save(old_chart, tmp_path / "old.json")
    options = ["--old-chart", tmp_path / "old.json", "--old-stock", write_file("size,qty\nM,1\n", "old.csv")]
    roster = write_file("id,chest_cm\n1,100\n2,94.5\n")
    status, output, errors = run_command("assign", tmp_path / "new.json", roster, *options, "--out", tmp_path / "a.csv")
    rows = pl.read_csv(tmp_path / "a.csv").select("size", "chart", "NSN", "second_size").rows()
    assert (status, rows) == (0, [("M", "old", "a-1", "M"), ("M", "new", None, "S")])
    assert (output + errors).count("by name alone") == 1
