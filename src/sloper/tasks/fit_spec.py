"""The options that set the fit criteria and the weights of the people."""

from typing import Annotated

from pydantic import field_validator

from sloper.blocks.catalogue import GARMENTS
from sloper.core.errors import OptionError
from sloper.core.fit import Fit
from sloper.core.messages import Text
from sloper.core.spec import KeyValuePairs, MeasureList, OneOf, Share, Spec, UnitOption
from sloper.sizing.issue_evaluation import ALL_MEASURES

MAX_CHARTS = 8


class FitSpec(Spec):
    """The options common to the tasks that design or evaluate a chart on a survey."""

    garment: Annotated[str, OneOf(GARMENTS)] | None = None
    """Use the tolerances of a registered garment, such as shirt or leggings."""

    fit: Fit | None = None
    """Custom tolerances, in place of the garment's."""

    measures: MeasureList = ()
    """The chart's measurements. By default, those that have tolerances."""

    mix: KeyValuePairs[Share] = {}
    """Reweight the survey to these shares of its groups: "female=15%"."""

    group_by: str | None = None
    """The column that holds the groups. By default, sex."""

    unit: UnitOption = "cm"
    """The unit of the output, and of bare numbers."""

    @property
    def label_columns(self) -> list[str]:
        """The categorical columns that must be read from the survey."""
        return [self.group_by or "sex"] if self.group_by or self.mix else []

    @property
    def effective_fit(self) -> Fit | None:
        """`fit`, or else the garment's tolerances if it has any."""
        return self.fit or (GARMENTS[self.garment].fit if self.garment else None)

    def require_fit(self, subject: str) -> None:
        """Raise an `OptionError` if there are no tolerances. `subject` names what needs them."""
        if self.effective_fit:
            return
        if self.garment:
            text = Text("{} needs tolerances, and the garment {} has none.", subject, self.garment)
            raise OptionError(text, code="no_tolerances", hint=Text("Set {@fit}."), value=self.garment)
        raise OptionError(subject + " needs tolerances.", code="no_tolerances", hint=Text("Set {@garment} or {@fit}."))


class EvaluationSpec(FitSpec):
    """The options common to the tasks that evaluate existing charts on a survey."""

    issue_by: MeasureList = ()
    """Issue sizes from these measurements alone, such as stature,weight, or from "all" of a chart's. By default,
    those that each chart was designed for."""

    @field_validator("issue_by")
    @classmethod
    def _validate_issue_by(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Reject `ALL_MEASURES` in a list of several `names`."""
        if ALL_MEASURES in names and len(names) > 1:
            text = f'"{ALL_MEASURES}" cannot be combined with measurements, got {", ".join(names)}.'
            raise OptionError(text, code="conflicting_options", value=names)
        return names
