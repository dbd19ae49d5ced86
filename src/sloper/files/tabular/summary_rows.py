"""Detecting summary rows, such as totals and averages, among rows of people."""

import re

import numpy as np
import polars as pl

from sloper.core.arrays import Mask
from sloper.files.tabular.cells import parse_numbers

TOTAL_PATTERN = (
    r"(grand |sub-? ?)?totals?( (items|units|pieces|stock|qty|quantity|people|men|women|(of|for|on) .*))?( ?[:(].*)?"
)
_STATISTIC_PATTERN = (
    r"(overall |grand )?(mean|averages?|avg|median|m(in|ax)imum|count|st\.?d\.? ?(dev)?|stdev|standard deviation"
    r"|variance|[0-9]{1,2}(st|nd|rd|th)? ?(percentile|%ile)|percentile [0-9]{1,2})"
)
SUMMARY_PATTERN = rf"(?i)^({TOTAL_PATTERN}|{_STATISTIC_PATTERN}( values?| height| weight| of .*| \(.*)?)\W*$"
AMBIGUOUS_SUMMARY_PATTERN = r"(?i)^(min|max|sum|sd|mode|range)\W*$"
_SUBTOTAL_PATTERN = r"(?i) (total|average|avg|mean)$|^(all|overall|gesamt|summe|mittelwert|moyenne|promedio)( |$)"
_MAX_SUBTOTAL_COUNT = 200
_MAX_FOOTER_ROWS = 8
_MIN_CATEGORY_COUNT = 3
_MIN_CATEGORY_SHARE = 0.15


def find_summary_rows(rows: pl.DataFrame, labels: pl.Series, is_excluded: Mask, keep_all_rows: bool) -> Mask:
    """Return the mask of summary rows among `rows`.

    Max, Min and Sum are also people's names, so those rows are summaries only if they contain no other word. If many
    rows are labelled "Average", it is a body build, like "Slim".

    Args:
        rows: The rows below the header.
        labels: The leading text of each row.
        is_excluded: The rows already known not to be people.
        keep_all_rows: Whether to return only trailing rows, from the first certain summary, as a roster requires.
    """
    regexes = SUMMARY_PATTERN, AMBIGUOUS_SUMMARY_PATTERN, _SUBTOTAL_PATTERN
    matches = np.zeros((len(regexes), len(labels)), bool)
    indices = labels.str.contains("|".join(regexes)).arg_true().to_numpy()  # a single pass over a large file
    matches[:, indices] = [labels.gather(indices).str.contains(regex).to_numpy() for regex in regexes]
    is_certain, is_ambiguous, is_subtotal = matches
    if is_certain.any():
        is_average = (labels.str.to_lowercase() == "average").fill_null(False).to_numpy()
        if is_average.sum() >= max(_MIN_CATEGORY_COUNT, _MIN_CATEGORY_SHARE * len(labels)):
            is_certain &= ~is_average
    is_certain[_verify_subtotals(rows, is_subtotal & ~is_certain, ~is_excluded & ~is_certain & ~is_subtotal)] = True
    is_certain[_find_footer_rows(rows, ~is_excluded & ~is_certain)] = True
    indices = np.flatnonzero(is_ambiguous)
    word_counts = rows[indices].select(pl.sum_horizontal(pl.all().str.contains(r"\p{L}"))).to_series().to_numpy()
    is_summary = is_certain.copy()
    is_summary[indices[word_counts == 1]] = True
    if not keep_all_rows:
        return is_summary
    is_trailing = np.logical_and.accumulate((is_summary | is_excluded)[::-1])[::-1]
    return is_summary & np.logical_or.accumulate(is_certain & is_trailing)


def _verify_subtotals(rows: pl.DataFrame, is_candidate: Mask, is_person: Mask) -> list[int]:
    """Return the indices of rows such as "Leeds Average", if at least half of them aggregate the rows above."""
    indices = np.flatnonzero(is_candidate).tolist()
    if not 0 < len(indices) <= _MAX_SUBTOTAL_COUNT:
        return []
    person_indices = np.flatnonzero(is_person)
    groups = np.split(person_indices, np.searchsorted(person_indices, indices))
    verified_count = sum(_is_aggregate(rows[index], rows[group]) for group, index in zip(groups, indices, strict=False))
    return indices if 2 * verified_count >= len(indices) else []


def _find_footer_rows(rows: pl.DataFrame, is_person: Mask) -> list[int]:
    """Return the indices of trailing summary rows whose label is missing or is in a later column."""
    person_indices = np.flatnonzero(is_person)
    indices = []
    for index in person_indices[::-1][:_MAX_FOOTER_ROWS].tolist():
        row = [(cell or "").strip() for cell in rows.row(index)]
        has_label = any(re.match(SUMMARY_PATTERN, cell) for cell in row)
        if not has_label and row[0]:
            break
        indices_above = person_indices[person_indices < index]
        lacks_name = not row[0] and len(indices_above) > 0 and not rows.to_series().gather(indices_above).has_nulls()
        has_no_other_word = sum(cell[:1].isalpha() for cell in row) == int(has_label)
        is_candidate = (has_label or lacks_name) and has_no_other_word
        if not ((has_label and lacks_name) or (is_candidate and _is_aggregate(rows[index], rows[indices_above]))):
            break
        indices.append(index)
    return indices


def _is_aggregate(row: pl.DataFrame, person_rows: pl.DataFrame) -> bool:
    """Return whether the numbers in `row` are all sums, or all means, of `person_rows`, to their printed precision."""
    numbers = {cells.name: value for cells in row if np.isfinite(value := float(parse_numbers(cells).values[0]))}
    if person_rows.height < 2 or len(numbers) < 2:
        return False
    is_sum = is_mean = True
    for name, value in numbers.items():
        values = parse_numbers(person_rows[name]).values
        column_sum = float(np.nansum(values))
        value_count = int(np.count_nonzero(~np.isnan(values)))
        tolerance = 0.501 * 10 ** -len(f"{value:.3f}".rstrip("0").partition(".")[2])
        is_sum &= abs(column_sum - value) < tolerance
        is_mean &= value_count > 0 and abs(column_sum / value_count - value) < tolerance
        if not (is_sum or is_mean):
            return False
    return True
