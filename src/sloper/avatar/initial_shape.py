"""The initial shape: the template blended to a body's build, scaled to its stature and warped to its heights."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from sloper.avatar.measuring import TapeMeasure
from sloper.avatar.template import BlendedShape, load_template, smoothstep
from sloper.core.arrays import Floats
from sloper.core.body import Body

MALE_BLEND_WEIGHTS = {"female": 0.0, "male": 1.0, None: 0.5}
TRUNK_GIRTHS = ("waist", "abdomen", "hip")  # their sum over stature selects the blend of lean and heavy
THIGH_DROP_RATIO = 0.018  # of stature: the gluteal fold is about 30 mm below the crotch
MIN_STRETCH, MAX_STRETCH = 0.55, 1.5  # of the template's span between two landmarks, to keep triangles regular
SEAT_DROP_RANGE = (-5.0, 60.0)  # mm that the pelvis may drop relative to the crotch
ARCH_MM = 75.0  # the distance from the midline at which that drop applies in full
INSTEP_HEIGHT_RATIO = 0.3  # of the ankle height: below it, the foot is independent of the ankle girth
RELAXED_BICEPS_RATIO = 0.94  # of the flexed girth
UPPER_ARM_RANGE = (0.75, 1.35)  # scale factors; a thicker arm would intersect the chest


@dataclass(frozen=True)
class InitialShape:
    """The left half of a body, at its final heights.

    Attributes:
        vertices: Positions in mm, shape (vertex count, 3).
        anchors: The point whose displacement each vertex copies: itself on the trunk and legs, the shoulder on the
            arm and the ankle on the foot, so that the arm and foot move rigidly.
        heights: The heights of the template's landmarks after warping.
        levels: The height at which each girth is measured.
    """

    vertices: Floats
    anchors: Floats
    heights: dict[str, float]
    levels: dict[str, float]


def build_initial_shape(body: Body) -> InitialShape:
    """Return the starting point for fitting the girths of `body`."""
    template = load_template()
    male_weight = MALE_BLEND_WEIGHTS[body.sex]
    girth_ratio = sum(body[f"{name}_girth"] for name in TRUNK_GIRTHS) / body["stature"]
    lean_ratio, heavy_ratio = (_compute_girth_ratio(template.blend_shapes(male_weight, weight)) for weight in (0, 1))
    heavy_weight = float(np.clip((girth_ratio - lean_ratio) / (heavy_ratio - lean_ratio), 0, 1))
    shape = template.blend_shapes(male_weight, heavy_weight)
    scale = body["stature"] / shape.heights["crown"]
    joints = scale * shape.arm_joints
    landmarks = {name: scale * height for name, height in shape.heights.items()}
    vertices = _scale_upper_arm(scale * shape.vertices, joints, RELAXED_BICEPS_RATIO * body["biceps_girth"])

    ankle_centre = TapeMeasure(vertices, template.tape_edges).compute_section(landmarks["ankle"]).points.mean(axis=0)
    anchors = vertices + template.arm_weights[:, None] * (joints[0] - vertices)
    foot_weights = smoothstep(vertices[:, 1], landmarks["ankle"], INSTEP_HEIGHT_RATIO * landmarks["ankle"])
    anchors[:, ::2] += foot_weights[:, None] * (ankle_centre - vertices)[:, ::2]
    # A low seat lowers the whole pelvis except the crotch, whose height is measured.
    seat_drop = (landmarks["hip"] - landmarks["crotch"]) - (body["hip_height"] - body["crotch_height"])
    midline_warp = _build_height_warp(landmarks, body, 0)
    side_warp = _build_height_warp(landmarks, body, float(np.clip(seat_drop, *SEAT_DROP_RANGE)))
    side_weights = smoothstep(anchors[:, 0], 0, ARCH_MM)
    y = anchors[:, 1]
    shifts = (1 - side_weights) * midline_warp(y) + side_weights * side_warp(y) - y
    vertices[:, 1] += shifts
    anchors[:, 1] += shifts

    heights = {name: float(midline_warp(height)) for name, height in landmarks.items()}
    levels = {
        **{name: heights[name] for name in ("neck", "chest")},
        **{name: body[f"{name}_height"] for name in ("waist", "abdomen", "hip")},
        "thigh": body["crotch_height"] - THIGH_DROP_RATIO * body["stature"],
        **{name: body[f"{name}_height"] for name in ("knee", "calf")},
        "ankle": heights["ankle"],
    }
    return InitialShape(vertices, anchors, heights, {f"{name}_girth": level for name, level in levels.items()})


def _compute_girth_ratio(shape: BlendedShape) -> float:
    """Return the sum of `TRUNK_GIRTHS` divided by stature."""
    tape = TapeMeasure(shape.vertices, load_template().tape_edges)
    girths = (tape.compute_section(shape.heights[name]).measure_girth(both_sides=True).value for name in TRUNK_GIRTHS)
    return sum(girths) / shape.heights["crown"]


def _build_height_warp(landmarks: dict[str, float], body: Body, crotch_drop: float) -> PchipInterpolator:
    """Return a monotone map from the template's heights (`landmarks`, by name) to the body's, in mm.

    It is exact at the floor, knee, crown and crotch, which is lowered by `crotch_drop` mm. Other landmarks are
    limited by `MIN_STRETCH` and `MAX_STRETCH`. The waist and navel are 6 to 160 mm apart in surveys, so their
    midpoint is matched instead of either.
    """
    template_y = landmarks | {"floor": 0.0, "midriff": (landmarks["waist"] + landmarks["abdomen"]) / 2}
    crotch_height = body["crotch_height"] - crotch_drop
    body_y = {"floor": 0.0, "knee": body["knee_height"], "crotch": crotch_height, "crown": body["stature"]}
    for name, height, below, above in (
        ("ankle", template_y["ankle"], "floor", "knee"),
        ("calf", body["calf_height"], "ankle", "knee"),
        ("neck", template_y["neck"], "crotch", "crown"),
        ("midriff", (body["waist_height"] + body["abdomen_height"]) / 2, "crotch", "neck"),
        ("hip", body["hip_height"], "crotch", "midriff"),
    ):
        stretch = (body_y[above] - body_y[below]) / (template_y[above] - template_y[below])
        lower_span = stretch * (template_y[name] - template_y[below])
        upper_span = stretch * (template_y[above] - template_y[name])
        minimum = max(body_y[below] + MIN_STRETCH * lower_span, body_y[above] - MAX_STRETCH * upper_span)
        maximum = min(body_y[below] + MAX_STRETCH * lower_span, body_y[above] - MIN_STRETCH * upper_span)
        body_y[name] = float(np.clip(height, minimum, maximum))
    names = sorted(body_y, key=template_y.__getitem__)
    return PchipInterpolator([template_y[name] for name in names], [body_y[name] for name in names])


def _scale_upper_arm(vertices: Floats, joints: Floats, girth: float) -> Floats:
    """Return `vertices` with the arm scaled about its bones to biceps `girth`. The scaling fades towards the wrist."""
    arm_weights = load_template().arm_weights
    shoulder, elbow, wrist = joints

    def project_onto_bone(start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """Return each vertex's position along the bone, from 0 to 1, and its perpendicular offset."""
        t = (vertices - start) @ (end - start) / np.sum((end - start) ** 2)
        return t, vertices - start - t[:, None] * (end - start)

    upper_t, upper_offsets = project_onto_bone(shoulder, elbow)
    lower_t, lower_offsets = project_onto_bone(elbow, wrist)
    is_biceps = (arm_weights > 0.9) & (np.abs(upper_t - 0.6) < 0.1)  # fullest just past the middle of the bone
    radius = np.linalg.norm(upper_offsets[is_biceps], axis=1).mean()
    growth = np.clip(girth / (2 * np.pi * radius), *UPPER_ARM_RANGE) - 1
    offsets = upper_offsets + smoothstep(upper_t, 0.8, 1.2)[:, None] * (lower_offsets - upper_offsets)
    scales = growth * arm_weights * smoothstep(upper_t, -0.2, 0.6) * smoothstep(lower_t, 1.0, -0.2)
    return vertices + scales[:, None] * offsets
