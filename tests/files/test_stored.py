"""Compatibility of stored formats, validation of settings files, and atomic output."""

import csv
import json
import tomllib
from pathlib import Path

import openpyxl
import pytest

import sloper
from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.core.errors import InputError, OutputError
from sloper.core.messages import render_text
from sloper.core.records import Record
from sloper.files import fabric_toml, fit_toml, styles
from sloper.files.charts.json_format import CHART_FORMAT
from sloper.files.models import MODEL_FORMAT
from sloper.files.output import write_files
from sloper.files.patterns.stored import PATTERN_FORMAT
from sloper.files.stored_formats import StoredFormat

STORED = Path(__file__).parent / "stored"
FORMATS = [CHART_FORMAT, MODEL_FORMAT, PATTERN_FORMAT]
LATEST_VERSIONS = {stored_format.name.removeprefix("sloper-"): stored_format.version for stored_format in FORMATS} | {
    "fit": fit_toml.VERSION,
    "fabric": fabric_toml.VERSION,
    "style": styles.STYLE_VERSION,
    "alterations": styles.ALTERATIONS_VERSION,
}


def test_chart_round_trips(shirt_study, tmp_path):
    sloper.save(shirt_study.chart, tmp_path / "chart.json")
    assert sloper.read_chart(tmp_path / "chart.json") == shirt_study.chart


@pytest.mark.parametrize("version", range(1, CHART_FORMAT.version + 1))
def test_every_chart_version_loads(version):
    chart = sloper.read_chart(STORED / f"chart-v{version}.json")
    assert (len(chart), chart.sex, chart.fit) == (4, "female", GARMENTS["shirt"].fit)
    assert chart.evidence.designed_on == 200
    assert chart.grade.base in chart.names


@pytest.mark.parametrize("stored_format", FORMATS, ids=lambda stored_format: stored_format.name)
def test_schema_matches_format_version(stored_format):
    """If this fails, add a migration and the new version's fixture files."""
    fields = json.loads((STORED / f"{stored_format.name}-v{stored_format.version}.fields.json").read_text())
    assert get_field_names(stored_format) == fields


def get_field_names(stored_format):
    schema = stored_format.model.model_json_schema()
    types = {stored_format.model.__name__: schema, **schema["$defs"]}
    return {name: " ".join(sorted(definition.get("properties", ()))) for name, definition in types.items()}


def drop_added_keys(value, stored_value):
    """Return `value` without the keys, at any depth, that `stored_value` lacks."""
    if isinstance(value, dict):
        return {key: drop_added_keys(value[key], stored_value[key]) for key in value if key in stored_value}
    if isinstance(value, list):
        return [drop_added_keys(*pair) for pair in zip(value, stored_value, strict=True)]
    return value


@pytest.mark.parametrize("file", sorted(STORED.glob("chart-v*.json")), ids=lambda file: file.name)
def test_stored_chart_keeps_every_field(file):
    stored = json.loads(file.read_text()) | {"version": CHART_FORMAT.version}
    assert drop_added_keys(json.loads(CHART_FORMAT.dump(sloper.read_chart(file))), stored) == stored


def test_version_1_chart_gets_default_limits():
    tolerance = sloper.read_chart(STORED / "chart-v1.json").fit.tolerances["chest_girth"]
    assert (tolerance.tight_limit, tolerance.loose_limit) == (80, 120)


@pytest.mark.parametrize("suffix", ["json", "csv", "xlsx"])
def test_open_ended_ranges_round_trip(suffix, tmp_path):
    chart = sloper.read_chart(STORED / "chart-v1-ranges.json")
    sloper.save(chart, tmp_path / f"saved.{suffix}")
    assert sloper.read_chart(tmp_path / f"saved.{suffix}").sizes == chart.sizes
    assert chart["L"].ranges["chest_girth"] == (1020, None)


@pytest.mark.parametrize("method", ["adapted", "rbf", "bp", "linear"])
def test_stored_model_reproduces_estimates(method):
    file = STORED / f"model-v1-{method}.json"
    model = sloper.read_model(file)
    body = sloper.estimate_body(stature=165, hip=100, model=model)
    expected = json.loads((STORED / "model-v1.estimates.json").read_text())[method]
    assert [body["thigh_girth"], *body.intervals["thigh_girth"]] == pytest.approx(expected, abs=0.01)
    assert json.loads(MODEL_FORMAT.dump(model)) == json.loads(file.read_text())


@pytest.mark.parametrize("file", sorted(STORED.glob("pattern-v1*.json")), ids=lambda file: file.name)
def test_stored_pattern_round_trips_and_renders(file, tmp_path):
    pattern = sloper.read_pattern(file)
    assert json.loads(PATTERN_FORMAT.dump(pattern)) == json.loads(file.read_text())
    sloper.save(pattern, tmp_path / "pattern.svg")
    drawing = (tmp_path / "pattern.svg").read_text().lower()
    assert [name for name in pattern.pieces if name.replace("_", " ") not in drawing] == []


