"""Print the named benchmark suites, or all, as a Markdown table. The exit status is 1 if a target is missed.

Each row is one cell of docs/benchmarks.md: its operation is the row there, and its case is the column.
"""

import sys
from importlib import import_module

from benchmarks.harness import Cost, Result

SUITES = (
    "people",
    "sizes",
    "published",
    "audit",
    "estimate",
    "assign",
    "ordering",
    "drafting",
    "grading",
    "tryon",
    "latency",
    "http_jobs",
)


def format_cost(cost: Cost) -> str:
    """Return `cost` as text such as "27.8 ms, 103 MB"."""
    duration = f"{cost.seconds:.3g} s" if cost.seconds >= 0.1 else f"{1000 * cost.seconds:.3g} ms"
    return f"{duration}, {cost.peak_mb:,.0f} MB" if cost.peak_mb else duration


def format_baseline(result: Result) -> str:
    """Return the baseline's name, its cost and Sloper's speedup, or "" if `result` has no baseline."""
    if not result.baseline:
        return ""
    decimals = 1 if result.speedup >= 1 else 2
    return f"{result.baseline.name}: {format_cost(result.baseline.cost)} ({result.speedup:.{decimals}f}×)"


def format_row(result: Result) -> str:
    """Return `result` as a row of the Markdown table."""
    targets = ", ".join(f"{name} {'met' if is_met else 'MISSED'}" for name, is_met in result.check_targets().items())
    return (
        f"| {result.operation} | {result.case} | {format_cost(result.cost)} | {format_baseline(result)} | {targets} |"
    )


def main(suites: list[str]) -> int:
    """Run `suites`, or all if it is empty, and return the exit status."""
    print("| Operation | Case | Result | Baseline | Target |\n|---|---|---|---|---|")
    are_targets_met = True
    for suite in suites or SUITES:
        for result in import_module(f"benchmarks.{suite}").run_benchmarks():
            print(format_row(result), flush=True)
            are_targets_met &= all(result.check_targets().values())
    return 0 if are_targets_met else 1


sys.exit(main(sys.argv[1:]))
