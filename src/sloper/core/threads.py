"""Limiting BLAS to one thread. On a busy machine, multithreading made small matrices up to 30 times slower."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any

_lock = Lock()
_active_limits = ExitStack()
_caller_count = 0


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. The setting is process-wide, so it is restored when the last caller exits."""
    global _caller_count
    with _lock:
        _active_limits.enter_context(_get_controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"))
        _caller_count += 1
    try:
        yield
    finally:
        with _lock:
            _caller_count -= 1
            if not _caller_count:
                _active_limits.close()


@lru_cache(1)
def _get_controller(has_scipy: bool) -> Any:
    """Return a controller. Creating one takes milliseconds, so it is cached until scipy loads a second BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
