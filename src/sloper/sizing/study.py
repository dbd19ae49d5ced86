"""Designing a chart with cross-validated metrics, and the further designs that its report compares it with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sloper.core.chart import OBJECTIVE_DESCRIPTIONS, Objective, SizeChart
from sloper.core.measurements import format_labels
from sloper.core.messages import Message
from sloper.core.metrics import MIN_REPORTED_COUNT, FitMetrics, ValidationMetrics
from sloper.core.progress import Progress
from sloper.core.provenance import Provenance
from sloper.core.records import FrozenDict
from sloper.core.survey import Survey
from sloper.core.units import UNITS
from sloper.estimation.survey_distributions import fit_distributions
from sloper.sizing.cross_validation import CrossValidator, Folds, SizeCountSearch
from sloper.sizing.density import DensityHistogram, compute_chart_densities
from sloper.sizing.design import MAX_SIZES, DesignSettings, build_design_sample, design_from_survey, prepare_survey
from sloper.sizing.groups import get_groups
from sloper.sizing.issuing import iter_exclusion_warnings
from sloper.sizing.lookup_issue import iter_missing_table_warnings
from sloper.sizing.revision.caveats import iter_revision_warnings
from sloper.sizing.revision.results import Revision, compare_revision
from sloper.sizing.statistics import compute_misfits, evaluate_groups

_CURVE_FACTORS = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.15, 1.3, 1.5)  # multiples of the chart's number of sizes


@dataclass(frozen=True)
class Alternative:
    """The held-out `metrics` of one kind of chart, and the `objective` that it was designed for."""

    objective: Objective
    metrics: FitMetrics


@dataclass(frozen=True)
class ChartStudy:
    """A chart with the data for its report: aggregate statistics and histograms, and no individual's record."""

    chart: SizeChart
    provenance: Provenance
    requirements: tuple[str, ...]  # one sentence each
    kind: str  # the method's name, "plain" or "revised"
    diagnostics: object  # a published method's `MethodDiagnostics`, or None
    size_count_curve: Mapping[int, FitMetrics]  # held-out metrics by number of sizes
    alternatives: Mapping[str, Alternative]  # by kind, including this chart's
    densities: tuple[DensityHistogram, ...]
    revision: Revision | None = None
    warnings: tuple[Message, ...] = ()

    @property
    def evidence(self) -> ValidationMetrics:
        """The chart's cross-validated metrics."""
        assert self.chart.evidence is not None
        return self.chart.evidence


