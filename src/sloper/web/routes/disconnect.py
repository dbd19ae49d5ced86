"""Cancelling a request when its client disconnects, which uvicorn does not do."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

Value = TypeVar("Value")


async def cancel_on_disconnect(request: Request, awaitable: Awaitable[Value]) -> Value:
    """Return the result of `awaitable`, or cancel it and raise `ClientDisconnect`.

    The request body must already have been read.
    """
    work_task = asyncio.ensure_future(awaitable)
    disconnect_task = asyncio.create_task(_wait_for_disconnect(request))
    try:
        await asyncio.wait((work_task, disconnect_task), return_when=asyncio.FIRST_COMPLETED)
        if not work_task.done():
            raise ClientDisconnect
        return work_task.result()
    finally:
        work_task.cancel()
        disconnect_task.cancel()


async def _wait_for_disconnect(request: Request) -> None:
    """Discard the ASGI messages of `request` until its client disconnects."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
