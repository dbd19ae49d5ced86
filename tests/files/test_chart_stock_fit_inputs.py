"""Size charts, stock lists and fit files in the layouts that users keep them in."""

import openpyxl
import pytest

import sloper
from sloper.core.errors import InputError


def assert_error(raised, code, fields):
    assert raised.value.code == code
    assert {name: raised.value.message.fields.get(name) for name in fields} == fields


@pytest.mark.parametrize(
    "text",
    [
        "Size,Chest\nS,34-37 (86-94)\nM,38-41 (97-104)\nL,42+ (107+)\n",
        'Size,Chest\nS,34-37"\nM,38-41"\nL,42" or larger\n',
        "Size,Chest\nS,35.5 ± 1.5\nM,38\u201141\nL,min. 42\nTotal,111\n",
        "Point,Tol +/-,S,M,L,Grade\nChest,0.5,34-37,38-41,42 plus,4\n",
        "Size,Chest min,Chest max\nS,34,37\nM,38,41\nL,42,NA\nAverage,38,39\n",
    ],
)
def test_chart_range_notations_are_equivalent(write_file, text):
    chart = sloper.read_chart(write_file(text))
    assert {size.name: size.ranges["chest_girth"] for size in chart.sizes} == {
        "S": (863.6, 952.5),
        "M": (952.5, 1054.1),
        "L": (1054.1, None),
    }


