"""The library functions that estimate missing measurements."""

from collections.abc import Sequence
from typing import Annotated, Any

from sloper.blocks.catalogue import GARMENTS
from sloper.core.body import Body
from sloper.core.errors import check_type
from sloper.core.roster import Roster
from sloper.core.spec import MeasureList, OneOf, SexOption, UnitSpec
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.estimation.estimator import Estimator, get_default_estimator
from sloper.estimation.parsing import parse_measurements
from sloper.estimation.pipeline import impute_person, impute_roster
from sloper.estimation.results import EstimatedBody, Estimates


class EstimateSpec(UnitSpec):
    """The options of `estimate_people`."""

    measures: MeasureList = ()
    """The measurements to estimate. By default all of them, or those that the model was trained on."""

    garment: Annotated[str, OneOf(GARMENTS)] | None = None
    """Recommend what to measure next for a registered garment, such as shirt or leggings."""

    @property
    def garment_measures(self) -> tuple[str, ...] | None:
        """The measurements that `garment` depends on, or None."""
        return tuple(GARMENTS[self.garment].measures) if self.garment else None


class _PersonSpec(EstimateSpec):
    """The options of `estimate_body`."""

    sex: SexOption | None = None


_PERSON_OPTIONS = tuple(_PersonSpec.model_fields)


def estimate_body(
    body: Body | None = None,
    /,
    *,
    model: Estimator | None = None,
    sex: str | None = None,
    measures: Sequence[str] | None = None,
    garment: str | None = None,
    unit: str | None = None,
    **measurements: Any,
) -> EstimatedBody:
    """Estimate one person's missing measurements, each with a 90% prediction interval.

    Args:
        body: A body whose measured values and sex are used, unless the keywords override them.
        model: A model from `train_model` or `read_model`. The default is the built-in one.
        sex: "female" or "male". By default, each is weighted by how well it explains the measurements.
        measures: The measurements to estimate. By default all of them, or those that the model was trained on.
        garment: A registered garment, such as "shirt", to recommend the next measurements for.
        unit: The unit of unitless lengths, and of messages. The default is "cm".
        **measurements: The known values, as text such as `stature="5 ft 6"`, or as numbers in `unit`, kg or years.
    """
    spec = _PersonSpec.from_arguments(locals())
    if body is not None:
        check_type(body, Body, "a Body, or measurements as keywords")
    model = _resolve_model(model)
    measured_values = parse_measurements(measurements, model, spec.unit, _PERSON_OPTIONS, extra=())
    if body is not None:
        measured_values = body.known | measured_values
    stated_sex = spec.sex or (body.sex if body else None)
    return impute_person(model, measured_values, stated_sex, spec.measures, spec.garment_measures, spec.unit)


@limit_blas_threads()
def estimate_people(
    people: Roster | Survey,
    *,
    model: Estimator | None = None,
    measures: Sequence[str] | None = None,
    garment: str | None = None,
    unit: str | None = None,
) -> Estimates:
    """Estimate everyone's missing measurements. An invalid row keeps its index, and gets an entry in `problems`.

    Args:
        people: A roster or a survey.
        model: A model from `train_model` or `read_model`. The default is the built-in one.
        measures: The measurements to estimate. By default all of them, or those that the model was trained on.
        garment: A registered garment, such as "shirt", to recommend each person's next measurement for.
        unit: The length unit of messages and of saved files. The default is "cm".
    """
    spec = EstimateSpec.from_arguments(locals())
    check_type(people, Roster | Survey, "a Roster or a Survey, from read_roster or read_survey")
    roster = Roster.from_people(people)
    return impute_roster(_resolve_model(model), roster, spec.measures, spec.garment_measures, spec.unit)


def _resolve_model(model: Estimator | None) -> Estimator:
    """Return `model`, or the built-in estimator if it is None. Raise an `OptionError` for any other type."""
    check_type(model, Estimator | None, "a model from train_model or read_model")
    return model or get_default_estimator()
