"""Design 20 sizes by k-means: `python -m benchmarks.baselines.k_means SURVEY OUTPUT`."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from benchmarks.baselines import SHIRT_COLUMNS

NAME = "k-means"


def compute_centres(bodies: np.ndarray) -> np.ndarray:
    """Return 20 cluster centres of `bodies`, shape (person_count, measure_count)."""
    return KMeans(20, n_init=10, random_state=0).fit(bodies).cluster_centers_


if __name__ == "__main__":
    survey_path, output_path = sys.argv[1:]
    pd.DataFrame(compute_centres(pd.read_csv(survey_path, usecols=SHIRT_COLUMNS).to_numpy())).to_csv(output_path)
