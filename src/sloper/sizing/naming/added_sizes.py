"""Names for the sizes that a revision adds to a chart. No existing name changes, and none is used twice."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.messages import Text
from sloper.core.size_naming import SizeNaming, normalise_size_name
from sloper.sizing.naming.continuation import build_name_axis, recognise_grid
from sloper.sizing.naming.formatting import SizeValues, get_chart_values
from sloper.sizing.naming.house_lists import HOUSE_SCHEME, find_house_name, format_house_name, require_name_count
from sloper.sizing.naming.interpretation import get_naming
from sloper.sizing.naming.rules import build_naming, complete_keys, list_default_keys
from sloper.sizing.naming.schemes import SCHEMES
from sloper.sizing.naming.sequences import ListSequence, NameSequence

AddedNames = tuple[list[str], SizeNaming | None]


def name_in_chart_style(
    chart: SizeChart, sizes: Sequence[SizeValues], scheme_name: str, sequence: NameSequence | None = None
) -> AddedNames:
    """Continue the chart's stored rule or the sequence in its names, and fall back on `scheme_name`.

    `sequence` is preferred to the one that the names suggest.
    """
    naming = get_naming(chart)
    if naming and naming.scheme != HOUSE_SCHEME:
        return _name_by_rule(chart, sizes, naming), naming
    if naming and naming.coded_measures:
        naming = _extend_house_names(naming, sizes, sequence)
        proposals = [format_house_name(size, naming) for size in sizes]
    else:
        grid = recognise_grid(chart, sequence)
        proposals = [grid.find_name(size) if grid else None for size in sizes]
    return _make_unique(chart, sizes, proposals, scheme_name), naming


def name_by_scheme(chart: SizeChart, sizes: Sequence[SizeValues], scheme_name: str) -> AddedNames:
    """Name `sizes` by `scheme_name`, whatever the chart's own names are."""
    naming = get_naming(chart)
    rule = naming if naming and naming.scheme == scheme_name else _build_rule(chart, sizes, scheme_name)
    return _name_by_rule(chart, sizes, rule), naming


def name_from_list(chart: SizeChart, sizes: Sequence[SizeValues], names: Sequence[str], scheme_name: str) -> AddedNames:
    """Name `sizes` from a house list.

    A list that includes the chart's own names is the sequence to continue. Any other list names `sizes` in ascending
    order, less the names that are in use.
    """
    naming = get_naming(chart)
    sequence = ListSequence(tuple(names))
    grid = recognise_grid(chart, sequence)
    has_house_names = naming and naming.house_names and None not in map(sequence.parse_rank, naming.house_names)
    if has_house_names or (grid and grid.axes[0].sequence is sequence):
        return name_in_chart_style(chart, sizes, scheme_name, sequence)
    used_names = set(map(normalise_size_name, chart.names))
    unused_names = [name for name in names if normalise_size_name(name) not in used_names]
    require_name_count(unused_names, len(sizes), "added sizes", Text("Add names that the chart does not use."))
    keys = _select_keys(chart, sizes)
    order = sorted(range(len(sizes)), key=lambda index: [sizes[index].body[key] for key in keys])
    return [unused_names[order.index(index)] for index in range(len(sizes))], naming


def _name_by_rule(chart: SizeChart, sizes: Sequence[SizeValues], naming: SizeNaming) -> list[str]:
    """Return the unique names that the scheme of `naming` gives `sizes`."""
    return _make_unique(chart, sizes, [SCHEMES[naming.scheme].format_name(size, naming) for size in sizes], "words")


def _extend_house_names(naming: SizeNaming, sizes: Sequence[SizeValues], sequence: NameSequence | None) -> SizeNaming:
    """Return `naming` with the next names of its sequence for the new levels of its key."""
    key = naming.coded_measures[0]
    house_names = dict(naming.house_names)
    axis = build_name_axis(list(house_names), np.array(list(house_names.values())), key, sequence)
    for value in sorted(size.body[key] for size in sizes):
        if axis and not find_house_name(house_names, value) and (name := axis.find_name(value)):
            house_names.setdefault(name, value)
    return SizeNaming(**{**dict(naming), "house_names": dict(sorted(house_names.items(), key=lambda item: item[1]))})


def _select_keys(chart: SizeChart, sizes: Sequence[SizeValues]) -> tuple[str, ...]:
    """Return the measurements that describe the added `sizes`."""
    keys = chart.keys or list_default_keys(chart.fit, chart.measures)
    return complete_keys(keys, [*get_chart_values(chart), *sizes])


def _build_rule(chart: SizeChart, sizes: Sequence[SizeValues], scheme_name: str) -> SizeNaming:
    """Return the rule by which `scheme_name` would name `sizes`."""
    return build_naming(scheme_name, _select_keys(chart, sizes), sizes)


def _make_unique(
    chart: SizeChart, sizes: Sequence[SizeValues], proposals: Sequence[str | None], scheme_name: str
) -> list[str]:
    """Return `proposals`, with each None replaced by the name in `scheme_name`, and each name in use made distinct."""
    sizes_by_name = dict(zip(map(normalise_size_name, chart.names), get_chart_values(chart), strict=True))
    names = []
    for size, proposal in zip(sizes, proposals, strict=True):
        if not proposal:
            rule = _build_rule(chart, sizes, scheme_name)
            proposal = SCHEMES[rule.scheme].format_name(size, rule)
        name = proposal
        if existing_size := sizes_by_name.get(normalise_size_name(proposal)):
            candidates = _iter_qualified_names(proposal, size, existing_size)
            name = next(candidate for candidate in candidates if normalise_size_name(candidate) not in sizes_by_name)
        sizes_by_name[normalise_size_name(name)] = size
        names.append(name)
    return names


def _iter_qualified_names(name: str, size: SizeValues, existing_size: SizeValues) -> Iterator[str]:
    """Yield `name` with ever more measurements of `size`, those that differ most from `existing_size` first."""
    measures = sorted(size.body, key=lambda measure: -abs(size.body[measure] / existing_size.body[measure] - 1))
    yield from (size.append_values(name, measures[:length]) for length in range(1, len(measures) + 1))
    yield from (f"{name} ({number})" for number in count(2))
