"""The summary that opens every pattern PDF: printing instructions, materials, cutting list and sewing order."""

from itertools import zip_longest

from sloper.core.geometry import ORIGIN, Curve, Point
from sloper.core.pattern import Pattern
from sloper.core.units import CM, INCH, Unit
from sloper.files.patterns.drawing import PENS, LayoutDrawing, Pen, StrokeKind
from sloper.files.patterns.formatting import clean_text, format_title, format_wearer_name
from sloper.reports import pattern_summary
from sloper.reports.pdf import canvas, typesetting
from sloper.reports.pdf.canvas import ACCENT, CENTRE, MUTED, PdfDocument, TextStyle, make_rectangle
from sloper.reports.pdf.tiling import Tiling
from sloper.reports.pdf.typesetting import Section, draw_rows, typeset_paragraph, typeset_section, typeset_table

PRINT_AREA = Point(190, 255)  # mm; printable on both A4 and Letter
TEST_SQUARES = {CM: 5, INCH: 2}  # side length, by unit

_FONT_SIZES = (2.9, 2.7, 2.5)  # mm; a smaller size is used only to avoid a second page
_LEFT_WIDTH, _GUTTER, _RIGHT_WIDTH = 100, 7, 83
_TITLE_HEIGHT, _FIGURES_HEIGHT = 14, 72
_BODY_TOP = PRINT_AREA.y - _TITLE_HEIGHT
_FIGURES_BOTTOM = _BODY_TOP - _FIGURES_HEIGHT
_MAP_SIZE = Point(_RIGHT_WIDTH - 8, _FIGURES_HEIGHT - 5)
_WARNING_COLOUR, _WARNING_TINT, _PIECE_TINT = "#c2500f", "#fdf3ec", "#dbe5f1"
_LEGEND: dict[StrokeKind, str] = {"cut": "cut", "sew": "sew", "level": "body level", "line": "centre or fold"}


def draw_cover(
    document: PdfDocument, paper_size: Point, pattern: Pattern, drawing: LayoutDrawing, tiling: Tiling | None, note: str
) -> None:
    """Add the summary pages, of `paper_size` mm. `note` explains how to print and assemble the document."""
    warning_rows, first_top, pages = _typeset_summary(pattern)
    for page_index, (left, right) in enumerate(pages):
        with document.open_page(paper_size, PRINT_AREA, "Summary, continued" if page_index else "Summary"):
            _draw_title(document, pattern)
            if page_index == 0:
                _draw_figures(document, drawing, tiling, note)
                _draw_warning_box(document, warning_rows)
            top = _BODY_TOP if page_index else first_top
            draw_rows(document, left, Point(0, top), _LEFT_WIDTH)
            draw_rows(document, right, Point(_LEFT_WIDTH + _GUTTER, top), _RIGHT_WIDTH)


def _typeset_summary(pattern: Pattern) -> tuple[Section, float, list[tuple[Section, ...]]]:
    """Return the rows of the warning box, the y at which the first page's columns start, and each page's columns."""
    cutting_table = pattern_summary.build_cutting_table(pattern)
    finished_table = pattern_summary.build_finished_table(pattern)
    body_table = pattern_summary.build_pattern_body_table(pattern)
    materials = list(pattern_summary.format_materials(pattern))
    warnings: list[str] = list(pattern_summary.format_pattern_warnings(pattern))
    is_measured = [name not in pattern.body.estimated for name in pattern.body.measurements]
    if canvas.drop_missing_glyphs(name := format_wearer_name(pattern)) != name:
        warnings.append(
            "Some or all of the wearer's name is left out, as no font covers it. The SVG file has it whole."
        )
    for font_mm in _FONT_SIZES:
        box_style = TextStyle(font_mm, True)
        box_rows = [row for text in warnings for row in typeset_paragraph(text, box_style, PRINT_AREA.x - 6)]
        box_height = typesetting.sum_heights(box_rows)
        has_box = 0 < box_height < PRINT_AREA.y / 4
        first_top = _FIGURES_BOTTOM - (box_height + 5 if has_box else 0)
        left = [
            typeset_section("Before you cut", [] if has_box else warnings, font_mm, _LEFT_WIDTH),
            typeset_table(cutting_table, font_mm, _LEFT_WIDTH),
            typeset_section("Cloth and notions", materials, font_mm, _LEFT_WIDTH),
            typeset_section("Pulling it on", pattern_summary.format_pull_on_checks(pattern), font_mm, _LEFT_WIDTH),
            typeset_section("Order of sewing", map(clean_text, pattern.sewing), font_mm, _LEFT_WIDTH, is_numbered=True),
        ]
        right = [
            typeset_table(finished_table, font_mm, _RIGHT_WIDTH),
            typeset_table(body_table, font_mm, _RIGHT_WIDTH, is_measured),
        ]
        columns = [typesetting.paginate_sections(sections, first_top, _BODY_TOP) for sections in (left, right)]
        pages = list(zip_longest(*columns, fillvalue=Section()))
        if len(pages) == 1:
            break
    return box_rows if has_box else [], first_top, pages


