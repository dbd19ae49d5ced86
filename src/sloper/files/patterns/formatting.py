"""Formatting of names, quantities and allowances for piece labels, the cutting list, plotters and garment CAD."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, count

from sloper.core.pattern import Pattern, Piece
from sloper.core.units import INCH, UNITS, Unit
from sloper.drafting.layout import MAIN_MATERIAL

MAX_NAME_LENGTH = 48  # characters
_JOINERS = "\u200c\u200d"  # not printable, but required to spell Persian and Indic names
_MAX_STEM_LENGTH = 30
# Characters with no Unicode decomposition, and ";", which ends a command on a device without label support.
_TRANSLITERATIONS = str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "þ": "th", "Þ": "Th"}
    | dict(zip("øØłŁđĐðÐ\u0131\u2018’“”–—;", "oOlLdDdDi''\"\"--,", strict=True))
)


def clean_text(text: str, max_length: int | None = None) -> str:
    """Return a user's `text` on one line, without control or bidirectional formatting characters."""
    characters = unicodedata.normalize("NFC", text)
    line = " ".join("".join(char if char.isprintable() or char in _JOINERS else " " for char in characters).split())
    return line if max_length is None or len(line) <= max_length else line[: max_length - 3].rstrip() + "..."


@lru_cache(maxsize=1024)
def format_key(key: str) -> str:
    """Return a snake-case `key` as words."""
    return clean_text(key.replace("_", " "))


def format_title(key: str) -> str:
    """Return a snake-case `key` as words with an initial capital."""
    text = format_key(key)
    return text[:1].upper() + text[1:]


def format_wearer_name(pattern: Pattern) -> str:
    """Return the wearer's name, cleaned and truncated for a label."""
    return clean_text(pattern.name, MAX_NAME_LENGTH)


def format_pattern_title(pattern: Pattern) -> str:
    """Return a title such as "Leggings for Ana"."""
    return " for ".join(filter(None, [format_title(pattern.garment), format_wearer_name(pattern)]))


def format_nest_title(garment: str, size_count: int) -> str:
    """Return a title such as "Shirt in 6 sizes"."""
    return f"{format_title(garment)} in {size_count} {'size' if size_count == 1 else 'sizes'}"


def format_pattern_length(length: float, unit: Unit) -> str:
    """Return `length`, in mm, in `unit`. Inches are written as a fraction if they are whole sixteenths."""
    sixteenths = 16 * length / INCH.factor
    if unit == INCH and abs(sixteenths - round(sixteenths)) < 0.02:
        return f"{format_fraction(Fraction(round(sixteenths), 16))} {unit.name}"
    return unit.format(length, 2)


def format_fraction(value: Fraction) -> str:
    """Return `value` as a mixed fraction, such as "1 3/8"."""
    magnitude = " ".join(str(term) for term in divmod(abs(value), 1) if term) or "0"
    return f"-{magnitude}" if value < 0 else magnitude


def format_cut_quantity(piece: Piece) -> str:
    """Return a cutting instruction such as "Cut 2, mirrored"."""
    if piece.fold:
        return f"Cut {piece.quantity}"
    return "Cut 2, mirrored" if piece.plies == 1 else f"Cut {piece.quantity}, as {piece.plies} mirrored pairs"


def format_material(material: str) -> str:
    """Return the display name of a piece's material."""
    return "main fabric" if material == MAIN_MATERIAL else format_key(material)


def format_allowances(piece: Piece, unit: str) -> str:
    """Return text such as "seams 1 cm, hem 2 cm". "seams" is the most common allowance; other edges are named."""
    allowances = {edge: piece.allowances.get(edge, 0) for edge in piece.edges if edge != piece.fold}
    seam_widths = [width for edge, width in allowances.items() if edge not in piece.hems]
    mode = max(seam_widths, key=seam_widths.count, default=None)
    widths = {} if mode is None else {"seams": mode}
    widths |= {format_key(edge): width for edge, width in allowances.items() if width != mode or edge in piece.hems}
    return ", ".join(f"{label} {format_pattern_length(width, UNITS[unit])}" for label, width in widths.items())


def to_ascii(text: str) -> str:
    """Return `text` in a plotter's character set: Latin letters lose their accents, and others become code points."""
    latin_text = "".join(map(_transliterate_character, clean_text(text)))
    return re.sub("[^ -~]+", lambda match: f"[U+{' '.join(f'{ord(char):04X}' for char in match[0])}]", latin_text)


def _transliterate_character(character: str) -> str:
    """Return the ASCII equivalent of `character`, such as "e" for "é", or `character` itself if it has none."""
    base = "".join(char for char in unicodedata.normalize("NFKD", character) if not unicodedata.combining(char))
    replacement = base.translate(_TRANSLITERATIONS)
    return replacement if replacement and replacement.isascii() else character


def make_size_codes(names: Sequence[str]) -> dict[str, str]:
    """Return a unique ASCII word for each of `names`, because a rule table separates its sizes with spaces."""
    codes: dict[str, str] = {}
    for name in names:
        stem = "_".join(re.findall(r"[A-Za-z0-9.+/-]+", to_ascii(name)))[:_MAX_STEM_LENGTH] or "SIZE"
        used_codes = {code.upper() for code in codes.values()}
        candidates = chain([stem], (f"{stem}_{ordinal}" for ordinal in count(2)))
        codes[name] = next(code for code in candidates if code.upper() not in used_codes)
    return codes
