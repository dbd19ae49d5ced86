"""The DXF files, parsed by ezdxf and compared with AccuMark's structure."""

import cmath
import io
import math
import re
from itertools import combinations, pairwise

import ezdxf
import pytest
import shapely
from ezdxf.tools.text import plain_text

import sloper
from sloper.core.errors import OptionError
from sloper.core.geometry import Curve, Point
from sloper.core.pattern import Mark, Notch, Piece
from sloper.drafting.cutouts import build_cut_piece, build_cut_pieces
from sloper.files.patterns.dxf import render_aama_dxf, render_astm_dxf, render_sizes_dxf

WRITERS = {"ASTM": render_astm_dxf, "AAMA": render_aama_dxf}
parametrize_dialects = pytest.mark.parametrize("dialect", WRITERS)

# The structure that Gerber AccuMark expects. It rejects symbol tables, so there is no TABLES section.
SECTION_NAMES = ["HEADER", "BLOCKS", "ENTITIES"]
# Keys of the "key: value" texts on layer 1. They are case-insensitive.
STYLE_KEYS = ["style name", "creation date", "creation time", "author", "sample size", "units"]
PIECE_KEYS = {"piece name", "size", "quantity"}
MIRRORED_PAIR_QUANTITY = {"ASTM": "1,1", "AAMA": "2"}
ENTITY_TYPES_BY_LAYER = {
    "1": {"POLYLINE", "TEXT"},  # cut line and piece fields
    "2": {"POINT"},  # turn points
    "3": {"POINT"},  # curve points
    "4": {"POINT"},  # notches
    "5": {"LINE"},  # grade reference line
    "7": {"LINE"},  # grain line
    "8": {"LINE", "POLYLINE", "TEXT"},  # internal lines and their labels
    "13": {"POINT"},  # drill holes
    "14": {"POLYLINE"},  # sew line
    "15": {"TEXT"},  # annotation
}
REQUIRED_LAYERS = {"1", "2", "3", "4", "5", "7", "14"}
ASTM_VALIDATION_LAYERS = {"84", "85", "86", "87"}
NOTCH_GROUP_CODES = {10, 20, 30, 39, 50}  # x, y, depth, width, angle


def draft_leggings(hip_cm=99, **options):
    return sloper.draft("leggings", sloper.estimate_body(sex="f", stature=168, hip=hip_cm), **options)


@pytest.fixture(scope="module")
def pattern():
    return draft_leggings(name="Ana", gusset=True)


def make_curve(*points):
    return Curve.from_points(*(Point(*point) for point in points))


@pytest.fixture(scope="module")
def cuff():
    corners = [(0, 0), (240, 0), (240, 60), (0, 60), (0, 0)]
    edges = {
        name: make_curve(*ends) for name, ends in zip(["foot", "end", "top", "start"], pairwise(corners), strict=True)
    }
    return Piece(
        edges=edges,
        grain=make_curve((60, 30), (160, 30)),
        allowances=dict.fromkeys(edges, 10),
        plies=2,
        material="interfacing",
        notches=(Notch(edge="foot", at=80, double=True),),
        lines={"pleat": make_curve((30, 0), (30, 20), (50, 20))},
        marks=(
            Mark(kind="drill", line=make_curve((100, 45), (101, 45))),
            Mark(kind="button", line=make_curve((15, 30), (16, 30))),
            Mark(kind="buttonhole", line=make_curve((215, 30), (229, 30))),
        ),
    )


def read_dxf(data):
    return ezdxf.read(io.StringIO(data.decode("ascii")))


def get_blocks(document):
    return [document.blocks[insert.dxf.name] for insert in document.modelspace().query("INSERT")]


def query_layer(layer, block, entity_type="*"):
    return list(block.query(f'{entity_type}[layer=="{layer}"]'))


def parse_fields(block):
    texts = (ezdxf.decode_dxf_unicode(plain_text(entity.dxf.text)) for entity in query_layer(1, block, "TEXT"))
    decoded_texts = (text.encode("utf-16", "surrogatepass").decode("utf-16") for text in texts)
    return dict(text.split(": ", 1) for text in decoded_texts if ": " in text)


def get_polylines(layer, block):
    return [[(point.x, point.y) for point in polyline.points()] for polyline in query_layer(layer, block, "POLYLINE")]


def get_outline(layer, block):
    return shapely.Polygon([point for polyline in get_polylines(layer, block) for point in polyline])


