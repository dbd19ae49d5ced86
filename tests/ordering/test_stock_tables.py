"""Reading quantities by size, and aligning them with a chart."""

import polars as pl
import pytest

from sloper import read_chart
from sloper.core.errors import CellError, InputError
from sloper.files.stock import read_stock
from sloper.ordering.stock import align_size_counts

STOCK = {"S": 40, "M Long": 1200, "007": 0, "10": 5}


@pytest.mark.parametrize(
    "text",
    [
        "size,quantity\nS,40\nM Long,1200\n007,0\n10,5\n",
        "size,quantity\nS,40\nM Long,1200\n007,0\n10,5\n(special order),9\n",
        "Stores\n\nSKU;Size;Qty on hand;Price\na;S;40;9,50\nb;M Long;1.200;9\nc;007;;9\nd;10;5,0;9\nTotal;;1245;\n",
        'Item,In stock\n S ,40\nM Long,"1,200"\n\'007,-\n10,5.00\nTotal,1245\n',
        "Size\tLength\tCount\nS\t\t40\nM\tLong\t1 200\n007\t\t0\n10\t\t5\n",
        "size,quantity\nS,40\nM Long,1200\n007,0\n10,5\nCounted on 3 May\n",
        "S,40\nM Long,1200\n007,0\n10,5\n",
        "Size,S,M Long,007,10,Total\nQuantity,40,1200,0,5,1245\n",
        "S,M Long,007,10\n40,1.2E+03,0,5\n",
    ],
)
def test_every_layout_gives_same_stock(write_file, text):
    assert read_stock(write_file(text)) == STOCK


def test_workbook_and_data_frame_are_read(tmp_path):
    frame = pl.DataFrame({"Size": [10.0, 10.5], "Quantity": [3, 4]})
    frame.write_excel(tmp_path / "stock.xlsx")
    assert read_stock(frame) == read_stock(tmp_path / "stock.xlsx") == {"10": 3, "10.5": 4}


@pytest.mark.parametrize(
    ("row", "code", "column", "value"),
    [
        ("M,-9", "negative_quantity", "Qty", "-9"),
        ("M,2.5", "not_an_integer", "Qty", "2.5"),
        ("M,lots", "not_an_integer", "Qty", "lots"),
        ("M,99999999999", "limit_exceeded", "Qty", "99999999999"),
        (" s,2", "duplicate_value", "Size", "s"),
        (",2", "missing_value", "Size", None),
    ],
)
def test_invalid_cell_error_has_code_and_location(write_file, row, code, column, value):
    with pytest.raises(CellError) as raised:
        read_stock(write_file(f"Size,Qty\nS,1\n{row}\n", "stock.csv"))
    error = raised.value
    assert (error.code, error.file, error.row, error.column, error.value) == (code, "stock.csv", 3, column, value)


@pytest.mark.parametrize(
    ("text", "code", "row"),
    [
        ("Size,Qty\nS,1,200\nM,3\n", "extra_cells", 2),
        ("Size,Qty\nS,\nM,\n", "no_quantities", None),
        ("Size,Qty\n", "no_sizes", None),
        ("Size,Qty\nS,12.000\nM,3.000\n", "ambiguous_separator", 2),
        ("Size,Qty north,Qty south\nS,1,2\n", "ambiguous_column", None),
        ("a,b,c\n1,2,3\n4,5,6\n", "missing_column", None),
    ],
)
def test_ambiguous_or_empty_table_is_rejected(write_file, text, code, row):
    with pytest.raises(InputError) as raised:
        read_stock(write_file(text))
    assert (raised.value.code, raised.value.row) == (code, row)


def test_size_names_match_ignoring_case_and_spaces():
    name = "M Long"
    chart = read_chart({"size": ["S", name], "chest_cm": [90, 98]})
    assert align_size_counts(chart, {"MLONG": 7}, "stock").tolist() == [0, 7]
    for stock, message in [
        ({name + "x": 1}, f'no size "{name}x". Did you mean "{name}"'),
        ({name: 1, name.upper(): 1}, "are the same size"),
        ({name: -1}, "whole number"),
        ({name: 0.5}, "whole number"),
    ]:
        with pytest.raises(InputError, match=message):
            align_size_counts(chart, stock, "stock")
