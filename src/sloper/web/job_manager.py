"""The running server's state: its files, its jobs and its workers."""

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from sloper.core.progress import ProgressCallback
from sloper.core.spec import Spec
from sloper.tasks.base.context import DEFAULT_MODEL_ID, TaskContext
from sloper.tasks.base.sources import iter_sources
from sloper.tasks.base.task import Task
from sloper.web.errors import ApiError, ErrorResponse, to_api_error
from sloper.web.limits import Limits
from sloper.web.preload import preload_all_tasks, preload_drafting
from sloper.web.results import Result
from sloper.web.store import FileInfo, Store, StoreEntry
from sloper.web.workers import WorkerPool, WorkItem

Value = TypeVar("Value")

MAX_INPUT_FILES = 32
_JOB_NICENESS = 5  # gives interactive requests priority over jobs


class JobState(Spec):
    """A job's progress, and finally its `result` and `files`, or its `error`."""

    id: str
    status: Literal["queued", "running", "done", "failed"]
    stage: str = ""
    done: int = 0
    """The completed steps of this stage, out of `total` if that is known."""

    total: int | None = None
    result: Result | None = None
    files: list[FileInfo] = []
    error: ErrorResponse | None = None


@dataclass(eq=False)
class Job:
    """A submitted task. `entry` holds its output files, and `input_entries` the files that it reads."""

    entry: StoreEntry
    item: WorkItem
    future: Future[Any]
    input_entries: list[StoreEntry]
    finished_event: asyncio.Event = field(default_factory=asyncio.Event)
    result: Result | None = None
    error: ApiError | None = None

    def get_state(self) -> JobState:
        """Return the job as the API reports it."""
        if self.error:
            return JobState(id=self.entry.id, status="failed", error=self.error.response)
        if self.result:
            return JobState(id=self.entry.id, status="done", result=self.result, files=self.entry.files)
        stage, done_count, total_count = self.item.progress
        status: Literal["running", "queued"] = "running" if self.item.is_started else "queued"
        return JobState(id=self.entry.id, status=status, stage=stage, done=done_count, total=total_count)


