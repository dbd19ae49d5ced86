"""The server's resource limits, which do not apply to the command line. Each task declares its own as well."""

from dataclasses import dataclass

MB = 2**20
MAX_WAIT_SECONDS = 120


@dataclass(frozen=True)
class Limits:
    """Limits on sizes and counts, and timeouts in seconds."""

    max_upload_bytes: int = 100 * MB
    max_json_bytes: int = MB // 4
    max_stored_bytes: int = 4096 * MB
    max_stored_entries: int = 10_000  # uploads and jobs
    retention_seconds: float = 3600  # from the last access to a file or job
    max_queued_jobs: int = 32  # including running jobs
    job_timeout: float = 600
    interactive_timeout: float = 20  # to draft one pattern, or to read a chart or a model
