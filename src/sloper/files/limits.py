"""Limits on input files. Each is well above real use, and bounds the memory and time needed to read a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sloper.core.errors import InputError
from sloper.core.messages import Text

_MB = 2**20


@dataclass(frozen=True)
class InputLimit:
    """An inclusive `maximum`, counted in `unit`, and the `remedy` to suggest when a file exceeds it."""

    maximum: int
    unit: str
    remedy: str = ""

    def __str__(self) -> str:
        return self._format_count(self.maximum)

    def check_quantity(self, amount: int, name: str, verb: str = "has") -> None:
        """Raise an `InputError` that starts "`name` `verb` `amount`" if `amount` exceeds the limit."""
        if amount > self.maximum:
            text = f"{name} {verb} {self._format_count(amount)}; the limit is {self}."
            raise InputError(text, code="limit_exceeded", hint=self.remedy, file=name, value=amount, limit=self.maximum)

    def make_error(self, file: str | Path, comparison: str) -> InputError:
        """Return the error for when reading stopped at the limit, so the count is unknown, as in "is larger"."""
        text = Text("{} {} than the limit of {}.", file, comparison, self)
        return InputError(text, code="limit_exceeded", hint=self.remedy, file=Path(file).name, limit=self.maximum)

    def _format_count(self, amount: int) -> str:
        """Return `amount` followed by this limit's unit. Bytes are rounded up to whole MB."""
        return f"{-(-amount // _MB):,} MB" if self.unit == "bytes" else f"{amount:,} {self.unit}"


_REDUCE_SIZE_HINT = "Remove the rows or columns that are not needed."
_WRONG_FILE_HINT = "Check that it is the right file."

TABLE_SIZE = InputLimit(1024 * _MB, "bytes", _REDUCE_SIZE_HINT)
UNPACKED_SIZE = InputLimit(2048 * _MB, "bytes", _REDUCE_SIZE_HINT)
ROWS = InputLimit(25_000_000, "rows", "Split the file, or take a sample.")
STREAMED_ROWS = InputLimit(200_000_000, "rows", "Split the file.")
COLUMNS = InputLimit(5_000, "columns", "Remove the columns that are not needed.")
CELLS = InputLimit(250_000_000, "cells", _REDUCE_SIZE_HINT)
LINE = InputLimit(1_000_000, "characters", "Check that it is a table, with a line for each row.")
WORKBOOK_CELLS = InputLimit(50_000_000, "cells", "Delete any stray cell far from the table, or save the table as CSV.")
SHEETS = InputLimit(500, "sheets", "Save the required sheet as a separate file.")
CHART_ROWS = InputLimit(1_000, "rows", "Is it a survey? A chart has a row or a column for each size.")
STOCK_ROWS = InputLimit(2_000, "rows", "Add up the quantities of each size.")

STORED_SIZE = InputLimit(32 * _MB, "bytes", _WRONG_FILE_HINT)
SETTINGS_SIZE = InputLimit(4 * _MB, "bytes", _WRONG_FILE_HINT)
SEAMLY_SIZE = InputLimit(_MB, "bytes", _WRONG_FILE_HINT)
NESTING = InputLimit(16, "levels", _WRONG_FILE_HINT)
FORMULA = InputLimit(500, "characters")
FORMULA_CHAIN = InputLimit(50, "formulas")  # the depth of references between formulas


def make_nesting_error(name: str) -> InputError:
    """Return the error for file `name` exceeding `NESTING`."""
    return NESTING.make_error(name, "is nested deeper")


def check_nesting(document: Any, name: str) -> None:
    """Raise an `InputError` if the parsed JSON or TOML `document` exceeds `NESTING`."""
    containers = [document]
    for _ in range(NESTING.maximum):
        collections = (container.values() if isinstance(container, dict) else container for container in containers)
        containers = [child for children in collections for child in children if isinstance(child, dict | list)]
    if containers:
        raise make_nesting_error(name)
