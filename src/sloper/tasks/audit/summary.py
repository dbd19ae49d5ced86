"""The summary of an audit, and its tables."""

from dataclasses import replace
from typing import Any

from sloper.core.measurements import format_labels
from sloper.core.metrics import MIN_REPORTED_COUNT, ClassShares, IntervalEstimate
from sloper.core.units import UNITS
from sloper.files.audit_tables import (
    build_audit_metrics,
    format_mean_loss,
    format_p_value,
)
from sloper.files.chart_sentences import format_share_interval
from sloper.files.csv_writer import Cell
from sloper.files.fit_classes import build_class_columns, build_groups_table
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import AuditResults, CoverageDifference, PairedDifference
from sloper.tasks.audit.findings import build_findings
from sloper.tasks.audit.verdicts import format_person_count, format_scope
from sloper.tasks.evaluation import format_chart_notes


def build_audit_summary(audit: Audit) -> Summary:
    """Return the summary of an audit. The significance tests are only in the report and the CSV files."""
    findings = build_findings(audit)
    loss_note = f"Loss is the distance from a body to its size, over {format_labels(audit.loss_measures)}."
    tables = [replace(build_scores_table(audit, audit.overall), note=loss_note), build_audit_groups_table(audit)]
    tables += [build_impacts_table(audit, item.pair) for item in audit.recommendations[:1]]
    return Summary(
        metrics=build_audit_metrics(audit) | {"recommendation": _build_recommendation_metrics(audit)},
        messages=[findings.headline, *findings.overview, *findings.details],
        warnings=audit.warnings,
        tables=list(filter(None, tables)),
        notes=[*format_row_counts(audit.provenance, audit.person_count), *format_chart_notes(audit.charts)],
        input_table=build_columns_table(audit.provenance),
    )


def needs_common_fit(audit: Audit) -> bool:
    """Return whether the charts' own fit criteria differ, so that the classes under one common set are also shown."""
    return audit.criteria_differ and audit.common_fit is not None


def build_scores_table(audit: Audit, results: AuditResults) -> ReportTable:
    """Return each chart's fit classes and loss on the sample of `results`, with a row for each set of criteria."""
    unit = UNITS[audit.unit]
    columns, estimates = _build_criteria_rows(audit, results)
    columns |= build_class_columns([ClassShares.from_estimates(*pair) for pair in estimates])
    scores = results.scores.values()
    chart_columns: dict[str, list[Cell]] = {
        f"Mean loss (SD), {unit.name}": [format_mean_loss(score, unit) for score in scores],
        f"Total loss, {unit.name}": [round(score.total_loss / unit.factor) for score in scores],
        "Rare sizes": [len(score.rare_sizes) for score in scores],
    }
    for title, cells in chart_columns.items():
        columns[ReportColumn(title)] = cells + [None] * (len(estimates) - len(cells))
    return ReportTable.from_columns("", "", columns)


def build_intervals_table(audit: Audit) -> ReportTable | None:
    """Return the confidence intervals of each chart's good and poor shares, or None if there are no fit criteria."""
    if not any(score.poor for score in audit.scores.values()):
        return None
    columns, estimates = _build_criteria_rows(audit, audit.overall)
    for title, values in zip(("Good", "Poor"), zip(*estimates, strict=True), strict=True):
        columns[ReportColumn(title)] = [value and format_share_interval(value) for value in values]
    return ReportTable.from_columns("95% intervals", "", columns)


def _build_criteria_rows(
    audit: Audit, results: AuditResults
) -> tuple[dict[ReportColumn, list[Cell]], list[tuple[IntervalEstimate | None, IntervalEstimate | None]]]:
    """Return the columns that label a row for each set of criteria and chart, and each row's good and poor shares."""
    names = list(results.scores)
    estimates = [(score.fitted, score.poor) for score in results.scores.values()]
    columns: dict[ReportColumn, list[Cell]] = {}
    if needs_common_fit(audit):
        columns[ReportColumn("Criteria", "text")] = [label for label in ("like for like", "own") for _ in names]
        estimates = [*((score.common_coverage, score.common_poor) for score in results.scores.values()), *estimates]
        names *= 2
    columns[ReportColumn("Chart", "text")] = list(names)
    columns[ReportColumn("Sizes")] = [len(audit.charts[name]) for name in names]
    return columns, estimates


