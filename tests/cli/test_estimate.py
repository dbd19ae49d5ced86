"""The `estimate` command."""

import csv
import subprocess
import sys

import openpyxl
import pytest

import sloper

ROSTER = """Name,Badge,Sex,Height (cm),Hips,Age,notes
A,007,F,168.25,99,,=1+1
Max,008,M,181,,41,
C D,,,,,,
E,010,F,16.8,99,,
F,011,M,120,,7,
G,012,,172,39 in,,
"""


def read_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_roster_output_keeps_invalid_rows_with_errors(run_command, write_file, tmp_path):
    status, output, error = run_command("estimate", write_file(ROSTER), "--out", tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert (status, [row["Name"] for row in rows]) == (1, ["A", "Max", "C D", "E", "F", "G"])
    assert [bool(row["problem"]) for row in rows] == [not row["neck_girth_cm"] for row in rows] == [0, 0, 1, 1, 1, 0]
    problems = sloper.estimate_people(sloper.read_roster(write_file(ROSTER))).problems
    assert [problem.code for problem in problems.values()] == ["no_measurements", "invalid_cell", "child"]
    assert "16.8 cm" in problems[3]
    assert all(f"row {index + 2}: {problem.text}" in error for index, problem in problems.items())
    assert "Estimated 3 of 6" in output
    first_row = rows[0]
    assert (first_row["Badge"], first_row["notes"], first_row["measured"]) == ("007", "'=1+1", "stature hip_girth")
    assert first_row["stature_cm"] == first_row["stature_low_cm"] == first_row["stature_high_cm"] == "168.25"
    expected = sloper.estimate_body(sex="f", stature=168.25, hip=99)
    written_values = [10 * float(first_row[f"waist_girth{end}_cm"]) for end in ("_low", "", "_high")]
    assert written_values == pytest.approx(sorted([expected["waist_girth"], *expected.intervals["waist_girth"]]), abs=2)
    assert run_command("estimate", write_file(ROSTER), "--skip-invalid", "--out", tmp_path / "out.xlsx")[0] == 0
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["E2"].data_type == "s"


@pytest.mark.parametrize("unit", ["cm", "in", "mm"])
def test_edited_output_can_be_estimated_again(run_command, write_file, tmp_path, unit):
    output_path = tmp_path / "out.csv"
    roster = write_file("id,sex,stature_cm\n" + "".join(f"{n},f,{150 + n}\n" for n in range(40)))
    run_command("estimate", roster, "--unit", unit, "--garment", "leggings", "--out", output_path)
    rows = read_rows(output_path)
    rows[0][f"hip_girth_{unit}"] = edited_value = str(float(rows[0][f"hip_girth_{unit}"]) + 1)
    with output_path.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    run_command("estimate", output_path, "--unit", unit, "--garment", "leggings", "--out", tmp_path / "again.csv")
    second_rows = read_rows(tmp_path / "again.csv")
    assert (second_rows[0]["measured"], second_rows[0][f"hip_girth_high_{unit}"]) == ("stature hip_girth", edited_value)
    assert second_rows[1:] == rows[1:]


def test_invalid_cell_error_persists_until_corrected(run_command, write_file, tmp_path):
    roster = write_file(
        "Name,Sex,Height (cm),Weight (kg)\nEd,M,1.80,80\nMin,F,160,50\nMax,M,190,95\nX,M,175,70,a\nTotal,,1,2\n"
    )
    first_output = tmp_path / "first.csv"
    second = tmp_path / "second.csv"
    run_command("estimate", roster, "--out", first_output)
    assert run_command("estimate", first_output, "--out", second)[0] == 1
    assert [(row["Name"], bool(row["problem"])) for row in read_rows(second)] == [
        ("Ed", 1),
        ("Min", 0),
        ("Max", 0),
        ("X", 1),
    ]
    corrected_path = write_file(first_output.read_text().replace("Ed,M,,", "Ed,M,180,"))
    assert list(sloper.estimate_people(sloper.read_roster(corrected_path)).problems) == [3]


def test_estimates_are_not_read_as_survey_values(run_command, write_file, tmp_path):
    run_command("estimate", write_file("sex,stature_cm\nf,160\nm,180\n"), "--out", tmp_path / "out.csv")
    survey = sloper.read_survey(tmp_path / "out.csv")
    assert survey.get_body(0).measurements == {"stature": 1600}


def test_column_unknown_to_model_is_copied(men, write_file, tmp_path):
    model = sloper.train_model(men, inputs="stature", outputs="hip", method="linear")
    sloper.save(
        sloper.estimate_people(sloper.read_roster(write_file("stature_cm,Chest cm\n180,99.5\n")), model=model),
        tmp_path / "out.csv",
    )
    assert read_rows(tmp_path / "out.csv")[0]["Chest cm"] == "99.5"


def test_ambiguous_decimal_feet_are_rejected(write_file):
    assert (
        "feet and inches, or a decimal" in sloper.read_roster(write_file("id,Height (ft)\n1,5.10\n2,6\n")).row_errors[0]
    )
    assert sloper.read_roster(write_file("id,Height (ft)\n1,5.5\n2,5.75\n")).people["stature"][0] == pytest.approx(
        1676.4
    )


def test_one_person_is_estimated_from_flags(run_command, tmp_path):
    arguments = ["--sex", "female", "--height", "5'6\"", "--hip-girth", "39", "--unit", "in", "--garment", "leggings"]
    status, output, _ = run_command("estimate", *arguments, "--out", tmp_path / "me.csv")
    assert (status, output.count("measured")) == (0, 2)
    assert "next. It reduces the typical error" in output
    (row,) = read_rows(tmp_path / "me.csv")
    assert (row["sex"], float(row["stature_in"]), row["measured"]) == ("female", 66, "stature hip_girth")


def test_one_person_imports_no_heavy_library():
    script = "import sys, sloper.cli.app as a; a.run(['estimate', '--stature', '170']); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "neck_girth" in output
    assert not {"polars", "plotly", "scipy", "sklearn"} & set(output)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "no_measurements"),
        (["people.csv"], "missing_option"),
        (["people.csv", "--stature", "170"], "conflicting_options"),
        (["people.csv", "--out", "people.csv"], "overwrites_input"),
        (["people.csv", "--out", "out.pdf"], "unsupported_format"),
        (["people.csv", "--out", "out.csv"], "no_measurements"),
        (["--stature", "170", "--input-unit", "in"], "inapplicable_option"),
        (["--stature", "170", "--model", "people.csv"], "invalid_json"),
    ],
)
def test_invalid_input_writes_no_files(get_command_error, write_file, tmp_path, monkeypatch, arguments, code):
    monkeypatch.chdir(write_file("id,sex\n1,f\n").parent)
    assert get_command_error("estimate", *arguments).code == code
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]


def test_trained_model_has_report_and_estimates(run_command, men, tmp_path, open_page):
    survey = tmp_path / "shop.csv"
    sloper.save(men.take(slice(60)), survey)
    arguments = ["--inputs", "stature,hip", "--outputs", "inseam,thigh,weight", "--study", "--epochs", 50]
    status, output, _ = run_command("train", survey, *arguments, "--out", tmp_path / "model.json")
    assert (status, "Back-propagation" in output) == (0, True)
    page = open_page(tmp_path / "model.report.html")
    assert page.locator("figure").count() == 3 + 4
    error = sloper.read_model(tmp_path / "model.json").accuracy["thigh_girth"].error
    assert f"Thigh girth\t{error / 10:.2f}" in page.inner_text("table")
    assert "crotch_height" in run_command("estimate", "--stature", 180, "--model", tmp_path / "model.json")[1]
