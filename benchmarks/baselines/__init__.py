"""Implementations without Sloper. Each module has a function to time in process, and runs as a file-to-file script."""

SHIRT_MEASURES = ["neck_girth", "chest_girth", "sleeve_length"]
SHIRT_COLUMNS = [f"{name}_cm" for name in SHIRT_MEASURES]
# How much larger and smaller than a size a body may be, for each of SHIRT_MEASURES.
TIGHT_TOLERANCES_CM = (1, 4, 2)
LOOSE_TOLERANCES_CM = (2, 6, 3)
