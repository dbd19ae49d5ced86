"""The file formats' names for measurements and units, and the note that marks an estimate."""

import re

from sloper.core.measurements import get_measurement
from sloper.core.units import CM, INCH, MM, Unit, get_display_unit

FILE_UNITS = {"cm": CM, "mm": MM, "inch": INCH}

# Only measurements with the same definition: arm_upper_circ is relaxed, but biceps_girth is flexed.
_SEAMLY_NAMES = {
    "stature": "height",
    "head_girth": "head_circ",
    "neck_girth": "neck_mid_circ",
    "neck_base_girth": "neck_circ",
    "shoulder_length": "shoulder_length",
    "shoulder_breadth": "width_shoulder",
    "across_back": "armfold_to_armfold_b",
    "across_chest": "armfold_to_armfold_f",
    "chest_girth": "bust_circ",
    "armscye_girth": "armscye_circ",
    "armscye_depth": "neck_back_to_highbust_b",
    "wrist_girth": "arm_wrist_circ",
    "sleeve_length": "arm_across_back_center_to_wrist_bent",
    "back_length": "neck_back_to_waist_b",
    "waist_girth": "waist_circ",
    "waist_height": "height_waist_side",
    "abdomen_girth": "highhip_circ",
    "abdomen_height": "height_highhip",
    "hip_girth": "hip_circ",
    "hip_height": "height_hip",
    "crotch_height": "leg_crotch_to_floor",
    "crotch_length": "crotch_length",
    "crotch_length_back": "crotch_length_b",
    "thigh_girth": "leg_thigh_upper_circ",
    "knee_girth": "leg_knee_circ",
    "knee_height": "height_knee",
    "calf_girth": "leg_calf_circ",
    "calf_height": "height_calf",
    "ankle_girth": "leg_ankle_high_circ",
    "heel_girth": "leg_ankle_diag_circ",
    "weight": "@sloper_weight_kg",
    "age": "@sloper_age_years",
}
_SLOPER_NAMES = {seamly_name: name for name, seamly_name in _SEAMLY_NAMES.items()}
_CUSTOM_PREFIX = "@sloper_"  # so that a user's own @biceps_girth is not read as Sloper's
_ESTIMATE_NOTE = "Estimated by Sloper as {}, not measured."


def to_seamly_name(name: str) -> str:
    """Return the file's name for Sloper's measurement `name`."""
    return _SEAMLY_NAMES.get(name, _CUSTOM_PREFIX + name)


def from_seamly_name(seamly_name: str) -> str | None:
    """Return Sloper's name for the file's measurement `seamly_name`, or None if it has no equivalent."""
    name = _SLOPER_NAMES.get(seamly_name) or get_measurement(seamly_name.removeprefix(_CUSTOM_PREFIX)).name
    return name if name and to_seamly_name(name) == seamly_name else None


def get_file_unit(name: str, length_unit: Unit) -> Unit:
    """Return the unit of measurement `name` in a file whose lengths are in `length_unit`."""
    return get_display_unit(get_measurement(name).kind, length_unit.name)


def format_estimate_note(value_text: str) -> str:
    """Return the description that marks an estimate. It repeats `value_text`, so that an edit can be detected."""
    return _ESTIMATE_NOTE.format(value_text)


def parse_estimate_note(description: str) -> float | None:
    """Return the number in the estimate note in `description`, or None if there is no note."""
    match = re.search(_ESTIMATE_NOTE.format(r"(\d+(?:\.\d+)?)"), description)
    return float(match[1]) if match else None
