"""What a chart's summary, report and spreadsheets say first."""

import csv
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pikepdf
import pytest

import sloper
from sloper.core.messages import Option
from sloper.files.chart_sentences import format_per_thousand
from sloper.files.chart_tables import build_grade_table
from sloper.files.lookup_pages import build_lookup_pages
from sloper.files.size_roll import build_issuing_table
from sloper.tasks.sizes.comparison import build_alternatives_table
from sloper.tasks.sizes.summary import build_study_summary


@pytest.fixture(scope="module")
def unisex_study(both_sexes):
    return sloper.study_chart(
        both_sexes, garment="shirt", sizes=4, mix="female=10%", issue_by="stature,weight", unit="in"
    )


def test_figures_have_fit_classes_and_the_worst_group(unisex_study):
    figures = build_study_summary(unisex_study).metrics
    women = next(group for group in unisex_study.evidence.groups if group.name == "female")
    assert figures["fitted"].value + figures["acceptable"] + figures["poor"].value == pytest.approx(1)
    assert figures["worst_group"] == {"name": "female", "fitted": women.fitted, "poor": women.poor}
    assert figures["curve"][0]["poor"].value > figures["curve"][-1]["poor"].value


def test_large_group_gap_warns_with_remedies(unisex_study, shirt_study):
    [warning] = build_study_summary(unisex_study).warnings
    assert (warning.code, warning.fields["group"]) == ("group_gap", "female")
    assert {part.name for part in warning.parts if isinstance(part, Option)} == {"by_sex", "least_group_share", "mix"}
    assert build_study_summary(shirt_study).warnings == []


def test_comparison_names_each_objective(shirt_study):
    table = build_alternatives_table(shirt_study)
    assert [row[1] for row in table.rows] == ["minimum cost", "maximum fit", "maximum fit"]
    assert [row[2] for row in table.rows] == [item.metrics.fitted.value for item in shirt_study.alternatives.values()]


