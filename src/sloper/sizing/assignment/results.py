"""The results of `assign_sizes` and `find_size`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.core.chart import Size, SizeChart
from sloper.core.fit import FitClass
from sloper.core.records import ByName, Record, RichText
from sloper.core.roster import Roster
from sloper.sizing.assignment.choices import SizeChoices

FitClassLabel = Literal["good", "acceptable", "poor"]
CLASS_LABELS = (*(fit_class.label for fit_class in FitClass), None)  # by `FitClass`, then `NO_CLASS`
_BORDERLINE_POSITION = 0.6  # a range position beyond this is in the outer fifth of the range
# A measurement has a finding if sign * its range position exceeds the threshold. The values are (sign, threshold).
FINDINGS = {
    "tight": (1, _BORDERLINE_POSITION),
    "loose": (-1, _BORDERLINE_POSITION),
    "too_tight": (1, 1),
    "too_loose": (-1, 1),
}


class AssignmentStatus(IntEnum):
    """The outcome for one wearer."""

    MEASURED = 0
    ESTIMATED = 1  # a control dimension was imputed
    SPECIAL_ORDER = 2  # the best size is a poor fit
    OUT_OF_STOCK = 3
    PROBLEM = 4

    @property
    def label(self) -> str:
        """The status as written in output files."""
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False, repr=False)
class Issue:
    """The size issued to each person in a roster, in row order. Lengths are in mm.

    Size indices refer to `all_sizes`.
    """

    roster: Roster
    chart: SizeChart
    old_chart: SizeChart | None  # the chart of the old stock, if any was allocated
    choices: SizeChoices
    statuses: Ints
    has_fit_criteria: bool  # whether any range or tolerance applies
    offsets: Mapping[str, Floats]  # the body's value minus the size's, by measurement
    range_positions: Mapping[str, Floats]  # -1 at the low end of the size's range, and 1 at the high end
    estimated: Mapping[str, Mask]
    problems: Mapping[int, str]  # by row index
    warnings: Mapping[int, str]
    notes: tuple[str, ...]
    unit: str

    def __len__(self) -> int:
        return len(self.roster)

    def __repr__(self) -> str:
        return f"<Issue to {len(self):,} people, {len(self.special_orders):,} of them special orders>"

    @property
    def all_sizes(self) -> tuple[Size, ...]:
        """The sizes of `chart`, then those of `old_chart`."""
        return self.chart.sizes + (self.old_chart.sizes if self.old_chart else ())

    @property
    def is_old_stock(self) -> Mask:
        """Whether each person's size is one of `old_chart`."""
        return self.choices.size_indices[0] >= len(self.chart)

    @property
    def sizes(self) -> list[str | None]:
        """The name of each person's size, or None."""
        return np.array([*(size.name for size in self.all_sizes), None], object)[self.choices.size_indices[0]].tolist()

    @property
    def fit_classes(self) -> list[FitClassLabel | None]:
        """The fit class of each person's size: the median one if estimated, and None without a size or fit criteria."""
        if not self.has_fit_criteria:
            return [None] * len(self)
        return np.array(CLASS_LABELS, object)[self.choices.fit_classes[0]].tolist()

    @property
    def fits(self) -> Mask:
        """Whether each person's fit class is good."""
        return self.choices.fits[0]

    @property
    def probabilities(self) -> Floats:
        """The probability that each person's size is a good fit."""
        return self.choices.probabilities[0]

    @property
    def acceptable_probabilities(self) -> Floats:
        """The probability that each person's size is an acceptable or good fit."""
        return self.choices.acceptable_probabilities[0]

    @property
    def special_orders(self) -> Ints:
        """The row indices of the people whose best size is a poor fit."""
        return np.flatnonzero(self.statuses == AssignmentStatus.SPECIAL_ORDER)

    @property
    def size_counts(self) -> Ints:
        """The number of people issued each of `all_sizes`."""
        is_issued = self.statuses <= AssignmentStatus.ESTIMATED
        return np.bincount(self.choices.size_indices[0][is_issued], minlength=len(self.all_sizes))


class SizedMeasure(Record):
    """One body measurement and the assigned size's range for it, in mm. None is an open end."""

    value: float
    estimated: bool
    low: float | None
    high: float | None


class FoundSize(Record):
    """One person's size, as in a row of assigned.csv. Without fit criteria, the fields about fit are None or empty."""

    size: str
    labels: ByName[str]  # the size's other names, such as {"UK": "12"}
    status: Literal["measured", "estimated", "special order"]
    fit_class: FitClassLabel | None  # the median one, if the body is estimated
    fits: bool | None  # whether `fit_class` is good
    probability: float | None  # of a good fit
    acceptable_probability: float | None  # of an acceptable or good fit
    second_size: str | None
    second_fit_class: FitClassLabel | None
    second_probability: float | None
    tight: tuple[str, ...]  # the measurements in or beyond the outer fifth of the range of a good fit
    loose: tuple[str, ...]
    too_tight: tuple[str, ...]  # those of `tight` that are beyond it
    too_loose: tuple[str, ...]
    measures: ByName[SizedMeasure]  # the control dimensions
    warnings: tuple[RichText, ...]
