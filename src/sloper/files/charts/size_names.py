"""Identification of the rows of a chart that are sizes, of their names, and of the order that the names imply."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sloper.core.chart import Size
from sloper.core.errors import InputError, quote
from sloper.core.measurements import normalise_name
from sloper.core.messages import Message
from sloper.files.charts.layout import ChartLayout
from sloper.files.charts.ranges import parse_range
from sloper.files.csv_writer import FORMULA_PREFIXES
from sloper.files.tabular.headers import split_unit
from sloper.files.tabular.number_formats import DATE_CONVERSION_HINT, DATE_PATTERN
from sloper.files.tabular.summary_rows import TOTAL_PATTERN
from sloper.sizing.naming.sequences import LETTERS

_NAME_HEADERS = ("size", "sizes", "sizename", "name", "label", "code")
_SUFFIX_HEADERS = ("length", "fit", "build", "variant", "height", "stature")  # if they hold text, such as "Long"
_NON_SIZE = re.compile(rf"(?i){TOTAL_PATTERN}|mean|(tol|tolerances?|grade( rule)?|grading|increment|\+/?-|±)(\W.*)?")


@dataclass(frozen=True)
class SizeRows:
    """The classification of a layout's rows.

    Attributes:
        names: The size names, by row index.
        name_columns: The indices of the columns that form the names.
        ease_index: The index of the first row named "Ease", if any.
        skipped_names: The names of rows of totals, tolerances or grade rules.
    """

    names: dict[int, str]
    name_columns: list[int]
    ease_index: int | None
    skipped_names: list[str]


def find_size_rows(layout: ChartLayout, measure_columns: Collection[int]) -> SizeRows:
    """Classify the rows of `layout`. "Average" is a size unless it is the last row, after two or more others."""
    indices = _find_name_columns(layout, measure_columns)
    names = dict(enumerate(_iter_names(layout, indices, " x " if indices[-1] in measure_columns else " ")))
    ease_indices = [i for i, name in names.items() if normalise_name(name) == "ease"]
    average_index = len(names) - 1 if len(names) > 2 and names[len(names) - 1].lower() == "average" else None
    skipped_names = {i: name for i, name in names.items() if _NON_SIZE.fullmatch(name) or i == average_index}
    sizes = {i: name for i, name in names.items() if i not in ease_indices and i not in skipped_names}
    _check_names(layout, sizes, indices[0])
    return SizeRows(sizes, indices, min(ease_indices, default=None), list(skipped_names.values()))


def _find_name_columns(layout: ChartLayout, measure_columns: Collection[int]) -> list[int]:
    """Return the indices of the columns that form the size names.

    Without a name column, the measurement values are the names: one for collars ("39"), two for trousers ("32 x 34").
    """
    keys = [normalise_name(split_unit(header)[0]) for header in layout.headers]
    other_columns = [i for i in range(len(keys)) if i not in measure_columns and any(layout.get_column(i))]
    name_columns = [i for header in _NAME_HEADERS for i in other_columns if keys[i] == header]
    leading_columns = [i for i in other_columns if i < min(measure_columns)]
    leading_columns.sort(key=lambda i: -sum(map(bool, layout.get_column(i))))  # a transposed title is mostly empty
    main_index = (name_columns or leading_columns or [min(measure_columns)])[0]
    suffix_candidates = (i for i in other_columns if keys[i] in _SUFFIX_HEADERS)
    suffixes = [i for i in suffix_candidates if not any(map(parse_range, layout.get_column(i)))]
    has_duplicates = len(set(layout.get_column(main_index))) < len(layout.rows)
    if main_index in measure_columns and not suffixes and len(measure_columns) == 2 and has_duplicates:
        return sorted(measure_columns)
    return list(dict.fromkeys([main_index, *suffixes]))


def _iter_names(layout: ChartLayout, column_indices: list[int], separator: str) -> Iterator[str]:
    """Yield each row's name, filling down a merged cell such as one "M" beside "Short" and "Long"."""
    size_name = ""
    for row in layout.rows:
        size_cell, *suffixes = (unescape_text(row[i]) for i in column_indices)
        size_name = size_cell or (size_name if any(suffixes) else "")
        yield separator.join(filter(None, (size_name, *suffixes)))


def unescape_text(cell: str) -> str:
    """Remove the apostrophe that stops a spreadsheet from reading `cell` as a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_PREFIXES) else cell


def _check_names(layout: ChartLayout, names: dict[int, str], column_index: int) -> None:
    """Raise an error if `names` (size names by row index) is empty, or has a blank, a date or a duplicate.

    The error is located in the column at `column_index`.
    """
    if not names:
        raise InputError(f"{layout.name} has no sizes.", code="no_sizes", file=layout.name)
    first_lines: dict[str, int] = {}
    for index, name in names.items():
        if not name:
            raise layout.make_error(index, column_index, "the size name is empty.", code="missing_value")
        if re.search(DATE_PATTERN, name):
            text = f"{quote(name)} is a date, not a size."
            raise layout.make_error(index, column_index, text, code="invalid_size_name", hint=DATE_CONVERSION_HINT)
        line_number = layout.line_numbers[index]
        if (first_line := first_lines.setdefault(name.casefold(), line_number)) != line_number:
            axis = "column" if layout.is_transposed else "row"
            text = f"size names must be unique, but {quote(name)} is also in {axis} {first_line}."
            raise layout.make_error(index, column_index, text, code="duplicate_value", first_line=first_line)


def find_monotonicity_violations(sizes: Sequence[Size]) -> Iterator[Message]:
    """Yield a warning for each measurement that decreases between letter sizes. It is usually a typing error.

    Numeric sizes have no defined order: 25 may be a short 50.
    """
    by_rank = {rank: size for size in sizes if (rank := LETTERS.parse_rank(size.name)) is not None}
    for smaller, larger in pairwise(by_rank[rank] for rank in sorted(by_rank)):
        for name, value in larger.body.measurements.items():
            if value < smaller.body[name]:
                text = f"Check {name}: it is smaller in {larger.name} than in {smaller.name}."
                yield Message(text, code="decreasing_measurement", measurement=name)
