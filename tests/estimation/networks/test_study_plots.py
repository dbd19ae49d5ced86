import json
from dataclasses import replace

import pytest

from sloper.core.units import CM, INCH
from sloper.tasks.train.experiment_plots import plot_experiments


def replace_errors(experiment, errors):
    trials = [replace(trial, rmse=error) for trial, error in zip(experiment.trials, errors, strict=True)]
    return replace(experiment, trials=tuple(trials))


def test_plots_use_display_unit(study):
    experiments = (study.training_size, study.centres, study.sigma, study.alpha)
    for plot, experiment in zip(plot_experiments(study, INCH), experiments, strict=True):
        figure = json.loads(json.dumps(plot.figure, allow_nan=False))
        errors = figure["data"][0]["y"]
        low, high = figure["layout"]["yaxis"]["range"]
        assert errors == pytest.approx([trial.rmse / 25.4 for trial in experiment.trials], abs=1e-6)
        assert low < min(errors) <= max(errors) < high
        assert " in" in plot.result_caption
        assert "200 held-out people" in plot.setup_caption


def test_findings_depend_on_trial_errors(study):
    def get_finding(index, **experiments):
        return plot_experiments(replace(study, **experiments), CM)[index].result_caption

    decreasing, constant = (
        replace_errors(study.training_size, errors) for errors in ([30, 28, 26, 25, 24], [20.2, *[20] * 4])
    )
    assert (
        get_finding(0, training_size=decreasing)
        == "The error is 3.00 cm with 100 people to train on, and 2.40 cm with 180."
    )
    assert get_finding(0, training_size=constant) == "From 100 people to 180, the error stays within 2% of 2.00 cm."
    assert "least with 65 centres" in get_finding(1, centres=replace_errors(study.centres, [25, 20, *[22] * 10]))
    assert "no better than the mean" in get_finding(2)
    assert "no better than the mean" not in get_finding(2, sigma=replace(study.sigma, baseline_rmse=1000))
