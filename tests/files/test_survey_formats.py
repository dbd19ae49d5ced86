"""Every supported file format and encoding gives the same survey."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import InputError
from sloper.files.tabular.raw_table import read_raw_tables

CLEAN = "id,sex,stature_cm,chest_girth_cm\nZoë,female,165.1,91.44\nb,male,182.88,104.14\n"
COLUMNS = {"id": ["Zoë", "b"], "sex": ["F", "M"], "stature_cm": [165.1, 182.88], "chest_girth_cm": [91.44, 104.14]}


def assert_same_people(survey):
    assert survey.matrix(["stature", "chest_girth"]) == pytest.approx(np.array([[1651, 914.4], [1828.8, 1041.4]]))
    assert list(survey.ids) == ["Zoë", "b"]
    assert [survey.get_body(row).sex for row in range(2)] == ["female", "male"]


VARIANTS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title and totals": "Intake, spring\n\n" + CLEAN + ",,,\nAverage,,174,97.8\nMeasured in May\n",
    "repeated header": CLEAN.replace("\nb", "\nid,sex,stature_cm,chest_girth_cm\nb"),
    "spaces and quotes": 'id, sex, stature_cm, chest_girth_cm\n"Zoë", "F", "165.1", 91.44\nb , m , 182.88 , 104.14',
    "other names": "ID,Gender,TotalHeight (in),Bust/Chest [inches]\nZoë,Woman,65,36\nb,Man,72,41\n",
    "row of units": "id,sex,Height,Chest\n,,m,mm\nZoë,f,1.651,914.4\nb,m,1.8288,1041.4\n",
    "units twice": CLEAN.replace("\nZoë", "\n,,cm,cm\nZoë"),
    "units in cells": 'id,sex,Height,Chest\nZoë,f,5\'5",36"\nb,m,6\'0",104.14 cm\n',
    "no units": "id,sex,Height,Chest\nZoë,f,165.1,36\nb,m,182.88,41\n",
    "thousands": 'id,sex,stature_mm,chest_mm\nZoë,f,"1,651",914.4\nb,m,"1,828.8","1 041,4"\n',
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_variant_gives_same_survey(write_file, variant):
    assert_same_people(sloper.read_survey(write_file(VARIANTS[variant])))


def test_explicit_encoding_is_used(write_file):
    path = write_file("id,Грудь\nЖ,96\n".encode("cp1251"))
    assert list(sloper.read_survey(path, encoding="cp1251", map="Грудь=chest_cm").ids) == ["Ж"]


@pytest.mark.parametrize(
    "make_frame",
    [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda columns: pd.DataFrame(columns).set_index("id")],
)
def test_data_frame_gives_same_survey(make_frame):
    assert_same_people(sloper.read_survey(make_frame(COLUMNS)))


def test_pandas_missing_values_are_omitted():
    frame = pd.DataFrame({"chest_cm": pd.array([96, None], dtype="Int64"), "sex": ["f", None], "neck_cm": [np.nan, 38]})
    survey = sloper.read_survey(frame)
    assert survey.get_body(0) == sloper.Body(measurements={"chest_girth": 960}, sex="female")
    assert survey.get_body(1) == sloper.Body(measurements={"neck_girth": 380})


def test_parquet_is_detected_by_content(tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(tmp_path / "people.dat")
    assert_same_people(sloper.read_survey(tmp_path / "people.dat"))


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(**sheets):
        book = openpyxl.Workbook()
        book.active.append(["Read me first"])
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "people.xlsx")
        return tmp_path / "people.xlsx"

    return write_workbook


ROWS = [[], ["Intake"], list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]


def test_single_survey_sheet_is_selected(write_workbook):
    assert_same_people(sloper.read_survey(write_workbook(People=ROWS)))


def test_two_survey_sheets_require_sheet_option(write_workbook):
    path = write_workbook(Spring=ROWS[:-1], Autumn=ROWS)
    with pytest.raises(InputError) as raised:
        sloper.read_survey(path)
    assert (raised.value.code, raised.value.value) == ("ambiguous_sheet", ["Spring", "Autumn"])
    assert_same_people(sloper.read_survey(path, sheet="autumn"))


def test_workbook_error_has_spreadsheet_row_number(write_workbook):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(write_workbook(People=[*ROWS, ["c", "M", "tall", 99]]))
    error = raised.value
    assert (error.file, error.row, error.column, error.value) == (
        'people.xlsx, sheet "People"',
        6,
        "stature_cm",
        "tall",
    )


def test_sheet_name_is_set_only_in_workbook_of_several_sheets(write_workbook):
    assert [table.sheet_name for table in read_raw_tables(write_workbook(People=ROWS))] == ["Sheet", "People"]
    assert [table.sheet_name for table in read_raw_tables(write_workbook())] == [""]


@pytest.mark.parametrize("missing_value", ["", " ", "NA", "n/a", "-", "0", "-999", "NaN"])
def test_missing_values_are_excluded_and_counted(write_file, missing_value):
    survey = sloper.read_survey(write_file(f"{CLEAN}c,male,170,{missing_value}\n")).select_complete(
        ["stature", "chest_girth"]
    )
    assert_same_people(survey)
    assert survey.provenance.left_out == {"no chest_girth": 1}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("unit", ["cm", "mm", "in"])
def test_saved_survey_round_trips(tmp_path, suffix, unit):
    people = sloper.sample_people(people=30, sex="female")
    sloper.save(people, tmp_path / f"people.{suffix}", unit=unit)
    loaded_survey = sloper.read_survey(tmp_path / f"people.{suffix}")
    assert loaded_survey.matrix(list(people.columns)) == pytest.approx(people.matrix(list(people.columns)), abs=0.501)
    assert loaded_survey.sex == "female"


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*',,;\n\n"\t .', "96", "1,020", "cm", "chest", "id", "sex", "m", "é", "Total"]), max_size=25
    )
)
def test_arbitrary_text_gives_valid_values_or_sloper_error(write_file, tokens):
    try:
        chests = sloper.read_survey(write_file("".join(tokens)), measures=["chest"])["chest_girth"]
    except sloper.SloperError:
        return
    assert not ((chests < 450) | (chests > 2000)).any()
