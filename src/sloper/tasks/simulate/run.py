"""The library function that simulates stock under several charts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError
from sloper.core.fit import Fit
from sloper.core.messages import Message, Text
from sloper.core.progress import Progress, ProgressCallback
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.ordering.settings import CostSettings, iter_default_cost_warnings
from sloper.ordering.simulation import Simulation, check_work_limit, iter_simulation_warnings, run_simulations
from sloper.sizing.issue_evaluation import complete_survey
from sloper.tasks.fit_spec import MAX_CHARTS
from sloper.tasks.population import build_population, check_input_types
from sloper.tasks.simulate.candidates import design_candidates
from sloper.tasks.simulate.spec import SimulateSpec

MAX_DESIGNS = 10


@limit_blas_threads()
def simulate_stock(
    charts: SizeChart | Sequence[SizeChart] | Mapping[str, SizeChart],
    survey: Survey,
    *,
    people: int | str | None = None,
    swing: float | str | None = None,
    per_person: int | None = None,
    pack: int | None = None,
    order_every: int | None = None,
    lead_time: int | None = None,
    service_level: float | str | None = None,
    margin: float | str | None = None,
    years: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    unit_cost: float | None = None,
    special_cost: float | None = None,
    alteration_cost: float | None = None,
    holding_cost: float | str | None = None,
    shortage_cost: float | None = None,
    size_cost: float | None = None,
    sizes: int | Sequence[int] | str | None = None,
    method: str | None = None,
    held_out: float | str | None = None,
    issue_by: Sequence[str] | str | None = None,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: Sequence[str] | None = None,
    mix: Mapping[str, float | str] | Sequence[str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
    progress: ProgressCallback | None = None,
) -> Simulation:
    """Simulate every chart under the service-level rule and the last-year rule, on the same arrivals.

    Args:
        charts: The charts, optionally by name, with the one in service first. With `sizes`, there may be none.
        survey: The people that arrivals are drawn from.
        people: The mean yearly intake. The default is 5,000.
        swing: The standard deviation of the yearly intake, as a share of its mean. The default is 0.1.
        per_person: The items issued to each person. The default is 1.
        pack: The items in a pack. Only whole packs are bought. The default is 1.
        order_every: The weeks between orders. The default is 13.
        lead_time: The weeks from an order to its delivery. The default is 12.
        service_level: The service-level rule's probability of no stockout between deliveries. The default is 0.95.
        margin: The share that the last-year rule adds to last year's demand. The default is 0.2.
        years: The years in each run. The default is 5.
        runs: The number of independent runs, from 40 to 5,000. The default is 200.
        seed: The random seed. The default is 0.
        unit_cost: The cost of a stock item. The default of 20 is illustrative, as are those of the other costs.
        special_cost: The cost of a special order. The default is 60.
        alteration_cost: The cost of altering or exchanging an item whose fit is only acceptable. The default is a
            quarter of what a special order costs above a stock item.
        holding_cost: The yearly cost of holding an item, as a share of its cost. The default is 0.25.
        shortage_cost: The cost of each backordered item. The default is 30.
        size_cost: The yearly cost of carrying a size. The default is 500.
        sizes: The numbers of sizes to design further charts with, as in "5,10,20,40".
        method: The sizing method for those charts. The default is "graded".
        held_out: The share of people held out of those designs, from whom arrivals are drawn. The default is 0.5.
        issue_by: The measurements from which sizes are issued, as in "stature,weight", or "all" if all of a chart's
            are taken. The default is each chart's own, and the first chart's for those designed with `sizes`.
        garment: A registered garment, such as "shirt", whose tolerances replace the charts'.
        fit: Tolerances that replace the garment's and the charts'.
        measures: The measurements to check fit on. By default, all that are surveyed or can be estimated.
        mix: The share of each group to reweight the survey to, as in "female=15%".
        group_by: The column that holds the groups. The default is sex.
        unit: The length unit of the designed charts. The default is "cm".
        progress: Called with the stage, the steps done and the total steps.
    """
    spec = SimulateSpec.from_arguments(locals())
    tracker = Progress(progress)
    if not isinstance(charts, Mapping):
        chart_list = charts if isinstance(charts, Sequence) else [charts]
        charts = {f"chart {chart_number}": chart for chart_number, chart in enumerate(chart_list, 1)}
    _validate_request(charts, survey, spec)
    warnings: list[Message] = []
    issue_names = spec.issue_by
    designs: dict[str, SizeChart] = {}
    if charts:
        population = build_population(survey, charts, spec)
        criteria = population.criteria
        unchecked_names = [name for name, chart in charts.items() if not criteria.get_checked_measures(chart)]
        if 0 < len(unchecked_names) < len(charts):
            text = f"{unchecked_names[0]} has no ranges or tolerances, so it alone would have no special orders."
            hint = Text("Set {@garment} or {@fit}.")
            raise OptionError(text, code="no_tolerances", hint=hint, option="garment", value=unchecked_names[0])
        warnings += population.iter_warnings(charts)  # before the split, which would hide a chart's training sample
        issue_names = population.issue_by or next(iter(charts.values())).issue_by
    if spec.sizes:
        if charts:  # before the split, so that each person has the same simulated body as without `sizes`
            survey, _ = complete_survey(survey, charts, population.issue_by, spec.measures)
        designs, survey, design_warnings = design_candidates(charts, survey, spec, issue_names, tracker)
        resolved_spec = spec.model_copy(update={"issue_by": population.issue_by}) if charts else spec
        population = build_population(survey, {**charts, **designs}, resolved_spec)
        codes = {warning.code for warning in warnings}
        warnings += (warning for warning in (*design_warnings, *population.warnings) if warning.code not in codes)
    tracker.start_stage("Simulating", spec.runs)
    simulation = run_simulations({**charts, **designs}, designs, population, spec, tracker.advance_step)
    warnings += iter_default_cost_warnings(spec, CostSettings)
    return replace(simulation, warnings=(*iter_simulation_warnings(simulation, population), *warnings))


def _validate_request(charts: Mapping[str, SizeChart], survey: Survey, spec: SimulateSpec) -> None:
    """Raise an `OptionError` for a wrong type, nothing to simulate, an inapplicable option or an exceeded limit."""
    check_input_types(charts, survey)
    if not charts and not spec.sizes:
        raise OptionError(Text('Give charts to simulate, or set {@sizes}, as in "5,10,20,40".'), code="missing_option")
    if len(charts) > MAX_CHARTS or len(spec.sizes) > MAX_DESIGNS:
        text = Text("At most {} charts and {} values of {@sizes} can be simulated", MAX_CHARTS, MAX_DESIGNS)
        text += f", got {len(charts)} and {len(spec.sizes)}."
        raise OptionError(text, code="limit_exceeded")
    if not spec.sizes and spec.model_fields_set & {"method", "held_out"}:
        raise OptionError(Text("{@method} and {@held_out} apply only with {@sizes}."), code="inapplicable_option")
    check_work_limit([*map(len, charts.values()), *spec.sizes], len(survey), spec)
