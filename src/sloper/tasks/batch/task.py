"""Tasks that run one job for each wearer of a roster, each into its own directory, and resume if interrupted."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from sloper.core.errors import OptionError, format_names
from sloper.core.measurements import NON_ESTIMABLE_MEASURES, normalise_name
from sloper.core.messages import Message, Text
from sloper.core.spec import Spec
from sloper.estimation.estimator import get_default_estimator
from sloper.files.manifests import MANIFEST_FILENAME, read_cached_summary, render_manifest
from sloper.files.provenance_tables import build_columns_table
from sloper.reports.summary import Summary, truncate_messages
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import RosterInput
from sloper.tasks.base.task import CommandOnly, ModelInput, Task
from sloper.tasks.batch.jobs import Job, JobResult, open_cluster, open_process_pool, run_jobs
from sloper.tasks.batch.streaming import locate_message
from sloper.tasks.batch.wearers import NAME_HEADERS, Wearer, list_wearers, render_index_csv
from sloper.tasks.estimate.run import estimate_people

MAX_PEOPLE = 200_000
_STAGING_DIRECTORY = ".unfinished"

# Given a wearer and their output directory, returns their job and a description of everything its result depends on.
JobFactory = Callable[[Wearer, Path], tuple[Job, str]]


class BatchSpec(Spec):
    """Where a batch runs."""

    workers: CommandOnly[Annotated[int, Field(ge=1, le=1024)] | None] = None
    """The number of processes for a roster. By default, one for each core."""

    scheduler: CommandOnly[str | None] = None
    """Run a roster on the Dask scheduler at this address, such as tcp://127.0.0.1:8786. Its workers see the bodies."""

    afresh: CommandOnly[bool] = False
    """Redo people whom an earlier run has already finished."""

    @model_validator(mode="after")
    def _validate_executor(self) -> Self:
        """Reject `workers` (a local process pool) together with `scheduler` (a Dask cluster)."""
        if self.workers and self.scheduler:
            raise OptionError(Text("{@workers} cannot be combined with {@scheduler}."), code="conflicting_options")
        return self