class JobManager:
    """Runs tasks in worker processes, and owns their files. Use it from the event loop's thread only.

    Attributes:
        store: The uploads and the jobs' output files.
        served_paths: The files that the server was started with, by id.
    """

    def __init__(self, root: Path, limits: Limits, worker_count: int, served_paths: Mapping[str, Path]) -> None:
        self.store = Store(root, limits)
        self.served_paths = served_paths
        self._limits = limits
        self._interactive_pool = WorkerPool(1, preload_drafting)
        self._job_pool = WorkerPool(worker_count, preload_all_tasks, _JOB_NICENESS)
        self._jobs: dict[str, Job] = {}

    def get_path(self, file_id: str, field: str) -> Path:
        """Return the path of a served or stored file, or raise a 404 about the request's `field`."""
        return self.served_paths.get(file_id) or self.store.get_file(file_id, field)[1]

    async def run_interactive(self, task: Task, function: Callable[[TaskContext], Value]) -> Value:
        """Call `function` with the files of `task`, in a dedicated worker that no job can block."""
        self._check_queue_capacity(self._interactive_pool)
        call = partial(_call_with_context, function, *self._resolve_files(task))
        return await asyncio.wrap_future(
            self._interactive_pool.submit(WorkItem(call, self._limits.interactive_timeout))
        )

    def start_job(self, task: Task) -> Job:
        """Queue `task`, and return its job."""
        self._check_queue_capacity(self._job_pool)
        paths, fields = self._resolve_files(task)
        input_entries = [self.store.get_file(file_id)[0] for file_id in paths if file_id not in self.served_paths]
        entry = self.store.create_entry()
        call = partial(_call_with_context, partial(_run_job, task, entry.directory), paths, fields)
        item = WorkItem(call, self._limits.job_timeout)
        self._jobs[entry.id] = job = Job(entry, item, self._job_pool.submit(item), input_entries)
        asyncio.wrap_future(job.future).add_done_callback(partial(self._finish_job, job))
        return job

    def get_job(self, job_id: str) -> Job:
        """Return a job and postpone its expiry, or raise a 404."""
        if job_id not in self._jobs:
            raise ApiError(404, "No job has this id: it may have been deleted, or expired.", code="job_not_found")
        self._jobs[job_id].entry.last_access = time.monotonic()
        return self._jobs[job_id]

    def delete_entry(self, entry: StoreEntry) -> None:
        """Delete an upload or a job. An unfinished job is cancelled, and its files are deleted once it has stopped."""
        job = self._jobs.pop(entry.id, None)
        if job and not job.finished_event.is_set():
            job.item.is_cancelled = True
            job.future.cancel()
            job.finished_event.set()
        else:
            self.store.remove_entry(entry)

    def delete_expired(self) -> None:
        """Delete the expired uploads and jobs, except those that an unfinished job uses."""
        unfinished_jobs = (job for job in self._jobs.values() if not job.finished_event.is_set())
        entries_in_use = {entry for job in unfinished_jobs for entry in (job.entry, *job.input_entries)}
        for entry in self.store.find_expired() - entries_in_use:
            self.delete_entry(entry)

    def close(self) -> None:
        """Stop every worker."""
        self._interactive_pool.close()
        self._job_pool.close()

    def _check_queue_capacity(self, pool: WorkerPool) -> None:
        """Raise a 429 if `pool` already has the maximum number of queued and running items."""
        if len(pool) >= self._limits.max_queued_jobs:
            text = f"The queue is full, at its limit of {self._limits.max_queued_jobs} tasks."
            raise ApiError(429, text, code="queue_full", hint="Try again soon.")

    def _resolve_files(self, task: Task) -> tuple[dict[str, Path], dict[str, str]]:
        """Return two mappings by file id: to the path of each input file of `task`, and to its request field.

        The paths also include the default body model, if the server was started with one.
        """
        references = [(file_id, name) for name, source in iter_sources(task) for file_id in source.file_ids]
        if len(references) > MAX_INPUT_FILES:
            text = f"A request may name at most {MAX_INPUT_FILES} files, got {len(references):,}."
            raise ApiError(422, text, code="limit_exceeded")
        field_by_id = dict(references)
        default_model = {key: path for key, path in self.served_paths.items() if key == DEFAULT_MODEL_ID}
        paths = {file_id: self.get_path(file_id, name) for file_id, name in field_by_id.items()}
        return paths | default_model, field_by_id

    def _finish_job(self, job: Job, future: asyncio.Future[Any]) -> None:
        """Record the result or the error of `future` in `job`, and wake the requests that wait for it."""
        try:
            result, file_sizes = future.result()
            self.store.check_capacity(sum(size for _, size in file_sizes))
        except (Exception, asyncio.CancelledError) as error:
            job.error = to_api_error(error)
            self.store.clear_entry(job.entry)
        else:
            job.result = result
            self.store.register_files(job.entry, file_sizes)
        if job.item.is_cancelled:
            self.store.remove_entry(job.entry)
        job.finished_event.set()


def run_task(task: Task, context: TaskContext) -> Result:
    """Run `task` with the files in `context`, and return its summary as the API's `Result`."""
    return Result.from_summary(task.run(context))


def _call_with_context(
    function: Callable[[TaskContext], Value],
    paths: Mapping[str, Path],
    fields: Mapping[str, str],
    progress: ProgressCallback,
) -> Value:
    """Call `function` in a worker process, with a context that has the worker's `progress` callback.

    `paths` and `fields` map each input file's id to its path, and to the request field that names it.
    """
    return function(TaskContext(paths, fields, progress, on_server=True))


def _run_job(task: Task, directory: Path, context: TaskContext) -> tuple[Result, list[tuple[str, int]]]:
    """Run `task`, writing to `directory`. Return its result, and each file's relative path and size in bytes."""
    context.output = None if task.output_name is None else directory / task.output_name
    result = run_task(task, context)
    paths = sorted(context.written_paths, key=lambda path: path.parent != directory)  # the top level first
    return result, [(path.relative_to(directory).as_posix(), path.stat().st_size) for path in paths]
