"""The shared style of plots. They are built as plotly.js JSON, which is far faster than plotly's Python objects."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from sloper.core.arrays import Floats

Plot = dict[str, Any]

INK, BLUE, ORANGE, GREY, RULE = "#1c2733", "#2b6cb0", "#c2500f", "#66727f", "#e3e8ee"
LIGHT_GREY = "#b4bec9"
PERCENT_AXIS = {"tickformat": ".0%"}
_MAX_LABEL_LENGTH = 26  # a longer label leaves no width for the bars on a phone


def build_plot(traces: Sequence[Plot], x_axis: Plot, y_axis: Plot, height: int = 340, **layout: Any) -> Plot:
    """Return a figure `height` pixels high. `layout` overrides the default plotly layout attributes."""
    defaults = {
        "height": height,
        "margin": {"l": 56, "r": 16, "t": 12, "b": 48},
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": list(traces), "layout": {**defaults, "xaxis": x_axis, "yaxis": y_axis, **layout}}


def build_axis(title: str = "", **settings: Any) -> Plot:
    """Return an axis that cannot be zoomed. `settings` are plotly axis attributes."""
    style = {"gridcolor": RULE, "zeroline": False, "fixedrange": True, "automargin": True}
    return {"title": {"text": escape_label(title), "standoff": 8}, **style, **settings}


def build_category_axis(labels: Sequence[str]) -> Plot:
    """Return a vertical axis with `labels` at 0, 1, 2 and so on from the top."""
    rows = list(range(len(labels)))
    tick_labels = [escape_label(label) + " " for label in labels]
    return build_axis(tickvals=rows, ticktext=tick_labels, range=[len(rows) - 0.5, -0.5], showgrid=False)


def escape_label(text: str) -> str:
    """Escape `text`, because plotly interprets HTML tags in labels."""
    return escape(text, quote=False)


def to_json_list(values: Floats | Sequence[float], decimals: int = 6) -> Any:
    """Return `values` as nested lists, rounded to `decimals` places, with None for NaN."""
    rounded_values = np.round(np.asarray(values, float), decimals)
    return np.where(np.isnan(rounded_values), None, rounded_values).tolist()  # type: ignore[call-overload]


def build_band(x: Sequence[float], low: Sequence[float], high: Sequence[float], colour: str = BLUE) -> Plot:
    """Return a trace that shades the area between `low` and `high`."""
    outline = {"x": to_json_list([*x, *x[::-1]]), "y": to_json_list([*low, *high[::-1]])}
    fill = {"fill": "toself", "fillcolor": colour, "opacity": 0.15}
    return {**outline, **fill, "mode": "none", "hoverinfo": "skip", "showlegend": False}


def plot_shares(labels: Sequence[str], shares: Sequence[float], title: str, colour: str = BLUE) -> Plot:
    """Return a horizontal bar chart of `shares` as percentages, with the first label at the top."""
    rows = list(range(len(labels)))
    bars = {"type": "bar", "orientation": "h", "x": to_json_list(shares), "y": rows, "marker": {"color": colour}}
    bar_labels = {"texttemplate": "%{x:.1%}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
    x_axis = build_axis(title, tickformat=".1~%", range=[0, 1.3 * max(*shares, 1e-3)])
    return build_plot([bars | bar_labels], x_axis, build_category_axis(labels), height=70 + 21 * len(labels))


def plot_stacked_bars(traces: Sequence[Plot], x_axis: Plot, labels: Sequence[str], height: int) -> Plot:
    """Return horizontal stacked bars with a legend. The traces' `y` values are indices into `labels`."""
    labels = [label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1] + "…" for label in labels]
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    y_axis = build_category_axis(labels)
    return build_plot(traces, x_axis, y_axis, height, barmode="stack", showlegend=True, legend=legend)
