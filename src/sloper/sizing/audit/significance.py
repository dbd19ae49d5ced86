"""Paired significance tests, for the same people under two charts."""

from dataclasses import replace

import numpy as np
from scipy import special

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.fit import FitClass
from sloper.core.metrics import IntervalEstimate
from sloper.core.survey import compute_effective_size
from sloper.sizing.audit.scores import CoverageDifference, PairedDifference
from sloper.sizing.statistics import Z_CRITICAL, compute_degrees_of_freedom, compute_standard_error, estimate_mean


def run_paired_t_test(first_values: Floats, second_values: Floats, weights: Floats) -> PairedDifference:
    """Return the weighted mean of `second_values - first_values`, with a two-sided paired t-test."""
    differences = np.round(second_values - first_values, 9)
    mean = estimate_mean(differences, weights)
    if standard_error := compute_standard_error(differences, weights):
        t = mean.value / standard_error
    else:
        t = float(np.copysign(np.inf, mean.value)) if mean.value else 0.0
    p = 2 * special.stdtr(compute_degrees_of_freedom(weights), -abs(t))
    return PairedDifference(mean, t, p, float(weights @ first_values / weights.sum()))


def run_mcnemar_test(first_fits: Mask, second_fits: Mask, weights: Floats) -> CoverageDifference:
    """Return the change in coverage, with McNemar's test on the discordant pairs. With equal weights, p is exact."""
    gained_weights, lost_weights = (
        weights.compress(second_fits > first_fits),
        weights.compress(second_fits < first_fits),
    )
    gained_count, lost_count = len(gained_weights), len(lost_weights)
    n = gained_count + lost_count
    net_weight = gained_weights.sum() - lost_weights.sum()
    chi_squared = float(net_weight**2 / (gained_weights @ gained_weights + lost_weights @ lost_weights)) if n else 0.0
    if np.ptp(weights) or not n:
        p = special.chdtrc(1, chi_squared)
    else:
        p = min(1, 2 * special.bdtr(min(gained_count, lost_count), n, 0.5))
    gained_share, lost_share = (float(values.sum() / weights.sum()) for values in (gained_weights, lost_weights))
    change = _estimate_coverage_change(gained_share, lost_share, compute_effective_size(weights))
    share = float(weights @ first_fits / weights.sum())
    return CoverageDifference(change, chi_squared, float(p), share, gained_count, lost_count, gained_share, lost_share)


def run_class_tests(
    first_classes: Ints | None, second_classes: Ints | None, weights: Floats
) -> tuple[CoverageDifference, CoverageDifference] | tuple[None, None]:
    """Return McNemar's tests of the shares of good and of poor fits, if both arrays of `FitClass` exist."""
    if first_classes is None or second_classes is None:
        return None, None
    good, not_poor = (
        run_mcnemar_test(first_classes <= worst_class.value, second_classes <= worst_class.value, weights)
        for worst_class in (FitClass.GOOD, FitClass.ACCEPTABLE)
    )
    change = IntervalEstimate(value=0 - not_poor.change.value, low=-not_poor.change.high, high=-not_poor.change.low)
    return good, replace(not_poor, change=change, first_value=max(1 - not_poor.first_value, 0))


def _estimate_coverage_change(gained_share: float, lost_share: float, n: float) -> IntervalEstimate:
    """Return the Agresti-Min interval for `n` people. It adds 0.5 to each cell of the 2×2 table, so has a width."""
    change = gained_share - lost_share
    discordant_share = gained_share + lost_share
    centre = change * n / (n + 2)
    margin = Z_CRITICAL * np.sqrt(((discordant_share * n + 1) / (n + 2) - centre**2) / (n + 2))
    return IntervalEstimate(value=change, low=max(-1, centre - margin), high=min(1, centre + margin))
