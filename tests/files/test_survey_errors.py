"""Invalid input raises an error that identifies the cause, and ambiguous units are never guessed."""

import pytest

import sloper
from sloper.core.errors import CellError, ColumnError, InputError, OptionError
from sloper.core.messages import Option


def assert_error(raised, code, **fields):
    assert raised.value.code == code
    assert {name: raised.value.message.fields.get(name) for name in fields} == fields


CHEST_ERRORS = [
    ("id,Chest (cm)\na,96\n\nb,9.6\n", "out_of_range", {"row": 4, "column": "Chest (cm)", "value": "9.6"}),
    ("id,chest_cm\na,96\nb,38\n", "out_of_range", {"row": 3, "measurement": "chest_girth"}),
    ("id,chest_cm\na,96\nb,big\nc,inf\n", "not_a_number", {"row": 3, "column": "chest_cm", "value": "big"}),
    ("id,chest_cm\na,96\nb,70 kg\n", "not_a_number", {"value": "70 kg"}),
    ('id,chest_cm\na,"96\nb,97\n', "not_a_number", {"row": 2}),
    ("id,chest_cm\na,96\na,97\n", "duplicate_id", {"row": 3, "value": "a"}),
    ("id,chest_cm,neck_cm\na,96,38\nb,96,5,38\n", "extra_cells", {"row": 3}),
    ("id,chest_ell\na,96\n", "unknown_unit", {"column": "chest_ell", "value": "ell"}),
    ("id,chest_kg\na,96\n", "unknown_unit", {"column": "chest_kg", "value": "kg"}),
    ("id,chets\na,96\n", "missing_column", {"measurement": "chest_girth"}),
    ("chest,bust\n96,97\n", "ambiguous_column", {"column": "chest_girth", "value": ["chest", "bust"]}),
    ("chest\n60\n62\n", "unknown_unit", {"column": "chest", "candidates": ["cm", "in"]}),
    ("chest\n9\n", "unknown_unit", {"column": "chest", "candidates": []}),
    ("id,chest_cm\n", "too_few_people", {}),
    ("\n", "empty_file", {}),
    (b"PK\x03\x04 truncated", "corrupt_file", {}),
    (b"PAR1 truncated", "corrupt_file", {}),
    ("," * 6000, "limit_exceeded", {"limit": 5000}),
]


