"""Selecting fit models: the surveyed people closest to each size, and those at its extremes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.body import SEXES, Sex
from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, TooFewPeopleError
from sloper.core.fit import Fit
from sloper.core.messages import Message
from sloper.core.survey import Survey
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.matching import match_sizes


@dataclass(frozen=True)
class FitModel:
    """A person to fit one size on.

    Attributes:
        size: The size's name.
        person: The person's id, or else their 1-based position in the survey.
        roles: Why they were selected, such as "closest" or "largest chest_girth".
        measurements: Their measurements, in mm or kg.
        distance: Their Euclidean distance from the size's body, in mm.
    """

    size: str
    person: str
    roles: tuple[str, ...]
    measurements: Mapping[str, float]
    distance: float


def select_fit_models(
    chart: SizeChart, survey: Survey, sex: Sex | None, default_fit: Fit | None, closest_count: int
) -> list[FitModel]:
    """Return each size's fit models, selected from the people of `sex` whose best size it is, with a good fit.

    `default_fit` applies if `chart` has neither tolerances nor ranges.
    """
    criteria = FitCriteria([chart], survey.columns, None if chart.fit or chart.sizes[0].ranges else default_fit)
    if not criteria.loss_measures:
        text = f"Fit models cannot be selected: the survey has none of {', '.join(chart.measures)}."
        raise ColumnError(text, code="missing_column")
    bodies = survey.matrix(criteria.measures)
    bounds = criteria.build_own_bounds(chart)
    is_eligible = np.array([not sex or name == sex or name not in SEXES for name in survey.sexes.names])
    rows = np.flatnonzero(is_eligible[survey.sexes.codes] & ~np.isnan(bodies).any(axis=1))
    if not len(rows):
        text = f"The survey has no {sex or 'eligible'} people with {', '.join(criteria.measures)}."
        raise TooFewPeopleError(text, code="too_few_people")
    matches = match_sizes(bodies[rows], bounds)
    models = []
    for size_index, size in enumerate(chart.names):
        wearer_rows = rows[(matches.size_index == size_index) & matches.fits]
        distances = np.linalg.norm((bodies[wearer_rows] - bounds.sizes[size_index])[:, bounds.loss_mask], axis=1)
        for index, roles in _assign_roles(distances, bodies[wearer_rows], criteria.measures, closest_count).items():
            row_index = int(wearer_rows[index])
            person = str(row_index + 1 if survey.ids is None else survey.ids[row_index])
            measurements = dict(zip(criteria.measures, bodies[row_index].tolist(), strict=True))
            models.append(FitModel(size, person, tuple(roles), measurements, float(distances[index])))
    return models


def find_survey_warnings(chart: SizeChart, survey: Survey) -> list[Message]:
    """Return a warning if `survey` lacks some of the chart's measurements, and one if it lacks ids."""
    warnings = []
    if missing_names := [name for name in chart.measures if name not in survey.columns]:
        text = f"The survey has no {', '.join(missing_names)}, so fit models are selected without it."
        warnings.append(Message(text, code="missing_column", measurement=missing_names[0]))
    if survey.ids is None:
        warnings.append(Message("The survey has no ids, so fit models are numbered in row order.", code="missing_ids"))
    return warnings


def _assign_roles(distances: Floats, bodies: Floats, names: Sequence[str], closest_count: int) -> dict[int, list[str]]:
    """Return the roles of the selected `bodies` by row index. A tie at an extreme goes to the closest body."""
    order = np.argsort(distances, kind="stable")
    roles = {int(index): ["closest"] for index in order[:closest_count]}
    for name, values in zip(names, bodies[order].T, strict=True):
        if len(values) and np.ptp(values):
            roles.setdefault(int(order[values.argmin()]), []).append(f"smallest {name}")
            roles.setdefault(int(order[values.argmax()]), []).append(f"largest {name}")
    return roles
