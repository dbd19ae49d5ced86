"""Greedy bottom-left packing of cut pieces on paper or fabric, with every grain line along the length."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely
from numpy.lib.stride_tricks import as_strided

from sloper.core.arrays import Floats
from sloper.core.geometry import ORIGIN, Curve, Point
from sloper.core.pattern import Pattern
from sloper.drafting.cutouts import CutPiece, build_cut_pieces

DEFAULT_FABRIC_WIDTH = 1500  # mm
MAIN_MATERIAL = "main"  # the material that a pattern's fabric describes
PIECE_GAP = 8  # mm between pieces, accurate to 2 mm; the margin at the edges is half of it
_COLUMN_WIDTH = 5  # mm: the horizontal resolution of the overlap test


@dataclass(frozen=True)
class Placement:
    """The position and orientation of a cut piece in a layout."""

    cut_piece: CutPiece
    position: Point = ORIGIN  # the lower left corner of its bounding box
    is_rotated: bool = False  # by 180°
    is_mirrored: bool = False  # about its vertical axis

    def transform_curve(self, curve: Curve) -> Curve:
        """Return `curve` transformed from the piece's coordinates to the layout's."""
        centre = complex(self.cut_piece.size) / 2
        z = -(curve.z - centre).conj() if self.is_mirrored else curve.z - centre
        return Curve((-z if self.is_rotated else z) + centre + complex(self.position))

    @property
    def cut_line(self) -> Curve:
        """The cut line in the layout's coordinates."""
        return self.transform_curve(self.cut_piece.cut_line)


@dataclass(frozen=True)
class PieceLayout:
    """Placements in input order. The layout starts at the origin, with y up."""

    placements: tuple[Placement, ...]

    @property
    def size(self) -> Point:
        """The width and length used, including the margin."""
        corners = [placement.position + placement.cut_piece.size for placement in self.placements]
        width, length = max(corner.x for corner in corners), max(corner.y for corner in corners)
        return Point(width + PIECE_GAP / 2, length + PIECE_GAP / 2)

    @property
    def rotated_count(self) -> int:
        """The number of pieces rotated by 180°."""
        return sum(placement.is_rotated for placement in self.placements)


class FabricRequirement(NamedTuple):
    """The length in mm of one material that one garment needs."""

    material: str
    length: float
    width: float
    oversize_pieces: tuple[str, ...]  # wider than `width`; `length` then assumes fabric wide enough for them


class _Profile(NamedTuple):
    """The minimum and maximum y in each column of a piece that is buffered by half of `PIECE_GAP`."""

    placement: Placement
    low: Floats
    high: Floats
    overlap_cache: dict[int, Floats]  # results of `_compute_overlaps`, by the id of the other profile


class _PackedProfile(NamedTuple):
    """A packed piece's profile, the index of its leftmost column, and the y of its bottom in mm."""

    profile: _Profile
    column_index: int
    y: float

    @property
    def placement(self) -> Placement:
        """The piece's placement, with its column index and y converted to a position in mm."""
        position = Point(self.column_index * _COLUMN_WIDTH + PIECE_GAP / 2, self.y + PIECE_GAP / 2)
        return replace(self.profile.placement, position=position)


def compute_layout(
    pieces: Sequence[CutPiece], width: float, *, allow_rotation: bool = True, page_length: float | None = None
) -> PieceLayout:
    """Return a paper layout with one copy of each piece. It exceeds `width` only if a piece does.

    With `page_length`, no piece that fits on one page crosses a page break.
    """
    return _select_shortest(_pack_pieces(list(map(Placement, pieces)), [width], allow_rotation, page_length))


def generate_layouts(
    pieces: Sequence[CutPiece], widths: Iterable[float], page_length: float | None = None
) -> Iterator[PieceLayout]:
    """Yield the candidates of `compute_layout` for each width, for a caller with a different objective."""
    return _pack_pieces(list(map(Placement, pieces)), widths, allow_rotation=True, page_length=page_length)


def compute_fabric_layout(pieces: Sequence[CutPiece], width: float) -> PieceLayout:
    """Return a layout of every copy that one garment needs, on a single ply with no nap."""
    return _select_shortest(_pack_pieces(expand_copies(pieces), [width], allow_rotation=True))


def expand_copies(pieces: Iterable[CutPiece]) -> list[Placement]:
    """Return a placement for each copy that one garment needs. The second copy of each pair is mirrored."""
    return [
        Placement(cut_piece, is_mirrored=not cut_piece.piece.fold and copy_index % 2 == 1)
        for cut_piece in pieces
        for copy_index in range(cut_piece.piece.quantity)
    ]


def get_fabric_width(pattern: Pattern, material: str) -> float:
    """Return the width of `material` in mm."""
    return pattern.fabric.width if pattern.fabric and material == MAIN_MATERIAL else DEFAULT_FABRIC_WIDTH


def compute_fabric_requirements(pattern: Pattern) -> list[FabricRequirement]:
    """Return the requirement for each material. Each length is that of a computed layout, so it is sufficient."""
    requirements = []
    for material in dict.fromkeys(piece.material for piece in pattern.pieces.values()):
        width = get_fabric_width(pattern, material)
        pieces = [cut_piece for cut_piece in build_cut_pieces(pattern) if cut_piece.piece.material == material]
        wide_names = tuple(piece.name for piece in pieces if piece.size.x + PIECE_GAP > width)
        requirements.append(FabricRequirement(material, compute_fabric_layout(pieces, width).size.y, width, wide_names))
    return requirements


