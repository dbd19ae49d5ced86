"""One piece in every size, aligned at a stack point, with corresponding grade points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.geometry import Complexes, Curve
from sloper.drafting.cutouts import CutPiece
from sloper.grading.polylines import GradedPolyline, GradeLandmarks, build_point_transfer, build_polylines

_BUTTON_CROSS_RADIUS = 3  # mm
_MIN_POINT_SEPARATION = 0.02  # mm


@dataclass(frozen=True, eq=False)
class PieceStack:
    """One piece in every size. Each array has a row per size, relative to its stack point, with the grain along y.

    Attributes:
        cutouts: The piece in each size.
        origins: The stack point of each size, in the coordinates of its cut piece.
        cut: The cut line.
        sew: The sew line.
        internal: Internal lines, girth levels, buttons and buttonholes.
        grain: The two ends of the grain line.
        notches: The notches' positions on the cut line.
        notch_vectors: The inward vector of each notch.
        drill_holes: The drill holes' positions.
        omitted_features: Descriptions of the features that only some sizes have.
    """

    cutouts: Sequence[CutPiece]
    origins: Complexes
    cut: Sequence[GradedPolyline]
    sew: Sequence[GradedPolyline]
    internal: Sequence[GradedPolyline]
    grain: Complexes
    notches: Complexes
    notch_vectors: Complexes
    drill_holes: Complexes
    omitted_features: tuple[str, ...]

    @property
    def name(self) -> str:
        """The piece's name."""
        return self.cutouts[0].name

    @property
    def outline_points(self) -> Complexes:
        """The points of every size's cut line, in one flat array."""
        return np.concatenate([line.z for line in align_lines([size.cut_line for size in self.cutouts], self.origins)])

    def iter_grade_points(self) -> Iterator[Complexes]:
        """Yield a view of each point's position in every size, shape (sizes,)."""
        polyline_points = (polyline.points for polyline in (*self.cut, *self.sew, *self.internal))
        for points in (*polyline_points, self.grain, self.notches, self.drill_holes):
            yield from points.T


def align_lines(lines: Sequence[Curve], origins: Complexes) -> list[Curve]:
    """Return each size's line relative to that size's stack point."""
    return [Curve(line.z - origin) for line, origin in zip(lines, origins, strict=True)]


def build_stack(cut_pieces: Sequence[CutPiece], sample_index: int = 0) -> PieceStack:
    """Return the stack of `cut_pieces`: one piece in every size, which must all have the same edges."""
    level = _select_stack_level(cut_pieces)
    origins = np.array([_find_stack_point(piece, level) for piece in cut_pieces])
    sew_lines = align_lines([piece.sew_line for piece in cut_pieces], origins)
    edge_distances = np.array([_compute_edge_distances(piece) for piece in cut_pieces])
    features = _CommonFeatures(cut_pieces, origins)
    notches = features.match_segments("notches", [piece.notches for piece in cut_pieces])
    cut = GradeLandmarks(align_lines([piece.cut_line for piece in cut_pieces], origins), is_closed=True)
    sew = GradeLandmarks(sew_lines, is_closed=True)
    for edge_start in edge_distances.T[:-1]:
        sew.add_landmark(edge_start, is_corner=True)
    for landmarks in (cut, sew):
        landmarks.add_corners(build_point_transfer(sew_lines, edge_distances))
    cut.add_notches(notches[..., 0])
    stack = PieceStack(
        cutouts=cut_pieces,
        origins=origins,
        cut=build_polylines(cut),
        sew=build_polylines(sew),
        internal=[polyline for lines in features.iter_internal_lines() for polyline in _build_open_polylines(lines)],
        grain=features.match_segments("grain lines", [[piece.grain] for piece in cut_pieces])[:, 0],
        notches=notches[..., 0],
        notch_vectors=notches[..., 1] - notches[..., 0],
        drill_holes=features.match_marks("drill")[..., 0],
        omitted_features=tuple(features.omissions),
    )
    if len(cut_pieces) > 1:
        _separate_coincident_points(stack, sample_index)
    return stack


def _select_stack_level(cut_pieces: Sequence[CutPiece]) -> str | None:
    """Return the name of the girth line at which to align `cut_pieces`, one piece in every size, or None.

    It is the longest in the piece's upper half: the chest of a shirt, or the thigh of a leg.
    """
    first_piece = cut_pieces[0]
    upper_names = [name for name, line in first_piece.levels.items() if line.start.y > first_piece.size.y / 2]
    common_names = [name for name in upper_names if all(name in piece.levels for piece in cut_pieces)]
    return max(common_names, key=lambda name: first_piece.levels[name].length, default=None)


