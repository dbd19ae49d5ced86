"""The built-in reference population: a multivariate Gaussian over each sex's measurements, and its stored form."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from sloper.core.anatomy import MIN_BMI, compute_bmi
from sloper.core.arrays import Floats, make_read_only
from sloper.core.body import Sex
from sloper.core.log_normal import LogNormalParameters

# The relative standard deviation between observers, for the measurements that have unambiguous landmarks.
_OBSERVER_DEVIATIONS = {"stature": 0.003, "weight": 0.01, "age": 0.01}
_OBSERVER_DEVIATIONS |= dict.fromkeys(("chest_girth", "waist_girth", "abdomen_girth", "hip_girth"), 0.015)
_MAX_OBSERVER_DEVIATION = 0.035
_BODY_SIZE_MEASURES = ("stature", "weight", "abdomen_girth", "hip_girth")


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A multivariate Gaussian over scores, in the order of `names`.

    The score of a length or weight is its log in mm or kg. Age is too uniform for a log, so it has a normal score:
    the standard normal quantile of its percentile rank. `age_scores[i]` is that score for `ages[i]` years. Other ages
    are interpolated, and clamped at both ends.
    """

    names: tuple[str, ...]
    mean: Floats
    covariance: Floats
    ages: Floats
    age_scores: Floats

    def __post_init__(self) -> None:
        for field in ("mean", "covariance", "ages", "age_scores"):
            object.__setattr__(self, field, make_read_only(np.array(getattr(self, field), float)))

    def get_indices(self, names: Sequence[str]) -> list[int]:
        """Return the index of each of `names`."""
        return [self.names.index(name) for name in names]

    def to_gaussian(self, values: Floats, names: Sequence[str] | None = None) -> Floats:
        """Convert mm, kg and years to scores: logs, except that age becomes a z-score by interpolation in `ages`.

        The last axis of `values` corresponds to `names`, by default all measurements.
        """
        names = self.names if names is None else names
        if "age" not in names:
            return np.log(values, dtype=float)
        values = np.array(values, float)
        age_index = names.index("age")
        age_scores = np.interp(values[..., age_index], self.ages, self.age_scores)
        values[..., age_index] = 1  # an age of 0 has no log
        scores = np.log(values, out=values)
        scores[..., age_index] = age_scores
        return scores

    def from_gaussian(self, scores: Floats, names: Sequence[str] | None = None) -> Floats:
        """Convert scores (logs, and a z-score for age) to mm, kg and years. This is the inverse of `to_gaussian`."""
        names = self.names if names is None else names
        scores = np.asarray(scores, float)
        is_age = np.array([name == "age" for name in names], bool)
        values = np.exp(scores)
        values[..., is_age] = np.interp(scores[..., is_age], self.age_scores, self.ages)
        return values

    def compute_slopes(self, known_names: Sequence[str]) -> Floats:
        """Return the regression coefficients of every score on those of `known_names`, a column for each."""
        columns = self.get_indices(known_names)
        return np.linalg.solve(self.covariance[np.ix_(columns, columns)], self.covariance[columns]).T

    def condition_covariance(self, known_names: Sequence[str], targets: Sequence[str]) -> Floats:
        """Return the covariance of the `targets` scores, conditional on the `known_names` scores."""
        residual = self.covariance - self.compute_slopes(known_names) @ self.covariance[self.get_indices(known_names)]
        return residual[np.ix_(*2 * [self.get_indices(targets)])]


@cache
def reference(sex: Sex) -> Gaussian:
    """Return the reference population of `sex`."""
    document = json.loads(files("sloper.estimation").joinpath("reference.json").read_bytes())
    population = document["populations"][sex]
    names = tuple(document["names"])
    deviation = np.array(population["deviation"])
    tril = np.zeros((len(names), len(names)))
    tril[np.tril_indices(len(names), -1)] = [value for name in names[1:] for value in population["correlation"][name]]
    covariance = (tril + np.eye(len(names)) + tril.T) * np.outer(deviation, deviation)
    return Gaussian(names, population["mean"], covariance, population["ages"], population["age_scores"])


