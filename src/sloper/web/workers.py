"""Worker processes, which keep the event loop responsive and make any task cancellable."""

import os
import pickle
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any

from sloper.core.progress import ProgressCallback
from sloper.tasks.batch.jobs import initialize_worker
from sloper.web.errors import ApiError, to_api_error

_POLL_INTERVAL_SECONDS = 0.05
_CANCEL_GRACE_SECONDS = 1.5  # a task that stops within this time saves restarting its process
_CANCEL_SIGNAL = None


@dataclass(eq=False)
class WorkItem:
    """A picklable `function` to call in a worker, within `timeout` seconds. Set `is_cancelled` to stop it."""

    function: Callable[[ProgressCallback], Any]
    timeout: float
    is_started: bool = False
    is_cancelled: bool = False
    progress: tuple[str, int, int | None] = ("", 0, None)


class WorkerPool:
    """A queue of work items and its worker processes. Its length is the number of unfinished items."""

    def __init__(self, worker_count: int, initializer: Callable[[], None], niceness: int = 0) -> None:
        self._executor = ThreadPoolExecutor(worker_count)
        self._workers = [_Worker(initializer, niceness) for _ in range(worker_count)]
        self._idle_workers: LifoQueue[_Worker] = LifoQueue()
        self._unfinished_items: set[WorkItem] = set()
        for worker in self._workers:
            self._idle_workers.put(worker)

    def __len__(self) -> int:
        return len(self._unfinished_items)

    def submit(self, item: WorkItem) -> Future[Any]:
        """Queue `item`. The future's exception, if any, is an `ApiError`."""
        self._unfinished_items.add(item)
        future = self._executor.submit(self._run_item, item)
        future.add_done_callback(lambda _: self._unfinished_items.discard(item))
        return future

    def close(self) -> None:
        """Cancel every item, and kill the workers."""
        for item in self._unfinished_items.copy():  # a worker that is restarting now would miss the kill
            item.is_cancelled = True
        for worker in self._workers:
            worker.close()
        self._executor.shutdown(cancel_futures=True)

    def _run_item(self, item: WorkItem) -> Any:
        """Run `item` on the most recently used idle worker, blocking this thread. Return its result."""
        worker = self._idle_workers.get()
        try:
            return worker.run_item(item)
        finally:
            self._idle_workers.put(worker)


class _Worker:
    """The server's end of one worker process, which it restarts after a crash or a timeout."""

    def __init__(self, initializer: Callable[[], None], niceness: int) -> None:
        self._initializer = initializer
        self._niceness = niceness
        self._is_closed = False
        self._is_ready = False
        self._start_process()

    def run_item(self, item: WorkItem) -> Any:
        """Block until `item` finishes. Return its result, or raise an `ApiError`."""
        if not self._process.is_alive():
            self._restart_process()
        try:
            if not self._is_ready:
                self._is_ready = self._pipe.recv()
            if item.is_cancelled:  # during the worker's start-up; running it could force another restart
                raise _make_cancelled_error()
            item.is_started = True
            self._pipe.send(item.function)
            result = self._wait_for_result(item)
        except (EOFError, OSError):
            self._restart_process()
            text = "The worker process was terminated, probably because it ran out of memory."
            raise ApiError(422, text, code="worker_failed") from None
        if isinstance(result, ApiError):
            raise result
        return result

    def close(self) -> None:
        """Kill the process, and prevent its restart."""
        self._is_closed = True
        self._process.kill()
        self._process.join()

    def _wait_for_result(self, item: WorkItem) -> Any:
        """Record the progress of `item` until it finishes or times out. Return its result or an `ApiError`."""
        deadline = time.monotonic() + item.timeout
        cancel_sent = False
        while time.monotonic() < deadline:
            if item.is_cancelled and not cancel_sent:
                self._pipe.send(_CANCEL_SIGNAL)
                cancel_sent = True
                deadline = time.monotonic() + _CANCEL_GRACE_SECONDS
            if self._pipe.poll(_POLL_INTERVAL_SECONDS):
                is_result, payload = self._pipe.recv()
                if is_result:
                    return payload
                item.progress = payload
        self._restart_process()
        text = f"The task exceeded the server's time limit of {item.timeout:g} s."
        return ApiError(422, text, code="timeout", hint="Run it on the command line.")

    def _start_process(self) -> None:
        """Spawn the worker process with a new pipe and, where supported, lower its priority by `_niceness`."""
        context = get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._is_ready = False
        self._process = context.Process(target=_run_worker_loop, args=(child_pipe, self._initializer), daemon=True)
        self._process.start()
        child_pipe.close()
        if hasattr(os, "setpriority"):
            with suppress(OSError):
                priority = os.getpriority(os.PRIO_PROCESS, 0) + self._niceness
                os.setpriority(os.PRIO_PROCESS, self._process.pid or 0, priority)

    def _restart_process(self) -> None:
        """Kill the worker process, and start a new one unless this worker is closed."""
        self._process.kill()
        self._process.join()
        self._pipe.close()
        if not self._is_closed:
            self._start_process()


def _make_cancelled_error() -> ApiError:
    """Return the 409 that ends a cancelled task."""
    return ApiError(409, "The task was cancelled.", code="cancelled")


def _run_worker_loop(pipe: Connection, initializer: Callable[[], None]) -> None:
    """Call each function that arrives on `pipe`. Send (False, progress) while it runs, then (True, result)."""

    def report_progress(stage: str, done_count: int, total_count: int | None) -> None:
        """Send the completed and total steps of `stage` to the server, or raise if it sent a cancel signal."""
        if pipe.poll():
            raise _make_cancelled_error()
        pipe.send((False, (stage, done_count, total_count)))

    initialize_worker()
    initializer()
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            if (function := pipe.recv()) is not _CANCEL_SIGNAL:
                pipe.send_bytes(_call_and_pickle(function, report_progress))


def _call_and_pickle(function: Callable[[ProgressCallback], Any], progress: ProgressCallback) -> bytes:
    """Call `function`, and return the pickled pipe message (True, its result or its exception as an `ApiError`).

    True distinguishes the final message from a progress report.
    """
    try:
        return pickle.dumps((True, function(progress)))
    except BaseException as error:  # a Rust library's panic is not an Exception
        return pickle.dumps((True, to_api_error(error)))
