"""`sloper serve`"""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from sloper.cli.flags import list_spec_flags, set_signature
from sloper.cli.terminal import print_lines
from sloper.core.errors import OptionError, quote
from sloper.core.messages import Text
from sloper.core.spec import Spec
from sloper.files.models import read_model
from sloper.tasks.base.context import DEFAULT_MODEL_ID


class ServeSpec(Spec):
    """The server's options."""

    chart: tuple[Path, ...] = ()
    """A chart to offer under its file name, for as long as the server runs. Repeatable."""

    model: Path | None = None
    """A trained model.json, to estimate with unless a request names another."""

    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on. With 0, any free port."""

    host: str = "127.0.0.1"
    """The address to listen on. Any but the loopback address needs a token: SLOPER_TOKEN, or else a generated one."""

    workers: int = Field(2, ge=1, le=64)
    """The number of jobs that may run at once."""


def serve(**options: Any) -> None:
    """Serve the browser interface and the HTTP API."""
    from sloper.web.app import create_app
    from sloper.web.server import open_listener, resolve_token, run_server

    spec = ServeSpec.from_options(**options)
    served_paths = _validate_served_files(spec)
    configured_token = os.environ.get("SLOPER_TOKEN")
    with open_listener(spec.host, spec.port) as listener:
        address, port = listener.getsockname()[:2]
        token = resolve_token(address, configured_token)
        app = create_app(token, served_paths, spec.workers)
        host = {"0.0.0.0": "localhost", "::": "localhost"}.get(address, f"[{address}]" if ":" in address else address)
        print_lines(f"Sloper is at http://{host}:{port}/ and its API's docs at http://{host}:{port}/docs", style="bold")
        if token:
            print_lines(f"It asks for {'the token in SLOPER_TOKEN' if configured_token else f'this token: {token}'}")
            print_lines("Plain HTTP is not encrypted. Outside a trusted network, use an HTTPS proxy.")
        print_lines("Stop it with Ctrl-C, which also erases every upload and result.")
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))  # the terminal was closed
        with suppress(KeyboardInterrupt):
            run_server(app, listener)


def _validate_served_files(spec: ServeSpec) -> dict[str, Path]:
    """Return the charts and the model by id. Each is read now, so that an invalid one stops the start."""
    from sloper.files.charts.read import read_chart

    paths: dict[str, Path] = {}
    for path in spec.chart:
        if path.name in (*paths, DEFAULT_MODEL_ID):
            text = Text("{@chart}: the name {} is already in use.", quote(path.name))
            raise OptionError(text, code="duplicate_value", hint="Rename the file.")
        read_chart(path)
        paths[path.name] = path.resolve()
    if spec.model:
        read_model(spec.model)
        paths[DEFAULT_MODEL_ID] = spec.model.resolve()
    return paths


set_signature(serve, list_spec_flags(ServeSpec), {}, ())