def test_first_screen_has_the_worst_group_and_lookup_prints_on_one_page(unisex_study, tmp_path, open_page):
    sloper.save(unisex_study, tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    women = next(group for group in unisex_study.evidence.groups if group.name == "female")
    bar = page.locator("header .fit-bar").last
    assert f"{women.fitted.value:.1%}" in bar.inner_text()
    assert bar.bounding_box()["y"] < 600
    assert page.locator(".lookup").count() == 2
    page.evaluate("() => { window.print = () => {}; }")
    page.locator(".lookup button").last.click()
    with pikepdf.open(io.BytesIO(page.pdf(format="Letter"))) as document:
        assert len(document.pages) == 1


def test_workbook_has_a_lookup_sheet_for_each_sex_and_is_still_a_chart(unisex_study, tmp_path):
    chart = unisex_study.chart
    sloper.save(chart, tmp_path / "chart.xlsx")
    book = openpyxl.load_workbook(tmp_path / "chart.xlsx")
    grids = build_lookup_pages(chart)
    assert book.sheetnames[1:3] == ["Look-up table, women", "Look-up table, men"]
    for grid in grids:
        rows = book[grid.sheet_name].iter_rows(min_row=5, max_row=4 + len(grid.rows), values_only=True)
        assert [[cell or "" for cell in row] for row in rows] == grid.rows
        assert {cell for row in grid.rows for cell in row[1:]} - {"", "*"} == dict(grid.legend).keys()
        assert all(chart.names[int(code) - 1] == name for code, name in grid.legend)
    assert (grids[1].columns[1].group, grids[1].rows[0][0][:2]) == ("Weight (lb) from", "5′")
    saved_chart = sloper.read_chart(tmp_path / "chart.xlsx")
    assert (saved_chart.names, saved_chart.label_headers) == (chart.names, ())
    assert not any("look-up" in note for note in saved_chart.notes)


def test_one_issue_measurement_gives_a_list_of_adjacent_bands(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, issue_by="weight")
    [table] = build_lookup_pages(chart)
    starts, ends, sizes = zip(*table.rows, strict=True)
    assert starts[1:] == ends[:-1]
    assert set(sizes) - {"*"} == set(chart.names)


def test_revision_report_marks_added_sizes(men, write_file, tmp_path, open_page):
    previous = sloper.read_chart(write_file("Size,Chest cm\nS,up to 94\nM,94-102\nL,102-110\n", "old.csv"))
    study = sloper.study_chart(men, revise=previous, sizes=4)
    sloper.save(study, tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert page.locator("header .tiles strong").all_inner_texts()[:2] == [
        "3 → 4",
        f"{1000 * study.revision.gained:.0f}",
    ]
    assert page.locator("header .fit-bar strong").all_inner_texts() == ["Before", "After"]
    assert page.locator("tr:has(td:text-is('added')) td:first-child").all_inner_texts() == list(study.revision.added)


def test_labels_follow_the_size_as_text(tmp_path):
    sizes = [
        {"name": "S", "body": {"measurements": {"chest_girth": 900}}, "labels": {"=UK": "08", "EU": "=36"}},
        {"name": "M", "body": {"measurements": {"chest_girth": 980}}},
    ]
    for suffix in ("csv", "xlsx"):
        sloper.save(sloper.SizeChart(sizes=sizes), tmp_path / f"chart.{suffix}")
    rows = [row[:4] for row in csv.reader((tmp_path / "chart.csv").read_text().splitlines())]
    assert rows == [["size", "'=UK", "EU", "chest_girth_cm"], ["S", "08", "'=36", "90"], ["M", "", "", "98"]]
    sheet = openpyxl.load_workbook(tmp_path / "chart.xlsx").active
    cells = [sheet[address] for address in ("B4", "B5", "C5")]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=UK", "s"), ("08", "s"), ("=36", "s")]


def test_grade_table_has_each_step_of_an_uneven_axis(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, values="chest_girth=92,100,110,122", single_run=True)
    column = 1 + chart.measures.index("chest_girth")
    assert [row[column] for row in build_grade_table(chart).rows[1:]] == [8, 10, 12]


def test_size_roll_gives_the_acceptable_margins():
    fit = sloper.Fit.from_cm(chest_girth=(4, 6, 5, 9))
    chart = sloper.SizeChart(sizes=[{"name": "M", "body": {"measurements": {"chest_girth": 1000}}}], fit=fit)
    table = build_issuing_table(chart)
    assert table.rows == [["M", 94, 104]]
    assert "chest girth 3 under or 1 over" in table.note


def test_rare_special_orders_do_not_round_to_none():
    assert list(map(format_per_thousand, (0, 0.0002, 0.0153))) == ["0", "under 1", "15"]


def test_terminal_leads_with_the_recommendation(run_command, survey_files, tmp_path):
    _, stdout, _ = run_command("sizes", survey_files[1], "--garment", "shirt", "--sizes", 2, "--out", tmp_path)
    assert f"{sloper.read_chart(tmp_path / 'chart.json').evidence.fitted.value:.1%}" in stdout.splitlines()[0]


def replace_staggered_metrics(study, good_change, poor_change):
    evidence = study.evidence
    changes = {"fitted": good_change, "poor": poor_change}
    update = {
        name: getattr(evidence, name).model_copy(update={"value": getattr(evidence, name).value + change})
        for name, change in changes.items()
    }
    alternative = replace(study.alternatives["graded"], metrics=evidence.model_copy(update=update))
    return replace(study, alternatives={**study.alternatives, "graded": alternative})


def list_message_codes(study):
    return [getattr(message, "code", None) for message in build_study_summary(study).messages]


def test_staggered_chart_is_recommended_only_if_better_in_both_classes(shirt_study, tmp_path, open_page):
    for good_change, poor_change in ((0.04, 0.002), (-0.01, -0.01), (0.002, -0.002)):
        codes = list_message_codes(replace_staggered_metrics(shirt_study, good_change, poor_change))
        assert list(filter(None, codes)) == ["staggered_gain"]
    study = replace_staggered_metrics(shirt_study, 0.04, -0.002)
    assert list_message_codes(study)[1] == "staggered_better"
    assert "staggered_gain" not in list_message_codes(study)
    sloper.save(study, tmp_path / "report.html")
    assert open_page(tmp_path / "report.html").locator("header .advice").bounding_box()["y"] < 300


def test_eighths_are_explained_unless_values_are_round(unisex_study, men):
    assert "fine_resolution" in list_message_codes(unisex_study)
    rounded_study = sloper.study_chart(men, garment="shirt", sizes=2, unit="in", round_to=0.5, single_run=True)
    assert "fine_resolution" not in list_message_codes(rounded_study)


@pytest.mark.parametrize("seed", range(20))
def test_inch_size_roll_has_every_tape_reading_between_adjacent_sizes(seed):
    rng = np.random.default_rng(seed)
    tight, loose = rng.uniform(1, 6, 2)
    width = (tight + loose) / 2.54
    values = 30 + rng.random() + np.arange(6) * (width + rng.uniform(-0.12, 0.12))
    sizes = [{"name": f"S{value}", "body": {"measurements": {"chest_girth": 25.4 * value}}} for value in values]
    chart = sloper.SizeChart(sizes=sizes, fit=sloper.Fit.from_cm(chest_girth=(tight, loose)), unit="in")
    lows, highs = np.array([row[1:] for row in build_issuing_table(chart).rows]).T
    assert (np.concatenate([lows, highs]) * 8 % 1 == 0).all()
    assert (lows[1:] - highs[:-1] <= 1 / 8).all()
    assert (lows >= values - loose / 2.54 - 1 / 16).all()
    assert (highs <= values + tight / 2.54 + 1 / 16).all()


def test_inch_size_roll_shows_fractions_and_keeps_real_gaps(write_file):
    chart = sloper.read_chart(write_file("Size,Neck in\nS,13.84-15.01\nM,15.5-16.3\n", "chart.csv"), unit="in")
    assert build_issuing_table(chart).format_rows() == [["S", "13 7/8", "15"], ["M", "15 1/2", "16 1/4"]]


def test_womens_tables_have_bust_and_labels_and_are_still_charts(write_file, tmp_path):
    table = sloper.read_chart(write_file("Size,UK,Bust cm\nS,8,82-88\nM,10,88-94\n", "chart.csv"))
    chart = table.model_copy(update={"sex": "female"})
    roll = build_issuing_table(chart)
    assert (roll.rows[0], roll.columns[-1].group) == (["S", "8", 82, 88], "Bust girth")
    assert "special order" not in roll.note
    sloper.save(chart, tmp_path / "chart.xlsx")
    for sheet in ("Sizes", "Issuing table"):
        assert sloper.read_chart(tmp_path / "chart.xlsx", sheet=sheet).sizes == chart.sizes


@pytest.fixture(scope="module")
def table_revision(men):
    ranges = {"chest_girth": (940, 1020), "neck_girth": (370, 400), "sleeve_length": (850, 900)}
    sizes = [
        {
            "name": name,
            "labels": {"UK": str(38 + 2 * index), "EU": str(48 + 2 * index)},
            "body": {
                "measurements": {key: (low + high) / 2 + index * (high - low) for key, (low, high) in ranges.items()}
            },
            "ranges": {
                key: (low + index * (high - low), high + index * (high - low)) for key, (low, high) in ranges.items()
            },
        }
        for index, name in enumerate("ML")
    ]
    return sloper.study_chart(men, revise=sloper.SizeChart(sizes=sizes), sizes=3)


def test_report_of_ranges_shows_shares_and_no_special_orders(table_revision, tmp_path, open_page):
    sloper.save(table_revision, tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert "special order" not in page.inner_text("main").lower()
    assert page.locator(".sizes .scroll").evaluate("element => element.scrollWidth <= element.clientWidth")


@pytest.mark.parametrize(
    ("added", "dropped", "expected"),
    [(("S",), ("L",), "Replace 1 of the 2 sizes"), (("S", "XS"), ("L",), "Add 2 sizes and drop 1 size")],
)
def test_recommendation_counts_swapped_sizes(table_revision, added, dropped, expected):
    study = replace(table_revision, revision=replace(table_revision.revision, added=added, dropped=dropped))
    assert build_study_summary(study).messages[0].startswith(expected)
