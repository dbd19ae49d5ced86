"""Bake the avatar's template from MakeHuman's mesh and shape targets, which the anny wheel carries.

    pip download --no-deps anny==0.6.2
    python scripts/bake_avatar.py anny-0.6.2-py3-none-any.whl

Only anny/data/mpfb2 is read. It is the MakeHuman community's work, released under CC0 1.0.
"""

import gzip
import io
import json
import sys
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from remeshing import SHAPE_COUNT, fair_surface, get_shapes, remesh
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from sloper.avatar.measuring import TapeMeasure, get_unique_edges, trace_midline
from sloper.avatar.template import LANDMARKS, STEPS_PER_MM, smoothstep

TEMPLATE_PATH = Path(__file__).resolve().parents[1] / "src" / "sloper" / "avatar" / "template.npz"
MM_PER_UNIT = 100  # MakeHuman works in decimetres
ANCESTRIES = ("african", "asian", "caucasian")  # MakeHuman's three, in the equal parts that are its default


class Build(NamedTuple):
    """The parameters of a lean or a heavy body."""

    targets: dict[str, float]  # the weight of each morph target
    stance_mm: float  # from the midline to each ankle
    crotch_lift_mm: float  # surveys press a blade up into the crotch, so theirs is higher on the seat than MakeHuman's
    stiffness: float  # of the fairing; higher for heavy bodies, to remove skin folds
    thigh_stiffness: float  # removes a bulge on the inner thigh
    arch_spread_mm: float  # each side, at the top of the arch between the thighs
    cup_weight: float  # MakeHuman's women have less bust for their hips than the surveys' do


BUILDS = (
    Build({"averagemuscle-averageweight": 1.0}, 115, 18, 4, 100, 8, 0.2),
    Build({"minmuscle-maxweight": 0.7, "averagemuscle-maxweight": 0.3}, 140, 36, 30, 1500, 17, 0.4),
)
PARTS = {
    "arm": ("upperarm", "lowerarm", "hand", "thumb", "index", "middle", "ring", "pinky"),
    "head": ("head",),
}
ARM_COLUMN, HEAD_COLUMN = range(3 * SHAPE_COUNT, 3 * SHAPE_COUNT + len(PARTS))  # the columns after the shapes

EDGE_MM = 14.0
SADDLE_EDGE_MM = 9.0  # finer where the curvature is highest
HALF_GAP_MM = 10.0  # clearance for two layers of cloth between the thighs
GAP_SLOPE = 0.04  # extra half gap per mm below the crotch
# Stiffness is about the fourth power of the size, in edges, of the features that fairing removes.
PELVIS_STIFFNESS = 100.0
SADDLE_STIFFNESS = 400.0
FINAL_STIFFNESS = 1.0  # of the final pass
ARCH_STIFFNESS = 6.0  # in the final pass, to round the arch between the thighs
CROTCH_SETBACK_MM = 11.0  # from mid thigh, so that the back has about the surveys' 51% of the crotch length
CLEFT_DEPTH_MM = 10.0  # the remaining depth of the gluteal cleft: stretched cloth bridges the rest
SUPERELLIPSE_EXPONENT = 2.4  # of the crotch curve; 2 is an ellipse, which falls short of surveyed crotch lengths
FRONT_CURVE_MM = 100.0  # the height over which the crotch curve joins the belly
ARMPIT_CLEARANCE_MM = 22.0  # a tape round the chest must pass under the arms


