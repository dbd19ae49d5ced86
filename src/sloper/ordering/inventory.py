"""A weekly simulation of intake, issue and periodic-review reordering.

A policy takes `history`, the cumulative demand in people before each week, shape (weeks + 1, sizes + 1), and the
`weeks` in which orders are placed. It returns each order's order-up-to levels: stock on hand and on order, in people.
"""

from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.fit import FitClass
from sloper.ordering.apportionment import round_up_to_packs
from sloper.ordering.settings import WEEKS_PER_YEAR, SimulationSettings
from sloper.ordering.tariff import SizeTariff

ReorderPolicy = Callable[[Ints, Ints, SizeTariff, SimulationSettings], Floats]

SERVICE_LEVEL_POLICY = "service-level"
LAST_YEAR_POLICY = "last-year"
WARM_UP_YEARS = 2  # one to give the policies a history, and one for the stock to reach a steady state
_LINEAR_SEARCH_STEPS = 2


def compute_quantile_targets(history: Ints, weeks: Ints, tariff: SizeTariff, settings: SimulationSettings) -> Floats:
    """Return levels that last until the following order's delivery, with probability `settings.service_level`.

    The tariff is updated with all demand so far. Demand is approximately negative binomial, and its quantile is from
    the Cornish-Fisher expansion.

    The result has the order-up-to level, in people, of each size in each of `weeks`. `history` is the cumulative demand
    before each week, shape (weeks + 1, sizes + 1).
    """
    a, b = tariff.beta_parameters
    wearers = a + history[weeks]
    total_wearers = a + b + history[weeks].sum(axis=1, keepdims=True)
    mean = settings.people * settings.protection_years * wearers / total_wearers
    relative_variance = (1 + (total_wearers - wearers) / (wearers * (total_wearers + 1))) * (1 + settings.swing**2) - 1
    z = NormalDist().inv_cdf(settings.service_level)
    level = mean + z * np.sqrt(mean + relative_variance * mean**2) + (z**2 - 1) * (1 + 2 * relative_variance * mean) / 6
    return np.maximum(np.rint(level), 0)


def compute_last_year_targets(history: Ints, weeks: Ints, _: SizeTariff, settings: SimulationSettings) -> Floats:
    """Return the last 52 weeks' demand, scaled to the protection interval, plus `settings.margin`.

    The result has the order-up-to level, in people, of each size in each of `weeks`. `history` is the cumulative demand
    before each week, shape (weeks + 1, sizes + 1).
    """
    yearly_demand = history[weeks] - history[weeks - WEEKS_PER_YEAR]
    return np.ceil(yearly_demand * settings.protection_years * (1 + settings.margin) - 1e-9)


REORDER_POLICIES: dict[str, ReorderPolicy] = {
    SERVICE_LEVEL_POLICY: compute_quantile_targets,
    LAST_YEAR_POLICY: compute_last_year_targets,
}


class Arrivals(NamedTuple):
    """One year's intake: each person's week of arrival, and their row index in the survey."""

    weeks: Ints
    survey_rows: Ints


class InventoryMetrics(NamedTuple):
    """The results of one run, in items for an average year."""

    mean_on_hand: float
    demand: float  # for stock sizes
    backorders: float
    special_orders: float
    service_level: float  # the share of replenishment cycles, over all sizes, with no backorder


def sample_arrivals(weights: Floats, settings: SimulationSettings, run_index: int) -> Iterator[Arrivals]:
    """Yield each year's intake. To model sampling error, each run redraws `weights` by Rubin's Bayesian bootstrap."""
    rng = np.random.default_rng([settings.seed, run_index])
    cumulative_weights = np.cumsum(weights * rng.standard_exponential(len(weights)))
    find_rows = _build_guide_table_search(cumulative_weights)
    gamma_shape = max(settings.swing, 1e-6) ** -2
    for _ in range(WARM_UP_YEARS + settings.years):
        intake = rng.poisson(settings.people * rng.gamma(gamma_shape, 1 / gamma_shape))
        draws = rng.random(intake)
        draws.sort()  # the search is several times faster on sorted draws
        yield Arrivals(rng.integers(WEEKS_PER_YEAR, size=intake), find_rows(draws * cumulative_weights[-1]))


