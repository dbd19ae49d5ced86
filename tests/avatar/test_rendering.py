import numpy as np
import pytest
import trimesh

from sloper.core.errors import OptionError
from sloper.core.mesh import ColouredMesh, Polyline
from sloper.reports.rendering import MARGIN, VIEWS, render

RED = (220, 0, 0)
GREEN = (0, 255, 0)
BLUE = (0, 0, 220)


def make_sphere(colour, centre=(0, 0, 0)):
    sphere = trimesh.creation.icosphere(3, radius=100)
    return ColouredMesh("ball", sphere.vertices + np.array(centre), np.array(sphere.faces), colour)


def get_centre_pixel(image):
    return np.array(image.getpixel((image.width // 2, image.height // 2)))


def test_sphere_renders_as_antialiased_disc_without_cracks():
    on_black, on_white = (
        np.array(render([make_sphere(RED)], "front", 200, background=(level,) * 3)) for level in (0, 255)
    )
    coverage = 1 - (on_white.astype(float) - on_black)[..., 1] / 255
    radius = 100 * (1 - 2 * MARGIN)
    assert coverage.sum() == pytest.approx(np.pi * radius**2, rel=0.01)
    assert ((coverage > 0.1) & (coverage < 0.9)).sum() > 2 * radius
    assert (coverage[40:160, 40:160] == 1).all()
    red = on_white[40:160, 40:160, 0].astype(int)
    assert np.ptp(red) > 50
    assert np.abs(np.diff(red)).max() <= 5


@pytest.mark.parametrize("order", [1, -1])
def test_nearer_surface_occludes_further_surface(order):
    meshes = [make_sphere(RED, (0, 0, 300)), make_sphere(BLUE)][::order]
    assert [get_centre_pixel(render(meshes, view, 60)).argmax() for view in ("front", "back")] == [0, 2]


def test_depth_bias_shows_cloth_just_inside_body():
    body = make_sphere(RED)
    cloth = ColouredMesh("cloth", 0.99 * body.vertices_mm, body.faces, BLUE)
    assert (np.array(render([body, cloth], "front", 100))[20:80, 20:80].argmax(axis=2) == 2).all()


def test_front_view_shows_wearer_left_on_image_right():
    sphere = make_sphere(RED)
    coloured_sphere = ColouredMesh(
        "ball", sphere.vertices_mm, sphere.faces, np.where(sphere.vertices_mm[:, :1] > 0, RED, BLUE)
    )
    assert np.array(render([coloured_sphere], "front", 100))[50, [25, 75]].argmax(axis=1).tolist() == [2, 0]
    assert get_centre_pixel(render([coloured_sphere], "side", 100)).argmax() == 0


def test_open_surface_is_lit_from_both_sides():
    corners = np.array([(-90.0, -90, 0), (90, -90, 0), (0, 90, 0)])
    cloth = [ColouredMesh("cloth", corners, np.array([(0, 1, 2)]), RED)]
    assert get_centre_pixel(render(cloth, "front", 60)).tolist() == get_centre_pixel(render(cloth, "back", 60)).tolist()
    assert (np.array(render(cloth, "side", 60)) == 255).all()


def test_seam_is_hidden_from_opposite_view():
    angles = np.linspace(-1, 1, 20)
    seam = Polyline(100 * np.column_stack([0 * angles, np.sin(angles), np.cos(angles)]), GREEN, width_mm=8)
    front, back = (get_centre_pixel(render([make_sphere(RED)], view, 100, lines=[seam])) for view in ("front", "back"))
    assert tuple(front) == GREEN
    assert back.argmax() == 0


def test_all_views_have_equal_scale(female_avatar):
    for view in VIEWS:
        occupied_rows = (np.array(render([female_avatar.mesh()], view, 200)) < 255).any(axis=(1, 2))
        assert (len(occupied_rows), occupied_rows.sum()) == (200, pytest.approx(200 * (1 - 2 * MARGIN), abs=2))


@pytest.mark.parametrize(("view", "height"), [("above", 100), ("front", 0), ("front", 10**6)])
def test_invalid_view_or_height_is_rejected(view, height):
    with pytest.raises(OptionError):
        render([make_sphere(RED)], view, height)
