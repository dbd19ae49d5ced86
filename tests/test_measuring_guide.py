"""The measuring guide covers every measurement, and its generated drawings are up to date."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sloper.core.measurements import MEASUREMENTS

ROOT = Path(__file__).resolve().parents[1]
PAGE = (ROOT / "docs/measuring.md").read_text(encoding="utf-8")
DRAWING_DIRECTORY = ROOT / "src/sloper/web/static/measuring"
DRAWING_PATHS = sorted(DRAWING_DIRECTORY.glob("*.svg"))
SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"


def test_every_measurement_has_one_row_with_method_and_common_mistake():
    rows = re.findall(r"^\| `(\w+)` \| [^|]+ \| [^|]+ \|$", PAGE, re.MULTILINE)
    assert sorted(rows) == sorted(MEASUREMENTS)


def test_every_length_is_one_labelled_group():
    groups = [
        group for path in DRAWING_PATHS for group in ElementTree.parse(path).iterfind(f".//{SVG_NAMESPACE}g[@id]")
    ]
    lengths = [name for name, measurement in MEASUREMENTS.items() if measurement.kind == "length"]
    assert sorted(group.get("id") for group in groups) == sorted(lengths)
    assert [group.findtext(f"{SVG_NAMESPACE}text") for group in groups] == [group.get("id") for group in groups]


def test_element_ids_are_unique_across_drawings():
    ids = [element.get("id") for path in DRAWING_PATHS for element in ElementTree.parse(path).iterfind(".//*[@id]")]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("path", DRAWING_PATHS, ids=lambda path: path.name)
def test_drawing_is_linked_and_has_title_and_description(path):
    drawing = ElementTree.parse(path)
    assert f"/{path.name})" in PAGE
    assert drawing.findtext(f"{SVG_NAMESPACE}title")
    assert drawing.findtext(f"{SVG_NAMESPACE}desc")


def test_committed_drawings_match_generator_output(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/draw_measuring.py", "--out", tmp_path], check=True)
    generated_files = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
    committed_files = {path.name: path.read_text(encoding="utf-8") for path in DRAWING_DIRECTORY.iterdir()}
    assert generated_files == committed_files, "Run python scripts/draw_measuring.py"
