"""The 3D scene of a drape, plain or coloured by a fit map: as meshes, images and data for drape_viewer.js."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from sloper.avatar.measuring import MIRROR_X
from sloper.cloth.drape import Drape
from sloper.core.arrays import Floats, Ints
from sloper.core.mesh import Colour, ColouredMesh, Polyline, compute_vertex_normals
from sloper.reports.plots import to_json_list
from sloper.reports.rendering import WHITE, View, render

DEFAULT_VIEWS: tuple[View, ...] = ("front", "side", "back")
CLOTH_COLOUR: Colour = (44, 78, 122)
SEAM_COLOUR: Colour = (150, 178, 212)
# The lightness decreases uniformly along the ramp.
COLOUR_RAMP = np.array([(250, 243, 190), (247, 190, 88), (226, 110, 52), (164, 44, 84), (66, 22, 92)])
NORMAL_OFFSET_MM = 1.5  # the cloth is drawn this far outside its solved position, so that no skin shows through
SEAM_WIDTH = 2.0
_HEIGHT_PX = 1000
_Z_UP_AXES = [2, 0, 1]  # plotly rotates a scene about z, and our vertical axis is y


@dataclass(frozen=True)
class FitMap:
    """A scalar field that colours the cloth.

    Attributes:
        title: The map's heading.
        field_name: The attribute of `VertexFields` that it shows.
        unit: The display unit.
        scale: The factor that converts the field to `unit`.
        min_upper_limit: The smallest range of the colour scale, so that small differences are not exaggerated.
    """

    title: str
    field_name: str
    unit: str
    scale: float
    min_upper_limit: float

    def compute_values(self, drape: Drape) -> Floats:
        """Return the value at each vertex, as an area-weighted mean over its adjacent faces."""
        garment = drape.simulation.garment
        values = self.scale * getattr(drape.fields, self.field_name).clip(min=0)
        weighted_sums = garment.distribute_to_vertices(garment.areas * values[garment.faces].mean(axis=1))
        return weighted_sums / garment.distribute_to_vertices(garment.areas)

    def compute_upper_limit(self, values: Floats) -> float:
        """Return the top of the colour scale: the 98th percentile of `values`, rounded up."""
        limit = max(float(np.percentile(values, 98)), self.min_upper_limit)
        step = 10 ** np.floor(np.log10(limit)) / 2
        return float(step * np.ceil(limit / step))


FIT_MAPS = {
    "strain": FitMap("Strain round the body", "strain", "%", 100, 25),
    "pressure": FitMap("Pressure", "pressure_kpa", "kPa", 1, 0.5),
    "gap": FitMap("Gap", "gap_mm", "mm", 1, 10),
}


@dataclass(frozen=True)
class Scene:
    """Meshes, and lines to draw on them."""

    meshes: Sequence[ColouredMesh]
    lines: Sequence[Polyline] = ()

    def render_png(self, *views: View) -> bytes:
        """Return one image with `views` side by side."""
        images = [render(self.meshes, view, _HEIGHT_PX, lines=self.lines) for view in views]
        offsets = np.cumsum([0, *(image.width for image in images)]).tolist()
        canvas = Image.new("RGB", (offsets[-1], _HEIGHT_PX), WHITE)
        for image, offset in zip(images, offsets, strict=False):
            canvas.paste(image, (offset, 0))
        buffer = BytesIO()
        canvas.save(buffer, "PNG")
        return buffer.getvalue()


def sample_colour_ramp(fractions: Floats) -> Floats:
    """Return the RGB colours at `fractions` of `COLOUR_RAMP`, shape (fractions, 3)."""
    stops = np.linspace(0, 1, len(COLOUR_RAMP))
    return np.column_stack([np.interp(fractions, stops, channel) for channel in COLOUR_RAMP.T])


def build_mirror_indices(drape: Drape) -> tuple[Ints, Ints]:
    """Return the vertex index maps between the simulated left half of the garment and the whole garment.

    The whole garment's vertices start with those of the left half. A centre vertex is its own mirror image.

    Returns:
        For each vertex of the whole garment, the index of the left-half vertex that it copies; and for each
        left-half vertex, the index of its mirror image in the whole garment.
    """
    garment = drape.simulation.garment
    left_indices = np.arange(garment.vertex_count)
    off_centre_indices = np.setdiff1d(left_indices, garment.centre_vertices)
    mirror_indices = left_indices.copy()
    mirror_indices[off_centre_indices] = garment.vertex_count + np.arange(len(off_centre_indices))
    return np.r_[left_indices, off_centre_indices], mirror_indices


def build_scene(drape: Drape, map_name: str | None = None) -> Scene:
    """Return the avatar and the whole garment, coloured by `FIT_MAPS[map_name]` if a name is given."""
    garment = drape.simulation.garment
    left_indices, mirror_indices = build_mirror_indices(drape)
    faces = np.vstack([garment.faces, mirror_indices[garment.faces[:, ::-1]]])
    vertices = drape.simulation.solution.positions[left_indices]
    vertices[garment.vertex_count :] *= MIRROR_X
    vertices[garment.centre_vertices, 0] = 0
    vertices += NORMAL_OFFSET_MM * compute_vertex_normals(vertices, faces)
    colours: Colour | Floats = CLOTH_COLOUR
    if map_name:
        values = FIT_MAPS[map_name].compute_values(drape)
        colours = sample_colour_ramp(values[left_indices] / FIT_MAPS[map_name].compute_upper_limit(values))
    seam_paths = [path for seam in garment.seams for path in (seam, mirror_indices[seam])]
    seams = [Polyline(vertices[path], CLOTH_COLOUR if map_name else SEAM_COLOUR, SEAM_WIDTH) for path in seam_paths]
    return Scene([drape.avatar.mesh(), ColouredMesh("garment", vertices, faces, colours)], seams)


def build_viewer_data(drape: Drape) -> dict[str, Any]:
    """Return the JSON data from which dressed.js draws `drape` with plotly.

    Keys:
        body, garment: The mesh3d attributes of the avatar and of the cloth.
        seams: The x, y and z of the seam lines in mm, with null between lines.
        thread: The colour of the seams.
        ramp: The colour scale, as [fraction, colour] pairs.
        maps: For each of `FIT_MAPS`, its `values` by garment vertex, the `top` of its scale, and its `unit`.
    """
    scene = build_scene(drape)
    left_indices, _ = build_mirror_indices(drape)
    avatar_mesh, garment_mesh = scene.meshes
    seams = np.vstack([points for line in scene.lines for points in (line.points_mm, np.full(3, np.nan))])
    maps = {}
    for name, fit_map in FIT_MAPS.items():
        values = fit_map.compute_values(drape)
        upper_limit = round(fit_map.compute_upper_limit(values), 6)
        maps[name] = {"values": to_json_list(values[left_indices], 2), "top": upper_limit, "unit": fit_map.unit}
    return {
        "body": _build_mesh_trace(avatar_mesh),
        "garment": _build_mesh_trace(garment_mesh),
        "seams": dict(zip("xyz", to_json_list(seams.T[_Z_UP_AXES], 1), strict=True)),
        "thread": format_hex_colour(SEAM_COLOUR),
        "ramp": [[index / (len(COLOUR_RAMP) - 1), format_hex_colour(rgb)] for index, rgb in enumerate(COLOUR_RAMP)],
        "maps": maps,
    }


def format_hex_colour(colour: Colour | Floats) -> str:
    """Return an RGB colour with channels from 0 to 255 as "#rrggbb"."""
    return "#" + "".join(f"{round(channel):02x}" for channel in colour)


def _build_mesh_trace(mesh: ColouredMesh) -> dict[str, Any]:
    """Return the attributes of a plotly mesh3d trace: vertices x, y, z in mm with z up, and face indices i, j, k."""
    columns = [*to_json_list(mesh.vertices_mm.T[_Z_UP_AXES], 1), *mesh.faces.T.tolist()]
    return {**dict(zip("xyzijk", columns, strict=True)), "color": format_hex_colour(mesh.vertex_colours[0])}
