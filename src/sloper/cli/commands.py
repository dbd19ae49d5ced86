"""Each feature's cyclopts command, built when it is first used."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from cyclopts import App, Parameter

from sloper.cli.binding import TaskBinder, collect_measurements
from sloper.cli.flags import list_flags, set_signature
from sloper.cli.terminal import print_summary, print_written_paths, show_progress
from sloper.core.errors import InputError, OptionError, SloperError
from sloper.core.messages import Option, Text, join_text, rename_options
from sloper.tasks import FEATURES, load_commands
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.task import Command, Task


def __getattr__(feature: str) -> App:
    """Return the app of `feature`. cyclopts imports a lazy command as an attribute of a module."""
    if feature not in FEATURES:
        raise AttributeError(f"module {__name__!r} has no attribute {feature!r}")
    app = App(name=feature, help=FEATURES[feature])
    for command in load_commands(feature):
        if "garment" in command.tasks[0].__class_vars__:
            _add_garment_commands(app, command)
        else:
            function = _build_function(command)
            app.default(function)
            app.help = function.__doc__ or ""
    return app


def _add_garment_commands(app: App, command: Command) -> None:
    """Add a subcommand to `app` for each garment. An unsupported garment's is hidden, and raises the reason."""
    from sloper.blocks.catalogue import BLOCKS
    from sloper.tasks.base.garment import GarmentTask

    task_type = command.tasks[0]
    assert issubclass(task_type, GarmentTask)
    for garment in BLOCKS:
        if error := task_type.find_garment_error(garment):
            app.command(_build_failing_function(error), name=garment, show=False)
        else:
            app.command(_build_function(command, garment), name=garment, help=task_type.describe_garment(garment))


def _build_failing_function(error: Exception) -> Callable[..., None]:
    """Return a cyclopts command function that accepts any arguments and raises `error`."""

    def raise_error(*_: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
        raise error

    return raise_error


def _build_function(command: Command, garment: str = "") -> Callable[..., None]:
    """Return a function that runs `command`, with a signature that lists its flags."""
    bound_types: dict[type[Task], type[Task]] = {task_type: task_type for task_type in command.tasks}
    style_type = None
    if garment:
        from sloper.blocks.catalogue import BLOCKS
        from sloper.tasks.base.garment import bind_garment

        bound_types = {task_type: bind_garment(task_type, garment) for task_type in command.tasks}
        style_type = BLOCKS[garment].style
    flags = list_flags(command, list(bound_types.values()), style_type)
    field_names = [set(task_type.model_fields) for task_type in command.tasks]

    def run_command(*args: Any, **kwargs: Any) -> None:
        """Select the task for the arguments that cyclopts parsed, and run it."""
        bound_call = inspect.signature(run_command).bind(*args, **kwargs)
        arguments = {name: value for name, value in bound_call.arguments.items() if value not in (None, ())}
        for name, hint in command.required_hints.items():
            if name not in arguments:
                raise OptionError(Text("{} is required.", Option(name)), code="missing_option", hint=hint)
        if "known" in flags:
            collect_measurements(arguments)
        task_type = command.select_task(arguments) if command.select_task else command.tasks[0]
        _run_task(command, bound_types[task_type], arguments)

    # A field is optional unless every task of the command has it.
    optional_names = set.union(*field_names) - set.intersection(*field_names)
    set_signature(run_command, flags, command.positional, {*optional_names, *command.required_hints})
    run_command.__doc__ = command.description or inspect.cleandoc(command.tasks[0].__doc__ or "").partition("\n\n")[0]
    return run_command


def _run_task(command: Command, task_type: type[Task], arguments: dict[str, Any]) -> None:
    """Build a `task_type` from the parsed `arguments`, run it and print its summary.

    A `SloperError` is raised again with its options renamed to this command's flags.
    """
    output_path = arguments.pop("out", None)
    binder = TaskBinder(command, task_type, arguments)
    try:
        task = binder.build_task()
        with show_progress() as progress:
            context = TaskContext(binder.paths, binder.field_paths, progress, output_path)
            summary = task.run(context)
        print_summary(summary)
        print_written_paths(context.written_paths, output_path)
        if summary.errors:
            first_error = InputError(summary.errors[0])
            raise InputError(join_text("\n", summary.errors), code=first_error.code, **first_error.message.fields)
    except SloperError as error:
        raise type(error)(rename_options(error.message, binder.map_option_names())) from None
