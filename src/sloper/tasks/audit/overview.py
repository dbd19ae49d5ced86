"""The tiles and the bars of fit classes on the first screen of an audit's report."""

from collections.abc import Iterator

from sloper.core.measurements import format_labels
from sloper.core.metrics import MIN_REPORTED_COUNT, ClassShares
from sloper.core.units import UNITS
from sloper.sizing.audit.recommendation import Recommendation
from sloper.sizing.audit.results import Audit
from sloper.sizing.audit.scores import ClassMovement


def iter_tiles(audit: Audit) -> Iterator[tuple[str, str]]:
    """Yield the (value, label) of each tile: for the only chart, or from the first to the best of the others."""
    names = audit.recommendations[0].pair if audit.comparisons else tuple(audit.charts)
    suffix = ", before and after" if audit.comparisons else ""
    yield " → ".join(f"{len(audit.charts[name]):,}" for name in names), f"sizes{suffix}"
    if not audit.get_classes(audit.scores[names[0]]):
        factor = UNITS[audit.unit].factor
        losses = (f"{audit.scores[name].mean_loss.value / factor:.2f}" for name in names)
        yield " → ".join(losses), f"{audit.unit} from a size, on average"
        return
    if audit.comparisons:
        yield from _iter_gain_tiles(audit, audit.recommendations[0])
    else:
        yield f"{audit.scores[names[0]].final_special_share:.1%}", "need a special order"
    if audit.intake and audit.intake.unit_cost is not None:
        is_own = bool(audit.comparisons) and audit.recommendations[0].leads_with_own_criteria
        costs = [audit.compute_cost(name, like_for_like=not is_own) or 0 for name in names]
        label = f"cost for {audit.intake.person_count:,} people"
        if audit.comparisons:
            yield f"{costs[-1] - costs[0]:+,.0f}".replace("-", "−"), f"{label}, from {costs[0]:,.0f}"
        else:
            yield f"{costs[0]:,.0f}", label


def build_bar_groups(audit: Audit) -> dict[str, dict[str, ClassShares]]:
    """Return the class shares by caption and chart. The own criteria come first if the others flatter the candidate."""
    leading = {name: shares for name, score in audit.scores.items() if (shares := audit.get_classes(score))}
    own_caption = "Fit by each chart's own criteria:"
    if not audit.comparisons:
        return {"Fit by the chart's own criteria:": leading} if leading else {}
    if not audit.common_fit:
        return {own_caption: leading} if leading else {}
    groups = {f"Fit like for like, with the same tolerances on {format_labels(audit.common_fit.tolerances)}:": leading}
    if (item := audit.recommendations[0]).leads_with_own_criteria:
        return {
            own_caption: {name: shares for name in item.pair if (shares := audit.scores[name].own_classes)}
        } | groups
    return groups


def select_movement(audit: Audit, item: Recommendation) -> tuple[ClassMovement | None, bool]:
    """Return the changes of class that the first screen shows, and whether they are by the charts' own criteria."""
    comparison = audit.comparisons[item.pair]
    is_own = item.leads_with_own_criteria or not comparison.common_movement
    return comparison.own_movement if is_own else comparison.common_movement, is_own


def _iter_gain_tiles(audit: Audit, item: Recommendation) -> Iterator[tuple[str, str]]:
    """Yield the people whose fit class is better and worse, as weighted shares or as numbers of `audit.intake`."""
    movement, is_own = select_movement(audit, item)
    assert movement
    for name, adjective in (("gained", "better"), ("lost", "worse")):
        label = f"get a {adjective} fit{', by own criteria' if is_own else ''}"
        if (share := movement.get_share(name)) is None:
            yield f"under {MIN_REPORTED_COUNT}", f"of {audit.person_count:,} surveyed {label}"
        elif audit.intake:
            yield f"{share * audit.intake.person_count:,.0f}", f"of {audit.intake.person_count:,} people {label}"
        else:
            yield f"{share:.1%}", label
