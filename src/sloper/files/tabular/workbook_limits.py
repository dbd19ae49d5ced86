"""Checking a zipped workbook's size before opening it, because fastexcel allocates even the empty cells."""

import io
import re
import zlib
from zipfile import BadZipFile, ZipFile

from sloper.core.errors import InputError
from sloper.files.limits import UNPACKED_SIZE, WORKBOOK_CELLS

# Matches by cell address. A cell with only a format is a self-closing tag. A literal prefix makes the search fast.
_NON_EMPTY_CELL = rb"""r=(?<=\sr=)["']%s["'][^>]*+(?<!/)>"""
# zipfile has no base exception: a password, an unknown compression method and a bad offset raise different types.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def check_workbook_limits(data: bytes, name: str) -> None:
    """Raise an `InputError` if the zipped workbook `data` is corrupt or too large."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            byte_count = sum(member.file_size for member in archive.infolist())
            UNPACKED_SIZE.check_quantity(byte_count, name, "decompresses to")
            for member in archive.infolist():
                with archive.open(member) as file:
                    _check_used_range(file.read(member.file_size + 1), name)  # an understated size fails the checksum
    except _ZIP_ERRORS:
        raise make_corrupt_workbook_error(name) from None


def make_corrupt_workbook_error(name: str) -> InputError:
    """Return the error for a file that cannot be opened as a workbook."""
    text = f"{name} cannot be opened as a workbook: it is corrupt, password-protected or in another format."
    return InputError(text, code="corrupt_file", file=name)


def _check_used_range(xml: bytes, name: str) -> None:
    """Enforce `WORKBOOK_CELLS` on one sheet. For speed, only addresses long enough to exceed it are matched."""
    columns = set(re.findall(_NON_EMPTY_CELL % rb"([A-Za-z]{2,9})\d++", xml))
    last_column = max(columns, key=_parse_column_letters, default=b"Z")
    width = _parse_column_letters(last_column)
    min_digits = len(str(WORKBOOK_CELLS.maximum // width))
    height = max(map(int, set(re.findall(_NON_EMPTY_CELL % (rb"[A-Za-z]++(\d{%d,20})" % min_digits), xml))), default=1)
    last_cell = f"column {last_column.decode()} and row {height:,}" if columns else f"row {height:,}"
    WORKBOOK_CELLS.check_quantity(width * height, name, f"extends to {last_cell}, so it spans")


def _parse_column_letters(letters: bytes) -> int:
    """Return the one-based number of a spreadsheet column: 1 for b"A", and 27 for b"AA"."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
