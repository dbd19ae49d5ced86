"""The `assign` tasks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import polars as pl

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.roster import Roster
from sloper.estimation.estimator import Estimator
from sloper.estimation.survey_distributions import build_estimator
from sloper.reports.summary import Summary
from sloper.sizing.assignment.results import FitClassLabel, Issue
from sloper.tasks.assign.outputs import build_assignment_frame
from sloper.tasks.assign.run import AssignSpec, SizeFinder, assign_sizes, build_issuable_stock
from sloper.tasks.assign.summary import AssignmentTally
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.inline import InlineResponse, InlineTask, MeasurementValue
from sloper.tasks.base.sources import ChartInput, RosterInput, StockInput
from sloper.tasks.base.task import Command, CommandOnly, ModelInput, TableFormat, Task
from sloper.tasks.batch.streaming import map_chunks
from sloper.tasks.evaluation import FitInput
from sloper.tasks.saving import OutputFiles, select_table_writer


class SizeResponse(InlineResponse):
    """A size, its `fit_class`, and the `probability` of a good fit. `low` and `high` are the range of a good fit."""

    size: str
    labels: dict[str, str]
    status: Literal["measured", "estimated", "special order"]
    fit_class: FitClassLabel | None
    fits: bool | None
    probability: float | None
    acceptable_probability: float | None
    second_size: str | None
    second_fit_class: FitClassLabel | None
    second_probability: float | None
    tight: tuple[str, ...]
    loose: tuple[str, ...]
    too_tight: tuple[str, ...]
    too_loose: tuple[str, ...]
    measurements: dict[str, MeasurementValue]


class FindSizeTask(AssignSpec, InlineTask):
    """Find one person's size in a chart, with its fit class and the probability of a good fit."""

    route = "assign"
    example = {"chart": "CHART_ID", "sex": "male", "measurements": {"stature": 180, "weight": 82}}
    response_type = SizeResponse

    chart: ChartInput
    fit: FitInput = None

    def load_inputs(self, context: TaskContext) -> tuple[SizeChart, Estimator | None]:
        return context.read_chart(self.chart, self.unit), context.read_model(self.model)

    def prepare_inputs(self, inputs: tuple[SizeChart, Estimator | None]) -> SizeFinder:
        return SizeFinder(*inputs, **self.get_options(AssignSpec))

    def build_response(self, context: TaskContext, prepared_inputs: SizeFinder) -> SizeResponse:
        result = prepared_inputs.find(self.measurements, self.sex)
        measurements = {
            name: MeasurementValue.from_base_units(name, item.value, item.estimated, (item.low, item.high), self.unit)
            for name, item in result.measures.items()
        }
        return SizeResponse(
            size=result.size,
            labels=dict(result.labels),
            status=result.status,
            fit_class=result.fit_class,
            fits=result.fits,
            probability=result.probability and round(result.probability, 3),
            acceptable_probability=result.acceptable_probability and round(result.acceptable_probability, 3),
            second_size=result.second_size,
            second_fit_class=result.second_fit_class,
            second_probability=result.second_probability and round(result.second_probability, 3),
            tight=result.tight,
            loose=result.loose,
            too_tight=result.too_tight,
            too_loose=result.too_loose,
            measurements=measurements,
            warnings=list(result.warnings),
        )


class AssignRosterTask(AssignSpec, ModelInput, Task):
    """Assign each wearer in a roster a best size and a second choice, estimating any missing measurements.

    An invalid row is written with its error.
    Figures: `people`, `problems`, `repeated_ids`, `special_orders`, and the people in each of the `fit_classes`,
    `sizes` and `old_sizes`.
    """

    route = "assign/roster"
    example = {"chart": "CHART_ID", "roster": "ROSTER_ID"}

    chart: ChartInput
    roster: RosterInput
    fit: FitInput = None
    format: TableFormat = "csv"

    stock: StockInput | None = None
    """A table of sizes and quantities, to allocate at the least total cost of fit. A poor fit is never issued."""

    old_chart: ChartInput | None = None
    """The chart that this one replaces."""

    old_stock: StockInput | None = None
    """A table of the stock in the old chart's sizes, to be issued first to people whom it fits acceptably or well."""

    special_orders: CommandOnly[Path | None] = None
    """Also write the people whose best size is a poor fit to this file."""

    skip_invalid: CommandOnly[bool] = False
    """Succeed even if ids are duplicated or some rows cannot be sized. Such rows are written, each with its error."""

    @property
    def output_name(self) -> str:
        return f"assigned.{self.format}"

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output()
        special_frames: list[pl.DataFrame] = []
        write = select_table_writer(output)
        special_files: OutputFiles = {}
        if self.special_orders:
            if self.special_orders.resolve() == output.resolve():
                raise OptionError(Text("{@special_orders} and {@out} must differ."), code="conflicting_options")
            special_files[self.special_orders] = partial(select_table_writer(self.special_orders), special_frames)
        chart = context.read_chart(self.chart, self.unit)
        old_chart = context.read_chart(self.old_chart, self.unit) if self.old_chart else None
        stock, old_stock = (context.read_stock(source) if source else None for source in (self.stock, self.old_stock))
        issuable_stock = build_issuable_stock(chart, stock, old_chart, old_stock)
        model = context.read_model(self.model)
        charts = [chart, old_chart] if old_chart else [chart]
        names = [name for item in charts for name in (*item.measures, *(model or build_estimator(item.surveyed)).names)]
        if issuable_stock is None:
            model = model or build_estimator(chart.surveyed)  # once for all chunks
        options = self.get_options(AssignSpec)
        options |= {"stock": stock, "old_chart": old_chart, "old_stock": old_stock}
        tally = AssignmentTally(chart, issuable_stock, self.skip_invalid or context.on_server)

        def assign_chunk(chunk: Roster) -> tuple[Issue, pl.DataFrame]:
            """Return the size assignments of `chunk`, and its rows of the output table."""
            issue = assign_sizes(chart, chunk, model=model, **options)
            return issue, build_assignment_frame(issue)

        def iter_frames() -> Iterator[pl.DataFrame]:
            """Yield the output table chunk by chunk, updating `tally`. Check for duplicate ids at the end."""
            # Stock is allocated over the whole roster at once.
            chunks = context.iter_roster(self.roster, [*names, "age"], in_chunks=issuable_stock is None)
            for issue, frame in map_chunks(assign_chunk, chunks):
                tally.add_chunk(issue)
                if self.special_orders:
                    special_frames.append(frame[issue.special_orders])
                context.progress(f"Sized {tally.roster_tally.row_count:,} people", 0, None)
                yield frame
            tally.check_ids(context.paths[self.roster.file].name)

        context.write_files({output: partial(write, iter_frames()), **special_files})
        return tally.build_summary(output.name)


COMMAND = Command(
    (AssignRosterTask,),
    positional={"chart": "", "roster": ""},
    output_help="The file to write: .csv, .tsv, .xlsx or .parquet.",
    server_tasks=(FindSizeTask,),
)
