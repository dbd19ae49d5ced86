"""Static equilibrium by damped Newton minimisation of the energy, with continuation in the contact stiffness."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, solveh_banded
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from sloper.avatar.measuring import get_unique_edges
from sloper.cloth.distance_field import SignedDistanceField
from sloper.cloth.energy import ContactEnergy, ElementDerivatives, EnergyTerm, MembraneEnergy, SpringEnergy
from sloper.cloth.garment import GarmentMesh
from sloper.cloth.meshing import get_half_edges
from sloper.core.arrays import Floats, Ints
from sloper.core.errors import InputError
from sloper.core.fabric import Fabric
from sloper.core.messages import Text
from sloper.core.threads import limit_blas_threads

# Every other stiffness is the cloth's divided by a length in mm squared, so that all fabrics converge alike.
SOFT_CONTACT_LENGTH, STIFF_CONTACT_LENGTH = 12.0, 4.0  # when stiff, cloth at 12% strain penetrates a calf by 0.03 mm
TETHER_LENGTH = 1500.0  # far too weak to strain the cloth; it makes the position of slack cloth unique
WEAKEST_DAMPING_LENGTH, INITIAL_DAMPING_LENGTH, STRONGEST_DAMPING_LENGTH = 3000.0, 150.0, 0.01
PIN_STRENGTH = 1.0  # an anchor that yields by less than 0.1 mm

CHORD_TOLERANCE = 0.25  # mm: a straight edge with both ends on a convex surface must penetrate it slightly
MAX_PENETRATION = 0.2  # mm; above it, the contact stiffness is increased again
MAX_STEP_LENGTH = 25.0  # mm
PROJECTION_DISTANCE = 2.0  # mm: the step of a vertex this near the body follows its curvature
COARSE_TOLERANCE, FINAL_TOLERANCE = 2e-3, 1e-4  # on the RMS residual force, expressed as an equivalent strain
_MAX_BACKTRACKS = 8

MAX_MATRIX_ENTRIES = 30_000_000  # 240 MB for each of two copies


@dataclass(frozen=True, eq=False)
class SolverResult:
    """The final vertex positions, the magnitude of the contact force on each vertex, and the solver's status."""

    positions: Floats
    contact_forces: Floats
    converged: bool
    iterations: int


def solve_equilibrium(
    garment: GarmentMesh,
    fabric: Fabric,
    body: SignedDistanceField,
    start: Floats,
    strengths: Floats,
    max_iterations: int,
) -> SolverResult:
    """Return the equilibrium of `garment`, made in `fabric`, on `body`, the wearer's signed distance field.

    Args:
        start: The initial vertex positions, shape (vertex count, 3), which are also the anchors.
        strengths: How strongly each coordinate is anchored, as 1 / (the length in mm of equally stiff cloth).
        max_iterations: The limit on Newton iterations, summed over all stages.
    """
    stiffness = min(fabric.round.stiffness, fabric.along.stiffness) / 1000
    weights = stiffness * garment.distribute_to_vertices(garment.areas)
    edges = get_unique_edges(garment.faces)
    springs = SpringEnergy(start, weights[:, None] * (strengths**2 + TETHER_LENGTH**-2), midplane_stiffness=stiffness)
    membrane = MembraneEnergy(garment, fabric)
    linear_solver = BandedSolver(garment.faces, start[:, 1])
    solver = _NewtonSolver(start, body, linear_solver, weights, np.sqrt(stiffness * weights.mean()), max_iterations)

    def build_contacts(length: float) -> list[ContactEnergy]:
        """Return the vertex and edge-midpoint contact terms. Their stiffness is proportional to 1 / `length`²."""
        vertex_contact = ContactEnergy(body, np.arange(garment.vertex_count)[:, None], weights / length**2)
        return [vertex_contact, ContactEnergy(body, edges, weights[edges].mean(axis=1) / length**2, CHORD_TOLERANCE)]

    with limit_blas_threads():
        solver.minimize_energy([membrane, springs, *build_contacts(SOFT_CONTACT_LENGTH)], COARSE_TOLERANCE)
        contact_length = STIFF_CONTACT_LENGTH
        while True:
            contacts = build_contacts(contact_length)
            has_converged = solver.minimize_energy([membrane, springs, *contacts], FINAL_TOLERANCE)
            penetration = max(contact.compute_depths(solver.x).max() for contact in contacts)
            if not has_converged or penetration <= MAX_PENETRATION:
                break
            contact_length *= 0.7 * np.sqrt(MAX_PENETRATION / penetration)
    forces = sum(contact.compute_derivatives(solver.x).compute_forces(garment.vertex_count) for contact in contacts)
    return SolverResult(solver.x, np.linalg.norm(forces, axis=1), has_converged, solver.iterations)


