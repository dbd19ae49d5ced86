"""Special characters in every name that a user supplies must be escaped in every output file."""

import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import ezdxf
import openpyxl
import pikepdf
import polars as pl
import pypdfium2
import pytest

import sloper

# Each contains the marker "zq". If it is not escaped, it injects a tag, line or command named ZZ.
SPECIAL_NAMES = [
    "=zq+1",
    "+zq+2",
    "-zq+3",
    "@zq(4)",
    "{=zq+5}",
    "zq</script><zz zz=1>&zz;]]>",
    "zq\" zz=\"1' zz='1,=1\t=1",
    "zq\nZZ\n  0\nEOF\n=1",
    "zq\rZZ\r=1",
    "zq\x03ZZ;\x1b[2J\x9b\u202e",
    "zq\\) ZZ (%{x}",
    "<r>zq<zz></r>",
    "../../zq",
]
COMBINED_NAME = '=zq<zz zz=1>" zz="\x03ZZ;\x1b[2J\nZZ\r) ZZ (&zz;'  # for a single name; valid in a file name
FILE_NAME = f"{COMBINED_NAME}\udce9"  # a surrogate escape, as from a name in another encoding
COLUMNS = ["stature_cm", "neck_girth_cm", "chest_girth_cm", "sleeve_length_cm", "hip_girth_cm"]


def read_delimited_text(path):
    text = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")
    rows = list(csv.reader(text, delimiter="\t" if path.suffix == ".tsv" else ",", strict=True))
    assert len(set(map(len, rows))) == 1
    cells = [cell for row in rows for cell in row]
    assert [cell for cell in cells if re.match(r"(?!-[\d.]+(e-\d+)?$)[-=+@\t\r]", cell)] == []
    return cells


def read_workbook_text(path):
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert [cell.coordinate for cell in cells if cell.data_type == "f" or cell.hyperlink] == []
    return [str(cell.value) for cell in cells]


