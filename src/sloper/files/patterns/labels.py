"""Placement of the text inside a piece: its label, and the names of its levels, lines and edges."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import atan2, degrees
from operator import sub

import numpy as np
import shapely
from shapely import Geometry

from sloper.core.geometry import Curve
from sloper.core.pattern import Pattern
from sloper.drafting.cutouts import CutPiece
from sloper.drafting.layout import Placement
from sloper.files.patterns import formatting
from sloper.files.patterns.formatting import format_key
from sloper.files.patterns.text_layout import ASCENT, DESCENT, LabelLine, PlacedText, fit_label

_CLEARANCE = 1.5  # mm between text and lines
_LEVEL_FONT_SIZE, _EDGE_FONT_SIZE = 4, 3
_LEVEL_INDENTS = (8, 20, 40)
_EDGE_POSITIONS = (0.5, 0.4, 0.6, 0.25, 0.75)  # fractions of the edge's length
_FULL_VARIANT_COUNT = 3  # later variants omit the allowance widths
_SPLIT_FONT_SIZE = 3.5  # mm; a label smaller than this is also tried in two parts
_MIN_FONT_SIZE = 2.2  # to reach this size, a label may cross the thin lines, and then the sew line


def place_labels(pattern: Pattern, placement: Placement, obstacle_curves: Sequence[Curve]) -> list[PlacedText]:
    """Return the piece's label lines, then the names of its lines and edges, all clear of `obstacle_curves`."""
    piece = placement.cut_piece
    transform = placement.transform_curve
    cut_area = shapely.polygons(transform(piece.cut_line).xy).simplify(0.2)
    sewn_area = shapely.polygons(transform(piece.sew_line).xy).simplify(0.2)
    interior = sewn_area.buffer(-_CLEARANCE, quad_segs=2)
    obstacles = [_buffer_curves(obstacle_curves)]
    named_lines = {**piece.levels, **{key: piece.lines[key] for key in piece.piece.lines}}
    line_candidates = (_iter_line_names(transform(line), format_key(key)) for key, line in named_lines.items())
    line_names = _place_names(line_candidates, interior, obstacles)
    obstacles.append(_merge_boxes(line_names))
    thin_lines = _buffer_curves(map(transform, (*piece.levels.values(), *piece.lines.values())))
    heading, variants = _build_label_lines(pattern, piece)
    for region in _iter_label_regions(cut_area, interior, obstacles, thin_lines):
        label = _place_label(heading, variants, region)
        if _get_min_font_size(label) >= _MIN_FONT_SIZE:
            break
    outward_sign = 1 if placement.is_mirrored else -1
    candidates = (_iter_edge_names(transform(edge), format_key(key), outward_sign) for key, edge in _iter_edges(piece))
    edge_names = _place_names(candidates, cut_area, [sewn_area, *obstacles, *(text.bounding_box for text in label)])
    return [*label, *line_names, *edge_names]


def _iter_label_regions(
    cut_area: Geometry, interior: Geometry, obstacles: list[Geometry], thin_lines: Geometry
) -> Iterator[Geometry]:
    """Yield the regions that may hold the label, in order of preference."""
    region = reduce(sub, obstacles, interior)
    yield region - thin_lines
    yield region
    yield cut_area.buffer(-_CLEARANCE / 2, quad_segs=2) - shapely.union_all(obstacles)


def _buffer_curves(curves: Iterable[Curve]) -> Geometry:
    """Return the region within `_CLEARANCE` mm of `curves`."""
    return shapely.MultiLineString([curve.xy for curve in curves]).buffer(_CLEARANCE, quad_segs=2)


def _merge_boxes(texts: Iterable[PlacedText]) -> Geometry:
    """Return the union of the bounding boxes of `texts`."""
    return shapely.union_all([text.bounding_box for text in texts])


def _get_min_font_size(label: Sequence[PlacedText]) -> float:
    """Return the smallest font size, in mm, among the lines of `label`, or 0 if it has none."""
    return min((text.font_size for text in label), default=0)


