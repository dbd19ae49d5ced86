"""Tables of people in irregular layouts give the correct values."""

import math
import random

import numpy as np
import openpyxl
import pytest

import sloper

LAYOUTS = {
    "feet beside inches": "Height (ft),Height (in),Chest\n5,5,36\n6,0,41\n",
    "inches unnamed": "Height (ft),Inches,Chest\n5,5,36\n6,,41\n",
    "merged over ft and in": "Name,Height,,Chest\n,ft,in,in\nAda,5,5,36\nBo,6,0,41\n",
    "either of two units": "Height (cm),Height (in),Chest\n165.1,65,36\nNA,72,41\n",
    "a column of units": "Height,Chest,Unit\n165.1,91.44,cm\n72,41,in\n",
    "military unit column": "Height,Chest,Unit\n65,36,M\n72,41,HQ\n",
    "whole feet among others": "Height,Chest\n5\u20185“,36\n6,41\n",
    "format_length-out units": 'Height,Chest\n"5 feet, 5 inches",914.4 mm\n1 m 82.88 cm,"1,041.4 mm"\n',
    "two units in a cell": "Height (ft/in),Chest (in/cm)\n5'5 (165 cm),36/91\n6ft / 1.83 m,41 (104)\n",
    "a form's questions": "1. What is your height?,chestcm\n65,91.44\n72,104.14\n",
    "strict header overrides lenient header": "Height,heightcm,Chest\n65,170,36\n72,170,41\n",
    "header over two rows": "id,Lengths,Girths,\n,Height,Chest,Note\n1,65,36,\n2,72,41,\n",
    "units after a blank row": "Height,Chest\n\nin inches,(in)\n65,36\n72,41\n",
    "unlabelled total": "Name,Height,Chest\nAda,65,36\nBo,72,41\n,137,77\n",
    "unlabelled mean": "Name,Height,Chest\nAda,65,36\nBo,72,41\n,68.5,38.5\n",
    "a person with no name": "Name,Height,Chest\nAda,65,36\n,72,41\n",
    "summary label in a later column": "No,Site,Name,Height,Chest\n1,a,Ada,65,36\n2,a,Bo,72,41\n,,Mean,68,38\n",
    "longer labels": "Name,Height,Chest\nAda,65,36\nBo,72,41\nAverage (n=2),68,38\nStandard deviation,3,2\n",
    "other headers that end in a unit": "Height,Chest,Check in,Commute (m)\n65,36,09:00,4000\n72,41,09:30,9000\n",
    "horizontal rules": "Height,Chest\n-----\n65,36\n72,41\n```\n",
    "missing ids": "id,Height,Chest\nNA,65,36\nNA,72,41\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("read_people", [sloper.read_survey, lambda path: sloper.read_roster(path).people])
def test_layout_gives_expected_measurements(write_file, layout, read_people):
    survey = read_people(write_file(LAYOUTS[layout]))
    assert set(survey.columns) == {"stature", "chest_girth"}
    assert survey.matrix(["stature", "chest_girth"]) == pytest.approx(np.array([[1651, 914.4], [1828.8, 1041.4]]))


@pytest.mark.parametrize(
    ("text", "options", "name", "values"),
    [
        ("Height\n1,72\n1,8\n", {}, "stature", [1720, 1800]),
        ("Height\n1m72\n1.720 mm\n", {}, "stature", [1720, 1720]),
        ("Height\n5.5 ft\n5.75 ft\n", {}, "stature", [1676.4, 1752.6]),
        ("Ada,170,96\nBo,180,100\n", {"map": "#2=stature"}, "stature", [1700, 1800]),
        ("All measurements in inches\nChest,Note\n60,a\n", {}, "chest_girth", [1524]),
        ("Weight,Weight unit\n70,kg\n100,lbs\n", {}, "weight", [70, 45.359237]),
        ("Weight,Height,Chest\n160,70,96\n", {}, "weight", [72.5747792]),
        ("id,Name,Height,Chest\n1,Ada,170,96\n2,Bo,180,100\n,Cy,175,98\n", {}, "stature", [1700, 1800, 1750]),
        ("Site,Height\nTotal Sports,170\nLeeds,180\n", {}, "stature", [1700, 1800]),
        ("Build,Height\nAverage,170\nSlim,171\nAverage,172\nAverage,173\n", {}, "stature", [1700, 1710, 1720, 1730]),
    ],
)
def test_column_gives_expected_values(write_file, text, options, name, values):
    assert sloper.read_survey(write_file(text), **options)[name] == pytest.approx(values)


@pytest.mark.parametrize(
    ("header", "cells", "sexes"),
    [
        ("Sex (1=male; 2=female)", "2 1.0 -999", ["female", "male", None]),
        ("Gender (F=0 M=1)", "0 1", ["female", "male"]),
        ("M/F", "F. man NA", ["female", "male", None]),
    ],
)
def test_sex_values_are_decoded(write_file, header, cells, sexes):
    people = sloper.read_roster(
        write_file(f"{header},Height\n" + "".join(f"{cell},170\n" for cell in cells.split()))
    ).people
    assert [people.get_body(row).sex for row in range(len(people))] == sexes


def test_estimates_replace_feet_and_inches_columns(write_file, tmp_path):
    sloper.save(
        sloper.estimate_people(sloper.read_roster(write_file(LAYOUTS["feet beside inches"]))), tmp_path / "out.csv"
    )
    assert sloper.read_survey(tmp_path / "out.csv", measures=["stature"])["stature"] == pytest.approx([1651, 1828.8])


def format_length(inches, notation):
    """Return `inches`, a multiple of 0.5, in `notation`."""
    whole_inches = int(inches)
    has_half = inches % 1 > 0
    glyph = "½" if has_half else ""
    return {
        "in": f"{inches:g}",
        "cm": f"{inches * 2.54:.3f}".rstrip("0").rstrip("."),
        "mm": f"{inches * 25.4:.1f}",
        "fraction": f"{whole_inches}{' 1/2' if has_half else ''} in",
        "glyph": f'{whole_inches}{glyph}"',
        "feet": f"{whole_inches // 12}'{whole_inches % 12}{glyph}\"",
        "words": f"{whole_inches // 12} ft {inches % 12:g}",
        "metres": f"{inches * 0.0254:.5f} m",
    }[notation]


@pytest.mark.parametrize("seed", range(60))
def test_random_mix_of_formats_gives_same_values(write_file, seed):
    rng = random.Random(seed)
    means = {"stature": 67, "chest_girth": 38, "hip_girth": 40, "crotch_height": 31}
    headers = list(map(rng.choice, (["TotalHeight", "HEIGHT"], ["Bust/Chest"], ["Hips ", "Seat"], ["Inseam"])))
    inches = np.array([[mean + rng.randint(-6, 6) / 2 for mean in means.values()] for _ in range(9)])
    notations = [rng.choice(["in", "cm", "mm", "fraction", "glyph", "feet", "words", "metres"]) for _ in means]
    rows = [list(map(format_length, row, notations)) for row in inches.tolist()]
    for row, column in zip(rng.sample(range(9), 3), rng.choices(range(4), k=3), strict=True):
        rows[row][column] = rng.choice(["", "NA", "-", "0", "-999"])
        inches[row, column] = math.nan
    units = [notation if notation in ("in", "cm", "mm") else "" for notation in notations]
    unit_headers = [f"{header} ({unit})" if unit else header for header, unit in zip(headers, units, strict=True)]
    header_rows = rng.choice([[["Name", *headers]], [["Name", *headers], ["", *units]], [["Name", *unit_headers]]])
    table = [
        *rng.choice([[], [["Mesures d'été"], []]]),
        *header_rows,
        *([f"Zoë {index}", *row] for index, row in enumerate(rows)),
        *rng.choice([[], [["Total", "600", "340", "360", "280"]]]),
    ]
    separator, decimal_mark = rng.choice([",.", ";,", "\t.", "\t,"])
    newline = rng.choice(["\n", "\r\n"])
    text = newline.join(separator.join(cell.replace(".", decimal_mark) for cell in row) for row in table)
    survey = sloper.read_survey(write_file(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))))
    np.testing.assert_allclose(survey.matrix(list(means)), inches * 25.4)


