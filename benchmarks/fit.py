"""Print cross-validated fit against k-means on the public surveys: `python -m benchmarks.fit SURVEY_DIRECTORY`."""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import KFold

import sloper
from benchmarks.assign_accuracy import CASES
from sloper.core.metrics import FitMetrics

SIZE_COUNTS = (12, 20)
ISSUE_BY = "stature,weight"


def compute_k_means_shares(
    survey: sloper.Survey, fit: sloper.Fit, size_count: int, is_scaled: bool
) -> tuple[float, float]:
    """Return the four-fold cross-validated shares of good and of poor fits in k-means sizes.

    Each size's tolerance box is centred on its cluster, which is the most favourable position. If `is_scaled`,
    measurements are divided by their tolerance widths before clustering.
    """
    bodies = survey.matrix(list(fit.tolerances))
    tight, loose, tight_limit, loose_limit = np.array(
        [(item.tight, item.loose, item.tight_limit, item.loose_limit) for item in fit.tolerances.values()]
    ).T
    scale = tight + loose if is_scaled else 1
    good_count = poor_count = 0
    for train, test in KFold(4, shuffle=True, random_state=0).split(bodies):
        centres = KMeans(size_count, n_init=10, random_state=0).fit(bodies[train] / scale).cluster_centers_ * scale
        differences = bodies[test, None] - (centres + (loose - tight) / 2)
        good_count += ((differences <= tight) & (-differences <= loose)).all(axis=2).any(axis=1).sum()
        poor_count += ((differences > tight_limit) | (-differences > loose_limit)).any(axis=2).all(axis=1).sum()
    return good_count / len(bodies), poor_count / len(bodies)


def format_shares(good_share: float, poor_share: float) -> str:
    """Return a table cell with both shares in percent."""
    return f"{100 * good_share:.1f} / {100 * poor_share:.1f}"


def format_metrics(metrics: FitMetrics) -> str:
    """Return a table cell with the shares of good and of poor fits in `metrics`."""
    return format_shares(metrics.fitted.value, metrics.poor.value)


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    """Print the header of a Markdown table whose first column is the garment and survey."""
    print_row("Good / poor, %", *titles)
    print("|---" * (len(titles) + 1) + "|")


def main(directory: Path) -> None:
    """Print a table for fully measured people and one for people sized by `ISSUE_BY`, for each of `CASES`."""
    cases = [(f"{garment}, {name}", garment, sloper.read_survey(directory / f"{name}.csv")) for garment, name in CASES]
    print_header("Sizes", "k-means", "k-means, scaled", "Default", "Staggered, maximum fit")
    for label, garment, survey in cases:
        for size_count in SIZE_COUNTS:
            chart = sloper.design_chart(survey, garment=garment, sizes=size_count)
            staggered = sloper.design_chart(survey, garment=garment, sizes=size_count, loss="fit", plain=False)
            baselines = (
                compute_k_means_shares(survey, chart.fit, size_count, is_scaled) for is_scaled in (False, True)
            )
            cells = [format_shares(*shares) for shares in baselines]
            print_row(label, size_count, *cells, format_metrics(chart.evidence), format_metrics(staggered.evidence))
    print()
    print_header("Ordinary, 20 sizes", "Designed for issue, 10", "Designed for issue, 20")
    for label, garment, survey in cases:
        chart = sloper.design_chart(survey, garment=garment, sizes=10, issue_by=ISSUE_BY)
        study = sloper.study_chart(survey, garment=garment, sizes=20, issue_by=ISSUE_BY)
        print_row(label, *map(format_metrics, (study.alternatives["full"].metrics, chart.evidence, study.evidence)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
