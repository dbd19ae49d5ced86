"""A pattern as full-scale SVG, in which one user unit is a millimetre."""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from sloper.core.pattern import Pattern
from sloper.drafting.cutouts import build_cut_pieces
from sloper.drafting.layout import DEFAULT_FABRIC_WIDTH, compute_layout
from sloper.files.patterns.drawing import PENS, LayoutDrawing, PieceDrawing, Stroke, build_drawing
from sloper.files.patterns.formatting import clean_text, format_pattern_title
from sloper.files.patterns.text_layout import PlacedText

_MARGIN = 10  # mm


def render_pattern_svg(pattern: Pattern, *, with_labels: bool = True) -> bytes:
    """Return `pattern` as SVG. Label placement takes most of the time, so a thumbnail can set `with_labels` false."""
    layout = compute_layout(build_cut_pieces(pattern), DEFAULT_FABRIC_WIDTH, allow_rotation=False)
    return render_drawing_svg(build_drawing(pattern, layout, with_labels=with_labels), format_pattern_title(pattern))


def render_drawing_svg(drawing: LayoutDrawing, title: str) -> bytes:
    """Return `drawing` as SVG. Styles are presentation attributes, because cutting-plotter software ignores CSS."""
    width, height = (round(side) + 2 * _MARGIN for side in (drawing.size.x, drawing.size.y))
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}"'
        ' font-family="Helvetica, Arial, sans-serif" text-anchor="middle" stroke-linejoin="round">',
        f"<title>{_escape_text(title)}</title>",
    ]
    for piece_number, piece in enumerate(drawing.pieces, 1):
        lines += _format_piece(piece, piece_number, height - _MARGIN)
    return "\n".join([*lines, "</svg>\n"]).encode()


def _format_piece(piece: PieceDrawing, piece_number: int, origin_y: float) -> Iterator[str]:
    """Yield the lines of a piece's group. `origin_y` is the SVG y, which points down, of the layout's origin."""
    yield f'<g id="piece-{piece_number}" class="piece"><title>{_escape_text(piece.name)}</title>'
    for kind, strokes in groupby(piece.strokes, lambda stroke: stroke.kind):
        pen = PENS[kind]
        path = " ".join(_format_path(stroke, origin_y) for stroke in strokes)
        dashes = f' stroke-dasharray="{" ".join(map(str, pen.dashes))}"' if pen.dashes else ""
        style = f'fill="none" stroke="{pen.colour}" stroke-width="{pen.width}"{dashes}'
        yield f'  <path class="{kind}" {style} d="{path}"/>'
    yield from (_format_text(text, origin_y) for text in piece.texts)
    yield "</g>"


def _format_path(stroke: Stroke, origin_y: float) -> str:
    """Return the SVG path data of `stroke`. `origin_y` is the SVG y, which points down, of the layout's origin."""
    points = stroke.curve.xy[: -1 if stroke.is_closed else None] * (1, -1) + (_MARGIN, origin_y)
    path = "M" + " L".join(["%.2f,%.2f"] * len(points)) % tuple(points.ravel().tolist())
    return f"{path} Z" if stroke.is_closed else path


def _format_text(text: PlacedText, origin_y: float) -> str:
    """Return the `<text>` element for `text`. `origin_y` is the SVG y, which points down, of the layout's origin."""
    x, y = text.position.x + _MARGIN, origin_y - text.position.y
    transform = f"translate({x:.2f} {y:.2f}) rotate({0 - text.angle:.2f})"  # -text.angle would print "-0.00"
    style = {"title": ' font-weight="bold"', "level": f' fill="{PENS["sew"].colour}"'}.get(text.kind, "")
    attributes = f'class="{text.kind}" transform="{transform}" font-size="{text.font_size:.2f}"{style}'
    return f"  <text {attributes}>{_escape_text(text.text)}</text>"


def _escape_text(text: str) -> str:
    """Return `text` on one line, without control characters, and escaped for XML."""
    return escape(clean_text(text))
