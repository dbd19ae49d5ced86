"""The planner's and the size finder's fit classes, limits and issue measurements, in Chromium."""

import json
import re

import pytest
from page_controls import click_download_link, get_control, get_inline_error
from playwright.sync_api import expect

import sloper

SHIRT_MEASURES = ("neck_girth", "chest_girth", "sleeve_length")
LABELLED_CHART_CSV = "Size,UK,EU,Chest (cm)\nS,36,46,86-94\nM,38,48,94-102\nL,40,50,102-110\n"


@pytest.fixture
def open_planner(load_page, write_file):
    """Return a function that opens the planner on 300 men and 100 women, with the given further measurements."""

    def open_with_survey(*extra_measures, **options):
        names = [*SHIRT_MEASURES, *extra_measures]
        lines = [",".join(["sex", *(f"{name}_{'kg' if name == 'weight' else 'mm'}" for name in names)])]
        for sex, person_count in (("male", 300), ("female", 100)):
            people = sloper.sample_people(people=person_count, sex=sex, seed=5)
            lines += [",".join([sex, *(f"{value:.0f}" for value in row)]) for row in people.matrix(names)]
        page = load_page("/planner", **options)
        page.locator("#survey-file").set_input_files(write_file("\n".join(lines)))
        get_control(page, "Number of sizes").fill("4")
        return page

    return open_with_survey


def download_chart(page):
    expect(page.locator("#coverage-note")).to_contain_text("95% interval")
    return sloper.read_chart(click_download_link(page, "chart.json"))


def capture_request(page, route, action):
    with page.expect_request(f"**/api/{route}") as request:
        action()
    return json.loads(request.value.post_data)


def test_planner_leads_with_fit_classes_and_worst_group(open_planner):
    page = open_planner()
    chart = download_chart(page)
    evidence = chart.evidence
    assert chart.objective == "cost"
    shares = [evidence.fitted.value, evidence.acceptable, evidence.poor.value]
    expect(page.locator("#fit-classes .fit-shares b")).to_have_text([f"{share:.1%}" for share in shares])
    women = next(group for group in evidence.groups if group.name == "female")
    expect(page.locator("#worst-group")).to_contain_text(f"women, {women.fitted.value:.1%} good")

    preview = page.evaluate(
        """() => {
          const slider = Object.assign(document.getElementById('slider'), { value: 3 });
          slider.dispatchEvent(new Event('input', { bubbles: true }));
          const markers = document.getElementById('curve-plot').data.filter((trace) => trace.texttemplate);
          return [document.getElementById('fit-classes').textContent, markers.map(({ x, y }) => [x[0], y[0]])];
        }"""
    )
    text, ((good_x, good), (poor_x, poor)) = preview
    assert (good_x, poor_x) == (3, 3)
    assert good < evidence.fitted.value
    assert poor > evidence.poor.value
    assert re.findall(r"≈ (\d+)%", text) == [f"{100 * share:.0f}" for share in (good, 1 - good - poor, poor)]


def test_limit_follows_tolerance_unless_set(open_planner):
    page = open_planner(allowed_statuses=[422])
    download_chart(page)
    page.get_by_text("Limits of an acceptable fit").click()
    tolerance = get_control(page, "Neck girth may be larger by")
    limit = get_control(page, "Limit of neck girth, larger by")

    def edit_neck(control, text):
        return capture_request(page, "sizes", lambda: control.fill(text))["fit"]["measures"]["neck_girth"]

    assert edit_neck(tolerance, "3") == {"tight": "30", "loose": "20"}
    expect(limit).to_have_attribute("placeholder", "6")
    assert edit_neck(limit, "4")["tight_limit"] == "40"
    assert "tight_limit" not in edit_neck(tolerance, "5")
    expect(limit).to_have_value("")
    assert edit_neck(tolerance, "3.5")["tight_limit"] == "40"
    neck = download_chart(page).fit.tolerances["neck_girth"]
    assert (neck.tight, neck.tight_limit, neck.loose_limit) == (35, 40, 40)
    limit.fill("1")
    expect(get_inline_error(limit)).to_have_text("Neck girth: the limit must be at least its tolerance.")


