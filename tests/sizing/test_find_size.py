"""Finding one person's size."""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import InputError, OptionError
from sloper.core.survey import NOT_STATED, Labels
from sloper.tasks.assign.outputs import build_assignment_frame

LETTER_CHART_CSV = "Size,Chest cm\nS,up to 94\nM,94-102\nL,100-110\n"
GLOVE_CHART_CSV = "Size,hand_girth_cm,Wrist cm\nS,17-19,14-17\nM,19-21,16-19\n"
MEASURES = ["stature", "weight", "age", "neck_girth", "chest_girth", "sleeve_length", "hip_girth"]


@pytest.fixture(scope="module")
def finders(shirt_study, men, tmp_path_factory):
    directory = tmp_path_factory.mktemp("charts")
    shirts = shirt_study.chart
    tables = {"letters": LETTER_CHART_CSV, "single values": "Size,Chest cm,Neck cm\nS,90,37\nM,100,40\n"}
    for name, text in (tables | {"one size": "Size,Chest cm\nOne,90-110\n"}).items():
        (directory / f"{name}.csv").write_text(text)
    model = sloper.train_model(
        men.take(np.arange(100)), inputs="stature,weight", outputs="neck_girth,chest_girth", method="linear"
    )
    return [
        sloper.SizeFinder(shirts),
        sloper.SizeFinder(shirts, measures="chest_girth,neck_girth"),
        sloper.SizeFinder(shirts, model),
        *(sloper.SizeFinder(sloper.read_chart(path)) for path in sorted(directory.iterdir())),
    ]


@settings(max_examples=150)
@given(
    row=st.integers(0, 1499),
    names=st.lists(st.sampled_from(MEASURES), min_size=1, unique=True).filter(lambda names: names != ["age"]),
    sex=st.sampled_from([None, "female", "male"]),
    error_factor=st.sampled_from([1, 1, 0.8, 1.15]),
)
def test_find_size_matches_assign_sizes(finders, men, row, names, sex, error_factor):
    known_values = {name: float(men[name][row]) * (error_factor if name == names[0] else 1) for name in names}
    inputs = {name: value if name in ("weight", "age") else f"{value} mm" for name, value in known_values.items()}
    columns = {name: np.array([value]) for name, value in known_values.items()}
    person = replace(
        men.take(np.array([row])), columns=columns, labels={"sex": Labels.from_constant(sex or NOT_STATED, 1)}
    )
    for finder in finders:
        if not known_values.keys() & {*finder.model.names, *finder.chart.measures}:
            continue
        accepted_person = replace(
            person, columns={name: columns[name] for name in select_accepted_names(finder, names)}
        )
        accepted_inputs = {name: inputs[name] for name in accepted_person.columns}
        issue = sloper.assign_sizes(finder.chart, accepted_person, model=finder.model, **dict(finder.spec))
        if issue.problems:
            with pytest.raises(InputError) as raised:
                finder.find(accepted_inputs, sex)
            assert str(raised.value) == issue.problems[0]
            continue
        result = finder.find(accepted_inputs, sex)
        table_row = build_assignment_frame(issue).row(0, named=True)
        for column in ("size", "status", "fit_class", "fits", "second_size", "second_fit_class"):
            assert getattr(result, column) == table_row[column]
        (good, second_good), (acceptable, _) = issue.choices.class_probabilities[..., 0]
        probabilities = {"probability": good, "second_probability": second_good, "acceptable_probability": acceptable}
        for column, probability in probabilities.items():
            assert getattr(result, column) == (
                None if table_row.get(column) is None else pytest.approx(probability, abs=1e-6)
            )
        for column in ("tight", "loose", "too_tight", "too_loose"):
            assert " ".join(getattr(result, column)) == (table_row[column] or "")
        assert result.warnings == (*issue.warnings.values(), *issue.notes)
        size = finder.chart[result.size].body
        offsets = {name: measure.value - size[name] for name, measure in result.measures.items()}
        assert offsets == pytest.approx({name: values[0] for name, values in issue.offsets.items()})
        assert [name for name, item in result.measures.items() if item.estimated] == (
            table_row["estimated"] or ""
        ).split()
        assert sloper.FoundSize.model_validate_json(result.model_dump_json()) == result


def select_accepted_names(finder, names):
    return [name for name in names if name in (*finder.model.names, *finder.chart.measures, "age")]


