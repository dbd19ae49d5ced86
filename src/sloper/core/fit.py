"""The tolerances and limits that define how well a body fits a size."""

from enum import IntEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from sloper.core.records import ByMeasure, Record

DEFAULT_LIMIT_RATIO = 2  # of a limit to its tolerance


class FitClass(IntEnum):
    """How well a size fits a body. The worst measurement decides."""

    GOOD = 0  # within the tolerances
    ACCEPTABLE = 1  # within the limits
    POOR = 2

    @property
    def label(self) -> str:
        """The class as written in output files."""
        return self.name.lower()


FIT_CLASS_COSTS = (0, 1, 4)  # by `FitClass`; the cost loss is their mean over the people


class Tolerance(Record):
    """How far a body may differ from its size in one measurement, in mm, inclusive.

    The fit is good if the body exceeds the size by at most `tight`, and falls short of it by at most `loose`. It is
    acceptable up to `tight_limit` and `loose_limit`, which default to twice the tolerances.
    """

    tight: float = Field(ge=0)
    loose: float = Field(ge=0)
    tight_limit: float = Field(default_factory=lambda fields: DEFAULT_LIMIT_RATIO * fields["tight"])
    loose_limit: float = Field(default_factory=lambda fields: DEFAULT_LIMIT_RATIO * fields["loose"])

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        """Reject a range of zero width, and a limit that is inside its tolerance."""
        if self.width <= 0:
            raise ValueError("tight and loose cannot both be 0")
        for side, tolerance, limit in (
            ("tight", self.tight, self.tight_limit),
            ("loose", self.loose, self.loose_limit),
        ):
            if limit < tolerance:
                raise ValueError(f"{side}_limit must be at least {side}, {tolerance:g} mm, got {limit:g} mm")
        return self

    @property
    def width(self) -> float:
        """The width of the range of a good fit, in mm."""
        return self.tight + self.loose

    @property
    def tight_margin(self) -> float:
        """How far above the range of a good fit a body is still acceptable, in mm."""
        return self.tight_limit - self.tight

    @property
    def loose_margin(self) -> float:
        """How far below the range of a good fit a body is still acceptable, in mm."""
        return self.loose_limit - self.loose


class Fit(Record):
    """The tolerances of a garment, by measurement. A size fits well if the body is within every one."""

    tolerances: Annotated[ByMeasure[Tolerance], Field(min_length=1)]

    @classmethod
    def from_cm(cls, **tolerances: tuple[float, ...]) -> Self:
        """Return the fit with these (tight, loose) or (tight, loose, tight_limit, loose_limit) values in cm."""
        return cls(
            tolerances={
                name: Tolerance(
                    **{side: 10 * value for side, value in zip(Tolerance.model_fields, values, strict=False)}
                )
                for name, values in tolerances.items()
            }
        )
