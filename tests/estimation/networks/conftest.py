import numpy as np
import pytest

from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.networks.study import run_study

INPUTS = ("waist_girth", "abdomen_girth", "hip_girth", "stature")
OUTPUTS = ("waist_height", "crotch_height", "thigh_girth")


@pytest.fixture(scope="session")
def train_data(men):
    """The inputs and outputs of 200 men."""
    return men.matrix(INPUTS)[:200], men.matrix(OUTPUTS)[:200]


@pytest.fixture(scope="session")
def test_data(male_test_survey):
    return male_test_survey.matrix(INPUTS), male_test_survey.matrix(OUTPUTS)


@pytest.fixture(scope="session")
def study(train_data):
    return run_study(*train_data, np.ones(200), NetworkSettings(epochs=400, patience=20), seed=0)
