"""The options for revising a chart in service, which supplies the defaults of several."""

from dataclasses import replace
from typing import Any

from pydantic import model_validator

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, format_names
from sloper.core.fit import Fit
from sloper.core.measurements import get_measurement
from sloper.core.messages import Text
from sloper.sizing.design import MAX_SIZES, DesignSettings
from sloper.sizing.problem import SizingProblem
from sloper.sizing.revision.candidates import list_candidates
from sloper.sizing.revision.grades import extend_grade
from sloper.tasks.sizes.spec import SizesSpec


class RevisionSpec(SizesSpec):
    """The options of `design_chart` and `study_chart` with `revise`."""

    revise: SizeChart
    """The chart in service."""

    @model_validator(mode="before")
    @classmethod
    def _apply_default_unit(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Make `unit` default to the chart's."""
        chart = options.get("revise")
        return {"unit": chart.unit, **options} if isinstance(chart, SizeChart) else options

    @property
    def is_revision(self) -> bool:
        """Whether a chart in service is being revised."""
        return True

    @property
    def effective_fit(self) -> Fit | None:
        """`fit`, or else the garment's tolerances, or else the chart's."""
        return super().effective_fit or self.revise.fit

    @property
    def chart_measures(self) -> tuple[str, ...]:
        """The measurements to score on: `measures`, or else those with a range or a tolerance, or else all lengths."""
        chart = self.revise
        for name in self.measures:
            if name not in chart.measures:
                text = Text("{@measures}: the chart has no {}. It has {}.", name, format_names(chart.measures))
                raise OptionError(text, code="unknown_measurement", value=name)
        lengths = tuple(name for name in chart.measures if get_measurement(name).kind == "length")
        checked_names = self._list_checked_measures()
        return tuple(name for name in self.measures or checked_names or lengths if name in (*checked_names, *lengths))

    def build_problem(self) -> SizingProblem:
        """Return the objective, in mm. Its `fit` is None if only explicit ranges apply."""
        has_ranges = not set(self.chart_measures).isdisjoint(self._list_checked_measures())
        if not has_ranges and (self.accommodate or self.loss in ("cost", "fit")):
            text = Text("{@revise}: the chart has no ranges or tolerances, so no fit can be scored.")
            raise OptionError(text, code="no_tolerances", hint=Text("Set {@garment} or {@fit}."))
        problem = super().build_problem()
        return replace(
            problem,
            loss=self.loss or ("cost" if has_ranges else "distance"),
            issue_by=problem.issue_by if "issue_by" in self.model_fields_set else self.revise.issue_by,
        )

    def build_settings(self) -> DesignSettings:
        """Return the request, with the sizes that it may choose from."""
        chart = self.revise
        if len(chart) > MAX_SIZES:
            text = Text("{@revise}: the chart can have at most {} sizes, got {:,}.", MAX_SIZES, len(chart))
            raise OptionError(text, code="limit_exceeded", value=len(chart))
        if self.unit != chart.unit:
            text = Text("{@unit} must be {}, in which the chart's sizes are named, got {}.", chart.unit, self.unit)
            raise OptionError(text, code="conflicting_options", value=self.unit)
        # `measures` limits what is scored, but the chart keeps all its tolerances.
        chart = chart.model_copy(update={"fit": self.select_tolerances(chart.measures)})
        settings = super().build_settings()
        keeps_axes = "plain" in self.model_fields_set and self.plain
        grade = extend_grade(chart, settings.problem, allows_new_axis=not keeps_axes)
        return replace(settings, garment=self.garment or chart.garment, candidates=list_candidates(chart, grade))

    def _list_checked_measures(self) -> tuple[str, ...]:
        """Return the chart's measurements that have a range or a tolerance."""
        tolerances = self.effective_fit.tolerances if self.effective_fit else {}
        return tuple(name for name in self.revise.measures if name in tolerances or name in self.revise.sizes[0].ranges)
