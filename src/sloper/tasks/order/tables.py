"""The tables of an order, which the terminal, the report and the workbook share."""

from collections.abc import Mapping, Sequence

import numpy as np

from sloper.core.measurements import get_measurement
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.units import Unit, get_display_unit
from sloper.files.csv_writer import Cell
from sloper.files.fit_classes import build_class_columns
from sloper.files.lookup_pages import append_number_column
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.files.stock import is_reserved_header
from sloper.ordering.apportionment import round_largest_remainder
from sloper.ordering.order import Order, OrderLine
from sloper.tasks.population_summary import build_issued_groups_table

Columns = Mapping[ReportColumn, Sequence[Cell]]

_SHARE_EPSILON = 1e-12  # the rounding error of a sum of shares
_MAX_REPLACED_SIZES = 3  # the number of new sizes listed for each old size


def build_order_tables(order: Order) -> list[ReportTable]:
    """Return the order and its workings, then those that apply of: fit, fit by group, poor fits and old stock."""
    tables = (
        append_number_column(_build_purchase_table(order), order.chart),
        _build_breakdown_table(order),
        _build_fit_table(order),
        build_issued_groups_table(order.chart_fits),
        _build_poor_fits_table(order),
        _build_old_stock_table(order),
    )
    return [table for table in tables if table]


def list_order_lines(order: Order) -> list[OrderLine]:
    """Return the line of each size, then that of the special orders if they are counted."""
    return [*order.lines, order.special] if order.special_share else list(order.lines)


def build_label_columns(order: Order) -> dict[str, list[Cell]]:
    """Return each size's other names by header. A header that would mislead `read_stock` gets a suffix."""
    sizes = order.chart.sizes
    headers = dict.fromkeys(header for size in sizes for header in size.labels)
    return {
        f"{header} label" if is_reserved_header(header) else header: [size.labels.get(header) for size in sizes]
        for header in headers
    }


def build_body_columns(order: Order) -> dict[tuple[str, Unit], list[Cell]]:
    """Return the body that each size is cut for, by measurement name and display unit."""
    units = {name: get_display_unit(get_measurement(name).kind, order.unit) for name in order.chart.measures}
    return {
        (name, unit): [round(size.body[name] / unit.factor, 3) for size in order.chart.sizes]
        for name, unit in units.items()
    }


