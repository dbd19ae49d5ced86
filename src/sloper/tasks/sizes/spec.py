"""The options for designing a chart, their validation, and their conversion to `DesignSettings`."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from sloper.blocks.catalogue import GARMENTS
from sloper.core.chart import Objective
from sloper.core.errors import OptionError, quote
from sloper.core.fit import Fit
from sloper.core.measurements import get_measurement
from sloper.core.messages import Option, Text
from sloper.core.spec import (
    CommaList,
    MeasureList,
    MeasureQuantities,
    MeasureQuantityLists,
    OneOf,
    Quantity,
    Seed,
    Share,
)
from sloper.core.units import UNITS, to_base_units
from sloper.sizing.design import MAX_SIZES, DesignSettings
from sloper.sizing.issue_evaluation import ALL_MEASURES
from sloper.sizing.methods import METHOD_OPTIONS, METHODS
from sloper.sizing.naming.request import NamingRequest
from sloper.sizing.problem import SizingProblem
from sloper.sizing.published.settings import PublishedSettings
from sloper.sizing.resolution import choose_inch_resolution
from sloper.tasks.fit_spec import EvaluationSpec
from sloper.tasks.sizes.grid_options import validate_grid

MAX_MEASURES = 12
_PUBLISHED_RESOLUTIONS = {"cm": 0.1, "mm": 1, "in": 0.1}


class SizesSpec(PublishedSettings, EvaluationSpec):
    """The options of `design_chart` and `study_chart`."""

    sizes: int | None = Field(None, ge=1, le=MAX_SIZES)
    """The maximum number of sizes."""

    accommodate: Share | None = None
    """In place of `sizes`: find the fewest sizes that fit this share of held-out people, as 0.9 or 90%."""

    loss: Objective | None = None
    """What to minimise: cost counts a poor fit as 4 acceptable ones, fit counts everyone without a good fit, and
    distance is the mean distance to a size. By default cost, if there are tolerances."""

    issue_by: MeasureList = ()
    """Design for sizes that are issued from these measurements alone, such as stature,weight."""

    method: Annotated[str, OneOf(METHODS)] = "graded"
    """graded; free, for sizes with no grade; or the published svc-ga and its baseline kmeans-grid."""

    plain: bool = True
    """Make a plain grid, where each key measurement changes along its own axis only, and not a staggered one."""

    keys: MeasureList = ()
    """The key measurement of each axis, in order."""

    steps: MeasureQuantities = {}
    """Make a measurement a key, with this size interval: "chest_girth=8"."""

    base: MeasureQuantities = {}
    """Include a base size with these values: "chest_girth=100"."""

    values: MeasureQuantityLists = {}
    """Make a measurement a key, with only these values, in ascending order: "chest_girth=88,96,104,114"."""

    single_run: bool = False
    """Make one run of sizes, in which every measurement rises from each size to the next."""

    round_to: Quantity | None = None
    """Every value is a multiple of this. By default 0.5 cm, 5 mm, or 1/4 or 1/8 in to suit the tolerances. It is finer
    for a published method."""

    least_share: Share = 0
    """The minimum share of people that each size must serve."""

    least_group_share: Share = 0
    """The minimum held-out coverage in every group."""

    names: CommaList = ()
    """A scheme (words, numbers, letters, collar-sleeve, waist-leg, nato or en13402), or a house list such as 6,8,10.
    By default, the garment's scheme."""

    seed: Seed = 0
    """The random seed of the search. Another seed may give a different chart of similar quality."""

    @property
    def is_revision(self) -> bool:
        """Whether a chart in service is being revised."""
        return False

    @property
    def chart_measures(self) -> tuple[str, ...]:
        """The chart's measurements, starting with those that have tolerances."""
        tolerances = self.effective_fit.tolerances if self.effective_fit else {}
        return tuple(sorted(self.measures or tolerances, key=lambda name: name not in tolerances))

    @property
    def label_columns(self) -> list[str]:
        """The categorical columns that must be read from the survey."""
        return super().label_columns or (["sex"] if self.least_group_share else [])

    def select_tolerances(self, names: Sequence[str]) -> Fit | None:
        """Return `effective_fit` for the measurements `names`, or None if none of them has a tolerance."""
        all_tolerances = self.effective_fit.tolerances if self.effective_fit else {}
        tolerances = {name: all_tolerances[name] for name in names if name in all_tolerances}
        return Fit(tolerances=tolerances) if tolerances else None

    def build_problem(self) -> SizingProblem:
        """Return the objective and constraints, in mm."""
        unit = UNITS[self.unit]
        is_published = METHODS[self.method].is_published
        fit = self.select_tolerances(self.chart_measures)
        resolutions = {"cm": 0.5, "mm": 5, "in": choose_inch_resolution(fit)}
        default_resolution = (_PUBLISHED_RESOLUTIONS if is_published else resolutions)[self.unit]
        is_fully_measured = ALL_MEASURES in self.issue_by or set(self.issue_by) >= set(self.chart_measures)
        return SizingProblem(
            measures=self.chart_measures,
            fit=fit,
            loss=self.loss or ("cost" if fit and not is_published else "distance"),
            resolution=to_base_units(self.round_to or str(default_resolution), unit, "round_to"),
            plain=self.plain and "plain" in METHODS[self.method].options,
            keys=self.keys,
            steps={name: to_base_units(step, unit, "steps") for name, step in self.steps.items()},
            base={name: to_base_units(value, unit, "base") for name, value in self.base.items()},
            values={
                name: tuple(to_base_units(item, unit, "values") for item in row) for name, row in self.values.items()
            },
            fully_stocked_keys=tuple(self.values),
            single_run=self.single_run,
            issue_by=() if is_fully_measured else self.issue_by,
            min_group_coverage=self.least_group_share,
            seed=self.seed,
            min_size_share=self.least_share,
            settings=self,
        )

    def build_naming(self) -> NamingRequest:
        """Return `names` with the garment's default scheme."""
        return NamingRequest(self.names, GARMENTS[self.garment].naming if self.garment else None, self.unit)

    def build_settings(self) -> DesignSettings:
        """Return the request in the form that `sloper.sizing` takes."""
        return DesignSettings(
            problem=self.build_problem(),
            method=self.method,
            size_count=self.sizes,
            target_coverage=self.accommodate or 0,
            group_by=self.group_by,
            mix=self.mix,
            garment=self.garment,
            unit=self.unit,
            naming=self.build_naming(),
        )

    @model_validator(mode="after")
    def _validate_design_options(self) -> Self:
        """Check that the options define one valid design problem, and raise an `OptionError` otherwise."""
        if self.sizes is None and self.accommodate is None:
            raise OptionError(Text("Set either {@sizes} or {@accommodate}."), code="missing_option")
        if self.sizes is not None and self.accommodate is not None:
            raise OptionError(Text("Set either {@sizes} or {@accommodate}, not both."), code="conflicting_options")
        if self.accommodate in (0, 1) or self.least_group_share == 1:
            option = "accommodate" if self.accommodate in (0, 1) else "least_group_share"
            share = getattr(self, option)
            text = Text("{} must be above 0% and below 100%, got {:.0%}.", Option(option), share)
            raise OptionError(text, code="out_of_range", value=share, hint="No survey can prove that everyone fits.")
        self._validate_issue_measures()
        if self.is_revision:
            self._validate_revision()
            return self
        self._validate_measures()
        self._validate_method()
        problem = self.build_problem()
        validate_grid(problem, UNITS[self.unit])
        self.build_naming().validate_problem(problem, self.method, self.sizes)
        return self

    def _validate_issue_measures(self) -> None:
        """Check the number and kinds of the measurements in `issue_by`."""
        if (measure_count := len(self.issue_by)) > MAX_MEASURES:
            text = Text("{@issue_by} can have at most {} measurements, got {}.", MAX_MEASURES, measure_count)
            raise OptionError(text, code="limit_exceeded", value=measure_count)
        for name in {"id", "sex"}.intersection(self.issue_by):
            text = Text("{@issue_by} must list measurements, got {}.", name)
            raise OptionError(
                text, code="invalid_measurement", measurement=name, hint="Sex is used wherever it is known."
            )

    def _validate_revision(self) -> None:
        """Reject an option that would change the sizes or the grade of the chart in service."""
        self.build_naming().validate_names(allows_single_name=True)
        for option in sorted(
            self.model_fields_set & {*METHOD_OPTIONS, "method", "round_to", "least_share"} - {"issue_by", "plain"}
        ):
            text = Text("{} cannot be used with {@revise}, which keeps the chart's sizes and grade.", Option(option))
            raise OptionError(text, code="inapplicable_option")

    def _validate_measures(self) -> None:
        """Check the number and kinds of the chart's measurements, and that options that need tolerances have them."""
        if not self.chart_measures:
            if self.garment:
                self.require_fit(Text("A chart with no {@measures}"))
            text = Text("Set {@garment}, {@fit} or {@measures} to choose the chart's measurements.")
            raise OptionError(text, code="missing_option")
        if (measure_count := len(self.chart_measures)) > MAX_MEASURES:
            text = Text("A chart can have at most {} {@measures}, got {}.", MAX_MEASURES, measure_count)
            raise OptionError(text, code="limit_exceeded", value=measure_count)
        for name in self.chart_measures:
            if get_measurement(name).kind != "length" or name in ("id", "sex"):
                reason = f"A chart's measurements must be lengths or girths, got {name}."
                raise OptionError(reason, code="invalid_measurement", measurement=name)
        if self.effective_fit and self.effective_fit.tolerances.keys().isdisjoint(self.chart_measures):
            text = Text("{@measures} must include one with a tolerance: {}.", ", ".join(self.effective_fit.tolerances))
            raise OptionError(text, code="conflicting_options")
        if self.loss in ("cost", "fit"):
            self.require_fit(Text("{@loss} {}", quote(self.loss)))
        for option in ("accommodate", "least_group_share"):
            if getattr(self, option):
                self.require_fit(Text("{}", Option(option)))
        if self.least_group_share and self.loss == "distance":
            text = Text('{@least_group_share} cannot be used with {@loss} "distance", which ignores coverage.')
            raise OptionError(text, code="conflicting_options")

    def _validate_method(self) -> None:
        """Reject an option, or a `loss`, that the selected sizing `method` does not support."""
        method = METHODS[self.method]
        for option in METHOD_OPTIONS:
            # Only a graded chart is plain by default.
            default = False if option == "plain" else SizesSpec.model_fields[option].default
            if option in self.model_fields_set - method.options and getattr(self, option) != default:
                names = " or ".join(name for name in METHODS if option in METHODS[name].options)
                text = Text("{} applies only to {@method} {}, not to {}.", Option(option), names, self.method)
                raise OptionError(text, code="inapplicable_option")
        if method.is_published and self.loss in ("cost", "fit"):
            text = Text("{@loss} cannot be {} with {@method} {}, which minimises distance.", self.loss, self.method)
            raise OptionError(text, code="conflicting_options")
