"""Fitting the survey distributions that a chart stores, and building an estimator from them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sloper.core.body import ANY_SEX, SEXES, find_sex
from sloper.core.log_normal import LogNormalParameters
from sloper.core.survey import Survey, compute_effective_size, scale_to_effective_size
from sloper.estimation.adaptation import adapt_reference, add_custom_measure, extend_covariance, get_prior
from sloper.estimation.estimator import Estimator, Submodel, get_default_estimator
from sloper.estimation.reference import Population, compute_observer_variances
from sloper.estimation.screening import MIN_CHILD_SHARE, detect_children

BASIC_MEASURES = ("stature", "weight")
_MIN_EFFECTIVE_SIZE = 30
_MAX_ROWS = 20_000
_DECIMALS = 8
_JITTER = 1e-6  # added to the diagonal, so that the rounded covariance is positive definite


def fit_distributions(
    survey: Survey, measures: Sequence[str], min_size: float = _MIN_EFFECTIVE_SIZE
) -> dict[str, LogNormalParameters]:
    """Return the distribution of `measures`, stature and weight for each sex with `min_size` adults, or else pooled."""
    sexes = survey.sexes
    by_sex = {str(sex): np.flatnonzero(sexes.codes == code) for code, sex in enumerate(sexes.names) if sex in SEXES}
    distributions = {}
    for groups in (by_sex, {ANY_SEX: np.arange(len(survey))}):
        for sex, rows in groups.items():
            if distribution := _fit_group(survey.take(rows[:: len(rows) // _MAX_ROWS + 1]), measures, sex, min_size):
                distributions[sex] = distribution
        if distributions:
            break
    return distributions


def _fit_group(group: Survey, measures: Sequence[str], sex: str, min_size: float) -> LogNormalParameters | None:
    """Return the distribution of `group`, or None if it has too few values of a measurement or too many children."""
    is_child = detect_children(list(group.columns), group.matrix(list(group.columns)))
    if is_child.mean() >= MIN_CHILD_SHARE:
        return None
    group = group.take(~is_child)  # or age would be scored on a child's scale, which a chart does not store
    stored_names = list(dict.fromkeys([*BASIC_MEASURES, *measures]))
    weights = {name: group.weights[np.isfinite(group[name])] for name in stored_names if name in group.columns}
    names = [name for name, w in weights.items() if len(w) and compute_effective_size(w) >= min_size]
    if not set(names) >= set(measures):
        return None
    values = np.round(group.matrix(names), 3)
    input_count = min(len(set(names) & set(BASIC_MEASURES)), len(names) - 1)
    gaussian = adapt_reference(values, scale_to_effective_size(group.weights), names, input_count, find_sex(sex))
    columns = gaussian.get_indices(stored_names)
    mean = gaussian.mean[columns].round(_DECIMALS)
    covariance = (gaussian.covariance[np.ix_(columns, columns)] + _JITTER * np.eye(len(columns))).round(_DECIMALS)
    return LogNormalParameters(names=stored_names, mean=mean.tolist(), covariance=covariance.tolist())


def build_estimator(distributions: Mapping[str, LogNormalParameters]) -> Estimator:
    """Return an estimator. A sex without a distribution keeps the built-in one, if the measurements match."""
    submodels = {sex: Submodel(population=_build_population(sex, params)) for sex, params in distributions.items()}
    default = get_default_estimator()
    if ANY_SEX not in submodels and all(submodel.population.names == default.names for submodel in submodels.values()):
        submodels = {**default.parts, **submodels}
    return Estimator(method="adapted", parts=submodels)


def _build_population(sex: str, parameters: LogNormalParameters) -> Population:
    """Extend `parameters` to all the reference's measurements, by regression on those that it has."""
    names = parameters.names
    mean, covariance = np.array(parameters.mean), np.array(parameters.covariance)
    prior = get_prior(find_sex(sex))
    for index, name in enumerate(names):
        if name not in prior.names:
            prior = add_custom_measure(prior, name, mean[index], covariance[index, index])
    mean = prior.mean + prior.compute_slopes(names) @ (mean - prior.mean[prior.get_indices(names)])
    observer_variances = compute_observer_variances(prior) * ~np.isin(prior.names, names)
    covariance = extend_covariance(prior, names, covariance) + np.diag(observer_variances)
    return Population.from_distribution(replace(prior, mean=mean, covariance=(covariance + covariance.T) / 2))
