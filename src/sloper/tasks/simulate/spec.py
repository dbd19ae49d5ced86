"""The options of a stock simulation."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from sloper.core.spec import OneOf, Share, split_commas
from sloper.ordering.settings import SimulationSettings
from sloper.sizing.design import MAX_SIZES
from sloper.sizing.methods import METHODS
from sloper.tasks.population import PopulationSpec

_SizeCountList = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_SIZES)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, int) else split_commas(value)),
    AfterValidator(lambda size_counts: tuple(sorted(set(size_counts)))),
]


class SimulateSpec(PopulationSpec, SimulationSettings):
    """The options of `simulate_stock`."""

    sizes: _SizeCountList = ()
    """Also design a chart with each of these numbers of sizes, to find the cheapest: "5,10,20,40"."""

    method: Annotated[str, OneOf(METHODS)] = "graded"
    """With `sizes`: the sizing method, such as graded, free, svc-ga or kmeans-grid."""

    held_out: Annotated[Share, Field(ge=0.1, le=0.9)] = 0.5
    """With `sizes`: the share of people held out of the designs. All arrivals are drawn from them."""
