"""A chart's held-out metrics by group, by number of sizes and beside other kinds of chart."""

from collections.abc import Iterator, Sequence

import numpy as np

from sloper.core.chart import OBJECTIVE_DESCRIPTIONS, Objective
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text
from sloper.core.metrics import FitMetrics, IntervalEstimate
from sloper.core.units import UNITS
from sloper.files.chart_sentences import format_per_thousand, format_share_interval
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.plots import BLUE, INK, ORANGE, PERCENT_AXIS, Plot, build_axis, build_band, build_plot, to_json_list
from sloper.sizing.study import ChartStudy

KIND_DESCRIPTIONS = {
    "plain": ("Plain grid", "Each key measurement changes along its own axis only. Easiest to label and issue."),
    "graded": ("Staggered grade", "A step may change several keys. One grade rule, but more distinct values to label."),
    "free": ("No grade", "Each size is optimised freely, and needs its own pattern."),
    "svc-ga": ("SVC and genetic search", "The published method: an even grid over all but the extreme bodies."),
    "kmeans-grid": ("K-means grid", "Its baseline: uneven levels, from k-means on each key measurement alone."),
    "full": ("Ordinary chart", "Designed as if every measurement were taken, but issued in the same way as this one."),
    "revised": ("Revised chart", "The chart in service, with sizes added or dropped."),
}
_OBJECTIVE_LABELS: dict[Objective, str] = {"cost": "minimum cost", "fit": "maximum fit", "distance": "minimum distance"}
# A staggered chart is harder to label, so it must gain a point in one class, and 1 in 1,000 in the other.
_MIN_RECOMMENDED_GAIN, _MIN_DISPLAYED_GAIN = 0.01, 0.001


def format_tradeoffs(study: ChartStudy) -> list[str]:
    """Return a sentence on what the main alternatives would gain and lose against this chart."""
    sentences: list[str] = []
    if change := _format_change(study, "full"):
        subject = (
            f"An ordinary chart, designed for full measurements but issued by {format_labels(study.chart.issue_by)}"
        )
        sentences.append(f"{subject}, {change}.")
    if study.kind == "plain" and not recommend_staggered(study) and (change := _format_change(study, "graded")):
        objective = study.alternatives["graded"].objective
        text = f"A staggered chart designed for {_OBJECTIVE_LABELS[objective]} {change}."
        sentences.append(Message(text, code="staggered_gain", hint=_format_staggered_hint(objective)))
    return sentences


def recommend_staggered(study: ChartStudy) -> Message | None:
    """Return a recommendation if the staggered alternative has both more good fits and fewer poor ones."""
    alternative = study.alternatives.get("graded") if study.kind == "plain" else None
    if not (alternative and (other := alternative.metrics.classes) and (own := study.evidence.classes)):
        return None
    gains = (other.good - own.good, own.poor - other.poor)
    if min(gains) < _MIN_DISPLAYED_GAIN or max(gains) < _MIN_RECOMMENDED_GAIN:
        return None
    text = (
        "A staggered chart gives more good fits and fewer poor ones, so choose it unless you need a plain grid. "
        f"Designed for {_OBJECTIVE_LABELS[alternative.objective]}, it {_format_change(study, 'graded')}."
    )
    return Message(text, code="staggered_better", hint=_format_staggered_hint(alternative.objective), value=gains[0])


def format_alternatives(study: ChartStudy) -> str:
    """Return a sentence with each kind of chart's objective and held-out result, or "" if there is only this one."""
    results = []
    for kind, alternative in study.alternatives.items():
        metrics = alternative.metrics
        result = UNITS[study.chart.unit].format(metrics.mean_loss.value, 2)
        if metrics.classes:
            result = f"{metrics.classes.good:.1%} good, {metrics.classes.poor:.1%} poor"
        results.append(f"{KIND_DESCRIPTIONS[kind][0]} for {_OBJECTIVE_LABELS[alternative.objective]}: {result}.")
    return " ".join(["Compared on the same people.", *results]) if len(results) > 1 else ""


def build_alternatives_table(study: ChartStudy) -> ReportTable | None:
    """Return each kind of chart's objective and held-out metrics, or None if there is only this one."""
    if len(study.alternatives) < 2:
        return None
    objectives = dict.fromkeys(alternative.objective for alternative in study.alternatives.values())
    aims = [f"“{_OBJECTIVE_LABELS[name].capitalize()}” aims to {OBJECTIVE_DESCRIPTIONS[name]}." for name in objectives]
    note = "Other kinds of chart with the same limit on sizes, tested on the same people. This one is highlighted."
    columns = [ReportColumn("Kind", "text"), ReportColumn("Objective", "text"), *_build_metric_columns(study)]
    rows = [
        [KIND_DESCRIPTIONS[kind][0], _OBJECTIVE_LABELS[item.objective], *_build_metric_cells(item.metrics, study)]
        for kind, item in study.alternatives.items()
    ]
    title = "Comparison of methods" if "kmeans-grid" in study.alternatives else "Comparison of charts"
    return ReportTable(title, " ".join([note, *aims]), columns, rows, list(study.alternatives).index(study.kind))


def build_groups_table(study: ChartStudy) -> ReportTable | None:
    """Return the held-out metrics of each group, or None if there are no reportable groups."""
    groups = study.evidence.groups
    columns = [ReportColumn("Group", "text"), ReportColumn("Tested"), ReportColumn("Share of people", "share")]
    columns += _build_metric_columns(study)
    rows = [[group.name, group.people, group.share, *_build_metric_cells(group, study)] for group in groups]
    title = f"By {study.evidence.grouped_by}"
    return ReportTable(title, "The held-out results within each group.", columns, rows) if groups else None


