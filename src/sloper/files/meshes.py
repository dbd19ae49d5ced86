"""Export of meshes as GLB and OBJ, in metres with y up, as viewers and modelling tools assume."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
from trimesh.exchange.gltf import export_glb
from trimesh.exchange.obj import export_obj

from sloper.core.arrays import Array
from sloper.core.mesh import ColouredMesh, compute_vertex_normals
from sloper.core.units import METRE

# glTF's default material is single-sided metal, but skin and fabric are matt, and a hem shows its inside.
_MATERIAL = {"pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": 0.8}, "doubleSided": True}
_OBJ_DECIMALS = 6  # a micrometre


def glb_bytes(meshes: Sequence[ColouredMesh]) -> bytes:
    """Return a GLB file with a named node for each mesh, with smooth normals and vertex colours."""

    def assign_material(tree: dict[str, Any]) -> None:
        """Make `_MATERIAL` the only material of the glTF JSON `tree`, and assign it to every primitive, in place."""
        tree["materials"] = [_MATERIAL]
        for mesh in tree["meshes"]:
            for primitive in mesh["primitives"]:
                primitive["material"] = 0

    scene = _build_scene(meshes, [_decode_srgb(mesh.vertex_colours) for mesh in meshes])
    return export_glb(scene, include_normals=True, tree_postprocessor=assign_material)  # type: ignore[no-untyped-call]


def obj_bytes(meshes: Sequence[ColouredMesh]) -> bytes:
    """Return an OBJ file with a named object for each mesh, with smooth normals and vertex colours."""
    scene = _build_scene(meshes, [mesh.vertex_colours for mesh in meshes])
    text = export_obj(scene, include_normals=True, digits=_OBJ_DECIMALS, header="Sloper: metres, y up")  # type: ignore[no-untyped-call]
    return text.encode()


def _build_scene(meshes: Sequence[ColouredMesh], colours: Sequence[Array]) -> trimesh.Scene:
    """Return a scene in metres. `colours` has an array of 8-bit colours for each mesh, with a row for each vertex."""
    if not meshes:
        raise ValueError("meshes must contain at least one mesh, got none")
    scene = trimesh.Scene()
    for mesh, vertex_colours in zip(meshes, colours, strict=True):
        name = re.sub(r"\s+", "_", mesh.name)  # whitespace would end an OBJ name
        geometry = trimesh.Trimesh(
            mesh.vertices_mm / METRE.factor,
            mesh.faces,
            vertex_normals=compute_vertex_normals(mesh.vertices_mm, mesh.faces),
            vertex_colors=vertex_colours,
            metadata={"name": name},
            process=False,
        )
        scene.add_geometry(geometry, geom_name=name)
    return scene


def _decode_srgb(colours: Array) -> Array:
    """Convert 8-bit sRGB to the linear values that glTF stores, by the standard's transfer function."""
    srgb = colours / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return np.round(255 * linear).astype(np.uint8)
