"""The base class of every task, its command, and the annotations for fields that differ between the interfaces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, ValidationError, ValidationInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticKnownError

from sloper.core.errors import InputError, OptionError
from sloper.core.spec import Spec
from sloper.core.validation import make_option_error
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import FileInput

Value = TypeVar("Value")
TableFormat = Literal["csv", "tsv", "xlsx", "parquet"]

_COMMAND_LINE = "command line"  # the validation context of a task that a local user typed


def _require_command_line(value: Any, info: ValidationInfo) -> Any:
    """Return `value`, or reject its field as unknown unless the task came from the command line."""
    if info.context != _COMMAND_LINE:
        raise PydanticKnownError("extra_forbidden")
    return value


# A field that the server neither describes nor accepts, such as a path or a network address.
CommandOnly = Annotated[Value, SkipJsonSchema(), BeforeValidator(_require_command_line)]

# A name is only printed, so bytes that are not UTF-8 are replaced instead of rejected.
WearerName = Annotated[
    str, BeforeValidator(lambda name: name.encode(errors="replace").decode() if isinstance(name, str) else name)
]


def limit_on_server(maximum: float) -> AfterValidator:
    """Return a validator that rejects a number above `maximum`, except on the command line."""

    def validate_limit(value: float, info: ValidationInfo) -> float:
        if value > maximum and info.context != _COMMAND_LINE:
            raise PydanticKnownError("less_than_equal", {"le": maximum})
        return value

    return AfterValidator(validate_limit)


def parse_settings(value: Any, result_type: type, parse: Callable[[Mapping[str, Any]], Any]) -> Any:
    """Return `value` if it is a `result_type`, or else `parse` it as an object with the keys of a TOML file."""
    if isinstance(value, result_type):
        return value
    if not isinstance(value, Mapping):
        text = f"Expected an object with the keys of a {result_type.__name__.lower()} TOML file"
        raise OptionError(f"{text}, got {type(value).__name__}.", code="invalid_type")
    try:
        return parse(value)
    except InputError as error:
        raise OptionError(error.message) from None  # pydantic reports only a ValueError at its field


class Task(Spec):
    """A request to do one thing. Its fields are the command's flags and the route's JSON body.

    The first paragraph of a subclass's docstring is its help text, and the whole of it describes its route.

    Attributes:
        route: The path under /api, or "" if the task has none.
        example: An example request body for the API's description.
        is_interactive: Whether the server responds with the result at once, instead of creating a job.
        input_description: What the task is for, in the error for a flag of a sibling task.
        input_hint: The remedy in that error.
        download_names: For an interactive task, the file name of each format that `render_download` supports.
    """

    model_config = ConfigDict(str_min_length=0)  # with any length limit, pydantic rejects unpaired surrogates

    route: ClassVar[str] = ""
    example: ClassVar[Mapping[str, Any]] = {}
    is_interactive: ClassVar[bool] = False
    input_description: ClassVar[str] = "this kind of file"
    input_hint: ClassVar[str] = ""
    download_names: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def from_command_line(cls, values: Mapping[str, Any]) -> Self:
        """Return the validated task, with `CommandOnly` fields allowed and no server limits."""
        try:
            return cls.model_validate(values, context=_COMMAND_LINE)
        except ValidationError as error:
            raise make_option_error(error, cls.model_fields) from None

    @property
    def output_name(self) -> str | None:
        """The output's file name in a server job's directory: "" for the directory itself, or None for no output."""
        return ""

    def run(self, context: TaskContext) -> Summary:
        """Read the inputs, call the library function, write the outputs and summarise the result."""
        raise NotImplementedError

    def render_download(self, file_format: str, context: TaskContext) -> bytes:
        """Return the result as one file, in place of its summary."""
        raise NotImplementedError


class ModelInput(Spec):
    """The field of a task that estimates measurements."""

    model: FileInput | None = None
    """A trained model.json, to estimate missing measurements with."""


@dataclass(frozen=True)
class Command:
    """One command. Its flags are the fields of all its tasks, and the options for reading their input files.

    Attributes:
        tasks: The tasks that the command can run. If they are `GarmentTask`s, each garment is a subcommand.
        positional: The help text, or "" for the field's own, of each field that is a positional argument.
        output_help: The help text of the `out` flag, or "" if the command writes no files.
        is_output_required: Whether every invocation needs `out`.
        description: The command's help text. By default, that of its first task.
        select_task: Returns the task for the parsed arguments, which it may rename. By default, the first task.
        selector_spec: Arguments that `select_task` consumes.
        flag_groups: Specs whose fields are listed under their own title in the help.
        server_tasks: Related tasks that have a route, but that the command does not run.
        required_hints: For a required field, the hint to show if it is missing.
        hidden_fields: Fields that have no flag.
        prefixes_flags: Whether the flags for reading a chart or stock have a prefix, as in `chart_sheet`.
    """

    tasks: tuple[type[Task], ...]
    positional: Mapping[str, str] = field(default_factory=dict)
    output_help: str = ""
    is_output_required: bool = True
    description: str = ""
    select_task: Callable[[dict[str, Any]], type[Task]] | None = None
    selector_spec: type[Spec] = Spec
    flag_groups: Mapping[str, type[Spec]] = field(default_factory=dict)
    server_tasks: tuple[type[Task], ...] = ()
    required_hints: Mapping[str, str] = field(default_factory=dict)
    hidden_fields: tuple[str, ...] = ()
    prefixes_flags: bool = True
