"""Look-up tables, which give a size from the measurements taken at issue. They depend on the chart alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from sloper.core.arrays import Array, Floats, Ints, Mask
from sloper.core.body import Sex, find_sex
from sloper.core.chart import SizeChart
from sloper.core.records import IdentityKey
from sloper.core.survey import NOT_STATED, Labels, Survey
from sloper.estimation.adaptation import get_prior
from sloper.estimation.survey_distributions import build_estimator
from sloper.sizing.criteria import FitCriteria
from sloper.sizing.issuing import IssueRule
from sloper.sizing.lookup_bands import Bands, build_adaptive_bands, build_bands
from sloper.sizing.matching import evaluate_sizes

BLANK = -1  # the size index of a cell that almost nobody is in

_MAX_DIMENSIONS = 3  # rows, columns and pages
_MAX_ROWS, _MAX_COLUMNS = 32, 26  # what fits an A4 or Letter page with its legend
_MAX_LIST_BANDS = 400  # before adjacent bands of one size are merged
_PAGE_LIMITS = (4, 8, 12, 16)
_SPAN_SD = 3.3  # standard deviations on each side of the mean, which exclude 1 person in 1,000
_MAX_CELL_DISTANCE = 4.2  # Mahalanobis; real surveys have longer tails than their Gaussian
_TARGET_LOSS = 0.004  # of the share with a good fit
_SIMULATED_COUNT = 20_000
_CHART_CACHE_SIZE = 4


@dataclass(frozen=True, eq=False)
class LookupTable:
    """The size to issue in each combination of bands.

    Attributes:
        sex: Whom the table is for, or None for anyone.
        axes: The bands of the rows and, if there are more measurements, of the columns and the pages.
        size_indices: The size for the centre of each cell, or `BLANK`. It has a dimension for each of `axes`.
        is_special_order: Whether `assign` makes the centre of each cell a special order.
        agreement: The share of simulated people to whom the table gives the size that `assign` does.
        fit_loss: The share of simulated people with a good fit under `assign`, minus that under the table.
    """

    sex: Sex | None
    axes: tuple[Bands, ...]
    size_indices: Ints
    is_special_order: Mask
    agreement: float = 1
    fit_loss: float = 0

    def find_sizes(self, survey: Survey) -> Ints:
        """Return each person's size index, or `BLANK` if their cell is blank or they are outside the table."""
        return self._read_cells(self.size_indices, survey, BLANK)

    def find_special_orders(self, survey: Survey) -> Mask:
        """Return whether each person's cell is marked as a special order."""
        return self._read_cells(self.is_special_order, survey, False)

    def _read_cells(self, values: Array, survey: Survey, default: int) -> Array:
        """Return the item of `values` in each person's cell, or `default` if they are outside the table."""
        cells = np.array([bands.find_indices(survey[bands.measure]) for bands in self.axes])
        return np.where((cells >= 0).all(axis=0), values[tuple(cells)], default)


def build_lookup_tables(chart: SizeChart) -> tuple[LookupTable, ...]:
    """Return a table for each of `list_table_sexes`."""
    return _design_tables(IdentityKey(chart)) if list_table_sexes(chart) else ()


def list_table_sexes(chart: SizeChart) -> list[str]:
    """Return the keys of `chart.surveyed` that get a table."""
    return list(chart.surveyed) if chart.issue_by and not find_unsurveyed_measures(chart) else []


def find_unsurveyed_measures(chart: SizeChart) -> list[str]:
    """Return the measurements that a table requires and `chart.surveyed` lacks: those that choose or judge a size."""
    criteria = FitCriteria([chart], chart.measures, None)
    required_names = dict.fromkeys([*chart.issue_by, *(criteria.get_checked_measures(chart) or criteria.loss_measures)])
    return [name for name in required_names if any(name not in group.names for group in chart.surveyed.values())]


@lru_cache(_CHART_CACHE_SIZE)
def _design_tables(key: IdentityKey[SizeChart]) -> tuple[LookupTable, ...]:
    """Return the tables of the chart in `key`. They are cached, since each of a chart's output files shows them."""
    return tuple(_LookupDesigner(key.value, sex).design_table() for sex in list_table_sexes(key.value))


