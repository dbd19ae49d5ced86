"""A z-buffer rasteriser for meshes, which needs no browser or GPU. It is orthographic, so views share a scale."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import Image

from sloper.core.arrays import Array, Floats, Ints
from sloper.core.errors import OptionError, format_names, quote
from sloper.core.mesh import Colour, ColouredMesh, Polyline, compute_vertex_normals
from sloper.core.messages import Text

View = Literal["front", "three-quarter", "side", "back"]
VIEWS: dict[View, float] = {"front": 0, "three-quarter": 35, "side": 90, "back": 180}  # degrees to the wearer's left
WHITE: Colour = (255, 255, 255)

MIN_SIZE_PX, MAX_SIZE_PX = 16, 4000  # the maximum bounds memory use
SUPERSAMPLING = 2  # samples per pixel along each axis, for antialiasing
MARGIN = 0.03  # fraction of the image height, on every side
# Flat triangles and straight segments intersect the curved surface beneath them. A depth bias keeps it hidden.
LAYER_DEPTH_BIAS_MM, LINE_DEPTH_BIAS_MM = 3.0, 7.0

# The camera-space direction and RGB intensity of a warm key light, a cool fill light and a rim light.
LIGHTS = (
    ((-0.48, 0.52, 0.71), (0.80, 0.77, 0.72)),
    ((0.75, 0.05, 0.66), (0.17, 0.19, 0.22)),
    ((0.80, 0.35, -0.49), (0.22, 0.22, 0.24)),
)
AMBIENT, SKY_LIGHT = 0.13, 0.05  # hemispheric lighting: the uniform term, and the gain from above
DIFFUSE_WRAP = 0.15  # wrap lighting approximates area lights
SPECULAR, SPECULAR_EXPONENT = 0.035, 18  # a soft Blinn-Phong highlight, without which dark fabric looks flat
GAMMA = 2.2  # shading is computed in linear light


def render(
    meshes: Sequence[ColouredMesh],
    view: View = "front",
    height_px: int = 900,
    *,
    lines: Sequence[Polyline] = (),
    background: Colour = WHITE,
) -> Image.Image:
    """Return an RGB image fitted to `meshes`, with two-sided lighting.

    Args:
        meshes: The body, then any garments. Where another mesh nearly coincides with the first, it is drawn on top.
        view: The camera direction.
        height_px: The image height. The width follows from the meshes' extent.
        lines: Polylines to draw where no surface occludes them.
        background: The RGB colour of uncovered pixels.
    """
    if view not in VIEWS:
        text = Text("{@view} must be one of {}, got {}.", format_names(VIEWS), quote(view))
        raise OptionError(text, code="invalid_choice", value=view)
    if not MIN_SIZE_PX <= height_px <= MAX_SIZE_PX:
        text = Text("{@height_px} must be {} to {} pixels, got {}.", MIN_SIZE_PX, MAX_SIZE_PX, height_px)
        raise OptionError(text, code="out_of_range", value=height_px)
    if not meshes:
        raise ValueError("meshes must not be empty")
    angle = np.radians(VIEWS[view])
    rotation = np.array([[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]])
    vertices = np.vstack([mesh.vertices_mm for mesh in meshes]) @ rotation
    offsets = np.cumsum([0, *(len(mesh.vertices_mm) for mesh in meshes[:-1])])
    faces = np.vstack([mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=True)])
    colours = np.vstack([mesh.vertex_colours for mesh in meshes])

    low, high = vertices.min(axis=0), vertices.max(axis=0)
    width_mm, height_mm = (high - low)[:2]
    px_per_mm = (1 - 2 * MARGIN) * height_px / max(height_mm, width_mm * height_px / MAX_SIZE_PX, 1.0)
    width = SUPERSAMPLING * int(np.ceil(width_mm * px_per_mm + 2 * MARGIN * height_px))
    height = SUPERSAMPLING * height_px
    scale = SUPERSAMPLING * px_per_mm

    def project_points(points: Floats) -> Floats:
        """Return camera-space `points` (mm, shape (n, 3)) as supersampled pixel column, row and depth."""
        return (points - (low + high) / 2) * (scale, -scale, scale) + ((width - 1) / 2, (height - 1) / 2, 0)

    screen = project_points(vertices)
    screen[len(meshes[0].vertices_mm) :, 2] += LAYER_DEPTH_BIAS_MM * scale
    pixels, visible_faces, weights, z_buffer = _rasterise_faces(screen, faces, height, width)
    corners = faces.take(visible_faces, axis=0)

    def interpolate_attribute(values: Floats) -> Floats:
        """Return per-vertex `values`, shape (vertex count, 3), interpolated barycentrically at each covered pixel."""
        values = values.astype(np.float32)
        a, b, c = (weights[i, :, None] * values.take(corners[:, i], axis=0) for i in range(3))
        return a + b + c

    normals = interpolate_attribute(compute_vertex_normals(vertices, faces))
    normals[(_compute_doubled_areas(screen[faces]) > 0)[visible_faces]] *= -1  # back faces of an open surface
    canvas = np.array(Image.new("RGB", (width, height), background)).reshape(-1, 3)
    canvas[pixels] = _shade_pixels(normals, interpolate_attribute((colours / 255) ** GAMMA))
    for line in lines:
        points = project_points(line.points_mm @ rotation)
        canvas[_rasterise_line(points, line.width_mm * scale, LINE_DEPTH_BIAS_MM * scale, z_buffer)] = line.colour
    return Image.fromarray(canvas.reshape(height, width, 3)).reduce(SUPERSAMPLING)


def _expand_ranges(low: Floats, high: Floats) -> tuple[Ints, Ints]:
    """Return the range index and the value of every integer in the closed ranges [`low`, `high`]."""
    starts = np.ceil(low).astype(int)
    range_lengths = np.maximum(np.floor(high).astype(int) - starts + 1, 0)
    range_indices = np.repeat(np.arange(len(range_lengths)), range_lengths)
    values = (starts - np.cumsum(range_lengths) + range_lengths)[range_indices]
    values += np.arange(len(range_indices))
    return range_indices, values


def _compute_doubled_areas(triangles: Floats) -> Floats:
    """Return twice the signed screen area of `triangles`, shape (triangle_count, 3 corners, 3 coordinates)."""
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]


def _rasterise_faces(screen: Floats, faces: Ints, height: int, width: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Scan-convert `faces`, whose vertices are `screen`: (column, row, depth) in pixels, shape (vertex count, 3).

    A span is the run of pixels that one face covers in one row. `rows`, `columns` and `spans` hold indices.

    Returns:
        The flat indices of the covered pixels, the nearest face at each, its barycentric weights there with shape
        (3, pixel_count), and the z-buffer with shape (height, width).
    """
    epsilon = 1e-6  # pixels; keeps rounding from leaving cracks between faces
    areas = _compute_doubled_areas(screen[faces])
    face_indices = np.flatnonzero(np.abs(areas) > epsilon)
    x, y, z = np.ascontiguousarray(screen[faces[face_indices]].T)
    # A barycentric weight is affine in screen space: x_gradient * column + y_gradient * row + intercept.
    (x1, y1), (x2, y2) = ((np.roll(x, -step, axis=0), np.roll(y, -step, axis=0)) for step in (1, 2))
    coefficients = np.array([y1 - y2, x2 - x1, x1 * y2 - x2 * y1]) / areas[face_indices]

    span_faces, rows = _expand_ranges(y.min(axis=0), y.max(axis=0))
    # Fancy indexing would give a memory layout in which every sum over the corners is slow.
    x_gradient, y_gradient, intercept, corner_depths = (array.take(span_faces, axis=1) for array in (*coefficients, z))
    intercept += y_gradient * rows
    edge = -intercept / np.where(x_gradient == 0, 1, x_gradient)
    left, right = np.where(x_gradient > 0, edge, 0).max(axis=0), np.where(x_gradient < 0, edge, width - 1).min(axis=0)
    spans, columns = _expand_ranges(left - epsilon, right + epsilon)
    pixels = (rows * width)[spans]
    pixels += columns
    depths = (x_gradient * corner_depths).sum(axis=0)[spans]
    depths *= columns
    depths += (intercept * corner_depths).sum(axis=0)[spans]

    z_buffer = np.full(height * width, -np.inf)
    np.maximum.at(z_buffer, pixels, depths)
    visible_indices = np.flatnonzero(depths == z_buffer[pixels])
    spans = spans[visible_indices]
    weights = (x_gradient.take(spans, axis=1) * columns[visible_indices] + intercept.take(spans, axis=1)).clip(0, 1)
    return (
        pixels[visible_indices],
        face_indices[span_faces[spans]],
        weights.astype(np.float32),
        z_buffer.reshape(height, width),
    )


