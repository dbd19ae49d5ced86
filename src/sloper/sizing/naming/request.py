"""The naming that a user asks for: its validation, its constraints on the design, and the names that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from sloper.core.arrays import Floats
from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, quote, suggest_name
from sloper.core.measurements import normalise_name
from sloper.core.messages import Text
from sloper.core.size_naming import SizeNaming
from sloper.core.units import UNITS, LengthUnit
from sloper.sizing.methods import METHODS
from sloper.sizing.naming import house_lists
from sloper.sizing.naming.added_sizes import name_by_scheme, name_from_list, name_in_chart_style
from sloper.sizing.naming.constraints import list_feasible_choices, pin_band_values, pin_house_keys
from sloper.sizing.naming.formatting import build_size_values
from sloper.sizing.naming.rules import (
    apply_scheme,
    complete_keys,
    lead_with_letter_girth,
    list_default_keys,
    select_default_scheme,
)
from sloper.sizing.naming.schemes import SCHEMES, BandedScheme, PairScheme, is_for_children
from sloper.sizing.problem import SizingProblem

_SCHEME_BY_SPELLING = {normalise_name(name): name for name in SCHEMES}


@dataclass(frozen=True)
class NamingRequest:
    """The `names` option, which is one scheme, a house list or empty, and the garment's `default_scheme`."""

    names: tuple[str, ...]
    default_scheme: str | None
    unit: LengthUnit

    def validate_problem(self, problem: SizingProblem, method: str, size_count: int | None) -> None:
        """Raise an `OptionError` if `names` cannot name a chart for `problem`. It runs before the survey is read."""
        self.validate_names(allows_single_name=size_count == 1)
        if self._is_house_list:
            has_grid = "keys" in METHODS[method].options
            house_lists.validate_name_count(self._house_names, problem, has_grid, size_count)
        elif self.names:
            scheme_name = self._select_scheme(problem.measures)
            if isinstance(SCHEMES[scheme_name], BandedScheme):
                list_feasible_choices(scheme_name, problem, method)

    def validate_names(self, *, allows_single_name: bool) -> None:
        """Raise an `OptionError` unless `names` is empty, one scheme, or a valid house list."""
        if not self._is_house_list:
            return
        if any(normalise_name(name) in _SCHEME_BY_SPELLING for name in self.names):
            text = Text("{@names} must be one scheme or a list of size names, got {}.", quote(",".join(self.names)))
            raise OptionError(text, code="conflicting_options", value=self.names)
        suggestion = suggest_name(self.names[0], SCHEMES)
        if len(self._house_names) == 1 and (suggestion or not allows_single_name):
            text = Text("{@names}: {} is not one of {}.", quote(self.names[0]), ", ".join(SCHEMES))
            hint = suggestion.strip() or "For your own names, give a list such as 6,8,10."
            raise OptionError(text, code="invalid_choice", value=self.names[0], hint=hint)
        house_lists.validate_house_names(self._house_names)

    def constrain_problem(self, problem: SizingProblem, method: str, sex: Sex | None) -> SizingProblem:
        """Return `problem` with the keys and exact values that the scheme requires."""
        if "values" not in METHODS[method].options:  # as for the free chart that a report compares
            return problem
        if self._is_house_list:
            return pin_house_keys(problem, method)
        scheme_name = self._select_scheme(problem.measures)
        if not isinstance(SCHEMES[scheme_name], BandedScheme):
            return problem
        try:
            return pin_band_values(scheme_name, problem, method, sex, UNITS[self.unit])
        except OptionError:
            if self.names:
                raise
            return problem  # a garment's default gives way to the user's options

    def name_sizes(
        self, sizes: Floats, keys: Sequence[str], problem: SizingProblem, sex: Sex | None
    ) -> tuple[list[str], SizeNaming]:
        """Return a unique name for each row of `sizes`, whose columns are `problem.measures` in mm.

        `keys` has each axis's key measurement, and is empty if the sizes are not on a grid.
        """
        size_values = build_size_values(sizes, problem.measures, self.unit, sex)
        default_keys = list_default_keys(problem.fit, problem.measures)
        # A key that the options fix is named even if it has one level, so that the name is the same in a larger chart.
        name_keys = [*problem.keys, *keys, *problem.values] if keys else default_keys
        if self._is_house_list and keys:
            return house_lists.name_graded_sizes(
                self._house_names, complete_keys(name_keys, size_values), size_values, problem
            )
        if self._is_house_list:
            return house_lists.name_ungraded_sizes(self._house_names, size_values)
        scheme_name = self._select_scheme(problem.measures)
        if scheme_name == "words" and not (problem.keys or problem.values or problem.steps):
            name_keys = lead_with_letter_girth(name_keys, default_keys)
        is_pinned = isinstance(SCHEMES[scheme_name], BandedScheme) and name_keys[0] in problem.values
        if is_pinned and is_for_children(name_keys[0], size_values):
            text = Text("{@names} {} has adults' values of {}, but most sizes are below XS.", scheme_name, name_keys[0])
            hint = Text("For children, use {@names} words, or en13402 with {@keys} stature.")
            raise OptionError(text, code="outside_survey_range", measurement=name_keys[0], hint=hint)
        return apply_scheme(scheme_name, complete_keys(name_keys, size_values), size_values)

    def name_added_sizes(self, chart: SizeChart, sizes: Floats) -> tuple[list[str], SizeNaming | None]:
        """Return names, unused in `chart`, for `sizes` that a revision adds. The columns are `chart.measures`."""
        self.validate_names(allows_single_name=True)
        added_sizes = build_size_values(sizes, chart.measures, chart.unit, chart.sex)
        fallback_scheme = select_default_scheme(self.default_scheme, chart.measures)
        if self._is_house_list:
            return name_from_list(chart, added_sizes, self._house_names, fallback_scheme)
        if self.names:
            return name_by_scheme(chart, added_sizes, self._select_scheme(chart.measures))
        return name_in_chart_style(chart, added_sizes, fallback_scheme)

    @property
    def _is_house_list(self) -> bool:
        """Whether `names` has size names, as opposed to a scheme or nothing."""
        return len(self.names) > 1 or any(normalise_name(name) not in _SCHEME_BY_SPELLING for name in self.names)

    @property
    def _house_names(self) -> tuple[str, ...]:
        """The house list, continued if it ends in an ellipsis."""
        return house_lists.expand_ellipsis(self.names)

    def _select_scheme(self, measures: Sequence[str]) -> str:
        """Return the requested or default scheme. Raise an `OptionError` if `measures` lack a requested pair."""
        if not self.names:
            return select_default_scheme(self.default_scheme, measures)
        scheme_name = _SCHEME_BY_SPELLING[normalise_name(self.names[0])]
        scheme = SCHEMES[scheme_name]
        if isinstance(scheme, PairScheme) and not scheme.list_pairs(measures):
            requirement = ", or ".join(" and ".join(pair) for pair in scheme.choices)
            text = Text("{@names} {} needs {}, but the chart has {}.", scheme_name, requirement, ", ".join(measures))
            hint = Text("Add what is missing to {@measures}, or choose another scheme.")
            raise OptionError(text, code="missing_measurement", value=scheme_name, hint=hint)
        return scheme_name
