"""The shirt block, on surveyed bodies, extreme bodies and every combination of options."""

from itertools import product

import numpy as np
import pytest
import shapely

import sloper
from sloper.blocks.shirt.block import SHIRT
from sloper.core.body import Body
from sloper.core.errors import DraftError
from sloper.drafting.cutouts import build_cut_pieces

CHOICES = {
    "fit": ("slim", "regular", "loose"),
    "sleeves": ("long", "short"),
    "hem_shape": ("curved", "straight"),
    "pocket": (True, False),
}
STYLES = [dict(zip(CHOICES, values, strict=True)) for values in product(*CHOICES.values())]
TYPICAL_MEASUREMENTS = {  # (male, female), in mm
    "stature": (1760, 1630),
    "neck_girth": (385, 320),
    "chest_girth": (1010, 920),
    "abdomen_girth": (890, 810),
    "hip_girth": (1000, 990),
    "shoulder_breadth": (405, 364),
    "across_back": (410, 360),
    "back_length": (412, 365),
    "armscye_depth": (215, 185),
    "armscye_girth": (450, 378),
    "sleeve_length": (890, 805),
    "biceps_girth": (345, 290),
    "wrist_girth": (175, 152),
}
ALTERATION_ERROR_CODES = {
    "invalid_alteration",
    "invalid_outline",
    "truing_failed",
    "shirt_too_short",
    "shoulder_too_short",
    "sleeve_too_short",
}
both_sexes = pytest.mark.parametrize("sex", ["male", "female"])


def make_body(sex, **overrides):
    return Body(
        measurements={name: pair[sex == "female"] for name, pair in TYPICAL_MEASUREMENTS.items()} | overrides, sex=sex
    )


def draft_shirt(body, **options):
    return sloper.draft("shirt", body, unit="mm", **options)


def get_structure(pattern):
    return {
        name: (
            [
                (key, len(curve.z))
                for curves in (piece.edges, piece.lines, piece.levels)
                for key, curve in curves.items()
            ],
            [(notch.edge, notch.double) for notch in piece.notches],
            [mark.kind for mark in piece.marks],
        )
        for name, piece in pattern.pieces.items()
    }


def compute_area(piece):
    return shapely.Polygon(piece.outline.xy).area


def assert_valid_pattern(pattern):
    for seam in pattern.seams:
        assert pattern.get_side_length(seam.a) - pattern.get_side_length(seam.b) == pytest.approx(seam.ease_mm, abs=1)
    for name, piece in pattern.pieces.items():
        outline = shapely.Polygon(piece.outline.xy[:-1])
        internal_lines = [
            piece.grain,
            *piece.lines.values(),
            *piece.levels.values(),
            *(mark.line for mark in piece.marks),
        ]
        assert outline.is_valid, name
        assert outline.buffer(0.1).covers(shapely.MultiLineString([curve.xy for curve in internal_lines])), name
        assert all(notch.at <= piece.edges[notch.edge].length + 0.01 for notch in piece.notches), name


def sample_body(rng, sex):
    """Return a body more varied than any survey's: independent height and build scales, plus noise on each value."""
    height_scale = rng.uniform(0.82, 1.18)
    build_scale = rng.uniform(0.78, 1.45)
    build_exponents = {"neck_girth": 0.6, "wrist_girth": 0.4, "shoulder_breadth": 0.3, "armscye_depth": 0.4}
    values = {}
    for name, value in make_body(sex).measurements.items():
        exponent = build_exponents.get(name, name.endswith("girth") or name == "across_back")
        values[name] = value * build_scale**exponent * height_scale ** (1 - exponent) * rng.uniform(0.92, 1.08)
    return Body(measurements=values, sex=sex)


@both_sexes
def test_any_body_and_style_gives_valid_pattern_with_fixed_structure(sex):
    rng = np.random.default_rng(8)
    for style in STYLES:
        expected = get_structure(draft_shirt(make_body(sex), **style))
        for _ in range(3):
            pattern = draft_shirt(sample_body(rng, sex), **style)
            assert_valid_pattern(pattern)
            assert get_structure(pattern) == expected
        for cut_piece in build_cut_pieces(pattern):
            min_allowance = min(cut_piece.piece.allowances.values())
            sew_polygon = shapely.Polygon(cut_piece.sew_line.xy[:-1])
            cut_polygon = shapely.Polygon(cut_piece.cut_line.xy)
            assert cut_polygon.is_valid
            assert cut_polygon.buffer(0.05).covers(sew_polygon.buffer(0.9 * min_allowance)), cut_piece.name


