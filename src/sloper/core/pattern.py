"""A sewing pattern: the pieces of the wearer's left half, and the seams that join them. Lengths are in mm."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from sloper.core.body import Body
from sloper.core.fabric import Fabric
from sloper.core.geometry import Curve
from sloper.core.records import ByMeasure, ByName, Record, RichText
from sloper.core.units import LengthUnit

EdgeRef = tuple[str, str]  # a piece, and one of its edges
SeamSide = Annotated[tuple[EdgeRef, ...], Field(min_length=1)]
_BOUNDED_LENGTH = Field(max_length=200)  # far above any real garment's count, and limits rendering time
_Sentences = Annotated[tuple[Annotated[RichText, Field(max_length=2000)], ...], _BOUNDED_LENGTH]

SEAM_TOLERANCE = 1
_CORNER_TOLERANCE = 0.01


class Notch(Record):
    """A notch on the edge named `edge`."""

    edge: str
    at: float = Field(ge=0)  # arc length from the edge's start
    double: bool = False  # conventionally marks the back


class Mark(Record):
    """A drill hole or a button is at the start of its line. A buttonhole is the whole line."""

    kind: Literal["drill", "button", "buttonhole"]
    line: Curve


class Piece(Record):
    """A pattern piece seen from the fabric's right side. Its edges run anticlockwise along the sew line."""

    edges: Annotated[ByName[Curve], Field(min_length=3, max_length=100)]
    levels: Annotated[ByName[Curve], _BOUNDED_LENGTH] = {}  # girth lines, from seam to seam
    grain: Curve
    allowances: ByName[Annotated[float, Field(ge=0, le=200)]] = {}  # by edge; none on a fold
    hems: tuple[str, ...] = ()  # edges whose allowance is turned back
    fold: str | None = None  # the straight centre-line edge to mirror across; None for a piece cut as a pair
    plies: int = Field(1, ge=1, le=4)  # layers of it in the garment
    material: str = "main"
    notches: Annotated[tuple[Notch, ...], _BOUNDED_LENGTH] = ()
    lines: Annotated[ByName[Curve], _BOUNDED_LENGTH] = {}  # other internal lines
    marks: Annotated[tuple[Mark, ...], _BOUNDED_LENGTH] = ()

    @model_validator(mode="after")
    def _validate_geometry(self) -> Self:
        """Require a closed outline, a grain direction, a straight fold, and notches and hems on existing edges."""
        edges = list(self.edges.values())
        if any(abs(a.z.item(-1) - b.z.item(0)) > _CORNER_TOLERANCE for a, b in pairwise([*edges, edges[0]])):
            raise ValueError("each edge must start where the previous edge ends")
        edge_names = {*self.allowances, *self.hems, *(notch.edge for notch in self.notches), *filter(None, [self.fold])}
        if not edge_names <= self.edges.keys():
            raise ValueError(f"the piece has no edge {min(edge_names - self.edges.keys())}")
        if abs(self.grain.end - self.grain.start) < _CORNER_TOLERANCE:
            raise ValueError("the grain line's start and end must differ")
        if self.fold and (fold := self.edges[self.fold]).length > abs(fold.end - fold.start) + _CORNER_TOLERANCE:
            raise ValueError(f"the fold edge {self.fold} must be straight")
        for notch in self.notches:
            if notch.at > (length := self.edges[notch.edge].length) + SEAM_TOLERANCE:
                raise ValueError(f"a notch at {notch.at:.1f} mm is beyond the end of {notch.edge} ({length:.1f} mm)")
        return self

    @property
    def outline(self) -> Curve:
        """The closed sew line."""
        return Curve.concatenate(self.edges.values())

    @property
    def quantity(self) -> int:
        """The number to cut for one garment."""
        return self.plies * (1 if self.fold else 2)


class Seam(Record):
    """Side `a` is sewn from its first edge's start. Side `b` meets it in the order listed, each edge from its end.

    In a `mirrored` seam, `b` is on the wearer's right, so its edges too are sewn from their starts.
    """

    a: SeamSide
    b: SeamSide
    ease_mm: float = 0  # the length of a, less b
    mirrored: bool = False


class OpeningCheck(Record):
    """The strain needed to pull an opening over a part of the body, and the fabric's maximum."""

    opening: str
    passes_over: str
    strain: float
    most_strain: float

    @property
    def passes(self) -> bool:
        """Whether the strain is within the maximum."""
        return self.strain <= self.most_strain + 1e-6


class Notion(Record):
    """A trim or fastening, such as elastic or buttons."""

    name: str
    count: int = 1
    length: float | None = None
    width: float | None = None


class Pattern(Record):
    """A drafted garment: its pieces and seams, and the body and options that it was drafted from."""

    garment: str
    name: str = ""  # of the wearer or the size
    unit: LengthUnit = "cm"  # for display
    pieces: Annotated[ByName[Piece], Field(min_length=1, max_length=100)]
    seams: Annotated[tuple[Seam, ...], _BOUNDED_LENGTH]
    body: Body
    intervals: ByMeasure[tuple[float, float]] = {}  # 90% intervals of the estimated measurements
    measure_first: tuple[str, ...] = ()  # estimates too uncertain to cut from
    options: ByName[JsonValue] = {}  # as passed by the caller
    alterations: ByName[float] = {}
    fabric: Fabric | None = None
    ease: ByName[float] = {}  # as used, as a fraction of the body
    finished: ByName[float] = {}  # the sewn garment's measurements, unstretched and before it shrinks
    checks: Annotated[tuple[OpeningCheck, ...], _BOUNDED_LENGTH] = ()
    notions: Annotated[tuple[Notion, ...], _BOUNDED_LENGTH] = ()
    sewing: _Sentences = ()  # in order
    notes: _Sentences = ()

    @model_validator(mode="after")
    def _validate_seams(self) -> Self:
        """Require that each seam's edges exist, and that its two sides differ in length by its `ease_mm`."""
        for seam in self.seams:
            for piece, edge in (*seam.a, *seam.b):
                if piece not in self.pieces or edge not in self.pieces[piece].edges:
                    raise ValueError(f"a seam refers to the edge {edge} of {piece}, which does not exist")
            mismatch = abs(self.get_side_length(seam.a) - self.get_side_length(seam.b) - seam.ease_mm)
            if mismatch > SEAM_TOLERANCE:
                a, b = (" and ".join(map(" ".join, side)) for side in (seam.a, seam.b))
                raise ValueError(f"seam {a} to {b}: the lengths differ by {mismatch:.1f} mm (maximum {SEAM_TOLERANCE})")
        return self

    def __repr__(self) -> str:
        return f"<Pattern for {self.garment}: {', '.join(self.pieces)}>"

    __str__ = __repr__

    def get_side_length(self, side: SeamSide) -> float:
        """Return the total length of the edges in `side`."""
        return sum(self.pieces[piece].edges[edge].length for piece, edge in side)
