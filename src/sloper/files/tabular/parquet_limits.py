"""Checking a Parquet file's size before decompressing it.

The sizes are in the footer, which polars does not expose, so this module decodes Thrift's compact protocol.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import polars as pl

from sloper.core.errors import InputError
from sloper.files.limits import CELLS, COLUMNS, ROWS, STORED_SIZE, STREAMED_ROWS, UNPACKED_SIZE

# Field ids in parquet.thrift, and type ids in Thrift's compact protocol.
_ROW_GROUPS, _COLUMN_CHUNKS, _NUM_ROWS, _META_DATA, _NUM_VALUES, _UNCOMPRESSED_SIZE = 4, 1, 3, 3, 5, 6
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 9, 12
_TRAILER_BYTES = 8  # the footer's length and "PAR1"


@contextmanager
def translate_parquet_errors(name: str) -> Iterator[None]:
    """Convert an error from reading Parquet file `name` to an `InputError`."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise _make_corrupt_file_error(name) from None


def check_parquet_limits(file: BinaryIO, name: str, is_streamed: bool = False) -> None:
    """Raise an `InputError` if `file` exceeds a limit. If `is_streamed`, memory limits apply to each row group."""
    try:
        footer = _read_struct(iter(_read_footer(file, name)))
        row_groups = footer[_ROW_GROUPS]
        row_count = max(footer[_NUM_ROWS], sum(group[_NUM_ROWS] for group in row_groups))
        (STREAMED_ROWS if is_streamed else ROWS).check_quantity(row_count, name)
        metadata = [[chunk[_META_DATA] for chunk in group[_COLUMN_CHUNKS]] for group in row_groups]
        COLUMNS.check_quantity(max(map(len, metadata), default=0), name)
        for batch in metadata if is_streamed else [[chunk for group in metadata for chunk in group]]:
            CELLS.check_quantity(sum(chunk[_NUM_VALUES] for chunk in batch), name)
            UNPACKED_SIZE.check_quantity(sum(chunk[_UNCOMPRESSED_SIZE] for chunk in batch), name, "decompresses to")
    except (StopIteration, LookupError, TypeError, ValueError, RecursionError):
        raise _make_corrupt_file_error(name) from None


def check_decoded_text_size(frame: pl.DataFrame, name: str) -> None:
    """Check the total size of the strings in `frame`. The footer counts a dictionary-encoded string only once."""
    lengths = (
        pl.selectors.string().str.len_bytes(),
        pl.selectors.binary().bin.size(),
        (pl.selectors.categorical() | pl.selectors.enum()).cat.len_bytes(),
    )
    byte_counts = frame.select(length.cast(pl.Int64).sum() for length in lengths)
    UNPACKED_SIZE.check_quantity(sum(column.item() for column in byte_counts), name, "decompresses to")


def _make_corrupt_file_error(name: str) -> InputError:
    """Return the error for the Parquet file `name` when it cannot be decoded."""
    return InputError(f"{name} cannot be read as Parquet: it is corrupt or truncated.", code="corrupt_file", file=name)


def _read_footer(file: BinaryIO, name: str) -> bytes:
    """Return the Thrift-encoded metadata at the end of the Parquet `file`. `name` is the file name, for errors."""
    file.seek(-_TRAILER_BYTES, os.SEEK_END)
    length = int.from_bytes(file.read(4), "little")
    if length > STORED_SIZE.maximum:
        raise _make_corrupt_file_error(name)
    file.seek(-_TRAILER_BYTES - length, os.SEEK_END)
    return file.read(length)


def _read_struct(data: Iterator[int]) -> dict[int, Any]:
    """Read a Thrift struct from the bytes in `data`, and return its values by field id."""
    fields = {}
    field_id = 0
    while field_header := next(data):
        delta, type_id = divmod(field_header, 16)
        field_id = field_id + delta if delta else _read_value(data, _I16)
        fields[field_id] = type_id == _TRUE if type_id in (_TRUE, _FALSE) else _read_value(data, type_id)
    return fields


def _read_value(data: Iterator[int], type_id: int) -> Any:
    """Read an integer, struct or list, or skip any other type. The zigzag sign is dropped: no size is negative."""
    if type_id in (_I16, _I32, _I64):
        return _read_varint(data) >> 1
    if type_id == _STRUCT:
        return _read_struct(data)
    if type_id == _LIST:
        item_count, element_type = divmod(next(data), 16)
        return [_read_value(data, element_type) for _ in range(item_count if item_count < 15 else _read_varint(data))]
    for _ in range(_read_varint(data) if type_id == _BINARY else {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[type_id]):
        next(data)
    return None


def _read_varint(data: Iterator[int]) -> int:
    """Read an unsigned LEB128 integer from the bytes in `data`: 7 bits a byte, least significant first."""
    value = 0
    for shift in range(0, 70, 7):
        byte = next(data)
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("varint is longer than 10 bytes")
