"""A pattern as plain HP-GL for a roll plotter, with x along the roll and y across it."""

from cmath import rect
from collections.abc import Iterator
from itertools import groupby
from math import radians

import numpy as np

from sloper.core.geometry import Complexes
from sloper.core.pattern import Pattern
from sloper.drafting.cutouts import build_cut_pieces
from sloper.drafting.layout import compute_layout
from sloper.files.patterns.drawing import LayoutDrawing, Stroke, build_drawing
from sloper.files.patterns.formatting import to_ascii
from sloper.files.patterns.text_layout import PlacedText

UNITS_PER_MM = 40
ROLL_WIDTH = 900  # mm; the plottable width of a 36 in roll
_CUT_PEN, _SEW_PEN, _OTHER_PEN = 1, 2, 3  # separate, so that a cutter can assign a knife to the first
_PENS = {"cut": _CUT_PEN, "notch": _CUT_PEN, "sew": _SEW_PEN}
_PLOTTER_ROTATION = -1j
_LABEL_TERMINATOR = "\x03"
_CAP_HEIGHT = 0.7  # fraction of the font size
_CHARACTER_PITCH = 1.5  # multiple of the character width, fixed by the plotter
_MM_PER_CM = 10


def render_pattern_hpgl(pattern: Pattern) -> bytes:
    """Return the plot of `pattern`, which exceeds `ROLL_WIDTH` only if a piece does."""
    name = to_ascii(pattern.name)  # before label placement, which must reserve its transliterated width
    ascii_pattern = pattern if name == pattern.name else pattern.model_copy(update={"name": name})
    return render_drawing_hpgl(build_drawing(ascii_pattern, compute_layout(build_cut_pieces(pattern), ROLL_WIDTH)))


def render_drawing_hpgl(drawing: LayoutDrawing) -> bytes:
    """Return the plot of `drawing`. Each piece's labels come first, because a piece may shift once it is cut."""
    width = drawing.size.x
    commands = ["IN", "PA"]
    for piece in drawing.pieces:
        commands += [f"SP{_OTHER_PEN}", *(command for text in piece.texts for command in _format_label(text, width))]
        for pen, strokes in groupby(piece.strokes, lambda stroke: _PENS.get(stroke.kind, _OTHER_PEN)):
            commands += [f"SP{pen}", *(command for stroke in strokes for command in _format_path(stroke, width)), "PU"]
    commands += [f"PU{round(drawing.size.y * UNITS_PER_MM)},0", "SP0"]
    return "".join(f"{command};\n" for command in commands).encode("ascii")


def _format_coordinates(points: Complexes, layout_width: float) -> list[str]:
    """Convert layout `points` in mm, shape (point_count,), to "x,y" strings in plotter units."""
    plotter_points = np.round((points * _PLOTTER_ROTATION + 1j * layout_width) * UNITS_PER_MM)
    return [f"{int(point.real)},{int(point.imag)}" for point in plotter_points.tolist()]


def _format_path(stroke: Stroke, layout_width: float) -> list[str]:
    """Return the commands that move to the start of `stroke` (PU) and draw it (PD). `layout_width` is in mm."""
    start, *points = _format_coordinates(stroke.curve.z, layout_width)
    return [f"PU{start}", *(f"PD{point}" for point in points)]


def _format_label(text: PlacedText, layout_width: float) -> Iterator[str]:
    """Yield the commands that draw `text` in the plotter's monospaced font, scaled to fill its reserved width."""
    if label := to_ascii(text.text):
        direction = rect(1, radians(text.angle))
        plotter_direction = direction * _PLOTTER_ROTATION
        character_width = text.width / len(label) / _CHARACTER_PITCH
        start = complex(text.position) - direction * text.width / 2
        yield f"PU{_format_coordinates(np.array([start]), layout_width)[0]}"
        yield f"DI{plotter_direction.real:z.4f},{plotter_direction.imag:z.4f}"
        yield f"SI{character_width / _MM_PER_CM:.3f},{_CAP_HEIGHT * text.font_size / _MM_PER_CM:.3f}"
        yield f"LB{label}{_LABEL_TERMINATOR}"
