"""Reading and writing Seamly2D and Valentina measurement files."""

import subprocess
import sys
from datetime import date
from xml.etree import ElementTree

import pytest

import sloper
from sloper.core.errors import InputError, OutputError
from sloper.files.seamly.read import read_body, read_person

ALL_MEASUREMENTS = {name: measurement.typical for name, measurement in sloper.MEASUREMENTS.items()} | {
    "hand_girth": 210
}


def make_smis(values, unit="cm", personal=""):
    entries = "".join(f'<m name="{name}" value="{value}"/>' for name, value in values.items())
    container = f"<body-measurements>{entries}</body-measurements>"
    return f"<smis><unit>{unit}</unit><personal>{personal}</personal>{container}</smis>"


@pytest.fixture
def read_smis(write_file):
    return lambda content: read_person(write_file(content, "ana.smis"))


@pytest.mark.parametrize("name", ["trousers.smis", "trousers.vit"])
def test_sample_trousers_file_is_read(data_directory, name):
    body, name, notes = read_person(data_directory / "formats" / name)
    heights = {"waist_height": 1070, "knee_height": 500, "crotch_height": 830}
    girths = {"waist_girth": 840, "hip_girth": 1000, "knee_girth": 500, "ankle_girth": 280}
    assert (body, name) == (sloper.Body(measurements=heights | girths), "")
    assert "knee_girth" in notes[0]
    assert notes[1].endswith(': "leg_ankle_circ".')


def test_neck_base_is_not_read_as_neck_girth(data_directory):
    body = read_body(data_directory / "formats" / "male_shirt.smis")
    assert body["neck_base_girth"] == 410
    assert not {"neck_girth", "sleeve_length", "age"} & body.measurements.keys()


def test_blank_template_is_rejected(data_directory):
    with pytest.raises(InputError) as raised:
        read_body(data_directory / "formats" / "all_measurements_template.smis")
    assert (raised.value.code, raised.value.message.hint) == ("no_measurements", "")


@pytest.mark.parametrize("kind", ["smis", "vit"])
def test_written_file_matches_sample_structure_and_names(data_directory, tmp_path, kind):
    sloper.save(sloper.Body(measurements=ALL_MEASUREMENTS), path := tmp_path / f"ana.{kind}")
    written_tree = ElementTree.parse(path)
    sample = ElementTree.parse(data_directory / "formats" / f"trousers.{kind}")

    def get_structure(tree):
        return [(element.tag, (element.text or "").strip()) for element in tree.iter() if element.tag != "m"]

    def get_names(tree):
        return {element.get("name") for element in tree.iter("m")}

    assert get_structure(written_tree) == get_structure(sample)
    custom = get_names(written_tree) - get_names(
        ElementTree.parse(data_directory / "formats" / "all_measurements_template.smis")
    )
    assert custom == {f"@sloper_{n}" for n in ("weight_kg", "age_years", "biceps_girth", "shirt_length", "hand_girth")}


@pytest.mark.parametrize("unit", ["cm", "mm", "in"])
def test_body_round_trips(tmp_path, unit):
    body = sloper.Body(measurements=ALL_MEASUREMENTS, estimated=("weight", "knee_girth"), sex="female")
    sloper.save(body, tmp_path / "ana.vit", unit=unit)
    loaded_body = read_body(tmp_path / "ana.vit")
    assert loaded_body.measurements == pytest.approx(ALL_MEASUREMENTS, abs=0.02)
    assert (loaded_body.estimated, loaded_body.sex) == (body.estimated, "female")
    with pytest.raises(OutputError) as raised:
        sloper.save(body, tmp_path / "ana.csv")
    assert (raised.value.code, raised.value.file) == ("unsupported_format", "ana.csv")


def test_estimate_flag_persists_until_value_is_edited(tmp_path):
    estimates = {"waist_girth": 700, "hip_girth": 990, "knee_girth": 370}
    sloper.save(sloper.Body(measurements=estimates, estimated=tuple(estimates)), path := tmp_path / "ana.smis")
    edited_text = path.read_text().replace('value="70"', 'value="71"').replace('value="37"', 'value="37.0"')
    path.write_text(edited_text.replace("</body-m", '<m name="highhip_circ" value="hip_circ - 10"/></body-m'))
    assert read_body(path).estimated == ("hip_girth", "knee_girth", "abdomen_girth")


def test_pattern_exports_wearer_name_and_body(tmp_path):
    body = sloper.estimate_body(sex="f", stature=168, hip=99)
    pattern = sloper.draft("leggings", body, name='Zoë <b>&"李"\x00\n]]>', unit="in")
    sloper.save(pattern, tmp_path / "zoe.smis")
    loaded_body, name, _ = read_person(tmp_path / "zoe.smis")
    assert name == 'Zoë <b>&"李" ]]>'
    assert loaded_body.estimated == pattern.body.estimated
    assert loaded_body.known == pytest.approx({"stature": 1680, "hip_girth": 990}, abs=0.02)


