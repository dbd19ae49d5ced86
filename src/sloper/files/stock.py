"""Reading a table of quantities by garment size: stock on hand, items issued in the past, or an order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from sloper.core.errors import CellError, ColumnError, InputError, format_names, quote
from sloper.core.measurements import split_words
from sloper.core.messages import Message
from sloper.core.size_naming import normalise_size_name
from sloper.files.csv_writer import FORMULA_PREFIXES
from sloper.files.limits import STOCK_ROWS
from sloper.files.stock_bodies import find_body_columns, parse_stated_body
from sloper.files.tabular.cells import normalize_text
from sloper.files.tabular.counts import detect_thousands_separators, is_count_unit, parse_count
from sloper.files.tabular.data_table import DataTable, find_table
from sloper.files.tabular.raw_table import RawTable, read_raw_tables
from sloper.files.tabular.summary_rows import TOTAL_PATTERN
from sloper.ordering.stock import SPECIAL_ORDER_LABEL
from sloper.ordering.stock_table import StatedValue, StockTable

_SIZE_WORDS = {"size", "sizes"}
_SIZE_SUFFIX_HEADERS = {"length", "fit", "width"}
_QUANTITY_WORDS = {"quantity", "quantities", "qty"}
_STOCK_WORDS = {"stock", "hand", "onhand", "available", "inventory", "balance"}
_DEMAND_WORDS = {"issued", "issues", "sold", "sales", "demand"}
_GENERIC_COUNT_WORDS = {"count", "units", "items", "pieces", "pcs", "number", "amount", "total"}
_COUNT_WORDS = _QUANTITY_WORDS | _STOCK_WORDS | _DEMAND_WORDS | _GENERIC_COUNT_WORDS
_PACK_WORDS = {"doz", "dozen", "dozens", "packs", "boxes", "cartons", "cases"}
_NON_COUNT_HEADER = re.compile(
    r"(?i)\b(code|id|no|ref|sku|price|cost|value|date|reorder|(item|part|stock|order) number)\b(?! of| on| in)"
    r"|\b(min|max|minimum|maximum|target|safety|pack|box|carton|case)\b"
)
_TOTAL = re.compile(rf"(?i){TOTAL_PATTERN}|(sum|all( sizes)?)\W*")
_SENTENCE = re.compile(r"(?!.*[,;\t|]\d+$)(\S+ +){2}.+")  # the lookahead excludes a row with the wrong separator


@dataclass(frozen=True)
class _Entry:
    """An unparsed size and count, with their row number and column headers for error messages."""

    size: str
    count_text: str
    row: int
    size_column: str
    count_column: str
    body: Mapping[str, StatedValue] = field(default_factory=dict)


def read_stock(source: object, *, sheet: str | None = None, encoding: str | None = None) -> StockTable:
    """Read a table with a row or a column for each size, and return the quantities by size name, as typed.

    The result is a dictionary. It also records any columns of body measurements, which are checked against the chart
    wherever it is used. An empty quantity is 0. The special orders in order_details.csv are omitted.

    Args:
        source: A path or a data frame.
        sheet: The worksheet that holds the quantities.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    tables = read_raw_tables(source, sheet, encoding)
    tables = [candidate for candidate in tables if candidate.sheet_name == "Order"] or tables
    if len(tables) > 1:
        tables = list(filter(_has_number, tables)) or tables  # a sheet of notes has none
    if len(tables) > 1:
        text = f"The quantities could be in {' or '.join(candidate.name for candidate in tables)}."
        raise InputError(text, code="ambiguous_sheet", hint="Name the sheet, or save it as a separate file.")
    raw_table = tables[0]
    table = find_table(raw_table, _is_known_header, keep_all_rows=True)
    table.check_row_widths()
    STOCK_ROWS.check_quantity(len(table.row_numbers), raw_table.name)
    entries = list(filter(_is_size_entry, _iter_entries(raw_table, table)))
    if not any(entry.count_text for entry in entries):
        missing_kind = "quantities" if entries else "sizes"
        raise InputError(f"{raw_table.name} lists no {missing_kind}.", code=f"no_{missing_kind}", file=raw_table.name)
    quantities = _parse_counts(raw_table.name, entries, raw_table.separator)
    size_headers = {entry.size_column for entry in entries}  # several if each size has a column
    bodies = {entry.size: entry.body for entry in entries if entry.body}
    return StockTable(quantities, bodies, size_headers.pop() if len(size_headers) == 1 else "")


