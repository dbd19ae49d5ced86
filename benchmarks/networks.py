"""Replicate the paper's comparison of estimators: `python -m benchmarks.networks DATA_DIRECTORY`.

The directory holds papers/leggings_table4_train.csv, papers/leggings_table5_test.csv and surveys/ansur1_male.csv.
"""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import sloper
from sloper.core.survey import Labels
from sloper.core.units import CM
from sloper.estimation.networks.fitting import fit_network
from sloper.estimation.networks.regressor import RBFRegressor
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.networks.study import run_study

INPUTS = ("waist_girth", "abdomen_girth", "hip_girth", "stature")
OUTPUTS = (
    *("waist_height", "abdomen_height", "hip_height", "crotch_height", "knee_height"),
    *("crotch_length", "thigh_girth", "knee_girth"),
)
SEED_COUNT = 10
DRAW_COUNT = 50
LONG_EPOCHS = 20_000

# From the paper, in cm.
PRINTED_ERRORS = {
    "Printed: RBF": (3.08, 3.02, 1.85, 1.05, 1.93, 3.93, 1.46, 1.02),
    "Printed: back-propagation": (3.12, 3.78, 2.00, 1.11, 2.09, 4.05, 1.74, 1.11),
    "Printed: linear": (3.19, 3.76, 2.09, 2.07, 2.01, 5.99, 2.59, 1.40),
}
EXAMPLE_INPUTS = (68.9, 77.2, 88.9, 171.8)
EXAMPLE_MEASURED = (105.8, 94.7, 82.8, 77.4, 45.2, 77.2, 49.2, 35.4)
EXAMPLE_PRINTED = (106, 94.1, 83.2, 77.6, 45.9, 74.9, 48.8, 35.2)

# Each person is a row of the inputs and then the outputs, in mm.
X, Y = np.s_[:, : len(INPUTS)], np.s_[:, len(INPUTS) :]
Split = tuple[np.ndarray, np.ndarray]


def predict_with_network(
    method: str, train: np.ndarray, inputs: np.ndarray, seed: int, **options: object
) -> np.ndarray:
    """Predict `inputs` with the kind of network that a model file stores, fitted to `train`."""
    network = fit_network(method, train[X], train[Y], np.ones(len(train)), NetworkSettings(**options), seed)
    return network.predict(inputs)


def predict_with_regressor(train: np.ndarray, inputs: np.ndarray, seed: int, **options: object) -> np.ndarray:
    """Predict `inputs` with an `RBFRegressor` fitted to `train`."""
    return RBFRegressor(random_state=seed, **options).fit(train[X], train[Y]).predict(inputs)


def predict_after_long_training(train: np.ndarray, inputs: np.ndarray, seed: int) -> np.ndarray:
    """Predict `inputs` with the published solver, run for `LONG_EPOCHS` at its cross-validated sigma."""
    sigma = RBFRegressor(solver="published", random_state=seed).fit(train[X], train[Y]).sigma_
    return predict_with_regressor(train, inputs, seed, solver="published", sigma=sigma, epochs=LONG_EPOCHS)


def predict_with_default(train: np.ndarray, inputs: np.ndarray, seed: int) -> np.ndarray:
    """Predict `inputs` with the default method of `train_model`."""
    model = sloper.train_model(build_male_survey(train, INPUTS + OUTPUTS), inputs=INPUTS, outputs=OUTPUTS, seed=seed)
    estimates = sloper.estimate_people(build_male_survey(inputs, INPUTS), model=model)
    return np.column_stack([estimates.values[name] for name in OUTPUTS])


def build_male_survey(values: np.ndarray, names: Sequence[str]) -> sloper.Survey:
    """Return an unweighted male survey with a column of `values` for each of `names`."""
    columns = dict(zip(names, values.T, strict=True))
    sexes = Labels.from_constant("male", len(values))
    return sloper.Survey(columns, np.ones(len(values)), labels={"sex": sexes})


METHODS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {
    "The training mean": lambda train, inputs, _: np.tile(train[Y].mean(axis=0), (len(inputs), 1)),
    "RBF as published, sigma 0.012": partial(predict_with_regressor, solver="published", sigma=0.012),
    "RBF as published": partial(predict_with_regressor, solver="published"),
    f"RBF as published, {LONG_EPOCHS:,} epochs": predict_after_long_training,
    "RBF solved directly": predict_with_regressor,
    "`rbf --solver published`": partial(predict_with_network, "rbf", solver="published"),
    "`rbf`": partial(predict_with_network, "rbf"),
    "`bp`": partial(predict_with_network, "bp"),
    "`linear`": partial(predict_with_network, "linear"),
    "Sloper's default": predict_with_default,
}


def print_header(*headings: str) -> None:
    """Print the header of a Markdown table."""
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")


def print_row(name: str, values: Iterable[float], *extra_cells: str, decimals: int = 2) -> None:
    """Print a table row of `name`, `values` rounded to `decimals`, and `extra_cells`."""
    print(f"| {' | '.join([name, *(f'{value:.{decimals}f}' for value in values), *extra_cells])} |", flush=True)


