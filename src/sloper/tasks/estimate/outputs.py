"""Estimates as a table, and one body as a Seamly2D file."""

from pathlib import Path

from sloper.core.body import Body
from sloper.core.spec import UnitSpec
from sloper.estimation.results import Estimates
from sloper.files.seamly.write import FILE_VERSIONS, render_body_xml
from sloper.tasks.saving import OutputFiles, render_table, select_writer


def render_body_outputs(body: Body, path: Path, unit: str = "cm") -> OutputFiles:
    """Return the body in the Seamly2D format of `path`'s suffix, with lengths in `unit`."""
    file_format = select_writer(path, {f".{name}": name for name in FILE_VERSIONS})
    return {path: render_body_xml(body, file_format, UnitSpec.from_options(unit=unit).unit)}


def render_estimates_outputs(estimates: Estimates, path: Path, unit: str | None = None) -> OutputFiles:
    """Return the estimates in the format of `path`'s suffix, with lengths in `unit` or else in their own."""
    from sloper.tasks.estimate.tables import build_estimates_frame

    return render_table(build_estimates_frame(estimates, UnitSpec.from_options(unit=unit or estimates.unit).unit), path)
