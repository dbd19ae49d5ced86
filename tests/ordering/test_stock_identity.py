"""Stock is credited to a size only if it is for the same body."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.core.errors import InputError
from sloper.ordering.stock import align_size_counts
from sloper.ordering.stock_table import StockTable


def add_labels(chart, **columns):
    rows = (dict(zip(columns, labels, strict=True)) for labels in zip(*columns.values(), strict=True))
    sizes = (size.model_copy(update={"labels": row}) for size, row in zip(chart.sizes, rows, strict=True))
    return chart.model_copy(update={"sizes": tuple(sizes)})


def find_unverified_options(order):
    return [warning.fields["option"] for warning in order.warnings if warning.code == "unverified_sizes"]


@pytest.mark.parametrize(
    ("header", "same_cells", "other_cells"),
    [
        ("chest_girth_cm", "98", "98.5"),
        ("Chest (in)", "38 1/2", "39"),
        ("Chest", "980", "1000"),
        ("Bust", "98 cm", "98 in"),
        ("To fit chest (cm)", "94-102", "96-100"),
        ("Chest from (cm),Chest to (cm)", "94,102", "94,104"),
    ],
)
def test_stated_measurement_must_be_the_charts(letter_chart, write_file, header, same_cells, other_cells):
    stock = sloper.read_stock(write_file(f"Size,{header},On hand\nM,{same_cells},7\n"))
    assert align_size_counts(letter_chart, stock, "stock.csv").tolist() == [0, 7, 0, 0]
    stock = sloper.read_stock(write_file(f"Size,{header},On hand\nM,{other_cells},7\n"))
    with pytest.raises(InputError) as raised:
        align_size_counts(letter_chart, stock, "stock.csv")
    assert (raised.value.code, raised.value.value, raised.value.measurement) == ("size_mismatch", "M", "chest_girth")


@pytest.mark.parametrize("option", ["stock", "issued", "old_stock"])
def test_mismatch_names_both_values_and_the_remedy(letter_chart, chest_survey, option):
    table = sloper.read_stock({"size": ["L"], "quantity": [5], "chest_cm": [104]})
    options = {option: table, "old_chart": letter_chart if option == "old_stock" else None}
    with pytest.raises(InputError) as raised:
        sloper.plan_order(letter_chart, chest_survey, people=10, **options)
    fields = raised.value.message.fields
    assert (fields["option"], fields["table_value"], fields["chart_value"]) == (option, "104 cm", "106 cm")
    assert "`old_" in raised.value.message.hint


@given(shift=st.integers(-8, 8), unit=st.sampled_from(["cm", "mm", "in"]))
def test_table_of_one_chart_aligns_with_another_only_if_bodies_are_equal(shift, unit):
    chart, other_chart = (
        sloper.read_chart({"size": ["A", "B"], "chest_cm": [90, 100 + offset / 2]}).model_copy(update={"unit": unit})
        for offset in (0, shift)
    )
    table = pickle.loads(pickle.dumps(StockTable.from_chart(chart, {"A": 1, "B": 2}).copy()))
    if shift:
        with pytest.raises(InputError) as raised:
            align_size_counts(other_chart, table, "stock")
        assert (raised.value.code, raised.value.value) == ("size_mismatch", "B")
    else:
        assert align_size_counts(other_chart, table, "stock").tolist() == [1, 2]


def test_other_columns_are_not_compared(letter_chart, write_file):
    text = "Size,Finished chest (cm),Hand girth (cm),Chest,Qty in\nM,112,21,see tag,7\n"
    assert align_size_counts(letter_chart, sloper.read_stock(write_file(text)), "stock").tolist() == [0, 7, 0, 0]


def test_match_by_name_alone_warns_unless_names_identify_bodies(letter_chart, chest_survey, men):
    order = sloper.plan_order(letter_chart, chest_survey, people=10, stock={"M": 1}, issued={"S": 1})
    assert find_unverified_options(order) == ["stock", "issued"]
    assert (
        find_unverified_options(sloper.plan_order(letter_chart, chest_survey, people=9, stock=order.quantities)) == []
    )
    chart = sloper.design_chart(men, garment="shirt", sizes=8, keys="chest,neck,sleeve")
    for candidate, expected in ((chart, []), (chart.model_copy(update={"naming": None}), ["stock"])):
        order = sloper.plan_order(candidate, men, people=10, stock={chart.names[0]: 1})
        assert find_unverified_options(order) == expected


@pytest.mark.parametrize("option", ["stock", "issued"])
def test_name_with_another_body_in_old_chart_needs_measurements(letter_chart, chest_survey, option):
    old_chart = sloper.read_chart({"size": ["S", "M"], "chest_cm": ["86-94", "102-110"]})
    options = {"people": 100, "old_chart": old_chart, "old_stock": {"M": 30}}
    with pytest.raises(InputError) as raised:
        sloper.plan_order(letter_chart, chest_survey, **options, **{option: {"S": 5, "M": 5}})
    assert (raised.value.code, raised.value.option, raised.value.value) == ("ambiguous_size", option, "M")
    table = sloper.read_stock({"size": ["M"], "quantity": [5], "chest_cm": [98]})
    order = sloper.plan_order(letter_chart, chest_survey, **options, **{option: table})
    assert order.old_stock_lines[1].replaces.keys() == {"L", "XL"}  # 114 cm is acceptable in the old M


def test_unknown_size_suggests_old_chart(letter_chart):
    with pytest.raises(InputError) as raised:
        align_size_counts(letter_chart, {"L Regular": 1}, "stock.csv")
    assert (raised.value.code, "`old_chart`" in raised.value.message.hint) == ("unknown_size", True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Size,Qty\n38,1\n42,2\n", [0, 1, 0, 2]),
        ("Size,Qty\nUK 10,1\n", [0, 1, 0, 0]),
        ("UK,Qty\n10,1\n", [0, 1, 0, 0]),
        ("US size,Qty\n10,1\n", [0, 0, 0, 1]),
        ("US,Chest (cm),Qty\n10,114,1\n", [0, 0, 0, 1]),
        ("Size,Qty\n10,1\n14,2\n", [0, 1, 0, 2]),
        ("Size,Qty\n10,1\n", "ambiguous_size"),
        ("Size,Qty\nPetite,1\n", "ambiguous_size"),
        ("EU,Qty\n10,1\n", "unknown_size"),
    ],
)
def test_label_column_names_sizes_if_unambiguous(letter_chart, write_file, text, expected):
    labels = {"UK": "8 10 12 14", "US": "4 6 8 10", "EU": "36 38 40 42", "Line": "Petite Petite Main Plus"}
    chart = add_labels(letter_chart, **{header: names.split() for header, names in labels.items()})
    stock = sloper.read_stock(write_file(text))
    if isinstance(expected, list):
        assert align_size_counts(chart, stock, "stock").tolist() == expected
    else:
        with pytest.raises(InputError) as raised:
            align_size_counts(chart, stock, "stock")
        assert raised.value.code == expected


def test_order_files_keep_labels_and_read_back_verified(letter_chart, chest_survey, tmp_path):
    chart = add_labels(letter_chart, UK=["8", "10", "12", "14"], Length=list("abcd"), Qty=list("1234"))
    order = sloper.plan_order(chart, chest_survey, quantity=90, unit="in")
    sloper.save(order, tmp_path)
    assert (tmp_path / "order.csv").read_text().splitlines()[:2] == [
        "size,quantity,UK,Length label,Qty label,chest_girth_in",
        "S,10,8,a,1,35.433",
    ]
    for name in ("order.csv", "order.xlsx"):
        stock = sloper.read_stock(tmp_path / name)
        assert stock == order.quantities
        assert find_unverified_options(sloper.plan_order(chart, chest_survey, people=10, stock=stock)) == []


def test_name_that_omits_a_toleranced_measurement_warns(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, keys="neck,sleeve", names="collar-sleeve")
    order = sloper.plan_order(chart, men, people=10, stock={chart.names[0]: 1})
    assert find_unverified_options(order) == ["stock"]


def test_assign_warns_of_stock_matched_by_name_alone(letter_chart, run_command, write_file, tmp_path):
    sloper.save(letter_chart, tmp_path / "chart.json")
    arguments = [tmp_path / "chart.json", write_file("id,chest_cm\n1,98\n"), "--out", tmp_path / "assigned.csv"]
    for stock, is_warned in (("size,quantity\nM,1\n", True), ("size,quantity,chest_cm\nM,1,98\n", False)):
        status, output, errors = run_command("assign", *arguments, "--stock", write_file(stock, "stock.csv"))
        assert (status, "by name alone" in output + errors) == (0, is_warned)