def build_audit_groups_table(audit: Audit) -> ReportTable | None:
    """Return a row for each group and chart, with the shares that the report leads with, or None if there are none."""
    note = "The fit classes are like for like." if needs_common_fit(audit) and audit.comparisons else ""
    groups = {name: audit.list_group_metrics(name) for name in audit.charts}
    return build_groups_table(groups, audit.grouped_by, note, UNITS[audit.unit])


def build_impacts_table(audit: Audit, pair: tuple[str, str]) -> ReportTable | None:
    """Return the sizes of the first chart of `pair` whose wearers are worse off in the second, or None if none are."""
    comparison = audit.comparisons[pair]
    if not (impacts := comparison.size_impacts):
        return None
    rates = {
        "Worse fit class": [impact.lost_share for impact in impacts],
        "Fit becomes poor": [impact.newly_poor_share for impact in impacts],
    }
    if comparison.criteria_differ and comparison.common_poor:
        rates["The same, by own criteria"] = [impact.own_newly_poor_share for impact in impacts]
    columns: dict[ReportColumn, list[Cell]] = {
        ReportColumn("Size", "text"): [impact.size for impact in impacts],
        ReportColumn("Share of people", "share"): [impact.wearer_share for impact in impacts],
    }
    for title, values in rates.items():
        cells: list[Cell] = [f"under {MIN_REPORTED_COUNT} people" if value is None else value for value in values]
        columns[ReportColumn(title, "share")] = cells
    note = f"The share of the wearers of each size of {pair[0]} who are worse off, for sizes with at least "
    return ReportTable.from_columns(f"Who loses with {pair[1]}", f"{note}{MIN_REPORTED_COUNT} such people.", columns)


def build_comparison_tables(audit: Audit, results: AuditResults) -> dict[tuple[str, str], ReportTable]:
    """Return the table of significance tests for each pair of charts."""
    unit = UNITS[audit.unit]
    columns = [ReportColumn("", "prose"), *map(ReportColumn, ("Change", "95% interval", "Test", "p"))]
    tables = {}
    for pair, comparison in results.comparisons.items():
        tests = {"": (comparison.own_coverage, comparison.own_poor)}
        if comparison.criteria_differ:
            tests = {
                ", like for like": (comparison.common_coverage, comparison.common_poor),
                ", own criteria": tests[""],
            }
        rows = [
            _build_test_row(f"{name} fits{criteria}, points", difference, 100, 1)
            for criteria, differences in tests.items()
            for name, difference in zip(("Good", "Poor"), differences, strict=True)
            if difference
        ]
        rows.append(_build_test_row(f"Mean loss, {unit.name}", comparison.loss, 1 / unit.factor, 2))
        tables[pair] = ReportTable(f"From {pair[0]} to {pair[1]}{format_scope(audit, pair)}", "", columns, rows)
    return tables


def _build_test_row(label: str, difference: PairedDifference, scale: float, decimals: int) -> list[Cell]:
    """Return the row of a paired test. `scale` converts its change to the display unit."""
    change = difference.change
    value, low, high = (f"{scale * delta:+.{decimals}f}" for delta in (change.value, change.low, change.high))
    if isinstance(difference, CoverageDifference):
        better, worse = map(format_person_count, (difference.gained_count, difference.lost_count))
        test = f"McNemar: {better} better, {worse} worse"
    else:
        test = f"paired t = {difference.statistic:.2f}"
    return [label, value, f"{low} to {high}", test, format_p_value(difference)]


def _build_recommendation_metrics(audit: Audit) -> dict[str, Any] | None:
    """Return the verdict on the best candidate, with its worst-served group, or None if there is one chart."""
    if not audit.comparisons:
        return None
    item = audit.recommendations[0]
    worst_group = audit.find_worst_group(item.chart)
    return {"verdict": item.verdict, "baseline": item.baseline, "chart": item.chart, "worst_group": worst_group}
