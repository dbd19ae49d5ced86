"""Plots of a chart's sizes over the density of people."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sloper.core.chart import Size, SizeChart
from sloper.core.measurements import get_measurement
from sloper.core.units import Unit, get_display_unit
from sloper.reports.plots import BLUE, ORANGE, PERCENT_AXIS, Plot, build_axis, build_plot, escape_label, to_json_list
from sloper.sizing.density import DensityHistogram
from sloper.sizing.naming.formatting import get_measure_label
from sloper.sizing.study import ChartStudy

_MID_BLUE = "#9cbfe3"
_COLOUR_SCALE = [[0, "#e4edf7"], [0.35, _MID_BLUE], [1, BLUE]]


def plot_densities(study: ChartStudy) -> list[Plot]:
    """Plot each density of the whole survey, with all the sizes over it."""
    chart = study.chart
    colour_bar = {"title": {"text": "People"}, "thickness": 10, "len": 0.6, "tickformat": ".1%", "outlinewidth": 0}
    plots = []
    for density in [density for density in study.densities if not density.slice_level]:
        if density.measures[0] == density.measures[1]:
            plots.append(_plot_histogram(density, chart))
        else:
            heatmap = _build_heatmap(density, chart) | {"colorbar": colour_bar}
            traces = [heatmap, *_build_size_traces(density, chart, chart.sizes)]
            plots.append(build_plot(traces, *_build_axes([density], chart), height=380))
    return plots


def plot_density_slices(study: ChartStudy) -> list[Plot]:
    """Plot the people and sizes at each level of the first axis, with shared axes and a shared colour scale."""
    chart = study.chart
    slices = {density.slice_level: density for density in study.densities if density.slice_level}
    densities = list(slices.values())
    max_share = max((np.nan_to_num(density.shares).max() for density in densities), default=0)
    margin = {"l": 48, "r": 10, "t": 30, "b": 44}
    plots = []
    for (name, level), density in slices.items():
        heatmap = _build_heatmap(density, chart) | {"showscale": False, "zmax": float(max_share)}
        sizes = [size for size in chart.sizes if size.body[name] == level]
        traces = [heatmap, *_build_size_traces(density, chart, sizes)]
        label = escape_label(
            f"{get_measure_label(name, chart.sex).capitalize()} {_get_unit(chart, name).format(level)}"
        )
        title = {"text": label, "font": {"size": 13}, "y": 0.96}
        plots.append(build_plot(traces, *_build_axes(densities, chart), height=270, title=title, margin=margin))
    return plots


def _build_heatmap(density: DensityHistogram, chart: SizeChart) -> Plot:
    """Return the plotly trace of `density`, with its bin edges in the chart's unit."""
    axes = zip(density.measures, density.edges, strict=True)
    x, y = (to_json_list(edges / _get_unit(chart, name).factor) for name, edges in axes)
    scale = {"zmin": 0, "zmax": float(np.nanmax(density.shares, initial=1e-9)), "colorscale": _COLOUR_SCALE}
    return {"type": "heatmap", "x": x, "y": y, "z": to_json_list(density.shares.T), **scale, "hoverinfo": "skip"}


def _get_size_extent(chart: SizeChart, size: Size, name: str) -> tuple[float, ...]:
    """Return the size's (value, low, high) for the measurement `name`, in the chart's unit.

    An open end is drawn as far from the value as the other end is.
    """
    value = size.body[name]
    low, high = chart.get_ranges(size).get(name, (value, value))
    extent = (value, 2 * value - high if np.isinf(low) else low, 2 * value - low if np.isinf(high) else high)
    return tuple(end / _get_unit(chart, name).factor for end in extent)


def _get_unit(chart: SizeChart, name: str) -> Unit:
    """Return the unit in which `chart` displays the measurement `name`."""
    return get_display_unit(get_measurement(name).kind, chart.unit)


def _format_axis_title(chart: SizeChart, name: str) -> str:
    """Return a title such as "Chest girth, cm"."""
    return f"{get_measure_label(name, chart.sex).capitalize()}, {_get_unit(chart, name).name}"


