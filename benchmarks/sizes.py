"""Time designing a 20-size shirt chart against k-means on the same synthetic people, and comparing every method."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import sloper
from benchmarks.baselines import SHIRT_MEASURES, k_means
from benchmarks.harness import (
    LARGE_COUNT,
    MEDIUM_COUNT,
    SMALL_COUNT,
    Baseline,
    Cost,
    Result,
    measure_call,
    measure_command,
    measure_script,
)


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    with tempfile.TemporaryDirectory() as directory:
        for person_count in (SMALL_COUNT, MEDIUM_COUNT):
            yield from _measure_survey(person_count, Path(directory))
        yield from _measure_large_survey(Path(directory))


def _measure_sizes_command(survey_path: Path, *flags: object) -> Cost:
    return measure_command("sizes", survey_path, "--garment", "shirt", *flags, "--out", survey_path.parent / "out")


def _measure_design_chart(survey: sloper.Survey, min_speedup: float | None = None) -> Result:
    cost = measure_call(sloper.design_chart, survey, garment="shirt", sizes=20)
    baseline = Baseline(k_means.NAME, measure_call(k_means.compute_centres, survey.matrix(SHIRT_MEASURES)))
    return Result("`design_chart`", f"{len(survey):,} people", cost, baseline, min_speedup)


def _measure_k_means_script(survey_path: Path) -> Baseline:
    return Baseline(k_means.NAME, measure_script("k_means", survey_path, survey_path.parent / "centres.csv"))


def _measure_survey(person_count: int, directory: Path) -> Iterator[Result]:
    case = f"{person_count:,} people"
    survey = sloper.sample_people(people=person_count, sex="female", seed=11)
    survey_path = directory / "survey.csv"
    sloper.save(survey, survey_path)
    yield _measure_design_chart(survey)
    cost = _measure_sizes_command(survey_path, "--sizes", 20)
    yield Result("`sloper sizes`", case, cost, _measure_k_means_script(survey_path), max_seconds=5)
    if person_count == SMALL_COUNT:
        cost = _measure_sizes_command(survey_path, "--sizes", 20, "--loss", "distance")
        yield Result("`sloper sizes --loss distance`", case, cost)
        cost = _measure_sizes_command(survey_path, "--sizes", 10, "--issue-by", "stature,weight")
        yield Result("`sloper sizes --issue-by stature,weight`, 10 sizes", case, cost)
        cost = _measure_sizes_command(survey_path, "--accommodate", 0.8)
        yield Result("`sloper sizes --accommodate 0.8`", case, cost)
    yield Result("`compare_methods`", case, measure_call(sloper.compare_methods, survey, garment="shirt"))
    cost = measure_command("compare", survey_path, "--garment", "shirt", "--out", directory / "comparison")
    yield Result("`sloper compare`", case, cost)


def _measure_large_survey(directory: Path) -> Iterator[Result]:
    case = f"{LARGE_COUNT:,} people"
    wide_path = directory / "34-columns.csv"
    narrow_path = directory / "5-columns.csv"
    arguments = ("sample", "--people", LARGE_COUNT, "--sex", "male", "--seed", 12, "--out", wide_path)
    yield Result("`sloper sample`", case, measure_command(*arguments, repeats=1))
    survey = sloper.read_survey(wide_path, measures=SHIRT_MEASURES, labels=[])
    sloper.save(survey, narrow_path)
    yield _measure_design_chart(survey, min_speedup=2)
    baseline = _measure_k_means_script(narrow_path)
    for operation, path in (("`sloper sizes`", narrow_path), ("`sloper sizes`, 34 columns", wide_path)):
        yield Result(operation, case, _measure_sizes_command(path, "--sizes", 20), baseline, min_speedup=2, max_mb=2000)
