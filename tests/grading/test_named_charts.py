"""Grading charts with value names, uneven grades and issue measurements."""

import numpy as np
import pytest

import sloper
from sloper.tasks.grade.size_codes import make_cad_codes, make_size_directories


def test_long_names_keep_their_values_in_cad_codes():
    names = ["2XL 47 1/4 neck 17 1/2 sleeve 36 1/4", "2XL 47 1/4 neck 17 1/2 sleeve 38"]
    assert list(make_cad_codes(names).values()) == ["2XL_47_1/4_n17_1/2_s36_1/4", "2XL_47_1/4_n17_1/2_s38"]
    assert make_cad_codes(["41/89 chest 106"]) == {"41/89 chest 106": "41/89_chest_106"}


def test_directories_are_readable_and_distinct():
    assert list(make_size_directories(["40.5/89", "15 1/2 x 34"]).values()) == ["40_5-89", "15 1-2 x 34"]
    assert len(set(make_size_directories(["41/89", "41-89"]).values())) == 2


def test_uneven_grade_gives_uneven_nest(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=3, values="chest=96,104,118", single_run=True)
    nest = sloper.grade_chart("shirt", chart)
    assert np.diff([pattern.finished["chest"] for pattern in nest.patterns.values()]) == pytest.approx([80, 140], 0.15)


def test_fit_models_of_chart_issued_by_stature_and_weight_fit_well(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, issue_by="stature,weight", unit="in")
    models = sloper.grade_chart("shirt", chart, survey=men).fit_models
    assert {model.size for model in models} == set(chart.names)
    for model in models:
        for name, (low, high) in chart.get_ranges(chart[model.size]).items():
            assert low - 1e-6 <= model.measurements[name] <= high + 1e-6
