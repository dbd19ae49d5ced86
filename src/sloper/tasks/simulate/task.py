"""The `simulate` task."""

from pydantic import Field

from sloper.ordering.settings import CostSettings
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import ChartInput, SurveyInput
from sloper.tasks.base.task import Command, Task
from sloper.tasks.evaluation import FitInput
from sloper.tasks.fit_spec import MAX_CHARTS
from sloper.tasks.population_input import read_population_survey
from sloper.tasks.saving import render_directory
from sloper.tasks.simulate.outputs import SIMULATION_FILES
from sloper.tasks.simulate.run import simulate_stock
from sloper.tasks.simulate.spec import SimulateSpec
from sloper.tasks.simulate.summary import build_simulation_summary, iter_assumptions


class SimulateTask(SimulateSpec, Task):
    """Simulate years of intake, issue and reordering, to find which chart and how many sizes cost least.

    Figures: the `cheapest` chart, the `recommended` one, `chart_fits`, and the `outcomes` of each chart and ordering
    policy.
    """

    route = "simulate"
    example = {"survey": "SURVEY_ID", "charts": ["CHART_ID"], "runs": 40}

    survey: SurveyInput

    charts: tuple[ChartInput, ...] = Field((), max_length=MAX_CHARTS)
    """Each a chart.json, or a table with a row or a column for each size. List the current chart first."""

    fit: FitInput = None

    def run(self, context: TaskContext) -> Summary:
        output = context.require_output(SIMULATION_FILES)
        design_measures = tuple(self.effective_fit.tolerances) if self.sizes and self.effective_fit else ()
        charts = context.read_charts(self.charts, self.unit)
        survey = read_population_survey(context, self.survey, self, charts.values(), design_measures)
        simulation = simulate_stock(charts, survey, progress=context.progress, **self.get_options(SimulateSpec))
        context.write_files(render_directory(simulation, output, SIMULATION_FILES))
        return build_simulation_summary(simulation) + Summary(notes=list(iter_assumptions(simulation)))


COMMAND = Command(
    (SimulateTask,),
    positional={"survey": "", "charts": ""},
    output_help="The directory for simulation.csv and simulation.html.",
    flag_groups={"Costs": CostSettings},
)
