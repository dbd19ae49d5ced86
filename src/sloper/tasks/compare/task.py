"""The `compare` task."""

from functools import partial

from pydantic import Field

from sloper.reports.summary import Summary
from sloper.sizing.issue_validation import require_issue_columns
from sloper.sizing.published.settings import PublishedSettings
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, SurveyInput
from sloper.tasks.base.task import Command, Task
from sloper.tasks.compare.outputs import list_comparison_files, render_comparison_directory
from sloper.tasks.compare.run import CompareSpec, compare_methods
from sloper.tasks.compare.summary import build_comparison_summary
from sloper.tasks.evaluation import FitInput, read_with_issue_columns
from sloper.tasks.fit_spec import MAX_CHARTS


class CompareTask(CompareSpec, Task):
    """Design a chart with every method on one training set, and score them all on one test set.

    Figures: as for an audit, on the test set.
    """

    route = "compare"
    example = {"survey": "SURVEY_ID", "garment": "shirt", "sizes": 6, "methods": ["graded", "free"]}

    survey: SurveyInput

    current: tuple[ChartInput, ...] = Field((), max_length=MAX_CHARTS)
    """Charts in service, to score beside the designed ones."""

    fit: FitInput = None

    def run(self, context: TaskContext) -> Summary:
        specs = self.build_method_specs()
        output = context.require_output(list_comparison_files(specs))
        in_service = context.read_charts(self.current, self.unit)
        measures = next(iter(specs.values())).build_problem().survey_measures
        required_names = [name for name in measures if name not in self.issue_by]
        read_survey = partial(
            context.read_survey, self.survey, measures=required_names, labels=self.label_columns, unit=self.unit
        )
        survey = read_with_issue_columns(read_survey, self.issue_by, self.issue_by)
        require_issue_columns(survey, self.issue_by)
        comparison = compare_methods(survey, in_service, progress=context.progress, **self.get_options(CompareSpec))
        context.write_files(render_comparison_directory(comparison, output))
        return build_comparison_summary(comparison)


COMMAND = Command(
    (CompareTask,),
    positional={"survey": ""},
    output_help="The directory for compare.html, its tables, and each method's chart.",
    flag_groups={"The published methods": PublishedSettings},
)
