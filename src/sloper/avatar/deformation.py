"""The linear deformation model of an avatar.

Each field displaces each vertex along a fixed vector, by a coefficient that is a smooth function of height. Within a
horizontal section, a field scales away from the midline or the leg's inner side, so the thighs stay apart.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator

from sloper.avatar.initial_shape import InitialShape
from sloper.avatar.measuring import TapeMeasure, TapeReading
from sloper.avatar.template import load_template, smoothstep
from sloper.core.arrays import Floats

KNOT_COUNT = 241  # from floor to crown, about 7 mm apart
CROTCH_ARCH_MM = 25.0  # widths change little within this distance of the midline, which keeps the arch round
SIDE_BLEND_MM = 45.0  # the depth over which the front field blends into the back field
RISE_WIDTH_MM = 75.0  # the lateral extent of a change in the crotch curve
CROTCH_CORNER_RATIO = 0.2  # of the height from crotch to waist: where the crotch curve turns upward
ATTENUATION = 0.8  # the fraction of the displacement that is removed at the crotch arch and the head
JAW_MM = 60.0  # the height above the neck girth at which the head is fully attenuated


@dataclass(frozen=True)
class DeformationPrior:
    """The Gaussian process prior of one field's coefficients, and their bounds.

    `kernel_scales` has a (length scale as a fraction of stature, standard deviation) pair for each squared-exponential
    kernel. Long scales have the largest variance, so a body changes as a whole before it develops a local bulge.
    """

    kernel_scales: tuple[tuple[float, float], ...]
    min_coefficient: float
    max_coefficient: float


# "rise" is depth near the midline and "sag" is the squareness of the crotch curve. They control the crotch length.
PRIORS = {
    "size": DeformationPrior(((1.0, 0.2), (0.12, 0.07), (0.045, 0.015), (0.018, 0.003)), -0.5, 1.5),
    "width": DeformationPrior(((0.12, 0.035), (0.05, 0.012)), -0.25, 0.4),
    "front": DeformationPrior(((0.14, 0.08), (0.05, 0.018)), -0.35, 0.7),
    "back": DeformationPrior(((0.14, 0.08), (0.05, 0.025), (0.025, 0.005)), -0.35, 0.7),
    "front rise": DeformationPrior(((0.12, 0.10),), -0.3, 0.45),
    "back rise": DeformationPrior(((0.08, 0.05),), -0.3, 0.15),
    "front sag": DeformationPrior(((1.0, 0.15),), -0.9, 0.5),
    "back sag": DeformationPrior(((1.0, 0.12),), -0.9, 0.4),
}
MIN_COEFFICIENTS = np.array([[prior.min_coefficient] for prior in PRIORS.values()])
MAX_COEFFICIENTS = np.array([[prior.max_coefficient] for prior in PRIORS.values()])


@cache
def compute_prior_covariances() -> Floats:
    """Return each field's covariance between knots, shape (field count, KNOT_COUNT, KNOT_COUNT)."""
    knots = np.linspace(0, 1, KNOT_COUNT)
    distances = np.subtract.outer(knots, knots)
    covariances = [
        sum(sigma**2 * np.exp(-0.5 * (distances / length_scale) ** 2) for length_scale, sigma in prior.kernel_scales)
        for prior in PRIORS.values()
    ]
    return np.array(covariances)


class DeformationBasis:
    """The map from coefficients, shape (field count, KNOT_COUNT), to vertices. It is linear between knots."""

    def __init__(self, shape: InitialShape) -> None:
        self._vertices = shape.vertices
        self._displacements = _compute_displacements(shape)
        positions = np.clip(shape.anchors[:, 1] / shape.heights["crown"], 0, 1) * (KNOT_COUNT - 1)
        self._lower_knots = np.minimum(positions.astype(int), KNOT_COUNT - 2)
        self._fractions = positions - self._lower_knots

    def deform_vertices(self, coefficients: Floats) -> Floats:
        """Return the deformed vertices, shape (vertex count, 3)."""
        knots = self._lower_knots
        vertex_values = coefficients.T[knots] + self._fractions[:, None] * np.diff(coefficients).T[knots]
        return self._vertices + (self._displacements @ vertex_values[:, :, None])[:, :, 0]

    def compute_gradient(self, reading: TapeReading) -> Floats:
        """Return the gradient of `reading` with respect to the coefficients, shape (field count, KNOT_COUNT)."""
        indices = reading.vertex_indices
        partials = np.einsum("vxf,vx->vf", self._displacements[indices], reading.gradient)
        bins = (self._lower_knots[indices, None] + KNOT_COUNT * np.arange(len(PRIORS))).ravel()
        upper_terms = (partials * self._fractions[indices, None]).ravel()
        bin_count = len(PRIORS) * KNOT_COUNT
        lower_terms = partials.ravel() - upper_terms
        gradient = np.bincount(bins, lower_terms, bin_count) + np.bincount(bins + 1, upper_terms, bin_count)
        return np.asarray(gradient, dtype=float).reshape(-1, KNOT_COUNT)