def get_points(layer, block):
    return [point.dxf.location.xyz[:2] for point in query_layer(layer, block, "POINT")]


def parse_entities(data):
    """Return each entity's raw values by group code."""
    lines = data.decode("ascii").splitlines()
    entities = []
    for code, value in zip(map(int, lines[::2]), lines[1::2], strict=True):
        if code == 0:
            entities.append({})
        entities[-1][code] = value
    return entities


@parametrize_dialects
def test_sections_and_fields_match_accumark(dialect, pattern):
    content = WRITERS[dialect](pattern)
    entities = parse_entities(content)
    assert [entity[2] for entity in entities if entity[0] == "SECTION"] == SECTION_NAMES
    assert not any(entity[0] == "TABLE" for entity in entities)
    assert entities[-1] == {0: "EOF"}
    block_names = [entity[2] for entity in entities if entity[0] == "BLOCK"]
    assert [entity[2] for entity in entities if entity[0] == "INSERT"] == block_names

    document = read_dxf(content)
    style_fields = {key.lower(): value for key, value in parse_fields(document.modelspace()).items()}
    assert [key for key in style_fields if key in STYLE_KEYS] == STYLE_KEYS
    assert style_fields["units"] == "METRIC"
    for block in get_blocks(document):
        piece_fields = {key.lower(): value for key, value in parse_fields(block).items()}
        assert piece_fields.keys() >= PIECE_KEYS
        assert block.name == f"{piece_fields['piece name']}_{piece_fields['size']}".upper().replace(" ", "_")
    assert parse_fields(document.blocks["FRONT_ANA"])["Quantity"] == MIRRORED_PAIR_QUANTITY[dialect]


@parametrize_dialects
def test_layers_and_boundary_match_accumark(dialect, pattern):
    content = WRITERS[dialect](pattern)
    document = read_dxf(content)
    allowed_types = dict(ENTITY_TYPES_BY_LAYER)
    if dialect == "ASTM":
        allowed_types |= {layer: {"POLYLINE"} for layer in ASTM_VALIDATION_LAYERS}
    for block in get_blocks(document):
        for entity in block:
            assert entity.dxftype() in allowed_types[entity.dxf.layer]
    notches = [entity for entity in parse_entities(content) if entity.get(8) == "4"]
    assert all(notch.keys() == {0, 8, *NOTCH_GROUP_CODES} for notch in notches)

    front = document.blocks["FRONT_ANA"]
    assert {entity.dxf.layer for entity in front} >= REQUIRED_LAYERS
    # The boundary is a closed chain of open polylines that start and end at turn points.
    boundary = get_polylines(1, front)
    assert len(boundary) > 1
    assert [polyline[-1] for polyline in boundary] == [polyline[0] for polyline in boundary[1:] + boundary[:1]]
    assert {polyline[0] for polyline in boundary} | set(get_points(4, front)) <= set(get_points(2, front))
    assert {point for polyline in boundary for point in polyline} <= {*get_points(2, front), *get_points(3, front)}
    assert len(get_polylines(84, front)) == (len(boundary) if dialect == "ASTM" else 0)
    (grain_line,) = query_layer(7, front)
    assert grain_line.dxf.start.y == grain_line.dxf.end.y


@parametrize_dialects
@pytest.mark.parametrize("options", [{"gusset": True}, {"one_piece": True, "waistband": 0}])
def test_outlines_and_notches_round_trip(dialect, options):
    pattern = draft_leggings(**options)
    document = read_dxf(WRITERS[dialect](pattern))
    assert document.dxfversion == "AC1009"
    assert not document.audit().has_errors
    assert query_layer(4, get_blocks(document)[0])
    for cut_piece, block in zip(build_cut_pieces(pattern), get_blocks(document), strict=True):
        cut_outline = get_outline(1, block)
        sew_outline = get_outline(14, block)
        assert parse_fields(block)["Piece Name"] == cut_piece.name
        assert cut_outline.is_valid
        assert cut_outline.contains(sew_outline)
        rotated_outline = shapely.affinity.rotate(shapely.Polygon(cut_piece.cut_line.xy), -90, origin=(0, 0))
        offset = [a - b for a, b in zip(cut_outline.bounds[:2], rotated_outline.bounds[:2], strict=True)]
        assert (
            shapely.affinity.translate(rotated_outline, *offset).hausdorff_distance(cut_outline) < 0.2
        )  # so it is not mirrored
        assert sew_outline.length == pytest.approx(cut_piece.sew_line.length, abs=0.5)
        if dialect == "ASTM":
            assert get_outline(84, block).hausdorff_distance(cut_outline) <= 0.15
            assert get_outline(87, block).hausdorff_distance(sew_outline) <= 0.15
        assert len(query_layer(4, block)) == len(cut_piece.notches)
        for notch in query_layer(4, block):
            x, y, depth = notch.dxf.location
            tip = complex(x, y) + cmath.rect(depth, math.radians(notch.dxf.angle))
            assert (x, y) in cut_outline.exterior.coords
            assert 0 < depth <= 4
            assert (cut_outline - sew_outline).contains(shapely.Point(tip.real, tip.imag))
    assert not any(get_outline(1, a).intersects(get_outline(1, b)) for a, b in combinations(get_blocks(document), 2))


