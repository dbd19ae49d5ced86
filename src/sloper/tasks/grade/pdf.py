"""A graded nest as one full-scale PDF page, with a layer for each size."""

from dataclasses import replace
from math import ceil

import shapely

from sloper.core.geometry import ORIGIN, Curve, Point
from sloper.drafting.cutouts import CutPiece
from sloper.drafting.layout import DEFAULT_FABRIC_WIDTH, compute_layout
from sloper.files.patterns import formatting
from sloper.files.patterns.drawing import PENS, Pen, build_strokes
from sloper.files.patterns.text_layout import LabelLine, PlacedText, fit_label
from sloper.grading.nest import Nest
from sloper.grading.stacks import PieceStack, align_lines
from sloper.reports.pdf.canvas import ACCENT, BLACK, MUTED, PdfDocument, TextStyle, pick_colour
from sloper.reports.pdf.cover import draw_test_squares

# Lengths are in mm.
_MARGIN = 20
_HEADER_HEIGHT = 75
_LEGEND_CELL = Point(125, 11)
_LEGEND_LINE_LENGTH = 25
_CLEARANCE = 3
_THIN_LINE_WIDTH = 0.15
_DASHES = ((), (8, 2), (4, 1.5, 1, 1.5), (1.5, 1.5))  # adjacent sizes differ even when printed in black and white
_LINE_LIGHTNESS = 0.38
_INSTRUCTIONS = (
    "Print at actual size (100%), and measure a test square. Each size is a layer, which a PDF viewer can hide. "
    "Thick lines are cut lines, and thin lines are sew lines."
)


def render_nest_pdf(nest: Nest) -> bytes:
    """Return the page, with a legend of the sizes above the stacked pieces."""
    title = formatting.format_nest_title(nest.sample.garment, len(nest.sizes))
    envelopes, corners = zip(*(_build_envelope(stack, nest.sample_index) for stack in nest.stacks), strict=True)
    layout = compute_layout(envelopes, DEFAULT_FABRIC_WIDTH, allow_rotation=False)
    origins = [placement.position - corner for placement, corner in zip(layout.placements, corners, strict=True)]
    width = max(layout.size.x, DEFAULT_FABRIC_WIDTH / 2)
    column_count = int(width // _LEGEND_CELL.x)
    legend_top = layout.size.y + _MARGIN + ceil(len(nest.sizes) / column_count) * _LEGEND_CELL.y
    area = Point(width, legend_top + _HEADER_HEIGHT)
    document = PdfDocument(title)
    with document.open_page(area + Point(2, 2) * _MARGIN, area, "Nest"):
        x = draw_test_squares(document, Point(0, legend_top + 15)) + 10
        document.draw_text(title, Point(x, legend_top + 48), TextStyle(20, True, ACCENT), max_width=width - x)
        document.draw_text(_INSTRUCTIONS, Point(x, legend_top + 28), TextStyle(7, colour=MUTED), max_width=width - x)
        for index, size in enumerate(nest.sizes):
            label = formatting.clean_text(size, formatting.MAX_NAME_LENGTH)
            pen = Pen(0.4, _DASHES[index % len(_DASHES)], pick_colour(index, _LINE_LIGHTNESS))
            if size == nest.sample_size:
                label += " (sample)"
                pen = Pen(0.7, (), BLACK)
            row_index, column_index = divmod(index, column_count)
            position = Point(column_index * _LEGEND_CELL.x, legend_top - (row_index + 1) * _LEGEND_CELL.y)
            with document.open_layer(size):
                _draw_legend_entry(document, label, position, pen)
                for stack, origin in zip(nest.stacks, origins, strict=True):
                    with document.apply_transform(origin - Point(stack.origins[index])):
                        _draw_piece(document, stack.cutouts[index], pen)
        for stack, origin in zip(nest.stacks, origins, strict=True):
            with document.apply_transform(origin):
                document.draw_labels(_fit_stack_label(stack))
    return document.to_bytes()


def _build_envelope(stack: PieceStack, sample_index: int) -> tuple[CutPiece, Point]:
    """Return a piece that is the convex hull of every size, and its lower left corner in the stack's coordinates."""
    points = Curve(stack.outline_points).xy
    hull = shapely.convex_hull(shapely.linestrings(points))
    corner = Point(*points.min(axis=0).tolist())
    outline = Curve(shapely.get_coordinates(hull).view(complex).ravel()).translated(ORIGIN - corner)
    return replace(stack.cutouts[sample_index], cut_line=outline), corner


def _draw_legend_entry(document: PdfDocument, label: str, position: Point, pen: Pen) -> None:
    """Draw a sample line in `pen`, then `label`. `position` is the entry's lower left corner, in mm."""
    line = Curve.from_points(position, position + Point(_LEGEND_LINE_LENGTH, 0))
    document.stroke_curves([line.translated(Point(0, 2))], pen, 2)
    text_position = position + Point(_LEGEND_LINE_LENGTH + _CLEARANCE, 0)
    max_width = _LEGEND_CELL.x - _LEGEND_LINE_LENGTH - 2 * _CLEARANCE
    document.draw_text(label, text_position, TextStyle(6, colour=pen.colour), max_width=max_width)


def _draw_piece(document: PdfDocument, cut_piece: CutPiece, pen: Pen) -> None:
    """Draw one size of a pattern piece: its cut line and notches in `pen`, and its other lines thin."""
    pens = {"cut": pen, "notch": pen._replace(dashes=())}
    for stroke in build_strokes(cut_piece):
        thin_pen = Pen(_THIN_LINE_WIDTH, PENS[stroke.kind].dashes, pen.colour)
        document.stroke_curves([stroke.curve], pens.get(stroke.kind, thin_pen))


def _fit_stack_label(stack: PieceStack) -> list[PlacedText]:
    """Return a label that is inside every size, and clear of their straight internal lines if there is space."""
    piece = stack.cutouts[0].piece
    sew_lines = align_lines([cutout.sew_line for cutout in stack.cutouts], stack.origins)
    interior = shapely.intersection_all([shapely.Polygon(line.xy).simplify(1) for line in sew_lines])
    segments = [stack.grain, *(polyline.points for polyline in stack.internal if polyline.points.shape[1] == 2)]
    obstacles = [shapely.convex_hull(shapely.linestrings(Curve(ends.ravel()).xy)) for ends in segments]
    title = formatting.format_title(stack.name)
    cutting = f"{formatting.format_cut_quantity(piece)}, in {formatting.format_material(piece.material)}"
    variants = [[LabelLine("title", title), LabelLine("label", cutting)], [LabelLine("label", f"{title}. {cutting}")]]
    for region in (interior - shapely.union_all(shapely.buffer(obstacles, _CLEARANCE, quad_segs=2)), interior):
        texts = fit_label(variants, region.buffer(-1))
        if texts and texts[-1].font_size >= _CLEARANCE:
            break
    return texts
