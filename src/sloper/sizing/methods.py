"""The registry of sizing methods."""

from dataclasses import dataclass

from sloper.sizing.free import FreeDesigner
from sloper.sizing.graded.search import GradedDesigner
from sloper.sizing.problem import Designer
from sloper.sizing.published.designers import KMeansGridDesigner, SvcGaDesigner
from sloper.sizing.published.settings import PublishedSettings


@dataclass(frozen=True)
class SizingMethod:
    """A method's designer class and the options that it accepts."""

    designer: type[Designer]
    options: frozenset[str]  # excludes the options common to all methods
    compared_with: tuple[str, ...]  # the kinds of chart that its report compares: method names, and "plain"
    is_published: bool = False  # a published method minimises distance, and its values need not be round


_GRADE_KINDS = ("plain", "graded", "free")
_GRADED_OPTIONS = frozenset({"plain", "keys", "steps", "base", "values", "single_run", "issue_by", "least_group_share"})
_GRID_OPTIONS = frozenset({"keys", "factors", "least_factors", "levels", "size_rule"})
_SVC_OPTIONS = _GRID_OPTIONS | {"steps", *PublishedSettings.model_fields}

METHODS = {
    "graded": SizingMethod(GradedDesigner, _GRADED_OPTIONS, _GRADE_KINDS),
    "free": SizingMethod(FreeDesigner, frozenset({"issue_by", "least_group_share"}), _GRADE_KINDS),
    "svc-ga": SizingMethod(SvcGaDesigner, _SVC_OPTIONS, ("svc-ga", "kmeans-grid", "graded"), is_published=True),
    "kmeans-grid": SizingMethod(KMeansGridDesigner, _GRID_OPTIONS, ("kmeans-grid", "graded"), is_published=True),
}
METHOD_OPTIONS = sorted({option for method in METHODS.values() for option in method.options})
