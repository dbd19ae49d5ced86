"""Validation of a body's proportions before drafting."""

from collections.abc import Iterable
from dataclasses import dataclass

from sloper.core.body import Body
from sloper.core.errors import DraftError
from sloper.core.measurements import format_labels
from sloper.core.units import Unit


@dataclass(frozen=True)
class Proportion:
    """Bounds on the ratio of two measurements. They should lie well outside every surveyed body."""

    numerator: str
    denominator: str
    min_ratio: float
    max_ratio: float

    def is_satisfied(self, body: Body) -> bool:
        """Return whether the ratio for `body` is within the bounds."""
        return self.min_ratio <= body[self.numerator] / body[self.denominator] <= self.max_ratio


def validate_proportions(body: Body, proportions: Iterable[Proportion], unit: Unit) -> None:
    """Raise a `DraftError`, with lengths in `unit`, if `body` violates any of `proportions`.

    The violation with the fewest estimated measurements is reported, since estimates only follow the measured values.
    """

    def count_estimates(proportion: Proportion) -> int:
        """Return how many of the two measurements in `proportion` are estimated, not measured."""
        return len({proportion.numerator, proportion.denominator} & set(body.estimated))

    def format_value(name: str) -> str:
        """Return the body's measurement `name` in `unit`, marked if it is estimated."""
        return unit.format(body[name], 1) + (" (estimated)" if name in body.estimated else "")

    if violations := [proportion for proportion in proportions if not proportion.is_satisfied(body)]:
        violation = min(violations, key=count_estimates)
        numerator, denominator = violation.numerator, violation.denominator
        low = unit.format_number(violation.min_ratio * body[denominator], 0)
        high = unit.format_number(violation.max_ratio * body[denominator], 0)
        measured_names = [name for name in body.known if name != "age"]
        names_to_check = measured_names if count_estimates(violation) else [numerator, denominator]
        limits = f"{low} to {high} {unit.name}"
        condition = f"when {format_labels([denominator])} is {format_value(denominator)}"
        raise DraftError(
            f"{format_labels([numerator]).capitalize()} must be {limits} {condition}, got {format_value(numerator)}.",
            code="impossible_proportion",
            hint=f"Check {format_labels(names_to_check)}.",
            measurement=numerator,
            value=body[numerator],
            relative_to=denominator,
        )
