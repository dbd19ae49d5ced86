"""The published method's intermediate results, for the report: aggregates, and no individual's record."""

from dataclasses import dataclass

from sloper.sizing.published.contours import Contours
from sloper.sizing.published.genetic import GeneticSearchResult
from sloper.sizing.published.keys import KeySelection
from sloper.sizing.published.settings import SizeRule


@dataclass(frozen=True)
class LossSummary:
    """Statistics of the distance loss in mm, with weights normalised to a mean of 1."""

    person_count: int
    total: float
    mean: float
    sd: float  # standard deviation


@dataclass(frozen=True)
class ClusteringDiagnostics:
    """The chosen parameters of support vector clustering, and the outliers that they trim."""

    c: float
    q: float
    search: GeneticSearchResult | None  # None if C and q are pinned, or the requested coverage is 1
    cluster_count: int
    dropped_cluster_count: int
    outside_count: int  # people outside the sphere
    requested_coverage: float
    coverage: float
    inlier_loss: LossSummary  # the loss as the paper reports it, without the outliers
    contours: Contours


@dataclass(frozen=True)
class MethodDiagnostics:
    """The `SizeSet.diagnostics` of either published method."""

    measures: tuple[str, ...]
    key_selection: KeySelection
    size_rule: SizeRule
    survey_size: int  # exceeds `loss.person_count` if the survey was subsampled
    loss: LossSummary  # includes the outliers
    omitted_cell_count: int  # occupied cells omitted to stay within the size limit
    clustering: ClusteringDiagnostics | None  # None for the k-means grid
