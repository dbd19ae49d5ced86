"""The summary of a trained estimator."""

from collections.abc import Mapping

import numpy as np

from sloper.core.measurements import get_measurement
from sloper.core.units import UNITS, get_display_unit
from sloper.estimation.estimator import INTERVAL_LEVEL, Accuracy
from sloper.estimation.training_pipeline import ModelStudy
from sloper.files.chart_sentences import format_measure_title
from sloper.files.csv_writer import Cell
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary

METHOD_TITLES = {"adapted": "Adapted reference", "rbf": "RBF network", "bp": "Back-propagation", "linear": "Linear"}


def build_training_summary(study: ModelStudy) -> Summary:
    """Return the summary of a trained model. Its one table has the errors."""
    inputs = study.model.inputs
    return Summary(
        metrics={"inputs": inputs, "accuracy": dict(study.model.accuracy)},
        messages=[_format_headline(study), *(f"Skipped: {reason}" for reason in study.skipped.values())],
        tables=[_build_errors_table(study)],
        notes=[*format_row_counts(study.provenance, study.person_count), f"Inputs: {', '.join(inputs)}."],
        input_table=build_columns_table(study.provenance),
    )


def compute_pooled_coverage(accuracy: Mapping[str, Accuracy]) -> float:
    """Return the mean interval coverage of the outputs."""
    return float(np.mean([output.coverage for output in accuracy.values()]))


def _compute_pooled_error(accuracy: Mapping[str, Accuracy], unit: str) -> float | None:
    """Return the RMS error over the outputs that are lengths, in `unit`, or None if there are none."""
    errors = [output.error for name, output in accuracy.items() if get_measurement(name).kind == "length"]
    return float(np.sqrt(np.mean(np.square(errors)))) / UNITS[unit].factor if errors else None


def _format_headline(study: ModelStudy) -> str:
    """Return a sentence with the model's cross-validated RMS error and prediction interval coverage."""
    accuracy = study.model.accuracy
    if not accuracy:
        return "Nobody has both an input and an output, so the model could not be validated."
    clause = f"the {INTERVAL_LEVEL:.0%} intervals contain {compute_pooled_coverage(accuracy):.1%} of measurements"
    error = _compute_pooled_error(accuracy, study.unit)
    if error is None:
        return f"On held-out people, {clause}."
    return f"On held-out people the error is {error:.2f} {study.unit} (root mean square), and {clause}."


def _build_errors_table(study: ModelStudy) -> ReportTable:
    """Return the cross-validated RMS error in display units, by measurement and method, then pooled over lengths."""
    accuracies = study.methods.values()
    rows: list[list[Cell]] = []
    for name in study.methods[study.model.method]:
        unit = get_display_unit(get_measurement(name).kind, study.unit)
        rows.append([format_measure_title(name), *(accuracy[name].error / unit.factor for accuracy in accuracies)])
    rows.append(["All lengths", *(_compute_pooled_error(accuracy, study.unit) for accuracy in accuracies)])
    note = f"The root mean square error on the same held-out people, in {UNITS[study.unit].plural}. "
    note += "The model uses the first method."
    columns = [ReportColumn("Measurement", "text")]
    columns += [ReportColumn(METHOD_TITLES[method], "mean") for method in study.methods]
    return ReportTable("Error by measurement and method", note, columns, rows, len(rows) - 1)
