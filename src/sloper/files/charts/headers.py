"""Parsing of a chart's headers: the measurement, its unit, and whether it is a body or a garment measurement."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sloper.core.measurements import MEASUREMENTS, get_measurement, normalise_name, split_words
from sloper.core.units import CM, INCH, MM, Unit
from sloper.files.charts.labels import is_region_header
from sloper.files.charts.layout import BOUND_KEYWORDS
from sloper.files.tabular.headers import parse_header, split_unit

_HALF_WORDS = {"half", "flat"}
_GARMENT_WORDS = {"finished", "garment", *_HALF_WORDS}
_QUALIFIERS = {*BOUND_KEYWORDS, *_GARMENT_WORDS, "body", "range", "measurement", "measurements", "laid"}
_LANDMARK_PREFIXES = {"high", "low", "upper", "lower"}  # "high hip" is a landmark, not a range's upper bound
_EXCLUDED_NAMES = {"size", "sizes", "share", "age", "id", "sex"}


@dataclass(frozen=True)
class ChartHeader:
    """The meaning of one column of a chart.

    Attributes:
        name: The canonical name of the measurement.
        unit: The unit that the header states, if any.
        bound: "low" or "high" if a range takes two columns.
        is_garment: Whether the values are measurements of the finished garment.
        is_half_girth: Whether the values are measured across the garment laid flat.
    """

    name: str
    unit: Unit | None
    bound: str | None = None
    is_garment: bool = False
    is_half_girth: bool = False

    @property
    def scale(self) -> int:
        """The factor that converts a value to the full measurement."""
        return 2 if self.is_half_girth else 1


def parse_chart_header(header: str, renames: Mapping[str, str]) -> ChartHeader | None:
    """Parse a known measurement, one in `renames` (in either direction) or a custom one with a unit of length.

    Return None for any other `header`.
    """
    key = normalise_name(header)
    targets = [right for pair in renames.items() for left, right in (pair, pair[::-1]) if normalise_name(left) == key]
    if not targets and is_region_header(header):
        return None
    fallback_unit = split_unit(header)[1] if targets else None
    text = re.sub(r"(?i)\bto[ _]fit\b|\bfits\b", " ", (targets[0] if targets else header).replace("_", " "))
    text = re.sub(r"(?i)1/2|½", " half ", re.sub(r"(?i)\b(arm)?pit to (arm)?pit\b", "half chest", text))
    known_name, unit = parse_header(text)
    if known_name in MEASUREMENTS and known_name not in _EXCLUDED_NAMES:  # the "to" of "nape to waist" is no bound
        return ChartHeader(known_name, unit or fallback_unit)
    words = split_words(re.sub(r'["″”]', " in ", text))
    start = 1 if words and words[0] in _LANDMARK_PREFIXES else 0
    qualifiers = [word for word in words[start:] if word in _QUALIFIERS]
    stem = " ".join(words[:start] + [word for word in words[start:] if word not in _QUALIFIERS])
    known_name, unit = parse_header(stem)
    name = known_name or get_measurement(split_unit(stem)[0]).name
    unit = unit or fallback_unit
    is_custom = name not in MEASUREMENTS and (targets or (name[:1].isalpha() and unit in (MM, CM, INCH)))
    if not name or name in _EXCLUDED_NAMES or not (known_name or is_custom):
        return None
    bound = next((BOUND_KEYWORDS[word] for word in qualifiers if word in BOUND_KEYWORDS), None)
    return ChartHeader(name, unit, bound, bool(_GARMENT_WORDS & {*qualifiers}), bool(_HALF_WORDS & {*qualifiers}))
