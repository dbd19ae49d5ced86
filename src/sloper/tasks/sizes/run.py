"""Designing a size chart from a survey."""

from collections.abc import Mapping, Sequence

from sloper.core.body import SEXES, Sex
from sloper.core.chart import Objective, SizeChart
from sloper.core.fit import Fit
from sloper.core.progress import Progress, ProgressCallback
from sloper.core.survey import Survey
from sloper.sizing.groups import drop_unknown_group
from sloper.sizing.published.settings import SizeRule
from sloper.sizing.study import ChartStudy, ValidatedDesign
from sloper.tasks.sizes.alternatives import build_alternatives
from sloper.tasks.sizes.revision_spec import RevisionSpec
from sloper.tasks.sizes.spec import SizesSpec


def design_chart(
    survey: Survey,
    *,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: str | Sequence[str] | None = None,
    mix: str | Sequence[str] | Mapping[str, float | str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
    sizes: int | None = None,
    accommodate: float | str | None = None,
    loss: Objective | None = None,
    issue_by: str | Sequence[str] | None = None,
    revise: SizeChart | None = None,
    method: str | None = None,
    plain: bool | None = None,
    keys: str | Sequence[str] | None = None,
    steps: str | Sequence[str] | Mapping[str, float | str] | None = None,
    base: str | Sequence[str] | Mapping[str, float | str] | None = None,
    values: str | Sequence[str] | Mapping[str, Sequence[float | str]] | None = None,
    single_run: bool | None = None,
    round_to: float | str | None = None,
    least_share: float | str | None = None,
    least_group_share: float | str | None = None,
    names: str | Sequence[str] | None = None,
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
) -> SizeChart:
    """Design the size chart that best serves a survey, with cross-validated metrics in its `evidence`.

    Args:
        survey: The people to design for.
        garment: Use the tolerances of a registered garment, such as shirt or leggings.
        fit: Custom tolerances, in place of the garment's.
        measures: The chart's measurements. By default, those that have tolerances.
        mix: Reweight the survey to these shares of its groups: "female=15%".
        group_by: The column that holds the groups. By default, sex.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        sizes: The maximum number of sizes.
        accommodate: In place of `sizes`: find the fewest sizes that fit this share of held-out people, as 0.9 or 90%.
        loss: What to minimise: "cost" counts a poor fit as 4 acceptable ones, "fit" counts everyone without a good fit,
            and "distance" is the mean distance to a size. By default cost, if there are tolerances.
        issue_by: Design for sizes that are issued from these measurements alone, such as "stature,weight".
        revise: A chart in service. Its sizes and names are kept, and the best sizes are added or dropped.
        method: graded; free, for sizes with no grade; or the published svc-ga and its baseline kmeans-grid. The default
            is "graded".
        plain: Make a plain grid, where each key measurement changes along its own axis only. The default is True.
            False allows a staggered grade.
        keys: The key measurement of each axis, in order.
        steps: Make a measurement a key, with this size interval: "chest_girth=8".
        base: Include a base size with these values: "chest_girth=100".
        values: Make a measurement a key, with only these values, in ascending order: "chest_girth=88,96,104,114".
        single_run: Make one run of sizes, in which every measurement rises from each size to the next.
        round_to: Every value is a multiple of this. By default 0.5 cm, 5 mm, or 1/4 or 1/8 in to suit the tolerances.
            It is finer for a published method.
        least_share: The minimum share of people that each size must serve.
        least_group_share: The minimum held-out coverage in every group.
        names: A scheme (words, numbers, letters, collar-sleeve, waist-leg, nato or en13402), or a house list such as
            "6,8,10". By default, the garment's scheme.
        seed: The random seed of the search. Another seed may give a different chart of similar quality. The default is
            0.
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
    spec = (SizesSpec if revise is None else RevisionSpec).from_arguments(locals())
    return ValidatedDesign(survey, spec.build_settings(), Progress(progress)).chart


def study_chart(
    survey: Survey,
    *,
    garment: str | None = None,
    fit: Fit | None = None,
    measures: str | Sequence[str] | None = None,
    mix: str | Sequence[str] | Mapping[str, float | str] | None = None,
    group_by: str | None = None,
    unit: str | None = None,
    sizes: int | None = None,
    accommodate: float | str | None = None,
    loss: Objective | None = None,
    issue_by: str | Sequence[str] | None = None,
    revise: SizeChart | None = None,
    method: str | None = None,
    plain: bool | None = None,
    keys: str | Sequence[str] | None = None,
    steps: str | Sequence[str] | Mapping[str, float | str] | None = None,
    base: str | Sequence[str] | Mapping[str, float | str] | None = None,
    values: str | Sequence[str] | Mapping[str, Sequence[float | str]] | None = None,
    single_run: bool | None = None,
    round_to: float | str | None = None,
    least_share: float | str | None = None,
    least_group_share: float | str | None = None,
    names: str | Sequence[str] | None = None,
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
) -> ChartStudy:
    """Design the same chart as `design_chart`, and evaluate other size counts and kinds of grade for its report.

    Args:
        survey: The people to design for.
        garment: Use the tolerances of a registered garment, such as shirt or leggings.
        fit: Custom tolerances, in place of the garment's.
        measures: The chart's measurements. By default, those that have tolerances.
        mix: Reweight the survey to these shares of its groups: "female=15%".
        group_by: The column that holds the groups. By default, sex.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        sizes: The maximum number of sizes.
        accommodate: In place of `sizes`: find the fewest sizes that fit this share of held-out people, as 0.9 or 90%.
        loss: What to minimise: "cost" counts a poor fit as 4 acceptable ones, "fit" counts everyone without a good fit,
            and "distance" is the mean distance to a size. By default cost, if there are tolerances.
        issue_by: Design for sizes that are issued from these measurements alone, such as "stature,weight".
        revise: A chart in service. Its sizes and names are kept, and the best sizes are added or dropped.
        method: graded; free, for sizes with no grade; or the published svc-ga and its baseline kmeans-grid. The default
            is "graded".
        plain: Make a plain grid, where each key measurement changes along its own axis only. The default is True.
            False allows a staggered grade.
        keys: The key measurement of each axis, in order.
        steps: Make a measurement a key, with this size interval: "chest_girth=8".
        base: Include a base size with these values: "chest_girth=100".
        values: Make a measurement a key, with only these values, in ascending order: "chest_girth=88,96,104,114".
        single_run: Make one run of sizes, in which every measurement rises from each size to the next.
        round_to: Every value is a multiple of this. By default 0.5 cm, 5 mm, or 1/4 or 1/8 in to suit the tolerances.
            It is finer for a published method.
        least_share: The minimum share of people that each size must serve.
        least_group_share: The minimum held-out coverage in every group.
        names: A scheme (words, numbers, letters, collar-sleeve, waist-leg, nato or en13402), or a house list such as
            "6,8,10". By default, the garment's scheme.
        seed: The random seed of the search. Another seed may give a different chart of similar quality. The default is
            0.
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
    spec = (SizesSpec if revise is None else RevisionSpec).from_arguments(locals())
    settings = spec.build_settings()
    return ValidatedDesign(survey, settings, Progress(progress)).build_study(build_alternatives(spec, settings))


def split_by_sex(survey: Survey) -> dict[Sex, Survey]:
    """Return a survey for each sex in `survey`, to design a chart for each. People of unstated sex are excluded."""
    survey = drop_unknown_group(survey, None)
    sexes = survey.sexes
    masks = {sex: sexes.codes == sexes.names.index(sex) for sex in SEXES if sex in sexes.names}
    return {sex: survey.filter_rows(mask, f"not {sex}") for sex, mask in masks.items()}
