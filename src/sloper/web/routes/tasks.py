"""A route for each task, which runs as a queued job, in the interactive worker, or inline in the server process."""

import asyncio
import inspect
from collections import OrderedDict
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request, Response
from pydantic import create_model
from starlette.requests import ClientDisconnect

from sloper.blocks.catalogue import BLOCKS
from sloper.tasks import FEATURES, load_commands
from sloper.tasks.base.context import DEFAULT_MODEL_ID, TaskContext
from sloper.tasks.base.garment import GarmentTask, bind_garment
from sloper.tasks.base.inline import InlineTask
from sloper.tasks.base.sources import iter_sources
from sloper.tasks.base.task import Task
from sloper.web.errors import ApiError
from sloper.web.job_manager import JobManager, JobState, run_task
from sloper.web.messages import MessageDetails, format_messages
from sloper.web.results import Result
from sloper.web.routes.disconnect import cancel_on_disconnect
from sloper.web.routes.files import BINARY_TYPE, get_job_manager
from sloper.web.routes.jobs import WaitSeconds, wait_for_job

_MAX_CACHED_INPUTS = 64
_NO_FILES = TaskContext({}, {}, lambda *_: None, on_server=True)


class _InputCache:
    """An LRU cache of the size charts and body models that inline tasks use. A worker process reads each once."""

    def __init__(self) -> None:
        self._inputs: OrderedDict[tuple[str, str], Any] = OrderedDict()
        self._lock = asyncio.Lock()  # otherwise a burst of requests for a new chart would each queue a read

    async def get_inputs(self, manager: JobManager, task: InlineTask) -> Any:
        """Return the prepared inputs of `task`, reading them if they are not cached."""
        # Resolving a path also raises if the file has expired, and otherwise postpones its expiry.
        paths = [manager.get_path(source.file, field) for field, source in iter_sources(task)]
        if not paths and DEFAULT_MODEL_ID not in manager.served_paths:
            return task.prepare_inputs(task.load_inputs(_NO_FILES))
        key = (task.route, task.model_dump_json(exclude={"measurements", "sex"}, exclude_unset=True))
        if key not in self._inputs:
            async with self._lock:
                if key not in self._inputs:
                    self._inputs[key] = task.prepare_inputs(await manager.run_interactive(task, task.load_inputs))
            if len(self._inputs) > _MAX_CACHED_INPUTS:
                self._inputs.popitem(last=False)
        self._inputs.move_to_end(key)
        return self._inputs[key]


def iter_routed_tasks() -> Iterator[tuple[str, type[Task]]]:
    """Yield (feature name, task class) for each task that has a route.

    A feature is a subpackage of `sloper.tasks`. A `GarmentTask` is yielded once for each garment that it supports.
    """
    for feature in FEATURES:
        task_types = [task for command in load_commands(feature) for task in (*command.server_tasks, *command.tasks)]
        for task_type in (task for task in task_types if task.route):
            if issubclass(task_type, GarmentTask):
                garments = [garment for garment in BLOCKS if not task_type.find_garment_error(garment)]
                yield from ((feature, bind_garment(task_type, garment)) for garment in garments)
            else:
                yield feature, task_type


def add_task_routes(app: FastAPI) -> None:
    """Add a POST route for each task."""
    cache = _InputCache()
    for feature, task_type in iter_routed_tasks():
        task_type.model_config["defer_build"] = False  # build the validator now, not during the first request
        task_type.model_rebuild()
        add_route = partial(
            app.post,
            f"/api/{task_type.route}",
            tags=[feature],
            name=task_type.route.replace("/", " "),
            description=inspect.getdoc(task_type),
            openapi_extra={"requestBody": {"content": {"application/json": {"example": task_type.example}}}},
        )
        if issubclass(task_type, InlineTask):
            add_route()(_build_inline_endpoint(task_type, cache))
        elif task_type.download_names:
            add_route(response_model=Result, responses={200: {"content": {BINARY_TYPE: {}}}})(
                _build_download_endpoint(task_type)
            )
        elif task_type.is_interactive:
            add_route()(_build_interactive_endpoint(task_type))
        else:
            finished_response = {"model": JobState, "description": "The job, finished within `wait`."}
            pending_description = "The job, queued or running."
            add_route(status_code=202, response_description=pending_description, responses={200: finished_response})(
                _build_job_endpoint(task_type)
            )


def _build_inline_endpoint(task_type: Any, cache: _InputCache) -> Any:
    """Return an endpoint that runs the `InlineTask` subclass `task_type` in the server process, for low latency."""
    base_type = task_type.response_type
    response_type: Any = create_model(
        base_type.__name__, __base__=base_type, __doc__=base_type.__doc__, details=(list[MessageDetails], ...)
    )

    async def handle_request(request: Request, task: task_type) -> response_type:
        """Run `task` on its cached inputs, and add the code and fields of each warning as `details`."""
        response = task.build_response(_NO_FILES, await cache.get_inputs(get_job_manager(request), task))
        details: dict[str, MessageDetails] = {}
        warnings = format_messages(response.warnings, details)
        return response_type(**{**dict(response), "warnings": warnings}, details=list(details.values()))

    return handle_request


def _build_interactive_endpoint(task_type: Any) -> Any:
    """Return an endpoint that runs a short task of class `task_type` in the worker that no job can block."""

    async def handle_request(request: Request, task: task_type) -> Result:
        """Run `task` in the interactive worker, and cancel it if the client disconnects."""
        return await cancel_on_disconnect(
            request, get_job_manager(request).run_interactive(task, partial(run_task, task))
        )

    return handle_request


def _build_download_endpoint(task_type: Any) -> Any:
    """Return an endpoint for the task class `task_type` that responds with a file if `?format=` is set."""
    formats: Any = Literal[*task_type.download_names]
    format_query: Any = Annotated[formats | None, Query(description="Respond with a file in this format.")]

    async def handle_request(request: Request, task: task_type, format: format_query = None) -> Result | Response:
        """Run `task` in the interactive worker. Return a file in `format` or, without one, the JSON result."""
        call = partial(task.render_download, format) if format else partial(run_task, task)
        result: Any = await cancel_on_disconnect(request, get_job_manager(request).run_interactive(task, call))
        if not format:
            return result
        headers = {"Content-Disposition": f'attachment; filename="{task.download_names[format]}"'}
        return Response(result, headers=headers, media_type=BINARY_TYPE)

    return handle_request


def _build_job_endpoint(task_type: Any) -> Any:
    """Return an endpoint that queues a task of class `task_type` as a job."""

    async def start_job(request: Request, response: Response, task: task_type, wait: WaitSeconds = 0) -> JobState:
        """Queue `task`, and wait up to `wait` seconds. Respond with 200 if it has finished, or else with 202."""
        job = get_job_manager(request).start_job(task)
        try:
            if wait:
                await cancel_on_disconnect(request, wait_for_job(job, wait))
            if job.error:
                raise job.error
        except (ClientDisconnect, ApiError):
            get_job_manager(request).delete_entry(job.entry)  # the client never learns its id
            raise
        response.status_code = 200 if job.result else 202
        response.headers["Location"] = f"/api/jobs/{job.entry.id}"
        return job.get_state()

    return start_job
