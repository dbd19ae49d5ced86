"""Estimation results, for one person and for a roster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

from sloper.core.arrays import Floats, Mask
from sloper.core.body import Body, Sex
from sloper.core.errors import InputError
from sloper.core.messages import add_prefix
from sloper.core.records import ByName, FrozenDict, RichText
from sloper.core.roster import Roster
from sloper.estimation.imputation import ImputedTable
from sloper.estimation.next_measurement import MeasureRecommendation
from sloper.estimation.screening import format_named_value


class EstimatedBody(Body):
    """A body with its unknown measurements estimated.

    Attributes:
        intervals: The 90% interval of each estimated measurement, in mm or kg.
        warnings: Improbable inputs, and limits of the estimates.
        measure_next: The measurements to take next for the requested garment. Each assumes the previous ones are taken.
    """

    intervals: ByName[tuple[float, float]] = {}
    warnings: tuple[RichText, ...] = ()
    measure_next: tuple[MeasureRecommendation, ...] = ()

    @staticmethod
    def from_row(
        names: Sequence[str],
        values: Floats,
        interval_factors: Floats,
        known_values: Mapping[str, float],
        sex: Sex | None,
        warnings: tuple[str, ...],
        measure_next: tuple[MeasureRecommendation, ...],
    ) -> "EstimatedBody":
        """Build a body from a row of an `ImputedTable`. All of `known_values` is kept, even if the model ignores it."""
        estimates = values.tolist()
        factors = interval_factors.tolist()
        if not isfinite(sum(estimates) + sum(factors)):
            inputs = ", ".join(format_named_value(name, value, "cm") for name, value in known_values.items())
            text = f"The model gives no finite estimate from {inputs}."
            raise InputError(text, code="impossible_body", hint="Check these values and their units.")
        rows = zip(names, estimates, factors, strict=True)
        intervals = {name: (value / factor, value * factor) for name, value, factor in rows if name not in known_values}
        # Validation is skipped, since it would take longer than the estimate.
        return EstimatedBody.model_construct(
            measurements=FrozenDict(zip(names, estimates, strict=True), **known_values),
            estimated=tuple(intervals),
            sex=sex,
            intervals=FrozenDict(intervals),
            warnings=warnings,
            measure_next=measure_next,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """Estimates for every person of a roster, in order. Columns are keyed by measurement, in mm and kg."""

    roster: Roster
    table: ImputedTable
    notes: tuple[str, ...]
    unit: str
    measure_next: Mapping[int, MeasureRecommendation] | None = None

    def __len__(self) -> int:
        return len(self.roster)

    def __repr__(self) -> str:
        return f"<Estimates of {len(self):,} people, {len(self.problems):,} with a problem>"

    @property
    def values(self) -> dict[str, Floats]:
        """The measured or estimated values."""
        return dict(zip(self.table.names, self.table.values.T, strict=True))

    @cached_property
    def low(self) -> dict[str, Floats]:
        """The lower bounds of the 90% intervals."""
        return dict(zip(self.table.names, (self.table.values / self.table.interval_factors).T, strict=True))

    @cached_property
    def high(self) -> dict[str, Floats]:
        """The upper bounds of the 90% intervals."""
        return dict(zip(self.table.names, (self.table.values * self.table.interval_factors).T, strict=True))

    @property
    def measured(self) -> dict[str, Mask]:
        """The mask of values that were measured."""
        return dict(zip(self.table.names, self.table.measured_mask.T, strict=True))

    @property
    def problems(self) -> Mapping[int, str]:
        """The error of each person who has no estimates, by row index."""
        return self.table.row_errors

    @property
    def warnings(self) -> Mapping[int, str]:
        """The warning of each person who has one, by row index."""
        return self.table.warnings

    def body(self, position: int) -> EstimatedBody:
        """Return the person at row index `position`, or raise an `InputError` if that row has an error."""
        position = range(len(self))[position]
        if position in self.problems:
            raise InputError(add_prefix(f"{self.roster.format_location(position)}: ", self.problems[position]))
        person = self.roster.people.get_body(position)
        recommendation = (self.measure_next or {}).get(position)
        warnings = (self.warnings[position],) if position in self.warnings else ()
        measure_next = (recommendation,) if recommendation else ()
        row = (self.table.names, self.table.values[position], self.table.interval_factors[position])
        return EstimatedBody.from_row(*row, person.measurements, person.sex, warnings, measure_next)
