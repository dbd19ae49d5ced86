"""`check_file` and the `check` command."""

import json
import random
import re

import openpyxl
import pytest

import sloper
from sloper.core.messages import Option, get_parts

MESSY = """Intake, spring
Name;Nr;Gender;Height;Chest;Bust;Hips (cm);Neck
Ada;1;F;168;92;91;99;33
Bo;2;M;181;104;103;40;39,5
Cy;3;M;175;NA;99;101;abc
Di;3;X;1,62 m;88;88;95;32
Total;;;686;284;381;335;104
"""
FIXING_OPTIONS = {"map": {"Nr": "id"}, "ignore": ["Bust"]}


def get_columns_by_key(checkup):
    return {column.key: column for column in checkup.summary.columns}


def test_errors_are_reported_instead_of_raised(write_file):
    checkup = sloper.check_file(write_file(MESSY))
    columns = get_columns_by_key(checkup)
    summary = checkup.summary
    assert [column.read_as for column in summary.columns] == [
        *(None, None, "sex", "stature"),
        *("chest_girth", "chest_girth", "hip_girth", "neck_girth"),
    ]
    assert (columns["Chest"].problem.code, columns["Chest"].problem) == ("ambiguous_column", summary.error)
    assert [key for key, column in columns.items() if column.stops] == ["Chest", "Bust"]
    assert (columns["Height"].unit, columns["Height"].unit_from) == ("cm", "the values")
    assert columns["Neck"].examples == ("33", "39,5", "abc")
    assert columns["Gender"].unknown_codes == ("X",)
    assert all(word in " ".join(summary.notes) for word in ("semicolons", "Intake, spring", "row 7"))
    assert json.loads(summary.model_dump_json())["sexes"] == {"female": 1, "male": 0, "unknown": 1}


def test_suspects_have_location_and_suggested_correction(write_file):
    summary = sloper.check_file(write_file(MESSY), **FIXING_OPTIONS).summary
    assert [(cell.row, cell.column, cell.cell, cell.stops) for cell in summary.suspects] == [
        (4, "Hips (cm)", "40", True),
        (5, "Neck", "abc", True),
        (6, "Nr", "3", True),
    ]
    assert "plausible in inches, which makes it 101.6 cm" in summary.suspects[0].reason


def test_statistics_use_requested_unit(write_file):
    stature = get_columns_by_key(
        sloper.check_file(write_file("height_cm,x\n127,a\n,b\n152.4,c\n203.2,d\n"), unit="in")
    )["height_cm"]
    assert (stature.count, stature.missing, stature.low, stature.median, stature.high) == (3, 1, 50, 60, 80)
    assert (stature.histogram.edges, stature.histogram.counts) == ((50, 65, 80), (2, 1))


def test_options_select_columns_by_position(write_file):
    path = write_file("Chest (cm),Size,Size,Height\n40,39,15,12\n")
    assert list(get_columns_by_key(sloper.check_file(path))) == ["Chest (cm)", "#2", "#3", "Height"]
    options = {"map": {"#2": "hip_girth"}, "column_unit": {"#1": "in", "#2": "inches"}, "ignore": "#4"}
    survey = sloper.read_survey(path, **options)
    assert {name: cells[0] for name, cells in survey.columns.items()} == pytest.approx(
        {"chest_girth": 1016, "hip_girth": 990.6}
    )


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (MESSY, {}),
        (MESSY, FIXING_OPTIONS),
        (MESSY, {"ignore": "Nothing"}),
        (MESSY, {"map": {"Chest": "hip_girth", "Bust": "hip_girth"}}),
        (MESSY, FIXING_OPTIONS | {"where": "sex=nobody"}),
        (MESSY, FIXING_OPTIONS | {"column_unit": "Neck=kg"}),
        ("chest\n60\n", {}),
        ("colour,shape\nred,round\n", {}),
        ("chest_cm,neck_cm\n96,5,38\n", {}),
        ("chest_cm\n", {}),
    ],
)
def test_summary_error_matches_read_survey_error(write_file, content, options):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_survey(write_file(content), **options)
    summary = sloper.check_file(write_file(content), **options).summary
    assert summary.error == str(raised.value)
    assert summary.columns


def test_tidy_copy_keeps_unread_columns(write_file, tmp_path):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.save(sloper.check_file(write_file(MESSY), **FIXING_OPTIONS), tmp_path / "tidy.csv")
    assert (raised.value.code, raised.value.row, raised.value.value) == ("out_of_range", 4, "40")
    sloper.save(
        sloper.check_file(write_file(MESSY), skip_invalid=True, unit="mm", **FIXING_OPTIONS), tmp_path / "tidy.csv"
    )
    assert (tmp_path / "tidy.csv").read_text() == (
        "id,sex,stature_mm,chest_girth_mm,hip_girth_mm,neck_girth_mm,Name,sex_as_given\n1,female,1680,920,990,330,Ada,F\n"
    )


@pytest.mark.parametrize(
    ("row", "suggestion"),
    [
        ("F,168,132,92,70,99", "in lb, which makes it 59.9 kg"),
        ("F,168,60,92,99,70", "if swapped with"),
        ("F,80,178,100,85,104", "if swapped with"),
        ("F,168,60,9.2,70,99", "as 92 cm, with its decimal point moved"),
        ("F,1.68,60,92,70,99", "in m, which makes it 168 cm"),
        ("F,,60,168,70,99", 'under "height_cm", which has no value'),
    ],
)
def test_entry_error_gets_suggested_correction(write_file, row, suggestion):
    valid_rows = "F,168,60,92,70,99\nM,181,80,104,85,100\nF,160,85,110,92,118\n"
    path = write_file(f"sex,height_cm,weight_kg,chest_cm,waist_cm,hip_cm\n{valid_rows}{row}\n")
    (suspect,) = sloper.check_file(path).summary.suspects
    assert suspect.row == 5
    assert f"It would be plausible {suggestion}" in suspect.reason


