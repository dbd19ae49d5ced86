"""Size charts and their grade rules."""

from collections import Counter
from collections.abc import Mapping
from math import inf
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sloper.core.arrays import Floats
from sloper.core.body import ANY_SEX, Body, Sex, are_valid_sex_keys
from sloper.core.errors import OptionError, format_names, quote
from sloper.core.fit import FIT_CLASS_COSTS, Fit
from sloper.core.log_normal import LogNormalParameters
from sloper.core.metrics import ValidationMetrics
from sloper.core.records import ByMeasure, ByName, MeasureName, Record, RichText
from sloper.core.size_naming import SizeNaming
from sloper.core.units import LengthUnit

_MAX_SIZE_COUNT = 5_000
_MAX_VALUE = 10_000
_MAX_RANGE_BOUND = 1e6  # charts often use 999 or 9999 for an unbounded range
Objective = Literal["cost", "fit", "distance"]
OBJECTIVE_DESCRIPTIONS: dict[Objective, str] = {
    "cost": f"minimise the cost of misfits, at {FIT_CLASS_COSTS[2]} acceptable fits to a poor one",
    "fit": "maximise the share of good fits",
    "distance": "minimise the mean distance to a size",
}
_StepCount = Annotated[int, Field(ge=-_MAX_VALUE, le=_MAX_VALUE)]


class Size(Record):
    """One size of a chart, with the body that it is cut for."""

    name: str = Field(min_length=1)
    body: Body
    steps: tuple[_StepCount, ...] = ()  # from the base size, along each axis of the grade
    ranges: ByMeasure[tuple[float | None, float | None]] = {}  # the stated body ranges; None is unbounded
    share: float | None = Field(None, ge=0, le=1 + 1e-9)  # of all people: those who are issued this size
    labels: ByName[str] = {}  # other names for the size by column header, such as {"UK": "12", "EU": "40"}

    @property
    def limits(self) -> dict[str, tuple[float, float]]:
        """`ranges`, with each unbounded end as an infinity."""
        return {
            name: (-inf if low is None else low, inf if high is None else high)
            for name, (low, high) in self.ranges.items()
        }


class GradeLevel(Record):
    """One level of an uneven grade axis."""

    steps: _StepCount  # from the base size
    offset: ByMeasure[float]  # from the base size, in mm


class GradeAxis(Record):
    """One direction of a grade. Later axes do not change its key measurement.

    An axis whose key has exact values is uneven. It has `levels`, and its `step` is only the typical increment.
    """

    key: MeasureName
    step: ByMeasure[float]  # the increment of each measurement, in mm
    levels: tuple[GradeLevel, ...] = ()  # every level of an uneven axis, stocked or not, in ascending order

    def get_offset(self, step_count: int) -> Mapping[str, float] | None:
        """Return what `step_count` steps add to the base size in mm, or None if the axis has no such level."""
        if self.levels:
            return next((level.offset for level in self.levels if level.steps == step_count), None)
        return {name: step_count * increment for name, increment in self.step.items()}


class Grade(Record):
    """The rule that generates every size from the base size by whole steps along each axis."""

    base: str  # the name of the size at step 0 on every axis
    axes: Annotated[tuple[GradeAxis, ...], Field(min_length=1)]
    plain: bool = False


