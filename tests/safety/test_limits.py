"""Input limits. The `sloper` command must reject each oversized file with too little memory and time to load it."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import sloper
from sloper.core.errors import InputError
from sloper.files import limits
from sloper.files.limits import InputLimit
from sloper.files.tabular import chunks
from sloper.files.tabular.raw_table import read_raw_tables

CHART_PATH = Path(__file__).parents[1] / "files" / "stored" / "chart-v1.json"
MAX_MEMORY_BYTES = 2**30
MAX_CPU_SECONDS = 10
# Limit the data segment, not the address space: polars reserves far more than it uses.
LIMITED_MAIN = f"""
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, ({MAX_MEMORY_BYTES}, {MAX_MEMORY_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({MAX_CPU_SECONDS}, {MAX_CPU_SECONDS}))
runpy.run_module("sloper", run_name="__main__")
"""
SURVEY_COMMAND = "sizes FILE --measures chest --sizes 3"
ROSTER_COMMAND = "assign CHART FILE"
DRAFT_COMMAND = "draft leggings --stature 168"


def make_text_writer(text):
    """Return a function that writes `text`, or the result of calling it, to a path."""
    return lambda path: path.write_text(text() if callable(text) else text)


def make_oversized_writer(limit):
    def write_file(path):
        with path.open("wb") as file:
            file.truncate(limit.maximum + 1)

    return write_file


def make_workbook_writer(*cells, sheets=1):
    def write_file(path):
        with xlsxwriter.Workbook(path) as book:
            for _ in range(sheets):
                sheet = book.add_worksheet()
                sheet.write_column("A1", ["chest_cm", 96])
                for cell in cells:
                    sheet.write(cell, 1)

    return write_file


def make_false_size_writer(size):
    def write_file(path):
        make_workbook_writer()(path)
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/more.xml", " " * 2**20)
            archive.getinfo("xl/more.xml").file_size = size

    return write_file


def make_parquet_writer(row_count, **columns):
    """Return a function that writes `row_count` identical rows in ten batches, to keep the test's memory low."""

    def write_file(path):
        group = pl.select(pl.repeat(cell, row_count // 10).alias(name) for name, cell in columns.items())
        pl.concat([group.lazy()] * 10).sink_parquet(path, compression_level=1, statistics=False)

    return write_file


def write_false_size_parquet(path):
    """Write a Parquet file whose footer claims 128 GB uncompressed. A real one would take gigabytes to write."""
    pl.DataFrame({"note": ["x" * 2**20]}).write_parquet(path, statistics=False)
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = re.sub(rb"\x16[\x80-\xff]{3}\x01", b"\x16\x80\x80\x80\x80\x80\x08", data[start:-8])
    path.write_bytes(data[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")


def assert_limit_exceeded(error, maximum):
    assert (error.code, error.message.fields["limit"]) == ("limit_exceeded", maximum)


def build_billion_laughs():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    return f'<!DOCTYPE smis [<!ENTITY e0 "ha">{entities}]><smis>&e12;</smis>'


def make_seamly_writer(*formulas):
    entries = "".join(f'<m name="@m{index}" value="{formula}"/>' for index, formula in enumerate(formulas))
    hip = '<m name="hip_circ" value="@m0"/>'
    return make_text_writer(f"<smis><unit>cm</unit><body-measurements>{hip}{entries}</body-measurements></smis>")


# By file name: the command, the function that writes the file, and the limit or text that the error must state.
OVERSIZED_INPUTS = {
    "large.csv": (SURVEY_COMMAND, make_oversized_writer(limits.TABLE_SIZE), limits.TABLE_SIZE),
    "long.csv": (SURVEY_COMMAND, make_text_writer(lambda: "chest_cm\n" + "9\n" * limits.ROWS.maximum), limits.ROWS),
    "wide.csv": (SURVEY_COMMAND, make_text_writer("a," * 400_000), limits.COLUMNS),
    "ragged.csv": (SURVEY_COMMAND, make_text_writer("a," * 4_000 + "\n" * 1_000_000), limits.CELLS),
    "ragged-roster.csv": (ROSTER_COMMAND, make_text_writer(lambda: "a," * 4_000 + "\n" * 9_000_000), limits.CELLS),
    "line.csv": (SURVEY_COMMAND, make_text_writer(lambda: "chest_cm\n96\n" + "9" * 2_000_000), limits.LINE),
    "line-roster.csv": (
        ROSTER_COMMAND,
        make_text_writer(lambda: "neck_cm,chest_cm\n38,96\n" + "9" * 30_000_000),
        limits.LINE,
    ),
    "far-corner.xlsx": (SURVEY_COMMAND, make_workbook_writer("XFD1048576"), limits.WORKBOOK_CELLS),
    "two-far-edges.xlsx": (SURVEY_COMMAND, make_workbook_writer("XFD1", "A99999"), limits.WORKBOOK_CELLS),
    "sheets.xlsx": (SURVEY_COMMAND, make_workbook_writer(sheets=limits.SHEETS.maximum + 1), limits.SHEETS),
    "packed.xlsx": (SURVEY_COMMAND, make_false_size_writer(2**31), limits.UNPACKED_SIZE),
    "understated.xlsx": (SURVEY_COMMAND, make_false_size_writer(10), "it is corrupt"),
    "long.parquet": (SURVEY_COMMAND, make_parquet_writer(30_000_000, flag=True), limits.ROWS),
    "cells.parquet": (
        SURVEY_COMMAND,
        make_parquet_writer(10_000_000, **dict.fromkeys(map(str, range(30)), True)),
        limits.CELLS,
    ),
    "packed.parquet": (SURVEY_COMMAND, write_false_size_parquet, limits.UNPACKED_SIZE),
    "repeated.parquet": (
        SURVEY_COMMAND,
        make_parquet_writer(25_000, note=pl.lit("x" * 100_000, pl.Categorical)),
        limits.UNPACKED_SIZE,
    ),
    "large.json": (
        "estimate --stature 168 --model FILE",
        make_oversized_writer(limits.STORED_SIZE),
        limits.STORED_SIZE,
    ),
    "deep.json": ("estimate --stature 168 --model FILE", make_text_writer("[" * 1_000_000), limits.NESTING),
    "large.toml": (f"{DRAFT_COMMAND} --style FILE", make_oversized_writer(limits.SETTINGS_SIZE), limits.SETTINGS_SIZE),
    "deep.toml": (f"{DRAFT_COMMAND} --style FILE", make_text_writer("a = " + "[" * 1_000_000), limits.NESTING),
    "dotted.toml": (f"{DRAFT_COMMAND} --style FILE", make_text_writer("a." * 1_000_000 + "a = 1"), limits.NESTING),
    "large.smis": ("draft leggings FILE", make_oversized_writer(limits.SEAMLY_SIZE), limits.SEAMLY_SIZE),
    "deep.smis": ("draft leggings FILE", make_text_writer("<a>" * 300_000), limits.NESTING),
    "entities.smis": ("draft leggings FILE", make_text_writer(build_billion_laughs), "DOCTYPE"),
    "formula.smis": ("draft leggings FILE", make_seamly_writer("1+" * 100_000 + "1"), limits.FORMULA),
    "chain.smis": (
        "draft leggings FILE",
        make_seamly_writer(*(f"@m{n}+@m{n}" for n in range(1, 999))),
        limits.FORMULA_CHAIN,
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
@pytest.mark.parametrize("name", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_within_resource_limits(name, tmp_path):
    arguments, write_file, limit = OVERSIZED_INPUTS[name]
    file = tmp_path / name
    write_file(file)
    arguments = [{"FILE": file, "CHART": CHART_PATH}.get(argument, argument) for argument in arguments.split()]
    output_flags = [] if arguments[0] == "estimate" else ["--out", tmp_path / "out.csv"]
    process = subprocess.run(
        [sys.executable, "-c", LIMITED_MAIN, *arguments, *output_flags],
        env=os.environ | {"POLARS_MAX_THREADS": "2", "OMP_NUM_THREADS": "1"},  # each thread's stack counts as data
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1, process.stderr
    # One line for the error, and at most one for its hint.
    assert re.fullmatch(f"Error: .*{name}.*{re.escape(str(limit))}.*\n(.+\n)?", process.stderr)
    assert list(tmp_path.iterdir()) == [file]
    file.unlink()


def test_distant_blank_formatted_cell_is_ignored(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "people.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["chest_cm", 96])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert sloper.read_survey(tmp_path / "people.xlsx")["chest_girth"].tolist() == [960]


def test_cell_limit_applies_to_total_of_all_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr("sloper.files.tabular.raw_table.WORKBOOK_CELLS", InputLimit(250, "cells"))
    make_workbook_writer("J10", sheets=3)(tmp_path / "people.xlsx")
    with pytest.raises(InputError) as raised:
        read_raw_tables(tmp_path / "people.xlsx")
    assert (raised.value.code, raised.value.message.fields["value"]) == ("limit_exceeded", 300)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_streamed_roster_uses_only_streamed_row_limit(suffix, men, tmp_path, monkeypatch):
    sloper.save(men, path := tmp_path / f"men.{suffix}")
    monkeypatch.setattr(chunks, "BYTES_PER_CHUNK", 20_000)
    for module in ("raw_table", "parquet_limits"):
        monkeypatch.setattr(f"sloper.files.tabular.{module}.ROWS", InputLimit(1_000, "rows"))
    assert sum(table.cells.height for table in chunks.read_chunks(path, None)) >= len(men)
    for module in ("chunks", "parquet_limits"):
        monkeypatch.setattr(f"sloper.files.tabular.{module}.STREAMED_ROWS", InputLimit(1_200, "rows"))
    with pytest.raises(InputError) as raised:
        list(chunks.read_chunks(path, None))
    assert_limit_exceeded(raised.value, 1_200)


def test_workbook_with_missing_bytes_is_rejected(tmp_path):
    make_workbook_writer()(path := tmp_path / "people.xlsx")
    path.write_bytes(path.read_bytes()[:1000] + path.read_bytes()[2000:])
    with pytest.raises(InputError) as raised:
        read_raw_tables(path)
    assert raised.value.code == "corrupt_file"


def test_attribute_text_is_not_parsed_as_cell_reference(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "people.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["chest_cm", 96])
        sheet.data_validation("A2", {"validate": "decimal", "criteria": ">", "value": 50, "error_message": "SeeNote1"})
    assert read_raw_tables(path)[0].cells.height == 2


def test_line_length_limit_is_inclusive(write_file):
    line = "x" * limits.LINE.maximum
    assert read_raw_tables(write_file(f"a\n{line}\n{line}"))[0].cells.height == 3
    with pytest.raises(InputError) as raised:
        read_raw_tables(write_file(f"a\n{line}x\nb"))
    assert_limit_exceeded(raised.value, limits.LINE.maximum)


@pytest.mark.parametrize(
    ("name", "text"), [("a.toml", "a = {}"), ("a.json", '{{"format": "sloper-model", "version": 1, "a": {}}}')]
)
def test_nesting_limit_is_inclusive(write_file, name, text):
    read = sloper.read_fit if name.endswith("toml") else sloper.read_model

    def read_nested_lists(depth):
        with pytest.raises(InputError) as raised:
            read(write_file(text.format("[" * depth + "]" * depth), name))
        return raised.value

    assert read_nested_lists(limits.NESTING.maximum - 1).code == "unknown_option"
    assert_limit_exceeded(read_nested_lists(limits.NESTING.maximum), limits.NESTING.maximum)


def test_quoted_trailing_newline_survives_chunking(write_file, monkeypatch):
    monkeypatch.setattr(chunks, "BYTES_PER_CHUNK", 100)
    path = write_file("id,note\n" + "".join(f'{index},"tall\n"\n' for index in range(100)))
    notes = pl.concat(table.cells for table in chunks.read_chunks(path, None))["1"]
    assert notes.to_list() == ["note", *["tall\n"] * 100]


def test_docs_list_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    documented_limits = dict(re.findall(r"(?m)^\| `(\w+)` \| ([^|]+) \|", page))
    assert documented_limits == {
        name: str(limit) for name, limit in vars(limits).items() if isinstance(limit, InputLimit)
    }
