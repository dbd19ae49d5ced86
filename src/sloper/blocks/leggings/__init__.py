"""The leggings' registry entry."""

from sloper.blocks.garment import Garment
from sloper.core.fit import Fit

GARMENT = Garment(
    measures=(
        *("waist_girth", "abdomen_girth", "hip_girth", "thigh_girth", "knee_girth", "calf_girth", "ankle_girth"),
        *("waist_height", "abdomen_height", "hip_height", "crotch_height", "knee_height", "calf_height"),
        *("crotch_length", "crotch_length_back"),
    ),
    # Our own values, not a standard.
    fit=Fit.from_cm(waist_girth=(5, 5), hip_girth=(5, 3), crotch_height=(3, 4), thigh_girth=(4, 3)),
    block="sloper.blocks.leggings.block:LEGGINGS",
    supports_try_on=True,
    naming="words",  # stretch garments are sold by letter, not by waist and leg
)
