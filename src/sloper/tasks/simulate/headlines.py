"""The sentences that lead a simulation's summary: the chart to choose, what changes, and how certain the cost is."""

from collections.abc import Iterator

from sloper.core.metrics import IntervalEstimate
from sloper.ordering.inventory import LAST_YEAR_POLICY
from sloper.ordering.simulation import Simulation
from sloper.reports.summary import format_count
from sloper.sizing.issue_inference import format_issue_measures
from sloper.sizing.issue_warnings import format_issue_mismatch
from sloper.tasks.population_summary import format_fit_change


def iter_recommendation(simulation: Simulation) -> Iterator[str]:
    """Yield the recommendation, then why there is none on each chart that is issued differently from the first."""
    if simulation.recommended:
        yield from _iter_choice(simulation, simulation.recommended)
    for name in simulation.charts:
        if name not in simulation.comparable_charts:
            yield format_issue_mismatch(simulation.issue_by, simulation.comparable_charts[0], name)


def _iter_choice(simulation: Simulation, best_chart: str) -> Iterator[str]:
    """Yield sentences that name `best_chart` and its cost, and compare it with the chart in service."""
    outcome = simulation.get_outcome(best_chart)
    sizes = format_count(len(simulation.charts[best_chart]), "size")
    if issue_by := simulation.issue_by[best_chart]:
        sizes += f" issued by {format_issue_measures(issue_by)}"
    prices = "" if simulation.has_known_costs else " at illustrative prices"
    cost = f"{outcome['total_cost'].value:,.0f} a year"
    if len(simulation.charts) == 1:
        yield f"{best_chart}, with {sizes}, costs {cost}{prices}."
    else:
        verb = "Keep" if best_chart == simulation.chart_in_service else "Choose"
        scope = " of those issued alike" if len(simulation.comparable_charts) < len(simulation.charts) else ""
        yield f"{verb} {best_chart}, with {sizes}: it is the cheapest{scope}{prices}, at {cost}."
    if (old_chart := simulation.chart_in_service) and old_chart != best_chart:
        change = outcome.compute_difference(simulation.get_outcome(old_chart))
        old_sizes = format_count(len(simulation.charts[old_chart]), "size")
        text = f"That is {_format_change(change)} than {old_chart}, which has {old_sizes}."
        if fit_change := simulation.fit_changes.get(best_chart):
            text += f" Each year, {format_fit_change(fit_change, simulation.settings.people)}."
        yield text


def iter_details(simulation: Simulation) -> Iterator[str]:
    """Yield sentences on who comes back, the range of the cost, the closest rivals and the two ordering policies."""
    best_chart = simulation.cheapest_comparable
    outcome = simulation.get_outcome(best_chart)
    if (fit := simulation.chart_fits.get(best_chart)) and fit.poor_in_stock_size.value:
        yield (
            f"With {best_chart}, {fit.special.value:.1%} of people are special orders at issue, and "
            f"{fit.poor_in_stock_size.value:.1%} come back with a stock size that fits poorly. Both are in the cost."
        )
    yield f"In 95% of runs, {best_chart} costs {format_range(outcome['total_cost'])} a year."
    if len(simulation.designed_charts) > 1:
        best_design = simulation.find_cheapest(simulation.designed_charts)
        if best_design != best_chart:
            yield f"Of the charts designed, the cheapest has {format_count(simulation.cheapest_sizes, 'size')}."
    rivals = [name for name in simulation.comparable_charts if name != best_chart]
    if ties := [name for name in rivals if simulation.get_outcome(name).compute_difference(outcome).low <= 0]:
        yield f"Not clearly more costly than {best_chart}: {', '.join(ties)}."
    change = outcome.compute_difference(simulation.outcomes[best_chart, LAST_YEAR_POLICY])
    yield f"For {best_chart}, the service-level rule costs {_format_change(change)} than the last-year rule."


def format_range(estimate: IntervalEstimate, format_spec: str = "z,.0f") -> str:
    """Return the interval of `estimate` as "LOW to HIGH", with each bound in `format_spec`."""
    return f"{estimate.low:{format_spec}} to {estimate.high:{format_spec}}"


def _format_change(change: IntervalEstimate) -> str:
    """Return a cost difference as in "120 a year less (80 to 150)"."""
    direction, opposite = ("more", "less") if change.value > 0 else ("less", "more")
    low, high = (change.low, change.high) if change.value > 0 else (-change.high, -change.low)
    bounds = f"{low:z,.0f} to {high:z,.0f}" if low >= 0 else f"from {-low:,.0f} {opposite} to {high:z,.0f} {direction}"
    return f"{abs(change.value):,.0f} a year {direction} ({bounds})"