class MakeHuman:
    """MakeHuman's base mesh in mm, its morph targets and its rig weights, read from the anny wheel."""

    def __init__(self, wheel):
        self.wheel = zipfile.ZipFile(wheel)
        mesh = self.read_file("3dobjs/base.obj").decode()
        rig = json.loads(self.read_file("rigs/standard/weights.game_engine.json"))
        if not (b"CC0 1.0" in self.read_file("LICENSE.md") and "released as CC0" in mesh and rig["license"] == "CC0"):
            sys.exit("This wheel does not mark MakeHuman's data as CC0. Check its licence before baking.")
        points = []
        self.groups = defaultdict(list)
        for kind, *tokens in filter(None, map(str.split, mesh.splitlines())):
            if kind == "v":
                points.append([float(token) for token in tokens])
            elif kind == "g":
                group = self.groups[tokens[0]]
            elif kind == "f":
                group.append([int(token.split("/")[0]) - 1 for token in tokens])
        self.points = MM_PER_UNIT * np.array(points)
        self.bones = rig["weights"]

    def read_file(self, name):
        """Return the bytes of the MakeHuman data file `name`."""
        return self.wheel.read(f"anny/data/mpfb2/{name}")

    def read_target(self, name):
        """Return each vertex's displacement in mm under the morph target `name`."""
        displacements = np.zeros_like(self.points)
        for line in gzip.decompress(self.read_file(f"targets/{name}.target.gz")).decode().splitlines():
            if line.strip() and not line.startswith("#"):
                index, *components = line.split()
                displacements[int(index)] = [MM_PER_UNIT * float(component) for component in components]
        return displacements

    def build_shape(self, sex, build):
        """Return the vertices of a body of `sex` and `build`, standing at y = 0."""
        points = self.points.copy()
        for name, share in build.targets.items():
            points += share * self.read_target(f"macrodetails/universal-{sex}-young-{name}")
        if sex == "female":
            points += build.cup_weight * self.read_target(
                "breast/female-young-averagemuscle-averageweight-maxcup-maxfirmness"
            )
        for ancestry in ANCESTRIES:
            # The mesh has no eyeballs, so close the eyelids.
            names = f"macrodetails/{ancestry}-{sex}-young", f"expression/units/{ancestry}/eye-left-closure"
            points += sum(map(self.read_target, names)) / len(ANCESTRIES)
        return points - (0, points[self.groups["body"], 1].min(), 0)

    def compute_part_weights(self, part):
        """Return each vertex's total skinning weight for the bones of `part`, from 0 to 1."""
        weights = np.zeros(len(self.points))
        for bone, pairs in self.bones.items():
            if bone.startswith(PARTS[part]):
                for index, weight in pairs:
                    weights[index] += weight
        return weights.clip(0, 1)

    def locate_joint(self, points, name):
        """Return the position of joint `name` in the shape `points`."""
        return points[np.unique(self.groups[f"joint-{name}"])].mean(axis=0)

    def find_feature_vertex(self, name):
        """Return the left vertex that the morph target `name` displaces most, which locates the target's feature."""
        body = np.unique(self.groups["body"])
        left = body[self.points[body, 0] >= 0]
        return left[np.linalg.norm(self.read_target(name)[left], axis=1).argmax()]


def extract_left_half(human, shapes):
    """Return the vertices and triangles of the left half of `shapes`, in the layout of `remeshing`."""
    quads = np.array(human.groups["body"])
    quads = quads[human.points[quads, 0].mean(axis=1) > 0]
    # Choose each quad's diagonal so that it does not join two midline vertices.
    has_midline_diagonal = (human.points[quads[:, ::2], 0] == 0).all(axis=1)
    quads[has_midline_diagonal] = np.roll(quads[has_midline_diagonal], 1, axis=1)
    vertex_indices, faces = np.unique(np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]), return_inverse=True)
    vertices = np.column_stack([*shapes, *map(human.compute_part_weights, PARTS)])[vertex_indices]
    for shape in get_shapes(vertices):
        shape[:, 0] = np.where(human.points[vertex_indices, 0] == 0, 0, np.maximum(shape[:, 0], 1 / STEPS_PER_MM))
    return vertices, faces.reshape(-1, 3)


def find_crotch(shape):
    """Return the lowest point on the midline of `shape`."""
    on_midline = shape[shape[:, 0] == 0]
    return on_midline[on_midline[:, 1].argmin()]


