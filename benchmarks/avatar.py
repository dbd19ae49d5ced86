"""Print the error of avatars against surveyed bodies: `python -m benchmarks.avatar SURVEY_DIRECTORY`.

It measures with trimesh's sections and shapely's convex hulls, and shares no code with the avatar's own tape measure.
"""

import sys
import time
from pathlib import Path

import numpy as np
import shapely
import trimesh
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

import sloper
from sloper.avatar.making import make_avatar
from sloper.avatar.model import TOLERANCES, Avatar, Region
from sloper.reports.rendering import render

RANDOM_SAMPLE_SIZE = 80  # for each survey and sex, in addition to its extremes
LEG_GIRTHS = ("thigh_girth", "knee_girth", "calf_girth", "ankle_girth")
PLANE_OFFSET_MM = 1e-3  # so that a section plane contains no vertex
PLATEAU_TOLERANCE_MM = 1.0  # a seat or calf within this of its maximum counts as the maximum


def extract_band(avatar: Avatar, min_height: float = -np.inf, max_height: float = np.inf) -> trimesh.Trimesh:
    """Return the faces of `avatar` that overlap the heights from `min_height` to `max_height`, in mm."""
    heights = avatar.vertices[avatar.faces, 1]
    vertex_indices, faces = np.unique(
        avatar.faces[(heights.max(axis=1) >= min_height) & (heights.min(axis=1) <= max_height)], return_inverse=True
    )
    return trimesh.Trimesh(avatar.vertices[vertex_indices], faces.reshape(-1, 3), process=False)


def find_section_loops(mesh: trimesh.Trimesh, axis: int, offset: float) -> list[np.ndarray]:
    """Return the segments, shape (n, 2, 3), of each connected curve where a plane normal to `axis` cuts `mesh`."""
    normal = np.eye(3)[axis]
    segments = trimesh.intersections.mesh_plane(mesh, normal, (offset + PLANE_OFFSET_MM) * normal)
    endpoint_ids = trimesh.grouping.unique_rows(segments.reshape(-1, 3), digits=5)[1].reshape(-1, 2)
    loop_count, labels = connected_components(
        coo_matrix((np.ones(len(endpoint_ids)), endpoint_ids.T), shape=(endpoint_ids.max() + 1,) * 2)
    )
    return [segments[labels[endpoint_ids[:, 0]] == label] for label in range(loop_count)]


def find_inner_outline(mesh: trimesh.Trimesh, height: float) -> np.ndarray:
    """Return the x and z of the trunk's outline at `height`, or of the left leg's below the crotch."""
    left_outlines = [
        loop.reshape(-1, 3)[:, ::2] for loop in find_section_loops(mesh, 1, height) if loop[..., 0].max() > 0
    ]
    return min(left_outlines, key=lambda points: points[:, 0].min())


def measure_girth(mesh: trimesh.Trimesh, height: float, *, one_leg: bool) -> float:
    """Return the perimeter in mm of the convex hull of the section at `height`."""
    points = find_inner_outline(mesh, height)
    if not one_leg and points[:, 0].min() > 0:  # the seat is below the crotch, so enclose both legs
        points = np.vstack([loop.reshape(-1, 3)[:, ::2] for loop in find_section_loops(mesh, 1, height)])
        points = points[np.abs(points[:, 0]) <= find_inner_outline(mesh, height)[:, 0].max() + PLANE_OFFSET_MM]
    return shapely.multipoints(points).convex_hull.length


def find_fullest_height(measure, level: float) -> float:
    """Return the height nearest to `level`, within 60 mm, at which `measure(height)` is at its maximum."""
    offsets = np.array(
        [0, *(sign * distance for distance in (1, 2, 3, 5, 8, 12, 18, 25, 35, 45, 60) for sign in (1, -1))]
    )
    values = np.array([measure(level + offset) for offset in offsets])
    return level + offsets[np.argmax(values >= values.max() - PLATEAU_TOLERANCE_MM)]