class BatchTask(BatchSpec, ModelInput, Task):
    """A task with one job for each wearer.

    Attributes:
        index_name: The name of the CSV file that lists every wearer.
        jobs_per_worker: How many jobs justify the cost of starting another process.
        max_server_people: The longest roster that a server accepts.
    """

    input_description = "a roster"
    input_hint = "A roster's names come from its id and name columns."

    index_name: ClassVar[str]
    jobs_per_worker: ClassVar[int]
    max_server_people: ClassVar[int]

    roster: RosterInput

    def read_wearers(self, context: TaskContext, measures: Sequence[str], unit: str) -> tuple[list[Wearer], Summary]:
        """Read the roster and estimate its `measures`. Return the wearers, and a summary of how it was read."""
        context.require_output([self.index_name])
        model = context.read_model(self.model) or get_default_estimator()
        columns = list(dict.fromkeys([*model.names, *NON_ESTIMABLE_MEASURES, "age"]))
        (roster,) = context.iter_roster(self.roster, columns, in_chunks=False)
        limit = self.max_server_people if context.on_server else MAX_PEOPLE
        if len(roster) > limit:
            text = f"{roster.source} has {len(roster):,} people, and the limit for a batch is {limit:,}."
            raise OptionError(text, code="limit_exceeded", option="roster", value=len(roster))
        warnings = []
        if headers := [header for header in roster.unused_headers if normalise_name(header) not in NAME_HEADERS]:
            hint = Text('To read one as a measurement, set {@map} to "COLUMN=hip_girth".')
            warnings.append(Message(f"Unused columns: {format_names(headers)}.", code="unused_columns", hint=hint))
        estimates = estimate_people(roster, model=model, measures=measures, unit=unit)
        provenance = roster.people.provenance
        notes = [*provenance.notes, *estimates.notes]
        summary = Summary(warnings=warnings, notes=notes, input_table=build_columns_table(provenance))
        return list_wearers(estimates), summary

    def run_batch(self, context: TaskContext, wearers: Sequence[Wearer], describe_job: JobFactory) -> Summary:
        """Run the job of each wearer whose files are not up to date, and write the index file."""
        output = context.require_output([self.index_name])
        release = version("sloper")
        results = [JobResult(error=wearer.error) for wearer in wearers]
        valid_indices = [wearer.row_index for wearer in wearers if not wearer.error]
        fingerprints: dict[int, str] = {}  # of the jobs to run, by row index
        for index in valid_indices:
            directory = output / wearers[index].directory_name
            _, description = describe_job(wearers[index], directory)
            fingerprint = sha256(f"{release} {description}".encode(errors="replace")).hexdigest()
            cached_row = None if self.afresh else read_cached_summary(directory, fingerprint)
            if cached_row is None:
                fingerprints[index] = fingerprint
            else:
                results[index] = JobResult(index_file_row=cached_row)
        # The jobs are built again here, so that only a few bodies are in memory at once.
        due_wearers = (wearers[index] for index in fingerprints)
        jobs = ((wearer.row_index, describe_job(wearer, output / wearer.directory_name)[0]) for wearer in due_wearers)
        max_workers = 1 if context.on_server else len(fingerprints) // self.jobs_per_worker
        executor = open_cluster(self.scheduler) if self.scheduler else open_process_pool(self.workers, max_workers)
        with executor as pool, _open_staging_directory(output) as staging_directory:
            context.progress("Working", 0, len(fingerprints))
            for done_count, (index, result) in enumerate(run_jobs(jobs, *pool), 1):
                files = dict(result.files)
                if not (result.error or context.on_server):  # the manifest is moved into place last
                    files[MANIFEST_FILENAME] = render_manifest(fingerprints[index], files, result.index_file_row)
                if files:
                    directory = output / wearers[index].directory_name
                    context.write_files({directory / name: files[name] for name in files}, staging_directory)
                results[index] = replace(result, files={})
                context.progress("Working", done_count, len(fingerprints))
            context.write_files({output / self.index_name: render_index_csv(wearers, results)}, staging_directory)
        return _summarise_batch(wearers, results, len(valid_indices) - len(fingerprints), output / self.index_name)


@contextmanager
def _open_staging_directory(output: Path) -> Iterator[Path]:
    """Yield a directory for incomplete files. Removing it also removes whatever a killed run left there."""
    directory = output / _STAGING_DIRECTORY
    directory.mkdir(parents=True, exist_ok=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _summarise_batch(
    wearers: Sequence[Wearer], results: Sequence[JobResult], cached_count: int, index_path: Path
) -> Summary:
    """Return the summary of a batch. `cached_count` of the `results` are from an earlier run."""
    roster = wearers[0].estimates.roster
    errors = [locate_message(roster, index, result.error) for index, result in enumerate(results) if result.error]
    row_warnings = [
        locate_message(roster, index, text) for index, result in enumerate(results) for text in result.list_warnings()
    ]
    warnings = truncate_messages(row_warnings, len(row_warnings), index_path.name)
    indexed_names = {wearer.directory_name for wearer, result in zip(wearers, results, strict=True) if not result.error}
    manifest_paths = index_path.parent.glob(f"*/{MANIFEST_FILENAME}")
    if stale_names := sorted({path.parent.name for path in manifest_paths} - indexed_names):
        text = f"These directories are from an earlier run, and are not in the index file: {format_names(stale_names)}."
        warnings.append(Message(text, code="stale_outputs"))
    messages = [f"Finished {len(wearers) - len(errors):,} of {len(wearers):,} people."]
    if cached_count:
        messages.append(f"Already up to date: {cached_count:,}.")
    if uncertain_count := sum(bool(result.index_file_row.get("measure_first")) for result in results):
        messages.append(f"Need more measurements before cutting, as {index_path.name} shows: {uncertain_count:,}.")
    metrics = {"people": len(wearers), "problems": len(errors)}
    listed_errors = truncate_messages(errors, len(errors), index_path.name)
    return Summary(metrics=metrics, messages=messages, warnings=warnings, errors=listed_errors)