def is_reserved_header(header: str) -> bool:
    """Return whether a column with `header`, beside "size" and "quantity", would be read as part of either."""
    return set(split_words(header)) <= _SIZE_WORDS | _SIZE_SUFFIX_HEADERS | _QUANTITY_WORDS


def _has_number(table: RawTable) -> bool:
    """Return whether any cell of `table` is an unsigned number, with or without separators."""
    return any(cells.str.contains(r"^\s*\d[\d.,' ]*$").any() for cells in table.cells)


def _is_size_entry(entry: _Entry) -> bool:
    """Return False for a row of units, a note, a total and the special orders."""
    is_unit_row = not entry.size and is_count_unit(entry.count_text)
    is_note = not entry.count_text and (not split_words(entry.size) or _SENTENCE.fullmatch(entry.size))
    return not (is_unit_row or is_note or _TOTAL.fullmatch(entry.size) or entry.size == SPECIAL_ORDER_LABEL)


def _is_known_header(header: str) -> bool:
    """Return whether `header` contains a word that marks a size or a quantity column, such as "size" or "qty"."""
    return bool(set(split_words(header)) & (_SIZE_WORDS | _COUNT_WORDS))


def _find_columns(headers: Sequence[str], keywords: set[str]) -> list[int]:
    """Return the indices of the headers that are one of `keywords` or, if none is, of those that contain one."""
    indices = [index for index, header in enumerate(headers) if keywords & set(split_words(header))]
    return [index for index in indices if len(split_words(headers[index])) == 1] or indices


def _find_count_columns(headers: Sequence[str], rows: list[list[str]]) -> list[int]:
    """Return the indices of the `headers` most likely to label the quantity column; several mean it is ambiguous.

    In order of priority: exactly "Quantity" or "Qty"; a quantity, stock or demand word ("On hand", "Sold") with a
    number in `rows`; such a word without one; a generic word ("Count").
    """
    word_sets = [set(split_words(header)) for header in headers]
    exact_matches = [i for i, words in enumerate(word_sets) if words and words <= _QUANTITY_WORDS]
    word_matches = [i for i, words in enumerate(word_sets) if words & (_COUNT_WORDS - _GENERIC_COUNT_WORDS)]
    numeric_matches = [i for i in word_matches if any(row[i][:1].isdigit() for row in rows)]
    return exact_matches or numeric_matches or word_matches or _find_columns(headers, _GENERIC_COUNT_WORDS)


def _iter_entries(raw_table: RawTable, table: DataTable) -> Iterator[_Entry]:
    """Yield each size name and quantity as text, from `table`, or from `raw_table` if no header labels them.

    If only one of the two headers is recognised and there is one other named column, that is used for the other.
    """
    headers = table.headers
    rows = _to_text_rows(table.cells.get_columns())
    size_indices = _find_columns(headers, _SIZE_WORDS)
    count_headers = [
        "" if i in size_indices or _NON_COUNT_HEADER.search(" ".join(split_words(header))) else header
        for i, header in enumerate(headers)
    ]
    count_indices = _find_count_columns(count_headers, rows)
    # "Hand girth" has a stock word, but "Qty in" is not a measurement in inches.
    body_columns = {
        i: column
        for i, column in find_body_columns(headers, size_indices).items()
        if not set(split_words(column.name)) <= _COUNT_WORDS
    }
    count_indices = [i for i in count_indices if i not in body_columns] or count_indices
    other_indices = [i for i, header in enumerate(headers) if header and i not in size_indices + count_indices]
    other_indices = [i for i in other_indices if i not in body_columns] or other_indices
    if len(other_indices) == 1 and size_indices and not count_indices and count_headers[other_indices[0]]:
        count_indices = other_indices
    elif len(other_indices) == len(count_indices) == 1 and not size_indices:
        size_indices = other_indices
    is_transposed = len(rows) == 1 and _find_columns([rows[0][i] for i in size_indices], _COUNT_WORDS)
    if not (size_indices and count_indices) or is_transposed or headers[count_indices[0]][:1].isdigit():
        yield from _iter_headerless_entries(raw_table)
        return
    for title, indices in (("Size", size_indices), ("Quantity", count_indices)):
        if len(indices) > 1:
            candidates = [headers[i] for i in indices]
            text = f"{table.name}: the {title.lower()} could be in any of {format_names(candidates)}."
            hint = f'Rename the correct column "{title}", or delete the others.'
            raise ColumnError(text, code="ambiguous_column", hint=hint, file=table.name, value=candidates)
    count_header = headers[count_indices[0]]
    if _PACK_WORDS & set(split_words(count_header)):
        text = f'{table.name}: {quote(count_header)} counts packs, but a "Quantity" of single items is required.'
        raise ColumnError(text, code="invalid_unit", file=table.name, column=count_header)
    suffix_indices = [i for i, header in enumerate(headers) if header.casefold() in _SIZE_SUFFIX_HEADERS]
    body_columns = find_body_columns(headers, size_indices + count_indices + suffix_indices)
    for row_number, row in zip(table.row_numbers.tolist(), rows, strict=True):
        size_name = " ".join(filter(None, (row[i] for i in size_indices + suffix_indices)))
        body = parse_stated_body(row, body_columns)
        yield _Entry(size_name, row[count_indices[0]], row_number, headers[size_indices[0]], count_header, body)


