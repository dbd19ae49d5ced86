"""Recognising the sequences in a chart's names, such as S, M, L with Short and Long, and continuing them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.chart import SizeChart
from sloper.core.measurements import get_measurement
from sloper.sizing.naming.formatting import SizeValues
from sloper.sizing.naming.sequences import NameSequence, recognise_sequence

_MAX_LEVEL_ERROR = 0.3  # in steps, for a value to take the name of a level that the chart has
_MIN_EXPLAINED_VARIANCE = 0.8  # of a measurement, by the ranks in the names
# Each has three groups: the first part, the separator and the second part. "M Long", "32 x 34", "M-L" and "40R".
_TWO_PART_PATTERNS = (r"(\S+?)( ?[x/] ?(?=\d)| ?/ ?| - | )(\S+)", r"(\w+)(-)(\S+)", r"(\d+)()([A-Za-z]+)")


@dataclass(frozen=True)
class NameAxis:
    """The names of the levels of one measurement."""

    sequence: NameSequence
    measure: str
    names: dict[int, str]  # by rank, as the chart spells them
    values: dict[int, float]  # by rank in mm; both ascend

    def find_name(self, value: float) -> str | None:
        """Return the name for `value`, by linear interpolation of the rank. Beyond an end, its last step repeats."""
        ranks, values = list(self.values), list(self.values.values())
        index = int(np.clip(np.searchsorted(values, value), 1, len(values) - 1))
        rank_step = ranks[index] - ranks[index - 1]
        position = ranks[index - 1] + rank_step * (value - values[index - 1]) / (values[index] - values[index - 1])
        if (rank := round(position)) not in self.names:
            return self.sequence.format_rank(rank)
        return self.names[rank] if abs(position - rank) <= _MAX_LEVEL_ERROR else None


@dataclass(frozen=True)
class NameGrid:
    """Names of one part, or of two parts and a separator.

    The second measurement may also rise with the first, by `slope`: a Long sleeve is longer in L than in M.
    """

    axes: tuple[NameAxis, ...]
    separator: str = ""
    slope: float = 0

    def find_name(self, size: SizeValues) -> str | None:
        """Return the name of `size`, or None if it is between two levels or beyond the end of a sequence."""
        values = [size.body[axis.measure] for axis in self.axes]
        values[1:] = [value - self.slope * values[0] for value in values[1:]]
        parts = [part for axis, value in zip(self.axes, values, strict=True) if (part := axis.find_name(value))]
        return self.separator.join(parts) if len(parts) == len(self.axes) else None


def build_name_axis(
    names: Sequence[str], values: Floats, measure: str, sequence: NameSequence | None = None
) -> NameAxis | None:
    """Return the axis on which `names` have `values`, or None unless those rise with the rank over two levels or more.

    `sequence` is tried before the one that is recognised in `names`.
    """
    if not (sequence := _select_sequence(names, sequence)):
        return None
    ranks = _parse_ranks(names, sequence)
    means = {rank: float(values[ranks == rank].mean()) for rank in sorted(set(ranks.tolist()))}
    residuals = values - [means[rank] for rank in ranks]
    is_rising = len(means) > 1 and (np.diff(list(means.values())) > 0.01).all()
    if not is_rising or residuals.var() > (1 - _MIN_EXPLAINED_VARIANCE) * values.var():
        return None
    return NameAxis(sequence, measure, dict(zip(ranks.tolist(), names, strict=True)), means)


def recognise_grid(chart: SizeChart, sequence: NameSequence | None = None) -> NameGrid | None:
    """Return the grid that the names of `chart` lie on, or None. `sequence` is preferred for their first part."""
    columns = dict(zip(chart.measures, chart.to_matrix().T, strict=True))
    for first_parts, separator, second_parts in _iter_splits(chart.names):
        axes = (build_name_axis(first_parts, columns[name], name, sequence) for name in sort_name_measures(chart))
        if not (first_axis := next(filter(None, axes), None)):
            continue
        if not second_parts:
            return NameGrid((first_axis,))
        if not (second_sequence := recognise_sequence(second_parts)):
            continue
        first_values = columns[first_axis.measure]
        ranks = _parse_ranks(second_parts, second_sequence)
        predictors = np.column_stack([first_values, ranks, np.ones(len(chart))])
        for name in sorted(columns.keys() - {first_axis.measure}, key=lambda name: (_is_girth(name), name)):
            slope = float(np.linalg.lstsq(predictors, columns[name])[0][0])
            if second_axis := build_name_axis(second_parts, columns[name] - slope * first_values, name):
                return NameGrid((first_axis, second_axis), separator, slope)
    return None


def _iter_splits(names: Sequence[str]) -> Iterator[tuple[Sequence[str], str, Sequence[str]]]:
    """Yield each way to split all `names`, as their first parts, a separator, and their second parts if any."""
    yield names, "", ()
    for pattern in _TWO_PART_PATTERNS:
        matches = [match for name in names if (match := re.fullmatch(pattern, name))]
        if len(matches) == len(names):
            yield [match[1] for match in matches], matches[0][2], [match[3] for match in matches]


def _select_sequence(names: Sequence[str], preferred: NameSequence | None) -> NameSequence | None:
    """Return `preferred` if it contains all `names`, and otherwise the sequence that is recognised in them."""
    if preferred and all(preferred.parse_rank(name) is not None for name in names):
        return preferred
    return recognise_sequence(names)


def _parse_ranks(names: Sequence[str], sequence: NameSequence) -> Ints:
    """Return the ranks of `names`, all of which are in `sequence`."""
    return np.array([sequence.parse_rank(name) for name in names], int)


def sort_name_measures(chart: SizeChart) -> list[str]:
    """Return the measurements that the first part of a name may stand for: keys, then chest, then other girths."""
    preferred = (*chart.keys[:1], "chest_girth", *filter(_is_girth, chart.measures), *chart.measures)
    return [name for name in dict.fromkeys(preferred) if name in chart.measures]


def _is_girth(measure: str) -> bool:
    """Return whether `measure` is a circumference."""
    return get_measurement(measure).is_girth
