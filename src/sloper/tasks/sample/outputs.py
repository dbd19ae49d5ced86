"""A survey as a table."""

from pathlib import Path

from sloper.core.spec import UnitSpec
from sloper.core.survey import Survey
from sloper.files.surveys.write import build_survey_frame
from sloper.tasks.saving import OutputFiles, render_table


def render_survey_outputs(survey: Survey, path: Path, unit: str = "cm") -> OutputFiles:
    """Return the survey in the format of `path`'s suffix, with lengths in `unit`."""
    return render_table(build_survey_frame(survey, UnitSpec.from_options(unit=unit).unit), path)
