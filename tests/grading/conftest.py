import pytest

import sloper

RANGE_CHART_CSV = """size,neck_girth_cm,chest_girth_cm,waist_girth_cm,hip_girth_cm
S,36-38,86-94,72-80,88-95
M,38-40,94-102,80-88,95-102
L,40-42,102-110,88-97,102-109
XL,42-44,110-118,97-106,109-116
"""


@pytest.fixture(scope="session")
def range_chart_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("charts") / "ranges.csv"
    path.write_text(RANGE_CHART_CSV)
    return path


@pytest.fixture(scope="session")
def range_chart(range_chart_file):
    return sloper.read_chart(range_chart_file)


@pytest.fixture(scope="session")
def shirt_nest(shirt_study):
    return sloper.grade_chart("shirt", shirt_study.chart)
