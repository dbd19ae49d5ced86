"""The library function that plans an order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.fit import Fit
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text
from sloper.core.spec import UnitOption
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.ordering.order import Order
from sloper.ordering.order_builder import NEW_CHART, OLD_CHART, StockRecords, build_order
from sloper.ordering.settings import OrderSettings
from sloper.ordering.stock import SizeCounts
from sloper.ordering.stock_checks import require_old_chart_with_stock
from sloper.tasks.population import PopulationSpec, build_population, check_input_types


class OrderSpec(PopulationSpec, OrderSettings):
    """The options of `plan_order`."""

    unit: UnitOption = "cm"
    """The unit of bare numbers. If it is set, the order's files use it in place of the chart's unit."""


@limit_blas_threads()
def plan_order(
    chart: SizeChart,
    survey: Survey,
    *,
    quantity: int | str | None = None,
    people: int | str | None = None,
    service_level: float | str | None = None,
    per_person: int | None = None,
    pack: int | None = None,
    pack_of: SizeCounts | Sequence[str] | None = None,
    least: int | None = None,
    stock: SizeCounts | None = None,
    issued: SizeCounts | None = None,
    issued_weight: float | str | None = None,
    old_chart: SizeChart | None = None,
    old_stock: SizeCounts | None = None,
    unit_cost: float | None = None,
    special_cost: float | None = None,
    issue_by: Sequence[str] | str | None = None,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: Sequence[str] | None = None,
    mix: Mapping[str, float | str] | Sequence[str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
) -> Order:
    """Calculate how many of each size to buy. `quantity`, `people` or both are required.

    Args:
        chart: The sizes to buy.
        survey: A sample of the wearers. It needs only the measurements that are taken at issue.
        quantity: The exact number of items to buy in stock sizes. Special orders are additional.
        people: The number of wearers.
        service_level: With `people` only: each size's probability of no stockout, as 0.95 or "95%".
        per_person: The items issued to each person. The default is 1.
        pack: The items in a pack. Only whole packs are bought. The default is 1.
        pack_of: Pack sizes that override `pack`, by size name, as in "3XL=6".
        least: The minimum order quantity for each size whose stock does not cover its demand.
        stock: The items on hand or on order, by size name. A table from `read_stock` is checked against `chart`.
        issued: The items issued in the past, by size name, to blend with the survey.
        issued_weight: The weight of `issued`. By default, a past wearer and a surveyed person count equally.
        old_chart: The chart that `chart` replaces.
        old_stock: The items on hand by size of `old_chart`, which are issued first.
        unit_cost: The cost of a stock item. The default of 20 is illustrative.
        special_cost: The cost of a special order. The default of 60 is illustrative.
        issue_by: The measurements from which sizes are issued, as in "stature,weight", or "all" if all of the chart's
            are taken. The default is the chart's own.
        garment: A registered garment, such as "shirt", whose tolerances replace the chart's.
        fit: Tolerances that replace the garment's and the chart's.
        measures: The measurements to check fit on. By default, all that are surveyed or can be estimated.
        mix: The share of each group to reweight the survey to, as in "female=15%".
        group_by: The column that holds the groups. The default is sex.
        unit: The length unit of the output. The default is the chart's.
    """
    spec = OrderSpec.from_arguments(locals())
    require_old_chart_with_stock(old_chart, old_stock)
    if spec.issued_weight is not None and issued is None:
        raise OptionError(Text("{@issued_weight} requires {@issued}."), code="missing_option")
    charts = {NEW_CHART: chart} if old_chart is None else {NEW_CHART: chart, OLD_CHART: old_chart}
    check_input_types(charts, survey)
    if old_chart is not None:  # the intake is measured once, whichever chart's stock it is issued
        charts[OLD_CHART] = old_chart.model_copy(update={"issue_by": chart.issue_by})
    records = StockRecords.from_tables(charts, stock, issued, old_stock)
    population = build_population(survey, charts, spec)
    # A bare table of ranges does not state how far outside them a garment is still wearable.
    has_special_orders = bool(chart.fit or spec.effective_fit or not chart.sizes[0].ranges)
    output_unit = chart.unit if unit is None else spec.unit
    order = build_order(charts, population, spec, records, has_special_orders=has_special_orders, unit=output_unit)
    if order.issue_by or spec.issue_by or chart.issue_by:
        return order
    measured_names = population.criteria.get_checked_measures(chart) or population.criteria.loss_measures
    text = f"This order assumes that every wearer is fully measured ({format_labels(measured_names)}). "
    text += "Sizing from fewer measurements changes the demand for each size."
    hint = Text('Set {@issue_by} to those that are taken, such as "stature,weight", or to "all" to confirm.')
    warning = Message(text, code="full_measurement_assumed", hint=hint, option="issue_by")
    return replace(order, warnings=(warning, *order.warnings))
