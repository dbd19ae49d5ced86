"""Assign sizes with pandas and scipy: `python -m benchmarks.baselines.sizing CHART.csv ROSTER OUTPUT`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks.baselines import LOOSE_TOLERANCES_CM, SHIRT_COLUMNS, SHIRT_MEASURES, TIGHT_TOLERANCES_CM

NAME = "pandas and scipy"


def assign_sizes(size_names: np.ndarray, sizes: np.ndarray, roster_path: Path | str, output_path: Path | str) -> None:
    """Write the columns of `sloper assign` for fully measured people, without validation. `sizes` is in cm."""
    table = pd.read_csv(roster_path)
    bodies = table[SHIRT_COLUMNS].to_numpy()
    half_widths = np.add(TIGHT_TOLERANCES_CM, LOOSE_TOLERANCES_CM) / 2
    centres = sizes + np.subtract(TIGHT_TOLERANCES_CM, LOOSE_TOLERANCES_CM) / 2
    fits = cdist(bodies / half_widths, centres / half_widths, "chebyshev") <= 1 + 1e-9
    ranking = np.argsort(cdist(bodies / half_widths, centres / half_widths) + 1e3 * ~fits, axis=1)
    for prefix, size_indices in (("", ranking[:, 0]), ("second_", ranking[:, 1])):
        table[f"{prefix}size"] = size_names[size_indices]
        table[f"{prefix}fits"] = fits[np.arange(len(size_indices)), size_indices]
        table[f"{prefix}probability"] = table[f"{prefix}fits"].astype(float)
    table["status"] = np.where(table["fits"], "measured", "special order")
    offsets = (bodies - centres[ranking[:, 0]]) / half_widths
    labels_by_bitmask = np.array(
        [" ".join(name for bit, name in enumerate(SHIRT_MEASURES) if bitmask >> bit & 1) for bitmask in range(8)]
    )
    table["tight"] = labels_by_bitmask[(offsets > 0.6) @ [1, 2, 4]]
    table["loose"] = labels_by_bitmask[(offsets < -0.6) @ [1, 2, 4]]
    table[[f"{name}_over_cm" for name in SHIRT_MEASURES]] = (bodies - sizes[ranking[:, 0]]).round(1)
    table.to_csv(output_path, index=False)


if __name__ == "__main__":
    chart_path, roster_path, output_path = sys.argv[1:]
    chart = pd.read_csv(chart_path)
    assign_sizes(chart["size"].to_numpy(str), chart[SHIRT_COLUMNS].to_numpy(), roster_path, output_path)
