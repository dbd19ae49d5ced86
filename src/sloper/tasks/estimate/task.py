"""The `estimate` tasks. Table libraries are imported only for a roster or a file, so that one person is quick."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sloper.core.body import Body, Sex
from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.roster import Roster
from sloper.core.spec import Spec
from sloper.core.survey import NOT_STATED, Labels, Survey
from sloper.core.units import UNITS
from sloper.estimation.estimator import Estimator, get_default_estimator
from sloper.estimation.results import Estimates
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.inline import InlineResponse, InlineTask, MeasurementValue
from sloper.tasks.base.person import BODY_FILE_SUFFIXES, EXAMPLE_PERSON, make_person_command
from sloper.tasks.base.sources import RosterInput
from sloper.tasks.base.task import CommandOnly, ModelInput, TableFormat, Task
from sloper.tasks.batch.streaming import RosterTally, map_chunks
from sloper.tasks.estimate.run import EstimateSpec, estimate_people
from sloper.tasks.estimate.summary import build_body_summary
from sloper.tasks.saving import render_outputs, select_table_writer


class NextMeasure(Spec):
    """A measurement to take next, with the typical error in the garment's measurements before and after it."""

    measure: str
    error_before: float
    error_after: float


class EstimateResponse(InlineResponse):
    """An estimated body. An estimate's `low` and `high` are its 90% prediction interval."""

    sex: Sex | None
    measurements: dict[str, MeasurementValue]
    measure_next: list[NextMeasure]


class EstimateBodyTask(EstimateSpec, InlineTask):
    """Estimate one person's missing measurements."""

    route = "estimate"
    example = EXAMPLE_PERSON | {"garment": "leggings"}
    response_type = EstimateResponse

    skip_invalid: CommandOnly[bool] = False  # accepted so that one command line serves a person and a roster

    def load_inputs(self, context: TaskContext) -> Estimator | None:
        return context.read_model(self.model)

    def build_response(self, context: TaskContext, prepared_inputs: Estimator | None) -> EstimateResponse:
        body = self.estimate_person(context, prepared_inputs, **self.get_options(EstimateSpec)).body
        intervals = body.intervals
        measurements = {}
        for name, value in body.measurements.items():
            bounds = intervals.get(name, (None, None))
            measurements[name] = MeasurementValue.from_base_units(name, value, name in intervals, bounds, self.unit)
        unit_factor = UNITS[self.unit].factor
        steps = []
        for step in body.measure_next:
            error_before = round(step.error_before / unit_factor, 3)
            error_after = round(step.error_after / unit_factor, 3)
            steps.append(NextMeasure(measure=step.measure, error_before=error_before, error_after=error_after))
        warnings = list(body.warnings)
        return EstimateResponse(sex=body.sex, measurements=measurements, measure_next=steps, warnings=warnings)

    def run(self, context: TaskContext) -> Summary:
        model = self.load_inputs(context) or get_default_estimator()
        options = self.get_options(EstimateSpec)
        body, _, notes = self.estimate_person(context, model, **options)
        if output := context.output:
            is_body_file = output.suffix.lower() in BODY_FILE_SUFFIXES
            result = body if is_body_file else estimate_people(_to_survey(body), model=model, **options)
            context.write_files(render_outputs(result, output, unit=self.unit))
        if not body.sex and len(model.parts) > 1:
            notes += (Text("With no {@sex}, each sex is weighted by how well it explains these measurements."),)
        return build_body_summary(body, self.garment, self.unit) + Summary(notes=notes)


class EstimateRosterTask(EstimateSpec, ModelInput, Task):
    """Estimate every body in a roster. An invalid row is written with its error.

    Figures: `people` and `problems`.
    """

    route = "estimate/roster"
    example = {"roster": "ROSTER_ID"}

    roster: RosterInput
    format: TableFormat = "csv"

    skip_invalid: CommandOnly[bool] = False
    """Succeed even if some rows cannot be estimated. They are written either way, each with its error."""

    @property
    def output_name(self) -> str:
        return f"estimated.{self.format}"

    def run(self, context: TaskContext) -> Summary:
        from sloper.tasks.estimate.tables import build_estimates_frame

        if context.output is None:
            raise OptionError(Text("{@out} is required for a roster."), code="missing_option")
        output = context.require_output()
        write = select_table_writer(output)
        model = context.read_model(self.model) or get_default_estimator()
        tally = RosterTally()

        def estimate_chunk(chunk: Roster) -> tuple[Estimates, Any]:
            """Return the estimates for `chunk`, and its rows of the output table as a polars frame."""
            estimates = estimate_people(chunk, model=model, **self.get_options(EstimateSpec))
            return estimates, build_estimates_frame(estimates, self.unit)

        def iter_frames() -> Iterator[Any]:
            """Yield the output table chunk by chunk as polars frames, updating `tally`."""
            chunks = context.iter_roster(self.roster, [*model.names, "age"], in_chunks=True)
            for estimates, frame in map_chunks(estimate_chunk, chunks):
                tally.add_chunk(estimates)
                context.progress(f"Estimated {tally.row_count:,} people", 0, None)
                yield frame

        context.write_files({output: partial(write, iter_frames())})
        return tally.build_summary("Estimated", output.name, self.skip_invalid or context.on_server)


def _to_survey(body: Body) -> Survey:
    """Return a one-person survey of the sex and the measured (not estimated) values of `body`."""
    columns = {name: np.array([value]) for name, value in body.known.items()}
    return Survey(columns, np.ones(1), labels={"sex": Labels.from_constant(body.sex or NOT_STATED, 1)})


COMMAND = make_person_command(
    EstimateBodyTask,
    EstimateRosterTask,
    output_help="The file to write: .csv, .tsv, .xlsx or .parquet. For one person it is optional, and may also be "
    ".smis or .vit.",
    is_output_required=False,
    description="Estimate the missing measurements of a roster, or of one person given as flags.",
)
