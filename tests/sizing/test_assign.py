"""Assigning sizes to a roster, and allocating stock."""

import csv
from dataclasses import replace
from datetime import date
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sloper
from sloper.core.fit import FIT_CLASS_COSTS, Fit, FitClass
from sloper.estimation.posterior import TAIL_DOF
from sloper.estimation.survey_distributions import fit_distributions
from sloper.files import rosters
from sloper.files.tabular import chunks
from sloper.sizing.assignment.allocation import allocate_stock
from sloper.sizing.assignment.fit_probability import BoxIntegrator
from sloper.sizing.assignment.results import AssignmentStatus
from sloper.tasks.assign.outputs import build_assignment_frame

LETTER_CHART_CSV = "Size,Chest cm\nS,86-94\nM,94-102\nL,100-110\n"


def select_measures(people, *names):
    return replace(people, columns={name: people[name] for name in names})


def read_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(keepends=True)))


def compute_true_classes(chart, people, fit=None):
    """Return the `FitClass` of each size for each person, shape (people, sizes)."""
    classes = np.zeros((len(people), len(chart)), int)
    for name, tolerance in (fit or chart.fit).tolerances.items():
        offsets = np.round(people[name][:, None] - [size.body[name] for size in chart.sizes], 6)
        is_outside = (offsets > tolerance.tight) | (offsets < -tolerance.loose)
        is_poor = (offsets > tolerance.tight_limit) | (offsets < -tolerance.loose_limit)
        classes = np.maximum(classes, is_outside.astype(int) + is_poor)
    return classes


def compute_issued_classes(chart, people, issue):
    return compute_true_classes(chart, people)[np.arange(len(people)), issue.choices.size_indices[0]]


@pytest.mark.parametrize("fit", [None, Fit.from_cm(neck_girth=(1, 1, 1, 6), chest_girth=(2, 3, 9, 3.5))])
def test_measured_people_get_the_two_best_classes(shirt_study, men, fit):
    chart = shirt_study.chart
    issue = sloper.assign_sizes(chart, men, fit=fit)
    classes = compute_true_classes(chart, men, fit)
    best_classes = np.sort(classes)[:, :2].T
    assert set(issue.fit_classes) == {"good", "acceptable", "poor"}
    assert np.array_equal(issue.choices.fit_classes, best_classes)
    assert np.array_equal(classes[np.arange(len(men)), issue.choices.size_indices], best_classes)
    assert np.array_equal(issue.fits, best_classes[0] == FitClass.GOOD)
    assert np.array_equal(issue.special_orders, np.flatnonzero(best_classes[0] == FitClass.POOR))
    assert (issue.choices.size_indices[0] != issue.choices.size_indices[1]).all()


@pytest.mark.parametrize("known_names", [("stature", "weight"), ("stature", "weight", "neck_girth"), ("chest_girth",)])
def test_class_probabilities_are_calibrated(shirt_study, male_test_survey, known_names):
    # Probabilities are for lengths as they are recorded, in whole mm.
    people = replace(male_test_survey, columns={name: item.round() for name, item in male_test_survey.columns.items()})
    issue = sloper.assign_sizes(shirt_study.chart, select_measures(people, *known_names))
    sized_rows = np.flatnonzero(issue.statuses != AssignmentStatus.PROBLEM)
    true_classes = compute_issued_classes(shirt_study.chart, people, issue)
    for fit_class, probabilities in enumerate([issue.probabilities, issue.acceptable_probabilities]):
        for rows in np.array_split(sized_rows[np.argsort(probabilities[sized_rows])], 4):
            assert probabilities[rows].mean() == pytest.approx((true_classes[rows] <= fit_class).mean(), abs=0.03)


