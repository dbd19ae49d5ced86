"""The interface between cross-validation and a way of choosing sizes, and how its sizes are issued to people."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.assignment import Assignment
from sloper.core.body import Sex
from sloper.core.errors import TooFewPeopleError
from sloper.core.messages import Text
from sloper.core.survey import Survey
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.charting import NamedSizes
from sloper.sizing.issuing import IssueRule, fit_subset_distributions
from sloper.sizing.matching import SizeBounds, match_sizes
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.problem import DesignSample, SizeSet, SizingProblem


class Pipeline(ABC):
    """Chooses sizes for one training `sample`.

    Attributes:
        design_sample: The bodies to choose sizes for: those of `sample` or, with `problem.issue_by`, their predictions.
    """

    def __init__(self, sample: DesignSample, problem: SizingProblem) -> None:
        self.sample = sample
        self.problem = problem
        self._issue_rule = None
        self._errors: Floats | None = None  # of the predictions at issue, in mm; NaN for anyone who has none
        self.design_sample = sample
        if problem.issue_by:
            assert sample.survey is not None
            self._issue_rule = _fit_issue_rule(sample.survey, problem)
            predictions = self._issue_rule.predict_bodies(sample.survey, problem.measures)
            self._errors = sample.bodies - predictions
            self.design_sample = _replace_bodies(sample, predictions, self._errors)

    @property
    def has_ranges(self) -> bool:
        """Whether any tolerance or explicit range applies, so that there are fit classes."""
        return self.problem.fit is not None

    @abstractmethod
    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return at most `size_count` sizes. `warm_starts` are good solutions for subsets of the sample."""

    @abstractmethod
    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return at most `size_count` sizes, by a faster search that may start from `size_set`."""

    @abstractmethod
    def build_bounds(self, size_set: SizeSet) -> SizeBounds:
        """Return the bounds of `size_set`, with the columns `problem.measures`."""

    @abstractmethod
    def name_sizes(self, size_set: SizeSet, shares: Floats, sex: Sex | None, naming: NamingRequest) -> NamedSizes:
        """Return `size_set` as a chart's sizes, with their `shares` of the people."""

    def compute_max_coverage(self) -> float:
        """Return the coverage of a garment cut for each person's prediction at issue, which no chart exceeds."""
        problem = self.problem
        if self._errors is None or not problem.fit:
            return 1
        errors = self._errors[:, [problem.measures.index(name) for name in problem.fit.tolerances]]
        half_widths = [tolerance.width / 2 for tolerance in problem.fit.tolerances.values()]
        return float(np.average((np.abs(errors) <= half_widths).all(axis=1), weights=self.sample.weights))

    def assign_sample(self, size_set: SizeSet, sample: DesignSample) -> Assignment:
        """Give each person in `sample` a size, by the measurements taken at issue, and classify its fit."""
        bounds = self.build_bounds(size_set)
        if self._issue_rule and sample.survey is not None:
            return self._issue_rule.match_sizes(sample.survey, self.problem.measures, bounds)
        return match_sizes(sample.bodies, bounds)


def _fit_issue_rule(survey: Survey, problem: SizingProblem) -> IssueRule:
    """Return the rule that `assign` would apply to a chart designed from `survey`."""
    if not (distributions := fit_subset_distributions(survey, problem.survey_measures)):
        text = Text("{@issue_by} needs at least 40 adults, to estimate the chart's measurements from, and no children.")
        raise TooFewPeopleError(text, code="too_few_people", option="issue_by")
    return IssueRule(problem.issue_by, build_estimator(distributions), survey.sex)


def _replace_bodies(sample: DesignSample, predictions: Floats, errors: Floats) -> DesignSample:
    """Return `sample` with `predictions` as its bodies, and with the standard deviations of their `errors`."""
    rows = np.flatnonzero(np.isfinite(errors).all(axis=1))
    variances = np.average(np.square(errors[rows]), axis=0, weights=sample.weights[rows])
    return replace(sample, bodies=predictions, survey=None, error_std_devs=np.sqrt(variances)).take(rows)
