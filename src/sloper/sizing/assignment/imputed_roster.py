"""Imputing the measurements that a roster lacks, with their posterior distributions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.body import Sex
from sloper.core.messages import Message
from sloper.core.roster import Roster
from sloper.core.survey import NOT_STATED, Labels
from sloper.estimation.estimator import Estimator
from sloper.estimation.imputation import impute_table
from sloper.estimation.inference import Inference, build_inferences
from sloper.estimation.posterior import SubmodelPosterior


def resolve_sex(sex: str, default: Sex | None) -> str:
    """Return `sex`, or `default` if `sex` is not stated and there is a default."""
    return default if default and sex == NOT_STATED else sex


@dataclass(frozen=True, eq=False)
class PosteriorBatch:
    """Rows with the same sex and missingness pattern. The lists have an item for each mixture component."""

    rows: Ints
    is_missing: Mask  # by column of `ImputedRoster.bodies`
    missing_names: list[str]  # the targets of `inferences`
    inferences: list[Inference]
    posteriors: list[SubmodelPosterior]


class ImputedRoster:
    """The measurements `names` of everyone in a roster. Only rows that lack one of `names` are imputed.

    Attributes:
        names: The columns of `bodies`.
        bodies: Measured and imputed values in mm, shape (people, names).
        missing_mask: Which of those values were not measured.
        is_incomplete: Which rows lack any of them.
        problems: The error of each row that cannot be sized, by row index. Messages use `unit`.
        warnings: The imputation's warnings, by row index.
    """

    def __init__(self, roster: Roster, names: tuple[str, ...], model: Estimator, sex: Sex | None, unit: str) -> None:
        survey = roster.people
        self.names = names
        self._model = model
        self.bodies = np.column_stack([survey.columns.get(name, np.full(len(survey), np.nan)) for name in names])
        self.missing_mask = np.isnan(self.bodies)
        self.is_incomplete: Mask = self.missing_mask.sum(axis=1) > 0
        self.problems: dict[int, str] = dict(roster.row_errors)
        self.warnings: dict[int, str] = {}
        estimable_names = model.select_targets(names)
        for name, is_missing in zip(names, self.missing_mask.T, strict=True):
            if name not in estimable_names:
                text = f"The chart needs {name}, which is missing and cannot be estimated."
                error = Message(text, code="missing_measurement", measurement=name)
                self.problems = dict.fromkeys(np.flatnonzero(is_missing).tolist(), error) | self.problems
        self._known_names = model.select_known(survey.columns)
        self._sexes = replace(survey.sexes, names=tuple(resolve_sex(label, sex) for label in survey.sexes.names))
        self._incomplete_rows = self.find_valid_rows(self.is_incomplete)
        columns = np.array([survey[name][self._incomplete_rows] for name in self._known_names])
        self._known_values = columns.reshape(len(self._known_names), len(self._incomplete_rows)).T
        if len(self._incomplete_rows):
            self._impute_bodies(unit)

    def find_valid_rows(self, mask: Mask) -> Ints:
        """Return the indices of the rows in `mask` that have no error."""
        mask = mask.copy()
        mask[list(self.problems)] = False
        return np.flatnonzero(mask)

    def iter_posteriors(self, max_row_count: int) -> Iterator[PosteriorBatch]:
        """Yield the posteriors of every valid, incomplete row, in batches of at most `max_row_count`."""
        is_valid = ~np.isin(self._incomplete_rows, list(self.problems))
        rows, values = self._incomplete_rows[is_valid], self._known_values[is_valid]
        if not len(rows):
            return
        keys = np.vstack([np.packbits(np.isnan(values), axis=1).T, self._sexes.codes[rows]])
        order = np.lexsort(keys)
        key_changes = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
        boundaries = np.union1d(key_changes, np.arange(max_row_count, len(rows), max_row_count)).astype(int)
        for batch in np.split(order, boundaries):
            yield self._compute_posteriors(rows[batch], values[batch])

    def _impute_bodies(self, unit: str) -> None:
        """Impute the incomplete rows of `bodies` in place, and record their errors and warnings in `unit`."""
        rows = self._incomplete_rows
        targets = self._model.select_targets([*self._known_names, *self.names])
        sexes = Labels(self._sexes.names, self._sexes.codes[rows])
        imputation = impute_table(self._model, self._known_names, self._known_values, sexes, targets, unit, {})
        for column_index, name in enumerate(self.names):
            if name in targets:
                self.bodies[rows, column_index] = imputation.values[:, targets.index(name)]
        self.problems |= {int(rows[index]): error for index, error in imputation.row_errors.items()}
        self.warnings = {int(rows[index]): warning for index, warning in imputation.warnings.items()}

    def _compute_posteriors(self, rows: Ints, values: Floats) -> PosteriorBatch:
        """Return the posteriors of `rows`, which share one sex and one missingness pattern in `values`."""
        is_known = ~np.isnan(values[0])
        is_missing = self.missing_mask[rows[0]]
        known_names = np.array(self._known_names)[is_known].tolist()
        missing_names = np.array(self.names)[is_missing].tolist()
        sex = self._sexes.names[self._sexes.codes[rows[0]]]
        inferences = build_inferences(self._model, sex, known_names, missing_names)
        posteriors = [inference.compute_posterior(values[:, is_known]) for inference in inferences]
        return PosteriorBatch(rows, is_missing, missing_names, inferences, posteriors)
