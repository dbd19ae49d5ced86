"""A simulation's summary: its figures, tables and assumptions."""

from collections.abc import Iterator

from sloper.core.metrics import IntervalEstimate
from sloper.files.csv_writer import Cell
from sloper.files.fit_classes import build_class_columns
from sloper.files.provenance_tables import build_columns_table, format_row_counts
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.ordering.inventory import SERVICE_LEVEL_POLICY
from sloper.ordering.simulation import Simulation
from sloper.reports.summary import Summary, format_count
from sloper.sizing.issue_inference import format_issue_measures
from sloper.tasks.evaluation import format_chart_notes
from sloper.tasks.population_summary import (
    build_fit_figures,
    build_issued_groups_table,
    iter_fit_sentences,
)
from sloper.tasks.simulate.headlines import format_range, iter_details, iter_recommendation

COST_LABELS = {
    "purchase_cost": "Stock items",
    "special_cost": "Special orders",
    "alteration_cost": "Alterations",
    "return_cost": "Returns",
    "holding_cost": "Holding",
    "shortage_cost": "Shortage",
    "size_cost": "Carrying sizes",
}


def build_simulation_summary(simulation: Simulation) -> Summary:
    """Return the summary of a stock simulation. Its tables are the yearly totals, the stock metrics and any groups."""
    outcomes = [
        {"chart": chart, "rule": policy, **{metric: outcome[metric] for metric in outcome.runs}}
        for (chart, policy), outcome in simulation.outcomes.items()
    ]
    row_counts = format_row_counts(simulation.provenance, simulation.survey_size)
    fits = {name: build_fit_figures(fit) for name, fit in simulation.chart_fits.items()}
    best_fit = simulation.chart_fits.get(simulation.recommended or "")
    groups_table = build_issued_groups_table(simulation.chart_fits)
    return Summary(
        metrics={
            "cheapest": simulation.cheapest,
            "recommended": simulation.recommended,
            "chart_fits": fits,
            "outcomes": outcomes,
        },
        messages=[
            *iter_recommendation(simulation),
            *(iter_fit_sentences(best_fit) if best_fit else ()),
            *filter(None, [simulation.criteria_note]),
            *iter_details(simulation),
        ],
        warnings=simulation.warnings,
        tables=[_build_totals_table(simulation), _build_stock_table(simulation), *filter(None, [groups_table])],
        notes=[*row_counts, *format_chart_notes(simulation.charts)],
        input_table=build_columns_table(simulation.provenance),
    )


def _format_estimate(estimate: IntervalEstimate, format_spec: str = "z,.0f") -> str:
    """Return the mean and its range, which are two lines in a report and one in a terminal."""
    return f"{estimate.value:{format_spec}}\n({format_range(estimate, format_spec)})"


def _build_totals_table(simulation: Simulation) -> ReportTable:
    """Return each chart's fit classes, yearly cost under the service-level policy, and change from the first."""
    names = list(simulation.charts)
    outcomes = list(map(simulation.get_outcome, names))
    columns: dict[ReportColumn, list[Cell]] = {
        ReportColumn("Chart", "text"): list(names),
        ReportColumn("Sizes"): [len(chart) for chart in simulation.charts.values()],
        **build_class_columns([fit.classes for fit in simulation.chart_fits.values()]),
        ReportColumn("Total cost"): [_format_estimate(outcome["total_cost"]) for outcome in outcomes],
    }
    prices = "" if simulation.has_known_costs else ", at illustrative prices"
    note = f"Under the service-level rule{prices}. Brackets hold 95% of runs. "
    note += "A change is paired by run, on the same arrivals, so it is more precise than either total."
    if len(names) == 1:
        return ReportTable.from_columns("Yearly cost", note, columns)
    changes = (_format_estimate(outcome.compute_difference(outcomes[0]), "+z,.0f") for outcome in outcomes[1:])
    columns[ReportColumn("Change from the first")] = [None, *changes]
    highlight_index = names.index(simulation.recommended) if simulation.recommended else None
    return ReportTable.from_columns("Yearly cost", note, columns, highlight_index)


