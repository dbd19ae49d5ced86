"""The options of an order and of a simulation."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sloper.core.errors import OptionError
from sloper.core.fit import FIT_CLASS_COSTS, FitClass
from sloper.core.messages import Message, Option, Text, join_text
from sloper.core.spec import KeyValuePairs, Seed, Share, Spec

MAX_QUANTITY = 100_000_000
MAX_PERSON_COUNT = 1_000_000
MAX_PACK_SIZE = 1_000
WEEKS_PER_YEAR = 52
_MIN_SERVICE_LEVEL, _MAX_SERVICE_LEVEL = 0.5, 0.9999


def _strip_thousands_commas(value: Any) -> Any:
    """Convert a string such as "1,500" to "1500". Return any other `value` unchanged."""
    return value.replace(",", "") if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value) else value


def _parse_count(value: Any) -> Any:
    """Return `value` without thousands commas. Reject a string such as "1.500", which is 1.5 or 1500 by locale."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value.strip()):
        text = f"the point in {value.strip()} could be a decimal point or a thousands separator."
        raise OptionError(text, code="ambiguous_number", value=value, hint="Write it with no point.")
    return _strip_thousands_commas(value)


def _validate_service_level(level: float) -> float:
    """Return `level`, a probability of no stockout, or raise an `OptionError` if it is outside the supported range."""
    if not _MIN_SERVICE_LEVEL <= level <= _MAX_SERVICE_LEVEL:
        text = f"expected {_MIN_SERVICE_LEVEL:.0%} to {_MAX_SERVICE_LEVEL:.2%}, got {100 * level:g}%."
        raise OptionError(text, code="out_of_range", value=level)
    return level


Count = Annotated[int, BeforeValidator(_parse_count)]
PackSize = Annotated[int, Field(ge=1, le=MAX_PACK_SIZE), BeforeValidator(_parse_count)]
Money = Annotated[float, Field(ge=0, le=1e9), BeforeValidator(_strip_thousands_commas)]
ServiceLevel = Annotated[Share, AfterValidator(_validate_service_level)]


class PriceSettings(Spec):
    """The purchase prices."""

    unit_cost: Money = 20
    """The cost of a stock item, in any currency. The default is illustrative."""

    special_cost: Money = 60
    """The cost of an item made for one person. The default is illustrative."""

    @property
    def has_unit_cost(self) -> bool:
        """Whether `unit_cost` was set, and so is a known price."""
        return "unit_cost" in self.model_fields_set

    @property
    def has_special_cost(self) -> bool:
        """Whether `special_cost` was set, and so is a known price."""
        return "special_cost" in self.model_fields_set


class CostSettings(PriceSettings):
    """The purchase prices and the inventory costs."""

    alteration_cost: Money | None = None
    """The cost of altering or exchanging an item whose fit is only acceptable. The default is illustrative: a quarter
    of what a special order costs above a stock item."""

    holding_cost: Share = 0.25
    """The yearly cost of holding an item, as a share of its cost. The default is illustrative."""

    shortage_cost: Money = 30
    """The cost of each backordered item. The default is illustrative."""

    size_cost: Money = 500
    """The yearly cost of carrying a size: patterns, set-ups and storage. The default is illustrative."""

    @property
    def special_premium(self) -> float:
        """What a special order costs above a stock item, and at least 0."""
        return max(self.special_cost - self.unit_cost, 0)

    @property
    def effective_alteration_cost(self) -> float:
        """`alteration_cost`, or else the share of `special_premium` that charts are designed with."""
        ratio = FIT_CLASS_COSTS[FitClass.ACCEPTABLE] / FIT_CLASS_COSTS[FitClass.POOR]
        return ratio * self.special_premium if self.alteration_cost is None else self.alteration_cost

    @property
    def return_cost(self) -> float:
        """The extra cost of a poorly fitting stock item, which is exchanged for a special order."""
        return self.effective_alteration_cost + self.special_premium


