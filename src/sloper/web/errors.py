"""Converting exceptions to the API's error responses."""

import logging
import traceback
from asyncio import CancelledError
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sloper.core.errors import OptionError, SloperError, to_printable
from sloper.core.measurements import get_measurement
from sloper.core.messages import Message, Option, Text
from sloper.core.validation import describe_validation_error
from sloper.web.messages import MessageDetails, describe_message

_MAX_FIELD_LENGTH = 100
_CODE_BY_STATUS = {404: "not_found", 405: "method_not_allowed", 413: "limit_exceeded"}


class ErrorResponse(MessageDetails):
    """The body of every 4xx and 5xx response."""

    field: str | None = None
    """The path of the invalid request field, such as "measurements.hip_girth"."""


class ApiError(Exception):
    """An exception that holds an HTTP `status` and the JSON `response` to send.

    `text` and `fields` are the arguments of `SloperError`. `fields` may also have `field`, the path of the invalid
    request field.
    """

    def __init__(self, status: int, text: str, **fields: Any) -> None:
        message = SloperError(text, **fields).message
        super().__init__(status, message)
        field = _find_field(message)
        self.status = status
        self.response = ErrorResponse(
            **dict(describe_message(message)), field=field and to_printable(field)[:_MAX_FIELD_LENGTH]
        )


def to_api_error(error: BaseException) -> ApiError:
    """Return any exception as an `ApiError`, which has an HTTP status. An unexpected exception becomes a 500."""
    match error:
        case ApiError():
            return error
        case SloperError():
            return ApiError(422, error.message)
        case RequestValidationError():
            return _convert_validation_error(error.errors()[0])
        case HTTPException():
            return ApiError(
                error.status_code, str(error.detail), code=_CODE_BY_STATUS.get(error.status_code, "invalid_request")
            )
        case ClientDisconnect():
            return ApiError(400, "The client disconnected.", code="client_disconnected")
        case CancelledError():  # uvicorn cancels the requests that outlast its shutdown timeout
            return ApiError(503, "The server is stopping.", code="server_stopping")
        case MemoryError():
            return ApiError(422, "There is not enough memory for this input.", code="out_of_memory")
    return make_internal_error(error)


def make_internal_error(error: BaseException) -> ApiError:
    """Log the traceback of `error` but not its message, which may hold someone's measurements. Return a 500."""
    logging.getLogger("sloper").error(
        "%s, at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return ApiError(500, "Internal error. The server's log has the traceback.", code="internal_error")


def _find_field(message: Message) -> str | None:
    """Return the dotted path of the request field that `message` is about, such as "measurements.hip_girth"."""
    option = message.fields.get("option")
    if option and get_measurement(option).name == message.fields.get("measurement"):
        return f"measurements.{option}"
    return message.fields.get("field") or option


def _convert_validation_error(details: Mapping[str, Any]) -> ApiError:
    """Return one of pydantic's error `details` as a 400 for malformed JSON, or else as a 422.

    The first item of its `loc` is the request's section, such as "body" or "query", and the rest is the field's path.
    """
    if details["type"] == "json_invalid":
        return ApiError(400, f"The request body is not JSON: {details['ctx']['error']}.", code="invalid_json")
    field = to_printable(".".join(map(str, details["loc"][1:])))
    if field:
        return ApiError(422, describe_validation_error(details, Text("{}", Option(field))), option=field, field=field)
    if details["type"] == "value_error":
        return ApiError(422, OptionError(describe_validation_error(details, "")).message)
    return ApiError(422, "The request body must be a JSON object, sent as application/json.", code="invalid_json")
