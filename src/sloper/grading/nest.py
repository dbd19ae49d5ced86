"""A graded nest: one garment in every size of a chart, with its manufacturing tolerances."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, format_names, quote, suggest_name
from sloper.core.messages import Message, Text
from sloper.core.pattern import Pattern
from sloper.core.units import INCH, Unit, to_base_units
from sloper.drafting.cutouts import build_cut_pieces
from sloper.grading.bodies import AREA_TOLERANCE, compute_area_losses
from sloper.grading.fit_models import FitModel
from sloper.grading.rules import GradeRuleTable
from sloper.grading.stacks import PieceStack, build_stack

# These defaults are our own, not a standard. A longer measurement crosses more seams and more cloth.
_LENGTH_THRESHOLDS = (150, 500, 900)  # mm
_METRIC_TOLERANCES = (3, 5, 10, 15)
_IMPERIAL_TOLERANCES = tuple(eighths * INCH.factor / 8 for eighths in (1, 2, 3, 4))


@dataclass(frozen=True, eq=False, repr=False)
class Nest:
    """The result of grading a chart.

    Attributes:
        chart: The whole chart, including any sizes that were not graded.
        patterns: The pattern of each graded size, in chart order.
        sample_size: The size that the grade rules are relative to.
        tolerances: The ± tolerance of each finished measurement, in mm.
        fit_models: The people to fit each size on, or None if there was no survey.
        notes: The warnings from drafting and from selecting fit models, which `warnings` includes.
    """

    chart: SizeChart
    patterns: Mapping[str, Pattern]
    sample_size: str
    tolerances: Mapping[str, float]
    fit_models: Sequence[FitModel] | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Nest of {self.sample.garment} in {len(self.patterns)} sizes>"

    @property
    def sizes(self) -> tuple[str, ...]:
        """The names of the graded sizes."""
        return tuple(self.patterns)

    @property
    def sample(self) -> Pattern:
        """The pattern of the sample size."""
        return self.patterns[self.sample_size]

    @property
    def sample_index(self) -> int:
        """The index of the sample size in `sizes`."""
        return self.sizes.index(self.sample_size)

    @cached_property
    def stacks(self) -> list[PieceStack]:
        """Each piece in every size."""
        pieces = zip(*map(build_cut_pieces, self.patterns.values()), strict=True)
        return [build_stack(piece_sizes, self.sample_index) for piece_sizes in pieces]

    @cached_property
    def rule_table(self) -> GradeRuleTable:
        """The grade rules of all pieces."""
        return GradeRuleTable(self.stacks, self.sample_index)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """`notes`, then any shrinking pieces, features that cannot be graded, and sizes with no fit model."""
        return (*self.notes, *self._iter_grade_warnings())

    def _iter_grade_warnings(self) -> Iterator[Message]:
        """Warn of pieces that shrink in a larger size, features that some sizes lack, and missing fit models."""
        all_losses = compute_area_losses([self.chart[size].body for size in self.sizes], list(self.patterns.values()))
        for name, losses in zip(self.sample.pieces, np.moveaxis(all_losses, 2, 0), strict=True):
            if losses.max() > AREA_TOLERANCE:
                larger, smaller = (self.sizes[index] for index in np.unravel_index(losses.argmax(), losses.shape))
                text = f"The {name} is {losses.max():.1%} smaller in {quote(larger)} than in {quote(smaller)}"
                text += ", although the size is larger. Check both before cutting."
                yield Message(text, code="piece_shrinks", piece=name, size=larger, smaller_size=smaller)
        for stack in self.stacks:
            if features := " and ".join(stack.omitted_features):
                text = f"The graded DXF omits {features} from the {stack.name}, because not every size has them."
                yield Message(f"{text} Each size's own files are complete.", code="omitted_features", piece=stack.name)
        covered_sizes = {model.size for model in self.fit_models or ()}
        empty_sizes = [size for size in self.sizes if size not in covered_sizes]
        if self.fit_models is not None and empty_sizes:
            text = f"No fit model for {format_names(empty_sizes)}: it is no one's best size with a good fit."
            yield Message(text, code="no_fit_model", sizes=tuple(empty_sizes))


def resolve_tolerances(lengths: Mapping[str, float], overrides: Mapping[str, str], unit: Unit) -> dict[str, float]:
    """Return the ± tolerance in mm of each finished length in `lengths`: its item of `overrides`, or the default."""
    defaults = _IMPERIAL_TOLERANCES if unit == INCH else _METRIC_TOLERANCES
    tolerances = {name: float(defaults[bisect(_LENGTH_THRESHOLDS, value)]) for name, value in lengths.items()}
    for key, value in overrides.items():
        name = key.lower().replace("-", "_").replace(" ", "_")
        if name not in lengths:
            text = Text("{@tolerance}: the garment has no finished measurement {}.", quote(key))
            hint = suggest_name(name, lengths).strip() or f"It has {', '.join(lengths)}."
            raise OptionError(text, code="unknown_measurement", hint=hint, value=key)
        tolerances[name] = to_base_units(value, unit)
        if not 0 <= tolerances[name] < lengths[name]:
            limit = unit.format(lengths[name], 1)
            text = Text("{@tolerance}: {} must be at least 0 and less than {}, got {}.", name, limit, quote(value))
            raise OptionError(text, code="out_of_range", value=value, measurement=name)
    return tolerances