class SupplySettings(Spec):
    """The multiples in which items are issued and bought."""

    per_person: int = Field(1, ge=1, le=100)
    """The number of items issued to each person."""

    pack: PackSize = 1
    """Buy each size in whole packs of this many items."""


class QuantitySettings(Spec):
    """The options that determine an order's total."""

    quantity: Count | None = Field(None, ge=1, le=MAX_QUANTITY)
    """Buy exactly this many items in stock sizes. Special orders are additional."""

    people: Count | None = Field(None, ge=1, le=MAX_PERSON_COUNT)
    """The number of wearers."""

    service_level: ServiceLevel | None = None
    """For a number of people: add safety stock for this probability of no stockout in each size, as 0.95 or 95%."""


class OrderSettings(PriceSettings, SupplySettings, QuantitySettings):
    """The options of an order."""

    pack_of: KeyValuePairs[PackSize] = {}
    """A different pack size for one size: "3XL=6". Repeatable."""

    least: Count = Field(0, ge=0, le=MAX_QUANTITY)
    """The minimum order quantity for each size, unless the stock on hand covers its demand."""

    issued_weight: Share | None = None
    """The weight of `issued` in the size tariff. By default, a past wearer and a surveyed person count equally."""

    @model_validator(mode="after")
    def _validate_total(self) -> Self:
        """Require `quantity` or `people`, and allow `service_level` only with `people` alone."""
        if self.service_level and self.quantity:
            text = Text("{@service_level} determines the quantity, so it cannot be combined with {@quantity}.")
            raise OptionError(text, code="conflicting_options", hint=Text("Set {@people} instead."))
        if self.service_level and not self.people:
            raise OptionError(Text("{@people} is required with {@service_level}."), code="missing_option")
        if not (self.people or self.quantity):
            raise OptionError(Text("Set {@quantity}, {@people} or both."), code="missing_option")
        return self


class SimulationSettings(CostSettings, SupplySettings):
    """The options of an inventory simulation."""

    people: Count = Field(5_000, ge=1, le=MAX_PERSON_COUNT)
    """The mean yearly intake."""

    swing: Annotated[Share, Field(le=0.5)] = 0.1
    """The standard deviation of the yearly intake, as a share of its mean."""

    order_every: int = Field(13, ge=1, le=WEEKS_PER_YEAR)
    """The weeks between orders."""

    lead_time: int = Field(12, ge=0, le=WEEKS_PER_YEAR)
    """The weeks from an order to its delivery."""

    service_level: ServiceLevel = 0.95
    """For the service-level rule: the probability that a size has no stockout between two deliveries."""

    margin: Share = 0.2
    """For the last-year rule: the share to add to last year's demand."""

    years: int = Field(5, ge=1, le=50)
    """The years in each run."""

    runs: Count = Field(200, ge=40, le=5_000)
    """The number of independent runs: 40 to 5,000."""

    seed: Seed = 0
    """The random seed."""

    @property
    def protection_years(self) -> float:
        """The interval that one order must cover: the review period plus the lead time."""
        return (self.order_every + self.lead_time) / WEEKS_PER_YEAR


def list_default_costs(settings: Spec, cost_type: type[Spec]) -> list[str]:
    """Return the fields of `cost_type` that `settings` leaves at their illustrative defaults."""
    return [name for name in cost_type.model_fields if name not in settings.model_fields_set]


def iter_default_cost_warnings(settings: Spec, cost_type: type[Spec]) -> Iterator[Message]:
    """Yield a warning if `settings` leaves any field of `cost_type` at its default."""
    if names := list_default_costs(settings, cost_type):
        values = dict(settings)
        if isinstance(settings, CostSettings):
            values["alteration_cost"] = settings.effective_alteration_cost
        costs = join_text(", ", (Text("{} {:g}", Option(name), values[name]) for name in names))
        yield Message(Text("These costs are illustrative, so set your own: {}.", costs), code="default_costs")
