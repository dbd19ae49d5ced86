"""The metrics and CSV cells of a size chart audit, which a comparison of sizing methods also uses."""

from collections.abc import Iterator
from typing import Any

from sloper.core.metrics import ClassShares, IntervalEstimate
from sloper.core.units import Unit
from sloper.files.csv_writer import CsvRow, build_interval_cells
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import AuditResults, ChartScore, PairedDifference


def format_p_value(difference: PairedDifference) -> str:
    """Return the p-value to three decimal places."""
    return "< 0.001" if difference.p < 0.001 else f"{difference.p:.3f}"


def format_mean_loss(score: ChartScore, unit: Unit) -> str:
    """Return the mean loss in `unit`, with its standard deviation in parentheses."""
    return f"{score.mean_loss.value / unit.factor:.2f} ({score.loss_sd / unit.factor:.2f})"


def build_audit_metrics(audit: Audit) -> dict[str, Any]:
    """Return the number of people, and each chart's scores."""
    charts = {
        name: {
            "sizes": len(audit.charts[name]),
            "fitted_alike": score.common_coverage,
            "fitted": score.fitted,
            "acceptable": _get_acceptable(score.own_classes),
            "acceptable_alike": _get_acceptable(score.common_classes),
            "poor": score.poor,
            "poor_alike": score.common_poor,
            "issue_by": audit.issue_by[name],
            "objective": audit.charts[name].objective,
            "cost": audit.compute_cost(name),
            "cost_alike": audit.compute_cost(name, like_for_like=True),
            "mean_loss_mm": score.mean_loss,
        }
        for name, score in audit.scores.items()
    }
    return {"people": audit.person_count, "charts": charts}


def iter_comparison_rows(audit: Audit, results: AuditResults) -> Iterator[CsvRow]:
    """Yield a CSV row of significance tests for each pair of charts in `results`."""
    for (from_chart, to_chart), comparison in results.comparisons.items():
        row: CsvRow = {"from_chart": from_chart, "to_chart": to_chart, "measures": " ".join(comparison.measures)}
        row |= _build_test_cells("loss", "t", comparison.loss, audit.unit)
        row |= _build_test_cells("fitted", "chi2", comparison.own_coverage)
        row |= _build_test_cells("fitted_alike", "chi2", comparison.common_coverage)
        row |= _build_test_cells("poor", "chi2", comparison.own_poor)
        yield row | _build_test_cells("poor_alike", "chi2", comparison.common_poor)


def build_misfit_cells(good: IntervalEstimate | None, poor: IntervalEstimate | None, suffix: str = "") -> CsvRow:
    """Return the cells of the acceptable and the poor share, with `suffix` after the name of the class."""
    acceptable = _get_acceptable(ClassShares.from_estimates(good, poor))
    return {f"acceptable{suffix}": acceptable and round(acceptable, 6), **build_interval_cells(f"poor{suffix}", poor)}


def _get_acceptable(classes: ClassShares | None) -> float | None:
    """Return the share of acceptable fits, or None if there are no `classes`."""
    return classes.acceptable if classes else None


def _build_test_cells(name: str, statistic: str, difference: PairedDifference | None, unit: str = "") -> CsvRow:
    """Return the cells of one significance test: the change with its interval, the `statistic` and the p-value."""
    cells = build_interval_cells(f"{name}_change", difference.change if difference else None, unit)
    cells[f"{name}_{statistic}"] = difference.statistic if difference else None
    cells[f"{name}_p"] = difference.p if difference else None
    return cells
