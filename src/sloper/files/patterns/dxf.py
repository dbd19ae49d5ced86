"""Cutting-room DXF in mm, in the ASTM D6673 and AAMA dialects as Gerber AccuMark writes them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from typing import Literal

import numpy as np

from sloper.core.errors import OptionError, quote
from sloper.core.geometry import Complexes
from sloper.core.pattern import Pattern
from sloper.drafting.cutouts import CutPiece, build_cut_pieces
from sloper.files.patterns import dxf_entities as dxf
from sloper.files.patterns.dxf_entities import DxfLayer
from sloper.files.patterns.formatting import clean_text
from sloper.grading.polylines import CURVE_TOLERANCE, GradedPolyline
from sloper.grading.rules import GradeRuleTable
from sloper.grading.stacks import PieceStack, build_stack

Dialect = Literal["astm", "aama"]

GRAIN_ALONG_X = -1j  # rotates an upright piece to the orientation that garment CAD uses
_VALIDATION_LAYERS = {
    DxfLayer.CUT: DxfLayer.CUT_VALIDATION,
    DxfLayer.SEW: DxfLayer.SEW_VALIDATION,
    DxfLayer.INTERNAL: DxfLayer.INTERNAL_VALIDATION,
}
_FIELD_HEIGHT, _FIELD_SPACING = 2.5, 4  # mm
_ANNOTATION_HEIGHT = 5
_RULE_NUMBER_HEIGHT = 0.25
_DRILL_DIAMETER = 3
_DEFAULT_SIZE_NAME = "CUSTOM"
_PIECE_GAP = 50  # mm between pieces, and below them for the style fields
_get_package_version = cache(version)


def format_fields(fields: Mapping[str, str], position: complex) -> list[str]:
    """Return a `Key: value` TEXT entity for each field, stacked upwards from `position`."""
    return [
        dxf.format_text(DxfLayer.CUT, position + 1j * _FIELD_SPACING * line_number, _FIELD_HEIGHT, f"{key}: {value}")
        for line_number, (key, value) in enumerate(fields.items(), 1)
    ]


@dataclass(frozen=True)
class PieceBlock:
    """One size of one piece.

    Attributes:
        stack: The piece in every size.
        size_index: The index of this size in `stack`.
        size_name: The value of the SIZE field.
        transform: The map from the stack's coordinates to the file's.
        is_astm: True for ASTM, False for AAMA.
        rules: The table that gives each point's grade rule number, or None for no numbers.
        field_overrides: Fields to add, or to use in place of the defaults.
    """

    stack: PieceStack
    size_index: int
    size_name: str
    transform: Callable[[Complexes], Complexes]
    is_astm: bool
    rules: GradeRuleTable | None = None
    field_overrides: Mapping[str, str] = field(default_factory=dict)

    def iter_entities(self) -> Iterator[str]:
        """Yield the block's serialised entities."""
        stack = self.stack
        grain = self.transform(stack.grain[self.size_index])
        yield from format_fields(self._build_fields(), grain.mean())
        for polyline in stack.cut:
            yield from self._format_polyline(DxfLayer.CUT, polyline)
        starts = self.transform(stack.notches[self.size_index])
        ends = self.transform(stack.notches[self.size_index] + stack.notch_vectors[self.size_index])
        for start, vector, rule_id in zip(starts, ends - starts, self._get_rule_numbers(stack.notches), strict=True):
            yield dxf.format_notch(start, abs(vector), np.angle(vector, deg=True) % 360)
            yield _format_rule_number(DxfLayer.NOTCHES, start, rule_id)
        for layer in (DxfLayer.GRAIN, DxfLayer.GRADE_REFERENCE):
            yield dxf.format_line(layer, grain[0], grain[1])
            yield from map(_format_rule_number, [layer] * len(grain), grain, self._get_rule_numbers(stack.grain))
        for layer, polylines in ((DxfLayer.SEW, stack.sew), (DxfLayer.INTERNAL, stack.internal)):
            for polyline in polylines:
                yield from self._format_polyline(layer, polyline)
        holes = self.transform(stack.drill_holes[self.size_index])
        for hole, rule_id in zip(holes, self._get_rule_numbers(stack.drill_holes), strict=True):
            rule = _format_rule_number(DxfLayer.DRILL_HOLES, hole, rule_id)
            yield dxf.format_drill_hole(hole, _DRILL_DIAMETER) + rule
        if self.is_astm:
            position = grain.mean() - 2j * _ANNOTATION_HEIGHT
            yield dxf.format_text(DxfLayer.ANNOTATION, position, _ANNOTATION_HEIGHT, stack.name)

    def _build_fields(self) -> dict[str, str]:
        """Return the piece's fields. ASTM's quantity is "as drawn,mirrored"."""
        piece = self.stack.cutouts[self.size_index].piece
        return {
            "Piece Name": self.stack.name,
            "Quantity": f"{piece.plies},{piece.quantity - piece.plies}" if self.is_astm else str(piece.quantity),
            "ANNOTATION": f"{piece.quantity}X {piece.material}",
            "CATEGORY": self.stack.name,
            "Fabric": piece.material,
            "SIZE": self.size_name,
            **self.field_overrides,
        }

    def _format_polyline(self, layer: DxfLayer, polyline: GradedPolyline) -> Iterator[str]:
        """Yield the polyline, its ASTM validation curve, and its turn and curve points with their rule numbers."""
        points = self.transform(polyline.points[self.size_index]).tolist()
        is_line = layer is DxfLayer.INTERNAL and len(points) == 2
        yield dxf.format_line(layer, *points) if is_line else dxf.format_polyline(layer, points)
        if self.is_astm:
            exact_points = self.transform(polyline.exact_points[self.size_index]).tolist()
            yield dxf.format_polyline(_VALIDATION_LAYERS[layer], exact_points)
        rule_ids = self._get_rule_numbers(polyline.points)
        for point, is_turn_point, rule_id in zip(points, polyline.turn_point_mask, rule_ids, strict=True):
            point_layer = DxfLayer.TURN_POINTS if is_turn_point else DxfLayer.CURVE_POINTS
            entity = dxf.format_point(point_layer, point)
            rule = _format_rule_number(layer if self.is_astm else point_layer, point, rule_id)
            yield rule + entity if self.is_astm else entity + rule

    def _get_rule_numbers(self, points: Complexes) -> list[int | None]:
        """Return each point's grade rule number. `points` has shape (size_count, point_count)."""
        return list(map(self.rules.get_rule_number, points.T)) if self.rules else [None] * points.shape[1]


