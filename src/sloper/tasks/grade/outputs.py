"""The files of a graded nest."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.spec import CommaList, Spec
from sloper.grading.nest import Nest
from sloper.tasks.draft.outputs import parse_formats, render_pattern_directory
from sloper.tasks.grade.dxf import render_nest_dxf, render_nest_rul
from sloper.tasks.grade.pdf import render_nest_pdf
from sloper.tasks.grade.size_codes import make_size_directories
from sloper.tasks.grade.tables import render_fit_models_csv, render_nest_workbook
from sloper.tasks.saving import OutputFiles, is_file_path, render_directory, render_file

SIZES_DIRECTORY = "sizes"
FIT_MODELS_FILE = "fit-models.csv"
NEST_FILES: dict[str, Callable[[Nest], bytes]] = {
    "nest.dxf": partial(render_nest_dxf, dialect="astm"),
    "nest.rul": partial(render_nest_rul, dialect="astm"),
    "nest-aama.dxf": partial(render_nest_dxf, dialect="aama"),
    "nest-aama.rul": partial(render_nest_rul, dialect="aama"),
    "nest.pdf": render_nest_pdf,
    "specification.xlsx": lambda nest: render_nest_workbook(nest, _list_size_directories(nest)),
}
_SIZE_FORMATS = ("json", "pdf")  # no DXF, because nest.dxf has every size


class SizeFormatsSpec(Spec):
    """The files to write for each size."""

    formats: Annotated[CommaList, AfterValidator(lambda names: parse_formats(names) or _SIZE_FORMATS)] = _SIZE_FORMATS
    """The files to write in each size's directory: any of the formats of a draft, or all."""


def render_nest_outputs(nest: Nest, path: Path, formats: Iterable[str] | str | None = None) -> OutputFiles:
    """Return one file, with the rule table beside a DXF; or for a directory every file, with each size in `formats`."""
    if not is_file_path(path):
        return render_nest_directory(nest, path, SizeFormatsSpec.from_options(formats=formats or ()).formats)
    if formats:
        raise OptionError(Text("{@formats} requires a directory, got {}.", path), code="inapplicable_option")
    contents = render_file(nest, path, NEST_FILES)
    if path.suffix.lower() == ".dxf":
        contents |= render_file(nest, path.with_suffix(".rul"), NEST_FILES)
    return contents


def render_nest_directory(nest: Nest, directory: Path, formats: tuple[str, ...]) -> OutputFiles:
    """Return each of `NEST_FILES`, each size's pattern in `formats`, and any fit models."""
    contents = render_directory(nest, directory, NEST_FILES)
    for name, pattern in zip(_list_size_directories(nest), nest.patterns.values(), strict=True):
        contents |= render_pattern_directory(pattern, directory / name, formats)
    if nest.fit_models is not None:
        contents[directory / FIT_MODELS_FILE] = render_fit_models_csv(nest.fit_models, nest.sample.unit)
    return contents


def _list_size_directories(nest: Nest) -> list[str]:
    """Return each graded size's relative directory. Names depend on the whole chart, so a subset keeps them."""
    names = make_size_directories(nest.chart.names)
    return [f"{SIZES_DIRECTORY}/{names[size]}" for size in nest.sizes]