def test_stature_and_weight_are_calibrated_on_held_out_soldiers(data_directory):
    survey = sloper.read_survey(data_directory / "surveys" / "ansur1_female.csv")
    train, test = (survey.take(np.arange(start, len(survey), 2)) for start in (0, 1))
    chart = sloper.design_chart(train, garment="leggings", sizes=12)
    issue = sloper.assign_sizes(chart, select_measures(test, "stature", "weight"))
    classes = compute_issued_classes(chart, test, issue)
    assert (classes == FitClass.GOOD).mean() > 0.35
    assert issue.probabilities.mean() == pytest.approx((classes == FitClass.GOOD).mean(), abs=0.04)
    assert issue.acceptable_probabilities.mean() == pytest.approx((classes < FitClass.POOR).mean(), abs=0.02)


def test_estimated_people_get_the_least_expected_cost_and_the_median_class(shirt_study, men):
    chart = shirt_study.chart
    people = select_measures(men.take(slice(400)), "stature", "weight", "neck_girth")

    def compute_costs(issue):
        good, acceptable = issue.probabilities, issue.acceptable_probabilities
        return np.column_stack([good, acceptable - good, 1 - acceptable]) @ FIT_CLASS_COSTS

    issue = sloper.assign_sizes(chart, people)
    single_size_charts = [chart.model_copy(update={"sizes": (size,), "grade": None}) for size in chart.sizes]
    costs = np.array([compute_costs(sloper.assign_sizes(item, people)) for item in single_size_charts])
    assert compute_costs(issue) == pytest.approx(costs.min(axis=0), abs=1e-6)
    expected = np.select([issue.probabilities >= 0.5, issue.acceptable_probabilities >= 0.5], [0, 1], 2)
    assert set(expected) == {0, 1, 2}
    assert issue.fit_classes == [FitClass(value).label for value in expected]
    assert np.array_equal(issue.special_orders, np.flatnonzero(expected == FitClass.POOR))


def test_estimated_body_beyond_every_size_gets_the_nearest(write_file):
    chart = sloper.read_chart(write_file(LETTER_CHART_CSV))
    result = sloper.find_size(chart, stature=190, weight=190, sex="male")
    assert (result.size, result.second_size, result.acceptable_probability) == ("L", "M", 0)
    assert (result.fit_class, result.status, result.too_tight) == ("poor", "special order", ("chest_girth",))


@given(st.integers(0, 999))
def test_box_integrator_matches_student_t_cdf(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(3, 5))
    means = rng.normal(size=(2, 3))
    low = rng.normal(-2, 1, (1, 3))
    probabilities = BoxIntegrator(root @ root.T, np.array([low, low + 4])).integrate_boxes(means)[:, 0]
    shape = root @ root.T * (TAIL_DOF - 2) / TAIL_DOF
    draws = stats.multivariate_t(shape=shape, df=TAIL_DOF, seed=0).rvs(30_000)
    expected = [(np.abs(draws + mean - (low + 2)) < 2).all(axis=1).mean() for mean in means]
    assert probabilities == pytest.approx(expected, abs=0.03)


@given(st.integers(0, 9999), st.booleans())
def test_allocation_matches_brute_force_optimum(seed, is_certain):
    rng = np.random.default_rng(seed)
    values = rng.integers(3, 5, (6, 3)) if is_certain else rng.integers(38, 101, (6, 3)) * 0.04
    gains = (rng.random((6, 3)) < 0.5) * values
    stock = rng.integers(0, 4, 3)
    padded_gains = np.column_stack([gains, np.zeros(6)])
    candidates = np.array(list(product(range(4), repeat=6)))
    feasible = candidates[((candidates[:, :, None] == range(3)).sum(axis=1) <= stock).all(axis=1)]
    allocation = allocate_stock(gains, np.argsort(-gains)[:, :2].T, stock, np.zeros(len(stock), bool))
    assert (np.bincount(allocation[allocation >= 0], minlength=3) <= stock).all()
    assert padded_gains[range(6), allocation].sum() == pytest.approx(padded_gains[range(6), feasible].sum(axis=1).max())
    assert padded_gains[range(6), allocation][allocation >= 0].all()


