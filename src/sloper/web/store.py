"""Temporary storage for uploads and job outputs, under unguessable ids."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sloper.core.spec import Spec
from sloper.web.errors import ApiError
from sloper.web.limits import MB, Limits

_MAX_NAME_LENGTH = 60  # characters, of up to four bytes each
_ID_BYTES = 16


class FileInfo(Spec):
    """An upload, or a job's output file."""

    id: str
    """Pass this wherever a request takes a file, or download it from /api/files/{id}."""

    name: str
    size: int
    """In bytes."""


@dataclass(eq=False)
class StoreEntry:
    """One upload, or one job's files, which expire together. `total_bytes` is their combined size."""

    id: str
    directory: Path
    is_upload: bool
    files: list[FileInfo] = field(default_factory=list)
    total_bytes: int = 0
    last_access: float = field(default_factory=time.monotonic)


def sanitise_file_name(name: str) -> str:
    """Return a base name that is safe on any file system, and still recognisable in messages."""
    base_name = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w .()+,&-]", "_", base_name)[-_MAX_NAME_LENGTH:].strip(". ") or "upload"


class Store:
    """The stored files, with a directory under `root` for each entry (an upload or a job).

    Use it from the event loop's thread only.
    """

    def __init__(self, root: Path, limits: Limits) -> None:
        self._root = root
        self._limits = limits
        self._entries: dict[str, StoreEntry] = {}
        self._files: dict[str, tuple[StoreEntry, FileInfo]] = {}

    def create_entry(self, upload_size: int | None = None) -> StoreEntry:
        """Create an empty entry for an upload of `upload_size` bytes, or for a job if it is None."""
        self.check_capacity(upload_size or 0, entry_count=1)
        entry_id = secrets.token_hex(_ID_BYTES)
        entry = StoreEntry(entry_id, self._root / entry_id, upload_size is not None, total_bytes=upload_size or 0)
        self._entries[entry_id] = entry
        entry.directory.mkdir()
        return entry

    def check_upload_capacity(self, byte_count: int) -> None:
        """Raise a 429 if storage has no capacity for an upload of `byte_count` bytes.

        An upload that exceeds `max_upload_bytes` is not checked, because the middleware rejects it with a 413.
        """
        if byte_count <= self._limits.max_upload_bytes:
            self.check_capacity(byte_count, entry_count=1)

    def check_capacity(self, byte_count: int, entry_count: int = 0) -> None:
        """Raise a 429 unless `byte_count` more bytes and `entry_count` more entries are within the limits."""
        max_bytes = self._limits.max_stored_bytes
        max_entries = self._limits.max_stored_entries
        stored_bytes = sum(entry.total_bytes for entry in self._entries.values())
        if stored_bytes + byte_count > max_bytes or len(self._entries) + entry_count > max_entries:
            text = f"Storage is full: the limits are {max_bytes / MB:,g} MB and {max_entries:,} uploads and jobs."
            raise ApiError(429, text, code="storage_full", hint="Delete uploads or jobs, or wait until they expire.")

    def register_files(self, entry: StoreEntry, file_sizes: Iterable[tuple[str, int]]) -> None:
        """Assign an id to each file in the directory of `entry`, given its name and size."""
        entry.files = [FileInfo(id=secrets.token_hex(_ID_BYTES), name=name, size=size) for name, size in file_sizes]
        entry.total_bytes = sum(file.size for file in entry.files)
        entry.last_access = time.monotonic()
        self._files |= {file.id: (entry, file) for file in entry.files}

    def get_file(self, file_id: str, field: str | None = None) -> tuple[StoreEntry, Path]:
        """Return a file's entry and path and postpone its expiry, or raise a 404 about the request's `field`."""
        if file_id not in self._files:
            text = "No stored file has this id: it may have been deleted, or expired."
            raise ApiError(404, text, code="file_not_found", hint="Upload it again.", field=field)
        entry, file = self._files[file_id]
        entry.last_access = time.monotonic()
        return entry, entry.directory / file.name

    def clear_entry(self, entry: StoreEntry) -> None:
        """Delete the partial output of a failed job, but keep its entry."""
        _delete_directory(entry.directory)
        entry.last_access = time.monotonic()

    def remove_entry(self, entry: StoreEntry) -> None:
        """Delete `entry` and its files."""
        self._entries.pop(entry.id, None)
        for file in entry.files:
            self._files.pop(file.id, None)
        _delete_directory(entry.directory)

    def find_expired(self) -> set[StoreEntry]:
        """Return the entries that were last accessed before the retention period."""
        cutoff = time.monotonic() - self._limits.retention_seconds
        return {entry for entry in self._entries.values() if entry.last_access < cutoff}


def _delete_directory(directory: Path) -> None:
    """Delete `directory` in a thread, because a job's thousands of files would block the event loop for 0.3 s."""
    asyncio.get_running_loop().run_in_executor(None, partial(shutil.rmtree, directory, ignore_errors=True))
