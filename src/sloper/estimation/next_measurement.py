"""Recommending the next measurement to take, by greedy variance reduction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

from sloper.core.arrays import Floats
from sloper.estimation.estimator import Estimator
from sloper.estimation.inference import Inference
from sloper.estimation.posterior import SubmodelPosterior

_CACHE_SIZE = 16


@dataclass(frozen=True)
class MeasureRecommendation:
    """A measurement to take. The errors are the expected RMS error of the garment's measurements, in mm."""

    measure: str
    error_before: float
    error_after: float

    @property
    def gain(self) -> float:
        """The fraction of the error that this measurement removes."""
        return 1 - self.error_after / self.error_before


class MeasureRecommender:
    """A recommender for one set of known measurements. The inferences' targets must include all of `required_names`."""

    def __init__(self, model: Estimator, inferences: Sequence[Inference], required_names: Sequence[str]) -> None:
        self.inferences = inferences
        self._known_names = inferences[0].known_names
        self._targets = inferences[0].target_names
        self._candidates = [name for name in model.names if name != "age" and name not in self._known_names]
        self._missing_names = frozenset(required_names).intersection(self._candidates)
        self._required_count = len(required_names)
        self._get_table = lru_cache(_CACHE_SIZE)(self._build_table)

    def recommend_measures(
        self, posteriors: Sequence[SubmodelPosterior], max_count: int
    ) -> tuple[MeasureRecommendation, ...]:
        """Return up to `max_count` measurements in greedy order, given each inference's posterior for one person."""
        sex_index = 0 if len(posteriors) == 1 else max((0, 1), key=lambda i: posteriors[i].log_likelihoods[0])
        log_means = posteriors[sex_index].log_means
        variances = (np.exp(log_means + log_means) * posteriors[sex_index].variances)[0]  # mm², as in the intervals
        selected_names: tuple[str, ...] = ()
        recommendations = []
        while len(selected_names) < max_count and not self._missing_names.issubset(selected_names):
            candidates, table = self._get_table(sex_index, selected_names)
            variance_terms = table.dot(variances)
            index = variance_terms[1:].argmax()
            old_variance = variance_terms.item(0)
            new_variance = max(old_variance - variance_terms.item(index + 1), 0)
            recommendations.append(MeasureRecommendation(candidates[index], sqrt(old_variance), sqrt(new_variance)))
            selected_names += (candidates[index],)
        return tuple(recommendations)

    def _build_table(self, sex_index: int, selected_names: tuple[str, ...]) -> tuple[list[str], Floats]:
        """Return the candidates not in `selected_names`, and a matrix to multiply by the initial target variances.

        Row 0 gives the mean variance of the garment's measurements, and each later row one candidate's reduction of it.
        `sex_index` selects one of `inferences`.
        """
        gaussian = self.inferences[sex_index].gaussian
        candidates = [name for name in self._candidates if name not in selected_names]
        targets = [name for name in candidates if name in self._missing_names]
        columns = [candidates.index(name) for name in targets]
        covariance = gaussian.condition_covariance([*self._known_names, *selected_names], candidates)
        variances = covariance.diagonal()
        terms = np.vstack([variances[columns], np.square(covariance[:, columns]) / variances[:, None]])
        initial_variances = gaussian.condition_covariance(self._known_names, targets).diagonal()
        table = np.zeros((len(terms), len(self._targets)))
        table[:, [self._targets.index(name) for name in targets]] = terms / initial_variances / self._required_count
        return candidates, table
