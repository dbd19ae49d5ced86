"""End-to-end tests of the pages, in Chromium."""

import csv
import io
import json
import os
import re
import zipfile

import ezdxf
import openpyxl
import pypdfium2
import pytest
from page_controls import click_download, click_download_link, get_control, get_inline_error
from playwright.sync_api import expect
from serving import start_server

import sloper

PAGES = ["/", "/planner", "/made-to-measure", "/find-my-size"]

PLUGIN_SOURCE = """
from dataclasses import replace
from sloper.blocks.catalogue import BLOCKS
from sloper.blocks.garment import Garment
from sloper.core.fit import Fit

HAT = Garment(measures=("head_girth",), fit=Fit.from_cm(head_girth=(1, 1)))
APRON = Garment(measures=("weight", "waist_girth"))
TIGHTS = Garment(measures=BLOCKS["leggings"].measures, block=replace(BLOCKS["leggings"], alterations=()))
"""
PLUGIN_ENTRY_POINTS = "[sloper.garments]\nhat = plugin:HAT\nwork_apron = plugin:APRON\ntights = plugin:TIGHTS\n"


def type_values(page, *values):
    for value in values:
        page.keyboard.type(f"{value:g}")
        page.keyboard.press("Tab")


@pytest.fixture
def malformed_survey(men, write_file):
    """A survey with a title row, semicolons, a German header, inches labelled as cm, and one typing error."""
    rows = zip(men["neck_girth"] / 10, men["chest_girth"] / 10, men["sleeve_length"] / 25.4, strict=True)
    lines = [
        f"{index};{neck_girth:.1f};{chest_girth:.1f};{sleeve_length:.2f}".replace(".", ",")
        for index, (neck_girth, chest_girth, sleeve_length) in enumerate(rows)
    ]
    return write_file(
        "\n".join(["Intake <b>2026</b>", "Nr;Neck (cm);Brust (cm);Sleeve (cm)", "x;4;100;35", *lines[:600]])
    )


def test_planner_designs_and_exports_from_malformed_survey(load_page, malformed_survey):
    page = load_page("/planner")
    page.locator("#survey-file").set_input_files(malformed_survey)
    expect(page.locator("#design .error")).to_contain_text("step 1")
    get_control(page, "Read Brust (cm) as").select_option("chest_girth")
    expect(get_control(page, "Unit of Brust (cm)")).to_have_value("cm")
    get_control(page, "Unit of Sleeve (cm)").select_option("in")
    page.get_by_label("Leave out the row with").check()
    expect(page.locator("#suspects")).to_contain_text("4 cm is not a possible neck girth")
    get_control(page, "Chest girth may be larger by").fill("5")
    get_control(page, "Number of sizes").fill("8")
    expect(page.locator("#coverage-note")).to_contain_text("people get a good fit from 8 sizes")
    eight_size_coverage = page.locator("#coverage").inner_text()
    expect(page.locator("#density-plot .points path").first).to_be_visible()

    get_control(page, "Number of sizes, as a slider").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("document.getElementById('curve-plot').data.at(-1).x") == [6]
    assert page.evaluate("document.getElementById('export-step').inert")
    expect(page.locator("#coverage-note")).to_contain_text("people get a good fit from 6 sizes")
    assert float(page.locator("#coverage").inner_text()[:-1]) < float(eight_size_coverage[:-1])

    people = sloper.read_survey(
        malformed_survey, map="Brust (cm)=chest_girth", column_unit="Sleeve (cm)=in", skip_invalid=True
    )
    limits = {"neck_girth": (10, 20), "chest_girth": (50, 60), "sleeve_length": (20, 30)}
    fit = sloper.Fit(tolerances={name: {"tight": tight, "loose": loose} for name, (tight, loose) in limits.items()})
    expected = sloper.design_chart(people, fit=fit, sizes=6)
    chart = sloper.read_chart(click_download_link(page, "chart.json"))
    assert (chart.sizes, chart.fit) == (expected.sizes, fit)
    expect(page.locator("#coverage")).to_have_text(f"{expected.evidence.fitted.value:.1%}")
    assert openpyxl.load_workbook(click_download_link(page, "chart.xlsx"))["Sizes"]["A5"].value == chart.names[0]
    with page.expect_popup() as report:
        page.get_by_role("link", name="report.html").click()
    expect(report.value.locator("figure svg").first).to_be_visible()

    page.locator("#current-file").set_input_files(
        {"name": "old.csv", "mimeType": "text/csv", "buffer": b"Size,Neck,Chest,Sleeve\nM,38,100,88\nL,41,110,91\n"}
    )
    old_score, new_score = (page.locator(".scores strong").nth(index) for index in (0, 1))
    assert 0 < float(old_score.inner_text()[:-1]) < float(new_score.inner_text()[:-1])

    get_control(page, "Items to buy").fill("2,500")
    page.keyboard.press("Enter")
    rows = list(csv.DictReader(io.StringIO(click_download_link(page, "order.csv").read_text())))
    assert {row["size"]: int(row["quantity"]) for row in rows if row["size"] in chart.names} == (
        sloper.plan_order(chart, people, quantity=2500).quantities
    )

    page.get_by_role("button", name="Grade the patterns").click()
    blocks = [block.name for block in ezdxf.readfile(click_download_link(page, "nest.dxf")).blocks]
    assert len([name for name in blocks if "yoke" in name.lower()]) == 6
    with zipfile.ZipFile(click_download(page, page.get_by_role("link", name="patterns.zip"))) as archive:
        assert len([name for name in archive.namelist() if name.endswith("/pattern.pdf")]) == 6
        assert chart.names[0] in pypdfium2.PdfDocument(archive.read("nest.pdf"))[0].get_textpage().get_text_range()


