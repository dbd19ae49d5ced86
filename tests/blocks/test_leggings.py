import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import DraftError, OptionError
from sloper.core.fabric import FABRICS
from sloper.drafting.cutouts import build_cut_pieces

WOMAN = sloper.estimate_body(sex="female", stature=168, hip=99)
ZERO_EASE = {"ease": 0, "waistband": 0}

bodies = st.builds(
    lambda sex, stature, bmi, abdomen_scale, leg_ratio: sloper.estimate_body(
        sloper.estimate_body(sex=sex, stature=stature, weight=bmi * (stature / 100) ** 2, age=30),
        crotch_height=leg_ratio * stature,
        abdomen=abdomen_scale * (30 + 2.4 * bmi) * stature / 170,
    ),
    st.sampled_from(["female", "male"]),
    st.floats(142, 205),
    st.floats(16, 48),
    st.floats(0.93, 1.07),
    st.floats(0.445, 0.5),
)
styles = st.fixed_dictionaries(
    {
        "ease": st.floats(-0.25, 0.1),
        "rise": st.sampled_from(["high", "mid", "low"]),
        "length": st.sampled_from(["ankle", "capri", "short"]),
        "waistband": st.sampled_from([0, 2, 5]),
        "gusset": st.booleans(),
        "one_piece": st.booleans(),
        "seam_allowance": st.floats(0.5, 2.5),
        "alter": st.dictionaries(
            st.sampled_from(["calf", "thigh", "back_rise", "front_rise", "waist"]), st.floats(-1.5, 3)
        ),
    }
)


def sum_level_lengths(pattern, level):
    return sum(piece.levels[level].length for piece in pattern.pieces.values() if level in piece.levels)


def get_notch_distances(pattern, side, reverse):
    """Return the distance of each notch and edge junction along one `side` of a seam."""
    distances = []
    start = 0
    for piece, edge in side:
        length = pattern.pieces[piece].edges[edge].length
        inner = [
            notch.at for notch in pattern.pieces[piece].notches if notch.edge == edge and 1 < notch.at < length - 1
        ]
        distances += [start + (length - distance if reverse else distance) for distance in inner]
        if start:
            distances.append(start)
        start += length
    return sorted(distances)


@settings(max_examples=150)
@given(bodies, styles)
def test_any_body_and_style_gives_valid_pattern(body, style):
    pattern = sloper.draft("leggings", body, **style)
    for seam in pattern.seams:
        a, b = (
            sum(shapely.LineString(pattern.pieces[p].edges[e].xy).length for p, e in side) for side in (seam.a, seam.b)
        )
        assert abs(a - b) < 1
        assert get_notch_distances(pattern, seam.a, False) == pytest.approx(
            get_notch_distances(pattern, seam.b, not seam.mirrored), abs=1
        )
    for cut_piece in build_cut_pieces(pattern):
        sew_polygon = shapely.Polygon(cut_piece.sew_line.xy)
        cut_polygon = shapely.Polygon(cut_piece.cut_line.xy.round(2))
        assert (sew_polygon.is_valid, cut_polygon.is_valid) == (True, True)
        assert cut_polygon.contains(sew_polygon)
        allowance = min(20, 10 * style["seam_allowance"])
        assert (
            cut_polygon.exterior.distance(sew_polygon) > 0.5 * allowance
        )  # it narrows where a steep seam meets a hem's fold
        assert cut_polygon.area > 0.995 * sew_polygon.buffer(allowance).area
        assert sew_polygon.buffer(1).contains(
            shapely.MultiLineString([curve.xy for curve in (cut_piece.grain, *cut_piece.levels.values())])
        )
        assert all(cut_polygon.exterior.distance(shapely.Point(notch.xy[0])) < 0.02 for notch in cut_piece.notches)


@given(bodies)
def test_zero_ease_matches_body_girths_with_square_corners(body):
    pattern = sloper.draft("leggings", body, **ZERO_EASE)
    assert 2 * sum(piece.edges["waist"].length for piece in pattern.pieces.values()) == pytest.approx(
        body["waist_girth"], abs=1.5
    )
    girths = [
        2 * sum_level_lengths(pattern, "hip"),
        *(sum_level_lengths(pattern, level) for level in ("thigh", "knee", "calf")),
    ]
    thigh_girth = max(body["thigh_girth"], 0.58 * body["hip_girth"])
    assert girths == pytest.approx([body["hip_girth"], thigh_girth, body["knee_girth"], body["calf_girth"]], abs=0.1)
    for piece in pattern.pieces.values():
        edges = list(piece.edges.values())
        for previous_edge, next_edge in zip(edges, edges[1:] + edges[:1], strict=True):
            assert abs(previous_edge.end_direction.dot(next_edge.start_direction)) < np.sin(np.radians(4))
        assert max(np.abs(np.diff(np.unwrap(np.angle(np.diff(edge.z))))).max(initial=0) for edge in edges) < np.radians(
            14
        )


def test_surveyed_bodies_draft_and_pass_checks(data_directory):
    low_seat_count = 0
    for name in ("ansur1_male", "ansur1_female", "ansur2_male", "ansur2_female"):
        people = sloper.estimate_people(sloper.read_survey(data_directory / "surveys" / f"{name}.csv"))
        has_low_seat = people.values["hip_height"] <= people.values["crotch_height"]
        ratios = [people.values[measurement] / people.values["hip_girth"] for measurement in people.values]
        rows = {*range(0, len(people), 10), *np.flatnonzero(has_low_seat), *np.argmin(ratios, 1), *np.argmax(ratios, 1)}
        for row in rows:
            pattern = sloper.draft("leggings", people.body(row))
            assert all(check.passes for check in pattern.checks)
            low_seat_count += any(note.code == "hip_line_raised" for note in pattern.notes)
    assert low_seat_count > 50