class BandedSolver:
    """Banded Cholesky solves on a mesh. Numbering a tube's vertices ring by ring gives a narrow bandwidth.

    Vertices are ordered by reverse Cuthill-McKee or by `heights`, whichever gives the smaller bandwidth.
    """

    def __init__(self, faces: Ints, heights: Floats) -> None:
        edges = get_half_edges(faces)
        graph = csr_array((np.ones(len(edges)), tuple(edges.T)), (len(heights),) * 2)
        ranks = [np.argsort(order) for order in (reverse_cuthill_mckee(graph), np.argsort(heights))]
        bandwidths = [int(np.ptp(rank[edges], axis=1).max()) for rank in ranks]
        self._rows = 3 * ranks[int(np.argmin(bandwidths))][:, None] + np.arange(3)  # by vertex and axis
        self._bandwidth = 3 * min(bandwidths) + 3
        if (entry_count := self._rows.size * self._bandwidth) > MAX_MATRIX_ENTRIES:
            text = f"The mesh's stiffness matrix must have at most {MAX_MATRIX_ENTRIES:,} entries, got {entry_count:,}."
            raise InputError(text, code="limit_exceeded", hint=Text("Increase {@mesh}."), option="mesh")
        self._faces = faces
        self._face_indices = self._compute_band_indices(faces)

    def assemble_matrix(self, derivatives: Iterable[ElementDerivatives]) -> Floats:
        """Return the sum of the Hessians. Row i holds column i of the lower triangle, from the diagonal down."""
        band = np.zeros(self._rows.size * self._bandwidth)
        for elements, _, hessians in derivatives:
            indices = self._face_indices if elements is self._faces else self._compute_band_indices(elements)
            np.add.at(band, indices, hessians[:, *np.tril_indices(hessians.shape[1])].ravel())
        return band.reshape(-1, self._bandwidth)

    def solve_system(self, band: Floats, damping: Floats, forces: Floats) -> Floats | None:
        """Solve (band + diag(damping)) x = forces. Return None if that matrix is not positive definite."""
        band = band.copy()
        band[self._rows, 0] += damping[:, None]
        loads = np.empty(self._rows.size)
        loads[self._rows] = forces
        try:
            return solveh_banded(band.T, loads, overwrite_ab=True, lower=True, check_finite=False)[self._rows]
        except LinAlgError:
            return None

    def _compute_band_indices(self, elements: Ints) -> Ints:
        """Return the flat index in the band of each lower-triangle entry of each element's Hessian."""
        rows = self._rows[elements].reshape(len(elements), 3 * elements.shape[1])
        i, j = (rows[:, indices] for indices in np.tril_indices(rows.shape[1]))
        return (np.minimum(i, j) * self._bandwidth + np.abs(i - j)).ravel()


@dataclass(eq=False)
class _NewtonSolver:
    """Newton's method with Levenberg-Marquardt damping and a backtracking line search."""

    x: Floats
    distance_field: SignedDistanceField
    linear_solver: BandedSolver
    weights: Floats  # the scale of each vertex's damping
    unit_force: float  # the force on one edge at a strain of 1
    max_iterations: int
    iterations: int = 0
    damping: float = INITIAL_DAMPING_LENGTH**-2

    def minimize_energy(self, terms: Sequence[EnergyTerm], tolerance: float) -> bool:
        """Update `x` to minimise the sum of `terms`, and return whether the residual fell below `tolerance`."""
        energy = sum(term.compute_energy(self.x) for term in terms)
        while self.iterations < self.max_iterations:
            self.iterations += 1
            derivatives = [term.compute_derivatives(self.x) for term in terms]
            forces = np.sum([elements.compute_forces(len(self.x)) for elements in derivatives], axis=0)
            if np.sqrt((forces**2).sum(axis=1).mean()) / self.unit_force < tolerance:
                return True
            if (step := self._compute_step(self.linear_solver.assemble_matrix(derivatives), forces)) is None:
                break
            scale = min(1, MAX_STEP_LENGTH / np.abs(step).max())
            gaps = self.distance_field.compute_distances(self.x)
            normals = self.distance_field.compute_derivatives(self.x)[0]
            for halving_count in range(_MAX_BACKTRACKS):
                trial = self._project_step(scale * step / 2**halving_count, gaps, normals)
                if (trial_energy := sum(term.compute_energy(trial) for term in terms)) < energy:
                    self.x, energy = trial, trial_energy
                    break
            self.damping *= 2.0**halving_count if halving_count else 0.5
            self.damping = max(self.damping, WEAKEST_DAMPING_LENGTH**-2)
        return False

    def _compute_step(self, hessian: Floats, forces: Floats) -> Floats | None:
        """Return the Newton step, increasing the damping until the matrix is positive definite, or None if it fails."""
        while self.damping < STRONGEST_DAMPING_LENGTH**-2:
            if (step := self.linear_solver.solve_system(hessian, self.damping * self.weights, forces)) is not None:
                return step
            self.damping *= 4
        return None

    def _project_step(self, step: Floats, gaps: Floats, normals: Floats) -> Floats:
        """Return `x + step` with a second-order correction, so that each gap equals its linear prediction.

        `gaps` (n,) are the vertices' signed distances from the body at `x`, and `normals` (n, 3) their gradients.
        """
        predicted_gaps = gaps + (step * normals).sum(axis=1)
        blend = np.clip(1 - predicted_gaps / PROJECTION_DISTANCE, 0, 1)
        errors = (self.distance_field.compute_distances(self.x + step) - predicted_gaps) * blend
        return self.x + step - errors[:, None] * normals
