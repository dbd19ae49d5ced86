"""Measure the time and peak memory of a library call, a command or a baseline script.

Example:
    cost = measure_command("sizes", survey_path, "--out", output_directory)
    baseline = Baseline("k-means", measure_script("k_means", survey_path, output_path))
    Result("`sloper sizes`", "4,000 people", cost, baseline, min_speedup=2)
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

# Numbers of people.
SMALL_COUNT = 4000
MEDIUM_COUNT = 40_000
LARGE_COUNT = 1_000_000

REPEAT_BUDGET_SECONDS = 2  # no run starts once the earlier ones have taken this long in total

_PEAK_MEMORY_PROGRAM = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print("", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, sep="\\n", end="")
"""

_TIMING_PROGRAM = """
import pickle, sys
from benchmarks.harness import measure_seconds
function, repeats = pickle.load(sys.stdin.buffer)
# The first run includes lazy imports, whereas a baseline imports its libraries before timing starts.
first_seconds = measure_seconds(function, 1)
print(first_seconds if first_seconds > 5 else measure_seconds(function, repeats))
"""


class Cost(NamedTuple):
    """Wall time, and peak resident memory if it was measured."""

    seconds: float
    peak_mb: float | None = None


class Baseline(NamedTuple):
    """Another implementation of an operation, and its cost."""

    name: str
    cost: Cost


@dataclass(frozen=True)
class Result:
    """One measurement and its targets.

    Attributes:
        operation: What was measured: its row in docs/benchmarks.md.
        case: The input size or garment: its column there. Empty if the row has one result.
        cost: Sloper's cost.
        baseline: The implementation that it is compared with.
        min_speedup: The target for `speedup`.
        max_seconds: The target for the time.
        max_mb: The target for the peak memory.
    """

    operation: str
    case: str
    cost: Cost
    baseline: Baseline | None = None
    min_speedup: float | None = None
    max_seconds: float | None = None
    max_mb: float | None = None

    @property
    def speedup(self) -> float:
        """The baseline's time divided by Sloper's, or 0 without a baseline."""
        return self.baseline.cost.seconds / self.cost.seconds if self.baseline else 0

    def check_targets(self) -> dict[str, bool]:
        """Return whether each target is met, by its label."""
        targets = {}
        if self.min_speedup:
            targets[f"{self.min_speedup:g}×"] = self.speedup >= self.min_speedup
        if self.max_seconds:
            label = f"{self.max_seconds:g} s" if self.max_seconds >= 1 else f"{1000 * self.max_seconds:g} ms"
            targets[label] = self.cost.seconds <= self.max_seconds
        if self.max_mb:
            targets[f"{self.max_mb:,g} MB"] = self.cost.peak_mb is not None and self.cost.peak_mb <= self.max_mb
        return targets


def measure_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the median wall time of up to `repeats` calls of `function` in this process."""
    durations: list[float] = []
    while len(durations) < repeats and sum(durations) < REPEAT_BUDGET_SECONDS:
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return median_low(durations)


def measure_call(function: Callable[..., object], /, *args: object, repeats: int = 5, **kwargs: object) -> Cost:
    """Measure a call in a new process, so that peak memory covers only its imports, its inputs and the call.

    `function` and its arguments must be picklable.
    """
    payload = pickle.dumps((partial(function, *args, **kwargs), repeats))
    stdout, peak_mb = _run_python("-c", _TIMING_PROGRAM, stdin=payload)
    return Cost(float(stdout.split()[-1]), peak_mb)


def measure_command(*arguments: object, repeats: int = 3) -> Cost:
    """Measure a `sloper` command from start to exit."""
    return _measure_process("-m", "sloper", *arguments, repeats=repeats)


def measure_script(module: str, *arguments: object, repeats: int = 3) -> Cost:
    """Measure a module of `benchmarks.baselines` from start to exit."""
    return _measure_process("-m", f"benchmarks.baselines.{module}", *arguments, repeats=repeats)


def _measure_process(*arguments: object, repeats: int) -> Cost:
    peaks_mb: list[float] = []
    seconds = measure_seconds(lambda: peaks_mb.append(_run_python(*arguments)[1]), repeats)
    return Cost(seconds, max(peaks_mb))


def _run_python(*arguments: object, stdin: bytes = b"") -> tuple[bytes, float]:
    """Run Python with `arguments`, and return its stdout and its peak memory in MB."""
    # Allow cached bytecode, which an installed package and the baselines' libraries have.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    # A child inherits its parent's peak memory, so a small intermediate process measures it.
    command = [sys.executable, "-S", "-c", _PEAK_MEMORY_PROGRAM, sys.executable, *map(str, arguments)]
    output = subprocess.check_output(command, input=stdin, env=environment, cwd=Path(__file__).parents[1])
    stdout, max_rss = output.rsplit(b"\n", 1)
    return stdout, float(max_rss) / (2**20 if sys.platform == "darwin" else 2**10)