def build_curve_table(study: ChartStudy) -> ReportTable:
    """Return the held-out metrics of each number of sizes, with this chart's highlighted."""
    curve = study.size_count_curve
    rows = [[size_count, *_build_metric_cells(metrics, study)] for size_count, metrics in curve.items()]
    columns = [ReportColumn("Sizes"), *_build_metric_columns(study)]
    return ReportTable("", "", columns, rows, list(curve).index(len(study.chart)))


def plot_coverage_curve(study: ChartStudy) -> Plot:
    """Plot the held-out good and poor fits, or the mean loss if there are no tolerances, by number of sizes."""
    size_counts = list(study.size_count_curve)
    curve = study.size_count_curve.values()
    if study.evidence.fitted:
        traces = [
            *_iter_curve_traces(study, "Good fit", BLUE, [point.fitted for point in curve if point.fitted]),
            *_iter_curve_traces(study, "Poor fit", ORANGE, [point.poor for point in curve if point.poor]),
        ]
        y_axis = build_axis("Held-out people", range=[0, 1.02], **PERCENT_AXIS)
    else:
        traces = list(_iter_curve_traces(study, "Mean distance", BLUE, [point.mean_loss for point in curve]))
        y_axis = build_axis(f"Mean distance to a size, {study.chart.unit}", rangemode="tozero")
    x_range = [0, 1.05 * max(size_counts[-1], 1.5 * len(study.chart))]
    x_axis = build_axis("Number of sizes", range=x_range, dtick=max(1, 5 * round(size_counts[-1] / 40)))
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    return build_plot(traces, x_axis, y_axis, showlegend=bool(study.evidence.fitted), legend=legend)


def _iter_curve_traces(
    study: ChartStudy, name: str, colour: str, estimates: Sequence[IntervalEstimate]
) -> Iterator[Plot]:
    """Yield the interval band, the line and this chart's marker for `estimates`, one for each number of sizes."""
    size_counts = list(study.size_count_curve)
    unit_factor, number_format = (1.0, ".1%") if study.evidence.fitted else (UNITS[study.chart.unit].factor, ".2f")
    values, low, high = (
        np.array([(point.value, point.low, point.high) for point in estimates]).T / unit_factor
    ).tolist()
    hover = {"hovertemplate": f"%{{x}} sizes: %{{y:{number_format}}}<extra></extra>"}
    value = values[size_counts.index(len(study.chart))]
    yield build_band(size_counts, low, high, colour)
    line = {"x": size_counts, "y": to_json_list(values), "mode": "lines+markers", "line": {"color": colour}}
    yield {"name": name, **line, **hover}
    yield {
        "x": [len(study.chart)],
        "y": [value],
        "mode": "markers+text",
        "marker": {"color": colour, "size": 13, "line": {"color": INK, "width": 2}},
        "texttemplate": f"This chart: %{{y:{number_format}}}",
        "textposition": "bottom right" if study.evidence.fitted and value > 0.9 else "top right",
        "cliponaxis": False,
        "showlegend": False,
        **hover,
    }


def describe_staggered_design(study: ChartStudy) -> str:
    """Return how to get the staggered alternative without naming options, for a page, or "" if there is none."""
    if not (alternative := study.alternatives.get("graded")):
        return ""
    label = _OBJECTIVE_LABELS[alternative.objective]
    return f"To get it, design the chart again with the plain grid turned off and {label} as the objective."


def _format_staggered_hint(objective: Objective) -> Text:
    """Return the options that give the staggered alternative, which has this `objective`."""
    return Text("For that chart, turn {@plain} off and set {@loss} to {}.", objective)


def _format_change(study: ChartStudy, kind: str) -> str:
    """Return a predicate on the fit classes of the chart of this `kind` against this one's, or "" if it has none."""
    own = study.evidence.classes
    other = study.alternatives[kind].metrics.classes if kind in study.alternatives else None
    if not (own and other):
        return ""
    points = round(100 * other.good, 1) - round(100 * own.good, 1)
    return (
        f"would give {other.good:.1%} a good fit ({abs(points):.1f} points {'fewer' if points < 0 else 'more'}) "
        f"and {format_per_thousand(other.poor)} in 1,000 a poor one (against {format_per_thousand(own.poor)})"
    )


def _build_metric_columns(study: ChartStudy) -> list[ReportColumn]:
    """Return the columns for the fit classes, if the chart has tolerances or ranges, and for the mean loss."""
    columns = [ReportColumn("Good", "share"), ReportColumn("95% interval")]
    columns += [ReportColumn("Acceptable", "share"), ReportColumn("Poor", "share")]
    return [*(columns if study.evidence.fitted else []), ReportColumn(f"Mean distance, {study.chart.unit}", "mean")]


def _build_metric_cells(metrics: FitMetrics, study: ChartStudy) -> list[Cell]:
    """Return the cells of `_build_metric_columns`, with the mean loss in the chart's unit."""
    cells: list[Cell] = []
    if metrics.fitted and metrics.poor:
        cells = [metrics.fitted.value, format_share_interval(metrics.fitted), metrics.acceptable, metrics.poor.value]
    return [*cells, metrics.mean_loss.value / UNITS[study.chart.unit].factor]
