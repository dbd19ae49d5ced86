"""Pieces under construction, and basic outlines for small pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sloper.core.geometry import Curve, Point
from sloper.core.pattern import Mark, Notch, Piece
from sloper.drafting.curves import line

INTERFACING = "interfacing"


@dataclass(frozen=True)
class Shape:
    """A `Piece` without seam allowances. Its fields have the same names, except that `hems` holds depths."""

    edges: Mapping[str, Curve]
    grain: Curve
    levels: Mapping[str, Curve] = field(default_factory=dict)
    lines: Mapping[str, Curve] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    notches: Sequence[Notch] = ()
    hems: Mapping[str, float] = field(default_factory=dict)  # the hem allowance in mm, by edge name
    fold: str | None = None
    plies: int = 1

    def mirrored(self) -> "Shape":
        """Return the reflection in x = 0, which turns a back drawn with its side seam on the right into a left back."""
        return replace(
            self,
            edges={name: edge.mirrored().reversed() for name, edge in reversed(list(self.edges.items()))},
            grain=self.grain.mirrored(),
            levels={name: curve.mirrored() for name, curve in self.levels.items()},
            lines={name: curve.mirrored() for name, curve in self.lines.items()},
            marks=[Mark(kind=mark.kind, line=mark.line.mirrored()) for mark in self.marks],
            notches=[
                Notch(edge=notch.edge, at=max(0, self.edges[notch.edge].length - notch.at), double=notch.double)
                for notch in self.notches
            ],
        )

    def piece(self, seam_allowance: float) -> Piece:
        """Return the piece with `seam_allowance` mm on every edge except its hems and its fold."""
        allowances = {edge: self.hems.get(edge, seam_allowance) for edge in self.edges if edge != self.fold}
        return Piece(**vars(self) | {"hems": tuple(self.hems), "allowances": allowances})


def interfacing(piece: Piece) -> Piece:
    """Return one ply of interfacing for `piece`, with its seam allowances and without its hem allowances."""
    allowances = {edge: 0 if edge in piece.hems else allowance for edge, allowance in piece.allowances.items()}
    return Piece(edges=piece.edges, grain=piece.grain, fold=piece.fold, allowances=allowances, material=INTERFACING)


def polygon(**corners: Point) -> dict[str, Curve]:
    """Return straight edges. Each keyword is an edge's name and its start point, in anticlockwise order."""
    starts = list(corners.values())
    return dict(zip(corners, map(line, starts, [*starts[1:], starts[0]]), strict=True))


def rectangle(width: float, height: float) -> dict[str, Curve]:
    """Return the edges "bottom", "right", "top" and "left", starting at the origin."""
    return polygon(bottom=Point(0, 0), right=Point(width, 0), top=Point(width, height), left=Point(0, height))


def grain_between(start: Point, end: Point) -> Curve:
    """Return a grain line over the middle 70% of `start` to `end`, which keeps its arrows clear of the edges."""
    return line(start + (end - start) * 0.15, start + (end - start) * 0.85)
