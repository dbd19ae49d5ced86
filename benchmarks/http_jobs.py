"""Time each job over HTTP, including its uploads and downloads."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sloper
from benchmarks.baselines import SHIRT_MEASURES
from benchmarks.client import start_server
from benchmarks.harness import MEDIUM_COUNT, SMALL_COUNT, Cost, Result, measure_seconds

HEIGHT_AND_WEIGHT = ("stature", "weight")


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    with tempfile.TemporaryDirectory() as directory, start_server() as client:
        for route, case, body in _iter_jobs(Path(directory)):
            client.read_and_reset_peak_mb()
            seconds = measure_seconds(partial(client.run_job, route, body))
            yield Result(f"`/api/{route}`", case, Cost(seconds, client.read_and_reset_peak_mb()))


def _iter_jobs(directory: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each job's route, case and request body, writing its input files to `directory`."""

    def write_file(result: object, name: str) -> Path:
        sloper.save(result, directory / name)
        return directory / name

    def write_people(person_count: int, *measures: str) -> Path:
        people = sloper.sample_people(people=person_count, sex="male", seed=81, measures=measures)
        return write_file(people, f"{person_count}-{len(measures)}.csv")

    design_survey = sloper.sample_people(people=2000, sex="male", seed=82)
    old_chart = write_file(sloper.design_chart(design_survey, garment="shirt", sizes=20, plain=True), "old.json")
    new_chart = write_file(sloper.design_chart(design_survey, garment="shirt", sizes=20), "new.json")
    for person_count in (SMALL_COUNT, MEDIUM_COUNT):
        case = f"{person_count:,} people"
        full_survey = write_people(person_count)
        shirt_survey = write_people(person_count, *SHIRT_MEASURES)
        yield "sample", case, {"people": person_count, "sex": "male"}
        yield "check", case, {"survey": full_survey}
        yield "sizes", case, {"survey": shirt_survey, "garment": "shirt", "sizes": 20}
        yield "audit", case, {"survey": shirt_survey, "charts": [old_chart, new_chart]}
        yield "estimate/roster", case, {"roster": shirt_survey}
        yield "assign/roster", case, {"chart": new_chart, "roster": shirt_survey}
        yield "train", case, {"survey": full_survey, "inputs": HEIGHT_AND_WEIGHT, "outputs": SHIRT_MEASURES}
        yield "order", case, {"chart": new_chart, "survey": shirt_survey, "people": 5000, "service_level": 0.95}
        yield "simulate", case, {"survey": shirt_survey, "charts": [old_chart, new_chart]}
    for person_count in (20, 200):
        body = {"roster": write_people(person_count, *HEIGHT_AND_WEIGHT), "formats": ["json", "dxf"]}
        yield "draft/leggings/roster", f"{person_count} people, JSON and DXF", body
    for size_count in (10, 100):
        chart = sloper.design_chart(design_survey, garment="leggings", sizes=size_count)
        yield "grade/leggings", f"{len(chart)} sizes", {"chart": write_file(chart, "leggings.json")}
    yield "tryon/leggings", "one person", {"sex": "female", "measurements": {"stature": 168, "hip_girth": 99}}
    body = {"roster": write_people(10, *HEIGHT_AND_WEIGHT), "formats": ["json"]}
    yield "tryon/leggings/roster", "10 people, JSON", body
