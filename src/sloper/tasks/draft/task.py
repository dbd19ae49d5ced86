"""The `draft` tasks."""

from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from sloper.blocks.assembly import build_pattern
from sloper.blocks.catalogue import BLOCKS
from sloper.core.pattern import Pattern
from sloper.core.spec import CommaList
from sloper.files.styles import render_style_toml
from sloper.reports.pattern_summary import format_pattern_warnings
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.person import EXAMPLE_PERSON, PersonTask, make_person_command
from sloper.tasks.base.task import CommandOnly, WearerName
from sloper.tasks.batch.jobs import Job, JobResult
from sloper.tasks.batch.task import BatchSpec, BatchTask
from sloper.tasks.batch.wearers import Wearer
from sloper.tasks.draft import outputs
from sloper.tasks.draft.alterations import AlterationsTask
from sloper.tasks.draft.outputs import DEFAULT_FORMATS, FORMATS
from sloper.tasks.draft.summary import build_pattern_summary
from sloper.tasks.saving import OutputFiles

_FORMATS_HELP = "Any of json, pdf (A4), letter, a0, projector, svg, dxf (ASTM), aama, hpgl, smis and vit; or all."
_FormatList = Annotated[CommaList, AfterValidator(lambda names: outputs.parse_formats(names) or DEFAULT_FORMATS)]
Formats = Annotated[_FormatList, Field(description=_FORMATS_HELP)]


class PersonPatternTask(AlterationsTask, PersonTask):
    """A task that drafts a pattern for one person."""

    name: WearerName = ""
    """The wearer's name, to print on each piece."""

    def draft_pattern(self, context: TaskContext) -> tuple[Pattern, Summary]:
        """Return the pattern, and a summary of how its inputs were read."""
        style = self.style
        alterations = self.read_alteration_table(context)
        model = context.read_model(self.model)
        person = self.estimate_person(context, model, measures=BLOCKS[self.garment].measures, unit=style.unit)
        name = self.name or person.name
        summary = Summary(notes=person.notes, warnings=alterations.check_person(name))
        return build_pattern(self.garment, person.body, style, name, alterations.get_amounts(name)), summary


class RosterPatternTask(AlterationsTask, BatchTask):
    """A task that drafts a pattern for each wearer. Subclasses say what their job does with it."""

    def make_job(self, draft_pattern: partial[Pattern], directory: Path) -> partial[JobResult]:
        """Return the job for one wearer. Its first argument must be `draft_pattern`."""
        raise NotImplementedError

    def run(self, context: TaskContext) -> Summary:
        style = self.style
        alterations = self.read_alteration_table(context)
        wearers, summary = self.read_wearers(context, BLOCKS[self.garment].measures, style.unit)
        summary += Summary(warnings=alterations.check_roster({wearer.id for wearer in wearers}))

        def describe_job(wearer: Wearer, directory: Path) -> tuple[Job, str]:
            """Return the wearer's job, and a string of its inputs whose hash detects an up-to-date result."""
            arguments = (self.garment, wearer.body, style, wearer.name, alterations.get_amounts(wearer.id))
            job = self.make_job(partial(build_pattern, *arguments), directory)
            return job, f"{self.route} {arguments!r} {job.args[1:]!r}"

        return summary + self.run_batch(context, wearers, describe_job)


class _StyleOutput(AlterationsTask):
    save_style: CommandOnly[Path | None] = None
    """Write the style options to this TOML file, as a house style."""

    def render_style_file(self) -> OutputFiles:
        """Return the `save_style` file by its path, or nothing if that is not set."""
        return {self.save_style: render_style_toml(self.garment, self.style)} if self.save_style else {}


class DraftTask(_StyleOutput, PersonPatternTask):
    """Draft a pattern for one person. With `format`, the response is that file.

    Figures: `finished_mm`, and what to `measure_first`. Drawings: an `svg` preview with no labels.
    """

    route = "draft/{garment}"
    example = EXAMPLE_PERSON
    is_interactive = True
    download_names = {name: file.name for name, file in FORMATS.items()}

    formats: CommandOnly[Formats] = DEFAULT_FORMATS

    materials: bool = False
    """Also list the cloth and notions to buy, which doubles the time."""

    @classmethod
    def describe_garment(cls, garment: str) -> str:
        return BLOCKS[garment].summary

    def render_download(self, file_format: str, context: TaskContext) -> bytes:
        return outputs.render_pattern(self.draft_pattern(context)[0], file_format)

    def run(self, context: TaskContext) -> Summary:
        pattern, summary = self.draft_pattern(context)
        if output := context.output:
            formats = outputs.add_existing_formats(output, self.formats)
            files = outputs.render_pattern_directory(pattern, output, formats)
            context.write_files(files | self.render_style_file())
        return summary + build_pattern_summary(pattern, self.materials or not context.on_server)


class DraftRosterTask(_StyleOutput, RosterPatternTask):
    """Draft a pattern for each person in a roster.

    Figures: `people` and `problems`.
    """

    route = "draft/{garment}/roster"
    example = {"roster": "ROSTER_ID", "formats": ["json", "dxf"]}
    index_name = "patterns.csv"
    jobs_per_worker = 20
    max_server_people = 2_000

    formats: Formats = DEFAULT_FORMATS

    def make_job(self, draft_pattern: partial[Pattern], directory: Path) -> partial[JobResult]:
        return partial(_run_draft_job, draft_pattern, outputs.add_existing_formats(directory, self.formats))

    def run(self, context: TaskContext) -> Summary:
        style_file = self.render_style_file()
        context.check_outputs(style_file)
        summary = super().run(context)
        if style_file:
            context.write_files(style_file)
        return summary


def _run_draft_job(draft_pattern: partial[Pattern], formats: tuple[str, ...]) -> JobResult:
    """Draft one wearer's pattern, and return its files in `formats` and its row of patterns.csv.

    The measurements to take before cutting have their own column, so they are left out of the warnings.
    """
    pattern = draft_pattern()
    warnings = list(format_pattern_warnings(pattern.model_copy(update={"measure_first": ()})))
    cells = {"measure_first": " ".join(pattern.measure_first), "warnings": " ".join(warnings)}
    return JobResult(
        {FORMATS[name].name: outputs.render_pattern(pattern, name) for name in formats}, cells, warnings=warnings
    )


COMMAND = make_person_command(
    DraftTask,
    DraftRosterTask,
    output_help="The directory for the pattern, or for a directory for each person.",
    description="Draft for a roster, or for one person given as flags. Missing measurements are estimated.",
    flag_groups={"Running a roster": BatchSpec},
    hidden_fields=("materials",),
)