def test_issue_measurements_apply_to_design_comparison_and_order(open_planner):
    page = open_planner("stature", "weight", width=360)
    get_control(page, "Measured at issue").select_option(label="Height and weight")
    chart = download_chart(page)
    assert chart.issue_by == ("stature", "weight")
    expect(page.locator(".lookup-grid").first).to_contain_text("Weight")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    request = capture_request(page, "audit", page.get_by_role("button", name="an example S to XXL chart").click)
    assert request["issue_by"] == ["stature", "weight"]
    expect(page.locator(".scores .fit-bar")).to_have_count(2)
    expect(page.locator("#comparison .findings")).to_contain_text("a worse one")
    page.get_by_role("button", name="Plan the order").click()
    expect(page.locator("#order-result h3").first).to_contain_text(re.compile("stature.* weight"))
    expect(page.locator("#order-result .fit-bar")).to_be_visible()

    get_control(page, "Measured at issue").select_option("custom")
    page.locator("#issue-choices").get_by_label("Chest girth").check()
    assert download_chart(page).issue_by == ("chest_girth",)
    expect(page.locator(".lookup").first).to_contain_text("Chest girth")


def test_further_options_reach_design_and_errors_reach_controls(open_planner):
    page = open_planner(allowed_statuses=[422])
    issue_menu = get_control(page, "Measured at issue")
    issue_menu.select_option(label="Height and weight")
    expect(get_inline_error(issue_menu)).to_contain_text("No column is read as height")
    issue_menu.select_option("")

    page.locator("#chart-options summary").click()
    names_menu = get_control(page, "Size names")
    names_menu.select_option(label="A list of my own…")
    page.get_by_label("A single run of sizes").check()
    page.get_by_label("Your size names").fill("A, B, B, C")
    expect(get_inline_error(page.get_by_label("Your size names"))).to_contain_text("Size names")
    page.get_by_label("Your size names").fill("A, B, C, D")
    assert download_chart(page).names == ("A", "B", "C", "D")

    names_menu.select_option("numbers")
    page.get_by_label("A single run of sizes").uncheck()
    request = capture_request(page, "sizes", page.get_by_label("Staggered, for maximum fit").check)
    assert (request["plain"], request["loss"], request["names"]) == (False, "fit", "numbers")
    get_control(page, "Method").select_option("kmeans-grid")
    expect(page.get_by_label("Staggered, for maximum fit")).to_be_hidden()
    assert download_chart(page).objective == "distance"


def test_size_finder_distinguishes_fit_classes(load_page, write_file):
    page = load_page("/find-my-size")
    get_control(page, "Chart").select_option("upload")
    page.locator("#chart-file").set_input_files(write_file(LABELLED_CHART_CSV, "jackets.csv"))
    expect(page.get_by_text("3 sizes, by chest girth")).to_be_visible()  # until then, the inputs may be replaced
    for chest_girth, expected_text in (
        ("98", r"^Mis a good fit\.UK 38 · EU 48The second choice"),
        ("109.5", r"^Lis a good fit\..*Near the edge .* snug in chest girth\.No other size fits\.$"),
        ("112", r"^Lis an acceptable fit\..*Outside .* tight in chest girth\.No other size fits\.$"),
        ("70", r"^No size fitsThe nearest, S, .* special order\.Outside .* loose in chest girth\.$"),
    ):
        get_control(page, "Chest girth").fill(chest_girth)
        expect(page.locator("#recommendation")).to_have_text(re.compile(expected_text))


def test_size_finder_wording_follows_probabilities(load_page, shirt_study):
    page = load_page("/find-my-size")
    expect(get_control(page, "Sleeve length")).to_be_visible()
    captions = {"good": "is probably a good fit", "acceptable": "acceptable fit or better", "poor": "a poor fit"}
    fit_classes = set()
    for measurements in (
        {"stature": 176, "weight": 80},
        {"stature": 204, "weight": 100},
        {"stature": 176, "weight": 80, **dict(list(get_middle_size(shirt_study.chart).items())[:2])},
    ):
        for name, value in measurements.items():
            page.locator(f"#measure-{name}").fill(f"{value:g}")
        expected = sloper.find_size(shirt_study.chart, **measurements)
        fit_classes.add(expected.fit_class)
        expect(page.locator("#recommendation .headline")).to_contain_text(captions[expected.fit_class])
        expect(page.locator("#recommendation")).not_to_contain_text("Ask for a special order")
    assert fit_classes == captions.keys()


def get_middle_size(chart):
    size = max(chart.sizes, key=lambda size: size.share)
    return {name: size.body[name] / 10 for name in SHIRT_MEASURES}
