"""Weighted data for training and testing a network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints, Mask
from sloper.estimation.networks.models import Scaler


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs, outputs and sampling weights, with a row for each person."""

    inputs: Floats
    outputs: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def normalised_weights(self) -> Floats:
        """The weights, scaled to sum to 1."""
        return self.weights / self.weights.sum()

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size."""
        return 1 / float(self.normalised_weights @ self.normalised_weights)

    def take(self, rows: Ints | Mask | slice) -> "Dataset":
        """Return the people in `rows`."""
        return Dataset(self.inputs[rows], self.outputs[rows], self.weights[rows])

    def sample_rows(self, max_count: int, rng: np.random.Generator) -> "Dataset":
        """Return at most `max_count` rows by weighted systematic sampling, merging duplicates so folds share none."""
        rows = np.flatnonzero(self.weights)
        if len(rows) <= max_count:
            return self.take(rows)._merge_duplicates()
        order = rng.permutation(rows)
        weight_sums = np.cumsum(self.weights[order])
        indices = order[np.searchsorted(weight_sums, (np.arange(max_count) + 0.5) / max_count * weight_sums[-1])]
        return Dataset(self.inputs[indices], self.outputs[indices], np.ones(max_count))._merge_duplicates()

    def _merge_duplicates(self) -> "Dataset":
        """Return the distinct rows, sorted, each with the summed weight of its duplicates."""
        rows = np.hstack([self.inputs, self.outputs])
        _, indices, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        return Dataset(self.inputs[indices], self.outputs[indices], np.bincount(inverse, self.weights).astype(float))

    def standardise_columns(self, input_span: float = 1, output_span: float = 1) -> tuple["Dataset", Scaler, Scaler]:
        """Return the centred, scaled dataset and both scalers. A span is the standard deviations that map to 1."""
        input_scale = Scaler.from_values(self.inputs, self.normalised_weights, input_span)
        output_scale = Scaler.from_values(self.outputs, self.normalised_weights, output_span)
        rows = Dataset(input_scale.transform(self.inputs), output_scale.transform(self.outputs), self.weights)
        return rows, input_scale, output_scale

    def compute_mse(self, predictions: Floats) -> float:
        """Return the weighted mean squared error of `predictions`, over rows and outputs."""
        return float((self.normalised_weights @ np.square(predictions - self.outputs)).mean())
