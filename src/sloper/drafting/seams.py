"""Seams, with matching notches on both sides."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from sloper.core.geometry import Point
from sloper.core.pattern import EdgeRef, Notch, Piece, Seam

_CORNER_CLEARANCE = 8  # mm; nearer than this, the corner serves as the notch


@dataclass(frozen=True)
class Join:
    """A block's specification of a seam.

    Attributes:
        a: The edges of one side, each sewn from its start.
        b: The edges of the other side, each sewn from its end. If empty, `a` is sewn to its mirror image.
        notches: Points on side `a` that get a single notch.
        double_notches: Points on side `a` that get a double notch.
        ease: The length of `a` minus the length of `b`, in mm.
    """

    a: Sequence[EdgeRef]
    b: Sequence[EdgeRef] = ()
    notches: Sequence[Point] = ()
    double_notches: Sequence[Point] = ()
    ease: float = 0

    @property
    def seam(self) -> Seam:
        """The seam as a pattern stores it."""
        return Seam(a=self.a, b=self.b or self.a, ease_mm=self.ease, mirrored=not self.b)


def add_seam_notches(pieces: Mapping[str, Piece], joins: Iterable[Join]) -> dict[str, Piece]:
    """Return `pieces` with each join's notches on both sides, plus one at each crossing seam. Ease is spread evenly."""
    notches = {name: list(piece.notches) for name, piece in pieces.items()}
    for join in joins:
        a, b = _SeamPath(pieces, join.a, reverse=False), _SeamPath(pieces, join.b, reverse=True)
        positions = [(a.project_point(point), False) for point in join.notches]
        positions += [(a.project_point(point), True) for point in join.double_notches]
        positions += [(fraction, False) for fraction in (*a.junctions, *b.junctions)]
        for fraction, is_double in positions:
            for piece, edge, distance in (*a.locate_notch(fraction), *b.locate_notch(fraction)):
                notches[piece].append(Notch(edge=edge, at=round(distance, 3), double=is_double))
    return {name: piece.model_copy(update={"notches": tuple(notches[name])}) for name, piece in pieces.items()}


class _SeamPath:
    """One side of a seam, in sewing order. Positions on it are fractions of its length."""

    def __init__(self, pieces: Mapping[str, Piece], edge_refs: Sequence[EdgeRef], reverse: bool) -> None:
        self._edge_refs = edge_refs
        self._reverse = reverse
        self._edges = [pieces[piece].edges[edge] for piece, edge in edge_refs]
        self._starts = [0, *accumulate(edge.length for edge in self._edges)]
        self.junctions = [start / self._starts[-1] for start in self._starts[1:-1]]

    def project_point(self, point: Point) -> float:
        """Return the position nearest to `point`."""
        distances = [edge.project_point(point) for edge in self._edges]
        index = 0
        if len(distances) > 1:
            index = min(range(len(distances)), key=lambda i: abs(self._edges[i].point_at(distances[i]) - point))
        return (self._starts[index] + distances[index]) / self._starts[-1]

    def locate_notch(self, fraction: float) -> Iterable[tuple[str, str, float]]:
        """Yield the piece, edge and distance along the edge at `fraction`, or nothing if that is near a corner."""
        for edge_ref, edge, start in zip(self._edge_refs, self._edges, self._starts, strict=False):
            distance = fraction * self._starts[-1] - start
            if _CORNER_CLEARANCE < distance < edge.length - _CORNER_CLEARANCE:
                yield (*edge_ref, edge.length - distance if self._reverse else distance)
