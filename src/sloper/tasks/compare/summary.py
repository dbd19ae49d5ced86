"""The summary of a comparison of methods."""

from collections.abc import Iterator, Sequence

from sloper.core.chart import OBJECTIVE_DESCRIPTIONS, Objective
from sloper.core.measurements import format_labels, get_measurement
from sloper.core.units import UNITS
from sloper.files.audit_tables import build_audit_metrics, format_mean_loss
from sloper.files.csv_writer import Cell
from sloper.files.fit_classes import build_class_columns, format_class_shares
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary
from sloper.sizing.audit.results import Audit
from sloper.sizing.method_comparison import MethodComparison, compute_axis_levels

STAGGERED_LABEL = "staggered"  # for the kind "graded", since a plain grid is graded too
_KIND_DESCRIPTIONS = {
    "plain": "plain grid",
    STAGGERED_LABEL: "staggered grid",
    "free": "sizes with no grade",
    "svc-ga": "published even grid",
    "kmeans-grid": "published baseline grid",
}


def build_comparison_summary(comparison: MethodComparison) -> Summary:
    """Return the summary. Its tables are the results on the test set, then the charts' grids."""
    provenance = comparison.train_audit.provenance
    metrics = build_audit_metrics(comparison.test_audit)
    warnings = comparison.warnings
    comparison = relabel_charts(comparison)
    return Summary(
        metrics=metrics,
        messages=list(_iter_findings(comparison)),
        warnings=warnings,
        tables=[build_results_table(comparison.test_audit, "On held-out people"), _build_grids_table(comparison)],
        notes=format_row_counts(provenance, comparison.train_audit.person_count),
        input_table=build_columns_table(provenance),
    )


def relabel_charts(comparison: MethodComparison) -> MethodComparison:
    """Return `comparison` with the chart names that people read. Files and the API keep the name "graded"."""
    labels = {"graded": STAGGERED_LABEL} if "graded" in comparison.charts else {}
    charts = {labels.get(name, name): chart for name, chart in comparison.charts.items()}
    return MethodComparison(
        charts, comparison.train_audit.rename_charts(labels), comparison.test_audit.rename_charts(labels)
    )


def build_results_table(audit: Audit, title: str) -> ReportTable:
    """Return each chart's objective, and its score on every objective."""
    unit = UNITS[audit.unit]
    classes = [score.common_classes for score in audit.scores.values()]
    columns: dict[ReportColumn, list[Cell]] = {
        ReportColumn("Chart", "text"): list(audit.charts),
        ReportColumn("Objective", "text"): [chart.objective or "unknown" for chart in audit.charts.values()],
        ReportColumn("Sizes"): [len(chart) for chart in audit.charts.values()],
        **build_class_columns(classes),
    }
    if any(classes):
        columns[ReportColumn("Misfit cost")] = [f"{shares.misfit_cost:.3f}" if shares else None for shares in classes]
    columns[ReportColumn(f"Mean loss (SD), {unit.name}")] = [
        format_mean_loss(item, unit) for item in audit.scores.values()
    ]
    return ReportTable.from_columns(title, f"{audit.person_count:,} people.", columns)


def _iter_findings(comparison: MethodComparison) -> Iterator[str]:
    """Yield the headline, then a sentence for each objective and chart in service. Only like objectives are ranked."""
    audit = comparison.test_audit
    names_by_objective = comparison.names_by_objective
    opening = f"On {audit.person_count:,} held-out people"
    if issue_measures := next(iter(audit.issue_by.values())):
        opening += f", with sizes issued from {format_labels(issue_measures)} alone"
    sentences = [_format_objective_result(comparison, *item) for item in names_by_objective.items()]
    if len(sentences) > 1:
        objectives = "; ".join(f"{key} for {', '.join(names)}" for key, names in names_by_objective.items())
        yield f"{opening}, no single measure ranks these methods, because their objectives differ: {objectives}."
        yield from (f"Objective {key}: {text}" for key, text in zip(names_by_objective, sentences, strict=True))
    else:
        yield f"{opening}: {sentences[0]}"
    for name in audit.charts:
        if name not in comparison.charts:
            yield f"In service, {name} has {_format_score(audit, name)}."


def _format_objective_result(comparison: MethodComparison, objective: Objective, names: Sequence[str]) -> str:
    """Return a sentence on the best of `names`, the charts that were designed for `objective`."""
    best_name, *other_names = comparison.rank_charts(objective, names)
    audit = comparison.test_audit
    score = _format_score(audit, best_name)
    purpose = f"designed to {OBJECTIVE_DESCRIPTIONS[objective]}"
    if not other_names:
        return f"{best_name}, {purpose}, has {score}."
    text = f"of the {len(names)} charts {purpose}, {best_name} does that best, with {score}."
    if close_names := [name for name in other_names if not audit.overall.are_distinct(best_name, name, objective)]:
        text += f" It does not differ significantly from {' or '.join(close_names)}."
    return text


def _format_score(audit: Audit, name: str) -> str:
    """Return the class shares of chart `name`, if there are tolerances, and its mean loss."""
    score = audit.scores[name]
    loss = f"a mean loss of {score.mean_loss.value / UNITS[audit.unit].factor:.2f} {audit.unit}"
    classes = score.common_classes
    return f"{format_class_shares(classes)}, and {loss}" if classes else loss


def _build_grids_table(comparison: MethodComparison) -> ReportTable:
    """Return a row for each chart, with the number of levels and the step of each of its key measurements."""
    unit = UNITS[comparison.test_audit.unit]
    rows = []
    for name, chart in comparison.charts.items():
        axes = compute_axis_levels(chart)
        levels = " × ".join(f"{axis.count} {get_measurement(axis.key).label}" for axis in axes)
        steps = (unit.format_number(axis.step, 2) if axis.step else "uneven" for axis in axes if axis.count > 1)
        kind = _KIND_DESCRIPTIONS.get(name) or _KIND_DESCRIPTIONS.get(chart.method or "")
        rows.append([name, kind, levels or "no grid", ", ".join(steps), "yes" if chart.grade else "no"])
    titles = ("Chart", "Kind", "Levels", f"Steps, {unit.name}", "One grade rule")
    note = "In a plain grid, each key measurement changes along its own axis only. In a staggered one, it also follows "
    note += "the earlier axes."
    if STAGGERED_LABEL in comparison.charts:
        note += f' Options and files call the {STAGGERED_LABEL} chart "graded".'
    return ReportTable("The charts", note, [ReportColumn(title, "text") for title in titles], rows)
