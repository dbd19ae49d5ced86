"""Grouping a survey by a column, and reweighting it to a requested mix of the groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sloper.core.body import find_sex
from sloper.core.errors import ColumnError, OptionError, TooFewPeopleError, format_names, quote
from sloper.core.messages import Text
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.survey import NOT_STATED, Labels, Survey

MAX_GROUPS = 24


def get_groups(survey: Survey, column: str | None) -> Labels:
    """Return each person's label in `column`, or their sex if `column` is None."""
    groups = survey.get_labels(column) if column else survey.sexes
    if (group_count := len(groups.names)) > MAX_GROUPS:
        text = Text("{@group_by}: {} has {:,} groups; the limit is {}.", quote(column or ""), group_count, MAX_GROUPS)
        raise OptionError(text, code="limit_exceeded", column=column, value=group_count)
    return groups


def drop_unknown_group(survey: Survey, column: str | None) -> Survey:
    """Return `survey` without the people who have no label in `column`, which defaults to sex."""
    groups = get_groups(survey, column)
    column = column or "sex"
    if groups.names == (NOT_STATED,):
        raise ColumnError(f"The survey does not state anyone's {column}.", code="missing_column", column=column)
    is_stated = np.array([name != NOT_STATED for name in groups.names])
    return survey.filter_rows(is_stated[groups.codes], f"no {column}")


def require_group_size(groups: Labels, group_index: int, min_count: int, purpose: str) -> None:
    """Raise `TooFewPeopleError` if the group at `group_index` has fewer than `min_count` people.

    `purpose` completes the message's "people needed to".
    """
    name = groups.names[group_index]
    if (person_count := np.count_nonzero(groups.codes == group_index)) < min_count:
        text = f"The group {quote(name)} has {person_count} of the {min_count} people needed to {purpose}."
        hint = Text("Measure more people, or exclude the group with {@where}.")
        raise TooFewPeopleError(text, code="too_few_people", hint=hint, value=int(person_count), group=name)


def reweight_groups(survey: Survey, column: str | None, mix: Mapping[str, float]) -> Survey:
    """Return `survey` reweighted to the shares in `mix`. Groups not in `mix` divide the remainder pro rata."""
    if not mix:
        return survey
    survey = drop_unknown_group(survey, column)
    groups = get_groups(survey, column)
    current_shares = np.bincount(groups.codes, survey.weights) / survey.weights.sum()
    target_shares = np.full(len(current_shares), np.nan)
    for name, share in mix.items():
        group_index = _find_group_index(groups, name, survey.provenance.left_out)
        if not np.isnan(target_shares[group_index]):
            text = Text("{@mix} names {} twice.", quote(groups.names[group_index]))
            raise OptionError(text, code="duplicate_value", value=name)
        target_shares[group_index] = share
        require_group_size(groups, group_index, MIN_REPORTED_COUNT if share else 0, "represent a share of the mix")
    total_share = float(np.nansum(target_shares))
    is_unnamed = np.isnan(target_shares)
    if 1 - total_share < -1e-9 or (1 - total_share > 1e-9 and not is_unnamed.any()):
        text = Text("{@mix} must sum to 100% over the groups {}, got {:.1%}.", format_names(groups.names), total_share)
        raise OptionError(text, code="out_of_range", value=total_share)
    target_shares[is_unnamed] = max(1 - total_share, 0) * current_shares[is_unnamed] / current_shares[is_unnamed].sum()
    shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(groups.names, target_shares, strict=True))
    weights = survey.weights * (target_shares / current_shares)[groups.codes]
    provenance = survey.provenance.with_note(f"Reweighted to a mix of {shares}.")
    survey = replace(survey, weights=weights, provenance=provenance)
    return survey.filter_rows(weights > 1e-12 * weights.max(), "no share of the mix")


def _find_group_index(groups: Labels, name: str, left_out: Mapping[str, int]) -> int:
    """Return the index in `groups.names` of `name`, ignoring case and accepting any spelling of a sex."""
    folded_names = [group.casefold() for group in groups.names]
    for spelling in (name.casefold(), find_sex(name)):
        if spelling in folded_names:
            return folded_names.index(spelling)
    text = Text("{@mix}: the survey has no group {}. It has {}.", quote(name), format_names(groups.names))
    hint = " ".join(f"Left out {count:,}: {reason.replace('_', ' ')}." for reason, count in left_out.items())
    raise OptionError(text, code="invalid_choice", hint=hint, value=name)
