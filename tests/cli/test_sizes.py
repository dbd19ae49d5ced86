import pytest

import sloper
from sloper.cli.app import app

OUTPUT_NAMES = ["chart.csv", "chart.json", "chart.xlsx", "report.html"]
SHIRT_OPTIONS = ("--garment", "shirt", "--sizes", 4)


def test_command_and_library_write_identical_files(run_command, survey_files, tmp_path):
    (tmp_path / "cli").mkdir()
    (tmp_path / "cli" / "notes.txt").write_text("unrelated")
    status, stdout, _ = run_command(
        "sizes", survey_files[0], *SHIRT_OPTIONS, "--where", "age<60", "--out", tmp_path / "cli"
    )
    chart = sloper.design_chart(sloper.read_survey(survey_files[0], where="age<60"), garment="shirt", sizes=4)
    assert status == 0
    assert sorted(path.name for path in (tmp_path / "cli").iterdir()) == sorted([*OUTPUT_NAMES, "notes.txt"])
    for name in OUTPUT_NAMES[:3]:
        sloper.save(chart, tmp_path / name)
        assert (tmp_path / name).read_bytes() == (tmp_path / "cli" / name).read_bytes()
    exclusion_note = f'Left out {1500 - chart.evidence.designed_on}: not "age<60"'
    for expected in (
        "chest_girth_cm",
        "cm, from the header",
        exclusion_note,
        f"{chart.evidence.fitted.value:.1%}",
        *chart.names,
    ):
        assert expected in stdout


def test_by_sex_writes_a_chart_for_each_sex(run_command, survey_files, tmp_path):
    assert run_command("sizes", *survey_files, *SHIRT_OPTIONS, "--by-sex", "--plain", "--out", tmp_path)[0] == 0
    women, men = (sloper.read_chart(tmp_path / sex / "chart.json") for sex in ("female", "male"))
    assert (women.sex, women.evidence.designed_on, men.sex, men.evidence.designed_on) == ("female", 600, "male", 1500)


def test_chart_uses_custom_measurement_and_tolerances(run_command, write_file, data_directory, tmp_path):
    fit = write_file('unit = "mm"\n[measures.handcircumference]\ntight = 5\nloose = 10\n', "fit.toml")
    survey = data_directory / "surveys" / "ansur2_female.csv"
    assert run_command("sizes", survey, "--fit", fit, "--accommodate", "90%", "--unit", "mm", "--out", tmp_path)[0] == 0
    assert (tmp_path / "chart.csv").read_text().startswith("size,handcircumference_step,handcircumference_mm")
    assert len(sloper.read_chart(tmp_path / "chart.json")) in (2, 3)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["absent.csv", *SHIRT_OPTIONS], "file_not_found"),
        ([*SHIRT_OPTIONS, "--accommodate", "0.9"], "conflicting_options"),
        ([*SHIRT_OPTIONS, "--unit", "ell"], "unknown_unit"),
        ([*SHIRT_OPTIONS, "--measures", "chest,hand_girth"], "missing_column"),
        ([*SHIRT_OPTIONS, "--where", "age=18"], "too_few_people"),
        ([*SHIRT_OPTIONS, "--fit", "absent.toml"], "file_not_found"),
        ([*SHIRT_OPTIONS, "--by-sex", "--mix", "female=0.2"], "conflicting_options"),
        (["--garment", "shirt", "--sizes", "many"], "invalid_type"),
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(
    run_command, get_command_error, survey_files, tmp_path, arguments, code
):
    arguments = ("sizes", survey_files[1], *arguments, "--out", tmp_path / "out")
    assert get_command_error(*arguments).code == code
    status, stdout, stderr = run_command(*arguments)
    assert (status, stdout, stderr.count("Error: ")) == (1, "", 1)
    assert "`" not in stderr
    assert list(tmp_path.iterdir()) == []


def test_unknown_flag_prints_one_error_and_writes_nothing(run_command, survey_files, tmp_path):
    status, stdout, stderr = run_command(
        "sizes", survey_files[1], *SHIRT_OPTIONS, "--colour", "red", "--out", tmp_path / "out"
    )
    assert (status, stdout, stderr.count("Error: ")) == (1, "", 1)
    assert "--colour" in stderr
    assert list(tmp_path.iterdir()) == []


def test_output_cannot_overwrite_input(get_command_error, survey_files, write_file, tmp_path):
    survey = write_file(survey_files[1].read_bytes(), "chart.csv")
    assert get_command_error("sizes", survey, *SHIRT_OPTIONS, "--out", tmp_path).code == "overwrites_input"
    assert get_command_error("sizes", survey, *SHIRT_OPTIONS, "--out", survey).code == "not_a_directory"
    assert survey.read_bytes() == survey_files[1].read_bytes()


def test_sample_means_use_requested_unit(run_command, tmp_path):
    shift = ("--mean-stature", 63, "--mean-weight", "130 lb", "--unit", "in")
    status, stdout, _ = run_command("sample", "--people", 5000, "--sex", "F", *shift, "--out", tmp_path / "people.csv")
    people = sloper.read_survey(tmp_path / "people.csv")
    assert (status, len(people), people.sex) == (0, 5000, "female")
    assert "synthetic" in stdout
    assert (people["stature"].mean(), people["weight"].mean()) == pytest.approx((1600, 59), rel=0.01)


@pytest.mark.parametrize("name", [name for name in app if not name.startswith("-")])
def test_every_command_has_help(run_command, name):
    garment = ["leggings"] if name in ("draft", "tryon", "grade", "marker") else []
    status, stdout, _ = run_command(name, *garment, "--help")
    assert status == 0
    assert ("--port" if name == "serve" else "--unit") in stdout