def _draw_title(document: PdfDocument, pattern: Pattern) -> None:
    """Draw the page header: the garment, the wearer's name and a rule below them."""
    garment = format_title(pattern.garment)
    style = TextStyle(8, True, ACCENT)
    y = PRINT_AREA.y - 7
    document.draw_text(garment, Point(0, y), style, max_width=_LEFT_WIDTH)
    x = min(style.measure_width(garment), _LEFT_WIDTH) + 5
    document.draw_text(format_wearer_name(pattern), Point(x, y), TextStyle(6), max_width=PRINT_AREA.x - x - 28)
    document.draw_text("Drafted by Sloper", Point(PRINT_AREA.x, y), TextStyle(2.7, colour=MUTED), canvas.RIGHT)
    document.stroke_curves([Curve.from_points(Point(0, y - 3.5), Point(PRINT_AREA.x, y - 3.5))], Pen(0.6, (), ACCENT))


def _draw_figures(document: PdfDocument, drawing: LayoutDrawing, tiling: Tiling | None, note: str) -> None:
    """Draw the test squares, the printing note, the line legend and the layout map."""
    squares_bottom = _BODY_TOP - 2 * INCH.factor - 1
    squares_width = draw_test_squares(document, Point(0, squares_bottom))
    note_rows = typeset_paragraph(note, TextStyle(_FONT_SIZES[1]), squares_width - 5)
    draw_rows(document, note_rows, Point(0, squares_bottom - 1.5), 0)
    stroke_kinds = {stroke.kind for piece in drawing.pieces for stroke in piece.strokes}
    style = TextStyle(_FONT_SIZES[1], colour=MUTED)
    x, y = 0.0, _FIGURES_BOTTOM
    for kind, label in _LEGEND.items():
        if kind in stroke_kinds:
            document.stroke_curves([Curve.from_points(Point(x, y + 4.3), Point(x + 10, y + 4.3))], PENS[kind])
            document.draw_text(label, Point(x + 11.5, y + 3.5), style)
            x += 15.5 + style.measure_width(label)
    _draw_layout_map(document, Point(PRINT_AREA.x - _MAP_SIZE.x, _BODY_TOP - _MAP_SIZE.y - 1), drawing, tiling)


def draw_test_squares(document: PdfDocument, corner: Point) -> float:
    """Draw the test squares in a row from `corner`, and return their total width with a gap after each."""
    width = 0.0
    for unit, unit_count in TEST_SQUARES.items():
        _draw_test_square(document, corner + Point(width, 0), unit, unit_count)
        width += unit_count * unit.factor + 5
    return width


def _draw_test_square(document: PdfDocument, corner: Point, unit: Unit, unit_count: int) -> None:
    """Draw a square for checking the print scale, `unit_count` units wide, with its lower left at `corner`."""
    size = Point(unit_count, unit_count) * unit.factor
    ticks = [
        Curve.from_points(start, start + tick).translated(corner)
        for i in range(1, unit_count)
        for start, tick in ((Point(i * unit.factor, 0), Point(0, 2.5)), (Point(0, i * unit.factor), Point(2.5, 0)))
    ]
    document.stroke_curves([make_rectangle(corner, size), *ticks], Pen(0.25))
    centre = corner + size * 0.5
    document.draw_text(f"{unit_count} × {unit_count} {unit.name}", centre, TextStyle(5, True), CENTRE)
    document.draw_text("test square", centre - Point(0, 5), TextStyle(3, colour=MUTED), CENTRE)


def _draw_layout_map(document: PdfDocument, corner: Point, drawing: LayoutDrawing, tiling: Tiling | None) -> None:
    """Draw a thumbnail of the pieces, and of any labelled tiles, in the box whose lower left is `corner`."""
    size = tiling.size if tiling else drawing.size
    scale = min(_MAP_SIZE.x / size.x, _MAP_SIZE.y / size.y)
    outlines = [Curve(piece.cut_line.z * scale) for piece in drawing.pieces]
    with document.apply_transform(corner + Point((_MAP_SIZE.x - size.x * scale) / 2, _MAP_SIZE.y - size.y * scale)):
        if not tiling:
            document.fill_outline(make_rectangle(ORIGIN, size * scale), canvas.TINT)
        for outline in outlines:
            document.fill_outline(outline, _PIECE_TINT)
        document.stroke_curves(outlines, Pen(0.2, (), ACCENT))
        if tiling:
            tile_size = tiling.tile_size * scale
            origins = {tiling.format_label(tile): tiling.get_corner(tile) * scale for tile in tiling.tiles}
            frames = [make_rectangle(origin, tile_size) for origin in origins.values()]
            document.stroke_curves(frames, Pen(0.12, (), MUTED))
            style = TextStyle(min(2.4, tile_size.x / 3), True)
            for label, origin in origins.items():
                document.draw_text(label, origin + Point(0.6, tile_size.y - style.size), style)


def _draw_warning_box(document: PdfDocument, rows: Section) -> None:
    """Draw the typeset warning `rows`, if any, in a tinted box below the first page's figures."""
    if rows:
        height = typesetting.sum_heights(rows) + 2.5
        corner = Point(0, _FIGURES_BOTTOM - height)
        document.fill_outline(make_rectangle(corner, Point(PRINT_AREA.x, height)), _WARNING_TINT)
        document.fill_outline(make_rectangle(corner, Point(1, height)), _WARNING_COLOUR)
        draw_rows(document, rows, Point(4, _FIGURES_BOTTOM - 1.5), 0)