def _find_stack_point(cut_piece: CutPiece, level: str | None) -> complex:
    """Return the point on the centre line, or else the grain line, at `level` or else at the grain line's midpoint.

    It is the point at which the sizes are aligned, as x + y * 1j in mm. `level` names a girth line of the piece.
    """
    axis = cut_piece.lines["centre"] if cut_piece.piece.fold else cut_piece.grain
    axis_midpoint, grain_midpoint = (line.z[[0, -1]].mean() for line in (axis, cut_piece.grain))
    if cut_piece.piece.fold and abs(axis.start_direction.x) > abs(axis.start_direction.y):
        return complex(grain_midpoint.real, axis_midpoint.imag)  # the grain crosses the fold, as in a collar
    return complex(axis_midpoint.real, (cut_piece.levels[level].z[[0, -1]].mean() if level else grain_midpoint).imag)


def _compute_edge_distances(cut_piece: CutPiece) -> Floats:
    """Return the arc length along the sew line at which each edge starts, then the line's total length."""
    piece = cut_piece.piece
    lengths = [edge.length for edge in piece.edges.values()]
    if piece.fold:
        fold_index = list(piece.edges).index(piece.fold)
        half = lengths[fold_index + 1 :] + lengths[:fold_index]
        lengths = half + half[::-1]
    return np.cumsum([0, *lengths])


def _build_open_polylines(lines: Sequence[Curve]) -> list[GradedPolyline]:
    """Return the polylines between the corners of one open line. `lines` has that line in each size."""
    if all(len(line.z) == 2 for line in lines):
        return [GradedPolyline(np.array([line.z for line in lines]), np.ones(2, bool), [line.z for line in lines])]
    landmarks = GradeLandmarks(lines, is_closed=False)
    landmarks.add_corners(build_point_transfer(lines, np.array([[0, line.length] for line in lines])))
    return build_polylines(landmarks)


@dataclass
class _CommonFeatures:
    """Selects the features common to `sizes`, and lists the rest in `omissions`. A grade rule cannot add a point."""

    sizes: Sequence[CutPiece]
    origins: Complexes
    omissions: list[str] = field(default_factory=list)

    def match_segments(self, description: str, segments_by_size: Sequence[Sequence[Curve]]) -> Complexes:
        """Return the segments' ends, shape (sizes, segments, 2).

        If the counts differ, each size keeps the segments nearest to those of the size that has fewest.
        """
        ends = [np.array([line.z[[0, -1]] for line in lines], complex).reshape(-1, 2) for lines in segments_by_size]
        if len(set(map(len, ends))) > 1:
            self.omissions.append(f"some {description}")
            relative_starts = [
                points[:, 0].real / cut_piece.size.x + 1j * points[:, 0].imag / cut_piece.size.y
                for points, cut_piece in zip(ends, self.sizes, strict=True)
            ]
            reference = min(relative_starts, key=len)
            ends = [
                points[np.abs(starts - reference[:, None]).argmin(axis=1)] if len(reference) else points[:0]
                for points, starts in zip(ends, relative_starts, strict=True)
            ]
        return np.array(ends) - self.origins[:, None, None]

    def match_marks(self, kind: str) -> Complexes:
        """Return the ends of the marks of this `kind`, shape (sizes, marks, 2)."""
        lines = [[mark.line for mark in size.marks if mark.kind == kind] for size in self.sizes]
        return self.match_segments(f"{kind} marks", lines)

    def iter_internal_lines(self) -> Iterator[list[Curve]]:
        """Yield each line in every size. A button is a cross and a buttonhole a line, so that neither is drilled."""
        for lines_by_size in ([size.lines for size in self.sizes], [size.levels for size in self.sizes]):
            for name in dict.fromkeys(name for lines in lines_by_size for name in lines):
                if all(name in lines for lines in lines_by_size):
                    yield align_lines([lines[name] for lines in lines_by_size], self.origins)
                elif any(name in size.lines for size in self.sizes):  # a girth level is only a guide
                    self.omissions.append(f"the {name} line")
        for buttonhole in self.match_marks("buttonhole").swapaxes(0, 1):
            yield [Curve(ends) for ends in buttonhole]
        for button in self.match_marks("button")[..., 0].T:
            for offset in (_BUTTON_CROSS_RADIUS, 1j * _BUTTON_CROSS_RADIUS):
                yield [Curve(np.array([centre - offset, centre + offset])) for centre in button]


def _get_grid_cell(point: complex) -> complex:
    """Return the square of side `_MIN_POINT_SEPARATION` that contains `point`, as column + row * 1j.

    Coordinates are rounded twice, so that floating-point noise cannot change the cell.
    """
    return complex(*(round(round(value, 6) / _MIN_POINT_SEPARATION) for value in (point.real, point.imag)))


def _separate_coincident_points(stack: PieceStack, sample_index: int) -> None:
    """Offset, in place, grade points that coincide in the sample size but diverge in another.

    CAD systems look up a point's rule by its position in the sample size.
    """
    points_by_cell: dict[complex, Complexes] = {}
    for point in stack.iter_grade_points():
        existing_point = points_by_cell.setdefault(_get_grid_cell(point[sample_index]), point)
        while np.abs(existing_point - point).max() > _MIN_POINT_SEPARATION:
            point += _MIN_POINT_SEPARATION
            existing_point = points_by_cell.setdefault(_get_grid_cell(point[sample_index]), point)
        point[:] = existing_point
