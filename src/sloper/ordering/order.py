"""The result of `plan_order`."""

from collections.abc import Mapping
from dataclasses import dataclass

from sloper.core.chart import SizeChart
from sloper.core.metrics import IntervalEstimate, Misfit
from sloper.core.provenance import Provenance
from sloper.ordering.chart_fit import ChartFit
from sloper.ordering.settings import OrderSettings
from sloper.ordering.stock_table import StockTable
from sloper.sizing.statistics import FitChange


@dataclass(frozen=True)
class OrderLine:
    """One size, or the special orders. Counts are in items."""

    size: str
    share: float  # of all people
    expected_demand: float
    safety_stock: int | None  # added to the expected demand to reach the service level
    on_hand: int
    from_old_stock: int  # the demand that old sizes meet
    quantity: int  # to buy
    pack_size: int
    cost: float
    service_level: float | None  # the probability of no stockout, or None if the number of people is unknown


@dataclass(frozen=True)
class OldStockLine:
    """One size of the old chart. `replaces` is the items that it replaces by new size, in descending order."""

    size: str
    on_hand: int
    used: int
    replaces: Mapping[str, float]


@dataclass(frozen=True, repr=False)
class Order:
    """The quantity to buy in each size, with the inputs to its calculation."""

    chart: SizeChart
    lines: tuple[OrderLine, ...]
    special: OrderLine  # an expected number: special orders are made on demand, and not bought in advance
    special_share: IntervalEstimate | None  # None if everyone is counted in a stock size
    fit: ChartFit | None  # None if the chart has no ranges or tolerances
    old_fit: ChartFit | None  # of the old chart
    fit_change: FitChange | None  # from the old chart
    criteria_note: str  # a sentence on the criteria of `fit_change`, or ""
    issue_by: tuple[str, ...]  # the measurements that sizes are issued from, or () if everyone is fully measured
    covers_lookup_table: bool  # whether the service levels also hold if sizes are issued by the chart's look-up table
    old_stock_lines: tuple[OldStockLine, ...]
    person_count: int  # the `people` option, or else the intake that the order and the stock cover
    fill_rate: float | None  # the expected share of those issued a stock size who find it in stock
    issued_weight: float | None
    settings: OrderSettings
    unit: str  # of the measurements in the order's files
    survey_size: int
    provenance: Provenance
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        stock = f"{self.total_quantity:,} items in {len(self.lines)} sizes"
        return f"<Order of {stock}, and {self.special.quantity:,} special>"

    @property
    def quantities(self) -> StockTable:
        """The items to buy, as a dictionary by size name that also records each size's body."""
        return StockTable.from_chart(self.chart, {line.size: line.quantity for line in self.lines})

    @property
    def chart_fits(self) -> dict[str, ChartFit]:
        """The known fit of the old chart, then of this one, by a title that has its number of sizes."""
        if self.old_fit and self.fit:
            old_title = f"Old chart ({len(self.old_stock_lines)} sizes)"
            return {old_title: self.old_fit, f"New chart ({len(self.chart)} sizes)": self.fit}
        return {"Everyone": self.fit} if self.fit else {}

    @property
    def misfits(self) -> tuple[Misfit, ...]:
        """The poor fits by main cause, as shares of all people. Causes of very few people are left out."""
        return self.fit.misfits if self.fit else ()

    @property
    def total_quantity(self) -> int:
        """The items to buy, excluding special orders."""
        return sum(line.quantity for line in self.lines)

    @property
    def cost(self) -> float:
        """The total cost, excluding special orders."""
        return sum(line.cost for line in self.lines)
