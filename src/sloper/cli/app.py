"""The entry point. Each command is imported only when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from sloper.core.errors import SloperError, to_printable
from sloper.tasks import FEATURES

app = App(
    name="sloper",
    help="Body measurements to clothes that fit.",
    version=lambda: version("sloper"),
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for index, (name, help_line) in enumerate(FEATURES.items()):
    app.command(f"sloper.cli.commands:{name}", name=name, help=help_line, sort_key=index)
app.command(
    "sloper.cli.serve:serve", name="serve", help="Serve the browser interface and the HTTP API.", sort_key=len(FEATURES)
)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except SloperError as error:
        from sloper.cli.terminal import format_message

        return _print_error(f"Error: {format_message(error.message.text)}\n{format_message(error.message.hint)}")
    except CycloptsError as error:
        return _print_error(f"Error: {error}")
    except MemoryError:
        return _print_error("Error: there is not enough memory for this input.")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 0


def _print_error(text: str) -> int:
    """Print `text` to stderr without control characters, and return the exit status of a failure."""
    print(*map(to_printable, text.strip().split("\n")), sep="\n", file=sys.stderr)
    return 1


def main() -> None:
    """Configure the process, run the command in `sys.argv`, and exit."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are too small to gain from threads
    if sys.argv[1:2] != ["serve"]:  # garbage collection during imports costs a short command 0.1 s
        gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that incomplete files are removed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an unencodable character must not stop the command
    sys.exit(run(sys.argv[1:]))
