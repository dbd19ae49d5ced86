"""Print how accurately estimators transfer between surveys: `python -m benchmarks.accuracy SURVEY_DIRECTORY`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import sloper

INPUTS = ["stature", "weight"]
OUTPUTS = ["abdomen_girth", "hip_girth"]  # the only other body dimensions in NHANES
DRAW_COUNTS = {10: 40, 1000: 5}  # by training set size


def score_model(people: sloper.Survey, model: sloper.Estimator | None) -> tuple[float, float]:
    """Return the weighted mean squared error in cm², and the coverage of the prediction intervals."""
    estimates = sloper.estimate_people(replace(people, columns={name: people[name] for name in INPUTS}), model=model)
    predictions, low, high = (
        np.array([columns[name] for name in OUTPUTS]).T for columns in (estimates.values, estimates.low, estimates.high)
    )
    actual = people.matrix(OUTPUTS)
    is_estimated = ~np.isnan(predictions[:, 0])
    squared_errors = np.square(predictions - actual).mean(axis=1) / 100
    coverages = ((low <= actual) & (actual <= high)).mean(axis=1)
    weights = people.weights[is_estimated]
    return np.average(squared_errors[is_estimated], weights=weights), np.average(
        coverages[is_estimated], weights=weights
    )


def train_estimator(people: sloper.Survey) -> sloper.Estimator:
    """Return an estimator of `OUTPUTS` from `INPUTS`."""
    return sloper.train_model(people, inputs=INPUTS, outputs=OUTPUTS)


def score_local_training(people: sloper.Survey, train_size: int, draw_count: int) -> tuple[float, float]:
    """Return the mean of `score_model` over `draw_count` splits that train on `train_size` of `people`.

    A training set under 100 is drawn in proportion to the sampling weights, and is then unweighted.
    """
    is_small = train_size < 100
    probabilities = people.weights / people.weights.sum() if is_small else None
    scores = []
    for seed in range(draw_count):
        train_rows = np.random.default_rng(seed).choice(len(people), train_size, replace=False, p=probabilities)
        train = people.take(train_rows)
        if is_small:
            train = replace(train, weights=np.ones(train_size))
        test = people.take(np.delete(np.arange(len(people)), train_rows))
        scores.append(score_model(test, train_estimator(train)))
    return tuple(np.mean(scores, axis=0))


def main(directory: Path) -> None:
    """Print the RMSE in cm, and the interval coverage, for each test survey in `directory`."""
    print("| Test survey | Built in | Trained on ANSUR I | On 10 of its people | On 1,000 of its people |")
    print("|---|---|---|---|---|")
    nhanes_paths = [directory / "nhanes_P_BMX.csv", directory / "nhanes_P_DEMO.csv"]
    for sex in ("female", "male"):
        surveys = {
            "ANSUR I": sloper.read_survey(directory / f"ansur1_{sex}.csv"),
            "ANSUR II": sloper.read_survey(directory / f"ansur2_{sex}.csv"),
            "NHANES": sloper.read_survey(*nhanes_paths, where=["age>=18", f"sex={sex}"], weight_by="WTMECPRP"),
        }
        surveys = {name: survey.select_complete(INPUTS + OUTPUTS) for name, survey in surveys.items()}
        ansur1_model = train_estimator(surveys.pop("ANSUR I"))
        for name, people in surveys.items():
            scores = [score_model(people, None), score_model(people, ansur1_model)]
            scores += [score_local_training(people, size, draw_count) for size, draw_count in DRAW_COUNTS.items()]
            cells = (f"{np.sqrt(mse):.2f} ({coverage:.0%})" for mse, coverage in scores)
            print(f"| {name}, {sex} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
