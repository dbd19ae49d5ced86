"""Division of a layout into printable tiles, and the choice of the layout that needs the fewest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from math import ceil
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import shapely

from sloper.core.geometry import Point
from sloper.drafting.cutouts import CutPiece
from sloper.drafting.layout import PIECE_GAP, PieceLayout, generate_layouts

_CANDIDATE_WIDTH_COUNT = 4
_STROKE_MARGIN = 1  # mm; a cut line this close to a tile prints on it


class Tile(NamedTuple):
    """A tile's grid position, counted from the lower left."""

    row: int
    column: int


@dataclass(frozen=True)
class Tiling:
    """A layout divided among sheets.

    Attributes:
        layout: The placed pieces.
        tile_size: The printed area of one sheet, in mm.
        tiles: The indices of the pieces on each non-empty tile, in reading order.
    """

    layout: PieceLayout
    tile_size: Point
    tiles: dict[Tile, tuple[int, ...]]

    @cached_property
    def row_count(self) -> int:
        """The number of rows in the grid."""
        return 1 + max(tile.row for tile in self.tiles)

    @property
    def size(self) -> Point:
        """The size of the grid in mm."""
        column_count = 1 + max(tile.column for tile in self.tiles)
        return Point(self.tile_size.x * column_count, self.tile_size.y * self.row_count)

    @property
    def join_count(self) -> int:
        """The number of times that a piece continues on another tile."""
        return sum(map(len, self.tiles.values())) - len(self.layout.placements)

    def get_corner(self, tile: Tile) -> Point:
        """Return the lower left corner of `tile` in layout coordinates."""
        return Point(tile.column * self.tile_size.x, tile.row * self.tile_size.y)

    def format_label(self, tile: Tile) -> str:
        """Return a label such as "B3": rows are lettered from the top, and columns numbered from the left."""
        cycle, letter_index = divmod(self.row_count - 1 - tile.row, len(ascii_uppercase))
        return f"{ascii_uppercase[letter_index] * (cycle + 1)}{tile.column + 1}"


def tile_layout(layout: PieceLayout, area: Point) -> Tiling:
    """Divide `layout` into tiles of size `area`, omitting the empty ones."""
    rows, columns = np.mgrid[ceil(layout.size.y / area.y) - 1 : -1 : -1, : ceil(layout.size.x / area.x)].reshape(2, -1)
    left, bottom = columns * area.x - _STROKE_MARGIN, rows * area.y - _STROKE_MARGIN
    boxes = shapely.box(left, bottom, left + area.x + 2 * _STROKE_MARGIN, bottom + area.y + 2 * _STROKE_MARGIN)
    outlines = np.array([shapely.polygons(placement.cut_line.xy) for placement in layout.placements])
    shapely.prepare(outlines)
    piece_masks = shapely.intersects(outlines, boxes[:, None]).tolist()
    cells = zip(map(Tile, rows.tolist(), columns.tolist()), piece_masks, strict=True)
    return Tiling(layout, area, {tile: tuple(compress(count(), mask)) for tile, mask in cells if any(mask)})


def tile_small_format(pieces: Sequence[CutPiece], area: Point) -> Tiling:
    """Return the best tiling among several layout widths, each a whole number of tiles of size `area`."""
    min_columns = ceil((max(piece.size.x for piece in pieces) + PIECE_GAP) / area.x)
    widths = [column_count * area.x for column_count in range(min_columns, min_columns + _CANDIDATE_WIDTH_COUNT)]
    return min((tile_layout(layout, area) for layout in generate_layouts(pieces, widths)), key=_compute_cost)


def tile_large_format(pieces: Sequence[CutPiece], area: Point) -> Tiling:
    """Return the better of portrait and landscape tiles of size `area`. A piece is split only if it fits no tile."""
    sizes = (area, Point(area.y, area.x))
    tilings = (tile_layout(layout, size) for size in sizes for layout in generate_layouts(pieces, [size.x], size.y))
    return min(tilings, key=_compute_cost)


def _compute_cost(tiling: Tiling) -> tuple[int, ...]:
    """Return a sort key: fewest tiles, then no joins, then fewest rotated pieces, then fewest joins."""
    return len(tiling.tiles), tiling.join_count != 0, tiling.layout.rotated_count, tiling.join_count
