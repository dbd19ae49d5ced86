"""The summary of a graded nest."""

from dataclasses import replace

from sloper.core.measurements import format_labels
from sloper.grading.nest import Nest
from sloper.reports.summary import Summary, truncate_messages
from sloper.tasks.grade.outputs import FIT_MODELS_FILE
from sloper.tasks.grade.tables import build_graded_spec_table, collect_nest_warnings


def build_nest_summary(nest: Nest) -> Summary:
    """Return the summary of a graded nest."""
    messages = [f"Graded {len(nest.sizes)} of {len(nest.chart)} sizes. The sample size is {nest.sample_size}."]
    if estimated_names := nest.sample.body.estimated:
        messages.append(f"Estimated, because the chart lacks them: {format_labels(estimated_names)}.")
    if nest.fit_models is not None:
        messages.append(f"{FIT_MODELS_FILE} names {len(nest.fit_models):,} people. Do not send it to the factory.")
    warnings = collect_nest_warnings(nest)
    table = build_graded_spec_table(nest)
    return Summary(
        metrics={"sizes": list(nest.sizes), "sample_size": nest.sample_size},
        messages=messages,
        warnings=truncate_messages(warnings, len(warnings), "specification.xlsx"),
        tables=[replace(table, title=f"{table.title}, {nest.sample.unit}")],
        notes=nest.chart.notes,
    )
