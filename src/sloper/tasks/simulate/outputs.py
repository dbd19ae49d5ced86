"""The files of a stock simulation: its HTML report and its CSV table."""

from pathlib import Path

from sloper.files.csv_writer import CsvRow, build_interval_cells, render_rows_csv
from sloper.ordering.simulation import Simulation
from sloper.reports import plots
from sloper.reports.pages import render_page
from sloper.tasks.population_summary import build_worst_group_bar
from sloper.tasks.saving import OutputFiles, is_file_path, render_directory, render_file
from sloper.tasks.simulate.headlines import iter_details, iter_recommendation
from sloper.tasks.simulate.summary import (
    COST_LABELS,
    build_costs_table,
    build_simulation_summary,
    iter_assumptions,
    select_cost_labels,
)

_COST_COLOURS = dict(
    zip(
        COST_LABELS,
        (plots.LIGHT_GREY, plots.ORANGE, "#a9c8e4", "#eab08a", plots.BLUE, plots.INK, plots.GREY),
        strict=True,
    )
)


def _render_report(simulation: Simulation) -> bytes:
    """Return simulation.html."""
    return render_page(
        "sloper.tasks.simulate",
        title="Stock simulation",
        simulation=simulation,
        recommendation=iter_recommendation(simulation),
        worst_group_bar=build_worst_group_bar(simulation.chart_fits.get(simulation.recommended or "")),
        details=iter_details(simulation),
        summary=build_simulation_summary(simulation),
        costs_table=build_costs_table(simulation),
        costs_plot=_plot_costs(simulation),
        sizes_plot=_plot_cost_by_size_count(simulation) if len(simulation.designed_charts) > 1 else None,
        assumptions=iter_assumptions(simulation),
    )


def _plot_costs(simulation: Simulation) -> plots.Plot:
    """Plot each chart's mean yearly cost under the service-level policy, as a bar stacked by kind of cost."""
    names = list(simulation.charts)
    bar_style = {"type": "bar", "orientation": "h", "y": list(range(len(names))), "hovertemplate": "%{x:,.0f}"}
    bars = []
    for cost, label in select_cost_labels(simulation).items():
        means = plots.to_json_list([simulation.get_outcome(name)[cost].value for name in names], 0)
        bars.append({"name": label, "x": means, "marker": {"color": _COST_COLOURS[cost]}, **bar_style})
    x_axis = plots.build_axis("Yearly cost, service-level rule")
    return plots.plot_stacked_bars(bars, x_axis, names, height=170 + 28 * len(names))


def _plot_cost_by_size_count(simulation: Simulation) -> plots.Plot:
    """Plot each designed chart's yearly cost above the cheapest one's, against its number of sizes."""
    names = sorted(simulation.designed_charts, key=lambda name: len(simulation.charts[name]))
    cheapest_outcome = simulation.get_outcome(simulation.find_cheapest(simulation.designed_charts))
    size_counts = [len(simulation.charts[name]) for name in names]
    changes = [simulation.get_outcome(name).compute_difference(cheapest_outcome) for name in names]
    line = {"x": size_counts, "y": plots.to_json_list([change.value for change in changes], 0), "mode": "lines+markers"}
    line |= {"line": {"color": plots.BLUE}, "hovertemplate": "%{x} sizes: %{y:,.0f}<extra></extra>"}
    band = plots.build_band(size_counts, [change.low for change in changes], [change.high for change in changes])
    x_axis = plots.build_axis("Sizes", tickvals=size_counts)
    return plots.build_plot([band, line], x_axis, plots.build_axis("Yearly cost above the cheapest"))


def _render_simulation_csv(simulation: Simulation) -> bytes:
    """Return a row for each chart and policy. Changes are relative to the first chart under the same policy."""
    first_chart = next(iter(simulation.charts))
    rows = []
    for (name, policy), outcome in simulation.outcomes.items():
        row: CsvRow = {"chart": name, "sizes": len(simulation.charts[name]), "rule": policy}
        for metric in outcome.runs:
            row |= build_interval_cells(metric, outcome[metric])
        for metric in ("stock_cost", "total_cost"):
            change = outcome.compute_difference(simulation.outcomes[first_chart, policy], metric)
            row |= build_interval_cells(f"{metric}_change", change)
        rows.append(row)
    return render_rows_csv(rows)


SIMULATION_FILES = {"simulation.csv": _render_simulation_csv, "simulation.html": _render_report}


def render_simulation_outputs(simulation: Simulation, path: Path) -> OutputFiles:
    """Return one file in the format of `path`'s suffix, or every file if `path` is a directory."""
    render = render_file if is_file_path(path) else render_directory
    return render(simulation, path, SIMULATION_FILES)
