"""The `grade` task."""

from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.garment import GarmentTask
from sloper.tasks.base.sources import ChartInput, SurveyInput
from sloper.tasks.base.task import Command, ModelInput
from sloper.tasks.grade import outputs
from sloper.tasks.grade.run import GradeSpec, grade_chart
from sloper.tasks.grade.summary import build_nest_summary


class GradeTask(GradeSpec, outputs.SizeFormatsSpec, ModelInput, GarmentTask):
    """Draft every size of a chart, and write them as a graded nest.

    Figures: the `sizes` and the `sample_size`.
    """

    route = "grade/{garment}"
    example = {"chart": "CHART_ID", "formats": ["json"]}

    chart: ChartInput

    survey: SurveyInput | None = None
    """A survey to choose fit models from. They are named in fit-models.csv, and nowhere else."""

    def run(self, context: TaskContext) -> Summary:
        if "closest" in self.model_fields_set and not (self.survey or context.on_server):
            raise OptionError(Text("{@closest} requires {@survey}."), code="inapplicable_option")
        output = context.require_output([*outputs.NEST_FILES, outputs.FIT_MODELS_FILE])
        style = self.style
        chart = context.read_chart(self.chart, style.unit)
        model = context.read_model(self.model)
        survey = None
        if self.survey:
            survey = context.read_survey(self.survey, measures=(), optional=chart.measures, unit=style.unit)
        context.progress("Grading", 0, None)
        options = self.get_options(GradeSpec) | dict(style)
        nest = grade_chart(self.garment, chart, survey=survey, model=model, **options)
        context.progress("Writing every size", 0, None)
        context.write_files(outputs.render_nest_directory(nest, output, self.formats))
        stale_warnings = context.find_stale_outputs(outputs.FIT_MODELS_FILE, f"{outputs.SIZES_DIRECTORY}/*/*")
        return build_nest_summary(nest) + Summary(warnings=stale_warnings)


COMMAND = Command(
    (GradeTask,),
    positional={"chart": ""},
    output_help="The directory for the nest, its grade rules, the specification and each size's files.",
)
