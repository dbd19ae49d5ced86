"""Comparing the sizing methods on one train/test split."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sloper.core.chart import Objective, SizeChart
from sloper.core.errors import ColumnError, OptionError, quote
from sloper.core.fit import Fit
from sloper.core.messages import Option, Text
from sloper.core.progress import Progress, ProgressCallback
from sloper.core.spec import CommaList, MeasureList, Quantity, Seed, Share, make_choice_validator
from sloper.core.survey import Survey
from sloper.sizing.design import MAX_SIZES, DesignSettings
from sloper.sizing.method_comparison import MethodComparison, run_comparison
from sloper.sizing.methods import METHODS
from sloper.sizing.published.settings import PublishedSettings, SizeRule
from sloper.tasks.compare.summary import STAGGERED_LABEL
from sloper.tasks.fit_spec import MAX_CHARTS, FitSpec
from sloper.tasks.sizes.spec import SizesSpec

KINDS = ("graded", "plain", *(name for name in METHODS if name != "graded"))
_PUBLISHED_OPTIONS = {"keys", *PublishedSettings.model_fields}
_MAX_CHARTS_IN_SERVICE = 2


class CompareSpec(PublishedSettings, FitSpec):
    """The options of `compare_methods`."""

    sizes: int = Field(20, ge=1, le=MAX_SIZES)
    """The maximum number of sizes in each chart."""

    methods: Annotated[CommaList, AfterValidator(lambda names: tuple(map(make_choice_validator(KINDS), names)))] = ()
    """Compare only these of plain, graded (a staggered grid), free, svc-ga and kmeans-grid."""

    held_out: Annotated[Share, Field(ge=0.05, le=0.9)] = 0.33
    """The share of people in the test set."""

    loss: Objective | None = None
    """The objective of the plain, staggered and free methods. By default cost, if there are tolerances."""

    issue_by: MeasureList = ()
    """Design for, and issue every chart from, these measurements alone, such as stature,weight. The published methods
    cannot."""

    keys: MeasureList = ()
    """The key measurements of the published methods. By default, from factor analysis."""

    round_to: Quantity | None = None
    """Every value is a multiple of this. By default 0.5 cm, 5 mm, or 1/4 or 1/8 in to suit the tolerances. It is finer
    for a published method."""

    seed: Seed = 0
    """The random seed of the train/test split and of the searches."""

    @model_validator(mode="after")
    def _validate_published_options(self) -> Self:
        """Reject an option of the published methods (svc-ga, kmeans-grid) that no selected method uses."""
        used_options = {option for spec in self.build_method_specs().values() for option in spec.model_fields_set}
        if unused_options := self.model_fields_set & _PUBLISHED_OPTIONS - used_options:
            text = Text("{} applies to none of these {@methods}.", Option(min(unused_options)))
            raise OptionError(text, code="inapplicable_option")
        return self

    def build_method_specs(self) -> dict[str, SizesSpec]:
        """Return the spec of each chart to design, by the chart's name."""
        specs = {}
        for kind in self._select_kinds():
            name = _get_method_name(kind)
            method = METHODS[name]
            # The keys of a published grid would over-constrain a grade.
            exclusions = {*_PUBLISHED_OPTIONS, "loss"} - method.options if method.is_published else _PUBLISHED_OPTIONS
            options = {key: value for key, value in self.get_options(SizesSpec).items() if key not in exclusions}
            options |= {"sizes": self.sizes, "method": name, "plain": kind == "plain"}
            if "coverage" in method.options:
                for coverage in (self.coverage, 1.0):  # the paper runs it with and without trimming
                    specs[f"{kind}-{100 * coverage:g}"] = SizesSpec.from_options(**options | {"coverage": coverage})
            else:
                specs[kind] = SizesSpec.from_options(**options)
        return specs

    def _select_kinds(self) -> list[str]:
        """Return `methods`, or else every kind that supports the options. Reject one that cannot take `issue_by`."""
        kinds = [kind for kind in KINDS if not self.issue_by or "issue_by" in METHODS[_get_method_name(kind)].options]
        for kind in self.methods:
            if kind not in kinds:
                text = Text("{@issue_by} applies only to the {@methods} {}, not to {}.", ", ".join(kinds), kind)
                raise OptionError(text, code="inapplicable_option", option="issue_by", value=kind)
        return list(dict.fromkeys(self.methods or kinds))


def _get_method_name(kind: str) -> str:
    """Return the key in `METHODS` for one of `KINDS`. The graded method designs both plain and staggered grids."""
    return "graded" if kind == "plain" else kind


