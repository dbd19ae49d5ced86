"""The stored form of trained networks. They predict with numpy alone, and hold no individual's data."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from sloper.core.arrays import Floats
from sloper.core.records import Record
from sloper.estimation.networks.activations import apply_centred_sigmoid, compute_rbf_activations
from sloper.estimation.networks.settings import MAX_SIGMA, MIN_SIGMA, Kernel

_MAX_MAGNITUDE = 1e30  # so that no product in a prediction can overflow
_MAX_BATCH_ELEMENTS = 2**17


def _validate_rectangular(rows: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    """Return the matrix `rows`, or raise a `ValueError` if their lengths differ."""
    if len(set(map(len, rows))) > 1:
        raise ValueError("all rows must have the same length.")
    return rows


def _check_count(subject: str, actual_count: int, expected_count: int) -> None:
    """Raise a `ValueError` if the counts differ. `subject` is the plural noun for what is counted."""
    if actual_count != expected_count:
        raise ValueError(f"the number of {subject} must be {expected_count}, got {actual_count}.")


_Vector = Annotated[tuple[Annotated[float, Field(ge=-_MAX_MAGNITUDE, le=_MAX_MAGNITUDE)], ...], Field(min_length=1)]
_Matrix = Annotated[tuple[_Vector, ...], Field(min_length=1), AfterValidator(_validate_rectangular)]


class Scaler(Record):
    """Each column's mean, and the span that maps to 1. A minimum or maximum would disclose an individual's value."""

    means: _Vector
    spans: tuple[Annotated[float, Field(ge=1 / _MAX_MAGNITUDE, le=_MAX_MAGNITUDE)], ...]

    @model_validator(mode="after")
    def _validate_shapes(self) -> Self:
        """Require one span (scale divisor) for each column mean."""
        _check_count("spans", len(self.spans), len(self.means))
        return self

    @classmethod
    def from_values(cls, values: Floats, weights: Floats, span: float = 1) -> Self:
        """Return a scaler that maps `span` standard deviations to 1. Constant columns are not scaled.

        `weights` must sum to 1.
        """
        means = weights @ values
        deviations = np.sqrt(weights @ np.square(values - means))
        varies = deviations > 1e-10 * np.abs(means) + 1 / _MAX_MAGNITUDE
        return cls(means=means.tolist(), spans=np.where(varies, span * deviations, 1).tolist())

    def transform(self, values: Floats) -> Floats:
        """Return `values` centred and scaled."""
        return (values - np.array(self.means)) / np.array(self.spans)

    def inverse_transform(self, scaled_values: Floats) -> Floats:
        """Return `scaled_values` in the original units."""
        return scaled_values * np.array(self.spans) + np.array(self.means)


class DenseLayer(Record):
    """A fully connected linear layer. `weights` has a row for each input."""

    weights: _Matrix
    biases: _Vector

    @model_validator(mode="after")
    def _validate_shapes(self) -> Self:
        """Require one bias for each column of `weights`."""
        _check_count("biases", len(self.biases), len(self.weights[0]))
        return self

    @classmethod
    def from_augmented(cls, matrix: Floats) -> Self:
        """Return a layer from a weight `matrix` whose last row is the biases."""
        return cls(weights=matrix[:-1].tolist(), biases=matrix[-1].tolist())

    def forward(self, inputs: Floats) -> Floats:
        """Return the layer's outputs, before any activation function."""
        return inputs @ np.array(self.weights) + np.array(self.biases)


class _Network(Record):
    """The scalers and output layer that every network has. A hidden layer overrides `unit_count` and `_forward`."""

    input_scale: Scaler
    output_scale: Scaler
    output_layer: DenseLayer

    @model_validator(mode="after")
    def _validate_output_layer(self) -> Self:
        """Require output weights of shape (unit_count, output_count)."""
        _check_count("outputs", len(self.output_layer.biases), self.output_count)
        _check_count("rows of output weights", len(self.output_layer.weights), self.unit_count)
        return self

    @property
    def input_count(self) -> int:
        """The number of inputs."""
        return len(self.input_scale.means)

    @property
    def output_count(self) -> int:
        """The number of outputs."""
        return len(self.output_scale.means)

    @property
    def unit_count(self) -> int:
        """The number of inputs to the output layer."""
        return self.input_count

    def _forward(self, scaled_values: Floats) -> Floats:
        """Map scaled inputs, shape (row_count, input_count), to scaled outputs, shape (row_count, output_count)."""
        return self.output_layer.forward(scaled_values)

    def predict(self, inputs: Floats) -> Floats:
        """Return a row of outputs for each row of `inputs`, in the units of the training data."""
        if inputs.ndim != 2 or inputs.shape[1] != self.input_count:
            raise ValueError(f"The network takes rows of {self.input_count} inputs, not the shape {inputs.shape}.")
        outputs = np.empty((len(inputs), self.output_count))
        batch_size = _MAX_BATCH_ELEMENTS // self.unit_count + 1
        for start in range(0, len(inputs), batch_size):
            rows = slice(start, start + batch_size)
            outputs[rows] = self.output_scale.inverse_transform(self._forward(self.input_scale.transform(inputs[rows])))
        return outputs


class LinearNetwork(_Network):
    """Linear regression, as a network with no hidden layer."""

    method: Literal["linear"]


class RBFNetwork(_Network):
    """A radial basis function network, with linear or sigmoid outputs."""

    method: Literal["rbf"]
    kernel: Kernel
    sigma: float = Field(ge=MIN_SIGMA, le=MAX_SIGMA)
    centres: _Matrix  # scaled, as the inputs are
    sigmoid: bool

    @model_validator(mode="after")
    def _validate_centres(self) -> Self:
        """Require each RBF centre to have one coordinate for each input."""
        _check_count("each centre's values", len(self.centres[0]), self.input_count)
        return self

    @property
    def unit_count(self) -> int:
        return len(self.centres)

    def _forward(self, scaled_values: Floats) -> Floats:
        activations = compute_rbf_activations(scaled_values, np.array(self.centres), self.kernel, self.sigma)
        sums = self.output_layer.forward(activations)
        return apply_centred_sigmoid(sums) if self.sigmoid else sums


class BPNetwork(_Network):
    """A back-propagation network with one tanh hidden layer."""

    method: Literal["bp"]
    hidden_layer: DenseLayer

    @model_validator(mode="after")
    def _validate_hidden_layer(self) -> Self:
        """Require one row of hidden weights for each input."""
        _check_count("rows of hidden weights", len(self.hidden_layer.weights), self.input_count)
        return self

    @property
    def unit_count(self) -> int:
        return len(self.hidden_layer.biases)

    def _forward(self, scaled_values: Floats) -> Floats:
        return self.output_layer.forward(np.tanh(self.hidden_layer.forward(scaled_values)))


Network = Annotated[LinearNetwork | RBFNetwork | BPNetwork, Field(discriminator="method")]