@pytest.mark.parametrize(("kind", "latest_version"), LATEST_VERSIONS.items())
def test_every_format_version_has_fixture(kind, latest_version):
    assert [
        version for version in range(1, latest_version + 1) if not any(STORED.glob(f"{kind}-v{version}[.-]*"))
    ] == []


def test_stored_fit_loads():
    tolerances = sloper.read_fit(STORED / "fit-v1.toml").tolerances
    assert {name: (round(tolerance.tight, 6), tolerance.loose) for name, tolerance in tolerances.items()} == {
        "neck_girth": (10, 20),
        "chest_girth": (38.1, 60),
    }


def test_stored_fabric_loads():
    assert sloper.read_fabric(STORED / "fabric-v1.toml").model_dump() == {
        "name": "Nylon and elastane, 240 g",
        "width": 1600,
        "round": pytest.approx({"stiffness": 196.2, "most_strain": 1, "shrinkage": 0.02}),
        "along": pytest.approx({"stiffness": 245.25, "most_strain": 0.7, "shrinkage": 0.03}),
    }


@pytest.mark.parametrize("width", ["1.5", "600", "2 in"])
def test_out_of_range_fabric_width_is_reported_as_written(tmp_path, width):
    path = tmp_path / "fabric.toml"
    path.write_text((STORED / "fabric-v1.toml").read_text().replace("width = 160", f'width = "{width}"'))
    with pytest.raises(InputError) as raised:
        sloper.read_fabric(path)
    assert (raised.value.code, raised.value.value) == ("out_of_range", width)
    assert raised.value.message.fields["key"] == "width"


def test_stored_alterations_load():
    amounts = sloper.read_alterations(STORED / "alterations-v1.toml").get_amounts("A1")
    assert amounts == {"length": "10.0 mm", "calf": "-15.0 mm", "back_rise": "12.7 mm"}


@pytest.mark.parametrize("garment", ["leggings", "shirt"])
def test_stored_style_round_trips(garment):
    file = STORED / f"style-v1-{garment}.toml"
    style = BLOCKS[garment].style.from_options(**sloper.read_style(file))
    assert (
        tomllib.loads(styles.render_style_toml(garment, style).decode()).items()
        >= tomllib.loads(file.read_text()).items()
    )


def test_size_inconsistent_with_grade_is_rejected(write_file):
    document = json.loads((STORED / "chart-v1.json").read_text())
    document["sizes"][0]["body"]["measurements"]["chest_girth"] += 5
    with pytest.raises(InputError) as raised:
        sloper.read_chart(write_file(json.dumps(document), "chart.json"))
    assert (raised.value.code, raised.value.file) == ("invalid_value", "chart.json")
    assert "grade" in raised.value.message.text  # the code is shared by all invariants


def test_migrations_run_in_order_from_file_version(write_file):
    class Note(Record):
        text: str

    migrations = [lambda fields: {"text": fields["text"] + "2"}, lambda fields: {"text": fields["text"] + "3"}]
    for version, text in ((1, "x23"), (2, "x3"), (3, "x")):
        path = write_file(json.dumps({"format": "note", "version": version, "text": "x"}))
        assert StoredFormat("note", Note, migrations).load(path).text == text


@pytest.mark.parametrize(
    ("change", "code", "key"),
    [
        ({"version": 99}, "unsupported_version", None),
        ({"format": "other"}, "wrong_format", None),
        ({"sizes": []}, "invalid_length", "sizes"),
    ],
)
def test_newer_or_invalid_chart_is_rejected(write_file, change, code, key):
    with pytest.raises(InputError) as raised:
        sloper.read_chart(
            write_file(json.dumps(json.loads((STORED / "chart-v1.json").read_text()) | change), "chart.json")
        )
    assert (raised.value.code, raised.value.file, raised.value.message.fields.get("key")) == (code, "chart.json", key)


@pytest.mark.parametrize(
    ("text", "code"), [('{"format": ', "invalid_json"), ("[" * 100_000, "limit_exceeded")], ids=["truncated", "nested"]
)
def test_malformed_json_is_rejected(write_file, text, code):
    with pytest.raises(InputError) as raised:
        sloper.read_chart(write_file(text, "chart.json"))
    assert raised.value.code == code


def test_fit_file_resolves_aliases_and_units(write_file):
    fit = sloper.read_fit(write_file('unit = "in"\n[measures.Collar]\ntight = 0.5\nloose = "2 cm"\n'))
    assert fit.tolerances == {"neck_girth": sloper.Tolerance(tight=12.7, loose=20)}


