"""The fixed bands of body measurements that the letter, NATO and EN 13402 schemes name.

docs/size-names.md lists their sources, and which values are our own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sloper.core.body import Sex
from sloper.sizing.naming.sequences import LENGTH_WORDS, LETTERS

_SMALLEST_LETTER_RANK = -3  # 2XS
_MAX_LENGTH_RANK = 4  # 3X-Long

# Every table is in cm.
_LETTER_EDGES: dict[str, dict[Sex, tuple[int, ...]]] = {
    "chest_girth": {  # EN 13402-3 up to 3XL
        "male": (70, 78, 86, 94, 102, 110, 118, 129, 141, 153, 165),
        "female": (66, 74, 82, 90, 98, 107, 119, 131, 143, 155, 167),
    },
    "waist_girth": {  # the chest less 12, and the bust less 16
        "male": (58, 66, 74, 82, 90, 98, 106, 117, 129, 141, 153),
        "female": (50, 58, 66, 74, 82, 91, 103, 115, 127, 139, 151),
    },
    "hip_girth": {
        "male": (72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152),
        "female": (74, 82, 90, 98, 106, 115, 125, 135, 145, 155, 165),
    },
}
_LENGTH_STEPS = {"sleeve_length": 5, "crotch_height": 6, "stature": 8}
_REGULAR_LENGTHS: dict[Sex, dict[str, int]] = {
    "male": {"sleeve_length": 89, "crotch_height": 84, "stature": 176},
    "female": {"sleeve_length": 81, "crotch_height": 78, "stature": 164},
}
_NATO_EDGES = {
    "stature": range(130, 221, 10),
    "chest_girth": range(64, 155, 10),
    "crotch_height": (52, 60, 67, 75, 83, 90, 98, 105),
    "waist_girth": (58, 69, 79, 89, 99, 109, 119, 129, 139),
}
_EN_GIRTHS: dict[str, dict[Sex, tuple[int, ...]]] = {
    "chest_girth": {
        "male": (*range(76, 120, 4), *range(120, 157, 6)),
        "female": (*range(68, 104, 4), *range(104, 153, 6)),
    },
    "waist_girth": {
        "male": (*range(64, 108, 4), *range(108, 145, 6)),
        "female": (*range(52, 88, 4), *range(88, 137, 6)),
    },
}
_EN_ADULT_STATURES = range(144, 209, 8)
_EN_CHILD_STATURES = range(74, 195, 6)

LETTER_GIRTHS = ("chest_girth", "hip_girth", "waist_girth")  # in order of preference
WORD_LENGTHS = tuple(_LENGTH_STEPS)


@dataclass(frozen=True)
class Band:
    """The values above `low` and up to `high`, and the `nominal` one that a size is cut for, in mm."""

    label: str
    low: float
    nominal: float
    high: float


def find_band(bands: Iterable[Band], value: float) -> Band | None:
    """Return the band that contains `value`, or None."""
    return next((band for band in bands if band.low < round(value, 3) <= band.high), None)


def have_distinct_bands(bands: Sequence[Band], values: Iterable[float]) -> bool:
    """Return whether each distinct one of `values` is in one of `bands`, and no two are in the same one."""
    value_bands = [find_band(bands, value) for value in {round(value, 3) for value in values}]
    return None not in value_bands and len(set(value_bands)) == len(value_bands)


def build_letter_bands(measure: str, sex: Sex | None) -> list[Band]:
    """Return the letters of a girth or the words of a length. A unisex chart has the men's, as is usual."""
    sex = sex or "male"
    if measure in _LETTER_EDGES:
        edges = _LETTER_EDGES[measure][sex]
        ranks = range(_SMALLEST_LETTER_RANK, _SMALLEST_LETTER_RANK + len(edges) - 1)
        return _build_from_edges(edges, [str(LETTERS.format_rank(rank)) for rank in ranks])
    ranks = range(-_MAX_LENGTH_RANK, _MAX_LENGTH_RANK + 1)
    values = [_REGULAR_LENGTHS[sex][measure] + rank * _LENGTH_STEPS[measure] for rank in ranks]
    return _build_from_values(values, [str(LENGTH_WORDS.format_rank(rank)) for rank in ranks])


def build_nato_bands(measure: str) -> list[Band]:
    """Return bands labelled by the last two digits of each end in cm: 170 to 180 is "7080"."""
    edges = _NATO_EDGES[measure]
    return _build_from_edges(edges, [f"{low % 100:02}{high % 100:02}" for low, high in pairwise(edges)])


def build_en13402_bands(measure: str, sex: Sex | None, is_primary: bool) -> list[Band]:
    """Return bands labelled by their nominal value in cm. Stature is the primary dimension only for children."""
    if measure == "stature":
        values: Sequence[int] = _EN_CHILD_STATURES if is_primary else _EN_ADULT_STATURES
    else:
        values = _EN_GIRTHS[measure][sex or "male"]
    word = {"stature": "height", "waist_girth": "waist"}.get(measure, "bust" if sex == "female" else "chest")
    return _build_from_values(values, [f"{word} {value}" for value in values])


def _build_from_edges(edges: Sequence[int], labels: Sequence[str]) -> list[Band]:
    """Return the bands between `edges` in cm. Each nominal value is the midpoint, rounded down to a whole cm."""
    rows = zip(labels, pairwise(edges), strict=True)
    return [Band(label, 10 * low, 10 * ((low + high) // 2), 10 * high) for label, (low, high) in rows]


def _build_from_values(values: Sequence[int], labels: Sequence[str]) -> list[Band]:
    """Return a band around each of `values` in cm, which extends halfway to its neighbours."""
    padded_values = [2 * values[0] - values[1], *values, 2 * values[-1] - values[-2]]
    edges = [10 * (low + high) / 2 for low, high in pairwise(padded_values)]
    rows = zip(labels, values, pairwise(edges), strict=True)
    return [Band(label, low, 10 * value, high) for label, value, (low, high) in rows]