def compute_arithmetic_mean(population: Gaussian, name: str) -> float:
    """Return the arithmetic mean of the log-normal length or weight `name`."""
    index = population.names.index(name)
    return float(np.exp(population.mean[index] + population.covariance[index, index] / 2))


def shift_means(population: Gaussian, means: dict[str, float]) -> Gaussian:
    """Return `population` with these arithmetic `means` of stature, weight or both, and the same ages."""
    scaled_population = _scale_weight_variance(population, _compute_mean_bmi(_set_means(population, means)))
    return _set_means(scaled_population, means)


def _set_means(population: Gaussian, means: dict[str, float]) -> Gaussian:
    """Return `population` shifted to the arithmetic `means`, in mm and kg. Other means follow by regression."""
    # Age is held constant, or a shorter population would also become older.
    shifts = [0.0, *(np.log(mean / compute_arithmetic_mean(population, name)) for name, mean in means.items())]
    return replace(population, mean=population.mean + population.compute_slopes(["age", *means]) @ shifts)


def _scale_weight_variance(population: Gaussian, bmi: float) -> Gaussian:
    """Scale weight's residual deviation by the margin of the mean `bmi` over `MIN_BMI`: lean groups vary less."""
    scale = (1 - MIN_BMI / bmi) / (1 - MIN_BMI / _compute_mean_bmi(population))
    known_names = ["age", "stature", "weight"]
    rows = population.get_indices(known_names)
    residual_variance = 1 / np.linalg.inv(population.covariance[np.ix_(rows, rows)])[-1, -1]
    slopes = population.compute_slopes(known_names)[:, -1]
    change = (scale**2 - 1) * residual_variance * np.outer(slopes, slopes)
    return replace(population, covariance=population.covariance + change)


def _compute_mean_bmi(population: Gaussian) -> float:
    """Return the body mass index, in kg/m², of the mean stature and mean weight of `population`."""
    return compute_bmi(compute_arithmetic_mean(population, "stature"), compute_arithmetic_mean(population, "weight"))


class Population(LogNormalParameters):
    """The stored form of a predictive `Gaussian`, which includes the uncertainty about the population.

    It includes age as a normal score: `age_scores[i]` is the standard normal quantile of the percentile rank of
    `ages[i]` years.
    """

    ages: tuple[float, ...] = Field(min_length=2)
    age_scores: tuple[float, ...]

    @model_validator(mode="after")
    def _validate_ages(self) -> Self:
        """Require an invertible interpolation table from `ages`, in years, to their z-scores `age_scores`."""
        if len(self.ages) != len(self.age_scores) or np.diff([self.ages, self.age_scores]).min() <= 0:
            raise ValueError("ages and age_scores must have equal lengths and be strictly increasing")
        return self

    @cached_property
    def gaussian(self) -> Gaussian:
        """The same distribution, as arrays."""
        return Gaussian(self.names, *map(np.array, (self.mean, self.covariance, self.ages, self.age_scores)))

    @staticmethod
    def from_distribution(gaussian: Gaussian) -> "Population":
        """Return the stored form of `gaussian`."""
        fields = {name: getattr(gaussian, name).tolist() for name in ("mean", "covariance", "ages", "age_scores")}
        return Population(names=gaussian.names, **fields)


def compute_observer_variances(gaussian: Gaussian) -> Floats:
    """Return the inter-observer variance of each measurement's score.

    The default is the residual variance given body size, since a landmark that varies between similar bodies is also
    hard to locate.
    """
    residual = gaussian.condition_covariance(_BODY_SIZE_MEASURES, gaussian.names).diagonal()
    variances = np.clip(residual, 0, _MAX_OBSERVER_DEVIATION**2)
    for name in _OBSERVER_DEVIATIONS.keys() & gaussian.names:
        variances[gaussian.names.index(name)] = _OBSERVER_DEVIATIONS[name] ** 2
    return variances


@cache
def get_default_population(sex: Sex) -> Population:
    """Return the reference for `sex`, with variance added for a different population and observer."""
    gaussian = reference(sex)
    covariance = gaussian.covariance + np.diag(compute_observer_variances(gaussian))
    return Population.from_distribution(replace(gaussian, covariance=covariance))
