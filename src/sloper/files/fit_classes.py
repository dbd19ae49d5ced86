"""The phrase, columns and table of fit classes that audits, comparisons, orders and simulations share."""

from collections.abc import Mapping, Sequence

from sloper.core.fit import FitClass
from sloper.core.metrics import ClassShares, GroupMetrics
from sloper.core.units import Unit
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable


def format_class_shares(shares: ClassShares) -> str:
    """Return a phrase such as "60.0% good, 30.0% acceptable and 10.0% poor fits"."""
    return f"{shares.good:.1%} good, {shares.acceptable:.1%} acceptable and {shares.poor:.1%} poor fits"


def build_class_columns(shares: Sequence[ClassShares | None], group: str = "") -> dict[ReportColumn, list[Cell]]:
    """Return a column for each fit class with a cell for each of `shares`, or {} if all of them are None."""
    return {
        ReportColumn(item.label.capitalize(), "share", group): [getattr(row, item.label, None) for row in shares]
        for item in FitClass
        if any(shares)
    }


def build_groups_table(
    groups_by_chart: Mapping[str, Sequence[GroupMetrics]], grouped_by: str, note: str, loss_unit: Unit | None = None
) -> ReportTable | None:
    """Return a row for each group and chart, or None if there are no groups. `loss_unit` adds the mean loss.

    Every chart must have the same groups, in the same order.
    """
    groups = [group for row in zip(*groups_by_chart.values(), strict=True) for group in row]
    if not groups:
        return None
    columns: dict[ReportColumn, list[Cell]] = {
        ReportColumn("Group", "text"): [group.name for group in groups],
        ReportColumn("Surveyed"): [group.people for group in groups],
        ReportColumn("Share of people", "share"): [group.share for group in groups],
    }
    if len(groups_by_chart) > 1:
        columns[ReportColumn("Chart", "text")] = [*groups_by_chart] * (len(groups) // len(groups_by_chart))
    columns |= build_class_columns([group.classes for group in groups])
    if loss_unit:
        losses: list[Cell] = [group.mean_loss.value / loss_unit.factor for group in groups]
        columns[ReportColumn(f"Mean loss, {loss_unit.name}", "mean")] = losses
    return ReportTable.from_columns(f"Fit by {grouped_by}", note, columns)
