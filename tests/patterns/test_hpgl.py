"""The HP-GL files, plotted by hp2xx and measured."""

import re
import shutil
import subprocess
from itertools import combinations

import pytest
import shapely

import sloper
from sloper.drafting.cutouts import build_cut_pieces
from sloper.files.patterns.hpgl import render_pattern_hpgl

LABEL = re.compile("LB([^\x03]*)\x03")


def draft_leggings(hip_cm=99, **options):
    return sloper.draft("leggings", sloper.estimate_body(sex="f", stature=168, hip=hip_cm), **options)


@pytest.fixture(scope="module")
def pattern():
    return draft_leggings(name="Ana", gusset=True)


@pytest.fixture
def plot_pattern(require_dependency, tmp_path):
    """Return a function that gives the paths, including glyphs, that hp2xx plots for a pattern, in mm."""
    hp2xx = require_dependency(shutil.which("hp2xx"), "hp2xx on PATH")

    def plot_pattern(pattern):
        sloper.save(pattern, tmp_path / "pattern.plt")
        arguments = [hp2xx, "-q", "-t", "-m", "gpt", "-f", "-", "pattern.plt"]
        process = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True, input="")
        assert process.stderr == ""
        paths = []
        for part in process.stdout.split("\n\n"):
            points = [(float(x), float(y)) for x, y in re.findall(r"(?m)^ *([-\d.e]+) +([-\d.e]+)", part)]
            if paths and points[:1] == paths[-1][-1:]:  # hp2xx breaks a long line into parts
                paths[-1] += points[1:]
            elif len(points) > 1:
                paths.append(points)
        return [shapely.LineString(path) for path in paths]

    return plot_pattern


def find_outer_outlines(lines):
    rings = [shapely.Polygon(line.coords) for line in lines if line.is_closed and line.length > 100]
    return [
        ring
        for ring in rings
        if not any(other_ring.area > ring.area and other_ring.intersects(ring) for other_ring in rings)
    ]


def test_pieces_plot_at_full_scale_within_roll(pattern, plot_pattern):
    lines = plot_pattern(pattern)
    pieces = find_outer_outlines(lines)
    for cut_piece, piece in zip(build_cut_pieces(pattern), pieces, strict=True):
        left, bottom, right, top = piece.bounds
        assert (top - bottom, right - left) == pytest.approx((cut_piece.size.x, cut_piece.size.y), abs=0.1)
        assert piece.length == pytest.approx(cut_piece.cut_line.length, abs=0.5)
        assert piece.exterior.is_ccw  # so it is not mirrored
        notches = [line for line in lines if piece.exterior.distance(line) < 0.05 and not line.is_closed]
        assert len(notches) == len(cut_piece.notches)
    assert all(a.distance(b) > 4 for a, b in combinations(pieces, 2))
    all_lines = shapely.MultiLineString(lines)
    assert shapely.union_all(shapely.buffer(pieces, 0.1)).contains(all_lines)  # the labels too
    assert all_lines.bounds[3] - all_lines.bounds[1] <= 900


def test_piece_wider_than_roll_is_not_clipped(plot_pattern):
    pattern = draft_leggings(hip_cm=150, one_piece=True)
    widths = [outline.bounds[3] - outline.bounds[1] for outline in find_outer_outlines(plot_pattern(pattern))]
    assert widths == pytest.approx([piece.size.x for piece in build_cut_pieces(pattern)], abs=0.1)
    assert max(widths) > 900


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Zoë Łoś-Groß", "Zoe Los-Gross"),
        ("Li 李娜", "Li [U+674E 5A1C]"),
        ("й", "[U+0439]"),
        ("a\x03;PD0,0\uff1b\x1b.Z\nb", "a ,PD0,0, .Z b"),
    ],
    ids=["accents", "chinese", "cyrillic", "commands"],
)
def test_name_cannot_inject_commands(pattern, name, expected):
    text = render_pattern_hpgl(pattern.model_copy(update={"name": name})).decode("ascii")
    assert LABEL.findall(text).count(expected) == len(pattern.pieces)
    assert all(
        re.fullmatch(r"(IN|PA|SP\d|P[UD](\d+,\d+)?|[DS]I[-\d.,]+|);", command)
        for command in LABEL.sub("", text).split()
    )
