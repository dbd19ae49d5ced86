"""The options of the published method and of its baseline."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sloper.core.errors import OptionError
from sloper.core.messages import Option, Text
from sloper.core.spec import Share, Spec, split_commas

MAX_KEYS = 3
SizeRule = Literal["nearest", "cell"]
_LevelCount = Annotated[int, Field(ge=1, le=150)]


class GeneticSettings(Spec):
    """The options of the genetic algorithm."""

    population: int = Field(30, ge=2, le=1000)
    """The number of chromosomes in each generation."""

    crossover_rate: Share = 0.5
    """The probability of single-point crossover for each pair of parents."""

    mutation_rate: Share = 0.3
    """The probability that a chromosome mutates."""

    flip_rate: Share = 0.1
    """The probability that each bit of a mutating chromosome flips. At least one bit does."""

    generations: int = Field(100, ge=1, le=10_000)
    """The maximum number of generations."""

    patience: int = Field(5, ge=1)
    """Stop after this many generations without improvement."""

    bits: int = Field(10, ge=1, le=30)
    """The number of bits that encode each of C and q."""


class PublishedSettings(GeneticSettings):
    """The options of factor analysis, support vector clustering and the size grid."""

    coverage: Share = 0.92
    """The minimum share of people to keep when trimming outliers before the grid is built."""

    factors: int | None = Field(None, ge=1, le=MAX_KEYS)
    """The number of key measurements. By default, one for each eigenvalue above 1."""

    least_factors: int = Field(2, ge=1, le=MAX_KEYS)
    """The minimum number of key measurements that the eigenvalue rule may choose."""

    levels: Annotated[tuple[_LevelCount, ...], BeforeValidator(split_commas), Field(max_length=MAX_KEYS)] = ()
    """The number of levels of each key measurement, such as 5,4. By default, the numbers with the lowest loss."""

    size_rule: SizeRule = "nearest"
    """How the method's loss assigns people: to the nearest size, or to the cell of their key measurements."""

    svc_c: float | None = Field(None, gt=0, le=1)
    """A fixed value of C. At most 1/C people lie outside the sphere."""

    svc_q: float | None = Field(None, gt=0, le=1e6)
    """A fixed value of q. A larger q gives tighter contours and more clusters."""

    least_c: float | None = Field(None, gt=0, le=1)
    """The minimum C to search. By default, one that allows twice as many people outside as may be trimmed."""

    most_c: float = Field(1, gt=0, le=1)
    """The maximum C to search."""

    least_q: float = Field(1, gt=0, le=1e6)
    """The minimum q to search."""

    most_q: float = Field(200, gt=0, le=1e6)
    """The maximum q to search."""

    segment_samples: int = Field(15, ge=1, le=100)
    """Two people are in one cluster if this many samples between them are all inside the sphere."""

    sphere_people: int = Field(5000, ge=30, le=100_000)
    """The maximum number of people to search on. A larger survey is sampled systematically."""

    sphere_bins: int | None = Field(None, ge=0, le=10_000)
    """Merge people into this many bins per key for clustering. By default 40, or 20 with three keys; 0 for no bins."""

    @model_validator(mode="after")
    def _check_published_options(self) -> Self:
        """Reject a reversed search range, a fixed C or q with its range, and `levels` that contradict `factors`."""
        for fixed_name, min_key, max_key in (("svc_c", "least_c", "most_c"), ("svc_q", "least_q", "most_q")):
            minimum, maximum = getattr(self, min_key) or 0, getattr(self, max_key)
            if minimum > maximum:
                text = Text(
                    "{} must be at most {} ({:g}), got {:g}.", Option(min_key), Option(max_key), maximum, minimum
                )
                raise OptionError(text, code="conflicting_options", value=minimum)
            for bound in (min_key, max_key):
                if getattr(self, fixed_name) and getattr(self, bound) != PublishedSettings.model_fields[bound].default:
                    text = Text("{} fixes the value, so it cannot be used with {}.", Option(fixed_name), Option(bound))
                    raise OptionError(text, code="conflicting_options")
        if self.levels and self.factors not in (None, len(self.levels)):
            text = Text("{@levels} needs {} numbers to match {@factors}, got {}.", self.factors, len(self.levels))
            raise OptionError(text, code="conflicting_options", value=self.levels)
        return self
