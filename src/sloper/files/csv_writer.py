"""Writing small tables as CSV, from a sequence or a dict for each row."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace

from sloper.core.metrics import IntervalEstimate
from sloper.core.units import UNITS

Cell = str | int | float | None
CsvRow = dict[str, Cell]

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def render_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return `rows` as UTF-8 CSV with formulas escaped. Non-ASCII output gets a BOM, which spreadsheets need."""
    lines: list[str] = []
    # csv.writer quotes a carriage return only if its line terminator contains one, so CRLF is converted afterwards.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_format_cell, row) for row in rows)
    text = "".join(line.removesuffix("\r\n") + "\n" for line in lines)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def _format_cell(cell: Cell) -> Cell:
    """Return a float as text with 10 significant digits, and prefix text that looks like a formula with "'"."""
    if isinstance(cell, float):
        return f"{cell + 0.0:.10g}"  # adding 0.0 converts -0.0 to 0.0
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_PREFIXES) else cell


def render_rows_csv(rows: Sequence[Mapping[str, Cell]], empty_header: Sequence[str] = ()) -> bytes:
    """Return `rows` as CSV. The header is the keys of the first row, or `empty_header` if there are no rows."""
    return render_csv([list(rows[0] if rows else empty_header), *(list(row.values()) for row in rows)])


def build_interval_cells(name: str, estimate: IntervalEstimate | None, unit: str = "") -> CsvRow:
    """Return the cells `name`, `name_low` and `name_high`, converted to and suffixed with `unit` if there is one."""
    unit_factor = UNITS[unit].factor if unit else 1
    unit_suffix = f"_{unit}" if unit else ""
    keys = [name + bound + unit_suffix for bound in ("", "_low", "_high")]
    if estimate is None:
        return dict.fromkeys(keys)
    values = (estimate.value, estimate.low, estimate.high)
    return {key: round(value / unit_factor, 6) for key, value in zip(keys, values, strict=True)}
