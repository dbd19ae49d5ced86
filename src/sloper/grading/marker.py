"""A cutting plan: its markers, the garments that they cut, and their cloth consumption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import shapely

from sloper.drafting.layout import Placement
from sloper.grading.packing import compute_marker_length, pack_in_rows


class Bundle(NamedTuple):
    """One garment in a marker, whose pieces are kept together after cutting. `number` starts at 1."""

    size: str
    number: int


@dataclass(frozen=True, eq=False, repr=False)
class Lay:
    """One marker in one material. It starts at the origin, and the cloth's length is along y.

    Attributes:
        number: The marker's number, shared with the markers of the same garments in other materials.
        material: The material's name.
        width: The cloth's usable width, in mm.
        ratio: The number of garments of each size.
        plies: The total number of plies.
        spread_count: How many times it is spread and cut, so that no spread exceeds the knife's depth.
        placements: The position of each piece.
        bundles: The bundle of each of `placements`.
    """

    number: int
    material: str
    width: float
    ratio: Mapping[str, int]
    plies: int
    spread_count: int
    placements: Sequence[Placement]
    bundles: Sequence[Bundle]

    def __repr__(self) -> str:
        return f"<Lay {self.number} of {self.material}: {self.length:.0f} mm by {self.plies:,} plies>"

    @cached_property
    def length(self) -> float:
        """The marker's length, in mm."""
        return compute_marker_length(self.placements)

    @cached_property
    def area(self) -> float:
        """The total area of the pieces, in mm²."""
        return sum(shapely.Polygon(placement.cut_piece.cut_line.xy).area for placement in self.placements)

    @property
    def efficiency(self) -> float:
        """The fraction of the marker's area that the pieces cover."""
        return self.area / (self.length * self.width)


@dataclass(frozen=True, eq=False, repr=False)
class Marker:
    """The cutting plan for an order.

    Attributes:
        garment: The garment's name.
        unit: The length unit for display. Stored lengths are in mm.
        ordered: The quantity ordered of each size.
        lays: The markers.
        gap: The minimum distance between pieces.
        end_loss: The cloth lost on each ply.
        nap: Whether every piece faces the same way.
        warnings: Reasons to check the pieces before cutting.
        style: A description of the style options that the pieces were drafted with.
    """

    garment: str
    unit: str
    ordered: Mapping[str, int]
    lays: Sequence[Lay]
    gap: float
    end_loss: float
    nap: bool
    warnings: tuple[str, ...] = ()
    style: str = ""

    def __repr__(self) -> str:
        return f"<Marker of {sum(self.cut.values()):,} garments in {len(self.lays)} lays>"

    @property
    def lays_by_material(self) -> dict[str, list[Lay]]:
        """The markers of each material."""
        materials = dict.fromkeys(lay.material for lay in self.lays)
        return {material: [lay for lay in self.lays if lay.material == material] for material in materials}

    @property
    def cut(self) -> dict[str, int]:
        """The quantity cut of each size."""
        lays = next(iter(self.lays_by_material.values()))
        return {size: sum(lay.ratio.get(size, 0) * lay.plies for lay in lays) for size in self.ordered}

    @property
    def cloth(self) -> dict[str, float]:
        """The length required of each material, in mm."""
        return {name: sum(map(self.compute_cloth_length, lays)) for name, lays in self.lays_by_material.items()}

    @property
    def efficiency(self) -> dict[str, float]:
        """The fraction of each material's marker area that the pieces cover, weighted by plies."""
        return self._compute_efficiency({lay: lay.length for lay in self.lays})

    @property
    def row_efficiency(self) -> dict[str, float]:
        """The baseline for `efficiency`: its value with the pieces packed in rows."""
        lengths = {lay: compute_marker_length(pack_in_rows(lay.placements, lay.width, self.gap)) for lay in self.lays}
        return self._compute_efficiency(lengths)

    def compute_cloth_length(self, lay: Lay) -> float:
        """Return the length that all plies of `lay` consume, in mm, including end loss."""
        return lay.plies * (lay.length + self.end_loss)

    def _compute_efficiency(self, lengths: Mapping[Lay, float]) -> dict[str, float]:
        """Return piece area over marker area by material, weighted by plies, for these marker `lengths` in mm."""
        return {
            material: sum(lay.plies * lay.area for lay in lays)
            / sum(lay.plies * lay.width * lengths[lay] for lay in lays)
            for material, lays in self.lays_by_material.items()
        }
