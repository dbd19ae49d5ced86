"""A size chart's titles and sentences, shared by the workbook, the HTML report and the terminal."""

from collections.abc import Sequence

from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels, get_measurement
from sloper.core.metrics import ClassShares, IntervalEstimate, Misfit, ValidationMetrics
from sloper.core.units import UNITS, Unit
from sloper.sizing.naming.formatting import get_measure_label


def format_measure_title(name: str, sex: Sex | None = None, suffix: str = "") -> str:
    """Return the column title for measurement `name` of this `sex`, followed by `suffix` and, for a mass, its unit."""
    return (
        get_measure_label(name, sex).capitalize() + suffix + (" (kg)" if get_measurement(name).kind == "mass" else "")
    )


def format_chart_title(chart: SizeChart) -> str:
    """Return a title such as "Women's shirt size chart"."""
    possessive = {"female": "women's", "male": "men's", None: ""}[chart.sex]
    title = " ".join(filter(None, (possessive, chart.garment, "size chart")))
    return title[0].upper() + title[1:]


def format_share_interval(estimate: IntervalEstimate) -> str:
    """Return the interval of `estimate` as percentages."""
    return f"{estimate.low:.1%} to {estimate.high:.1%}"


def format_length_interval(estimate: IntervalEstimate, unit: Unit) -> str:
    """Return the interval of `estimate`, which is in mm, in `unit`."""
    return f"{estimate.low / unit.factor:.2f} to {estimate.high / unit.factor:.2f} {unit.name}"


def format_per_thousand(share: float) -> str:
    """Return `share` as a number of people in 1,000. A share that is not 0 never rounds to 0."""
    return "under 1" if 0 < share < 0.0005 else f"{1000 * share:,.0f}"


def has_special_orders(chart: SizeChart) -> bool:
    """Return whether a poor fit in `chart` is a special order. With ranges alone, an order stocks the best size."""
    return chart.fit is not None


def format_fit_classes(chart: SizeChart, classes: ClassShares) -> str:
    """Return a clause with the shares of the three fit `classes`."""
    outcome = "need an exchange or a special order" if chart.issue_by else "need a special order"
    return (
        f"{classes.good:.1%} of people get a good fit, {classes.acceptable:.1%} an acceptable one, "
        f"and {format_per_thousand(classes.poor)} in 1,000 {outcome if has_special_orders(chart) else 'a poor one'}"
    )


def format_chart_headline(chart: SizeChart, metrics: ValidationMetrics) -> str:
    """Return a sentence with the chart's out-of-sample fit classes, or its mean loss if it has no tolerances."""
    sizes, verb = ("1 size", "fits") if len(chart) == 1 else (f"{len(chart)} sizes", "fit")
    if chart.issue_by:
        sizes += f" issued by {format_labels(chart.issue_by)}"
    if metrics.classes:
        return f"With {sizes}, {format_fit_classes(chart, metrics.classes)}."
    if coverage := metrics.fitted:
        return f"{sizes} {verb} {coverage.value:.1%} of unseen people (95% interval {format_share_interval(coverage)})."
    unit = UNITS[chart.unit]
    return (
        f"With {sizes}, an unseen person is on average {metrics.mean_loss.value / unit.factor:.2f} {unit.name} "
        f"from the nearest (95% interval {format_length_interval(metrics.mean_loss, unit)})."
    )


def format_misfit_cause(misfit: Misfit, sex: Sex | None = None) -> str:
    """Return a phrase such as "wearer's chest girth too large"."""
    return f"wearer's {get_measure_label(misfit.measure, sex)} too {'large' if misfit.side == 'over' else 'small'}"


def format_misfits(misfits: Sequence[Misfit], sex: Sex | None = None) -> str:
    """Return a sentence on the first three `misfits`, or "" if there are none."""
    causes = ", ".join(f"{format_misfit_cause(misfit, sex)} {misfit.share:.1%}" for misfit in misfits[:3])
    return f"Main causes of misfit: {causes}." if causes else ""


def describe_shares(chart: SizeChart) -> str:
    """Return who is counted in a size's share, as a predicate such as "are issued it"."""
    if not (chart.fit or chart.sizes[0].ranges or chart.issue_by):
        return "are nearest to it"
    is_version_1 = chart.evidence and chart.evidence.fitted and not chart.evidence.poor
    if is_version_1:
        return "are given it and fit it"
    return "are issued it" if has_special_orders(chart) or chart.issue_by else "get a good or an acceptable fit in it"
