"""Markers as PDF: the cutting plan on A4 with a miniature of each marker, and a marker at full scale."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import ceil

from sloper.core.geometry import ORIGIN, Curve, Point
from sloper.core.units import UNITS
from sloper.files.patterns.drawing import LayoutDrawing, Pen
from sloper.files.patterns.formatting import format_title
from sloper.grading.marker import Lay, Marker
from sloper.reports.pdf.canvas import ACCENT, CENTRE, MUTED, PdfDocument, TextStyle, make_rectangle, pick_colour
from sloper.reports.pdf.cover import PRINT_AREA, draw_test_squares
from sloper.reports.pdf.patterns import A4
from sloper.reports.pdf.typesetting import draw_rows, paginate_sections, typeset_section, typeset_table
from sloper.tasks.marker.drawings import MarkerRenderer
from sloper.tasks.marker.summary import build_marker_summary, format_lay_name, get_cloth_unit

# Lengths are in mm.
_FONT_SIZE = 2.8
_TITLE_HEIGHT = 12
_CAPTION_HEIGHT = 14
_MAX_MINIATURE_HEIGHT = 60
_MAX_SHEET_LENGTH = 4900  # a PDF page is at most 200 in long
_MARGIN = 10
_HEADER_HEIGHT = 62
_CLOTH_EDGE_PEN = Pen(0.3, (), MUTED)
_FILL_LIGHTNESS = 0.85


def render_plan_pdf(marker: Marker, renderer: MarkerRenderer) -> bytes:
    """Return the cutting plan: the summary's warnings and tables, then a miniature of each marker."""
    title = f"{format_title(marker.garment)}: cutting plan for {sum(marker.cut.values()):,} garments"
    summary = build_marker_summary(marker)
    sections = [typeset_section("Before you cut", summary.warnings, _FONT_SIZE, PRINT_AREA.x)]
    sections += [typeset_table(table, _FONT_SIZE, PRINT_AREA.x) for table in reversed(summary.tables)]  # cloth first
    document = PdfDocument(title)
    top_y = PRINT_AREA.y - _TITLE_HEIGHT
    for rows in paginate_sections(sections, top_y, top_y):
        with _open_plan_page(document, title, "Cutting plan"):
            draw_rows(document, rows, Point(0, top_y), PRINT_AREA.x)
    draw_line = partial(document.draw_text, max_width=PRINT_AREA.x)
    queue = list(marker.lays)
    while queue:
        with _open_plan_page(document, title, f"From marker {format_lay_name(queue[0])}"):
            y = top_y
            while queue and (bottom_y := y - _CAPTION_HEIGHT - queue[0].width * _compute_scale(queue[0])) >= 0:
                lay = queue.pop(0)
                draw_line(_format_caption(marker, lay), Point(0, y - 7), TextStyle(_FONT_SIZE, True, ACCENT))
                draw_line(_format_bundles(lay), Point(0, y - 11.5), TextStyle(_FONT_SIZE))
                _draw_miniature(document, lay, renderer.get_drawing(lay), bottom_y)
                y = bottom_y
    return document.to_bytes()


def render_marker_pdf(marker: Marker, lay: Lay, drawing: LayoutDrawing) -> bytes:
    """Return `lay` at full scale. If it exceeds one page, it is divided into equal sheets to join end to end."""
    document = PdfDocument(f"{format_title(marker.garment)}: marker {format_lay_name(lay)}")
    sheet_count = ceil(lay.length / _MAX_SHEET_LENGTH)
    cloth = Point(lay.width, lay.length / sheet_count)
    area = Point(max(cloth.x, PRINT_AREA.x), cloth.y + _HEADER_HEIGHT)
    clip = make_rectangle(Point(-1, -1), cloth + Point(2, 2))
    document.define_pieces(drawing.pieces)
    for sheet_index in range(sheet_count):
        bookmark = f"Sheet {sheet_index + 1} of {sheet_count}"
        instructions = f"{bookmark}. Print at actual size (100%), and measure a test square."
        if sheet_index + 1 < sheet_count:
            instructions += " Join the next sheet to the top of this frame."
        lines = [(instructions, False), (_format_bundles(lay), False), (_format_caption(marker, lay), True)]
        with document.open_page(area + Point(2, 2) * _MARGIN, area, bookmark):
            x = draw_test_squares(document, Point(0, cloth.y + _MARGIN))
            for index, (text, is_bold) in enumerate(lines):
                position = Point(x, cloth.y + _MARGIN + 16 * index + 4)
                document.draw_text(text, position, TextStyle(9, is_bold), max_width=area.x - x)
            document.stroke_curves([make_rectangle(ORIGIN, cloth)], _CLOTH_EDGE_PEN)
            with document.apply_transform(Point(0, -sheet_index * cloth.y), clip=clip):
                document.draw_pieces(range(len(drawing.pieces)))
    return document.to_bytes()


@contextmanager
def _open_plan_page(document: PdfDocument, title: str, bookmark: str) -> Iterator[None]:
    """Open an A4 page headed `title` for the `with` block to draw on. `bookmark` is its PDF outline entry."""
    with document.open_page(A4, PRINT_AREA, bookmark):
        document.draw_text(title, Point(0, PRINT_AREA.y - 6), TextStyle(6, True, ACCENT), max_width=PRINT_AREA.x)
        yield


def _format_caption(marker: Marker, lay: Lay) -> str:
    """Return one line with the name, length, width, ply count and cloth efficiency of `lay`."""
    dimensions = f"{get_cloth_unit(marker).format(lay.length)} by {UNITS[marker.unit].format(lay.width, 1)}"
    plies = f"{lay.plies:,} {'ply' if lay.plies == 1 else 'plies'}"
    if lay.spread_count > 1:
        plies += f" in {lay.spread_count} lays"
    return f"{format_lay_name(lay)}: {dimensions}, {plies}, {lay.efficiency:.1%} efficient"


def _format_bundles(lay: Lay) -> str:
    """Return the number and size of each bundle (one garment's pieces) in `lay`, as in "#1 M; #2 L"."""
    return "; ".join(f"#{bundle.number} {bundle.size}" for bundle in dict.fromkeys(lay.bundles))


def _compute_scale(lay: Lay) -> float:
    """Return the scale of the miniature of `lay`."""
    return min(PRINT_AREA.x / lay.length, _MAX_MINIATURE_HEIGHT / lay.width)


def _draw_miniature(document: PdfDocument, lay: Lay, drawing: LayoutDrawing, bottom_y: float) -> None:
    """Draw `lay` with its length across the page, and each bundle in its own colour."""
    scale = _compute_scale(lay)
    with document.apply_transform(Point(0, bottom_y + lay.width * scale)):
        document.stroke_curves([make_rectangle(ORIGIN, Point(lay.length, -lay.width) * scale)], _CLOTH_EDGE_PEN)
        for piece, bundle in zip(drawing.pieces, lay.bundles, strict=True):
            outline = Curve(piece.cut_line.z * -1j * scale)
            document.fill_outline(outline, pick_colour(bundle.number, _FILL_LIGHTNESS))
            document.stroke_curves([outline], Pen(0.1))
            if piece.texts and (font_size := min(4 * piece.texts[0].font_size * scale, _FONT_SIZE)) > _FONT_SIZE / 2:
                position = Point(complex(piece.texts[0].position) * -1j * scale - 0.35j * font_size)
                document.draw_text(str(bundle.number), position, TextStyle(font_size), CENTRE)