class ValidatedDesign:
    """Cross-validates a design on construction, then designs `chart` from the whole survey."""

    def __init__(self, raw_survey: Survey, settings: DesignSettings, progress: Progress) -> None:
        self._progress = progress
        self._survey = survey = prepare_survey(raw_survey, settings)
        self._settings = settings = settings.constrain_by_naming(survey)
        problem = settings.problem
        distributions = FrozenDict(fit_distributions(raw_survey, problem.survey_measures))
        self._groups = get_groups(survey, settings.group_by)
        self._folds = Folds(build_design_sample(survey, settings))
        is_single_pass = settings.size_count and not problem.min_group_coverage
        progress.start_stage("Cross-validating", len(self._folds) if is_single_pass else None)
        validator = CrossValidator(settings.create_pipeline, self._folds, problem, progress.advance_step)
        search = SizeCountSearch(validator, self._groups.names)
        if settings.size_count:
            validation = search.validate_size_count(settings.size_count)
        else:
            max_count = min(MAX_SIZES, len(survey) // MIN_REPORTED_COUNT)
            validation = search.find_min_size_count(settings.target_coverage, max_count)
        progress.start_stage("Designing from the whole survey")
        # The search may have raised the group target.
        final_settings = replace(settings, problem=validation.validator.problem)
        chart, size_set = design_from_survey(survey, final_settings, validation.size_count, validation.size_sets)
        if problem.min_size_share:
            validation = search.cap_size_count(validation, len(chart), settings.target_coverage)
        self._validation = validation
        self._diagnostics = size_set.diagnostics
        self.chart = chart.model_copy(update={"evidence": self._compute_metrics(), "surveyed": distributions})

    def build_study(self, alternatives: Mapping[str, DesignSettings]) -> ChartStudy:
        """Return the chart with its report's data. `alternatives` has the settings by kind, including this chart's."""
        self._progress.start_stage(
            "Comparing other charts", (len(alternatives) - 1) * len(self._folds) + len(_CURVE_FACTORS)
        )
        settings = self._settings
        previous = settings.candidates.chart if settings.candidates else None
        warnings = iter_revision_warnings(previous, self.chart, self._survey, settings.size_count) if previous else ()
        has_all_measures = set(self.chart.measures) <= self._survey.columns.keys()
        return ChartStudy(
            chart=self.chart,
            provenance=self._survey.provenance,
            requirements=tuple(_describe_requirements(self._settings)),
            kind=settings.kind,
            diagnostics=self._diagnostics,
            size_count_curve=self._compute_size_count_curve(),
            alternatives=self._validate_alternatives(settings.kind, alternatives),
            densities=compute_chart_densities(self.chart, self._survey) if has_all_measures else (),
            revision=self._compare_revision(previous) if previous else None,
            warnings=(
                *iter_exclusion_warnings(self._survey.provenance),
                *iter_missing_table_warnings(self.chart),
                *warnings,
            ),
        )

    def _compare_revision(self, previous: SizeChart) -> Revision:
        """Return the changes from the `previous` chart, for the held-out people."""
        validator = self._validation.validator
        before = validator.adapt_sizes(self._validation, len(previous)).assignment
        weights = self._folds.test_sample.weights
        after = self._validation.assignment
        return compare_revision(previous, self.chart, before, after, weights, validator.has_ranges)

    def _compute_metrics(self) -> ValidationMetrics:
        """Return the chart's held-out metrics, overall and by group, with digests of the training data."""
        problem = self._settings.problem
        assignment = self._validation.assignment
        weights = self._folds.test_sample.weights
        has_ranges = self._validation.validator.has_ranges
        groups = evaluate_groups(assignment, weights, has_ranges, self._groups.take(self._folds.test_rows))
        return ValidationMetrics(
            **dict(self._validation.metrics),
            designed_on=len(self._survey),
            folds=len(self._folds),
            weighted=bool(np.ptp(self._survey.weights)),
            mix=self._settings.mix,
            grouped_by=(self._settings.group_by or "sex") if groups else None,
            groups=tuple(groups),
            misfits=compute_misfits(assignment, weights, problem.measures),
            people_digests=self._survey.compute_digests(),
            file_digests=self._survey.provenance.get_digests(problem.measures),
        )

    def _compute_size_count_curve(self) -> dict[int, FitMetrics]:
        """Return held-out metrics by number of sizes. Each point is adapted from its neighbour within each fold."""
        size_count = len(self.chart)
        curve = {size_count: self._validation.metrics}
        curve_counts = {min(max(1, round(size_count * factor)), MAX_SIZES) for factor in _CURVE_FACTORS}
        curve_counts |= {size_count + 1, size_count + 2}
        sweeps = [sorted((curve_count for curve_count in curve_counts if curve_count < size_count), reverse=True)]
        if not self._settings.problem.min_size_share:
            sweeps.append(sorted(curve_count for curve_count in curve_counts if curve_count > size_count))
        for sweep in sweeps:
            validation = self._validation
            for curve_count in sweep:
                validation = validation.validator.adapt_sizes(validation, curve_count)
                curve.setdefault(validation.max_size_count, validation.metrics)
                self._progress.advance_step()
        return dict(sorted(curve.items()))

    def _validate_alternatives(self, kind: str, alternatives: Mapping[str, DesignSettings]) -> dict[str, Alternative]:
        """Return the held-out results by kind, each issued as this chart is. Its `kind` is not validated again."""
        validations = {kind: self._validation}
        own_validator = self._validation.validator
        size_count = self._validation.size_count
        results = {}
        for name, settings in alternatives.items():
            if name != kind:
                problem = settings.constrain_by_naming(self._survey).problem
                problem = replace(problem, min_group_coverage=own_validator.problem.min_group_coverage)
                validator = CrossValidator(settings.create_pipeline, self._folds, problem, self._progress.advance_step)
                validations[name] = validator.run_folds(size_count, validations["graded"] if name == "free" else None)
                if problem.issue_by != own_validator.problem.issue_by:
                    validations[name] = own_validator.evaluate_folds(size_count, validations[name].size_sets)
            results[name] = Alternative(settings.problem.loss, validations[name].metrics)
        return results


def _describe_requirements(settings: DesignSettings) -> Iterator[str]:
    """Yield a sentence for the report about the objective, and about each constraint in `settings`."""
    problem = settings.problem
    unit = UNITS[settings.unit]
    if settings.size_count:
        yield f"At most {settings.size_count} sizes."
    else:
        yield f"The fewest sizes that fit {settings.target_coverage:.1%} of people well."
    yield OBJECTIVE_DESCRIPTIONS[problem.loss].capitalize() + "."
    if problem.issue_by:
        yield f"Sizes are issued by {format_labels(problem.issue_by)} alone."
    if settings.candidates:
        yield "Keep the sizes and names of the chart in service, and only add or drop sizes."
        return
    yield f"Every value a multiple of {unit.format(problem.resolution)}."
    if problem.single_run:
        yield "A single run, in which every measurement rises from each size to the next."
    for name, levels in problem.values.items():
        yield f"Values of {name}: {', '.join(map(unit.format_number, levels))} {unit.name}."
    if problem.keys:
        yield f"Key measurements: {', '.join(problem.keys)}."
    for label, values in (("Steps", problem.steps), ("Base size", problem.base)):
        if values:
            yield f"{label}: {', '.join(f'{name} {unit.format(value)}' for name, value in values.items())}."
    if problem.min_size_share:
        yield f"Every size serves at least {problem.min_size_share:.1%} of people."
    if problem.min_group_coverage:
        yield f"At least {problem.min_group_coverage:.1%} with a good fit in every group."
