"""Time generating synthetic people, and checking a file of them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import sloper
from benchmarks import workloads
from benchmarks.harness import MEDIUM_COUNT, SMALL_COUNT, Result, measure_call, measure_command


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    yield Result("`sloper --help`", "", measure_command("--help"))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "people.csv")
        for person_count in (SMALL_COUNT, MEDIUM_COUNT):
            case = f"{person_count:,} people"
            yield Result("`sample_people` and `save`", case, measure_call(workloads.write_sample, person_count, path))
            arguments = ("sample", "--people", person_count, "--sex", "male", "--seed", 12, "--out", path)
            yield Result("`sloper sample`", case, measure_command(*arguments))
            yield Result("`check_file`, 34 columns", case, measure_call(sloper.check_file, path))
            yield Result("`sloper check`, 34 columns", case, measure_command("check", path))
