"""Text metrics, and fitting a label inside a region. The font is unknown here, so widths are overestimated."""

import unicodedata
from cmath import rect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import radians
from typing import Literal, NamedTuple

import numpy as np
import shapely

from sloper.core.arrays import Floats
from sloper.core.geometry import Complexes, Curve, Point

# "name" is the wearer's name, in any script. "level" is the name of a level, another line or an edge.
TextKind = Literal["title", "name", "label", "level"]

ASCENT, DESCENT = 0.95, 0.35  # fractions of the font size
MAX_FONT_SIZE = 7  # mm
_TITLE_SCALE = 1.4
_ORIENTATION_WEIGHTS = (1, 0.8, 0.76)  # horizontal, vertical, oblique: a label rotates only to be much larger
_REFINEMENT_OFFSETS = np.add.outer(np.linspace(-1, 1, 5), 1j * np.linspace(-1, 1, 5)).ravel()
_BOUNDARY_POINT_COUNT = 400
_GRID_POINT_COUNT = 1500
_MAX_CENTRE_COUNT = 50
_CELL_SIZE = 4  # grid steps


@dataclass(frozen=True)
class PlacedText:
    """One positioned line of text.

    Attributes:
        kind: Its role, which determines its style.
        text: Its content.
        position: The midpoint of its baseline.
        font_size: In mm. The cap height is about 0.7 of it.
        angle: In degrees anticlockwise.
    """

    kind: TextKind
    text: str
    position: Point
    font_size: float
    angle: float = 0

    @property
    def width(self) -> float:
        """The width reserved for the text. A writer with a wider font must condense it."""
        return self.font_size * estimate_em_width(self.text)

    @cached_property
    def bounding_box(self) -> shapely.Polygon:
        """The rotated rectangle reserved for the text."""
        half_width = self.width / 2
        top, bottom = 1j * ASCENT * self.font_size, -1j * DESCENT * self.font_size
        corners = np.array([bottom - half_width, bottom + half_width, top + half_width, top - half_width])
        return shapely.polygons(Curve(corners * rect(1, radians(self.angle)) + complex(self.position)).xy)


class LabelLine(NamedTuple):
    """One line of a label, before placement."""

    kind: TextKind
    text: str

    @property
    def scale(self) -> float:
        """The line's font size relative to the label's."""
        return _TITLE_SCALE if self.kind == "title" else 1


_Variants = Sequence[Sequence[LabelLine]]


class _LabelFit(NamedTuple):
    """A candidate placement of a label. `direction` is the unit vector along its baselines."""

    lines: Sequence[LabelLine]
    centre: complex
    direction: complex
    font_size: float


@lru_cache(maxsize=1024)
def estimate_em_width(text: str) -> float:
    """Return a generous estimate of the width of `text`, in ems."""
    return sum(map(_estimate_character_width, text))


def _estimate_character_width(character: str) -> float:
    """Return an overestimate of the width of `character` in a sans-serif font, in ems."""
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 1
    if character in " ,.:;'ijlI":
        return 0.32
    return 0.78 if character.isupper() else 0.6


def fit_label(variants: _Variants, region: shapely.Geometry, max_size: float = MAX_FONT_SIZE) -> list[PlacedText]:
    """Place the one of `variants` that fits in `region` at the largest font size, up to `max_size` mm.

    The label is horizontal, vertical or parallel to the nearest boundary. The result is empty if nothing fits.
    """
    step = region.length / _BOUNDARY_POINT_COUNT
    inner_region = region.buffer(-step / 2, quad_segs=2)  # so that no corner protrudes between two boundary samples
    if inner_region.is_empty:
        return []
    boundary = _get_points(shapely.segmentize(inner_region, step))
    shapely.prepare(inner_region)
    left, bottom, right, top = inner_region.bounds
    spacing = np.sqrt((right - left) * (top - bottom) / _GRID_POINT_COUNT)
    fit = _find_best_fit(variants, _sample_centres(inner_region, boundary, spacing), boundary, max_size)
    if fit.font_size < max_size:  # in a narrow region, local refinement gains much
        centres = fit.centre + spacing * _REFINEMENT_OFFSETS
        is_inside = shapely.contains_xy(inner_region, centres.real, centres.imag)
        fit = _find_best_fit(variants, centres[is_inside], boundary, max_size)
    return _place_lines(fit)


