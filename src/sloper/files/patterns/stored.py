"""pattern.json: a complete pattern, in mm."""

from os import PathLike
from pathlib import Path

from sloper.core.errors import quote
from sloper.core.pattern import Pattern
from sloper.drafting.block import has_valid_outline
from sloper.files.stored_formats import StoredFormat, make_file_error

PATTERN_FORMAT = StoredFormat("sloper-pattern", Pattern)


def read_pattern(path: str | PathLike[str]) -> Pattern:
    """Read the pattern in the JSON file `path`, as written by `save`."""
    pattern = PATTERN_FORMAT.load(Path(path))
    for name, piece in pattern.pieces.items():
        if not has_valid_outline(piece):
            text = f"the outline of piece {quote(name)} crosses itself or runs clockwise."
            raise make_file_error(Path(path).name, text, code="invalid_outline", piece=name)
    return pattern
