"""The label columns of a chart table."""

import polars as pl
import pytest

import sloper

LABELS = [{"UK": "8", "EU": "36", "Stock code": "007"}, {"UK": "10", "EU": "38", "Stock code": "-A1"}]
LAYOUTS = {
    "rows": "Size,UK,EU,Stock code,Bust cm\nS,8,36,007,84\nM,10,38,-A1,88\n",
    "columns": "Size,S,M\nUK,8,10\nEU,36,38\nStock code,007,-A1\nBust cm,84,88\n",
    "around the name": "UK,Size,Bust cm,EU,Stock code\n8,S,84,36,007\n10,M,88,38,-A1\n",
}


def get_labels(chart):
    return [size.labels for size in chart.sizes]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("output_name", ["chart.csv", "chart.xlsx", "chart.json"])
def test_labels_are_kept_and_survive_round_trip(write_file, tmp_path, layout, output_name):
    chart = sloper.read_chart(write_file(LAYOUTS[layout]))
    sloper.save(chart, tmp_path / output_name)
    for result in (chart, sloper.read_chart(tmp_path / output_name)):
        assert (result.names, result.measures, get_labels(result)) == (("S", "M"), ("chest_girth",), LABELS)
        assert len(result.notes) == 1


def test_first_label_is_the_name_if_there_is_no_size_column(write_file):
    chart = sloper.read_chart(write_file("U.K. size,EU,SKU,Bust cm\n8,36,A1,84\n10,38,A2,88\n"))
    assert (chart.names, chart["8"].labels) == (("8", "10"), {"EU": "36", "SKU": "A1"})


def test_unknown_numbers_are_not_labels(write_file):
    chart = sloper.read_chart(write_file("Size,Taille,US (in),Maat,Bust cm\nS,66,26,Klein,84\nM,70,28,Middel,88\n"))
    assert (chart.measures, chart["S"].labels) == (("chest_girth",), {"US (in)": "26", "Maat": "Klein"})
    assert '"Taille"' in chart.notes[-1]


def test_merged_label_is_filled_down(write_file):
    chart = sloper.read_chart(write_file("Size,UK,Length,Chest cm\nM,38,Short,98\n,,Long,98\nL,,Long,106\n"))
    assert chart.names == ("M Short", "M Long", "L Long")
    assert get_labels(chart) == [{"UK": "38"}, {"UK": "38"}, {"UK": ""}]


def test_any_label_that_sloper_writes_is_read_back(write_file, tmp_path):
    chart = sloper.read_chart(write_file(LAYOUTS["rows"]))
    labels = [{"=Maat": "36"}, {"=Maat": ""}]
    sizes = tuple(size.model_copy(update={"labels": row}) for size, row in zip(chart.sizes, labels, strict=True))
    sloper.save(chart.model_copy(update={"sizes": sizes}), tmp_path / "chart.csv")
    assert get_labels(sloper.read_chart(tmp_path / "chart.csv")) == labels


def test_numeric_barcode_keeps_every_digit():
    frame = pl.DataFrame({"Size": ["S"], "EAN": [5012345678900.0], "Bust cm": [84]})
    assert get_labels(sloper.read_chart(frame)) == [{"EAN": "5012345678900"}]


def test_label_converted_to_date_is_reported(write_file):
    note = sloper.read_chart(write_file("Size,UK,Bust cm\nS,08-Oct,84\nM,12-14,88\n")).notes[-1]
    assert (note.code, note.fields["column"]) == ("invalid_size_name", "UK")
