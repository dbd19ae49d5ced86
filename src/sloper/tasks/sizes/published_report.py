"""The published method's section of a chart's report: its tables and plots."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.units import UNITS, Unit
from sloper.files.chart_sentences import describe_shares, format_measure_title
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.plots import BLUE, GREY, INK, ORANGE, PERCENT_AXIS, Plot, build_axis, build_plot, to_json_list
from sloper.sizing.naming.formatting import get_measure_label
from sloper.sizing.published.contours import Contours, OutlierRegion
from sloper.sizing.published.diagnostics import MethodDiagnostics
from sloper.sizing.published.genetic import GeneticSearchResult
from sloper.sizing.published.keys import KeySelection

_SIZE_RULE_DESCRIPTIONS = {"nearest": "the nearest size", "cell": "the size in the cell of their key measurements"}
_MID_BLUE = "#7fa9d8"
_COLOUR_SCALE = [[0, "#e4edf7"], [1, _MID_BLUE]]
_PALE_ORANGE = "rgba(194, 80, 15, 0.13)"
_ORANGE_LINE = {"color": ORANGE, "width": 1}


def build_published_context(diagnostics: object, chart: SizeChart) -> dict[str, Any]:
    """Return the values for published.html, from the `MethodDiagnostics` of `chart`."""
    assert isinstance(diagnostics, MethodDiagnostics)
    selection = diagnostics.key_selection
    clustering = diagnostics.clustering
    unit = UNITS[chart.unit]
    keys = [diagnostics.measures[index] for index in selection.keys]
    key_labels = [get_measure_label(key, chart.sex) for key in keys]
    return {
        "diagnostics": diagnostics,
        "key_labels": key_labels,
        "min_bin_count": MIN_REPORTED_COUNT,
        "eigenvalues": _build_eigenvalues_table(selection),
        "loadings": _build_loadings_table(selection, diagnostics.measures, key_labels, chart.sex),
        "shares": _build_shares_table(chart, keys),
        "losses": _build_losses_table(diagnostics, unit),
        "scree_plot": _plot_scree(selection.eigenvalues, len(keys)),
        "convergence_plot": _plot_convergence(clustering.search, unit) if clustering and clustering.search else None,
        "contour_plot": _plot_contours(clustering.contours, keys, chart) if clustering else None,
    }


def _build_eigenvalues_table(selection: KeySelection) -> ReportTable:
    """Return each principal component's eigenvalue, and its own and cumulative fractions of the variance."""
    shares = selection.eigenvalues / selection.eigenvalues.sum()
    columns = [ReportColumn("Component", "text"), ReportColumn("Eigenvalue")]
    columns += [ReportColumn("Variance", "share"), ReportColumn("Cumulative", "share")]
    components = enumerate(zip(selection.eigenvalues, shares, shares.cumsum(), strict=True), 1)
    rows = [[str(component), f"{value:.3f}", *variances] for component, (value, *variances) in components]
    return ReportTable("Eigenvalues", "", columns, rows)


def _build_loadings_table(
    selection: KeySelection, measures: Sequence[str], key_labels: Sequence[str], sex: Sex | None
) -> ReportTable:
    """Return each measurement's factor loadings, and whether it is a key (a grid axis) or which key it follows."""
    rows = []
    for index, name in enumerate(measures):
        role = "Key" if index in selection.keys else f"Follows {key_labels[selection.axis_by_measure[index]]}"
        loadings = (f"{round(loading, 3) + 0:.3f}" for loading in selection.loadings[index])  # + 0 avoids "-0.000"
        rows.append([format_measure_title(name, sex), *loadings, role])
    factors = [ReportColumn(f"Factor {axis + 1}") for axis in range(len(selection.keys))]
    columns = [ReportColumn("Measurement", "text"), *factors, ReportColumn("Role", "text")]
    return ReportTable("Loadings, after varimax rotation", "", columns, rows)


