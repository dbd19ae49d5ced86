"""Matching quantities by size name to a chart's sizes, and checking that each name stands for the same body."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.chart import SizeChart
from sloper.core.errors import InputError, format_names, quote, suggest_name
from sloper.core.measurements import format_labels, split_words
from sloper.core.messages import Message, Option, Text
from sloper.core.size_naming import normalise_size_name
from sloper.ordering.stock_table import SizeCounts as SizeCounts
from sloper.ordering.stock_table import StatedValue, StockTable
from sloper.sizing.naming.interpretation import names_identify_bodies

Source = str | Option  # the file name or option that supplied a table
_NameIndex = dict[str, list[int]]  # the indices of the sizes that have each normalised name

MAX_ITEM_COUNT = 10**9
SPECIAL_ORDER_LABEL = "(special order)"  # the order line for people whom every size fits poorly
_ADD_MEASUREMENTS_HINT = 'Add a column for each measurement, such as "chest_girth_cm", as order.csv has.'
_OLD_SIZES_HINT = Text("Stock in the old sizes belongs in {@old_stock}.")
_OTHER_CHART_HINTS = {
    "pack_of": "",
    "stock": Text("If the table is for an earlier chart, it belongs in {@old_stock}, with that chart as {@old_chart}."),
    "old_stock": Text("Check that {@old_chart} is the chart that this stock was recorded against."),
    "issued": Text("Leave out issues recorded against another chart. Its stock belongs in {@old_stock}."),
}
_DEFAULT_OTHER_CHART_HINT = Text(
    "If the table is for an earlier chart, plan an order with that chart as {@old_chart} and the table as {@old_stock}."
)


def align_size_counts(chart: SizeChart, quantities: SizeCounts, source: Source) -> Ints:
    """Return `quantities` in the order of the chart's sizes, with 0 for any that is absent. Errors name `source`.

    The names are those of the sizes, or of one of their label columns. The measurements that a `StockTable` states
    must be the chart's.
    """
    size_counts = np.zeros(len(chart), np.int64)
    for key, index in _find_size_indices(chart, quantities, source).items():
        name = str(key)
        quantity = quantities[key]
        if not isinstance(quantity, Real) or not 0 <= float(quantity) <= MAX_ITEM_COUNT or float(quantity) % 1:
            text = f"the quantity of {quote(name)} must be a whole number from 0 to {MAX_ITEM_COUNT:,}"
            raise _make_error(source, f"{text}, got {quote(str(quantity))}.", "out_of_range", str(quantity))
        size = chart.sizes[index]
        for measure, stated in _get_stated_body(quantities, name).items():
            if measure in chart.measures and not stated.matches(size, measure, chart.unit):
                chart_value = stated.format_chart_value(size, measure, chart.unit)
                text = f"{quote(name)} has a {format_labels([measure])} of {stated} in the table, "
                text += f"but {chart_value} in the chart."
                fields = {"measurement": measure, "table_value": str(stated), "chart_value": chart_value}
                raise _make_error(source, text, "size_mismatch", name, _get_other_chart_hint(source), **fields)
        size_counts[index] = quantity
    return size_counts


def iter_unverified_size_warnings(
    chart: SizeChart, quantities: SizeCounts, source: Source, has_old_chart: bool = False
) -> Iterator[Message]:
    """Yield a warning if neither its name nor its stated measurements tie a size in `quantities` to a body.

    With `has_old_chart`, the hint does not ask for that option.
    """
    naming = chart.naming if names_identify_bodies(chart) else None
    named_measures = (*naming.coded_measures, *naming.appended_measures) if naming else ()
    # A measurement that only follows the keys can also differ between two charts.
    required_measures = set(chart.fit.tolerances if chart.fit else chart.keys or chart.measures)
    unverified_names = []
    for key, index in _find_size_indices(chart, quantities, source).items():
        is_own_name = normalise_size_name(str(key)) == normalise_size_name(chart.names[index])
        known_measures = {*_get_stated_body(quantities, str(key)), *(named_measures if is_own_name else ())}
        if quantities[key] and not required_measures <= known_measures:
            unverified_names.append(str(key))
    if unverified_names:
        text = Text("{}: sizes were matched by name alone ({}), ", source, format_names(unverified_names, 3))
        text += "and such a name can stand for a different body in another chart."
        option = source.name if isinstance(source, Option) else None
        hint: str = _ADD_MEASUREMENTS_HINT
        if option != "old_stock":
            is_old_chart_set = has_old_chart and option == "stock"
            hint = Text("{} {}", hint, _OLD_SIZES_HINT if is_old_chart_set else _get_other_chart_hint(source))
        yield Message(text, code="unverified_sizes", hint=hint, option=option, sizes=unverified_names)


def require_distinct_from_old_chart(
    chart: SizeChart, old_chart: SizeChart, quantities: SizeCounts, source: Source
) -> None:
    """Raise an `InputError` if a size in `quantities` could equally be one of `old_chart` that has another body."""
    old_bodies = StockTable.from_chart(old_chart, {}).bodies
    old_name_indices = _build_name_indices(old_chart).values()
    for key, index in _find_size_indices(chart, quantities, source).items():
        name = str(key)
        size = chart.sizes[index]
        old_indices = [i for name_index in old_name_indices for i in name_index.get(normalise_size_name(name), [])]
        for old_index in old_indices if quantities[key] else ():
            old_body = old_bodies[old_chart.names[old_index]]
            measures = [measure for measure in chart.measures if measure in old_body]
            differences = [measure for measure in measures if not old_body[measure].matches(size, measure, chart.unit)]
            if differences and _get_stated_body(quantities, name).keys().isdisjoint(differences):
                old_value = old_body[measure := differences[0]]
                text = f"{quote(name)} has a {format_labels([measure])} of {old_value} in the old chart, and "
                text += f"{old_value.format_chart_value(size, measure, chart.unit)} in the new one. "
                text += "The table does not state which it counts."
                hint = Text("{} {}", _ADD_MEASUREMENTS_HINT, _OLD_SIZES_HINT)
                raise _make_error(source, text, "ambiguous_size", name, hint, measurement=measure)


def _find_size_indices(chart: SizeChart, quantities: SizeCounts, source: Source) -> dict[str, int]:
    """Return the index in `chart` of the size that each key of `quantities` names."""
    if not isinstance(quantities, Mapping):
        text = f"expected a mapping of size name to quantity, as read_stock returns, got {type(quantities).__name__}."
        raise _make_error(source, text, "invalid_type", None)
    names = chart.names
    size_header = quantities.size_header if isinstance(quantities, StockTable) else ""
    header, name_index = _select_name_column(chart, list(map(str, quantities)), size_header, source)
    keys_by_index: dict[int, str] = {}
    for key in quantities:
        name = str(key)
        indices = [names.index(name)] if not header and name in names else name_index.get(normalise_size_name(name))
        if not indices:
            choices = [size.labels[header] for size in chart.sizes if header in size.labels] if header else names
            suggestion = suggest_name(name, choices).strip() or f"It has {format_names(choices)}."
            other_chart_hint = _get_other_chart_hint(source)
            hint = Text("{} {}", suggestion, other_chart_hint) if other_chart_hint else suggestion
            raise _make_error(source, f"the chart has no size {quote(name)}.", "unknown_size", name, hint)
        if len(indices) > 1:
            text = f"{quote(name)} could be any of {format_names(names[index] for index in indices)}."
            raise _make_error(source, text, "ambiguous_size", name, "Use the chart's own size names.")
        if indices[0] in keys_by_index:
            text = f"{quote(str(keys_by_index[indices[0]]))} and {quote(name)} are the same size."
            raise _make_error(source, text, "duplicate_value", name, "Combine their quantities.")
        keys_by_index[indices[0]] = key
    return {key: index for index, key in keys_by_index.items()}


def _build_name_indices(chart: SizeChart) -> dict[str, _NameIndex]:
    """Return the index of the size names under "", and that of each label column under its header."""
    name_indices: dict[str, _NameIndex] = {"": {}}
    for index, size in enumerate(chart.sizes):
        name_indices[""].setdefault(normalise_size_name(size.name), []).append(index)
        for header, label in size.labels.items():
            for spelling in (label, header + label):  # "12" or "UK 12"
                name_indices.setdefault(header, {}).setdefault(normalise_size_name(spelling), []).append(index)
    return name_indices


def _select_name_column(
    chart: SizeChart, names: Sequence[str], size_header: str, source: Source
) -> tuple[str, _NameIndex]:
    """Return the header and index of the column that `names` are from. The header is "" for the chart's own names.

    A label column that `size_header` names has priority. Otherwise the column with the most of `names` is used, with
    ties going to the chart's own names.
    """
    name_indices = _build_name_indices(chart)
    header_words = set(split_words(size_header)) - {"size", "sizes"}
    for header, name_index in name_indices.items():
        if header_words and header_words == set(split_words(header)) - {"size", "sizes"}:
            return header, name_index
    keys = list(map(normalise_size_name, names))
    matches = {header: [name_index.get(key) for key in keys] for header, name_index in name_indices.items()}
    match_counts = {header: sum(map(bool, indices)) for header, indices in matches.items()}
    best_header, *tied_headers = (header for header in matches if match_counts[header] == max(match_counts.values()))
    if best_header and any(matches[header] != matches[best_header] for header in tied_headers):
        headers = [best_header, *tied_headers]
        text = f"the sizes could be those of any of the chart's columns {format_names(headers)}."
        hint = f"Name the table's size column {quote(f'{best_header} size')}, or use the chart's own size names."
        raise _make_error(source, text, "ambiguous_size", headers, hint)
    return best_header, name_indices[best_header]


def _get_stated_body(quantities: SizeCounts, name: str) -> Mapping[str, StatedValue]:
    """Return the measurements that `quantities` states for size `name`. A plain dictionary states none."""
    return quantities.bodies.get(name, {}) if isinstance(quantities, StockTable) else {}


def _get_other_chart_hint(source: Source) -> str:
    """Return the remedy for a table from `source` that was recorded against another chart."""
    return _OTHER_CHART_HINTS.get(source.name if isinstance(source, Option) else "", _DEFAULT_OTHER_CHART_HINT)


def _make_error(source: Source, text: str, code: str, value: object, hint: str = "", **fields: Any) -> InputError:
    """Return an error about `value`, with `text` prefixed by `source`."""
    option = source.name if isinstance(source, Option) else None
    return InputError(Text("{}: {}", source, text), code=code, hint=hint, option=option, value=value, **fields)