def test_planner_on_narrow_screen_passes_chart_to_size_finder(load_page):
    page = load_page("/planner", width=360, allowed_statuses=[422])
    page.get_by_role("button", name="women").click()
    expect(page.locator("#columns")).to_contain_text("3,000 women")
    page.locator("#design").get_by_label("Leggings").check()
    get_control(page, "Number of sizes").fill("900")
    expect(get_inline_error(get_control(page, "Number of sizes"))).to_contain_text("150")
    get_control(page, "Number of sizes").fill("4")
    expect(page.locator("#chart thead").first).to_contain_text("Hip girth")
    page.get_by_role("button", name="an example S to XXL chart").click()
    expect(page.locator(".scores strong")).to_have_count(2)
    page.locator("#design").get_by_label("Shirt").check()
    expect(page.locator("#compare .dropzone")).to_contain_text("example-shirt-chart.csv")
    expect(page.locator(".scores strong")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    names = page.locator("#chart table").first.locator("td:first-child").all_inner_texts()
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Find someone's size in it").click()
    get_control(popup.value, "Height").fill("165")
    expect(popup.value.locator("#recommendation .headline")).to_contain_text(
        re.compile("|".join(map(re.escape, names)))
    )


def test_planner_uses_displayed_sheet_and_values(load_page, men, tmp_path):
    workbook = openpyxl.Workbook()
    rows = [[men[name][index] / 10 for name in ("neck_girth", "chest_girth", "stature")] for index in range(300)]
    workbook.active.title = "wide"
    for row in [["Neck (cm)", "Chest (cm)", "Height (cm)", "Waist (cm)"], *([*row, row[1] - 12] for row in rows)]:
        workbook["wide"].append(row)
    workbook.create_sheet("shirts")
    for row in [["Neck (cm)", "Chest (cm)", "Sleeve (cm)"], *([*row[:2], row[2] / 2] for row in rows[:200])]:
        workbook["shirts"].append(row)
    workbook.save(tmp_path / "staff.xlsx")
    page = load_page("/planner")
    page.locator("#survey-file").set_input_files(tmp_path / "staff.xlsx")
    get_control(page, "Number of sizes").fill("3")
    expect(page.locator("#survey-sheet")).to_have_value("wide")
    expect(page.locator("#design .error")).to_contain_text("No column is read as sleeve length")
    page.locator("#survey-sheet").select_option("shirts")
    expect(page.locator("#chart > .note").last).to_contain_text("Used 200 people")
    page.set_viewport_size({"width": 700, "height": 850})
    page.wait_for_function("() => document.querySelector('#curve-plot svg').clientWidth > 500")
    assert page.locator("#curve-plot").bounding_box()["height"] == 320

    get_control(page, "Neck girth may be larger by").fill("2")  # the input keeps focus
    assert page.evaluate("document.getElementById('export-step').inert")
    expect(page.locator("#export-step")).not_to_have_attribute("inert", "")
    get_control(page, "Items to buy").fill("1.000")
    page.keyboard.press("Enter")
    expect(page.locator("#order-result")).to_contain_text("Buy 1,000 items")
    page.locator("#current-file").set_input_files(
        {"name": "old.csv", "mimeType": "text/csv", "buffer": b"Size,Neck\nM,36-39\nL,39-43\n"}
    )
    expect(page.locator(".scores .headline").last).to_contain_text("on neck girth alone")

    page.locator("#survey-file").set_input_files({"name": "few.csv", "mimeType": "text/csv", "buffer": b"Neck\n38\n"})
    expect(page.locator("#design .error")).to_be_visible()
    for selector in ("#chart table", "#plots", "#export-step"):
        expect(page.locator(selector)).to_be_hidden()


def test_made_to_measure_drafts_downloads_and_tries_on(load_page):
    page = load_page("/made-to-measure")
    expect(page.get_by_label("Leggings", exact=True)).to_be_checked()
    get_control(page, "Height").press_sequentially("168")
    expect(page.locator("#pattern svg")).to_be_visible()
    initial_html = page.locator("#pattern").inner_html()
    get_control(page, "Hip girth").press_sequentially("104")
    expect(page.locator("#guide h2")).to_have_text("Hip girth")
    expect(page.locator("#guide g[id]")).to_have_id("hip_girth")
    body = sloper.estimate_body(sex="female", stature=168, hip_girth=104)
    expect(get_control(page, "Waist girth")).to_have_attribute("placeholder", f"{body['waist_girth'] / 10:.1f}")
    low, high = body.intervals["waist_girth"]
    expect(page.locator("#measure-waist_girth-range")).to_have_text(f"{low / 10:.1f}–{high / 10:.1f}")
    page.wait_for_function("html => document.getElementById('pattern').innerHTML !== html", arg=initial_html)
    page.locator("#recommendation button").click()
    expect(page.locator(f"#measure-{sloper.draft('leggings', body).measure_first[0]}")).to_be_focused()

    page.get_by_text("Style and alterations").click()
    get_control(page, "Length").select_option("capri")
    get_control(page, "Waistband").fill("4")
    page.get_by_label("inches").check()
    expect(get_control(page, "Height")).to_have_value("66.14")
    expect(get_control(page, "Waistband")).to_have_value("4 cm")
    get_control(page, "Name to print on the pieces").fill("<i>Order 7</i>")
    files = {}
    for option in page.locator("#format option").all():
        file_format = option.get_attribute("value")
        get_control(page, "Format").select_option(file_format)
        files[file_format] = click_download(page, page.get_by_role("button", name="Download the pattern"))
    pattern = sloper.read_pattern(files["json"])
    assert (pattern.unit, pattern.options["length"], round(pattern.body["hip_girth"])) == ("in", "capri", 1040)
    for file_format in ("pdf", "letter", "a0", "projector"):
        with pypdfium2.PdfDocument(files[file_format]) as pdf:
            assert "<i>Order 7</i>" in pdf[0].get_textpage().get_text_range()
    assert all(
        len(ezdxf.readfile(files[file_format]).modelspace().query("INSERT")) >= 3 for file_format in ("dxf", "aama")
    )
    assert all(round(sloper.read_body(files[file_format])["stature"]) == 1680 for file_format in ("smis", "vit"))
    assert (files["svg"].read_text()[:5], files["hpgl"].read_text()[:3]) == ("<?xml", "IN;")

    page.get_by_role("button", name="Try it on in 3D").click()
    expect(page.locator("#viewer canvas")).to_be_visible()
    page.get_by_role("button", name="Pressure").click()
    expect(page.locator("#legend")).to_contain_text("kPa")
    assert (
        json.loads(click_download_link(page, "tryon.json").read_text())["verdict"]
        == page.locator("#verdict").inner_text()
    )
    get_control(page, "Hip girth").fill("42")
    expect(page.locator("#try-on-result")).to_be_hidden()


def test_field_errors_are_inline_and_disable_download(load_page):
    page = load_page("/made-to-measure", width=360, allowed_statuses=[422])
    download = page.get_by_role("button", name="Download the pattern")
    page.get_by_label("Shirt", exact=True).check()
    get_control(page, "Height").fill("5'9")
    expect(download).to_be_enabled()
    expect(page.get_by_role("button", name="Try it on in 3D")).to_be_hidden()
    for text, expected_text in (("400", "from 19 to 70 cm"), ("wide", '"wide" is not a length')):
        get_control(page, "Neck girth").fill(text)
        expect(get_inline_error(get_control(page, "Neck girth"))).to_contain_text(expected_text)
        expect(download).to_be_disabled()
        expect(get_control(page, "Chest girth")).to_have_attribute("placeholder", "")
    get_control(page, "Neck girth").fill("15")  # inches by mistake, which at first is treated as an incomplete 150
    expect(get_inline_error(get_control(page, "Neck girth"))).to_contain_text("from 19 to 70 cm")
    get_control(page, "Neck girth").fill("36")
    get_control(page, "Height").fill("1,72")
    page.get_by_label("inches").check()
    expect(get_control(page, "Height")).to_have_value("67.72")
    page.get_by_label("cm", exact=True).check()
    page.get_by_text("Style and alterations").click()
    get_control(page, "Seam allowance").fill("9")
    expect(get_inline_error(get_control(page, "Seam allowance"))).to_contain_text("from 0 to 3 cm")
    page.get_by_role("button", name="How to measure: Sleeve length").click()
    expect(page.locator("#guide g[id]")).to_have_id("sleeve_length")
    expect(page.locator("#guide svg")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_size_finder_works_by_keyboard(load_page, shirt_study):
    page = load_page("/find-my-size")
    expect(get_control(page, "Chart")).to_have_value("id:shirts.json")
    expect(get_control(page, "Sleeve length")).to_be_visible()
    get_control(page, "Chart").focus()
    for _ in range(3):
        page.keyboard.press("Tab")
    type_values(page, 176, 80)
    expected = sloper.find_size(shirt_study.chart, stature=176, weight=80)
    expect(page.locator("#recommendation strong")).to_have_text(expected.size)
    expect(page.locator("#recommendation .fit-shares .good")).to_contain_text(f"{expected.probability:.0%}")
    size = shirt_study.chart.sizes[3]
    type_values(page, *(value / 10 for value in size.body.measurements.values()))
    expect(page.locator("#recommendation")).to_contain_text(f"{size.name}is a good fit")
    get_control(page, "Neck girth").fill("60")
    expect(page.locator("#recommendation strong")).to_have_text("No size fits")


def test_size_finder_uses_latest_uploaded_chart(load_page, write_file):
    page = load_page("/find-my-size", allowed_statuses=[422])
    get_control(page, "Chart").select_option("upload")
    page.locator("#chart-file").set_input_files(write_file("nothing,here\n1,2\n", "wrong.csv"))
    expect(get_inline_error(get_control(page, "Chart"))).to_contain_text(
        "wrong.csv: no row or column names a measurement"
    )
    page.locator("#chart-file").set_input_files(
        write_file("size,hand_girth_cm\n<img src=x>,17-19\nL,20-23\n", "gloves.csv")
    )
    get_control(page, "Hand girth").fill("18")
    expect(page.locator("#recommendation strong")).to_have_text("<img src=x>")

    paused_routes = []
    page.route("**/api/files", lambda route: paused_routes.append(route), times=1)
    page.locator("#chart-file").set_input_files(write_file("size,hand_girth_cm\nSlow,17-19\nL,20-23\n", "slow.csv"))
    expect(page.locator("#recommendation")).to_be_empty()
    page.locator("#chart-file").set_input_files(write_file("size,hand_girth_cm\nLast,17-19\nL,20-23\n", "last.csv"))
    paused_routes[0].continue_()
    expect(page.locator("#recommendation strong")).to_have_text("Last")


@pytest.mark.parametrize("path", PAGES)
def test_page_fits_narrow_screen_and_labels_its_controls(load_page, path):
    page = load_page(path, width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    unlabelled_count = (
        "[...document.querySelectorAll('input, select')].filter((c) => !c.labels.length && !c.ariaLabel).length"
    )
    assert page.evaluate(unlabelled_count) == 0
    assert not re.search(r"`|--[a-z]", page.locator("main").text_content())  # help text is shown verbatim


def test_expired_link_shows_not_found_page(load_page):
    expect(load_page("/api/files/gone", allowed_statuses=[404]).get_by_role("heading")).to_have_text("Page not found")


def test_api_docs_load_offline(load_page):
    expect(load_page("/docs").locator(".opblock-summary-path").first).to_have_text("/api/check")


def test_planner_errors_use_page_labels(load_page, write_file):
    page = load_page("/planner", allowed_statuses=[422])
    page.locator("#survey-file").set_input_files(write_file(b"\x81\x00\x8d\xff\x90" * 9, "binary.csv"))
    expect(page.locator("#columns .notice")).to_contain_text("Save it as an Excel workbook")
    expect(get_control(page, "Text encoding")).to_be_visible()
    page.locator("#survey-file").set_input_files(write_file("Neck\n" + "9000\n" * 5))
    expect(page.locator("#columns .error")).to_have_text(re.compile(r"^Values around 9000 .* unit\.$"))
    page.locator("#survey-file").set_input_files(write_file("Neck (cm),Collar (cm)\n38,39\n"))
    expect(page.locator("#columns .error").first).to_contain_text("could each be neck_girth")
    page.get_by_role("button", name="men", exact=True).click()
    expect(page.locator("#columns")).to_contain_text("3,000 men")
    expect(page.get_by_label("Shirt", exact=True)).to_be_checked()
    get_control(page, "Neck girth may be larger by").fill("wide")
    expect(page.locator("[name=fit] > .error")).to_contain_text("Neck girth: the tolerance must be a number")
    get_control(page, "Neck girth may be larger by").fill("1")
    get_control(page, "Number of sizes").fill("3")
    expect(page.locator("#coverage-note")).to_contain_text("people get a good fit from 3 sizes")
    get_control(page, "Items to buy").fill("many")
    page.keyboard.press("Enter")
    expect(get_inline_error(get_control(page, "Items to buy"))).to_contain_text("Items to buy must be a whole number")
    page.locator("#current-file").set_input_files(write_file("nothing,here\n1,2\n", "wrong.csv"))
    expect(page.locator("#compare .error")).to_contain_text("“Other names”")
    page.locator("#current-file").set_input_files(write_file("size,head_girth_cm\nS,55\nL,59\n", "hats.csv"))
    expect(page.locator("#compare .error")).to_contain_text("share no measurement")


def test_pages_support_garments_without_block_or_fit(load_page, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN_SOURCE)
    metadata_directory = tmp_path / "plugin-1.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text(PLUGIN_ENTRY_POINTS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with start_server(tmp_path, "--workers", 1) as server:
        page = load_page("/planner", width=360, server=server)
        page.get_by_role("button", name="women").click()
        get_control(page, "Number of sizes").fill("2")
        for garment, measurement, has_block in (
            ("Hat", "Head", False),
            ("Tights", "", True),
            ("Work apron", "Waist", False),
        ):
            page.get_by_label(garment, exact=True).check()
            expect(page.locator("#export-step")).to_have_class("card step")  # shown again, and no longer stale
            expect(page.locator("#chart thead").first).to_contain_text(measurement)
            expect(page.locator("#grade")).to_be_visible(visible=has_block)
            expect(page.locator("#example-chart")).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        page = load_page("/made-to-measure", server=server)
        assert page.locator("[name=garment] + span").all_inner_texts() == ["Leggings", "Shirt", "Tights"]
        page.get_by_label("Tights", exact=True).check()
        get_control(page, "Height").fill("165")
        expect(page.locator("#pattern svg")).to_be_visible()
        expect(page.locator("#try-on")).to_be_hidden()

        page = load_page("/find-my-size", server=server)
        assert page.locator("[name=garment] + span").all_text_contents() == ["The chart's", "Leggings", "Shirt", "Hat"]
        assert server.log == ""
