"""The HTML report of an audit, and the tables and plots that only it shows."""

from functools import partial

import numpy as np

from sloper.core.measurements import get_measurement
from sloper.core.units import UNITS, get_display_unit
from sloper.files.chart_sentences import format_measure_title, format_misfits
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.pages import render_page
from sloper.reports.plots import PERCENT_AXIS, Plot, build_axis, build_plot, escape_label, plot_shares, to_json_list
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import WIDENING_FACTORS, AuditResults, ChartScore
from sloper.tasks.audit import summary
from sloper.tasks.audit.findings import build_findings, format_poor_fits
from sloper.tasks.audit.overview import build_bar_groups, iter_tiles

NO_SIZE_LABEL = "(no size)"
# One for each of `MAX_CHARTS`.
_COLOURS = ("#66727f", "#2b6cb0", "#c2500f", "#2f855a", "#805ad5", "#b7791f", "#b83280", "#0987a0")
_MAX_BAR_COUNT = 60
_MIN_LISTED_MIGRATION = 0.05  # as a share of the old size's people


def render_audit_report(audit: Audit) -> bytes:
    """Return audit.html."""
    share_plots = {
        name: plot_shares(list(score.shares), list(score.shares.values()), "Share of all people")
        for name, score in audit.scores.items()
        if len(score.shares) <= _MAX_BAR_COUNT
    }
    return render_page(
        "sloper.tasks.audit",
        title="Size chart audit",
        summary=summary.build_audit_summary(audit),
        audit=audit,
        findings=build_findings(audit),
        tiles=list(iter_tiles(audit)),
        bar_groups=build_bar_groups(audit),
        build_impacts_table=partial(summary.build_impacts_table, audit),
        groups_table=summary.build_audit_groups_table(audit),
        format_poor_fits=format_poor_fits,
        needs_common_fit=summary.needs_common_fit(audit),
        intervals_table=summary.build_intervals_table(audit),
        sensitivity_plot=_plot_sensitivity(audit),
        share_plots=share_plots,
        format_misfits=format_misfits,
        format_rare_sizes=partial(_format_rare_sizes, audit),
        build_scores_table=partial(summary.build_scores_table, audit),
        build_comparison_tables=partial(summary.build_comparison_tables, audit),
        build_sensitivity_table=partial(_build_sensitivity_table, audit),
        build_gaps_table=partial(_build_gaps_table, audit),
        build_migration_table=partial(_build_migration_table, audit),
    )


def _format_rare_sizes(audit: Audit, score: ChartScore) -> str:
    """Return a sentence that lists a chart's sizes that serve less than `audit.rare_share` of people."""
    if not score.rare_sizes:
        return f"Every size serves at least {audit.rare_share:.1%} of people."
    return f"Rare sizes: {', '.join(f'{name} ({score.shares[name]:.1%})' for name in score.rare_sizes)}."


def _build_sensitivity_table(audit: Audit, results: AuditResults) -> ReportTable | None:
    """Return each chart's coverage with its tolerances scaled by each of `WIDENING_FACTORS`, or else None."""
    curves = {name: score.coverage_by_widening for name, score in results.scores.items()}
    rows: list[list[Cell]] = [[name, *curve.values()] for name, curve in curves.items() if curve]
    note = (
        f"The share of good fits when {'the common tolerances' if audit.common_fit else 'the ranges'} are all scaled. "
    )
    note += "If a chart is best only at × 1, its advantage depends on the exact tolerances."
    columns = [ReportColumn("Chart", "text"), *(ReportColumn(f"× {factor:g}", "share") for factor in WIDENING_FACTORS)]
    return ReportTable("With narrower and wider tolerances", note, columns, rows) if rows else None


def _build_gaps_table(audit: Audit, score: ChartScore) -> ReportTable | None:
    """Return the measurement ranges with the most poor fits, or None if there are none."""
    if not score.gaps:
        return None
    units = {name: get_display_unit(get_measurement(name).kind, audit.unit) for name in score.gaps[0].ranges}
    rows: list[list[Cell]] = []
    for gap in score.gaps:
        ranges = (" to ".join(units[name].format_number(limit, 2) for limit in gap.ranges[name]) for name in units)
        rows.append([*ranges, gap.share])
    note = f"Where the most poor fits are, in {UNITS[audit.unit].plural}. One more size could serve each row."
    columns = [ReportColumn(format_measure_title(name), "text") for name in units]
    return ReportTable("Gaps", note, [*columns, ReportColumn("Poor fits", "share")], rows)


def _build_migration_table(audit: Audit, pair: tuple[str, str]) -> ReportTable:
    """Return, for each size of the first chart of `pair`, its people's sizes in the second."""
    old_sizes, new_sizes = ((*audit.charts[name].names, NO_SIZE_LABEL) for name in pair)
    rows: list[list[Cell]] = []
    for old_size, shares in zip(old_sizes, audit.comparisons[pair].transitions, strict=True):
        if old_share := float(shares.sum()):
            order = np.argsort(-shares, kind="stable")
            listed_indices = order[shares[order] >= _MIN_LISTED_MIGRATION * old_share]
            entries = [f"{new_sizes[index]}: {shares[index] / old_share:.0%}" for index in listed_indices]
            if (remainder := 1 - shares[listed_indices].sum() / old_share) >= 0.005:
                entries.append(f"others: {remainder:.0%}")
            rows.append([old_size, old_share, "; ".join(entries)])
    columns = [ReportColumn(f"Size in {pair[0]}", "text"), ReportColumn("People", "share")]
    note = f"{NO_SIZE_LABEL} is a special order, under each chart's own criteria. audit_moves.csv lists every move."
    columns.append(ReportColumn(f"Their size in {pair[1]}", "prose"))
    return ReportTable("Who moves to which size", note, columns, rows)


def _plot_sensitivity(audit: Audit) -> Plot:
    """Plot each chart's share of good fits against the scale factor of its tolerances."""
    lines = [
        {
            "x": list(score.coverage_by_widening),
            "y": to_json_list(list(score.coverage_by_widening.values())),
            "name": escape_label(name),
            "mode": "lines+markers",
            "line": {"color": colour},
            "hovertemplate": "%{y:.1%}",
        }
        for (name, score), colour in zip(audit.scores.items(), _COLOURS, strict=False)
        if score.coverage_by_widening
    ]
    x_axis = build_axis("Tolerances, as a multiple", tickprefix="× ", dtick=0.25)
    y_axis = build_axis("Good fits", range=[0, 1.03], **PERCENT_AXIS)
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return build_plot(lines, x_axis, y_axis, showlegend=True, legend=legend)
