"""A pattern as a full-scale PDF: a summary, then the pieces on tiles to join or on one page to project."""

from math import ceil

from sloper.core.geometry import DOWN, LEFT, ORIGIN, RIGHT, UP, Curve, Point
from sloper.core.pattern import Pattern
from sloper.core.units import CM, INCH
from sloper.drafting.cutouts import build_cut_pieces, cache_last_pattern
from sloper.drafting.layout import DEFAULT_FABRIC_WIDTH, compute_layout
from sloper.files.patterns.drawing import LayoutDrawing, Pen, build_drawing
from sloper.files.patterns.formatting import format_pattern_title, format_title, format_wearer_name
from sloper.reports.pdf import canvas
from sloper.reports.pdf.canvas import CENTRE, MUTED, PdfDocument, TextStyle, make_rectangle
from sloper.reports.pdf.cover import PRINT_AREA, draw_cover
from sloper.reports.pdf.tiling import Tile, Tiling, tile_large_format, tile_small_format

A4, LETTER, A0 = Point(210, 297), Point(215.9, 279.4), Point(841, 1189)
A0_MARGINS = Point(20, 20)  # mm; the sum of opposite margins

PROJECTOR_MARGIN = 100  # mm, so that any piece can be scrolled to the centre of the table
_PROJECTOR_PEN_SCALE = 3.5
_BLEED = Point(1.5, 1.5)  # mm drawn beyond a tile's frame, so that inexact trimming leaves no gap
_DIAMOND_RADIUS = 4  # mm
_DIAMOND_OFFSETS = (-0.3, 0.3)  # fractions of a tile's side, from its midpoint
_FRAME_PEN = Pen(0.2, (), "#8794a3")
_GRID_PEN = Pen(0.4, (), "#b5cbe6")
_CAPTION_STYLE = TextStyle(2.8, colour=MUTED)
_JOIN_STYLE = TextStyle(2.8, True, _FRAME_PEN.colour)


def render_a4_pdf(pattern: Pattern) -> bytes:
    """Return the pattern tiled on A4 sheets."""
    return _render_tiled_pdf(pattern, _get_small_tiling(pattern), "A4", A4, A4)


def render_letter_pdf(pattern: Pattern) -> bytes:
    """Return the pattern tiled on US Letter sheets."""
    return _render_tiled_pdf(pattern, _get_small_tiling(pattern), "Letter", LETTER, LETTER)


def render_a0_pdf(pattern: Pattern) -> bytes:
    """Return the pattern on A0 sheets. The summary is A4, for a desktop printer."""
    tiling = tile_large_format(build_cut_pieces(pattern), A0 - A0_MARGINS)
    return _render_tiled_pdf(pattern, tiling, "A0", tiling.tile_size + A0_MARGINS, A4)


def render_projector_pdf(pattern: Pattern) -> bytes:
    """Return the pattern with all its pieces on one page, over a calibration grid."""
    document = PdfDocument(format_pattern_title(pattern))
    layout = compute_layout(build_cut_pieces(pattern), DEFAULT_FABRIC_WIDTH, allow_rotation=False)
    drawing = build_drawing(pattern, layout)
    note = (
        "The pieces are on the last page, over a grid. Zoom until its squares measure true on the table, "
        "both ways, and keep that zoom while you cut."
    )
    draw_cover(document, A4, pattern, drawing, None, note)
    _draw_projector_page(document, pattern, drawing)
    return document.to_bytes()


@cache_last_pattern
def _get_small_tiling(pattern: Pattern) -> Tiling:
    """Return the division of the pieces into tiles that print on both A4 and Letter."""
    return tile_small_format(build_cut_pieces(pattern), PRINT_AREA)


def _render_tiled_pdf(pattern: Pattern, tiling: Tiling, paper_name: str, paper_size: Point, cover_size: Point) -> bytes:
    """Return a PDF with summary pages of `cover_size`, then one page of `paper_size` per tile (both in mm)."""
    document = PdfDocument(format_pattern_title(pattern))
    drawing = build_drawing(pattern, tiling.layout)
    note = "Print at actual size (100%), never to fit the page, and measure a square. "
    note += f"The pieces take {len(tiling.tiles)} {'sheets' if len(tiling.tiles) > 1 else 'sheet'} of {paper_name}."
    if tiling.join_count:
        note += " Trim each to its frame, and join them as on the map so that the diamonds close."
    draw_cover(document, cover_size, pattern, drawing, tiling, note)
    _draw_tiles(document, paper_size, pattern, drawing, tiling)
    return document.to_bytes()


