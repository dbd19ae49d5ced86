"""The `tryon` tasks: drafting a garment and trying it on, or trying on a stored pattern."""

from collections.abc import Callable, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from sloper.blocks.catalogue import GARMENTS
from sloper.cloth.drape import ConvergenceError, Drape
from sloper.cloth.dressing import make_unsupported_error, validate_try_on_support
from sloper.cloth.stitching import stitch_leg_garment
from sloper.core.body import Body
from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.pattern import Pattern
from sloper.core.spec import CommaList
from sloper.files.patterns.stored import read_pattern
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.garment import FabricInput, GarmentTask
from sloper.tasks.base.person import EXAMPLE_PERSON, Measurements, PersonTask, make_person_command
from sloper.tasks.base.sources import FileInput
from sloper.tasks.base.task import Task, WearerName
from sloper.tasks.batch.jobs import Job, JobResult
from sloper.tasks.batch.task import BatchSpec, BatchTask
from sloper.tasks.batch.wearers import Wearer
from sloper.tasks.draft.outputs import render_pattern
from sloper.tasks.draft.task import PersonPatternTask, RosterPatternTask
from sloper.tasks.tryon.outputs import DEFAULT_FORMATS, FILE_NAMES, parse_formats, render_drape_files
from sloper.tasks.tryon.run import SolveSpec, WearingSpec, get_try_on_block, try_on
from sloper.tasks.tryon.summary import build_drape_summary, list_fit_warnings

PATTERN_FILE = "tryon-pattern.json"  # not pattern.json, which may be a draft in the same directory


class _TryOnOptions(SolveSpec, Task):
    formats: Annotated[CommaList, AfterValidator(parse_formats)] = DEFAULT_FORMATS
    """Any of json, glb, obj, png and html; or all."""

    def select_formats(self, directory: Path) -> tuple[str, ...]:
        """Return `formats`, and those that an earlier try-on left in `directory`, so that no stale result remains."""
        old_keys = {key for key, names in FILE_NAMES.items() if all((directory / name).is_file() for name in names)}
        return tuple(key for key in FILE_NAMES if key in self.formats or key in old_keys)

    def run_try_on(
        self, context: TaskContext, source: Pattern | Callable[[], Pattern], body: Body | None, **wearing: Any
    ) -> Summary:
        """Try one pattern on `body`, and write its files even if the solver does not converge.

        `source` is the pattern or a function that drafts it, and `wearing` holds the options of `WearingSpec`.
        """
        output = context.require_output(name for key in self.formats for name in FILE_NAMES[key])
        context.progress("Simulating the cloth", 0, None)
        drape, files = _simulate_fit(source, body, self.get_options(SolveSpec) | wearing, self.select_formats(output))
        context.write_files({output / name: content for name, content in files.items()})
        if not drape.fitting.converged:
            raise ConvergenceError(drape.fitting.failure_message)
        return build_drape_summary(drape)


class _TryOnBatch(_TryOnOptions, BatchTask):
    index_name = "tryons.csv"
    jobs_per_worker = 2
    max_server_people = 100


class _SupportedGarment(GarmentTask):
    @classmethod
    def find_garment_error(cls, garment: str) -> Exception | None:
        return None if GARMENTS[garment].supports_try_on else make_unsupported_error(garment)


class TryOnTask(_TryOnOptions, _SupportedGarment, PersonPatternTask):
    """Draft a pattern for one person, and try it on them.

    Figures: those of tryon.json. Drawings: the `mesh`.
    """

    route = "tryon/{garment}"
    example = EXAMPLE_PERSON | {"formats": ["json", "html"]}

    def run(self, context: TaskContext) -> Summary:
        pattern, summary = self.draft_pattern(context)
        return summary + self.run_try_on(context, lambda: pattern, None)


class TryOnRosterTask(_SupportedGarment, RosterPatternTask, _TryOnBatch):
    """Draft for each person in a roster, and try each pattern on its own body.

    Figures: `people` and `problems`.
    """

    route = "tryon/{garment}/roster"
    example = {"roster": "ROSTER_ID", "formats": ["json"]}

    def make_job(self, draft_pattern: partial[Pattern], directory: Path) -> partial[JobResult]:
        options = {"mesh": self.mesh, "iterations": self.iterations}
        return partial(_run_try_on_job, draft_pattern, None, options, self.select_formats(directory))


