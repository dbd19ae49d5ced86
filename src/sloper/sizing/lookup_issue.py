"""Issuing sizes by a chart's printed look-up tables, and warning if it lacks one."""

from collections.abc import Iterator

import numpy as np

from sloper.core.assignment import Assignment
from sloper.core.body import ANY_SEX, SEXES
from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels
from sloper.core.messages import Message
from sloper.core.survey import Survey
from sloper.sizing.assignment.imputed_roster import resolve_sex
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.lookup import BLANK, build_lookup_tables, find_unsurveyed_measures, list_table_sexes
from sloper.sizing.matching import evaluate_sizes, match_sizes


def match_by_lookup(survey: Survey, chart: SizeChart, criteria: FitCriteria, exact: Assignment) -> Assignment | None:
    """Return the sizes that the look-up tables of `chart` give to `survey`, or None if it has no table.

    Anyone whose cell is blank is measured in full, as the table instructs. Anyone whose sex has no table keeps their
    size in `exact`, which is the result of `match_chart`.
    """
    if not (tables := build_lookup_tables(chart)):
        return None
    size_indices, is_special_order = exact.size_index.copy(), exact.is_special_order.copy()
    sexes = np.array([resolve_sex(name, chart.sex) for name in survey.sexes.names])[survey.sexes.codes]
    for table in tables:
        rows = sexes == table.sex if table.sex else slice(None)
        size_indices[rows] = table.find_sizes(survey)[rows]
        is_special_order[rows] = table.find_special_orders(survey)[rows]
    bodies, bounds = survey.matrix(criteria.measures), criteria.build_own_bounds(chart)
    if (is_blank := size_indices == BLANK).any():
        measured = match_sizes(bodies[is_blank], bounds)
        size_indices[is_blank], is_special_order[is_blank] = measured.size_index, measured.is_special_order
    return evaluate_sizes(bodies, bounds, size_indices, is_special_order)


def iter_missing_table_warnings(chart: SizeChart) -> Iterator[Message]:
    """Yield a warning if `chart` has `issue_by`, but no look-up table for a sex that it is for."""
    table_sexes = list_table_sexes(chart)
    missing_sexes = [sex for sex in SEXES if chart.sex in (sex, None) and sex not in table_sexes]
    if not chart.issue_by or ANY_SEX in table_sexes or not missing_sexes:
        return
    if names := find_unsurveyed_measures(chart):
        reason = f"its survey has no {format_labels(names)}"
        hint = "Design or revise it from a survey that has every measurement with a tolerance."
    else:
        reason = "its survey has too few such adults"
        hint = "Survey at least 30 of them, or measure them in full at issue."
    text = f"The chart has no look-up table for {' or '.join(missing_sexes)} wearers, because {reason}."
    yield Message(text, code="no_lookup_table", hint=hint, sexes=missing_sexes, measurements=names)