def _shade_pixels(normals: Floats, albedo: Floats) -> Array:
    """Return 8-bit RGB colours. Both arguments have shape (pixel_count, 3), and `albedo` is in linear light."""
    normals = normals / np.sqrt(np.einsum("ij,ij->i", normals, normals) + np.finfo(np.float32).tiny)[:, None]
    directions, intensities = np.array(LIGHTS, dtype=np.float32).transpose(1, 0, 2)
    direct_light = np.maximum(normals @ directions.T + DIFFUSE_WRAP, 0) / (1 + DIFFUSE_WRAP) @ intensities
    diffuse_light = direct_light + AMBIENT + SKY_LIGHT * normals[:, 1:2]
    halfway = directions[0] + np.array([0, 0, 1], dtype=np.float32)
    specular = SPECULAR * np.maximum(normals @ (halfway / np.linalg.norm(halfway)), 0) ** SPECULAR_EXPONENT
    return np.round(255 * np.minimum(albedo * diffuse_light + specular[:, None], 1) ** (1 / GAMMA)).astype(np.uint8)


def _rasterise_line(points: Floats, thickness: float, depth_bias: float, z_buffer: Floats) -> Ints:
    """Return the flat indices of a polyline's pixels that pass the depth test. All lengths are in pixels."""
    if len(points) < 2:
        return np.zeros(0, dtype=int)
    arc_lengths = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    samples = np.linspace(0, arc_lengths[-1], int(2 * arc_lengths[-1]) + 2)  # half a pixel apart
    x, y, z = (np.interp(samples, arc_lengths, coordinate)[:, None] for coordinate in points.T)
    radius = max(thickness, SUPERSAMPLING) / 2
    dy, dx = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    brush = np.hypot(dy, dx) <= radius
    rows, columns = np.round(y).astype(int) + dy[brush], np.round(x).astype(int) + dx[brush]
    is_inside = (rows >= 0) & (rows < z_buffer.shape[0]) & (columns >= 0) & (columns < z_buffer.shape[1])
    pixels = (rows * z_buffer.shape[1] + columns)[is_inside]
    return pixels[np.broadcast_to(z, is_inside.shape)[is_inside] + depth_bias >= z_buffer.ravel()[pixels]]
