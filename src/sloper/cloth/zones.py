"""Strain, pressure and gap per vertex, and their means per zone, since per-vertex values are noisy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sloper.cloth.distance_field import SignedDistanceField
from sloper.cloth.dressing import DrapedGarment
from sloper.cloth.garment import GarmentMesh
from sloper.cloth.initial_placement import compute_arc_lengths
from sloper.cloth.solver import SolverResult
from sloper.core.arrays import Floats
from sloper.core.records import Record

KPA_PER_MPA = 1000  # 1 MPa is 1 N/mm²
GIRTH_ZONES = ("abdomen", "hip", "thigh", "knee", "calf", "ankle")
ZONE_HALF_WIDTH = 30.0  # mm from a girth's level, or from the centre seam, at which a vertex's weight reaches zero
CROTCH_DEPTH = 80.0  # mm above the crotch at which the crotch zone's weight reaches zero


class ZoneMetrics(Record):
    """Area-weighted means over one zone. The field names are keys of tryon.json.

    Attributes:
        strain: The circumferential (horizontal) strain, as a fraction of the rest length.
        strain_along: The vertical strain, along the leg or trunk, as a fraction of the rest length.
        pressure_kpa: The contact pressure on the body.
        gap_mm: The distance from the cloth to the body.
    """

    strain: float
    strain_along: float
    pressure_kpa: float
    gap_mm: float


@dataclass(frozen=True, eq=False)
class VertexFields:
    """The fields of `ZoneMetrics`, under the same names, at each vertex."""

    strain: Floats
    strain_along: Floats
    pressure_kpa: Floats
    gap_mm: Floats
    areas: Floats  # mm², after deformation

    def compute_zone_metrics(self, weights: Floats) -> ZoneMetrics:
        """Return the means weighted by `weights` times area, rounded to four decimals."""
        weights = weights * self.areas
        means = {name: np.average(getattr(self, name), weights=weights) for name in ZoneMetrics.model_fields}
        return ZoneMetrics(**{name: round(float(mean), 4) + 0.0 for name, mean in means.items()})  # + 0.0 clears -0.0


def compute_vertex_fields(garment: GarmentMesh, solution: SolverResult, body_sdf: SignedDistanceField) -> VertexFields:
    """Return the strain, pressure and gap at each vertex. `body_sdf` is the body's signed distance field.

    Circumferential means horizontal on the body, whatever the grain direction.
    """
    deformation = garment.compute_deformation(solution.positions)
    face_areas = garment.areas * np.linalg.norm(np.cross(deformation[:, 0], deformation[:, 1]), axis=1)
    areas = garment.distribute_to_vertices(face_areas)
    vertical_axes = deformation[..., 1] / (np.linalg.norm(deformation[..., 1], axis=1, keepdims=True) + 1e-12)
    rest_axes = np.stack([vertical_axes[:, ::-1] * (1, -1), vertical_axes], axis=1)  # horizontal, then vertical
    stretches = np.linalg.norm(rest_axes @ deformation, axis=2)
    strain, strain_along = (garment.distribute_to_vertices(face_areas * stretch) / areas - 1 for stretch in stretches.T)
    gaps = body_sdf.compute_distances(solution.positions).clip(min=0)
    return VertexFields(strain, strain_along, KPA_PER_MPA * solution.contact_forces / areas, gaps, areas)


def compute_zones(
    simulation: DrapedGarment, fields: VertexFields, levels: Mapping[str, float]
) -> dict[str, ZoneMetrics]:
    """Return the metrics of each zone that the garment covers, from the top down. "waist" is its top edge."""
    positions = simulation.solution.positions
    y = positions[:, 1]
    weights = {"waist": _apply_triangular_kernel(y - simulation.top_height, ZONE_HALF_WIDTH)}
    for name in GIRTH_ZONES:
        level = levels[f"{name}_girth"]
        if simulation.hem_height - ZONE_HALF_WIDTH / 2 < level < simulation.top_height - ZONE_HALF_WIDTH:
            weights[name] = _apply_triangular_kernel(y - level, ZONE_HALF_WIDTH)
        if name == "hip":
            seam = positions[simulation.openings.rise]
            crotch_y = max(seam[:, 1].min(), simulation.body.crotch[1])
            seam_weights = _apply_triangular_kernel(KDTree(seam).query(positions)[0], ZONE_HALF_WIDTH)
            weights["crotch"] = seam_weights * _apply_triangular_kernel((y - crotch_y).clip(min=0), CROTCH_DEPTH)
    return {name: fields.compute_zone_metrics(zone_weights) for name, zone_weights in weights.items()}


def compute_rise_strain(simulation: DrapedGarment) -> float:
    """Return the strain of the whole centre seam, from the front waist to the back waist."""
    rise = simulation.openings.rise
    length = compute_arc_lengths(simulation.solution.positions[rise])[-1]
    return float(length / simulation.garment.compute_rest_distances(rise)[-1] - 1)


def _apply_triangular_kernel(distances: Floats, radius: float) -> Floats:
    """Return weights that fall linearly from 1 at distance 0 to 0 at `radius`."""
    return np.clip(1 - np.abs(distances) / radius, 0, 1)