def measure_avatar(avatar: Avatar) -> dict[str, float]:
    """Return the measurements of `avatar` in mm, except the waist, abdomen and knee heights, which have no landmark."""
    levels = avatar.levels
    girths = {
        name: measure_girth(extract_band(avatar, level - 1, level + 1), level, one_leg=name in LEG_GIRTHS)
        for name, level in levels.items()
    }
    hip_level, calf_level, waist_level = (levels[f"{name}_girth"] for name in ("hip", "calf", "waist"))
    hip_band = extract_band(avatar, hip_level - 61, hip_level + 61)
    calf_band = extract_band(avatar, calf_level - 61, calf_level + 61)
    (profile,) = find_section_loops(extract_band(avatar, 0, waist_level + 1), 0, 0)
    crotch_point = min(profile.reshape(-1, 3), key=lambda point: point[1])
    clipped_heights = np.minimum(profile[..., 1], waist_level)
    lengths = np.linalg.norm(profile[:, 0] - profile[:, 1], axis=1)
    crosses_waist = profile[..., 1].max(axis=1) > waist_level
    lengths[crosses_waist] *= np.ptp(clipped_heights[crosses_waist], axis=1) / np.ptp(
        profile[crosses_waist, :, 1], axis=1
    )
    return girths | {
        "stature": np.ptp(avatar.vertices[:, 1]),
        "hip_height": find_fullest_height(lambda height: -find_inner_outline(hip_band, height)[:, 1].min(), hip_level),
        "calf_height": find_fullest_height(lambda height: measure_girth(calf_band, height, one_leg=True), calf_level),
        "crotch_height": crotch_point[1],
        "crotch_length": lengths.sum(),
        "crotch_length_back": lengths[profile[..., 2].mean(axis=1) < crotch_point[2]].sum(),
    }


def inspect_surface(avatar: Avatar) -> dict[str, float]:
    """Return the mesh quality metrics that affect a cloth solver, from the ankles to the lower ribs."""
    vertices = avatar.vertices
    low, high = avatar.levels["ankle_girth"], avatar.levels["waist_girth"] + 50
    is_clothed = (avatar.regions != Region.ARMS) & (low < vertices[:, 1]) & (vertices[:, 1] < high)
    mesh = trimesh.Trimesh(vertices, avatar.faces[is_clothed[avatar.faces].all(axis=1)], process=False)
    crotch_height = vertices[vertices[:, 0] == 0, 1].min()
    leg_vertices = vertices[(avatar.regions == Region.LEFT_LEG) & (vertices[:, 1] < crotch_height - 25)]
    lower_body_vertices = vertices[is_clothed & (vertices[:, 1] < avatar.levels["waist_girth"])]
    arm_distances = trimesh.PointCloud(lower_body_vertices).kdtree.query(vertices[avatar.regions == Region.ARMS][::4])[
        0
    ]
    return {
        "gap between the legs, from 25 mm under the crotch (mm)": 2 * leg_vertices[:, 0].min(),
        "gap from the arms to the body below the waist (mm)": arm_distances.min(),
        "sharpest angle between neighbouring faces (degrees)": np.degrees(mesh.face_adjacency_angles.max()),
        "shortest edge (mm)": mesh.edges_unique_length.min(),
        "median edge (mm)": np.median(mesh.edges_unique_length),
        "longest edge (mm)": mesh.edges_unique_length.max(),
        "edges that pierce a face": count_self_intersections(mesh),
    }


def count_self_intersections(mesh: trimesh.Trimesh) -> int:
    """Return how many times an edge passes through a face with which it shares no vertex."""
    corners = mesh.triangles
    radii = np.linalg.norm(corners - mesh.triangles_center[:, None], axis=2).max(axis=1)
    pairs = trimesh.PointCloud(mesh.triangles_center).kdtree.query_pairs(2 * radii.max(), output_type="ndarray")
    distances = np.linalg.norm(np.subtract(*mesh.triangles_center[pairs.T]), axis=1)
    pairs = pairs[distances <= radii[pairs].sum(axis=1)]
    edge_faces, target_faces = np.vstack([pairs, pairs[:, ::-1]]).T
    intersection_count = 0
    for corner_indices in ([0, 1], [1, 2], [2, 0]):
        edges = mesh.faces[edge_faces][:, corner_indices]
        is_disjoint = (edges[:, :, None] != mesh.faces[target_faces][:, None]).all(axis=(1, 2))
        endpoints = mesh.vertices[edges[is_disjoint]]
        face_indices = target_faces[is_disjoint]
        signed_distances = np.einsum(
            "nex,nx->ne", endpoints - corners[face_indices, :1], mesh.face_normals[face_indices]
        )
        crosses_plane = signed_distances.prod(axis=1) < 0
        endpoints = endpoints[crosses_plane]
        face_indices = face_indices[crosses_plane]
        signed_distances = signed_distances[crosses_plane]
        points = endpoints[:, 0] + (signed_distances[:, :1] / (signed_distances[:, :1] - signed_distances[:, 1:])) * (
            endpoints[:, 1] - endpoints[:, 0]
        )
        intersection_count += int(
            (trimesh.triangles.points_to_barycentric(corners[face_indices], points) > 0).all(axis=1).sum()
        )
    return intersection_count


