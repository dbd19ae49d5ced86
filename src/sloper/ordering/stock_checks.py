"""Checking a task's stock tables against a chart and the chart that it replaces."""

from collections.abc import Mapping

from sloper.core.arrays import Ints
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.messages import Message, Option, Text
from sloper.ordering.stock import (
    SizeCounts,
    align_size_counts,
    iter_unverified_size_warnings,
    require_distinct_from_old_chart,
)


def require_old_chart_with_stock(old_chart: SizeChart | None, old_stock: SizeCounts | None) -> None:
    """Raise an `OptionError` if only one of `old_chart` and `old_stock` is given."""
    if (old_chart is None) != (old_stock is None):
        raise OptionError(Text("{@old_chart} and {@old_stock} must be given together."), code="missing_option")


def align_stock_tables(
    chart: SizeChart, old_chart: SizeChart | None, tables: Mapping[str, SizeCounts | None]
) -> tuple[dict[str, Ints], list[Message]]:
    """Return the counts by size index of each of `tables` that is not None, and the warnings about them.

    `tables` is by option name. "old_stock" is in the sizes of `old_chart`, and the others in those of `chart`.
    """
    counts = {}
    warnings: list[Message] = []
    for name, table in tables.items():
        if table is None:
            continue
        table_chart = old_chart if old_chart and name == "old_stock" else chart
        counts[name] = align_size_counts(table_chart, table, Option(name))
        if old_chart and name != "old_stock":
            require_distinct_from_old_chart(chart, old_chart, table, Option(name))
        warnings += iter_unverified_size_warnings(table_chart, table, Option(name), old_chart is not None)
    return counts, warnings
