"""The files of an audit, and the rows of its CSV tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sloper.core.units import UNITS
from sloper.files.audit_tables import build_misfit_cells, iter_comparison_rows
from sloper.files.csv_writer import CsvRow, build_interval_cells, render_rows_csv
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import AuditResults
from sloper.tasks.audit.report import NO_SIZE_LABEL, render_audit_report
from sloper.tasks.saving import OutputFiles

_CSV_NAMES = ("audit.csv", "audit_groups.csv", "audit_sizes.csv", "audit_comparisons.csv", "audit_moves.csv")
AUDIT_FILES = (*_CSV_NAMES, "audit.html")
_EMPTY_HEADER = ("group", "from_chart", "to_chart")  # the tables of pairs have no rows if there is one chart


def render_audit_outputs(audit: Audit, path: Path) -> OutputFiles:
    """Return the report or audit.csv if `path` has such a suffix, or else every file in that directory."""
    if path.suffix.lower() == ".html":
        return {path: render_audit_report(audit)}
    if path.suffix.lower() == ".csv":
        return {path: _render_csvs(audit)["audit.csv"]}
    return render_audit_directory(audit, path)


def render_audit_directory(audit: Audit, directory: Path) -> OutputFiles:
    """Return each of `AUDIT_FILES`."""
    contents = _render_csvs(audit) | {"audit.html": render_audit_report(audit)}
    return {directory / name: content for name, content in contents.items()}


def _render_csvs(audit: Audit) -> dict[str, bytes]:
    """Return the files by name. All but the first have a `group` column, which is empty for the whole survey."""
    groups = {"": audit.overall, **audit.groups}
    tables = [list(_iter_chart_rows(audit, audit.overall))]
    for iter_rows in (_iter_chart_rows, _iter_size_rows, iter_comparison_rows, _iter_migration_rows):
        tables.append([{"group": group, **row} for group in groups for row in iter_rows(audit, groups[group])])
    return {name: render_rows_csv(rows, _EMPTY_HEADER) for name, rows in zip(_CSV_NAMES, tables, strict=True)}


def _iter_chart_rows(audit: Audit, results: AuditResults) -> Iterator[CsvRow]:
    """Yield a CSV row for each chart in `results`, with its fit classes and its loss in `audit.unit`.

    The "_alike" columns use the same fit criteria for all charts, and the others each chart's own.
    """
    for name, score in results.scores.items():
        yield {
            "chart": name,
            "sizes": len(audit.charts[name]),
            "people": score.person_count,
            **build_interval_cells("fitted", score.fitted),
            **build_interval_cells("fitted_alike", score.common_coverage),
            **build_interval_cells("mean_loss", score.mean_loss, audit.unit),
            f"total_loss_{audit.unit}": round(score.total_loss / UNITS[audit.unit].factor, 3),
            "rare_sizes": len(score.rare_sizes),
            **build_misfit_cells(score.fitted, score.poor),
            **build_misfit_cells(score.common_coverage, score.common_poor, "_alike"),
            "special_orders": round(score.special_order_share, 6) if score.poor else None,
            "issue_by": " ".join(audit.issue_by[name]),
        }


def _iter_size_rows(_: Audit, results: AuditResults) -> Iterator[CsvRow]:
    """Yield a CSV row for each size of each chart, with the fraction of people assigned to it."""
    for name, score in results.scores.items():
        for size, share in score.shares.items():
            yield {
                "chart": name,
                "size": size,
                "share": round(share, 6),
                "rare": str(size in score.rare_sizes).lower(),
                "good_share": round(score.good_shares[size], 6) if score.fitted else None,
            }


def _iter_migration_rows(audit: Audit, results: AuditResults) -> Iterator[CsvRow]:
    """Yield a CSV row for each nonzero transition between two charts' sizes, with its fraction of all people."""
    for (old_chart, new_chart), comparison in results.comparisons.items():
        old_sizes, new_sizes = ((*audit.charts[name].names, NO_SIZE_LABEL) for name in (old_chart, new_chart))
        for old_index, new_index in np.argwhere(comparison.transitions):
            sizes = {"from_size": old_sizes[old_index], "to_size": new_sizes[new_index]}
            share = round(float(comparison.transitions[old_index, new_index]), 8)
            yield {"from_chart": old_chart, "to_chart": new_chart, **sizes, "share": share}