def _build_stock_table(simulation: Simulation) -> ReportTable:
    """Return the items held, fill rate, service level and stock cost for each chart and ordering policy."""
    settings = simulation.settings
    note = (
        f"The service-level rule aims to give each size a {100 * settings.service_level:g}% chance of no stockout "
        f"between deliveries. The last-year rule buys last year's demand plus {100 * settings.margin:g}%. The fill "
        "rate is the share of stock items issued without delay. The cost of stock is the yearly cost of holding, "
        "shortages and carrying sizes."
    )
    columns = [
        ReportColumn("Chart", "text"),
        ReportColumn("Rule", "text"),
        ReportColumn("Items held"),
        ReportColumn("Fill rate"),
    ]
    columns += [ReportColumn("Service level", "share"), ReportColumn("Cost of stock")]
    rows: list[list[Cell]] = []
    for (name, policy), outcome in simulation.outcomes.items():
        row: list[Cell] = [name if policy == SERVICE_LEVEL_POLICY else "", policy]
        row += [_format_estimate(outcome["stock_held"]), _format_estimate(outcome["fill_rate"], ".1%")]
        rows.append([*row, outcome["service_level"].value, _format_estimate(outcome["stock_cost"])])
    return ReportTable("Stock, under both rules", note, columns, rows)


def select_cost_labels(simulation: Simulation) -> dict[str, str]:
    """Return the entries of `COST_LABELS` that are above 0 in some outcome."""
    outcomes = simulation.outcomes.values()
    return {cost: label for cost, label in COST_LABELS.items() if any(outcome.runs[cost].any() for outcome in outcomes)}


def build_costs_table(simulation: Simulation) -> ReportTable:
    """Return the mean of each kind of cost, with a row for each chart under the service-level policy."""
    labels = select_cost_labels(simulation) | {"total_cost": "Total"}
    rows: list[list[Cell]] = [
        [name, *(round(simulation.get_outcome(name)[cost].value) for cost in labels)] for name in simulation.charts
    ]
    columns = [ReportColumn("Chart", "text"), *map(ReportColumn, labels.values())]
    note = "In an average year, under the service-level rule. Alterations are for acceptable fits."
    note += " Returns are stock items that fit poorly." if "return_cost" in labels else ""
    return ReportTable("Cost breakdown", note, columns, rows)


def iter_assumptions(simulation: Simulation) -> Iterator[str]:
    """Yield sentences that state the simulation's settings."""
    settings = simulation.settings
    runs = f"{settings.runs:,} runs of {format_count(settings.years, 'year')}, from seed {settings.seed}"
    yield f"{runs}. Within a run, every chart and rule has the same arrivals."
    held_out = ", who were held out of the designs" if simulation.designed_charts else ""
    yield (
        f"{settings.people:,} people a year, with a standard deviation of {100 * settings.swing:g}%, who are issued "
        f"{settings.per_person} each. They are drawn from {simulation.survey_size:,} surveyed people{held_out}."
    )
    packs = f", in packs of {settings.pack}" if settings.pack > 1 else ""
    yield f"Weeks between orders: {settings.order_every}{packs}. Lead time in weeks: {settings.lead_time}."
    yield (
        f"A stock item costs {settings.unit_cost:,.10g}, and {100 * settings.holding_cost:g}% of that a year to hold. "
        f"A special order costs {settings.special_cost:,.10g}, a backordered item {settings.shortage_cost:,.10g}, "
        f"and a size {settings.size_cost:,.10g} a year."
    )
    yield (
        f"An acceptable fit costs {settings.effective_alteration_cost:,.10g} to alter or exchange. A stock item that "
        f"fits poorly is exchanged for a special order, which adds {settings.return_cost:,.10g}."
    )
    for measures in dict.fromkeys(simulation.issue_by.values()):
        names = ", ".join(name for name, issue_by in simulation.issue_by.items() if issue_by == measures)
        yield f"Issued from {format_issue_measures(measures)}: {names}."
