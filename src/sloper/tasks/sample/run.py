"""Synthetic people from the built-in reference population."""

from collections.abc import Sequence

from pydantic import Field

from sloper.core.spec import MeasureList, Quantity, Seed, SexOption, Spec, UnitOption
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.core.units import KG, UNITS, to_base_units
from sloper.estimation.sampling import sample_reference

MAX_SAMPLE_SIZE = 20_000_000


class SampleSpec(Spec):
    """The options of `sample_people`."""

    people: int = Field(ge=1, le=MAX_SAMPLE_SIZE)
    """The number of people."""

    sex: SexOption
    """The reference population to sample from."""

    mean_stature: Quantity | None = None
    """Shift the population to this mean stature."""

    mean_weight: Quantity | None = None
    """Shift the population to this mean weight, in kg unless another unit is given."""

    measures: MeasureList = ()
    """The measurements to write. By default, all of them."""

    seed: Seed = 0
    """The random seed."""

    unit: UnitOption = "cm"
    """The unit of the output, and of bare numbers."""


@limit_blas_threads()
def sample_people(
    *,
    people: int,
    sex: str,
    mean_stature: float | str | None = None,
    mean_weight: float | str | None = None,
    measures: str | Sequence[str] | None = None,
    seed: int | None = None,
    unit: str | None = None,
) -> Survey:
    """Sample synthetic adults from the built-in reference population.

    Args:
        people: The number of people.
        sex: The reference population to sample from.
        mean_stature: Shift the population to this mean stature.
        mean_weight: Shift the population to this mean weight, in kg unless another unit is given.
        measures: The measurements to write. By default, all of them.
        seed: The random seed. The default is 0.
        unit: The unit of the output, and of bare numbers. The default is "cm".
    """
    spec = SampleSpec.from_arguments(locals())
    return sample_reference(
        spec.people,
        spec.sex,
        seed=spec.seed,
        mean_stature=to_base_units(spec.mean_stature, UNITS[spec.unit]) if spec.mean_stature else None,
        mean_weight=to_base_units(spec.mean_weight, KG) if spec.mean_weight else None,
        measures=spec.measures or None,
    )
