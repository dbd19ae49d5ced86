"""The FastAPI application: every route, behind the security middleware."""

import asyncio
import gc
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from sloper.web.errors import ApiError, ErrorResponse
from sloper.web.job_manager import JobManager
from sloper.web.limits import Limits
from sloper.web.routes.catalogue import add_catalogue_routes
from sloper.web.routes.files import add_file_routes
from sloper.web.routes.jobs import add_job_routes
from sloper.web.routes.pages import add_page_routes
from sloper.web.routes.tasks import add_task_routes
from sloper.web.security import TOKEN_COOKIE, SecurityMiddleware, build_error_response

_DESCRIPTION = """Body measurements to clothes that fit. Options are the command's flags, with underscores.

Upload a file, and pass its id wherever a request takes a file. A long task runs as a job: add `?wait=60` to get its
result in one request. A job's output files have ids too."""
_MAX_CLEANUP_INTERVAL_SECONDS = 30


def create_app(
    token: str | None = None,
    served_paths: Mapping[str, Path] | None = None,
    worker_count: int = 2,
    limits: Limits | None = None,
) -> FastAPI:
    """Return the application.

    Args:
        token: The bearer token that the API requires. With none, the Host header must be a loopback name.
        served_paths: Charts and a model that never expire, by file id.
        worker_count: The number of jobs that may run at once.
        limits: The resource limits. By default, `Limits()`.
    """
    limits = limits or Limits()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, JobManager]]:
        """Run the job manager in a temporary directory until shutdown, and put it in each request's state."""
        with (
            TemporaryDirectory(prefix="sloper-", ignore_cleanup_errors=True) as root,
            closing(JobManager(Path(root), limits, worker_count, served_paths or {})) as manager,
        ):
            interval = min(_MAX_CLEANUP_INTERVAL_SECONDS, limits.retention_seconds / 2)
            cleanup_task = asyncio.create_task(_delete_expired_periodically(manager, interval))
            gc.freeze()  # a full collection of the objects loaded so far would block a request for 0.1 s
            yield {"job_manager": manager}
            cleanup_task.cancel()

    app = FastAPIOffline(
        title="Sloper",
        version=version("sloper"),
        description=_DESCRIPTION,
        redoc_url=None,
        favicon_url="/static/icon.svg",
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # may record user data
        responses={"4XX": {"model": ErrorResponse, "description": "The reason that the request was rejected."}},
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name.replace(" ", "_"),
        separate_input_output_schemas=False,
    )
    add_task_routes(app)
    add_catalogue_routes(app)
    add_file_routes(app)
    add_job_routes(app)
    add_page_routes(app, limits)
    if token:
        _add_session_route(app, token)
    schema = app.openapi()
    if token:
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    for error_type in (RequestValidationError, HTTPException, ApiError):  # the middleware handles any other
        app.add_exception_handler(error_type, _handle_error)
    app.add_middleware(SecurityMiddleware, token=token, limits=limits)
    return app


def _add_session_route(app: FastAPI, token: str) -> None:
    """Add POST /api/session, where a browser exchanges the bearer `token` for a cookie."""

    @app.post("/api/session", include_in_schema=False, status_code=204)
    async def create_session(request: Request, response: Response) -> None:
        """Store the token, which the middleware has verified, in a cookie, so that download links also send it."""
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(TOKEN_COOKIE, token, path="/api/", secure=is_secure, httponly=True, samesite="strict")


async def _delete_expired_periodically(manager: JobManager, interval_seconds: float) -> None:
    """Delete the expired uploads and jobs every `interval_seconds`, until this coroutine is cancelled."""
    while True:
        await asyncio.sleep(interval_seconds)
        manager.delete_expired()


async def _handle_error(request: Request, error: Exception) -> Response:
    """Return a JSON error, or an HTML page if a browser navigated to a missing resource."""
    response = build_error_response(error)
    if response.status_code == 404 and request.headers.get("sec-fetch-dest") == "document":
        return HTMLResponse(request.app.state.not_found_page, 404)
    return response