def test_scarce_stock_issues_acceptable_sizes_but_no_poor_ones(shirt_study, men):
    chart = shirt_study.chart
    stock = np.where(np.arange(len(chart)) % 3, 30, len(men) // 4)
    issue = sloper.assign_sizes(chart, men, stock=dict(zip(chart.names, stock.tolist(), strict=True)))
    is_issued = issue.statuses == AssignmentStatus.MEASURED
    issued_classes = compute_issued_classes(chart, men, issue)[is_issued]
    assert set(issued_classes) == {FitClass.GOOD, FitClass.ACCEPTABLE}
    assert np.array_equal(issued_classes, issue.choices.fit_classes[0, is_issued])
    assert (issue.size_counts <= stock).all()
    is_unserved = issue.statuses == AssignmentStatus.OUT_OF_STOCK
    remaining_classes = compute_true_classes(chart, men)[np.ix_(is_unserved, issue.size_counts < stock)]
    assert set(remaining_classes.ravel()) == {FitClass.POOR}


def test_labels_are_written_beside_the_size(write_file):
    chart = sloper.read_chart(write_file(LETTER_CHART_CSV, "chart.csv"))
    labels = [{"UK": "10", "status": "core"}, {"UK": "10"}, {"UK": "14", "status": "new"}]
    sizes = tuple(size.model_copy(update={"labels": item}) for size, item in zip(chart.sizes, labels, strict=True))
    chart = chart.model_copy(update={"sizes": sizes})
    roster = sloper.read_roster(write_file("chest_cm\n90\n97\n108\n9\n"))
    frame = build_assignment_frame(sloper.assign_sizes(chart, roster))
    assert frame.columns[1:4] == ["size", "UK", "status (chart)"]
    assert frame[:, 1:4].rows() == [("S", "10", "core"), ("M", "10", None), ("L", "14", "new"), (None, None, None)]
    assert sloper.find_size(chart, chest=108).labels == labels[2]


def test_sufficient_stock_causes_no_stockouts(shirt_study, male_test_survey):
    people = select_measures(male_test_survey, "stature", "weight")
    chart = shirt_study.chart
    issue = sloper.assign_sizes(chart, people, stock=dict.fromkeys(chart.names, 10**6))
    assert AssignmentStatus.OUT_OF_STOCK not in issue.statuses
    assert issue.sizes == sloper.assign_sizes(chart, people).sizes


def test_distribution_is_omitted_for_effective_size_of_one(both_sexes):
    weights = np.where(np.arange(len(both_sexes)) <= 1500, 1, 0.001)
    assert list(fit_distributions(replace(both_sexes, weights=weights), ["chest_girth"])) == ["male"]


def test_parquet_columns_keep_their_types(run_command, write_file, tmp_path):
    frame = pl.DataFrame({"key": [b"\x01"], "tags": [[1, 2]], "on": [date(2020, 1, 2)], "ok": [True], "chest_cm": [96]})
    frame.write_parquet(tmp_path / "roster.parquet")
    for suffix in ("parquet", "csv", "xlsx"):
        assert (
            run_command(
                "assign", write_file(LETTER_CHART_CSV), tmp_path / "roster.parquet", "--out", tmp_path / f"out.{suffix}"
            )[0]
            == 0
        )
    assert pl.read_parquet(tmp_path / "out.parquet").select(frame.columns).equals(frame)
    assert read_rows(tmp_path / "out.csv")[0]["on"] == "2020-01-02"


def test_non_ascii_in_late_chunk_adds_bom(run_command, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "BYTES_PER_CHUNK", 200)
    roster = write_file("name,sex,chest_cm\n" + 30 * "y,M,96\n" + 90 * "x,,96\n" + "Zoë,X,96\n")
    assert (
        run_command("assign", write_file(LETTER_CHART_CSV, "chart.csv"), roster, "--out", tmp_path / "out.csv")[0] == 0
    )
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfname,")
    assert read_rows(tmp_path / "out.csv")[-1]["name"] == "Zoë"


def test_command_allocates_stock_and_writes_special_orders(run_command, write_file, tmp_path):
    roster = write_file("Badge,Chest cm,size\n007,100.5,old\n008,94.7,\n009,130,\n010,94.5,\n011,9,\n012,97,\n")
    stock = write_file("Size,Quantity\nm,1\nL,5\n", "stock.csv")
    arguments = [write_file(LETTER_CHART_CSV, "chart.csv"), roster, "--out", tmp_path / "out.csv", "--skip-invalid"]
    status, output, _ = run_command(
        "assign", *arguments, "--stock", stock, "--special-orders", tmp_path / "special.csv"
    )
    rows = read_rows(tmp_path / "out.csv")
    assert [(row["Badge"], row["size"], row["fit_class"], row["fits"], row["status"]) for row in rows] == [
        ("007", "L", "good", "true", "measured"),
        ("008", "M", "good", "true", "measured"),
        ("009", "L", "poor", "false", "special order"),
        ("010", "", "", "false", "out of stock"),
        ("011", "", "", "false", "problem"),
        ("012", "L", "acceptable", "false", "measured"),
    ]
    assert [(row["too_loose"], row["second_fit_class"]) for row in rows[::5]] == [("", "good"), ("chest_girth", "good")]
    assert "Fit: 2 good, 1 acceptable, 1 poor, 1 out of stock." in output
    assert (rows[0]["size (yours)"], rows[0]["second_size"], rows[0]["loose"]) == ("old", "M", "chest_girth")
    assert (rows[2]["tight"], rows[2]["chest_girth_over_cm"]) == ("chest_girth", "25.0")
    assert (status, read_rows(tmp_path / "special.csv")) == (0, [rows[2]])
    assert "people.csv, row 4" in output


@pytest.mark.parametrize(
    ("roster", "stock", "code", "fields"),
    [
        ("id,chest_cm\n1,90\n2,91\n1,92\n", "", "duplicate_id", {"row": 4}),
        ("id,chest_cm\n1,90\n", "Size,Quantity\nXXL,1\n", "unknown_size", {"value": "XXL"}),
        ("id,chest_cm\n1,90\n", "Size,Quantity\nM,-1\n", "negative_quantity", {"row": 2}),
        ("id,shoe\n1,9\n", "", "no_measurements", {"file": "people.csv"}),
    ],
)
def test_invalid_input_writes_no_files(get_command_error, write_file, tmp_path, roster, stock, code, fields):
    flags = ["--stock", write_file(stock, "stock.csv")] if stock else []
    error = get_command_error(
        "assign", write_file(LETTER_CHART_CSV, "chart.csv"), write_file(roster), *flags, "--out", tmp_path / "out.csv"
    )
    assert (error.code, (tmp_path / "out.csv").exists()) == (code, False)
    assert fields.items() <= error.message.fields.items()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("task", ["assign", "estimate"])
def test_chunked_roster_matches_unchunked_roster(task, suffix, run_command, men, shirt_study, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    row_count = 600
    frame = pl.DataFrame(
        {
            "id": np.arange(row_count).astype(str),
            "note": rng.choice(["", "two\nlines, too", 'say "so"', "Zoë", "ends,"], row_count),
            "Height": (men["stature"][:row_count] / 25.4).round(1),
            "Chest cm": pl.Series(np.where(np.arange(row_count) < 400, np.nan, 101.5), nan_to_null=True),
        }
    ).with_columns(Height=pl.when(pl.col("id") == "555").then(7).otherwise("Height"))
    roster = tmp_path / f"roster.{suffix}"
    chart = tmp_path / "chart.json"
    getattr(frame, f"write_{suffix}")(roster)
    sloper.save(shirt_study.chart, chart)
    arguments = [task, chart, roster, "--out"] if task == "assign" else [task, roster, "--out"]
    *_, whole_error = run_command(*arguments, tmp_path / "whole.parquet")
    monkeypatch.setattr(chunks, "BYTES_PER_CHUNK", 1500)
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 70)
    assert len(list(rosters.read_roster_chunks(roster))) > 5
    *_, error = run_command(*arguments, tmp_path / "chunked.parquet")
    assert error.splitlines()[0] == whole_error.splitlines()[0]
    assert f"row {557 if suffix == 'csv' else 556}" in error
    assert pl.read_parquet(tmp_path / "chunked.parquet").equals(pl.read_parquet(tmp_path / "whole.parquet"))
