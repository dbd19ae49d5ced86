"""Print the accuracy of sizing from height and weight: `python -m benchmarks.assign_accuracy SURVEY_DIRECTORY`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import sloper
from sloper.core.fit import FitClass
from sloper.estimation.estimator import get_default_estimator
from sloper.sizing.matching import SizeBounds, evaluate_sizes

INPUTS = ["stature", "weight"]
CASES = [
    *(("shirt", f"ansur{edition}_{sex}") for edition in (2, 1) for sex in ("male", "female")),
    *(("leggings", f"ansur1_{sex}") for sex in ("male", "female")),
]
TABLE_TITLES = ("Good fit", "Acceptable or good fit")


def compute_outcomes(
    chart: sloper.SizeChart, people: sloper.Survey, model: sloper.Estimator | None, inputs: list[str]
) -> np.ndarray:
    """Return the stated probabilities and the true outcomes of sizes assigned from `inputs`.

    The shape is (2, 2, len(people)): by `TABLE_TITLES`, then stated or true.
    """
    roster = replace(people, columns={name: people[name] for name in inputs})
    issue = sloper.assign_sizes(chart, roster, model=model)
    bounds = SizeBounds.from_tolerances(chart.to_matrix(), chart.measures, chart.fit)
    size_indices = np.array([chart.names.index(name) for name in issue.sizes])
    classes = evaluate_sizes(people.matrix(chart.measures), bounds, size_indices, np.zeros(len(people), bool)).fit_class
    return np.array(
        [[issue.probabilities, classes == FitClass.GOOD], [issue.acceptable_probabilities, classes != FitClass.POOR]]
    )


def format_calibration(probabilities: np.ndarray, outcomes: np.ndarray) -> str:
    """Return the true rate, the stated rate, and the largest calibration error of a quintile in points."""
    quintiles = np.array_split(np.argsort(probabilities), 5)
    max_error = max(abs(probabilities[rows].mean() - outcomes[rows].mean()) for rows in quintiles)
    return f"{outcomes.mean():.1%} ({probabilities.mean():.1%}; {100 * max_error:.0f})"


def cross_validate_case(garment: str, survey: sloper.Survey) -> np.ndarray:
    """Return `compute_outcomes` for each table column, by two-fold cross-validation."""
    girth = "neck_girth" if garment == "shirt" else "hip_girth"
    fold_outcomes = []
    for fold in (0, 1):
        train, test = (survey.take(np.arange(start, len(survey), 2)) for start in (fold, 1 - fold))
        chart = sloper.design_chart(train, garment=garment, sizes=20)
        conditions = [
            (chart, None, INPUTS),
            (sloper.design_chart(train, garment=garment, sizes=20, issue_by=INPUTS), None, INPUTS),
            (chart, None, [*INPUTS, girth]),
            (chart, get_default_estimator(), INPUTS),
            (chart, None, list(chart.measures)),
        ]
        fold_outcomes.append([compute_outcomes(item, test, model, inputs) for item, model, inputs in conditions])
    return np.concatenate(fold_outcomes, axis=-1)


def main(directory: Path) -> None:
    """Print a table for each of `TABLE_TITLES`, with a row for each of `CASES`, from the surveys in `directory`."""
    results = [cross_validate_case(garment, sloper.read_survey(directory / f"{name}.csv")) for garment, name in CASES]
    for index, title in enumerate(TABLE_TITLES):
        print(f"| {title} | Height and weight | Designed for them | Plus one girth | Built-in model | Fully measured |")
        print("|---|---|---|---|---|---|")
        for (garment, survey_name), result in zip(CASES, results, strict=True):
            *estimated_outcomes, measured_outcomes = result[:, index]
            cells = " | ".join(format_calibration(*outcomes) for outcomes in estimated_outcomes)
            print(f"| {garment}, {survey_name} | {cells} | {measured_outcomes[1].mean():.1%} |")
        print()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
