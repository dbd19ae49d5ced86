"""A marker for the cutting room: as a drawing for a plotter, and as DXF for a cutter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import shapely

from sloper.core.geometry import Complexes, Curve, Point
from sloper.drafting.cutouts import CutPiece
from sloper.drafting.layout import Placement
from sloper.files.patterns import dxf_entities as dxf
from sloper.files.patterns.drawing import LayoutDrawing, build_piece_drawing, build_strokes
from sloper.files.patterns.dxf import GRAIN_ALONG_X, PieceBlock, build_style_fields, render_blocks_dxf
from sloper.files.patterns.formatting import MAX_NAME_LENGTH, clean_text, format_key
from sloper.files.patterns.hpgl import render_drawing_hpgl
from sloper.files.patterns.text_layout import LabelLine, PlacedText, fit_label
from sloper.grading.marker import Bundle, Lay, Marker
from sloper.grading.stacks import PieceStack, build_stack
from sloper.tasks.grade.size_codes import make_cad_codes
from sloper.tasks.marker.summary import format_lay_name

_PLOTTED_STROKES = ("grain", "mark", "notch", "cut")  # the paper is cut with the cloth, so it needs no sew line
_MAX_FONT_SIZE = 22  # mm: legible across a cutting table
_BUNDLE_PLACEHOLDER = "#00"  # reserves space in a label for any bundle's number


class MarkerRenderer:
    """Renders the lays of one cutting plan. Each piece's polylines and label are computed once for all of them."""

    def __init__(self, marker: Marker) -> None:
        self._garment = marker.garment
        self._size_codes = make_cad_codes(list(marker.ordered))
        self._stacks: dict[int, PieceStack] = {}
        self._labels: dict[tuple[int, bool], list[PlacedText]] = {}
        self.get_drawing = cache(self._build_drawing)

    def render_hpgl(self, lay: Lay) -> bytes:
        """Return the plot file of `lay`."""
        return render_drawing_hpgl(self.get_drawing(lay))

    def render_dxf(self, lay: Lay) -> bytes:
        """Return `lay` with a block for each placed piece. The cloth is along x, and its edge is an internal line."""
        sample_code = self._size_codes[next(iter(lay.ratio))]
        fields = build_style_fields(f"{self._garment} {format_lay_name(lay)}", sample_code, "astm")
        fields |= {"Width": f"{lay.width:.1f}", "Length": f"{lay.length:.1f}", "Plies": str(lay.plies)}
        edge = np.array([0, lay.length, complex(lay.length, lay.width), 1j * lay.width, 0])
        return render_blocks_dxf(fields, self._iter_blocks(lay), [dxf.format_polyline(dxf.DxfLayer.INTERNAL, edge)])

    def _iter_blocks(self, lay: Lay) -> Iterator[PieceBlock]:
        """Yield a DXF block for each piece placed in `lay`, annotated with its bundle (the garment it is for)."""
        for placement, bundle in zip(lay.placements, lay.bundles, strict=True):
            if (key := id(placement.cut_piece)) not in self._stacks:
                self._stacks[key] = build_stack([placement.cut_piece])
            stack = self._stacks[key]
            fields = {"Quantity": "1,0", "ANNOTATION": f"bundle {bundle.number}"}
            transform = partial(_transform_to_cloth, placement, stack.origins[0], lay.width)
            yield PieceBlock(stack, 0, self._size_codes[bundle.size], transform, is_astm=True, field_overrides=fields)

    def _build_drawing(self, lay: Lay) -> LayoutDrawing:
        """Return the lines and labels to plot for every piece placed in `lay`, in mm."""
        pieces = []
        for placement, bundle in zip(lay.placements, lay.bundles, strict=True):
            strokes = [stroke for stroke in build_strokes(placement.cut_piece) if stroke.kind in _PLOTTED_STROKES]
            pieces.append(build_piece_drawing(placement, strokes, self._get_label(placement, bundle)))
        return LayoutDrawing(tuple(pieces), Point(lay.width, lay.length))

    def _get_label(self, placement: Placement, bundle: Bundle) -> list[PlacedText]:
        """Return a placed piece's label: its cached text layout, with the number of `bundle` filled in."""
        if (key := (id(placement.cut_piece), placement.is_mirrored)) not in self._labels:
            self._labels[key] = _fit_piece_label(placement.cut_piece, placement.is_mirrored, bundle.size)
        texts = list(self._labels[key])
        if texts:
            texts[0] = replace(texts[0], text=f"#{bundle.number}{texts[0].text.removeprefix(_BUNDLE_PLACEHOLDER)}")
        return texts


def _transform_to_cloth(placement: Placement, origin: complex, width: float, points: Complexes) -> Complexes:
    """Convert `points`, which are relative to the stack point `origin`, to the DXF's cloth coordinates."""
    return placement.transform_curve(Curve(points + origin)).z * GRAIN_ALONG_X + 1j * width


def _fit_piece_label(cut_piece: CutPiece, is_mirrored: bool, size: str) -> list[PlacedText]:
    """Return a label of the bundle placeholder, the piece's name and `size`, clear of its grain line and marks."""
    placement = Placement(cut_piece, is_mirrored=is_mirrored)
    curves = [stroke.curve for stroke in build_strokes(cut_piece) if stroke.kind in ("grain", "mark")]
    region = shapely.Polygon(placement.cut_line.xy).simplify(1).buffer(-2, quad_segs=2)
    region -= shapely.MultiLineString([placement.transform_curve(curve).xy for curve in curves]).buffer(1, quad_segs=1)
    name = f"{_BUNDLE_PLACEHOLDER} {format_key(cut_piece.name)}"
    size = clean_text(size, MAX_NAME_LENGTH)
    variants = [[LabelLine("label", name), LabelLine("name", size)], [LabelLine("name", f"{name}, {size}")]]
    return fit_label(variants, region, _MAX_FONT_SIZE)
