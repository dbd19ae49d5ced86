"""The stored form of an estimator. It contains parameters only, never an individual's data."""

from collections.abc import Collection
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sloper.core.body import ANY_SEX, SEXES, are_valid_sex_keys
from sloper.core.records import ByMeasure, ByName, MeasureName, Record
from sloper.estimation.networks.models import Network
from sloper.estimation.networks.settings import NetworkMethod
from sloper.estimation.reference import Population, get_default_population

EstimationMethod = Literal["adapted", NetworkMethod]
INTERVAL_LEVEL = 0.9
INTERVAL_Z_SCORE = 1.6448536269514722  # of that interval, in standard deviations

_Positive = Annotated[float, Field(gt=0, le=100)]


class Accuracy(Record):
    """The accuracy of one output on held-out people."""

    people: int
    error: float  # root mean square, in mm or kg
    coverage: float  # the share of people inside their interval


class Submodel(Record):
    """An estimator's model for one sex, or for any sex. `Estimator.parts` holds them."""

    population: Population
    people: int = 0
    widening: ByMeasure[_Positive] = {}  # the cross-validated factor on each output's standard deviation
    network: Network | None = None
    network_deviations: tuple[_Positive, ...] = ()  # of the log of each output


class Estimator(Record):
    """A model that estimates unknown measurements, with intervals, from known ones."""

    method: EstimationMethod
    inputs: tuple[MeasureName, ...] = ()
    outputs: tuple[MeasureName, ...] = ()
    parts: Annotated[ByName[Submodel], Field(min_length=1)]  # by sex
    children: bool = False  # whether it was trained on children
    accuracy: ByMeasure[Accuracy] = {}

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        """Require that the per-sex submodels in `parts` agree with `method`, `inputs`, `outputs` and each other."""
        if not are_valid_sex_keys(self.parts):
            raise ValueError(f"parts must have female, male or both, or only {ANY_SEX}")
        names = next(iter(self.parts.values())).population.names
        if len(set(self.trained_names)) < len(self.trained_names):
            raise ValueError("a measurement is repeated in inputs and outputs")
        for submodel in self.parts.values():
            if submodel.population.names != names or not set(names) >= {*self.trained_names, *submodel.widening}:
                raise ValueError("every population must have the same measurements, including the inputs and outputs")
            if (submodel.network.method if submodel.network else "adapted") != self.method:
                raise ValueError(f"every model in parts must use the method {self.method}")
            if network := submodel.network:
                output_counts = {network.output_count, len(submodel.network_deviations)}
                if network.input_count != len(self.inputs) or output_counts != {len(self.outputs)}:
                    raise ValueError(
                        f"each network must have {len(self.inputs)} inputs and {len(self.outputs)} outputs"
                    )
        return self

    def __repr__(self) -> str:
        if not self.trained_names:
            return "<The built-in Estimator>"
        return f"<Estimator ({self.method}) from {', '.join(self.inputs)} to {', '.join(self.outputs)}>"

    __str__ = __repr__

    @property
    def trained_names(self) -> tuple[str, ...]:
        """The inputs, then the outputs. Empty for the built-in estimator."""
        return self.inputs + self.outputs

    @property
    def names(self) -> tuple[str, ...]:
        """Every measurement that it accepts or estimates. The reference supplies untrained ones, for adults only."""
        uses_reference = self.method == "adapted" and not self.children
        return next(iter(self.parts.values())).population.names if uses_reference else self.trained_names

    @property
    def required_inputs(self) -> tuple[str, ...]:
        """The measurements without which it cannot estimate."""
        return () if self.method == "adapted" else self.inputs

    def select_known(self, measures: Collection[str]) -> tuple[str, ...]:
        """Return those of `measures` that it accepts, in the model's order."""
        return tuple(name for name in dict.fromkeys([*self.names, "age"]) if name in measures)

    def select_targets(self, measures: Collection[str]) -> tuple[str, ...]:
        """Return the columns that it fills when `measures` are requested, in the model's order."""
        requested_names = {*measures, *(self.trained_names if self.required_inputs else ())}
        return tuple(name for name in self.names if name in requested_names and name != "age")


@cache
def get_default_estimator() -> Estimator:
    """Return the built-in estimator, which uses the reference population."""
    submodels = {sex: Submodel(population=get_default_population(sex)) for sex in SEXES}
    return Estimator(method="adapted", parts=submodels)
