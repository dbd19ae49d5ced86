"""Impute a roster with scikit-learn: `python -m benchmarks.baselines.imputer ROSTER OUTPUT`."""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

NAME = "`IterativeImputer`"


def impute_values(values: np.ndarray) -> np.ndarray:
    """Return `values`, shape (person_count, measure_count), with each NaN imputed."""
    with warnings.catch_warnings(action="ignore"):
        return IterativeImputer().fit_transform(values)


if __name__ == "__main__":
    roster_path, output_path = sys.argv[1:]
    table = pd.read_csv(roster_path)
    columns = [name for name in table if name.endswith(("_cm", "_kg"))]
    table[columns] = impute_values(table[columns].to_numpy()).round(1)
    table.to_csv(output_path, index=False)
