"""The solver, compared with analytic solutions and finite differences."""

import numpy as np
import pytest

from sloper.avatar.measuring import get_unique_edges
from sloper.cloth.distance_field import SignedDistanceField
from sloper.cloth.energy import ContactEnergy, MembraneEnergy, SpringEnergy
from sloper.cloth.solver import PIN_STRENGTH, BandedSolver, solve_equilibrium
from sloper.cloth.stitching import stitch_pattern
from sloper.cloth.zones import compute_vertex_fields
from sloper.core.body import Body
from sloper.core.fabric import FABRICS, Fabric, Stretch
from sloper.core.pattern import Pattern

RADIUS = 60.0
LENGTH = 160.0
MEDIUM = FABRICS["medium"]


@pytest.fixture(scope="module")
def cylinder():
    angle, height = (grid.ravel() for grid in np.meshgrid(np.arange(32) * np.pi / 16, np.arange(-60, 240, 12)))
    normals = np.column_stack([np.cos(angle), 0 * angle, -np.sin(angle)])
    return SignedDistanceField(RADIUS * normals + np.outer(height, (0, 1, 0)) + (100, 0, 0), normals)


def make_tube(girth, fabric=MEDIUM, spacing=12, **piece):
    """Return a rectangle sewn into a tube, and initial positions 3 mm outside the cylinder."""
    corners = [(0, 0), (girth, 0), (girth, LENGTH), (0, LENGTH), (0, 0)]
    edges = {name: corners[index : index + 2] for index, name in enumerate("abcd")}
    pattern = Pattern(
        garment="tube",
        pieces={"tube": {"edges": edges, "grain": [(9, 0), (9, 9)], **piece}},
        seams=[{"a": [("tube", "b")], "b": [("tube", "d")]}],
        body=Body(measurements={}),
    )
    garment = stitch_pattern(pattern, fabric, spacing)
    flat = np.empty((garment.vertex_count, 2))
    flat[garment.point_to_vertex] = garment.flat_points
    cross_grain, along_grain = (flat[:, 1], -flat[:, 0]) if "grain" in piece else flat.T
    angle = 2 * np.pi * cross_grain / girth
    return garment, np.column_stack(
        [100 + (RADIUS + 3) * np.cos(angle), np.abs(along_grain), -(RADIUS + 3) * np.sin(angle)]
    )


def solve_on_cylinder(cylinder, garment, start, fabric=MEDIUM):
    strengths = np.zeros(start.shape)
    strengths[start[:, 1] < 1e-6, 1] = PIN_STRENGTH
    solution = solve_equilibrium(garment, fabric, cylinder, start, strengths, 200)
    assert solution.converged
    return compute_vertex_fields(garment, solution, cylinder).compute_zone_metrics(np.ones(garment.vertex_count))


@pytest.mark.parametrize(
    ("fabric", "strain", "piece", "stiffness"),
    [
        ("light", 0.5, {}, 100),
        ("medium", 0.12, {}, 200),
        ("firm", 0.25, {"plies": 2}, 700),
        ("medium", 0.2, {"grain": [(0, 9), (9, 9)]}, 250),
    ],
)
def test_pressure_on_cylinder_is_tension_over_radius(cylinder, fabric, strain, piece, stiffness):
    garment, start = make_tube(2 * np.pi * RADIUS / (1 + strain), FABRICS[fabric], **piece)
    metrics = solve_on_cylinder(cylinder, garment, start, FABRICS[fabric])
    assert metrics.pressure_kpa == pytest.approx(stiffness * strain / RADIUS, rel=0.02)
    assert metrics.strain == pytest.approx(strain, rel=0.02)
    assert metrics.strain_along == pytest.approx(0, abs=0.005)


def test_shrinkage_reduces_rest_length(cylinder):
    fabric = Fabric(name="wool", round=Stretch(stiffness=200, most_strain=1, shrinkage=0.2), along=MEDIUM.along)
    assert solve_on_cylinder(cylinder, *make_tube(2 * np.pi * RADIUS, fabric), fabric).strain == pytest.approx(
        0.25, rel=0.02
    )


def test_loose_tube_has_gap_and_no_pressure(cylinder):
    metrics = solve_on_cylinder(cylinder, *make_tube(2 * np.pi * (RADIUS + 5)))
    assert metrics.pressure_kpa < 1e-3
    assert metrics.gap_mm == pytest.approx(5, abs=0.5)


def test_distance_field_matches_analytic_cylinder(cylinder):
    angle, gap, height = np.random.default_rng(0).uniform((0, -3, 0), (6.3, 20, LENGTH), (500, 3)).T
    points = np.column_stack([100 + (RADIUS + gap) * np.cos(angle), height, (RADIUS + gap) * np.sin(angle)])
    assert cylinder.compute_distances(points) == pytest.approx(gap, abs=0.15)


def build_energy_terms(garment, distance_field, x):
    edges = get_unique_edges(garment.faces)
    return {
        "membrane": MembraneEnergy(garment, MEDIUM),
        "vertices": ContactEnergy(
            distance_field, np.arange(garment.vertex_count)[:, None], np.ones(garment.vertex_count)
        ),
        "edges": ContactEnergy(distance_field, edges, np.ones(len(edges)), depth_tolerance=0.25),
        "springs": SpringEnergy(x + 1, np.full(x.shape, 0.3), midplane_stiffness=2),
    }


@pytest.mark.parametrize("name", ["membrane", "vertices", "edges", "springs"])
def test_forces_match_finite_difference_gradient(cylinder, name):
    """Random displacements cover tension and compression, both with and without contact."""
    garment, x = make_tube(2 * np.pi * RADIUS, spacing=40)
    x += np.random.default_rng(1).normal(0, 4, x.shape) - (90 if name == "springs" else 0, 0, 0)
    term = build_energy_terms(garment, cylinder, x)[name]
    step = 1e-4
    deltas = step * np.eye(x.size).reshape(-1, *x.shape)
    gradient = np.array([term.compute_energy(x + delta) - term.compute_energy(x - delta) for delta in deltas]) / (
        2 * step
    )
    assert np.abs(gradient).max() > 0.1
    assert term.compute_derivatives(x).compute_forces(len(x)).ravel() == pytest.approx(-gradient, abs=1e-5)


def test_newton_step_reverses_small_perturbation(cylinder):
    garment, x = make_tube(2 * np.pi * RADIUS / 1.3, spacing=20)
    x = (x - (100, 0, 0)) * (0.94, 1.1, 0.94) + (100, 0, 0)
    terms = build_energy_terms(garment, cylinder, x).values()
    perturbation = np.random.default_rng(2).normal(0, 1e-5, x.shape)
    forces_before, forces_after = (
        sum(term.compute_derivatives(positions).compute_forces(len(x)) for term in terms)
        for positions in (x, x + perturbation)
    )
    solver = BandedSolver(garment.faces, x[:, 1])
    step = solver.solve_system(
        solver.assemble_matrix(term.compute_derivatives(x) for term in terms),
        np.zeros(len(x)),
        forces_after - forces_before,
    )
    assert step == pytest.approx(-perturbation, abs=1e-8)
