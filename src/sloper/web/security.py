"""Middleware for every request: authentication, request size limits and security headers."""

from asyncio import CancelledError
from functools import lru_cache
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sloper.web.errors import ApiError, to_api_error
from sloper.web.limits import MB, Limits

TOKEN_COOKIE = "sloper_token"
UPLOAD_PATH = "/api/files"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

_COMMON_HEADERS = [(b"x-content-type-options", b"nosniff")]
_API_HEADERS = [*_COMMON_HEADERS, (b"cache-control", b"no-store")]
_PAGE_HEADERS = [*_COMMON_HEADERS, (b"cache-control", b"no-cache"), (b"x-frame-options", b"DENY")]
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}


def build_error_response(error: BaseException) -> JSONResponse:
    """Return the JSON response for any exception."""
    api_error = to_api_error(error)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS_BY_STATUS.get(api_error.status)
    return JSONResponse(api_error.response.model_dump(), api_error.status, headers)


class SecurityMiddleware:
    """Rejects unauthorised and oversized requests, adds security headers, and converts uncaught exceptions."""

    def __init__(self, app: ASGIApp, token: str | None, limits: Limits) -> None:
        self._app = app
        self._token = token and token.encode()
        self._limits = limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        is_api = scope["path"].startswith("/api/")
        response_started = False

        async def send_with_headers(message: Message) -> None:
            """Send an ASGI `message`. If it starts the response, record that, and add the security headers."""
            nonlocal response_started
            if message["type"] == "http.response.start":
                response_started = True
                if scope["method"] != "POST":  # browsers neither cache nor embed the response to a POST
                    message["headers"] = [*message["headers"], *(_API_HEADERS if is_api else _PAGE_HEADERS)]
            await send(message)

        try:
            self._authorise_request(headers, is_api)
            return await self._app(scope, self._limit_body_size(receive, headers, scope["path"]), send_with_headers)
        except (Exception, CancelledError) as error:
            response = build_error_response(error)
        return None if response_started else await response(scope, receive, send_with_headers)

    def _authorise_request(self, headers: dict[bytes, bytes], is_api: bool) -> None:
        """Raise a 401 or 403 unless the request is allowed. A DNS rebinding attack has the wrong Host and no token."""
        host = headers.get(b"host", b"").lower()
        if not self._token and _parse_hostname(host) not in LOOPBACK_HOSTS:
            hint = "To use another host name, set SLOPER_TOKEN."
            raise ApiError(403, "The Host header must be localhost.", code="host_not_allowed", hint=hint)
        if b"origin" in headers and headers[b"origin"].lower().partition(b"://")[2] != host:
            hint = "Call this server from your own server, not from a browser."
            raise ApiError(403, "The Origin header must match Host.", code="origin_not_allowed", hint=hint)
        if self._token and is_api and not compare_digest(_get_request_token(headers), self._token):
            hint = 'Send it as "Authorization: Bearer TOKEN".'
            raise ApiError(401, "The API token is missing or incorrect.", code="invalid_token", hint=hint)

    def _limit_body_size(self, receive: Receive, headers: dict[bytes, bytes], path: str) -> Receive:
        """Wrap the ASGI `receive` to raise a 413 if the request body exceeds the limit for the URL `path`.

        It raises an `HTTPException`, because FastAPI's body parser converts any other exception to a 400.
        """
        max_bytes = self._limits.max_upload_bytes if path == UPLOAD_PATH else self._limits.max_json_bytes
        declared_bytes = int(headers.get(b"content-length", 0))
        received_bytes = 0

        async def receive_within_limit() -> Message:
            """Return the next ASGI message, unless the declared or received request body exceeds `max_bytes`."""
            nonlocal received_bytes
            if declared_bytes <= max_bytes:
                message = await receive()
                received_bytes += len(message.get("body", b""))
                if received_bytes <= max_bytes:
                    return message
            subject = "An upload" if path == UPLOAD_PATH else f"Except at {UPLOAD_PATH}, the request body"
            raise HTTPException(413, f"{subject} must be at most {max_bytes / MB:g} MB.")

        return receive_within_limit


@lru_cache(16)
def _parse_hostname(host: bytes) -> str | None:
    """Return the value of a Host header without its port or IPv6 brackets, or None if it is malformed."""
    try:
        return urlsplit(f"//{host.decode()}").hostname
    except ValueError:
        return None


def _get_request_token(headers: dict[bytes, bytes]) -> bytes:
    """Return the bearer token of the Authorization header, or else of the session cookie, or else empty bytes."""
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return token.strip()
    return cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(TOKEN_COOKIE, "").encode()
