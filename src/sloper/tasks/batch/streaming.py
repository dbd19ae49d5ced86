"""Streaming a roster from file to file in chunks, so that memory does not grow with its length."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from sloper.core.errors import format_names
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.provenance import Provenance
from sloper.core.roster import Roster
from sloper.files.provenance_tables import build_columns_table
from sloper.reports.summary import MAX_LISTED_MESSAGES, Summary, truncate_messages

if TYPE_CHECKING:
    from sloper.estimation.results import Estimates
    from sloper.sizing.assignment.results import Issue

Result = TypeVar("Result")

_CONCURRENT_CHUNKS = 2  # each needs several hundred MB


def map_chunks(function: Callable[[Roster], Result], chunks: Iterable[Roster]) -> Iterator[Result]:
    """Yield `function(chunk)` in order, computed in threads: numpy and polars release the GIL."""
    with ThreadPoolExecutor(_CONCURRENT_CHUNKS) as pool:
        pending_futures: deque[Future[Result]] = deque()
        for chunk in chunks:
            pending_futures.append(pool.submit(function, chunk))
            if len(pending_futures) >= _CONCURRENT_CHUNKS:
                yield pending_futures.popleft().result()
        while pending_futures:
            yield pending_futures.popleft().result()


def locate_message(roster: Roster, row_index: int, message: str) -> str:
    """Return `message` with the file, row number and id of a roster's row."""
    row_number = int(roster.row_numbers[row_index])
    return add_prefix(f"{roster.format_location(row_index)}: ", message, file=roster.source, row=row_number)


@dataclass
class MessageLog:
    """The total count of some messages, and the first few of them."""

    total_count: int = 0
    first_messages: list[str] = field(default_factory=list)

    def add_messages(self, message_count: int, messages: Iterable[str]) -> None:
        """Record `message_count` more messages, reading only as many as will be listed."""
        self.total_count += message_count
        self.first_messages += islice(messages, MAX_LISTED_MESSAGES - len(self.first_messages))

    def list_messages(self, file_name: str) -> list[str]:
        """Return the first few messages, then one that refers to `file_name` for the others."""
        return truncate_messages(self.first_messages, self.total_count, file_name)


@dataclass
class RosterTally:
    """What a task reports about a roster, accumulated over its chunks."""

    row_count: int = 0
    provenance: Provenance = field(default_factory=Provenance)
    notes: dict[str, None] = field(default_factory=dict)
    errors: MessageLog = field(default_factory=MessageLog)
    warnings: MessageLog = field(default_factory=MessageLog)

    def add_chunk(self, result: "Estimates | Issue") -> None:
        """Accumulate the result for one chunk."""
        roster = result.roster
        self.notes |= dict.fromkeys((*roster.people.provenance.notes, *result.notes))
        if not self.row_count:
            self.provenance = roster.people.provenance
            if roster.unused_headers:
                self.notes[f"Copied, not used: {format_names(roster.unused_headers)}."] = None
        self.row_count += len(roster)
        for log, messages in ((self.errors, result.problems), (self.warnings, result.warnings)):
            log.add_messages(len(messages), (locate_message(roster, index, text) for index, text in messages.items()))

    def build_summary(self, verb: str, file_name: str, allow_invalid: bool) -> Summary:
        """Return the summary, headed "`verb` N of M people". With `allow_invalid`, row errors are only warnings."""
        errors = self.errors.list_messages(file_name)
        warnings = self.warnings.list_messages(file_name)
        if allow_invalid:
            warnings = errors + warnings
            errors = []
        elif errors:
            hint = Text("Correct those rows, or set {@skip_invalid} to ignore their errors.")
            text = f"Invalid rows: {self.errors.total_count:,}. Each is in {file_name} with its error."
            errors.append(Message(text, code="invalid_rows", hint=hint))
        return Summary(
            metrics={"people": self.row_count, "problems": self.errors.total_count},
            messages=[f"{verb} {self.row_count - self.errors.total_count:,} of {self.row_count:,} people."],
            warnings=warnings,
            errors=errors,
            notes=list(self.notes),
            input_table=build_columns_table(self.provenance),
        )
