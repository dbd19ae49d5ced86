"""Issuing sizes from a few measurements, such as stature and weight, and scoring them on the true bodies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.assignment import Assignment
from sloper.core.body import ANY_SEX, SEXES, Sex
from sloper.core.errors import OptionError
from sloper.core.log_normal import LogNormalParameters
from sloper.core.messages import Message, Text
from sloper.core.provenance import Provenance
from sloper.core.roster import Roster
from sloper.core.survey import Survey
from sloper.estimation.error_distribution import draw_errors, round_lengths
from sloper.estimation.estimator import Estimator
from sloper.estimation.posterior import compute_responsibility
from sloper.estimation.survey_distributions import build_estimator, fit_distributions
from sloper.sizing.assignment.imputed_roster import ImputedRoster, PosteriorBatch
from sloper.sizing.assignment.results import AssignmentStatus
from sloper.sizing.assignment.roster_matching import match_roster
from sloper.sizing.matching import SizeBounds, evaluate_sizes

_MAX_BATCH_ROWS = 2**16
_MIN_SUBSET_SIZE = 5  # the effective sample size of a sex in a training subset
# By the code of a row's error. Each is a reason in `Provenance.left_out`.
_EXCLUSION_REASONS = {
    "untrained_sex": "too few of their sex were surveyed to estimate the chart's measurements at issue",
    "probable_child": "probably a child, but sizes are issued from a model of adults",
    "child": "a child by age, but sizes are issued from a model of adults",
    "impossible_body": "the measurements taken at issue contradict each other",
}
_OTHER_EXCLUSION_REASON = "the chart's measurements cannot be estimated from those taken at issue"


@dataclass(frozen=True)
class IssueRule:
    """Chooses sizes as `assign` does for a roster that has only sex and `measures`.

    Attributes:
        measures: The measurements taken at issue.
        model: Estimates the chart's measurements from them.
        sex: The sex of anyone who has none stated, or None.
    """

    measures: tuple[str, ...]
    model: Estimator
    sex: Sex | None

    def __post_init__(self) -> None:
        if set(self.measures) == {"age"}:
            text = Text("{@issue_by} must include a body measurement, got only age.")
            raise OptionError(text, code="no_measurements", option="issue_by", hint="Add one, such as stature.")

    def select_estimable(self, survey: Survey, names: Sequence[str]) -> Survey:
        """Return `survey` without those whose measurements `names` cannot be estimated, and record each reason.

        They are the problems of `assign`. People who lack one of `measures` are kept, for `select_complete` to count.
        """
        is_kept = np.ones(len(survey), bool)
        is_complete = np.isnan(survey.matrix(self.measures)).sum(axis=1) == 0
        reasons: Counter[str] = Counter()
        for row_index, error in self._impute_survey(survey, names).problems.items():
            if is_complete[row_index]:
                is_kept[row_index] = False
                reasons[_EXCLUSION_REASONS.get(getattr(error, "code", ""), _OTHER_EXCLUSION_REASON)] += 1
        provenance = survey.provenance
        for reason, row_count in reasons.items():
            provenance = provenance.with_exclusion(reason, row_count)
        return replace(survey.take(is_kept), provenance=provenance) if reasons else survey

    def choose_sizes(self, survey: Survey, names: Sequence[str], bounds: SizeBounds) -> tuple[Ints, Mask]:
        """Return each person's size index, and whether they are a special order. `names` are the columns of `bounds`.

        Everyone in `survey` must have all of `measures`, and pass `select_estimable`.
        """
        choices, statuses = match_roster(self._impute_survey(survey, names), bounds)
        return np.maximum(choices.size_indices[0], 0), statuses > AssignmentStatus.ESTIMATED

    def match_sizes(self, survey: Survey, names: Sequence[str], bounds: SizeBounds) -> Assignment:
        """Issue sizes to `survey`, and classify their fit on its measurements `names`, the columns of `bounds`."""
        return evaluate_sizes(survey.matrix(names), bounds, *self.choose_sizes(survey, names, bounds))

    def predict_bodies(self, survey: Survey, names: Sequence[str]) -> Floats:
        """Return each person's most probable measurements `names` in mm, NaN if they cannot be estimated."""
        return self._impute_survey(survey, names).bodies

    def _impute_survey(self, survey: Survey, names: Sequence[str]) -> ImputedRoster:
        """Return the measurements `names` of `survey`, as estimated from `measures` alone."""
        people = replace(survey, columns={name: survey[name] for name in self.measures})
        return ImputedRoster(Roster.from_people(people), tuple(names), self.model, self.sex, "cm")


def iter_exclusion_warnings(provenance: Provenance) -> Iterator[Message]:
    """Yield a warning for each reason for which `IssueRule.select_estimable` excluded people from `provenance`."""
    for reason in (*_EXCLUSION_REASONS.values(), _OTHER_EXCLUSION_REASON):
        if row_count := provenance.left_out.get(reason):
            text = f"People who cannot be sized at issue are left out of every figure: {row_count:,} ({reason})."
            hint = "Check their rows, and measure such people in full at issue."
            yield Message(text, code="not_estimable", hint=hint, value=row_count, reason=reason)


def fit_subset_distributions(subset: Survey, measures: Sequence[str]) -> dict[str, LogNormalParameters]:
    """Return `fit_distributions` for a training `subset` of people who passed `IssueRule.select_estimable`.

    A sex that was just numerous enough in the whole survey keeps its model, so that its held-out people get a size.
    """
    distributions = fit_distributions(subset, measures)
    sexes = set(subset.sexes.names) & set(SEXES)
    if distributions and ANY_SEX not in distributions and not sexes <= build_estimator(distributions).parts.keys():
        return fit_distributions(subset, measures, _MIN_SUBSET_SIZE)
    return distributions


def complete_bodies(survey: Survey, names: Sequence[str], model: Estimator, sex: Sex | None, seed: int) -> Survey:
    """Return `survey` with its missing measurements `names` filled by one random draw from each person's posterior.

    Unlike point estimates, draws have the population's spread, so the share that a chart fits is unbiased under
    `model`. `sex` applies to anyone who has none stated. A value that cannot be estimated is NaN.
    """
    columns = {name: np.full(len(survey), np.nan) for name in names if name not in survey.columns}
    if targets := tuple(name for name in model.select_targets(names) if name in names):
        roster = ImputedRoster(Roster.from_people(survey), targets, model, sex, "cm")
        rng = np.random.default_rng(seed)
        for batch in roster.iter_posteriors(_MAX_BATCH_ROWS):
            roster.bodies[np.ix_(batch.rows, batch.is_missing)] = round_lengths(
                _draw_values(batch, rng), batch.missing_names
            )
        columns |= dict(zip(targets, np.ascontiguousarray(roster.bodies.T), strict=True))
    return replace(survey, columns={**survey.columns, **columns})


def _draw_values(batch: PosteriorBatch, rng: np.random.Generator) -> Floats:
    """Return a draw of each row's missing measurements in mm and kg, shape (rows, missing names)."""
    noise = draw_errors(rng, len(batch.rows), len(batch.missing_names))
    draws = [
        posterior.log_means + noise @ np.linalg.cholesky(inference.compute_error_covariance(batch.missing_names)).T
        for inference, posterior in zip(batch.inferences, batch.posteriors, strict=True)
    ]
    if len(draws) == 1:
        return np.exp(draws[0])
    is_first = rng.random((len(batch.rows), 1)) < compute_responsibility(*batch.posteriors)
    return np.exp(np.where(is_first, draws[0], draws[1]))
