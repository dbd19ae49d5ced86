"""Validating the rows to estimate from, and warning about improbable values."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from sloper.core.anatomy import MIN_ADULT_AGE, STRICT_ORDER_CONSTRAINTS
from sloper.core.arrays import Floats, Mask
from sloper.core.measurements import get_measurement
from sloper.core.messages import Message, Text
from sloper.core.units import get_display_unit
from sloper.estimation.constraints import find_ordered_pairs
from sloper.estimation.estimator import Estimator
from sloper.estimation.posterior import Posterior

MIN_CHILD_SHARE = 0.1  # a survey with fewer children is treated as a survey of adults
MAX_CONDITIONAL_Z_SCORE = 4  # given the person's other measurements
MAX_MARGINAL_Z_SCORE = 4
_MIN_OUTLIER_DISTANCE = float(min(MAX_CONDITIONAL_Z_SCORE, MAX_MARGINAL_Z_SCORE) ** 2)
_MIN_ADULT_STATURE = 1300
_SINGLE_THRESHOLD_FACTOR = 0.93  # applied when only one is known, since some adults are below any single threshold
# Almost no adult is below all of these, and most children of eight are.
_CHILD_THRESHOLDS = {"stature": 1420, "weight": 35, "chest_girth": 700, "hip_girth": 740, "crotch_height": 600}

_NO_MEASUREMENTS = Message("No measurement is known, so there is nothing to estimate from.", code="no_measurements")
_CHILD_BY_AGE = Message(
    "The age is a child's, but the model was trained on adults.",
    code="child",
    hint=Text("Set {@model} to one trained on children."),
)
_CHILD_BY_SIZE = Message(
    "The measurements are probably a child's, but the model was trained on adults.",
    code="probable_child",
    hint="For an adult, give the age.",
)


def format_measure_value(name: str, value: float, unit: str) -> str:
    """Format a `value` of the measurement `name`, with lengths in `unit`."""
    return get_display_unit(get_measurement(name).kind, unit).format(value, 1)


def detect_children(names: Sequence[str], values: Floats) -> Mask:
    """Return the mask of children: by age if known, and otherwise by size, which cannot identify teenagers."""
    columns = dict(zip(names, values.T, strict=True))
    nan_column = np.full(len(values), np.nan)
    ages = columns.get("age", nan_column)
    ratios = [nan_column, *(columns[name] / limit for name, limit in _CHILD_THRESHOLDS.items() if name in columns)]
    max_ratio = np.where(np.count_nonzero(np.array(ratios) > 0, axis=0) > 1, 1, _SINGLE_THRESHOLD_FACTOR)
    is_child_sized = (np.fmax.reduce(ratios) < max_ratio) | (columns.get("stature", nan_column) < _MIN_ADULT_STATURE)
    return (ages < MIN_ADULT_AGE) | (np.isnan(ages) & is_child_sized)


class RowValidator:
    """Finds the rows, with the columns `names`, that `model` cannot estimate from."""

    def __init__(self, model: Estimator, names: tuple[str, ...]) -> None:
        self._model = model
        self._names = names
        self._is_measure = [name != "age" for name in names]
        self._smaller, self._larger = find_ordered_pairs(STRICT_ORDER_CONSTRAINTS, names)
        self._has_inputs = any(self._is_measure) and set(model.required_inputs) <= set(names)
        thresholds = {} if model.children else {**_CHILD_THRESHOLDS, "age": MIN_ADULT_AGE}
        self._thresholds = np.array([[thresholds.get(name, -np.inf) for name in names]], float)

    def iter_errors(self, values: Floats, unit: str) -> Iterator[tuple[int, str]]:
        """Yield (row index, message) for each error. A row's later error takes precedence."""
        names = self._names
        # The fast path: no value is missing, and none suggests a child.
        all_complete_adults = np.count_nonzero(values >= self._thresholds) == values.size
        if not (all_complete_adults and self._has_inputs):
            is_nan = np.isnan(values)
            for name in self._model.required_inputs:
                text = f"This {self._model.method} model needs {name}, which is missing."
                rows = np.flatnonzero(is_nan[:, names.index(name)]).tolist() if name in names else range(len(values))
                yield from zip(rows, repeat(Message(text, code="missing_measurement", measurement=name)))
            yield from zip(np.flatnonzero(is_nan[:, self._is_measure].all(axis=1)).tolist(), repeat(_NO_MEASUREMENTS))
        if len(self._smaller) and np.count_nonzero(violations := values[:, self._smaller] > values[:, self._larger]):
            for row_index, pair_index in np.argwhere(violations).tolist():
                pair = self._smaller[pair_index], self._larger[pair_index]
                low, high = (format_named_value(names[index], values[row_index, index], unit) for index in pair)
                text = f"{low} cannot exceed {high}."
                yield row_index, Message(text, code="impossible_body", measurement=names[pair[0]], hint="Check both.")
        if not (self._model.children or all_complete_adults):
            for row_index in np.flatnonzero(detect_children(names, values)).tolist():
                has_age = "age" in names and not np.isnan(values[row_index, names.index("age")])
                yield row_index, _CHILD_BY_AGE if has_age else _CHILD_BY_SIZE


def iter_outlier_warnings(
    model: Estimator, posterior: Posterior, names: Sequence[str], values: Floats, unit: str
) -> Iterator[tuple[int, str]]:
    """Yield (row index, message) for each row with a probable entry error or a value outside the model's range."""
    if not np.count_nonzero(posterior.squared_distances > _MIN_OUTLIER_DISTANCE):
        return
    is_measure = np.array([name != "age" for name in names])
    conditional_z = np.abs(posterior.conditional_z_scores) * is_measure
    marginal_z = np.abs(posterior.marginal_z_scores) * is_measure
    is_outlier = (conditional_z > MAX_CONDITIONAL_Z_SCORE) | (marginal_z > MAX_MARGINAL_Z_SCORE)
    if not np.count_nonzero(is_outlier):
        return
    expected_values = posterior.expected_values
    population = "the people that the model was trained on" if model.trained_names else "the reference population"
    extrapolation = f"is far outside the range of {population}, so the estimates are less reliable."
    for row_index in np.flatnonzero(is_outlier.any(axis=1)).tolist():
        row_z = conditional_z[row_index]
        is_inconsistent = row_z.max() > MAX_CONDITIONAL_Z_SCORE and np.count_nonzero(row_z) > 1
        column_index = (conditional_z if is_inconsistent else marginal_z)[row_index].argmax()
        name = names[column_index]
        subject = format_named_value(name, values[row_index, column_index], unit)
        is_extreme = marginal_z[row_index, column_index] > MAX_MARGINAL_Z_SCORE
        if is_inconsistent:
            expected_text = format_measure_value(name, expected_values[row_index, column_index], unit)
            text = f"{subject} is improbable given the other measurements, which suggest {expected_text}."
            text += f" It {extrapolation}" if is_extreme else ""
            yield row_index, Message(text, code="improbable_value", measurement=name)
        elif is_extreme:
            yield row_index, Message(f"{subject} {extrapolation}", code="extreme_value", measurement=name)


def format_named_value(name: str, value: float, unit: str) -> str:
    """Return text such as "stature of 170 cm" for a `value` in mm, kg or years, with lengths in `unit`."""
    return f"{name} of {format_measure_value(name, value, unit)}"