@pytest.mark.parametrize("survey", ["ansur1_male", "ansur1_female", "ansur2_male", "ansur2_female"])
def test_surveyed_bodies_draft_and_pass_checks(data_directory, survey):
    people = sloper.estimate_people(
        sloper.read_survey(data_directory / "surveys" / f"{survey}.csv"), measures=SHIRT.measures
    )
    values = people.values
    ratios = [values[proportion.numerator] / values[proportion.denominator] for proportion in SHIRT.proportions]
    for ratio, proportion in zip(ratios, SHIRT.proportions, strict=True):
        assert proportion.min_ratio < ratio.min() < ratio.max() < proportion.max_ratio
    columns = [*ratios, *(values[name] for name in SHIRT.measures)]
    extremes = {int(find_index(column)) for column in columns for find_index in (np.argmin, np.argmax)}
    expected = get_structure(draft_shirt(people.body(0)))
    for row in sorted({*range(0, len(people), 10), *extremes}):
        body = people.body(row)
        pattern = draft_shirt(body)
        assert get_structure(pattern) == expected
        assert pattern.finished["chest"] > body["chest_girth"] + 100
        assert all(check.passes for check in pattern.checks)
        if row in extremes:
            assert_valid_pattern(pattern)


@both_sexes
def test_finished_measurements_match_piece_geometry(sex):
    body = make_body(sex)
    pattern = draft_shirt(body)
    pieces = pattern.pieces
    finished_mm = pattern.finished
    sleeve, cuff = (np.ptp(pieces[name].outline.xy, axis=0) for name in ("sleeve", "cuff"))
    assert 2 * sum(pieces[name].levels["chest"].length for name in ("front", "back")) == pytest.approx(
        finished_mm["chest"]
    )
    assert sum(pieces[name].edges["centre"].length for name in ("yoke", "back")) == pytest.approx(finished_mm["length"])
    shoulder = -pieces["yoke"].lines["shoulder"].end.x
    assert shoulder + sleeve[1] + cuff[1] == pytest.approx(body["sleeve_length"]) == finished_mm["sleeve_length"]
    assert pieces["sleeve"].edges["cap"].length == pytest.approx(finished_mm["armhole"] + 8, abs=1)
    hole, button = sorted(pieces["cuff"].marks, key=lambda mark: mark.kind == "button")
    assert abs(hole.line.start - button.line.start) == pytest.approx(finished_mm["cuff"], abs=2.1)
    neck_edge, top_edge = (pieces["stand"].edges[edge] for edge in ("neck", "top"))
    assert neck_edge.length - neck_edge.distances[1] + top_edge.length + 3 == pytest.approx(finished_mm["collar"])
    assert finished_mm["collar"] == body["neck_girth"] + 15


@both_sexes
def test_crown_notch_meets_shoulder_line(sex):
    yoke = draft_shirt(make_body(sex)).pieces["yoke"]
    (notch,) = (notch for notch in yoke.notches if notch.edge == "armhole")
    assert abs(yoke.edges["armhole"].point_at(notch.at) - yoke.lines["shoulder"].end) < 1


def test_bust_dart_closes_straight_and_aligns_with_button():
    pieces = draft_shirt(make_body("female")).pieces
    edges = pieces["front"].edges
    dart = pieces["front"].lines["dart"]
    dart_start, point, dart_end = dart.z
    assert abs(dart_start - point) == pytest.approx(abs(dart_end - point))
    closed_direction = complex(edges["lower_side"].end_direction) * (dart_end - point) / (dart_start - point)
    assert abs(np.angle(closed_direction / complex(edges["side"].start_direction), deg=True)) < 2
    assert min(abs(mark.line.start.y - point.imag) for mark in pieces["placket"].marks) < 0.01


