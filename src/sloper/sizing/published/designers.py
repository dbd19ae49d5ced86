"""Designers for the published method and its baseline. Importing this module loads neither scipy nor scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sloper.core.arrays import Mask
from sloper.core.errors import OptionError
from sloper.core.messages import Option, Text
from sloper.sizing.problem import Designer, DesignSample, GradeStructure, SizeSet, SizingProblem
from sloper.sizing.published.contours import compute_contours
from sloper.sizing.published.diagnostics import ClusteringDiagnostics, LossSummary, MethodDiagnostics
from sloper.sizing.published.genetic import ParameterRange, run_genetic_search
from sloper.sizing.published.grids import DistanceLoss, SizeGrid, SizeGridSearch
from sloper.sizing.published.keys import choose_keys
from sloper.sizing.published.levels import EvenLevels, KMeansLevels
from sloper.sizing.published.settings import PublishedSettings

if TYPE_CHECKING:
    from sloper.sizing.published.trimming import OutlierTrimmer

MAX_KMEANS_ROWS = 50_000
_SHORTLIST_LENGTH = 3  # grid shapes that the genetic search evaluates for each C and q
_MAX_OUTSIDE_SHARE = 0.9  # of people outside the sphere, at the default lower bound of C


class _GridDesigner(Designer):
    """The steps common to both methods. `max_rows` limits the subsample, and defaults to `sphere_people`."""

    def __init__(self, full_sample: DesignSample, problem: SizingProblem, max_rows: int | None = None) -> None:
        super().__init__(full_sample, problem)
        self._settings = problem.settings if isinstance(problem.settings, PublishedSettings) else PublishedSettings()
        self._selection = choose_keys(full_sample, problem, self._settings)
        self._subsample = _draw_systematic_sample(full_sample, max_rows or self._settings.sphere_people, problem.seed)
        self._loss = DistanceLoss(self._subsample, self._selection.keys, self._settings.size_rule)

    def _summarise_losses(self, grid: SizeGrid, rows: Mask | slice = slice(None)) -> LossSummary:
        """Return weighted statistics of the distance in mm from each person in `rows` to their size in `grid`."""
        losses = self._loss.compute_per_person(grid.sizes)[rows]
        weights = self._subsample.weights[rows]
        mean = np.average(losses, weights=weights)
        sd = np.sqrt(np.average(np.square(losses - mean), weights=weights))
        return LossSummary(len(losses), float(losses @ weights), float(mean), float(sd))

    def _build_size_set(self, grid: SizeGrid, clustering: ClusteringDiagnostics | None = None) -> SizeSet:
        """Return the sizes of `grid`, with the factor analysis, losses and any `clustering` results for the report."""
        diagnostics = MethodDiagnostics(
            measures=self.problem.measures,
            key_selection=self._selection,
            size_rule=self._settings.size_rule,
            survey_size=int(np.count_nonzero(self.sample.weights)),
            loss=self._summarise_losses(grid),
            omitted_cell_count=grid.omitted_cell_count,
            clustering=clustering,
        )
        return SizeSet(grid.sizes, GradeStructure(self._selection.keys, None, grid.cells), diagnostics)


class KMeansGridDesigner(_GridDesigner):
    """The paper's baseline: one-dimensional k-means on each key measurement."""

    def __init__(self, full_sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(full_sample, problem, MAX_KMEANS_ROWS)
        bodies, weights = self._subsample.bodies, self._subsample.weights
        self._levels = [KMeansLevels(bodies[:, key], weights, problem.resolution) for key in self._selection.keys]

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Return the lowest-loss grid of at most `size_count` sizes. `warm_starts` is ignored."""
        grids = SizeGridSearch(self._subsample, self._selection, self._levels, self._settings.levels, self._loss)
        return self._build_size_set(grids.rank_grids(size_count)[0])


class SvcGaDesigner(_GridDesigner):
    """An even grid over the inliers of support vector clustering, whose C and q a genetic algorithm chooses."""

    def __init__(self, full_sample: DesignSample, problem: SizingProblem) -> None:
        super().__init__(full_sample, problem)
        self._keys = self._subsample.bodies[:, self._selection.keys]
        self._ranges = _build_parameter_ranges(self._settings, len(self._subsample))
        self._last_clustering: tuple[Mask, ClusteringDiagnostics] | None = None  # the inlier mask comes first

    def design_sizes(self, size_count: int, warm_starts: Sequence[SizeSet] = ()) -> SizeSet:
        """Search C and q, and return the lowest-loss grid of at most `size_count` sizes. `warm_starts` is ignored."""
        initial_grids = self._build_uniform_grid_search(self._estimate_inliers()).rank_grids(size_count)
        shortlist = [grid.level_counts for grid in initial_grids[:_SHORTLIST_LENGTH]]
        loss_cache: dict[bytes, float] = {}

        def compute_loss(c: float, q: float) -> float:
            """Return the best grid's total loss after trimming outliers with SVC bound `c` and kernel scale `q`."""
            inliers = self._trimmer.find_inliers(c, q)
            if (key := np.packbits(inliers).tobytes()) not in loss_cache:
                loss_cache[key] = self._build_uniform_grid_search(inliers).select_best(shortlist, size_count).loss
            return loss_cache[key]

        search = None
        c, q = self._ranges[0].high, self._ranges[1].low
        if self._settings.coverage < 1 and any(bounds.low < bounds.high for bounds in self._ranges):
            search = run_genetic_search(compute_loss, self._ranges, self._settings, self.problem.seed)
            c, q = search.best_values
        trim = self._trimmer.trim_outliers(c, q)
        inliers = trim.inlier_mask
        weights = self._subsample.weights
        grids = self._build_uniform_grid_search(inliers)
        best_grid = min(grids.rank_grids(size_count)[0], grids.select_best(shortlist, size_count), key=lambda g: g.loss)
        clustering = ClusteringDiagnostics(
            c=c,
            q=q,
            search=search,
            cluster_count=trim.cluster_count,
            dropped_cluster_count=trim.dropped_cluster_count,
            outside_count=trim.outside_count,
            requested_coverage=self._settings.coverage,
            coverage=float(weights[inliers].sum() / weights.sum()),
            inlier_loss=self._summarise_losses(best_grid, inliers),
            contours=compute_contours(self._keys, weights, inliers, trim.is_inside),
        )
        self._last_clustering = inliers, clustering
        return self._build_size_set(best_grid, clustering)

    def adapt_sizes(self, size_set: SizeSet, size_count: int) -> SizeSet:
        """Return a grid of at most `size_count` sizes over the inliers of the last `design_sizes` call."""
        if self._last_clustering is None:
            return self.design_sizes(size_count)
        inliers, clustering = self._last_clustering
        best_grid = self._build_uniform_grid_search(inliers).rank_grids(size_count)[0]
        clustering = replace(clustering, inlier_loss=self._summarise_losses(best_grid, inliers))
        return self._build_size_set(best_grid, clustering)

    @cached_property
    def _trimmer(self) -> "OutlierTrimmer":
        """The outlier trimmer for the subsample. It is imported on first use, because it loads scikit-learn."""
        from sloper.sizing.published.trimming import OutlierTrimmer

        return OutlierTrimmer(self._keys, self._subsample.weights, self._settings)

    def _build_uniform_grid_search(self, inlier_mask: Mask) -> SizeGridSearch:
        """Return a search over evenly spaced grids that span the subsample's rows in `inlier_mask`."""
        inliers = self._subsample.take(inlier_mask)
        levels = []
        for key in self._selection.keys:
            step = self.problem.steps.get(self.problem.measures[key])
            levels.append(EvenLevels(inliers.bodies[:, key], inliers.weights, self.problem.resolution, step))
        return SizeGridSearch(inliers, self._selection, levels, self._settings.levels, self._loss)

    def _estimate_inliers(self) -> Mask:
        """Return an initial estimate of the inliers: the `coverage` share with the lowest Mahalanobis distance."""
        weights = self._subsample.weights
        offsets = self._keys - np.average(self._keys, axis=0, weights=weights)
        distances = np.sum(offsets @ np.linalg.pinv((offsets.T * weights) @ offsets) * offsets, axis=1)
        return distances <= np.quantile(distances, self._settings.coverage, weights=weights, method="inverted_cdf")


def _draw_systematic_sample(full_sample: DesignSample, max_rows: int, seed: int) -> DesignSample:
    """Return at most `max_rows` evenly spaced rows of the size-sorted `full_sample`, with a mean weight of 1."""
    rows = np.flatnonzero(full_sample.weights)
    if len(rows) > max_rows:
        rows = rows[((np.arange(max_rows) + np.random.default_rng(seed).random()) * len(rows) / max_rows).astype(int)]
    sample = full_sample.take(rows)
    return replace(sample, weights=sample.weights / sample.weights.mean())


def _build_parameter_ranges(settings: PublishedSettings, n: int) -> tuple[ParameterRange, ParameterRange]:
    """Return the search ranges of C and q for a sample of `n` people."""
    for name in ("svc_c", "least_c", "most_c"):
        if (value := getattr(settings, name)) is not None and value * n <= 1 + 1e-9:
            text = Text("{} must be greater than 1/n = {:.6g}, got {:g}. ", Option(name), 1 / n, value)
            text += Text("Here n is {:,}: the number of people not held out, at most {@sphere_people}.", n)
            raise OptionError(text, code="out_of_range", value=value, sample_size=n)
    outside_share = np.clip(2 * (1 - settings.coverage), 1 / n, _MAX_OUTSIDE_SHARE)
    min_c = settings.least_c or min(float(1 / (n * outside_share)), settings.most_c)
    c_range = ParameterRange(settings.svc_c or min_c, settings.svc_c or settings.most_c, logarithmic=True)
    return c_range, ParameterRange(settings.svc_q or settings.least_q, settings.svc_q or settings.most_q)
