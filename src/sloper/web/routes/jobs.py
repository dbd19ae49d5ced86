"""Routes that poll, cancel and download a job."""

import asyncio
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import StreamingResponse

from sloper.web.errors import ApiError
from sloper.web.job_manager import Job, JobState
from sloper.web.limits import MAX_WAIT_SECONDS, MB
from sloper.web.routes.files import BINARY_TYPE, FILE_RESPONSE_SCHEMA, get_job_manager
from sloper.web.store import StoreEntry

WaitSeconds = Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the job to finish.")]


def add_job_routes(app: FastAPI) -> None:
    """Add the routes under /api/jobs."""

    @app.get("/api/jobs/{id}", tags=["Jobs"], name="follow_job")
    async def poll_job(request: Request, id: str, wait: WaitSeconds = 0) -> JobState:
        """Get a job's progress or, once it has finished, its result and files or its error."""
        manager = get_job_manager(request)
        await wait_for_job(manager.get_job(id), wait)
        return manager.get_job(id).get_state()  # it may have been deleted during the wait

    @app.delete("/api/jobs/{id}", tags=["Jobs"], status_code=204)
    async def delete_job(request: Request, id: str) -> None:
        """Cancel a job, or delete a finished one with its files."""
        manager = get_job_manager(request)
        manager.delete_entry(manager.get_job(id).entry)

    @app.get("/api/jobs/{id}/zip", tags=["Jobs"], response_class=Response, responses={200: FILE_RESPONSE_SCHEMA})
    async def download_job(request: Request, id: str) -> Response:
        """Download all of a job's files as one ZIP archive."""
        job = get_job_manager(request).get_job(id)
        if not job.result:
            raise ApiError(409, f"The job has no files: its status is {job.get_state().status}.", code="job_not_done")
        archive = await asyncio.to_thread(_create_archive, job.entry)
        headers = {"Content-Disposition": "attachment"}
        return StreamingResponse(_iter_chunks(archive), headers=headers, media_type=BINARY_TYPE)


async def wait_for_job(job: Job, timeout: float) -> None:
    """Return when `job` finishes, or after `timeout` seconds."""
    with suppress(TimeoutError):
        await asyncio.wait_for(job.finished_event.wait(), timeout)


def _create_archive(entry: StoreEntry) -> IO[bytes]:
    """Return an open temporary ZIP file of the job's files in `entry`, rewound. The caller must close it."""
    archive_file = TemporaryFile()  # noqa: SIM115 - `_iter_chunks` closes it
    try:
        with zipfile.ZipFile(archive_file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in entry.files:
                archive.write(entry.directory / file.name, file.name)
    except FileNotFoundError:
        archive_file.close()
        raise ApiError(404, "The job was deleted during the download.", code="job_not_found") from None
    archive_file.seek(0)
    return archive_file


def _iter_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of `file` in 1 MB chunks, and then close it."""
    with file:
        while chunk := file.read(MB):
            yield chunk
