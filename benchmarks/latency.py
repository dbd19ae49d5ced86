"""Time short requests on the loopback interface, with the server idle and while it designs a chart."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import sloper
from benchmarks.baselines import SHIRT_MEASURES
from benchmarks.client import Client, start_server
from benchmarks.harness import MEDIUM_COUNT, Cost, Result

LOAD_SECONDS = 6
HEIGHT_AND_WEIGHT = ("stature", "weight")
CHART_ID = "shirts.json"


class Scenario(NamedTuple):
    """One kind of request.

    Attributes:
        route: The route, relative to /api/.
        description: What follows the route in the operation's name.
        bodies: An endless sequence of request bodies.
        idle_request_count: The number of requests to time on the idle server.
        max_seconds: The target for the 95th percentile under load.
    """

    route: str
    description: str
    bodies: Iterator[bytes]
    idle_request_count: int = 2000
    max_seconds: float = 0.01

    @property
    def operation(self) -> str:
        """The name of its row in docs/benchmarks.md."""
        return ", ".join(filter(None, [f"`/api/{self.route}`", self.description]))


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    people = sloper.sample_people(people=2000, sex="male", seed=71)
    scenarios = _build_scenarios(people)
    with tempfile.TemporaryDirectory() as directory:
        chart_path = Path(directory, CHART_ID)
        survey_path = Path(directory, "people.csv")
        sloper.save(sloper.design_chart(people, garment="shirt", sizes=20), chart_path)
        sloper.save(
            sloper.sample_people(people=MEDIUM_COUNT, sex="male", seed=72, measures=SHIRT_MEASURES), survey_path
        )
        with start_server("--chart", chart_path) as client:
            for scenario in scenarios:
                durations = _time_requests(client, scenario, scenario.idle_request_count)
                yield Result(scenario.operation, "median", Cost(median(durations)))
            design_request = {"survey": client.upload_file(survey_path), "garment": "shirt", "sizes": 100}
            for scenario in scenarios:
                cost = Cost(quantiles(_time_requests_under_load(client, scenario, design_request), n=20)[-1])
                yield Result(scenario.operation, "95th percentile under load", cost, max_seconds=scenario.max_seconds)


def _build_scenarios(people: sloper.Survey) -> list[Scenario]:
    def cycle_bodies(measures: Sequence[str], **options: object) -> Iterator[bytes]:
        bodies = []
        for index in range(len(people)):
            measurements = {name: round(people[name][index] / (1 if name == "weight" else 10), 1) for name in measures}
            bodies.append(json.dumps({"sex": "male", "measurements": measurements, **options}).encode())
        return cycle(bodies)

    return [
        Scenario("estimate", "31 measurements from height and weight", cycle_bodies(HEIGHT_AND_WEIGHT)),
        Scenario("assign", "20 sizes, from height and weight", cycle_bodies(HEIGHT_AND_WEIGHT, chart=CHART_ID)),
        Scenario("assign", "20 sizes, fully measured", cycle_bodies(SHIRT_MEASURES, chart=CHART_ID)),
        Scenario("draft/leggings", "", cycle_bodies(HEIGHT_AND_WEIGHT), idle_request_count=100, max_seconds=0.1),
        Scenario("draft/shirt", "", cycle_bodies(HEIGHT_AND_WEIGHT), idle_request_count=100, max_seconds=0.1),
    ]


def _time_requests(client: Client, scenario: Scenario, request_count: int) -> list[float]:
    durations = []
    for _ in range(request_count):
        body = next(scenario.bodies)
        start = time.perf_counter()
        client.send_request("POST", scenario.route, body)
        durations.append(time.perf_counter() - start)
    return durations


def _time_requests_under_load(client: Client, scenario: Scenario, design_request: object) -> list[float]:
    """Time requests in batches while a design job runs. A batch counts only if the job is still running after it."""
    durations: list[float] = []
    job_id = client.send_json("POST", "sizes?wait=1", design_request)["id"]
    deadline = time.perf_counter() + LOAD_SECONDS
    while time.perf_counter() < deadline:
        batch = _time_requests(client, scenario, 10)
        if client.send_json("GET", f"jobs/{job_id}")["status"] == "done":
            job_id = client.send_json("POST", "sizes", design_request)["id"]
        else:
            durations += batch
    client.send_request("DELETE", f"jobs/{job_id}")
    return durations
