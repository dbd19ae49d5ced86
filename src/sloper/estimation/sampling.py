"""Sampling synthetic people from the reference population."""

from collections.abc import Sequence

import numpy as np

from sloper.core.anatomy import compute_bmi, is_valid_adult
from sloper.core.arrays import Floats, Mask
from sloper.core.body import SEXES, Sex
from sloper.core.errors import OptionError, format_names, quote, suggest_name
from sloper.core.measurements import find_measurement
from sloper.core.messages import Text
from sloper.core.provenance import Provenance
from sloper.core.survey import Labels, Survey
from sloper.core.units import CM, KG
from sloper.estimation.reference import Gaussian, compute_arithmetic_mean, reference, shift_means

# Chosen to be slightly wider than the range of real populations' means.
MEAN_STATURE_RANGES: dict[Sex, tuple[float, float]] = {"female": (1350, 1850), "male": (1450, 1950)}
MEAN_BMI_RANGE = (18, 38)

_BATCH_SIZE = 4096  # fixed, so that a smaller sample is a prefix of a larger one
_PILOT_SIZE = 20_000
_PILOT_SEED = 0


def sample_reference(
    row_count: int,
    sex: Sex,
    *,
    seed: int = 0,
    mean_stature: float | None = None,
    mean_weight: float | None = None,
    measures: Sequence[str] | None = None,
) -> Survey:
    """Return `row_count` synthetic adults in mm, kg and whole years, by rejection sampling.

    `mean_stature` and `mean_weight` set the population's means, so a sample's means differ by sampling error.
    `SampleSpec` validates `row_count`, `sex` and `seed`.
    """
    _check_means(sex, mean_stature, mean_weight)
    means = {name: mean for name, mean in (("stature", mean_stature), ("weight", mean_weight)) if mean is not None}
    population = _calibrate_means(reference(sex), means) if means else reference(sex)
    names = population.names if measures is None else _resolve_measures(measures, population)

    rng = np.random.default_rng([seed, SEXES.index(sex)])  # so that the two sexes' samples are independent
    columns = {name: np.empty(row_count) for name in names}
    filled_count = 0
    while filled_count < row_count:
        batch, is_valid = _draw_candidates(population, rng, _BATCH_SIZE)
        rows = np.flatnonzero(is_valid)[: row_count - filled_count]
        for name, values in columns.items():
            values[filled_count : filled_count + len(rows)] = batch[name][rows]
        filled_count += len(rows)
    provenance = Provenance(notes=("These people are synthetic, drawn from Sloper's reference population.",))
    return Survey(
        columns, np.ones(row_count), labels={"sex": Labels.from_constant(sex, row_count)}, provenance=provenance
    )


def _draw_candidates(population: Gaussian, rng: np.random.Generator, row_count: int) -> tuple[dict[str, Floats], Mask]:
    """Return `row_count` random bodies by column, and the mask of the anatomically valid ones."""
    noise = rng.standard_normal((len(population.names), row_count))
    scores = (np.linalg.cholesky(population.covariance) @ noise).T + population.mean
    columns = dict(zip(population.names, population.from_gaussian(scores).T, strict=True))
    columns["age"] = columns["age"].round()
    return columns, is_valid_adult(columns)


def _calibrate_means(population: Gaussian, means: dict[str, float]) -> Gaussian:
    """Return `population` shifted to `means`, corrected for the bias of rejection as measured in a pilot sample."""
    targets = means
    for _ in range(2):
        rng = np.random.default_rng(_PILOT_SEED)
        pilot, mask = _draw_candidates(shift_means(population, targets), rng, _PILOT_SIZE)
        targets = {name: float(mean * pilot[name].mean() / pilot[name][mask].mean()) for name, mean in means.items()}
    return shift_means(population, targets)


def _check_means(sex: Sex, stature: float | None, weight: float | None) -> None:
    """Raise an `OptionError` if the mean `stature` in mm or the mean `weight` in kg is out of range for `sex`."""
    low, high = MEAN_STATURE_RANGES[sex]
    if stature is not None and not low <= stature <= high:
        limits = f"{CM.format_number(low)} to {CM.format(high)} for {sex} adults"
        text = Text("{@mean_stature} must be {}, got {}.", limits, CM.format(stature, 1))
        raise OptionError(text, code="out_of_range", value=stature, minimum=low, maximum=high)
    if stature is None:
        stature = compute_arithmetic_mean(reference(sex), "stature")
    low, high = (round(bmi / compute_bmi(stature, 1)) for bmi in MEAN_BMI_RANGE)
    if weight is not None and not low <= weight <= high:
        limits = f"{low} to {high} kg for {sex} adults of {CM.format(stature, 1)}"
        text = Text("{@mean_weight} must be {}, got {}.", limits, KG.format(weight, 1))
        hint = Text("Change {@mean_weight} or {@mean_stature}.")
        raise OptionError(text, code="out_of_range", value=weight, minimum=low, maximum=high, hint=hint)


def _resolve_measures(measures: Sequence[str], population: Gaussian) -> tuple[str, ...]:
    """Return the canonical names of `measures`, which must all be in `population`."""
    names = tuple(match.name if (match := find_measurement(name)) else name for name in measures)
    choices = f"It has {format_names(population.names, max_count=len(population.names))}."
    if not names:
        raise OptionError(Text("{@measures} must name at least one measurement."), code="missing_option")
    for name in names:
        if name not in population.names:
            suggestion = "" if find_measurement(name) else suggest_name(name, population.names).strip()
            text = Text("{@measures}: the reference population has no {}.", quote(name))
            raise OptionError(text, code="unknown_measurement", value=name, hint=suggestion or choices)
    return names
