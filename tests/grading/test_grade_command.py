"""The `grade` command and its output files."""

import csv
import re

import openpyxl
import pikepdf
import pypdfium2
import pytest

import sloper
from sloper.cli.app import run
from sloper.drafting.cutouts import build_cut_pieces

SIZE_NAMES = ["../S", "M/L", "=1+1", "大"]
NEST_FILES = {"nest.dxf", "nest.rul", "nest-aama.dxf", "nest-aama.rul", "nest.pdf", "specification.xlsx", "sizes"}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory, survey_files):
    directory = tmp_path_factory.mktemp("grade")
    rows = "".join(f"{name},{92 + 6 * index},{76 + 7 * index}\n" for index, name in enumerate(SIZE_NAMES))
    (directory / "chart.csv").write_text(f"size,hip_girth_cm,waist_girth_cm\n{rows}", encoding="utf-8")
    people = re.sub(r"(?m)^(\d)", r"person-\1", survey_files[0].read_text())
    (directory / "people.csv").write_text(people)
    arguments = ["grade", "leggings", directory / "chart.csv", "--survey", directory / "people.csv"]
    arguments += ["--out", directory / "out"]
    assert run([*map(str, arguments), "--sex", "male", "--tolerance", "hip=0.7", "--fabric", "firm"]) == 0
    return directory / "out"


@pytest.fixture(scope="module")
def patterns(output_directory):
    paths = output_directory.glob("sizes/*/pattern.json")
    by_name = {pattern.name: pattern for pattern in map(sloper.read_pattern, paths)}
    return {name: by_name[name] for name in SIZE_NAMES}


def test_each_size_has_a_directory_with_a_safe_name(output_directory, patterns):
    assert {path.name for path in output_directory.iterdir()} == NEST_FILES | {"fit-models.csv"}
    assert len(list(output_directory.glob("sizes/*/pattern.pdf"))) == len(SIZE_NAMES)
    assert all(pattern.fabric.name.startswith("firm") and pattern.body.sex == "male" for pattern in patterns.values())


def test_workbook_has_every_size_and_no_formulas_or_ids(output_directory, patterns):
    workbook = openpyxl.load_workbook(output_directory / "specification.xlsx")
    header, tolerances, *rows = workbook["Finished measurements"].iter_rows(min_row=4, values_only=True)
    hip_index = header.index("Hip")
    assert tolerances[hip_index] == 0.7
    expected = {size: round(pattern.finished["hip"] / 10, 1) for size, pattern in patterns.items()}
    assert {row[0]: row[hip_index] for row in rows} == expected
    limits = list(workbook["Inspection limits"].iter_rows(min_row=5, values_only=True))
    hip_cell = rows[0][hip_index]
    assert limits[0][2 * hip_index - 1 : 2 * hip_index + 1] == pytest.approx([hip_cell - 0.7, hip_cell + 0.7])
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or "person-" in str(cell.value) for cell in cells)


def test_only_fit_models_csv_contains_ids(output_directory):
    with (output_directory / "fit-models.csv").open(encoding="utf-8-sig") as file:
        models = list(csv.DictReader(file))
    assert {model["size"].removeprefix("'") for model in models} == set(SIZE_NAMES)
    assert all(model["id"].startswith("person-") for model in models)
    files = [path for path in output_directory.rglob("*.*") if path.is_file()]
    assert [path.name for path in files if b"person-" in path.read_bytes()] == ["fit-models.csv"]


def test_pdf_has_a_full_scale_layer_for_each_size(output_directory, patterns, tmp_path):
    with pikepdf.open(output_directory / "nest.pdf") as pdf:
        layers = list(pdf.Root.OCProperties.OCGs)
        assert [str(layer.Name) for layer in layers] == SIZE_NAMES
        paths = {}
        layer = None
        for operands, operator in pikepdf.parse_content_stream(pdf.pages[0]):
            if str(operator) == "BDC" and operands[0] == "/OC":
                layer = paths.setdefault(str(pdf.pages[0].Resources.Properties[operands[1]].Name), [])
            elif layer is not None and str(operator) in ("m", "l"):
                if str(operator) == "m":
                    layer.append([])
                layer[-1].append(float(operands[1]))
        pdf.Root.OCProperties.D = pikepdf.Dictionary(OFF=layers[1:])
        pdf.save(tmp_path / "one.pdf")
    for name, pattern in patterns.items():
        max_height = max(piece.size.y for piece in build_cut_pieces(pattern))
        assert max(max(path) - min(path) for path in paths[name]) == pytest.approx(max_height, abs=0.02)
    dark_pixel_counts = []
    for path in (output_directory / "nest.pdf", tmp_path / "one.pdf"):
        document = pypdfium2.PdfDocument(path)
        dark_pixel_counts.append((document[0].render(scale=0.3).to_numpy() < 250).sum())
        document.close()
    assert 0 < dark_pixel_counts[1] < 0.6 * dark_pixel_counts[0]


def test_grading_without_a_survey_omits_fit_models_and_reports_stale_files(run_command, range_chart_file, tmp_path):
    arguments = ("grade", "leggings", range_chart_file, "--formats", "json", "--out", tmp_path)
    status, stdout, _ = run_command(*arguments)
    assert (status, {path.name for path in tmp_path.iterdir()}) == (0, NEST_FILES)
    assert "--sex" in stdout
    assert '"sizes/' not in stdout
    assert '"sizes/XL/pattern.json"' in run_command(*arguments, "--sizes", "S,M,L")[1]


def test_saving_a_dxf_also_writes_its_rule_table(range_chart, tmp_path):
    sloper.save(sloper.grade_chart("leggings", range_chart, sizes="M"), tmp_path / "tights.dxf")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tights.dxf", "tights.rul"]


@pytest.mark.parametrize(
    ("chart", "flags", "code", "fields"),
    [
        ("size,head_girth_cm\nS,55\nM,58\n", (), "missing_column", {}),
        (
            "size,hip_girth_cm,thigh_girth_cm\nS,92,54\nM,98,57\nOdd,104,95\n",
            (),
            "impossible_proportion",
            {"size": "Odd"},
        ),
        ("size,hip_girth_cm\nS,92\nM,98\n", ("--where", "age>18"), "inapplicable_option", {"option": "where"}),
    ],
)
def test_invalid_input_writes_no_files(get_command_error, write_file, tmp_path, chart, flags, code, fields):
    error = get_command_error("grade", "leggings", write_file(chart, "chart.csv"), *flags, "--out", tmp_path / "out")
    assert error.code == code
    assert fields.items() <= error.message.fields.items()
    assert not (tmp_path / "out").exists()


def test_ease_flag_sets_chart_and_style_options_with_a_mixed_sex_survey(
    run_command, write_file, survey_files, tmp_path
):
    chart = write_file("size,Finished hip cm\nS,102\nM,108\n", "chart.csv")
    mixed_sex_path = write_file(
        survey_files[0].read_text() + "".join(f"w{row}\n" for row in survey_files[1].read_text().splitlines()[1:])
    )
    arguments = ["--ease=-0.08", "--ease", "hip=4", "--sex", "female", "--survey", mixed_sex_path, "--formats", "json"]
    assert run_command("grade", "leggings", chart, *arguments, "--out", tmp_path / "out")[0] == 0
    pattern = sloper.read_pattern(tmp_path / "out" / "sizes" / "S" / "pattern.json")
    assert pattern.finished["hip"] == pytest.approx(0.92 * 980)
