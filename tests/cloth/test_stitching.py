import json
from contextlib import contextmanager
from itertools import product

import numpy as np
import pytest
import shapely

import sloper
from sloper.cloth.stitching import stitch_leg_garment
from sloper.core.errors import InputError
from sloper.core.pattern import Pattern

OPTIONS = {"waistband": (0, 5), "gusset": (False, True), "one_piece": (False, True), "length": ("ankle", "short")}


@contextmanager
def assert_input_error(code, **fields):
    with pytest.raises(InputError) as raised:
        yield
    assert raised.value.code == code
    assert fields.items() <= raised.value.message.fields.items()


def edit_pattern(pattern, edit):
    fields = pattern.model_dump(mode="json")
    edit(fields)
    return Pattern.model_validate(fields)


@pytest.mark.parametrize("choice", list(product(*OPTIONS.values())), ids=str)
def test_every_style_stitches_into_tube_with_finished_measurements(woman, choice):
    pattern = sloper.draft("leggings", woman, **dict(zip(OPTIONS, choice, strict=True)))
    garment, openings = stitch_leg_garment(pattern, pattern.fabric, 18)
    area = sum(shapely.Polygon(piece.outline.xy).area for piece in pattern.pieces.values())
    assert garment.areas.min() > 0
    assert garment.areas.sum() == pytest.approx(area, rel=0.002)
    assert 2 * garment.compute_rest_distances(openings.top)[-1] == pytest.approx(pattern.finished["waist"], abs=1)
    assert garment.compute_rest_distances(openings.hem)[-1] == pytest.approx(pattern.finished["hem"], abs=1)


def test_result_is_independent_of_piece_and_edge_names(woman):
    pattern = sloper.draft("leggings", woman, gusset=True)
    text = json.dumps(pattern.model_dump(mode="json", include={"pieces", "seams"}))
    names = {*pattern.pieces, *(edge for piece in pattern.pieces.values() for edge in piece.edges)}
    for index, name in enumerate(sorted(names)):
        text = text.replace(f'"{name}"', f'"n{index}"')
    renamed_pattern = edit_pattern(pattern, lambda fields: fields.update(json.loads(text), garment="tights"))
    assert not names & renamed_pattern.pieces.keys()
    expected, actual = (sloper.try_on(variant, mesh=30).fields.strain for variant in (pattern, renamed_pattern))
    assert np.sort(actual) == pytest.approx(np.sort(expected), abs=0.002)


def test_missing_seam_is_rejected(leggings):
    for index in range(len(leggings.seams)):
        with assert_input_error("invalid_topology"):
            stitch_leg_garment(
                edit_pattern(leggings, lambda fields, index=index: fields["seams"].pop(index)), leggings.fabric, 30
            )


def test_duplicate_seam_is_rejected(leggings):
    with assert_input_error("duplicate_seam", value=2):
        sloper.try_on(edit_pattern(leggings, lambda fields: fields["seams"].append(fields["seams"][0])))


def test_self_intersecting_piece_is_rejected(leggings):
    def add_self_intersection(fields):
        hem = fields["pieces"]["front"]["edges"]["hem"]
        hem.insert(1, [hem[0][0] + 900, hem[0][1] + 300])

    with assert_input_error("invalid_outline", piece="front"):
        sloper.try_on(edit_pattern(leggings, add_self_intersection))


def test_vertex_limit_is_enforced(leggings):
    def enlarge_pieces(fields):
        for piece in fields["pieces"].values():
            piece["edges"] = {name: (8 * np.array(points)).tolist() for name, points in piece["edges"].items()}

    with assert_input_error("limit_exceeded", option="mesh"):
        sloper.try_on(edit_pattern(leggings, enlarge_pieces))


def test_upper_body_garment_is_rejected(leggings):
    def relabel_as_shirt(fields):
        fields["garment"] = "shirt"
        for piece in fields["pieces"].values():
            piece["levels"].pop("thigh", None)

    with assert_input_error("unsupported_garment", value="shirt"):
        sloper.try_on(edit_pattern(leggings, relabel_as_shirt))
