"""Building an avatar from a body's measurements."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from sloper.avatar.fitting import fit_vertices
from sloper.avatar.initial_shape import InitialShape, build_initial_shape
from sloper.avatar.measuring import MIRROR_X, measure_avatar
from sloper.avatar.model import TOLERANCES, Avatar, Region
from sloper.avatar.template import load_template
from sloper.core.anatomy import STRICT_ORDER_CONSTRAINTS
from sloper.core.arrays import Floats, Ints
from sloper.core.body import Body
from sloper.core.errors import InputError, format_names
from sloper.core.measurements import MEASUREMENTS
from sloper.core.units import CM

REQUIRED_MEASUREMENTS = (*TOLERANCES, "biceps_girth")
# Wider than in any survey. Outside these ratios the mesh would fold, or a girth would be taken on the wrong part.
PROPORTIONS = (
    ("knee_height", "crotch_height", 0.45, 0.75),
    ("crotch_height", "stature", 0.36, 0.60),
    ("waist_height", "stature", 0.55, 0.74),
    ("hip_height", "crotch_height", 0.88, 1.35),
    ("calf_height", "knee_height", 0.50, 0.92),
)


def make_avatar(body: Body) -> Avatar:
    """Return the avatar of `body`, which must have all of `REQUIRED_MEASUREMENTS`, as an estimated body does.

    Measurements that the mesh does not match within `TOLERANCES` are listed in the avatar's `misses`.
    """
    _validate_body(body)
    shape = build_initial_shape(body)
    left_faces = load_template().faces
    left_vertices = fit_vertices(shape, body)
    left_vertices[:, 1] -= left_vertices[:, 1].min()
    regions = _classify_regions(left_vertices, shape)

    is_paired = shape.vertices[:, 0] != 0
    left_vertices[~is_paired, 0] = 0
    mirror_indices = np.where(is_paired, len(left_vertices) + np.cumsum(is_paired) - 1, np.arange(len(left_vertices)))
    vertices = np.vstack([left_vertices, MIRROR_X * left_vertices[is_paired]])
    faces = np.vstack([left_faces, mirror_indices[left_faces[:, ::-1]]])
    regions = np.r_[regions, np.where(regions == Region.LEFT_LEG, Region.RIGHT_LEG, regions)[is_paired]]
    for array in (vertices, faces, regions):
        array.setflags(write=False)

    avatar = Avatar(vertices, faces, regions, shape.levels, body.sex, misses={})
    errors = {name: value - body[name] for name, value in measure_avatar(avatar).items()}
    return replace(avatar, misses={name: error for name, error in errors.items() if abs(error) > TOLERANCES[name]})


def _validate_body(body: Body) -> None:
    """Raise an `InputError` if a required measurement is missing, out of range, out of order or disproportionate."""

    def make_error(text: str, code: str, name: str) -> InputError:
        """Return an error with the message `text` that carries the measurement `name` and its value."""
        return InputError(text, code=code, hint="Check the measurements.", measurement=name, value=body[name])

    if missing_names := [name for name in REQUIRED_MEASUREMENTS if name not in body]:
        text = f"An avatar requires {format_names(missing_names)}."
        hint = "Estimate them with estimate_body first."
        raise InputError(text, code="missing_measurement", hint=hint, measurement=missing_names[0])
    for name in REQUIRED_MEASUREMENTS:
        if not MEASUREMENTS[name].minimum <= body[name] <= MEASUREMENTS[name].maximum:
            raise make_error(MEASUREMENTS[name].format_range_error(body[name], CM), "out_of_range", name)
    for order in STRICT_ORDER_CONSTRAINTS:
        for name, max_name in pairwise(order):
            if body[name] >= body[max_name]:
                text = (
                    f"{name} must be less than {max_name} ({CM.format(body[max_name])}), got {CM.format(body[name])}."
                )
                raise make_error(text, "measurements_out_of_order", name)
    for name, divisor, min_ratio, max_ratio in PROPORTIONS:
        ratio = body[name] / body[divisor]
        if not min_ratio <= ratio <= max_ratio:
            text = f"For an avatar, {name} must be {min_ratio:.0%} to {max_ratio:.0%} of {divisor}, got {ratio:.0%}."
            raise make_error(text, "impossible_proportion", name)


def _classify_regions(vertices: Floats, shape: InitialShape) -> Ints:
    """Return the `Region` of each vertex of the left half. The first matching mask takes precedence."""
    y = vertices[:, 1]
    masks = {
        Region.ARMS: load_template().arm_weights >= 0.5,
        Region.HEAD: y > shape.heights["neck"],
        Region.FEET: y < shape.heights["ankle"],
        Region.LEFT_LEG: (y < shape.heights["crotch"]) & (shape.vertices[:, 0] > 0),
    }
    return np.select(list(masks.values()), list(masks), Region.TRUNK)
