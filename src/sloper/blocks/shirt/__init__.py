"""The shirt's registry entry."""

from sloper.blocks.garment import Garment
from sloper.core.fit import Fit

GARMENT = Garment(
    measures=(
        *("stature", "neck_girth", "chest_girth", "abdomen_girth", "hip_girth"),
        *("shoulder_breadth", "across_back", "back_length", "armscye_depth", "armscye_girth"),
        *("sleeve_length", "biceps_girth", "wrist_girth"),
    ),
    fit=Fit.from_cm(neck_girth=(1, 2), chest_girth=(4, 6), sleeve_length=(2, 3)),  # our own values, not a standard
    block="sloper.blocks.shirt.block:SHIRT",
    naming="collar-sleeve",
)