def test_open_range_end_is_none(write_file):
    result = sloper.find_size(sloper.read_chart(write_file(LETTER_CHART_CSV)), chest=35, unit="in")
    assert (result.size, result.status, result.fits, result.probability) == ("S", "measured", True, 1)
    assert result.model_dump()["measures"] == {
        "chest_girth": {"value": 889, "estimated": False, "low": None, "high": 940}
    }


@pytest.mark.parametrize(
    ("chest", "fit_class", "status", "tight", "too_tight"),
    [
        (106, "good", "measured", (), ()),
        (110, "good", "measured", ("chest_girth",), ()),
        (110.1, "acceptable", "measured", ("chest_girth",), ("chest_girth",)),
        (115, "acceptable", "measured", ("chest_girth",), ("chest_girth",)),
        (115.1, "poor", "special order", ("chest_girth",), ("chest_girth",)),
    ],
)
def test_fit_class_and_findings_change_at_range_ends(write_file, chest, fit_class, status, tight, too_tight):
    result = sloper.find_size(sloper.read_chart(write_file(LETTER_CHART_CSV)), chest=chest)
    assert (result.size, result.fit_class, result.status) == ("L", fit_class, status)
    assert (result.tight, result.too_tight, result.loose, result.too_loose) == (tight, too_tight, (), ())
    assert (result.fits, result.acceptable_probability) == (fit_class == "good", fit_class != "poor")


def test_custom_chart_measurement_is_used_if_provided(write_file):
    finder = sloper.SizeFinder(sloper.read_chart(write_file(GLOVE_CHART_CSV)))
    with_hand = finder.find({"hand_girth": 20, "wrist": 16.2})
    without_hand = finder.find({"wrist": 16.2})
    assert (with_hand.size, list(with_hand.measures), with_hand.warnings) == ("M", ["hand_girth", "wrist_girth"], ())
    assert (without_hand.size, list(without_hand.measures)) == ("S", ["wrist_girth"])
    assert len(without_hand.warnings) == 1
    assert without_hand.warnings[0].code == "unchecked_measurements"
    assert without_hand.warnings[0].fields["measurements"] == ["hand_girth"]
    with pytest.raises(InputError) as raised:
        finder.find({"hand_girth": 20})
    assert raised.value.code == "no_measurements"


def test_matcher_cache_is_bounded_and_keyed_by_names(shirt_study, men):
    finder = sloper.SizeFinder(shirt_study.chart)
    for stature in range(170, 180):
        person = {"stature": stature, "weight": stature - 95}
        assert finder.find(person) == sloper.find_size(shirt_study.chart, **person)
    assert finder._get_matcher.cache_info().currsize == 1
    lengths = [name for name in men.columns if name not in ("weight", "age")]
    for pair in islice(combinations(lengths, 2), 100):
        finder.find({name: men[name][0] / 10 for name in pair})
    assert finder._get_matcher.cache_info().currsize < 100


@pytest.mark.parametrize(
    ("inputs", "code", "option"),
    [
        ({"hip_girth": 9}, "out_of_range", "hip_girth"),
        ({"hip_girth": "wide"}, "invalid_quantity", "hip_girth"),
        ({"hip_girth": float("nan")}, "invalid_quantity", "hip_girth"),
        ({"hip_girth": True}, "invalid_quantity", "hip_girth"),
        ({"hip_girth": 10**400}, "invalid_quantity", "hip_girth"),
        ({"statur": 180}, "unknown_measurement", "statur"),
        ({"stature": 180, "sex": "x"}, "invalid_choice", "sex"),
        ({"stature": 180, "sex": ["male"]}, "invalid_choice", "sex"),
        ({"stature": 180, "measures": "hip_girth"}, "unknown_measurement", "measures"),
        ({"stature": 110}, "probable_child", None),
        ({"crotch_height": 110, "waist_height": 90}, "impossible_body", None),
        ({"age": 30}, "no_measurements", None),
        ({}, "no_measurements", None),
    ],
)
def test_invalid_input_error_has_code_and_option(write_file, inputs, code, option):
    with pytest.raises(OptionError if option else InputError) as raised:
        sloper.find_size(sloper.read_chart(write_file(LETTER_CHART_CSV)), **inputs)
    assert (raised.value.code, raised.value.option) == (code, option)
    if option == "statur":
        assert '"stature"' in raised.value.message.hint
