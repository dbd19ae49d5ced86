"""Complete bodies for a chart's sizes, with estimates that grade evenly and make no piece shrink in a larger size."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from scipy.optimize import minimize, nnls

from sloper.core.arrays import Floats, Mask
from sloper.core.body import Body
from sloper.core.pattern import Pattern

_EQUALITY_TOLERANCE = 0.01  # mm
_RIDGE_PENALTY = 1e-4  # makes the coefficients of collinear measurements unique
AREA_TOLERANCE = 0.001  # relative: 1/8 mm all round a piece 500 mm square
MAX_ADJUSTMENT = 0.02  # relative to an estimate, and well within its uncertainty
_STEP = 0.01  # the relative finite-difference step, which also scales the optimisation problem
_MAX_CONSTRAINTS = 200


def smooth_estimates(bodies: Sequence[Body], predictors: Sequence[str]) -> list[Body]:
    """Replace each estimated measurement by its non-negative least squares fit on the measurements `predictors`.

    Estimated one size at a time, a measurement can decrease as a predictor increases: a larger waist on the same hip
    implies a thinner calf.
    """
    offsets = compute_relative_offsets(bodies, predictors)
    estimates = get_estimates(bodies)
    design = np.vstack([offsets, _RIDGE_PENALTY * np.eye(len(predictors))])
    for values in estimates.T:
        coefficients, _ = nnls(design, np.append(values - values.mean(), np.zeros(len(predictors))))
        values[:] = values.mean() + offsets @ coefficients
    return replace_estimates(bodies, estimates)


def compute_relative_offsets(bodies: Sequence[Body], names: Sequence[str]) -> Floats:
    """Return each measurement's deviation from its mean as a fraction of that mean, shape (bodies, names)."""
    values = _to_matrix(bodies, names)
    return values / values.mean(axis=0) - 1


def get_estimates(bodies: Sequence[Body]) -> Floats:
    """Return the estimated measurements, shape (bodies, estimates)."""
    return _to_matrix(bodies, bodies[0].estimated)


def replace_estimates(bodies: Sequence[Body], estimates: Floats) -> list[Body]:
    """Return copies of `bodies` with these `estimates`, shape (bodies, estimates)."""
    updates = (dict(zip(bodies[0].estimated, row, strict=True)) for row in estimates.tolist())
    return [
        Body(measurements={**body.measurements, **update}, estimated=body.estimated, sex=body.sex)
        for body, update in zip(bodies, updates, strict=True)
    ]


def compute_dominance(bodies: Sequence[Body]) -> Mask:
    """Return a matrix of whether body i exceeds body j in some known measurement, and is smaller in none."""
    known_values = _to_matrix(bodies, list(bodies[0].known))
    excess = known_values[:, None] - known_values
    return np.asarray((excess > -_EQUALITY_TOLERANCE).all(axis=2) & (excess > _EQUALITY_TOLERANCE).any(axis=2))


def find_median_index(bodies: Sequence[Body]) -> int:
    """Return the index of the body whose known measurements are relatively closest to their medians."""
    known_values = _to_matrix(bodies, list(bodies[0].known))
    return int(np.square(known_values / np.median(known_values, axis=0) - 1).sum(axis=1).argmin())


def _to_matrix(bodies: Sequence[Body], names: Sequence[str]) -> Floats:
    """Return the measurements `names` in mm or kg, shape (bodies, names)."""
    return np.array([[body[name] for name in names] for body in bodies])


def compute_piece_areas(pattern: Pattern) -> Floats:
    """Return the area inside each piece's sew line, in mm²."""
    return shapely.area([shapely.Polygon(piece.outline.xy) for piece in pattern.pieces.values()])


def compute_area_losses(bodies: Sequence[Body], patterns: Sequence[Pattern]) -> Floats:
    """Return the fraction by which piece k is smaller in size i than in size j, shape (sizes, sizes, pieces).

    The value is -inf unless body i exceeds body j in some known measurement, and is smaller in none.
    """
    areas = np.array([compute_piece_areas(pattern) for pattern in patterns])
    return np.where(compute_dominance(bodies)[..., None], 1 - areas[:, None] / areas, -np.inf)


def adjust_estimates(
    bodies: Sequence[Body], patterns: Sequence[Pattern], predictors: Sequence[str], draft: Callable[[Body], Pattern]
) -> list[Body] | None:
    """Return `bodies` with the smallest increase in the estimates' slopes on `predictors` at which no piece shrinks.

    Return None if no piece shrinks, or if no change within `MAX_ADJUSTMENT` prevents it. A piece can shrink although
    no measurement does: a wider neck lowers the neckline, which shortens the placket.
    """
    losses = compute_area_losses(bodies, patterns)
    if losses.max() <= AREA_TOLERANCE or not bodies[0].estimated:
        return None
    worst_indices = np.argsort(-losses, axis=None)[: min(_MAX_CONSTRAINTS, np.isfinite(losses).sum())]
    larger_indices, smaller_indices, piece_indices = np.unravel_index(worst_indices, losses.shape)
    offsets = compute_relative_offsets(bodies, predictors)
    elasticities = _compute_area_elasticities(bodies[find_median_index(bodies)], draft)
    # A pair's gain in area is linear in the slopes, which have shape (predictors, estimates).
    gains = (offsets[larger_indices] - offsets[smaller_indices])[:, :, None] * elasticities[piece_indices][:, None]
    gains = gains.reshape(len(worst_indices), -1) / _STEP
    min_gains = losses.ravel()[worst_indices] / _STEP
    costs = np.kron(offsets.T @ offsets, np.eye(elasticities.shape[1]))
    result = minimize(
        lambda slopes: (slopes @ costs @ slopes / _STEP**2, 2 * costs @ slopes / _STEP**2),
        np.zeros(len(costs)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(costs),
        constraints={"type": "ineq", "fun": lambda slopes: gains @ slopes - min_gains, "jac": lambda _: gains},
    )
    changes = offsets @ result.x.reshape(len(predictors), -1)
    if not result.success or np.abs(changes).max() > MAX_ADJUSTMENT:
        return None
    estimates = get_estimates(bodies)
    return replace_estimates(bodies, estimates + changes * estimates.mean(axis=0))


def _compute_area_elasticities(body: Body, draft: Callable[[Body], Pattern]) -> Floats:
    """Return the relative change in area per relative change in an estimate, shape (pieces, estimates)."""
    estimates = get_estimates([body]) * (1 + _STEP * np.eye(len(body.estimated)))
    perturbed_bodies = replace_estimates([body] * len(estimates), estimates)
    areas = np.array([compute_piece_areas(draft(variant)) for variant in perturbed_bodies])
    return (areas / compute_piece_areas(draft(body)) - 1).T / _STEP