def _place_label(heading: list[LabelLine], variants: list[list[LabelLine]], region: Geometry) -> list[PlacedText]:
    """Fit the label as one block, or as two if that is larger, as on a small piece that the grain line bisects."""
    block = fit_label([[*heading, *variant] for variant in variants[:_FULL_VARIANT_COUNT]], region)
    if _get_min_font_size(block) >= _SPLIT_FONT_SIZE or not (details := fit_label(variants, region, _SPLIT_FONT_SIZE)):
        return block
    title = fit_label([heading], region - _merge_boxes(details).convex_hull, _get_min_font_size(details))
    return max(block, [*title, *details] if title else [], key=_get_min_font_size)


def _place_names(
    names: Iterable[Iterable[PlacedText]], region: Geometry, obstacles: list[Geometry]
) -> list[PlacedText]:
    """Return each name's first candidate that is inside `region` and collides with nothing. Others are omitted."""
    shapely.prepare([region, *obstacles])
    texts = []
    blockers = np.array(obstacles, object)
    for candidates in names:
        for text in candidates:
            if region.contains(text.bounding_box) and not shapely.intersects(blockers, text.bounding_box).any():
                texts.append(text)
                blockers = np.append(blockers, text.bounding_box)
                break
    return texts


def _iter_line_names(line: Curve, name: str) -> Iterator[PlacedText]:
    """Yield candidate placements of `name` above `line`, from its left end."""
    line = line if (line.start.x, line.start.y) < (line.end.x, line.end.y) else line.reversed()
    width = PlacedText("level", name, line.start, _LEVEL_FONT_SIZE).width
    for distance in (*(indent + width / 2 for indent in _LEVEL_INDENTS), 0.75 * line.length):
        if distance < line.length:
            direction = line.direction_at(distance)
            position = line.point_at(distance) + direction.left * (DESCENT * _LEVEL_FONT_SIZE)
            yield PlacedText("level", name, position, _LEVEL_FONT_SIZE, degrees(atan2(direction.y, direction.x)))


def _iter_edge_names(edge: Curve, name: str, outward_sign: int) -> Iterator[PlacedText]:
    """Yield candidate placements of `name` in the allowance, which is left of `edge` if `outward_sign` is 1."""
    half_height = (ASCENT + DESCENT) * _EDGE_FONT_SIZE / 2
    for fraction in _EDGE_POSITIONS:
        direction = edge.direction_at(fraction * edge.length)
        centre = edge.point_at(fraction * edge.length) + direction.left * (outward_sign * (half_height + _CLEARANCE))
        direction = -direction if direction.x < 0 else direction
        position = centre - direction.left * (half_height - DESCENT * _EDGE_FONT_SIZE)
        yield PlacedText("level", name, position, _EDGE_FONT_SIZE, degrees(atan2(direction.y, direction.x)))


def _iter_edges(cut_piece: CutPiece) -> Iterator[tuple[str, Curve]]:
    """Yield the named edges, except the fold, transformed to `cut_piece`'s coordinates by aligning the grain lines."""
    piece = cut_piece.piece
    rotation = complex(cut_piece.grain.start_direction) / complex(piece.grain.start_direction)
    for key, edge in piece.edges.items():
        if key != piece.fold:
            yield key, Curve((edge.z - piece.grain.z[0]) * rotation + cut_piece.grain.z[0])


def _build_label_lines(pattern: Pattern, cut_piece: CutPiece) -> tuple[list[LabelLine], list[list[LabelLine]]]:
    """Return the heading (piece and wearer), and variants of the cutting instructions from tallest to flattest."""
    heading = [LabelLine("title", f"{formatting.format_title(pattern.garment)}: {format_key(cut_piece.name)}")]
    if name := formatting.format_wearer_name(pattern):
        heading.append(LabelLine("name", name))
    quantity = formatting.format_cut_quantity(cut_piece.piece)
    material = formatting.format_material(cut_piece.piece.material)
    allowances = formatting.format_allowances(cut_piece.piece, pattern.unit)
    variants = (
        [quantity, formatting.format_title(material), "Allowances included:", allowances],
        [f"{quantity}, in {material}", "Allowances included:", allowances],
        [f"{quantity}, in {material}", f"Allowances included: {allowances}"],
        [f"{quantity}, in {material}", "Allowances included"],
    )
    return heading, [[LabelLine("label", text) for text in variant] for variant in variants]
