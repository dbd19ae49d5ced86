"""The `check` tasks: one for each kind of file."""

from pathlib import Path
from typing import Any, Literal

from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.spec import MeasureList, Spec, UnitSpec
from sloper.core.units import UNITS
from sloper.files.fit_toml import read_fit
from sloper.files.surveys.spec import SurveySpec
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, FileInput, StockInput, SurveyInput
from sloper.tasks.base.task import Command, TableFormat, Task
from sloper.tasks.check import summary
from sloper.tasks.check.run import check_file
from sloper.tasks.saving import render_outputs, select_table_writer


class CheckPeopleTask(UnitSpec, Task):
    """Show how a table of people is read. An error in the file does not fail the job: it is the `error` figure.

    Figures: `people`, `sexes`, every one of its `columns`, its `suspects`, `sheets`, `notes` and `error`.
    """

    route = "check"
    example = {"survey": "SURVEY_ID"}

    survey: SurveyInput

    measures: MeasureList = ()
    """Read only these measurements. By default, every one that is recognised."""

    format: TableFormat | None = None
    """Also write a tidy copy."""

    @property
    def output_name(self) -> str | None:
        return self.format and f"tidy.{self.format}"

    def run(self, context: TaskContext) -> Summary:
        if context.output:
            select_table_writer(context.require_output())
        context.progress("Reading", 0, None)
        with context.open_source(self.survey) as path:
            options = self.survey.get_options(SurveySpec)
            checkup = check_file(path, measures=self.measures or None, unit=self.unit, **options)
            if context.output and (context.on_server or not checkup.summary.error):
                context.write_files(render_outputs(checkup, context.output))
        return summary.build_checkup_summary(checkup.summary)


class CheckChartTask(UnitSpec, Task):
    """Show how a chart is read.

    Figures: its `sizes`, `measures`, `garment` and `sex`.
    """

    route = "check/chart"
    example = {"chart": "CHART_ID"}
    is_interactive = True

    chart: ChartInput

    def run(self, context: TaskContext) -> Summary:
        chart = context.read_chart(self.chart, self.unit).model_copy(update=self.get_options(UnitSpec))
        return summary.build_chart_summary(chart)


class CheckStockTask(UnitSpec, Task):
    """Show how a table of quantities is read."""

    stock: StockInput

    def run(self, context: TaskContext) -> Summary:
        return summary.build_stock_summary(context.read_stock(self.stock))


class CheckFitTask(UnitSpec, Task):
    """Show how a fit file is read."""

    fit_file: FileInput

    def run(self, context: TaskContext) -> Summary:
        return summary.build_fit_summary(read_fit(context.paths[self.fit_file.file]), UNITS[self.unit])


class _CheckSelector(Spec):
    """The command-line arguments that determine which `check` task runs."""

    file: Path
    """A survey or a roster; or, with `kind`, a size chart, a table of stock or a fit file."""

    kind: Literal["people", "chart", "stock", "fit"] | None = None
    """What the file holds. By default people, or a chart if it ends in .json, or a fit if it ends in .toml."""


_KIND_BY_SUFFIX = {".toml": "fit", ".json": "chart"}
_FIELD_AND_TASK_BY_KIND: dict[str, tuple[str, type[Task]]] = {
    "people": ("survey", CheckPeopleTask),
    "stock": ("stock", CheckStockTask),
    "chart": ("chart", CheckChartTask),
    "fit": ("fit_file", CheckFitTask),
}


def _select_task(arguments: dict[str, Any]) -> type[Task]:
    """Return the task for the kind of file, and move `arguments["file"]` to that task's input field."""
    selector = _CheckSelector.from_options(file=arguments.pop("file"), kind=arguments.pop("kind", None))
    kind = selector.kind or _KIND_BY_SUFFIX.get(selector.file.suffix.lower(), "people")
    field, task_type = _FIELD_AND_TASK_BY_KIND[kind]
    if kind != "people" and "out" in arguments:
        raise OptionError(Text("{@out} applies to a table of people only."), code="inapplicable_option")
    arguments[field] = selector.file
    return task_type


COMMAND = Command(
    tuple(task_type for _, task_type in _FIELD_AND_TASK_BY_KIND.values()),
    positional={"file": ""},
    output_help="Write a tidy copy of the people: .csv, .tsv, .xlsx or .parquet.",
    is_output_required=False,
    description="Show how a file is read, each measurement's distribution, and the invalid or improbable cells.",
    select_task=_select_task,
    selector_spec=_CheckSelector,
    hidden_fields=("also", *(field for field, _ in _FIELD_AND_TASK_BY_KIND.values())),
    prefixes_flags=False,
)
