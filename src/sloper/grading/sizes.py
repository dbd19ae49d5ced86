"""Drafting a pattern for every size of a chart."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from sloper.blocks.assembly import build_pattern
from sloper.blocks.catalogue import BLOCKS
from sloper.core.body import Body, Sex
from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, DraftError, InputError, quote
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.pattern import Pattern
from sloper.core.units import UNITS
from sloper.drafting.block import Style
from sloper.drafting.proportions import validate_proportions
from sloper.estimation.estimator import Estimator
from sloper.estimation.results import EstimatedBody
from sloper.estimation.survey_distributions import build_estimator
from sloper.grading.bodies import adjust_estimates, smooth_estimates

_MAX_ADJUSTMENT_PASSES = 2  # an area is almost linear in the estimates


def draft_sizes(
    garment: str,
    chart: SizeChart,
    sizes: Sequence[str],
    style: Style,
    sex: Sex | None,
    model: Estimator | None,
    estimate_body: Callable[..., EstimatedBody],
) -> tuple[dict[str, Pattern], list[str]]:
    """Return the pattern of each of `sizes`, and warnings. The estimates depend on the whole chart, not on `sizes`.

    Args:
        garment: A key of `BLOCKS`.
        chart: The size chart.
        sizes: The names of the sizes to return.
        style: The garment's style options.
        sex: The wearers' sex, or None for estimates between the sexes.
        model: The estimator. By default, one built from the chart's survey statistics.
        estimate_body: `sloper.estimate_body`, which is defined in a higher layer.
    """
    block = BLOCKS[garment]
    if not set(chart.measures) & set(block.measures):
        text = f"The chart has {', '.join(chart.measures)}, and the {garment} block uses none of these."
        raise ColumnError(text, code="missing_column", hint=f"Add at least one of {', '.join(block.measures)}.")
    model = model or build_estimator(chart.surveyed)
    bodies = []
    warnings: list[str] = []
    for size in chart.sizes:
        with _prefix_size_errors(size.name):  # validated before smoothing, so that a bad size cannot distort the others
            nominal_body = Body(measurements=size.body.measurements, sex=sex)
            estimate = estimate_body(nominal_body, model=model, measures=block.measures, unit=style.unit)
            estimates = {name: estimate[name] for name in block.measures if name not in nominal_body}
            measurements = {**nominal_body.measurements, **estimates}
            bodies.append(Body(measurements=measurements, estimated=list(estimates), sex=sex))
            validate_proportions(bodies[-1], block.proportions, UNITS[style.unit])
        if size.name in sizes:
            warnings += [add_prefix(f"Size {quote(size.name)}: ", text, size=size.name) for text in estimate.warnings]
    if not sex:
        text = "The chart specifies no sex, so missing measurements are estimated between the two."
        warnings.append(Message(text, code="sex_unspecified", hint=Text("If it is for one sex, set {@sex}.")))
    if chart.garment and chart.garment != garment:
        warnings.append(Message(f"The chart was designed for {chart.garment}, not {garment}.", code="garment_mismatch"))

    def draft_size(body: Body, size_name: str = "") -> Pattern:
        """Return the garment's pattern for `body`. The pattern, and any error, is labelled with `size_name`."""
        with _prefix_size_errors(size_name):
            return build_pattern(garment, body, style, size_name, {})

    predictors = [name for name in chart.measures if name in model.names]
    bodies = smooth_estimates(bodies, predictors)
    patterns = list(map(draft_size, bodies, chart.names))
    _check_same_topology(patterns)
    with suppress(DraftError):  # the last valid patterns are kept, and the nest warns of pieces that shrink
        for _ in range(_MAX_ADJUSTMENT_PASSES):
            if not (adjusted_bodies := adjust_estimates(bodies, patterns, predictors, draft_size)):
                break
            bodies = adjusted_bodies
            patterns = list(map(draft_size, bodies, chart.names))
    return {pattern.name: pattern for pattern in patterns if pattern.name in sizes}, warnings


@contextmanager
def _prefix_size_errors(size_name: str) -> Iterator[None]:
    """Re-raise a drafting or input error as a `DraftError` that names `size_name`."""
    try:
        yield
    except (DraftError, InputError) as error:
        text = add_prefix(f"Size {quote(size_name)} cannot be drafted. ", error.message)
        raise DraftError(text, size=size_name) from None


def _check_same_topology(patterns: Sequence[Pattern]) -> None:
    """Raise a `DraftError` unless all `patterns` have the same pieces and edges, which grade rules require."""
    topologies = [[(name, list(piece.edges)) for name, piece in pattern.pieces.items()] for pattern in patterns]
    for pattern, topology in zip(patterns, topologies, strict=True):
        if topology != topologies[0]:
            text = f"Sizes {quote(patterns[0].name)} and {quote(pattern.name)} have different pieces or edges."
            raise DraftError(text, code="topology_mismatch", hint="Grade them in separate charts.", size=pattern.name)
