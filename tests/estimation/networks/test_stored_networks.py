import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from sloper.estimation.networks.fitting import fit_network
from sloper.estimation.networks.models import Network
from sloper.estimation.networks.settings import OPTIONS_BY_METHOD, NetworkSettings

NETWORK_ADAPTER = TypeAdapter(Network)


@pytest.fixture(scope="module", params=OPTIONS_BY_METHOD)
def network(request, train_data):
    return fit_network(request.param, *train_data, np.ones(200), NetworkSettings(centres=4, hidden_units=2), 0)


def iter_corruptions(value):
    """Yield copies of the JSON `value`, each with one key, length or scalar corrupted."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: item for name, item in value.items() if name != key}
            yield from (value | {key: item} for item in iter_corruptions(inner))
    elif isinstance(value, list):
        yield from ([], value[1:], [*value, value[0]])
        yield from ([item, *value[1:]] for item in iter_corruptions(value[0]))
    else:
        yield from (float("nan"), float("inf"), 1e300, "other", None)


def test_network_round_trips_through_json(network, train_data):
    loaded_network = NETWORK_ADAPTER.validate_json(network.model_dump_json())
    assert loaded_network == network
    assert (loaded_network.input_count, loaded_network.output_count) == (4, 3)
    assert np.array_equal(loaded_network.predict(train_data[0]), network.predict(train_data[0]))


def test_corrupted_network_is_rejected(network):
    valid_fields = network.model_dump(mode="json")
    zero_span = valid_fields | {"input_scale": valid_fields["input_scale"] | {"spans": [0, 1, 1, 1]}}
    corruptions = [*iter_corruptions(valid_fields), zero_span, valid_fields | {"sigma": 0}]
    assert len(corruptions) > 60
    for corruption in corruptions:
        with pytest.raises(ValidationError):
            NETWORK_ADAPTER.validate_json(json.dumps(corruption))


def test_predict_validates_input_shape(network):
    assert network.predict(np.empty((0, 4))).shape == (0, 3)
    with pytest.raises(ValueError, match="rows of 4 inputs"):
        network.predict(np.ones((5, 1)))


def test_predict_bounds_memory_by_batching(train_data):
    network = fit_network("rbf", *train_data, np.ones(200), NetworkSettings(), 0)
    inputs = np.tile(train_data[0], (1000, 1))
    tracemalloc.start()
    predictions = network.predict(inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < predictions.nbytes + 4e6
    assert np.allclose(predictions, np.tile(network.predict(train_data[0]), (1000, 1)))


def test_models_import_neither_scipy_nor_scikit_learn():
    code = "import sys, sloper.estimation.networks.models; print({'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
