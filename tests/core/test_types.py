import pickle
import subprocess
import sys

import pytest

import sloper
from sloper.core.measurements import MEASUREMENTS, find_measurement, get_measurement


def test_names_and_aliases_resolve_to_their_measurement():
    for measurement in MEASUREMENTS.values():
        assert measurement.minimum < measurement.typical < measurement.maximum
        names = (measurement.name, measurement.label.upper(), *measurement.aliases)
        assert {find_measurement(name) for name in names} == {measurement}


@pytest.mark.parametrize("name", ["waist breadth", "hip height girth", "chest depth", "leg length"])
def test_similar_name_does_not_match(name):
    assert find_measurement(name) is None


def test_unknown_name_defines_custom_length():
    assert (get_measurement("Hand Girth").name, get_measurement("Hand Girth").kind) == ("hand_girth", "length")


def test_results_are_immutable_and_picklable(men, shirt_study):
    with pytest.raises(ValueError, match="read-only"):
        men["stature"][0] = 1
    with pytest.raises(TypeError, match="immutable"):
        shirt_study.chart.sizes[0].body.measurements["chest_girth"] = 1
    assert pickle.loads(pickle.dumps(shirt_study.chart)) == shirt_study.chart


def test_public_names_are_importable():
    assert all(getattr(sloper, name) is not None for name in sloper.__all__)


@pytest.mark.parametrize(
    ("statement", "libraries"),
    [
        ("import sloper.cli.app", "numpy polars"),
        ("from sloper.cli.commands import sizes", "sklearn scipy pandas plotly"),
    ],
)
def test_cli_startup_does_not_import_slow_libraries(statement, libraries):
    script = f"import sys; {statement}; print(*set({libraries.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