@pytest.mark.parametrize(("content", "code", "fields"), CHEST_ERRORS, ids=range(len(CHEST_ERRORS)))
def test_error_with_required_measurement_has_code_and_location(write_file, content, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(write_file(content), measures=["chest"])
    assert_error(raised, code, file="people.csv", **fields)


@pytest.mark.parametrize(
    ("text", "code", "fields"),
    [
        ("chest_cm\n151/2\n", "not_a_number", {"value": "151/2"}),
        ("Height\n170\n5 ft 13\n", "not_a_number", {"value": "5 ft 13"}),
        ("Height (m)\n1e308\n", "not_a_number", {"value": "1e308"}),
        ("Height\n5.10 ft\n", "ambiguous_feet", {}),
        ("Height\n5.7\n5.11\n", "ambiguous_feet", {}),
        ("Height (ft)\n5.7\n5.11\n6.1\n5.10\n5.75\n", "ambiguous_feet", {}),
        ("Height (cm),Height (in)\n170,72\n", "ambiguous_column", {"column": "stature"}),
        ("170,96\n180,100\n", "missing_header", {}),
        ("Name   Height  Chest\nAda    170     96\n", "missing_separator", {}),
        ("Name,Ada,Bo\nHeight,170,180\nChest,96,100\n", "transposed_table", {}),
        ("Sex,Height\nH,180\nM,160\n", "unknown_sex_code", {"value": ["H", "M"]}),
    ],
)
def test_error_with_detected_measurements_has_code(write_file, text, code, fields):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(write_file(text), labels=["sex"] if text.startswith("Sex") else None)
    assert_error(raised, code, **fields)


@pytest.mark.parametrize(
    ("text", "code", "detail"),
    [
        ("Height\n5-7\n", "not_a_number", "5 ft 10"),
        ("Height\n170\n07-May\n", "not_a_number", "date"),
        ("Height\n170\n#REF!\n", "not_a_number", "formula"),
        ("Neck\n15«\n", "not_a_number", '`encoding` to "cp850"'),
        ("Chest (cm)\n38\n40\n46\n", "out_of_range", '`column_unit` to "Chest (cm)=UNIT"'),
        ("id,chest_cm\na,96\nb,38\n", "out_of_range", "in inches"),
        ("id,chest_cm\na,96\nb,big\nc,inf\n", "not_a_number", "1 more row"),
        ("id,chest_cm\na,96\na,97\n", "duplicate_id", "row 2"),
    ],
)
def test_cell_error_includes_detail_for_fixing_it(write_file, text, code, detail):
    with pytest.raises(CellError) as raised:
        sloper.read_survey(write_file(text))
    assert_error(raised, code)
    assert detail in str(raised.value)


def test_misspelled_short_name_gets_suggestion(write_file):
    with pytest.raises(ColumnError, match='"chest"') as raised:
        sloper.read_survey(write_file("Bust/Chest\n96\n"), measures=["chets"])
    assert_error(raised, "missing_column", measurement="chets")


def test_skip_invalid_does_not_skip_second_header(write_file):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(write_file("a,b,c,Weight (kg)\n1,1,1,70\na,b,c,Weight (lb)\n2,2,2,150\n"), skip_invalid=True)
    assert_error(raised, "multiple_tables", row=3)


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(tmp_path / "absent.csv")
    assert_error(raised, "file_not_found", file="absent.csv")
    with pytest.raises(InputError) as raised:
        sloper.read_survey(tmp_path)
    assert_error(raised, "unreadable_file")


def test_oversized_file_is_rejected_before_reading(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError) as raised:
        sloper.read_survey(tmp_path / "huge.csv")
    assert_error(raised, "limit_exceeded", file="huge.csv", limit=2**30)


def test_unknown_input_unit_is_rejected(write_file):
    with pytest.raises(OptionError) as raised:
        sloper.read_survey(write_file("chest\n96\n"), input_unit="cubit")
    assert_error(raised, "unknown_unit", option="input_unit", value="cubit")


@pytest.mark.parametrize(("stature", "chest_girth"), [(120, 600), (190, 1524)])
def test_stature_disambiguates_length_unit(write_file, stature, chest_girth):
    survey = sloper.read_survey(write_file(f"stature_cm,chest\n{stature},{60 if stature < 150 else 152.4}\n"))
    assert survey["chest_girth"] == pytest.approx([chest_girth])


def test_weight_unit_is_inferred_only_if_bmi_is_decisive(write_file):
    assert sloper.read_survey(write_file("stature_in,weight\n67,150\n"))["weight"] == pytest.approx([68.04], abs=0.01)
    assert sloper.read_survey(write_file("stature_cm,weight\n170,70\n"))["weight"] == [70]
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(write_file("stature_cm,weight\n170,100\n"))
    assert_error(raised, "unknown_unit", candidates=["kg", "lb"])


def test_input_unit_does_not_override_header_unit(write_file):
    survey = sloper.read_survey(write_file("chest,neck_cm,weight\n60,48,100\n"), input_unit="in,lb")
    assert survey.get_body(0).measurements == pytest.approx(
        {"chest_girth": 1524, "neck_girth": 480, "weight": 45.359237}
    )


def test_custom_measurement_requires_stated_unit(write_file):
    path = write_file("Hand girth,foot_length_mm\n21,260\n")
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(path, measures=["hand_girth"])
    assert_error(raised, "unknown_unit", column="Hand girth")
    survey = sloper.read_survey(path, measures=["hand_girth", "foot_length"], input_unit="cm")
    assert survey.get_body(0).measurements == {"hand_girth": 210, "foot_length": 260}


def test_only_selected_rows_and_columns_are_validated(write_file):
    path = write_file("site,chest_cm,neck_cm\na,96,oops\nb,9,38\n")
    assert len(sloper.read_survey(path, measures=["chest"], where="site=a")) == 1
    with pytest.raises(CellError) as raised:
        sloper.read_survey(path, measures=["chest"], where="chest>90")
    assert_error(raised, "out_of_range", row=3)


def test_skip_invalid_counts_excluded_rows(write_file):
    survey = sloper.read_survey(write_file("chest_cm\n96\n9\nbig\n"), skip_invalid=True)
    assert (list(survey["chest_girth"]), survey.provenance.left_out) == ([960], {"an invalid value": 2})


def test_numeric_sex_codes_require_sex_codes_option(write_file):
    path = write_file("sex,chest_cm\n1,96\n2,90\n")
    assert sloper.read_survey(path).sex is None
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(path, where="sex=female")
    assert_error(raised, "unknown_sex_code", value=["1", "2"])
    assert Option("sex_codes") in raised.value.message.parts
    assert list(sloper.read_survey(path, where="sex=female", sex_codes="1=m,2=f")["chest_girth"]) == [900]


def test_sex_option_cannot_contradict_sex_column(write_file):
    with pytest.raises(OptionError) as raised:
        sloper.read_survey(write_file("sex,chest_cm\nm,96\nf,90\n"), sex="female")
    assert_error(raised, "conflicting_sex", option="sex", value="female")
    assert Option("where") in raised.value.message.parts


@pytest.mark.parametrize(("cell", "code"), [("-1", "invalid_weight"), ('"1,250"', "ambiguous_separator")])
def test_invalid_sampling_weight_is_rejected(write_file, cell, code):
    with pytest.raises(CellError) as raised:
        sloper.read_survey(write_file(f"w,chest_cm\n980,96\n{cell},90\n"), weight_by="w")
    assert_error(raised, code, row=3, column="w")