class _LookupDesigner:
    """Chooses the bands of one sex's table, by simulating people from `chart.surveyed[sex]`."""

    def __init__(self, chart: SizeChart, sex: str) -> None:
        parameters = chart.surveyed[sex]
        criteria = FitCriteria([chart], parameters.names, None)
        self._unit = chart.unit
        self._sex = find_sex(sex)
        self._names = criteria.measures
        self._bounds = criteria.build_own_bounds(chart)
        self._rule = IssueRule(chart.issue_by, build_estimator(chart.surveyed), chart.sex)
        self._gaussian = replace(
            get_prior(self._sex),
            names=parameters.names,
            mean=np.array(parameters.mean),
            covariance=np.array(parameters.covariance),
        )

    def design_table(self) -> LookupTable:
        """Return the first layout that loses at most `_TARGET_LOSS` of good fit, or else the one that loses least."""
        gaussian = self._gaussian
        noise = np.random.default_rng(0).standard_normal((_SIMULATED_COUNT, len(gaussian.names)))
        bodies = gaussian.from_gaussian(gaussian.mean + noise @ np.linalg.cholesky(gaussian.covariance).T)
        people = self._build_survey(dict(zip(gaussian.names, bodies.T, strict=True)))
        exact = self._rule.match_sizes(people, self._names, self._bounds)
        tables = []
        for axes in dict.fromkeys(self._iter_layouts(people)):
            table = self._fill_table(axes)
            size_indices = table.find_sizes(people)
            is_blank = size_indices == BLANK
            fits = evaluate_sizes(people.matrix(self._names), self._bounds, size_indices, is_blank).fits & ~is_blank
            agreement = float(np.mean(size_indices == exact.size_index))
            tables.append(replace(table, agreement=agreement, fit_loss=float(exact.fits.mean() - fits.mean())))
            if tables[-1].fit_loss <= _TARGET_LOSS:
                break
        return min(tables, key=lambda table: (table.fit_loss, -table.agreement))

    def _select_measures(self) -> list[str]:
        """Return the measurements of the rows, columns and pages. The least informative of too many are omitted."""
        names = list(self._rule.measures)
        while len(names) > _MAX_DIMENSIONS:
            subsets = ([name for name in names if name != omitted_name] for omitted_name in names)
            names = min(subsets, key=self._compute_uncertainty)
        # A measurement that the sizes bound needs the fewest bands, so it suits the pages.
        names.sort(key=lambda name: (name != "stature", name in self._names))
        if "weight" in names:
            names.remove("weight")
            names.insert(1, "weight")
        return names

    def _compute_uncertainty(self, known_names: Sequence[str]) -> float:
        """Return the log volume of the chart's measurements given `known_names`, blurred by the width of a range."""
        variances = np.diag(self._gaussian.condition_covariance(known_names, self._names))
        if not len(columns := self._bounds.bounded_columns):
            return float(variances @ np.square(self._bounds.sizes.mean(axis=0)))
        centres, half_widths = self._bounds.centres_and_half_widths
        return float(np.log(variances[columns] + np.square(half_widths / centres).mean(axis=0) / 3).sum())

    def _iter_layouts(self, people: Survey) -> Iterator[tuple[Bands, ...]]:
        """Yield axes in order of preference: fewer pages first, and even bands before uneven ones.

        Uneven bands end at the sizes' ranges if the chart has the measurement, and otherwise adapt to `people`.
        """
        names = self._select_measures()
        columns = self._gaussian.get_indices(names)
        margins = _SPAN_SD * np.sqrt(np.diag(self._gaussian.covariance)[columns])
        spans = self._gaussian.from_gaussian(self._gaussian.mean[columns] + [-margins, margins], names).T
        range_ends = dict(zip(self._names, np.vstack([self._bounds.low, self._bounds.high]).T, strict=True))
        boundaries = {name: _merge_range_ends(*ends.reshape(2, -1)) for name, ends in range_ends.items()}
        for page_limit in _PAGE_LIMITS:
            max_counts = (_MAX_ROWS, _MAX_COLUMNS, page_limit) if len(names) > 1 else (_MAX_LIST_BANDS,)
            limits = list(zip(names, spans, max_counts, strict=False))
            yield tuple(build_bands(name, self._unit, span, max_count) for name, span, max_count in limits)
            for breakpoints in (boundaries, range_ends):
                yield tuple(
                    build_bands(name, self._unit, span, max_count, breakpoints[name])
                    if name in breakpoints
                    else build_adaptive_bands(name, self._unit, span, max_count, people[name])
                    for name, span, max_count in limits
                )

    def _fill_table(self, axes: tuple[Bands, ...]) -> LookupTable:
        """Return the table with these `axes`, in which each probable cell has the size for its centre."""
        names = [bands.measure for bands in axes]
        centres = np.stack(np.meshgrid(*(bands.centres for bands in axes), indexing="ij"), axis=-1)
        is_probable = self._compute_cell_distances(axes) <= _MAX_CELL_DISTANCE
        cells = self._build_survey(dict(zip(names, centres[is_probable].T, strict=True)))
        size_indices = np.full(is_probable.shape, BLANK)
        is_special_order = np.zeros(is_probable.shape, bool)
        rule = replace(self._rule, measures=tuple(names))
        size_indices[is_probable], is_special_order[is_probable] = rule.choose_sizes(cells, self._names, self._bounds)
        size_indices.flags.writeable = is_special_order.flags.writeable = False  # tables are cached
        return LookupTable(self._sex, axes, size_indices, is_special_order)

    def _compute_cell_distances(self, axes: Sequence[Bands]) -> Floats:
        """Return each cell's Mahalanobis distance from the mean, at the middle of its row and column.

        A page is wide, so the nearest point within it counts.
        """
        names = [bands.measure for bands in axes]
        columns = self._gaussian.get_indices(names)
        precision = np.linalg.inv(self._gaussian.covariance[np.ix_(columns, columns)])
        points = [bands.centres for bands in axes]
        fractions = np.linspace(0.05, 0.95, 7) if len(axes) == _MAX_DIMENSIONS else [0.5]
        squared_distances = []
        for fraction in fractions:
            points[-1] = axes[-1].edges[:-1] + fraction * np.diff(axes[-1].edges)
            values = np.stack(np.meshgrid(*points, indexing="ij"), axis=-1)
            offsets = self._gaussian.to_gaussian(values, names) - self._gaussian.mean[columns]
            squared_distances.append((offsets @ precision * offsets).sum(axis=-1))
        return np.sqrt(np.min(squared_distances, axis=0))

    def _build_survey(self, columns: Mapping[str, Floats]) -> Survey:
        """Return equally weighted people of the table's sex, with these `columns`."""
        row_count = len(next(iter(columns.values())))
        sexes = Labels.from_constant(self._sex or NOT_STATED, row_count)
        return Survey(columns, np.ones(row_count), labels={"sex": sexes})


def _merge_range_ends(low: Floats, high: Floats) -> Floats:
    """Return the outer ends of the ranges from `low` to `high`, and one boundary between each two adjacent ranges."""
    low, high = np.unique([low, high], axis=1)
    return np.r_[low[0], (high[:-1] + low[1:]) / 2, high[-1]]