def append_pooled_error(errors: Sequence[float]) -> list[float]:
    """Return `errors` followed by their root mean square."""
    return [*errors, np.sqrt(np.mean(np.square(errors)))]


def print_comparison(splits: Sequence[Split], independent_axis: int) -> None:
    """Print each method's RMSE. Standard errors are over `independent_axis`: 0 for splits, 1 for people."""
    squared_errors = {
        name: np.square([method(train, test[X], seed) - test[Y] for seed, (train, test) in enumerate(splits)])
        / CM.factor**2
        for name, method in METHODS.items()
    }
    case_mses_by_method = {name: errors.mean(axis=(1 - independent_axis, 2)) for name, errors in squared_errors.items()}
    linear_mses = case_mses_by_method["`linear`"]
    print_header("Method", *OUTPUTS, "Pooled", "Standard error", "Minus linear")
    for name, case_mses in case_mses_by_method.items():
        error = np.sqrt(case_mses.mean())
        linear_error = np.sqrt(linear_mses.mean())
        # The delta method: d sqrt(x) = dx / (2 sqrt(x)).
        standard_error, paired_standard_error = (
            np.std(influences, ddof=1) / np.sqrt(len(influences)) / 2
            for influences in (case_mses / error, case_mses / error - linear_mses / linear_error)
        )
        errors = np.sqrt(squared_errors[name].mean(axis=(0, 1)))
        print_row(
            name,
            [*append_pooled_error(errors), standard_error],
            f"{error - linear_error:+.3f} ± {paired_standard_error:.3f}",
        )


def report_printed_rows(train: np.ndarray, test: np.ndarray) -> None:
    """Compare the methods on the paper's printed training and test rows."""
    print(f"\nThe printed rows: {len(train)} to train and {len(test)} to test, over {SEED_COUNT} seeds")
    print_comparison([(train, test)] * SEED_COUNT, independent_axis=1)
    for name, errors in PRINTED_ERRORS.items():
        print_row(name, append_pooled_error(errors), "", "")
    min_mses = np.square((predict_with_network("linear", test, test[X], 0) - test[Y]) / CM.factor).mean(axis=0)
    print_row("Linear, fitted to the test rows themselves", append_pooled_error(np.sqrt(min_mses)), "", "")
    print(f"\nThat last fit's mean square is {min_mses.mean():.2f} cm².")


def report_worked_example(train: np.ndarray) -> None:
    """Print each method's estimates for the paper's worked example."""
    print("\nThe worked example, trained on the printed rows with seed 0")
    print_header("Method", *OUTPUTS, "Error")
    estimates = {
        name: method(train, CM.factor * np.array([EXAMPLE_INPUTS]), 0)[0] / CM.factor
        for name, method in METHODS.items()
    }
    for name, values in ({"Measured": EXAMPLE_MEASURED, "Printed: RBF": EXAMPLE_PRINTED} | estimates).items():
        print_row(name, values, f"{append_pooled_error(np.subtract(values, EXAMPLE_MEASURED))[-1]:.2f}", decimals=1)


def report_ansur(men: np.ndarray) -> None:
    """Compare the methods on random draws of ANSUR I men, and repeat the paper's four experiments."""
    draws = [np.random.default_rng(seed).choice(men, 200, replace=False) for seed in range(DRAW_COUNT)]
    print(f"\nANSUR I: {DRAW_COUNT} draws of 180 men to train and 20 to test, from {len(men):,}")
    print_comparison([(draw[:180], draw[180:]) for draw in draws], independent_axis=0)
    for solver in ("published", "direct"):
        print(f"\nThe four experiments on the first draw, with the {solver} solver")
        study = run_study(draws[0][X], draws[0][Y], np.ones(200), NetworkSettings(solver=solver), seed=0)
        print_header(
            "Experiment", "People", "Centres", "Sigma", "Alpha", "Error", "Error of the mean", "Epochs", "Seconds"
        )
        for name, experiment in vars(study).items():
            for trial in experiment.trials:
                settings = (
                    f"{value:g}" for value in (trial.training_size, trial.centre_count, trial.sigma, trial.alpha)
                )
                errors = (trial.rmse / CM.factor, experiment.baseline_rmse / CM.factor)
                print_row(" | ".join([name, *settings]), errors, f"{trial.epochs:.0f}", f"{trial.seconds:.3f}")


def main(directory: Path) -> None:
    """Print every comparison, from the data in `directory`."""

    def read_matrix(path: str, **options: str) -> np.ndarray:
        return (
            sloper.read_survey(directory / path, **options).select_complete(INPUTS + OUTPUTS).matrix(INPUTS + OUTPUTS)
        )

    train, test = (
        read_matrix(f"papers/leggings_{name}.csv", input_unit="cm") for name in ("table4_train", "table5_test")
    )
    report_printed_rows(train, test)
    report_worked_example(train)
    report_ansur(read_matrix("surveys/ansur1_male.csv"))


if __name__ == "__main__":
    directory = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("SLOPER_DATA")
    main(Path(directory or sys.exit(__doc__)))