class PageTextParser(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.texts = []
        self.script_type = None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        assert "zz" not in (tag, *dict(attributes))
        self.script_type = dict(attributes).get("type", "code") if tag == "script" else None

    def handle_endtag(self, tag):
        self.script_type = None

    def handle_data(self, text):
        if self.script_type == "application/json":
            # plotly interprets tags in its labels.
            assert "<zz" not in json.dumps(json.loads(text))
        elif self.script_type is None:
            self.texts.append(text)


def read_xml_text(path):
    root = ElementTree.parse(path).getroot()
    assert [element.tag for element in root.iter() if element.tag.endswith("zz") or "zz" in element.attrib] == []
    return list(root.itertext())


def read_printable_lines(path):
    lines = path.read_bytes().decode().replace("\r\n", "\n").split("\n")
    assert [line for line in lines if not line.isprintable() or line.startswith("ZZ")] == []
    return lines


def read_dxf_text(path):
    assert read_printable_lines(path).count("EOF") == 1
    return [text.dxf.text for block in ezdxf.readfile(path).blocks for text in block.query("TEXT")]


def read_hpgl_text(path):
    label = r"LB([ -~]*)\x03"
    program = path.read_bytes().decode("ascii")
    assert re.fullmatch(r"((?!ZZ)[A-Z]{2}[-\d., ]*|[;\s])*+", re.sub(label, "", program))
    return re.findall(label, program)


def read_pdf_text(path):
    with pikepdf.open(path) as pdf:
        assert pdf.check_pdf_syntax() == []
        assert "ZZ" not in {
            str(instruction.operator) for page in pdf.pages for instruction in pikepdf.parse_content_stream(page)
        }
    document = pypdfium2.PdfDocument(path)
    texts = [page.get_textpage().get_text_bounded() for page in document]
    document.close()
    return texts


def read_json_text(path):
    return [str(json.loads(path.read_bytes()))]


TEXT_READERS = {
    ".csv": read_delimited_text,
    ".tsv": read_delimited_text,
    ".xlsx": read_workbook_text,
    ".html": lambda path: PageTextParser(path.read_text(encoding="utf-8")).texts,
    ".svg": read_xml_text,
    ".smis": read_xml_text,
    ".vit": read_xml_text,
    ".dxf": read_dxf_text,
    ".rul": read_printable_lines,
    ".plt": read_hpgl_text,
    ".pdf": read_pdf_text,
    ".json": read_json_text,
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, survey_files):
    """The value of each placeholder in `COMMANDS`. Tables are Parquet, which preserves every character."""
    directory = tmp_path_factory.mktemp("inputs")
    name_count = len(SPECIAL_NAMES)
    men = pl.read_csv(survey_files[0]).head(20 * name_count).select("sex", *COLUMNS)
    roster = men.head(name_count).with_columns(pl.Series(name, SPECIAL_NAMES) for name in ("id", *SPECIAL_NAMES))
    chart = {
        "size": SPECIAL_NAMES,
        "hip_girth_cm": range(90, 90 + 2 * name_count, 2),
        "chest_cm": range(88, 88 + 2 * name_count, 2),
    }
    tables = {
        "SURVEY": men.with_columns(
            pl.Series("id", [f"{name} {index}" for index in range(20) for name in SPECIAL_NAMES]),
            pl.Series("=team<zz>", SPECIAL_NAMES * 20),
            (pl.col("neck_girth_cm") / 2).alias(f"{COMBINED_NAME} (cm)"),
        ),
        "ROSTER": roster,
        "INVALID": roster.with_columns(pl.Series("chest_girth_cm", SPECIAL_NAMES)),
        "CHART": pl.DataFrame(chart),
        "OTHER": pl.DataFrame(chart).with_columns(pl.col("chest_cm") + 1),
        "STOCK": pl.DataFrame({"size": SPECIAL_NAMES, "quantity": 2}),
        "ON_HAND": pl.DataFrame(chart).with_columns(quantity=2),
    }
    paths = {token: directory / f"{FILE_NAME}{token}.parquet" for token in tables}
    for token, table in tables.items():
        with paths[token].open("wb") as file:
            table.write_parquet(file)
    fabric_directions = "".join(
        f"{direction} = {{ stretch = 0.5, most_strain = 1 }}\n" for direction in ("round", "along")
    )
    paths["FABRIC"] = directory / f"{FILE_NAME}.toml"
    paths["FABRIC"].write_text(
        f'name = {json.dumps(COMBINED_NAME + chr(127))}\nload_g = 500\nstrip = "5 cm"\n{fabric_directions}'
    )
    return paths | {"NAME": FILE_NAME, "TEAM": "=team<zz>", "MEASURES": f"chest,{COMBINED_NAME}"}


PERSON = "--sex female --stature 168 --name NAME --fabric FABRIC"
# A command, and the suffixes of the outputs that must contain the marker.
COMMANDS = {
    "ids and columns, estimated": ("estimate ROSTER --out OUT/a.csv", "csv"),
    "ids and columns, with tabs": ("estimate ROSTER --out OUT/a.tsv", "tsv"),
    "ids and columns, in a workbook": ("estimate ROSTER --out OUT/a.xlsx", "xlsx"),
    "invalid cells": ("estimate INVALID --skip-invalid --out OUT/a.csv", "csv"),
    "sizes, assigned": ("assign CHART ROSTER --garment leggings --special-orders OUT/b.csv --out OUT/a.csv", "csv"),
    "groups and a measurement": (
        "sizes SURVEY --measures MEASURES --sizes 3 --group-by TEAM --out OUT",
        "csv xlsx html json",
    ),
    "charts, audited": ("audit SURVEY CHART OTHER --garment shirt --group-by TEAM --out OUT", "csv html"),
    "a chart, compared": (
        "compare SURVEY --current CHART --measures chest,hip --sizes 4 --methods graded --out OUT",
        "csv html",
    ),
    "sizes, ordered": (
        "order CHART SURVEY --garment shirt --people 500 --stock ON_HAND --old-chart OTHER --old-stock STOCK --out OUT",
        "csv xlsx html",
    ),
    "charts, simulated": ("simulate SURVEY CHART OTHER --garment shirt --runs 40 --years 1 --out OUT", "csv html"),
    "a measurement, trained": (
        "train SURVEY --inputs stature --outputs MEASURES --out OUT/a.json --report OUT/a.html",
        "json html",
    ),
    "a wearer and a fabric": (f"draft leggings {PERSON} --formats all --out OUT", "json pdf svg dxf plt smis vit"),
    "ids, drafted": ("draft leggings ROSTER --workers 1 --formats svg,dxf,hpgl,smis --out OUT", "csv svg dxf plt smis"),
    "sizes, graded": (
        "grade leggings CHART --survey SURVEY --sex male --fabric FABRIC --formats json --out OUT",
        "csv xlsx pdf dxf rul json",
    ),
    "sizes, in markers": ("marker leggings CHART STOCK --fabric FABRIC --seconds 0.1 --out OUT", "csv pdf dxf plt"),
    "a wearer, tried on": (f"tryon leggings {PERSON} --formats html,json --out OUT", "html json"),
}


def build_arguments(line, inputs, output_directory):
    return [inputs.get(token, token.replace("OUT", str(output_directory))) for token in line.split()]


def assert_printable(output):
    assert [line for line in output.split("\n") if not line.isprintable() or line.startswith("ZZ")] == []


@pytest.mark.parametrize(("line", "suffixes"), COMMANDS.values(), ids=COMMANDS)
def test_names_are_escaped_in_files_and_terminal(line, suffixes, inputs, run_command, tmp_path):
    output_directory = tmp_path / "nested" / "directory" / "out"
    exit_status, output, stderr = run_command(*build_arguments(line, inputs, output_directory))
    assert exit_status == 0, stderr
    assert_printable(output + stderr)
    files = [path for path in tmp_path.rglob("[!.]*") if path.is_file()]
    assert [
        path for path in files if not re.fullmatch(re.escape(str(output_directory)) + r"(/\w[\w ~.-]*)+", str(path))
    ] == []
    marked_suffixes = {path.suffix[1:] for path in files if "zq" in "".join(TEXT_READERS[path.suffix](path)).lower()}
    assert marked_suffixes >= set(suffixes.split())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_saved_chart_preserves_size_names(suffix, tmp_path):
    sizes = [
        {"name": name, "body": {"measurements": {"chest_girth": 900 + index}}}
        for index, name in enumerate(SPECIAL_NAMES)
    ]
    sloper.save(sloper.SizeChart(sizes=sizes), path := tmp_path / f"chart{suffix}")
    cells = {openpyxl.utils.escape.unescape(cell).removeprefix("'") for cell in TEXT_READERS[suffix](path)}
    assert cells >= set(SPECIAL_NAMES)


def test_fabric_name_round_trips_through_saved_style(inputs, run_command, tmp_path):
    line = "draft leggings --stature 168 --fabric FABRIC --formats json --save-style OUT/style.toml --out OUT"
    assert run_command(*build_arguments(line, inputs, tmp_path))[0] == 0
    assert sloper.read_style(tmp_path / "style.toml")["fabric"].name == sloper.read_fabric(inputs["FABRIC"]).name
