"""The options for training an estimator."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from sloper.core.errors import OptionError
from sloper.core.measurements import get_measurement
from sloper.core.messages import Option, Text
from sloper.core.spec import MeasureList, Seed, UnitSpec, split_commas
from sloper.estimation.estimator import EstimationMethod
from sloper.estimation.networks.settings import NetworkSettings


class TrainSpec(NetworkSettings, UnitSpec):
    """The options of `train_model` and `study_model`."""

    inputs: MeasureList = ()
    """The measurements to estimate from. By default, the survey's stature, weight, age and trunk girths."""

    outputs: MeasureList = ()
    """The measurements to estimate. By default, every other measurement in the survey."""

    method: EstimationMethod = "adapted"
    """adapted fits the built-in reference population to the survey. The others are the paper's three methods."""

    beside: Annotated[tuple[EstimationMethod, ...], BeforeValidator(split_commas)] = ()
    """The methods that the report compares it with. By default, all of them."""

    study: bool = False
    """Add the paper's four experiments on the RBF network to the report."""

    seed: Seed = 0
    """The random seed that initialises the networks."""

    @model_validator(mode="after")
    def _validate_measures(self) -> Self:
        """Reject a measurement that is both an input and an output, age as an output, and id or sex as either."""
        for name in self.outputs:
            if name in self.inputs:
                text = Text("{} cannot be in both {@inputs} and {@outputs}.", name)
                raise OptionError(text, code="conflicting_options", measurement=name)
            if get_measurement(name).kind == "time":
                text = Text("{@outputs} cannot include {}, which is never estimated.", name)
                raise OptionError(text, code="invalid_measurement", measurement=name)
        if labels := {"id", "sex"} & {*self.inputs, *self.outputs}:
            hint = "Sex is used automatically if the survey states it."
            raise OptionError(f"{min(labels)} is not a measurement.", code="invalid_measurement", hint=hint)
        return self

    @model_validator(mode="after")
    def _validate_network_options(self) -> Self:
        """Reject a non-default hyperparameter that `method` ignores, unless `study` is set, which may use it."""
        names = [name for name, field in NetworkSettings.model_fields.items() if getattr(self, name) != field.default]
        if self.method != "adapted":
            names = [name for name in names if name in self.find_unused_options(self.method)]
        if names and not self.study:
            solver = Text(" and {@solver} {}", self.solver) if self.method == "rbf" else ""
            text = Text("{} has no effect with {@method} {}{}.", Option(names[0]), self.method, solver)
            raise OptionError(text, code="inapplicable_option")
        return self
