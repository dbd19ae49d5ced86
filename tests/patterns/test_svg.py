"""The SVG, parsed and measured."""

import re
from xml.etree import ElementTree

import pytest
import shapely

import sloper
from sloper.drafting.cutouts import build_cut_pieces
from sloper.files.patterns.svg import render_pattern_svg

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def pattern():
    return sloper.draft("leggings", sloper.estimate_body(sex="f", stature=168, hip=99), name="王芳", gusset=True)


def test_each_piece_is_full_scale_group(pattern, tmp_path):
    sloper.save(pattern, tmp_path / "pattern.svg")
    root = ElementTree.parse(tmp_path / "pattern.svg").getroot()
    _, _, width, height = root.get("viewBox").split()
    assert (root.get("width"), root.get("height")) == (f"{width}mm", f"{height}mm")
    for group, cut_piece in zip(root.iter(f"{SVG}g"), build_cut_pieces(pattern), strict=True):
        paths = {path.get("class"): path.get("d") for path in group.iter(f"{SVG}path")}
        cut = shapely.Polygon([tuple(map(float, pair)) for pair in re.findall(r"([\d.]+),([\d.]+)", paths["cut"])])
        assert group.findtext(f"{SVG}title") == cut_piece.name
        assert cut.length == pytest.approx(cut_piece.cut_line.length, abs=0.2)
        assert not cut.exterior.is_ccw  # y runs down, so it is seen anticlockwise and is not mirrored
        assert shapely.box(0, 0, float(width), float(height)).contains(cut)
        assert paths.get("notch", "").count("M") == len(cut_piece.notches)
        assert "王芳" in [text.text for text in group.iter(f"{SVG}text")]


def test_preview_omits_only_labels(pattern):
    lines = [line for line in render_pattern_svg(pattern).splitlines() if b"<text" not in line]
    assert render_pattern_svg(pattern, with_labels=False).splitlines() == lines


def test_markup_and_control_characters_are_escaped(pattern):
    name = '</text><script>"&\x00\x1b\u202e\ud800\uffff x'
    modified_pattern = pattern.model_copy(update={"name": name, "pieces": {'"><g>\x01': pattern.pieces["front"]}})
    root = ElementTree.fromstring(render_pattern_svg(modified_pattern))
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == {"svg", "title", "g", "path", "text"}
    assert root.findtext(f".//{SVG}text[@class='name']") == '</text><script>"& x'
    assert root.findtext(f"{SVG}g/{SVG}title") == '"><g>'