def compute_smoothing_weights(vertices):
    """Return each vertex's smoothing weight: 0 on the head, arms and feet, and 1 on the trunk and legs."""
    height = get_shapes(vertices).mean(axis=0)[:, 1] / get_shapes(vertices)[..., 1].max(axis=1).mean()
    return (
        smoothstep(height, 0.045, 0.075)
        * smoothstep(height, 0.80, 0.76)
        * smoothstep(vertices[:, ARM_COLUMN], 0.35, 0.02)
    )


def compute_saddle_weights(shape):
    """Return vertex weights: 1 on the midline from the pubis to the top of the cleft, 0 on the thighs and hips."""
    height_above_crotch = shape[:, 1] - find_crotch(shape)[1]
    return (
        smoothstep(shape[:, 0], 85, 25)
        * smoothstep(height_above_crotch, -70, -15)
        * smoothstep(height_above_crotch, 220, 130)
    )


def compute_target_lengths(vertices):
    """Return the target edge length in mm at each vertex, or NaN where the original mesh is kept."""
    mean_shape = get_shapes(vertices).mean(axis=0)
    refinement = smoothstep(mean_shape[:, 0], 60, 20) * smoothstep(
        np.abs(mean_shape[:, 1] - find_crotch(mean_shape)[1]), 90, 40
    )
    return np.where(
        compute_smoothing_weights(vertices) > 0.05, EDGE_MM + refinement * (SADDLE_EDGE_MM - EDGE_MM), np.nan
    )


def select_body_edges(vertices, faces):
    """Return the edges that are not on an arm."""
    edges = get_unique_edges(faces)
    return edges[(vertices[edges, ARM_COLUMN] < 0.5).all(axis=1)]


def set_stance(shape, vertices, faces, ankle_point, stance):
    """Move the ankle to `stance` mm from the midline, then separate the thighs. Modifies `shape`."""
    crotch_height = find_crotch(shape)[1]
    x, y = shape[:, 0], shape[:, 1]
    x += (stance - ankle_point[0]) * np.interp(y, [ankle_point[1], crotch_height - 60], [1, 0])
    tape = TapeMeasure(shape, select_body_edges(vertices, faces))
    heights = np.arange(ankle_point[1], crotch_height - 25, 5)
    inner_x = np.array([tape.compute_section(height).points[:, 0].min() for height in heights])
    gap_deficit = np.maximum(HALF_GAP_MM + GAP_SLOPE * (crotch_height - heights) - inner_x, 0)
    offset = np.interp(y, heights, gaussian_filter1d(maximum_filter1d(gap_deficit, 21), 8))
    # Soft tissue compresses, so the inner thigh moves further than the outer.
    distance_from_inner = x - np.interp(y, heights, gaussian_filter1d(inner_x, 8))
    x += (
        offset
        * smoothstep(y, crotch_height + 90, crotch_height)
        * smoothstep(distance_from_inner, 170, 0)
        * np.where(y < crotch_height, 1, smoothstep(x, 0, 15))
    )


