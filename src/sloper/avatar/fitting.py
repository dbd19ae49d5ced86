"""The smoothest deformation that gives the initial shape a body's girths and crotch lengths.

The coefficients have a Gaussian prior, and the tape readings are nearly linear in them. A few Gauss-Newton steps
therefore suffice, each solved in the dual form, with one unknown per reading.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from sloper.avatar import measuring
from sloper.avatar.deformation import MAX_COEFFICIENTS, MIN_COEFFICIENTS, DeformationBasis, compute_prior_covariances
from sloper.avatar.initial_shape import InitialShape
from sloper.avatar.measuring import TapeMeasure, TapeReading, measure_leg_girth, measure_seat_depth
from sloper.avatar.template import load_template
from sloper.core.arrays import Floats
from sloper.core.body import Body

MAX_ITERATIONS = 10  # bounds the time spent on infeasible measurements
STEP_TOLERANCE_MM = 0.3  # converged when no vertex moves further in one step


class SoftConstraint(NamedTuple):
    """A reading's tolerance in mm, and the Lagrange multiplier at which it is relaxed to limit the distortion."""

    tolerance: float
    max_multiplier: float


GIRTH_CONSTRAINT = SoftConstraint(0.1, 20.0)
LENGTH_CONSTRAINTS = {"crotch_length": SoftConstraint(1.3, 5.0), "crotch_length_back": SoftConstraint(3.0, 0.9)}
BOUND_CONSTRAINT = SoftConstraint(0.15, 8.0)
# Pairs of (vertical distance from the level, minimum decrease in seat depth or calf girth), in mm.
SEAT_FALLOFF = ((10, -0.3), (25, 0.0), (55, 1.0))
CALF_FALLOFF = ((12, -0.2), (30, 0.0), (60, 0.5))
MIN_MID_THIGH_RATIO = 0.5  # the fraction of (thigh girth - knee girth) that must remain at mid-thigh
LATERAL_DIRECTION = (1.0, 0.0, 0.0)
MAX_THIGH_FLARE = 0.009  # of hip girth: a thigh that extends further beyond the hip looks unnatural


def fit_vertices(shape: InitialShape, body: Body) -> Floats:
    """Return the vertices of `shape`, deformed to match the girths and crotch lengths of `body`."""
    edges = load_template().tape_edges
    basis = DeformationBasis(shape)
    covariances = compute_prior_covariances()
    midlines = measuring.trace_midline(shape.vertices, edges)
    coefficients = np.zeros(covariances.shape[:2])
    variance_scales = np.ones((len(covariances), 1))
    vertices = shape.vertices
    for _ in range(MAX_ITERATIONS):
        tape = TapeMeasure(vertices, edges)
        readings = measuring.measure_girths_and_rises(tape, shape.levels, midlines)
        bounds = _compute_lower_bounds(tape, shape, body)
        targets = [(reading, body[name]) for name, reading in readings.items()] + bounds
        constraints = [LENGTH_CONSTRAINTS.get(name, GIRTH_CONSTRAINT) for name in readings]
        constraints += [BOUND_CONSTRAINT] * len(bounds)
        residuals = [target - reading.value for reading, target in targets]
        jacobian = np.array([basis.compute_gradient(reading) for reading, _ in targets])
        cross_covariance = (jacobian.transpose(1, 0, 2) @ covariances).transpose(1, 0, 2) * variance_scales
        gram = np.tensordot(jacobian, cross_covariance, ((1, 2), (1, 2)))
        multipliers = _solve_dual(gram, residuals + np.tensordot(jacobian, coefficients), constraints, len(readings))
        coefficients = np.tensordot(multipliers, cross_covariance, 1)
        # Clipping a coefficient would leave a ridge, so a field that exceeds a bound is scaled down as a whole.
        bound_ratios = np.maximum(coefficients / MIN_COEFFICIENTS, coefficients / MAX_COEFFICIENTS)
        excess = np.maximum(bound_ratios.max(axis=1, keepdims=True), 1)
        coefficients /= excess
        variance_scales /= excess**2
        previous_vertices = vertices
        vertices = basis.deform_vertices(coefficients)
        if np.abs(vertices - previous_vertices).max() < STEP_TOLERANCE_MM:
            break
    return vertices


def _compute_lower_bounds(tape: TapeMeasure, shape: InitialShape, body: Body) -> list[tuple[TapeReading, float]]:
    """Return (reading, minimum) pairs that keep the thigh plausible and the seat and calf fullest at their levels."""
    levels = shape.levels
    bounds = []
    for measure, level, falloff in (
        (measure_seat_depth, levels["hip_girth"], SEAT_FALLOFF),
        (measure_leg_girth, levels["calf_girth"], CALF_FALLOFF),
    ):
        peak = measure(tape, level)
        bounds += [(peak - measure(tape, level + sign * offset), drop) for offset, drop in falloff for sign in (-1, 1)]
    hip_extent = tape.compute_section(levels["hip_girth"]).measure_extent(LATERAL_DIRECTION)
    thigh_extent = tape.compute_section(levels["thigh_girth"]).measure_extent(LATERAL_DIRECTION)
    mid_girth = measure_leg_girth(tape, (levels["thigh_girth"] + levels["knee_girth"]) / 2)
    min_mid_girth = body["knee_girth"] + MIN_MID_THIGH_RATIO * (body["thigh_girth"] - body["knee_girth"])
    return [*bounds, (hip_extent - thigh_extent, -MAX_THIGH_FLARE * body["hip_girth"]), (mid_girth, min_mid_girth)]


def _solve_dual(gram: Floats, targets: Floats, constraints: list[SoftConstraint], equality_count: int) -> Floats:
    """Return the Lagrange multipliers, shape (n,), for the `gram` matrix (n, n) and `targets` (n,) of n readings.

    The first `equality_count` readings are equalities. The others are lower bounds, so their multipliers are >= 0.
    """
    tolerances, upper_bounds = np.array(constraints).T
    lower_bounds = np.where(np.arange(len(constraints)) < equality_count, -upper_bounds, 0)
    cholesky = np.linalg.cholesky(gram + np.diag(tolerances**2))
    return lsq_linear(cholesky.T, np.linalg.solve(cholesky, targets), (lower_bounds, upper_bounds), method="bvls").x