def test_fit_file_limits_default_to_twice_the_tolerance(write_file):
    fit = sloper.read_fit(write_file('unit = "cm"\n[measures.neck]\ntight = 1\nloose = 2\nTight_Limit = "15 mm"\n'))
    assert fit.tolerances["neck_girth"] == sloper.Tolerance(tight=10, loose=20, tight_limit=15, loose_limit=40)


@pytest.mark.parametrize(
    ("text", "code", "key"),
    [
        (
            'unit = "cm"\n[measures.neck]\ntight = 1\nloose = 2\nloose_limit = 1.5',
            "limit_inside_tolerance",
            "measures.neck.loose_limit",
        ),
        ("[measures.neck]\ntight = 1\nloose = 2", "missing_unit", "measures.neck"),
        ('unit = "cm"\n[measures.neck]\ntigth = 1\nloose = 2', "unknown_option", "measures.neck.tigth"),
        ('unit = "cm"\n[measures.neck]\ntight = -1\nloose = 2', "out_of_range", "measures.neck.tight"),
        ('unit = "cm"\n[measures.neck]\ntight = 0\nloose = 0', "invalid_value", "measures.neck"),
        ('unit = "cm"\n[measures.weight]\ntight = 1\nloose = 2', "not_a_length", "measures.weight"),
        ("version = 2", "unsupported_version", None),
        ("unit = cm", "invalid_toml", None),
    ],
)
def test_invalid_fit_file_error_has_code_and_key(write_file, text, code, key):
    with pytest.raises(InputError) as raised:
        sloper.read_fit(write_file(text, "fit.toml"))
    assert (raised.value.code, raised.value.file, raised.value.message.fields.get("key")) == (code, "fit.toml", key)


def test_toml_syntax_error_includes_parser_location(write_file):
    with pytest.raises(InputError, match="line 1") as raised:  # tomllib gives the location only as text
        sloper.read_fit(write_file("unit = cm"))
    assert raised.value.code == "invalid_toml"


def test_error_without_file_name_has_key():
    swatch = {"stretch": 0.5, "most_strain": 1}
    with pytest.raises(InputError) as raised:
        fabric_toml.parse_fabric({"load_g": 500, "strip": 5, "round": swatch, "along": swatch}, "", "jersey")
    assert (raised.value.code, raised.value.file, raised.value.message.fields["key"]) == ("missing_unit", None, "strip")
    with pytest.raises(InputError) as raised:
        fit_toml.parse_fit({"measures": {"neck": {"tight": 0, "loose": 0}}}, "")
    assert (raised.value.code, raised.value.message.fields) == ("invalid_value", {"key": "measures.neck"})


def test_csv_and_workbook_match_chart(shirt_study, tmp_path):
    chart = shirt_study.chart
    sloper.save(shirt_study, tmp_path)
    rows = list(csv.DictReader((tmp_path / "chart.csv").read_text().splitlines()))
    assert [[10 * float(row[f"{name}_cm"]) for name in chart.measures] for row in rows] == chart.to_matrix().tolist()
    book = openpyxl.load_workbook(tmp_path / "chart.xlsx")
    assert book.sheetnames == ["Sizes", "Issuing table", "Grade", "Tolerances"]
    name, neck_from, neck_to, *_ = next(book["Issuing table"].iter_rows(min_row=5, values_only=True))
    neck_cm = chart[name].body["neck_girth"] / 10
    assert (neck_from, neck_to) == (neck_cm - 2, neck_cm + 1)


def test_spreadsheet_formulas_are_escaped(tmp_path):
    chart = sloper.SizeChart(sizes=[{"name": "=1+1", "body": {"measurements": {"chest_girth": 960}}}])
    people = sloper.read_survey({"id": ["=1+1"], "chest_cm": [96]})
    for result, cell in ((chart, "A5"), (people, "A2")):
        sloper.save(result, tmp_path / "out.csv")
        sloper.save(result, tmp_path / "out.xlsx")
        assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=1+1,")
        saved_cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active[cell]
        assert (saved_cell.value, saved_cell.data_type) == ("=1+1", "s")


def test_full_disk_leaves_files_unchanged(tmp_path):
    def raise_disk_full(file):
        raise OSError(28, "No space left on device")

    (tmp_path / "a").write_text("old")
    with pytest.raises(OutputError) as raised:
        write_files({tmp_path / "a": b"new", tmp_path / "new" / "b": raise_disk_full})
    assert (raised.value.code, raised.value.file) == ("write_failed", "b")
    assert raised.value.message.fields["errno"] == 28
    assert str(tmp_path) not in render_text(raised.value.message, format_path=lambda path: path.name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_failed_rename_rolls_back_other_files(tmp_path, monkeypatch):
    replace = Path.replace

    def replace_unless_locked(source, target):
        if target.name == "c":
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(OutputError) as raised:
        write_files({tmp_path / name: b"new" for name in "abc"})
    assert (raised.value.code, raised.value.message.fields["errno"]) == ("write_failed", 13)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}
