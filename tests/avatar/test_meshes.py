import io
import json

import numpy as np
import pytest
import trimesh

from sloper.core.mesh import ColouredMesh
from sloper.files.meshes import glb_bytes, obj_bytes


@pytest.fixture
def meshes():
    sphere = trimesh.creation.icosphere(2, radius=500)
    colours = np.where(sphere.vertices[:, 1:2] > 0, (255, 0, 0), (0, 0, 255))
    return [
        ColouredMesh("body", np.array(sphere.vertices), np.array(sphere.faces), (128, 128, 128)),
        ColouredMesh("left leg", sphere.vertices + np.array([0, 2000, 0]), np.array(sphere.faces), colours),
    ]


def test_glb_is_in_metres_with_names_normals_and_colours(meshes):
    content = glb_bytes(meshes)
    scene = trimesh.load(io.BytesIO(content), "glb", process=False)
    assert list(scene.geometry) == ["body", "left_leg"]
    for mesh, loaded_mesh in zip(meshes, scene.geometry.values(), strict=True):
        assert np.allclose(loaded_mesh.vertices, mesh.vertices_mm / 1000, atol=1e-6)
        assert np.array_equal(loaded_mesh.faces, mesh.faces)
    document = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    assert document["meshes"][0]["primitives"][0]["attributes"].keys() == {"POSITION", "NORMAL", "COLOR_0"}
    body, leg = (geometry.visual.vertex_attributes["color"][:, :3] for geometry in scene.geometry.values())
    assert (body == 55).all()  # mid grey, as linear light
    assert np.array_equal(leg, meshes[1].colours)


def test_obj_contains_every_mesh(meshes):
    lines = [line.split() for line in obj_bytes(meshes).decode().splitlines() if line]
    v, vn = (np.array([tokens[1:] for tokens in lines if tokens[0] == kind], dtype=float) for kind in ("v", "vn"))
    faces = np.array([[int(token.split("/")[0]) - 1 for token in tokens[1:]] for tokens in lines if tokens[0] == "f"])
    assert [tokens[1] for tokens in lines if tokens[0] == "o"] == ["body", "left_leg"]
    assert np.allclose(1000 * v[faces, :3], np.vstack([mesh.vertices_mm[mesh.faces] for mesh in meshes]), atol=1e-2)
    assert np.allclose(255 * v[:, 3:], np.vstack([mesh.vertex_colours for mesh in meshes]), atol=0.01)
    assert np.allclose(vn[: len(vn) // 2], meshes[0].vertices_mm / 500, atol=0.05)


@pytest.mark.parametrize("encode_meshes", [glb_bytes, obj_bytes])
def test_encoding_is_deterministic_and_rejects_empty_input(encode_meshes, meshes):
    assert encode_meshes(meshes) == encode_meshes(meshes)
    with pytest.raises(ValueError, match="at least one mesh"):
        encode_meshes([])


@pytest.mark.parametrize(
    ("vertices", "faces", "colours", "message"),
    [
        (np.full((3, 3), np.nan), [[0, 1, 2]], (0, 0, 0), "finite"),
        (np.eye(3), [[0, 1, 3]], (0, 0, 0), "out of range"),
        (np.eye(3), [[0, 1]], (0, 0, 0), "faces must have shape"),
        (np.eye(3), [[0, 1, 2]], (0, 0, 300), "0 to 255"),
        (np.eye(3), [[0, 1, 2]], np.zeros((2, 3)), "one per vertex"),
    ],
)
def test_invalid_mesh_is_rejected(vertices, faces, colours, message):
    with pytest.raises(ValueError, match=message):
        ColouredMesh("cloth", vertices, np.array(faces), colours)
