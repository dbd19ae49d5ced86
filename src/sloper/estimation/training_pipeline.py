"""Training an estimator from a survey: selecting its columns and rows, and comparing methods for the report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from sloper.core.arrays import Floats, compute_sort_key
from sloper.core.body import ANY_SEX, SEXES
from sloper.core.errors import ColumnError, OptionError, TooFewPeopleError
from sloper.core.measurements import MEASUREMENTS, get_measurement
from sloper.core.messages import Text
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.core.progress import Progress
from sloper.core.provenance import Provenance
from sloper.core.survey import Survey, compute_effective_size, require_people, require_survey, require_variance
from sloper.estimation.estimator import Accuracy, EstimationMethod, Estimator
from sloper.estimation.networks.settings import NetworkSettings
from sloper.estimation.reference import Population
from sloper.estimation.screening import MIN_CHILD_SHARE, detect_children
from sloper.estimation.training import FOLD_COUNT, OutOfFoldPredictions, Trainer, TrainingSet
from sloper.estimation.training_spec import TrainSpec

if TYPE_CHECKING:
    from sloper.estimation.networks.study import NetworkStudy

_MAX_BIN_COUNT = 20
DEFAULT_INPUTS = ("stature", "weight", "age", "chest_girth", "waist_girth", "abdomen_girth", "hip_girth")
MAX_MEASURES = 60
MAX_CUSTOM_MEASURES = 30
_DISCLOSURE_REASON = "a model trained on fewer would disclose their measurements."


@dataclass(frozen=True)
class CalibrationCurve:
    """The mean estimate, mean measurement and error deviation in each quantile bin of held-out estimates."""

    estimated: Floats
    measured: Floats
    error_deviation: Floats


@dataclass(frozen=True)
class ModelStudy:
    """A trained model, with its cross-validated accuracy and that of the other methods. It holds aggregates only."""

    model: Estimator
    provenance: Provenance
    person_count: int
    methods: Mapping[str, Mapping[str, Accuracy]]  # by method and output, all on the same people
    skipped: Mapping[str, str]  # methods that could not be trained, and why
    calibration_curves: Mapping[str, CalibrationCurve]  # by output
    experiments: "NetworkStudy | None"
    unit: str


def compare_accuracy(
    predictions_by_method: Mapping[str, OutOfFoldPredictions], outputs: tuple[str, ...]
) -> dict[str, dict[str, Accuracy]]:
    """Return the accuracy by method and output, on the people for whom every method has an estimate."""
    is_scored = np.logical_and.reduce([predictions.scored_mask for predictions in predictions_by_method.values()])
    return {
        method: {
            name: predictions.compute_accuracy(output_index, is_scored[:, output_index])
            for output_index, name in enumerate(outputs)
            if is_scored[:, output_index].sum() >= MIN_REPORTED_COUNT
        }
        for method, predictions in predictions_by_method.items()
    }


def compute_calibration_curves(held_out: OutOfFoldPredictions, outputs: tuple[str, ...]) -> dict[str, CalibrationCurve]:
    """Return the curve of each output with enough people. Bins are unweighted, so that no person dominates one."""
    curves = {}
    for output_index, name in enumerate(outputs):
        estimates, targets = held_out.estimates[:, output_index], held_out.targets[:, output_index]
        rows = np.flatnonzero(held_out.scored_mask[:, output_index])
        if bin_count := min(_MAX_BIN_COUNT, len(rows) // MIN_REPORTED_COUNT):
            errors = targets - estimates
            bins = np.array_split(rows[np.argsort(estimates[rows])], bin_count)
            points = [(estimates[group].mean(), targets[group].mean(), errors[group].std()) for group in bins]
            curves[name] = CalibrationCurve(*np.array(points).T)
    return curves


class TrainingPipeline:
    """Trains and cross-validates `model` on construction."""

    def __init__(self, survey: Survey, spec: TrainSpec, progress: Progress) -> None:
        self._spec = spec
        self._progress = progress
        require_survey(survey)
        self._inputs, self._outputs = _select_columns(survey, spec)
        names = self._inputs + self._outputs
        survey = replace(survey, ids=None)
        is_child = detect_children(list(survey.columns), survey.matrix(list(survey.columns)))
        has_children = bool(is_child.mean() >= MIN_CHILD_SHARE)
        if not has_children:
            survey = survey.filter_rows(~is_child, "a child among adults")
        if not spec.outputs and (sparse_names := [name for name in survey.columns if name not in (*names, "age")]):
            note = f"The model omits {', '.join(sparse_names)}, which fewer than {MIN_REPORTED_COUNT} people have."
            survey = replace(survey, provenance=survey.provenance.with_note(note))
        self._survey, self._data_by_sex = _split_training_sets(_select_rows(survey, names, spec.method), names)
        self._population_cache: dict[tuple[str, int | None], Population] = {}
        progress.start_stage("Training", (FOLD_COUNT + 1) * len(self._data_by_sex))
        model, self._predictions = self._build_trainer(spec.method).train_estimator(self._data_by_sex)
        self.model = model.model_copy(update={"children": has_children})

    def build_study(self) -> ModelStudy:
        """Return the model with its report's data, which cross-validates the other methods."""
        spec = self._spec
        methods = dict.fromkeys(spec.beside or get_args(EstimationMethod))
        methods.pop(spec.method, None)
        experiments = self._run_experiments() if spec.study else None
        self._progress.start_stage("Comparing other methods", FOLD_COUNT * len(self._data_by_sex) * len(methods))
        predictions = {str(spec.method): self._predictions}
        skip_reasons = {}
        for method in methods:
            try:
                _, predictions[method] = self._build_trainer(method).cross_validate(self._data_by_sex)
            except TooFewPeopleError as error:
                skip_reasons[method] = error.message.text
        return ModelStudy(
            model=self.model,
            provenance=self._survey.provenance,
            person_count=len(self._survey),
            methods=compare_accuracy(predictions, self._outputs),
            skipped=skip_reasons,
            calibration_curves=compute_calibration_curves(self._predictions, self._outputs),
            experiments=experiments,
            unit=spec.unit,
        )

    def _build_trainer(self, method: EstimationMethod) -> Trainer:
        """Return a trainer for `method`. Only the requested method uses the spec's hyperparameters."""
        settings = self._spec if method == self._spec.method else NetworkSettings()
        on_fit = self._progress.advance_step
        return Trainer(method, self._inputs, self._outputs, settings, self._spec.seed, on_fit, self._population_cache)

    def _run_experiments(self) -> "NetworkStudy":
        """Run the paper's experiments on the length outputs, with the complete rows of the more numerous sex."""
        from sloper.estimation.networks.study import run_study

        self._progress.start_stage("Running the paper's experiments")
        data = max(self._data_by_sex.values(), key=len).select_complete()
        inputs, outputs = np.hsplit(data.values, [len(self._inputs)])
        is_length = [get_measurement(name).kind == "length" for name in self._outputs]
        if not any(is_length):
            raise OptionError(Text("{@study} needs a length among the {@outputs}."), code="conflicting_options")
        with threadpool_limits(1):
            return run_study(inputs, outputs[:, is_length], data.weights, self._spec, self._spec.seed)


