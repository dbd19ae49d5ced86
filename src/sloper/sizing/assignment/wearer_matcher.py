"""Sizing one person with low latency."""

from collections.abc import Collection, Mapping, Sequence
from math import isinf
from typing import Any

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.chart import SizeChart
from sloper.estimation.estimator import Estimator
from sloper.estimation.imputation import Imputer
from sloper.sizing.assignment.choices import MIN_CLASS_PROBABILITY, NO_SIZE, SizeChoices, rank_sizes
from sloper.sizing.assignment.fit_probability import FitProbabilityEstimator
from sloper.sizing.assignment.imputed_roster import resolve_sex
from sloper.sizing.assignment.results import CLASS_LABELS, FINDINGS, AssignmentStatus, FoundSize
from sloper.sizing.matching import SizeBounds, compute_range_positions

_NO_FIT_FIELDS = dict.fromkeys(
    ("fit_class", "fits", "probability", "acceptable_probability", "second_fit_class", "second_probability")
)


class WearerMatcher:
    """Sizes any person of this `sex` who has exactly `measured_names`. It stores no one's values, so it can be cached.

    It is the low-latency equivalent of `match_roster`. `names` are the columns of `bounds`, and `notes` are appended
    to every result's warnings.
    """

    def __init__(
        self,
        chart: SizeChart,
        names: tuple[str, ...],
        bounds: SizeBounds,
        model: Estimator,
        sex: str,
        measured_names: Collection[str],
        notes: Sequence[str],
    ) -> None:
        self._sizes = chart.sizes
        self._names = names
        self._bounds = bounds
        self._notes = notes
        self._has_fit_criteria = len(bounds.bounded_columns) > 0
        self._limits = np.stack([bounds.low, bounds.high], axis=-1)
        is_missing = np.array([name not in measured_names for name in names])
        self._status = (AssignmentStatus.ESTIMATED if is_missing.any() else AssignmentStatus.MEASURED).label
        self._imputer = self._estimator = None
        if is_missing.any():
            inputs = model.select_known(measured_names)
            self._imputer = Imputer(model, resolve_sex(sex, chart.sex), inputs, model.select_targets([*inputs, *names]))
            if self._imputer.inferences and self._has_fit_criteria:
                self._estimator = FitProbabilityEstimator(self._imputer.inferences, names, is_missing, bounds)

    def find_size(self, measurements: Mapping[str, float], unit: str) -> FoundSize:
        """Return the best size for the `measurements` values, in mm. Messages use `unit`."""
        bodies, probabilities, warnings = self._impute_body(measurements, unit)
        choices = rank_sizes(bodies, self._bounds, probabilities)
        first_index, second_index = choices.size_indices.ravel().tolist()
        fit_fields = _build_fit_fields(choices, second_index) if self._has_fit_criteria else _NO_FIT_FIELDS
        positions = compute_range_positions(bodies, self._bounds, first_index)[0].tolist()
        named_positions = list(zip(self._names, positions, strict=False))
        measures = zip(self._names, bodies[0].tolist(), self._limits[first_index].tolist(), strict=True)
        result = {
            "size": self._sizes[first_index].name,
            "labels": {header: label for header, label in self._sizes[first_index].labels.items() if label},
            "status": AssignmentStatus.SPECIAL_ORDER.label if fit_fields["fit_class"] == "poor" else self._status,
            "second_size": None if second_index == NO_SIZE else self._sizes[second_index].name,
            "measures": {
                name: {
                    "value": value,
                    "estimated": name not in measurements,
                    "low": None if isinf(low) else low,
                    "high": None if isinf(high) else high,
                }
                for name, value, (low, high) in measures
            },
            "warnings": (*warnings, *self._notes),
            **fit_fields,
        }
        for finding, (sign, threshold) in FINDINGS.items():
            result[finding] = [name for name, position in named_positions if sign * position > threshold]
        return FoundSize.model_validate(result)

    def _impute_body(self, inputs: Mapping[str, float], unit: str) -> tuple[Floats, Floats | None, list[str]]:
        """Return the complete body as one row, its class probabilities or None if fit is certain, and any warnings."""
        if not (imputer := self._imputer):
            return np.array([[inputs[name] for name in self._names]]), None, []
        estimate, warnings = imputer.impute_row(np.array([[inputs[name] for name in imputer.known_names]]), unit)
        values = dict(zip(imputer.names, estimate.bodies[0].tolist(), strict=True), **inputs)
        bodies = np.array([[values[name] for name in self._names]])
        if not self._estimator:
            return bodies, None, warnings
        return bodies, self._estimator.compute_probabilities(bodies, estimate.submodel_posteriors), warnings


def _build_fit_fields(choices: SizeChoices, second_index: int) -> dict[str, Any]:
    """Return the `FoundSize` fields for the fit of one person's `choices`, in scalar arithmetic for speed."""
    good, second_good, acceptable, second_acceptable = choices.class_probabilities.ravel().tolist()
    first_class, second_class = (
        CLASS_LABELS[(pair[0] < MIN_CLASS_PROBABILITY) + (pair[1] < MIN_CLASS_PROBABILITY)]
        for pair in ((good, acceptable), (second_good, second_acceptable))
    )
    return {
        "fit_class": first_class,
        "fits": first_class == "good",
        "probability": good,
        "acceptable_probability": acceptable,
        "second_fit_class": None if second_index == NO_SIZE else second_class,
        "second_probability": None if second_index == NO_SIZE else second_good,
    }
