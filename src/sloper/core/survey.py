"""A sample of people, stored by column, with its statistics and preconditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from sloper.core.arrays import Array, Floats, Ints, Mask, make_read_only
from sloper.core.body import Body, Sex, find_sex
from sloper.core.errors import ColumnError, InputError, TooFewPeopleError, check_type, format_names, quote, suggest_name
from sloper.core.measurements import normalise_name
from sloper.core.provenance import Provenance
from sloper.core.records import FrozenDict

NOT_STATED = "not stated"


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column, such as sex or branch. `codes` holds each person's index into `names`."""

    names: tuple[str, ...]
    codes: Ints

    def take(self, rows: Ints | Mask | slice) -> "Labels":
        """Return the labels of `rows`, without the categories that become empty."""
        codes = self.codes[rows]
        present_mask = np.bincount(codes, minlength=len(self.names)) > 0
        names = tuple(name for name, is_present in zip(self.names, present_mask, strict=True) if is_present)
        return Labels(names, (np.cumsum(present_mask) - 1)[codes])

    @staticmethod
    def from_constant(name: str, row_count: int) -> "Labels":
        """Return labels that put all `row_count` people in the category `name`."""
        return Labels((name,), np.zeros(row_count, np.intp))


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Measurements in mm, kg and years, with NaN for a missing value, and each person's sampling weight."""

    columns: Mapping[str, Floats]
    weights: Floats
    ids: Array | None = None
    labels: Mapping[str, Labels] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        columns = {name: make_read_only(values) for name, values in self.columns.items()}
        object.__setattr__(self, "columns", FrozenDict(columns))
        object.__setattr__(self, "weights", make_read_only(self.weights))
        object.__setattr__(self, "labels", FrozenDict(self.labels))

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<Survey of {len(self):,} people: {', '.join(self.columns)}>"

    def __getitem__(self, name: str) -> Floats:
        if name not in self.columns:
            text = f"The survey has no {name}; it has {format_names(self.columns)}.{suggest_name(name, self.columns)}"
            hint = "To read a custom column, name it in read_survey(measures=...)."
            raise ColumnError(text, code="missing_column", measurement=name, hint=hint)
        return self.columns[name]

    @property
    def sexes(self) -> Labels:
        """Each person's sex, or `NOT_STATED`."""
        return self.labels.get("sex") or Labels.from_constant(NOT_STATED, len(self))

    @property
    def sex(self) -> Sex | None:
        """The sex that everyone has, if they share one."""
        names = self.sexes.names
        return find_sex(names[0]) if len(names) == 1 else None

    def get_labels(self, column: str) -> Labels:
        """Return the categorical column named `column`, ignoring case and punctuation."""
        key = "sex" if normalise_name(column) == "gender" else normalise_name(column)
        for name, labels in self.labels.items():
            if normalise_name(name) == key:
                return labels
        text = f"The survey has no group column {quote(column)}.{suggest_name(column, self.labels)}"
        raise ColumnError(text, code="missing_column", column=column, hint="Name it in read_survey(labels=...).")

    def matrix(self, names: Sequence[str]) -> Floats:
        """Return the measurements `names`, shape (row_count, len(names))."""
        return np.array([self[name] for name in names]).T

    def compute_digests(self) -> tuple[str, ...]:
        """Return the sorted digests of all columns."""
        return tuple(sorted(compute_digest(name, values) for name, values in self.columns.items()))

    def get_body(self, row_index: int) -> Body:
        """Return the person at `row_index`, without their missing measurements."""
        row = {name: float(values[row_index]) for name, values in self.columns.items()}
        measurements = {name: value for name, value in row.items() if not np.isnan(value)}
        return Body(measurements=measurements, sex=find_sex(self.sexes.names[self.sexes.codes[row_index]]))

    def take(self, rows: Ints | Mask | slice) -> "Survey":
        """Return the survey of `rows`, with the provenance unchanged."""
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            weights=self.weights[rows],
            ids=None if self.ids is None else self.ids[rows],
            labels={name: labels.take(rows) for name, labels in self.labels.items()},
        )

    def filter_rows(self, mask: Mask, reason: str) -> "Survey":
        """Return the rows in `mask`, and record the others as excluded for `reason`."""
        if mask.all():
            return self
        return replace(self.take(mask), provenance=self.provenance.with_exclusion(reason, int((~mask).sum())))

    def select_complete(self, names: Sequence[str]) -> "Survey":
        """Return the columns `names`, for the rows that have all of them."""
        survey = replace(self, columns={name: self[name] for name in names})
        for name in names:
            survey = survey.filter_rows(~np.isnan(survey[name]), f"no {name}")
        return survey


def compute_effective_size(weights: Floats) -> float:
    """Return Kish's effective sample size."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def scale_to_effective_size(weights: Floats) -> Floats:
    """Return `weights` rescaled to sum to their effective sample size."""
    return weights * compute_effective_size(weights) / weights.sum()


def compute_digest(name: str, values: Floats) -> str:
    """Return a hash of `name` and of `values` rounded to the nearest mm, ignoring order and NaN.

    It identifies a column without storing its values.
    """
    histogram = np.bincount(np.rint(values[~np.isnan(values)] + 1e-6).astype(np.int64))
    return sha256(name.encode() + histogram.astype("<i8").tobytes()).hexdigest()[:16]


def require_survey(survey: Survey) -> None:
    """Raise an `OptionError` unless `survey` is a `Survey`."""
    check_type(survey, Survey, "a Survey, from read_survey")


def require_people(survey: Survey, min_count: int, reason: str) -> None:
    """Raise a `TooFewPeopleError`, ending with `reason`, if `survey` has fewer than `min_count` rows."""
    if len(survey) < min_count:
        text = f"The survey has {len(survey):,} usable {'person' if len(survey) == 1 else 'people'}"
        if exclusions := "; ".join(f"{n:,}, {cause}" for cause, n in survey.provenance.left_out.items()):
            text += f" (excluded: {exclusions.replace('_', ' ')})"
        text = f"{text}, but at least {min_count} are required: " + reason
        raise TooFewPeopleError(text, code="too_few_people", value=len(survey), minimum=min_count)


def require_variance(survey: Survey) -> None:
    """Raise an `InputError` if any column of `survey` is constant."""
    for name, values in survey.columns.items():
        if np.nanmax(values) - np.nanmin(values) < 1e-3:
            text = f"Everyone in the survey has the same {name}, but its values must vary."
            raise InputError(text, code="constant_column", measurement=name, hint="Check that column.")
