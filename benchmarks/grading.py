"""Time grading and marker making, and compare the markers' efficiency with that of pieces laid in rows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import sloper
from benchmarks import workloads
from benchmarks.harness import Cost, Result, measure_call, measure_command

TYPICAL_SIZE_COUNT = 20
OTHER_SIZE_COUNTS = (10, 100)  # a factor of ten apart; no chart has 200 sizes
ORDER_QUANTITY = 10_000
SHORT_SEARCH_SECONDS = 3


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    for garment, sex in (("leggings", "female"), ("shirt", "male")):
        survey = sloper.sample_people(people=2000, sex=sex, seed=21)
        chart = sloper.design_chart(survey, garment=garment, sizes=TYPICAL_SIZE_COUNT)
        with tempfile.TemporaryDirectory() as directory_name:
            directory = Path(directory_name)
            cost = measure_call(sloper.grade_chart, garment, chart)
            yield Result(f"`grade_chart`, {len(chart)} sizes", garment, cost)
            yield from _measure_nest(garment, chart, directory)
            yield _measure_grade_command(garment, chart, directory, "--formats", "all")
            yield _measure_default_search(garment, chart, survey)
            if garment == "leggings":
                for size_count in OTHER_SIZE_COUNTS:
                    other_chart = sloper.design_chart(survey, garment=garment, sizes=size_count)
                    yield from _measure_nest(garment, other_chart, directory)
                yield from _measure_short_searches(garment, chart, survey, directory)


def _measure_grade_command(garment: str, chart: sloper.SizeChart, directory: Path, *flags: str) -> Result:
    chart_path = directory / "chart.json"
    sloper.save(chart, chart_path)
    cost = measure_command("grade", garment, chart_path, *flags, "--out", directory / "nest")
    return Result(f"`{' '.join(['sloper grade', *flags])}`, {len(chart)} sizes", garment, cost)


def _measure_nest(garment: str, chart: sloper.SizeChart, directory: Path) -> Iterator[Result]:
    cost = measure_call(workloads.write_nest, garment, chart, directory / "nest")
    yield Result(f"`grade_chart` and `save`, {len(chart)} sizes", garment, cost)
    yield _measure_grade_command(garment, chart, directory)


def _measure_short_searches(
    garment: str, chart: sloper.SizeChart, survey: sloper.Survey, directory: Path
) -> Iterator[Result]:
    """Measure the overhead of marker making: the search itself always uses its whole time limit."""
    chart_path = directory / "chart.json"
    order_path = directory / "order.csv"
    sloper.save(chart, chart_path)
    for quantity in (ORDER_QUANTITY, 10 * ORDER_QUANTITY):
        order = sloper.plan_order(chart, survey, quantity=quantity)
        sloper.save(order, order_path)
        settings = f"{quantity:,} garments, {SHORT_SEARCH_SECONDS} s search"
        cost = measure_call(sloper.plan_marker, garment, chart, order, seconds=SHORT_SEARCH_SECONDS)
        yield Result(f"`plan_marker`, {settings}", garment, cost)
        flags = ("--seconds", SHORT_SEARCH_SECONDS, "--out", directory / "markers")
        cost = measure_command("marker", garment, chart_path, order_path, *flags)
        yield Result(f"`sloper marker`, {settings}", garment, cost)


def _measure_default_search(garment: str, chart: sloper.SizeChart, survey: sloper.Survey) -> Result:
    """Time `plan_marker` once. The result's case gives the efficiencies that docs/validation.md reports."""
    order = sloper.plan_order(chart, survey, quantity=ORDER_QUANTITY)
    start = perf_counter()
    plan = sloper.plan_marker(garment, chart, order)
    cost = Cost(perf_counter() - start)
    case = (
        f"{garment}: {sum(plan.cut.values()):,} cut in {len(plan.lays_by_material['main'])} markers, "
        f"{plan.efficiency['main']:.1%} efficient against {plan.row_efficiency['main']:.1%} in rows"
    )
    return Result(f"`plan_marker`, {order.total_quantity:,} garments, default 30 s search", case, cost)
