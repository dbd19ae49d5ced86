"""Irregular strip packing of pieces on cloth, with every grain line along its length."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from types import ModuleType

import numpy as np
import shapely

from sloper.core.errors import SloperError
from sloper.core.geometry import Complexes, Curve, Point
from sloper.drafting.layout import Placement

_SIMPLIFY_TOLERANCE = 0.3  # mm: outlines are simplified for the solver, and dilated by the same amount
_EXPLORATION_FRACTION = 0.8  # of the time limit; the remainder compresses the best layout
# With about 100 pieces and a few seconds, many coarse moves gain more than a few fine ones.
_SOLVER_OPTIONS = {"poly_simpl_tolerance": 0.003, "n_container_samples": 20, "n_focussed_samples": 10}
_EDGE_TOLERANCE = 1e-6  # mm


def import_solver() -> ModuleType:
    """Return the optional module spyrrow, or raise a `SloperError` if it is not installed."""
    try:
        import spyrrow
    except ImportError:
        hint = 'Run: pip install "sloper[marker]"'
        raise SloperError("Marker making needs the package spyrrow.", code="missing_dependency", hint=hint) from None
    return spyrrow


def compute_marker_length(placements: Sequence[Placement]) -> float:
    """Return the length of cloth that `placements` occupy, in mm."""
    return max(placement.position.y + placement.cut_piece.size.y for placement in placements)


def pack_in_rows(pieces: Sequence[Placement], width: float, gap: float) -> list[Placement]:
    """Return `pieces`, in order, with their bounding boxes packed by first-fit decreasing height."""
    placements = list(pieces)
    row_ends: list[Point] = []
    length = 0.0
    for index, piece in sorted(enumerate(pieces), key=lambda pair: -pair[1].cut_piece.size.y):
        extent = piece.cut_piece.size
        row_index = next((i for i, end in enumerate(row_ends) if end.x + extent.x <= width), len(row_ends))
        if row_index == len(row_ends):
            row_ends.append(Point(0, length))
            length += extent.y + gap
        placements[index] = replace(piece, position=row_ends[row_index])
        row_ends[row_index] += Point(extent.x + gap, 0)
    return placements


def pack_pieces(
    pieces: Sequence[Placement], width: float, gap: float, allow_rotation: bool, time_limit: float, seed: int
) -> list[Placement]:
    """Return `pieces`, in order, nested by the solver, or packed in rows unless its layout is shorter and valid."""
    row_layout = pack_in_rows(pieces, width, gap)
    layout = _run_solver(pieces, width, gap, allow_rotation, time_limit, seed)
    is_shorter = layout and compute_marker_length(layout) < compute_marker_length(row_layout)
    return layout if is_shorter and _is_valid_layout(layout, width, gap) else row_layout


def _run_solver(
    pieces: Sequence[Placement], width: float, gap: float, allow_rotation: bool, time_limit: float, seed: int
) -> list[Placement]:
    """Return spyrrow's layout, or [] if it fails. Its strip is along x, so coordinates are rotated by 90°."""
    spyrrow = import_solver()
    indices_by_shape: dict[tuple[int, bool], list[int]] = {}
    for index, piece in enumerate(pieces):
        indices_by_shape.setdefault((id(piece.cut_piece), piece.is_mirrored), []).append(index)
    indices_by_id = {str(indices[0]): indices for indices in indices_by_shape.values()}
    angles = [0, 180] if allow_rotation else [0]
    items = [
        spyrrow.Item(item_id, _dilate_outline(pieces[indices[0]].cut_line.z * -1j, gap), len(indices), angles)
        for item_id, indices in indices_by_id.items()
    ]
    config = spyrrow.StripPackingConfig(seed=seed % 2**64, **_SOLVER_OPTIONS)
    config.exploration_time = timedelta(seconds=_EXPLORATION_FRACTION * time_limit)
    config.compression_time = timedelta(seconds=(1 - _EXPLORATION_FRACTION) * time_limit)
    try:
        solution = spyrrow.StripPackingInstance("marker", width + gap, items).solve(config)
    except (RuntimeError, ValueError):  # for example, if a piece is almost as wide as the cloth
        return []
    placements = list(pieces)
    for item in solution.placed_items:
        index = indices_by_id[item.id].pop()
        is_rotated = round(item.rotation / 180) % 2 == 1
        origin = complex(*item.translation) * 1j + width + gap / 2
        position = Point(origin - is_rotated * complex(pieces[index].cut_piece.size))
        placements[index] = replace(pieces[index], position=position, is_rotated=is_rotated)
    start = Point(0, min(placement.position.y for placement in placements))
    return [replace(placement, position=placement.position - start) for placement in placements]


def _dilate_outline(outline: Complexes, gap: float) -> list[tuple[float, float]]:
    """Return `outline` simplified, then offset so that touching results are at least `gap` apart."""
    polygon = shapely.Polygon(Curve(outline).xy).simplify(_SIMPLIFY_TOLERANCE)
    return list(polygon.buffer(gap / 2 + _SIMPLIFY_TOLERANCE, join_style="mitre", mitre_limit=2).exterior.coords)


def _is_valid_layout(placements: Sequence[Placement], width: float, gap: float) -> bool:
    """Return whether all pieces are within `width` and at least `gap` apart."""
    outlines = np.array([shapely.Polygon(placement.cut_line.xy) for placement in placements])
    left, _, right, _ = shapely.total_bounds(outlines)
    query_indices, hit_indices = shapely.STRtree(outlines).query(outlines, "dwithin", max(gap - _SIMPLIFY_TOLERANCE, 0))
    return bool(left >= -_EDGE_TOLERANCE and right <= width + _EDGE_TOLERANCE and (query_indices == hit_indices).all())
