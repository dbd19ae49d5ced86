import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sloper.sizing.statistics import estimate_mean, estimate_proportion


@given(st.integers(0, 50))
def test_equal_weight_intervals_match_scipy(success_count):
    estimate = estimate_proportion(np.arange(50) < success_count, np.full(50, 3.0))
    wilson = stats.binomtest(success_count, 50).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(wilson, abs=1e-9)
    values = np.random.default_rng(success_count).random(50)
    mean = estimate_mean(values, np.ones(50))
    assert mean.high - mean.value == pytest.approx(stats.t.ppf(0.975, 49) * stats.sem(values))
