"""The other kinds of chart that a chart's report compares it with."""

from dataclasses import replace

from sloper.sizing.design import DesignSettings
from sloper.sizing.methods import METHOD_OPTIONS, METHODS
from sloper.tasks.sizes.spec import SizesSpec


def build_alternatives(spec: SizesSpec, settings: DesignSettings) -> dict[str, DesignSettings]:
    """Return the request for each kind of chart, with the one for `spec`, which is `settings`, among them.

    A kind is a method, "plain", "revised", or "full" for `spec` as if every measurement were taken at issue.
    """
    problem = settings.problem
    if settings.candidates:
        has_ranges = bool(settings.candidates.chart.sizes[0].ranges)
        if has_ranges or not problem.fit or problem.optimised_measures != problem.measures:
            return {"revised": settings}  # a new design has only tolerances, so it would not be comparable
        new_design = replace(settings, candidates=None, naming=replace(settings.naming, names=()))
        return {"revised": settings, "plain": new_design}
    if spec.single_run:  # one axis cannot be staggered
        alternatives = {settings.kind: settings}
    else:
        alternatives = {kind: _build_kind(spec, settings, kind) for kind in METHODS[spec.method].compared_with}
    if problem.issue_by:
        alternatives["full"] = spec.model_copy(update={"issue_by": ()}).build_settings()
    return alternatives


def _build_kind(spec: SizesSpec, settings: DesignSettings, kind: str) -> DesignSettings:
    """Return the request in `spec` and its `settings` for another `kind` of chart: a method, or "plain"."""
    problem = settings.problem
    name = "graded" if kind == "plain" else kind
    # The keys and steps of a published grid would over-constrain a grade.
    is_same_family = METHODS[name].is_published == METHODS[spec.method].is_published
    kept_options = METHODS[name].options if is_same_family else ()
    update = {key: SizesSpec.model_fields[key].default for key in METHOD_OPTIONS if key not in kept_options}
    # Beside the default, the less constrained kinds show the most good fits that could be had.
    is_upper_bound = problem.plain and problem.loss == "cost" and kind != "plain"
    update |= {"method": name, "plain": kind == "plain", "loss": "fit" if is_upper_bound else problem.loss}
    return spec.model_copy(update=update).build_settings()