def test_merged_size_cells_and_thousands_separators_are_parsed(write_file):
    chart = sloper.read_chart(write_file("Size;Length;Chest\nS;Short;900\n;Long;1.020\nM;Average;1 100\n"))
    bodies = {size.name: size.body["chest_girth"] for size in chart.sizes}
    assert bodies == {"S Short": 900, "S Long": 1020, "M Average": 1100}


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("Size,Chest,Waist\nS,91,50,76\nM,97,81\n", "extra_cells", {"row": 2}),
        ("Size,Height (ft)\nS,5.4\nM,5.10\n", "ambiguous_feet", {"row": 2, "value": "5.4"}),
    ],
)
def test_ambiguous_chart_is_rejected(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_chart(write_file(text))
    assert_error(raised, code, fields)


def test_dual_collar_sizes_are_ranges(write_file):
    chart = sloper.read_chart(write_file("Size,Neck\nS,14/14.5\nL,16/16½\n"))
    assert [bound / 25.4 for size in chart.sizes for bound in size.ranges["neck_girth"]] == pytest.approx(
        [14, 14.5, 16, 16.5]
    )


def test_trouser_sizes_are_named_by_waist_and_inseam(write_file):
    assert list(sloper.read_chart(write_file("Waist,Inseam\n30,30\n30,32\n")).names) == ["30 x 30", "30 x 32"]


def test_non_monotonic_chart_value_is_reported(write_file):
    notes = sloper.read_chart(write_file("Size,Chest\n2XL,122\nXS,82\nM,98\nL,160\nXL,114\n")).notes
    assert [note for note in notes if "smaller" in note] == ["Check chest_girth: it is smaller in XL than in L."]


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("Size,Chest\n08-Oct,86\n12-14,94\n", "invalid_size_name", {"row": 2, "value": "08-Oct"}),
        ("Size,Chest\nS,NA\nM,98\n", "invalid_number", {"row": 2, "value": "NA"}),
        ("Size,Chest\nS,90\nM,98\nL,42\n", "out_of_range", {"row": 4, "value": "42"}),
    ],
)
def test_invalid_chart_cell_error_has_code_and_location(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_chart(write_file(text))
    assert_error(raised, code, fields)


def test_chart_title_is_not_reported_as_unread_measurement(write_file):
    assert "Our shirts" not in " ".join(sloper.read_chart(write_file("Our shirts\n,S,M\nChest,90,98\n")).notes)


@pytest.mark.parametrize(
    ("text", "expected_counts"),
    [
        ("Size;Qty\nS;1.200\nM;40\n", [1200, 40]),
        ("Size,Qty\nS,1.200\nM,1.000.000\n", [1200, 1_000_000]),
        ("Size,Qty\nS,12.000\nM,0.000\n", [12, 0]),
        ("Size,Qty\nS,12.000\nM,1200.000\n", [12, 1200]),
        ("Size,Stock code,Count\nS,1001,4 pcs\nM,1002,nil\n", [4, 0]),
        ("Size,Qty\nS,4\nSubtotal,4\nM,5\nTotal items,9\n", [4, 5]),
        ("Size,Qty\n,(pcs)\nS,4\nM,5\n,9\n", [4, 5]),
    ],
)
def test_stock_count_formats_are_parsed(write_file, text, expected_counts):
    assert sloper.read_stock(write_file(text)) == dict(zip("SM", expected_counts, strict=True))


def test_stock_workbook_skips_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Counted on 3 May"])
    sheet = book.create_sheet("Stores")
    sheet.append(["Size", "Qty"])
    sheet.append(["S", 1200])
    book.save(tmp_path / "stock.xlsx")
    assert sloper.read_stock(tmp_path / "stock.xlsx") == {"S": 1200}


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("Size,Qty\nS,1.200\nM,40\n", "ambiguous_separator", {"row": 2, "value": "1.200"}),
        ("Size;Qty\nS;1,200\nM;40\n", "ambiguous_separator", {"row": 2, "value": "1,200"}),
        ("Size;Qty\nS;1.200\nM;2.5\n", "not_an_integer", {"row": 2, "value": "1.200"}),
        ("Size,Price\nS,12\n", "missing_column", {}),
    ],
)
def test_ambiguous_stock_count_is_rejected(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_stock(write_file(text))
    assert_error(raised, code, fields)


@pytest.mark.parametrize(
    "text",
    [
        "Size,In stock,Min qty\nS,4,90\nM,5,90\n",
        "Size,Pack qty,Stock,Stock location\nS,10,4,Leeds\nM,10,5,York\n",
        "size,quantity,safety_stock,on_hand\nS,4,1,2\nM,5,1,2\n",
        "Size,Qty\nS,4\nM,5\nAll sizes,9\n",
    ],
)
def test_stock_quantity_column_is_selected(write_file, text):
    assert sloper.read_stock(write_file(text)) == {"S": 4, "M": 5}


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("Size,On hand,Qty on order\nS,4,90\nM,5,90\n", "ambiguous_column", {"value": ["On hand", "Qty on order"]}),
        ("Size,On hand,Sold\nS,4,90\nM,5,90\n", "ambiguous_column", {"value": ["On hand", "Sold"]}),
        ("Size,Qty (dozens)\nS,4\nM,5\n", "invalid_unit", {"column": "Qty (dozens)"}),
        ("Size,Qty\n" + "S,1\n" * 2001, "limit_exceeded", {"value": 2001, "limit": 2000}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ambiguous_or_oversized_stock_table_is_rejected(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_stock(write_file(text))
    assert_error(raised, code, fields)


@pytest.mark.parametrize(
    "text",
    [
        'Unit = "in"\n[Measures.Neck]\nTight = "1/2"\nLoose = 1\n',
        '[measures.neck]\ntight = 0.5\nloose = 1\nunit = "in"\n',
        'unit = "cm"\n[measures.neck_girth_in]\ntight = 0.5\nloose = 1\n',
    ],
)
def test_fit_file_unit_notations_are_equivalent(write_file, text):
    assert sloper.read_fit(write_file(text, "fit.toml")).tolerances == {
        "neck_girth": sloper.Tolerance(tight=12.7, loose=25.4)
    }


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("[measures.neck]\ntight = 1,5\nloose = 2\n", "invalid_toml", {"key": None}),
        ("[neck]\ntight = 1\nloose = 2\n", "missing_option", {"key": None}),
        ("[measures]\nneck = 1\n", "invalid_type", {"key": "measures.neck"}),
        ('[measures]\nneck = {tight = 1, loose = 2}\nunit = "cm"\n', "misplaced_key", {"key": "measures.unit"}),
        ('unit = "cm"\n[measures.neck]\ntight = -1\nloose = 2\n', "out_of_range", {"value": "-1"}),
        ('[measures.neck]\ntight = "1 cm"\nloose = "-2 in"\n', "out_of_range", {"value": "-2 in"}),
    ],
)
def test_invalid_fit_file_error_has_code_and_fields(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_fit(write_file(text, "fit.toml"))
    assert_error(raised, code, fields)
