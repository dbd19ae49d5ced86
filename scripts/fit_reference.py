"""Fit the reference population to the public surveys. The method is in docs/reference-population.md."""

import argparse
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.body import SEXES, Sex
from sloper.core.measurements import MEASUREMENTS
from sloper.core.survey import Survey
from sloper.estimation.reference import Gaussian
from sloper.files.surveys.published_formats import INCOMPARABLE_MEASUREMENTS
from sloper.files.surveys.read import read_survey

REFERENCE_PATH = Path(__file__).resolve().parents[1] / "src" / "sloper" / "estimation" / "reference.json"
VERSION = 1
CREDITS = (
    "ANSUR II (2012): Gordon and others, US Army Natick report TR-15/007.",
    "ANSUR I (1988): Gordon and others, US Army Natick report TR-89/044.",
    "NHANES 2017 to March 2020: US National Center for Health Statistics.",
)

NHANES_MEASURES = ("stature", "weight", "age", "abdomen_girth", "hip_girth")
PREGNANCY_COLUMN = "RIDEXPRG"
PREGNANT_CODE = "1"
AGES = (18, 19, 20, 22, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 79)
# NHANES records everyone of 80 or more as 80, so the curve's end is assumed: one adult in 4,000 reaches 100.
TOP_CODED_AGE = 80
TYPICAL_TOP_CODED_AGE = 85
MAX_AGE = 100
MAX_AGE_SCORE = 3.5


@dataclass(frozen=True)
class Surveys:
    """The three source surveys, for one sex."""

    nhanes: Survey
    ansur2: Survey
    ansur1: Survey


def read_surveys(directory: Path, sex: Sex) -> Surveys:
    """Read the adults of one sex from `directory`. NHANES excludes pregnant women and incomplete rows."""
    nhanes = read_survey(
        directory / "nhanes_P_BMX.csv",
        directory / "nhanes_P_DEMO.csv",
        measures=NHANES_MEASURES,
        labels=[PREGNANCY_COLUMN, "RIDRETH3"],
        where=[f"age>={AGES[0]}", f"sex={sex}"],
        weight_by="WTMECPRP",
    )
    pregnancy = nhanes.get_labels(PREGNANCY_COLUMN)
    nhanes = nhanes.take(np.array(pregnancy.names)[pregnancy.codes] != PREGNANT_CODE).select_complete(NHANES_MEASURES)
    ages = np.where(nhanes["age"] == TOP_CODED_AGE, TYPICAL_TOP_CODED_AGE, nhanes["age"])
    ansur2, ansur1 = (read_survey(directory / f"ansur{edition}_{sex}.csv", labels=[]) for edition in (2, 1))
    return Surveys(replace(nhanes, columns={**nhanes.columns, "age": ages}), ansur2, ansur1)


def fit_population(surveys: Surveys) -> Gaussian:
    """Fit NHANES, then ANSUR II's measurements conditional on those, then ANSUR I's conditional on all it shares."""
    model = _fit_nhanes(surveys.nhanes)
    model = _extend_model(model, surveys.ansur2, NHANES_MEASURES)
    shared_names = tuple(
        name for name in model.names if name in surveys.ansur1.columns and name not in INCOMPARABLE_MEASUREMENTS
    )
    model = _extend_model(model, surveys.ansur1, shared_names)
    names = tuple(name for name in MEASUREMENTS if name in model.names)
    order = model.get_indices(names)
    return replace(model, names=names, mean=model.mean[order], covariance=model.covariance[np.ix_(order, order)])


def _fit_nhanes(nhanes: Survey) -> Gaussian:
    # Ages are whole years, so ties take their midrank.
    percentile_ranks = [np.average((np.sign(age - nhanes["age"]) + 1) / 2, weights=nhanes.weights) for age in AGES]
    age_scores = [*(round(NormalDist().inv_cdf(share), 3) for share in percentile_ranks), MAX_AGE_SCORE]
    empty_model = Gaussian(NHANES_MEASURES, np.empty(0), np.empty(0), np.array([*AGES, MAX_AGE]), np.array(age_scores))
    scores = _compute_scores(empty_model, nhanes, NHANES_MEASURES)
    mean = np.average(scores, axis=0, weights=nhanes.weights)
    return replace(empty_model, mean=mean, covariance=np.cov(scores.T, aweights=nhanes.weights))


def _extend_model(model: Gaussian, survey: Survey, predictors: tuple[str, ...]) -> Gaussian:
    """Return `model` with the other measurements of `survey`, each a linear regression on `predictors`."""
    new_names = tuple(name for name in survey.columns if name not in model.names)
    survey = survey.select_complete((*predictors, *new_names))
    indices = model.get_indices(predictors)
    design = np.column_stack([np.ones(len(survey)), _compute_scores(model, survey, predictors) - model.mean[indices]])
    targets = _compute_scores(model, survey, new_names)
    coefficients = np.linalg.lstsq(design, targets)[0]
    residual_covariance = np.cov((targets - design @ coefficients).T, ddof=design.shape[1])
    mean, slopes = coefficients[0], coefficients[1:]
    cross_covariance = model.covariance[:, indices] @ slopes
    return replace(
        model,
        names=(*model.names, *new_names),
        mean=np.concatenate([model.mean, mean]),
        covariance=np.block(
            [
                [model.covariance, cross_covariance],
                [cross_covariance.T, slopes.T @ cross_covariance[indices] + residual_covariance],
            ]
        ),
    )


def _compute_scores(model: Gaussian, survey: Survey, names: tuple[str, ...]) -> Floats:
    return model.to_gaussian(survey.matrix(names), names)


def _serialise_model(model: Gaussian, surveys: Surveys) -> dict[str, Any]:
    deviation = np.sqrt(np.diag(model.covariance))
    correlation = (model.covariance / np.outer(deviation, deviation)).round(4) + 0.0  # adding 0 turns -0.0 into 0.0
    return {
        "people": {"NHANES": len(surveys.nhanes), "ANSUR II": len(surveys.ansur2), "ANSUR I": len(surveys.ansur1)},
        "ages": model.ages.tolist(),
        "age_scores": model.age_scores.tolist(),
        "mean": model.mean.round(5).tolist(),
        "deviation": deviation.round(5).tolist(),
        "correlation": {name: correlation[row, :row].tolist() for row, name in enumerate(model.names) if row},
    }


def render_reference_json(directory: Path) -> str:
    """Return the contents of reference.json, fitted to the surveys in `directory`."""
    surveys = {sex: read_surveys(directory, sex) for sex in SEXES}
    models = {sex: fit_population(surveys[sex]) for sex in SEXES}
    document = {
        "version": VERSION,
        "about": "Written by scripts/fit_reference.py. Each row of correlations is with the names before its own.",
        "credits": CREDITS,
        "names": models["female"].names,
        "populations": {sex: _serialise_model(models[sex], surveys[sex]) for sex in SEXES},
    }
    text = json.dumps(document, indent=2)
    return re.sub(r"\[[-\d.,e\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


def main() -> None:
    """Write reference.json."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", type=Path, help="the directory of ansur1_*.csv, ansur2_*.csv and nhanes_P_*.csv")
    parser.add_argument("--out", type=Path, default=REFERENCE_PATH)
    arguments = parser.parse_args()
    arguments.out.write_text(render_reference_json(arguments.surveys), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
