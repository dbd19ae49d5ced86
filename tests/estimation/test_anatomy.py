import numpy as np
import pytest

from sloper.core.anatomy import ORDER_CONSTRAINTS, is_valid_adult
from sloper.core.measurements import MEASUREMENTS

TYPICAL = {name: measurement.typical for name, measurement in MEASUREMENTS.items()}


@pytest.mark.parametrize(
    "change",
    [
        {"head_girth": 701},
        {"wrist_girth": 89},
        {"stature": np.nan},
        {"weight": 40},
        {"calf_height": 480},
        {"abdomen_height": 1100},
        {"hip_height": 1030},
        {"crotch_length": 570},
        {"crotch_length": 700, "crotch_length_back": 710},
        {"neck_girth": 410},
        {"knee_girth": 600},
    ],
    ids=str,
)
def test_violation_invalidates_only_its_row(change):
    columns = {name: np.array([value, change.get(name, value)]) for name, value in TYPICAL.items()}
    assert is_valid_adult(columns).tolist() == [True, False]


def test_hip_height_may_be_below_crotch_height():
    assert is_valid_adult({"hip_height": np.array([790.0]), "crotch_height": np.array([800.0])}).all()


def test_order_is_transitive_across_missing_columns():
    columns = {"calf_height": np.array([340.0, 520.0]), "crotch_height": np.array([800.0, 500.0])}
    assert is_valid_adult(columns).tolist() == [True, False]


def test_order_constraints_use_registered_measurements():
    assert {name for chain in ORDER_CONSTRAINTS for name in chain} <= MEASUREMENTS.keys()
