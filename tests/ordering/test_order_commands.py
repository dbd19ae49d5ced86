"""The `order` and `simulate` commands."""

import csv
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

import sloper

UNUSUAL_NAMES = ["=1+1", "007", "<script>alert(1)</script>", "Größe 10"]


@pytest.fixture
def chart(write_file):
    ranges = ["86-94", "94-102", "102-110", "110-118"]
    return write_file("size,chest_cm\n" + "".join(map("{},{}\n".format, UNUSUAL_NAMES, ranges)), "chart.csv")


def read_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_order_files_round_trip_as_stock(run_command, get_command_error, chart, survey_files, tmp_path):
    output_directory = tmp_path / "order"
    status, output, _ = run_command("order", chart, survey_files[0], "--quantity", "9,973", "--out", output_directory)
    assert status == 0
    assert "Buy 9,973 items in 4 sizes" in output
    order = sloper.plan_order(sloper.read_chart(chart), sloper.read_survey(survey_files[0]), quantity=9973)
    assert list(order.quantities) == UNUSUAL_NAMES
    for name in ("order.csv", "order_details.csv", "order.xlsx"):
        assert sloper.read_stock(output_directory / name) == order.quantities
    assert read_rows(output_directory / "order.csv")[0]["size"] == "'=1+1"
    assert b"<f>" not in zipfile.ZipFile(output_directory / "order.xlsx").read("xl/worksheets/sheet1.xml")
    sloper.save(order, tmp_path / "again")
    assert (tmp_path / "again" / "order.csv").read_bytes() == (output_directory / "order.csv").read_bytes()
    arguments = ("order", chart, survey_files[0], "--people", 100, "--stock", output_directory / "order.csv", "--out")
    assert "The stock covers 100 wearers" in run_command(*arguments, tmp_path / "none")[1]
    assert get_command_error(*arguments, output_directory).code == "overwrites_input"


def test_only_known_prices_are_in_the_recommendation(run_command, chart, survey_files, tmp_path):
    arguments = ("order", chart, survey_files[0], "--quantity", 100, "--garment", "shirt", "--out", tmp_path)
    assert "at a cost of" not in run_command(*arguments)[1]
    assert "at a cost of 700," in run_command(*arguments, "--unit-cost", 7)[1]
    special = read_rows(tmp_path / "order_details.csv")[-1]
    assert (special["size"], float(special["cost"])) == ("(special order)", 60 * int(special["quantity"]))


@pytest.mark.parametrize("flags", [(), ("--issue-by", "stature,weight")])
def test_commands_accept_roster_of_stature_and_weight(run_command, shirt_study, men, tmp_path, flags):
    roster = replace(men, columns={name: men[name] for name in ("stature", "weight")})
    chart_path, roster_path = tmp_path / "chart.json", tmp_path / "roster.csv"
    sloper.save(shirt_study.chart, chart_path)
    sloper.save(roster, roster_path)
    assert run_command("order", chart_path, roster_path, "--people", 900, *flags, "--out", tmp_path)[0] == 0
    expected = sloper.plan_order(
        shirt_study.chart, sloper.read_survey(roster_path), people=900, issue_by="stature,weight"
    )
    assert sloper.read_stock(tmp_path / "order.csv") == expected.quantities
    assert run_command("simulate", roster_path, chart_path, "--runs", 40, *flags, "--out", tmp_path)[0] == 0
    assert float(read_rows(tmp_path / "simulation.csv")[0]["return_cost"]) > 0


@pytest.mark.parametrize("name", ["order.csv", "order.xlsx"])
def test_order_file_is_rejected_as_stock_of_another_chart(
    run_command, get_command_error, chart, survey_files, write_file, tmp_path, name
):
    men = survey_files[0]
    assert run_command("order", chart, men, "--quantity", 100, "--out", tmp_path / "old")[0] == 0
    new_chart = write_file(chart.read_text().replace("110-118", "110-122"), "new.csv")
    for arguments in (("order", new_chart, men, "--people", 100), ("assign", new_chart, men)):
        output = tmp_path / ("new.d" if arguments[0] == "order" else "assigned.csv")
        error = get_command_error(*arguments, "--stock", tmp_path / "old" / name, "--out", output)
        assert (error.code, error.value, error.measurement) == ("size_mismatch", "Größe 10", "chest_girth")


def test_order_and_simulate_do_not_import_scipy():
    script = "import sys, sloper.tasks.order.task, sloper.tasks.simulate.task; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_reports_escape_names_and_fit_narrow_screen(run_command, chart, survey_files, write_file, tmp_path, open_page):
    men = survey_files[0]
    old_chart_path = write_file("size,chest_cm\n<b>1,90-105\n2,105-125\n", "old.csv")
    stock = write_file("size,quantity\n<b>1,300\n", "old_stock.csv")
    order = (
        "order",
        chart,
        men,
        "--people",
        2000,
        "--service-level",
        "95%",
        "--old-chart",
        old_chart_path,
        "--old-stock",
        stock,
    )
    assert run_command(*order, "--pack", 10, "--out", tmp_path)[0] == 0
    assert run_command("simulate", men, chart, old_chart_path, "--runs", 40, "--years", 1, "--out", tmp_path)[0] == 0
    assert [(row["chart"], row["rule"]) for row in read_rows(tmp_path / "simulation.csv")] == [
        (name, rule) for name in ("chart.csv", "old.csv") for rule in ("service-level", "last-year")
    ]
    for name, expected in (
        ("order.html", [*UNUSUAL_NAMES, "<b>1", "Poor fits"]),
        ("simulation.html", ["old.csv", "last-year"]),
    ):
        page = open_page(tmp_path / name, width=380)
        text = page.inner_text("main")
        assert [phrase for phrase in [*expected, "illustrative"] if phrase not in text] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize(
    ("command_line", "code", "fields"),
    [
        ("order CHART MEN --quantity 100 --pack 12", "indivisible_quantity", {"value": 100}),
        ("order CHART MEN --quantity 100 --stock STOCK", "negative_quantity", {"row": 2, "column": "Qty"}),
        ("order CHART --quantity 100", "missing_option", {"option": "SURVEY"}),
        ("order MEN chart.json --quantity 100", "argument_order", {}),
        ("simulate chart.json MEN", "argument_order", {}),
        ("simulate MEN", "missing_option", {"option": "sizes"}),
    ],
)
def test_invalid_input_writes_no_files(
    get_command_error, chart, survey_files, write_file, tmp_path, command_line, code, fields
):
    files = {"CHART": chart, "MEN": survey_files[0], "STOCK": write_file("Size,Qty\n007,-1\n", "stock.csv")}
    error = get_command_error(*(files.get(token, token) for token in command_line.split()), "--out", tmp_path / "out")
    assert (error.code, (tmp_path / "out").exists()) == (code, False)
    assert fields.items() <= error.message.fields.items()
