"""Layouts, fabric requirements, piece labels and the pattern summary."""

from itertools import combinations

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.geometry import Curve, Point
from sloper.core.pattern import Mark, Notion, Pattern, Piece
from sloper.drafting.cutouts import build_cut_piece, build_cut_pieces
from sloper.drafting.layout import PIECE_GAP, compute_fabric_layout, compute_fabric_requirements, compute_layout
from sloper.files.patterns.drawing import build_drawing
from sloper.reports import pattern_summary as findings


def make_curve(*corners):
    return Curve.from_points(*(Point(*corner) for corner in corners))


def make_panel(width, height, top_width=None, **fields):
    corners = [(0, 0), (width, 0), (top_width or width, height), (0, height), (0, 0)]
    edges = {
        name: make_curve(*corners[index : index + 2]) for index, name in enumerate(("foot", "side", "top", "centre"))
    }
    x = min(width, top_width or width) / 2
    allowances = {name: 10 for name in edges if name != fields.get("fold")}
    return Piece(edges=edges, grain=make_curve((x, 0.2 * height), (x, 0.8 * height)), allowances=allowances, **fields)


@pytest.fixture(scope="module")
def body():
    return sloper.estimate_body(sex="f", stature=168, hip=99)


@pytest.fixture(scope="module")
def patterns(body):
    buttons = [Mark(kind="button", line=make_curve((20, y), (21, y))) for y in range(60, 700, 90)]
    hole = Mark(kind="buttonhole", line=make_curve((8, 30), (22, 30)))
    pieces = {
        "front": make_panel(300, 750, 240, marks=buttons, lines={"placket fold": make_curve((35, 0), (35, 750))}),
        "back": make_panel(280, 700, fold="centre"),
        "sleeve": make_panel(260, 600, 420),
        "cuff": make_panel(250, 60, plies=2, marks=[hole]),
        "sleeve_placket": make_panel(25, 150),
        "stand": make_panel(210, 28, fold="centre", material="interfacing"),
    }
    small = sloper.estimate_body(sex="f", stature=148, weight=42)
    return {
        "shirt": Pattern(garment="shirt", name="Size 40 R", pieces=pieces, seams=(), body=body),
        "default": sloper.draft("leggings", body, name="Ana", alter="calf=1", unit="in"),
        "gusseted": sloper.draft("leggings", small, name="Wilhelmina Featherstonehaugh", gusset=True, one_piece=True),
    }


def assert_valid_layout(layout):
    outlines = [shapely.Polygon(placement.cut_line.xy) for placement in layout.placements]
    assert all(a.distance(b) > PIECE_GAP / 2 for a, b in combinations(outlines, 2))
    assert all(shapely.box(0, 0, layout.size.x, layout.size.y).contains(outlines))
    for placement in layout.placements:
        grain = placement.transform_curve(placement.cut_piece.grain)
        assert grain.start.x == pytest.approx(grain.end.x)


@pytest.mark.parametrize("kind", ["shirt", "default", "gusseted"])
@pytest.mark.parametrize("width", [200, 821, 1500])
def test_layout_keeps_gap_order_and_grain(patterns, kind, width):
    cut_pieces = build_cut_pieces(patterns[kind])
    layout = compute_layout(cut_pieces, width)
    assert_valid_layout(layout)
    assert [placement.cut_piece.name for placement in layout.placements] == list(patterns[kind].pieces)
    assert layout.size.x <= max(width, *(cut_piece.size.x + 2 * PIECE_GAP for cut_piece in cut_pieces))


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(*[st.floats(20, 600)] * 3), min_size=1, max_size=5), st.floats(300, 1500))
def test_random_panels_do_not_overlap(shapes, width):
    assert_valid_layout(
        compute_fabric_layout([build_cut_piece("panel", make_panel(*shape)) for shape in shapes], width)
    )


def test_piece_is_rotated_only_to_save_length():
    wedges = [build_cut_piece(name, make_panel(300, 600, 30)) for name in "ab"]
    assert not any(placement.is_rotated for placement in compute_layout(wedges, 1000).placements)
    assert compute_layout(wedges, 450).size.y < 0.7 * compute_layout(wedges, 450, allow_rotation=False).size.y


