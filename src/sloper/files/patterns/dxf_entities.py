"""Serialisation of the DXF R12 entities that garment CAD reads, with only the group codes that AccuMark writes."""

import re
import unicodedata
from collections.abc import Container, Iterable
from enum import IntEnum
from functools import cache, lru_cache
from itertools import accumulate, count

from sloper.files.patterns.formatting import clean_text

_MAX_TEXT_LENGTH = 255
_MAX_BLOCK_NAME_LENGTH = 31
_ELLIPSIS = "..."


class DxfLayer(IntEnum):
    """The layer numbers of ASTM D6673."""

    CUT = 1  # also holds the style and piece fields
    TURN_POINTS = 2
    CURVE_POINTS = 3
    NOTCHES = 4
    GRADE_REFERENCE = 5
    GRAIN = 7
    INTERNAL = 8
    DRILL_HOLES = 13
    SEW = 14
    ANNOTATION = 15
    CUT_VALIDATION = 84
    INTERNAL_VALIDATION = 85
    SEW_VALIDATION = 87


def encode_document(blocks: Iterable[str], entities: Iterable[str]) -> bytes:
    """Return a DXF file. Gerber's parser requires an empty header, no tables, and no blocks other than pieces."""
    sections = {"HEADER": "", "BLOCKS": "".join(blocks), "ENTITIES": "".join(entities)}
    content = "".join(f"  0\nSECTION\n  2\n{name}\n{text}  0\nENDSEC\n" for name, text in sections.items())
    return f"{content}  0\nEOF\n".encode("ascii")


def format_block(name: str, entities: Iterable[str]) -> str:
    """Return a BLOCK definition that contains `entities`."""
    return f"  0\nBLOCK\n  8\n0\n  2\n{name}\n 70\n64\n{_format_xy(0)}{''.join(entities)}  0\nENDBLK\n"


def format_insert(name: str) -> str:
    """Return an INSERT of the block `name` at the origin."""
    return f"{_format_header('INSERT', DxfLayer.CUT)}  2\n{name}\n{_format_xy(0)}"


def format_point(layer: DxfLayer, position: complex) -> str:
    """Return a POINT."""
    return _format_header("POINT", layer) + _format_xy(position)


def format_notch(position: complex, depth: float, degrees: float) -> str:
    """Return a slit notch, which has zero width."""
    return f"{format_point(DxfLayer.NOTCHES, position)} 30\n{depth:.4f}\n 39\n0.0000\n 50\n{degrees:.4f}\n"


def format_drill_hole(position: complex, diameter: float) -> str:
    """Return a drill hole."""
    return f"{format_point(DxfLayer.DRILL_HOLES, position)} 30\n{diameter:.4f}\n"


def format_line(layer: DxfLayer, start: complex, end: complex) -> str:
    """Return a LINE."""
    return f"{_format_header('LINE', layer)}{_format_xy(start)} 11\n{end.real:.4f}\n 21\n{end.imag:.4f}\n"


def format_polyline(layer: DxfLayer, points: Iterable[complex]) -> str:
    """Return an open POLYLINE."""
    vertex_header = _format_header("VERTEX", layer)
    vertices = "".join(vertex_header + _format_xy(point) for point in points)
    return f"{_format_header('POLYLINE', layer)} 66\n1\n 70\n0\n{vertices}{_format_header('SEQEND', layer)}"


def format_text(layer: DxfLayer, position: complex, height: float, text: str) -> str:
    """Return a TEXT entity, with `text` escaped and truncated."""
    return format_raw_text(layer, position, height, _escape_text(text))


def format_raw_text(layer: DxfLayer, position: complex, height: float, text: str) -> str:
    """Return a TEXT entity for `text` that needs no escaping."""
    header = _format_header("TEXT", layer)
    return f"{header}{_format_xy(position)} 40\n{height:.3f}\n 50\n0.0000\n  1\n{text}\n  7\nSTANDARD\n"


def make_block_name(piece: str, size: str, used_names: Container[str]) -> str:
    """Return a unique `PIECE_SIZE` within R12's character set and length. The block's fields keep the full names."""
    stem = f"{_sanitise_name(piece) or 'PIECE'}_{_sanitise_name(size) or 'SIZE'}"
    suffixes = (f"-{ordinal}" if ordinal > 1 else "" for ordinal in count(1))
    names = (stem[: _MAX_BLOCK_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(name for name in names if name not in used_names)


def _sanitise_name(name: str) -> str:
    """Return the runs of ASCII letters and digits in `name`, in upper case without accents, joined by hyphens."""
    ascii_name = unicodedata.normalize("NFKD", name.upper()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[A-Z0-9]+", ascii_name))


@lru_cache(maxsize=1024)  # every size of a piece repeats its fields
def _escape_text(text: str) -> str:
    """Return one line of ASCII with no control codes. `%%` has no portable escape, so a space is inserted in it."""
    escapes = list(map(_escape_character, re.sub("%(?=%)", "% ", clean_text(text, _MAX_TEXT_LENGTH))))
    if sum(map(len, escapes)) <= _MAX_TEXT_LENGTH:
        return "".join(escapes)
    kept_count = sum(end <= _MAX_TEXT_LENGTH - len(_ELLIPSIS) for end in accumulate(map(len, escapes)))
    return "".join(escapes[:kept_count]) + _ELLIPSIS


def _escape_character(character: str) -> str:
    """Return `character` as DXF text: a caret is escaped, and a backslash or non-ASCII becomes UTF-16 escapes."""
    if character.isascii() and character != "\\":
        return "^ " if character == "^" else character
    return "".join(f"\\U+{code_unit}" for code_unit in character.encode("utf-16-be").hex(" ", 2).upper().split())


@cache
def _format_header(entity_type: str, layer: DxfLayer) -> str:
    """Return the start of an entity: its type (group code 0) and its layer (group code 8)."""
    return f"  0\n{entity_type}\n  8\n{layer:d}\n"


def _format_xy(point: complex) -> str:
    """Return `point` (x + iy, in mm) as DXF group codes 10 and 20."""
    return f" 10\n{point.real:.4f}\n 20\n{point.imag:.4f}\n"
