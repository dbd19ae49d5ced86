"""Look-up tables: their bands, and their agreement with `assign_sizes` on people outside the design."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sloper
from sloper.core.fit import Fit
from sloper.files.lookup_pages import build_lookup_pages
from sloper.sizing.lookup import BLANK, build_lookup_tables
from sloper.sizing.lookup_bands import build_adaptive_bands, build_bands
from sloper.sizing.lookup_issue import iter_missing_table_warnings


def select_columns(survey, names):
    return replace(survey, columns={name: survey[name] for name in names})


def compute_good_share(chart, size_indices, survey):
    fits = size_indices != BLANK
    for name in chart.measures:
        low, high = np.array([chart.get_ranges(size)[name] for size in chart.sizes])[size_indices].T
        fits &= (low <= survey[name]) & (survey[name] <= high)
    return fits.mean()


@pytest.fixture(scope="module")
def issued_chart(men):
    return sloper.design_chart(men, garment="shirt", sizes=8, issue_by="stature,weight")


@given(
    st.floats(300, 1200),
    st.floats(10, 600),
    st.integers(4, 30),
    st.sampled_from(["cm", "mm", "in"]),
    st.lists(st.floats(200, 2000), max_size=12),
)
def test_bands_ascend_and_cover_the_span_within_the_limit(low, width, max_count, unit, breakpoints):
    bands = build_bands("chest_girth", unit, (low, low + width), max_count, breakpoints)
    assert 1 <= len(bands) <= max_count
    assert (np.diff(bands.edges) > 0).all()
    assert (bands.find_indices(np.array([low, low + width - 1e-3])) >= 0).all()
    assert bands.find_indices(np.array(bands.edges)).tolist() == [*range(len(bands)), -1]


def test_adaptive_bands_are_round_and_narrower_at_the_median_than_in_the_tails(men):
    bands = build_adaptive_bands("weight", "in", (45, 150), 24, men["weight"])
    pounds = np.round(np.divide(bands.edges, bands.unit.factor), 6)
    widths = np.diff(pounds)
    assert (len(bands), bands.unit.name, (pounds % 5).max()) == (24, "lb", 0)
    assert widths[bands.find_indices(np.median(men["weight"]))] < min(widths[0], widths[-1])


def test_bands_end_at_breakpoints():
    assert {945, 1035} <= set(build_bands("chest_girth", "cm", (850, 1250), 12, [945, 1035]).edges)


def test_each_cell_has_the_size_assigned_to_its_centre(issued_chart):
    [table] = build_lookup_tables(issued_chart)
    rows, columns = np.nonzero(table.size_indices != BLANK)
    centres = {"stature": table.axes[0].centres[rows], "weight": table.axes[1].centres[columns]}
    issue = sloper.assign_sizes(issued_chart, sloper.Survey(centres, np.ones(len(rows))))
    assert issue.choices.size_indices[0].tolist() == table.size_indices[rows, columns].tolist()
    assert issue.special_orders.tolist() == np.flatnonzero(table.is_special_order[rows, columns]).tolist()
    assert table.size_indices[0, -1] == BLANK  # the shortest and heaviest


@pytest.mark.parametrize("issue_by", ["weight", "stature,weight", "stature,chest_girth", "stature,weight,chest_girth"])
def test_table_loses_under_a_point_on_other_people(men, male_test_survey, issue_by):
    chart = sloper.design_chart(men, garment="shirt", sizes=6, issue_by=issue_by)
    [table] = build_lookup_tables(chart)
    assigned = sloper.assign_sizes(chart, select_columns(male_test_survey, chart.issue_by)).choices.size_indices[0]
    looked_up = table.find_sizes(male_test_survey)
    assert np.mean(looked_up == assigned) == pytest.approx(table.agreement, abs=0.03)
    assert np.mean(looked_up == BLANK) < 0.01
    good_shares = [compute_good_share(chart, indices, male_test_survey) for indices in (assigned, looked_up)]
    assert good_shares[0] - good_shares[1] < 0.01


def test_least_informative_measurement_is_omitted(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, issue_by="head_girth,neck_girth,weight,stature")
    [table] = build_lookup_tables(chart)
    assert [bands.measure for bands in table.axes] == ["stature", "weight", "neck_girth"]


def test_chart_without_issue_measurements_or_distribution_has_no_table(issued_chart):
    assert build_lookup_tables(issued_chart.model_copy(update={"issue_by": ()})) == ()
    assert build_lookup_tables(issued_chart.model_copy(update={"surveyed": {}})) == ()


def test_tables_are_built_once_per_chart(issued_chart):
    assert build_lookup_tables(issued_chart) is build_lookup_tables(issued_chart)


def test_unsurveyed_measurement_removes_the_table_only_if_it_has_a_tolerance(issued_chart):
    bodies = (sloper.Body(measurements={**size.body.measurements, "hip_girth": 1000}) for size in issued_chart.sizes)
    sizes = tuple(size.model_copy(update={"body": body}) for size, body in zip(issued_chart.sizes, bodies, strict=True))
    chart = issued_chart.model_copy(update={"sizes": sizes})
    [table], [expected] = build_lookup_tables(chart), build_lookup_tables(issued_chart)
    assert table.size_indices.tolist() == expected.size_indices.tolist()
    assert not list(iter_missing_table_warnings(chart))
    [warning] = iter_missing_table_warnings(chart.model_copy(update={"fit": Fit.from_cm(hip_girth=(3, 3))}))
    assert (warning.code, warning.fields["measurements"]) == ("no_lookup_table", ["hip_girth"])


def test_study_warns_of_a_sex_without_a_table(both_sexes):
    study = sloper.study_chart(both_sexes.take(slice(1000, 1520)), garment="shirt", sizes=3, issue_by="stature,weight")
    assert [warning.fields["sexes"] for warning in study.warnings if warning.code == "no_lookup_table"] == [["female"]]


def test_sizes_and_orders_list_the_numbers_of_the_grid_and_read_back(issued_chart, men, tmp_path):
    [page] = build_lookup_pages(issued_chart)
    order = sloper.plan_order(issued_chart, men, quantity=100)
    sloper.save(order, tmp_path / "order")
    sloper.save(issued_chart, tmp_path / "chart.xlsx")
    for path in (tmp_path / "chart.xlsx", tmp_path / "order" / "order.xlsx"):
        rows = openpyxl.load_workbook(path).worksheets[0].iter_rows(values_only=True)
        assert set(page.legend) <= {(str(row[-1]), row[0]) for row in rows}
    assert sloper.read_stock(tmp_path / "order" / "order.xlsx") == order.quantities
    chart = sloper.read_chart(tmp_path / "chart.xlsx")
    assert (chart.names, chart.label_headers) == (issued_chart.names, issued_chart.label_headers)
