"""The files of a trained estimator: the model, and its HTML report."""

from pathlib import Path

from sloper.core.measurements import get_measurement
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.units import UNITS, get_display_unit
from sloper.estimation.estimator import INTERVAL_LEVEL, Estimator
from sloper.estimation.training import FOLD_COUNT, MAX_VALIDATION_ROWS
from sloper.estimation.training_pipeline import ModelStudy
from sloper.files.chart_sentences import format_measure_title
from sloper.files.csv_writer import Cell
from sloper.files.models import MODEL_FORMAT
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.pages import render_page
from sloper.reports.plots import BLUE, GREY, Plot, build_axis, build_plot, to_json_list
from sloper.tasks.saving import OutputFiles, select_writer
from sloper.tasks.train.summary import METHOD_TITLES, build_training_summary, compute_pooled_coverage


def render_model_outputs(model: Estimator, path: Path) -> OutputFiles:
    """Return the model as JSON. `path` must end in .json."""
    return {path: select_writer(path, {".json": MODEL_FORMAT.dump})(model)}


def render_model_study_outputs(study: ModelStudy, path: Path) -> OutputFiles:
    """Return the report if `path` ends in .html, or else the model."""
    if path.suffix.lower() == ".html":
        return {path: _render_report(study)}
    return render_model_outputs(study.model, path)


def _render_report(study: ModelStudy) -> bytes:
    """Return the report as HTML."""
    experiments = []
    if study.experiments:
        from sloper.tasks.train.experiment_plots import plot_experiments  # imports scikit-learn

        experiments = plot_experiments(study.experiments, UNITS[study.unit])
    plots = {format_measure_title(name): _plot_calibration(study, name) for name in study.calibration_curves}
    return render_page(
        "sloper.tasks.train",
        title="Training report",
        summary=build_training_summary(study),
        model=study.model,
        method_title=METHOD_TITLES[study.model.method],
        input_labels=[get_measurement(name).label for name in study.model.inputs],
        coverage_table=_build_coverage_table(study),
        calibration_plots=plots,
        experiments=experiments,
        min_bin_count=MIN_REPORTED_COUNT,
        fold_count=FOLD_COUNT,
        max_validation_rows=MAX_VALIDATION_ROWS,
    )


def _build_coverage_table(study: ModelStudy) -> ReportTable:
    """Return the fraction of held-out values inside their prediction interval, by measurement and method."""
    accuracies = study.methods.values()
    rows: list[list[Cell]] = [
        [format_measure_title(name), output.people, *(accuracy[name].coverage for accuracy in accuracies)]
        for name, output in study.methods[study.model.method].items()
    ]
    rows.append(["All", None, *(compute_pooled_coverage(accuracy) if accuracy else None for accuracy in accuracies)])
    note = f"The share of held-out people whose measurement was inside its {INTERVAL_LEVEL:.0%} interval. "
    note += "Its sampling error is about 6 points with 100 people, and 2 with 1,000."
    columns = [ReportColumn("Measurement", "text"), ReportColumn("People")]
    columns += [ReportColumn(METHOD_TITLES[method], "share") for method in study.methods]
    return ReportTable("Interval coverage", note, columns, rows, len(rows) - 1)


def _plot_calibration(study: ModelStudy, name: str) -> Plot:
    """Plot the mean measured value (y) against the mean estimate (x) in each bin of measurement `name`."""
    unit = get_display_unit(get_measurement(name).kind, study.unit)
    curve = study.calibration_curves[name]
    x, y, sd = (values / unit.factor for values in (curve.estimated, curve.measured, curve.error_deviation))
    limits = to_json_list([min(*x, *(y - sd)), max(*x, *(y + sd))], 2)
    diagonal = {"x": limits, "y": limits, "mode": "lines", "line": {"color": GREY, "width": 1}, "hoverinfo": "skip"}
    bin_trace = {
        "x": to_json_list(x, 2),
        "y": to_json_list(y, 2),
        "error_y": {"array": to_json_list(sd, 2), "color": BLUE, "thickness": 1, "width": 0},
        "mode": "markers",
        "marker": {"color": BLUE},
        "hovertemplate": "estimated %{x}, measured %{y}<extra></extra>",
    }
    x_axis = build_axis(f"Estimated, {unit.name}")
    return build_plot([diagonal, bin_trace], x_axis, build_axis(f"Measured, {unit.name}"), height=260)
