"""Time drafting against FreeSewing, which npm installs into a temporary directory; each export; and rosters."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sloper
from benchmarks import workloads
from benchmarks.harness import Baseline, Cost, Result, measure_call, measure_command
from sloper.tasks.draft.outputs import FORMATS

FREESEWING_DESIGNS = {"leggings": "Lily", "shirt": "Simon"}
ROSTER_SIZES = (20, 200)
NPM_PACKAGES = [
    *(f"@freesewing/{name}@4.10.2" for name in ("lily", "simon", "core", "models", "config", "library", "titan")),
    *(f"@freesewing/{name}@4.10.2" for name in ("paco", "brian", "plugin-bust", "plugin-flip", "plugin-transform")),
    "@freesewing/snapseries@4.10.0",
]


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    body = sloper.estimate_body(sex="female", stature=166, hip=101)
    with tempfile.TemporaryDirectory() as directory:
        install_command = ["npm", "install", "--legacy-peer-deps", "--ignore-scripts", "--prefix", directory]
        subprocess.run([*install_command, *NPM_PACKAGES], check=True, capture_output=True)
        script_path = shutil.copy(Path(__file__).with_name("freesewing.mjs"), directory)
        for garment, design in FREESEWING_DESIGNS.items():
            baseline_cost = Cost(float(subprocess.check_output(["node", script_path, design])))
            cost = measure_call(sloper.draft, garment, body, repeats=301)
            yield Result("`draft`", garment, cost, Baseline(f"FreeSewing {design}", baseline_cost), min_speedup=2)
            yield from _measure_exports(garment, body)
            yield from _measure_commands(garment, Path(directory))


def _measure_exports(garment: str, body: sloper.Body) -> Iterator[Result]:
    cost = measure_call(workloads.render_preview, garment, body, repeats=21)
    yield Result("export `svg` without text", garment, cost, max_seconds=0.05)
    for name in FORMATS:
        yield Result(f"export `{name}`", garment, measure_call(workloads.export_pattern, garment, body, name))


def _measure_commands(garment: str, directory: Path) -> Iterator[Result]:
    arguments = ("draft", garment, "--out", directory / garment)
    cost = measure_command(*arguments, "--stature", 166, "--hip-girth", 101)
    yield Result("`sloper draft`, one person", garment, cost)
    roster_path = directory / "roster.csv"
    for person_count in ROSTER_SIZES:
        sloper.save(sloper.sample_people(people=person_count, sex="female", seed=51), roster_path)
        cost = measure_command(*arguments, roster_path, "--formats", "json,dxf", "--afresh")
        yield Result(f"`sloper draft`, {person_count} people, JSON and DXF", garment, cost)
