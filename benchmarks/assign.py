"""Time assigning sizes from file to file against an equivalent pandas and scipy script."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import sloper
from benchmarks import workloads
from benchmarks.baselines import SHIRT_MEASURES, sizing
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
    chart = sloper.design_chart(sloper.sample_people(people=2000, sex="male", seed=41), garment="shirt", sizes=20)
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_assignment(chart, Path(directory))


def _measure_assignment(chart: sloper.SizeChart, directory: Path) -> Iterator[Result]:
    json_path = directory / "chart.json"
    csv_path = directory / "chart.csv"
    roster_path = directory / "roster.csv"
    output_path = directory / "out.csv"
    sloper.save(chart, json_path)
    sloper.save(chart, csv_path)
    arguments = ("assign", json_path, roster_path, "--skip-invalid", "--out", output_path)

    def write_roster(person_count: int, seed: int, measures: Sequence[str]) -> None:
        sloper.save(sloper.sample_people(people=person_count, sex="male", seed=seed, measures=measures), roster_path)

    for person_count in (SMALL_COUNT, MEDIUM_COUNT, LARGE_COUNT):
        case = f"{person_count:,} people"
        write_roster(person_count, 42, SHIRT_MEASURES)
        cost = measure_call(workloads.assign_file, chart, roster_path, output_path)
        sizes_cm = chart.to_matrix() / 10
        baseline_cost = measure_call(sizing.assign_sizes, np.array(chart.names), sizes_cm, roster_path, output_path)
        yield Result("`assign_sizes`, file to file", case, cost, Baseline(sizing.NAME, baseline_cost))
        cost = measure_command(*arguments)
        baseline = Baseline(sizing.NAME, measure_script("sizing", csv_path, roster_path, output_path))
        yield Result("`sloper assign`", case, cost, baseline, min_speedup=2 if person_count == LARGE_COUNT else None)
    # Time must scale linearly to ten times as many people, within 10%.
    max_seconds = round(11 * cost.seconds)

    write_roster(LARGE_COUNT, 43, ("stature", "weight"))
    yield Result("`sloper assign` from height and weight", f"{LARGE_COUNT:,} people", measure_command(*arguments))

    case = f"{10 * LARGE_COUNT:,} people"
    write_roster(10 * LARGE_COUNT, 44, SHIRT_MEASURES)
    yield Result("`sloper assign`", case, measure_command(*arguments), max_seconds=max_seconds, max_mb=2000)
    cost = measure_command("estimate", roster_path, "--measures", "hip_girth", "--skip-invalid", "--out", output_path)
    yield Result("`sloper estimate`", case, cost, max_mb=2000)