def _format_rule_number(layer: DxfLayer, position: complex, rule_id: int | None) -> str:
    """Return the TEXT entity "# N" that assigns grade rule `rule_id` to the point at `position`, or "" for None."""
    return "" if rule_id is None else dxf.format_raw_text(layer, position, _RULE_NUMBER_HEIGHT, f"# {rule_id}")


def render_astm_dxf(pattern: Pattern) -> bytes:
    """Return `pattern` as a one-size ASTM DXF file."""
    return _render_pattern_dxf(pattern, "astm")


def render_aama_dxf(pattern: Pattern) -> bytes:
    """Return `pattern` as a one-size AAMA DXF file."""
    return _render_pattern_dxf(pattern, "aama")


def render_sizes_dxf(
    style: str, sizes: Mapping[str, Sequence[CutPiece]], sample_size: str, dialect: Dialect = "astm"
) -> bytes:
    """Return a DXF file of the style named `style`, with a block for each piece in each size and no grade rules."""
    stacks = [build_stack(pieces) for pieces in zip(*sizes.values(), strict=True)]
    blocks = arrange_blocks(stacks, list(sizes), dialect)
    return render_blocks_dxf(build_style_fields(style, sample_size, dialect), blocks)


def render_blocks_dxf(fields: Mapping[str, str], pieces: Iterable[PieceBlock], entities: Iterable[str] = ()) -> bytes:
    """Return a DXF file with the style `fields`, a block for each of `pieces`, and `entities` outside any block."""
    blocks: dict[str, str] = {}
    for piece in pieces:
        name = dxf.make_block_name(piece.stack.name, piece.size_name, blocks)
        blocks[name] = dxf.format_block(name, piece.iter_entities())
    return dxf.encode_document(blocks.values(), [*format_fields(fields, 0), *map(dxf.format_insert, blocks), *entities])


def _render_pattern_dxf(pattern: Pattern, dialect: Dialect) -> bytes:
    """Return the sewing `pattern` as a DXF file with one size, named after the wearer or else "CUSTOM"."""
    size = clean_text(pattern.name) or _DEFAULT_SIZE_NAME
    return render_sizes_dxf(f"{pattern.garment} {pattern.name}", {size: build_cut_pieces(pattern)}, size, dialect)


def arrange_blocks(
    stacks: Iterable[PieceStack], sizes: Sequence[str], dialect: Dialect, rules: GradeRuleTable | None = None
) -> Iterator[PieceBlock]:
    """Yield a block for each piece in each size. A piece's sizes are nested, and pieces are spaced along y."""
    bottom = _PIECE_GAP
    for stack in stacks:
        outlines = stack.outline_points * GRAIN_ALONG_X
        transform = partial(_transform_points, complex(-outlines.real.min(), bottom - outlines.imag.min()))
        for index, size_name in enumerate(sizes):
            yield PieceBlock(stack, index, size_name, transform, dialect == "astm", rules)
        bottom += np.ptp(outlines.imag) + _PIECE_GAP


def _transform_points(offset: complex, points: Complexes) -> Complexes:
    """Rotate `points` (x + iy, in mm) so that the grain line runs along x, then translate them by `offset`."""
    return points * GRAIN_ALONG_X + offset


def build_style_fields(style: str, sample_size: str, dialect: Dialect) -> dict[str, str]:
    """Return the style's `Key: value` fields, in AccuMark's order. ASTM's author is "vendor ; product ; version"."""
    timestamp = _get_creation_time()
    release = _get_package_version("sloper")
    tolerance = f"{CURVE_TOLERANCE:.3f}"
    header = {"Style Name": style, "Creation Date": f"{timestamp:%d-%m-%Y}", "Creation Time": f"{timestamp:%H:%M}"}
    sizing = {"Sample Size": sample_size, "Units": "METRIC"}
    if dialect == "aama":
        return {**header, "Author": "Sloper", "PRODUCT": "Sloper", "VERSION": release, **sizing, "TOLERANCE": tolerance}
    standard = {"Curve Tolerance": tolerance, "ASTM/D13Proposal 1 Version": "D 6673-04"}
    return {**header, "Author": f"Sloper ; Sloper ; {release}", **sizing, **standard}


def _get_creation_time() -> datetime:
    """Return the time in SOURCE_DATE_EPOCH, for reproducible output, or the current local time if it is unset."""
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.now()
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except (ValueError, OverflowError, OSError):
        text = f"SOURCE_DATE_EPOCH must be unset or a whole number of seconds since 1970, got {quote(epoch)}."
        raise OptionError(text, code="invalid_environment", value=epoch) from None
