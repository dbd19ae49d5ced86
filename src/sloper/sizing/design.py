"""Designing one chart from one survey, without validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, compute_sort_key
from sloper.core.chart import SizeChart
from sloper.core.errors import DesignError, OptionError, TooFewPeopleError
from sloper.core.messages import Text
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.survey import Survey, compute_effective_size, require_people, require_survey, require_variance
from sloper.core.units import UNITS, LengthUnit
from sloper.estimation.survey_distributions import build_estimator, fit_distributions
from sloper.sizing.groups import drop_unknown_group, get_groups, require_group_size, reweight_groups
from sloper.sizing.issuing import IssueRule
from sloper.sizing.method_pipeline import MethodPipeline
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.pipeline import Pipeline
from sloper.sizing.problem import DesignSample, SizeSet, SizingProblem
from sloper.sizing.revision.candidates import CandidateSizes
from sloper.sizing.revision.pipeline import RevisionPipeline

MAX_SIZES = 150
MIN_DESIGN_PEOPLE = 30
_MIN_EFFECTIVE_SIZE = MIN_DESIGN_PEOPLE / 2
_MIN_GROUP_PEOPLE = 20  # to validate a group's coverage


@dataclass(frozen=True)
class DesignSettings:
    """A request for a chart, with its garment and units resolved.

    Attributes:
        problem: The objective and constraints.
        method: A key of `METHODS`.
        size_count: The maximum number of sizes, or None to find the minimum that meets `target_coverage`.
        target_coverage: The required held-out coverage, or 0.
        group_by: The column of groups, or None for sex.
        mix: The share of each group to reweight the survey to.
        garment: The name to store in the chart.
        unit: The chart's display unit.
        naming: How sizes are named.
        candidates: For a revision, the chart in service and the sizes that may be added to it.
    """

    problem: SizingProblem
    method: str
    size_count: int | None
    target_coverage: float
    group_by: str | None
    mix: Mapping[str, float]
    garment: str | None
    unit: LengthUnit
    naming: NamingRequest
    candidates: CandidateSizes | None = None

    @property
    def kind(self) -> str:
        """The kind of chart: "revised", "plain" or the method's name."""
        return "revised" if self.candidates else "plain" if self.problem.plain else self.method

    def create_pipeline(self, sample: DesignSample, problem: SizingProblem) -> Pipeline:
        """Return the pipeline that revises the chart in service or else runs `method`, on a training `sample`."""
        if self.candidates:
            return RevisionPipeline(self.candidates, sample, problem)
        return MethodPipeline(self.method, sample, problem)

    def constrain_by_naming(self, survey: Survey) -> "DesignSettings":
        """Return these settings with the keys and values that the naming scheme requires for `survey`'s sex."""
        if self.candidates:
            return self
        return replace(self, problem=self.naming.constrain_problem(self.problem, self.method, survey.sex))


def prepare_survey(survey: Survey, settings: DesignSettings) -> Survey:
    """Return the people to design for, reweighted, and sorted by body size so that row order has no effect."""
    require_survey(survey)
    problem = settings.problem
    raw_survey, survey = survey, replace(survey, ids=None).select_complete(problem.survey_measures)
    if problem.issue_by and (distributions := fit_distributions(raw_survey, problem.survey_measures)):
        rule = IssueRule(problem.issue_by, build_estimator(distributions), survey.sex)
        survey = rule.select_estimable(survey, problem.measures)
    require_design_sample_size(survey, settings)
    if problem.min_group_coverage:
        survey = drop_unknown_group(survey, settings.group_by)
    survey = reweight_groups(survey, settings.group_by, settings.mix)
    require_design_sample_size(survey, settings)
    groups = get_groups(survey, settings.group_by)
    if problem.min_group_coverage:
        for group_index in range(len(groups.names)):
            require_group_size(groups, group_index, _MIN_GROUP_PEOPLE, "validate its coverage")
    require_variance(survey)
    for name, value in problem.base.items():
        if not survey[name].min() <= value <= survey[name].max():
            text = Text("{@base}: {} of {} is outside the survey's range.", name, UNITS[settings.unit].format(value))
            raise OptionError(text, code="outside_survey_range", measurement=name, value=value)
    for name, values in problem.values.items():
        if values[-1] < survey[name].min() or values[0] > survey[name].max():
            lengths = map(UNITS[settings.unit].format, (values[0], values[-1]))
            text = Text("{@values}: {} of {} to {} is outside the survey's range.", name, *lengths)
            raise OptionError(text, code="outside_survey_range", measurement=name, hint=Text("Check {@unit}."))
    sort_key = compute_sort_key(_round_bodies(survey, problem)) + 1e-4 * survey.weights / survey.weights.max()
    return survey.take(np.argsort(sort_key + 1e5 * groups.codes, kind="stable"))


