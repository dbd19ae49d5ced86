"""Simulating every chart under every reordering policy on the same arrivals, and costing the results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.assignment import Assignment
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.fit import FitClass
from sloper.core.messages import Message, Text
from sloper.core.metrics import CONFIDENCE_LEVEL, IntervalEstimate
from sloper.core.provenance import Provenance
from sloper.ordering import inventory
from sloper.ordering.chart_fit import ChartFit
from sloper.ordering.population import WearerPopulation, iter_coverage_warnings
from sloper.ordering.settings import WEEKS_PER_YEAR, CostSettings, SimulationSettings, list_default_costs
from sloper.ordering.tariff import SizeTariff
from sloper.sizing.issue_evaluation import list_comparable_charts
from sloper.sizing.statistics import FitChange, compare_assignments

MAX_STEPS = 3_000_000_000  # about 30 seconds
_STEPS_PER_ARRIVAL = 3
_STEPS_PER_SIZE_WEEK = 4  # for both policies


def summarise_runs(values: Floats) -> IntervalEstimate:
    """Return the mean and the central 95% range of the runs. It includes sampling error, so runs do not narrow it."""
    low, high = np.quantile(values, [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2])
    return IntervalEstimate(value=values.mean(), low=low, high=high)


@dataclass(frozen=True, repr=False, eq=False)
class SimulationOutcome:
    """The result for one chart and policy. `outcome["fill_rate"]` is that metric's mean and interval."""

    runs: Mapping[str, Floats]  # each metric's yearly mean in each run

    def __getitem__(self, metric: str) -> IntervalEstimate:
        return summarise_runs(self.runs[metric])

    def __repr__(self) -> str:
        return f"<Outcome: {', '.join(self.runs)}>"

    def compute_difference(self, baseline: "SimulationOutcome", metric: str = "total_cost") -> IntervalEstimate:
        """Return this outcome minus `baseline`, paired by run so that the variation in arrivals cancels."""
        return summarise_runs(self.runs[metric] - baseline.runs[metric])


@dataclass(frozen=True, repr=False)
class Simulation:
    """The result of `simulate_stock`."""

    charts: Mapping[str, SizeChart]
    designed_charts: tuple[str, ...]  # the names of the charts designed for the `sizes` option
    outcomes: Mapping[tuple[str, str], SimulationOutcome]  # by chart and policy
    chart_fits: Mapping[str, ChartFit]  # by chart; empty if no ranges or tolerances apply
    fit_changes: Mapping[str, FitChange]  # from the first chart, for each of `chart_fits`
    issue_by: Mapping[str, tuple[str, ...]]  # the measurements that each chart is issued from, or () for all its own
    comparable_charts: tuple[str, ...]  # the first chart, and those with the same issue measurements
    criteria_note: str  # a sentence on the criteria that the charts are compared on, or ""
    settings: SimulationSettings
    survey_size: int  # the number of people that arrivals are drawn from
    provenance: Provenance
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Simulation of {', '.join(self.charts)}>"

    @property
    def cheapest(self) -> str:
        """The name of the chart with the lowest total cost under the service-level policy."""
        return self.find_cheapest(self.charts)

    @property
    def cheapest_comparable(self) -> str:
        """The name of the cheapest of `comparable_charts`."""
        return self.find_cheapest(self.comparable_charts)

    @property
    def recommended(self) -> str | None:
        """`cheapest_comparable`, or None if there are other charts but none is issued like the first."""
        return None if len(self.comparable_charts) == 1 < len(self.charts) else self.cheapest_comparable

    @property
    def cheapest_sizes(self) -> int:
        """The size count of the cheapest designed chart, or of the cheapest chart if none was designed."""
        return len(self.charts[self.find_cheapest(self.designed_charts or self.charts)])

    @property
    def chart_in_service(self) -> str | None:
        """The name of the first chart that was given, or None if all were designed."""
        return next((name for name in self.charts if name not in self.designed_charts), None)

    @property
    def has_known_costs(self) -> bool:
        """Whether every price was set, so that no cost rests on an illustrative default."""
        return not list_default_costs(self.settings, CostSettings)

    def get_outcome(self, name: str) -> SimulationOutcome:
        """Return the outcome of chart `name` under the service-level policy."""
        return self.outcomes[name, inventory.SERVICE_LEVEL_POLICY]

    def find_cheapest(self, names: Iterable[str]) -> str:
        """Return the one of `names` with the lowest total cost under the service-level policy."""
        return min(names, key=lambda name: self.get_outcome(name).runs["total_cost"].mean())


def check_work_limit(size_counts: Sequence[int], survey_size: int, settings: SimulationSettings) -> None:
    """Raise an `OptionError` if simulating charts with these `size_counts` would exceed `MAX_STEPS`."""
    yearly_steps = settings.people * (_STEPS_PER_ARRIVAL + len(size_counts))
    yearly_steps += _STEPS_PER_SIZE_WEEK * WEEKS_PER_YEAR * sum(size_counts)
    steps = settings.runs * ((settings.years + inventory.WARM_UP_YEARS) * yearly_steps + survey_size)
    if steps > MAX_STEPS:
        text = f"This simulation needs {steps:,} computation steps; the limit is {MAX_STEPS:,}."
        hint = Text("Lower {@runs}, {@years} or {@people}, or give fewer charts.")
        raise OptionError(text, code="limit_exceeded", hint=hint, option="runs")


