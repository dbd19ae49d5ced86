"""The `sizes` task."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import model_validator

from sloper.core.errors import OptionError
from sloper.core.messages import Text, add_prefix
from sloper.core.survey import Survey
from sloper.estimation.survey_distributions import BASIC_MEASURES
from sloper.reports.summary import Summary
from sloper.sizing.issue_validation import require_issue_columns
from sloper.sizing.published.settings import PublishedSettings
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, SurveyInput
from sloper.tasks.base.task import Command, CommandOnly, Task
from sloper.tasks.evaluation import FitInput, read_with_issue_columns
from sloper.tasks.saving import OutputFiles
from sloper.tasks.sizes.outputs import STUDY_FILES, render_study_directory
from sloper.tasks.sizes.revision_spec import RevisionSpec
from sloper.tasks.sizes.run import split_by_sex, study_chart
from sloper.tasks.sizes.spec import SizesSpec
from sloper.tasks.sizes.summary import build_study_summary


class SizesTask(SizesSpec, Task):
    """Design a graded size chart from a survey, and cross-validate it.

    Figures: `sizes`, the `fitted`, `acceptable` and `poor` shares, `mean_loss_mm`, their `curve` by number of sizes,
    the `worst_group`, and any `revision`.
    """

    route = "sizes"
    example = {"survey": "SURVEY_ID", "garment": "shirt", "sizes": 6}

    survey: SurveyInput
    fit: FitInput = None

    revise: ChartInput | None = None
    """A chart in service. Its sizes and names are kept, and the best sizes are added or dropped."""

    by_sex: CommandOnly[bool] = False
    """Design a chart for each sex, in the directories female and male."""

    @property
    def is_revision(self) -> bool:
        """Whether a chart in service is being revised."""
        return self.revise is not None

    @model_validator(mode="after")
    def _validate_by_sex(self) -> Self:
        """Reject `by_sex` together with a `mix` that reweights the sexes, or with `revise`."""
        if self.by_sex and self.revise:
            text = Text("{@by_sex} cannot be used with {@revise}, which names one chart.")
            raise OptionError(text, code="conflicting_options", hint=Text("Revise each sex's chart with {@where}."))
        if self.by_sex and self.mix and not self.group_by:
            text = Text("{@mix} of the sexes has no effect with {@by_sex}, which gives each sex its own chart.")
            raise OptionError(text, code="conflicting_options")
        return self

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output(STUDY_FILES)
        labels = ["sex", *self.label_columns] if self.by_sex else self.label_columns
        options = self.get_options(SizesSpec)
        spec: SizesSpec = self
        notes: Sequence[str] = ()
        if self.revise:
            options["revise"] = context.read_chart(self.revise, self.unit)
            notes = options["revise"].notes
            spec = RevisionSpec.from_options(**options)
        problem = spec.build_problem()
        read_survey = partial(
            context.read_survey,
            self.survey,
            measures=problem.measures,
            incidental=BASIC_MEASURES,
            labels=labels,
            unit=self.unit,
        )
        survey = read_with_issue_columns(read_survey, problem.issue_by, problem.issue_by)
        require_issue_columns(survey, problem.issue_by, None if self.issue_by else "The chart in service")
        surveys: Mapping[Any, Survey] = split_by_sex(survey) if self.by_sex else {"": survey}
        context.check_outputs(output / sex / name for sex in surveys for name in STUDY_FILES)
        files: OutputFiles = {}
        summaries = {}
        for sex, sample in surveys.items():
            study = study_chart(sample, progress=context.progress, **options)
            files |= render_study_directory(study, output / sex)
            summaries[sex] = build_study_summary(study)
        context.write_files(files)
        return _merge_by_sex(summaries) if self.by_sex else summaries[""] + Summary(notes=notes)


def _merge_by_sex(summaries: dict[str, Summary]) -> Summary:
    """Return one summary from each sex's, with every message, warning, note and table title prefixed by the sex."""
    pairs = [(f"{sex.capitalize()}: ", summary) for sex, summary in summaries.items()]
    return Summary(
        messages=[add_prefix(prefix, text) for prefix, summary in pairs for text in summary.messages],
        tables=[replace(table, title=prefix + table.title) for prefix, summary in pairs for table in summary.tables],
        warnings=[add_prefix(prefix, text) for prefix, summary in pairs for text in summary.warnings],
        notes=[add_prefix(prefix, text) for prefix, summary in pairs for text in summary.notes],
        input_table=pairs[0][1].input_table,
    )


COMMAND = Command(
    (SizesTask,),
    positional={"survey": ""},
    output_help="The directory for chart.json, chart.csv, chart.xlsx and report.html.",
    flag_groups={"The published methods": PublishedSettings},
)