@pytest.mark.parametrize(
    "formula",
    ["096", " 96. ", "9.6e1", "2*@half", "(waist_circ + 8^2/4) + @nil", "max(@half; 90) - -sqrt(36)", "avg(90;102)"],
)
def test_formula_is_evaluated(read_smis, formula):
    body = read_smis(make_smis({"hip_circ": formula, "@half": "waist_circ * 0.6", "waist_circ": 80, "@nil": 0})).body
    assert body["hip_girth"] == pytest.approx(960)


def test_blank_and_unmapped_measurements_are_skipped(read_smis):
    values = {"height": 66, "bust_circ": 0, "hip_circ": "", "crotch_length_b": "crotch_length / 2 + 9"}
    extra_values = {
        "crotch_length": 0,
        "arm_upper_circ": 12,
        "@biceps_girth": 13,
        "@sloper_hip_girth": 40,
        "rib_circ": "1/0",
    }
    body, _, notes = read_smis(make_smis(values | extra_values, "inch"))
    assert body.measurements == pytest.approx({"stature": 66 * 25.4})
    assert notes[1].endswith('"arm_upper_circ", "@biceps_girth", "@sloper_hip_girth", "rib_circ".')


@pytest.mark.parametrize(("years_ago", "age"), [(30, 30), (0, None), (-5, None), (200, None)])
def test_only_plausible_birth_date_gives_age(read_smis, years_ago, age):
    personal = f"<birth-date>{date.today().year - years_ago}-01-01</birth-date><gender>male</gender>"
    body, name, _ = read_smis(
        make_smis({"height": 170}, personal=f"<family-name>Ng</family-name><given-name>Al</given-name>{personal}")
    )
    assert (body.measurements.get("age"), body.sex, name) == (age, "male", "Al Ng")


def make_hip_smis(value, **extra_values):
    return make_smis({"hip_circ": value, **extra_values})


INVALID_FILES = {
    "too small": (make_hip_smis(9.6), "out_of_range", "hip_circ"),
    "negative": (make_hip_smis(-96), "out_of_range", "hip_circ"),
    "decimal comma": (make_hip_smis("96,5"), "invalid_formula", "hip_circ"),
    "unit in value": (make_hip_smis("96 cm"), "invalid_formula", "hip_circ"),
    "python code": (make_hip_smis("__import__('os').getcwd()"), "invalid_formula", "hip_circ"),
    "no arguments": (make_hip_smis("min()"), "not_finite", "hip_circ"),
    "extra argument": (make_hip_smis("sqrt(1;2)"), "invalid_formula", "hip_circ"),
    "overflow": (make_hip_smis("9^9^9^9"), "not_finite", "hip_circ"),
    "division by zero": (make_hip_smis("1/0"), "not_finite", "hip_circ"),
    "infinite literal": (make_hip_smis("1e999"), "not_finite", "hip_circ"),
    "undefined name": (make_hip_smis("seat + 1"), "unknown_measurement", "hip_circ"),
    "cycle": (make_hip_smis("waist_circ", waist_circ="hip_circ"), "circular_reference", "waist_circ"),
    "long chain": (make_hip_smis("@0", **{f"@{n}": f"@{n + 1}" for n in range(2000)}), "limit_exceeded", "@48"),
    "long formula": (make_hip_smis("1+" * 300 + "1"), "limit_exceeded", "hip_circ"),
    "deep brackets": (make_hip_smis("(" * 240 + "96" + ")" * 240), "invalid_formula", "hip_circ"),
    "duplicate": (make_smis({"hip_circ": 96, "hip_circ ": 90}), "duplicate_value", "hip_circ"),
    "unknown unit": (make_smis({"height": 170}, "px"), "invalid_unit", None),
    "multisize": ("<vst/>", "wrong_format", None),
    "pattern": ("<pattern/>", "wrong_format", None),
    "doctype": ('<!DOCTYPE smis [<!ENTITY a "96">]>' + make_hip_smis("&a;"), "invalid_xml", None),
    "deep elements": (make_smis({}, personal="<a>" * 5000 + "</a>" * 5000), "invalid_xml", None),
    "large file": (make_hip_smis(96) + " " * 2**20, "limit_exceeded", None),
    "truncated": (make_hip_smis(96)[:-9], "invalid_xml", None),
    "unknown encoding": ('<?xml version="1.0" encoding="none"?>' + make_hip_smis(96), "invalid_xml", None),
}


@pytest.mark.parametrize(("content", "code", "measurement"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_invalid_file_error_has_code_and_location(read_smis, content, code, measurement):
    with pytest.raises(InputError) as raised:
        read_smis(content)
    assert (raised.value.code, raised.value.file, raised.value.measurement) == (code, "ana.smis", measurement)


def test_body_writer_does_not_import_polars():
    script = "import sys, sloper.tasks.estimate.outputs; print('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
