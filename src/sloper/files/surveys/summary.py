"""Serializable summaries of how a table of people was read.

Sentences are `RichText`, so that they keep their codes and option references for each interface to format.
"""

from sloper.core.records import ByName, Record, RichText


class Histogram(Record):
    """The `counts` of values between consecutive `edges`."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]


class ColumnSummary(Record):
    """How one column was read. The fields from `count` on describe a measurement's valid rows, in unit `shown_in`."""

    header: str
    key: str  # its selector in `map`, `ignore` and `column_unit`: the header, or else the position, as "#3"
    read_as: str | None = None  # a measurement's name, "id", "sex" or "sampling weight"
    ignored: bool = False
    unit: str | None = None  # of the file's unitless numbers
    unit_from: RichText | None = None
    problem: RichText | None = None
    stops: bool = False  # whether `problem` prevents reading the file
    examples: tuple[str, ...] = ()
    unknown_codes: tuple[str, ...] = ()  # values of the sex column that need `sex_codes`
    count: int | None = None
    missing: int | None = None
    shown_in: str | None = None
    low: float | None = None
    median: float | None = None
    high: float | None = None
    histogram: Histogram | None = None


class SuspectCell(Record):
    """An invalid cell, which makes its row unusable, or an outlier, which is used unchanged."""

    row: int
    column: str
    cell: str
    reason: RichText
    invalid: bool
    stops: bool  # invalid, and `skip_invalid` is not set


class FileSummary(Record):
    """How one file was read."""

    name: str
    rows: int = 0
    people: int = 0  # the number of usable rows
    sexes: ByName[int] = {"female": 0, "male": 0, "unknown": 0}
    columns: tuple[ColumnSummary, ...] = ()
    suspects: tuple[SuspectCell, ...] = ()  # a truncated list, with invalid cells before outliers
    suspect_count: int = 0
    invalid_rows: int = 0
    sheet: str | None = None  # the sheet that was read, in a workbook of several
    sheets: tuple[str, ...] = ()  # the choices for the `sheet` option
    notes: tuple[RichText, ...] = ()
    error: RichText | None = None  # the message that `read_survey` raises with the same options
