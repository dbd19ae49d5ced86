"""The files of an order: its HTML report, its CSV tables and its workbook."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap

from sloper.files.csv_writer import Cell, render_csv, render_rows_csv
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.files.workbook import render_workbook
from sloper.ordering.order import Order, OrderLine
from sloper.reports import plots
from sloper.reports.pages import render_page
from sloper.tasks.order.summary import build_order_summary, iter_consequences, iter_recommendation
from sloper.tasks.order.tables import build_body_columns, build_label_columns, list_order_lines
from sloper.tasks.population_summary import build_worst_group_bar
from sloper.tasks.saving import OutputFiles, is_file_path, render_directory, render_file

_TITLE = "Order by size"
_NOTE_WIDTH = 60  # in characters: the width of a workbook's widest column


def _render_report(order: Order) -> bytes:
    """Return order.html."""
    return render_page(
        "sloper.tasks.order",
        title=_TITLE,
        order=order,
        summary=build_order_summary(order),
        recommendation=iter_recommendation(order),
        consequences=iter_consequences(order),
        worst_group_bar=build_worst_group_bar(order.fit),
        plot=_plot_supply(order),
    )


def _render_order_csv(order: Order) -> bytes:
    """Return order.csv: each size's quantity, its other names, and the body that identifies it in later orders."""
    columns: dict[str, Sequence[Cell]] = {
        "size": order.chart.names,
        "quantity": [line.quantity for line in order.lines],
        **build_label_columns(order),
        **{f"{name}_{unit.name}": values for (name, unit), values in build_body_columns(order).items()},
    }
    return render_csv([list(columns), *zip(*columns.values(), strict=True)])


def _plot_supply(order: Order) -> plots.Plot:
    """Return stacked bars of each size's stock and purchases, with a marker at its expected demand."""
    lines = order.lines
    series = {
        "On hand": ([line.on_hand for line in lines], plots.GREY),
        "Old stock": ([line.from_old_stock for line in lines], plots.LIGHT_GREY),
        "To buy": ([line.quantity for line in lines], plots.BLUE),
    }
    trace_style = {"y": list(range(len(lines))), "hovertemplate": "%{x:,.0f}"}
    bars = [
        {"type": "bar", "orientation": "h", "name": name, "x": quantities, "marker": {"color": colour}, **trace_style}
        for name, (quantities, colour) in series.items()
        if any(quantities)
    ]
    marker = {"symbol": "diamond", "size": 8, "color": plots.ORANGE, "line": {"color": "white", "width": 1}}
    demand = [round(line.expected_demand, 1) for line in lines]
    traces = [*bars, {"name": "Expected demand", "x": demand, "mode": "markers", "marker": marker, **trace_style}]
    x_axis = plots.build_axis("Items", rangemode="tozero")
    return plots.plot_stacked_bars(traces, x_axis, [line.size for line in lines], height=110 + 21 * len(lines))


def _build_details_row(line: OrderLine) -> dict[str, Cell]:
    """Return one size's row of order_details.csv, by column header."""
    return {
        "size": line.size,
        "quantity": line.quantity,
        "pack": line.pack_size,
        "cost": round(line.cost, 2),
        "share": round(line.share, 6),
        "expected": round(line.expected_demand, 2),
        "safety_stock": line.safety_stock,
        "on_hand": line.on_hand,
        "from_old": line.from_old_stock,
        "chance_of_lasting": None if line.service_level is None else round(line.service_level, 4),
    }


def _render_order_workbook(order: Order) -> bytes:
    """Return order.xlsx: a sheet for each summary table, then one with the messages, warnings and notes."""
    summary = build_order_summary(order)
    topics = {"Order": summary.messages, "Warning": summary.warnings, "Survey": summary.notes}
    rows = [
        ["" if line_index else topic, line]
        for topic, messages in topics.items()
        for message in messages
        for line_index, line in enumerate(wrap(message, _NOTE_WIDTH))
    ]
    notes = ReportTable("Notes", "", [ReportColumn("About", "text"), ReportColumn("Note", "text")], rows)
    return render_workbook(_TITLE, [*summary.tables, notes])


ORDER_FILES = {
    "order.csv": _render_order_csv,
    "order_details.csv": lambda order: render_rows_csv(list(map(_build_details_row, list_order_lines(order)))),
    "order.xlsx": _render_order_workbook,
    "order.html": _render_report,
}


def render_order_outputs(order: Order, path: Path) -> OutputFiles:
    """Return one file in the format of `path`'s suffix, or every file if `path` is a directory."""
    render = render_file if is_file_path(path) else render_directory
    return render(order, path, ORDER_FILES)
