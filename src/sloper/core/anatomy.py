"""Anatomical constraints between the measurements of an adult body."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.core.measurements import MEASUREMENTS
from sloper.core.units import METRE

# Each chain is in ascending order. Hip height and crotch height are unordered, since either can be the lower.
ORDER_CONSTRAINTS = (
    ("calf_height", "knee_height", "crotch_height", "abdomen_height", "waist_height", "stature"),
    ("knee_height", "hip_height", "abdomen_height"),
    ("crotch_length_back", "crotch_length"),
    ("armscye_depth", "back_length"),
    ("shoulder_length", "shoulder_breadth"),
    ("ankle_girth", "calf_girth", "thigh_girth", "hip_girth"),
    ("ankle_girth", "knee_girth", "thigh_girth"),
    ("wrist_girth", "biceps_girth", "chest_girth"),
    ("neck_girth", "neck_base_girth", "chest_girth"),
)
# Measured values that violate one of these are an error. Real bodies occasionally violate the other chains.
STRICT_ORDER_CONSTRAINTS = (
    ("calf_height", "knee_height", "crotch_height", "waist_height", "stature"),
    ("crotch_height", "abdomen_height", "stature"),
    ("knee_height", "hip_height", "waist_height"),
    ("crotch_length_back", "crotch_length"),
)
MIN_ADULT_AGE = 16
MIN_BMI = 14  # a lower value indicates starvation


def compute_bmi(stature: float, weight: float) -> float:
    """Return the body mass index in kg/m², for `stature` in mm and `weight` in kg."""
    return weight / (stature / METRE.factor) ** 2


def is_valid_adult(columns: Mapping[str, Floats]) -> Mask:
    """Return the mask of rows that satisfy every constraint. `columns` are in mm, kg and years, with no NaN."""
    conditions = [
        (MEASUREMENTS[name].minimum <= values) & (values <= MEASUREMENTS[name].maximum)
        for name, values in columns.items()
        if name in MEASUREMENTS
    ]
    for chain in ORDER_CONSTRAINTS:
        conditions += [low < high for low, high in pairwise(columns[name] for name in chain if name in columns)]
    if {"stature", "weight"} <= columns.keys():
        conditions.append(columns["weight"] >= MIN_BMI * (columns["stature"] / METRE.factor) ** 2)
    if {"crotch_length", "waist_height", "crotch_height"} <= columns.keys():  # the length spans the rise twice
        conditions.append(columns["crotch_length"] > 2 * (columns["waist_height"] - columns["crotch_height"]))
    return np.asarray(np.all(conditions, axis=0))
