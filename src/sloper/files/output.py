"""All-or-nothing writing of output files."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from sloper.core.errors import OutputError
from sloper.core.messages import Text

FileContent = bytes | Callable[[BinaryIO], None]  # a callable streams content that is too large for memory


def check_output_paths(targets: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Raise an `OutputError`, before any work is done, if a target is not writable or is one of `inputs`."""
    inputs = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110 - Path.exists raises on a name too long
    for target in targets:
        try:
            directory = _find_existing_parent(target)
            if target.exists() and not target.is_file():
                raise _make_error(target, "exists and is not a regular file", "not_a_file")
            if not directory.is_dir():
                raise _make_error(directory, "is a file, not a directory", "not_a_directory")
            if not os.access(directory, os.W_OK):
                raise _make_error(directory, "is not writable", "permission_denied")
            if target.exists() and any(map(target.samefile, inputs)):
                raise _make_error(target, "is one of the inputs, and would be overwritten", "overwrites_input")
        except OSError as error:
            raise _make_error(target, f"cannot be written: {error.strerror}", "write_failed") from None


def write_files(contents: Mapping[Path, FileContent], staging_directory: Path | None = None) -> None:
    """Write every file to a temporary directory, then rename them all. If a rename fails, restore the old files.

    A rename cannot cross file systems, so `staging_directory` defaults to each target's nearest existing parent.
    """
    check_output_paths(contents)
    target = next(iter(contents))
    try:
        with ExitStack() as stack:
            get_temporary_directory = cache(lambda parent: stack.enter_context(_make_temporary_directory(parent)))
            staged_paths: dict[Path, Path] = {}
            for target, content in contents.items():
                directory = get_temporary_directory(staging_directory or _find_existing_parent(target))
                staged_paths[target] = directory / str(len(staged_paths))
                with staged_paths[target].open("wb") as file:
                    if isinstance(content, bytes):
                        file.write(content)
                    else:
                        content(file)
                if target.exists():
                    shutil.copymode(target, staged_paths[target])
            _commit_files(staged_paths)
    except OSError as error:
        path = Path(error.filename2 or target)
        text = Text("{} could not be written: {}.", path, error.strerror or str(error))
        hint = "Check that it is not open in another program."
        raise OutputError(text, hint=hint, code="write_failed", file=path.name, errno=error.errno) from None


def _make_error(path: Path, problem: str, code: str) -> OutputError:
    """Return the error "`path` `problem`.", where `problem` is a predicate such as "is not writable"."""
    return OutputError(Text("{} {}.", path, problem), code=code, hint="Choose another output path.", file=path.name)


@contextmanager
def _make_temporary_directory(parent: Path) -> Iterator[Path]:
    """Replace `tempfile`: on Windows, a file made in its private directory stays private wherever it is moved."""
    directory = parent / f".sloper-{os.urandom(6).hex()}"
    directory.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _commit_files(staged_paths: Mapping[Path, Path]) -> None:
    """Rename each staged file to its target, which is its key, and roll back on any exception."""
    committed_paths: list[Path] = []
    try:
        for target, staged_path in staged_paths.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            if len(staged_paths) > 1 and target.exists():
                shutil.copy2(target, staged_path.with_suffix(".old"))
            staged_path.replace(target)
            committed_paths.append(target)
    except BaseException:
        for target in committed_paths:
            with suppress(OSError):
                if (backup := staged_paths[target].with_suffix(".old")).exists():
                    backup.replace(target)
                else:
                    target.unlink()
        raise


def _find_existing_parent(target: Path) -> Path:
    """Return the nearest ancestor of the path `target` that exists."""
    return next(parent for parent in target.absolute().parents if parent.exists())
