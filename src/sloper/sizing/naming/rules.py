"""Choosing a chart's naming rule (a scheme and its measurements), and applying it."""

from collections.abc import Sequence

from sloper.core.errors import OptionError, quote
from sloper.core.fit import Fit
from sloper.core.measurements import get_measurement
from sloper.core.size_naming import SizeNaming
from sloper.sizing.graded.keys import get_key_rank
from sloper.sizing.graded.lattice import MAX_AXES
from sloper.sizing.naming.bands import LETTER_GIRTHS
from sloper.sizing.naming.formatting import SizeValues
from sloper.sizing.naming.schemes import SCHEMES, Measures, PairScheme


def select_default_scheme(garment_scheme: str | None, measures: Sequence[str]) -> str:
    """Return `garment_scheme`, or if it is None a scheme of a pair, provided that `measures` allow it; else words."""
    if garment_scheme is not None and garment_scheme not in SCHEMES:
        text = f"A garment's naming must be one of {', '.join(SCHEMES)}, got {quote(garment_scheme)}."
        raise OptionError(text, code="invalid_choice", value=garment_scheme)
    for name, scheme in SCHEMES.items():
        if isinstance(scheme, PairScheme):
            if garment_scheme in (name, None) and scheme.list_pairs(measures):
                return name
        elif name == garment_scheme:
            return name
    return "words"


def list_default_keys(fit: Fit | None, measures: Sequence[str]) -> list[str]:
    """Return the `measures` that have a tolerance, or else the first three, in the order of a grade's axes."""
    keys = [name for name in measures if fit and name in fit.tolerances]
    return sorted(keys or measures[:MAX_AXES], key=get_key_rank)


def lead_with_letter_girth(keys: Sequence[str], fit_measures: Sequence[str]) -> list[str]:
    """Return `keys` with a girth of `fit_measures` that has letters, in place of a first girth that has none.

    The search may step the thigh and let the hip follow, but wearers know their hip. The neck is kept as well.
    """
    girths = [name for name in LETTER_GIRTHS if name in fit_measures]
    if not girths or keys[0] in LETTER_GIRTHS or not get_measurement(keys[0]).is_girth:
        return list(keys)
    return [girths[0], *(keys if keys[0] == "neck_girth" else keys[1:])]


def complete_keys(keys: Sequence[str], sizes: Sequence[SizeValues]) -> Measures:
    """Return `keys` without repeats, and any other measurements that are needed to distinguish `sizes`."""
    name_keys = list(dict.fromkeys(keys))
    for measure in sizes[0].body:
        if _count_distinct(sizes, [*name_keys, measure]) > _count_distinct(sizes, name_keys):
            name_keys.append(measure)
    return tuple(name_keys)


def build_naming(scheme_name: str, keys: Measures, sizes: Sequence[SizeValues]) -> SizeNaming:
    """Return the rule by which `scheme_name` writes the `keys` of `sizes`, or that of words if it cannot."""
    coded_measures = SCHEMES[scheme_name].select_measures(keys, sizes)
    if not coded_measures and scheme_name != "words":
        return build_naming("words", keys, sizes)
    appended_measures = tuple(key for key in keys if key not in coded_measures)
    return SizeNaming(scheme=scheme_name, coded_measures=coded_measures, appended_measures=appended_measures)


def apply_scheme(scheme_name: str, keys: Measures, sizes: Sequence[SizeValues]) -> tuple[list[str], SizeNaming]:
    """Return the names of `sizes`, which must differ in their `keys`, and the rule that gave them."""
    naming = build_naming(scheme_name, keys, sizes)
    return [SCHEMES[naming.scheme].format_name(size, naming) for size in sizes], naming


def _count_distinct(sizes: Sequence[SizeValues], measures: Sequence[str]) -> int:
    """Return the number of distinct combinations of `measures` in `sizes`."""
    return len({tuple(round(size.body[measure], 3) for measure in measures) for size in sizes})
