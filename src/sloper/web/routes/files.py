"""Routes for uploads and downloads."""

import shutil
from asyncio import to_thread
from pathlib import Path
from typing import BinaryIO

from fastapi import FastAPI, Request, Response, UploadFile
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from sloper.web.errors import ApiError
from sloper.web.job_manager import JobManager
from sloper.web.limits import MB
from sloper.web.security import UPLOAD_PATH
from sloper.web.store import FileInfo, sanitise_file_name

BINARY_TYPE = "application/octet-stream"
FILE_RESPONSE_SCHEMA = {"description": "The file.", "content": {BINARY_TYPE: {}}}
_FILE_PATH = f"{UPLOAD_PATH}/{{id}}"
# A report may run its own scripts, but in an opaque origin with no access to this server.
_REPORT_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts allow-modals"}


class _StoredFileResponse(FileResponse):
    """Raises a 404 if the file is deleted before Starlette opens it, which happens only as it is sent."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        except (RuntimeError, FileNotFoundError):
            raise ApiError(404, "The file was deleted during the download.", code="file_not_found") from None


class _UploadRoute(APIRoute):
    """Checks the store's capacity first. FastAPI reads the request body before any endpoint or dependency runs."""

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Raise a 429 if storage has no capacity for the declared Content-Length, or else handle the request."""
        request = Request(scope)
        get_job_manager(request).store.check_upload_capacity(int(request.headers.get("content-length", 0)))
        await super().handle(scope, receive, send)


def get_job_manager(request: Request) -> JobManager:
    """Return the manager that the application's lifespan created."""
    return request.scope["state"]["job_manager"]


def add_file_routes(app: FastAPI) -> None:
    """Add the routes under /api/files. A route's name is its OpenAPI operation id."""

    async def upload_file(request: Request, file: UploadFile) -> FileInfo:
        """Upload a survey, roster, chart, model, pattern or table of quantities. A stored chart must end in .json."""
        manager = get_job_manager(request)
        name = sanitise_file_name(file.filename or "")
        entry = manager.store.create_entry(upload_size=file.size or 0)
        try:
            await to_thread(_copy_upload, file.file, entry.directory / name)
        except OSError as error:
            manager.delete_entry(entry)
            raise ApiError(413, f"The file could not be stored: {error.strerror}.", code="write_failed") from None
        manager.store.register_files(entry, [(name, entry.total_bytes)])
        return entry.files[0]

    app.router.add_api_route(
        UPLOAD_PATH,
        upload_file,
        name="upload",
        methods=["POST"],
        tags=["Files"],
        status_code=201,
        route_class_override=_UploadRoute,
    )

    @app.get(
        _FILE_PATH, name="download", tags=["Files"], response_class=Response, responses={200: FILE_RESPONSE_SCHEMA}
    )
    async def download_file(request: Request, id: str) -> Response:
        """Download a file. A job's HTML report opens as a page."""
        entry, path = get_job_manager(request).store.get_file(id)
        if path.suffix == ".html" and not entry.is_upload:
            return _StoredFileResponse(
                path, headers=_REPORT_HEADERS, filename=path.name, content_disposition_type="inline"
            )
        return _StoredFileResponse(path, media_type=BINARY_TYPE, filename=path.name)

    @app.delete(_FILE_PATH, tags=["Files"], status_code=204)
    async def delete_upload(request: Request, id: str) -> None:
        """Delete an upload before it expires."""
        manager = get_job_manager(request)
        entry, _ = manager.store.get_file(id)
        if not entry.is_upload:
            raise ApiError(409, "The file is a job's output.", code="not_an_upload", hint="Delete the job instead.")
        manager.delete_entry(entry)


def _copy_upload(source: BinaryIO, path: Path) -> None:
    """Copy the uploaded stream `source` to a new file at `path`, 1 MB at a time."""
    with path.open("wb") as file:
        shutil.copyfileobj(source, file, MB)
