"""The left half of a lean and a heavy body of each sex, generated from MakeHuman by scripts/bake_avatar.py."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from sloper.avatar.measuring import get_unique_edges
from sloper.core.arrays import Floats, Ints

LANDMARKS = ("ankle", "calf", "knee", "crotch", "hip", "abdomen", "waist", "chest", "neck", "crown")
STEPS_PER_MM = 16  # the finest quantisation at which the tallest shape fits in 16 bits


@dataclass(frozen=True)
class BlendedShape:
    """One left half, with the heights of its landmarks and the positions of its shoulder, elbow and wrist."""

    vertices: Floats
    heights: dict[str, float]
    arm_joints: Floats


@dataclass(frozen=True)
class AvatarTemplate:
    """The stored meshes. `shapes`, `heights` and `arm_joints` are indexed by (female, male), then (lean, heavy).

    `arm_weights` and `head_weights` are each vertex's rig weight for that part, from 0 to 1.
    """

    shapes: Floats
    heights: Floats
    arm_joints: Floats
    faces: Ints
    arm_weights: Floats
    head_weights: Floats
    tape_edges: Ints  # excludes the arm, which a tape passes under

    def blend_shapes(self, male_weight: float, heavy_weight: float) -> BlendedShape:
        """Return the bilinear blend of the four shapes. Both weights are from 0 to 1."""
        weights = np.outer([1 - male_weight, male_weight], [1 - heavy_weight, heavy_weight])
        heights = dict(zip(LANDMARKS, np.tensordot(weights, self.heights).tolist(), strict=True))
        return BlendedShape(np.tensordot(weights, self.shapes), heights, np.tensordot(weights, self.arm_joints))


@cache
def load_template() -> AvatarTemplate:
    """Return the template stored in template.npz."""
    with files("sloper.avatar").joinpath("template.npz").open("rb") as file, np.load(file) as archive:
        shapes = archive["shapes"] / STEPS_PER_MM
        faces = archive["faces"].astype(int)
        arm_weights, head_weights = archive["parts"] / 255
        edges = get_unique_edges(faces)
        tape_edges = edges[(arm_weights[edges] < 0.5).all(axis=1)]
        heights = archive["heights"]
        return AvatarTemplate(shapes, heights, archive["arm_joints"], faces, arm_weights, head_weights, tape_edges)


def smoothstep(values: Floats, start: float, end: float) -> Floats:
    """Return the cubic Hermite step from 0 at `start` to 1 at `end`. `end` may be less than `start`."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)
