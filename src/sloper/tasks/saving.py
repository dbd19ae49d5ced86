"""Writing any result to files."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from sloper.core.errors import OptionError, OutputError
from sloper.core.messages import Option, Text
from sloper.files.output import FileContent, write_files

Result = TypeVar("Result")
Writer = TypeVar("Writer")
OutputFiles = dict[Path, FileContent]

# By the name of the result's type, so that saving one type does not import the libraries of the others.
_RENDERERS = {
    "Survey": "sample.outputs:render_survey_outputs",
    "Checkup": "check.outputs:render_checkup_outputs",
    "Body": "estimate.outputs:render_body_outputs",
    "Estimates": "estimate.outputs:render_estimates_outputs",
    "Issue": "assign.outputs:render_issue_outputs",
    "SizeChart": "sizes.outputs:render_chart_outputs",
    "ChartStudy": "sizes.outputs:render_study_outputs",
    "Audit": "audit.outputs:render_audit_outputs",
    "MethodComparison": "compare.outputs:render_comparison_outputs",
    "Order": "order.outputs:render_order_outputs",
    "Simulation": "simulate.outputs:render_simulation_outputs",
    "Nest": "grade.outputs:render_nest_outputs",
    "Marker": "marker.outputs:render_marker_outputs",
    "Estimator": "train.outputs:render_model_outputs",
    "ModelStudy": "train.outputs:render_model_study_outputs",
    "Avatar": "tryon.outputs:render_avatar_outputs",
    "Drape": "tryon.outputs:render_drape_outputs",
    "Pattern": "draft.outputs:render_pattern_outputs",
}


def save(
    result: object,
    path: str | PathLike[str],
    *,
    unit: str | None = None,
    format: str | None = None,
    formats: list[str] | tuple[str, ...] | str | None = None,
    map: str | None = None,
) -> None:
    """Write a result atomically, in the format that the suffix of `path` names.

    Args:
        result: The result of any task.
        path: The file to write, or the directory for a result that has several files.
        unit: For a survey, a checkup, estimates or a body: the unit of length.
        format: For a pattern: its format, where the suffix is ambiguous, such as "letter" or "aama".
        formats: For a nest: the formats to write for each size.
        map: For a try-on: colour the cloth by "strain", "pressure" or "gap".
    """
    options = {"unit": unit, "format": format, "formats": formats, "map": map}
    options = {name: value for name, value in options.items() if value is not None}
    write_files(render_outputs(result, Path(path), **options))


def render_outputs(result: object, path: Path, **options: Any) -> OutputFiles:
    """Return the files that `save` writes."""
    type_name = next((base.__name__ for base in type(result).__mro__ if base.__name__ in _RENDERERS), None)
    if type_name is None:
        raise OutputError(f"A {type(result).__name__} cannot be saved.", code="invalid_type")
    render = resolve_name(f"sloper.tasks.{_RENDERERS[type_name]}")
    if inapplicable_options := options.keys() - inspect.signature(render).parameters.keys():
        text = Text("{} does not apply to saving a {}.", Option(min(inapplicable_options)), type_name)
        raise OptionError(text, code="inapplicable_option")
    return render(result, path, **options)


def render_file(result: Result, path: Path, files: Mapping[str, Callable[[Result], bytes]]) -> OutputFiles:
    """Return one file, from the first of `files` whose name has the suffix of `path`."""
    writers: dict[str, Callable[[Result], bytes]] = {}
    for name, render in files.items():
        writers.setdefault(Path(name).suffix, render)
    return {path: select_writer(path, writers)(result)}


def render_directory(result: Result, directory: Path, files: Mapping[str, Callable[[Result], bytes]]) -> OutputFiles:
    """Return each of `files`, which maps a file name to its renderer, in `directory`."""
    return {directory / name: render(result) for name, render in files.items()}


def render_table(frame: Any, path: Path) -> OutputFiles:
    """Return the polars `frame` in the format of `path`'s suffix."""
    return {path: partial(select_table_writer(path), [frame])}


def select_writer(path: Path, writers: Mapping[str, Writer]) -> Writer:
    """Return the item of `writers` for the suffix of `path`."""
    if path.suffix.lower() not in writers:
        text = Text("{} must end in one of {}, which selects the format.", path, ", ".join(writers))
        raise OutputError(text, code="unsupported_format", file=path.name)
    return writers[path.suffix.lower()]


def select_table_writer(path: Path) -> Any:
    """Return the function that writes data frames in the format of `path`'s suffix. This imports polars."""
    from sloper.files.surveys.write import TABLE_WRITERS

    return select_writer(path, TABLE_WRITERS)


def is_file_path(path: Path) -> bool:
    """Return whether `path` names a file. One with no suffix or a numeric one, as in "order-1.5", is a directory."""
    return path.suffix[1:].isalpha() and not path.is_dir()