def _compute_displacements(shape: InitialShape) -> Floats:
    """Return each vertex's displacement for a unit coefficient, shape (vertex count, 3, field count)."""
    template = load_template()
    heights = shape.heights
    tape = TapeMeasure(shape.vertices, template.tape_edges)
    x, y, z = shape.anchors.T
    landmarks = ("ankle", "knee", "hip", "waist", "chest", "neck")
    sections = {name: tape.compute_section(heights[name]).points for name in landmarks}
    centre_z = {heights[name]: (points[:, 2].min() + points[:, 2].max()) / 2 for name, points in sections.items()}
    crotch_index = np.where(shape.vertices[:, 0] == 0, shape.vertices[:, 1], np.inf).argmin()
    centre_z[heights["crotch"]] = z[crotch_index]
    inner_x = {heights[name]: sections[name][:, 0].min() for name in ("ankle", "knee")}
    inner_x |= {heights["crotch"]: 0.0, heights["crown"]: 0.0}

    lateral, forward = x - _interpolate_by_height(inner_x, y), z - _interpolate_by_height(centre_z, y)
    pelvis_weight = smoothstep(y, heights["waist"], heights["hip"])
    lateral -= ATTENUATION * CROTCH_ARCH_MM * np.tanh(lateral / CROTCH_ARCH_MM) * pelvis_weight
    front = SIDE_BLEND_MM / 2 * (np.logaddexp(0, 2 * forward / SIDE_BLEND_MM) - np.log(2))
    back = forward - front
    elevation = y - heights["crotch"]
    rise = heights["waist"] - heights["crotch"]
    midline_weight = np.exp(-((x / RISE_WIDTH_MM) ** 2))
    rise_weight = midline_weight * smoothstep(elevation, -0.25 * rise, 0.15 * rise)
    rise_weight *= smoothstep(elevation, rise, rise / 2)
    # Lowering the corners of the crotch curve makes it squarer and longer, without moving its lowest point.
    corner = CROTCH_CORNER_RATIO * rise
    sag = -midline_weight * smoothstep(elevation, 0.9 * rise, 0) * corner * np.tanh(np.maximum(elevation, 0) / corner)
    front_weight = smoothstep(forward, -SIDE_BLEND_MM, SIDE_BLEND_MM)
    zero = np.zeros_like(x)
    displacements = {
        "size": (lateral, zero, forward),
        "width": (lateral, zero, zero),
        "front": (zero, zero, front),
        "back": (zero, zero, back),
        "front rise": (zero, zero, rise_weight * front),
        "back rise": (zero, zero, rise_weight * back),
        "front sag": (zero, front_weight * sag, zero),
        "back sag": (zero, (1 - front_weight) * sag, zero),
    }
    jaw_weight = smoothstep(y, heights["neck"] - JAW_MM / 2, heights["neck"] + JAW_MM)
    scale = 1 - ATTENUATION * template.head_weights * jaw_weight
    return np.ascontiguousarray((np.array([displacements[name] for name in PRIORS]) * scale).T)


def _interpolate_by_height(values: dict[float, float], heights: Floats) -> Floats:
    """Return the PCHIP interpolant of `values`, keyed by height, at `heights`. It is constant beyond the ends."""
    knots = sorted(values)
    return PchipInterpolator(knots, [values[knot] for knot in knots])(np.clip(heights, knots[0], knots[-1]))
