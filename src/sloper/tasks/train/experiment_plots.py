"""The plots of the paper's four experiments on the RBF network."""

# ruff: noqa: RUF001  (the paper's Greek names)

from collections.abc import Sequence
from dataclasses import dataclass

from sloper.core.units import Unit
from sloper.estimation.networks.study import Experiment, NetworkStudy
from sloper.reports.plots import BLUE, GREY, ORANGE, Plot, build_axis, build_plot, to_json_list

_RELATIVE_TOLERANCE = 0.02  # errors within this fraction of each other are reported as equal
_MIN_HALF_RANGE = 0.04  # as a fraction of the error, so that an axis does not magnify noise into a trend
_PUBLISHED_SIGMA = 0.012


@dataclass(frozen=True)
class ExperimentPlot:
    """One experiment's plot, with a sentence on its result and one on the settings that were held constant."""

    title: str
    result_caption: str
    setup_caption: str
    figure: Plot


def plot_experiments(study: NetworkStudy, unit: Unit) -> list[ExperimentPlot]:
    """Return a plot for each experiment, with errors in the length `unit`."""
    return [
        _plot_training_size(study.training_size, unit),
        _plot_centre_count(study.centres, unit),
        _plot_sigma(study.sigma, unit),
        _plot_alpha(study.alpha, unit),
    ]


def _plot_training_size(experiment: Experiment, unit: Unit) -> ExperimentPlot:
    """Plot the RMS error in `unit` against the number of people in the training set."""
    first_trial = experiment.trials[0]
    last_trial = experiment.trials[-1]
    sample_sizes = [trial.training_size for trial in experiment.trials]
    scope = f"From {sample_sizes[0]:,} people to {sample_sizes[-1]:,}"
    result_caption = _describe_constant_error(experiment, unit, scope) or (
        f"The error is {_format_error(first_trial.rmse, unit)} with {sample_sizes[0]:,} people to train on, "
        f"and {_format_error(last_trial.rmse, unit)} with {sample_sizes[-1]:,}."
    )
    figure = _plot_errors(experiment, sample_sizes, build_axis("People trained on"), unit)
    return ExperimentPlot("Training size", result_caption, _describe_setup(experiment, "people"), figure)


def _plot_centre_count(experiment: Experiment, unit: Unit) -> ExperimentPlot:
    """Plot the RMS error in `unit` against the number of RBF centres (hidden units)."""
    centre_counts = [trial.centre_count for trial in experiment.trials]
    best_trial = experiment.best_trial
    worst_trial = max(experiment.trials, key=lambda trial: trial.rmse)
    scope = f"From {centre_counts[0]} centres to {centre_counts[-1]}"
    result_caption = _describe_constant_error(experiment, unit, scope) or (
        f"The error is least with {best_trial.centre_count} centres, at {_format_error(best_trial.rmse, unit)}, "
        f"and greatest with {worst_trial.centre_count}, at {_format_error(worst_trial.rmse, unit)}."
    )
    figure = _plot_errors(experiment, centre_counts, build_axis("Centres"), unit)
    return ExperimentPlot("Number of centres", result_caption, _describe_setup(experiment, "centres"), figure)


def _plot_sigma(experiment: Experiment, unit: Unit) -> ExperimentPlot:
    """Plot the RMS error in `unit` against the RBF width `sigma`, on a log axis."""
    sigmas = [trial.sigma for trial in experiment.trials]
    best_trial = experiment.best_trial
    published_trial = experiment.trials[sigmas.index(_PUBLISHED_SIGMA)]
    is_near_baseline = published_trial.rmse > (1 - _RELATIVE_TOLERANCE) * experiment.baseline_rmse
    remark = ", which is little or no better than the mean" if is_near_baseline else ""
    result_caption = _describe_constant_error(experiment, unit, "For every width") or (
        f"The error is least at σ = {best_trial.sigma:g}, at {_format_error(best_trial.rmse, unit)}; "
        f"the paper's {_PUBLISHED_SIGMA} gives {_format_error(published_trial.rmse, unit)}{remark}."
    )
    figure = _plot_errors(experiment, sigmas, build_axis("σ", type="log", dtick=1), unit, show_baseline=True)
    return ExperimentPlot("Width, σ", result_caption, _describe_setup(experiment, "sigma"), figure)


