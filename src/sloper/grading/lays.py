"""Cut order planning: each marker's size ratio and ply count, and its lays, nested within a time limit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from time import monotonic

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.errors import OptionError, quote
from sloper.core.messages import Option, Text
from sloper.core.progress import Progress
from sloper.core.units import Unit
from sloper.drafting.cutouts import CutPiece
from sloper.drafting.layout import MAIN_MATERIAL, expand_copies
from sloper.grading.marker import Bundle, Lay
from sloper.grading.packing import pack_pieces

_COMPLETION_BONUSES = (0, 0.25, 0.5, 1, 2, 4)  # the extra score, in garments per ply, for completing a size
PiecesBySize = Mapping[str, Sequence[CutPiece]]


@dataclass(frozen=True, eq=False)
class MarkerRatio:
    """The number of garments of each size in one marker, and its number of plies."""

    garment_counts: Ints
    plies: int


def plan_ratios(quantities: Ints, max_garments: int, max_plies: int, overcut: float) -> list[MarkerRatio]:
    """Return markers that cut `quantities` in full, and exceed no size's quantity by more than the fraction `overcut`.

    Of several greedy plans, the one with the fewest markers plus spreads is chosen, then the one that cuts least.
    """

    def compute_cost(plan: list[MarkerRatio]) -> tuple[int, int]:
        """Return the sort key of `plan`: its number of markers plus spreads, then the number of garments cut."""
        spread_count = sum(count_spreads(ratio.plies, max_plies) for ratio in plan)
        return len(plan) + spread_count, sum(ratio.plies * ratio.garment_counts.sum() for ratio in plan)

    max_surplus = np.floor(quantities * overcut + 1e-9).astype(np.int64)
    settings = product((np.zeros_like(max_surplus), max_surplus), _COMPLETION_BONUSES)
    plans = (_plan_greedily(quantities, surplus, max_garments, bonus) for surplus, bonus in settings)
    return sorted(min(plans, key=compute_cost), key=lambda ratio: -ratio.plies)


def count_spreads(ply_count: int, max_plies: int) -> int:
    """Return the number of spreads (stacks of cloth cut at once) of at most `max_plies` that total `ply_count`."""
    return -(-ply_count // max_plies)


def _plan_greedily(quantities: Ints, max_surplus: Ints, max_garments: int, bonus: float) -> list[MarkerRatio]:
    """Return the highest-scoring marker repeatedly until `quantities`, shape (sizes,), are cut."""
    backlog = quantities.copy()
    plan = []
    while (backlog > 0).any():
        quotients = backlog[backlog > 0, None] / np.arange(1, max_garments + 1)
        ply_counts = np.unique(np.maximum([np.floor(quotients), np.ceil(quotients)], 1)).astype(np.int64)
        candidates = (_fill_marker(backlog, max_surplus, int(n), max_garments, bonus) for n in ply_counts)
        _, ratio = max(candidates, key=lambda candidate: candidate[0])
        plan.append(ratio)
        backlog -= ratio.garment_counts * ratio.plies
    return plan


def _fill_marker(backlog: Ints, surplus: Ints, plies: int, free_slots: int, bonus: float) -> tuple[float, MarkerRatio]:
    """Return the score and size ratio of the marker that cuts most of `backlog`, the uncut garments of each size.

    The marker has `plies` layers of cloth and `free_slots` garments, and overcuts a size by at most its `surplus`. The
    score is the number of `backlog` garments cut, plus `bonus` per ply for each size that it completes.
    """
    backlog = np.maximum(backlog, 0)
    completing_counts = -(-backlog // plies)
    max_counts = np.minimum(completing_counts, (backlog + surplus) // plies)
    garment_counts = np.zeros_like(backlog)
    # Sizes that this marker can complete come first, in order of the number of garments that they need.
    for size_index in np.lexsort((-backlog, np.where(max_counts == completing_counts, max_counts, np.inf))):
        garment_counts[size_index] = min(max_counts[size_index], free_slots)
        free_slots -= garment_counts[size_index]
        if not free_slots:
            break
    cut_counts = np.minimum(garment_counts * plies, backlog)
    score = float(cut_counts.sum() + bonus * plies * ((cut_counts == backlog) & (backlog > 0)).sum())
    return score, MarkerRatio(garment_counts, plies)


def check_piece_widths(pieces: PiecesBySize, widths: Mapping[str, float], unit: Unit) -> None:
    """Raise an `OptionError` for the piece that most exceeds its material's width in `widths` (mm), if any does."""
    candidates = [(size, cut_piece) for size in pieces for cut_piece in pieces[size]]
    size, widest = max(candidates, key=lambda pair: pair[1].size.x - widths[pair[1].piece.material])
    material = widest.piece.material
    if widest.size.x > widths[material]:
        option = "width" if material == MAIN_MATERIAL else "other_widths"
        text = f"The {widest.name} of size {quote(size)} is {unit.format(widest.size.x, 1)} across the grain, "
        text += f"and the {material} cloth is {unit.format(widths[material], 1)} wide."
        hint = Text("Increase {}.", Option(option))
        raise OptionError(text, code="piece_too_wide", hint=hint, option=option, piece=widest.name, size=size)


def build_lays(
    ratios: Sequence[MarkerRatio], pieces: PiecesBySize, widths: Mapping[str, float], max_plies: int
) -> Iterator[Lay]:
    """Yield a lay for each material in `widths` and each of `ratios`, with every piece at the origin."""
    for material, width in widths.items():
        for marker_number, ratio in enumerate(ratios, 1):
            size_mix = {size: int(n) for size, n in zip(pieces, ratio.garment_counts, strict=True) if n}
            sizes = [size for size, n in size_mix.items() for _ in range(n)]
            pairs = [
                (placement, Bundle(size, bundle_number))
                for bundle_number, size in enumerate(sizes, 1)
                for placement in expand_copies([piece for piece in pieces[size] if piece.piece.material == material])
            ]
            placements, bundles = zip(*pairs, strict=True)
            spread_count = count_spreads(ratio.plies, max_plies)
            yield Lay(marker_number, material, width, size_mix, ratio.plies, spread_count, placements, bundles)


def pack_lays(
    lays: Sequence[Lay], gap: float, allow_rotation: bool, time_limit: float, seed: int, progress: Progress
) -> list[Lay]:
    """Return `lays` with their pieces nested, in `time_limit` seconds in total.

    A lay's share of the time is proportional to the square root of its cloth area. The smallest is packed first, so
    that unused time passes to the larger ones.
    """
    weights = {lay: (lay.area * lay.plies) ** 0.5 for lay in lays}
    deadline = monotonic() + time_limit
    packed_lays = {}
    progress.start_stage("Nesting", len(lays))
    for lay in sorted(lays, key=weights.__getitem__):
        seconds = max(deadline - monotonic(), 0) * weights[lay] / sum(weights.values())
        placements = pack_pieces(lay.placements, lay.width, gap, allow_rotation, seconds, seed)
        packed_lays[lay] = replace(lay, placements=tuple(placements))
        del weights[lay]
        progress.advance_step()
    return [packed_lays[lay] for lay in lays]
