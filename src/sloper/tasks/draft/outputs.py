"""A pattern in each of its formats."""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from sloper.core.errors import OptionError
from sloper.core.messages import Text, add_prefix
from sloper.core.pattern import Pattern
from sloper.core.spec import make_choice_validator
from sloper.tasks.saving import OutputFiles, select_writer


class PatternFile(NamedTuple):
    """A format's file name, and the "module:name" of its function from a pattern to bytes, imported on use."""

    name: str
    writer: str


FORMATS = {
    "json": PatternFile("pattern.json", "files.patterns.stored:PATTERN_FORMAT.dump"),
    "pdf": PatternFile("pattern.pdf", "reports.pdf.patterns:render_a4_pdf"),
    "letter": PatternFile("pattern-letter.pdf", "reports.pdf.patterns:render_letter_pdf"),
    "a0": PatternFile("pattern-a0.pdf", "reports.pdf.patterns:render_a0_pdf"),
    "projector": PatternFile("pattern-projector.pdf", "reports.pdf.patterns:render_projector_pdf"),
    "svg": PatternFile("pattern.svg", "files.patterns.svg:render_pattern_svg"),
    "dxf": PatternFile("pattern.dxf", "files.patterns.dxf:render_astm_dxf"),
    "aama": PatternFile("pattern-aama.dxf", "files.patterns.dxf:render_aama_dxf"),
    "hpgl": PatternFile("pattern.plt", "files.patterns.hpgl:render_pattern_hpgl"),
    "smis": PatternFile("measurements.smis", "files.seamly.write:render_pattern_smis"),
    "vit": PatternFile("measurements.vit", "files.seamly.write:render_pattern_vit"),
}
DEFAULT_FORMATS = ("json", "pdf", "svg", "dxf")
_FORMAT_ALIASES = {"a4": "pdf", "astm": "dxf", "plt": "hpgl"}
_FORMAT_BY_SUFFIX = {Path(file.name).suffix: name for name, file in reversed(FORMATS.items())} | {".hpgl": "hpgl"}


def parse_formats(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct keys of `FORMATS` for `names`, which may include aliases and "all"."""
    keys = [_FORMAT_ALIASES.get(name.lower(), name.lower()) for name in names]
    return tuple(FORMATS if "all" in keys else dict.fromkeys(map(make_choice_validator([*FORMATS, "all"]), keys)))


def add_existing_formats(directory: Path, formats: Iterable[str]) -> tuple[str, ...]:
    """Return `formats` and those of the pattern files in `directory`, so that no stale pattern remains to be cut."""
    pattern_files = {key: directory / file.name for key, file in FORMATS.items() if file.name.startswith("pattern")}
    selected_formats = {*formats, *(key for key, path in pattern_files.items() if path.is_file())}
    return tuple(key for key in FORMATS if key in selected_formats)


def render_pattern_outputs(pattern: Pattern, path: Path, format: str | None = None) -> OutputFiles:
    """Return one file, or if `path` has no suffix, a directory in `format` or else in `DEFAULT_FORMATS`."""
    try:
        formats = parse_formats([format]) if format else DEFAULT_FORMATS
    except OptionError as error:
        raise OptionError(add_prefix(Text("{@format}: "), error.message)) from None
    if not path.suffix:
        return render_pattern_directory(pattern, path, add_existing_formats(path, formats))
    suffix = Path(FORMATS[formats[0]].name).suffix
    if format and suffix != path.suffix.lower().replace(".hpgl", ".plt"):
        text = Text("With {@format} {}, the file name must end in {}, got {}.", format, suffix, path.name)
        raise OptionError(text, code="conflicting_options", value=format, file=path.name)
    return {path: render_pattern(pattern, formats[0] if format else select_writer(path, _FORMAT_BY_SUFFIX))}


def render_pattern_directory(pattern: Pattern, directory: Path, formats: Iterable[str]) -> OutputFiles:
    """Return a file in `directory` for each of `formats`."""
    return {directory / FORMATS[name].name: render_pattern(pattern, name) for name in formats}


def render_pattern(pattern: Pattern, format: str) -> bytes:
    """Return `pattern` in `format`, which is a key of `FORMATS`."""
    return resolve_name(f"sloper.{FORMATS[format].writer}")(pattern)
