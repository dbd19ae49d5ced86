"""The library functions that assign sizes to a roster or to one person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from sloper.blocks.catalogue import GARMENTS
from sloper.core.body import SEXES
from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, check_type, format_names
from sloper.core.fit import Fit
from sloper.core.messages import Text
from sloper.core.roster import Roster
from sloper.core.spec import MeasureList, OneOf, SexOption, Spec, UnitSpec
from sloper.core.survey import NOT_STATED, Survey
from sloper.core.threads import limit_blas_threads
from sloper.estimation.estimator import Estimator
from sloper.estimation.parsing import parse_measurements
from sloper.estimation.survey_distributions import build_estimator
from sloper.ordering.stock import SizeCounts
from sloper.ordering.stock_checks import align_stock_tables, require_old_chart_with_stock
from sloper.sizing.assignment.pipeline import SizeAssigner
from sloper.sizing.assignment.results import FoundSize, Issue
from sloper.sizing.assignment.stock_issue import IssuableStock

_MATCHER_CACHE_SIZE = 64


class AssignSpec(UnitSpec):
    """The options of `assign_sizes` and `SizeFinder`."""

    garment: Annotated[str, OneOf(GARMENTS)] | None = None
    """Use the tolerances of a registered garment, such as shirt or leggings, in place of the chart's."""

    fit: Fit | None = None
    """Custom tolerances, in place of the garment's."""

    measures: MeasureList = ()
    """Size by these of the chart's measurements only."""


class _SexSpec(Spec):
    """Validates and normalises a `sex` argument."""

    sex: SexOption | None = None


_PERSON_OPTIONS = ("sex", *AssignSpec.model_fields)


@limit_blas_threads()
def assign_sizes(
    chart: SizeChart,
    people: Roster | Survey,
    *,
    model: Estimator | None = None,
    stock: SizeCounts | None = None,
    old_chart: SizeChart | None = None,
    old_stock: SizeCounts | None = None,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: Sequence[str] | None = None,
    unit: str | None = None,
) -> Issue:
    """Assign each person a best size and a second choice, estimating any missing measurements.

    Args:
        chart: The sizes to choose from.
        people: A roster or a survey. An invalid row gets an entry in the result's `problems`.
        model: A model from `train_model` or `read_model`. By default, one from the chart's survey or the built-in one.
        stock: The quantities by size name, to allocate at the least total cost of fit. A poor fit is never issued.
        old_chart: The chart that `chart` replaces.
        old_stock: The quantities by size of `old_chart`, which are issued first, to people they fit acceptably or well.
        garment: A registered garment, such as "shirt", whose tolerances replace the chart's.
        fit: Tolerances that replace the garment's and the chart's.
        measures: The chart's measurements to size by. The default is all of them.
        unit: The length unit of messages and of saved files. The default is "cm".
    """
    spec = AssignSpec.from_arguments(locals())
    assigner = _build_assigner(chart, model, spec)
    check_type(people, Roster | Survey, "a Roster or a Survey, from read_roster or read_survey")
    roster = Roster.from_people(people)
    if (issuable_stock := build_issuable_stock(chart, stock, old_chart, old_stock)) is None:
        return assigner.assign_roster(roster)
    old_assigner = None if old_chart is None else _build_old_assigner(old_chart, chart, model, spec)
    return assigner.allocate_stock(roster, issuable_stock, old_assigner)


def build_issuable_stock(
    chart: SizeChart, stock: SizeCounts | None, old_chart: SizeChart | None, old_stock: SizeCounts | None
) -> IssuableStock | None:
    """Return the stock tables of `assign_sizes`, checked against their charts, or None if there are none."""
    require_old_chart_with_stock(old_chart, old_stock)
    check_type(old_chart, SizeChart | None, "a SizeChart, from design_chart or read_chart")
    counts, warnings = align_stock_tables(chart, old_chart, {"stock": stock, "old_stock": old_stock})
    if not counts:
        return None
    return IssuableStock(counts.get("stock"), old_chart, counts.get("old_stock", np.zeros(0, int)), tuple(warnings))


