"""Converting parsed arguments to a task: paths to sources, and settings files to their values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from sloper.cli.flags import find_source_type, is_repeatable, map_source_flags
from sloper.core.errors import OptionError, format_names
from sloper.core.measurements import MEASUREMENTS
from sloper.core.messages import Option, Text, rename_options
from sloper.core.spec import MeasureQuantities, Spec
from sloper.tasks.base.sources import ChartSource, Source, SurveySource
from sloper.tasks.base.task import Command, Task

_FABRIC_OPTIONS = {"fabric", "stretch"}  # two ways to give one setting


class _CustomMeasurements(Spec):
    """The NAME=VALUE pairs of the `known` flag: measurements that have no flag of their own."""

    known: MeasureQuantities = {}


def collect_measurements(arguments: dict[str, Any]) -> None:
    """Move the flags for one person's measurements into `arguments["measurements"]`."""
    known_pairs = arguments.pop("known", {})
    measurements = dict(_CustomMeasurements.from_options(known=known_pairs).known) if known_pairs else {}
    measurements |= {name: arguments.pop(name) for name in list(arguments) if name in MEASUREMENTS}
    if measurements:
        arguments["measurements"] = measurements


class TaskBinder:
    """Builds a task from a command's parsed `arguments`.

    Attributes:
        paths: The input files, by the id that the task's sources use.
        field_paths: The field that refers to each file, by id.
    """

    def __init__(self, command: Command, task_type: type[Task], arguments: dict[str, Any]) -> None:
        self.paths: dict[str, Path] = {}
        self.field_paths: dict[str, str] = {}
        self._command = command
        self._task_type = task_type
        self._arguments = arguments
        fields = task_type.model_fields
        self._source_types = {name: kind for name in fields if (kind := find_source_type(fields[name]))}
        self._source_flags = {name: map_source_flags(command, name, kind) for name, kind in self._source_types.items()}

    def build_task(self) -> Task:
        """Return the validated task. Raise an `OptionError` for a flag that does not apply to it."""
        fields = self._task_type.model_fields
        arguments = self._arguments
        values = {name: _convert_value(value, fields[name]) for name, value in arguments.items() if name in fields}
        if "ease" in values and ChartSource in self._source_types.values():
            self._split_ease(values)
        sources = self._build_sources()
        source_flags = {flag for name in sources for flag in self._source_flags[name].values()}
        if unused_flags := sorted(arguments.keys() - fields.keys() - source_flags - {"style"}):
            raise self._make_unused_flag_error(unused_flags[0])
        return self._task_type.from_command_line(self._read_settings_files(values | sources))

    def map_option_names(self) -> dict[str, str]:
        """Return the flag or argument name for each option whose name in messages differs."""
        names = {name: name.upper() for name in self._command.positional} | {"measurements": "known"}
        for name, source_type in self._source_types.items():
            scope = "chart" if source_type is ChartSource else name
            names |= {f"{scope}.{option}": flag for option, flag in self._source_flags[name].items()}
        return names

    def _make_unused_flag_error(self, flag: str) -> OptionError:
        """Return the error for a `flag` that the task does not take, or whose input file was not given."""
        for name, flags in self._source_flags.items():
            if flag in flags.values():
                return OptionError(Text("{} requires {}.", Option(flag), Option(name)), code="inapplicable_option")
        text = Text("{} does not apply to {}.", Option(flag), self._task_type.input_description)
        return OptionError(text, code="inapplicable_option", hint=self._task_type.input_hint)

    def _split_ease(self, values: dict[str, Any]) -> None:
        """Split the repeated `ease` flag: a bare fraction is the style's and goes to the task's `values`.

        Each NAME=VALUE is a chart's ease, and stays in the arguments.
        """
        eases = self._arguments.pop("ease")
        fractions = [ease for ease in eases if "=" not in ease]
        if len(fractions) > 1:
            text = Text("{@ease} takes at most one fraction, got {}.", format_names(fractions))
            raise OptionError(text, code="duplicate_value")
        self._arguments["ease"] = [ease for ease in eases if "=" in ease]
        del values["ease"]
        if fractions:
            values["ease"] = fractions[0]

    def _read_settings_files(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return `values` with the fit and fabric files parsed, over the defaults of any house style."""
        if isinstance(values.get("fit"), Path):  # a style may have a `fit` of its own, such as slim
            from sloper.files.fit_toml import read_fit

            self._register_path("fit", values["fit"])
            values["fit"] = read_fit(values["fit"])
        if "fabric" in values:
            from sloper.files.fabric_toml import resolve_fabric

            self._register_path("fabric", Path(values["fabric"]))  # so that no output overwrites it
            values["fabric"] = resolve_fabric(values["fabric"])
        if "style" not in self._arguments:
            return values
        from sloper.files.styles import read_style

        house_style = read_style(self._arguments["style"], getattr(self._task_type, "garment", None))
        overridden_options = _FABRIC_OPTIONS if values.keys() & _FABRIC_OPTIONS else set()
        return {name: value for name, value in house_style.items() if name not in overridden_options} | values

    def _build_sources(self) -> dict[str, Any]:
        """Return the value of each task field that was given a path: a `Source`, or a list of `ChartSource`s."""
        paths_by_field = {name: _to_list(value) for name in self._source_types if (value := self._arguments.get(name))}
        chart_fields = [name for name in paths_by_field if self._source_types[name] is ChartSource]
        chart_paths = [path for name in chart_fields for path in paths_by_field[name]]
        if duplicates := [path for path in chart_paths if chart_paths.count(path) > 1]:
            raise OptionError(Text("The chart file {} is given twice.", duplicates[0]), code="duplicate_value")
        sources: dict[str, Any] = {}
        for name, paths in paths_by_field.items():
            if name not in chart_fields:
                sources[name] = self._build_source(name, paths)
                continue
            charts = [self._build_chart_source(name, path, chart_paths) for path in paths]
            sources[name] = charts if is_repeatable(self._task_type.model_fields[name]) else charts[0]
        return sources

    def _build_source(self, name: str, paths: list[Path]) -> Source:
        """Return the value of task field `name`: the ids of its input files `paths`, and their reading options."""
        source_type = self._source_types[name]
        # A flag that the task itself has, such as a grade's sex, is not the source's.
        task_fields = self._task_type.model_fields
        flags = {key: flag for key, flag in self._source_flags[name].items() if flag not in task_fields}
        options = {option: self._arguments[flag] for option, flag in flags.items() if flag in self._arguments}
        if source_type is SurveySource:
            paths += options.get("also", [])
            if len(self._command.positional) > 1 and any(map(_is_json_path, paths)):
                synopsis = " ".join(self._command.positional).upper()
                raise OptionError(f"A survey cannot be a .json file. The order is: {synopsis}.", code="argument_order")
            options["also"] = [self._register_path(name, path) for path in paths[1:]]
        return source_type.from_options(file=self._register_path(name, paths[0]), **options)

    def _build_chart_source(self, name: str, path: Path, chart_paths: Sequence[Path]) -> ChartSource:
        """Return the source for `path`, with the flag values that apply to it among `chart_paths`."""
        flags = self._source_flags[name]
        options: dict[str, Any] = {}
        for option, flag in flags.items():
            entries = [_parse_chart_flag(flag, text, chart_paths) for text in _to_list(self._arguments.get(flag, []))]
            if values := [value for targets, value in entries if path in targets]:
                options[option] = values if is_repeatable(ChartSource.model_fields[option]) else values[-1]
        try:
            source = ChartSource.from_options(file=self._register_path(name, path), **options)
        except OptionError as error:
            raise OptionError(rename_options(error.message, flags)) from None
        is_ambiguous = sum(other_path.name == path.name for other_path in chart_paths) > 1
        return source.model_copy(update={"name": str(path)}) if is_ambiguous else source

    def _register_path(self, name: str, path: Path) -> str:
        """Record that field `name` refers to `path`, and return its new file id."""
        file_id = f"{name}.{len(self.paths)}"
        self.paths[file_id] = path
        self.field_paths[file_id] = name
        return file_id


def _parse_chart_flag(flag: str, text: str, chart_paths: Sequence[Path]) -> tuple[list[Path], str]:
    """Return the charts that a value of the form [FILE:]VALUE is for, and the value."""
    file, colon, value = text.rpartition(":")
    if colon and (named_paths := [path for path in chart_paths if Path(file) in (path, Path(path.name))]):
        return named_paths, value
    tables = [path for path in chart_paths if not _is_json_path(path)]
    if not tables:
        message = Text("{} applies only to a chart in a table file, not to a .json chart.", Option(flag))
        raise OptionError(message, code="inapplicable_option")
    if len(tables) > 1 and flag != "chart_input_unit":
        hint = Text('Name the chart, as in {} "{}:{}".', Option(flag), tables[0].name, value)
        raise OptionError(Text("{} could apply to several charts.", Option(flag)), code="ambiguous_option", hint=hint)
    return tables, text


def _convert_value(value: Any, field: FieldInfo) -> Any:
    """Join a repeated flag for a field that takes one value, as one person's `sex` does."""
    is_text_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return ",".join(value) if is_text_list and not is_repeatable(field) else value


def _to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _is_json_path(path: Path) -> bool:
    return path.suffix.lower() == ".json"
