"""The keys and exact values that a scheme of fixed bands or a house list requires of a design."""

from dataclasses import replace
from statistics import median

from sloper.core.body import Sex
from sloper.core.errors import OptionError
from sloper.core.fit import Tolerance
from sloper.core.messages import Text, join_words
from sloper.core.units import CM, INCH, Unit
from sloper.sizing.graded.lattice import MAX_AXES
from sloper.sizing.methods import METHODS
from sloper.sizing.naming.bands import Band, find_band, have_distinct_bands
from sloper.sizing.naming.schemes import SCHEMES, BandedScheme, Measures
from sloper.sizing.problem import SizingProblem

_HALF_INCH = INCH.factor / 2


def list_feasible_choices(scheme_name: str, problem: SizingProblem, method: str) -> list[Measures]:
    """Return the tuples of keys that a banded scheme can code in `problem`, best first, or raise an `OptionError`."""
    scheme = _get_scheme(scheme_name)
    subject = Text("{@names} {}", scheme_name)
    if "values" not in METHODS[method].options:
        text = subject + Text(" fixes the values of the keys, which {@method} {} cannot do.", method)
        hint = Text("Use {@method} graded, or {@names} words.")
        raise OptionError(text, code="conflicting_options", value=scheme_name, hint=hint)
    if not any(set(measures) <= set(problem.optimised_measures) for measures in scheme.choices):
        text = subject + Text(" needs {}, but the chart is designed on ", scheme.requirement)
        text += ", ".join(problem.optimised_measures) + "."
        hint = _describe_missing_keys(scheme, problem)
        raise OptionError(text, code="missing_measurement", value=scheme_name, hint=hint)
    pinned_keys = (*problem.values, *problem.steps)
    preferred_keys = (measures[0] for measures in scheme.choices)
    candidate_keys = (*(name for name in pinned_keys if name != "stature"), *preferred_keys, *problem.measures)
    choices = scheme.list_choices(
        problem.keys or tuple(filter(problem.optimised_measures.__contains__, candidate_keys))
    )
    max_key_count = 1 if problem.single_run else MAX_AXES
    choices = [measures for measures in choices if len({*measures, *pinned_keys}) <= max_key_count]
    if not choices:
        text = subject + Text(" needs {} among the keys, which other options prevent.", scheme.requirement)
        hint = Text("Change {@keys}, {@values}, {@steps} or {@single_run}, or choose another scheme.")
        raise OptionError(text, code="conflicting_options", value=scheme_name, hint=hint)
    if not (feasible_choices := [measures for measures in choices if problem.steps.keys().isdisjoint(measures)]):
        name = next(name for name in choices[0] if name in problem.steps)
        text = subject + Text(" fixes the values of {}, so {@steps} cannot.", name)
        hint = Text("Remove that step, or give your own {@values}, or use {@names} words.")
        raise OptionError(text, code="conflicting_options", value=scheme_name, measurement=name, hint=hint)
    return feasible_choices


def pin_band_values(
    scheme_name: str, problem: SizingProblem, method: str, sex: Sex | None, unit: Unit
) -> SizingProblem:
    """Return `problem` with the keys of a banded scheme, each limited to its nominal values unless it has `values`."""
    errors = []
    for measures in list_feasible_choices(scheme_name, problem, method):
        rows = zip(measures, _get_scheme(scheme_name).build_bands(measures, sex), strict=True)
        try:
            values = {name: _select_values(scheme_name, name, bands, problem, unit) for name, bands in rows}
        except OptionError as error:
            errors.append(error)  # a later choice may write this measurement by value
            continue
        keys = problem.keys or tuple(dict.fromkeys((*measures, *problem.values, *problem.steps)))
        return replace(problem, keys=keys, values={**problem.values, **values})
    raise errors[0]


