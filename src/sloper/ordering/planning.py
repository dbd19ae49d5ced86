"""Calculating an order's quantities from a size tariff and the stock on hand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.messages import Option, Text
from sloper.ordering.apportionment import apportion_packs, bisect_level, round_largest_remainder, round_up_to_packs
from sloper.ordering.order import OldStockLine, OrderLine
from sloper.ordering.population import Changeover
from sloper.ordering.settings import OrderSettings
from sloper.ordering.stock import SPECIAL_ORDER_LABEL, align_size_counts
from sloper.ordering.tariff import DemandDistribution, SizeTariff

_REQUIREMENT_EPSILON = 1e-6  # in items


@dataclass(frozen=True)
class OrderPlan:
    """The calculated fields of an `Order`. The last of `lines` is the special orders."""

    lines: tuple[OrderLine, ...]
    old_stock_lines: tuple[OldStockLine, ...]
    person_count: int
    fill_rate: float | None


@dataclass(frozen=True)
class OrderPlanner:
    """Plans one order. A demand array has a last entry for special orders; stock and purchase arrays do not.

    `alternatives` plan the same order for other ways of issuing the sizes, such as a look-up table. Safety stock
    covers each of them too, and the stated service levels and fill rate are the lowest.
    """

    chart: SizeChart
    tariff: SizeTariff
    on_hand: Ints
    changeover: Changeover | None
    settings: OrderSettings
    alternatives: tuple["OrderPlanner", ...] = ()

    def build_plan(self) -> OrderPlan:
        """Return the quantities for `settings.quantity` items, `settings.people` people, or both."""
        settings = self.settings
        safety_stock = service_levels = fill_rate = None
        if settings.people is None:
            purchases, total_demand = self._apportion_by_tariff()
            mean_demand = total_demand * self.tariff.shares
            rounded_demand = np.rint(mean_demand).astype(np.int64)
            old_stock_demand = mean_demand
        else:
            total_demand = settings.people * settings.per_person
            mean_demand = total_demand * self.tariff.shares
            rounded_demand = self._rounded_demand
            old_stock_demand = rounded_demand.astype(float)  # so that rounding cannot leave a size one item short
            planners = (self, *self.alternatives)
            shortfall = expected_shortfall = rounded_demand[:-1] - self._usable_stock
            if level := settings.service_level:
                shortfall = np.max([planner._compute_shortfall(level) for planner in planners], axis=0)
                safety_stock = shortfall - expected_shortfall
            if settings.quantity:
                purchases = self._apportion_by_risk()
            else:
                purchases = np.maximum(round_up_to_packs(shortfall, self._packs), self._compute_minimums(shortfall))
            all_levels, fill_rates = zip(*(planner._evaluate_purchases(purchases) for planner in planners), strict=True)
            service_levels, fill_rate = np.min(all_levels, axis=0), min(fill_rates)
        old_items = self._count_old_items(old_stock_demand)
        quantities = np.append(purchases, max(rounded_demand[-1] - old_items[-1], 0))
        names = (*self.chart.names, SPECIAL_ORDER_LABEL)
        lines = []
        for index, name in enumerate(names):
            is_special = index == len(self.chart)
            line = OrderLine(
                size=name,
                share=float(self.tariff.shares[index]),
                expected_demand=float(mean_demand[index]),
                safety_stock=None if safety_stock is None or is_special else int(safety_stock[index]),
                on_hand=0 if is_special else int(self.on_hand[index]),
                from_old_stock=int(old_items[index]),
                quantity=int(quantities[index]),
                pack_size=1 if is_special else int(self._packs[index]),
                cost=float(quantities[index] * (settings.special_cost if is_special else settings.unit_cost)),
                service_level=None if service_levels is None or is_special else float(service_levels[index]),
            )
            lines.append(line)
        old_lines = self.changeover.build_lines(old_stock_demand, names) if self.changeover else ()
        return OrderPlan(tuple(lines), old_lines, round(total_demand / settings.per_person), fill_rate)

    def _compute_shortfall(self, service_level: float) -> Ints:
        """Return the items to buy of each size to reach `service_level`. A surplus is negative."""
        return self.settings.per_person * self._distribution.compute_quantiles(service_level)[:-1] - self._usable_stock

    def _evaluate_purchases(self, purchases: Ints) -> tuple[Floats, float]:
        """Return the service level of each size with `purchases`, and the fill rate."""
        people_covered = np.append((self._usable_stock + purchases) // self.settings.per_person, 0)
        service_levels, shortages = self._distribution.evaluate_stock(people_covered)
        fitted_count = self._distribution.person_count * self.tariff.coverage
        return service_levels, max(0, 1 - float(shortages[:-1].sum() / fitted_count))

    @cached_property
    def _distribution(self) -> DemandDistribution:
        """The distribution of the demand of `settings.people`."""
        return DemandDistribution(self.tariff, self.settings.people or 0)

    @cached_property
    def _usable_stock(self) -> Ints:
        """The items on hand in each size, plus the old items that meet its expected demand."""
        return self.on_hand + self._count_old_items(self._rounded_demand.astype(float))[:-1]

    @cached_property
    def _rounded_demand(self) -> Ints:
        """The expected demand in items, with `settings.people` divided into whole people, shape (sizes + 1,)."""
        person_count = self._distribution.person_count
        fitted_count = round(person_count * self.tariff.coverage)
        targets = fitted_count * self.tariff.shares[:-1] / self.tariff.coverage
        person_counts = np.append(round_largest_remainder(targets, fitted_count), person_count - fitted_count)
        return self.settings.per_person * person_counts

    def _apportion_by_tariff(self) -> tuple[Ints, float]:
        """Return purchases with which all sizes run out together, and the total demand in items at which they do."""

        def compute_requirements(total_demand: float) -> Floats:
            """Return the items to buy of each size for `total_demand` items, net of stock. A surplus is negative."""
            demand = max(total_demand, 0) * self.tariff.shares
            return (demand - self._compute_used_old_items(demand).sum(axis=0))[:-1] - self.on_hand

        purchases, total_demand = self._apportion_quantity(compute_requirements)
        return purchases, max(total_demand, 0)

    def _apportion_by_risk(self) -> Ints:
        """Return purchases that give every size the same z-score or, in a shortage, the same share of its demand."""
        planners = (self, *self.alternatives)
        per_person = self.settings.per_person
        means = per_person * self._distribution.person_count * np.array([item.tariff.shares[:-1] for item in planners])
        std_devs = per_person * np.array([planner._distribution.std_devs[:-1] for planner in planners])
        shortfalls = means - [planner._usable_stock for planner in planners]
        return self._apportion_quantity(lambda z: (shortfalls + z * (std_devs if z > 0 else means)).max(axis=0))[0]

    def _apportion_quantity(self, compute_requirements: Callable[[float], Floats]) -> tuple[Ints, float]:
        """Return purchases by size that sum to `settings.quantity`, and the level at which they are required.

        `compute_requirements` maps a level, either a total demand or a z-score, to the items required of each size.
        """
        total = self.settings.quantity or 0
        level = bisect_level(compute_requirements, 0 * self._packs, total)
        minimums = self._compute_minimums(compute_requirements(level))
        if minimums.sum() > total:
            text = Text("With {@least} set to {:,} for each of {} sizes, ", self.settings.least, (minimums > 0).sum())
            text += Text("whole packs total at least {:,} items, but {@quantity} is {:,}.", minimums.sum(), total)
            raise OptionError(text, code="conflicting_options", hint=Text("Lower {@least}, or raise {@quantity}."))
        level = bisect_level(compute_requirements, minimums, total)
        return apportion_packs(np.maximum(compute_requirements(level), minimums), minimums, self._packs, total), level

    def _compute_minimums(self, requirements: Floats | Ints) -> Ints:
        """Return each size's minimum order quantity, which is 0 if stock covers its demand."""
        has_stock = self.on_hand > 0
        if self.changeover:
            has_stock |= self.changeover.stock @ self.changeover.transitions[:, :-1] > 0
        is_covered = has_stock & (requirements <= _REQUIREMENT_EPSILON)
        return round_up_to_packs(np.where(is_covered, 0, self.settings.least), self._packs)

    def _compute_used_old_items(self, demand: Floats) -> Floats:
        """Return the old items that meet `demand`, shape (old sizes, sizes + 1). With no changeover it has no rows."""
        return self.changeover.compute_used_items(demand) if self.changeover else np.zeros((0, len(demand)))

    def _count_old_items(self, demand: Floats) -> Ints:
        """Return the whole number of old items that meet each entry of `demand`, shape (sizes + 1,)."""
        used_items = self._compute_used_old_items(demand).sum(axis=0)
        return round_largest_remainder(used_items, round(used_items.sum()))

    @cached_property
    def _packs(self) -> Ints:
        """The number of items in a pack of each size."""
        overrides = align_size_counts(self.chart, self.settings.pack_of, Option("pack_of"))
        return np.where(overrides > 0, overrides, self.settings.pack)