def test_piece_does_not_cross_page_break():
    layout = compute_layout([build_cut_piece(name, make_panel(300, 600)) for name in "abc"], 400, page_length=1000)
    assert sorted(
        (placement.position.y // 1000, placement.cut_line.xy[:, 1].max() // 1000) for placement in layout.placements
    ) == [
        (0, 0),
        (1, 1),
        (2, 2),
    ]


def test_fabric_layout_has_every_copy_with_pairs_mirrored(patterns):
    cut_pieces = [cut_piece for cut_piece in build_cut_pieces(patterns["shirt"]) if cut_piece.piece.material == "main"]
    layout = compute_fabric_layout(cut_pieces, 1500)
    assert_valid_layout(layout)
    assert [placement.is_mirrored for placement in layout.placements if placement.cut_piece.name == "cuff"] == [
        False,
        True,
    ] * 2
    main, interfacing = compute_fabric_requirements(patterns["shirt"])
    area = sum(shapely.Polygon(cut_piece.cut_line.xy).area * cut_piece.piece.quantity for cut_piece in cut_pieces)
    assert main.length == layout.size.y
    assert 0.6 < area / (main.length * main.width) < 1
    assert (interfacing.material, interfacing.length) == ("interfacing", pytest.approx(48 + PIECE_GAP))


def test_oversize_piece_is_reported(patterns):
    pattern = patterns["default"]
    narrow = pattern.model_copy(update={"fabric": pattern.fabric.model_copy(update={"width": 500})})
    assert compute_fabric_requirements(narrow)[0].oversize_pieces == ("waistband",)
    assert "cannot hold the waistband" in next(findings.format_materials(narrow))


@pytest.mark.parametrize("kind", ["shirt", "default", "gusseted"])
def test_labels_are_inside_pieces_and_clear_of_marks(patterns, kind):
    pattern = patterns[kind]
    for piece in build_drawing(pattern, compute_fabric_layout(build_cut_pieces(pattern), 1100)).pieces:
        boxes = [text.bounding_box for text in piece.texts]
        lines = shapely.MultiLineString(
            [stroke.curve.xy for stroke in piece.strokes if stroke.kind in ("grain", "mark")]
        )
        assert all(shapely.Polygon(piece.cut_line.xy).contains(boxes)), piece.name
        assert not any(lines.intersects(boxes)), piece.name
        assert all(a.intersection(b).area < 0.01 for a, b in combinations(boxes, 2)), piece.name
        assert min(text.font_size for text in piece.texts) >= 2.2, piece.name
        label_text = " ".join(text.text for text in piece.texts)
        assert all(
            fragment in label_text for fragment in (piece.name.replace("_", " "), pattern.name, "Cut ", "included")
        )


def test_summary_uses_pattern_unit_and_marks_estimates(patterns):
    pattern = patterns["default"]
    rows = {row[0]: row[1:] for row in findings.build_pattern_body_table(pattern).format_rows()}
    assert rows["Hip girth"] == ["39.0 in", "measured", ""]
    assert rows["Waist girth"][1:] == [
        "estimated",
        "{:.1f} to {:.1f}".format(*(end / 25.4 for end in pattern.intervals["waist_girth"])),
    ]
    assert ["Hip", f"{pattern.finished['hip'] / 25.4:.1f} in"] in findings.build_finished_table(pattern).format_rows()
    assert "Altered: calf +1 in." in findings.format_materials(pattern)
    assert any(
        warning.startswith("Measure before cutting: waist girth")
        for warning in findings.format_pattern_warnings(pattern)
    )
    buttoned_pattern = pattern.model_copy(update={"notions": [Notion(name="buttons", count=8)]})
    assert "Buttons: 8." in findings.format_materials(buttoned_pattern)


def test_inch_fractions_are_used_only_when_exact(body):
    pattern = sloper.draft("leggings", body, unit="in", seam_allowance="3/8 in", hem_allowance="2 cm")
    assert findings.build_cutting_table(pattern).format_rows()[0][-1] == "seams 3/8 in, hem 0.79 in"


def test_woven_opening_check_omits_stretch(body):
    shirt = sloper.draft("shirt", body)
    assert "The collar goes round the neck, with" in next(findings.format_pull_on_checks(shirt))
    tight = shirt.model_copy(update={"checks": [shirt.checks[0].model_copy(update={"strain": 0.03})]})
    assert (
        next(findings.format_pattern_warnings(tight))
        == "The collar will not go round the neck, which is 3.0% larger. Let it out."
    )
    assert "stretch" not in " ".join(findings.format_pull_on_checks(shirt))


def test_failed_opening_check_gives_warning(body):
    stiff = sloper.draft("leggings", body, stretch="10%")
    assert next(findings.format_pull_on_checks(stiff)).startswith("The hem will not pass over the heel")
    assert next(findings.format_pattern_warnings(stiff)).startswith("The hem will not pass over the heel")
