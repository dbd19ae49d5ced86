"""An order's summary: the recommendation, who it fits, and the tables."""

from collections.abc import Iterator
from dataclasses import asdict

from sloper.files.chart_sentences import format_share_interval
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.ordering.order import Order
from sloper.reports.summary import Summary, format_count
from sloper.sizing.issue_inference import format_issue_measures
from sloper.tasks.order.tables import build_order_tables
from sloper.tasks.population_summary import build_fit_figures, format_fit_change, iter_fit_sentences


def build_order_summary(order: Order) -> Summary:
    """Return the summary of an order. Its first message is the recommendation."""
    return Summary(
        metrics={
            "quantities": dict(order.quantities),
            "total": order.total_quantity,
            "cost": order.cost,
            "special_orders": order.special.quantity,
            "fit": order.fit and build_fit_figures(order.fit),
            "fit_change": order.fit_change and asdict(order.fit_change),
            "issue_by": list(order.issue_by),
        },
        messages=[
            *iter_recommendation(order),
            *(iter_fit_sentences(order.fit) if order.fit else ()),
            *iter_consequences(order),
        ],
        warnings=order.warnings,
        tables=build_order_tables(order),
        notes=[*format_row_counts(order.provenance, order.survey_size), *_iter_price_notes(order)],
        input_table=build_columns_table(order.provenance),
    )


def iter_recommendation(order: Order) -> Iterator[str]:
    """Yield sentences on what to buy, its cost if the price is known, and the change from the old chart."""
    settings = order.settings
    wearers = f"{'' if settings.people else 'about '}{format_count(order.person_count, 'wearer')}"
    sizing = f", sized by {format_issue_measures(order.issue_by)}" if order.issue_by else ""
    if order.total_quantity:
        items = format_count(order.total_quantity, "item")
        sizes = format_count(sum(line.quantity > 0 for line in order.lines), "size")
        cost = f", at a cost of {order.cost:,.0f}," if settings.has_unit_cost else ""
        allowance = f" with {settings.per_person} each" if settings.per_person > 1 else ""
        yield f"Buy {items} in {sizes}{cost} for {wearers}{allowance}{sizing}."
    else:
        yield f"The stock covers {wearers}{sizing}."
    if order.old_stock_lines:
        text = f"The chart goes from {format_count(len(order.old_stock_lines), 'size')} to {len(order.chart)}"
        text += f": {format_fit_change(order.fit_change, order.person_count)}." if order.fit_change else "."
        used_count = sum(line.used for line in order.old_stock_lines)
        yield f"{text} {used_count:,} of {sum(line.on_hand for line in order.old_stock_lines):,} old items are used."
        if used_count:
            yield "The fit figures are for the new chart alone. Whoever is issued an old item gets the old chart's fit."


def iter_consequences(order: Order) -> Iterator[str]:
    """Yield sentences on a comparison's criteria, the special orders, who will come back, and the fill rate."""
    settings = order.settings
    if order.criteria_note:
        sizing = f" Both are issued from {format_issue_measures(order.issue_by)}." if order.issue_by else ""
        yield order.criteria_note + sizing
    if order.special_share:
        cost = f", at a cost of {order.special.cost:,.0f}" if settings.has_special_cost else ""
        yield (
            f"Expect {format_count(order.special.quantity, 'special order')} as well{cost}: "
            f"{order.special.share:.1%} of people (95% interval {format_share_interval(order.special_share)}) "
            f"{'are predicted at issue to have' if order.issue_by else 'have'} a poor fit in every size."
        )
    if order.fit and (share := order.fit.poor_in_stock_size.value):
        text = f"About {share * order.person_count:,.0f} people ({share:.1%}) "
        if order.special_share:
            yield (
                text + "will be issued a size that fits poorly, and come back. The order does not replace those items."
            )
        else:
            yield text + "are counted in their best size although it fits poorly, because the chart has no tolerances."
    if order.fill_rate is not None:
        text = f"Of those issued a stock size, {order.fill_rate:.1%} can expect to find it in stock."
        if level := settings.service_level:
            item_count = sum(line.safety_stock or 0 for line in order.lines)
            percent = f"{100 * level:g}%"
            text = f"A safety stock of {item_count:,} gives each size a service level of {percent} or more. {text}"
        yield text


def _iter_price_notes(order: Order) -> Iterator[str]:
    """Yield a note if a price is unset. Only order_details.csv and the API's `cost` then use its default."""
    if not (order.settings.has_unit_cost and (order.settings.has_special_cost or not order.special_share)):
        yield "Where no price is set, the costs in order_details.csv use an illustrative one."