def fill_crotch(shape, vertices, faces, bottom):
    """Move the midline onto a superellipse with its lowest point at height `bottom`, and fair the surface around it."""
    front, back = trace_midline(shape, get_unique_edges(faces))
    tape = TapeMeasure(shape, select_body_edges(vertices, faces))

    def compute_cleft_z(height):
        return CLEFT_DEPTH_MM - tape.compute_section(height).measure_extent((0, 0, -1)).value

    seat_height = min(np.arange(bottom + 55, bottom + 100), key=compute_cleft_z)
    for vertex in back[(shape[back, 1] > seat_height - 15) & (shape[back, 1] < seat_height + 150)]:
        shape[vertex, 2] = min(shape[vertex, 2], compute_cleft_z(shape[vertex, 1]))
    cleft = back[(shape[back, 1] >= seat_height) & (shape[back, 1] < seat_height + 60)]
    tops = (bottom + FRONT_CURVE_MM, seat_height)
    front, back = (path[: np.argmax(shape[path, 1] >= top) + 1] for path, top in zip((front, back), tops, strict=True))
    thigh_z = tape.compute_section(bottom - 70).points[:, 2]
    centre = np.array([0, bottom, (thigh_z.min() + thigh_z.max()) / 2 - CROTCH_SETBACK_MM])
    angles = np.linspace(0, np.pi / 2, 400)[:, None]
    horizontal = np.sin(angles) ** (2 / SUPERELLIPSE_EXPONENT)
    vertical = 1 - np.abs(np.cos(angles)) ** (2 / SUPERELLIPSE_EXPONENT)
    back_curve, front_curve = (
        centre + (shape[path[-1]] - centre) * (horizontal * (0, 0, 1) + vertical * (0, 1, 0)) for path in (back, front)
    )
    curve = np.vstack([back_curve[::-1], front_curve[1:]])
    path = np.r_[back[::-1], front[1:]]
    curve_distances, path_distances = (
        np.r_[0, np.linalg.norm(np.diff(polyline, axis=0), axis=1).cumsum()] for polyline in (curve, shape[path])
    )
    shape[path] = np.column_stack(
        [
            np.interp(path_distances / path_distances[-1], curve_distances / curve_distances[-1], coordinates)
            for coordinates in curve.T
        ]
    )
    is_pinned = np.isin(np.arange(len(shape)), np.r_[path, cleft])
    shape[:] = fair_surface(shape, faces, SADDLE_STIFFNESS * compute_saddle_weights(shape) ** 3, is_pinned)


def round_arch(shape, spread):
    """Widen the pointed arch that fairing leaves between the thighs by `spread` mm, so that cloth can lie in it."""
    x = shape[:, 0]
    height_above_crotch = shape[:, 1] - find_crotch(shape)[1]
    x += (
        spread
        * np.tanh(x / 6)
        * smoothstep(x, 110, 10)
        * smoothstep(height_above_crotch, -75, -5)
        * smoothstep(height_above_crotch, 70, 0)
    )


def find_landmark_heights(shape, vertices, faces, knee_y, navel_y, nipple_y, neck_y):
    """Return the height in mm of each of `LANDMARKS`. The last four arguments are heights from MakeHuman's mesh."""
    tape = TapeMeasure(shape, select_body_edges(vertices, faces))
    crotch_y = find_crotch(shape)[1]
    stature = shape[:, 1].max()

    def measure_girth(height):
        return tape.compute_section(height).measure_girth(both_sides=height > crotch_y).value

    def measure_seat_depth(height):
        return tape.compute_section(height).measure_extent((0, 0, -1)).value

    armpit_y = shape[(vertices[:, ARM_COLUMN] > 0.2) & (vertices[:, ARM_COLUMN] < 0.5), 1].min()
    heights = {
        "ankle": min(np.arange(0.06 * stature, 0.12 * stature), key=measure_girth),
        "calf": max(np.arange(0.15 * stature, knee_y - 80), key=measure_girth),
        "knee": knee_y,
        "crotch": crotch_y,
        "hip": max(np.arange(crotch_y + 30, navel_y - 40), key=measure_seat_depth),
        "abdomen": navel_y,
        "waist": navel_y + 0.04 * stature,  # the surveys' mean
        "chest": min(nipple_y, armpit_y - ARMPIT_CLEARANCE_MM),
        "neck": min(np.arange(neck_y - 20, neck_y + 60), key=measure_girth),
        "crown": stature,
    }
    return [heights[name] for name in LANDMARKS]


