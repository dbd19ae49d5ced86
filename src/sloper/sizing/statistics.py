"""Weighted proportions and means with confidence intervals, and the fit metrics built from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.assignment import Assignment
from sloper.core.fit import FitClass
from sloper.core.metrics import CONFIDENCE_LEVEL, MIN_REPORTED_COUNT, FitMetrics, GroupMetrics, IntervalEstimate, Misfit
from sloper.core.survey import Labels, compute_effective_size

Z_CRITICAL = NormalDist().inv_cdf((1 + CONFIDENCE_LEVEL) / 2)
_MAX_T_DEGREES_OF_FREEDOM = 1000  # above this, the normal approximation avoids importing scipy


@dataclass(frozen=True)
class FitChange:
    """The shares of all people whose fit class differs between two charts."""

    gained: float  # the class is better
    lost: float  # the class is worse
    newly_served: float  # the fit is no longer poor; part of `gained`
    newly_poor: float  # part of `lost`


def estimate_proportion(successes: Mask, weights: Floats) -> IntervalEstimate:
    """Return the weighted proportion with Wilson's interval at the effective sample size. It is valid near 0 and 1."""
    p = float(np.average(successes, weights=weights))
    z2_over_n = Z_CRITICAL**2 / compute_effective_size(weights)
    centre = (p + z2_over_n / 2) / (1 + z2_over_n)
    margin = np.sqrt(z2_over_n * p * (1 - p) + z2_over_n**2 / 4) / (1 + z2_over_n)
    return IntervalEstimate(value=p, low=max(0, centre - margin), high=min(1, centre + margin))


def compute_standard_error(values: Floats, weights: Floats) -> float:
    """Return the standard error of the weighted mean. With equal weights it is s / sqrt(n)."""
    influences = weights * (values - np.average(values, weights=weights)) / weights.sum()
    return float(np.sqrt(np.square(influences).sum() * len(values) / max(len(values) - 1, 1)))


def estimate_mean(values: Floats, weights: Floats) -> IntervalEstimate:
    """Return the weighted mean with Student's t interval."""
    critical_value = Z_CRITICAL
    if (degrees_of_freedom := compute_degrees_of_freedom(weights)) <= _MAX_T_DEGREES_OF_FREEDOM:
        from scipy.special import stdtrit

        critical_value = float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2))
    mean = float(np.average(values, weights=weights))
    margin = critical_value * compute_standard_error(values, weights)
    return IntervalEstimate(value=mean, low=mean - margin, high=mean + margin)


def compute_degrees_of_freedom(weights: Floats) -> float:
    """Return the effective sample size minus 1, and at least 1."""
    return max(compute_effective_size(weights) - 1, 1)


def evaluate_assignment(assignment: Assignment, weights: Floats, has_ranges: bool) -> FitMetrics:
    """Return the mean loss of `assignment`, and its shares of good and poor fits if the chart `has_ranges`."""
    return FitMetrics(
        people=len(weights),
        fitted=estimate_proportion(assignment.fits, weights) if has_ranges else None,
        poor=estimate_proportion(assignment.is_poor, weights) if has_ranges else None,
        mean_loss=estimate_mean(assignment.loss, weights),
    )


def find_reportable_groups(groups: Labels) -> dict[str, Mask]:
    """Return the row mask of each group that may be reported, or nothing if there is only one group.

    Groups under `MIN_REPORTED_COUNT` are suppressed. If subtraction would disclose them, so is the next smallest.
    """
    person_counts = np.bincount(groups.codes, minlength=len(groups.names))
    is_reported = (person_counts >= MIN_REPORTED_COUNT) & (len(person_counts) > 1)
    if is_reported.any() and 0 < person_counts[~is_reported].sum() < MIN_REPORTED_COUNT:
        is_reported[np.where(is_reported, person_counts, np.inf).argmin()] = False
    return {groups.names[index]: groups.codes == index for index in np.flatnonzero(is_reported)}


def evaluate_groups(assignment: Assignment, weights: Floats, has_ranges: bool, groups: Labels) -> list[GroupMetrics]:
    """Return `evaluate_assignment` for each reportable group, with the group's share of the total weight."""
    results = []
    for name, rows in find_reportable_groups(groups).items():
        metrics = evaluate_assignment(assignment.take(rows), weights[rows], has_ranges)
        results.append(GroupMetrics(name=name, share=weights[rows].sum() / weights.sum(), **dict(metrics)))
    return results


def compute_misfits(assignment: Assignment, weights: Floats, measures: Sequence[str]) -> tuple[Misfit, ...]:
    """Return the share not fitted by measurement and side, largest first. The shares sum to 1 minus the coverage."""
    causes = 2 * assignment.worst_measure_index + assignment.is_over
    shares = np.bincount(causes, weights * ~assignment.fits) / weights.sum()
    return tuple(
        Misfit(measure=measures[cause // 2], side="over" if cause % 2 else "under", share=shares[cause])
        for cause in np.argsort(-shares, kind="stable")
        if shares[cause] > 0
    )


def compute_poor_misfits(assignment: Assignment, weights: Floats, measures: Sequence[str]) -> tuple[Misfit, ...]:
    """Return the causes of poor fits that apply to at least `MIN_REPORTED_COUNT` people, as shares of everyone."""
    is_poor = assignment.is_poor
    causes = 2 * assignment.worst_measure_index[is_poor] + assignment.is_over[is_poor]
    classes = np.full_like(assignment.fit_class, FitClass.GOOD.value)
    classes[is_poor] = FitClass.POOR.value * (np.bincount(causes)[causes] >= MIN_REPORTED_COUNT)
    return compute_misfits(replace(assignment, fit_class=classes), weights, measures)


def find_class_changes(before: Ints, after: Ints) -> dict[str, Mask]:
    """Return the row mask of each field of `FitChange`, from the same people's `FitClass` in two charts."""
    is_gained = after < before
    is_lost = after > before
    return {
        "gained": is_gained,
        "lost": is_lost,
        "newly_served": is_gained & (before == FitClass.POOR.value),
        "newly_poor": is_lost & (after == FitClass.POOR.value),
    }


def compare_classes(before: Ints, after: Ints, weights: Floats) -> FitChange:
    """Return the weighted shares of `find_class_changes`."""
    masks = find_class_changes(before, after)
    return FitChange(**{name: float(np.average(mask, weights=weights)) for name, mask in masks.items()})


def compare_assignments(before: Assignment, after: Assignment, weights: Floats) -> FitChange:
    """Return the change in fit between two assignments of the same people."""
    return compare_classes(before.fit_class, after.fit_class, weights)


def compute_transitions(
    before: Assignment, after: Assignment, old_size_count: int, new_size_count: int, weights: Floats
) -> Floats:
    """Return the shares of people by (old size, new size). The last row and column are special orders."""
    shape = (old_size_count + 1, new_size_count + 1)
    cells = before.get_tariff_indices(old_size_count) * shape[1] + after.get_tariff_indices(new_size_count)
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape) / weights.sum()
