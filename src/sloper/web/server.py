"""Opening the listening socket, and running uvicorn on it."""

import logging
import os
import re
import secrets
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from sloper.core.errors import OptionError, quote
from sloper.core.messages import Text
from sloper.web.security import LOOPBACK_HOSTS

_TOKEN_PATTERN = re.compile(r"[A-Za-z0-9_.~+/=-]{16,200}")


class _GracefulServer(uvicorn.Server):
    """A uvicorn server that always runs the application's shutdown, which deletes the temporary files."""

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Handle the signal `sig`, but never force the exit: a second Ctrl-C would leave temporary files behind."""
        super().handle_exit(sig, frame)
        self.force_exit = False


def open_listener(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=1024)
    except (socket.gaierror, UnicodeError) as error:
        reason = getattr(error, "strerror", "invalid host name")
    except OSError as error:
        reason = os.strerror(error.errno or 0)  # its own `strerror` repeats the address
    hint = Text("Choose another {@port} or {@host}.")
    raise OptionError(f"Cannot listen on {quote(host)}, port {port}: {reason}.", code="listen_failed", hint=hint)


def resolve_token(address: str, configured_token: str | None) -> str | None:
    """Return `configured_token` if there is one, or else a random token unless `address` is in `LOOPBACK_HOSTS`."""
    if configured_token and not _TOKEN_PATTERN.fullmatch(configured_token):
        text = "SLOPER_TOKEN must be 16 to 200 characters: letters, digits or any of _ . ~ + / = -"
        raise OptionError(text, code="invalid_token")
    return configured_token or (None if address in LOOPBACK_HOSTS else secrets.token_urlsafe(24))


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Serve `app` until interrupted. Requests are not logged."""
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote bytes of an upload
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    _GracefulServer(config).run([listener])
