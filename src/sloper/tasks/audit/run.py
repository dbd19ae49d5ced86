"""Scoring charts against a survey."""

from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import Field, model_validator

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, check_type
from sloper.core.fit import Fit
from sloper.core.messages import Option, Text
from sloper.core.progress import Progress, ProgressCallback
from sloper.core.spec import MeasureList, Share
from sloper.core.survey import Survey
from sloper.ordering.settings import MAX_PERSON_COUNT, Count, Money
from sloper.sizing.audit.results import Audit, Intake
from sloper.sizing.audit.runner import DEFAULT_RARE_SHARE, AuditSettings, run_audit
from sloper.tasks.fit_spec import MAX_CHARTS, EvaluationSpec


class AuditSpec(EvaluationSpec):
    """The options of `audit_charts`."""

    measures: MeasureList = ()
    """Score on these measurements only. By default, all that a chart and the survey both have."""

    rare: Share = DEFAULT_RARE_SHARE
    """Report a size as rare if it serves less than this share of people."""

    people: Count | None = Field(None, ge=1, le=MAX_PERSON_COUNT)
    """The number of wearers, to count those who get a better or a worse fit, and to cost one item for each."""

    unit_cost: Money | None = None
    """The cost of a stock item, in any currency."""

    special_cost: Money | None = None
    """The cost of an item made for one person."""

    @model_validator(mode="after")
    def _validate_cost_options(self) -> Self:
        """Require `people` and both prices if either price is set."""
        set_prices = [name for name in ("unit_cost", "special_cost") if getattr(self, name) is not None]
        for name in ("people", "unit_cost", "special_cost"):
            if set_prices and getattr(self, name) is None:
                text = Text("{} is required to compute a cost from {}.", Option(name), Option(set_prices[0]))
                raise OptionError(text, code="missing_option", option=name)
        return self

    def build_settings(self) -> AuditSettings:
        """Return the request in the form that `sloper.sizing` takes."""
        return AuditSettings(
            fit=self.effective_fit,
            measures=self.measures,
            group_by=self.group_by,
            unit=self.unit,
            mix=self.mix,
            rare_share=self.rare,
            issue_by=self.issue_by,
            intake=Intake(self.people, self.unit_cost, self.special_cost) if self.people else None,
        )


def audit_charts(
    survey: Survey,
    charts: SizeChart | Sequence[SizeChart] | Mapping[str, SizeChart],
    *,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: str | Sequence[str] | None = None,
    mix: str | Sequence[str] | Mapping[str, float | str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
    issue_by: str | Sequence[str] | None = None,
    rare: float | str | None = None,
    people: int | None = None,
    unit_cost: float | None = None,
    special_cost: float | None = None,
    progress: ProgressCallback | None = None,
) -> Audit:
    """Score each chart on the same people, and compare it with each earlier chart.

    Args:
        survey: The people to score the charts on.
        charts: One chart, or several as a sequence or by name. List the current chart first: it is the baseline.
        garment: Use the tolerances of a registered garment, such as shirt or leggings.
        fit: Custom tolerances, in place of the garment's.
        measures: Score on these measurements only. By default, all that a chart and the survey both have.
        mix: Reweight the survey to these shares of its groups: "female=15%".
        group_by: The column that holds the groups. By default, sex.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        issue_by: Issue sizes from these measurements alone, such as "stature,weight", or from "all" of a chart's. By
            default, those that each chart was designed for.
        rare: Report a size as rare if it serves less than this share of people. The default is 0.01.
        people: The number of wearers, to count those who get a better or a worse fit, and to cost one item for each.
        unit_cost: The cost of a stock item, in any currency.
        special_cost: The cost of an item made for one person.
        progress: Called with the stage, the completed steps and the total steps.
    """
    spec = AuditSpec.from_arguments(locals())
    if spec.garment:
        spec.require_fit(Text("An audit with {@garment}"))
    return run_audit(survey, _name_charts(charts), spec.build_settings(), Progress(progress))


def _name_charts(charts: SizeChart | Sequence[SizeChart] | Mapping[str, SizeChart]) -> dict[str, SizeChart]:
    """Validate `charts`, and return them by name. Unnamed ones become "chart", or "chart 1", "chart 2" and so on."""
    if isinstance(charts, SizeChart):
        return {"chart": charts}
    if not isinstance(charts, Mapping):
        charts = {f"chart {chart_number}": chart for chart_number, chart in enumerate(charts, 1)}
    if not 1 <= len(charts) <= MAX_CHARTS:
        text = Text("{@charts} must contain 1 to {} items, got {}.", MAX_CHARTS, len(charts))
        raise OptionError(text, code="invalid_length", value=len(charts))
    for chart in charts.values():
        check_type(chart, SizeChart, "a SizeChart, from read_chart")
    return dict(charts)
