"""Mapping, selecting, weighting, pooling and joining, and the published surveys."""

import numpy as np
import pytest

import sloper
from sloper.core.errors import ColumnError, InputError, OptionError

PEOPLE = """id,Gender,Age,Unit,chest_cm,w
a,F,17,Supply and Transport,88,1
b,M,18,Navy,101.6,2.5
c,M,40,navy,110,0
d,,41,,96,1
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("sex=women", "a"),
        ("Gender != F", "bc"),
        ("age>=18", "bcd"),
        ("age=18..40", "bc"),
        ("unit=NAVY", "bc"),
        ("Unit=Supply and Transport|Army", "a"),
        ("Unit=Supply and Transport and age<20", "a"),
        ("sex=male, age<40", "b"),
        (["sex=male", "chest>40 in"], "c"),
        ("chest_in=40", "b"),
        ("chest<=96", "ad"),
        ("w>1", "b"),
        ("id=d", "d"),
    ],
)
def test_where_selects_matching_rows(write_file, where, ids):
    survey = sloper.read_survey(write_file(PEOPLE), where=where)
    assert "".join(survey.ids) == ids
    assert sum(survey.provenance.left_out.values()) == 4 - len(ids)


@pytest.mark.parametrize(
    ("where", "code", "detail"),
    [
        ("adults", "invalid_condition", '"adults"'),
        ("Unit=Army", "no_matching_rows", '"Navy"'),
        ("Unit>3", "invalid_type", '"Unit"'),
        ("chest>1000", "out_of_range", "chest girth"),
        ("Units=Navy", "missing_column", 'Did you mean "Unit"'),
    ],
)
def test_invalid_condition_is_rejected(write_file, where, code, detail):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.read_survey(write_file(PEOPLE), where=where)
    assert raised.value.code == code
    assert detail in str(raised.value)


def test_weights_and_labels_are_read(write_file):
    survey = sloper.read_survey(write_file(PEOPLE), weight_by="w")
    assert (list(survey.weights), survey.provenance.left_out) == ([1, 2.5, 1], {"no sampling weight": 1})
    assert len(sloper.read_survey(write_file(PEOPLE)).get_labels("unit").names) == 3  # Navy and navy are merged


@pytest.mark.parametrize("mapping", ["Brust=chest_girth_in", "chest (in)=Brust", {"Brust": "chest_in"}])
def test_mapped_column_overrides_recognized_column(write_file, mapping):
    assert sloper.read_survey(write_file("Brust,chest_cm\n40,90\n"), map=mapping)["chest_girth"] == pytest.approx(
        [1016]
    )


def test_map_of_missing_column_is_rejected(write_file):
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(write_file(PEOPLE), map="Brust=hip_girth")
    assert (raised.value.code, raised.value.column) == ("missing_column", "Brust")


def test_pooling_applies_units_and_sex_per_file(write_file):
    files = write_file("id,chest_in\n1,40\n", "a.csv"), write_file("id;Bust (cm)\n1;90,5\n", "b.csv")
    survey = sloper.read_survey(*files, sex="male,female")
    assert list(survey["chest_girth"]) == pytest.approx([1016, 905])
    assert [survey.get_body(row).sex for row in range(2)] == ["male", "female"]
    with pytest.raises(OptionError) as raised:
        sloper.read_survey(*files, sex="m,f,f")
    assert (raised.value.code, raised.value.option) == ("invalid_length", "sex")
    with pytest.raises(InputError) as raised:
        sloper.read_survey(files[0], files[0])
    assert raised.value.code == "duplicate_file"


@pytest.mark.parametrize(("header", "options"), [("id", {}), ("Badge", {"join_on": "badge"})])
def test_joined_files_match_by_id_not_by_row(write_file, header, options):
    chests = f"{header},chest_cm\n1,90\n2,100\n3,110\n"
    necks = f"{header},neck_cm\n4,44\n2,40\n1,36\n"
    survey = sloper.read_survey(write_file(chests, "a.csv"), write_file(necks, "b.csv"), **options)
    assert survey.matrix(["chest_girth", "neck_girth"]).tolist() == [[900, 360], [1000, 400]]
    assert survey.provenance.left_out == {"not in every file": 2}


@pytest.mark.parametrize(
    ("name", "row_count", "sex", "stature", "weight"),
    [
        ("ansur1_male", 1774, "male", 1756, 78.5),
        ("ansur1_female", 2208, "female", 1629, 62.0),
        ("ansur2_male", 4082, "male", 1756, 85.5),
        ("ansur2_female", 1986, "female", 1628, 67.8),
    ],
)
def test_ansur_means_match_published_values(data_directory, name, row_count, sex, stature, weight):
    survey = sloper.read_survey(data_directory / "surveys" / f"{name}.csv")
    assert (len(survey), survey.sex) == (row_count, sex)
    assert survey["stature"].mean() == pytest.approx(stature, abs=1)
    assert survey["weight"].mean() == pytest.approx(weight, abs=0.1)


def test_ansur_2_has_no_natural_waist(data_directory):
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(data_directory / "surveys" / "ansur2_male.csv", measures=["waist_girth"])
    assert (raised.value.code, raised.value.measurement) == ("missing_column", "waist_girth")
    assert "abdomen_girth" in raised.value.message.hint


def test_across_back_is_not_pooled_between_ansur_surveys(data_directory):
    files = [data_directory / "surveys" / f"ansur{edition}_male.csv" for edition in (1, 2)]
    assert "across_back" not in sloper.read_survey(*files).columns
    with pytest.raises(ColumnError) as raised:
        sloper.read_survey(*files, measures=["across_back"])
    assert (raised.value.code, raised.value.measurement) == ("incomparable_measurement", "across_back")


def test_nhanes_files_are_joined_and_weighted(data_directory):
    files = [data_directory / "surveys" / f"nhanes_P_{component}.csv" for component in ("BMX", "DEMO")]
    assert np.nanmin(sloper.read_survey(*files)["weight"]) < 4  # infants are within the limits
    women = sloper.read_survey(*files, where="sex=female, age>=20", weight_by="WTMECPRP").select_complete(["stature"])
    assert np.average(women["stature"], weights=women.weights) == pytest.approx(1613, abs=3)
