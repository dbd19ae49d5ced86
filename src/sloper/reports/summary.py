"""The outcome of a task, in the form that the terminal, the API and the HTML reports all render."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from sloper.core.messages import Message
from sloper.files.report_table import ReportTable

MAX_LISTED_MESSAGES = 10


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a task found.

    Attributes:
        metrics: Values for programs. The API returns them as `figures`.
        messages: The findings, with the headline first.
        warnings: Reasons to distrust the findings.
        errors: Failures that did not stop the task, such as invalid rows. They make a command exit with status 1.
        tables: The result tables, with the main one first.
        notes: How the input files were read.
        input_table: The columns that were read.
        drawings: Functions that return a plot, an SVG or a mesh. Only the API calls them.
    """

    metrics: Mapping[str, Any] = field(default_factory=dict)
    messages: Sequence[str] = ()
    warnings: Sequence[str] = ()
    errors: Sequence[str] = ()
    tables: Sequence[ReportTable] = ()
    notes: Sequence[str] = ()
    input_table: ReportTable | None = None
    drawings: Mapping[str, Callable[[], Any]] = field(default_factory=dict)

    def __add__(self, other: "Summary") -> "Summary":
        """Return both summaries as one, with this one's items first."""
        return Summary(
            metrics={**self.metrics, **other.metrics},
            messages=[*self.messages, *other.messages],
            warnings=[*self.warnings, *other.warnings],
            errors=[*self.errors, *other.errors],
            tables=[*self.tables, *other.tables],
            notes=[*self.notes, *other.notes],
            input_table=self.input_table or other.input_table,
            drawings={**self.drawings, **other.drawings},
        )


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or the regular plural of `noun`, as in "1,200 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def truncate_messages(messages: Iterable[str], total_count: int, file: str) -> list[str]:
    """Return at most `MAX_LISTED_MESSAGES` of `total_count` messages, then one that refers to `file` for the rest."""
    result = list(islice(messages, MAX_LISTED_MESSAGES))
    if omitted_count := total_count - len(result):
        result.append(Message(f"{omitted_count:,} more messages are in {file}.", code="truncated", value=omitted_count))
    return result
