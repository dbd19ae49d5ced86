"""Grading a chart into a pattern for every size."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from sloper.blocks.assembly import get_block
from sloper.blocks.catalogue import GARMENTS
from sloper.core.body import Sex
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, check_type, quote
from sloper.core.messages import Text
from sloper.core.spec import CommaList, KeyValuePairs, Quantity, SexOption, Spec
from sloper.core.survey import Survey
from sloper.core.units import UNITS
from sloper.estimation.estimator import Estimator
from sloper.grading.bodies import find_median_index
from sloper.grading.fit_models import find_survey_warnings, select_fit_models
from sloper.grading.nest import Nest, resolve_tolerances
from sloper.grading.sizes import draft_sizes
from sloper.tasks.draft.run import Quantities
from sloper.tasks.estimate.run import estimate_body


class ChartSexSpec(Spec):
    """The option of a task that drafts a chart's sizes."""

    sex: SexOption | None = None
    """The wearers' sex, if the chart does not specify it. Without one, estimates lie between the sexes."""

    def resolve_sex(self, chart: SizeChart) -> Sex | None:
        """Return the sex of `chart`, or else `sex`. Raise an `OptionError` if they conflict."""
        if chart.sex and self.sex and chart.sex != self.sex:
            text = Text("{@sex} is {}, but the chart is for {} wearers.", self.sex, chart.sex)
            raise OptionError(text, code="conflicting_options", value=self.sex)
        return chart.sex or self.sex


class GradeSpec(ChartSexSpec):
    """The options of `grade_chart`."""

    sizes: CommaList = ()
    """Grade only these sizes. Each is identical to that size in the full nest."""

    sample_size: str | None = None
    """The size that the grade rules are relative to. By default the chart's base size, or else the middle one."""

    tolerance: KeyValuePairs[Quantity] = {}
    """The ± tolerances of finished measurements, in place of the defaults: "hip=1,inseam=0.5"."""

    closest: int = Field(3, ge=1, le=100)
    """With a survey: how many of the people closest to each size to list as fit models."""


def grade_chart(
    garment: str,
    chart: SizeChart,
    *,
    survey: Survey | None = None,
    model: Estimator | None = None,
    sex: str | None = None,
    sizes: Sequence[str] | None = None,
    sample_size: str | None = None,
    tolerance: Quantities | None = None,
    closest: int | None = None,
    **style: Any,
) -> Nest:
    """Draft every size of a chart. Measurements that the chart lacks are estimated so that they grade evenly.

    Args:
        garment: A registered garment, such as "shirt" or "leggings".
        chart: The size chart.
        survey: The people to select fit models from.
        model: The estimator for missing measurements. By default, one built from the chart's survey statistics.
        sex: The wearers' sex, if `chart` does not specify it. Without one, estimates lie between the sexes.
        sizes: The sizes to grade, as a list or as "S,M". By default, all.
        sample_size: The size that the grade rules are relative to. By default the base size, or else the middle one.
        tolerance: The ± tolerances of finished measurements, in place of the defaults, such as "hip=1,inseam=0.5".
        closest: How many of the people closest to each size to list as fit models. The default is 3.
        **style: The garment's style options, such as the fields of `LeggingsStyle`. They include `unit`.
    """
    spec = GradeSpec.from_arguments(locals())
    style_spec = get_block(garment).style.from_options(**style)
    check_type(chart, SizeChart, "a SizeChart, from design_chart or read_chart")
    check_type(survey, Survey | None, "a Survey, from read_survey")
    check_type(model, Estimator | None, "a model, from train_model or read_model")
    requested_sizes = {chart[name].name for name in spec.sizes or chart.names}
    sizes = [name for name in chart.names if name in requested_sizes]
    sample_size = _select_sample_size(chart, sizes, spec.sample_size)
    chart_sex = spec.resolve_sex(chart)
    patterns, warnings = draft_sizes(garment.lower(), chart, sizes, style_spec, chart_sex, model, estimate_body)
    fit_models = None
    if survey is not None:
        candidates = select_fit_models(chart, survey, chart_sex, GARMENTS[garment.lower()].fit, spec.closest)
        fit_models = [candidate for candidate in candidates if candidate.size in requested_sizes]
        warnings += find_survey_warnings(chart, survey)
    tolerances = resolve_tolerances(patterns[sample_size].finished, spec.tolerance, UNITS[style_spec.unit])
    return Nest(chart, patterns, sample_size, tolerances, fit_models, tuple(warnings))


def _select_sample_size(chart: SizeChart, sizes: Sequence[str], requested_size: str | None) -> str:
    """Return the name of the size that grade rules are relative to, which must be among `sizes`.

    It is `requested_size`, or else the chart's base size, or else the median of `sizes`.
    """
    if requested_size is not None:
        if chart[requested_size].name not in sizes:
            text = Text("{@sample_size} must be one of {@sizes}, got {}.", quote(requested_size))
            raise OptionError(text, code="conflicting_options", value=requested_size)
        return requested_size
    if chart.grade and chart.grade.base in sizes:
        return chart.grade.base
    return sizes[find_median_index([chart[name].body for name in sizes])]
