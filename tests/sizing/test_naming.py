"""Size names: the schemes, house lists, and the options that they reject."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import OptionError
from sloper.core.size_naming import normalise_size_name
from sloper.core.units import UNITS
from sloper.files.stock import read_stock
from sloper.sizing.naming.interpretation import describe_naming, names_identify_bodies
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.problem import SizingProblem

SHIRT = ("chest_girth", "neck_girth", "sleeve_length")
TROUSERS = ("waist_girth", "crotch_height")
LEGGINGS = ("hip_girth", "thigh_girth", "crotch_height")
COAT = ("chest_girth", "stature")


def name_sizes(rows, measures, scheme=None, *, keys=None, unit="cm", sex="male"):
    problem = SizingProblem(measures, None, "distance", 5)
    request = NamingRequest((scheme,) if scheme else (), None, unit)
    sizes = np.array(rows, float) * UNITS[unit].factor
    return request.name_sizes(sizes, measures if keys is None else keys, problem, sex)[0]


@pytest.mark.parametrize(
    ("scheme", "measures", "row", "options", "expected"),
    [
        (None, SHIRT, [106, 41, 89], {}, "41 x 89 chest 106"),
        (None, SHIRT, [106, 41, 89], {"keys": SHIRT[1:]}, "41 x 89"),
        (None, SHIRT, [106, 41, 89], {"keys": ()}, "41 x 89 chest 106"),
        (None, SHIRT, [42.125, 15.5, 34], {"unit": "in"}, "15 1/2 x 34 chest 42 1/8"),
        (None, SHIRT, [42.1, 15.5, 34], {"unit": "in"}, "15.5 x 34 chest 42.1"),
        (None, SHIRT, [33, 12, 31], {"unit": "in", "keys": SHIRT[1:]}, "12 x 31"),  # not 31 December
        (None, SHIRT, [84, 30.5, 82], {"keys": SHIRT[1:]}, "30.5 x 82"),  # not 30 May 1982
        (None, TROUSERS, [86, 81], {}, "86 x 81"),
        (None, ("abdomen_girth", "crotch_height"), [34, 32], {"unit": "in"}, "34 x 32"),
        (None, COAT, [106, 180], {}, "L 106 stature 180"),
        (None, COAT, [64, 122], {}, "chest 64 stature 122"),
        (None, COAT, [180, 180], {}, "chest 180 stature 180"),
        (None, ("hand_girth",), [21.5], {}, "hand 21.5"),
        ("words", SHIRT, [106, 41, 89], {"keys": SHIRT[::2]}, "L 106 sleeve 89"),
        ("words", SHIRT, [106, 41, 89], {"keys": SHIRT[1:]}, "L 106 neck 41 sleeve 89"),
        ("words", ("hip_girth", "crotch_height"), [102, 79], {"sex": "female"}, "M hip 102 leg 79"),
        ("words", LEGGINGS, [98, 55, 79], {"keys": LEGGINGS[1:]}, "M hip 98 leg 79"),
        ("numbers", SHIRT, [106, 41, 89], {}, "106 x 41 x 89"),
        ("letters", SHIRT, [106, 41, 94], {}, "L Long neck 41"),
        ("letters", SHIRT, [113, 36, 81], {"keys": SHIRT[:1], "sex": "female"}, "XL"),
        ("nato", COAT, [89, 175], {}, "7080/8494"),
        ("nato", TROUSERS, [104, 79], {}, "7583/9909"),
        ("EN 13402", COAT, [110, 168], {"sex": "female"}, "bust 110 height 168"),
        ("en13402", COAT, [64, 128], {"keys": COAT[1:]}, "height 128"),
    ],
)
def test_scheme_gives_expected_name(scheme, measures, row, options, expected):
    assert name_sizes([row], measures, scheme, **options) == [expected]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    rows=st.sets(st.tuples(st.integers(170, 280), st.integers(66, 96), st.integers(150, 200)), min_size=2, max_size=12),
    scheme=st.sampled_from(["words", "numbers", "collar-sleeve"]),
    unit=st.sampled_from(["cm", "in"]),
)
def test_name_is_unique_and_independent_of_other_sizes(rows, scheme, unit):
    rows = np.array(sorted(rows)) / 2 if unit == "cm" else np.unique(np.rint(np.array(list(rows)) * 1.6), axis=0) / 8
    names = name_sizes(rows, SHIRT, scheme, unit=unit)
    assert len(set(map(normalise_size_name, names))) == len(rows)
    assert names == [name_sizes([row], SHIRT, scheme, unit=unit)[0] for row in rows]
    assert all(name.isascii() for name in names)


def test_ungraded_names_add_measurements_until_unique():
    rows = [[100, 40, 85, 170], [100, 40, 85, 180]]
    assert name_sizes(rows[:1], (*SHIRT, "stature"), "numbers", keys=()) == ["100 x 40 x 85"]
    assert name_sizes(rows, (*SHIRT, "stature"), "numbers", keys=()) == ["100 x 40 x 85 x 170", "100 x 40 x 85 x 180"]


def test_letters_are_same_bodies_in_another_survey(men):
    other_men = sloper.sample_people(people=400, sex="male", seed=9)
    charts = [
        sloper.design_chart(survey, garment="shirt", sizes=size_count, names="letters")
        for survey, size_count in ((men, 8), (other_men, 5))
    ]
    for chart in charts:
        assert names_identify_bodies(chart)
        assert (chart["L Regular"].body["chest_girth"], chart["L Regular"].body["sleeve_length"]) == (1060, 890)


def test_single_run_of_letters_is_a_retail_chart(men):
    chart = sloper.study_chart(men, garment="shirt", sizes=5, names="letters", single_run=True, unit="in").chart
    assert " ".join(chart.names) in "XS S M L XL 2XL 3XL"
    assert (np.diff(chart.to_matrix(), axis=0) > 0).all()
    assert chart["L"].body["chest_girth"] == pytest.approx(41.5 * 25.4)
    assert names_identify_bodies(chart)
    assert describe_naming(chart) == "A size's name gives a letter for a fixed band of chest girth."


def test_letters_with_own_values_do_not_identify_bodies(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=3, names="letters", values="chest=96,108,116", keys="chest")
    assert chart.names == ("M", "L", "XL")
    assert not names_identify_bodies(chart)


def test_nato_codes_contain_their_sizes(men):
    chart = sloper.design_chart(men, measures="stature,chest", sizes=6, names="nato")
    assert chart.keys == COAT
    assert dict(chart["7080/9404"].body.measurements) == {"stature": 1750, "chest_girth": 990}


def test_house_list_is_paired_with_values_by_index(men):
    options = {"names": "34,38,42,46", "values": "chest=70,98,106,116", "single_run": True}
    chart = sloper.design_chart(men, garment="shirt", sizes=3, **options)
    assert chart.names == ("38", "42", "46")
    assert chart.naming.house_names == {"34": 700, "38": 980, "42": 1060, "46": 1160}
    assert not names_identify_bodies(chart)


def test_house_list_names_levels_of_main_girth(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=5, names="6,8,10,12,14")
    assert chart.keys[0] == "chest_girth"
    assert all(chart.naming.house_names[size.name.split()[0]] == size.body["chest_girth"] for size in chart.sizes)
    assert chart.names[0].startswith("6 sleeve ")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("6,8,10...", "6,8,10,12,14"),
        ("S,M,…", "S,M,L,XL,2XL"),
        ("100,104,110 ...", "100,104,110,116,122"),
        ("00,0,2...", "00,0,2,4,6"),
        ("18M,24M,2T,3T...", "18M,24M,2T,3T,4T"),
    ],
)
def test_trailing_ellipsis_continues_house_list(names, expected):
    request = NamingRequest(tuple(names.split(",")), None, "cm")
    request.validate_names(allows_single_name=False)
    sizes = np.arange(800.0, 1000, 40)[:, None]
    problem = SizingProblem(COAT[:1], None, "distance", 5)
    assert request.name_sizes(sizes, COAT[:1], problem, "female")[0] == expected.split(",")


def test_hint_for_missing_tolerance_is_a_usable_fit_file(men, write_file):
    fit = sloper.Fit.from_cm(chest_girth=(4, 6, 5, 12))
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(men, fit=fit, sizes=2, names="nato")
    hinted_fit = sloper.read_fit(write_file(raised.value.message.hint.partition("\n")[2], "fit.toml"))
    assert hinted_fit == sloper.Fit.from_cm(chest_girth=(4, 6, 5, 12), stature=(5, 5))
    assert sloper.design_chart(men, fit=hinted_fit, sizes=2, names="nato").naming.scheme == "nato"


def test_house_list_names_each_free_size(men):
    assert sloper.design_chart(men, garment="shirt", sizes=3, method="free", names="A,B,C").names == ("A", "B", "C")


@pytest.mark.parametrize(
    ("options", "code", "option"),
    [
        ({"names": "leters"}, "invalid_choice", "names"),
        ({"names": "6"}, "invalid_choice", "names"),
        ({"names": "letters,numbers"}, "conflicting_options", "names"),
        ({"names": "X L,M,xl"}, "duplicate_value", "names"),
        ({"names": ["M", "L\x1b"]}, "invalid_size_name", "names"),
        ({"names": "6,8", "values": "chest=90,100,110"}, "too_few_names", "names"),
        ({"names": "6,8", "single_run": True}, "too_few_names", "names"),
        ({"names": "6,8", "method": "free"}, "too_few_names", "names"),
        ({"names": "6,8", "sizes": 12}, "too_few_names", "names"),
        ({"names": "14,12,10,8,6"}, "values_out_of_order", "names"),
        ({"names": "S,L,M,Tall"}, "values_out_of_order", "names"),
        ({"names": "10,8..."}, "values_out_of_order", "names"),
        ({"names": "6,8,...,18"}, "invalid_size_name", "names"),
        ({"names": "Ada,Bea..."}, "invalid_size_name", "names"),
        ({"names": "6..."}, "invalid_size_name", "names"),
        ({"names": "nato"}, "missing_measurement", "names"),
        ({"names": "waist-leg"}, "missing_measurement", "names"),
        ({"names": "letters", "method": "free"}, "conflicting_options", "names"),
        ({"names": "letters", "keys": "neck,sleeve"}, "conflicting_options", "names"),
        ({"names": "letters", "steps": "chest=6"}, "conflicting_options", "names"),
        ({"names": "letters", "values": "chest=96,100"}, "duplicate_value", "names"),
        ({"names": "letters", "base": "chest=100"}, "invalid_choice", "base"),
    ],
)
def test_invalid_names_are_rejected(men, options, code, option):
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(men, **{"garment": "shirt", "sizes": 6, **options})
    assert (raised.value.code, raised.value.option) == (code, option)


def test_adult_bands_are_rejected_for_children(write_file):
    statures = np.linspace(100, 150, 100)
    chests = 0.42 * statures + 11 + np.random.default_rng(0).normal(0, 2, 100)
    rows = "".join(f"{stature:.1f},{chest:.1f}\n" for stature, chest in zip(statures, chests, strict=True))
    children = sloper.read_survey(write_file("stature_cm,chest_cm\n" + rows))
    with pytest.raises(OptionError) as raised:
        sloper.design_chart(children, measures="chest,stature", sizes=3, names="letters")
    assert (raised.value.code, raised.value.measurement) == ("outside_survey_range", "chest_girth")
    chart = sloper.design_chart(children, measures="chest,stature", sizes=3, names="en13402", keys="stature")
    assert chart.names == tuple(f"height {size.body['stature'] / 10:g}" for size in chart.sizes)


def test_default_scheme_falls_back_on_words(men):
    chart = sloper.design_chart(men, garment="shirt", measures="chest", sizes=2)
    assert chart.naming.scheme == "words"


def test_renamed_size_does_not_identify_its_body(shirt_study):
    chart = shirt_study.chart
    assert names_identify_bodies(chart)
    renamed_sizes = (chart.sizes[0].model_copy(update={"name": "Small"}), *chart.sizes[1:])
    assert not names_identify_bodies(chart.model_copy(update={"sizes": renamed_sizes}))
    unnamed_chart = chart.model_copy(update={"naming": None})
    assert (names_identify_bodies(unnamed_chart), describe_naming(unnamed_chart)) == (False, "")


@pytest.mark.parametrize("unit", ["cm", "in"])
def test_names_survive_chart_and_stock_tables(men, tmp_path, write_file, unit):
    chart = sloper.design_chart(men, garment="shirt", sizes=6, unit=unit)
    for name in ("chart.csv", "chart.xlsx", "chart.json"):
        sloper.save(chart, tmp_path / name)
        assert sloper.read_chart(tmp_path / name).names == chart.names
    for header in ("Size,Quantity\n", ""):
        stock_file = write_file(header + "".join(f"{name},7\n" for name in chart.names))
        assert read_stock(stock_file) == dict.fromkeys(chart.names, 7)
    assert read_stock(write_file(",".join(chart.names) + "\n" + ",".join("7" * 6))) == dict.fromkeys(chart.names, 7)