HEADER = "Site,Height,Chest\n"
LEEDS = "a,170,96\nb,180,100\n"
YORK = "c,160,90\nd,170,94\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{LEEDS}Leeds Average,175,98\n{YORK}York Average,165,92\nGrand Average,170,95\n",
        f"{HEADER}{LEEDS}Leeds Total,350,196\n{YORK}York Total,330,184\nGrand Total,680,380\n",
        f"{HEADER}{LEEDS}{YORK}All staff,170,95\n",
        f"{HEADER}{LEEDS}{YORK}5th percentile,161,91\n95th percentile,179,99\nMode,170,96\n",
        f"{HEADER}{LEEDS}{YORK}\x1a",
        f"{HEADER}Above average,170,96\nb,180,100\nBelow average,160,90\nAll Saints,170,94\n",
    ],
)
def test_summary_rows_are_skipped(write_file, text):
    assert sloper.read_survey(write_file(text))["stature"].tolist() == [1700, 1800, 1600, 1700]


def test_unit_row_above_header_is_applied(write_file):
    assert sloper.read_survey(write_file(",cm,lb\nName,Height,Weight\na,165,100\n"))["weight"] == pytest.approx(
        [45.359237]
    )


def test_skipped_survey_sheet_is_noted(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in {"Men": [["Height", "Neck"], [180, 40]], "Women": [["Height"], [160]]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "staff.xlsx")
    (note,) = sloper.read_roster(path).people.provenance.notes
    assert (note.code, note.fields["value"]) == ("skipped_sheets", ["Women"])
