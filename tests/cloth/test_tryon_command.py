"""The `tryon` command, and the files of a try-on."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

import sloper
from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.tasks.tryon.scenes import CLOTH_COLOUR
from sloper.tasks.tryon.summary import build_drape_summary

PERSON = ("--sex", "female", "--stature", 168, "--hip-girth", 99)
FAST_FLAGS = ("--mesh", 30, "--formats", "json")


@pytest.fixture
def pattern_path(leggings, tmp_path):
    sloper.save(leggings, tmp_path / "pattern.json")
    return tmp_path / "pattern.json"


def read_result(directory):
    return json.loads((directory / "tryon.json").read_text())


def test_command_drafts_simulates_and_writes_default_formats(run_command, tmp_path):
    status, stdout, _ = run_command("tryon", "leggings", *PERSON, "--ease=-0.08", "--unit", "cm", "--out", tmp_path)
    result = read_result(tmp_path)
    assert (status, result["format"], result["version"], result["converged"]) == (0, "sloper-tryon", 1, True)
    assert result["verdict"] in stdout
    assert result["zones"]["calf"]["strain"] == pytest.approx(1 / 0.92 - 1, abs=0.015)
    assert sloper.read_pattern(tmp_path / "tryon-pattern.json").ease["round"] == -0.08

    garment = trimesh.load(tmp_path / "tryon.glb").geometry["garment"]
    assert garment.euler_number == -1  # a waist and two hems
    assert garment.bounds[0, 0] == pytest.approx(-garment.bounds[1, 0])
    for side in ("front", "side", "back"):
        pixels = np.asarray(Image.open(tmp_path / f"{side}.png"), int)
        rows = np.flatnonzero(
            (pixels[..., 2] - pixels[..., 0] > (CLOTH_COLOUR[2] - CLOTH_COLOUR[0]) / 2).any(axis=1)
        ) / len(pixels)
        assert (rows.min(), rows.max()) == pytest.approx((0.36, 0.92), abs=0.03)  # from the waist to the ankles


def test_stored_pattern_uses_original_or_overridden_body(run_command, pattern_path, tmp_path):
    assert run_command("tryon", "--pattern", pattern_path, *FAST_FLAGS, "--out", tmp_path / "own")[0] == 0
    larger = ("--sex", "f", "--stature", 168, "--hip", 115, "--fabric", "firm")
    assert run_command("tryon", "--pattern", pattern_path, *larger, *FAST_FLAGS, "--out", tmp_path / "other")[0] == 0
    original = read_result(tmp_path / "own")
    other_result = read_result(tmp_path / "other")
    assert (original["fits"], other_result["fits"], other_result["fabric"]["round"]["stiffness"]) == (True, False, 350)
    assert other_result["zones"]["hip"]["strain"] == pytest.approx(
        (1 + original["zones"]["hip"]["strain"]) * 115 / 99 - 1, abs=0.03
    )


def test_roster_results_are_reused_until_the_pattern_changes(run_command, pattern_path, write_file, woman, tmp_path):
    roster = write_file("id,sex,stature_cm,hip_girth_cm\na,f,168,99\nb,f,168,118\n")
    arguments = ("tryon", "--pattern", pattern_path, roster, *FAST_FLAGS, "--out", tmp_path / "out")
    assert run_command(*arguments)[0] == 0
    index = list(csv.DictReader((tmp_path / "out" / "tryons.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["id"], row["fits"]) for row in index] == [("a", "true"), ("b", "false")]
    modified_time = (tmp_path / "out" / "a" / "tryon.json").stat().st_mtime_ns
    assert run_command(*arguments)[0] == 0
    assert (tmp_path / "out" / "a" / "tryon.json").stat().st_mtime_ns == modified_time
    sloper.save(sloper.draft("leggings", woman, length="short"), pattern_path)
    assert run_command(*arguments)[0] == 0
    assert "calf" not in read_result(tmp_path / "out" / "a")["zones"]


def test_invalid_roster_row_does_not_stop_other_workers(run_command, write_file, tmp_path):
    roster = write_file("id,sex,stature_cm,hip_girth_cm\na,f,160,95\nb,m,9,100\nc,m,185,104\n")
    status, _, error = run_command("tryon", "leggings", roster, *FAST_FLAGS, "--workers", 2, "--out", tmp_path / "out")
    assert status == 1
    assert "row 3" in error
    assert [read_result(tmp_path / "out" / name)["name"] for name in "ac"] == ["a", "c"]


def test_non_convergence_is_reported_and_fails(run_command, tmp_path):
    status, stdout, error = run_command(
        "tryon", "leggings", *PERSON, "--iterations", 2, "--formats", "json,html", "--out", tmp_path
    )
    assert (status, stdout) == (1, "")
    assert "did not converge" in error
    assert "did not converge" in (tmp_path / "tryon.html").read_text()
    assert [read_result(tmp_path)[key] for key in ("converged", "verdict", "zones")] == [False, None, {}]


def test_finding_is_a_warning_with_a_code_and_a_zone(leggings):
    drape = sloper.try_on(leggings, sloper.estimate_body(sex="female", stature=168, hip_girth=118), mesh=30)
    warnings = build_drape_summary(drape).warnings
    assert ("fit_tight", {"zone": "hip"}) in [(warning.code, warning.fields) for warning in warnings]


def test_pattern_with_mismatched_seams_is_rejected(get_command_error, pattern_path, tmp_path):
    fields = json.loads(pattern_path.read_text())
    fields["seams"][0]["b"], fields["seams"][1]["b"] = fields["seams"][1]["b"], fields["seams"][0]["b"]
    pattern_path.write_text(json.dumps(fields))
    error = get_command_error("tryon", "--pattern", pattern_path, "--out", tmp_path / "out")
    assert (error.code, error.file) == ("invalid_value", "pattern.json")
    assert "seam" in error.message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "option"),
    [
        (("leggings",), "no_measurements", None),
        (("leggings", *PERSON, "--mesh", 2), "out_of_range", "mesh"),
        (("leggings", *PERSON, "--workers", 2), "inapplicable_option", "workers"),
        (("leggings", *PERSON, "--formats", "pdf"), "invalid_choice", "formats"),
        *(((name, *PERSON), "unsupported_garment", None) for name in BLOCKS if not GARMENTS[name].supports_try_on),
    ],
)
def test_invalid_request_writes_no_files(get_command_error, tmp_path, arguments, code, option):
    error = get_command_error("tryon", *arguments, "--out", tmp_path / "out")
    assert (error.code, error.option) == (code, option)
    assert not (tmp_path / "out").exists()


def test_pattern_is_required_without_a_garment(run_command, tmp_path):
    status, _, error = run_command("tryon", *PERSON, "--out", tmp_path / "out")
    assert (status, (tmp_path / "out").exists()) == (1, False)
    assert "--pattern" in error


def test_help_lists_style_and_solver_flags(run_command):
    status, stdout, _ = run_command("tryon", "leggings", "--help")
    assert status == 0
    assert all(flag in stdout for flag in ("--gusset", "--mesh", "--hip-girth", "--scheduler"))


def test_save_selects_format_and_map(default_drape, tmp_path):
    sloper.save(default_drape.avatar, tmp_path / "body.obj")
    sloper.save(default_drape, tmp_path / "strain.glb", map="strain")
    assert trimesh.load(tmp_path / "body.obj").bounds[1, 1] == pytest.approx(1.68, abs=0.003)
    assert trimesh.load(tmp_path / "strain.glb").geometry.keys() == {"body", "garment"}
    with pytest.raises(sloper.SloperError) as raised:
        sloper.save(default_drape, tmp_path / "tryon.pdf")
    assert raised.value.code == "unsupported_format"
    with pytest.raises(sloper.SloperError) as raised:
        sloper.save(default_drape, tmp_path / "tryon.png", map="heat")
    assert (raised.value.code, raised.value.option) == ("invalid_choice", "map")


def test_report_shows_maps_and_escapes_the_name(default_drape, open_page, tmp_path):
    name = "</title><img src=x onerror=alert(1)>"
    sloper.save(
        replace(default_drape, fitting=default_drape.fitting.model_copy(update={"name": name})), tmp_path / "tryon.html"
    )
    page = open_page(tmp_path / "tryon.html", width=380)
    page.wait_for_selector("#view canvas")
    assert name in page.inner_text("h1")
    assert page.locator(".flat-maps svg").count() == 3
    page.click("button[value=pressure]")
    assert page.is_visible("[data-map=pressure]")
    assert page.evaluate("view.data[1].intensity.length === view.data[1].x.length")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
