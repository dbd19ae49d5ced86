"""Time estimating one person, estimating a roster against scikit-learn's IterativeImputer, and training."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import sloper
from benchmarks.baselines import imputer
from benchmarks.harness import (
    LARGE_COUNT,
    MEDIUM_COUNT,
    SMALL_COUNT,
    Baseline,
    Result,
    measure_call,
    measure_command,
    measure_script,
)

INPUTS = ["stature", "waist_girth", "abdomen_girth", "hip_girth"]
MEASURES = [
    *INPUTS,
    "weight",
    "chest_girth",
    "waist_height",
    "crotch_height",
    "crotch_length",
    "thigh_girth",
    "knee_girth",
    "calf_girth",
]
PERSON = {"sex": "female", "stature": "168 cm", "hip_girth": "39 in"}


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    yield Result("`estimate_body`", "", measure_call(sloper.estimate_body, **PERSON, repeats=2001), max_seconds=0.001)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in PERSON.items()]
    yield Result("`sloper estimate`", "one person", measure_command("estimate", *flags, repeats=5), max_seconds=1)
    with tempfile.TemporaryDirectory() as directory:
        for person_count in (SMALL_COUNT, MEDIUM_COUNT, LARGE_COUNT):
            yield from _measure_roster(person_count, Path(directory))


def _sample_incomplete_survey(person_count: int) -> sloper.Survey:
    """Return a survey in which each measurement except stature is missing with probability 0.5."""
    survey = sloper.sample_people(people=person_count, sex="female", seed=31, measures=MEASURES)
    rng = np.random.default_rng(0)
    masked_columns = {name: np.where(rng.random(person_count) < 0.5, np.nan, survey[name]) for name in MEASURES[1:]}
    return replace(survey, columns={**survey.columns, **masked_columns})


def _measure_roster(person_count: int, directory: Path) -> Iterator[Result]:
    case = f"{person_count:,} people"
    survey = _sample_incomplete_survey(person_count)
    roster_path = directory / "roster.csv"
    output_path = directory / "estimated.csv"
    sloper.save(survey, roster_path)

    cost = measure_call(sloper.estimate_people, survey, measures=MEASURES)
    baseline = Baseline(imputer.NAME, measure_call(imputer.impute_values, survey.matrix(MEASURES)))
    yield Result("`estimate_people`", case, cost, baseline, min_speedup=2)

    arguments = ("estimate", roster_path, "--skip-invalid", "--out", output_path)
    cost = measure_command(*arguments, "--measures", ",".join(MEASURES))
    baseline = Baseline(imputer.NAME, measure_script("imputer", roster_path, output_path))
    yield Result("`sloper estimate`", case, cost, baseline, min_speedup=2 if person_count > SMALL_COUNT else None)
    yield Result("`sloper estimate`, all 31 measurements", case, measure_command(*arguments))

    yield Result("`train_model`", case, measure_call(sloper.train_model, survey, inputs=INPUTS))
    cost = measure_command("train", roster_path, "--inputs", ",".join(INPUTS), "--out", directory / "model.json")
    yield Result("`sloper train`", case, cost)
