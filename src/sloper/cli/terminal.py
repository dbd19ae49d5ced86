"""Printing. Users' text is never interpreted as markup, and cannot send control sequences to the terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sloper.core.errors import to_printable
from sloper.core.messages import Option, add_prefix, render_text
from sloper.core.progress import ProgressCallback
from sloper.files.report_table import ReportGrid, ReportTable
from sloper.reports.summary import MAX_LISTED_MESSAGES, Summary

_WIDTH_WHEN_PIPED = 160
_TABLE_OVERHEAD = 8  # lines, roughly, for a table's title, note, headings and spacing


def format_message(text: str) -> str:
    """Return `text` with each option named by its flag."""
    return render_text(text, format_flag)


def print_lines(*lines: str, style: str = "") -> None:
    """Print each line without wrapping."""
    for line in lines:
        _create_console().print(_to_rich_text(line), style=style, soft_wrap=True)


def print_summary(summary: Summary) -> None:
    """Print the findings and the warnings, then the tables and how the inputs were read.

    A `ReportGrid` is too wide for a terminal, and is omitted.
    """
    tables = [table for table in summary.tables if not isinstance(table, ReportGrid)]
    tables += filter(None, [summary.input_table])
    _print_findings(summary.messages, summary.warnings)
    if (summary.messages or summary.warnings) and (tables or summary.notes):
        print_lines("")
    for table in tables:
        _print_table(table)
    if summary.notes:
        print_lines(*summary.notes, "")
    console = _create_console()
    line_count = len(summary.messages) + len(summary.notes) + sum(len(table.rows) + _TABLE_OVERHEAD for table in tables)
    if console.is_terminal and tables and line_count > console.height:  # the findings have scrolled out of view
        _print_findings(summary.messages[:1], summary.warnings)


def print_written_paths(paths: Sequence[Path], output: Path | None) -> None:
    """Print the files that a task wrote, by name if they are inside the directory `output`."""
    names: dict[str, None] = {}
    for path in paths:
        if output and output in path.parents:
            top_name, *nested_parts = path.relative_to(output).parts
            names[f"{top_name}/" if nested_parts else top_name] = None
        else:
            print_lines(f"Wrote {path}.")
    if names:
        overflow_text = f" and {len(names) - MAX_LISTED_MESSAGES:,} more" if len(names) > MAX_LISTED_MESSAGES else ""
        print_lines(f"Wrote {', '.join(list(names)[-MAX_LISTED_MESSAGES:])}{overflow_text} in {output}.")
    reports = [path for path in paths if path.suffix == ".html"]
    print_lines(*(f"Report: {path}" for path in reports if len(reports) <= MAX_LISTED_MESSAGES))


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that draws a transient progress bar on a terminal, and nothing in a pipe or a log."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as bar:

        def update_bar(stage: str, done_count: int, total_count: int | None) -> None:
            """Show `done_count` of `total_count` steps. A `done_count` of 0 starts a new bar titled `stage`."""
            if not done_count or not bar.task_ids:  # only a new task can have no total again
                for task_id in bar.task_ids:
                    bar.remove_task(task_id)
                bar.add_task(stage, total=total_count)
            bar.update(bar.task_ids[0], completed=done_count)

        yield update_bar


def format_flag(option: Option) -> str:
    """Return an option's flag. An upper-case name is that of a positional argument."""
    return option.name if option.name.isupper() else "--" + option.name.replace("_", "-").replace(".", "-")


def _print_findings(messages: Sequence[str], warnings: Sequence[str]) -> None:
    """Print `messages`, with the first in bold, and then `warnings`."""
    print_lines(*messages[:1], style="bold")
    print_lines(*messages[1:])
    print_lines(*(add_prefix("Warning: ", warning) for warning in warnings), style="yellow")


def _print_table(table: ReportTable) -> None:
    """Print the title, note and rows of `table`, with numbers right-aligned and the highlighted row in bold."""
    print_lines(*filter(None, [table.title]), style="bold")
    print_lines(*filter(None, [table.note]))
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in table.columns:
        title = _to_rich_text(f"{column.group} {column.title}".strip())
        grid.add_column(title, justify="left" if column.style in ("text", "prose") else "right", overflow="fold")
    for index, row in enumerate(table.format_rows()):
        grid.add_row(*map(_to_rich_text, row), style="bold" if index == table.highlight_index else None)
    _create_console().print(grid, "")


def _create_console() -> Console:
    """Return a console for stdout, with a fixed width if stdout is not a terminal."""
    console = Console()
    return console if console.is_terminal else Console(width=_WIDTH_WHEN_PIPED)


def _to_rich_text(text: str) -> Text:
    """Return `text` as literal rich text, with options named as flags and no control characters."""
    return Text(to_printable(format_message(text)))
