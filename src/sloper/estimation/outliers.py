"""Detecting improbable values in a survey, and selecting corrections for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sloper.core.anatomy import MIN_ADULT_AGE
from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.measurements import get_measurement
from sloper.core.survey import Survey
from sloper.estimation.conditioning import iter_batches
from sloper.estimation.estimator import get_default_estimator
from sloper.estimation.inference import build_inferences
from sloper.estimation.posterior import combine_posteriors
from sloper.estimation.screening import MIN_CHILD_SHARE, detect_children

# Higher than the threshold for one person, because a file has thousands of values to test.
OUTLIER_Z_SCORE = 5.5
PLAUSIBLE_Z_SCORE = 3.5
_MIN_DEVIATION = 0.1  # of a column's logs, so that a few similar people do not make the next an outlier
_MIN_GROUP_SIZE = 5


@dataclass(frozen=True)
class Outlier:
    """An improbable value of the measurement `name`, and the value expected instead."""

    row_index: int
    name: str
    expected_value: float
    is_conditional: bool  # whether `expected_value` is conditional on the person's other measurements


class OutlierDetector:
    """Finds a survey's outliers.

    An adult's value is tested against the reference population, conditional on their other values. A child's value,
    or a custom measurement, is tested against its column.
    """

    def __init__(self, survey: Survey) -> None:
        self._sexes = survey.sexes
        self.names = tuple(survey.columns)
        self.values = survey.matrix(self.names)
        self._is_child = detect_children(self.names, self.values)
        if self._is_child.sum() < max(MIN_CHILD_SHARE * len(survey), min(_MIN_GROUP_SIZE, len(survey) / 2)):
            # Among adults, a very small body is probably a data entry error, unless the age shows a child.
            self._is_child = survey["age"] < MIN_ADULT_AGE if "age" in self.names else np.zeros(len(survey), bool)
        reference_names = {*get_default_estimator().names, "age"}
        self._reference_columns = np.flatnonzero([name in reference_names for name in self.names])
        self._column_statistics = np.array([self._summarise_rows(rows) for rows in (~self._is_child, self._is_child)])

    def find_outliers(self) -> list[Outlier]:
        """Return the most improbable value of each row that has an outlier."""
        z_scores, expected_values, by_reference = self._compute_z_scores(self.values, np.arange(len(self.values)))
        rows = np.flatnonzero(z_scores.max(axis=1) > OUTLIER_Z_SCORE)
        outliers = []
        for row_index, column_index in zip(rows.tolist(), z_scores[rows].argmax(axis=1).tolist(), strict=True):
            cell = row_index, column_index
            is_conditional = bool(by_reference[cell] and by_reference[row_index].sum() > 1)
            outliers.append(Outlier(row_index, self.names[column_index], expected_values[cell], is_conditional))
        return outliers

    def select_correction(self, row_index: int, candidates: Mapping[str, Mapping[str, float]]) -> str | None:
        """Return the key of the most plausible of `candidates`, or None if none is plausible.

        Each candidate maps measurement names to replacement values for the person at `row_index`.
        """
        edits = {label: changes for label, changes in candidates.items() if all(map(_is_in_range, changes.items()))}
        if not edits:
            return None
        new_values = np.array([[changes.get(name, np.nan) for name in self.names] for changes in edits.values()])
        is_changed = np.array([[name in changes for name in self.names] for changes in edits.values()])
        original = self.values[row_index]
        bodies = np.where(is_changed, new_values, original)
        all_z_scores = self._compute_z_scores(np.vstack([original, bodies]), np.full(len(bodies) + 1, row_index))[0]
        original_z_scores = np.where(np.isnan(original), np.inf, all_z_scores[0])
        z_scores = all_z_scores[1:]
        # A correction must not make any value that it changes less probable.
        is_plausible = (z_scores * is_changed <= np.minimum(original_z_scores, PLAUSIBLE_Z_SCORE)).all(axis=1)
        costs = np.where(is_plausible, np.square(z_scores).sum(axis=1), np.inf)
        return list(edits)[costs.argmin()] if is_plausible.any() else None

    def _summarise_rows(self, rows: Mask) -> Floats:
        """Return the median and robust standard deviation of each column's logs in `rows`, shape (2, column_count)."""
        statistics = np.full((2, len(self.names)), np.nan)
        for column_index, cells in enumerate(self.values[rows].T):
            if self.names[column_index] != "age" and len(logs := np.log(cells[cells > 0])) >= _MIN_GROUP_SIZE:
                low, median, high = np.quantile(logs, [0.16, 0.5, 0.84], method="nearest")
                statistics[:, column_index] = median, max((high - low) / 2, _MIN_DEVIATION)
        return statistics

    def _compute_z_scores(self, values: Floats, rows: Ints) -> tuple[Floats, Floats, Mask]:
        """Return absolute z-scores, expected values, and the mask of values tested against the reference.

        `rows` holds the survey row that gives the sex and age group for each row of `values`.
        """
        medians, deviations = self._column_statistics[self._is_child[rows].astype(int)].transpose(1, 0, 2)
        with np.errstate(divide="ignore"):
            z_scores = np.abs(np.log(values) - medians) / deviations
        expected_values = np.exp(medians)
        by_reference = np.zeros(values.shape, bool)
        known_names = [self.names[column_index] for column_index in self._reference_columns]
        is_measure = np.array([name != "age" for name in known_names], bool)
        if is_measure.any():
            for sex, members in self._iter_adult_batches(values, rows):
                cells = np.ix_(members, self._reference_columns)
                inferences = build_inferences(get_default_estimator(), sex, known_names, ())
                posterior = combine_posteriors([inference.compute_posterior(values[cells]) for inference in inferences])
                z_scores[cells] = np.abs(posterior.conditional_z_scores) * is_measure
                expected_values[cells] = posterior.expected_values
                by_reference[cells] = ~np.isnan(values[cells]) & is_measure
        return np.nan_to_num(z_scores), expected_values, by_reference

    def _iter_adult_batches(self, values: Floats, rows: Ints) -> Iterator[tuple[str, Ints]]:
        """Yield (sex, indices into `values`) for batches of adults. `rows` holds each one's row in the survey."""
        for code, sex in enumerate(self._sexes.names):
            members = np.flatnonzero(~self._is_child[rows] & (self._sexes.codes[rows] == code))
            for batch in iter_batches(~np.isnan(values[np.ix_(members, self._reference_columns)]), 1):
                yield sex, members[batch]


def _is_in_range(correction: tuple[str, float]) -> bool:
    """Return whether the value of a (measurement name, value) pair is NaN or in that measurement's valid range."""
    name, value = correction
    return get_measurement(name).minimum <= value <= get_measurement(name).maximum or np.isnan(value)
