"""The summary of a designed chart, for the terminal and the API."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sloper.core.metrics import FitMetrics, find_worst_group
from sloper.core.units import UNITS
from sloper.files import chart_sentences, chart_tables
from sloper.files.chart_sentences import format_length_interval, format_share_interval
from sloper.files.lookup_pages import append_number_column, build_lookup_pages
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.files.report_table import ReportColumn, ReportGrid, ReportTable
from sloper.reports.summary import Summary
from sloper.sizing.study import ChartStudy
from sloper.tasks.sizes import comparison
from sloper.tasks.sizes.findings import format_findings, iter_group_warnings
from sloper.tasks.sizes.plots import plot_densities


def build_study_summary(study: ChartStudy) -> Summary:
    """Return the summary of a designed chart: the findings, then the statistics."""
    chart = study.chart
    evidence = study.evidence
    lookup_pages = build_lookup_pages(chart)
    headline, *findings = format_findings(study)
    messages = [
        headline,
        comparison.recommend_staggered(study),
        *findings,
        "Issue sizes from the look-up table, in report.html and chart.xlsx." if lookup_pages else "",
        *comparison.format_tradeoffs(study),
        format_intervals(study),
        chart_sentences.format_misfits(evidence.misfits, chart.sex),
        comparison.format_alternatives(study),
    ]
    tables = [
        replace(build_marked_sizes_table(study), title=chart_sentences.format_chart_title(chart)),
        chart_tables.build_grade_table(chart),
        comparison.build_groups_table(study),
        *map(_append_legend, lookup_pages),
    ]
    return build_caveats(study) + Summary(
        metrics=_build_figures(study),
        messages=list(filter(None, messages)),
        tables=list(filter(None, tables)),
        drawings={"curve": lambda: comparison.plot_coverage_curve(study), "people": lambda: plot_densities(study)},
    )


def build_caveats(study: ChartStudy) -> Summary:
    """Return a summary with only the warnings, and how the survey was read."""
    return Summary(
        warnings=[*iter_group_warnings(study), *study.warnings],
        notes=format_row_counts(study.provenance, study.evidence.designed_on),
        input_table=build_columns_table(study.provenance),
    )


def build_marked_sizes_table(study: ChartStudy, *, with_ranges: bool = True) -> ReportTable:
    """Return the chart's sizes table, with a column that marks the sizes that a revision adds."""
    table = append_number_column(chart_tables.build_sizes_table(study.chart, with_ranges=with_ranges), study.chart)
    if not (study.revision and study.revision.added):
        return table
    added_names = set(study.revision.added)
    columns = [table.columns[0], ReportColumn("Change", "text"), *table.columns[1:]]
    rows = [[name, "added" if name in added_names else None, *cells] for name, *cells in table.rows]
    return replace(table, columns=columns, rows=rows)


def format_intervals(study: ChartStudy) -> str:
    """Return a sentence with the 95% intervals of the headline figures."""
    evidence = study.evidence
    subject = f"The figures are from {evidence.people:,} people, each tested on a chart designed without them."
    if not (evidence.fitted and evidence.poor):
        return f"{subject} The 95% interval is {format_length_interval(evidence.mean_loss, UNITS[study.chart.unit])}."
    good, poor = map(format_share_interval, (evidence.fitted, evidence.poor))
    return f"{subject} The 95% intervals are {good} for a good fit, and {poor} for a poor one."


def _append_legend(table: ReportTable) -> ReportTable:
    """Return `table` with any legend in its note, since the API's tables have no field for one."""
    legend: Sequence[tuple[str, str]] = table.legend if isinstance(table, ReportGrid) else ()
    entries = "; ".join(f"{code} = {name}" for code, name in legend)
    return replace(table, note=f"{table.note} Sizes: {entries}.") if entries else table


def _build_figures(study: ChartStudy) -> dict[str, Any]:
    """Return the values that the API gives as `figures`."""
    evidence = study.evidence
    worst = find_worst_group(evidence.groups)
    revision = study.revision
    return {
        **_build_point(len(study.chart), evidence),
        "acceptable": evidence.acceptable,
        "worst_group": worst and worst.fitted and {"name": worst.name, "fitted": worst.fitted, "poor": worst.poor},
        "curve": [_build_point(size_count, metrics) for size_count, metrics in study.size_count_curve.items()],
        "revision": revision
        and {
            "previous": _build_point(len(revision.previous), revision.previous_metrics),
            "added": revision.added,
            "dropped": revision.dropped,
            "gained": revision.gained,
            "lost": revision.lost,
            "newly_served": revision.newly_served,
            "newly_poor": revision.newly_poor,
        },
    }


def _build_point(size_count: int, metrics: FitMetrics) -> dict[str, Any]:
    """Return the figures of a chart of `size_count` sizes."""
    return {"sizes": size_count, "fitted": metrics.fitted, "poor": metrics.poor, "mean_loss_mm": metrics.mean_loss}
