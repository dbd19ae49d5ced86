"""The `draft` command, for one person and for a roster."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.files.directory_names import make_directory_names

PERSON = ["--sex", "female", "--stature", 168, "--hip-girth", 99]
FABRIC = """name = "Test knit"
load_g = 250
strip = "5 cm"
[round]
stretch = "30%"
most_strain = "100%"
shrinkage = "2%"
[along]
stretch = 0.2
most_strain = 0.6
"""


def read_index(directory):
    return list(csv.DictReader((directory / "patterns.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_single_person_output_matches_the_library_result(run_command, tmp_path):
    status, output, _ = run_command("draft", "leggings", *PERSON, "--gusset", "--out", tmp_path)
    assert (status, sorted(path.suffix for path in tmp_path.iterdir())) == (0, [".dxf", ".json", ".pdf", ".svg"])
    assert "Measure before cutting: waist girth" in output
    library_pattern = sloper.draft("leggings", sloper.estimate_body(sex="female", stature=168, hip=99), gusset=True)
    assert sloper.read_pattern(tmp_path / "pattern.json").pieces == library_pattern.pieces


def test_saved_style_preserves_lengths_and_fabric(run_command, write_file, tmp_path):
    style = tmp_path / "house.toml"
    arguments = ["draft", "leggings", *PERSON, "--formats", "json", "--out"]
    options = ["--waistband", 8, "--gusset", "--length", "capri", "--fabric", write_file(FABRIC, "knit.toml")]
    assert run_command(*arguments, tmp_path / "a", *options, "--save-style", style)[0] == 0
    first_pattern = sloper.read_pattern(tmp_path / "a" / "pattern.json")
    assert first_pattern.fabric.round.stiffness == pytest.approx(0.25 * 9.81 / 0.05 / 0.3)
    redrafted_pattern = sloper.draft("leggings", first_pattern.body, unit="in", **sloper.read_style(style))
    assert redrafted_pattern.pieces == first_pattern.pieces
    run_command(*arguments, tmp_path / "b", "--style", style, "--no-gusset", "--stretch", "60%")
    assert list(sloper.read_pattern(tmp_path / "b" / "pattern.json").pieces) == ["front", "back", "waistband"]


def test_alterations_file_applies_to_each_redraft(run_command, write_file, tmp_path):
    alterations = write_file('unit = "cm"\n[everyone]\nlength = 1\n[people.A1]\ncalf = "0.5 in"\n', "alterations.toml")
    for hip_cm in (99, 104):
        roster = write_file(f"id,sex,stature_cm,hip_cm\nA1,f,168,{hip_cm}\nA2,f,168,99\n")
        run_command("draft", "leggings", roster, "--alterations", alterations, "--formats", "json", "--out", tmp_path)
        first_pattern, second_pattern = (
            sloper.read_pattern(tmp_path / person_id / "pattern.json") for person_id in ("A1", "A2")
        )
        assert first_pattern.body["hip_girth"] == 10 * hip_cm
        assert first_pattern.alterations == {"length": 10, "calf": 12.7}
        assert second_pattern.alterations == {"length": 10}


def test_redraft_rewrites_existing_formats_and_reports_stale_directories(run_command, write_file, tmp_path):
    def run_draft(rows, formats):
        return run_command(
            "draft", "leggings", write_file("id,hip_cm\n" + rows), "--formats", formats, "--out", tmp_path
        )[1]

    run_draft("A1,99\nA2,99\n", "json,svg")
    old_svg = (tmp_path / "A1" / "pattern.svg").read_bytes()
    assert '"A2"' in run_draft("A1,112\n", "json")
    assert (tmp_path / "A1" / "pattern.svg").read_bytes() != old_svg


def test_roster_draft_handles_invalid_rows_and_unsafe_ids(run_command, write_file, tmp_path):
    ids = ["../../up", "CON", "a", "A", "李 明", "patterns.csv", "", "a", "odd"]
    rows = "".join(f"{person_id},f,168,99,{110 if person_id == 'odd' else 58}\n" for person_id in ids)
    output_directory = tmp_path / "deep" / "out"
    roster = write_file("id,sex,stature_cm,hip_cm,thigh_cm\n" + rows)
    status, _, error = run_command("draft", "leggings", roster, "--formats", "json", "--out", output_directory)
    index = read_index(output_directory)
    assert (status, [bool(row["problem"]) for row in index]) == (1, 7 * [False] + 2 * [True])
    assert '"a" is also in row 4' in error
    assert 'row 10 (id "odd"): Thigh girth must be' in error
    assert {path.parent.parent for path in tmp_path.rglob("pattern.json")} == {output_directory}
    patterns = [sloper.read_pattern(output_directory / row["folder"] / "pattern.json") for row in index[:7]]
    assert [pattern.name for pattern in patterns] == [*ids[:6], "row 8"]


@given(st.lists(st.text(min_size=1) | st.sampled_from(["a", "A", "a.", "a_", "nul", "é", "e\u0301"]), unique=True))
def test_directory_names_are_safe_and_distinct(ids):
    names = make_directory_names(ids)
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(
        Path(name).name == name and not set(name) & set('.<>:"|?*\\\0') and len(name.encode()) < 255 for name in names
    )


def test_explicit_shirt_length_is_used(run_command, write_file, tmp_path):
    run_command("draft", "shirt", *PERSON, "--shirt-length", 70, "--formats", "json", "--out", tmp_path / "one")
    roster = write_file("id,sex,stature_cm,shirt_length_cm\nA,f,168,70\n")
    run_command("draft", "shirt", roster, "--formats", "json", "--out", tmp_path)
    for name in ("one", "A"):
        assert sloper.read_pattern(tmp_path / name / "pattern.json").body["shirt_length"] == 700


def test_seamly_measurements_round_trip(run_command, tmp_path):
    run_command("estimate", *PERSON, "--out", tmp_path / "me.smis")
    run_command("draft", "leggings", tmp_path / "me.smis", "--waist", 70, "--formats", "json,vit", "--out", tmp_path)
    known_values = {"stature": 1680, "hip_girth": 990, "waist_girth": 700}
    assert (
        sloper.read_pattern(tmp_path / "pattern.json").body.known
        == sloper.read_body(tmp_path / "measurements.vit").known
        == known_values
    )


@pytest.mark.parametrize(
    ("arguments", "text", "code", "fields"),
    [
        (["--style", "x.toml"], "waistband = 5", "missing_unit", {"file": "x.toml"}),
        (["--style", "x.toml"], "gussett = true", "unknown_option", {"file": "x.toml"}),
        (["--style", "x.toml"], 'garment = "shirt"', "wrong_garment", {"file": "x.toml"}),
        (["--fabric", "x.toml"], FABRIC.replace("load_g = 250", ""), "missing_option", {"file": "x.toml"}),
        (["--alterations", "x.toml"], 'unit = "cm"\n[everyone]\nelbow = 1', "unknown_alteration", {"value": "elbow"}),
        (["--alterations", "x.toml"], 'unit = "cm"\n[people.A1]\ncalf = 1', "missing_option", {"option": "name"}),
        (["--formats", "json,docx"], "", "invalid_choice", {"option": "formats", "value": "docx"}),
        (["--workers", "2"], "", "inapplicable_option", {"option": "workers"}),
    ],
)
def test_invalid_input_writes_no_files(
    get_command_error, write_file, tmp_path, monkeypatch, arguments, text, code, fields
):
    monkeypatch.chdir(write_file(text, "x.toml").parent)
    error = get_command_error("draft", "leggings", *PERSON, *arguments, "--out", "out")
    assert error.code == code
    assert fields.items() <= error.message.fields.items()
    assert not (tmp_path / "out").exists()


def test_pattern_with_mismatched_seam_lengths_is_rejected(tmp_path):
    path = tmp_path / "pattern.json"
    sloper.save(sloper.draft("leggings", sloper.estimate_body(stature=170)), path)
    document = json.loads(path.read_text())
    document["pieces"]["front"]["edges"]["side"][20][0] += 40
    path.write_text(json.dumps(document))
    with pytest.raises(sloper.SloperError, match="front side to back side") as raised:
        sloper.read_pattern(path)
    assert raised.value.code == "invalid_value"
