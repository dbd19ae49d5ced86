"""The files of a cutting plan."""

from pathlib import Path

from sloper.grading.marker import Marker
from sloper.tasks.marker.drawings import MarkerRenderer
from sloper.tasks.marker.pdf import render_marker_pdf, render_plan_pdf
from sloper.tasks.marker.summary import format_lay_name, render_cut_csv, render_lays_csv
from sloper.tasks.saving import OutputFiles, is_file_path, select_writer

MARKERS_DIRECTORY = "markers"
PLAN_FILES = ("cutting-plan.pdf", "markers.csv", "cut.csv")


def render_marker_outputs(marker: Marker, path: Path) -> OutputFiles:
    """Return the cutting plan in the format of `path`'s suffix, or every file if `path` is a directory."""
    if not is_file_path(path):
        return render_marker_directory(marker, path)
    writers = {".pdf": lambda marker: render_plan_pdf(marker, MarkerRenderer(marker)), ".csv": render_lays_csv}
    return {path: select_writer(path, writers)(marker)}


def render_marker_directory(marker: Marker, directory: Path) -> OutputFiles:
    """Return each of `PLAN_FILES`, and each marker as DXF, HPGL and PDF."""
    renderer = MarkerRenderer(marker)
    plan = (render_plan_pdf(marker, renderer), render_lays_csv(marker), render_cut_csv(marker))
    contents = dict(zip(PLAN_FILES, plan, strict=True))
    for lay in marker.lays:
        stem = f"{MARKERS_DIRECTORY}/{format_lay_name(lay)}"
        contents[f"{stem}.dxf"] = renderer.render_dxf(lay)
        contents[f"{stem}.plt"] = renderer.render_hpgl(lay)
        contents[f"{stem}.pdf"] = render_marker_pdf(marker, lay, renderer.get_drawing(lay))
    return {directory / name: content for name, content in contents.items()}