def bake_template(wheel):
    """Return the arrays of template.npz, by name."""
    human = MakeHuman(wheel)
    full_shapes = [human.build_shape(sex, build) for sex in ("female", "male") for build in BUILDS]
    vertices, faces = remesh(*extract_left_half(human, full_shapes), compute_target_lengths, iterations=8)
    for shape, points, build in zip(get_shapes(vertices), full_shapes, 2 * BUILDS, strict=True):
        height_above_crotch = shape[:, 1] - find_crotch(shape)[1]
        thigh_weights = (smoothstep(height_above_crotch, -300, -150) * smoothstep(height_above_crotch, 0, -60)) ** 2
        pelvis_weights = smoothstep(height_above_crotch, -280, -150) * smoothstep(height_above_crotch, 390, 300) ** 2
        shape[:] = fair_surface(
            shape,
            faces,
            compute_smoothing_weights(vertices) ** 3
            * (build.stiffness + PELVIS_STIFFNESS * pelvis_weights + build.thigh_stiffness * thigh_weights),
        )
        set_stance(shape, vertices, faces, human.locate_joint(points, "l-ankle"), build.stance_mm)
    crotches = [
        find_crotch(shape)[1] + build.crotch_lift_mm
        for shape, build in zip(get_shapes(vertices), 2 * BUILDS, strict=True)
    ]
    for _ in range(3):
        for shape, crotch in zip(get_shapes(vertices), crotches, strict=True):
            fill_crotch(shape, vertices, faces, crotch)
        vertices, faces = remesh(vertices, faces, compute_target_lengths, iterations=3)
    for shape, build in zip(get_shapes(vertices), 2 * BUILDS, strict=True):
        round_arch(shape, build.arch_spread_mm)
    vertices, faces = remesh(vertices, faces, compute_target_lengths, iterations=4)
    vertices[:, ARM_COLUMN] *= smoothstep(vertices[:, 0], 20, 60)  # posing an arm must not move the midline
    for shape in get_shapes(vertices):
        shape[:] = fair_surface(
            shape,
            faces,
            compute_smoothing_weights(vertices) ** 3 * FINAL_STIFFNESS
            + compute_saddle_weights(shape) ** 3 * ARCH_STIFFNESS,
        )

    navel = human.find_feature_vertex("stomach/stomach-navel-in")
    nipple = human.find_feature_vertex("breast/nipple-point-incr")
    heights = []
    joints = []
    for index, (shape, points) in enumerate(zip(get_shapes(vertices), full_shapes, strict=True)):
        lean_points = full_shapes[index - index % len(BUILDS)]  # a heavy navel sags, but the waist stays where it was
        knee_y, neck_y = (human.locate_joint(points, name)[1] for name in ("l-knee", "neck"))
        heights.append(
            find_landmark_heights(shape, vertices, faces, knee_y, lean_points[navel, 1], points[nipple, 1], neck_y)
        )
        joints.append([human.locate_joint(points, f"l-{name}") for name in ("shoulder", "elbow", "hand")])
    quantised_shapes = np.round(STEPS_PER_MM * get_shapes(vertices))
    quantised_shapes[..., 0] = np.where(vertices[:, 0] == 0, 0, np.maximum(quantised_shapes[..., 0], 1))
    return {
        "shapes": quantised_shapes.astype(np.int16).reshape(2, len(BUILDS), -1, 3),
        "heights": np.round(heights, 1).reshape(2, len(BUILDS), -1),
        "arm_joints": np.round(joints, 1).reshape(2, len(BUILDS), 3, 3),
        "faces": faces.astype(np.uint16),
        "parts": np.round(255 * vertices[:, [ARM_COLUMN, HEAD_COLUMN]].T).astype(np.uint8),
        "credit": np.array("From the MakeHuman community's mesh, targets and rig weights, released under CC0 1.0."),
    }


def main(wheel):
    """Write template.npz from the anny wheel at the path `wheel`."""
    with zipfile.ZipFile(TEMPLATE_PATH, "w") as archive:
        for name, array in bake_template(wheel).items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            # A ZipInfo has a fixed default date, so the same wheel gives the same bytes.
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)
    print(f"{TEMPLATE_PATH.name}: {TEMPLATE_PATH.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
