"""Fitting a storable network by any of the published methods."""

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.errors import TooFewPeopleError
from sloper.core.messages import Text
from sloper.estimation.networks.dataset import Dataset
from sloper.estimation.networks.models import LinearNetwork, Network
from sloper.estimation.networks.rbf import HiddenLayer
from sloper.estimation.networks.settings import NetworkMethod, NetworkSettings, get_min_row_count
from sloper.estimation.networks.solvers import RidgeSolver, train_bp


def fit_network(
    method: NetworkMethod, inputs: Floats, outputs: Floats, weights: Floats, settings: NetworkSettings, seed: int
) -> Network:
    """Fit a network to complete rows. Only the ratios of `weights` matter.

    Linear regression uses every row, and the other methods a sample of at most `settings.network_people`. An RBF
    network has at most one centre for every three distinct input rows; see its `unit_count`.
    """
    dataset = Dataset(inputs, outputs, weights)
    rng = np.random.default_rng(seed)
    sample = dataset.sample_rows(settings.network_people, rng)
    min_rows = get_min_row_count(method, inputs.shape[1])
    if (row_count := len(np.unique(sample.inputs, axis=0))) < min_rows:
        text = f"The {method} method needs at least {min_rows} people whose inputs differ, got {row_count}."
        hint = Text("Measure more people, or omit {@method}.")
        raise TooFewPeopleError(text, value=row_count, minimum=min_rows, hint=hint)
    if method == "linear":
        return _train_linear(dataset)
    if method == "bp":
        return train_bp(sample, settings, rng)
    return HiddenLayer.from_dataset(sample, settings.centres, rng, private=True).fit_output(settings, rng).network


def _train_linear(dataset: Dataset) -> LinearNetwork:
    """Fit weighted least squares to the standardised `dataset`, as a network with no hidden layer."""
    rows, input_scale, output_scale = dataset.standardise_columns()
    layer = RidgeSolver(rows).solve_layer(0)
    return LinearNetwork(method="linear", input_scale=input_scale, output_scale=output_scale, output_layer=layer)