def pin_house_keys(problem: SizingProblem, method: str) -> SizingProblem:
    """Return `problem` with the keys of letter sizes, unless it has its own: a size 10 is a bust, not a neck."""
    if problem.keys or problem.values or problem.steps:
        return problem
    try:
        return replace(problem, keys=list_feasible_choices("letters", problem, method)[0])
    except OptionError:
        return problem


def _get_scheme(scheme_name: str) -> BandedScheme:
    """Return the registered scheme, which must be banded."""
    scheme = SCHEMES[scheme_name]
    assert isinstance(scheme, BandedScheme)
    return scheme


def _describe_missing_keys(scheme: BandedScheme, problem: SizingProblem) -> Text:
    """Return how to add the fewest keys that `scheme` lacks, with the whole fit file if they need tolerances."""
    measures = min(scheme.choices, key=lambda choice: len(set(choice) - set(problem.optimised_measures)))
    missing_names = [name for name in measures if name not in problem.optimised_measures]
    if not problem.fit or problem.loss == "distance":
        return Text("Add {} to {@measures}, or choose another scheme.", join_words(missing_names))
    rows = {}
    for name, tolerance in problem.fit.tolerances.items():
        rows[name] = {"tight": tolerance.tight, "loose": tolerance.loose}
        default = Tolerance(tight=tolerance.tight, loose=tolerance.loose)
        limits = [side for side in ("tight_limit", "loose_limit") if getattr(tolerance, side) != getattr(default, side)]
        rows[name] |= {side: getattr(tolerance, side) for side in limits}
    for name, bands in zip(measures, scheme.build_bands(measures, None), strict=True):
        half_width = median(band.high - band.low for band in bands) / 2
        rows.setdefault(name, {"tight": half_width, "loose": half_width})
    lines = ["[measures]"]
    for name, row in rows.items():
        fields = ", ".join(f'{side} = "{CM.format(value, 4)}"' for side, value in row.items())
        lines.append(f"{name} = {{ {fields} }}")
    hint = Text("Each measurement in a name needs a tolerance, and must be among any {@measures}. ")
    hint += Text("To add {}, save these lines as fit.toml and set {@fit} to that file:", join_words(missing_names))
    return hint + "".join(f"\n{line}" for line in lines)


def _select_values(
    scheme_name: str, measure: str, bands: list[Band], problem: SizingProblem, unit: Unit
) -> tuple[float, ...]:
    """Return the user's values of `measure`, or the rounded nominal ones. Each must be in a band of its own."""
    values = problem.values.get(measure) or _round_nominal_values(bands, problem.resolution)
    if not have_distinct_bands(bands, values) or len(set(values)) < len(values):
        labels = [band.label if (band := find_band(bands, value)) else "no band" for value in values]
        pairs = ", ".join(f"{unit.format_number(value)} ({label})" for value, label in zip(values, labels, strict=True))
        text = Text("{@names} {} needs each value of {} in a band of its own, got {}.", scheme_name, measure, pairs)
        hint = Text("Change {@values}, or give {@names} a list with a name for each value, such as S,M,L.")
        hint = hint if measure in problem.values else Text("Reduce {@round_to}.")
        raise OptionError(text, code="duplicate_value", measurement=measure, hint=hint)
    base = problem.base.get(measure)
    if base is not None and all(abs(value - base) > 1e-6 for value in values):
        choices = ", ".join(map(unit.format_number, values))
        text = Text("{@base}: with {@names} {}, {} must be one of {}, ", scheme_name, measure, choices)
        raise OptionError(text + f"got {unit.format(base)}.", code="invalid_choice", measurement=measure, value=base)
    return values


def _round_nominal_values(bands: list[Band], resolution: float) -> tuple[float, ...]:
    """Return each band's nominal value as a multiple of `resolution`, and of half an inch if that is a multiple."""
    tick_count = _HALF_INCH / resolution
    interval = _HALF_INCH if abs(tick_count - round(tick_count)) < 1e-6 else resolution
    return tuple(round(interval * round(band.nominal / interval), 6) for band in bands)
