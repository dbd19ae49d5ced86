"""Assigning sizes: selecting the control dimensions, and matching a roster or one wearer to them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, InputError, OptionError
from sloper.core.fit import Fit
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Option, Text
from sloper.core.roster import Roster
from sloper.core.survey import NOT_STATED
from sloper.estimation.estimator import Estimator
from sloper.sizing.assignment.imputed_roster import ImputedRoster
from sloper.sizing.assignment.issue_builder import RosterMatch, build_issue
from sloper.sizing.assignment.results import Issue
from sloper.sizing.assignment.roster_matching import match_roster
from sloper.sizing.assignment.stock_issue import IssuableStock, issue_stock
from sloper.sizing.assignment.wearer_matcher import WearerMatcher
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.matching import SizeBounds

MAX_ALLOCATION_PAIRS = 50_000_000  # people times sizes
_TOLERANCES_HINT = Text("Set {@fit}, or a {@garment} that has tolerances.")


@dataclass(frozen=True)
class SizeAssigner:
    """Assigns the sizes of `chart` by `measures`. `fit` overrides the chart's tolerances, and messages use `unit`."""

    chart: SizeChart
    model: Estimator
    measures: tuple[str, ...]
    fit: Fit | None
    unit: str

    def build_wearer_matcher(self, measured_names: Collection[str], sex: str) -> WearerMatcher:
        """Return a matcher for any person of this `sex` who has exactly `measured_names`."""
        if not self._has_usable_measure(measured_names):
            raise InputError("Assigning a size requires at least one body measurement.", code="no_measurements")
        names, bounds, warnings = self._select_dimensions(measured_names, [sex], "This person")
        return WearerMatcher(self.chart, names, bounds, self.model, sex, measured_names, warnings)

    def assign_roster(self, roster: Roster) -> Issue:
        """Return everyone's best size."""
        return build_issue(roster, [self._match_roster(roster)], self.unit)

    def allocate_stock(self, roster: Roster, stock: IssuableStock, old_assigner: "SizeAssigner | None") -> Issue:
        """Return everyone's size, with none issued beyond its `stock`. `old_assigner` is for `stock.old_chart`."""
        option = Option("old_stock" if stock.counts is None else "stock")
        size_count = len(self.chart) + len(stock.old_counts)
        if len(roster) > (limit := MAX_ALLOCATION_PAIRS // size_count):
            text = Text("{} in {} sizes can be allocated to at most {:,} people, ", option, size_count, limit)
            text += f"got {len(roster):,}."
            raise OptionError(text, code="limit_exceeded", value=len(roster))
        matches = [self._match_roster(roster, option)]
        if old_assigner:
            matches.append(old_assigner._match_roster(roster, Option("old_stock")))
        probabilities = [match.probabilities for match in matches if match.probabilities is not None]
        issue_stock(matches[0].choices, matches[0].statuses, probabilities, stock)
        issue = build_issue(roster, matches, self.unit)
        return replace(issue, notes=(*issue.notes, *stock.warnings))

    def _match_roster(self, roster: Roster, stock_option: Option | None = None) -> RosterMatch:
        """Return everyone's best sizes and, if `stock_option` names stock to allocate, all class probabilities."""
        if not self._has_usable_measure(roster.people.columns):
            text = f"{roster.source}: no column is a body measurement from which a size can be assigned."
            hint = Text('Set {@map} to "COLUMN=stature".')
            raise ColumnError(text, code="no_measurements", hint=hint, file=roster.source)
        names, bounds, notes = self._select_dimensions(roster.people.columns, roster.people.sexes.names, roster.source)
        if stock_option and not len(bounds.bounded_columns):
            text = Text("{} cannot be allocated, because the chart has no ranges or tolerances.", stock_option)
            raise OptionError(text, code="no_tolerances", hint=_TOLERANCES_HINT)
        imputed = ImputedRoster(roster, names, self.model, self.chart.sex, self.unit)
        probabilities = np.zeros((2, len(roster), len(self.chart)), np.float32) if stock_option else None
        choices, statuses = match_roster(imputed, bounds, probabilities)
        return RosterMatch(self.chart, imputed, bounds, choices, statuses, probabilities, notes)

    def _has_usable_measure(self, measured_names: Collection[str]) -> bool:
        """Return whether any of `measured_names` is a control dimension, or an input of the estimator."""
        return bool((set(measured_names) - {"age"}) & {*self.measures, *self.model.names})

    def _select_dimensions(
        self, measured_names: Collection[str], sexes: Collection[str], subject: str
    ) -> tuple[tuple[str, ...], SizeBounds, list[Message]]:
        """Return the control dimensions that are measured or estimable, their bounds, and any warnings.

        Control dimensions are the measurements that decide the size. `subject` names the roster or person in errors.
        """
        chart = self.chart
        available_names = {*measured_names, *self.model.names}
        criteria = FitCriteria([chart], [name for name in self.measures if name in available_names], self.fit)
        checked_names = tuple(criteria.get_checked_measures(chart))
        if not (names := checked_names or criteria.loss_measures):
            text = f"{subject} has none of {', '.join(self.measures)}, and they cannot be estimated."
            raise ColumnError(text, code="missing_measurement")
        bounds = criteria.build_own_bounds(chart).select_measures([criteria.measures.index(name) for name in names])
        bounds = replace(bounds, loss_mask=np.full(len(names), not checked_names))
        requested_names = criteria.get_requested_measures(chart) if checked_names else self.measures
        warnings = []
        if missing_names := [name for name in self.measures if name in requested_names and name not in available_names]:
            text = f"Size assignment ignores {format_labels(missing_names)}: not provided, and not estimable."
            warnings.append(Message(text, code="unchecked_measurements", measurements=missing_names))
        if chart.sex and set(sexes) - {chart.sex, NOT_STATED}:
            text = f"The chart was designed for {chart.sex} wearers, but is being used for another sex."
            warnings.append(Message(text, code="sex_mismatch"))
        if not len(bounds.bounded_columns):
            text = "The chart has no ranges or tolerances, so each person gets the nearest size."
            warnings.append(Message(text, code="no_fit_criteria", hint=_TOLERANCES_HINT))
        return names, bounds, warnings