def require_design_sample_size(survey: Survey, settings: DesignSettings) -> None:
    """Raise a `TooFewPeopleError` if the row count or the effective sample size is too small to design from."""
    reason = f"a chart needs at least {MIN_DESIGN_PEOPLE}, and {MIN_REPORTED_COUNT} for each size. "
    reason += "Measure more people, request fewer sizes, or sample synthetic people from the reference population."
    require_people(survey, max(MIN_DESIGN_PEOPLE, MIN_REPORTED_COUNT * (settings.size_count or 0)), reason)
    if (effective_size := compute_effective_size(survey.weights)) < _MIN_EFFECTIVE_SIZE:
        text = f"The effective sample size must be at least {_MIN_EFFECTIVE_SIZE:g}, got {effective_size:.1f}."
        raise TooFewPeopleError(text, code="uneven_weights", value=effective_size, hint="Check the weights.")


def build_design_sample(survey: Survey, settings: DesignSettings) -> DesignSample:
    """Return the arrays of a survey from `prepare_survey`."""
    has_group_target = settings.problem.min_group_coverage > 0
    groups = get_groups(survey, settings.group_by).codes if has_group_target else np.zeros(len(survey), int)
    bodies = _round_bodies(survey, settings.problem)
    weights = survey.weights / survey.weights.mean()
    return DesignSample(bodies, weights, groups, survey.sexes.codes, survey if settings.problem.issue_by else None)


def design_from_survey(
    survey: Survey, settings: DesignSettings, size_count: int, warm_starts: Sequence[SizeSet] = ()
) -> tuple[SizeChart, SizeSet]:
    """Return a chart of at most `size_count` sizes for a survey from `prepare_survey`, and its size set."""
    problem = settings.problem
    sample = build_design_sample(survey, settings)
    pipeline = settings.create_pipeline(sample, problem)
    size_set = pipeline.design_sizes(size_count, warm_starts)
    shares = pipeline.assign_sample(size_set, sample).compute_shares(sample.weights, len(size_set.sizes))
    if shares.max() < problem.min_size_share:
        text = Text("Even a single size serves only {:.1%} of people, ", shares.max())
        text += Text("below {@least_share} {:.1%}.", problem.min_size_share)
        hint = Text("Lower {@least_share}, or change {@base}.") if problem.base else Text("Lower {@least_share}.")
        raise DesignError(text, code="size_share_not_met", option="least_share", hint=hint)
    chart = SizeChart(
        **vars(pipeline.name_sizes(size_set, shares, survey.sex, settings.naming)),
        unit=settings.unit,
        garment=settings.garment,
        sex=survey.sex,
        method=settings.method,
        objective=problem.loss,
        issue_by=problem.issue_by,
        fit=problem.fit,
    )
    if settings.candidates:
        previous = settings.candidates.chart
        # A scheme's bands depend on the chart's sex, so only a chart without one can take the survey's.
        sex = previous.sex if previous.naming else previous.sex or survey.sex
        chart = chart.model_copy(update={"sex": sex, "method": previous.method, "fit": previous.fit})
    return chart, size_set


def _round_bodies(survey: Survey, problem: SizingProblem) -> Floats:
    """Return the measurements rounded to 0.001 mm, so that the input file's unit cannot change the chart."""
    return np.round(survey.matrix(problem.measures), 3)
