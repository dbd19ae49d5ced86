"""Time auditing two 20-size charts against scoring them with pandas and scipy."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import sloper
from benchmarks import workloads
from benchmarks.baselines import SHIRT_MEASURES, scoring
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


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    design_survey = sloper.sample_people(people=2000, sex="male", seed=21)
    charts = [
        sloper.design_chart(design_survey, garment="shirt", sizes=20, plain=is_plain) for is_plain in (True, False)
    ]
    with tempfile.TemporaryDirectory() as directory:
        for person_count in (SMALL_COUNT, MEDIUM_COUNT, LARGE_COUNT):
            yield from _measure_audit(person_count, charts, Path(directory))


def _measure_audit(person_count: int, charts: list[sloper.SizeChart], directory: Path) -> Iterator[Result]:
    survey_path = directory / "people.csv"
    json_paths = [directory / "old.json", directory / "new.json"]
    csv_paths = [path.with_suffix(".csv") for path in json_paths]
    sloper.save(sloper.sample_people(people=person_count, sex="male", seed=22, measures=SHIRT_MEASURES), survey_path)
    for chart, path in zip(charts * 2, json_paths + csv_paths, strict=True):
        sloper.save(chart, path)
    case = f"{person_count:,} people"
    min_speedup = 2 if person_count == LARGE_COUNT else None

    cost = measure_call(workloads.audit_file, survey_path, charts)
    baseline_cost = measure_call(scoring.score_charts, survey_path, [chart.to_matrix() / 10 for chart in charts])
    yield Result("`read_survey` and `audit_charts`", case, cost, Baseline(scoring.NAME, baseline_cost), min_speedup)

    cost = measure_command("audit", survey_path, *json_paths, "--out", directory / "out")
    baseline_cost = measure_script("scoring", survey_path, *csv_paths, directory / "scores.txt")
    yield Result("`sloper audit`", case, cost, Baseline(scoring.NAME, baseline_cost), min_speedup)
