"""Parsing item counts, such as "1,200" or "4 pcs"."""

import re
import unicodedata
from collections.abc import Sequence

from sloper.core.errors import InputError, quote
from sloper.ordering.stock import MAX_ITEM_COUNT

_COUNT_UNIT = re.compile(r"(?i)(?<=\d) ?(pcs?|pieces?|units?|items?|ea|each|pairs?)\.?$")
_ZERO_STRINGS = ("", "-", "–", "—", "nil", "none")
_INTEGER = re.compile(r"\+?(\d+)(?:[.,]0+)?")
_GROUPED_INTEGER = re.compile(r"([1-9]\d{0,2}([,.'’ ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,]0+)?")
_SCIENTIFIC_NOTATION = re.compile(r"\d(\.\d+)?[eE]\+?\d{1,2}")
_AMBIGUOUS_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def is_count_unit(cell: str) -> bool:
    """Return whether `cell` is only a unit of count, such as "(pcs)" in a row below the header."""
    return bool(cell) and _strip_count_unit("0" + cell.strip("()[]")) == "0"


def _strip_count_unit(cell: str) -> str:
    """Return the first 40 characters of `cell`, NFKC-normalised, without a trailing unit such as "pcs"."""
    return _COUNT_UNIT.sub("", unicodedata.normalize("NFKC", cell[:40]))


def detect_thousands_separators(cells: Sequence[str], separator: str) -> dict[str, bool]:
    """Return whether "." and "," are thousands separators in `cells`, omitting one whose role is undetermined.

    `separator` is the file's field separator. Semicolons imply decimal commas, but even then "12.000" and "3.000" may
    be a stock system's three decimal places.
    """
    texts = list(map(_strip_count_unit, cells))
    thousands_symbols = set()
    for symbol, other_symbol in (".,", ",."):
        if any(re.search(rf"[{symbol}](\d\d?|\d{{4,}})$|(^0|\d{{4}})[{symbol}]\d+$", text) for text in texts):
            thousands_symbols.add(other_symbol)  # `symbol` is the decimal separator
        if any(re.search(rf"[{symbol}]\d{{3}}[.,]\d", text) for text in texts):
            thousands_symbols.add(symbol)
    if len(thousands_symbols) == 1:
        return {symbol: symbol in thousands_symbols for symbol in ".,"}
    has_no_decimals = any(re.fullmatch(r"[1-9]\d*|\d+[.,](?!000)\d{3}", text) for text in texts)
    return {"." if separator == ";" else ",": True} if has_no_decimals and not thousands_symbols else {}


def parse_count(cell: str, is_thousands_separator: dict[str, bool]) -> int:
    """Return the non-negative integer in `cell`, given the result of `detect_thousands_separators`.

    Raises:
        InputError: With a code for each cause. The caller adds the location.
    """
    text = _strip_count_unit(cell)
    if text.lower() in _ZERO_STRINGS:
        return 0
    if _SCIENTIFIC_NOTATION.fullmatch(text) and float(text).is_integer():
        text = f"{float(text):.0f}"
    if match := _AMBIGUOUS_THOUSANDS.fullmatch(text):
        if match[1] not in is_thousands_separator:
            raise _make_error(cell, "may have a decimal or a thousands separator. Remove it.", "ambiguous_separator")
        text = text.replace(match[1], "") if is_thousands_separator[match[1]] else f"{text}0"
    if re.match(r"[-−(] ?\d", text):
        raise _make_error(cell, "is negative. A quantity must be 0 or more.", "negative_quantity")
    if not (match := _INTEGER.fullmatch(text) or _GROUPED_INTEGER.fullmatch(text)):
        raise _make_error(cell, "is not a whole number of items. Enter 0 for none.", "not_an_integer")
    item_count = int(re.sub(r"\D", "", match[1]))
    if item_count > MAX_ITEM_COUNT:
        raise _make_error(cell, f"is over the limit of {MAX_ITEM_COUNT:,}.", "limit_exceeded")
    return item_count


def _make_error(cell: str, problem: str, code: str) -> InputError:
    """Return an error that quotes `cell`, followed by the predicate `problem`, such as "is negative"."""
    return InputError(f"{quote(cell)} {problem}", code=code, value=cell)
