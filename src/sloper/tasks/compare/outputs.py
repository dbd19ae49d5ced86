"""The files of a comparison of methods: its CSV tables, its HTML report and its charts."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sloper.core.chart import OBJECTIVE_DESCRIPTIONS
from sloper.core.measurements import format_labels
from sloper.core.units import UNITS
from sloper.files.audit_tables import build_misfit_cells, format_mean_loss, format_p_value, iter_comparison_rows
from sloper.files.charts.json_format import CHART_FORMAT
from sloper.files.csv_writer import Cell, CsvRow, build_interval_cells, render_rows_csv
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.pages import render_page
from sloper.reports.plots import BLUE, Plot, build_axis, build_plot, escape_label, to_json_list
from sloper.sizing.audit.results import Audit
from sloper.sizing.method_comparison import MethodComparison, compute_axis_levels
from sloper.tasks.compare.summary import build_comparison_summary, build_results_table, relabel_charts
from sloper.tasks.saving import OutputFiles

_CSV_NAMES = ("compare.csv", "compare_pairs.csv")


def list_comparison_files(methods: Iterable[str]) -> list[str]:
    """Return the names of the files that a comparison of `methods` writes."""
    return [*_CSV_NAMES, "compare.html", *(f"{method}.json" for method in methods)]


def render_comparison_outputs(comparison: MethodComparison, path: Path) -> OutputFiles:
    """Return the report if `path` ends in .html, or else every file in that directory."""
    if path.suffix.lower() == ".html":
        return {path: _render_report(comparison)}
    return render_comparison_directory(comparison, path)


def render_comparison_directory(comparison: MethodComparison, directory: Path) -> OutputFiles:
    """Return the tables, the report and each method's chart."""
    contents = _render_csvs(comparison) | {"compare.html": _render_report(comparison)}
    contents |= {f"{method}.json": CHART_FORMAT.dump(chart) for method, chart in comparison.charts.items()}
    return {directory / name: content for name, content in contents.items()}


def _render_csvs(comparison: MethodComparison) -> dict[str, bytes]:
    """Return the files by name. Each has rows for the test set, then for the training set."""
    chart_rows: list[CsvRow] = []
    pair_rows: list[CsvRow] = []
    for sample, audit in (("held out", comparison.test_audit), ("design", comparison.train_audit)):
        chart_rows += ({"scored_on": sample, **row} for row in _iter_chart_rows(audit))
        pair_rows += ({"scored_on": sample, **row} for row in iter_comparison_rows(audit, audit.overall))
    contents = (render_rows_csv(chart_rows), render_rows_csv(pair_rows, ("scored_on", "from_chart", "to_chart")))
    return dict(zip(_CSV_NAMES, contents, strict=True))


def _iter_chart_rows(audit: Audit) -> Iterator[CsvRow]:
    """Yield a CSV row for each chart of `audit`: its grid, its loss in `audit.unit` and its fit classes."""
    unit = UNITS[audit.unit]
    for name, score in audit.scores.items():
        axes = compute_axis_levels(audit.charts[name])
        yield {
            "chart": name,
            "people": score.person_count,
            "sizes": len(audit.charts[name]),
            "keys": " ".join(axis.key for axis in axes),
            "levels": " x ".join(str(axis.count) for axis in axes),
            f"total_loss_{unit.name}": round(score.total_loss / unit.factor, 3),
            **build_interval_cells("mean_loss", score.mean_loss, unit.name),
            f"loss_sd_{unit.name}": round(score.loss_sd / unit.factor, 6),
            "largest_share": round(max(score.shares.values()), 6),
            **build_interval_cells("fitted", score.common_coverage),
            **build_misfit_cells(score.common_coverage, score.common_poor),
            "objective": audit.charts[name].objective,
        }