def test_ease_depends_on_fabric_and_shrinkage_is_compensated():
    light, medium, firm = (sloper.draft("leggings", WOMAN, fabric=name).finished["hip"] for name in FABRICS)
    assert light < medium < firm < 990
    assert sloper.draft("leggings", WOMAN, stretch="49.05%").finished["hip"] == pytest.approx(medium)
    shrinking_fabric = FABRICS["medium"].model_dump()
    shrinking_fabric["round"]["shrinkage"] = 0.04
    shrinking_fabric["along"]["shrinkage"] = 0.1
    baseline, shrinking = (
        sloper.draft("leggings", WOMAN, fabric=fabric).finished for fabric in ("medium", shrinking_fabric)
    )
    assert (0.96 * shrinking["knee"], 0.9 * shrinking["inseam"]) == pytest.approx(
        (baseline["knee"], baseline["inseam"]), rel=0.004
    )


def test_low_stretch_fails_pull_on_checks_and_tight_hem_is_widened():
    hem_check, waist_check = sloper.draft("leggings", WOMAN, stretch="10%").checks
    assert (hem_check.passes, waist_check.passes) == (False, False)
    assert waist_check.strain == pytest.approx(
        990 / sloper.draft("leggings", WOMAN, stretch="10%").finished["waist"] - 1
    )
    widened_pattern = sloper.draft("leggings", WOMAN, ease=-0.3)
    assert (widened_pattern.checks[0].passes, widened_pattern.notes[0].code) == (True, "hem_widened")


@pytest.mark.parametrize(
    ("location", "finished_name"),
    [("calf", "calf"), ("hip", "hip"), ("ankle", "hem"), ("back_rise", "back_rise"), ("length", "inseam")],
)
def test_alteration_changes_only_its_measurement(location, finished_name):
    base_values, altered_values = (
        sloper.draft("leggings", WOMAN, alter={location: amount}).finished for amount in (0, 2)
    )
    assert altered_values[finished_name] - base_values[finished_name] == pytest.approx(20, abs=3)
    assert (altered_values["knee"], altered_values["waist"]) == pytest.approx(
        (base_values["knee"], base_values["waist"]), abs=2
    )


@pytest.mark.parametrize("rise", ["high", "low"])
def test_waist_alteration_applies_at_top_edge(rise):
    base_pattern, altered_pattern = (
        sloper.draft("leggings", WOMAN, rise=rise, alter={"waist": amount}) for amount in (0, -3)
    )
    assert (altered_pattern.finished["waist"] - base_pattern.finished["waist"], altered_pattern.notes) == (
        pytest.approx(-30, abs=4),
        (),
    )


def test_ineffective_alteration_gives_warning():
    warning = sloper.draft("leggings", WOMAN, length="short", alter="calf=3").notes[0]
    assert (warning.code, warning.fields["alteration"]) == ("alteration_ignored", "calf")


def test_length_and_rise_options_are_monotonic():
    inseams = [
        sloper.draft("leggings", WOMAN, length=length).finished["inseam"] for length in ("short", "capri", "ankle")
    ]
    rises = [sloper.draft("leggings", WOMAN, rise=rise).finished["front_rise"] for rise in ("low", "mid", "high")]
    assert min(*np.diff(inseams), *np.diff(rises)) > 25


def test_uncertain_estimates_are_listed_in_measure_first():
    pattern = sloper.draft("leggings", sloper.Body(measurements={"stature": 1680}, sex="female"))
    assert (pattern.body.known, "hip_girth" in pattern.measure_first) == ({"stature": 1680}, True)
    assert pattern.intervals.keys() == set(pattern.body.estimated)
    assert sloper.draft("leggings", sloper.Body(measurements=WOMAN.measurements)).measure_first == ()


@pytest.mark.parametrize(
    ("name", "value", "relative_to"),
    [
        ("thigh_girth", 1100, "hip_girth"),
        ("crotch_height", 1080, "waist_height"),
        ("ankle_girth", 400, "calf_girth"),
        ("crotch_length", 400, "waist_height"),
        ("waist_girth", 1900, "hip_girth"),
    ],
)
def test_impossible_proportion_is_rejected(name, value, relative_to):
    with pytest.raises(DraftError) as raised:
        sloper.draft("leggings", sloper.Body(measurements={**WOMAN.measurements, name: value}))
    assert raised.value.code == "impossible_proportion"
    assert raised.value.message.fields == {"measurement": name, "value": value, "relative_to": relative_to}


@pytest.mark.parametrize(
    ("options", "code", "option"),
    [
        ({"ease": -8}, "out_of_range", "ease"),
        ({"waistband": 50}, "out_of_range", "waistband"),
        ({"waistband": 1}, "out_of_range", "waistband"),
        ({"waistband": 12, "rise": "low"}, "waistband_too_low", None),
        ({"fabric": "denim"}, "invalid_choice", "fabric"),
        ({"fabric": "firm", "stretch": 0.5}, "conflicting_options", "fabric"),
        ({"alter": "length=-15", "length": "short"}, "invalid_alteration", None),
    ],
)
def test_invalid_options_are_rejected(options, code, option):
    with pytest.raises((OptionError, DraftError)) as raised:
        sloper.draft("leggings", WOMAN, **options)
    assert (raised.value.code, raised.value.option) == (code, option)


@pytest.mark.parametrize(("alter", "detail"), [("cafl=1", '"calf"'), ("calf=20", "15 cm")])
def test_invalid_alteration_reports_suggestion_or_limit(alter, detail):
    with pytest.raises(OptionError, match=detail):
        sloper.draft("leggings", WOMAN, alter=alter)