def find_size(
    chart: SizeChart,
    *,
    model: Estimator | None = None,
    sex: str | None = None,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: Sequence[str] | None = None,
    unit: str | None = None,
    **measurements: Any,
) -> FoundSize:
    """Return one person's best size. For many calls with one chart, a `SizeFinder` is faster.

    Args:
        chart: The sizes to choose from.
        model: A model from `train_model` or `read_model`. By default, one from the chart's survey or the built-in one.
        sex: "female" or "male". The default is the chart's sex, if it has one.
        garment: A registered garment, such as "shirt", whose tolerances replace the chart's.
        fit: Tolerances that replace the garment's and the chart's.
        measures: The chart's measurements to size by. The default is all of them.
        unit: The unit of unitless lengths, and of messages. The default is "cm".
        **measurements: The known values, as text such as `stature="180 cm"`, or as numbers in `unit`, kg or years.
    """
    return SizeFinder(chart, model, garment=garment, fit=fit, measures=measures, unit=unit).find(measurements, sex)


class SizeFinder:
    """A chart prepared for sizing one person at a time. The arguments are those of `find_size`."""

    def __init__(
        self,
        chart: SizeChart,
        model: Estimator | None = None,
        *,
        garment: str | None = None,
        fit: Fit | None = None,
        measures: Sequence[str] | None = None,
        unit: str | None = None,
    ) -> None:
        self.spec = AssignSpec.from_arguments(locals())
        assigner = _build_assigner(chart, model, self.spec)
        self.chart = chart
        self.model = assigner.model
        self._chart_measures = chart.measures
        self._get_matcher = lru_cache(_MATCHER_CACHE_SIZE)(assigner.build_wearer_matcher)

    def find(self, measurements: Mapping[str, str | float], sex: str | None = None) -> FoundSize:
        """Return the size for `measurements`, as `assign_sizes` would. A row error raises an `InputError`."""
        if sex is not None and sex not in SEXES:
            sex = _SexSpec.from_options(sex=sex).sex
        values = parse_measurements(measurements, self.model, self.spec.unit, _PERSON_OPTIONS, self._chart_measures)
        return self._get_matcher(frozenset(values), sex or NOT_STATED).find_size(values, self.spec.unit)


def _build_assigner(chart: SizeChart, model: Estimator | None, spec: AssignSpec) -> SizeAssigner:
    """Validate the arguments, and return an assigner for `chart` with the tolerances that `spec` selects.

    Without `model`, missing measurements are estimated from the chart's survey statistics or the built-in model.
    """
    check_type(chart, SizeChart, "a SizeChart, from design_chart or read_chart")
    check_type(model, Estimator | None, "a model from train_model or read_model")
    for name in spec.measures:
        if name not in chart.measures:
            raise OptionError(Text("{@measures}: the chart has no {}.", name), code="unknown_measurement", value=name)
    fit = spec.fit or (GARMENTS[spec.garment].fit if spec.garment else None)
    model = model or build_estimator(chart.surveyed)
    return SizeAssigner(chart, model, spec.measures or chart.measures, fit, spec.unit)


def _build_old_assigner(
    old_chart: SizeChart, chart: SizeChart, model: Estimator | None, spec: AssignSpec
) -> SizeAssigner:
    """Return the assigner for `old_chart`. As in an order, it takes the tolerances of `chart` if it has none."""
    measures = tuple(name for name in spec.measures if name in old_chart.measures)
    if spec.measures and not measures:
        text = Text("{@measures}: {@old_chart} has none of {}.", format_names(spec.measures))
        raise OptionError(text, code="unknown_measurement", value=spec.measures[0])
    assigner = _build_assigner(old_chart, model, spec.model_copy(update={"measures": measures}))
    return replace(assigner, fit=assigner.fit or old_chart.fit or chart.fit)
