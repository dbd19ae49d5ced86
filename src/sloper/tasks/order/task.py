"""The `order` task."""

from sloper.ordering.settings import PriceSettings
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, StockInput, SurveyInput
from sloper.tasks.base.task import Command, Task
from sloper.tasks.evaluation import FitInput, format_chart_notes
from sloper.tasks.order.outputs import ORDER_FILES
from sloper.tasks.order.run import OrderSpec, plan_order
from sloper.tasks.order.summary import build_order_summary
from sloper.tasks.population_input import read_population_survey
from sloper.tasks.saving import render_directory


class OrderTask(OrderSpec, Task):
    """Calculate how many of each size to buy: for a total quantity, a number of people, or a service level.

    Figures: `quantities` by size, their `total` and `cost`, the expected `special_orders`, the shares of
    `fit` by class and the worst group, and `issue_by`.
    """

    route = "order"
    example = {"chart": "CHART_ID", "survey": "SURVEY_ID", "quantity": 1000}

    chart: ChartInput
    survey: SurveyInput
    fit: FitInput = None

    stock: StockInput | None = None
    """A table of sizes and quantities: the stock on hand or on order. Measurement columns are checked."""

    issued: StockInput | None = None
    """A table of items issued in the past, by size, to blend with the survey."""

    old_chart: ChartInput | None = None
    """The chart that this one replaces."""

    old_stock: StockInput | None = None
    """A table of the stock on hand in the old chart's sizes, to be issued first."""

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output(ORDER_FILES)
        charts = context.read_charts([self.chart, *filter(None, [self.old_chart])], self.unit)
        chart, *old_charts = charts.values()
        sources = {"stock": self.stock, "issued": self.issued, "old_stock": self.old_stock}
        options = self.get_options(OrderSpec)
        options |= {name: context.read_stock(source) for name, source in sources.items() if source}
        survey = read_population_survey(context, self.survey, self, charts.values())
        order = plan_order(chart, survey, old_chart=old_charts[0] if old_charts else None, **options)
        context.write_files(render_directory(order, output, ORDER_FILES))
        return build_order_summary(order) + Summary(notes=format_chart_notes(charts))


COMMAND = Command(
    (OrderTask,),
    positional={"chart": "", "survey": ""},
    output_help="The directory for order.csv, order_details.csv, order.xlsx and order.html.",
    flag_groups={"Costs": PriceSettings},
)
