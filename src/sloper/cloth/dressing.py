"""The boundary conditions of a try-on: the top edge and the hem are held at the heights where a wearer puts them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from sloper.avatar.model import Avatar
from sloper.blocks.catalogue import GARMENTS
from sloper.blocks.leggings.dimensions import ANKLE_HEIGHT_RATIO, WAIST_DROP_RATIOS
from sloper.cloth.garment import GarmentMesh, Openings
from sloper.cloth.initial_placement import LowerBody, compute_arc_lengths, compute_initial_positions
from sloper.cloth.meshing import get_half_edges
from sloper.cloth.solver import PIN_STRENGTH, SolverResult, solve_equilibrium
from sloper.cloth.stitching import stitch_leg_garment
from sloper.core.errors import InputError, quote
from sloper.core.fabric import Fabric
from sloper.core.pattern import Pattern

REQUIRED_LEVELS = {"hip", "thigh"}  # an unregistered garment with these levels is worn on the legs
# Without friction, the cloth would slide down the tapered leg to the hem. This anchor fades to zero at the crotch.
ANKLE_ANCHOR_STRENGTH = 1 / 25
_MIN_HEM_DROP = 20  # mm below the crotch


@dataclass(frozen=True, eq=False)
class DrapedGarment:
    """The left half of a garment, on the left half of a body. Lengths are in mm."""

    garment: GarmentMesh
    openings: Openings
    body: LowerBody
    solution: SolverResult
    top_height: float
    hem_height: float
    inseam_length: float  # from crotch to hem, at the lengthwise stretch that the pattern was drafted for
    excess_length: float  # the part of `inseam_length` that would extend below the ankle bone


def make_unsupported_error(garment: str) -> InputError:
    """Return the error for a `garment` that cannot be simulated."""
    text = f"Try-on supports only garments worn on the legs and hips, got {quote(garment)}."
    return InputError(text, code="unsupported_garment", value=garment)


def validate_try_on_support(pattern: Pattern) -> None:
    """Raise an `InputError` unless the garment is registered for try-on or `pattern` has `REQUIRED_LEVELS`."""
    levels = {name for piece in pattern.pieces.values() for name in piece.levels}
    garment = GARMENTS.get(pattern.garment)
    if not (garment and garment.supports_try_on) and not levels >= REQUIRED_LEVELS:
        raise make_unsupported_error(pattern.garment)


def dress_avatar(
    pattern: Pattern, fabric: Fabric, avatar: Avatar, spacing: float, max_iterations: int
) -> DrapedGarment:
    """Mesh `pattern` at `spacing` mm and solve its equilibrium. The cloth slides freely over the hips and thighs."""
    garment, openings = stitch_leg_garment(pattern, fabric, spacing)
    body = LowerBody(avatar)
    waist_y = avatar.levels["waist_girth"]
    top_y = waist_y - WAIST_DROP_RATIOS.get(str(pattern.options.get("rise")), 0) * (waist_y - body.crotch[1])
    inseam = _measure_inseam(garment, openings) / (1 + np.clip(pattern.ease.get("along", 0), -0.5, 0))
    hem_y, excess = _find_hem_height(body, inseam, min_height=ANKLE_HEIGHT_RATIO * avatar.levels["knee_girth"])
    start = compute_initial_positions(garment, openings, body, top_y, hem_y)
    strengths = np.zeros((garment.vertex_count, 3))
    strengths[:, 1] = ANKLE_ANCHOR_STRENGTH * np.clip(1 - start[:, 1] / body.crotch[1], 0, 1) ** 2
    strengths[openings.top, 1] = strengths[openings.hem, 1] = strengths[openings.rise, 0] = PIN_STRENGTH
    solution = solve_equilibrium(garment, fabric, body.distance_field, start, strengths, max_iterations)
    return DrapedGarment(garment, openings, body, solution, float(top_y), hem_y, float(inseam), excess)


def _measure_inseam(garment: GarmentMesh, openings: Openings) -> float:
    """Return the length of the shortest path along mesh edges from the hem to the rise."""
    graph = csr_array((garment.half_edge_lengths, tuple(get_half_edges(garment.faces).T)))
    return dijkstra(graph, directed=False, indices=openings.hem, min_only=True)[openings.rise].min()


def _find_hem_height(body: LowerBody, inseam: float, min_height: float) -> tuple[float, float]:
    """Return the height at `inseam` mm down the inside leg, limited to `min_height`, and the length left over."""
    heights = np.linspace(body.crotch[1] - _MIN_HEM_DROP, min_height, 20)
    inside_leg = np.array([(0, body.crotch[1]), *((body.compute_section(y).imag.min(), y) for y in heights)])
    distances = compute_arc_lengths(inside_leg)[1:]
    return float(np.interp(inseam, distances, heights)), float(max(inseam - distances[-1], 0))