def _select_columns(survey: Survey, spec: TrainSpec) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the (inputs, outputs). The defaults are from the columns that have enough values."""
    require_people(survey, MIN_REPORTED_COUNT, _DISCLOSURE_REASON)
    columns = [name for name in survey.columns if np.count_nonzero(~np.isnan(survey[name])) >= MIN_REPORTED_COUNT]
    inputs = spec.inputs or tuple(name for name in DEFAULT_INPUTS if name in columns and name not in spec.outputs)
    outputs = spec.outputs or tuple(name for name in columns if name not in (*inputs, "age"))
    if not inputs or not outputs:
        text = f"No {'output' if inputs else 'input'} is left among the usable columns: {', '.join(columns) or 'none'}."
        raise ColumnError(text, code="missing_column", hint=Text("Set {@inputs} and {@outputs}."))
    if (measure_count := len(inputs + outputs)) > MAX_MEASURES:
        text = Text("A model can have at most {} {@inputs} and {@outputs}, got {}.", MAX_MEASURES, measure_count)
        raise OptionError(text, code="limit_exceeded", value=measure_count)
    if (measure_count := sum(name not in MEASUREMENTS for name in inputs + outputs)) > MAX_CUSTOM_MEASURES:
        text = f"A model can have at most {MAX_CUSTOM_MEASURES} custom measurements, got {measure_count}."
        raise OptionError(text, code="limit_exceeded", value=measure_count)
    return inputs, outputs


def _select_rows(survey: Survey, names: tuple[str, ...], method: EstimationMethod) -> Survey:
    """Return the people with any of `names` for the adapted method, or with all of them for a network."""
    survey = replace(survey, columns={name: survey[name] for name in names})
    if method == "adapted":
        survey = survey.filter_rows(np.nansum(survey.matrix(names), axis=1) > 0, "none of the measurements")
    else:
        survey = survey.select_complete(names)
    require_people(survey, MIN_REPORTED_COUNT, _DISCLOSURE_REASON)
    return survey


def _split_training_sets(survey: Survey, names: tuple[str, ...]) -> tuple[Survey, dict[str, TrainingSet]]:
    """Return the people used, and a set for each sex with enough rows, or one set if that would exclude half."""
    sexes = survey.sexes
    masks = {str(sex): sexes.codes == sexes.names.index(sex) for sex in SEXES if sex in sexes.names}
    masks = {sex: mask for sex, mask in masks.items() if mask.sum() >= MIN_REPORTED_COUNT}
    if 2 * sum(mask.sum() for mask in masks.values()) <= len(survey):
        masks = {ANY_SEX: np.ones(len(survey), bool)}
    data_by_sex = {sex: _build_training_set(survey.take(mask), names, sex) for sex, mask in masks.items()}
    is_used = np.logical_or.reduce(list(masks.values()))
    return survey.filter_rows(is_used, "sex not stated, or too few of it"), data_by_sex


def _build_training_set(survey: Survey, names: tuple[str, ...], sex: str) -> TrainingSet:
    """Return rounded, sorted rows, so that neither a file's unit nor its row order can change the model."""
    values = np.round(survey.matrix(names), 3)
    min_size = MIN_REPORTED_COUNT / 2
    group_label = "people" if sex == ANY_SEX else f"{sex} people"
    for name, is_measured in zip(names, ~np.isnan(values.T), strict=True):
        if (value_count := int(is_measured.sum())) < MIN_REPORTED_COUNT:
            text = f"Only {value_count} of the {group_label} have {name}, and training needs {MIN_REPORTED_COUNT}."
            hint = Text("Measure more people, omit that measurement, or select people with {@where}.")
            raise TooFewPeopleError(text, code="too_few_people", hint=hint, measurement=name, value=value_count)
        if (effective_size := compute_effective_size(survey.weights[is_measured])) < min_size:
            text = f"The {group_label} have an effective sample size of {effective_size:.1f}, below {min_size}."
            raise TooFewPeopleError(text, code="uneven_weights", measurement=name, value=effective_size)
    require_variance(survey)
    sort_key = compute_sort_key(np.nan_to_num(values)) + 1e-4 * survey.weights / survey.weights.max()
    return TrainingSet(values, survey.weights).take(np.argsort(sort_key))
