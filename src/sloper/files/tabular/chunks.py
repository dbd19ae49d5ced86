"""Reading a large CSV or Parquet file in chunks, in bounded memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from sloper.files.limits import LINE, STREAMED_ROWS
from sloper.files.tabular.parquet_limits import check_parquet_limits, translate_parquet_errors
from sloper.files.tabular.raw_table import RawTable, convert_parquet_frame, parse_delimited
from sloper.files.text import decode_text

BYTES_PER_CHUNK = 2**23
ROWS_PER_CHUNK = 250_000
_MAX_CELL_BYTES = 2**16  # how far to search backwards for an unclosed quote
_QUOTED_FIELD_OR_NEWLINE = re.compile(rb'"(?<![^,;\t|\n]")(?:[^"]++|"")*+(?:"(?![^,;\t|\r\n])|\Z)|\n')


def read_chunks(source: object, encoding: str | None) -> Iterator[RawTable] | None:
    """Return the chunks of `source`, or None if it is small or cannot be streamed.

    Workbooks, data frames, UTF-16 text and text with CR line endings cannot be streamed.
    """
    if not isinstance(source, str | os.PathLike) or not os.access(source, os.R_OK):
        return None
    path = Path(source)
    if not path.is_file() or path.stat().st_size <= BYTES_PER_CHUNK:
        return None
    with path.open("rb") as file:
        head = file.read(_MAX_CELL_BYTES)
    if head.startswith(b"PAR1"):
        return _read_parquet_chunks(path)
    return _read_text_chunks(path, encoding) if b"\n" in head and b"\0" not in head else None


def _read_parquet_chunks(path: Path) -> Iterator[RawTable]:
    """Yield the Parquet file `path` in chunks of `ROWS_PER_CHUNK` rows. A file with no rows yields one empty chunk."""
    with translate_parquet_errors(path.name), path.open("rb") as file:
        check_parquet_limits(file, path.name, is_streamed=True)
        scan = pl.scan_parquet(path.resolve(), glob=False)
        for start in range(0, scan.select(pl.len()).collect().item() or 1, ROWS_PER_CHUNK):
            chunk = convert_parquet_frame(path.name, scan.slice(start, ROWS_PER_CHUNK).collect())
            yield replace(chunk, row_offset=start)


def _read_text_chunks(path: Path, encoding: str | None) -> Iterator[RawTable]:
    """Yield the delimited text file `path` in chunks of whole rows, of about `BYTES_PER_CHUNK` bytes each.

    The first chunk determines the separator and the column count.
    """
    template = None
    row_count = 0
    buffer = b""
    with path.open("rb") as file:
        while (block := file.read(BYTES_PER_CHUNK)) or buffer:
            buffer += block
            end = _find_last_row_end(buffer) if block else len(buffer)
            if end:
                chunk = parse_delimited(decode_text(buffer[:end], path.name, encoding), path.name, template)
                buffer = buffer[end:]
                yield replace(chunk, row_offset=row_count)
                template = template or replace(chunk, cells=chunk.cells.clear())
                row_count += chunk.cells.height
                STREAMED_ROWS.check_quantity(row_count, path.name)
            elif len(buffer) > 2 * BYTES_PER_CHUNK:
                raise LINE.make_error(path.name, f"has a line (row {row_count + 1}) longer")


def _find_last_row_end(data: bytes) -> int:
    """Return the offset after the last newline that is not inside a quoted field, or 0."""
    end = data.rfind(b"\n") + 1
    start = max(0, end - _MAX_CELL_BYTES)
    matches = _QUOTED_FIELD_OR_NEWLINE.finditer(data, start, end)
    return max((match.end() for match in matches if match[0] == b"\n"), default=data.rfind(b"\n", 0, start) + 1)
