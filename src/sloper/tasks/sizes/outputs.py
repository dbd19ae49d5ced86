"""The files of a chart, and the HTML report of its study."""

from collections.abc import Callable
from pathlib import Path

from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels
from sloper.core.metrics import MIN_REPORTED_COUNT, find_worst_group, format_group_name
from sloper.core.units import UNITS
from sloper.files import chart_sentences, chart_tables
from sloper.files.charts.json_format import CHART_FORMAT
from sloper.files.charts.write import render_chart_csv, render_chart_xlsx
from sloper.files.lookup_pages import SPECIAL_ORDER_MARK, build_lookup_pages
from sloper.files.size_roll import build_issuing_table
from sloper.reports.pages import render_page
from sloper.reports.plots import ORANGE, plot_shares
from sloper.sizing.study import ChartStudy
from sloper.tasks.saving import OutputFiles, select_writer
from sloper.tasks.sizes import comparison, findings, plots, summary
from sloper.tasks.sizes.published_report import build_published_context

_CHART_WRITERS: dict[str, Callable[[SizeChart], bytes]] = {
    ".json": CHART_FORMAT.dump,
    ".csv": render_chart_csv,
    ".xlsx": render_chart_xlsx,
}
STUDY_FILES = (*(f"chart{suffix}" for suffix in _CHART_WRITERS), "report.html")


def render_chart_outputs(chart: SizeChart, path: Path) -> OutputFiles:
    """Return the chart in the format of `path`'s suffix."""
    return {path: select_writer(path, _CHART_WRITERS)(chart)}


def render_study_outputs(study: ChartStudy, path: Path) -> OutputFiles:
    """Return the report or the chart if `path` has such a suffix, or else every file in that directory."""
    if path.suffix.lower() == ".html":
        return {path: _render_report(study)}
    if path.suffix.lower() in _CHART_WRITERS:
        return render_chart_outputs(study.chart, path)
    return render_study_directory(study, path)


def render_study_directory(study: ChartStudy, directory: Path) -> OutputFiles:
    """Return each of `STUDY_FILES`."""
    return {path: data for name in STUDY_FILES for path, data in render_study_outputs(study, directory / name).items()}


def _render_report(study: ChartStudy) -> bytes:
    """Return report.html."""
    chart = study.chart
    causes = [chart_sentences.format_misfit_cause(misfit, chart.sex).capitalize() for misfit in study.evidence.misfits]
    misfit_shares = [misfit.share for misfit in study.evidence.misfits]
    worst_group = find_worst_group(study.evidence.groups)
    return render_page(
        "sloper.tasks.sizes",
        title=chart_sentences.format_chart_title(chart),
        summary=summary.build_caveats(study),
        study=study,
        findings=findings.format_findings(study),
        staggered=comparison.recommend_staggered(study),
        staggered_hint=comparison.describe_staggered_design(study),
        has_special_orders=chart_sentences.has_special_orders(chart),
        tradeoffs=comparison.format_tradeoffs(study),
        intervals=summary.format_intervals(study),
        worst_group=worst_group,
        worst_group_name=worst_group and format_group_name(worst_group.name, study.evidence.grouped_by),
        issue_measures=format_labels(chart.issue_by),
        per_thousand=chart_sentences.format_per_thousand,
        lookup_pages=build_lookup_pages(chart),
        special_order_mark=SPECIAL_ORDER_MARK,
        kinds=[comparison.KIND_DESCRIPTIONS[kind] for kind in study.alternatives],
        published=study.diagnostics and build_published_context(study.diagnostics, chart),
        chart=chart,
        evidence=study.evidence,
        unit=UNITS[chart.unit],
        min_bin_count=MIN_REPORTED_COUNT,
        sizes_table=summary.build_marked_sizes_table(study, with_ranges=False),  # the issuing table has them
        grade_table=chart_tables.build_grade_table(chart),
        issuing_table=build_issuing_table(chart),
        tolerances_table=chart_tables.build_tolerances_table(chart),
        groups_table=comparison.build_groups_table(study),
        alternatives_table=comparison.build_alternatives_table(study),
        curve_table=comparison.build_curve_table(study),
        density_plots=plots.plot_densities(study),
        slice_plots=plots.plot_density_slices(study),
        curve_plot=comparison.plot_coverage_curve(study),
        shares_plot=plot_shares(chart.names, [size.share or 0 for size in chart.sizes], "Share of all people"),
        misfits_plot=plot_shares(causes, misfit_shares, "Share of all people", ORANGE) if causes else None,
    )