def _build_shares_table(chart: SizeChart, keys: Sequence[str]) -> ReportTable:
    """Cross-tabulate the sizes' shares. The key with the fewest levels gives the columns, so that it fits a page."""
    unit = UNITS[chart.unit]
    levels = {key: sorted({size.body[key] for size in chart.sizes}) for key in keys}
    column_key = min(keys, key=lambda key: len(levels[key])) if len(keys) > 1 else ""
    column_levels = levels.get(column_key, [])
    row_keys = [key for key in keys if key != column_key]
    shares: dict[tuple[float, ...], dict[float, float]] = defaultdict(dict)
    for size in chart.sizes:
        shares[tuple(size.body[key] for key in row_keys)][size.body[column_key] if column_key else 0] = size.share or 0
    titles = {key: f"{format_measure_title(key, chart.sex)}, {unit.name}" for key in keys}
    columns = [ReportColumn(titles[key], "text") for key in row_keys]
    columns += [ReportColumn(unit.format_number(level), "share", titles[column_key]) for level in column_levels]
    columns.append(ReportColumn("All", "share"))
    rows: list[list[Cell]] = [
        [*map(unit.format_number, row_levels), *map(row.get, column_levels), sum(row.values())]
        for row_levels, row in sorted(shares.items())
    ]
    column_totals = [sum(row.get(level, 0) for row in shares.values()) for level in column_levels]
    rows.append(["All", *[None] * (len(row_keys) - 1), *column_totals, sum(size.share or 0 for size in chart.sizes)])
    note = f"For each size, the share of all people who {describe_shares(chart)}."
    if column_key:
        note += " A blank is a size that is not stocked."
    return ReportTable("Size shares, key by key", note, columns, rows, highlight_index=len(rows) - 1)


def _build_losses_table(diagnostics: MethodDiagnostics, unit: Unit) -> ReportTable:
    """Return the loss (distance to the assigned size) in `unit`, for everyone and, if any were trimmed, for inliers."""
    losses = {"Everyone": diagnostics.loss}
    note = f"Each person's distance to {_SIZE_RULE_DESCRIPTIONS[diagnostics.size_rule]}, in the design sample."
    if (clustering := diagnostics.clustering) and clustering.inlier_loss.person_count < diagnostics.loss.person_count:
        losses["Covered people only"] = clustering.inlier_loss
        note += " The method minimises the first row, so it gains nothing by dropping people."
        note += " The second row is how the paper seems to count."
    columns = [ReportColumn("Sample", "text"), ReportColumn("People")]
    columns += [ReportColumn(f"{title}, {unit.name}", "mean") for title in ("Total", "Mean", "Standard deviation")]
    rows: list[list[Cell]] = [
        [name, loss.person_count, *(value / unit.factor for value in (loss.total, loss.mean, loss.sd))]
        for name, loss in losses.items()
    ]
    return ReportTable("Loss", note, columns, rows)


def _plot_scree(eigenvalues: Floats, factor_count: int) -> Plot:
    """Plot the eigenvalues with the first `factor_count` highlighted, and the Kaiser criterion's threshold of 1."""
    components = list(range(1, len(eigenvalues) + 1))
    line = {
        "x": components,
        "y": to_json_list(eigenvalues),
        "mode": "lines+markers",
        "line": {"color": GREY, "width": 1.5},
        "marker": {"size": 10, "color": [BLUE if component <= factor_count else GREY for component in components]},
        "hovertemplate": "%{y:.3f}<extra></extra>",
    }
    threshold = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 1, "y1": 1, "line": _ORANGE_LINE}
    y_axis = build_axis("Eigenvalue", rangemode="tozero")
    return build_plot([line], build_axis("Component", dtick=1), y_axis, height=260, shapes=[threshold])


