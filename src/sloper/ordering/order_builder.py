"""Building an order: checking the stock tables, estimating the tariff, and collecting the fit and the warnings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.errors import InputError, format_names
from sloper.core.messages import Message, Text
from sloper.ordering.order import Order
from sloper.ordering.planning import OrderPlan, OrderPlanner
from sloper.ordering.population import Changeover, WearerPopulation, iter_coverage_warnings
from sloper.ordering.settings import OrderSettings
from sloper.ordering.stock import (
    SizeCounts,
)
from sloper.ordering.stock_checks import align_stock_tables
from sloper.ordering.tariff import SizeTariff
from sloper.sizing.statistics import compare_assignments, compute_transitions

NEW_CHART, OLD_CHART = "The chart", "The old chart"


@dataclass(frozen=True)
class StockRecords:
    """An order's stock tables as counts by size index, and the warnings about them. An absent table is None."""

    on_hand: Ints
    issued: Ints | None
    old_stock: Ints | None
    warnings: tuple[Message, ...]

    @staticmethod
    def from_tables(
        charts: Mapping[str, SizeChart],
        stock: SizeCounts | None,
        issued: SizeCounts | None,
        old_stock: SizeCounts | None,
    ) -> "StockRecords":
        """Check each table against its chart. `old_stock` requires `charts[OLD_CHART]`."""
        tables = {"stock": stock, "issued": issued, "old_stock": old_stock}
        counts, warnings = align_stock_tables(charts[NEW_CHART], charts.get(OLD_CHART), tables)
        if issued is not None and not counts["issued"].any():
            raise InputError(Text("{@issued} has no quantity above 0."), code="no_quantities", option="issued")
        on_hand = counts.get("stock", np.zeros(len(charts[NEW_CHART]), np.int64))
        return StockRecords(on_hand, counts.get("issued"), counts.get("old_stock"), tuple(warnings))


def build_order(
    charts: Mapping[str, SizeChart],
    population: WearerPopulation,
    settings: OrderSettings,
    records: StockRecords,
    *,
    has_special_orders: bool,
    unit: str,
) -> Order:
    """Return the order for `charts[NEW_CHART]`, with measurements shown in `unit`. See `plan_order`.

    Without `has_special_orders`, everyone is counted in their best size.
    """
    chart = charts[NEW_CHART]
    weights = population.survey.weights
    assignment = population.match_chart(chart)
    if assignment.is_special_order.all():
        hint = "Check the chart's units, and that it lists body measurements."
        raise InputError("Every size is a poor fit for everyone in the survey.", code="no_coverage", hint=hint)
    lookup_assignment = population.match_by_lookup(chart, assignment) if settings.people else None
    assignments = [assignment] if lookup_assignment is None else [assignment, lookup_assignment]
    if not has_special_orders:
        assignments = [replace(item, is_special_order=np.zeros(len(weights), bool)) for item in assignments]
    assignment = assignments[0]
    fit = population.evaluate_fit(chart, assignment)
    old_assignment = old_fit = fit_change = None
    criteria_note = ""
    if records.old_stock is not None:
        old_assignment = population.match_chart(charts[OLD_CHART])
        old_fit = population.evaluate_fit(charts[OLD_CHART], old_assignment)
        fit_change = compare_assignments(old_assignment, assignment, weights) if fit and old_fit else None
        criteria_note = population.format_criteria({"the old chart": charts[OLD_CHART], "the new chart": chart})
    (planner, issued_weight), *alternatives = (
        _build_planner(charts, item, old_assignment, weights, settings, records) for item in assignments
    )
    plan = replace(planner, alternatives=tuple(alternative for alternative, _ in alternatives)).build_plan()
    return Order(
        chart=chart,
        lines=plan.lines[:-1],
        special=plan.lines[-1],
        special_share=fit.special if fit and has_special_orders else None,
        fit=fit,
        old_fit=old_fit,
        fit_change=fit_change,
        criteria_note=criteria_note,
        issue_by=population.get_issue_measures(chart),
        covers_lookup_table=lookup_assignment is not None,
        old_stock_lines=plan.old_stock_lines,
        person_count=plan.person_count,
        fill_rate=plan.fill_rate,
        issued_weight=issued_weight,
        settings=settings,
        unit=unit,
        survey_size=len(weights),
        provenance=population.survey.provenance,
        warnings=(
            *records.warnings,
            *population.iter_warnings(charts),
            *iter_coverage_warnings({NEW_CHART: fit}),
            *_iter_plan_warnings(plan, settings),
        ),
    )


def _build_planner(
    charts: Mapping[str, SizeChart],
    assignment: Assignment,
    old_assignment: Assignment | None,
    weights: Floats,
    settings: OrderSettings,
    records: StockRecords,
) -> tuple[OrderPlanner, float | None]:
    """Return the planner for the demand of `assignment`, and the weight of past issues in its tariff."""
    chart = charts[NEW_CHART]
    tariff_indices = assignment.get_tariff_indices(len(chart))
    tariff = SizeTariff.from_survey(tariff_indices, weights, len(chart))
    issued_weight = settings.issued_weight
    if records.issued is not None:
        history = records.issued / settings.per_person
        if issued_weight is None:
            issued_weight = tariff.compute_pooled_weight(history.sum())
        tariff = tariff.blend_history(history, issued_weight)
    changeover = None
    if old_assignment is not None and records.old_stock is not None:
        old_chart = charts[OLD_CHART]
        transitions = compute_transitions(old_assignment, assignment, len(old_chart), len(chart), weights)
        changeover = Changeover.from_transitions(old_chart, records.old_stock, transitions)
    return OrderPlanner(chart, tariff, records.on_hand, changeover, settings), issued_weight


def _iter_plan_warnings(plan: OrderPlan, settings: OrderSettings) -> Iterator[Message]:
    """Yield warnings of an order below the expected demand and of unused sizes."""
    lines = plan.lines[:-1]
    shortfall = sum(max(line.expected_demand - line.on_hand - line.from_old_stock - line.quantity, 0) for line in lines)
    if settings.people and shortfall > len(lines) * settings.per_person:  # more than rounding to whole people explains
        text = f"The order is about {shortfall:,.0f} items short of the expected demand of {settings.people:,} people."
        yield Message(text, code="order_shortfall", value=round(shortfall))
    if unused_sizes := [line.size for line in lines if not line.share]:
        text = f"Nobody in the survey is assigned to {format_names(unused_sizes)}."
        yield Message(text, code="unused_sizes", sizes=unused_sizes)