def test_cut_defaults_to_sex():
    body_without_sex = Body(measurements=make_body("female").measurements)
    assert "dart" not in draft_shirt(body_without_sex).pieces["front"].edges
    warning = draft_shirt(body_without_sex).notes[0]
    assert (warning.code, warning.fields["option"]) == ("default_cut", "cut")
    assert draft_shirt(body_without_sex, cut="women").pieces == draft_shirt(make_body("female")).pieces


@both_sexes
@pytest.mark.parametrize("measure", TYPICAL_MEASUREMENTS)
def test_pieces_vary_continuously_with_measurements(sex, measure):
    values = make_body(sex)[measure] * np.linspace(0.9, 1.1, 6)
    patterns = [draft_shirt(make_body(sex, **{measure: value})) for value in values]
    for name in patterns[0].pieces:
        displacements = np.abs(np.diff([pattern.pieces[name].outline.z for pattern in patterns], axis=0))
        assert displacements.max() < 2 * (values[1] - values[0]), name


@both_sexes
@pytest.mark.parametrize(
    "scaled_names",
    [
        TYPICAL_MEASUREMENTS,
        ["neck_girth"],
        ["sleeve_length"],
        ["hip_girth"],
        ["wrist_girth"],
        ["stature", "back_length", "sleeve_length"],
        ["chest_girth", "abdomen_girth", "hip_girth", "across_back", "armscye_girth", "biceps_girth"],
    ],
    ids=lambda names: f"{next(iter(names))}-{len(names)}",
)
def test_piece_areas_are_monotonic_in_size(sex, scaled_names):
    base = make_body(sex)
    sizes = [
        draft_shirt(make_body(sex, **{name: base[name] * scale for name in scaled_names}))
        for scale in np.linspace(0.88, 1.2, 6)
    ]
    for name in sizes[0].pieces:
        areas = np.array([compute_area(size.pieces[name]) for size in sizes])
        assert (areas[1:] / areas[:-1]).min() > 0.999, name


def test_shirt_length_and_across_chest_override_defaults():
    pattern = draft_shirt(make_body("male", shirt_length=740, across_chest=370))
    assert (pattern.finished["length"], pattern.finished["across_chest"], pattern.notes) == (740, 400, ())
    assert draft_shirt(make_body("male", across_chest=280)).notes[0].code == "front_cut_wider"


@both_sexes
@pytest.mark.parametrize("location", SHIRT.alterations)
def test_alteration_changes_its_finished_measurement(sex, location):
    finished_name = {"neck": "collar", "hip": "hem", "shoulder": "across_shoulders", "wrist": "cuff"}.get(
        location, location
    )
    base_values, altered_values = (draft_shirt(make_body(sex), alter={location: amount}).finished for amount in (0, 20))
    expected_change = 40 if location == "shoulder" else 20
    tolerance = 2.51 if location == "armhole" else 0.01
    assert altered_values[finished_name] - base_values[finished_name] == pytest.approx(expected_change, abs=tolerance)
    assert altered_values["sleeve_length"] == pytest.approx(
        base_values["sleeve_length"] + (20 if location == "sleeve_length" else 0)
    )


@both_sexes
def test_extreme_alteration_gives_valid_pattern_or_draft_error(sex):
    for location, amount in product(SHIRT.alterations, (-150, -50, 50, 150)):
        try:
            assert_valid_pattern(draft_shirt(make_body(sex), alter={location: amount}))
        except DraftError as error:
            assert error.code in ALTERATION_ERROR_CODES  # noqa: PT017


def test_ease_overrides_fit():
    assert draft_shirt(make_body("male"), ease=0.1).finished["chest"] == pytest.approx(1111)


def test_tight_collar_fails_opening_check():
    assert [
        check.opening for check in draft_shirt(make_body("male"), alter={"neck": -25}).checks if not check.passes
    ] == ["collar"]


@pytest.mark.parametrize(
    ("measure", "value"),
    [("neck_girth", 650), ("chest_girth", 560), ("sleeve_length", 500), ("biceps_girth", 600), ("shirt_length", 450)],
)
def test_impossible_body_error_identifies_measurement(measure, value):
    with pytest.raises(DraftError) as raised:
        draft_shirt(make_body("male", **{measure: value}))
    assert measure in (raised.value.measurement, raised.value.message.fields.get("relative_to"))
