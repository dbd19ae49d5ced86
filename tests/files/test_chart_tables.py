"""Reading size charts from users' tables."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sloper
from sloper.files.charts.ranges import parse_range

RANGES = [(860, 940), (940, 1020), (1020, 1100)]
CHART_LAYOUTS = {
    "rows": "Size,Chest (cm)\nS,86-94\nM,94 – 102\nL,102 to 110\n",
    "columns": "Size,S,M,L\nChest (cm),86-94,94-102,102-110\n",
    "titles and notes": "Shirts\nAll in mm\n\n,S,M,L\nTo fit chest,860-940,940-1020,1020-1100\nAsk for more\n",
    "two columns": "size,chest_min_cm,chest_max_cm\nS,86,94\nM,94,102\nL,102,110\n",
    "spanning header": ",Chest (cm),\nSize,from,to\nS,86,94\nM,94,102\nL,102,110\n",
    "units in cells": "Size;Bust\nS;86,0-94 cm\nM;0,94-1,02 m\nL;102cm-110cm\n",
    "no units": "Size,Chest\nS,86-94\nM,94-102\nL,102-110\n",
    "both units": "Size,Chest (cm),Chest (in),Price\nS,86-94,34-37,9\nM,94-102,37-40,9\nL,102-110,40-43,9\n",
    "body and garment": "Size,Finished chest cm,Body chest cm\nS,104,86-94\nM,112,94-102\nL,120,102-110\n",
    "ease in a row": "Size,Finished chest cm\nS,96-104\nM,104-112\nL,112-120\nEase,10\n",
}


def get_ranges(chart, name="chest_girth"):
    return [size.ranges[name] for size in chart.sizes]


@pytest.mark.parametrize("layout", CHART_LAYOUTS)
def test_every_layout_gives_same_chart(write_file, layout):
    chart = sloper.read_chart(write_file(CHART_LAYOUTS[layout]))
    assert (chart.names, chart.measures, get_ranges(chart)) == (("S", "M", "L"), ("chest_girth",), RANGES)
    assert chart.to_matrix().ravel().tolist() == [900, 980, 1060]


@pytest.mark.parametrize(
    ("cell", "low", "high"),
    [("15 1/2", 15.5, 15.5), ("15-1/2", 15.5, 15.5), ("15½-16", 15.5, 16), ("32/34", 32, 34), ("5'3\"-5'7\"", 63, 67),
     ("101+", 101, None), ("101 cm and up", 101, None), ("<86", None, 86), ("up to 86", None, 86)],
)  # fmt: skip
def test_parse_range_returns_bounds(cell, low, high):
    parsed_range = parse_range(cell)
    assert [bound and bound[0] for bound in (parsed_range.low, parsed_range.high)] == [low, high]


def test_second_chart_in_table_is_rejected(write_file):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_chart(write_file("Men\nSize,Chest (cm)\nS,90\nM,100\n\nWomen\nSize,Chest (cm)\n8,82\n10,86\n"))
    assert (raised.value.code, raised.value.value) == ("multiple_charts", "Women")


def test_open_ended_ranges_are_unbounded(write_file):
    chart = sloper.read_chart(write_file("Size,Chest cm\nS,<94\nM,94-102\nL,102+\n"))
    assert get_ranges(chart) == [(None, 940), (940, 1020), (1020, None)]
    assert chart.to_matrix().ravel().tolist() == [900, 980, 1060]


def test_overlapping_ranges_are_unchanged(write_file):
    chart = sloper.read_chart(write_file("Size,Neck cm\nS,34-37\nM,36-39\nL,38-41\n"))
    assert get_ranges(chart, "neck_girth") == [(340, 370), (360, 390), (380, 410)]


def test_short_utf8_file_is_not_decoded_as_windows_code_page(write_file):
    name = "Туго Зумала"  # noqa: RUF001
    assert sloper.read_chart(write_file(f"Size,Neck cm\nS,34\n{name},40\n15.5,44\n")).names[1] == name


def test_only_rounding_gaps_are_closed(write_file):
    assert get_ranges(sloper.read_chart(write_file("Size,Chest cm\nS,86-93\nM,94-101\nL,106-113\n"))) == [
        (860, 935),
        (935, 1010),
        (1060, 1130),
    ]


def test_two_column_names_and_weight_ranges_are_parsed(write_file):
    chart = sloper.read_chart(
        write_file("Size,Length,Height,Weight (lb)\nM,Short,5'3\"-5'7\",100-130\nM,Long,5'7\"-6',130-160\n")
    )
    assert chart.names == ("M Short", "M Long")
    assert np.ravel(get_ranges(chart, "stature")) == pytest.approx([1600.2, 1701.8, 1701.8, 1828.8])
    assert get_ranges(chart, "weight")[0][0] == pytest.approx(45.36, abs=0.01)


def test_half_girth_is_doubled_and_ease_subtracted(write_file):
    path = write_file("Size,36,38\n1/2 Chest (in),20,21\n")
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_chart(path)
    assert (raised.value.code, raised.value.option) == ("missing_option", "ease")
    chart = sloper.read_chart(path, ease="chest=4", unit="in")
    assert (chart.names, chart.to_matrix().ravel().tolist()) == (("36", "38"), [914.4, 965.2])


def test_invalid_ease_error_names_option(write_file):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_chart(write_file("Size,Chest cm\nS,96\n"), ease="chest=x")
    assert (raised.value.code, raised.value.option, raised.value.value) == ("invalid_quantity", "ease", "x")
    assert "`ease`" in str(raised.value)


def test_high_hip_is_not_parsed_as_hip_bound(write_file):
    assert sloper.read_chart(write_file("Size,Hip cm,High hip cm\nS,96,85\n")).measures == ("hip_girth", "high_hip")


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("Size,Chest cm\nS,90\ns,98\n", "duplicate_value", {"row": 3, "column": "Size", "value": "s", "first_line": 2}),
        ("Size,S,S\nChest cm,90,98\n", "duplicate_value", {"row": 1, "column": "S", "first_line": 2}),
        ("Size,Chest cm\nS,86-94\nM,102-94\n", "reversed_range", {"row": 3, "column": "Chest cm", "value": "102-94"}),
        ("Size,S,M\nChest cm,86-94,102-94\n", "reversed_range", {"row": 2, "column": "M", "value": "102-94"}),
        ("size,chest_from_cm,chest_to_cm\nS,94,86\n", "reversed_range", {"row": 2, "column": "chest_to_cm"}),
        ("size,chest_from_cm\nS,94\n", "missing_column", {"measurement": "chest_girth"}),
        ("Size,Chest cm,Neck cm\nS,90,38\nM,,40\n", "missing_value", {"row": 3, "column": "Chest cm"}),
        ("Size,Chest cm\nS,90\nM,big\n", "invalid_number", {"value": "big"}),
        ("Size,Chest cm\nS,90\nM,38\n", "out_of_range", {"column": "Chest cm", "value": "38"}),
        ("Size,Chest\nS,56\nM,60\n", "unknown_unit", {}),
        ("Size,Colour\nS,red\n", "no_measurements", {}),
        ("Garment measurements\nSize,Chest cm\nS,100\n", "missing_option", {"option": "ease"}),
        ("id,chest_cm\n" + "1,90\n" * 2000, "limit_exceeded", {"limit": 1000}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_chart_error_has_code_and_location(write_file, text, code, fields):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_chart(write_file(text))
    assert raised.value.code == code
    assert raised.value.message.fields.items() >= fields.items()


def test_table_option_is_rejected_for_stored_chart(tmp_path):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_chart(tmp_path / "chart.json", sheet="Sizes")
    assert (raised.value.code, raised.value.option) == ("conflicting_options", "sheet")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_saved_table_round_trips(shirt_study, tmp_path, suffix):
    sloper.save(shirt_study.chart, tmp_path / f"chart.{suffix}")
    chart = sloper.read_chart(tmp_path / f"chart.{suffix}")
    assert (chart.names, chart.to_matrix().tolist()) == (
        shirt_study.chart.names,
        shirt_study.chart.to_matrix().tolist(),
    )


def test_issuing_table_is_read_as_ranges(shirt_study, tmp_path):
    sloper.save(shirt_study.chart, tmp_path / "chart.xlsx")
    chart = sloper.read_chart(tmp_path / "chart.xlsx", sheet="Issuing table")
    assert [size.ranges for size in chart.sizes] == list(map(shirt_study.chart.get_ranges, shirt_study.chart.sizes))


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_ranges_round_trip(write_file, tmp_path, suffix):
    sloper.save(sloper.read_chart(write_file(CHART_LAYOUTS["rows"])), tmp_path / f"saved.{suffix}")
    assert get_ranges(sloper.read_chart(tmp_path / f"saved.{suffix}")) == RANGES


FRAGMENTS = [*",,,\n\n-+< ", "Size", "Chest", "Chest cm", "from", "to", "S", "M", "90", "98", "86-94", "Ease", "cm"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["", "Size,Chest cm\n", "Size,S,M\nChest cm,"]), st.lists(st.sampled_from(FRAGMENTS), max_size=14)
)
def test_arbitrary_table_parses_or_raises_sloper_error(write_file, prefix, fragments):
    try:
        chart = sloper.read_chart(write_file(prefix + "".join(fragments)))
    except sloper.SloperError:
        return
    assert np.isfinite(chart.to_matrix()).all()
