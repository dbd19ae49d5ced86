"""The `problem` column of an estimates table is a file format: see `sloper.files.rosters`."""

import pytest

import sloper

ROSTER = "id,Height (cm),Chest (cm)\na,170,96\nb,tall,96\nc,170,9.6\nd,170,96,5\ne,17,big\n"

# Columns of the estimates that the released version (3ff23b4) wrote for ROSTER. Do not update them.
RELEASED_ESTIMATES = (
    "id,stature_cm,stature_low_cm,stature_high_cm,chest_girth_cm,chest_girth_low_cm,chest_girth_high_cm,"
    "measured,problem\n"
    "a,170.0,170.0,170.0,96.0,96.0,96.0,stature chest_girth,\n"
    'b,,,,96.0,96.0,96.0,chest_girth,"Column ""Height (cm)"" (stature): ""tall"" is not a number."\n'
    'c,170.0,170.0,170.0,,,,stature,"Column ""Chest (cm)"" (chest_girth): 9.6 cm is not a possible chest girth '
    '(45 to 200 cm)."\n'
    'd,170.0,170.0,170.0,96.0,96.0,96.0,stature chest_girth,"This row has more cells than the header has names. '
    'Look for a decimal comma or other separator that is not in quotes, or a column with no header."\n'
    'e,,,,,,,,"Column ""Height (cm)"" (stature): 17 cm is not a possible stature (72 to 240 cm). '
    'Column ""Chest (cm)"" (chest_girth): ""big"" is not a number."\n'
)
EXPECTED_CODES = {1: "invalid_cell", 2: "invalid_cell", 3: "extra_cells", 4: "invalid_cell"}


def read_error_codes(path):
    return {row_index: error.code for row_index, error in sloper.read_roster(path).row_errors.items()}


def test_problems_written_by_released_version_are_restored(write_file):
    path = write_file(RELEASED_ESTIMATES)
    assert read_error_codes(path) == EXPECTED_CODES
    assert sloper.read_roster(path).row_errors[1] == 'Column "Height (cm)" (stature): "tall" is not a number.'


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_problems_round_trip(write_file, tmp_path, suffix):
    roster = sloper.read_roster(write_file(ROSTER))
    path = tmp_path / f"estimates.{suffix}"
    sloper.save(sloper.estimate_people(roster), path)
    assert read_error_codes(path) == EXPECTED_CODES
    assert sloper.read_roster(path).row_errors == roster.row_errors


def test_problem_is_cleared_once_all_its_cells_are_filled(write_file):
    edited_text = RELEASED_ESTIMATES.replace("\nb,,", "\nb,175,").replace("\ne,,", "\ne,170,")
    assert read_error_codes(write_file(edited_text)).keys() == {2, 3, 4}