def _build_purchase_table(order: Order) -> ReportTable:
    """Return the quantity, packs and cost to buy of each stock size, then their totals."""
    lines = order.lines
    columns: dict[ReportColumn, Sequence[Cell]] = {
        ReportColumn("Size", "text"): [*order.quantities, "Total"],
        ReportColumn("Quantity"): [*order.quantities.values(), order.total_quantity],
    }
    if any(line.pack_size > 1 for line in lines):
        pack_counts = [line.quantity // line.pack_size for line in lines]
        columns[ReportColumn("Packs")] = [*pack_counts, sum(pack_counts)]
        columns[ReportColumn("Per pack")] = [*(line.pack_size for line in lines), None]
    if order.settings.has_unit_cost:
        columns[ReportColumn("Cost", "mean")] = [*(line.cost for line in lines), order.cost]
    for header, labels in build_label_columns(order).items():
        columns.setdefault(ReportColumn(header, "text"), [*labels, None])
    for (name, unit), values in build_body_columns(order).items():
        columns[ReportColumn(f"{get_measurement(name).label.capitalize()} ({unit.name})")] = [*values, None]
    note = "Each size has the body measurements that it is cut for."
    note += " Special orders are additional." if order.special_share else ""
    return ReportTable.from_columns("Order", note, columns, len(lines))


def _build_breakdown_table(order: Order) -> ReportTable:
    """Return how each size's quantity follows from its expected demand, safety stock and existing stock."""
    lines = list_order_lines(order)
    optional_columns: Columns = {
        ReportColumn("Safety stock"): [line.safety_stock for line in lines],
        ReportColumn("On hand"): [line.on_hand for line in lines],
        ReportColumn("Met by old stock"): [line.from_old_stock for line in lines],
    }
    columns: dict[ReportColumn, Sequence[Cell]] = {
        ReportColumn("Size", "text"): [line.size for line in lines],
        ReportColumn("Share of people", "share"): [line.share for line in lines],
        ReportColumn("Expected demand"): [round(line.expected_demand) for line in lines],
        **{column: cells for column, cells in optional_columns.items() if any(cells)},
        ReportColumn("To buy"): [line.quantity for line in lines],
    }
    note = f"In items, for {order.person_count:,} people."
    if order.fill_rate is not None:
        columns[ReportColumn("Chance of lasting", "share")] = [line.service_level for line in lines]
        note += " The chance that a size lasts allows for variation among wearers, and for the survey's sampling error."
    if order.covers_lookup_table:
        note += " It is the lower of those for issue by the chart's look-up table and by exact measurements."
    if order.issued_weight is not None:
        note += f" Past issues make up {order.issued_weight:.1%} of each size's share, and the survey the rest."
    return ReportTable.from_columns("Workings", note, columns)


def _build_fit_table(order: Order) -> ReportTable | None:
    """Return the fit classes in the old chart and in this one, or None if fit is unknown."""
    if not (fits := order.chart_fits):
        return None
    classes = [fit.classes for fit in fits.values()]
    columns: Columns = {ReportColumn("", "text"): list(fits), **build_class_columns(classes)}
    note = "Shares of all people, by the fit of the stock size chosen for them."
    return ReportTable.from_columns("Fit", note, columns)


def _build_poor_fits_table(order: Order) -> ReportTable | None:
    """Return the poor fits by cause, with their items if they are the special orders, or None if there are none."""
    if not (order.fit and order.fit.poor.value):
        return None
    causes = [f"{get_measurement(misfit.measure).label.capitalize()} {misfit.side}" for misfit in order.misfits]
    shares = [misfit.share for misfit in order.misfits]
    note = "People with a poor fit, by the measurement that is farthest over or under their size."
    if (other_share := order.fit.poor.value - sum(shares)) > _SHARE_EPSILON:
        causes.append("Other")
        shares.append(other_share)
        note += f" Other combines the causes that apply to under {MIN_REPORTED_COUNT} surveyed people."
    columns: dict[ReportColumn, Sequence[Cell]] = {
        ReportColumn("Main cause", "text"): [*causes, "Total"],
        ReportColumn("Share of people", "share"): [*shares, sum(shares)],
    }
    if order.issue_by or not order.special_share:
        return ReportTable.from_columns("Poor fits", note, columns, len(causes))
    line = order.special
    item_counts = round_largest_remainder(np.array(shares) * line.quantity / line.share, line.quantity).tolist()
    columns[ReportColumn("Items")] = [*item_counts, line.quantity]
    if order.settings.has_special_cost:
        costs = [item_count * order.settings.special_cost for item_count in item_counts]
        columns[ReportColumn("Cost", "mean")] = [*costs, line.cost]
    note += " These are expected numbers, for budgeting: each item is made on demand."
    return ReportTable.from_columns("Special orders", note, columns, len(causes))


def _build_old_stock_table(order: Order) -> ReportTable | None:
    """Return how much stock of each size of the replaced chart is used, or None if there is no such stock."""
    rows: list[list[Cell]] = []
    for line in order.old_stock_lines:
        if line.on_hand:
            new_sizes = [f"{name} ({items:,.0f})" for name, items in line.replaces.items()][:_MAX_REPLACED_SIZES]
            rows.append([line.size, line.on_hand, line.used, line.on_hand - line.used, ", ".join(new_sizes)])
    count_columns = map(ReportColumn, ("On hand", "Used", "Left over"))
    columns = [ReportColumn("Old size", "text"), *count_columns, ReportColumn("Mostly in place of", "prose")]
    note = "These are issued first, each to people for whom it is the best old size and fits acceptably or well."
    return ReportTable("Old stock", note, columns, rows) if rows else None
