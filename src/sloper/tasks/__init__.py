"""One subpackage for each thing that a user does, and the registry of them.

In each, `run` has the library function, `task` the one execution path that the command line and the server share,
`summary` the result's `Summary`, and `outputs` its files.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sloper.tasks.base.task import Command

# Each subpackage's help line, so that listing the commands imports none of them.
FEATURES = {
    "check": "Show how a file is read, and which cells are suspect.",
    "sizes": "Design a graded size chart from a survey.",
    "audit": "Score size charts against a survey, and compare them.",
    "compare": "Design a chart with every sizing method, and score them on one test set.",
    "assign": "Assign each wearer a size.",
    "order": "Calculate how many of each size to buy.",
    "simulate": "Simulate years of stock under two or more charts.",
    "estimate": "Estimate missing body measurements.",
    "train": "Train an estimator on your own survey.",
    "draft": "Draft a pattern, ready to cut.",
    "tryon": "Sew a pattern virtually, and try it on.",
    "grade": "Grade a chart into production patterns.",
    "marker": "Make cutting markers for an order.",
    "sample": "Generate synthetic people from the built-in reference population.",
    "measurements": "List the supported measurements.",
}


def load_commands(feature: str) -> "list[Command]":
    """Import a feature, and return each `Command` that its `task` module defines."""
    from sloper.tasks.base.task import Command

    module = import_module(f"sloper.tasks.{feature}.task")
    return [value for value in vars(module).values() if isinstance(value, Command)]
