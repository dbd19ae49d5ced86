"""The options of the published methods."""

from typing import Literal

from pydantic import Field

from sloper.core.spec import Spec

NetworkMethod = Literal["rbf", "bp", "linear"]
Kernel = Literal["published", "gaussian"]
Solver = Literal["direct", "published"]

MIN_ROWS_PER_CENTRE = 3
MIN_SIGMA, MAX_SIGMA = 1e-6, 1e6
MAX_UNITS = 500


class NetworkSettings(Spec):
    """The hyperparameters of the rbf and bp methods."""

    solver: Solver = "direct"
    """Solve the RBF network's output layer by ridge regression, or as published: a sigmoid, by gradient descent."""

    kernel: Kernel | None = None
    """The RBF kernel: gaussian squares the distance and published does not. By default, it follows `solver`."""

    centres: int = Field(72, ge=1, le=MAX_UNITS)
    """The maximum number of RBF units. Each is the mean of three or more people, so a small survey gets fewer."""

    sigma: float | None = Field(None, ge=MIN_SIGMA, le=MAX_SIGMA)
    """The width of an RBF unit, where 1 is six standard deviations of an input. By default, by cross-validation."""

    ridge: float | None = Field(None, ge=0, le=1e6)
    """The penalty on squared weights. By default, by cross-validation for rbf, and by the number of people for bp."""

    alpha: float = Field(1, gt=0, le=1)
    """The published solver multiplies the weights by this in each epoch, so under 1 it is weight decay."""

    learning_rate: float = Field(0.5, gt=0, le=1e6)
    """The published solver's initial learning rate. It grows after an accepted step and shrinks otherwise."""

    epochs: int = Field(1000, ge=1, le=1_000_000)
    """The maximum number of iterations of the published solver, or of back-propagation."""

    patience: int = Field(100, ge=1)
    """Stop the published solver after this many epochs without improvement."""

    hidden_units: int = Field(10, ge=1, le=MAX_UNITS)
    """The number of units in the back-propagation network's one hidden layer."""

    network_people: int = Field(10_000, ge=30, le=100_000)
    """Train a network on a sample of this many people, if there are more."""

    @property
    def effective_kernel(self) -> Kernel:
        """`kernel`, or the solver's default."""
        return self.kernel or ("gaussian" if self.solver == "direct" else "published")

    def find_unused_options(self, method: NetworkMethod) -> list[str]:
        """Return the non-default options that `method` ignores with this solver."""
        used = _RBF_OPTIONS[self.solver] if method == "rbf" else OPTIONS_BY_METHOD[method]
        return [name for name in self.model_dump(exclude_defaults=True) if name not in used]


_COMMON_RBF_OPTIONS = frozenset({"solver", "kernel", "centres", "sigma", "network_people"})
_RBF_OPTIONS: dict[Solver, frozenset[str]] = {
    "direct": _COMMON_RBF_OPTIONS | {"ridge"},
    "published": _COMMON_RBF_OPTIONS | {"alpha", "learning_rate", "epochs", "patience"},
}
OPTIONS_BY_METHOD: dict[NetworkMethod, frozenset[str]] = {
    "rbf": _RBF_OPTIONS["direct"] | _RBF_OPTIONS["published"],
    "bp": frozenset({"hidden_units", "ridge", "epochs", "network_people"}),
    "linear": frozenset(),
}


def get_min_row_count(method: NetworkMethod, input_count: int) -> int:
    """Return the minimum training size. With fewer rows, a linear fit or a centre would disclose individuals."""
    return input_count + 2 if method == "linear" else MIN_ROWS_PER_CENTRE
