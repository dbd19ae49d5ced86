"""The garment registry, and the guide's skirt exactly as it is printed."""

import json
import os
import re
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
from serving import start_server

import sloper
from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.core.errors import DraftError
from sloper.tasks.draft.outputs import FORMATS, render_pattern

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "new-garment.md"
SKIRT_SOURCE, USAGE_SOURCE, BELT_SOURCE = re.findall(r"^```python\n(.*?)^```", GUIDE.read_text("utf-8"), re.S | re.M)


@pytest.fixture(autouse=True)
def register_skirt(tmp_path, monkeypatch):
    """Register the skirt for one test only."""
    monkeypatch.chdir(tmp_path)
    Path("skirt.py").write_text(SKIRT_SOURCE, encoding="utf-8")
    with patch.dict(GARMENTS):
        runpy.run_path("skirt.py")
        yield


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Return a function that makes an entry point visible to child processes, as an installed package does."""

    def install_entry_point(entry_point):
        metadata = tmp_path / "skirt-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: skirt\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[sloper.garments]\n{entry_point}\n")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return install_entry_point


def run_sloper(line):
    return subprocess.run([sys.executable, "-m", "sloper", *line.split()], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("sex", "stature", "waist_cm", "hip_cm", "shape"),
    [("female", 150, 58, 84, "a-line"), ("female", 178, 80, 125, "straight"), ("male", 180, 112, 108, "a-line")],
)
def test_skirt_drafts_in_every_format(sex, stature, waist_cm, hip_cm, shape):
    body = sloper.estimate_body(sex=sex, stature=stature, waist_girth=waist_cm, hip_girth=hip_cm)
    pattern = sloper.draft("skirt", body, shape=shape)
    assert 2 * pattern.get_side_length(pattern.seams[-1].b) == pytest.approx(10 * waist_cm + 15, abs=8)
    assert 4 * pattern.pieces["back"].levels["hip"].length == pytest.approx(10 * hip_cm + 50)
    files = {name: render_pattern(pattern, name) for name in FORMATS}
    assert min(map(len, files.values())) > 200
    assert files["dxf"].count(b"Piece Name:") == len(pattern.pieces) == 4


def test_guide_example_exports_and_grades_skirt():
    namespace = {}
    exec(USAGE_SOURCE, namespace)
    assert Path("skirt.pdf").read_bytes().startswith(b"%PDF")
    assert Path("skirt-nest/nest.dxf").read_bytes().count(b"Piece Name:") == 4 * len(namespace["chart"].sizes)
    assert Path("skirt-nest/nest.rul").stat().st_size


def test_skirt_rejects_impossible_proportions():
    with pytest.raises(DraftError) as raised:
        sloper.draft("skirt", sloper.estimate_body(sex="female", waist_girth=55, hip_girth=130))
    assert (raised.value.code, raised.value.measurement) == ("impossible_proportion", "waist_girth")


def test_registered_block_provides_chart_tolerances(men):
    chart = sloper.design_chart(men, garment="skirt", sizes=6)
    assert (chart.garment, chart.measures) == ("skirt", ("waist_girth", "hip_girth"))
    assert chart.fit.tolerances["hip_girth"].tight == pytest.approx(0.05 * men["hip_girth"].mean(), abs=6)


def test_registered_block_selects_next_measurements():
    known_values = {"sex": "female", "stature": 168, "weight": 64}
    assert sloper.estimate_body(**known_values, garment="skirt").measure_next[0].measure in ("waist_girth", "hip_girth")
    assert sloper.estimate_body(**known_values, garment="shirt").measure_next[0].measure not in (
        "waist_girth",
        "hip_girth",
    )


def test_registering_a_block_again_derives_new_tolerances():
    BLOCKS["skirt"] = replace(BLOCKS["skirt"], leeway={"hip_girth": 0.05})
    assert list(GARMENTS["skirt"].fit.tolerances) == ["hip_girth"]


def test_replacing_a_built_in_block_keeps_its_tolerances():
    fit = GARMENTS["shirt"].fit
    BLOCKS["shirt"] = BLOCKS["skirt"]
    assert (GARMENTS["shirt"].fit, BLOCKS["shirt"]) == (fit, BLOCKS["skirt"])


def test_garment_without_block_is_sized_but_not_drafted(men):
    exec(BELT_SOURCE, {})
    assert sloper.design_chart(men, garment="belt", sizes=3).measures == ("waist_girth",)
    with pytest.raises(sloper.SloperError) as raised:
        sloper.draft("belt", sloper.estimate_body(stature=170))
    assert raised.value.option == "garment"


@pytest.mark.parametrize("target", ["skirt", "skirt_block:BLOCK"])
def test_command_line_loads_garment_from_entry_point(target, install_plugin, survey_files):
    Path("skirt_block.py").write_text(SKIRT_SOURCE.replace('BLOCKS["skirt"]', "BLOCK"), encoding="utf-8")
    install_plugin(f"skirt = {target}")
    assert run_sloper("draft skirt --stature 168 --shape straight --formats json --out draft").stderr == ""
    assert json.loads(Path("draft/pattern.json").read_bytes())["options"]["shape"] == "straight"
    assert run_sloper(f"sizes {survey_files[1]} --garment skirt --sizes 3 --out chart").stderr == ""
    assert sloper.read_chart("chart/chart.json").garment == "skirt"


def test_server_workers_load_garment_from_entry_point(install_plugin, tmp_path):
    install_plugin("skirt = skirt")
    with start_server(tmp_path, "--workers", 1) as server:
        response = server.post("draft/skirt", {"measurements": {"stature": 168}}, format="json")
        assert response.json()["garment"] == "skirt"
        assert "skirt" in server.client.get("/made-to-measure").text


def test_broken_entry_point_is_reported_and_other_garments_load(install_plugin):
    install_plugin("cape = no_such_module\nskirt = skirt")
    process = run_sloper("draft skirt --stature 168 --formats json --out draft")
    assert process.returncode == 0
    assert "no_such_module" in process.stderr
    assert "Traceback" not in process.stderr