def _draw_tiles(document: PdfDocument, paper: Point, pattern: Pattern, drawing: LayoutDrawing, tiling: Tiling) -> None:
    """Add a page of size `paper` for each tile."""
    document.define_pieces(drawing.pieces)
    area = tiling.tile_size
    inches = " × ".join(INCH.format_number(side, 2) for side in (area.x, area.y))
    scale_note = f"At the right scale, this frame is {area.x:g} × {area.y:g} mm, or {inches} in."
    for page_number, (tile, piece_indices) in enumerate(tiling.tiles.items(), 1):
        label = tiling.format_label(tile)
        with document.open_page(paper, area, f"Sheet {label}"):
            document.stroke_curves([make_rectangle(ORIGIN, area)], _FRAME_PEN)
            if tiling.join_count:
                document.draw_text(label, Point(5, area.y - 14), TextStyle(13, True, "#c9d1db"))
                _draw_join_marks(document, tiling, tile)
            with document.apply_transform(-tiling.get_corner(tile), clip=make_rectangle(-_BLEED, area + _BLEED * 2)):
                document.draw_pieces(piece_indices)
            _draw_caption(document, pattern, Point(0, area.y + 2.5), _CAPTION_STYLE, area.x - 40)
            page_label = f"Sheet {label}, {page_number} of {len(tiling.tiles)}"
            document.draw_text(page_label, Point(area.x, area.y + 2.5), _CAPTION_STYLE, canvas.RIGHT)
            document.draw_text(scale_note, Point(0, -4.5), _CAPTION_STYLE)


def _draw_projector_page(document: PdfDocument, pattern: Pattern, drawing: LayoutDrawing) -> None:
    """Add one page with every piece, over a grid of 10 cm or 4 in squares."""
    document.define_pieces(drawing.pieces, _PROJECTOR_PEN_SCALE)
    unit, unit_count = (INCH, 4) if pattern.unit == INCH.name else (CM, 10)
    step = unit_count * unit.factor
    column_count, row_count = ceil(drawing.size.x / step), ceil(drawing.size.y / step)
    area = Point(column_count, row_count) * step
    with document.open_page(area + Point(2, 2) * PROJECTOR_MARGIN, area, "Pieces"):
        grid = [Curve.from_points(Point(i * step, 0), Point(i * step, area.y)) for i in range(column_count + 1)]
        grid += [Curve.from_points(Point(0, i * step), Point(area.x, i * step)) for i in range(row_count + 1)]
        document.stroke_curves(grid, _GRID_PEN)
        document.draw_pieces(range(len(drawing.pieces)))
        _draw_caption(document, pattern, Point(0, area.y + 35), TextStyle(20), area.x)
        scale_note = f"Zoom until each square of the grid is {unit_count} × {unit_count} {unit.name} on the table."
        document.draw_text(scale_note, Point(0, area.y + 12), TextStyle(12, colour=MUTED), max_width=area.x)


def _draw_caption(document: PdfDocument, pattern: Pattern, position: Point, style: TextStyle, width: float) -> None:
    """Draw the garment in bold and the wearer's name on one line from `position`, within `width` mm."""
    garment = format_title(pattern.garment)
    bold_style = style._replace(bold=True)
    document.draw_text(garment, position, bold_style, max_width=width / 2)
    offset = min(bold_style.measure_width(garment), width / 2) + style.size
    document.draw_text(format_wearer_name(pattern), position + RIGHT * offset, style, max_width=width - offset)


def _draw_join_marks(document: PdfDocument, tiling: Tiling, tile: Tile) -> None:
    """Draw half diamonds that the adjacent tiles complete, inside the frame so that trimming leaves them."""
    area = tiling.tile_size
    for normal, angle in ((UP, 0), (DOWN, 0), (LEFT, 90), (RIGHT, 90)):
        if (neighbour := Tile(tile.row + int(normal.y), tile.column + int(normal.x))) not in tiling.tiles:
            continue
        midpoint = Point(area.x * (1 + normal.x), area.y * (1 + normal.y)) * 0.5
        tangent = normal.left
        inset = _DIAMOND_RADIUS + 1.5 + (0 if normal in (DOWN, RIGHT) else 0.7 * _JOIN_STYLE.size)
        label = f"join to {tiling.format_label(neighbour)}"
        for offset in _DIAMOND_OFFSETS:  # both are labelled, because a pattern line may cover one
            centre = midpoint + tangent * (offset * abs(tangent.dot(area)))
            corners = (centre + direction * _DIAMOND_RADIUS for direction in (-tangent, -normal, tangent))
            document.fill_outline(Curve.from_points(*corners), _FRAME_PEN.colour)
            document.draw_text(label, centre - normal * inset, _JOIN_STYLE, CENTRE, angle)
