"""Well-fitting patterns pass, and each defect is reported in its zone."""

import numpy as np
import pytest
import trimesh

import sloper
from sloper.core.errors import OptionError

COARSE_MESH = 24


def get_findings(drape):
    return {(finding.zone, finding.kind) for finding in drape.fitting.findings}


def offset_measurements(body, **offsets):
    values = {name: value + offsets.get(name, 0) for name, value in body.measurements.items()}
    return sloper.Body(measurements=values, sex=body.sex)


def test_made_to_measure_pattern_fits_at_drafted_strain(default_drape):
    fitting = default_drape.fitting
    assert (fitting.converged, fitting.fits, fitting.findings) == (True, True, ())
    assert list(fitting.zones) == ["waist", "abdomen", "hip", "crotch", "thigh", "knee", "calf", "ankle"]
    for name in fitting.zones.keys() - {"crotch"}:
        assert fitting.zones[name].strain == pytest.approx(fitting.drafted_strain, abs=0.035), name


def test_calf_pressure_follows_laplace_law(default_drape, woman):
    calf_zone = default_drape.fitting.zones["calf"]
    assert calf_zone.pressure_kpa == pytest.approx(200 * calf_zone.strain / (woman["calf_girth"] / 2 / np.pi), rel=0.1)


def test_penetration_is_below_one_mm(default_drape):
    """Compare with the avatar's triangles, at the cloth's vertices, edge midpoints and face centroids."""
    corners = default_drape.simulation.solution.positions[default_drape.simulation.garment.faces]
    points = np.vstack([corners[:, 0], corners[:, :2].mean(axis=1), corners[:, 1:].mean(axis=1), corners.mean(axis=1)])
    body = trimesh.Trimesh(default_drape.avatar.vertices, default_drape.avatar.faces, process=False)
    candidate_faces = body.vertex_faces[body.kdtree.query(points)[1]]
    candidate_faces = np.where(candidate_faces < 0, candidate_faces[:, :1], candidate_faces)
    repeated_points = np.repeat(points, candidate_faces.shape[1], axis=0)
    offsets = repeated_points - trimesh.triangles.closest_point(
        body.triangles[candidate_faces.ravel()], repeated_points
    )
    nearest = np.linalg.norm(offsets, axis=1).reshape(candidate_faces.shape).argmin(axis=1) + candidate_faces.shape[
        1
    ] * np.arange(len(candidate_faces))
    signed_distances = (offsets[nearest] * body.face_normals[candidate_faces.ravel()[nearest]]).sum(axis=1)
    assert signed_distances.min() > -1
    assert np.median(signed_distances) < 1


def test_zone_metrics_converge_under_mesh_refinement(default_drape, leggings):
    for name, fine_zone in sloper.try_on(leggings, mesh=11).fitting.zones.items():
        default = default_drape.fitting.zones[name]
        tolerance = 0.02 if name == "crotch" else 0.015  # the crotch converges most slowly under refinement
        assert default.strain == pytest.approx(fine_zone.strain, abs=tolerance), name
        assert default.pressure_kpa == pytest.approx(fine_zone.pressure_kpa, abs=0.05), name
        assert default.gap_mm == pytest.approx(fine_zone.gap_mm, abs=0.5), name


@pytest.mark.parametrize(
    ("options", "lowest_zone"),
    [
        ({"waistband": 0, "one_piece": True}, "ankle"),
        ({"gusset": True, "rise": "mid", "length": "capri"}, "calf"),
        ({"rise": "low", "length": "short", "fabric": "light"}, "thigh"),
    ],
    ids=str,
)
def test_other_styles_fit_male_body(options, lowest_zone):
    man = sloper.estimate_body(sex="male", stature=180, hip_girth=102)
    fitting = sloper.try_on(sloper.draft("leggings", man, **options)).fitting
    assert fitting.fits, fitting.findings
    assert list(fitting.zones)[-1] == lowest_zone


def test_short_rise_is_tight_at_crotch(default_drape, woman):
    drape = sloper.try_on(sloper.draft("leggings", woman, alter="front_rise=-4,back_rise=-4"))
    assert get_findings(drape) == {("crotch", "tight")}
    assert drape.fitting.zones["crotch"].pressure_kpa > 2 * default_drape.fitting.zones["crotch"].pressure_kpa


def test_long_rise_is_loose_at_crotch(woman):
    drape = sloper.try_on(sloper.draft("leggings", woman, alter="front_rise=9,back_rise=9"), mesh=COARSE_MESH)
    assert ("crotch", "loose") in get_findings(drape)


def test_narrow_thigh_is_reported_tight(leggings, woman):
    drape = sloper.try_on(leggings, offset_measurements(woman, thigh_girth=80))
    assert ("thigh", "tight") in get_findings(drape)
    assert {zone for zone, _ in get_findings(drape)} <= {"thigh", "crotch"}


def test_alterations_are_reported_in_their_zones(woman):
    drape = sloper.try_on(sloper.draft("leggings", woman, alter="calf=-4,length=9,waist=9"), mesh=COARSE_MESH)
    assert get_findings(drape) >= {("calf", "tight"), ("leg", "long"), ("waist", "loose")}


def test_positive_ease_is_loose_with_no_pressure(woman):
    drape = sloper.try_on(sloper.draft("leggings", woman, ease=0.12), mesh=COARSE_MESH)
    assert get_findings(drape) >= {("waist", "loose"), ("thigh", "loose"), ("calf", "loose")}
    assert drape.fitting.zones["calf"].pressure_kpa < 0.05


def test_failed_pull_on_check_determines_verdict(woman):
    fitting = sloper.try_on(sloper.draft("leggings", woman, ease=-0.4), mesh=COARSE_MESH).fitting
    assert (fitting.converged, fitting.fits, fitting.verdict) == (True, False, "It is too tight to pull on.")


def test_pressure_is_proportional_to_fabric_stiffness(default_drape, leggings):
    firm_zone = sloper.try_on(leggings, fabric="firm").fitting.zones["hip"]
    medium_zone = default_drape.fitting.zones["hip"]
    assert firm_zone.pressure_kpa == pytest.approx(medium_zone.pressure_kpa * 350 / 200, rel=0.01)


def test_unconverged_solve_has_no_verdict(leggings):
    fitting = sloper.try_on(leggings, iterations=2).fitting
    assert (fitting.converged, fitting.iterations, fitting.verdict, fitting.zones) == (False, 2, None, {})


def test_make_avatar_estimates_missing_measurements():
    avatar = sloper.make_avatar(sloper.Body(measurements={"stature": 1750}, sex="male"))
    assert avatar.vertices[:, 1].max() == pytest.approx(1750, abs=3)


@pytest.mark.parametrize(
    "options", [{"mesh": 1}, {"iterations": 10**6}, {"fabric": "silk"}, {"fabric": "firm", "stretch": 0.5}]
)
def test_invalid_options_are_rejected(leggings, options):
    with pytest.raises(OptionError):
        sloper.try_on(leggings, **options)


def test_unknown_keyword_is_rejected(leggings):
    with pytest.raises(TypeError):
        sloper.try_on(leggings, x=1)
