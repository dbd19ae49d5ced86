"""The tidy copy of a checked file."""

from dataclasses import replace
from pathlib import Path

from sloper.core.errors import InputError
from sloper.core.spec import UnitSpec
from sloper.files.surveys.write import build_survey_frame
from sloper.files.tabular.headers import SEX
from sloper.tasks.check.run import Checkup
from sloper.tasks.saving import OutputFiles, render_table


def render_checkup_outputs(checkup: Checkup, path: Path, unit: str | None = None) -> OutputFiles:
    """Return the usable rows, with lengths in `unit` or else the checkup's. Raise the file's error if it has one."""
    if checkup.survey is None:
        raise InputError(checkup.summary.error or "")
    sex_labels = {key: labels for key, labels in checkup.survey.labels.items() if key == SEX}
    length_unit = UnitSpec.from_options(unit=unit or checkup.unit).unit
    frame = build_survey_frame(replace(checkup.survey, labels=sex_labels), length_unit)
    copied_columns = [cells.alias(header) for header, cells in checkup.other_columns.items() if header not in frame]
    return render_table(frame.with_columns(copied_columns), path)