def _build_guide_table_search(cumulative_weights: Floats) -> Callable[[Floats], Ints]:
    """Return a faster `cumulative_weights.searchsorted`, by Chen and Asau's guide table. Few draws need bisection."""
    scale = len(cumulative_weights) / cumulative_weights[-1]
    guide_table = np.cumsum(np.bincount((cumulative_weights * scale).astype(np.intp) + 1))

    def find_indices(draws: Floats) -> Ints:
        """Return, for each of `draws`, the index of the first cumulative weight that is not less than it."""
        indices: Ints = guide_table[(draws * scale).astype(np.intp)]
        for _ in range(_LINEAR_SEARCH_STEPS):
            indices += cumulative_weights[indices] < draws
        unresolved_rows = np.flatnonzero(cumulative_weights[indices] < draws)
        indices[unresolved_rows] = cumulative_weights.searchsorted(draws[unresolved_rows])
        return indices

    return find_indices


def encode_demand(tariff_indices: Ints, fit_classes: Ints, size_count: int) -> Ints:
    """Return one code for each person's tariff index and fit class. The smallest type keeps them in the CPU cache."""
    codes = fit_classes.astype(np.int64) * (size_count + 1) + tariff_indices
    return codes.astype(np.min_scalar_type(len(FitClass) * (size_count + 1)))


def count_weekly_demand(arrivals: Arrivals, demand_codes: Ints, size_count: int) -> Ints:
    """Return the number of people, shape (weeks, fit classes, size_count + 1). The last column is special orders.

    `demand_codes` is from `encode_demand`.
    """
    code_count = len(FitClass) * (size_count + 1)
    cells = arrivals.weeks * code_count + demand_codes.take(arrivals.survey_rows)
    return np.bincount(cells, minlength=WEEKS_PER_YEAR * code_count).reshape(WEEKS_PER_YEAR, len(FitClass), -1)


def simulate_inventory(
    demand: Ints, tariff: SizeTariff, policy: ReorderPolicy, settings: SimulationSettings
) -> InventoryMetrics:
    """Simulate weekly `demand`. Orders and deliveries occur at the start of a week, and unmet demand is backordered."""
    history = np.vstack([0 * demand[0], np.cumsum(demand, axis=0)])
    order_weeks = np.arange(WEEKS_PER_YEAR, len(demand), settings.order_every)
    levels = settings.per_person * policy(history, order_weeks, tariff, settings).astype(np.int64)[:, :-1]
    issues = settings.per_person * (history - history[WEEKS_PER_YEAR])[:, :-1]
    # Stock is never returned, so cumulative purchases are the running maximum of the cumulative requirement.
    purchases = round_up_to_packs(np.maximum.accumulate(levels + issues[order_weeks]), settings.pack)
    weeks = np.arange(WARM_UP_YEARS * WEEKS_PER_YEAR, len(demand))
    last_delivery = (weeks - WEEKS_PER_YEAR - settings.lead_time) // settings.order_every
    opening_stock, closing_stock = (purchases[last_delivery] - issues[weeks + offset] for offset in (0, 1))
    backorders = np.maximum(-closing_stock, 0) - np.maximum(-opening_stock, 0)
    cycle_backorders = np.add.reduceat(backorders, np.flatnonzero(np.diff(last_delivery, prepend=-1)))
    return InventoryMetrics(
        mean_on_hand=(np.maximum(opening_stock, 0) + np.maximum(closing_stock, 0)).sum() / (2 * len(weeks)),
        demand=settings.per_person * demand[weeks, :-1].sum() / settings.years,
        backorders=backorders.sum() / settings.years,
        special_orders=settings.per_person * demand[weeks, -1].sum() / settings.years,
        service_level=(cycle_backorders == 0).mean(),
    )