def test_custom_measurement_outlier_is_detected_within_column(write_file):
    (suspect,) = sloper.check_file(write_file("hand_cm\n20\n21\n19\n22\n20.5\n8\n")).summary.suspects
    assert (suspect.row, suspect.invalid) == (7, False)
    assert "in inches, which makes it 20.3 cm" in suspect.reason


def test_unread_column_has_problem(write_file):
    summary = sloper.check_file(write_file("Hand,Brust,Chest\n20,96,97\n"), map="Hand=hand_girth,Brust=chest").summary
    assert [column.problem and column.problem.code for column in summary.columns] == [
        "unknown_unit",
        None,
        "shadowed_column",
    ]


def test_summary_keeps_option_references(write_file):
    summary = sloper.check_file(write_file("Sex,Chest\n1,60\n"), input_unit="in").summary
    sex_column, chest_column = summary.columns
    assert Option("input_unit") in chest_column.unit_from.parts
    assert Option("sex_codes") in sex_column.problem.parts
    assert any(Option("sex_codes") in get_parts(note) for note in summary.notes)


def test_valid_survey_has_no_suspects(survey_files):
    summary = sloper.check_file(survey_files[0]).summary
    assert (summary.suspect_count, summary.people) == (0, summary.rows)


def test_suspect_list_is_truncated(write_file):
    summary = sloper.check_file(write_file("chest_cm\n96\n" + "big\n" * 300), skip_invalid=True).summary
    assert (len(summary.suspects), summary.suspect_count, summary.people, summary.error) == (200, 300, 1, None)
    assert not any(suspect.stops for suspect in summary.suspects)


def test_summary_lists_sheet_names(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Column", "Meaning"), ("Height", "Barefoot"), ("Chest", "Fullest")]:
        book.active.append(row)
    for title, height in (("Men", 180), ("Women", 165)):
        book.create_sheet(title).append(["Height"])
        book[title].append([height])
    book.save(path := tmp_path / "people.xlsx")
    summary = sloper.check_file(path).summary
    assert summary.sheets == ("Sheet", "Men", "Women")
    assert summary.error.startswith('The table could be in people.xlsx, sheet "Men" or people.xlsx, sheet "Women".')
    assert sloper.check_file(path, sheet="Women").summary.columns[0].median == 165


@pytest.mark.parametrize("seed", range(150))
def test_summary_of_random_table_matches_read_survey(write_file, seed):
    rng = random.Random(seed)
    headers = re.split(",", "id,Sex,Height,Height (ft),Inches,Chest,Bust (in),Weight,Age,Unit,hand_cm,,Total")
    cells = re.split(",", "170,96,40,5,7,0,,NA,-999,F,M,1,cm,in,5'7,15 1/2,abc,Total,1e400,-3,Height,#1")
    width = rng.randint(1, 5)
    rows = [rng.sample(headers, width), *(rng.choices(cells, k=width) for _ in range(rng.randint(0, 7)))]
    path = write_file("\n".join(map(",".join, rows)))
    options = {"skip_invalid": rng.random() < 0.7} | rng.choice(
        [{}, {"map": "#1=hip"}, {"ignore": "#2"}, {"column_unit": "#1=in"}, {"weight_by": "#2"}, {"where": "sex=f"}]
    )
    summary = sloper.check_file(path, **options).summary
    json.loads(summary.model_dump_json())
    try:
        expected = None, len(sloper.read_survey(path, **options))
    except sloper.SloperError as error:
        expected = str(error), summary.people
    assert (summary.error, summary.people) == expected


def test_command_writes_tidy_copy_only_on_success(write_file, run_command, tmp_path):
    arguments = ["check", write_file(MESSY), "--ignore", "Bust", "--out", tmp_path / "tidy.csv"]
    status, stdout, stderr = run_command(*arguments)
    assert (status, (tmp_path / "tidy.csv").exists()) == (1, False)
    assert '"abc" is not a number' in stdout
    assert "row 4" in stderr
    status, stdout, _ = run_command(*arguments, "--skip-invalid", "--unit", "in")
    assert (status, "Usable: 2 of 4 rows" in stdout) == (0, True)
    assert (tmp_path / "tidy.csv").read_text().splitlines()[1] == "1,female,66.14,36.22,38.98,12.99,Ada,1,F"


@pytest.mark.parametrize(
    ("name", "content", "flags", "line"),
    [
        ("chart.csv", ",S,M\nChest,34-37,38+\n", ["--kind", "chart", "--unit", "cm"], "S 90.17 86.36 95.25"),
        ("stock.csv", "Size;Qty\nS;1.200\nM;4\n", ["--kind", "stock"], "Sizes: 2. Items: 1,204."),
        ("fit.toml", 'unit = "in"\n[measures.neck]\ntight = 1\nloose = 2\n', [], "neck_girth 2.54 cm 5.08 cm"),
    ],
)
def test_command_checks_chart_stock_and_fit_files(write_file, run_command, name, content, flags, line):
    status, stdout, _ = run_command("check", write_file(content, name), *flags)
    assert status == 0
    assert line in [" ".join(text.split()) for text in stdout.splitlines()]
    assert "--where does not apply" in run_command("check", write_file(content, name), *flags, "--where", "sex=f")[2]


def test_command_suggests_kind_for_size_chart(write_file, run_command):
    assert "--kind" in run_command("check", write_file("Size,Chest\nS,90\nM,98\n"))[1]
