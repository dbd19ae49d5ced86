"""A registry entry: everything that the tasks need to know about one garment."""

from dataclasses import dataclass
from pkgutil import resolve_name
from statistics import fmean
from typing import TYPE_CHECKING, Self

from sloper.core.body import SEXES
from sloper.core.fit import Fit
from sloper.estimation.reference import compute_arithmetic_mean, reference

if TYPE_CHECKING:
    from sloper.drafting.block import AnyBlock

_DERIVED_TOLERANCE_STEP_CM = 0.5


@dataclass(frozen=True)
class Garment:
    """A garment that Sloper can size and, if it has a block, draft.

    Attributes:
        measures: The body measurements that the garment depends on. Estimates recommend which to measure next.
        fit: The default tolerances. Their measurements are the control dimensions of the garment's charts.
        naming: The scheme that names its sizes by default, or None to choose one from the key measurements.
        block: The `Block`, or its "module:name" so that sizing does not import the drafting code.
        supports_try_on: Whether the cloth solver can dress the avatar in this garment.
        is_derived: Whether `measures` and `fit` came from the block, and so change with it.
    """

    measures: tuple[str, ...]
    fit: Fit | None = None
    block: "AnyBlock | str | None" = None
    supports_try_on: bool = False
    is_derived: bool = False
    naming: str | None = None

    @classmethod
    def from_block(cls, block: "AnyBlock") -> Self:
        """Return a garment whose fit tolerances are `block.leeway` (relative errors) times the mean measurements."""
        populations = [reference(sex) for sex in SEXES]
        tolerances = {}
        for name, ratio in block.leeway.items():
            if name in populations[0].names:
                mean_cm = fmean(compute_arithmetic_mean(population, name) for population in populations) / 10
                tolerance = max(round(ratio * mean_cm / _DERIVED_TOLERANCE_STEP_CM), 1) * _DERIVED_TOLERANCE_STEP_CM
                tolerances[name] = (tolerance, tolerance)
        fit = Fit.from_cm(**tolerances) if tolerances else None
        return cls(measures=block.measures, fit=fit, block=block, is_derived=True)

    def load_block(self) -> "AnyBlock | None":
        """Return the block, importing it if necessary."""
        return resolve_name(self.block) if isinstance(self.block, str) else self.block
