"""Truing: redrawing by fixed-point iteration until seam lengths match."""

from collections.abc import Callable, Sequence
from math import exp, log1p
from typing import TypeVar

from sloper.core.errors import DraftError
from sloper.drafting.block import CHECK_INPUTS_HINT

DrawingT = TypeVar("DrawingT")

TRUING_TOLERANCE = 0.25  # mm
_MAX_ITERATIONS = 40


def trued(draw: Callable[..., tuple[DrawingT, Sequence[float]]], initial: Sequence[float], subject: str) -> DrawingT:
    """Return the first drawing whose corrections are all below `TRUING_TOLERANCE`.

    Args:
        draw: Takes parameters in mm, and returns a drawing and the approximate correction to add to each parameter.
        initial: The initial parameters.
        subject: The name of the seam, for the `DraftError` that is raised if the iteration does not converge.
    """
    parameters = initial
    for _ in range(_MAX_ITERATIONS):
        drawing, corrections = draw(*parameters)
        if max(map(abs, corrections)) < TRUING_TOLERANCE:
            return drawing
        parameters = [value + correction for value, correction in zip(parameters, corrections, strict=True)]
    text = f"The {subject} cannot be trued to within {TRUING_TOLERANCE} mm in {_MAX_ITERATIONS} iterations."
    raise DraftError(text, code="truing_failed", hint=CHECK_INPUTS_HINT)


def within(value: float, minimum: float, maximum: float) -> float:
    """Return `value` clamped to the range `minimum` to `maximum`."""
    return min(max(value, minimum), maximum)


def smooth_max(a: float, b: float, blend: float) -> float:
    """Return the log-sum-exp maximum with scale `blend`, so that a grade has no kink where the two values cross."""
    return max(a, b) + blend * log1p(exp(-abs(a - b) / blend))