class SizeChart(Record):
    """A set of named sizes. Indexing by name returns a `Size`.

    Attributes:
        unit: The unit in which values are rounded and displayed. They are stored in mm.
        objective: What the design optimised: "cost", "fit" or "distance". None if it is unknown.
        issue_by: The measurements taken when a size is issued, or () if those are the chart's own.
        naming: How the sizes were named, or None if it is unknown.
        keys: The key measurement of each axis, also for a grid that has no grade.
        evidence: The chart's metrics on people held out of its design.
        surveyed: The survey's distribution by sex, or under "any", for sizing people from few measurements.
        notes: How the chart was interpreted, if it was read from a table.
    """

    sizes: Annotated[tuple[Size, ...], Field(min_length=1, max_length=_MAX_SIZE_COUNT)]
    unit: LengthUnit = "cm"
    garment: str | None = None
    sex: Sex | None = None
    method: str | None = None
    objective: Objective | None = None
    issue_by: tuple[MeasureName, ...] = ()
    naming: SizeNaming | None = None
    fit: Fit | None = None
    grade: Grade | None = None
    keys: tuple[MeasureName, ...] = ()
    evidence: ValidationMetrics | None = None
    surveyed: ByName[LogNormalParameters] = {}
    notes: tuple[RichText, ...] = ()

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        """Require unique size names and valid values, and that every field refers to the same measurements."""
        measures = set(self.measures)
        if len(set(self.names)) < len(self):
            [(name, count)] = Counter(self.names).most_common(1)
            raise ValueError(f"size names must be unique, but {quote(name)} occurs {count} times")
        if not measures or any(size.body.measurements.keys() != measures for size in self.sizes):
            raise ValueError("every size must have the same measurements")
        range_measures = self.sizes[0].ranges.keys()
        if not range_measures <= measures or any(size.ranges.keys() != range_measures for size in self.sizes):
            raise ValueError("every size must have ranges for the same measurements")
        for size in self.sizes:
            for name, (low, high) in size.limits.items():
                if low >= high or low == -high == -inf:
                    subject = f"size {quote(size.name)}: the range of {name} is {low:g} to {high:g}"
                    raise ValueError(f"{subject}, but its low end must be less than its high end, and one finite")
        bounds = (bound for size in self.sizes for pair in size.ranges.values() for bound in pair if bound)
        if any(abs(bound) > _MAX_RANGE_BOUND for bound in bounds):
            raise ValueError(f"the ends of a range must be within ±{_MAX_RANGE_BOUND:,.0f}")
        if any(not 0 < value <= _MAX_VALUE for size in self.sizes for value in size.body.measurements.values()):
            raise ValueError(f"a size's measurements must be greater than 0 and at most {_MAX_VALUE:,}")
        if self.fit and (unknown_names := self.fit.tolerances.keys() - measures):
            raise ValueError(f"fit has a tolerance for {min(unknown_names)}, which the sizes lack")
        if not are_valid_sex_keys(self.surveyed) or len({group.names for group in self.surveyed.values()}) > 1:
            raise ValueError(f"surveyed must have female, male or both, or only {ANY_SEX}, with the same measurements")
        if invalid_names := [name for group in self.surveyed.values() for name in group.invalid_names]:
            raise ValueError(f"surveyed: the mean or variance of {invalid_names[0]} is out of range")
        if unknown_names := set(self.keys) - measures:
            raise ValueError(f"the key {min(unknown_names)} is not one of the sizes' measurements")
        if self.grade and not self._matches_grade(self.grade):
            raise ValueError("every size must equal the base size plus an integer number of steps on each grade axis")
        return self

    def _matches_grade(self, grade: Grade) -> bool:
        """Return whether every size is the base size plus its own distinct steps along `grade`, to within 0.01 mm."""
        if (
            grade.base not in self.names
            or any(len(size.steps) != len(grade.axes) for size in self.sizes)
            or len({size.steps for size in self.sizes}) < len(self)
            or any(axis.step.keys() != set(self.measures) or axis.key not in axis.step for axis in grade.axes)
        ):
            return False
        offsets = np.zeros((len(self), len(self.measures)))
        for row, size in zip(offsets, self.sizes, strict=True):
            for axis, step_count in zip(grade.axes, size.steps, strict=True):
                offset = axis.get_offset(step_count)
                if offset is None or offset.keys() != axis.step.keys():
                    return False
                row += [offset[name] for name in self.measures]
        bodies = self.to_matrix()
        return np.allclose(bodies[self.names.index(grade.base)] + offsets, bodies, rtol=0, atol=0.01)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, name: str) -> Size:
        if name not in self.names:
            text = f"The chart has no size {quote(name)}. It has {format_names(self.names)}."
            raise OptionError(text, code="unknown_size", value=name)
        return self.sizes[self.names.index(name)]

    def __repr__(self) -> str:
        return f"<SizeChart of {len(self)} sizes: {', '.join(self.measures)}>"

    __str__ = __repr__

    @property
    def names(self) -> tuple[str, ...]:
        """The size names, in order."""
        return tuple(size.name for size in self.sizes)

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of the measurements that every size has."""
        return tuple(self.sizes[0].body.measurements)

    @property
    def label_headers(self) -> tuple[str, ...]:
        """The header of each column of labels that any size has."""
        return tuple(dict.fromkeys(header for size in self.sizes for header in size.labels))

    def to_matrix(self) -> Floats:
        """Return the sizes' measurements in mm, shape (size_count, measure_count)."""
        return np.array([[size.body[name] for name in self.measures] for size in self.sizes])

    def get_ranges(self, size: Size) -> dict[str, tuple[float, float]]:
        """Return the minimum and maximum, in mm, of a body that fits `size` well. Stated ranges override tolerances."""
        ranges = {}
        for name, tolerance in (self.fit.tolerances if self.fit else {}).items():
            ranges[name] = size.body[name] - tolerance.loose, size.body[name] + tolerance.tight
        return ranges | size.limits
