"""Imputing missing measurements, for one person or for a table."""

from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.core.errors import InputError
from sloper.core.messages import Message, Text
from sloper.core.survey import Labels
from sloper.estimation.conditioning import iter_batches
from sloper.estimation.constraints import AnatomyConstraints
from sloper.estimation.estimator import INTERVAL_Z_SCORE, Estimator
from sloper.estimation.inference import build_inferences
from sloper.estimation.posterior import Posterior, SubmodelPosterior, combine_posteriors
from sloper.estimation.screening import RowValidator, iter_outlier_warnings

Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ImputedTable:
    """Values in mm and kg, shape (row_count, len(names)). A row with an error is NaN except where measured."""

    names: Names
    values: Floats
    interval_factors: Floats  # the interval is [value / factor, value * factor]
    measured_mask: Mask
    row_errors: dict[int, str]  # by row index
    warnings: dict[int, str]


@dataclass(slots=True, eq=False)
class ImputedBatch:
    """The point estimates for a batch of people, with the combined posterior and that of each sex's submodel."""

    bodies: Floats
    posterior: Posterior
    submodel_posteriors: list[SubmodelPosterior]

    @property
    def interval_factors(self) -> Floats:
        """The factor f of each estimate, whose 90% interval is [value / f, value * f]. Shaped like `bodies`."""
        return np.exp(np.sqrt(self.posterior.variances) * INTERVAL_Z_SCORE).astype(np.float32)


class Imputer:
    """A model prepared for one sex and the columns `known_names`. `names` must include all of those except age."""

    def __init__(self, model: Estimator, sex: str, known_names: Names, names: Names) -> None:
        self.known_names = known_names
        self.names = names
        self.inferences = build_inferences(model, sex, known_names, names)
        self._model = model
        self._sex = sex
        self._validator = RowValidator(model, known_names)
        self._constraints = AnatomyConstraints(names, not model.children)
        self._input_indices = np.array([known_names.index(name) if name in known_names else 0 for name in names])
        self._is_known = np.array([[name in known_names for name in names]])

    def impute_batch(self, values: Floats, is_measured: Mask) -> ImputedBatch:
        """Impute valid rows from one batch of `iter_batches`. `is_measured` has a column for each of `names`."""
        posteriors = [inference.compute_posterior(values) for inference in self.inferences]
        posterior = combine_posteriors(posteriors)
        bodies = np.exp(posterior.log_means)
        np.putmask(bodies, is_measured, values.take(self._input_indices, axis=1))
        self._constraints.enforce_in_place(bodies, is_measured)
        return ImputedBatch(bodies, posterior, posteriors)

    def impute_row(self, values: Floats, unit: str) -> tuple[ImputedBatch, list[str]]:
        """Return the estimates and warnings for one complete row, or raise an `InputError` if it is invalid."""
        if errors := dict(self._validator.iter_errors(values, unit)):
            raise InputError(errors[0])
        if not self.inferences:
            raise InputError(_describe_untrained_sex(self._sex))
        batch = self.impute_batch(values, self._is_known)
        warnings = iter_outlier_warnings(self._model, batch.posterior, self.known_names, values, unit)
        return batch, [warning for _, warning in warnings]


def _describe_untrained_sex(sex: str) -> Message:
    """Return the error message for a person whose `sex` was absent from the training data."""
    hint = Text("Train a model on {} people, or omit {@model}.", sex)
    return Message(f"The model was trained on no {sex} people.", code="untrained_sex", value=sex, hint=hint)


def impute_table(
    model: Estimator, columns: Names, inputs: Floats, sexes: Labels, names: Names, unit: str, row_errors: dict[int, str]
) -> ImputedTable:
    """Impute every valid row of a table.

    Args:
        model: The estimator.
        columns: The measurement in each column of `inputs`.
        inputs: Values in mm, kg and years, NaN where missing.
        sexes: Each row's sex.
        names: The columns of the result. They must include all of `columns` except age.
        unit: The length unit for messages.
        row_errors: Errors already found, by row index. Those rows are not imputed.
    """
    measure_indices = [index for index, name in enumerate(columns) if name != "age"]
    values = np.full((len(inputs), len(names)), np.nan)
    values[:, [names.index(columns[index]) for index in measure_indices]] = inputs[:, measure_indices]
    is_known = ~np.isnan(values)
    factors = np.ones(values.shape, np.float32)
    errors = dict(RowValidator(model, columns).iter_errors(inputs, unit)) | row_errors
    warnings: dict[int, str] = {}
    is_valid = np.ones(len(values), bool)
    is_valid[list(errors)] = False
    for code, sex in enumerate(sexes.names):
        if not len(members := np.flatnonzero(is_valid & (sexes.codes == code))):
            continue
        imputer = Imputer(model, sex, columns, names)
        if not imputer.inferences:
            errors |= dict.fromkeys(members.tolist(), _describe_untrained_sex(sex))
            continue
        for indices in iter_batches(~np.isnan(inputs[members]), len(names)):
            rows = members[indices]
            batch_inputs = inputs[rows]
            batch = imputer.impute_batch(batch_inputs, is_known[rows])
            values[rows] = batch.bodies
            factors[rows] = np.where(is_known[rows], 1, batch.interval_factors)
            for index, warning in iter_outlier_warnings(model, batch.posterior, columns, batch_inputs, unit):
                warnings[int(rows[index])] = warning
    values.flags.writeable = factors.flags.writeable = is_known.flags.writeable = False
    return ImputedTable(names, values, factors, is_known, dict(sorted(errors.items())), dict(sorted(warnings.items())))