def compare_methods(
    survey: Survey,
    in_service: SizeChart | Mapping[str, SizeChart] | None = None,
    *,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: str | Sequence[str] | None = None,
    mix: str | Sequence[str] | Mapping[str, float | str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
    sizes: int | None = None,
    methods: str | Sequence[str] | None = None,
    held_out: float | str | None = None,
    loss: Objective | None = None,
    issue_by: str | Sequence[str] | None = None,
    keys: str | Sequence[str] | None = None,
    round_to: float | str | None = None,
    seed: int | None = None,
    population: int | None = None,
    crossover_rate: float | str | None = None,
    mutation_rate: float | str | None = None,
    flip_rate: float | str | None = None,
    generations: int | None = None,
    patience: int | None = None,
    bits: int | None = None,
    coverage: float | str | None = None,
    factors: int | None = None,
    least_factors: int | None = None,
    levels: str | Sequence[int] | None = None,
    size_rule: SizeRule | None = None,
    svc_c: float | None = None,
    svc_q: float | None = None,
    least_c: float | None = None,
    most_c: float | None = None,
    least_q: float | None = None,
    most_q: float | None = None,
    segment_samples: int | None = None,
    sphere_people: int | None = None,
    sphere_bins: int | None = None,
    progress: ProgressCallback | None = None,
) -> MethodComparison:
    """Design a chart with each method on one training set, and score them all on one test set.

    Args:
        survey: The people to split into a training set and a test set.
        in_service: A chart, or up to two by name, to score beside the designed charts.
        garment: Use the tolerances of a registered garment, such as shirt or leggings.
        fit: Custom tolerances, in place of the garment's.
        measures: The chart's measurements. By default, those that have tolerances.
        mix: Reweight the survey to these shares of its groups: "female=15%".
        group_by: The column that holds the groups. By default, sex.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        sizes: The maximum number of sizes in each chart. The default is 20.
        methods: Compare only these of plain, graded (a staggered grid), free, svc-ga and kmeans-grid.
        held_out: The share of people in the test set. The default is 0.33.
        loss: The objective of the plain, staggered and free methods. By default cost, if there are tolerances.
        issue_by: Design for, and issue every chart from, these measurements alone, such as "stature,weight". The
            published methods cannot.
        keys: The key measurements of the published methods. By default, from factor analysis.
        round_to: Every value is a multiple of this. By default 0.5 cm, 5 mm, or 1/4 or 1/8 in to suit the tolerances.
            It is finer for a published method.
        seed: The random seed of the train/test split and of the searches. The default is 0.
        population: The number of chromosomes in each generation. The default is 30.
        crossover_rate: The probability of single-point crossover for each pair of parents. The default is 0.5.
        mutation_rate: The probability that a chromosome mutates. The default is 0.3.
        flip_rate: The probability that each bit of a mutating chromosome flips. At least one bit does. The default is
            0.1.
        generations: The maximum number of generations. The default is 100.
        patience: Stop after this many generations without improvement. The default is 5.
        bits: The number of bits that encode each of C and q. The default is 10.
        coverage: The minimum share of people to keep when trimming outliers before the grid is built. The default is
            0.92.
        factors: The number of key measurements. By default, one for each eigenvalue above 1.
        least_factors: The minimum number of key measurements that the eigenvalue rule may choose. The default is 2.
        levels: The number of levels of each key measurement, such as 5,4. By default, the numbers with the lowest loss.
        size_rule: How the method's loss assigns people: to the nearest size, or to the cell of their key measurements.
            The default is "nearest".
        svc_c: A fixed value of C. At most 1/C people lie outside the sphere.
        svc_q: A fixed value of q. A larger q gives tighter contours and more clusters.
        least_c: The minimum C to search. By default, one that allows twice as many people outside as may be trimmed.
        most_c: The maximum C to search. The default is 1.
        least_q: The minimum q to search. The default is 1.
        most_q: The maximum q to search. The default is 200.
        segment_samples: Two people are in one cluster if this many samples between them are all inside the sphere. The
            default is 15.
        sphere_people: The maximum number of people to search on. A larger survey is sampled systematically. The default
            is 5,000.
        sphere_bins: Merge people into this many bins per key for clustering. By default 40, or 20 with three keys; 0
            for no bins.
        progress: Called with the stage, the completed steps and the total steps.
    """
    spec = CompareSpec.from_arguments(locals())
    designs = {name: method_spec.build_settings() for name, method_spec in spec.build_method_specs().items()}
    charts = {"in service": in_service} if isinstance(in_service, SizeChart) else dict(in_service or {})
    _validate_charts_in_service(charts, designs)
    return run_comparison(survey, designs, charts, spec.held_out, Progress(progress))


def _validate_charts_in_service(charts: Mapping[str, SizeChart], designs: Mapping[str, DesignSettings]) -> None:
    """Check the number, names and measurements of the user's existing `charts` against the `designs` to be run."""
    if len(charts) > _MAX_CHARTS_IN_SERVICE:
        text = f"A comparison takes at most {_MAX_CHARTS_IN_SERVICE} charts in service, got {len(charts)}."
        raise OptionError(text, code="limit_exceeded", value=len(charts), hint=f"An audit takes up to {MAX_CHARTS}.")
    measures = next(iter(designs.values())).problem.measures
    for name, chart in charts.items():
        if name in designs or (name == STAGGERED_LABEL and "graded" in designs):
            text = f"The name {quote(name)} is used by both a chart in service and a chart that the comparison designs."
            raise OptionError(text, code="duplicate_value", value=name, hint="Rename the chart in service.")
        if missing_names := [measure for measure in measures if measure not in chart.measures]:
            text = f"{name} has no {', '.join(missing_names)}, so its loss is not comparable with the other charts'."
            hint = Text("Set {@measures} to measurements in that chart, or run an audit instead.")
            raise ColumnError(text, code="missing_column", hint=hint, chart=name, measurements=missing_names)
