import pytest

import sloper


@pytest.fixture(scope="session")
def woman():
    return sloper.estimate_body(sex="female", stature=168, hip_girth=99)


@pytest.fixture(scope="session")
def leggings(woman):
    return sloper.draft("leggings", woman)


@pytest.fixture(scope="session")
def default_drape(leggings):
    return sloper.try_on(leggings)
