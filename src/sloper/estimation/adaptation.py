"""Empirical Bayes adaptation of the reference population to a survey of any size, with missing values.

The mean adapts first, since observers locate landmarks differently. The slopes of the outputs on the inputs adapt only
as far as the data support. With many rows, the reference has no influence. Missing values are handled by expectation
maximisation (EM).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.anatomy import MIN_ADULT_AGE
from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.body import SEXES, Sex
from sloper.estimation.conditioning import condition_gaussian, iter_batches
from sloper.estimation.reference import Gaussian, compute_observer_variances, reference

_GROUP_VARIANCE_RATIO = 1.0  # the variance between groups' means over the variance between individuals
_OBSERVER_VARIANCE_FACTORS = np.array([0.5, 1, 2, 4]) ** 2  # candidate multiples of the usual inter-observer variance
_SLOPE_PRIOR_COUNTS = np.array([3, 10, 30, 100, 300, 1000])  # candidate prior sample sizes for the reference's slopes
_COVARIANCE_PRIOR_COUNT = 6  # the prior sample size for the reference's covariance
_CUSTOM_PRIOR_SLOPES = {"stature": 0.6, "weight": 0.15}  # for a measurement that the reference lacks
_CUSTOM_MIN_DEVIATION = 0.03  # of its log, given those two
MIN_ROWS_PER_PARAMETER = 2  # with fewer, some of a person's values could be recovered from the others
_MIN_SUBSAMPLE_COUNT = 200  # values per column
_AGE_KNOTS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 21, 25, 30, 40, 60, 120.0])
_MAX_ITERATIONS = 60
_TOLERANCE = 1e-3
_MAX_ITERATION_ROWS = 20_000


class _BatchedRows:
    """Log-transformed measurements (`scores`) and weights, batched by missingness pattern once for all iterations."""

    def __init__(self, scores: Floats, weights: Floats) -> None:
        is_known = ~np.isnan(scores)
        self.batches = [(scores[rows], weights[rows]) for rows in iter_batches(is_known, scores.shape[1])]
        self.total_weight = float(weights.sum())
        self.value_counts: Ints = is_known.sum(axis=0)  # by column


@dataclass(frozen=True)
class _State:
    """The parameters after an iteration."""

    mean: Floats  # of all the prior's measurements
    mean_covariance: Floats  # the uncertainty of `mean`
    covariance: Floats  # between individuals, of the survey's columns only


def adapt_reference(
    values: Floats, weights: Floats, names: Sequence[str], input_count: int, sex: Sex | None
) -> Gaussian:
    """Return the posterior predictive distribution of a survey's population.

    Args:
        values: Measurements in mm, kg and years, shape (row_count, len(names)), NaN where missing.
        weights: Sampling weights that sum to the effective sample size.
        names: The measurement in each column.
        input_count: The number of leading columns that are inputs.
        sex: Whose reference population is the prior, or None for both sexes pooled.
    """
    prior = _build_prior(values, weights, names, sex)
    scores = prior.to_gaussian(values, names)
    columns = prior.get_indices(names)
    state = _State(prior.mean, 0 * prior.covariance, prior.covariance[np.ix_(columns, columns)])
    rows, multiplicities = subsample_rows(values, _MAX_ITERATION_ROWS)
    subsample = _BatchedRows(scores[rows], multiplicities * weights[rows])
    for _ in range(_MAX_ITERATIONS):
        previous_state = state
        state = _run_em_step(state, prior, columns, input_count, subsample)
        if np.abs(np.linalg.solve(previous_state.covariance, state.covariance) - np.eye(len(names))).max() < _TOLERANCE:
            break
    if len(rows) < len(scores):
        all_rows = _BatchedRows(scores, weights)
        for _ in range(2):
            state = _run_em_step(state, prior, columns, input_count, all_rows)
    covariance = extend_covariance(prior, names, state.covariance) + state.mean_covariance
    return replace(prior, mean=state.mean, covariance=(covariance + covariance.T) / 2)


def extend_covariance(prior: Gaussian, names: Sequence[str], covariance: Floats) -> Floats:
    """Return the full covariance, given the `covariance` of `names` and the prior's regression of the rest on them."""
    slopes = prior.compute_slopes(names)
    columns = prior.get_indices(names)
    return prior.covariance + slopes @ (covariance - prior.covariance[np.ix_(columns, columns)]) @ slopes.T


