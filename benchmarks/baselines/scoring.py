"""Score two charts with pandas and scipy: `python -m benchmarks.baselines.scoring SURVEY OLD.csv NEW.csv OUTPUT`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

from benchmarks.baselines import LOOSE_TOLERANCES_CM, SHIRT_COLUMNS, TIGHT_TOLERANCES_CM

NAME = "pandas and scipy"


def score_charts(survey_path: Path | str, charts: list[np.ndarray]) -> object:
    """Return the coverage at six tolerance scales, a paired t-test of the loss, and the size migration table.

    This is most of an audit, without its gaps, confidence intervals or input validation. Each chart is a matrix in cm.
    """
    bodies = pd.read_csv(survey_path)[SHIRT_COLUMNS].to_numpy()
    tight_limits, loose_limits = np.array(TIGHT_TOLERANCES_CM), np.array(LOOSE_TOLERANCES_CM)
    distances = [cdist(bodies, sizes) for sizes in charts]
    coverages = []
    for sizes in charts:
        excess = bodies[:, None] - sizes
        for scale in (0.5, 0.75, 1, 1.25, 1.5, 2):
            coverages.append(
                ((excess <= scale * tight_limits) & (-excess <= scale * loose_limits)).all(axis=2).any(axis=1).mean()
            )
    migration = pd.crosstab(*(matrix.argmin(axis=1) for matrix in distances))
    return coverages, stats.ttest_rel(*(matrix.min(axis=1) for matrix in distances)), migration


if __name__ == "__main__":
    survey_path, *chart_paths, output_path = sys.argv[1:]
    charts = [pd.read_csv(path)[SHIRT_COLUMNS].to_numpy() for path in chart_paths]
    Path(output_path).write_text(str(score_charts(survey_path, charts)))