def test_marks_internal_lines_and_material_are_written(cuff):
    (block,) = get_blocks(read_dxf(render_sizes_dxf("shirt", {"M": [build_cut_piece("cuff", cuff)]}, "M")))
    assert (parse_fields(block)["Quantity"], parse_fields(block)["Fabric"]) == ("2,2", "interfacing")
    assert len(get_polylines(1, block)) == 4
    (hole,) = query_layer(13, block)
    x, y, *_ = get_outline(14, block).bounds
    assert hole.dxf.location.xyz == pytest.approx((x + 100, y + 45, 3))
    lengths = sorted(entity.dxf.start.distance(entity.dxf.end) for entity in query_layer(8, block, "LINE"))
    assert lengths == pytest.approx([6, 6, 14, 20, 20])
    assert len(get_polylines(85, block)) == len(lengths)


def test_unfolded_piece_has_quantity_one_and_no_mirror_line(pattern):
    gusset = read_dxf(render_astm_dxf(pattern)).blocks["GUSSET_ANA"]
    assert parse_fields(gusset)["Quantity"] == "1,0"
    assert query_layer(6, gusset) == []


def test_sizes_are_nested_and_pieces_are_disjoint():
    sizes = {size: build_cut_pieces(draft_leggings(hip_cm)) for size, hip_cm in {"S": 90, "M": 100, "L": 125}.items()}
    document = read_dxf(render_sizes_dxf("leggings", sizes, "M"))
    assert parse_fields(document.modelspace())["Sample Size"] == "M"
    assert [block.name for block in get_blocks(document)][:4] == ["FRONT_S", "FRONT_M", "FRONT_L", "BACK_S"]
    for a, b in combinations(get_blocks(document), 2):
        assert get_outline(1, a).intersects(get_outline(1, b)) == (
            parse_fields(a)["Piece Name"] == parse_fields(b)["Piece Name"]
        )


def test_block_names_are_safe_and_unique(cuff):
    names = ["m", "M", "M?", "大", "小", "x" * 40, "x" * 41, "*Model_Space"]
    blocks = get_blocks(
        read_dxf(render_sizes_dxf("shirt", {name: [build_cut_piece("cuff", cuff)] for name in names}, "M"))
    )
    assert [parse_fields(block)["SIZE"] for block in blocks] == names
    assert len({block.name for block in blocks}) == len(names)
    assert all(re.fullmatch("[A-Z0-9_-]{1,31}", block.name) for block in blocks)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Zoë Иванова 𠮷田 محمد", None),
        (r"a\P\U+0041 ^J", None),
        ("a\r\n  0\nEOF\x00\u2028b\udc80", "a 0 EOF b"),
        ("50%%c %%%u", "50% %c % % %u"),
        ("李" * 300, "李" * 35 + "..."),
    ],
    ids=["scripts", "escapes", "line breaks", "control codes", "long"],
)
def test_name_is_escaped(pattern, name, expected):
    data = render_astm_dxf(pattern.model_copy(update={"name": name}))
    assert [parse_fields(block)["SIZE"] for block in get_blocks(read_dxf(data))] == [expected or name] * len(
        pattern.pieces
    )
    assert max(map(len, data.splitlines())) <= 255


def test_source_date_epoch_sets_creation_time(pattern, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1512382800")
    style = parse_fields(read_dxf(render_astm_dxf(pattern)).modelspace())
    assert (style["Creation Date"], style["Creation Time"]) == ("04-12-2017", "10:20")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "today")
    with pytest.raises(OptionError) as raised:
        render_astm_dxf(pattern)
    assert (raised.value.code, raised.value.value) == ("invalid_environment", "today")
