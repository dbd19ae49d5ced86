"""Time ordering and stock simulation.

`python -m benchmarks.ordering SURVEY` instead prints how often each service level is achieved, and how many people
an order leaves short if sizes are issued from stature and weight.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

import sloper
from benchmarks.baselines import SHIRT_MEASURES
from benchmarks.harness import LARGE_COUNT, MEDIUM_COUNT, SMALL_COUNT, Result, measure_call, measure_command

TRIAL_COUNT = 1000
INTAKE = 5000  # people to clothe
ISSUE_BY = ("stature", "weight")


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    design_survey = sloper.sample_people(people=2000, sex="male", seed=21)
    charts = [sloper.design_chart(design_survey, garment="shirt", sizes=size_count) for size_count in (20, 12)]
    with tempfile.TemporaryDirectory() as directory:
        for person_count, intake in ((SMALL_COUNT, INTAKE), (MEDIUM_COUNT, 10 * INTAKE), (LARGE_COUNT, 20 * INTAKE)):
            yield from _measure_ordering(person_count, intake, charts, Path(directory))


def _measure_ordering(
    person_count: int, intake: int, charts: list[sloper.SizeChart], directory: Path
) -> Iterator[Result]:
    survey = sloper.sample_people(people=person_count, sex="male", seed=22, measures=SHIRT_MEASURES)
    survey_path = directory / "people.csv"
    sloper.save(survey, survey_path)
    chart_paths = [directory / "old.json", directory / "new.json"]
    for chart, path in zip(charts, chart_paths, strict=True):
        sloper.save(chart, path)
    case = f"{person_count:,} people, intake of {intake:,}"
    flags = ("--people", intake, "--out", directory / "out")
    cost = measure_call(sloper.plan_order, charts[0], survey, people=intake, service_level=0.95)
    yield Result("`plan_order`", case, cost)
    cost = measure_command("order", chart_paths[0], survey_path, "--service-level", 0.95, *flags)
    yield Result("`sloper order`", case, cost)
    yield Result("`simulate_stock`", case, measure_call(sloper.simulate_stock, charts, survey, people=intake))
    yield Result("`sloper simulate`", case, measure_command("simulate", survey_path, *chart_paths, *flags))


def print_service_levels(population: sloper.Survey) -> None:
    """Print the achieved service levels, with those of a binomial order that ignores the survey's sampling error.

    Each trial draws a survey and an intake from `population`, and plans the intake's order from the survey.
    """
    chart = sloper.design_chart(population, garment="shirt", sizes=20)
    rng = np.random.default_rng(0)
    true_shares = [line.share for line in sloper.plan_order(chart, population, quantity=1).lines]
    print("| Survey size | Service level | Achieved | Worst size | Ignoring sampling error |\n|---|---|---|---|---|")
    for survey_size, service_level in ((200, 0.95), (1000, 0.8), (1000, 0.95), (1000, 0.99), (4000, 0.95)):
        in_stock = []
        binomial_in_stock = []
        for _ in range(TRIAL_COUNT):
            survey = population.take(rng.integers(len(population), size=survey_size))
            lines = sloper.plan_order(chart, survey, people=INTAKE, service_level=service_level).lines
            demand = rng.multinomial(INTAKE, [*true_shares, 1 - sum(true_shares)])[:-1]
            in_stock.append(demand <= [line.quantity for line in lines])
            binomial_in_stock.append(demand <= stats.binom.ppf(service_level, INTAKE, [line.share for line in lines]))
        rates = (np.mean(in_stock), np.mean(in_stock, axis=0).min(), np.mean(binomial_in_stock))
        print(f"| {survey_size:,} | {service_level:.0%} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")


def print_issue_shortages(population: sloper.Survey) -> None:
    """Print how each order serves an intake that is sized from `ISSUE_BY`.

    Half of `population` is the survey for the chart and the order, and the other half is the intake.
    """
    survey, intake = (population.take(slice(start, None, 2)) for start in (0, 1))
    chart = sloper.design_chart(survey, garment="shirt", sizes=12)
    issue = sloper.assign_sizes(chart, replace(intake, columns={name: intake[name] for name in ISSUE_BY}))
    demand = np.bincount(np.delete(issue.choices.size_indices[0], issue.special_orders), minlength=len(chart))
    print(f"| `issue_by` | Items bought | People short, of {len(intake):,} |\n|---|---|---|")
    for issue_by in ("all", ",".join(ISSUE_BY)):
        order = sloper.plan_order(chart, survey, people=len(intake), service_level=0.95, issue_by=issue_by)
        shortage = np.maximum(demand - list(order.quantities.values()), 0).sum()
        print(f"| `{issue_by}` | {order.total_quantity:,} | {shortage:,} |")


if __name__ == "__main__":
    print_service_levels(sloper.read_survey(sys.argv[1], measures=SHIRT_MEASURES))
    print()
    print_issue_shortages(sloper.read_survey(sys.argv[1], measures=[*ISSUE_BY, *SHIRT_MEASURES]))
