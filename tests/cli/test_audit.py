import csv

import pytest

MARKUP = "=<img src=x onerror=alert(1)>"


def read_csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_finished_garment_chart_with_ease_equals_body_chart(
    run_command, get_command_error, survey_files, write_file, tmp_path, open_page
):
    garment_chart = write_file(f"Size,Finished chest cm\n{MARKUP},110\nL,120\n", "old.csv")
    body_chart = write_file("Size,M,L\nChest cm,98,108\n", "new.csv")
    options = ("--also", survey_files[1], "--garment", "shirt", "--out", tmp_path / "out")
    arguments = ("audit", survey_files[0], garment_chart, body_chart, *options)
    error = get_command_error(*arguments, "--ease", "chest=12")
    assert (error.code, error.option) == ("ambiguous_option", "ease")
    assert not (tmp_path / "out").exists()
    status, stdout, _ = run_command(*arguments, "--ease", "old.csv:chest=12")
    old_row, new_row = read_csv_rows(tmp_path / "out" / "audit.csv")
    assert (status, old_row["chart"], old_row["people"]) == (0, "old.csv", "2100")
    assert (old_row["fitted"], old_row["mean_loss_cm"]) == (new_row["fitted"], new_row["mean_loss_cm"])
    assert "less 12 cm of ease" in stdout
    migrations = {(row["from_size"], row["to_size"]) for row in read_csv_rows(tmp_path / "out" / "audit_moves.csv")}
    assert migrations == {(f"'{MARKUP}", "M"), ("L", "L"), ("(no size)", "(no size)")}
    page = open_page(tmp_path / "out" / "audit.html", 380)
    assert MARKUP in page.inner_text("main")
    assert "By sex: female" in page.inner_text("main")
    assert page.locator("main img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize(
    ("chart", "code"),
    [
        ("Size,hand_cm\nS,20\n", "no_shared_measurement"),
        ("Size,Chest cm\nS,94-86\n", "reversed_range"),
        (None, "missing_option"),
    ],
)
def test_invalid_chart_writes_no_output(get_command_error, survey_files, write_file, tmp_path, chart, code):
    charts = [write_file(chart)] if chart else []
    assert get_command_error("audit", survey_files[0], *charts, "--out", tmp_path / "out").code == code
    assert not (tmp_path / "out").exists()
