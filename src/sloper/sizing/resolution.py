"""The default resolution of a chart in inches."""

from sloper.core.fit import Fit
from sloper.core.units import INCH

_COARSE_RESOLUTION = 0.25  # in
_FINE_RESOLUTION = 0.125  # in; exact in the three decimals that charts show
_MAX_WIDTH_ERROR = 0.04  # relative; quarter inches then cost about a point of coverage


def choose_inch_resolution(fit: Fit | None) -> float:
    """Return a quarter of an inch if it nearly divides the width of every tolerance in `fit`, and otherwise an eighth.

    A grade step that differs from the width of a good fit leaves gaps between the sizes, or makes them overlap.
    """
    return _FINE_RESOLUTION if list_fine_measures(fit) else _COARSE_RESOLUTION


def list_fine_measures(fit: Fit | None) -> list[str]:
    """Return the measurements in `fit` whose range of a good fit is not nearly a multiple of a quarter of an inch."""
    tolerances = fit.tolerances if fit else {}
    counts = {name: tolerance.width / INCH.factor / _COARSE_RESOLUTION for name, tolerance in tolerances.items()}
    return [name for name, count in counts.items() if abs(round(count) / count - 1) > _MAX_WIDTH_ERROR]