def _render_report(comparison: MethodComparison) -> bytes:
    """Return compare.html."""
    summary = build_comparison_summary(comparison)
    comparison = relabel_charts(comparison)
    return render_page(
        "sloper.tasks.compare",
        title="Sizing methods compared",
        summary=summary,
        loss_measures=format_labels(comparison.test_audit.loss_measures),
        audit=comparison.test_audit,
        objectives=OBJECTIVE_DESCRIPTIONS,
        loss_tables=[
            _build_loss_table(comparison.test_audit, "Loss on held-out people"),
            _build_loss_table(comparison.train_audit, "Loss on the training set"),
        ],
        train_table=build_results_table(comparison.train_audit, "On the training set"),
        pairs_table=_build_pairs_table(comparison.test_audit),
        loss_plot=_plot_mean_losses(comparison.test_audit),
    )


def _build_loss_table(audit: Audit, title: str) -> ReportTable:
    """Return each chart's loss, and its paired t-test against the first, as in the paper's last table."""
    unit = UNITS[audit.unit]
    first_chart = next(iter(audit.scores))
    rows = []
    for name, score in audit.scores.items():
        row: list[Cell] = [name, audit.charts[name].objective or "unknown", round(score.total_loss / unit.factor, 1)]
        row += [format_mean_loss(score, unit), max(score.shares.values())]
        pair = audit.comparisons.get((first_chart, name))
        rows.append(row + ([f"{pair.loss.statistic:+.2f}", format_p_value(pair.loss)] if pair else [None, None]))
    columns = [
        ReportColumn("Chart", "text"),
        ReportColumn("Objective", "text"),
        *map(ReportColumn, (f"Total loss, {unit.name}", f"Mean (SD), {unit.name}")),
        ReportColumn("Largest size's share", "share"),
        *map(ReportColumn, ("t", "p")),
    ]
    note = f"The paired t compares loss with {first_chart}: above 0, a chart's loss is higher."
    return ReportTable(title, note, columns, rows)


def _build_pairs_table(audit: Audit) -> ReportTable:
    """Return the change in mean loss and in fit classes between each pair of charts, with paired significance tests."""
    rows = []
    for pair, comparison in audit.comparisons.items():
        loss = comparison.loss
        change = loss.change.value / UNITS[audit.unit].factor
        row = [*pair, f"{change:+.3f}", f"{loss.statistic:+.2f}", format_p_value(loss)]
        for difference in filter(None, (comparison.common_coverage, comparison.common_poor)):
            row += [f"{100 * difference.change.value:+.1f}", format_p_value(difference)]
        rows.append(row)
    titles = [f"Mean loss, {audit.unit}", "t", "p"]
    titles += ["Good, points", "McNemar's p", "Poor, points", "McNemar's p"] if audit.common_fit else []
    columns = [ReportColumn("From", "text"), ReportColumn("To", "text"), *map(ReportColumn, titles)]
    note = "The change from one chart to the other, on held-out people. No p is adjusted for multiple comparisons."
    return ReportTable("Every pair", note, columns, rows)


def _plot_mean_losses(audit: Audit) -> Plot:
    """Plot each chart's mean loss (a person's distance to the nearest size) with its 95% confidence interval."""
    unit_factor = UNITS[audit.unit].factor
    losses = [score.mean_loss for score in audit.scores.values()]
    y_positions = list(range(len(losses)))
    markers = {
        "x": to_json_list([loss.value / unit_factor for loss in losses]),
        "y": y_positions,
        "error_x": {"array": to_json_list([(loss.high - loss.value) / unit_factor for loss in losses]), "color": BLUE},
        "mode": "markers",
        "marker": {"color": BLUE, "size": 9},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    x_axis = build_axis(f"Mean loss and its 95% interval, {audit.unit}")
    labels = [escape_label(name) + " " for name in audit.scores]
    y_axis = build_axis(tickvals=y_positions, ticktext=labels, range=[len(y_positions) - 0.5, -0.5])
    return build_plot([markers], x_axis, y_axis, height=80 + 30 * len(y_positions))