def _select_shortest(layouts: Iterable[PieceLayout]) -> PieceLayout:
    """Return the shortest layout, to a resolution of `PIECE_GAP`. Ties go to the fewest rotated pieces."""
    return min(layouts, key=lambda layout: (layout.size.y // PIECE_GAP, layout.rotated_count))


def _pack_pieces(
    pieces: Sequence[Placement], widths: Iterable[float], allow_rotation: bool, page_length: float | None = None
) -> Iterator[PieceLayout]:
    """Yield greedy packings for each width: longest or widest piece first, without and then with rotation."""
    rotations = (False, True) if allow_rotation else (False,)
    unique_pieces = {(id(piece.cut_piece), piece.is_mirrored): piece for piece in pieces}
    profiles = {
        key: [_compute_profile(replace(piece, is_rotated=is_rotated)) for is_rotated in rotations]
        for key, piece in unique_pieces.items()
    }
    orientations = [profiles[id(piece.cut_piece), piece.is_mirrored] for piece in pieces]
    sizes = np.array([complex(piece.cut_piece.size) for piece in pieces])
    orders = dict.fromkeys(tuple(np.argsort(-extent, kind="stable").tolist()) for extent in (sizes.imag, sizes.real))
    for width, may_rotate, order in product(widths, rotations, orders):
        column_count = max(int(width // _COLUMN_WIDTH), *(len(choices[0].low) for choices in orientations))
        packing: dict[int, _PackedProfile] = {}
        for index in order:
            choices = orientations[index] if may_rotate else orientations[index][:1]
            positions = [_find_position(profile, packing.values(), column_count, page_length) for profile in choices]
            packing[index] = min(positions, key=lambda position: (round(position.y), position.column_index))
        yield PieceLayout(tuple(packing[index].placement for index in range(len(pieces))))


def _compute_profile(placement: Placement) -> _Profile:
    """Return the lower and upper y bounds, in mm, of `placement` in each column of `_COLUMN_WIDTH` mm."""
    polygon = shapely.polygons(placement.cut_line.xy).simplify(0.2).buffer(PIECE_GAP / 2, quad_segs=3)
    x, y = shapely.get_coordinates(shapely.segmentize(polygon, 2)).T + PIECE_GAP / 2
    column_count = int(np.ceil((placement.cut_piece.size.x + PIECE_GAP) / _COLUMN_WIDTH))
    columns = np.clip(x // _COLUMN_WIDTH, 0, column_count - 1).astype(int)
    low, high = np.full(column_count, np.inf), np.full(column_count, -np.inf)
    np.minimum.at(low, columns, y)
    np.maximum.at(high, columns, y)
    return _Profile(placement, low, high, {})


def _find_position(
    profile: _Profile, obstacles: Collection[_PackedProfile], column_count: int, page_length: float | None
) -> _PackedProfile:
    """Return `profile` at the lowest, then leftmost, position that overlaps none of the packed `obstacles`.

    The layout is `column_count` columns wide. The position may be below an obstacle, and does not cross a
    multiple of `page_length` mm unless the piece is longer than that.
    """
    height = profile.placement.cut_piece.size.y + PIECE_GAP
    position_count = column_count - len(profile.low) + 1
    page_breaks: Iterable[float] = ()
    if page_length and height <= page_length:
        used_length = max((obstacle.y + obstacle.profile.high.max() for obstacle in obstacles), default=0)
        page_breaks = np.arange(1, used_length // page_length + 2) * page_length
    intervals = [(0, 0), *((y - height, y) for y in page_breaks), *[(np.inf, -np.inf)] * len(obstacles)]
    # The forbidden interval of y for each obstacle and start column: shape (2, obstacle count, position_count).
    blocked_ranges = np.repeat(np.array(intervals, float).T[..., None], position_count, axis=2)
    for interval_index, obstacle in enumerate(obstacles, len(intervals) - len(obstacles)):
        shift = obstacle.column_index - len(profile.low) + 1
        overlaps = _compute_overlaps(profile, obstacle.profile)[:, max(-shift, 0) : max(position_count - shift, 0)]
        blocked_ranges[:, interval_index, max(shift, 0) : max(shift, 0) + overlaps.shape[1]] = overlaps + obstacle.y
    starts, ends = blocked_ranges
    heights = np.zeros(position_count)
    while (is_blocked := (heights > starts) & (heights < ends)).any():
        heights = np.where(is_blocked, ends, heights).max(axis=0)
    column_index = int(heights.round().argmin())
    return _PackedProfile(profile, column_index, float(heights[column_index]))


def _compute_overlaps(profile: _Profile, other: _Profile) -> Floats:
    """Return the interval of y, relative to `other`, in which `profile` overlaps it: shape (2, column offset count)."""
    if id(other) not in profile.overlap_cache:
        narrow, wide = sorted((profile, other), key=lambda item: len(item.low))  # sliding the narrow one is cheaper
        padding = len(narrow.low) - 1
        bounds = np.full((2, len(wide.low) + 2 * padding), np.inf)
        bounds[:, padding : padding + len(wide.low)] = wide.low, -wide.high
        windows = as_strided(bounds, (2, padding + 1, len(wide.low) + padding), (*bounds.strides, bounds.itemsize))
        intervals = (windows - np.array([narrow.high, -narrow.low])[..., None]).min(axis=1)
        intervals[1] *= -1
        wide.overlap_cache[id(narrow)] = -intervals[::-1, ::-1]
        narrow.overlap_cache[id(wide)] = intervals
    return profile.overlap_cache[id(other)]
