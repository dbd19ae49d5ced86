"""The sentences, figures and table on fit that an order's summary and a simulation's share."""

from collections.abc import Iterator, Mapping
from typing import Any

from sloper.core.metrics import format_group_name
from sloper.files.fit_classes import build_groups_table, format_class_shares
from sloper.files.report_table import ReportTable
from sloper.ordering.chart_fit import ChartFit
from sloper.sizing.statistics import FitChange


def build_fit_figures(fit: ChartFit) -> dict[str, Any]:
    """Return `fit` as the API gives it."""
    worst = fit.worst_group
    return {
        "fitted": fit.fitted,
        "acceptable": fit.acceptable,
        "poor": fit.poor,
        "poor_in_stock_size": fit.poor_in_stock_size,
        "worst_group": worst and {"name": worst.name, "fitted": worst.fitted, "poor": worst.poor},
    }


def iter_fit_sentences(fit: ChartFit) -> Iterator[str]:
    """Yield a sentence on the fit classes, then one on the worst-served group if groups are reported."""
    yield f"Wearers get {format_class_shares(fit.classes)}."
    if (group := fit.worst_group) and group.classes:
        name = format_group_name(group.name, fit.grouped_by)
        yield f"The worst-served group is {name}, with {format_class_shares(group.classes)}."


def build_worst_group_bar(fit: ChartFit | None) -> tuple[str, float, float] | None:
    """Return the arguments of the `fit_bar` macro for the worst-served group, or None if there is none."""
    if not (fit and (group := fit.worst_group) and group.classes):
        return None
    return f"Worst served: {format_group_name(group.name, fit.grouped_by)}", group.classes.good, group.classes.poor


def format_fit_change(change: FitChange, person_count: int) -> str:
    """Return a clause on how many of `person_count` people get a better fit class, and how many a worse one."""
    return (
        f"of {person_count:,} people, about {change.gained * person_count:,.0f} get a better fit class "
        f"({change.gained:.1%}) and {change.lost * person_count:,.0f} a worse one ({change.lost:.1%})"
    )


def build_issued_groups_table(fits: Mapping[str, ChartFit]) -> ReportTable | None:
    """Return the fit classes of each group in each chart of `fits`, or None if no groups are reported."""
    if not fits:
        return None
    groups = {name: fit.groups for name, fit in fits.items()}
    grouped_by = next(iter(fits.values())).grouped_by
    return build_groups_table(groups, grouped_by, "The fit of the size that each person is issued.")