def subsample_rows(values: Floats, max_count: int) -> tuple[Ints, Ints]:
    """Return the indices of a systematic sample of about `max_count` rows, and how many rows each one represents.

    Every row with a value in a sparse column is included.
    """
    stride = len(values) // max_count + 1
    is_known = ~np.isnan(values)
    is_rare = is_known[:, is_known.sum(axis=0) < _MIN_SUBSAMPLE_COUNT * stride].sum(axis=1) > 0
    rows = np.union1d(np.flatnonzero(is_rare), np.flatnonzero(~is_rare)[::stride])
    return rows, np.where(is_rare[rows], 1, stride)


def _build_prior(values: Floats, weights: Floats, names: Sequence[str], sex: Sex | None) -> Gaussian:
    """Return the reference population, extended to any custom measurements and children's ages in `values`.

    With children, the table that maps ages to z-scores (`ages`, `age_scores`) is refitted to log(1 + age).
    """
    prior = get_prior(sex)
    for name, column in zip(names, values.T, strict=True):
        is_known = ~np.isnan(column)
        if name not in prior.names:
            prior = add_custom_measure(prior, name, *_compute_moments(np.log(column[is_known]), weights[is_known]))
        elif name == "age" and (column < MIN_ADULT_AGE).any():  # the adult table maps all children to one z-score
            mean, variance = _compute_moments(np.log1p(column[is_known]), weights[is_known])
            scores = (np.log1p(_AGE_KNOTS) - mean) / np.sqrt(variance + 0.01)
            prior = replace(prior, ages=_AGE_KNOTS, age_scores=scores)
    return prior


def _compute_moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """Return the weighted mean, and the weighted variance with Bessel's correction."""
    mean = np.average(values, weights=weights)
    return float(mean), np.average(np.square(values - mean), weights=weights) * len(values) / max(len(values) - 1, 1)


def add_custom_measure(prior: Gaussian, name: str, mean: float, variance: float) -> Gaussian:
    """Return `prior` with one more measurement, given the `mean` and `variance` of its log."""
    slopes = np.array([_CUSTOM_PRIOR_SLOPES.get(prior_name, 0) for prior_name in prior.names])
    cross_covariance = prior.covariance @ slopes
    variance = max(variance, slopes @ cross_covariance + _CUSTOM_MIN_DEVIATION**2)
    covariance = np.block([[prior.covariance, cross_covariance[:, None]], [cross_covariance, variance]])
    return replace(prior, names=(*prior.names, name), mean=np.append(prior.mean, mean), covariance=covariance)


def get_prior(sex: Sex | None) -> Gaussian:
    """Return the reference for `sex`, or if it is None, the Gaussian with the moments of an equal mix of the sexes."""
    if sex:
        return reference(sex)
    women, men = map(reference, SEXES)
    offset = (men.mean - women.mean) / 2
    covariance = (women.covariance + men.covariance) / 2 + np.outer(offset, offset)
    return replace(women, mean=women.mean + offset, covariance=covariance)


def _run_em_step(state: _State, prior: Gaussian, columns: list[int], input_count: int, rows: _BatchedRows) -> _State:
    """Return the state after one EM iteration. `columns` are the indices in `prior` of the survey's measurements."""
    information, gradient, scatter = _compute_statistics(state.mean[columns], state.covariance, rows)
    error = np.linalg.inv(information + 1e-9 * np.eye(len(columns)))  # the covariance of the sample mean
    mean, mean_covariance = _estimate_mean(prior, columns, state.mean[columns] + error @ gradient, error)
    covariance = _estimate_covariance(prior.covariance[np.ix_(columns, columns)], scatter, rows, input_count)
    return _State(mean, mean_covariance, (covariance + covariance.T) / 2)  # or rounding errors would accumulate


def _compute_statistics(mean: Floats, covariance: Floats, rows: _BatchedRows) -> tuple[Floats, Floats, Floats]:
    """Return the mean's Fisher information and log-likelihood gradient, and the expected scatter matrix (E step)."""
    information = np.zeros_like(covariance)
    products = np.zeros_like(covariance)
    gradient = np.zeros_like(mean)
    for scores, weights in rows.batches:
        pattern_indices, precisions, weighted_residuals = condition_gaussian(covariance, scores - mean)
        information += np.tensordot(np.bincount(pattern_indices, weights), precisions, 1)
        gradient += weights @ weighted_residuals
        products += (weighted_residuals.T * weights) @ weighted_residuals
    n = rows.total_weight
    imputed_scatter = covariance @ (products - np.outer(gradient, gradient) / n) @ covariance
    missing_scatter = n * covariance - covariance @ information @ covariance
    return information, gradient, imputed_scatter + missing_scatter * (1 - 1 / n)