def run_simulations(
    charts: Mapping[str, SizeChart],
    designed_names: Iterable[str],
    population: WearerPopulation,
    settings: SimulationSettings,
    on_run: Callable[[], None],
) -> Simulation:
    """Return the simulation of `charts`, without its warnings. `on_run` is called after each run."""
    survey = population.survey
    assignments = {name: population.match_chart(chart) for name, chart in charts.items()}
    fits = {name: fit for name, chart in charts.items() if (fit := population.evaluate_fit(chart, assignments[name]))}
    first_assignment = next(iter(assignments.values()))
    return Simulation(
        charts=charts,
        designed_charts=tuple(designed_names),
        outcomes=_simulate_outcomes(charts, assignments, survey.weights, settings, on_run),
        chart_fits=fits,
        fit_changes={name: compare_assignments(first_assignment, assignments[name], survey.weights) for name in fits},
        issue_by={name: population.get_issue_measures(chart) for name, chart in charts.items()},
        comparable_charts=list_comparable_charts(charts, population.issue_by, population.criteria),
        criteria_note=population.format_criteria(charts),
        settings=settings,
        survey_size=len(survey),
        provenance=survey.provenance,
        warnings=(),
    )


def _simulate_outcomes(
    charts: Mapping[str, SizeChart],
    assignments: Mapping[str, Assignment],
    weights: Floats,
    settings: SimulationSettings,
    on_run: Callable[[], None],
) -> dict[tuple[str, str], SimulationOutcome]:
    """Return the outcomes by chart name and policy, for arrivals drawn from people with these `weights`."""
    tariffs = []
    encodings = []
    for name, chart in charts.items():
        indices = assignments[name].get_tariff_indices(len(chart))
        tariffs.append(SizeTariff.from_survey(indices, weights, len(chart)))
        encodings.append((inventory.encode_demand(indices, assignments[name].fit_class, len(chart)), len(chart)))
    metrics: dict[tuple[str, str], list[inventory.InventoryMetrics]] = {}
    class_items: dict[str, list[Floats]] = {name: [] for name in charts}
    for run_index in range(settings.runs):
        years = inventory.sample_arrivals(weights, settings, run_index)
        yearly_demands = [[inventory.count_weekly_demand(year, *encoding) for encoding in encodings] for year in years]
        demands = map(np.vstack, zip(*yearly_demands, strict=True))
        for name, tariff, class_demand in zip(charts, tariffs, demands, strict=True):
            totals = class_demand[inventory.WARM_UP_YEARS * WEEKS_PER_YEAR :].sum(axis=0)
            counts = np.array([totals.sum(axis=1), totals[:, :-1].sum(axis=1)])
            class_items[name].append(counts * settings.per_person / settings.years)
            demand = class_demand.sum(axis=1)
            for policy_name, policy in inventory.REORDER_POLICIES.items():
                result = inventory.simulate_inventory(demand, tariff, policy, settings)
                metrics.setdefault((name, policy_name), []).append(result)
        on_run()
    return {
        (name, policy_name): _build_outcome(np.array(runs), np.array(class_items[name]), len(charts[name]), settings)
        for (name, policy_name), runs in metrics.items()
    }


def iter_simulation_warnings(simulation: Simulation, population: WearerPopulation) -> Iterator[Message]:
    """Yield warnings about the range of designed size counts, low coverage and unequal fit criteria."""
    charts = simulation.charts
    size_counts = sorted(len(charts[name]) for name in simulation.designed_charts)
    best_count = simulation.cheapest_sizes
    if len(size_counts) > 1 and best_count > 1 and best_count in (size_counts[0], size_counts[-1]):
        text = f"The cheapest number of sizes, {best_count}, is at an end of the range that was simulated."
        hint = Text("Add {} numbers to {@sizes}.", "smaller" if best_count == size_counts[0] else "larger")
        yield Message(text, code="optimum_at_boundary", hint=hint, value=best_count)
    names = [name for name in charts if name not in simulation.designed_charts]
    yield from iter_coverage_warnings({name: simulation.chart_fits.get(name) for name in names})
    criteria = population.criteria
    if len(charts) > 1 and criteria.common_fit and not all(map(criteria.has_common_criteria, charts.values())):
        text = "The charts have different ranges or tolerances, and a more lenient one has fewer misfits to pay for."
        yield Message(text, code="tolerances_differ")


def _build_outcome(
    runs: Floats, class_items: Floats, size_count: int, settings: SimulationSettings
) -> SimulationOutcome:
    """Return the costs and rates of `runs`, which has a row of `InventoryMetrics` for each run.

    `class_items`, shape (runs, 2, fit classes), is the yearly demand of everyone, then of those issued a stock size.
    """
    on_hand, demand, backorders, special_orders, service_levels = runs.T
    all_items, stock_items = class_items.transpose(1, 2, 0)
    item_costs = {
        "purchase_cost": demand * settings.unit_cost,
        "special_cost": special_orders * settings.special_cost,
        "alteration_cost": stock_items[FitClass.ACCEPTABLE] * settings.effective_alteration_cost,
        "return_cost": stock_items[FitClass.POOR] * settings.return_cost,
    }
    stock_costs = {
        "holding_cost": on_hand * settings.unit_cost * settings.holding_cost,
        "shortage_cost": backorders * settings.shortage_cost,
        "size_cost": np.full(len(runs), float(size_count * settings.size_cost)),
    }
    costs = item_costs | stock_costs
    tiny = np.finfo(float).tiny
    total_items = np.maximum(special_orders + demand, tiny)
    metrics = {
        **{f"{fit_class.label}_share": all_items[fit_class] / total_items for fit_class in FitClass},
        "special_share": special_orders / total_items,
        "return_share": stock_items[FitClass.POOR] / total_items,
        "stock_held": on_hand,
        "fill_rate": 1 - backorders / np.maximum(demand, tiny),
        "service_level": service_levels,
        **costs,
        "stock_cost": np.sum(list(stock_costs.values()), axis=0),
        "total_cost": np.sum(list(costs.values()), axis=0),
    }
    return SimulationOutcome(metrics)