def _iter_headerless_entries(table: RawTable) -> Iterator[_Entry]:
    """Yield the entries of two rows with a column for each size, or of two columns with no header."""
    rows = [(0, list(table.headers))] if table.headers else []
    rows += enumerate(_to_text_rows(table.cells.head(2 * STOCK_ROWS.maximum).get_columns()), 1)
    rows = [(row_number, row) for row_number, row in rows if any(row)]
    while len(rows) > 2 and sum(map(bool, rows[0][1])) == 1:  # a title
        rows.pop(0)
    indices = sorted({i for _, row in rows for i, cell in enumerate(row) if cell})
    if len(rows) == 2 and (len(indices) > 2 or not rows[0][1][indices[-1]].isdigit()):
        (_, names), (row_number, cells) = rows
        if not any(cells[i][:1].isalpha() or _NON_COUNT_HEADER.search(names[i]) for i in indices[1:]):
            has_row_labels = _is_known_header(names[indices[0]]) or cells[indices[0]][:1].isalpha()
            for i in indices[1:] if has_row_labels else indices:
                yield _Entry(names[i], cells[i], row_number, names[i], names[i])
            return
    if len(indices) != 2 or rows[0][1][indices[1]][:1].isalpha():
        text = f"{table.name}: no table of sizes and quantities was found."
        raise ColumnError(text, code="missing_column", hint='Name two columns "Size" and "Quantity".', file=table.name)
    for row_number, row in rows:
        yield _Entry(row[indices[0]], row[indices[1]], row_number, str(indices[0] + 1), str(indices[1] + 1))


def _to_text_rows(columns: Sequence[pl.Series]) -> list[list[str]]:
    """Transpose `columns` to rows of stripped, unescaped text, with "" for an empty cell."""
    return [[_unescape_cell(cell or "") for cell in row] for row in zip(*map(normalize_text, columns), strict=True)]


def _unescape_cell(cell: str) -> str:
    """Remove the apostrophe that stops a spreadsheet from reading text as a formula or a number."""
    return cell[1:] if cell.startswith("'") and (cell[1:].startswith(FORMULA_PREFIXES) or cell[1:2].isdigit()) else cell


def _parse_counts(file: str, entries: Sequence[_Entry], separator: str) -> dict[str, int]:
    """Return the quantity of each size. `separator` is the file's field separator."""
    separator_roles = detect_thousands_separators([entry.count_text for entry in entries], separator)
    quantities: dict[str, int] = {}
    first_rows: dict[str, int] = {}
    for entry in entries:
        if not entry.size:
            with suppress(InputError):
                is_last = entry is entries[-1] and len(quantities) > 1
                if is_last and parse_count(entry.count_text, separator_roles) == sum(quantities.values()):
                    break  # an unlabelled total
            message = Message(f"the quantity {quote(entry.count_text)} has no size name.", code="missing_value")
            raise CellError.from_location(file, entry.row, entry.size_column, message)
        if (key := normalise_size_name(entry.size)) in first_rows:
            text = f"{quote(entry.size)} is listed twice, first in row {first_rows[key]}."
            message = Message(text, code="duplicate_value", hint="Combine the two quantities.", value=entry.size)
            raise CellError.from_location(file, entry.row, entry.size_column, message)
        first_rows[key] = entry.row
        try:
            quantities[entry.size] = parse_count(entry.count_text, separator_roles)
        except InputError as error:
            raise CellError.from_location(file, entry.row, entry.count_column, error.message) from None
    return quantities