def _build_size_traces(density: DensityHistogram, chart: SizeChart, sizes: Sequence[Size]) -> list[Plot]:
    """Return a box and a marker for each size. Sizes that differ only in other measurements share them."""
    names_by_box: dict[tuple[float, ...], list[str]] = defaultdict(list)
    for size in sizes:
        box = tuple(value for name in density.measures for value in _get_size_extent(chart, size, name))
        names_by_box[box].append(escape_label(size.name))
    x, left, right, y, bottom, top = np.array(list(names_by_box)).T
    line_break = np.full(len(names_by_box), np.nan)
    outlines = {
        "x": to_json_list(np.column_stack([left, right, right, left, left, line_break]).ravel()),
        "y": to_json_list(np.column_stack([bottom, bottom, top, top, bottom, line_break]).ravel()),
        "mode": "lines",
        "line": {"color": ORANGE, "width": 1.2},
        "hoverinfo": "skip",
    }
    markers = {
        "x": to_json_list(x),
        "y": to_json_list(y),
        "mode": "markers",
        "marker": {"color": ORANGE, "size": 7, "line": {"color": "white", "width": 1}},
        "text": ["<br>".join(names) for names in names_by_box.values()],
        "hovertemplate": "%{text}<br>%{x} × %{y}<extra></extra>",
    }
    return [outlines, markers]


def _build_axes(densities: Sequence[DensityHistogram], chart: SizeChart) -> tuple[Plot, Plot]:
    """Return x and y axes that span every size, and every bin that is visible in any of `densities`."""
    is_visible = np.any([~np.isnan(density.shares) for density in densities], axis=0)
    axes = []
    for axis_index, name in enumerate(densities[0].measures):
        edges = densities[0].edges[axis_index] / _get_unit(chart, name).factor
        bin_indices = np.flatnonzero(np.any(is_visible, axis=1 - axis_index))
        extents = (_get_size_extent(chart, size, name) for size in chart.sizes)
        values = np.concatenate([edges[bin_indices], edges[bin_indices + 1], *extents])
        margin = 0.04 * np.ptp(values) + 0.1
        axis_range = to_json_list([values.min() - margin, values.max() + margin])
        title = _format_axis_title(chart, name)
        axes.append(build_axis(title, range=axis_range, showgrid=False, showline=True, ticks="outside"))
    return axes[0], axes[1]


def _plot_histogram(density: DensityHistogram, chart: SizeChart) -> Plot:
    """Plot a chart that has one measurement, whose histogram is the diagonal of `density`."""
    name = density.measures[0]
    unit = _get_unit(chart, name)
    edges = density.edges[0] / unit.factor
    bars = {"type": "bar", "x": to_json_list((edges[1:] + edges[:-1]) / 2), "y": to_json_list(np.diag(density.shares))}
    bars |= {"marker": {"color": _MID_BLUE}, "hoverinfo": "skip"}
    markers = {
        "x": to_json_list(chart.to_matrix()[:, 0] / unit.factor),
        "y": [0] * len(chart),
        "mode": "markers",
        "hoverinfo": "skip",
        "marker": {"color": ORANGE, "size": 9},
        "cliponaxis": False,
    }
    full_height_box = {"type": "rect", "y0": 0, "y1": 1, "yref": "paper", "line": {"color": ORANGE, "width": 1}}
    extents = [_get_size_extent(chart, size, name) for size in chart.sizes]
    boxes = [full_height_box | {"x0": low, "x1": high} for _, low, high in extents if low < high]
    # Upright labels do not collide, however long the names are.
    label_style = {"y": 0, "yshift": 8, "yanchor": "bottom", "textangle": -90, "showarrow": False, "bgcolor": "#fffc"}
    labels = [
        label_style | {"x": size.body[name] / unit.factor, "text": escape_label(size.name)} for size in chart.sizes
    ]
    x_axis = build_axis(_format_axis_title(chart, name))
    y_axis = build_axis("People", rangemode="tozero", **PERCENT_AXIS)
    return build_plot([bars, markers], x_axis, y_axis, shapes=boxes, annotations=labels, bargap=0.03)
