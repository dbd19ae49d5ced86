"""Estimating complete bodies, with warnings and next-measurement recommendations, for one person or a roster.

`measures` are the measurements to estimate, or () for the model's default. `garment_measures` are those of the
garment to recommend the next measurement for, or None for no recommendations.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.body import SEXES, Sex
from sloper.core.errors import ColumnError, OptionError
from sloper.core.measurements import NON_ESTIMABLE_MEASURES
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.records import IdentityKey
from sloper.core.roster import Roster
from sloper.core.survey import NOT_STATED, Labels
from sloper.estimation.estimator import Estimator
from sloper.estimation.imputation import Imputer, Names, impute_table
from sloper.estimation.inference import build_inferences
from sloper.estimation.next_measurement import MeasureRecommendation, MeasureRecommender
from sloper.estimation.parsing import describe_unknown_measurement
from sloper.estimation.results import EstimatedBody, Estimates

Values = Mapping[str, float]

_RECOMMENDATION_COUNT = 3
_IMPUTER_CACHE_SIZE = 128


def impute_person(
    model: Estimator, inputs: Values, sex: Sex | None, measures: Names, garment_measures: Names | None, unit: str
) -> EstimatedBody:
    """Return the body estimated from the `inputs` values, in mm, kg and years. Messages use `unit`."""
    model_names = model.names
    known_names = tuple([name for name in inputs if name in model_names or name == "age"])
    cache_entry = _prepare_imputer(IdentityKey(model), sex or NOT_STATED, known_names, measures, garment_measures)
    imputer, recommender, caveats = cache_entry
    values = np.array([[inputs[name] for name in known_names]])
    batch, warnings = imputer.impute_row(values, unit)
    recommendations: tuple[MeasureRecommendation, ...] = ()
    if recommender:
        posteriors = batch.submodel_posteriors
        if recommender.inferences is not imputer.inferences:
            posteriors = [inference.compute_posterior(values) for inference in recommender.inferences]
        recommendations = recommender.recommend_measures(posteriors, _RECOMMENDATION_COUNT)
    row = (imputer.names, batch.bodies[0], batch.interval_factors[0])
    return EstimatedBody.from_row(*row, inputs, sex=sex, warnings=(*warnings, *caveats), measure_next=recommendations)


@lru_cache(_IMPUTER_CACHE_SIZE)
def _prepare_imputer(
    model_key: IdentityKey[Estimator], sex: str, known_names: Names, measures: Names, garment_measures: Names | None
) -> tuple[Imputer, MeasureRecommender | None, tuple[Message, ...]]:
    """Return everything that depends on which measurements are `known_names`, but not on their values."""
    model = model_key.value
    imputer = Imputer(model, sex, known_names, _select_targets(model, known_names, measures))
    required_names = _select_required(model, garment_measures)
    recommender = None
    if required_names and imputer.inferences:
        has_required = set(required_names) <= set(imputer.names)
        inferences = imputer.inferences if has_required else build_inferences(model, sex, known_names, required_names)
        recommender = MeasureRecommender(model, inferences, required_names)
    return imputer, recommender, tuple(_iter_caveats(model, imputer.names, [sex]))


def impute_roster(
    model: Estimator, roster: Roster, measures: Names, garment_measures: Names | None, unit: str
) -> Estimates:
    """Return the estimates for every row of `roster`, in order. Messages use `unit`."""
    people = roster.people
    known_names = model.select_known(people.columns)
    if missing_names := [name for name in model.required_inputs if name not in known_names]:
        text = f"{roster.source} has no {', '.join(missing_names)}, which this {model.method} model needs."
        raise ColumnError(text, code="missing_column", file=roster.source, measurement=missing_names[0])
    if not set(known_names) - {"age"}:
        text = f"{roster.source}: no column is a measurement that the model knows."
        hint = Text('Set {@map} to "COLUMN=stature".')
        raise ColumnError(text, code="no_measurements", hint=hint, file=roster.source)
    values = np.column_stack([people[name] for name in known_names])
    targets = _select_targets(model, known_names, measures)
    table = impute_table(model, known_names, values, people.sexes, targets, unit, dict(roster.row_errors))
    recommendations = None
    if required_names := _select_required(model, garment_measures):
        valid_rows = np.delete(np.arange(len(values)), list(table.row_errors))
        recommendations = _recommend_by_row(model, known_names, values, people.sexes, valid_rows, required_names)
    notes = list(_iter_caveats(model, table.names, people.sexes.names))
    if unused_names := [name for name in people.columns if name not in (*known_names, *NON_ESTIMABLE_MEASURES)]:
        notes.insert(0, Message(f"The model does not use {', '.join(unused_names)}.", code="unused_measurements"))
    return Estimates(roster, table, tuple(notes), unit, recommendations)


def _select_targets(model: Estimator, known_names: Names, measures: Names) -> Names:
    """Return the measurements of the result, which always include the `known_names` ones."""
    for name in measures:
        if name == "age":
            raise OptionError(Text("{@measures}: age cannot be estimated."), code="invalid_choice", value=name)
        if name not in model.names:
            raise OptionError(add_prefix(Text("{@measures}: "), describe_unknown_measurement(model, name)))
    return model.select_targets([*(measures or model.trained_names or model.names), *known_names])


def _select_required(model: Estimator, garment_measures: Names | None) -> Names:
    """Return the measurements in `garment_measures` that the model can estimate."""
    if garment_measures is None:
        return ()
    if model.required_inputs:
        text = Text("{@garment}: a {} model has fixed inputs, so no other measurement would help.", model.method)
        raise OptionError(text, code="inapplicable_option")
    if not (required_names := tuple(name for name in garment_measures if name in model.names)):
        text = Text("{@garment}: the model has no measurement of this garment.")
        raise OptionError(text, code="missing_measurement")
    return required_names


def _iter_caveats(model: Estimator, targets: Names, sexes: Sequence[str]) -> Iterator[Message]:
    """Yield a warning if a sex is assumed, and one if `model` was not trained on some of `targets`."""
    if NOT_STATED in sexes and len(model.parts) == 1 and (sex := min(model.parts)) in SEXES:
        text = f"The model was trained on {sex} people only, so anyone with no stated sex is assumed to be {sex}."
        yield Message(text, code="assumed_sex", value=sex)
    if model.trained_names and (names := [name for name in targets if name not in model.trained_names]):
        text = f"The model was not trained on {', '.join(names)}, so it uses the reference population for those."
        yield Message(text, code="untrained_measurements", measurements=names)


def _recommend_by_row(
    model: Estimator, known_names: Names, values: Floats, sexes: Labels, rows: Ints, required_names: Names
) -> dict[int, MeasureRecommendation]:
    """Return a recommendation for each of `rows`: that for the mean body of its sex and missingness pattern."""
    if not len(rows):
        return {}
    bits = np.packbits(np.isnan(values[rows]), axis=1)
    missingness = np.ascontiguousarray(bits).view(f"V{bits.shape[1]}").ravel()  # one sortable item for each row
    group_ids = sexes.codes[rows] + len(sexes.names) * np.unique(missingness, return_inverse=True)[1]
    order = np.argsort(group_ids, kind="stable")
    recommendations = {}
    for group in np.split(rows[order], np.flatnonzero(np.diff(group_ids[order])) + 1):
        mean = values[group].mean(axis=0)
        names = [name for name, value in zip(known_names, mean, strict=True) if not np.isnan(value)]
        inferences = build_inferences(model, sexes.names[sexes.codes[group[0]]], names, required_names)
        posteriors = [inference.compute_posterior(mean[None, ~np.isnan(mean)]) for inference in inferences]
        if top_measures := MeasureRecommender(model, inferences, required_names).recommend_measures(posteriors, 1):
            recommendations.update(dict.fromkeys(group.tolist(), top_measures[0]))
    return recommendations