def _plot_convergence(search: GeneticSearchResult, unit: Unit) -> Plot:
    """Plot the mean and the best total loss in each generation of the genetic search."""
    lines = [
        {
            "name": name,
            "x": list(range(1, len(losses) + 1)),
            "y": to_json_list(np.array(losses) / unit.factor),
            "mode": "lines+markers",
            "line": {"color": colour},
            "hovertemplate": "%{y:,.1f}<extra></extra>",
        }
        for name, colour, losses in (
            ("Mean of the generation", GREY, [generation.mean_loss for generation in search.history]),
            ("Best", BLUE, [generation.best_loss for generation in search.history]),
        )
    ]
    x_axis = build_axis("Generation", dtick=len(search.history) // 20 + 1)
    y_axis = build_axis(f"Total loss, {unit.name}", tickformat=",~f")
    return build_plot(lines, x_axis, y_axis, height=280, showlegend=True, legend={"orientation": "h", "y": 1.12})


def _plot_contours(contours: Contours, keys: Sequence[str], chart: SizeChart) -> Plot:
    """Plot the density, the clusters' contour, the outlier regions and the sizes over the first one or two `keys`."""
    unit = UNITS[chart.unit]
    positions = np.array([[size.body[key] for key in keys[:2]] for size in chart.sizes]).T / unit.factor
    centres = []
    axes = []
    for axis_index, edges_mm in enumerate(contours.edges):
        edges = edges_mm / unit.factor
        centres.append(to_json_list((edges[1:] + edges[:-1]) / 2))
        title = f"{format_measure_title(keys[axis_index], chart.sex)}, {unit.name}"
        axis_range = _compute_axis_range(contours, axis_index, positions[axis_index], unit)
        axes.append(build_axis(title, range=axis_range, showgrid=False, showline=True, ticks="outside"))
    size_markers = {"x": to_json_list(positions[0]), "mode": "markers", "marker": {"color": INK, "size": 6}}
    size_markers["cliponaxis"] = False
    if len(axes) == 1:
        marker = {"color": _MID_BLUE, "line": {"color": BLUE, "width": (2 * contours.inside_mask).tolist()}}
        traces = [{"type": "bar", "x": centres[0], "y": to_json_list(contours.shares), "marker": marker}]
        size_markers["y"] = [0] * len(chart)
        axes.append(build_axis("People", rangemode="tozero", **PERCENT_AXIS))
    else:
        bins = {"x": centres[0], "y": centres[1], "showscale": False}
        heatmap = {"type": "heatmap", "z": to_json_list(contours.shares.T), "zmin": 0, "colorscale": _COLOUR_SCALE}
        outline = {
            "type": "contour",
            "z": contours.inside_mask.T.astype(int).tolist(),
            "contours": {"start": 0.5, "end": 0.5, "size": 1, "coloring": "none"},
            "line": {"color": BLUE, "width": 2},
        }
        traces = [bins | heatmap, bins | outline]
        size_markers["y"] = to_json_list(positions[1])
    shapes = [_build_region_shape(region, unit) for region in contours.outlier_regions]
    return build_plot(
        [*traces, size_markers], axes[0], axes[1], height=440, shapes=shapes, hovermode=False, bargap=0.05
    )


def _build_region_shape(region: OutlierRegion, unit: Unit) -> Plot:
    """Return a rectangle labelled with the region's count. With one key, it has the full height of the plot."""
    low, high = (to_json_list(np.array(corner) / unit.factor) for corner in (region.low, region.high))
    y_extent = {"y0": low[1], "y1": high[1]} if len(low) > 1 else {"y0": 0, "y1": 1, "yref": "paper"}
    label = {"text": f"{region.person_count:,}", "textposition": "top left", "font": {"color": ORANGE}}
    style = {"fillcolor": _PALE_ORANGE, "line": _ORANGE_LINE, "label": label}
    return {"type": "rect", "x0": low[0], "x1": high[0], **y_extent, **style}


def _compute_axis_range(contours: Contours, axis_index: int, size_positions: Floats, unit: Unit) -> list[float]:
    """Return [low, high] in `unit` spanning the visible bins, outlier regions and sizes, plus half a bin.

    `axis_index` is 0 for x or 1 for y, and `size_positions` are the sizes' values on that axis, in `unit`.
    """
    edges = contours.edges[axis_index] / unit.factor
    bins = np.nonzero(contours.inside_mask | ~np.isnan(contours.shares))[axis_index]
    corners = [corner[axis_index] for region in contours.outlier_regions for corner in (region.low, region.high)]
    values = np.concatenate([edges[bins], edges[bins + 1], np.array(corners) / unit.factor, size_positions])
    margin = (edges[1] - edges[0]) / 2
    return [float(values.min() - margin), float(values.max() + margin)]
