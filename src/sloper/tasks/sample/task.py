"""The `sample` task."""

from typing import Annotated

from pydantic import Field

from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.task import Command, TableFormat, Task, limit_on_server
from sloper.tasks.sample.outputs import render_survey_outputs
from sloper.tasks.sample.run import MAX_SAMPLE_SIZE, SampleSpec, sample_people
from sloper.tasks.saving import select_table_writer

MAX_SERVER_SAMPLE_SIZE = 1_000_000


class SampleTask(SampleSpec, Task):
    """Generate synthetic adults from the built-in reference population.

    Figures: `people`.
    """

    route = "sample"
    example = {"people": 100, "sex": "female"}

    people: Annotated[int, Field(ge=1, le=MAX_SAMPLE_SIZE), limit_on_server(MAX_SERVER_SAMPLE_SIZE)]
    """The number of people."""

    format: TableFormat = "csv"

    @property
    def output_name(self) -> str:
        return f"synthetic-people.{self.format}"

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output()
        select_table_writer(output)
        context.progress("Sampling", 0, None)
        survey = sample_people(**self.get_options(SampleSpec))
        context.write_files(render_survey_outputs(survey, output, self.unit))
        message = f"Generated {self.people:,} synthetic {self.sex} {'adult' if self.people == 1 else 'adults'}."
        return Summary(metrics={"people": len(survey)}, messages=[message])


COMMAND = Command((SampleTask,), output_help="The file to write: .csv, .tsv, .xlsx or .parquet.")
