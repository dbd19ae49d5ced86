"""Designing the charts that a simulation compares for its `sizes` option."""

from collections.abc import Mapping, Sequence

import numpy as np

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, OptionError, quote
from sloper.core.messages import Message, Text
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.progress import Progress
from sloper.core.survey import Survey, require_people
from sloper.estimation.survey_distributions import fit_distributions
from sloper.sizing.design import MIN_DESIGN_PEOPLE
from sloper.sizing.issue_evaluation import ALL_MEASURES, simulate_measures
from sloper.sizing.issue_validation import require_issue_columns
from sloper.sizing.methods import METHODS
from sloper.tasks.simulate.spec import SimulateSpec
from sloper.tasks.sizes.run import design_chart


def design_candidates(
    supplied_charts: Mapping[str, SizeChart],
    survey: Survey,
    spec: SimulateSpec,
    issue_by: Sequence[str],
    tracker: Progress,
) -> tuple[dict[str, SizeChart], Survey, list[Message]]:
    """Return a chart for each of `spec.sizes`, designed from a training split, the held-out people, and the warnings.

    The charts are issued from the measurements `issue_by`, and designed for them if the method can.
    """
    fit = spec.effective_fit or next((chart.fit for chart in supplied_charts.values() if chart.fit), None)
    if fit is None:
        text = Text("{@sizes} requires fit tolerances: without them, a chart of 1 size always costs least.")
        raise OptionError(text, code="no_tolerances", hint=Text("Set {@garment} or {@fit}."))
    measures = spec.measures or tuple(fit.tolerances)
    issue_measures = () if ALL_MEASURES in issue_by else tuple(issue_by)
    require_issue_columns(survey, issue_measures)
    survey = _select_people_with(survey, issue_measures)
    warnings: list[Message] = []
    if issue_measures:
        # Seed 0 drew the supplied charts' measurements, and reusing it would correlate the two draws.
        survey, warnings = simulate_measures(survey, supplied_charts.values(), issue_measures, measures, spec.seed + 1)
    survey = _select_people_with(survey, measures)
    min_train_count = max(MIN_DESIGN_PEOPLE, MIN_REPORTED_COUNT * max(spec.sizes))
    min_count = int(np.ceil(max(min_train_count / (1 - spec.held_out), MIN_DESIGN_PEOPLE / spec.held_out)))
    require_people(survey, min_count, f"{min_train_count} to design {max(spec.sizes)} sizes, and the rest held out.")
    is_held_out = np.random.default_rng(spec.seed).permutation(len(survey)) < int(spec.held_out * len(survey))
    options = {name: getattr(spec, name) for name in ("method", "mix", "group_by", "unit", "seed")}
    can_design_for_issue = "issue_by" in METHODS[spec.method].options
    options["issue_by"] = issue_measures if issue_measures and can_design_for_issue else None
    train_sample = survey.take(~is_held_out)
    charts: dict[str, SizeChart] = {}
    tracker.start_stage("Designing", len(spec.sizes))
    for size_count in spec.sizes:
        chart = design_chart(train_sample, sizes=size_count, fit=fit, measures=measures, **options)
        if issue_measures and not can_design_for_issue:
            surveyed = fit_distributions(train_sample, list(dict.fromkeys([*measures, *issue_measures])))
            chart = chart.model_copy(update={"issue_by": issue_measures, "surveyed": surveyed})
        if (name := f"{spec.method} {len(chart)}") in supplied_charts:
            text = Text("The name {} is used by both a given chart and one designed for {@sizes}.", quote(name))
            raise OptionError(text, code="duplicate_value", hint="Rename the given chart.")
        charts.setdefault(name, chart)
        tracker.advance_step()
    return charts, survey.filter_rows(is_held_out, "used to design the charts"), warnings


def _select_people_with(survey: Survey, names: Sequence[str]) -> Survey:
    """Return the people who have all the measurements `names`."""
    for name in names:
        if name not in survey.columns:
            text = Text("The survey has no {}, which {@sizes} needs.", name)
            hint = Text("Name its column with {@map}, or choose other measurements with {@measures} or {@issue_by}.")
            raise ColumnError(text, code="missing_column", hint=hint, option="sizes", measurement=name)
        survey = survey.filter_rows(~np.isnan(survey[name]), f"no {name}")
    return survey
