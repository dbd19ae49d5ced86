"""Running many independent jobs: in this process, in a process pool, or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing import get_context, parent_process
from threading import Thread

from sloper.core.errors import OptionError, SloperError, WorkerError, quote
from sloper.core.messages import Message, Text

_CONNECT_TIMEOUT_SECONDS = 10
_PENDING_JOBS_PER_WORKER = 4
_MIN_CLUSTER_WORKERS = 16  # more workers may join a cluster during the batch


@dataclass(frozen=True)
class JobResult:
    """The outcome of one wearer's job.

    Attributes:
        files: The contents of its output files, by name.
        index_file_row: Its cells, by column header, in the CSV file that lists every wearer of the batch.
        error: Why it failed, or "".
        warnings: Its warnings, if it ran in this batch.
    """

    files: Mapping[str, bytes] = field(default_factory=dict)
    index_file_row: Mapping[str, str] = field(default_factory=dict)
    error: str = ""
    warnings: Sequence[str] = ()

    def list_warnings(self) -> Sequence[str]:
        """Return `warnings`, or for a job that an earlier run finished, the text that its manifest stored."""
        stored_text = self.index_file_row.get("warnings")
        return self.warnings or ([Message(stored_text, code="stored_warnings")] if stored_text else [])


Job = Callable[[], JobResult]  # must be picklable


def initialize_worker() -> None:
    """Make this worker process ignore Ctrl-C, and exit when its parent does."""

    def exit_with_parent() -> None:
        """Block until the parent process ends, then terminate this process."""
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()


def run_job(job: Job) -> JobResult:
    """Run `job`, and return an input error as its result so that the other jobs continue."""
    try:
        return job()
    except SloperError as error:
        return JobResult(error=error.message)


def run_jobs(
    jobs: Iterable[tuple[int, Job]], executor: Executor | None, worker_count: int
) -> Iterator[tuple[int, JobResult]]:
    """Yield each job's key and result in order of completion. Few jobs are pending at once, which bounds memory."""
    if executor is None:
        yield from ((key, run_job(job)) for key, job in jobs)
        return
    queued_jobs = iter(jobs)
    pending_keys: dict[Future[JobResult], int] = {}
    try:
        while True:
            for key, job in islice(queued_jobs, _PENDING_JOBS_PER_WORKER * worker_count - len(pending_keys)):
                pending_keys[executor.submit(run_job, job)] = key
            if not pending_keys:
                return
            for future in futures.wait(pending_keys, return_when=futures.FIRST_COMPLETED).done:
                yield pending_keys.pop(future), future.result()
    except (futures.BrokenExecutor, futures.CancelledError):
        hint = "Finished people are saved. Run the same command to resume."
        raise WorkerError("The workers stopped.", code="workers_stopped", hint=hint) from None
    finally:
        for future in pending_keys:
            future.cancel()


@contextmanager
def open_process_pool(worker_count: int | None, max_default_count: int) -> Iterator[tuple[Executor | None, int]]:
    """Yield an executor, or None for one worker, and its size. The default is a worker for each core."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    worker_count = worker_count or min(core_count, max_default_count)
    if worker_count <= 1:
        yield None, 1
        return
    with ProcessPoolExecutor(worker_count, get_context("spawn"), initialize_worker) as pool:
        yield pool, worker_count


@contextmanager
def open_cluster(address: str) -> Iterator[tuple[Executor | None, int]]:
    """Yield an executor for the Dask scheduler at `address`, and the number of workers to keep busy."""
    try:
        from distributed import Client
    except ImportError:
        hint = 'In Sloper\'s directory, run: pip install ".[dask]"'
        raise OptionError(Text("{@scheduler} requires Dask."), code="missing_dependency", hint=hint) from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        text = f"No Dask scheduler responds at {quote(address)}."
        hint = "Check the address, or start one with `dask scheduler`."
        raise WorkerError(text, code="scheduler_unreachable", hint=hint, option="scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            text = f"No worker connected to {quote(address)} within {_CONNECT_TIMEOUT_SECONDS} s."
            hint = f"Start one with `dask worker {address}`."
            raise WorkerError(text, code="no_workers", hint=hint) from None
        yield client.get_executor(pure=False), max(_MIN_CLUSTER_WORKERS, sum(client.nthreads().values()))
