"""Markers: size ratios, piece placement and output files."""

import csv
import io
import re
import sys
from collections import Counter
from dataclasses import replace

import ezdxf
import numpy as np
import pypdfium2
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.core.geometry import ORIGIN
from sloper.drafting.cutouts import build_cut_pieces
from sloper.grading import packing
from sloper.grading.lays import plan_ratios
from sloper.tasks.marker.drawings import MarkerRenderer

ORDER_CSV = "size,quantity\nS,600\nM,1203\nL,600\nXL,0\n(special order),40\n"


@pytest.fixture(scope="module", autouse=True)
def _require_solver():
    pytest.importorskip("spyrrow")


@pytest.fixture(scope="module")
def shirt_marker(range_chart):
    return sloper.plan_marker(
        "shirt", range_chart, {"S": 40, "L": 40}, sex="female", seconds=1, other_widths="interfacing=90"
    )


def assert_valid_layout(outlines, length, width, gap):
    """Assert that the polygons `outlines` are `gap` apart and on the cloth, whose length is along x."""
    assert shapely.box(-0.03, -0.03, length + 0.03, width + 0.03).contains(shapely.union_all(outlines))
    first_indices, second_indices = np.triu_indices(len(outlines), 1)
    assert shapely.distance(np.array(outlines)[first_indices], np.array(outlines)[second_indices]).min() > gap - 0.5


def get_outlines(lay):
    return [shapely.Polygon(placement.cut_line.xy[:, ::-1]) for placement in lay.placements]


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=12), st.integers(1, 8), st.sampled_from([0, 0.02, 0.1]))
def test_ratios_cover_the_order_within_the_overcut(quantities, garments, overcut):
    quantities = np.array(quantities)
    plan = plan_ratios(quantities, garments, 100, overcut)
    cut = sum(ratio.garment_counts * ratio.plies for ratio in plan)
    assert (quantities <= cut).all()
    assert (cut <= quantities * (1 + overcut) + 1e-6).all()
    assert all(1 <= ratio.garment_counts.sum() <= garments for ratio in plan)


def test_order_in_a_simple_ratio_needs_one_marker():
    (ratio,) = plan_ratios(np.array([1000, 2000, 2000, 1000]), 6, 100, 0)
    assert (ratio.garment_counts.tolist(), ratio.plies) == ([1, 2, 2, 1], 1000)


def test_each_bundle_has_the_graded_pieces_in_mirrored_pairs(shirt_marker, range_chart):
    nest = sloper.grade_chart("shirt", range_chart, sex="female")
    assert {name: lays[0].width for name, lays in shirt_marker.lays_by_material.items()} == {
        "main": 1500,
        "interfacing": 900,
    }
    assert shirt_marker.cut == {"S": 40, "L": 40}
    for lay in shirt_marker.lays:
        assert_valid_layout(get_outlines(lay), lay.length, lay.width, 2)
        for bundle in set(lay.bundles):
            pairs = zip(lay.placements, lay.bundles, strict=True)
            placements = [placement for placement, owner in pairs if owner == bundle]
            pieces = build_cut_pieces(nest.patterns[bundle.size])
            drafted_pieces = {
                cut_piece.name: cut_piece for cut_piece in pieces if cut_piece.piece.material == lay.material
            }
            expected_counts = {name: cut_piece.piece.quantity for name, cut_piece in drafted_pieces.items()}
            assert Counter(placement.cut_piece.name for placement in placements) == expected_counts
            for name, cut_piece in drafted_pieces.items():
                copies = [placement for placement in placements if placement.cut_piece.name == name]
                assert all(placement.cut_piece.cut_line == cut_piece.cut_line for placement in copies)
                assert all(abs(copy.transform_curve(cut_piece.grain).start_direction.x) < 1e-9 for copy in copies)
                if not cut_piece.piece.fold:
                    is_anticlockwise = [shapely.LinearRing(placement.cut_line.xy).is_ccw for placement in copies]
                    assert sum(is_anticlockwise) == len(is_anticlockwise) / 2


@pytest.mark.parametrize("nap", [True, False])
def test_pieces_rotate_only_without_nap_and_nesting_is_more_efficient_than_rows(range_chart, nap):
    marker = sloper.plan_marker("leggings", range_chart, {"S": 1, "M": 1, "L": 1}, nap=nap, seconds=0.5, gap="5 mm")
    (lay,) = marker.lays
    grains = [placement.transform_curve(placement.cut_piece.grain) for placement in lay.placements]
    assert any(grain.start_direction.y < 0 for grain in grains) != nap
    assert_valid_layout(get_outlines(lay), lay.length, lay.width, 5)
    assert marker.efficiency["main"] == pytest.approx(sum(shapely.area(get_outlines(lay))) / lay.length / 1500)
    assert marker.row_efficiency["main"] < marker.efficiency["main"]
    assert marker.cloth["main"] == pytest.approx(lay.length + 40)


