"""Tasks about one person, whose measurements are in the request."""

from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, WithJsonSchema

from sloper.core.errors import OptionError, quote
from sloper.core.messages import Option, Text
from sloper.core.spec import SexOption
from sloper.estimation.estimator import Estimator
from sloper.estimation.results import EstimatedBody
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.sources import FileInput
from sloper.tasks.base.task import Command, CommandOnly, ModelInput, Task
from sloper.tasks.estimate.run import EstimateSpec, estimate_body

BODY_FILE_SUFFIXES = (".smis", ".vit")
_ROSTER_HELP = "A CSV, TSV, Excel or Parquet file with a row for each person, or one person's .smis or .vit file."
EXAMPLE_PERSON = {"sex": "female", "measurements": {"stature": 168, "hip_girth": "39 in"}}
_RESERVED_NAMES = {"sex", "model", *EstimateSpec.model_fields}


def _validate_measurements(measurements: dict[str, Any]) -> dict[str, Any]:
    """Return `measurements`. Raise an `OptionError` if a key is an option's name, or a value has the wrong type."""
    for name, value in measurements.items():
        if name in _RESERVED_NAMES:
            raise OptionError(f"{quote(name)} is an option, not a measurement.", code="unknown_measurement")
        if type(value) not in (int, float, str):
            text = f"The measurement {quote(name)} must be a number or text, got {type(value).__name__}."
            raise OptionError(text, code="invalid_type")
    return measurements


Measurements = Annotated[
    dict[str, Annotated[Any, WithJsonSchema({"type": ["number", "string"]})]],
    AfterValidator(_validate_measurements),
    Field(description='The known measurements, by name: a number in `unit`, kg or years, or text such as "5 ft 6".'),
]


class Person(NamedTuple):
    """A complete body, with the name and the notes from its Seamly2D file, if there is one."""

    body: EstimatedBody
    name: str
    notes: tuple[str, ...]


class PersonTask(ModelInput, Task):
    """A task about one person."""

    input_description = "one person"
    input_hint = Text("It is for a roster. One person's bare numbers are in {@unit}.")

    measurements: Measurements
    sex: SexOption | None = None
    body_file: CommandOnly[FileInput | None] = None

    def estimate_person(self, context: TaskContext, model: Estimator | None, **options: Any) -> Person:
        """Estimate the body from `body_file` and `measurements`, which take precedence. See `estimate_body`."""
        body = None
        name = ""
        notes: tuple[str, ...] = ()
        if self.body_file:
            from sloper.files.seamly.read import read_person

            body, name, notes = read_person(context.paths[self.body_file.file])
        options = {"sex": self.sex, **options}
        return Person(estimate_body(body, model=model, **options, **self.measurements), name, notes)


def make_person_command(
    person_task: type[Task], roster_task: type[Task], *, requires_person: bool = True, **settings: Any
) -> Command:
    """Return a command that takes a roster, a Seamly2D file or measurement flags. `settings` are `Command` fields."""

    def select_task(arguments: dict[str, Any]) -> type[Task]:
        """Return `roster_task` or `person_task` for the parsed `arguments`, which are modified to suit it."""
        path = arguments.get("roster")
        measurements = arguments.get("measurements")
        if path and path.suffix.lower() in BODY_FILE_SUFFIXES:
            arguments["body_file"] = arguments.pop("roster")
        elif path and measurements:
            text = Text("{} cannot be combined with the roster {}.", Option(min(measurements)), path)
            raise OptionError(text, code="conflicting_options")
        elif path:
            return roster_task
        elif requires_person and not measurements:
            hint = Text("Give a roster, or measurements such as {@stature} 168 {@hip_girth} 99.")
            raise OptionError("No measurements were given.", code="no_measurements", hint=hint)
        arguments.setdefault("measurements", {})
        return person_task

    return Command((person_task, roster_task), {"roster": _ROSTER_HELP}, select_task=select_task, **settings)
