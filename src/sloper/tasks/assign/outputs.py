"""Size assignments as a table: the roster's columns, then each person's size and its fit."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from sloper.core.measurements import get_measurement
from sloper.core.units import get_display_unit
from sloper.files.roster_columns import append_to_roster, build_enum_series, build_sparse_series, join_flagged_names
from sloper.files.surveys.write import DECIMAL_PLACES
from sloper.sizing.assignment.choices import NO_SIZE
from sloper.sizing.assignment.results import CLASS_LABELS, FINDINGS, AssignmentStatus, Issue
from sloper.tasks.saving import OutputFiles, render_table


def render_issue_outputs(issue: Issue, path: Path) -> OutputFiles:
    """Return the table of size assignments `issue` as one file, in the format of `path`'s suffix."""
    return render_table(build_assignment_frame(issue), path)


def build_assignment_frame(issue: Issue) -> pl.DataFrame:
    """Return the table of assigned.csv, with lengths in `issue.unit`."""
    row_count = len(issue)
    columns = _build_choice_columns(issue, 0, "")
    columns["status"] = build_enum_series([status.label for status in AssignmentStatus], issue.statuses)
    columns |= _build_choice_columns(issue, 1, "second_")
    for header, (sign, threshold) in FINDINGS.items():
        masks = {name: sign * positions > threshold for name, positions in issue.range_positions.items()}
        columns[header] = join_flagged_names(masks, row_count)
    for name, offsets in issue.offsets.items():
        unit = get_display_unit(get_measurement(name).kind, issue.unit)
        rounded_offsets = np.round(offsets / unit.factor, DECIMAL_PLACES[unit.name]) + 0.0  # converts -0.0 to 0.0
        columns[f"{name}_over_{unit.name}"] = pl.Series(rounded_offsets, nan_to_null=True)
    columns["estimated"] = join_flagged_names(issue.estimated, row_count)
    columns["warning"] = build_sparse_series(issue.warnings, row_count)
    columns["problem"] = build_sparse_series(issue.problems, row_count)
    label_columns = _build_label_columns(issue, columns)
    return append_to_roster(issue.roster, {"size": columns["size"], **label_columns, **columns}, issue.unit)


def _build_choice_columns(issue: Issue, choice_index: int, prefix: str) -> dict[str, pl.Series]:
    """Return the columns of the first choice if `choice_index` is 0, or of the second if it is 1."""
    choices = issue.choices
    indices = choices.size_indices[choice_index]
    names = [size.name for size in issue.all_sizes]
    distinct_names = list(dict.fromkeys(names))  # both charts can have the same name
    codes = np.array([*map(distinct_names.index, names), len(distinct_names)])  # `NO_SIZE` indexes the last item
    columns = {"size": build_enum_series([*distinct_names, None], codes[indices])}
    if issue.old_chart and not choice_index:  # a second choice is always from the new chart
        chart_codes = np.where(indices == NO_SIZE, 2, issue.is_old_stock)
        columns["chart"] = build_enum_series(["new", "old", None], chart_codes)
    if issue.has_fit_criteria:
        columns["fit_class"] = build_enum_series(CLASS_LABELS, choices.fit_classes[choice_index])
        columns["fits"] = pl.Series(choices.fits[choice_index])
        headers = ("probability",) if choice_index else ("probability", "acceptable_probability")
        for header, probabilities in zip(headers, choices.class_probabilities[:, choice_index], strict=False):
            columns[header] = pl.Series(probabilities.astype(float).round(2), nan_to_null=True)
    else:
        columns["fit_class"] = build_sparse_series({}, len(issue))
        columns["fits"] = build_sparse_series({}, len(issue), pl.Boolean)
    return {prefix + header: cells for header, cells in columns.items()}


def _build_label_columns(issue: Issue, reserved_headers: Collection[str]) -> dict[str, pl.Series]:
    """Return the first choice's other names, such as UK and EU. Any of `reserved_headers` gets a suffix."""
    sizes = issue.all_sizes
    old_headers = issue.old_chart.label_headers if issue.old_chart else ()
    columns = {}
    for header in dict.fromkeys([*issue.chart.label_headers, *old_headers]):
        labels = pl.Series([*(size.labels.get(header) or None for size in sizes), None], dtype=pl.String)
        name = f"{header} (chart)" if header in reserved_headers else header
        columns[name] = labels.gather(issue.choices.size_indices[0])  # `NO_SIZE` indexes the last item
    return columns
