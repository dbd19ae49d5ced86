"""A command's flags, derived from its tasks. Values arrive as text, and only the specs validate them."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from sloper.cli.terminal import format_flag
from sloper.core.fit import Fit
from sloper.core.measurements import MEASUREMENTS
from sloper.core.messages import Option
from sloper.core.spec import Spec, get_literal_choices
from sloper.tasks.base.sources import ChartSource, RosterSource, Source, StockSource, SurveySource
from sloper.tasks.base.task import Command, Task

_DEFAULT_GROUP = "Options"
_PERSON_GROUP = "One person"
_SOURCE_GROUPS: dict[type[Source], str] = {
    SurveySource: "Reading a survey",
    RosterSource: "Reading a roster",
    ChartSource: "Reading a chart (put FILE: before a value to mean one of several charts)",
    StockSource: "Reading a table of quantities",
}
_SERVER_FIELDS = ("format", "body_file")  # the suffix of a path says the same
_MEASUREMENT_ALIASES = {
    "stature": ["--height"],
    "neck_girth": ["--neck"],
    "chest_girth": ["--chest", "--bust"],
    "waist_girth": ["--waist"],
    "hip_girth": ["--hip", "--hips"],
}
_SHARED_EASE_HELP = (
    'The style\'s ease as a fraction, as in --ease=-0.1; or that of a chart of finished garments: "chest=12".'
)


@dataclass(frozen=True)
class Flag:
    """A flag or a positional argument: its field, the type that it is parsed to, and the title of its help group."""

    field: FieldInfo
    value_type: Any
    group: str = _DEFAULT_GROUP


def _make_flag(description: str, value_type: Any, group: str = _DEFAULT_GROUP, **extra: Any) -> Flag:
    """Return an optional flag that is not a field of any spec. `extra` may hold its `aliases`."""
    return Flag(FieldInfo(default=None, description=description, json_schema_extra=extra), value_type, group)


def _iter_annotation_types(annotation: Any) -> Iterator[Any]:
    """Yield `annotation` and every type nested in it."""
    yield get_origin(annotation) or annotation
    for argument in get_args(annotation):
        yield from _iter_annotation_types(argument)


def find_source_type(field: FieldInfo) -> type[Source] | None:
    """Return the `Source` subclass (the kind of input file) in the annotation of `field`, or None."""
    types = _iter_annotation_types(field.annotation)
    return next((item for item in types if isinstance(item, type) and issubclass(item, Source)), None)


def is_repeatable(field: FieldInfo) -> bool:
    """Return whether `field` takes several values."""
    return get_origin(field.annotation) in (tuple, Mapping)


def map_source_flags(command: Command, name: str, source_type: type[Source]) -> dict[str, str]:
    """Return the flag name for each reading option, such as `sheet`, of the input file in task field `name`."""
    options = [option for option in source_type.model_fields if option not in ("file", "name")]
    if command.prefixes_flags and source_type is ChartSource:
        return {option: option if option == "ease" else f"chart_{option}" for option in options}
    if command.prefixes_flags and source_type is StockSource:
        return {"sheet": f"{name}_sheet", "encoding": "stock_encoding"}
    return {option: option for option in options}


def list_spec_flags(spec: type[Spec]) -> dict[str, Flag]:
    """Return a flag for each field of `spec`."""
    return {name: Flag(field, _get_value_type(field)) for name, field in spec.model_fields.items()}


def list_flags(command: Command, task_types: list[type[Task]], style_type: type[Spec] | None) -> dict[str, Flag]:
    """Return the flags and positional arguments of `command`, by parameter name."""
    flags = list_spec_flags(command.selector_spec)
    if command.output_help:
        default = ... if command.is_output_required else None
        flags["out"] = Flag(FieldInfo(default=default, description=command.output_help), Path)
    for task_type in task_types:
        task_flags = list_spec_flags(task_type)
        flags |= {name: flag for name, flag in task_flags.items() if flag.field.description or name not in flags}
    groups = dict(command.flag_groups)
    if style_type:
        flags["style"] = _make_flag("A house style in TOML. Flags override its options.", Path)
        groups["The style"] = style_type
    for title, spec in groups.items():
        flags |= {name: replace(flags[name], group=title) for name in spec.model_fields}
    for task_type in task_types:
        for name, field in task_type.model_fields.items():
            if source_type := find_source_type(field):
                _add_source_flags(flags, command, task_type, name, source_type)
    if flags.pop("measurements", None):
        flags |= _list_measurement_flags()
    if list(command.positional)[-1:] == ["survey"]:  # it takes any number of files
        del flags["also"]
    return {name: flag for name, flag in flags.items() if name not in (*_SERVER_FIELDS, *command.hidden_fields)}


def set_signature(
    function: Callable[..., None],
    flags: Mapping[str, Flag],
    positional: Mapping[str, str],
    optional_names: Collection[str],
) -> None:
    """Give `function` the signature from which cyclopts builds its parser and its help.

    Args:
        function: The command's function.
        flags: Its flags and positional arguments.
        positional: The help text, or "" for the field's own, of each positional argument.
        optional_names: Flags that are optional even if their field is required.
    """
    is_required = {name: flag.field.is_required() and name not in optional_names for name, flag in flags.items()}
    parameters = []
    for index, (name, description) in enumerate(positional.items(), 1):
        field = flags[name].field
        is_variadic = index == len(positional) and (is_repeatable(field) or find_source_type(field) is SurveySource)
        kind = inspect.Parameter.VAR_POSITIONAL if is_variadic else inspect.Parameter.POSITIONAL_ONLY
        default = inspect.Parameter.empty if is_variadic or is_required[name] else None
        path_type: Any = Path | None if default is None else Path
        annotation = Annotated[path_type, Parameter(help=_format_help(description or field.description or ""))]
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
    groups = {title: Group.create_ordered(title) for title in dict.fromkeys(flag.group for flag in flags.values())}
    parameters += [
        _build_keyword(name, flag, groups[flag.group], is_required[name])
        for name, flag in flags.items()
        if name not in positional
    ]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


def _get_value_type(field: FieldInfo) -> Any:
    """Return the type that cyclopts parses the flag of `field` to."""
    if find_source_type(field) or any(item in (Path, Fit) for item in _iter_annotation_types(field.annotation)):
        return list[Path] if is_repeatable(field) else Path
    if is_repeatable(field):
        return list[str]
    return bool if field.annotation is bool else str


def _add_source_flags(
    flags: dict[str, Flag], command: Command, task_type: type[Task], name: str, source_type: type[Source]
) -> None:
    """Add to `flags` the reading options, such as `sheet`, of the input file in task field `name`."""
    for option, flag_name in map_source_flags(command, name, source_type).items():
        field = source_type.model_fields[option]
        # A chart's flags are repeatable so that each chart can have its own value.
        value_type = list[str] if source_type is ChartSource else _get_value_type(field)
        if flag_name == f"{name}_sheet" and source_type is StockSource:
            field = FieldInfo(default=None, description=f"The sheet of `{name}` to read.")
        if flag_name == "ease" and "ease" in task_type.model_fields:
            flags[flag_name] = _make_flag(_SHARED_EASE_HELP, value_type)
        elif flag_name == "sex" and "sex" not in task_type.model_fields:  # a roster's replaces one person's
            flags[flag_name] = Flag(field, value_type, _SOURCE_GROUPS[source_type])
        else:
            value_type = list[Path] if option == "also" else value_type
            flags.setdefault(flag_name, Flag(field, value_type, _SOURCE_GROUPS[source_type]))


def _list_measurement_flags() -> dict[str, Flag]:
    """Return a flag for each built-in body measurement, and `known` for custom ones, by parameter name."""
    description = 'A custom measurement that the model was trained on: "hand_girth=20".'
    flags = {"known": _make_flag(description, list[str], _PERSON_GROUP)}
    for name, measurement in MEASUREMENTS.items():
        flags[name] = _make_flag(measurement.definition, str, _PERSON_GROUP, aliases=_MEASUREMENT_ALIASES.get(name))
    return flags


def _format_help(description: str) -> str:
    """Return a field's description on one line, with each option, which it names in backticks, as a flag."""
    return re.sub(r"`(\w+)`", lambda match: format_flag(Option(match[1])), " ".join(description.split()))


def _build_keyword(name: str, flag: Flag, group: Group, is_required: bool) -> inspect.Parameter:
    """Return the keyword-only parameter from which cyclopts builds `flag`."""
    field = flag.field
    default = None if field.is_required() else field.default
    shown_default = ",".join(map(str, default)) if isinstance(default, tuple) else default
    description = _format_help(field.description or "")
    extra: Any = field.json_schema_extra or {}
    metavar = {bool: "", Path: "PATH", list[Path]: "PATH"}.get(flag.value_type, "VALUE")
    if flag.value_type is str:
        metavar = "|".join(get_literal_choices(field.annotation)) or metavar
    has_negative = flag.value_type is bool and (extra.get("undoable") or field.default is True)
    settings = Parameter(
        alias=extra.get("aliases"),
        negative=f"--no-{name.replace('_', '-')}" if has_negative else (),
        help=f"{description} [default: {shown_default}]" if default else description,
        group=group,
        show_default=False,
        metavar=metavar,
        json_list=False,
    )
    value_type: Any = flag.value_type | None
    annotation = Annotated[value_type, settings]
    default = inspect.Parameter.empty if is_required else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
