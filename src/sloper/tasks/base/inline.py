"""Tasks about one person that the server runs in its own process, and their responses."""

from typing import Any, ClassVar

from sloper.core.measurements import get_measurement
from sloper.core.records import RichText
from sloper.core.spec import Spec
from sloper.core.units import get_display_unit
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.person import PersonTask

_ROUNDING_STEPS_PER_UNIT = 1000


class MeasurementValue(Spec):
    """One measurement in a response, in `unit`."""

    value: float
    unit: str
    estimated: bool
    low: float | None
    high: float | None

    @classmethod
    def from_base_units(
        cls, name: str, value: float, is_estimated: bool, bounds: tuple[float | None, float | None], length_unit: str
    ) -> "MeasurementValue":
        """Convert a value and its bounds from mm, kg or years, and round them half up."""
        unit = get_display_unit(get_measurement(name).kind, length_unit)
        scale = _ROUNDING_STEPS_PER_UNIT / unit.factor
        amount, low, high = (x and (x * scale + 0.5) // 1 / _ROUNDING_STEPS_PER_UNIT for x in (value, *bounds))
        return cls(value=amount, unit=unit.name, estimated=is_estimated, low=low, high=high)


class InlineResponse(Spec):
    """The response of an `InlineTask`."""

    warnings: list[RichText]


class InlineTask(PersonTask):
    """A task so short that the server runs it in its own process, with its input files cached between requests."""

    response_type: ClassVar[type[InlineResponse]]

    def load_inputs(self, context: TaskContext) -> Any:
        """Read the input files. The result must be picklable, and must not depend on `measurements` or `sex`."""
        raise NotImplementedError

    def prepare_inputs(self, inputs: Any) -> Any:
        """Return the object to cache for the result of `load_inputs`."""
        return inputs

    def build_response(self, context: TaskContext, prepared_inputs: Any) -> InlineResponse:
        """Return the result for this person."""
        raise NotImplementedError