def _estimate_mean(prior: Gaussian, columns: list[int], sample_mean: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Return the posterior mean and its covariance, by Bayesian model averaging over the observer variance.

    `error` is the covariance of `sample_mean`.
    """
    observer_covariance = np.diag(compute_observer_variances(prior))
    offsets = sample_mean - prior.mean[columns]
    priors = _GROUP_VARIANCE_RATIO * prior.covariance + _OBSERVER_VARIANCE_FACTORS[:, None, None] * observer_covariance
    marginals = priors[:, columns][:, :, columns] + error
    precisions = np.linalg.inv(marginals)
    probabilities = _compute_softmax(-(precisions @ offsets @ offsets + np.linalg.slogdet(marginals)[1]) / 2)
    gains = priors[:, :, columns] @ precisions
    mean_covariance = np.tensordot(probabilities, priors - gains @ priors[:, columns], 1)
    return prior.mean + probabilities @ (gains @ offsets), mean_covariance


def _estimate_covariance(prior: Floats, scatter: Floats, rows: _BatchedRows, input_count: int) -> Floats:
    """Return the posterior covariance, built from the inputs' covariance, the outputs' slopes and their residuals.

    The slopes are a Bayesian linear regression, averaged over `_SLOPE_PRIOR_COUNTS`.
    """
    x, y = slice(input_count), slice(input_count, None)
    dof = rows.total_weight - 1 + _COVARIANCE_PRIOR_COUNT
    prior_slopes = np.linalg.solve(prior[x, x], prior[x, y])
    prior_residual = prior[y, y] - prior[y, x] @ prior_slopes
    to_residuals = np.vstack([-prior_slopes, np.eye(len(prior_residual))])  # subtracts the prior's predictions
    residual_scatter = to_residuals.T @ scatter @ to_residuals + _COVARIANCE_PRIOR_COUNT * prior_residual
    is_dense = rows.value_counts >= MIN_ROWS_PER_PARAMETER * (input_count + 1)
    cross_scatter = scatter[x] @ to_residuals * is_dense[y]

    prior_precisions = _SLOPE_PRIOR_COUNTS[:, None, None] * prior[x, x]
    slope_covariances = np.linalg.inv(scatter[x, x] + prior_precisions)
    corrections = slope_covariances @ cross_scatter
    residuals = residual_scatter - cross_scatter.T @ corrections
    log_occam_factors = np.linalg.slogdet(prior_precisions @ slope_covariances)[1]
    evidence = (log_occam_factors[:, None] - dof * np.log(np.einsum("tjj->tj", residuals))) / 2
    probabilities = _compute_softmax(evidence + evidence.mean(axis=1, keepdims=True))  # partly pooled across outputs

    input_scatter = scatter[x, x] + _COVARIANCE_PRIOR_COUNT * prior[x, x]
    input_covariance = _mask_correlations(input_scatter / dof, prior[x, x], is_dense[x])
    slopes = prior_slopes + (probabilities[:, None] * corrections).sum(axis=0)
    inflation = 1 + np.einsum("tij,ij->t", slope_covariances, input_covariance)  # for the uncertainty of the slopes
    residual = np.tensordot(probabilities.mean(axis=1) * inflation, residuals, 1) / dof
    residual = _mask_correlations(residual, prior_residual, rows.value_counts[y] >= MIN_ROWS_PER_PARAMETER * len(prior))
    cross_block = input_covariance @ slopes
    return np.block([[input_covariance, cross_block], [cross_block.T, residual + slopes.T @ cross_block]])


def _mask_correlations(covariance: Floats, prior: Floats, is_dense: Mask) -> Floats:
    """Return `covariance` with the correlations of `prior` in the columns that are not `is_dense`.

    Those columns have so few values that their own correlations would disclose individuals. Both matrices have shape
    (column_count, column_count), and the variances are unchanged.
    """
    if is_dense.all():
        return covariance
    deviations = np.sqrt(covariance.diagonal())
    prior_deviations = np.sqrt(prior.diagonal())
    prior = prior / np.outer(prior_deviations, prior_deviations)
    block = np.ix_(is_dense, is_dense)
    slopes = np.linalg.solve(prior[block], prior[is_dense]).T
    blend = prior + slopes @ ((covariance / np.outer(deviations, deviations))[block] - prior[block]) @ slopes.T
    scale = deviations / np.sqrt(blend.diagonal())
    return blend * np.outer(scale, scale)


def _compute_softmax(logits: Floats) -> Floats:
    """Return the softmax along axis 0. Importing scipy's would slow the start of every estimate."""
    weights = np.exp(logits - logits.max(axis=0))
    return weights / weights.sum(axis=0)
