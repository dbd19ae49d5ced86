from dataclasses import replace

import numpy as np
import pytest

import sloper
from sloper.core.survey import Labels
from sloper.sizing.density import compute_density


@pytest.mark.parametrize("width", [900, 380])
def test_report_renders_offline_within_viewport(shirt_study, tmp_path, open_page, width):
    sloper.save(shirt_study, tmp_path / "report.html")
    page = open_page(tmp_path / "report.html", width)
    assert f"{shirt_study.evidence.fitted.value:.1%}" in page.inner_text("header")
    assert page.locator(".issuing tbody tr").count() == 12
    assert page.locator("figure").count() >= 4
    assert page.evaluate("() => document.documentElement.scrollWidth") <= width


def test_markup_in_group_name_is_escaped(men, tmp_path, open_page):
    markup = "</script><img src=x onerror=alert(1)>"
    survey = replace(men, labels={"site": Labels((markup, "b"), np.arange(len(men)) % 2)})
    sloper.save(sloper.study_chart(survey, measures="chest", sizes=3, group_by="site"), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert markup in page.inner_text("main")
    assert page.locator("main img").count() == 0


def test_density_suppresses_bins_with_few_people(men):
    with_outlier = {
        "chest_girth": np.append(men["chest_girth"], 800.0),
        "neck_girth": np.append(men["neck_girth"], 500.0),
    }
    bins = compute_density(sloper.Survey(with_outlier, np.ones(len(men) + 1)), "chest_girth", "neck_girth", 10)
    assert np.nanmin(bins.shares) * (len(men) + 1) >= 5 - 1e-9
    assert np.isnan(
        bins.shares[np.searchsorted(bins.edges[0], 800, "right") - 1, np.searchsorted(bins.edges[1], 500, "right") - 1]
    )
    assert np.nansum(bins.shares) > 0.9


def test_outputs_contain_no_id_or_single_person_group(tmp_path):
    rng = np.random.default_rng(0)
    columns = {
        "id": [f"wearer{n}" for n in range(60)],
        "chest_cm": rng.normal(100, 8, 60),
        "post": ["chief"] + ["crew"] * 59,
    }
    sloper.save(sloper.study_chart(sloper.read_survey(columns), measures="chest", sizes=3, group_by="post"), tmp_path)
    for name in ("chart.json", "chart.csv", "report.html"):
        text = (tmp_path / name).read_text(encoding="utf-8").partition("</main>")[0]
        assert "wearer1" not in text
        assert "chief" not in text


def test_report_names_options_in_words(shirt_study, men, tmp_path):
    sloper.save(sloper.plan_order(shirt_study.chart, men, quantity=100), tmp_path / "order.html")
    assert "“issue by”" in (tmp_path / "order.html").read_text(encoding="utf-8")
