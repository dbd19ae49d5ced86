"""Writing output files, and the page layout of workbooks."""

import io
import sys
from pathlib import Path

import openpyxl
import pytest

from sloper.files.output import write_files
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.files.workbook import render_workbook


def test_targets_may_be_on_different_devices(tmp_path, monkeypatch):
    replace = Path.replace

    def replace_within_device(source, target):
        if source.relative_to(tmp_path).parts[0] != target.relative_to(tmp_path).parts[0]:
            raise OSError(18, "Invalid cross-device link")
        return replace(source, target)

    contents = {tmp_path / device / "file": device.encode() for device in "cd"}
    for target in contents:
        target.parent.mkdir()
    monkeypatch.setattr(Path, "replace", replace_within_device)
    write_files(contents)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == contents


@pytest.mark.parametrize(("platform", "is_private"), [("linux", True), ("win32", False)])
def test_staging_directory_is_private_except_on_windows(tmp_path, monkeypatch, platform, is_private):
    modes = {}
    mkdir = Path.mkdir

    def record_mkdir(directory, mode=0o777, **options):
        modes[directory] = mode
        mkdir(directory, mode, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "mkdir", record_mkdir)
        patch.setattr(sys, "platform", platform)
        write_files({tmp_path / "a": lambda file: file.write(b"%o" % modes[Path(file.name).parent])})
    assert ((tmp_path / "a").read_text() == "700") == is_private


def render_sheet(columns, row):
    content = render_workbook("Title", [ReportTable("Sheet", "", columns, [row])])
    return openpyxl.load_workbook(io.BytesIO(content)).active


@pytest.mark.parametrize(
    ("column_count", "orientation", "page_count"), [(5, "portrait", 1), (15, "landscape", 1), (40, "landscape", 3)]
)
def test_page_setup_depends_on_column_count(column_count, orientation, page_count):
    sheet = render_sheet([ReportColumn("Girth")] * column_count, [1] * column_count)
    assert (sheet.page_setup.orientation, sheet.page_setup.fitToWidth or 1) == (orientation, page_count)
    assert sheet.print_title_cols == "$A:$A"


def test_prose_cells_are_left_aligned_and_wrapped():
    cell = render_sheet([ReportColumn("Size", "text"), ReportColumn("In place of", "prose")], ["M", "word " * 30])["B5"]
    assert (cell.alignment.horizontal, cell.alignment.wrap_text) == ("left", True)
