"""What the names of a stored chart mean."""

from sloper.core.chart import SizeChart
from sloper.core.messages import join_words
from sloper.core.size_naming import SizeNaming
from sloper.core.units import UNITS
from sloper.sizing.naming.formatting import SizeValues, get_chart_values, get_measure_label
from sloper.sizing.naming.house_lists import HOUSE_SCHEME
from sloper.sizing.naming.schemes import SCHEMES, BandedScheme

_MAX_ROUNDING_ERROR = 6.4  # mm, from rounding a nominal value to half an inch


def get_naming(chart: SizeChart) -> SizeNaming | None:
    """Return `chart.naming`, or None if its scheme is unknown or it does not match the chart's measurements."""
    naming = chart.naming
    if not naming or naming.scheme not in (*SCHEMES, HOUSE_SCHEME):
        return None
    measures = {*naming.coded_measures, *naming.appended_measures}
    return naming if measures and measures <= set(chart.measures) else None


def names_identify_bodies(chart: SizeChart) -> bool:
    """Return whether each name determines its size's key values, as it would in any chart for the same sex.

    That is false for a table, a version 1 chart, a house list, and letters with a user's own values.
    """
    naming = get_naming(chart)
    if not naming or naming.scheme == HOUSE_SCHEME:
        return False
    rows = zip(chart.names, get_chart_values(chart), strict=True)
    return all(_identifies_body(name, size, naming) for name, size in rows)


def describe_naming(chart: SizeChart) -> str:
    """Return one sentence that explains the chart's names, or "" if their rule is unknown."""
    if not (naming := get_naming(chart)):
        return ""
    unit = UNITS[chart.unit]
    coded_labels = [get_measure_label(name, chart.sex) for name in naming.coded_measures]
    appended_labels = [get_measure_label(name, chart.sex) for name in naming.appended_measures]
    parts = []
    if naming.coded_measures and naming.scheme == HOUSE_SCHEME:
        parts.append(f"the house name for its {join_words(coded_labels)}")
    elif naming.coded_measures:
        parts.append(SCHEMES[naming.scheme].describe_code(coded_labels, unit))
    if naming.appended_measures:
        parts.append(f"{join_words(appended_labels)} in {unit.plural}")
    return f"A size's name gives {', then '.join(parts)}."


def _identifies_body(name: str, size: SizeValues, naming: SizeNaming) -> bool:
    """Return whether `name` starts with what `naming` gives `size`, and any bands have their nominal values."""
    scheme = SCHEMES[naming.scheme]
    if not f"{name} ".startswith(f"{scheme.format_name(size, naming)} "):
        return False
    size_bands = scheme.find_bands(size, naming.coded_measures) if isinstance(scheme, BandedScheme) else None
    rows = zip(size_bands or (), naming.coded_measures, strict=False)
    return all(abs(size.body[measure] - band.nominal) < _MAX_ROUNDING_ERROR for band, measure in rows)
