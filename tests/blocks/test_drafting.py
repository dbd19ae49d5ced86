import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sloper.core.geometry import RIGHT, UP, Curve, Point
from sloper.core.pattern import Piece
from sloper.drafting.curves import arc, bend_curve, line, upright
from sloper.drafting.cutouts import build_cut_piece
from sloper.drafting.seams import Join, add_seam_notches


def make_piece(*corners, allowance=10, **fields):
    points = [Point(*corner) for corner in corners]
    edges = {str(n): line(a, b) for n, (a, b) in enumerate(zip(points, points[1:] + points[:1], strict=True))}
    allowances = {name: allowance for name in edges if name != fields.get("fold")} | fields.pop("allowances", {})
    return Piece(edges=edges, grain=line(Point(1, 1), Point(1, 2)), allowances=allowances, **fields)


def get_cut_polygon(piece):
    return shapely.Polygon(build_cut_piece("", piece).cut_line.xy)


def test_allowances_are_per_edge_with_mitred_corners():
    cut = get_cut_polygon(make_piece((0, 0), (100, 0), (100, 200), (0, 200), allowances={"0": 30, "1": 0}))
    assert (cut.bounds, cut.area) == (pytest.approx((0, 0, 110, 240)), pytest.approx(110 * 240))


@given(st.floats(3, 170))
def test_cut_line_is_bounded_at_acute_and_concave_corners(degrees):
    tip = 200 * np.exp(1j * np.radians(degrees))
    for piece in (
        make_piece((0, 0), (200, 0), (tip.real, tip.imag)),
        make_piece((0, 0), (tip.real, tip.imag), (-300, 300), (-300, -300), (200, -300), (200, 0)),
    ):
        cut_piece = build_cut_piece("", piece)
        sew_polygon = shapely.Polygon(cut_piece.sew_line.xy)
        cut_polygon = shapely.Polygon(cut_piece.cut_line.xy)
        assert cut_polygon.contains(sew_polygon.buffer(9.9))
        assert sew_polygon.buffer(22).contains(cut_polygon)


def test_hem_turnback_mirrors_tapered_seam():
    cut_piece = build_cut_piece(
        "", make_piece((0, 0), (100, 0), (130, 100), (-30, 100), allowances={"0": 30}, hems=["0"])
    )
    cut = shapely.Polygon(cut_piece.cut_line.xy)
    below, above = (cut.intersection(shapely.LineString([(-99, y), (299, y)])).length for y in (0.001, 59.999))
    assert below == pytest.approx(above, abs=0.05)


def test_piece_on_fold_is_unfolded():
    cut_piece = build_cut_piece("", make_piece((0, 0), (100, 0), (100, 50), (0, 50), fold="3"))
    assert (cut_piece.size, cut_piece.piece.quantity, len(cut_piece.notches)) == (pytest.approx(Point(220, 70)), 1, 2)


def test_notches_distribute_ease_evenly():
    pieces = {"a": make_piece((0, 0), (110, 0), (0, 50)), "b": make_piece((0, 0), (40, 0), (100, 0), (0, 50))}
    notched_pieces = add_seam_notches(pieces, [Join([("a", "0")], [("b", "1"), ("b", "0")], ease=10)])
    assert [(notch.edge, notch.at) for notch in notched_pieces["a"].notches] == [("0", pytest.approx(66))]


@given(st.lists(st.floats(-50, 50), min_size=3, max_size=6))
def test_upright_interpolates_points_without_overshoot(xs):
    curve = upright([Point(x, 100 * n) for n, x in enumerate(xs)], 0, 0)
    assert np.interp(100 * np.arange(len(xs)), curve.z.imag, curve.z.real) == pytest.approx(xs, abs=1e-6)
    assert min(xs) - 1e-6 <= curve.z.real.min() <= curve.z.real.max() <= max(xs) + 1e-6


def test_arc_and_bend_preserve_length():
    quarter = arc(Point(0, 0), RIGHT, 100 * np.pi / 2, np.pi / 2)
    assert (quarter.length, abs(quarter.end - Point(100, 100))) == pytest.approx((50 * np.pi, 0), abs=0.05)
    straight = Curve(1j * np.linspace(0, 100, 21))
    bent = bend_curve(straight, 0.3, 20, 60)
    assert (bent.length, abs(bent.end_direction - UP.rotated(0.3))) == pytest.approx((100, 0))


def test_curve_is_immutable():
    with pytest.raises(ValueError, match="read-only"):
        line(UP, RIGHT).z[0] = 0
