import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import sloper
from sloper.avatar.making import make_avatar


@pytest.fixture(scope="session")
def benchmark():
    """The benchmark's measurement and surface checks, which are independent of the package's code."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks" / "avatar.py")))


@pytest.fixture(scope="session")
def woman():
    return sloper.estimate_body(sex="female", stature=165, weight=62)


@pytest.fixture(scope="session")
def female_avatar(woman):
    return make_avatar(woman)