def _find_best_fit(variants: _Variants, centres: Complexes, boundary: Complexes, max_size: float) -> _LabelFit:
    """Scale each variant about each centre until its box touches `boundary`. Ties go to the first candidate."""
    best_fit = _LabelFit(variants[0], 0, 1, 0)
    best_score = -1.0
    orientations = _iter_orientations(boundary - centres[:, None])
    for weight, (directions, dx, dy) in zip(_ORIENTATION_WEIGHTS, orientations, strict=True):
        for lines in variants:
            width, height = _measure_label(lines)
            font_sizes = np.minimum(2 * np.maximum(dx / width, dy / height).min(axis=1), max_size)
            index = (font_sizes * weight).argmax()
            if (score := font_sizes.item(index) * weight) > best_score:
                best_fit = _LabelFit(lines, centres.item(index), directions.item(index), font_sizes.item(index))
                best_score = score
            if best_score >= max_size * weight:  # an upper bound on every remaining score
                return best_fit
    return best_fit


def _iter_orientations(offsets: Complexes) -> Iterator[tuple[Complexes, Floats, Floats]]:
    """Yield, for a horizontal, a vertical and an oblique label, each centre's direction and |x|, |y| in that frame.

    `offsets` are the boundary points relative to each centre, shape (centre_count, point_count).
    """
    horizontal = np.ones(len(offsets), complex)
    dx, dy = np.abs(offsets.real), np.abs(offsets.imag)
    yield horizontal, dx, dy
    yield 1j * horizontal, dy, dx
    tangents = 1j * offsets[np.arange(len(offsets)), np.abs(offsets).argmin(axis=1)]
    tangents = np.exp(1j * np.angle(np.where(tangents.real < 0, -tangents, tangents)))
    local_offsets = offsets * tangents.conj()[:, None]
    yield tangents, np.abs(local_offsets.real), np.abs(local_offsets.imag)


def _get_points(geometry: shapely.Geometry) -> Complexes:
    """Return the vertices of `geometry` as x + iy, shape (point_count,)."""
    xy = shapely.get_coordinates(geometry)
    return xy[:, 0] + 1j * xy[:, 1]


def _sample_centres(region: shapely.Geometry, boundary: Complexes, step: float) -> Complexes:
    """Return candidate centres in descending order of clearance, at most one from each cell of the grid."""
    left, bottom, right, top = region.bounds
    x, y = np.arange(left + step / 2, right, step), np.arange(bottom + step / 2, top, step)[:, None]
    points = np.append((x + 1j * y)[shapely.contains_xy(region, x, y)], _get_points(region.representative_point()))
    clearance = np.abs(_find_nearest_points(boundary[::3], points) - points)
    points = points[np.argsort(-clearance, kind="stable")]
    _, first_indices = np.unique((points / (_CELL_SIZE * step)).round(), return_index=True)
    return points[np.sort(first_indices)[:_MAX_CENTRE_COUNT]]


def _find_nearest_points(points: Complexes, queries: Complexes) -> Complexes:
    """Return the nearest of `points` to each query q, by maximising q·p - |p|²/2 in one matrix product."""
    terms = np.array([points.real, points.imag, np.abs(points) ** 2 / -2])
    return points[(np.array([queries.real, queries.imag, np.ones(len(queries))]).T @ terms).argmax(axis=1)]


def _measure_label(lines: Sequence[LabelLine]) -> tuple[float, float]:
    """Return the label's width and height at a font size of 1."""
    width = max(estimate_em_width(line.text) * line.scale for line in lines)
    return width, (ASCENT + DESCENT) * sum(line.scale for line in lines)


def _place_lines(fit: _LabelFit) -> list[PlacedText]:
    """Return the lines of `fit`, stacked from top to bottom and centred on `fit.centre`."""
    texts = []
    top_y = fit.font_size * _measure_label(fit.lines)[1] / 2
    for line in fit.lines:
        font_size = fit.font_size * line.scale
        position = Point(fit.centre + 1j * fit.direction * (top_y - ASCENT * font_size))
        texts.append(PlacedText(line.kind, line.text, position, font_size, float(np.angle(fit.direction, deg=True))))
        top_y -= (ASCENT + DESCENT) * font_size
    return texts
