"""The `marker` task."""

from typing import Annotated

from pydantic import Field

from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.garment import GarmentTask
from sloper.tasks.base.sources import ChartInput, StockInput
from sloper.tasks.base.task import Command, ModelInput, limit_on_server
from sloper.tasks.marker.outputs import MARKERS_DIRECTORY, PLAN_FILES, render_marker_directory
from sloper.tasks.marker.run import MarkerSpec, plan_marker
from sloper.tasks.marker.summary import build_marker_summary

MAX_SERVER_SEARCH_SECONDS = 300


class MarkerTask(MarkerSpec, ModelInput, GarmentTask):
    """Plan the markers and plies that cut an order, and nest each marker's pieces.

    Figures: the number of `markers`.
    """

    route = "marker/{garment}"
    example = {"chart": "CHART_ID", "order": "ORDER_ID", "seconds": 2}

    chart: ChartInput

    order: StockInput
    """An order.csv, or any table of sizes and quantities."""

    seconds: Annotated[float, Field(gt=0, le=86_400), limit_on_server(MAX_SERVER_SEARCH_SECONDS)] = 30
    """The search time, shared among all the markers. A longer search saves cloth."""

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output(PLAN_FILES)
        style = self.style
        chart = context.read_chart(self.chart, style.unit)
        order = context.read_stock(self.order)
        options = self.get_options(MarkerSpec) | dict(style)
        model = context.read_model(self.model)
        marker = plan_marker(self.garment, chart, order, model=model, progress=context.progress, **options)
        context.write_files(render_marker_directory(marker, output))
        return build_marker_summary(marker) + Summary(warnings=context.find_stale_outputs(f"{MARKERS_DIRECTORY}/*"))


COMMAND = Command(
    (MarkerTask,),
    positional={"chart": "", "order": ""},
    output_help="The directory for the cutting plan, and for each marker as DXF, HPGL and PDF.",
)