def test_overlapping_solver_layout_is_discarded(range_chart, monkeypatch):
    def place_at_origin(pieces, *_):
        return [replace(piece, position=ORIGIN) for piece in pieces]

    monkeypatch.setattr(packing, "_run_solver", place_at_origin)
    (lay,) = sloper.plan_marker("leggings", range_chart, {"M": 1}).lays
    assert_valid_layout(get_outlines(lay), lay.length, lay.width, 2)


def test_dxf_and_hpgl_have_the_same_outlines(shirt_marker):
    renderer = MarkerRenderer(shirt_marker)
    lay = shirt_marker.lays[0]
    document = ezdxf.read(io.StringIO(renderer.render_dxf(lay).decode()))
    outlines = []
    for insert in document.modelspace().query("INSERT"):
        polylines = document.blocks[insert.dxf.name].query('POLYLINE[layer=="1"]')
        outlines.append(shapely.Polygon([point.vec2 for polyline in polylines for point in polyline.points()]))
    assert_valid_layout(outlines, lay.length, lay.width, 2)
    plot = renderer.render_hpgl(lay).decode()
    cuts = [commands.rsplit("PU", 1)[1] for commands in re.findall(r"SP1;(.*?)PU;", plot, re.DOTALL)]
    assert len(cuts) == len(outlines) == len(lay.placements)
    for cut, outline in zip(cuts, outlines, strict=True):
        plotted_outline = shapely.Polygon(np.array(re.findall(r"(-?\d+),(-?\d+)", cut), float) / 40)
        assert plotted_outline.hausdorff_distance(outline) < 0.2
    assert plot.count("LB#") == len(lay.placements)


def test_command_reports_cut_quantities_and_writes_each_marker(run_command, range_chart_file, write_file, tmp_path):
    output_directory = tmp_path / "out"
    order = write_file(ORDER_CSV, "order.csv")
    flags = ("--seconds", 0.5, "--overcut", 0, "--out", output_directory)
    status, stdout, _ = run_command("marker", "leggings", range_chart_file, order, *flags)
    assert status == 0
    assert re.search(r"Total +2,403 +2,403 +0", stdout)
    expected = "size,ordered,cut,over\nS,600,600,0\nM,1203,1203,0\nL,600,600,0\n"
    assert (output_directory / "cut.csv").read_text() == expected
    with (output_directory / "markers.csv").open(encoding="utf-8-sig") as file:
        lays = list(csv.DictReader(file))
    cut = Counter()
    for lay in lays:
        cut += {size: int(ratio) * int(lay["plies"]) for ratio, size in re.findall(r"(\d+) × (\w+)", lay["holds"])}
        assert int(lay["plies"]) <= 100 * int(lay["lays"])
        assert {path.suffix for path in output_directory.glob(f"markers/{lay['marker']}.*")} == {".dxf", ".plt", ".pdf"}
        document = pypdfium2.PdfDocument(output_directory / "markers" / f"{lay['marker']}.pdf")
        heights = [document.get_page_size(index)[1] * 25.4 / 72 for index in range(len(document))]
        document.close()
        assert max(heights) <= 5080
        assert sum(heights) - 82 * len(heights) == pytest.approx(1000 * float(lay["length_m"]), abs=1)
    assert cut == {"S": 600, "M": 1203, "L": 600}


@pytest.mark.parametrize(
    ("order", "flags", "code", "fields"),
    [
        (ORDER_CSV, ("--width", "50"), "piece_too_wide", {"option": "width", "piece": "waistband", "size": "L"}),
        (ORDER_CSV, ("--width", "1.5"), "out_of_range", {"option": "width", "value": "1.5"}),
        (ORDER_CSV, ("--other-widths", "lining=90"), "unknown_material", {"option": "other_widths", "value": "lining"}),
        ("size,quantity\nM,0\n", (), "empty_order", {}),
    ],
)
def test_invalid_input_writes_no_files(
    get_command_error, range_chart_file, write_file, tmp_path, order, flags, code, fields
):
    output_directory = tmp_path / "out"
    order_file = write_file(order, "order.csv")
    error = get_command_error("marker", "leggings", range_chart_file, order_file, *flags, "--out", output_directory)
    assert error.code == code
    assert fields.items() <= error.message.fields.items()
    assert not output_directory.exists()


def test_order_with_an_unknown_size_writes_no_files(get_command_error, range_chart_file, write_file, tmp_path):
    order_file = write_file("size,quantity\nXXL,5\n", "order.csv")
    assert (
        '"XXL"'
        in get_command_error("marker", "leggings", range_chart_file, order_file, "--out", tmp_path / "out").message
    )
    assert not (tmp_path / "out").exists()


def test_missing_solver_gives_one_error_and_its_hint(run_command, range_chart_file, write_file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spyrrow", None)
    status, stdout, error = run_command(
        "marker", "leggings", range_chart_file, write_file(ORDER_CSV), "--out", tmp_path / "out"
    )
    assert (status, stdout, error.count("\n")) == (1, "", 2)
    assert "sloper[marker]" in error
