"""A small chart and surveys whose size tariffs are known exactly."""

import numpy as np
import pytest

import sloper
from sloper.core.fit import Fit


@pytest.fixture(scope="session")
def range_chart():
    """Sizes S to XL, for chests from 86 to 118 cm, with no tolerances."""
    return sloper.read_chart({"size": ["S", "M", "L", "XL"], "chest_cm": ["86-94", "94-102", "102-110", "110-118"]})


@pytest.fixture(scope="session")
def letter_chart(range_chart):
    """The same sizes, acceptable up to 2 cm outside their ranges. Anyone else is a special order."""
    return range_chart.model_copy(update={"fit": Fit.from_cm(chest_girth=(2, 2))})


@pytest.fixture(scope="session")
def make_chest_survey():
    """A factory for a survey, from the number of people with each chest girth in cm."""

    def make_survey(count_by_girth, weights=None):
        girths = np.repeat(10.0 * np.array(list(count_by_girth)), list(count_by_girth.values()))
        row_weights = np.repeat(weights or [1] * len(count_by_girth), list(count_by_girth.values()))
        return sloper.Survey({"chest_girth": girths}, row_weights)

    return make_survey


@pytest.fixture(scope="session")
def chest_survey(make_chest_survey):
    """100 people: S 10%, M 40%, L 30%, XL 10%, and 10% too large for any size."""
    return make_chest_survey({90: 10, 98: 40, 106: 30, 114: 10, 125: 10})