class _StoredPatternInput(WearingSpec):
    """The fields of a task that tries on an existing pattern.json."""

    pattern: FileInput
    """The pattern.json to try on, which is required. To draft and try on in one step, name a garment instead."""

    fabric: FabricInput = None

    name: WearerName | None = None
    """The wearer's name."""

    def read_stored_pattern(self, context: TaskContext) -> tuple[Pattern, tuple[str, ...]]:
        """Return the pattern, and the measurements to estimate for it. Its garment need not be registered."""
        with context.open_source(self.pattern) as path:
            pattern = read_pattern(path)
            validate_try_on_support(pattern)
        return pattern, get_try_on_block(pattern.garment).measures


class TryOnStoredTask(_StoredPatternInput, _TryOnOptions, PersonTask):
    """Try a stored pattern on one person, or else on the body that it was drafted for.

    Figures: those of tryon.json. Drawings: the `mesh`.
    """

    route = "tryon"
    example = {"pattern": "PATTERN_ID", "formats": ["json"]}

    measurements: Measurements = {}

    def run(self, context: TaskContext) -> Summary:
        pattern, measures = self.read_stored_pattern(context)
        wearing = self.get_options(WearingSpec)
        if not (self.measurements or self.body_file):
            return self.run_try_on(context, pattern, None, **wearing)
        sex = self.sex or (None if self.body_file else pattern.body.sex)
        model = context.read_model(self.model)
        person = self.estimate_person(context, model, sex=sex, measures=measures, unit=self.unit or pattern.unit)
        wearing["name"] = self.name or person.name
        return Summary(notes=person.notes) + self.run_try_on(context, pattern, person.body, **wearing)


class TryOnStoredRosterTask(_StoredPatternInput, _TryOnBatch):
    """Try a stored pattern on each person in a roster."""

    def run(self, context: TaskContext) -> Summary:
        if self.name:
            raise OptionError(Text("{@name} does not apply to a roster."), code="inapplicable_option")
        pattern, measures = self.read_stored_pattern(context)
        unit = self.unit or pattern.unit
        fabric = self.resolve_fabric(pattern)
        stitch_leg_garment(pattern, fabric, self.mesh)  # reports an invalid pattern once, not for each person
        digest = sha256(pattern.model_dump_json().encode()).hexdigest()
        wearers, summary = self.read_wearers(context, measures, unit)

        def describe_job(wearer: Wearer, directory: Path) -> tuple[Job, str]:
            """Return the wearer's job, and a string of its inputs whose hash detects an up-to-date result."""
            options = {"mesh": self.mesh, "iterations": self.iterations, "fabric": fabric, "unit": unit}
            arguments = (wearer.body, options | {"name": wearer.name}, self.select_formats(directory))
            return partial(_run_try_on_job, pattern, *arguments), f"tryon {digest} {arguments!r}"

        return summary + self.run_batch(context, wearers, describe_job)


def _simulate_fit(
    pattern_or_factory: Pattern | Callable[[], Pattern],
    body: Body | None,
    options: Mapping[str, Any],
    formats: tuple[str, ...],
) -> tuple[Drape, dict[str, bytes]]:
    """Return the cloth simulation's result, and its files by name. `options` are keywords of `try_on`.

    If `pattern_or_factory` is a function that drafts the pattern, the files include that pattern.
    """
    drape = try_on(pattern_or_factory() if callable(pattern_or_factory) else pattern_or_factory, body, **options)
    files = render_drape_files(drape, formats)
    if callable(pattern_or_factory):
        files[PATTERN_FILE] = render_pattern(drape.pattern, "json")
    return drape, files


def _run_try_on_job(*arguments: Any) -> JobResult:
    """Return one wearer's files and row of tryons.csv. `arguments` are those of `_simulate_fit`."""
    drape, files = _simulate_fit(*arguments)
    fitting = drape.fitting
    if not fitting.converged:
        return JobResult(files, error=fitting.failure_message)
    warnings = list_fit_warnings(fitting)
    cells = {"fits": str(fitting.fits).lower(), "verdict": fitting.verdict or "", "warnings": " ".join(warnings)}
    return JobResult(files, cells, warnings=warnings)


_make_command = partial(
    make_person_command,
    output_help="The directory for the results, or for a directory for each person.",
    flag_groups={"The solver": SolveSpec, "Running a roster": BatchSpec},
)
STORED_PATTERN_COMMAND = _make_command(
    TryOnStoredTask,
    TryOnStoredRosterTask,
    description="Try a stored pattern on a roster, on one person given as flags, or on its original body.",
    requires_person=False,
    required_hints={"pattern": "To draft and try on in one step, name a garment: sloper tryon GARMENT."},
)
GARMENT_COMMAND = _make_command(
    TryOnTask,
    TryOnRosterTask,
    description="Draft for a roster, or for one person given as flags, and try each pattern on its own body.",
)
