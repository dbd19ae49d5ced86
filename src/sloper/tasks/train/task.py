"""The `train` task."""

from itertools import islice
from pathlib import Path

from sloper.core.errors import OptionError, quote
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.survey import Survey
from sloper.estimation.estimator import Estimator, get_default_estimator
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.training_spec import TrainSpec
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import SurveyInput
from sloper.tasks.base.task import Command, CommandOnly, Task
from sloper.tasks.estimate.run import estimate_people
from sloper.tasks.saving import render_outputs
from sloper.tasks.train.run import study_model
from sloper.tasks.train.summary import build_training_summary

_MAX_LISTED_OUTLIERS = 5
_MIN_SELF_SCREENING_ROWS = 200  # with fewer, an outlier inflates the model's variance enough to go undetected


class TrainTask(TrainSpec, Task):
    """Train an estimator on your own survey, and cross-validate it.

    Figures: its `inputs`, and its held-out `accuracy` in mm and kg.
    """

    route = "train"
    example = {
        "survey": "SURVEY_ID",
        "inputs": ["stature", "weight"],
        "outputs": ["chest_girth"],
        "beside": ["adapted"],
    }

    survey: SurveyInput

    report: CommandOnly[Path | None] = None
    """The report to write, ending in .html. By default beside the model, as model.report.html."""

    @property
    def output_name(self) -> str:
        return "model.json"

    def run(self, context: TaskContext) -> Summary:
        model_path = context.require_output()
        report_path = self.report or model_path.with_suffix(".report.html")
        if (model_path.suffix.lower(), report_path.suffix.lower()) != (".json", ".html"):
            raise OptionError(Text("{@out} must end in .json, and {@report} in .html."), code="unsupported_format")
        context.check_outputs([report_path])
        named_measures = [*self.inputs, *self.outputs]
        measures = named_measures if self.inputs and self.outputs else None
        extras = [*named_measures, "age"]
        survey = context.read_survey(self.survey, measures=measures, optional=extras, labels=(), unit=self.unit)
        study = study_model(survey, progress=context.progress, **self.get_options(TrainSpec))
        warnings = _find_outlier_warnings(survey, study.model, self.unit)
        context.write_files(render_outputs(study, model_path) | render_outputs(study, report_path))
        return build_training_summary(study) + Summary(warnings=warnings)


def _find_outlier_warnings(survey: Survey, model: Estimator, unit: str) -> list[str]:
    """Return warnings for outlier rows. The warnings contain ids, so the model and its report exclude them."""
    warnings = dict(estimate_people(survey, model=model, unit=unit).warnings)
    has_reference_measures = survey.columns.keys() & set(get_default_estimator().names) - {"age"}
    if len(survey) < _MIN_SELF_SCREENING_ROWS and has_reference_measures and not model.children:
        warnings |= estimate_people(survey, unit=unit).warnings
    if not warnings:
        return []
    text = f"Rows with improbable values, which were kept for training: {len(warnings):,}."
    details = [
        message if survey.ids is None else add_prefix(f"id {quote(str(survey.ids[index]))}: ", message)
        for index, message in islice(warnings.items(), _MAX_LISTED_OUTLIERS)
    ]
    return [Message(text, code="training_outliers", hint="Check their measurements.", value=len(warnings)), *details]


COMMAND = Command(
    (TrainTask,),
    positional={"survey": ""},
    output_help="The model to write, ending in .json.",
    flag_groups={"The published networks": NetworkSettings},
)