def find_extreme_rows(values: dict[str, np.ndarray]) -> list[int]:
    """Return the rows with the minimum and maximum of each of seven quantities that are hard for an avatar to match."""
    quantities = (
        values["stature"],
        values["weight"] / values["stature"] ** 2,
        values["waist_height"] - values["abdomen_height"],
        values["hip_height"] - values["crotch_height"],
        values["crotch_length"] - 2 * (values["waist_height"] - values["crotch_height"]),
        values["thigh_girth"] / values["hip_girth"],
        values["abdomen_girth"] / values["hip_girth"],
    )
    return sorted({int(find_index(quantity)) for quantity in quantities for find_index in (np.nanargmin, np.nanargmax)})


def select_bodies(directory: Path, sex: str) -> list[sloper.Body]:
    """Return the extreme bodies and a random sample of one sex from each survey in `directory`."""
    nhanes = sloper.read_survey(
        directory / "nhanes_P_BMX.csv", directory / "nhanes_P_DEMO.csv", where=["age>=18", f"sex={sex}"]
    )
    surveys = [sloper.read_survey(directory / f"ansur{edition}_{sex}.csv") for edition in (1, 2)]
    selected_bodies = []
    for survey in (*surveys, nhanes.select_complete(["stature", "weight", "abdomen_girth", "hip_girth"])):
        estimates = sloper.estimate_people(survey)
        rows = np.random.default_rng(1).choice(
            np.flatnonzero(~np.isnan(estimates.values["knee_girth"])), RANDOM_SAMPLE_SIZE, False
        )
        selected_bodies += [
            estimates.body(row) for row in sorted({*rows.tolist(), *find_extreme_rows(estimates.values)})
        ]
    return selected_bodies


def main(directory: Path) -> None:
    """Print the measurement errors, mesh quality and timings of avatars for the surveys in `directory`."""
    errors = {}
    surface_metrics = []
    durations = []
    unreported_count = 0
    for sex in ("female", "male"):
        errors[sex] = []
        for body in select_bodies(directory, sex):
            start = time.process_time()
            avatar = make_avatar(body)
            durations.append(time.process_time() - start)
            error = {name: abs(value - body[name]) for name, value in measure_avatar(avatar).items()}
            unreported_count += any(error[name] > TOLERANCES[name] and name not in avatar.misses for name in error)
            errors[sex].append(error)
            surface_metrics.append(inspect_surface(avatar))
    headings = (f"{len(rows)} {sex}: median | maximum | out of tolerance" for sex, rows in errors.items())
    print(f"| Error (mm) | {' | '.join(headings)} |")
    print("|---" * 7 + "|")
    for name in (name for name in TOLERANCES if name in error):
        columns = [np.array([row[name] for row in rows]) for rows in errors.values()]
        cells = (
            f"{np.median(column):.1f} | {column.max():.1f} | {np.sum(column > TOLERANCES[name])}" for column in columns
        )
        print(f"| `{name}` | " + " | ".join(cells) + " |")
    print("\n| Ankles to lower ribs | Minimum | Median | Maximum |\n|---|---|---|---|")
    for name in surface_metrics[0]:
        percentiles = np.percentile([metrics[name] for metrics in surface_metrics], [0, 50, 100])
        print(f"| {name} | " + " | ".join(f"{value:.0f}" for value in percentiles) + " |")
    start = time.process_time()
    render([avatar.mesh()], "front", 900)
    print(f"\nBodies with an unreported out-of-tolerance measurement: {unreported_count}")
    print(f"Seconds for an avatar: median {np.median(durations):.2f}, maximum {max(durations):.2f}")
    print(f"Seconds for an image 900 pixels high: {time.process_time() - start:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
