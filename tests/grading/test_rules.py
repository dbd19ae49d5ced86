"""The DXF and its rule table, read as another program would read them."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
import shapely

import sloper
from sloper.core.geometry import Curve, Point
from sloper.core.pattern import Mark, Piece
from sloper.drafting.cutouts import build_cut_piece, build_cut_pieces
from sloper.files.patterns.formatting import make_size_codes
from sloper.grading.stacks import build_stack
from sloper.tasks.grade.dxf import render_nest_dxf, render_nest_rul

GRADED_LAYERS = {"1", "4", "5", "7", "8", "13", "14"}


def read_rules(text):
    header, *rules = text.removesuffix("END\n").split("RULE: DELTA ")
    numbers = [np.array(re.findall(r"-?[\d.]+", rule), float) for rule in rules]
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    return fields, {int(values[0]): values[1::2] + 1j * values[2::2] for values in numbers}


def read_blocks(text):
    """Return the text fields, and by (piece, size) the (layer, point) pairs and the (rule number, position) pairs."""
    lines = text.splitlines()
    entities = []
    for code, value in zip(map(int, lines[::2]), lines[1::2], strict=True):
        if code == 0:
            entities.append({})
        entities[-1][code] = value
    blocks = {}
    fields = {}
    points = []
    numbers = []
    for entity in entities:
        positions = [complex(float(entity[x]), float(entity[x + 10])) for x in (10, 11) if x in entity]
        if entity[0] == "ENDBLK":
            blocks[fields["Piece Name"], fields["SIZE"]] = points, numbers
            points = []
            numbers = []
        elif entity[0] == "TEXT" and entity[1].startswith("# "):
            numbers.append((int(entity[1][2:]), positions[0]))
        elif entity[0] == "TEXT":
            fields.update([entity[1].partition(": ")[::2]])
        elif entity.get(8) in GRADED_LAYERS and entity[0] in ("VERTEX", "LINE", "POINT"):
            points += [(entity[8], position) for position in positions]
    return fields, blocks


@pytest.fixture(scope="module", params=["shirts", "women's shirts", "leggings", "one piece"])
def nest(request, shirt_nest, range_chart):
    if request.param == "shirts":
        return sloper.grade_chart("shirt", shirt_nest.chart, sizes=shirt_nest.sizes[::2])
    garment, options = {
        "women's shirts": ("shirt", {"sex": "female", "fit": "slim", "sleeves": "short"}),
        "leggings": ("leggings", {"gusset": True, "sample_size": "S"}),
        "one piece": ("leggings", {"one_piece": True, "waistband": 0, "length": "capri"}),
    }[request.param]
    return sloper.grade_chart(garment, range_chart, **options)


@pytest.mark.parametrize("dialect", ["astm", "aama"])
def test_sample_size_plus_rules_reproduces_every_size(nest, dialect):
    header, rules = read_rules(render_nest_rul(nest, dialect).decode("ascii"))
    fields, blocks = read_blocks(render_nest_dxf(nest, dialect).decode("ascii"))
    sizes = header["SIZE LIST"].split()
    sample = header["SAMPLE SIZE"]
    assert (int(header["NUMBER OF SIZES"]), header["UNITS"]) == (len(nest.sizes), "METRIC")
    assert (fields["Sample Size"], fields["Grade Rule Table"]) == (sample, header["GRADE RULE TABLE"])
    assert list(rules) == list(range(1, len(rules) + 1))
    assert len(blocks) == len(sizes) * len(nest.sample.pieces)
    for index, (size, pattern) in enumerate(zip(sizes, nest.patterns.values(), strict=True)):
        for cut_piece in build_cut_pieces(pattern):
            points, numbers = blocks[cut_piece.name, sample]
            size_points, size_numbers = blocks[cut_piece.name, size]
            assert [rule_number for rule_number, _ in numbers] == [rule_number for rule_number, _ in size_numbers]
            rule_by_position = {position: rule_number for rule_number, position in numbers}
            assert len(rule_by_position) == len(set(numbers))  # no position has two rules
            rebuilt_points = [
                (layer, position + rules[rule_by_position[position]][index]) for layer, position in points
            ]
            assert [layer for layer, _ in rebuilt_points] == [layer for layer, _ in size_points]
            assert max(abs(a - b) for (_, a), (_, b) in zip(rebuilt_points, size_points, strict=True)) < 0.01
            assert compute_max_deviation(rebuilt_points, cut_piece) < 0.5


def compute_max_deviation(points, cut_piece):
    """Return the largest distance in mm between the lines and notches in `points` and those of `cut_piece`."""
    layers = defaultdict(list)
    for layer, position in points:
        layers[layer].append(position * 1j)
    offset = cut_piece.grain.z[0] - layers["7"][0]
    translated_layers = {layer: np.array(positions) + offset for layer, positions in layers.items()}
    lines = [(translated_layers["1"], cut_piece.cut_line), (translated_layers["14"], cut_piece.sew_line)]
    gaps = [shapely.LineString(Curve(z).xy).hausdorff_distance(shapely.LineString(line.xy)) for z, line in lines]
    return max(
        *gaps, *(abs(a - b.z[0]) for a, b in zip(translated_layers.get("4", ()), cut_piece.notches, strict=True))
    )


def test_corners_are_turn_points_in_every_size(nest):
    for stack in nest.stacks:
        for polyline in stack.cut:
            steps = np.diff(polyline.points, axis=1)
            assert np.abs(np.angle(steps[:, 1:] / steps[:, :-1], deg=True)).max(initial=0) < 25, stack.name


def make_wedge(length, holes):
    corners = [Point(0, 0), Point(length, 0), Point(0, 200), Point(0, 0)]
    edges = {name: Curve.from_points(*corners[index : index + 2]) for index, name in enumerate("abc")}
    marks = [Mark(kind="drill", line=Curve.from_points(Point(10, y), Point(11, y))) for y in holes]
    grain = Curve.from_points(Point(20, 20), Point(20, 60))
    return build_cut_piece("wedge", Piece(edges=edges, grain=grain, allowances=dict.fromkeys(edges, 10), marks=marks))


def test_corner_unique_to_one_size_is_graded():
    sizes = [make_wedge(75, [20, 100]), make_wedge(600, [20, 60, 100])]
    stack = build_stack(sizes)
    assert len(stack.cut) > len(build_stack(sizes[:1]).cut)
    for row, cut_piece in enumerate(sizes):
        points = np.concatenate([polyline.points[row] for polyline in stack.cut]) + stack.origins[row]
        assert shapely.LineString(Curve(points).xy).hausdorff_distance(shapely.LineString(cut_piece.cut_line.xy)) < 0.2
    assert stack.omitted_features == ("some drill marks",)
    assert stack.drill_holes[0] == pytest.approx(stack.drill_holes[1])


def test_size_codes_are_unique_ascii_words():
    codes = list(
        make_size_codes(["M Long 15.5", "M  Long 15.5", "m long 15.5", "大", "小", "?", "x" * 99, "x" * 98]).values()
    )
    assert codes[0] == "M_Long_15.5"
    assert all(re.fullmatch(r"[!-~]{1,33}", code) for code in codes)
    assert all(a.upper() != b.upper() for a, b in combinations(codes, 2))