def _plot_alpha(experiment: Experiment, unit: Unit) -> ExperimentPlot:
    """Plot the RMS error in `unit`, and the epochs run, against the weight decay factor `alpha`."""
    alphas = [trial.alpha for trial in experiment.trials]
    first_trial = experiment.trials[0]
    last_trial = experiment.trials[-1]
    result_caption = _describe_constant_error(experiment, unit, "For every decay") or (
        f"The error is {_format_error(first_trial.rmse, unit)} after {first_trial.epochs:,.0f} epochs "
        f"at α = {first_trial.alpha:g}, and {_format_error(last_trial.rmse, unit)} after {last_trial.epochs:,.0f} "
        f"at α = {last_trial.alpha:g}, where weights do not decay."
    )
    figure = _plot_errors(experiment, alphas, build_axis("α"), unit, show_baseline=True)
    epochs = [trial.epochs for trial in experiment.trials]
    bars = {"type": "bar", "name": "Epochs", "x": alphas, "y": to_json_list(epochs, 0), "yaxis": "y2"}
    figure["data"].append(bars | {"marker": {"color": GREY}, "opacity": 0.3, "hovertemplate": "%{y:,} epochs"})
    epochs_axis = build_axis("Epochs, as bars", overlaying="y", side="right", showgrid=False, tickmode="auto")
    figure["layout"]["yaxis2"] = epochs_axis
    return ExperimentPlot("Weight decay, α", result_caption, _describe_setup(experiment, "alpha"), figure)


def _describe_constant_error(experiment: Experiment, unit: Unit, scope: str) -> str:
    """Return a sentence that starts with `scope` if the varied setting has no effect on the error, or else ""."""
    min_error = experiment.best_trial.rmse
    if max(trial.rmse for trial in experiment.trials) > (1 + _RELATIVE_TOLERANCE) * min_error:
        return ""
    return f"{scope}, the error stays within {_RELATIVE_TOLERANCE:.0%} of {_format_error(min_error, unit)}."


def _describe_setup(experiment: Experiment, varied_setting: str) -> str:
    """Return a caption of the constant settings. `varied_setting` is "people", "centres", "sigma" or "alpha"."""
    trial = experiment.trials[0]
    settings = {
        "people": f"{trial.training_size:,} people to train on",
        "centres": f"{trial.centre_count} {'centres' if trial.centre_count > 1 else 'centre'}",
        "sigma": f"σ = {trial.sigma:g}",
    }
    if experiment.solver != "direct":
        settings["alpha"] = f"α = {trial.alpha:g}"
    constants = ", ".join(text for name, text in settings.items() if name != varied_setting)
    text = f"Held constant: {constants}, the {experiment.kernel} kernel and the {experiment.solver} solver."
    return f"{text} Scored on {experiment.test_size:,} held-out people."


def _plot_errors(
    experiment: Experiment, x: Sequence[float], x_axis: Plot, unit: Unit, show_baseline: bool = False
) -> Plot:
    """Plot each trial's RMS error. The baseline is the error of predicting the mean for everyone."""
    errors = [trial.rmse / unit.factor for trial in experiment.trials]
    line = {"x": list(x), "y": to_json_list(errors), "mode": "lines+markers", "line": {"color": BLUE}}
    line["hovertemplate"] = f"%{{x}}: %{{y:.3f}} {unit.name}<extra></extra>"
    shapes = []
    if show_baseline:
        baseline = experiment.baseline_rmse / unit.factor
        y_range = [0, 1.16 * max(*errors, baseline)]
        label = {"text": "Predicting the mean", "textposition": "middle", "yanchor": "bottom", "padding": 5}
        style = {"line": {"color": ORANGE, "width": 1}, "label": label | {"font": {"color": ORANGE}}}
        shapes.append({"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": baseline, "y1": baseline, **style})
    else:
        middle = (min(errors) + max(errors)) / 2
        half_range = max(1.2 * (max(errors) - middle), _MIN_HALF_RANGE * middle)
        y_range = [middle - half_range, middle + half_range]
    y_axis = build_axis(f"Root mean square error, {unit.name}", range=to_json_list(y_range))
    return build_plot([line], x_axis, y_axis, height=280, shapes=shapes)


def _format_error(error: float, unit: Unit) -> str:
    """Return an RMS `error`, given in mm, as text in `unit`."""
    return f"{error / unit.factor:.{1 if unit.name == 'mm' else 2}f} {unit.name}"
