"""The `audit` task."""

from pydantic import Field

from sloper.reports.summary import Summary
from sloper.tasks.audit.outputs import AUDIT_FILES, render_audit_directory
from sloper.tasks.audit.run import AuditSpec, audit_charts
from sloper.tasks.audit.summary import build_audit_summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, SurveyInput
from sloper.tasks.base.task import Command, Task
from sloper.tasks.evaluation import FitInput
from sloper.tasks.fit_spec import MAX_CHARTS
from sloper.tasks.population_input import read_population_survey


class AuditTask(AuditSpec, Task):
    """Score size charts against a survey, and compare each with the first.

    Figures: `people`, the `recommendation`, and for each of the `charts` its `sizes`, `mean_loss_mm`, `fitted`,
    `acceptable`, `poor` and `cost`. The last four end in `_alike` under the common criteria.
    """

    route = "audit"
    example = {"survey": "SURVEY_ID", "charts": ["CHART_ID"]}

    survey: SurveyInput

    charts: tuple[ChartInput, ...] = Field(min_length=1, max_length=MAX_CHARTS)
    """Each a chart.json, or a table with a row or a column for each size. List the current chart first."""

    fit: FitInput = None

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output(AUDIT_FILES)
        charts = context.read_charts(self.charts, self.unit)
        survey = read_population_survey(context, self.survey, self, charts.values(), prefer_measured=True)
        audit = audit_charts(survey, charts, progress=context.progress, **self.get_options(AuditSpec))
        context.write_files(render_audit_directory(audit, output))
        return build_audit_summary(audit)


COMMAND = Command(
    (AuditTask,),
    positional={"survey": "", "charts": ""},
    output_help="The directory for audit.html, audit.csv and the other tables.",
)
