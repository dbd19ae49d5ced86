"""How the command line converts its arguments to a task."""

import json
import re

import pytest

from sloper.core.messages import Option

PERSON = ("--stature", 168, "--formats", "json")
FABRIC_TOML = """load_g = 500
strip = "5 cm"
round = { stretch = 0.5, most_strain = 0.6 }
along = { stretch = 0.4, most_strain = 0.5 }
"""


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_name_that_is_not_utf8_is_replaced(run_command, tmp_path):
    assert run_command("draft", "leggings", *PERSON, "--name", "Jos\udcff", "--out", "draft")[0] == 0
    assert json.loads((tmp_path / "draft/pattern.json").read_bytes())["name"] == "Jos?"


def test_reading_option_that_is_not_utf8_is_rejected(get_command_error, survey_files):
    error = get_command_error("check", survey_files[0], "--where", "sex=m\udcff")
    assert (error.code, error.option) == ("invalid_type", "where")


def test_roster_flag_for_one_person_recommends_unit(get_command_error):
    error = get_command_error("draft", "leggings", *PERSON, "--input-unit", "in", "--out", "draft")
    assert (error.code, error.option) == ("inapplicable_option", "input_unit")
    assert Option("unit") in error.message.hint.parts


def test_reading_flag_without_input_file_is_inapplicable(get_command_error):
    error = get_command_error("grade", "shirt", "chart.json", "--where", "sex=male", "--out", "nest")
    assert (error.code, error.option) == ("inapplicable_option", "where")
    assert Option("survey") in error.message.parts


def test_try_on_requires_a_pattern_or_a_garment(get_command_error):
    error = get_command_error("tryon", "--stature", 168, "--out", "tryon")
    assert (error.code, error.option) == ("missing_option", "pattern")


def test_saved_style_cannot_overwrite_the_fabric_file(get_command_error, write_file):
    path = write_file(FABRIC_TOML, "knit.toml")
    error = get_command_error("draft", "leggings", *PERSON, "--fabric", path, "--save-style", path, "--out", "draft")
    assert error.file == "knit.toml"
    assert path.read_text() == FABRIC_TOML


def test_batch_warnings_name_flags(run_command, write_file):
    roster = write_file("id,stature_cm\n1,170\n")
    _, stdout, _ = run_command("draft", "shirt", roster, "--formats", "json", "--out", "batch")
    assert "--cut" in stdout
    assert not re.search(r"`\w+`", stdout)
